# Archives from the real packers, the schemas, the terminal, and the tutorial word for word.
pytest -q tests/commands
