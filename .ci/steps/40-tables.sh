# Exports read back with DuckDB, the limits on input, and the agent-index CMake module against a stand-in profiler.
pytest -q tests/tables
