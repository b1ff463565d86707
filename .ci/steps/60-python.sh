# The wheel: built as `pip install .` builds it, then tested as installed.
rm -rf target/wheel
pip wheel -q --no-deps --wheel-dir target/wheel .
pip install -q --no-deps --force-reinstall target/wheel/*.whl
pytest -q tests/python
WAVELENS_WHEEL=$(echo target/wheel/*.whl) pytest -q tests/install
(cd target/wheel && python3 -m mypy.stubtest wavelens._native)
