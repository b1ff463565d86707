"""The instructions of a program, with what the traced waves did at each."""

from __future__ import annotations

import copy
import csv
import io
import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wavelens import _native

from .records import Pc, Wave

_HEADER = "ISA, _, LineNumber, Source, Codeobj, Vaddr, Hit, Latency, Stall, Idle"
_CSV_HEADER = ("CodeObj", "Vaddr", "Instruction", "Hitcount", "Latency", "Stall", "Idle", "Source")
_COLUMNS = 10
_COUNTS = slice(6, _COLUMNS)


@dataclass
class CodeEntry:
    """One instruction, with the counts that were accumulated and those that a stats CSV expects."""

    pc: Pc
    inst: str
    line_number: int
    source: str = ""
    hitcount: int = 0
    latency: int = 0
    stall: int = 0
    idle: int = 0
    expected_hitcount: int = 0
    expected_latency: int = 0
    expected_stall: int = 0
    expected_idle: int = 0
    memory_size: int = 4


class CodeIndex:
    """Entries by PC, and the `code.json` document that they came from. It is an `IsaProvider`."""

    def __init__(self, entries: Iterable[CodeEntry], document: dict[str, Any] | None = None) -> None:
        self.document: dict[str, Any] = document or {"code": [], "header": _HEADER}
        self._entries = {entry.pc: entry for entry in entries}
        self._line_numbers = {pc: entry.line_number for pc, entry in self._entries.items()}
        # Counts wait in the extension for as long as no caller holds an entry in which to miss them.
        self._pending = _native.Pending()
        self._waiting = False
        self._shared = True
        self._sized = 0
        self._set_sizes()

    @classmethod
    def from_document(cls, doc: dict[str, Any], *, load_counts: bool = True) -> CodeIndex:
        """An index of a copy of a `code.json` document, with its counts or with zeros."""
        # Rows are flat, and far quicker to copy as such.
        document = {
            key: [list(row) for row in value] if key == "code" and value else copy.deepcopy(value)
            for key, value in doc.items()
        }
        if not load_counts:
            for row in _rows(document):
                row[_COUNTS] = 0, 0, 0, 0
        return cls._of_own_document(document)

    @classmethod
    def from_code_json(cls, path: str | os.PathLike[str], *, load_counts: bool = True) -> CodeIndex:
        """An index of a `code.json` file."""
        return cls.from_document(json.loads(Path(path).read_bytes()), load_counts=load_counts)

    @classmethod
    def from_stats_csv(cls, paths: Iterable[str | os.PathLike[str]]) -> CodeIndex:
        """An index of the instructions in stats CSVs. Their counts, added up, are the expected ones."""
        entries: dict[Pc, CodeEntry] = {}
        for path in [paths] if isinstance(paths, (str, os.PathLike)) else paths:
            for pc, text, source, hits, latency, stall, idle in _native.read_stats(path):
                entry = entries.setdefault(pc, CodeEntry(pc, text, len(entries) + 1, source))
                entry.expected_hitcount += hits
                entry.expected_latency += latency
                entry.expected_stall += stall
                entry.expected_idle += idle
        return cls._owning(entries.values(), None)

    @classmethod
    def _of_own_document(cls, document: dict[str, Any]) -> CodeIndex:
        entries = [
            CodeEntry(_pc(row), str(row[0]), int(row[2]), str(row[3] or ""), *(int(n or 0) for n in row[_COUNTS]))
            for row in _rows(document)
            if not _is_label(row)
        ]
        return cls._owning(entries, document)

    @classmethod
    def _owning(cls, entries: Iterable[CodeEntry], document: dict[str, Any] | None) -> CodeIndex:
        index = cls(entries, document)
        index._shared = False
        return index

    @property
    def entries(self) -> dict[Pc, CodeEntry]:
        """In the order in which they were added."""
        self._shared = True
        return self._settled()

    @entries.setter
    def entries(self, entries: dict[Pc, CodeEntry]) -> None:
        self._settled()
        self._entries, self._shared, self._sized = entries, True, -1

    @property
    def line_numbers(self) -> dict[Pc, int]:
        """The number by which wave files refer to each instruction."""
        self._shared = True
        self._settled()
        return self._line_numbers

    def isa_for_pc(self, pc: Pc) -> tuple[str, int] | None:
        """The text of an instruction, and the distance to the next one of its code object."""
        entry = self._settled().get(pc)
        if entry is None:
            return None
        self._set_sizes()
        return entry.inst, entry.memory_size

    def get_or_create(self, pc: Pc) -> CodeEntry:
        """The entry at `pc`. A new one has no text, and the next line number."""
        if pc not in self.entries:
            self._create([pc])
        return self._entries[pc]

    def line_number(self, pc: Pc) -> int:
        """Raises `KeyError` for an unknown PC."""
        self._settled()
        return self._line_numbers[pc]

    def accumulate_wave(self, wave: Wave) -> None:
        """Adds a wave's hits, latency, stall and idle time to the entries, creating those that are missing."""
        piling_up = self._pending.add(wave)
        self._waiting = True
        if self._shared or piling_up:
            self._settled()

    def write_code_json(self, path: str | os.PathLike[str]) -> None:
        """Writes the document with the current counts, followed by the entries that it lacks."""
        rows, unlisted = self._current_rows()
        rows += map(_row, sorted(unlisted, key=lambda entry: entry.line_number))
        _native.write_text(path, json.dumps({**self.document, "code": rows}, indent=2))

    def write_stats_csv(self, path: str | os.PathLike[str]) -> None:
        """Writes the document's rows with the current counts, followed by the entries that it lacks."""
        rows, unlisted = self._current_rows()
        rows += map(_row, sorted(unlisted, key=_place))
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(_CSV_HEADER)
        for row in rows:
            if len(row) >= _COLUMNS:
                writer.writerow((row[4], row[5], _as_text(row[0]), *row[_COUNTS], _as_text(row[3])))
        _native.write_text(path, text.getvalue())

    def validate_expected(self) -> list[str]:
        """Describes each entry whose counts are not the expected ones, with the actual count first."""
        return [
            f"{e.inst} - PC: {e.pc.code_object_id},{e.pc.address}\n"
            f"Hitcount: {e.hitcount}/{e.expected_hitcount}, Stall: {e.stall}/{e.expected_stall}, "
            f"Latency: {e.latency}/{e.expected_latency}, Idle: {e.idle}/{e.expected_idle}"
            for e in sorted(self._settled().values(), key=_place)
            if _counts(e) != [e.expected_hitcount, e.expected_latency, e.expected_stall, e.expected_idle]
        ]

    def __getstate__(self) -> dict[str, Any]:
        # A shallow copy shares the entries.
        self._shared = True
        self._settled()
        return {**vars(self), "_pending": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _pending=_native.Pending())

    def _settled(self) -> dict[Pc, CodeEntry]:
        """The entries, once the counts that were waiting are in them."""
        entries = self._entries
        if self._waiting:
            self._waiting = False
            rows = self._pending.take()
            for pc, hits, latency, stall, idle in rows:
                entry = entries.get(pc)
                if entry is None:
                    self._create(row[0] for row in rows)
                    entry = entries[pc]
                entry.hitcount += hits
                entry.latency += latency
                entry.stall += stall
                entry.idle += idle
        return entries

    def _line_at(self, pc: Pc) -> int:
        """Like `get_or_create(pc).line_number`, without sharing an entry."""
        if pc not in self._settled():
            self._create([pc])
        return self._entries[pc].line_number

    def _create(self, pcs: Iterable[Pc]) -> None:
        number = max((entry.line_number for entry in self._entries.values()), default=0)
        for pc in pcs:
            if pc not in self._entries:
                number += 1
                self._entries[pc], self._line_numbers[pc] = CodeEntry(pc, "", number), number

    def _set_sizes(self) -> None:
        if self._sized == len(self._entries):
            return
        self._sized = len(self._entries)
        following = None
        for entry in sorted(self._entries.values(), key=_place, reverse=True):
            if following is not None and following.code_object_id == entry.pc.code_object_id:
                entry.memory_size = max(following.address - entry.pc.address, 4)
            else:
                entry.memory_size = 4
            following = entry.pc

    def _current_rows(self) -> tuple[list[list[Any]], list[CodeEntry]]:
        """The document's rows with the entries' counts, and the entries that have no row."""
        entries, rows = self._settled(), [list(row) for row in self.document.get("code") or []]
        unlisted = dict(entries)
        for row in _rows({"code": rows}):
            if not _is_label(row) and (entry := entries.get(_pc(row))) is not None:
                row[_COUNTS] = _counts(entry)
                unlisted.pop(entry.pc, None)
        return rows, list(unlisted.values())


def _rows(document: dict[str, Any]) -> list[list[Any]]:
    return [row for row in document.get("code") or [] if len(row) >= _COLUMNS]


def _is_label(row: list[Any]) -> bool:
    return str(row[0]).startswith((";", "label"))


def _pc(row: list[Any]) -> Pc:
    return Pc(int(row[5]), int(row[4]))


def _place(entry: CodeEntry) -> tuple[int, int]:
    """The order of the output files, which is not that of `Pc`."""
    return entry.pc.code_object_id, entry.pc.address


def _counts(entry: CodeEntry) -> list[int]:
    return [entry.hitcount, entry.latency, entry.stall, entry.idle]


def _row(entry: CodeEntry) -> list[Any]:
    return [entry.inst, 0, entry.line_number, entry.source, *_place(entry), *_counts(entry)]


def _as_text(cell: object) -> object:
    """A cell that a spreadsheet does not run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _native.is_formula(cell) else cell
