"""The instructions and source lines of code objects, from wavelens's own disassembler."""

from __future__ import annotations

import bisect
import json
import math
import os
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wavelens import _native

from .code_index import CodeIndex

_VERSION = "snapshot_dwarf-1.1"


@dataclass(frozen=True)
class CodeObject:
    """An ELF file, and the id that traces know it by."""

    path: str | Path
    code_object_id: int


@dataclass(frozen=True)
class CodeArtifacts:
    """An index with zero counts, and every file that its source lines name."""

    code_index: CodeIndex
    source_paths: tuple[Path, ...]


def generate_code_artifacts(code_objects: Iterable[CodeObject]) -> CodeArtifacts:
    """Disassembles the code objects, in the order given. It writes nothing."""
    objects = list(code_objects)
    ids = [each.code_object_id for each in objects]
    if not ids:
        raise ValueError("no code objects were given")
    if len(set(ids)) < len(ids):
        raise ValueError(f"code object id {max(ids, key=ids.count)} is used twice")
    document = CodeIndex([]).document
    document.update(version=_VERSION, kernels=[], hsaco=[os.fspath(each.path) for each in objects])
    for each in objects:
        _add_object(document, _read(each.path), each.code_object_id)
    index = CodeIndex._of_own_document(document)
    sources = extract_paths_from_comments(entry.source for entry in index._settled().values())
    return CodeArtifacts(index, tuple(map(Path, sources)))


def generate_code_index(code_objects: Iterable[CodeObject]) -> CodeIndex:
    """The index of `generate_code_artifacts`."""
    return generate_code_artifacts(code_objects).code_index


def llvm_objdump() -> str:
    """The path of llvm-objdump, for scripts that ask. This package never runs it."""
    roots = filter(None, [os.environ.get("ROCM_HOME"), os.environ.get("ROCM_PATH"), "/opt/rocm"])
    folders = [os.path.join(root, folder) for root in roots for folder in ("llvm/bin", "bin")]
    found = shutil.which("llvm-objdump", path=os.pathsep.join(folders + os.get_exec_path()))
    if found is None:
        raise FileNotFoundError("llvm-objdump is neither in ROCm nor on PATH")
    return found


def is_elf(path: str | Path) -> bool:
    """Whether the file can be read and begins as an ELF file does."""
    try:
        with open(path, "rb") as file:
            return file.read(4) == b"\x7fELF"
    except OSError:
        return False


def parse_disassembly(path: str | Path) -> list[tuple[int, str]]:
    """The address and text of every instruction."""
    return _read(path).instructions()


def read_symbol_labels(path: str | Path) -> tuple[dict[int, tuple[str, str]], dict[int, list[str]]]:
    """By address: each function's symbol, twice over, and the labels of hand-written assembly."""
    return _symbols(_read(path))


def build_address_ranges(path: str | Path) -> list[tuple[int, int, str]]:
    """The beginning, the end and the source line of each row of the line table, by address."""
    return _read(path).source_ranges()


def lookup_range(ranges: Sequence[tuple[int, int, str]], addr: int) -> str:
    """The source line of the range that holds `addr`, or the empty string."""
    after = bisect.bisect(ranges, (addr, math.inf))
    return ranges[after - 1][2] if after > 0 and addr < ranges[after - 1][1] else ""


def extract_paths_from_comments(comments: Iterable[str]) -> list[str]:
    """The files that source lines name, inlined callers included, once each in the order met."""
    return list(dict.fromkeys(path for comment in dict.fromkeys(comments) for path in _native.paths_in(comment)))


def _embedded_sources(code_objects: Iterable[CodeObject], paths: Sequence[Path]) -> dict[str, str]:
    """The text of those of `paths` that the compiler embedded in one of the code objects."""
    files = [_read(each.path) for each in code_objects] if paths else []
    texts = ((path, file.embedded_source(path)) for file in files for path in map(os.fspath, paths))
    return {path: text for path, text in texts if text is not None}


def _read(path: str | Path) -> _native.CodeFile:
    if not os.path.isfile(path):
        raise FileNotFoundError(f"{path}: no such file")
    return _native.CodeFile(Path(path).read_bytes(), os.fspath(path))


def _symbols(file: _native.CodeFile) -> tuple[dict[int, tuple[str, str]], dict[int, list[str]]]:
    labels: dict[int, list[str]] = {}
    for address, name in file.labels():
        labels.setdefault(address, []).append(name)
    return {address: (name, name) for address, name in reversed(file.functions())}, labels


def _add_object(document: dict[str, Any], file: _native.CodeFile, code_object: int) -> None:
    (functions, labels), ranges, rows = _symbols(file), file.source_ranges(), document["code"]

    def add_row(address: int, text: str, source: str) -> None:
        rows.append([text, 0, len(rows) + 1, source, code_object, address, 0, 0, 0, 0])

    for address, text in file.instructions():
        # The viewer knows a label by its underscore.
        if address in functions:
            name, _ = functions[address]
            add_row(address, f"; _{name.removeprefix('_')}", name)
        for name in labels.get(address, ()):
            add_row(address, f"; _{name}", "")
        add_row(address, text, lookup_range(ranges, address))
    for address, (name, _) in sorted(functions.items()):
        document["kernels"].append({"address": address, "codeobj": code_object, "name": name, "demangled": name})
    for key, table in json.loads(file.marker_tables(code_object)).items():
        document.setdefault(key, []).extend(table)
