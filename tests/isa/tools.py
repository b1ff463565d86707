"""Runs wavelens and LLVM's tools."""

import json
import os
import re
import subprocess
from pathlib import Path

WAVELENS = os.environ.get("WAVELENS", Path(__file__).resolve().parents[2] / "target/release/wavelens")

# One of each group of processors that wavelens has tables for, and some of the other members.
PROCESSORS = [
    *("gfx900", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx950"),
    *("gfx1010", "gfx1012", "gfx1013", "gfx1030", "gfx1036"),
    *("gfx1100", "gfx1103", "gfx1151", "gfx1200", "gfx1201", "gfx1250"),
]


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def disasm(path, *options):
    return json.loads(run(WAVELENS, "disasm", "--json", path, *options))


def instructions(path):
    """wavelens's instructions by address."""
    return {row["address"]: row for function in disasm(path)["functions"] for row in function["instructions"]}


def objdump(path):
    """llvm-objdump's size and text by address."""
    listing = run("llvm-objdump-22", "-d", "--disassemble-zeroes", path)
    rows = re.findall(r"^\t(.*?) *// ([0-9A-F]+):((?: [0-9A-F]{8})+)", listing, re.MULTILINE)
    return {int(address, 16): (4 * len(words.split()), text) for text, address, words in rows}


def assert_same_text(path):
    """Branches to labels, words that LLVM cannot decode, and what it reads from the rest of them are exempt."""
    ours, theirs = instructions(path), objdump(path)
    assert theirs
    resumes = 0
    for address, (size, text) in theirs.items():
        if text.startswith(".long") and address >= resumes:
            resumes = address + ours[address]["size"]
        elif address >= resumes and not re.match(r"s_(c?branch|call)\w* (.*, )?[A-Za-z_.]\w*$", text):
            assert (ours[address]["size"], ours[address]["text"]) == (size, text)
    assert ours.keys() <= theirs.keys()
