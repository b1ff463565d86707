# The disassembler, kernel resources and source lines, against LLVM's.
need_packages llvm-22 clang-22 lld-22
pytest -q tests/isa
