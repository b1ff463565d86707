#!/usr/bin/env python3
"""Compares wavelens with LLVM 22 on random instructions of every opcode. It shares nothing with the table generator.

Usage: sweep.py [--each N] [--seed N] [PROCESSOR...]
"""

import argparse
import collections
import ctypes
import faulthandler
import mmap
import os
import random
import tempfile
from pathlib import Path

from tools import PROCESSORS, instructions, run

SLOT = 1024
NOP = (0xBF800000).to_bytes(4, "little")
LITERALS = [0, 1, 64, 65, 0x3C00, 0xBF80, 0xFFFF, 0x3F800000, 0x3FF00000, 0x3E22F983, 0x80000000, 0xFFFFFFFF]


class Llvm:
    def __init__(self, processor):
        self.library = library = ctypes.CDLL("libLLVM-22.so")
        for part in ("TargetInfo", "TargetMC", "Disassembler"):
            getattr(library, f"LLVMInitializeAMDGPU{part}")()
        library.LLVMCreateDisasmCPU.restype = pointer = ctypes.c_void_p
        self.context = library.LLVMCreateDisasmCPU(b"amdgcn-amd-amdhsa", processor.encode(), None, 0, None, None)
        size = ctypes.c_size_t
        library.LLVMDisasmInstruction.argtypes = [pointer, ctypes.c_char_p, size, size, ctypes.c_char_p, size]

    def decode(self, codes):
        """The code, size and text of each valid one. LLVM crashes on some, so it runs in forks."""
        done = memoryview(mmap.mmap(-1, 8)).cast("Q")
        with tempfile.TemporaryFile() as answers:
            while done[0] < len(codes):
                if os.fork() == 0:
                    self.answer(codes, done, answers.fileno())
                os.wait()
            answers.seek(0)
            rows = (line.decode().split(" ", 2) for line in answers)
            return [(codes[int(index)], int(size), text.split(";")[0].strip()) for index, size, text in rows]

    def answer(self, codes, done, file):
        try:
            faulthandler.disable()
            text = ctypes.create_string_buffer(SLOT)
            for index in range(done[0], len(codes)):
                done[0] = index + 1
                code = codes[index].to_bytes(32, "little")
                if size := self.library.LLVMDisasmInstruction(self.context, code, len(code), 0, text, SLOT):
                    os.write(file, b"%d %d %s\n" % (index, size, text.value.replace(b"\n", b" ")))
        finally:
            os._exit(0)


def ones(low, width):
    return (1 << width) - 1 << low


def opcodes(processor):
    """Every opcode of every format as (bits, their mask, size in bits, positions of the source operands)."""
    major = 9 if len(processor) == 6 else int(processor[3:5])
    narrow = [{9: 0xF9, 10: 0xF9}.get(major), 0xFA, *([0xE9, 0xEA] if major > 9 else [])]
    wide = narrow if major > 10 else []
    three = (32, 41, 50)
    # The format's bits, how many there are, further opcode bits, size, sources, and the codes of its extensions.
    formats = [
        (0x00, 1, ones(25, 6), 32, (0,), narrow),
        (0x7E, 7, ones(9, 8), 32, (0,), narrow),
        (0x7C, 7, ones(17, 8), 32, (0,), narrow),
        (0x80, 2, ones(23, 7), 32, (0, 8), []),
        (0xBE, 8, ones(8, 8) | 1 << 23, 32, (0,), []),
        (0xBF, 8, ones(16, 8), 32, (0, 8), []),
        (0xD0 if major == 9 else 0xD4, 6, ones(16, 10), 64, three, wide),
        (0xD8, 6, ones(17 if major == 9 else 18, 8), 64, (), []),
        (0xC4 if major == 9 else 0xF8, 6, 0, 64, (), []),
        (0xC0 if major == 9 else 0xF4, 6, ones(13 if major == 12 else 18, 8), 64, (), []),
    ]
    if major < 11:
        formats += [(0xD4 if major == 9 else 0xC8, 6, ones(16, 2), 32, (), [])]
    else:
        formats += [(0xC8, 6, ones(17, 9), 64, (0, 32), []), (0xCD, 8, ones(16, 7), 64, three, [])]
        formats += [(0xCE, 8, ones(20, 2), 32, (), [])]
    if major > 9:
        formats += [(0xCC, 8, ones(16, 8), 64, three, wide)]
    if major < 12:
        formats += [(0xDC, 6, ones(18, 7) | ones(16 if major == 11 else 14, 2), 64, (), [])]
        formats += [(0xE0, 6, ones(18, 8), 64, (), []), (0xE8, 6, ones(15, 4), 64, (), [])]
        formats += [(0xF0, 6, ones(18, 8) | (major < 11), 160, (), [])]
    else:
        formats += [(top, 6, ones(14, 8), 96, (), []) for top in (0xC4, 0xD0, 0xE4)]
        formats += [(0xEC, 6, ones(14, 8) | ones(24, 2), 96, (), []), (0xCF, 8, ones(12, 12), 96, (0, 32), [])]
    for top, width, opcode_bits, size, sources, extensions in formats:
        mask = ones(32 - width, width) | opcode_bits
        for opcode in subsets(opcode_bits):
            yield top << 24 | opcode, mask, size, sources
            for code in filter(None, extensions):
                yield top << 24 | opcode | code << sources[0], mask | ones(sources[0], 9), size + 32, sources[1:]
    pairs = {"gfx950": [(0xD3AC, 0xD3AD), (0xD3AC, 0xD3AE)], "gfx1250": [(0xCC35, 0xCC33), (0xCC3A, 0xCC88)]}
    for first, second in pairs.get(processor, []):
        yield first << 16 | second << 80, ones(16, 16) | ones(80, 16), 128, (*three, 96, 105, 114)


