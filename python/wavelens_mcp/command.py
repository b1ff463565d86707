"""Running the `wavelens` command, confined to some folders."""

from __future__ import annotations

import importlib.metadata
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Union

import anyio
from mcp.server.mcpserver.exceptions import ToolError

Option = Union[str, int, float, bool, Sequence[str], Sequence[int], None]

# A whole answer can be many megabytes, which no model could read.
MOST_BYTES = 200_000
# Seconds for a cancelled command to delete what it has unpacked.
GRACE = 10


def installed_program() -> Path:
    """The command of the wheel that this module came with."""
    files = importlib.metadata.distribution("wavelens").files or []
    return next(Path(str(file.locate())) for file in files if file.name == "wavelens")


def flags(options: Mapping[str, Option]) -> list[str]:
    """Each value is joined to its flag, so that none can be taken for another flag."""
    arguments = []
    for name, value in options.items():
        flag = "--" + name.rstrip("_").replace("_", "-")
        if value is True:
            arguments.append(flag)
        elif isinstance(value, (list, tuple)):
            arguments += [f"{flag}={each}" for each in value]
        elif value is not None and value is not False:
            arguments.append(f"{flag}={value}")
    return arguments


class Command:
    """The command. It checks every file that it opens against the folders, wherever a link or an index leads."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self.folders = folders
        self._program = installed_program()

    async def ask(self, name: str, paths: Sequence[str], whole: bool, **options: Option) -> dict[str, Any]:
        """The JSON of a command that only reads."""
        confines = [f"--within={folder}" for folder in self.folders]
        output, errors = await self._run(
            [name, "--json" if whole else "--brief", *confines, *flags(options), "--", *paths]
        )
        if not output:
            raise ToolError(errors[-4000:])
        if len(output) > MOST_BYTES:
            raise ToolError(f"the whole answer has over {MOST_BYTES:,} bytes; narrow it, or leave out `whole`")
        answer: dict[str, Any] = json.loads(output)
        if "omitted" in answer:
            answer["omitted"]["how"] = "With `whole` nothing is left out. `kernel` and `dispatch` narrow the answer."
        return answer

    async def _run(self, arguments: list[str]) -> tuple[bytes, str]:
        output, errors = bytearray(), bytearray()

        async def read(stream: Any, into: bytearray) -> None:
            async for chunk in stream:
                if len(into) <= MOST_BYTES:
                    into += chunk

        async with await anyio.open_process([str(self._program), *arguments], cwd=self.folders[0]) as process:
            try:
                async with anyio.create_task_group() as readers:
                    readers.start_soon(read, process.stdout, output)
                    readers.start_soon(read, process.stderr, errors)
            except anyio.get_cancelled_exc_class():
                process.terminate()
                with anyio.move_on_after(GRACE, shield=True):
                    await process.wait()
                raise
        return bytes(output), errors.decode(errors="replace").strip()
