//! gfx9 tokens to records.

use super::counters::Counters;
use super::lanes::{Lanes, lane_of_wave};
use super::realtime::{RealtimeClock, USERDATA3};
use super::scan::{Reader, TimedWord, Tokens};
use super::token::{self, TICK, Token, inst, kind, misc, perf, reg};
use super::wave::{LostIssue, Mode, Place};
use crate::header::GFX9_MODEL;
use crate::markers::{Marker, USERDATA2};
use crate::occupancy::Location;
use crate::outlet::Engine;
use crate::registers::{Granules, Queue};
use crate::report::Flow;
use crate::{
    CounterSample, Cycles, Event, EventKind, Fault, Occupancy, Pc, Realtime, Rules, ShaderData, Wants, WaveHeader,
    pipeline, with_newer_instructions,
};

pub const DISPATCH_INITIATOR: u32 = 0x00;
/// The bit of [`DISPATCH_INITIATOR`] that launches a kernel.
pub const COMPUTE_SHADER_ENABLED: u32 = 1;
pub const EVENT_INITIATOR: u32 = 0x7F;
pub const CS_PARTIAL_FLUSH: u32 = 7;
/// A WAVE_START counts threads. A larger count marks a context switch.
pub const MOST_THREADS: u8 = 64;
/// The model that the header of an MI350 trace may name.
const MI350: u64 = 6;

pub struct Model {
    pub(super) lanes: Lanes,
    pub(super) target_cu: u8,
    double_buffered: bool,
    granules: Granules,
    counters: Counters,
    realtime: RealtimeClock,
}

fn location(token: u64) -> Location {
    use token::wave::{CU, SIMD, SLOT};
    Location { cu: CU.u8(token), simd: SIMD.u8(token), slot: SLOT.u8(token) }
}

pub fn register_queue(token: u64) -> Queue {
    Queue { me: u8::from(!reg::NOT_ME.is_set(token)), pipe: reg::PIPE.u8(token) }
}

/// The blocks that AMD's decoder assumes from the header alone, which its dispatch records are counted in. They are not
/// always the hardware's: `wavelens-gpu` has those.
pub fn granules(header: u64) -> Granules {
    Granules { vgprs: 8, sgprs: Some(16), lds_bytes: if GFX9_MODEL.of(header) == MI350 { 1280 } else { 512 } }
}

impl Model {
    pub fn new(header: u64, plain: bool, engine: &mut Engine<'_>) -> Self {
        engine.report.traced_cu = token::TARGET_CU.u8(header);
        Self {
            lanes: Lanes::new(engine.rules, plain),
            target_cu: token::TARGET_CU.u8(header),
            double_buffered: token::DOUBLE_BUFFERED.is_set(header),
            granules: granules(header),
            counters: Counters::new(),
            realtime: RealtimeClock::default(),
        }
    }

    fn act_on_instructions(&mut self, tokens: &mut std::slice::Iter<'_, TimedWord>, base: Cycles) -> Option<TimedWord> {
        with_newer_instructions(
            #[inline(always)]
            || self.lanes.run(tokens, base, &[0; 4]),
        )
    }

