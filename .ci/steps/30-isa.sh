# The disassembler, kernel resources and source lines, against LLVM's.
pytest -q tests/isa