def subsets(mask):
    subset = mask
    while subset:
        yield subset
        subset = subset - 1 & mask
    yield 0


def first_guesses(rng, bits, mask, size, sources):
    """Mostly zeros, since unused fields must be 0, with the bits that some formats need set."""
    vectors = [1 << low + 8 for low in sources if size > 32]
    needed = [*vectors, 1 << 14, 3 << 59, 0x7F << 48, 0x7C << 48, 0x7C, 15 << 8, 9 << 12, 1 << 16, 1 << 75, 15 << 22]
    needed += [1 | 0x7C << 56] * (size == 96)
    for attempt in range(16 if size > 32 else 2):
        yield bits | sum({group for group in needed if attempt and rng.random() < 0.4}) & ~mask & ones(0, size)


def varied(rng, code, mask, size, sources):
    """`code` with some bytes and sources redrawn, and a new literal."""
    share = rng.choice([0.2, 0.5, 0.8, 1])
    redrawn = sum(ones(low, 8) for low in range(0, size, 8) if rng.random() < share) & ~mask
    code = code & ones(0, size) & ~redrawn | rng.getrandbits(size) & redrawn
    for low in sources:
        if rng.random() < 0.3:
            source = rng.choice([255, rng.randrange(106), rng.randrange(128, 209), rng.randrange(240, 249)])
            code = code & ~(ones(low, 9 if sources != (0, 8) else 8) & ~mask) | source << low & ~mask
    return code | (rng.choice(LITERALS) if rng.random() < 0.4 else rng.getrandbits(64)) << size


def cases(processor, each, seed):
    """About `each` valid instructions of every opcode. Each round varies those that the last one found."""
    rng, llvm = random.Random(f"{processor} {seed}"), Llvm(processor)
    shapes = {guess: shape[1:] for shape in opcodes(processor) for guess in first_guesses(rng, *shape)}
    latest = {(code & shapes[code][0], shapes[code]): code for code, _, _ in llvm.decode(list(shapes))}
    found, wanted = [], dict.fromkeys(latest, each)
    for _ in range(8):
        keys = [key for key, count in wanted.items() for _ in range(min(count, each // 2 + 1))]
        origins = {varied(rng, latest[key], *key[1]): key for key in keys}
        for case in llvm.decode(list(origins)):
            found.append(case)
            latest[origins[case[0]]] = case[0]
            wanted[origins[case[0]]] -= 1
    return found


def compare(processor, cases):
    """The cases whose text differs, and those whose size does, each with what wavelens gives."""
    code, addresses = bytearray(), []
    for bits, size, _ in cases:
        addresses.append(len(code))
        # The padding keeps one wrong size from spoiling the cases after it.
        code += bits.to_bytes(32, "little")[:size] + NOP * 2
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "code").write_bytes(code)
        assemble = ["llvm-mc-22", "-triple=amdgcn-amd-amdhsa", f"-mcpu={processor}", "-filetype=obj", "-o", "code.o"]
        run(*assemble, input='.incbin "code"', cwd=folder)
        ours = instructions(Path(folder, "code.o"))
    rows = [(*case, ours.get(address, {})) for case, address in zip(cases, addresses, strict=True)]
    return [row for row in rows if row[2] != row[3].get("text")], [row for row in rows if row[1] != row[3].get("size")]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("processors", nargs="*", default=PROCESSORS)
    parser.add_argument("--each", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    for processor in args.processors:
        found = cases(processor, args.each, args.seed)
        texts, sizes = compare(processor, found)
        mnemonics = len({text.split()[0] for _, _, text in found})
        equal = f"{1 - len(texts) / len(found):.4%} equal, {len(sizes)} sizes differ"
        print(f"{processor}: {len(found)} instructions, {mnemonics} mnemonics, {equal}", flush=True)
        counts = collections.Counter(text.split()[0] for _, _, text, _ in texts)
        examples = {row[2].split()[0]: row for row in texts}
        for bits, size, text, ours in sizes[:5] + [examples[mnemonic] for mnemonic, _ in counts.most_common(8)]:
            print(f"  {bits & ones(0, 8 * size):#x}, one of {counts[text.split()[0]]}")
            print(f"    {size:2} {text}\n    {ours.get('size', 0):2} {ours.get('text')}")


if __name__ == "__main__":
    main()
