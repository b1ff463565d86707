//! Random sequences of well-formed tokens in any order, with a random listing: what damage and rare events look like.

use wavelens_sqtt::{Cycles, Generation, InstructionSource, Load, Pc};

use crate::tokens::{Gfx9, Issue, Place, Rdna, Registers};
use crate::{LOAD, Random};

/// One token, or the few that make up a marker.
#[derive(Debug, Clone, Copy)]
#[allow(missing_docs, reason = "each is a method of the writers")]
pub enum Action {
    Start(Place, u8),
    End(Place),
    Stalled(Place),
    Immediate(Place),
    /// From gfx10, a VALU token.
    Issued(Place),
    Inst(Place, u16),
    Execute(Place, u16),
    Pc(Place, u64),
    Data(Place, u32),
    Misc(u32),
    SaveContexts,
    Lost,
    Realtime(u64),
    /// From gfx10, an EVENT.
    Counters(u8, u8),
    CounterInterval(u32),
    Load(Load, bool),
    Unload(u32),
    Entry(u64),
    Queue(u8, u8),
    Dispatch,
    /// A time stamp on gfx9, and later an inert token.
    Idle,
    /// Eight arbitrary bytes on gfx9, and later the given number of bits.
    Raw(u64, usize),
}

/// A trace and its program, in a form from which parts can be dropped.
#[derive(Debug, Clone)]
pub struct Script {
    /// Whose tokens it writes.
    pub generation: Generation,
    /// Each action, after so many ticks.
    pub steps: Vec<(u16, Action)>,
    /// Instructions of four bytes each, from address 0 of [`LOAD`].
    pub listing: Vec<&'static str>,
    /// Bytes cut from the end; `None` pads the end instead.
    pub cut: Option<usize>,
    /// Whether a gfx12 header says that barrier waits may leave no token.
    pub silent_barriers: bool,
}

#[rustfmt::skip]
const TEXTS: &[&str] = &[
    "v_add_f32 v0, v0, v0", "s_add_u32 s0, s0, s0", "s_nop 0", "s_waitcnt vmcnt(0)", "s_endpgm", "s_barrier",
    "s_load_dword s0", "global_load_dword v0", "global_store_dword v0", "flat_store_dword v0", "buffer_wbl2",
    "scratch_load_dword v0", "ds_read_b32 v0", "ds_bvh_stack_rtn_b32 v0", "image_bvh_intersect_ray v0", "s_branch 1",
    "s_cbranch_scc0 65533", "s_cbranch_scc1 2", "s_cbranch_join s0", "s_setpc_b64 s[0:1]", "s_swappc_b64 s[0:1]",
    "s_getpc_b64 s[0:1]", "s_delay_alu 0", "exp mrt0", "s_barrier_wait -1", "s_barrier_signal -1", "s_ttracedata",
    "s_sendmsg 1", "s_trap 2", "v_mfma_scale_f32 v0", "v_mov_b64 v[0:1], 0", "s_wait_loadcnt 0x0",
];

fn subset<T: Copy>(random: &mut Random, all: &[T], most: usize) -> Vec<T> {
    (0..=random.below(most)).map(|_| random.pick(all)).collect()
}

fn random_action(kind: usize, place: Place, op: u16, generation: Generation, random: &mut Random) -> Action {
    let small = random.below(4) as u8;
    let anywhere = Place { cu: random.pick(&[0, 1, 1, 129]), simd: small & 1, ..place };
    let base = LOAD.base + 256 * random.below(3) as u64;
    match kind {
        0 => Action::Execute(place, op),
        1 => Action::Stalled(place),
        2 => Action::Immediate(place),
        3 => Action::Issued(place),
        4 => Action::Inst(place, op),
        5 => Action::Start(anywhere, if generation == Generation::Gfx9 { 64 } else { 96 }),
        6 => Action::End(anywhere),
        7 => Action::Start(anywhere, 64 + random.below(16) as u8),
        8 => Action::Pc(place, LOAD.base + 4 * random.below(12) as u64),
        9 => Action::Data(anywhere, random.bits() as u32),
        10 => Action::Misc(random.bits() as u32),
        11 => Action::SaveContexts,
        12 => Action::Lost,
        13 => Action::Realtime(random.bits() >> random.pick(&[30, 60])),
        14 => Action::Counters(small, random.below(2) as u8),
        15 => Action::CounterInterval(8 * u32::from(small)),
        16 => Action::Load(
            Load { code_object: small.into(), base, size: random.pick(&[0, 256, 512]) },
            random.below(2) == 0,
        ),
        17 => Action::Unload(small.into()),
        18 => Action::Entry(base),
        19 => Action::Queue(random.below(2) as u8, small),
        20 => Action::Dispatch,
        21 => Action::Idle,
        _ => Action::Raw(random.bits(), 4 * random.pick(&[1, 2, 3, 5, 6, 8, 16])),
    }
}

