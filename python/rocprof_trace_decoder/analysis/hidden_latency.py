"""The cycles of each instruction that overlapped other useful work on its SIMD, by AMD's estimate."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from wavelens import _native

from ..code_index import CodeIndex
from ..records import Pc, TraceRecords


@dataclass
class HiddenLatency:
    """Hidden cycles before an instruction's first attempt to issue, during its stall, and from its issue."""

    idle: int = 0
    stall: int = 0
    issue: int = 0

    def total(self) -> int:
        """All three. It can exceed the instruction's latency plus idle time."""
        return self.idle + self.stall + self.issue

    def __iadd__(self, other: HiddenLatency) -> HiddenLatency:
        self.idle += other.idle
        self.stall += other.stall
        self.issue += other.issue
        return self


@dataclass
class HiddenLatencyResult:
    """Every executed PC: over all SIMDs, and for each shader engine and SIMD."""

    by_pc: dict[Pc, HiddenLatency]
    by_scope: dict[tuple[int, int], dict[Pc, HiddenLatency]]


def analyze_hidden_latency(
    records_by_se: Mapping[int, TraceRecords], *, code_index: CodeIndex | None = None
) -> HiddenLatencyResult:
    """Analyses each SIMD of each shader engine alone. Matrix instructions are known only by their text in the index."""
    entries = {} if code_index is None else code_index._settled()
    result = HiddenLatencyResult({}, {})
    for engine, records in records_by_se.items():
        for simd, rows in _native.hidden_latency(records, lambda pc: entries[pc].inst if pc in entries else "").items():
            scope = result.by_scope[engine, simd] = {pc: HiddenLatency(*cycles) for pc, *cycles in rows}
            for pc, hidden in scope.items():
                total = result.by_pc.setdefault(pc, HiddenLatency())
                total += hidden
    return result
