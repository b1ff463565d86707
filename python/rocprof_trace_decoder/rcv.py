"""Writing the folder that ROCprof Compute Viewer opens."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from wavelens import _native

from .code_index import CodeIndex
from .records import TraceRecords

__all__ = [
    "DEFAULT_RUN_BASE_NAME",
    "TOOL_VERSION",
    "VALID_OUTPUT_FORMATS",
    "RcvOutputWriter",
    "copy_source_snapshots",
    "normalize_output_formats",
    "run_output_dir",
    "write_code_json",
    "write_source_snapshots",
    "write_stats_csv",
]
TOOL_VERSION: str = _native.VIEWER_VERSION
DEFAULT_RUN_BASE_NAME = "att"
VALID_OUTPUT_FORMATS = frozenset({"json", "csv"})


class RcvOutputWriter:
    """Accumulates traces in `code_index`, and with the format `json` writes their files."""

    def __init__(self, output_dir: str | Path, code_index: CodeIndex, *, formats: str | Iterable[str]) -> None:
        self.output_dir = Path(output_dir)
        self.code_index = code_index
        self.formats = normalize_output_formats(formats)
        self.output_dir.mkdir(parents=True, exist_ok=True)
        self._writer = _native.ViewerWriter(self.output_dir) if "json" in self.formats else None

    def add_shader_records(self, se: int, records: TraceRecords) -> None:
        """Adds one trace of shader engine `se`."""
        for wave in records.waves:
            self.code_index.accumulate_wave(wave)
        if self._writer is not None:
            self._writer.add(se, records, self.code_index._line_at)

    def finish(self) -> None:
        """Writes `filenames.json`, `occupancy.json` and `realtime.json`. Later calls do nothing."""
        writer, self._writer = self._writer, None
        if writer is not None:
            writer.finish(_symbols(self.code_index.document))


def normalize_output_formats(formats: str | Iterable[str]) -> frozenset[str]:
    """The names in a comma-separated string or an iterable. Each must be `json` or `csv`, in any letter case."""
    names = frozenset(name.strip().lower() for name in (formats.split(",") if isinstance(formats, str) else formats))
    names -= {""}
    if not names or not names <= VALID_OUTPUT_FORMATS:
        raise ValueError(f"the output formats are json and csv, not {sorted(names - VALID_OUTPUT_FORMATS) or 'none'}")
    return names


def run_output_dir(output_root: str | Path, base_name: str, run: int, *, use_root: bool = False) -> Path:
    """The folder of one run."""
    return Path(output_root) if use_root else Path(output_root, f"ui_output_{base_name}{run}")


def write_code_json(output_dir: str | Path, code_index: CodeIndex) -> None:
    """Writes `code.json`."""
    code_index.write_code_json(Path(output_dir, "code.json"))


def write_stats_csv(output_dir: str | Path, code_index: CodeIndex, run_dir_name: str) -> None:
    """Writes the stats CSV of the run folder of this name, into `output_dir`."""
    code_index.write_stats_csv(Path(output_dir, f"stats_{run_dir_name}.csv"))


def write_source_snapshots(source_paths: Iterable[str | Path], output_dir: str | Path) -> int:
    """Copies those of the paths that are regular files, writes `snapshots.json` if any is, and returns how many."""
    os.makedirs(output_dir, exist_ok=True)
    paths = dict.fromkeys(os.fspath(path) for path in source_paths)
    return _native.write_snapshots(output_dir, [(path, None) for path in paths])


def copy_source_snapshots(src_dir: str | Path, dst_dir: str | Path) -> None:
    """Copies the snapshots of one viewer folder to another. A link could lead to any file, so links are left out."""
    os.makedirs(dst_dir, exist_ok=True)
    for path in [Path(src_dir, "snapshots.json"), *Path(src_dir).glob("source_*")]:
        if path.is_file() and not path.is_symlink() and not os.path.samefile(src_dir, dst_dir):
            shutil.copyfile(path, Path(dst_dir, path.name))


def _symbols(document: dict[str, Any]) -> dict[tuple[int, int], str]:
    """By code object and address. A document of rocprofv3 has no list of kernels, only their labels."""
    if "kernels" in document:
        return {(kernel["codeobj"], kernel["address"]): kernel["name"] for kernel in document["kernels"]}
    labels = (row for row in reversed(document.get("code") or []) if len(row) > 5 and str(row[0]).startswith("; "))
    return {(row[4], row[5]): row[0].removeprefix("; ") for row in labels}
