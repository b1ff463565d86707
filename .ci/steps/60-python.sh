# The wheel: built as `pip install .` builds it, then tested as installed.
pip install -q maturin numpy pandas polars
rm -rf target/wheel
pip wheel -q --no-deps --wheel-dir target/wheel .
pip install -q --no-deps --force-reinstall target/wheel/*.whl
pytest -q tests/python
WAVELENS_WHEEL=$(echo target/wheel/*.whl) pytest -q tests/install
mypy --strict python/wavelens python/rocprof_trace_decoder
mypy --strict --ignore-missing-imports python/backend
(cd target/wheel && python3 -m mypy.stubtest wavelens._native)
