"""A tiny gfx942 run written byte by byte, for the tests of the C library and of the wheel."""

import struct
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
BUILT_LIBRARY = ROOT / "target/release/librocprof_trace_decoder.so"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="no real captures beside the checkout")

ID, LOAD_ADDRESS, LOAD_SIZE, ENTRY = 7, 0x7F00_0000_0000, 0x2000, 0x1000
SYMBOL = "_Z4tinyPf"
WAVES = 4
# Address, machine code, text, and the hits, latency, stall and idle of all four waves.
PROGRAM = [
    (0x1000, "000002c000000000", "s_load_dword s0, s[0:1], 0x0", (4, 16, 0, 32)),
    (0x1008, "7fc08cbf", "s_waitcnt lgkmcnt(0)", (4, 416, 416, 0)),
    (0x100C, "8002007e", "v_mov_b32_e32 v0, 0", (4, 48, 32, 16)),
    (0x1010, "000081bf", "s_endpgm", (4, 16, 0, 16)),
]
COUNTS = {address: counts for address, _, _, counts in PROGRAM}


def code_object(funcmap=b""):
    text = b"".join(bytes.fromhex(code) for _, code, _, _ in PROGRAM)
    names = f"\0{SYMBOL}\0.text\0.symtab\0.strtab\0.sqtt_funcmap\0".encode()
    symbols = bytes(24) + struct.pack("<IBBHQQ", 1, 0x12, 0, 1, ENTRY, len(text))
    body, headers = bytes(ENTRY - 120), bytes(64)
    for name, kind, flags, data, link, entry_size in [
        (b".text", 1, 6, text, 0, 0),
        (b".symtab", 2, 0, symbols, 3, 24),
        (b".strtab", 3, 0, names, 0, 0),
        (b".sqtt_funcmap", 1, 0, funcmap, 0, 0),
    ]:
        at = 120 + len(body)
        place = (at if flags else 0, at, len(data))
        headers += struct.pack("<IIQQQQIIQQ", names.index(name), kind, flags, *place, link, link and 1, 8, entry_size)
        body += data + bytes(-len(data) % 8)
    identity = b"\x7fELF\x02\x01\x01\x40\x03" + bytes(7)
    header = struct.pack("<HHIQQQIHHHHHH", 3, 224, 1, 0, 64, 120 + len(body), 0x4C, 64, 56, 1, 64, 5, 3)
    segment = struct.pack("<IIQQQQQQ", 1, 5, ENTRY, ENTRY, ENTRY, len(text), len(text), 0x1000)
    return identity + header + segment + body + headers


def _token(size, value):
    return value.to_bytes(size, "little")


def _after(cycles):
    return _token(2, cycles // 4 << 4)


def _register(number, value):
    return _token(6, 5 | 1 << 7 | number << 9 | value << 16)


def _markers():
    words = [0x434F5200]
    for kind, value in [(1, LOAD_SIZE), (2, LOAD_ADDRESS & 0xFFFFFFFF), (3, LOAD_ADDRESS >> 32), (0, ID << 2 | 2)]:
        words += [4 | kind << 8, value]
    return b"".join(_token(8, 2 | 1 << 7 | 1 << 15 | 0xC342 << 16 | word << 32) for word in words)


def _wave(slot):
    def issue(code):
        return _token(4, 13 | code << 8 + 2 * slot)

    def inst(op):
        return _token(2, 10 | slot << 5 | op << 11)

    stalled, issued, immediate, smem, valu = 1, 2, 3, 0, 5
    return b"".join(
        [
            _token(4, 3 | slot << 10 | 64 << 22),
            *(_after(8), issue(issued), inst(smem)),
            *(_after(104), issue(immediate)),
            *(_after(8), issue(stalled), _after(8), issue(issued), inst(valu)),
            *(_after(8), issue(issued), inst(15)),
            *(_after(8), _token(6, 12 | slot << 10 | 42 + slot << 16), _token(2, 6 | slot << 10)),
        ]
    )


def trace(markers=True):
    """Two launches of two waves each, with a flush after each. Without markers its PCs are GPU addresses."""
    program = LOAD_ADDRESS + ENTRY >> 8
    registers = {0x0C: program & 0xFFFFFFFF, 0x0D: program >> 32, 0x07: 128, 0x08: 1, 0x09: 1, 0x12: 3}
    launch = _register(0x00, 1) + _wave(0) + _wave(1) + _register(0x7F, 7)
    setup = (_markers() if markers else b"") + b"".join(_register(*write) for write in registers.items())
    return _token(8, 0x11 | 5 << 13 | 0xF << 16) + setup + launch + launch


def stats_csv():
    rows = [f'{ID},{ENTRY},"; {SYMBOL}",0,0,0,0,"tiny(float*)"']
    rows += [f'{ID},{address},"{text}",{",".join(map(str, counts))},""' for address, _, text, counts in PROGRAM]
    return "\n".join(["CodeObj,Vaddr,Instruction,Hitcount,Latency,Stall,Idle,Source", *rows, ""])


def write_run(folder):
    """Writes the trace and the code object under rocprofv3's names, and returns their paths."""
    paths = folder / "9_1_shader_engine_0_1.att", folder / f"9_gfx942_code_object_id_{ID}.out"
    paths[0].write_bytes(trace())
    paths[1].write_bytes(code_object())
    return paths
