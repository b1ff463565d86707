# Exports read back with DuckDB, the limits on input, and the agent-index CMake module against a stand-in profiler.
need_packages cmake make time
pip install -q duckdb
pytest -q tests/tables