    /// Acts on any token but an ISSUE or a TIMESTAMP.
    pub(super) fn act_on_other(&mut self, token: u64, time: Cycles, offset: u64, engine: &mut Engine<'_>) -> Flow {
        match Token(token).kind() {
            kind::INST => self.inst(token, time, engine).map_err(|LostIssue| Fault::LostIssue { offset, time })?,
            kind::INST_PC => {
                let place = self.lanes.all[inst::PLACE.of(token) as usize].settle();
                if place.mode == Mode::Normal {
                    place.wave.supply_pc(place.wave.records.len(), jump_target(token, engine));
                }
            }
            kind::WAVE_START => self.wave_start(token, time, engine)?,
            kind::WAVE_END => self.wave_end(token, time, engine)?,
            kind::MISC => self.misc(token, time, engine)?,
            kind::REG => self.userdata(token, time, engine)?,
            kind::REG_CS | kind::REG_CS_PRIV => self.compute_register(token, time, engine)?,
            kind::SHADERDATA => {
                let Location { cu, simd, slot } = location(token);
                engine.shader_data(ShaderData {
                    time,
                    value: token::wave::DATA.u32(token),
                    cu,
                    simd,
                    slot,
                    flags: 0,
                })?;
            }
            kind::PERF if engine.wants.any(Wants::COUNTERS) && !token::wave::SH.is_set(token) => {
                // Compute units report one after the other, a tick apart.
                let cu = token::wave::CU.u8(token);
                let time = time - Cycles::from(TICK) * Cycles::from(cu);
                let counts = perf::COUNTS.map(|count| count.of(token) as u16);
                self.counters.add(CounterSample { time, counts, cu, bank: perf::BANK.u8(token) });
            }
            _ => {}
        }
        Ok(())
    }

    fn inst(&mut self, token: u64, time: Cycles, engine: &mut Engine<'_>) -> Result<(), LostIssue> {
        let lane = inst::PLACE.of(token) as usize;
        let place = &mut self.lanes.all[lane].place;
        if place.mode != Mode::Empty {
            self.lanes.inst(lane, inst::OP.u8(token), time, engine.rules)?;
            self.lanes.reopen(lane);
            return Ok(());
        }
        let simd = inst::SIMD.u8(token);
        let slot = inst::SLOT.u8(token);
        let header = WaveHeader { cu: self.target_cu, simd, slot, begin: time, ..WaveHeader::default() };
        place.open(engine.open_wave(header, engine.wants.any(Wants::TIMELINES)), engine.rules);
        Ok(())
    }

    /// The place that a WAVE_START or WAVE_END names, if it is on the traced compute unit.
    fn target(&mut self, token: u64) -> Option<&mut Place> {
        lane_of_wave(token, self.target_cu).map(|lane| self.lanes.all[lane].settle())
    }

    fn wave_start(&mut self, token: u64, time: Cycles, engine: &mut Engine<'_>) -> Flow {
        use token::wave::{COUNT, GROUP, ME, PIPE};
        let location = location(token);
        let queue = Queue { me: ME.u8(token), pipe: PIPE.u8(token) };
        let start_pc = engine.registers.start_pc(queue, &engine.markers);
        match self.target(token) {
            Some(place) if COUNT.u8(token) > MOST_THREADS => {
                place.context_marker(time);
                return Ok(());
            }
            Some(place) if place.mode == Mode::Empty => {
                let Location { cu, simd, slot } = location;
                let dispatcher = queue.dispatcher();
                let workgroup = COUNT.u8(token);
                let header =
                    WaveHeader { cu, simd, slot, dispatcher, workgroup, begin: time, start_pc, ..Default::default() };
                place.open(engine.open_wave(header, engine.wants.any(Wants::TIMELINES)), engine.rules);
            }
            _ => {}
        }
        if engine.running.insert(location, start_pc).is_some() {
            return Ok(());
        }
        engine.report.launches += 1;
        let workgroup = Some(GROUP.u8(token));
        engine.occupancy(Occupancy {
            me: queue.me,
            pipe: queue.pipe,
            workgroup,
            ..location.record(start_pc, time, true)
        })
    }

    fn wave_end(&mut self, token: u64, time: Cycles, engine: &mut Engine<'_>) -> Flow {
        if let Some(place) = self.target(token) {
            if place.mode != Mode::Normal {
                return Ok(());
            }
            place.end(time, engine.rules);
            engine.deliver_wave(place.take(), false)?;
        }
        let location = location(token);
        match engine.running.remove(location) {
            Some(pc) => engine.occupancy(in_first_workgroup(location.record(pc, time, false)))?,
            None if engine.report.losses == 0 => {
                engine.untraced_start(in_first_workgroup(location.record(Pc::NULL, 0, true)));
                engine.occupancy(in_first_workgroup(location.record(Pc::NULL, 0, false)))?;
            }
            None => {}
        }
        if self.double_buffered { engine.flush_occupancy_if_full() } else { Ok(()) }
    }

