"""Aligning two listings and ranking many variants: the whole command, from reading the files to the first screen."""

import json
import random
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from harness import Bench, Row, measure

SIZE = 100_000
EDITED = 0.05
VARIANTS = 100
VARIANT_SIZE = 3000
CALLS = 150
TEXTS = [
    "v_mfma_f32_16x16x16_f16 a[0:3], v[{}:9], v[2:3], a[0:3]",
    "ds_read_b64 v[{}:9], v1 offset:64",
    "s_waitcnt lgkmcnt(1)",
    "v_add_u32_e32 v{}, v2, v3",
    "global_load_dwordx4 v[{}:9], v[4:5], off",
    "v_mul_f32_e32 v{}, v2, v3",
    "v_mov_b32_e32 v{}, 0",
    "v_fma_f32 v{}, v1, v2, v3",
    "s_add_u32 s{}, s2, 64",
    "ds_write_b64 v{}, v[2:3]",
    "s_waitcnt vmcnt(0)",
    "v_cndmask_b32_e32 v{}, v1, v2, vcc",
]
Sides = tuple[list[str], list[str]]


def edited(rng: random.Random, texts: list[str]) -> list[str]:
    """As many instructions are removed as replaced, and as have one inserted after them."""
    result: list[str] = []
    for text in texts:
        other = rng.choice(TEXTS)
        result += rng.choice([[], [other], [text, other]]) if rng.random() < EDITED else [text]
    return result


def varied(rng: random.Random, size: int) -> Sides:
    texts = rng.choices(TEXTS, k=size)
    return texts, edited(rng, texts)


def repetitive(rng: random.Random, size: int) -> Sides:
    texts = TEXTS[:4] * (size // 4)
    return texts, edited(rng, texts)


def unrelated(rng: random.Random, size: int) -> Sides:
    return rng.choices(TEXTS, k=size), rng.choices(TEXTS, k=size)


def write(path: Path, rng: random.Random, texts: list[str]) -> None:
    with path.open("w") as file:
        file.write("CodeObj,Vaddr,Instruction,Hitcount,Latency,Stall,Idle,Source\n")
        file.write('1,0,"; k",0,0,0,0,"k"\n')
        for at, text in enumerate(texts):
            file.write(f'1,{8 * at},"{text.format(rng.randrange(8))}",16,{rng.randrange(64, 999)},0,0,""\n')


def seconds(bench: Bench, make: Callable[[random.Random, int], Sides], size: int) -> float:
    rng, paths = random.Random(size), [bench.scratch / "before.csv", bench.scratch / "after.csv"]
    for path, texts in zip(paths, make(rng, size), strict=True):
        write(path, rng, texts)
    measured = measure([bench.wavelens, "diff", *paths])
    matched = int(re.findall(r"([\d,]+) matched", measured.output)[0].replace(",", ""))
    assert (matched >= size * (1 - EDITED)) == (make is not unrelated), f"{matched} of {size} matched"
    return measured.seconds


def write_variant(folder: Path, rng: random.Random, texts: list[str], nanoseconds: int | None) -> None:
    """A listing, and with `nanoseconds` the timed calls beside it."""
    folder.mkdir(parents=True)
    write(folder / "stats_ui_output_agent_1_dispatch_1.csv", rng, edited(rng, texts))
    if nanoseconds is not None:
        rows = ["Kind,Dispatch_Id,Kernel_Name,Start_Timestamp,End_Timestamp"]
        for call in range(1, CALLS + 1):
            start = call * 10**6
            rows.append(f"KERNEL_DISPATCH,{call},k,{start},{start + nanoseconds + rng.randrange(100)}")
        (folder / "1_kernel_trace.csv").write_text("\n".join(rows) + "\n")


def ranking(bench: Bench, kind: str, timed: bool) -> Row:
    rng = random.Random(VARIANTS)
    texts = rng.choices(TEXTS, k=VARIANT_SIZE)
    folders = [bench.scratch / kind / f"variant{number}" for number in range(VARIANTS)]
    for number, folder in enumerate(folders):
        write_variant(folder, rng, texts, 90_000 - 500 * number if timed else None)
    variants = json.loads(measure([bench.wavelens, "rank", "--json", *folders], rounds=1).output)["variants"]
    assert len(variants) == VARIANTS
    assert not timed or [variant["path"] for variant in variants] == [str(folder) for folder in reversed(folders)]
    ours = measure([bench.wavelens, "rank", *folders], rounds=5).seconds
    summary = measure([bench.wavelens, "summary", *folders], rounds=5).seconds
    work, ratio = f"rank: {VARIANTS} variants, {kind}, beside summary", ours / summary
    return Row(work, f"{ours:.3g} s", f"{summary:.3g} s", f"{ratio:.2f}x as long", "1.2x", ratio <= 1.2)


def run(bench: Bench) -> Iterator[Row]:
    for make, kind in ((varied, "5% edited"), (repetitive, "repetitive, 5% edited"), (unrelated, "unrelated")):
        small, large = seconds(bench, make, SIZE), seconds(bench, make, 10 * SIZE)
        yield Row(f"diff: {SIZE:,} instructions, {kind}", f"{small:.3g} s", "-", "-", "under 1 s", small < 1)
        growth = large / small
        yield Row("diff: 10 times as many", f"{large:.3g} s", "-", f"{growth:.1f}x as long", "15x", growth <= 15)
    yield ranking(bench, "listings", timed=False)
    yield ranking(bench, "listings and timed calls", timed=True)
