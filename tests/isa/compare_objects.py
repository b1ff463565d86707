#!/usr/bin/env python3
"""Compares the text of every `.out` file under a folder with llvm-objdump's.

The repository holds no real code objects, so this is run by hand and is not a test.
"""

import argparse
from pathlib import Path

from tools import assert_same_text


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    distinct = {path.read_bytes(): path for path in parser.parse_args().folder.rglob("*.out")}
    if not distinct:
        parser.error("the folder has no .out file")
    for path in distinct.values():
        print(path, flush=True)
        assert_same_text(path)
    print(f"{len(distinct)} code objects agree")


if __name__ == "__main__":
    main()
