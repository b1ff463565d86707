# The C library, installed into a prefix and used by C programs under valgrind.
pytest -q tests/c