impl Script {
    /// Each seed draws from its own few kinds of action, ops and texts, so that rare combinations come up.
    pub fn random(generation: Generation, seed: u64) -> Self {
        let random = &mut Random::new(seed);
        let gfx9 = generation == Generation::Gfx9;
        let count = if gfx9 { 64 } else { 96 };
        let common_ops: &[u16] = if gfx9 {
            &[0, 1, 2, 5, 6, 7, 12, 13, 14, 15, 29]
        } else {
            &[0, 1, 3, 4, 5, 6, 9, 19, 28, 35, 41, 117, 118]
        };
        let op_count = match generation {
            Generation::Gfx9 => 32,
            Generation::Gfx10 | Generation::Gfx11 => 128,
            _ => 256,
        };
        let ops = [subset(random, common_ops, 4), vec![random.below(op_count) as u16]].concat();
        let kinds = [vec![0, 0], subset(random, &[0, 1, 2, 3], 4), subset(random, &Vec::from_iter(1..23), 4)].concat();
        let places = subset(random, &[Place::traced(0, 0), Place::traced(0, 9)], 2);
        let mut steps: Vec<_> = places.iter().map(|place| (1, Action::Start(*place, count))).collect();
        for _ in 0..random.below(40) {
            let action =
                random_action(random.pick(&kinds), random.pick(&places), random.pick(&ops), generation, random);
            steps.push((random.pick(&[0, 1, 1, 1, 2, 3, 30]), action));
        }
        steps.extend(places.iter().filter(|_| random.below(4) > 0).map(|place| (2, Action::End(*place))));
        let texts = [subset(random, TEXTS, 6), subset(random, &TEXTS[..4], 3)].concat();
        Self {
            generation,
            steps,
            listing: (0..random.below(60)).map(|_| random.pick(&texts)).collect(),
            cut: (random.below(4) == 0).then(|| random.below(8)),
            silent_barriers: generation == Generation::Gfx12 && random.below(2) == 0,
        }
    }

    /// The trace, which begins by announcing [`LOAD`] and making its address 0 the entry point.
    pub fn trace(&self) -> Vec<u8> {
        let times = self.steps.iter().scan(0, |time: &mut Cycles, (ticks, action)| {
            *time += Cycles::from(*ticks);
            Some((*time, *action))
        });
        let load = Load { size: 256, ..LOAD };
        let mut bytes = if self.generation == Generation::Gfx9 {
            let mut stream = Gfx9::default();
            stream.enable_markers().load(load, true).entry(LOAD.base);
            for (time, action) in times {
                write_gfx9(stream.at(4 * time), action);
            }
            stream.bytes
        } else {
            let bits = if self.silent_barriers { Rdna::SILENT_BARRIERS } else { 0 };
            let mut stream = Rdna::with_header_bits(self.generation, bits);
            stream.enable_markers().load(load, true).entry(LOAD.base);
            for (time, action) in times {
                write_rdna(stream.at(time), action);
            }
            if self.cut.is_some() {
                stream.align();
            } else {
                stream.pad();
            }
            stream.bytes
        };
        bytes.truncate(bytes.len() - self.cut.unwrap_or(0));
        bytes
    }
}

impl InstructionSource for &Script {
    fn instruction(&mut self, pc: Pc) -> Option<(&[u8], u64)> {
        let text =
            self.listing.get(usize::try_from(pc.address / 4).ok()?).filter(|_| pc.code_object == LOAD.code_object)?;
        Some((text.as_bytes(), 4))
    }
}

fn write_registers<R: Registers>(stream: &mut R, action: Action) -> &mut R {
    match action {
        Action::CounterInterval(cycles) => stream.counter_interval(cycles).frequency(cycles),
        Action::Load(load, from_start) => stream.load(load, from_start),
        Action::Unload(id) => stream.unload(id),
        Action::Entry(address) => stream.entry(address),
        _ => stream.dispatch([64, 2, 1], [7, 4 << 15]),
    }
}

fn write_gfx9(stream: &mut Gfx9, action: Action) -> &mut Gfx9 {
    match action {
        Action::Start(place, count) => stream.start(place, count, 0),
        Action::End(place) => stream.end(place),
        Action::Stalled(place) => stream.issue(place, Issue::Stalled),
        Action::Immediate(place) => stream.issue(place, Issue::Immediate),
        Action::Issued(place) => stream.issue(place, Issue::Issued),
        Action::Inst(place, op) => stream.inst(place, op as u8),
        Action::Execute(place, op) => stream.execute(place, op as u8),
        Action::Pc(place, address) => stream.pc(place, address),
        Action::Data(place, value) => stream.data(place, value),
        Action::Misc(bits) => stream.misc(bits as u8 & 7),
        Action::SaveContexts => stream.misc(6),
        Action::Lost => stream.misc(2),
        Action::Realtime(value) => stream.realtime(value),
        Action::Counters(cu, bank) => stream.counters(cu, bank, [1, 2, 3, 8191]),
        Action::Queue(me, pipe) => stream.queue(me, pipe),
        Action::Idle => stream.timestamp(),
        Action::Raw(word, _) => stream.raw(word, 8),
        _ => write_registers(stream, action),
    }
}

fn write_rdna(stream: &mut Rdna, action: Action) -> &mut Rdna {
    match action {
        Action::Start(place, count) if place.cu == 0 => stream.start_in_workgroup(place, count, 3),
        Action::Start(place, count) => stream.start(place, count),
        Action::End(place) => stream.end(place),
        Action::Stalled(place) => stream.ready(1 << place.slot),
        Action::Immediate(place) if place.slot == 0 => stream.immediate(0),
        Action::Immediate(place) => stream.immediates(1 << place.slot),
        Action::Issued(place) => stream.valu(place.slot),
        Action::Inst(place, op) => stream.wave64_inst(place.slot, op),
        Action::Execute(place, op) => stream.inst(place.slot, op),
        Action::Pc(place, address) => stream.pc(place.slot, address),
        Action::Data(place, value) if value % 2 == 0 => stream.data(place, value),
        Action::Data(place, value) => stream.short_data(place, value as u8),
        Action::Misc(bits) => stream.misc(u64::from(bits) & 0xff_0000),
        Action::SaveContexts => stream.save_contexts(),
        Action::Lost => stream.lost(),
        Action::Realtime(value) => stream.realtime(value),
        Action::Counters(id, bottom) => stream.event(4 + id, bottom == 1),
        Action::Queue(me, pipe) => stream.queue(me, pipe),
        Action::Idle => stream.inert(),
        Action::Raw(word, bits) => stream.raw(word, bits),
        _ => write_registers(stream, action),
    }
}
