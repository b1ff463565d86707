"""The build backend: maturin, after cargo has built the command and the C library, which maturin cannot."""

from __future__ import annotations

import json
import shutil
import subprocess
from pathlib import Path
from typing import Any

import maturin
from maturin import (
    build_sdist,
    get_requires_for_build_editable,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
)

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_editable",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
]

# Hooks run at the root of the source tree. maturin wants its data folder to exist for each of them.
SCRIPTS = Path("python/wheel-data/scripts")
SCRIPTS.mkdir(parents=True, exist_ok=True)
PLACES = {
    ("wavelens", "bin"): SCRIPTS / "wavelens",
    ("rocprof_trace_decoder", "cdylib"): Path("python/wavelens/librocprof-trace-decoder.so"),
}


def _build_command_and_library() -> None:
    command = ["cargo", "build", "--release", "--locked", "--message-format=json-render-diagnostics"]
    # With the extension, the dependencies get the features that maturin will ask for, and are built only once.
    command += ["--package", "wavelens", "--package", "wavelens-capi", "--package", "wavelens-python"]
    for line in subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines():
        message = json.loads(line)
        if message["reason"] == "compiler-artifact":
            place = PLACES.get((message["target"]["name"], message["target"]["kind"][0]))
            if place is not None:
                place.unlink(missing_ok=True)
                shutil.copy(message["filenames"][0], place)


def build_wheel(*arguments: Any, **keywords: Any) -> str:
    _build_command_and_library()
    return str(maturin.build_wheel(*arguments, **keywords))


def build_editable(*arguments: Any, **keywords: Any) -> str:
    _build_command_and_library()
    return str(maturin.build_editable(*arguments, **keywords))
