"""`wavelens-mcp FOLDER...`: wavelens as a server of the Model Context Protocol, on standard input and output."""

from __future__ import annotations

import argparse
import importlib.util
from pathlib import Path


def main() -> None:
    """Serves until its input ends."""
    parser = argparse.ArgumentParser(prog="wavelens-mcp", description="Answers questions about AMD GPU profiles.")
    about = "it reads nothing outside these, and relative paths count from the first"
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER", help=about)
    folders = [folder.resolve() for folder in parser.parse_args().folders]
    for folder in folders:
        if not folder.is_dir():
            parser.error(f"{folder} is no folder")
    if importlib.util.find_spec("mcp") is None:
        parser.error("this needs the wheel's extra: pip install 'wavelens[mcp]'")
    from .command import Command
    from .server import server_for

    server_for(Command(folders)).run("stdio")
