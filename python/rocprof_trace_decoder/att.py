"""From traces to viewer folders and stats CSVs."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wavelens import _native

from . import rcv
from ._lazy import lazy_list
from .bindings import Decoder
from .code_index import CodeIndex
from .codegen import CodeObject, _embedded_sources, generate_code_artifacts
from .records import TraceRecords

_MARKER_TABLES = ("sqtt_funcmap", "sqtt_funcmap_layout", "sqtt_funcmap_payloads")


@dataclass(frozen=True)
class AttTrace:
    """The trace of one shader engine. Those with the same `run` go into one folder."""

    path: str | Path
    shader_engine: int
    run: int = 1


def generate_att_outputs(
    traces: Iterable[AttTrace],
    *,
    code_index: CodeIndex | None = None,
    code_objects: Iterable[CodeObject] | None = None,
    source_paths: Iterable[str | Path] | None = None,
    output_dir: str | Path | None = None,
    lib_path: str | Path | None = None,
    formats: str | Iterable[str] = "json,csv",
    base_name: str = rcv.DEFAULT_RUN_BASE_NAME,
    on_warning: Callable[[Path, str], object] | None = None,
    decode_markers: bool = True,
) -> list[Path]:
    """Writes a viewer folder for each run, with its stats CSV beside it, and returns the folders.

    Instructions come from `code_objects`, or from the document of `code_index`, which is not changed.

    A code object may come from anybody and name any file, so of this machine's files only `source_paths` are copied
    into the folders. Without them, the folders get the source text that is embedded in the code objects.
    """
    traces, formats = list(traces), rcv.normalize_output_formats(formats)
    if not traces:
        raise ValueError("no traces were given")
    document, sources = _code(code_index, code_objects, source_paths)
    runs = sorted({trace.run for trace in traces})
    root = Path(traces[0].path).parent if output_dir is None else output_dir
    alone = output_dir is not None and len(runs) == 1
    folders = {run: rcv.run_output_dir(root, base_name, run, use_root=alone) for run in runs}
    with Decoder(lib_path) as decoder:
        for run, folder in folders.items():
            index = CodeIndex.from_document(document, load_counts=False)
            writer = rcv.RcvOutputWriter(folder, index, formats=formats)
            for trace in (trace for trace in traces if trace.run == run):
                records = decoder.parse_file(trace.path, isa=index)
                if on_warning is not None and "ATT_SUPPRESS_WARNING" not in os.environ:
                    for info in records.info:
                        on_warning(Path(trace.path), decoder.info_string(info))
                if decode_markers and "json" in formats:
                    _unpack_clocks(records, document)
                writer.add_shader_records(trace.shader_engine, records)
            writer.finish()
            rcv.write_code_json(folder, index)
            _native.write_snapshots(folder, sources)
            if "csv" in formats:
                named = Path(os.path.abspath(folder))
                rcv.write_stats_csv(named.parent, index, named.name)
    return list(folders.values())


def _code(
    index: CodeIndex | None, objects: Iterable[CodeObject] | None, sources: Iterable[str | Path] | None
) -> tuple[dict[str, Any], list[tuple[str, str | None]]]:
    """The `code.json` document, and the snapshots to take: each a path, with its text unless that file is read."""
    snapshots: dict[str, str | None] = dict.fromkeys(os.fspath(path) for path in sources or ())
    if objects is not None:
        if index is not None:
            raise ValueError("give code_index or code_objects, not both")
        objects = list(objects)
        artifacts = generate_code_artifacts(objects)
        index = artifacts.code_index
        if sources is None:
            snapshots.update(_embedded_sources(objects, artifacts.source_paths))
    return (index or CodeIndex([])).document, list(snapshots.items())


def _unpack_clocks(records: TraceRecords, document: dict[str, Any]) -> None:
    tables = {key: document.get(key) or [] for key in _MARKER_TABLES}
    if tables["sqtt_funcmap_layout"]:
        records.shaderdata = lazy_list(_native.unpack_clocks(records, json.dumps(tables)))