    fn misc(&mut self, token: u64, time: Cycles, engine: &mut Engine<'_>) -> Flow {
        let kind = match misc::KIND.u8(token) {
            misc::PACKET_LOST => {
                engine.report.note_loss(time);
                EventKind::PACKET_LOSS
            }
            misc::SAVE_CONTEXT => {
                for place in self.lanes.open_places() {
                    place.mode = Mode::SaveRequested;
                }
                EventKind::SAVE_CONTEXT
            }
            misc::STALL_BEGIN => EventKind::TT_STALL_BEGIN,
            misc::STALL_END => EventKind::TT_STALL_END,
            _ => return Ok(()),
        };
        engine.event(Event::plain(kind, time))
    }

    fn userdata(&mut self, token: u64, time: Cycles, engine: &mut Engine<'_>) -> Flow {
        let data = reg::DATA.u32(token);
        let queue = register_queue(token);
        if !reg::ENABLED.is_set(token) && engine.rules != Rules::V0_1 {
            return Ok(());
        }
        match reg::ADDRESS.u32(token) {
            USERDATA2 => match engine.markers.write(data, queue) {
                Some(Marker::CounterInterval(interval)) => self.counters.set_interval(interval),
                marker => {
                    if let Some(event) = marker.and_then(|marker| marker.event(time, queue, Event::PER_PIPE)) {
                        engine.event(event)?;
                    }
                }
            },
            USERDATA3 if engine.markers.enabled() && engine.wants.any(Wants::REALTIME) => {
                if let Some(realtime_clock) = self.realtime.write(data, engine.rules) {
                    engine.realtime.push(Realtime { shader_clock: time, realtime_clock });
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn compute_register(&mut self, token: u64, time: Cycles, engine: &mut Engine<'_>) -> Flow {
        let register = reg::CS_ADDRESS.u32(token);
        let data = reg::CS_DATA.u32(token);
        let queue = register_queue(token);
        engine.registers.write(register, data, queue);
        match register {
            EVENT_INITIATOR if data == CS_PARTIAL_FLUSH => engine.event(queue.event(EventKind::CS_PARTIAL_FLUSH, time)),
            DISPATCH_INITIATOR if data & COMPUTE_SHADER_ENABLED != 0 => {
                engine.dispatch(engine.registers.dispatch(time, queue, self.granules, &engine.markers))
            }
            _ => Ok(()),
        }
    }
}

/// The address that an INST_PC gives.
pub fn jump_target(token: u64, engine: &mut Engine<'_>) -> Pc {
    engine.markers.translate(4 * inst::PC_WORDS.of(token))
}

/// A WAVE_END names no workgroup, and AMD's decoder reports workgroup 0 for it.
fn in_first_workgroup(record: Occupancy) -> Occupancy {
    Occupancy { workgroup: Some(0), ..record }
}

impl pipeline::Model<Tokens> for Model {
    fn act(&mut self, tokens: &Tokens, engine: &mut Engine<'_>) -> Flow {
        let mut reader = Reader::new(tokens);
        while let Some(other) = self.act_on_instructions(&mut reader.rest, reader.base) {
            match reader.complete(other) {
                Some((token, time)) => self.act_on_other(token, time, tokens.offset, engine)?,
                None => self.lanes.catch_up(),
            }
        }
        Ok(())
    }

    fn finish(&mut self, engine: &mut Engine<'_>) -> Flow {
        engine.flush_batches()?;
        for place in self.lanes.open_places() {
            engine.deliver_wave(place.take(), false)?;
        }
        engine.finish(self.counters.finish())
    }
}
