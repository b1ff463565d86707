# The C library, installed into a prefix and used by C programs under valgrind.
need_packages binutils cmake g++ make pkgconf valgrind
pytest -q tests/c
