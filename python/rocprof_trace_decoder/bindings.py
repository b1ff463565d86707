"""Decoding traces."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any, Protocol, Union

from wavelens import _native, library_path

from ._lazy import lazy_list
from .records import DecoderStatus, Pc, RecordType, TraceRecords, Wave

BytesLike = Union[bytes, bytearray, memoryview]
_OnBatch = Callable[[RecordType, Any], object]

_NUMBERS = {RecordType.GFXIP: "gfxip", RecordType.RT_FREQUENCY: "realtime_frequency"}
_LAZY_LISTS = {
    RecordType.OCCUPANCY: "occupancy",
    RecordType.PERFEVENT: "perf_events",
    RecordType.EVENT: "events",
    RecordType.SHADERDATA: "shaderdata",
    RecordType.REALTIME: "realtime",
    RecordType.INST_OTHER_SIMD: "other_simd",
    RecordType.DISPATCH: "dispatches",
}
_RECORD_TYPES = tuple(RecordType)


class DecoderError(RuntimeError):
    """The library returned `status`, which is not success."""

    def __init__(self, status: int, message: str | None = None) -> None:
        self.status = int(status)
        super().__init__(message or f"rocprof-trace-decoder returned status {self.status}")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.status, str(self))


class IsaProvider(Protocol):
    """Supplies the program that the waves ran."""

    def isa_for_pc(self, pc: Pc) -> tuple[str, int] | None:
        """The text of an instruction and its length in bytes, or None if there is none at `pc`."""


class Decoder:
    """A decoder library: the one at `lib_path`, else at `ROCPROF_TRACE_DECODER_LIB`, else the one in this wheel."""

    def __init__(self, lib_path: str | os.PathLike[str] | None = None) -> None:
        self.lib_path = os.fspath(lib_path or os.environ.get("ROCPROF_TRACE_DECODER_LIB") or library_path())
        self._library = _native.Decoder(self.lib_path)
        self._closed = False

    def __enter__(self) -> Decoder:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Frees the code objects. Records stay valid, and so do the two string methods."""
        self._closed = True
        self._library.clear()

    def parse(self, data: BytesLike, isa: IsaProvider | None = None, on_batch: _OnBatch | None = None) -> TraceRecords:
        """Decodes one trace, with the instructions of `isa` or else of the loaded code objects."""
        return self.parse_chunks([data], isa, on_batch)

    def parse_file(
        self, path: str | os.PathLike[str], isa: IsaProvider | None = None, on_batch: _OnBatch | None = None
    ) -> TraceRecords:
        """Decodes the trace in a file."""
        return self.parse(Path(path).read_bytes(), isa, on_batch)

    def parse_chunks(
        self, chunks: Iterable[BytesLike], isa: IsaProvider | None = None, on_batch: _OnBatch | None = None
    ) -> TraceRecords:
        """Decodes each item as a trace of its own, and joins their records."""
        records = TraceRecords()
        parts: dict[RecordType, list[_native.RecordStore]] = {}
        self._open_library()
        for chunk in chunks:
            status, deliveries = self._open_library().parse(_as_bytes(chunk), isa)
            batches = [_add(records, parts, _RECORD_TYPES[kind], value) for kind, value in deliveries]
            records.batches += batches
            if on_batch is not None:
                _announce(batches, on_batch)
            self._check(status)
        for kind, stored in parts.items():
            setattr(records, _LAZY_LISTS[kind], lazy_list(*stored))
        return records

    def load_code_object(
        self, data: BytesLike | str | os.PathLike[str], load_id: int, load_addr: int, load_size: int
    ) -> None:
        """Loads an ELF code object, or the file that holds one, in place of any with the same id."""
        elf = Path(data).read_bytes() if isinstance(data, (str, os.PathLike)) else _as_bytes(data)
        reason = self._open_library().load(elf, load_id, load_addr, load_size)
        if reason is not None:
            raise DecoderError(DecoderStatus.ERROR, self.status_string(DecoderStatus.ERROR)) from ValueError(reason)

    def load_code_object_file(self, path: str | os.PathLike[str], load_id: int, load_addr: int, load_size: int) -> None:
        """Loads the code object in a file."""
        self.load_code_object(Path(path), load_id, load_addr, load_size)

    def load_code_object_data(self, load_id: int, load_addr: int, load_size: int, data: BytesLike) -> None:
        """`load_code_object`, with the arguments in their older order."""
        self.load_code_object(data, load_id, load_addr, load_size)

    def unload_code_object(self, load_id: int) -> None:
        """Removes a code object, which must be loaded."""
        self._check(DecoderStatus.SUCCESS if self._open_library().unload(load_id) else DecoderStatus.ERROR)

    def info_string(self, info: int) -> str:
        """The library's description of a warning."""
        return self._library.info_string(info)

    def status_string(self, status: int) -> str:
        """The library's name for a status."""
        return self._library.status_string(status)

    def _open_library(self) -> _native.Decoder:
        if self._closed:
            raise DecoderError(DecoderStatus.ERROR_INVALID_ARGUMENT, "Decoder handle is closed")
        return self._library

    def _check(self, status: int) -> None:
        if status != DecoderStatus.SUCCESS:
            raise DecoderError(status, self.status_string(status))


def merge_records(dst: TraceRecords, src: TraceRecords) -> TraceRecords:
    """Appends the lists of `src` to those of `dst`, takes the numbers that it has, and returns `dst`."""
    for field in fields(TraceRecords):
        value = getattr(src, field.name)
        if field.name not in _NUMBERS.values():
            getattr(dst, field.name).extend(value)
        elif value is not None:
            setattr(dst, field.name, value)
    return dst


def _as_bytes(data: BytesLike) -> bytes:
    """Other threads run during a parse, so it needs bytes that cannot change."""
    return data if isinstance(data, bytes) else memoryview(data).tobytes()


def _add(
    records: TraceRecords, parts: dict[RecordType, list[_native.RecordStore]], kind: RecordType, value: Any
) -> tuple[RecordType, Any]:
    """Files one delivery of the extension, and returns its batch."""
    if kind is RecordType.WAVE:
        plain, timeline, instructions = value
        values: list[Any] = [*plain, lazy_list(timeline), lazy_list(instructions)]
        records.waves.append(Wave(*values))
        return kind, records.waves[-1:]
    if kind is RecordType.INFO:
        records.info.append(value)
        return kind, [value]
    if kind in _NUMBERS:
        setattr(records, _NUMBERS[kind], value)
        return kind, value
    parts.setdefault(kind, []).append(value)
    return kind, lazy_list(value)


def _announce(batches: list[tuple[RecordType, Any]], on_batch: _OnBatch) -> None:
    """Gives the callback every batch, then raises the first exception that it raised."""
    first = None
    for kind, value in batches:
        try:
            on_batch(kind, value)
        except Exception as error:
            first = first or error
    if first is not None:
        raise first
