# Exports read back with DuckDB, and the agent-index CMake module against a stand-in profiler.
need_packages cmake make
pip install -q duckdb
pytest -q tests/tables
