#!/usr/bin/env python3
"""Builds wavelens, measures it beside its peers and prints a Markdown table. Exits 1 if a target is missed."""

import argparse
import importlib
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import ROOT, Bench, Skipped


def main() -> int:
    known = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"only these, of: {', '.join(known)}")
    parser.add_argument("--corpus", type=Path, help="the folder of real captures, with their code objects")
    parser.add_argument("--peer", type=Path, help="AMD's librocprof-trace-decoder.so")
    parser.add_argument("--released", type=Path, help="the wavelens program of the last release")
    parser.add_argument("--clones", type=Path, help="a folder of the clients' Git clones, each as OWNER+NAME/repo")
    args = parser.parse_args()
    given = [path and path.resolve() for path in (args.corpus, args.peer, args.released, args.clones)]
    subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=ROOT, check=True)
    print("| Work | wavelens | Peer | Result | Target | |\n|---|---|---|---|---|---|")
    missed = False
    for name in args.names or known:
        with tempfile.TemporaryDirectory() as scratch:
            bench = Bench(Path(scratch), *given)
            try:
                for row in importlib.import_module(f"bench_{name}").run(bench):
                    verdict = "met" if row.met else "**missed**"
                    cells = (row.work, row.ours, row.peer, row.figure, row.target, verdict)
                    print(f"| {' | '.join(cells)} |", flush=True)
                    missed |= not row.met
            except Skipped as reason:
                print(f"{name}: skipped: {reason}", file=sys.stderr)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
