"""`diff --exact` beside AMD's diff.py, on generated pairs. The script is not part of the repository."""

import contextlib
import csv
import io
import os
import random
import runpy
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
WAVELENS = os.environ.get("WAVELENS", ROOT / "target/release/wavelens")
SCRIPT = ROOT.parent / "shared/clients/diff.py"
HEADER = ["CodeObj", "Vaddr", "Instruction", "Hitcount", "Latency", "Stall", "Idle", "Source"]
OBJECT, ADDRESS, TEXT, HITS, LATENCY, STALL, IDLE, SOURCE = range(8)

pytestmark = pytest.mark.skipif(not SCRIPT.exists(), reason="no ../shared beside the checkout")


def listing(rng):
    spell = rng.choice([str, hex])
    places = [(spell(code_object), spell(4 * at)) for code_object in (2, 10) for at in range(rng.randint(3, 30))]
    return [[*place, f"v_mov_b32_e32 v{rng.randrange(9)}, 0", *rng.sample(range(1, 99), 4), "k:1"] for place in places]


def cells(column, one, other):
    """Gives one row these two values."""

    def edit(rng, before, after):
        at = rng.randrange(len(before))
        before[at][column], after[at][column] = one, other

    return edit


def operands(one, other):
    return cells(TEXT, f"s_op s0, {one}, {one}", f"s_op s0, {other}, {other}")


def inserted(side, *counts, code_object=2):
    return lambda rng, *sides: sides[side].append([code_object, 4000, "s_nop 0", *counts, ""])


EQUAL = {
    "small literal": operands("lit(0x7fffffff)", "2147483647"),
    "negative literal": operands("lit(0xFFFFFFF0)", "-16"),
    "lowest literal": operands("lit(0x80000000)", "-2147483648"),
    "literal past 32 bits": operands("lit(0x100000001)", "1"),
    "wide literal": operands("lit64(0xffffffff00)", "0xffffffff00"),
    "wave mode": operands("hwreg(HW_REG_WAVE_SCHED_MODE, 0, 2)", "hwreg(26, 0, 2)"),
    "mode": operands("hwreg(HW_REG_SCHED_MODE)", "hwreg(HW_REG_WAVE_SCHED_MODE)"),
    "source": cells(SOURCE, "a.hip:1", "b.hip:2 -> c.hip:3"),
    "padding before": inserted(0, 0, 0, 0, 0),
    "padding with stall and idle after": inserted(1, 0, 0, 3, 5),
}
DIFFERENT = {
    "unsigned literal": operands("lit(0x80000000)", "2147483648"),
    "literal in hex": operands("lit(0x10)", "0x10"),
    "wide literal in decimal": operands("lit64(0x10)", "16"),
    "wide literal in capitals": operands("lit64(0xAB)", "0xab"),
    "other hardware register": operands("hwreg(HW_REG_MODE)", "hwreg(26)"),
    "register": operands("v1", "v2"),
    "blank": operands("v1,v2", "v1, v2"),
    **{HEADER[column]: cells(column, 100, 101) for column in (HITS, LATENCY, STALL, IDLE)},
    **{HEADER[column]: cells(column, 5000, 5004) for column in (OBJECT, ADDRESS)},
    "hits alone": inserted(1, 1, 0, 0, 0),
    "latency alone": inserted(1, 0, 4, 0, 0),
    "row gone": inserted(0, 1, 4, 0, 0),
    "last row new": inserted(1, 1, 4, 0, 0, code_object=11),
}
UNSEEN = {
    "last row gone": inserted(0, 1, 4, 0, 0, code_object=11),
    "last row twice": lambda rng, before, after: after.append(after[-1]),
}


def findings(edit, seed, folder):
    """Whether diff.py and wavelens each find a difference."""
    rng = random.Random(seed)
    before = listing(rng)
    after = [list(row) for row in before]
    edit(rng, before, after)
    paths = [folder / "stats_x.csv", folder / "compare_x.csv"]
    for path, rows in zip(paths, (before, after), strict=True):
        rng.shuffle(rows)
        with path.open("w", newline="") as file:
            csv.writer(file, quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC])).writerows([HEADER, *rows])
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        runpy.run_path(str(SCRIPT))["diff_csv_files"](*paths)
    ours = subprocess.run([WAVELENS, "diff", "--exact", *paths], capture_output=True)
    assert (ours.returncode, ours.stderr) == (int(bool(ours.stdout)), b"")
    return bool(printed.getvalue()), bool(ours.stdout)


@pytest.mark.parametrize("name", [*EQUAL, *DIFFERENT, *UNSEEN])
def test_each_rule(name, tmp_path):
    for seed in range(5):
        found = findings((EQUAL | DIFFERENT | UNSEEN)[name], seed, tmp_path)
        assert found == (name in DIFFERENT, name not in EQUAL)
