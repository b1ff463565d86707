"""`quick_scan` and `build_standalone` against a full decode, on real captures. Needs a release build."""

import ctypes
import struct
from ctypes import byref, c_uint64, c_void_p

import handmade
import pytest

WAVE, DISPATCH = 3, 10
ON_RECORDS = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int, c_void_p, c_uint64, c_void_p)


class Client:
    def __init__(self):
        self.library, self.handle = ctypes.CDLL(handmade.BUILT_LIBRARY), c_uint64()
        assert self.library.rocprof_trace_decoder_create_handle(byref(self.handle)) == 0

    def call(self, name, *arguments):
        arguments = [c_uint64(argument) if isinstance(argument, int) else argument for argument in arguments]
        assert getattr(self.library, f"rocprof_trace_decoder_{name}")(self.handle, *arguments) == 0

    def records(self, name, *arguments):
        """The launches without their times, their offsets, and the length of each wave."""
        launches, offsets, waves = [], [], []

        def keep(kind, records, count, userdata):
            if kind == DISPATCH:
                _, _, resources, offset, entry = struct.unpack("Qq40sQ16s", ctypes.string_at(records, 80))
                launches.append(resources + entry)
                offsets.append(offset)
            if kind == WAVE:
                waves.append(c_uint64.from_address(records + 40).value)
            return 0

        self.call(name, *arguments, ON_RECORDS(keep), None)
        return launches, offsets, waves


@handmade.needs_shared
@pytest.mark.parametrize("family", ["gfx9", "gfx12"])
def test_a_cut_from_the_first_launch_has_every_launch_and_wave(family, monkeypatch):
    monkeypatch.setenv("WAVELENS_RULES", "0.2")
    client, cuts = Client(), 0
    for path in (handmade.SHARED / "corpus/traces").glob(f"{family}*/**/*.att"):
        trace = path.read_bytes()
        launches, _, waves = client.records("parse", trace, len(trace))
        scanned, offsets, _ = client.records("quick_scan", 0, trace, len(trace))
        assert scanned == launches, path
        if launches:
            cut, size = ctypes.create_string_buffer(len(trace) + 4096), c_uint64(len(trace) + 4096)
            client.call("build_standalone", 0, trace, len(trace), offsets[0], len(trace), cut, byref(size))
            assert client.records("parse", cut, size)[::2] == (launches, waves), path
            cuts += 1
    assert cuts > 10
