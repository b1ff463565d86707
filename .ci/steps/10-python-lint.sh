ruff check .
ruff format --check .
# Python source only: tests need no annotations. Scripts in different folders are separate programs.
mypy --strict python/wavelens python/wavelens_mcp python/rocprof_trace_decoder
mypy --strict --ignore-missing-imports python/backend
git ls-files '*.py' | grep -v -E '(^|/)tests/|^python/' | xargs -r -n1 dirname | sort -u | while read -r folder; do
    mypy --strict --ignore-missing-imports "$folder"/*.py
done
