"""What a parse delivers. Times are in shader clock cycles, and fields hold plain numbers, never enum members."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any


class DecoderStatus(IntEnum):
    """What the library returns."""

    SUCCESS = 0
    ERROR = 1
    ERROR_OUT_OF_RESOURCES = 2
    ERROR_INVALID_ARGUMENT = 3
    ERROR_INVALID_SHADER_DATA = 4
    ERROR_NOT_IMPLEMENTED = 5
    LAST = 6


class DecoderInfo(IntEnum):
    """A warning."""

    NONE = 0
    DATA_LOST = 1
    STITCH_INCOMPLETE = 2
    WAVE_INCOMPLETE = 3
    LAST = 4


class RecordType(IntEnum):
    """What a batch holds."""

    GFXIP = 0
    OCCUPANCY = 1
    PERFEVENT = 2
    WAVE = 3
    INFO = 4
    EVENT = 5
    SHADERDATA = 6
    REALTIME = 7
    RT_FREQUENCY = 8
    INST_OTHER_SIMD = 9
    DISPATCH = 10
    LAST = 11


class WaveStateType(IntEnum):
    """What a wave is doing."""

    EMPTY = 0
    IDLE = 1
    EXEC = 2
    WAIT = 3
    STALL = 4
    LAST = 5


class InstCategory(IntEnum):
    """The kind of instruction that the hardware reported. A branch is a JUMP if taken, else a NEXT."""

    NONE = 0
    SMEM = 1
    SALU = 2
    VMEM = 3
    FLAT = 4
    LDS = 5
    VALU = 6
    JUMP = 7
    NEXT = 8
    IMMED = 9
    CONTEXT = 10
    MESSAGE = 11
    BVH = 12
    LAST = 13


class EventType(IntEnum):
    """What an event reports."""

    NONE = 0
    CS_PARTIAL_FLUSH = 1
    BOTTOM_OF_PIPE_TS = 2
    SAVE_CONTEXT = 3
    DISPATCH_END = 4
    CACHE_FLUSH = 5
    PACKET_LOSS = 6
    CODE_OBJECT_LOAD = 7
    CODE_OBJECT_UNLOAD = 8
    TT_STALL_BEGIN = 9
    TT_STALL_END = 10
    TT_FLUSH = 11
    DIDT_STALL_BEGIN = 12
    DIDT_STALL_END = 13
    CLUSTER_BARRIER = 14
    RESERVED = 15
    GC_RINSE = 16
    SPM_SAMPLE = 17
    LAST = 18


class EventFlags(IntEnum):
    """Masks for `Event.flags`."""

    NONE = 0
    PER_PIPE = 1
    BOP = 2
    LAST = 2


class DispatchFlags(IntEnum):
    """Masks for `Dispatch.flags`."""

    NONE = 0
    SCALAR_CACHE_INVALIDATE = 0x1
    VECTOR_CACHE_INVALIDATE = 0x2
    IS_CTX_RESTORE = 0x4
    SCRATCH_ENABLED = 0x8
    REALTIME_TS = 0x10
    LAST = 0x10


class ShaderDataFlags(IntEnum):
    """Numbers of bits, not masks, in `ShaderData.flags`."""

    IMM = 0
    PRIV = 1


@dataclass(frozen=True, order=True)
class Pc:
    """An ELF address in a code object, or with id 0 a GPU address. Two zeros stand for an unknown place."""

    address: int
    code_object_id: int


@dataclass
class PerfEvent:
    """Four hardware counters of one compute unit: 0 to 3 in bank 0, and 4 to 7 in bank 1."""

    time: int
    events0: int
    events1: int
    events2: int
    events3: int
    cu: int
    bank: int


@dataclass
class Occupancy:
    """The start or the end of a wave, on any compute unit."""

    pc: Pc
    time: int
    reserved: int
    cu: int
    simd: int
    wave_id: int
    start: int
    me_id: int
    pipe_id: int
    is_ext: int
    workgroup_id: int
    cluster_id: int


@dataclass
class WaveState:
    """A stretch of a wave's life, which begins where the one before it ends."""

    type: int
    duration: int


@dataclass
class Instruction:
    """One execution, first tried at `time`. The duration includes the stall."""

    category: int
    stall: int
    duration: int
    time: int
    pc: Pc


@dataclass
class Wave:
    """A wave of the traced compute unit."""

    cu: int
    simd: int
    wave_id: int
    contexts: int
    dispatcher: int
    workgroup_id: int
    cluster_id: int
    reserved: int
    size: int
    begin_time: int
    end_time: int
    timeline: list[WaveState]
    instructions: list[Instruction]


@dataclass
class Realtime:
    """The two clocks, read together."""

    shader_clock: int
    realtime_clock: int
    reserved: int


@dataclass
class ShaderData:
    """A value that a wave wrote with `s_ttracedata`."""

    time: int
    value: int
    cu: int
    simd: int
    wave_id: int
    flags: int
    reserved: int


@dataclass
class OtherSimdInstruction:
    """A memory instruction of the SIMD that shares a pipe with the traced one."""

    size: int
    time: int
    cycles: int
    wgp: int
    category: int


@dataclass
class EventPayload:
    """Four views of the same eight bytes."""

    raw: int
    code_object_id: int
    cluster_id: int
    barrier_id: int


@dataclass
class Event:
    """Something that happened to the engine or to one of its queues."""

    size: int
    time: int
    type: int
    me_id: int
    pipe_id: int
    flags: int
    payload: EventPayload
    byte_offset: int


@dataclass
class Dispatch:
    """A kernel launch, with the resources that its registers ask for."""

    size: int
    time: int
    me_id: int
    pipe_id: int
    user_sgprs: int
    flags: int
    vgprs: int
    sgprs: int
    lds_size: int
    thread_dim_x: int
    thread_dim_y: int
    thread_dim_z: int
    dispatch_pkt_addr: int
    byte_offset: int
    entry_point: Pc


@dataclass
class TraceRecords:
    """All records of a parse, each list in the order of delivery. `batches` has the same objects, as they came."""

    gfxip: int | None = None
    info: list[int] = field(default_factory=list)
    occupancy: list[Occupancy] = field(default_factory=list)
    perf_events: list[PerfEvent] = field(default_factory=list)
    waves: list[Wave] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    shaderdata: list[ShaderData] = field(default_factory=list)
    realtime: list[Realtime] = field(default_factory=list)
    realtime_frequency: int | None = None
    other_simd: list[OtherSimdInstruction] = field(default_factory=list)
    dispatches: list[Dispatch] = field(default_factory=list)
    batches: list[tuple[RecordType, Any]] = field(default_factory=list)
