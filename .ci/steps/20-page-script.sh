# The syntax of the report's JavaScript: each file, then all as the one module that the page makes of them, which
# finds a name that two files declare.
mapfile -t scripts < <(git ls-files 'crates/*.js')
[ "${#scripts[@]}" -gt 0 ]
for script in "${scripts[@]}"; do
    node --input-type=module --check <"$script" || { echo "error: in $script" >&2; exit 1; }
done
cat "${scripts[@]}" | node --input-type=module --check
