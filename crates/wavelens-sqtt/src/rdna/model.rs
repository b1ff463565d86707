//! RDNA tokens to records.

use super::fields::{self, Settings, cluster, event, reg};
use super::ops::{Op, Ops};
use super::order::Tokens;
use super::recency::Recency;
use super::token::{Kind, PackedToken, Token, rank_and_delta};
use super::wave::OpenWave;
use crate::bits::{Field, set_bits};
use crate::markers::USERDATA2;
use crate::occupancy::{Location, Residents};
use crate::outlet::{BATCH, Engine};
use crate::report::Flow;
use crate::{
    Category, Cycles, Event, EventKind, Fault, Generation, Occupancy, OtherSimd, Pc, Realtime, Rules, ShaderData,
    Wants, WaveHeader, pipeline, with_newer_instructions,
};

const SLOTS: usize = 32;
const MOST_OPEN_WAVES: usize = 65_536;

/// The gfx1250 cluster that launched waves belong to.
#[derive(Debug, Default)]
struct Cluster {
    id: u8,
    /// Whether one more launch ends it.
    is_ending: bool,
}

pub struct Model {
    settings: Settings,
    ops: Ops,
    plain: bool,
    /// Rules 0.1 count an instruction of a wave with 64 lanes twice.
    doubles_wave64: bool,
    /// Whether a barrier lasts until its wave's next token, as before gfx12 under rules 0.2.
    long_barriers: bool,
    /// For each slot of the traced SIMD, the wave that takes its tokens, and the older ones not yet delivered.
    newest: [Option<OpenWave>; SLOTS],
    older: [Vec<OpenWave>; SLOTS],
    older_count: usize,
    saved: Residents,
    recency: Option<Recency>,
    cluster: Cluster,
    /// Data was lost, and no inert token has reported it yet.
    loss_unreported: bool,
}

impl Model {
    pub fn new(generation: Generation, header: u64, plain: bool, engine: &mut Engine<'_>) -> Self {
        let settings = Settings::of_header(header);
        engine.report.traced_cu = settings.target_cu;
        Self {
            settings,
            ops: Ops::new(),
            plain,
            doubles_wave64: engine.rules == Rules::V0_1,
            long_barriers: generation < Generation::Gfx12 && engine.rules != Rules::V0_1,
            newest: Default::default(),
            older: Default::default(),
            older_count: 0,
            saved: Residents::default(),
            recency: (generation == Generation::Gfx1250).then(Recency::new),
            cluster: Cluster::default(),
            loss_unreported: false,
        }
    }

    /// The wave that takes a slot's tokens, for a change after which it may not be steady.
    #[inline(always)]
    fn wave(&mut self, slot: u64) -> Option<&mut OpenWave> {
        let wave = self.newest[slot as usize % SLOTS].as_mut()?;
        wave.steady = false;
        Some(wave)
    }

    fn with_wave(&mut self, slot: u64, act: impl FnOnce(&mut OpenWave)) {
        if let Some(wave) = self.wave(slot) {
            act(wave);
        }
    }

    #[inline(always)]
    fn passes(&self, wave64: Field, bits: u64) -> Cycles {
        1 + Cycles::from(self.doubles_wave64 & (bits >> wave64.0 & 1 == 1))
    }

    /// Acts on VALU tokens of steady waves, which are most of a trace, unless they have an `unusual` bit.
    /// Returns the first other token.
    #[inline(always)]
    fn act_on_steady<'t>(
        &mut self,
        tokens: &mut std::slice::Iter<'t, PackedToken>,
        unusual: u64,
    ) -> Option<&'t PackedToken> {
        tokens.find(|token| {
            if !token.is(Kind::Valu) || token.bits & unusual != 0 {
                return true;
            }
            let wave = &mut self.newest[fields::VALU_SLOT.of(token.bits) as usize];
            !wave.as_mut().is_some_and(|wave| wave.steady_issue(Category::VALU, 1, token.time()))
        })
    }

    #[inline(always)]
    fn act_on_any(&mut self, token: PackedToken, offset: u64, engine: &mut Engine<'_>) -> Flow {
        let bits = token.bits;
        let time = token.time();
        // Only the common kinds are handled here, so that the loop around this stays small.
        if token.is(Kind::Inst) {
            self.inst(bits, time, engine)?;
        } else if token.is(Kind::Ready) {
            for slot in set_bits(fields::SLOT_MASK.u32(bits)) {
                self.ready(slot.into(), time);
            }
        } else if token.is(Kind::Valu) {
            self.valu(fields::VALU_SLOT.of(bits), self.passes(fields::VALU_WAVE64, bits), time);
        } else if token.is(Kind::ImmediateOne) {
            self.immediate(bits >> self.settings.fields.immediate_slot, time);
        } else if !token.is(Kind::Misc) || bits & self.settings.misc_effects != 0 || engine.reports_events() {
            self.act_on_rare(token, offset, engine)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn valu(&mut self, slot: u64, cycles: Cycles, time: Cycles) {
        if let Some(wave) = self.wave(slot) {
            wave.valu(cycles, time);
        }
    }

    #[inline(always)]
    fn ready(&mut self, slot: u64, time: Cycles) {
        if let Some(wave) = self.wave(slot) {
            wave.ready(time);
        }
    }

    #[inline(always)]
    fn immediate(&mut self, slot: u64, time: Cycles) {
        if let Some(wave) = self.wave(slot) {
            wave.immediate(time);
        }
    }

    #[inline(always)]
    fn inst(&mut self, bits: u64, time: Cycles, engine: &mut Engine<'_>) -> Flow {
        let fields = &self.settings.fields;
        let slot = (bits >> fields.inst_slot) as usize % SLOTS;
        let code = (bits >> fields.inst_op.0) as u32 & self.settings.op_mask;
        // On gfx1250 these ops, which are vector instructions, make their wave the most recent.
        if let Some(recency) = &mut self.recency
            && matches!(code as u8, 10..=14)
        {
            recency.promote(slot as u8);
        }
        let passes = self.passes(fields.inst_wave64, bits);
        match (self.ops.get(code, &self.settings, engine.rules), &mut self.newest[slot]) {
            (&Op::OtherSimd(category, cycles), _) => {
                engine.other_simd(OtherSimd { time, cycles: cycles as u16, wgp: self.settings.target_cu, category })?;
            }
            (op, Some(wave)) => wave.inst(op, passes, time, self.long_barriers),
            _ => {}
        }
        Ok(())
    }

    #[inline(never)]
    fn act_on_rare(&mut self, token: PackedToken, offset: u64, engine: &mut Engine<'_>) -> Flow {
        let token @ Token { bits, time, kind } = token.unpack();
        match kind {
            Kind::ValuByRank => {
                let slot = self.recency.as_mut().map_or(0, |recency| recency.name(rank_and_delta(bits as u8).0));
                self.valu(slot as u64, 1, time);
            }
            Kind::ImmediateMask => {
                for slot in set_bits(fields::SLOT_MASK.u32(bits)) {
                    self.immediate(slot.into(), time);
                }
            }
            Kind::Misc => self.misc(token, engine)?,
            Kind::Reg => self.register(token, engine)?,
            Kind::NewPc => {
                let pc = engine.markers.translate(4 * self.settings.fields.pc_words.of(bits));
                self.with_wave(self.settings.fields.pc_slot.of(bits), |wave| wave.new_pc(pc, time));
            }
            Kind::StartExt if engine.rules == Rules::V0_1 => {}
            Kind::Start | Kind::StartExt if self.older_count >= MOST_OPEN_WAVES => {
                return Err(Fault::TooManyOpenWaves { offset }.into());
            }
            Kind::Start | Kind::StartExt => self.start(token, engine)?,
            Kind::End => self.end(token, engine)?,
            Kind::Data | Kind::DataShort => self.shader_data(token, engine)?,
            Kind::Event => {
                if let Some(event) = queue_event(bits, time) {
                    engine.event(event)?;
                }
            }
            Kind::RegInit if event::is_launch(bits) => {
                let queue = event::QUEUE.of(bits);
                engine.dispatch(engine.registers.dispatch(time, queue, self.settings.granules, &engine.markers))?;
            }
            Kind::Header => {
                self.settings = Settings::of_header(bits);
                self.ops = Ops::new();
                self.long_barriers = self.settings.generation < Generation::Gfx12 && engine.rules != Rules::V0_1;
            }
            Kind::Loss => {
                engine.report.note_loss(time);
                self.loss_unreported = engine.rules != Rules::V0_1;
            }
            Kind::AppendRealtime | Kind::MergeRealtime if engine.wants.any(Wants::REALTIME) => {
                add_reading(&mut engine.realtime, token);
            }
            Kind::Inert | Kind::Undefined => self.inert(time, engine)?,
            Kind::InertAfterLoss if self.loss_unreported => self.inert(time, engine)?,
            _ => {}
        }
        Ok(())
    }

    fn inert(&mut self, time: Cycles, engine: &mut Engine<'_>) -> Flow {
        if std::mem::take(&mut self.loss_unreported) {
            engine.event(Event::plain(EventKind::PACKET_LOSS, time))?;
        }
        if engine.realtime.len() >= BATCH { engine.flush_realtime() } else { Ok(()) }
    }

    fn start(&mut self, Token { bits, time, kind }: Token, engine: &mut Engine<'_>) -> Flow {
        let location = self.settings.fields.start.of(bits);
        let queue = self.settings.fields.start_queue.of(bits);
        let has_workgroup = kind == Kind::StartExt
            && self.settings.generation >= Generation::Gfx12
            && !fields::START_NO_WORKGROUP.is_set(bits);
        let workgroup = has_workgroup.then(|| fields::START_WORKGROUP.u8(bits));
        let record = Occupancy { me: queue.me, pipe: queue.pipe, workgroup, ..location.record(Pc::NULL, time, true) };
        let Location { cu, simd, slot } = location;
        let dispatcher = queue.dispatcher();
        let workgroup = workgroup.unwrap_or(0);
        let header = WaveHeader { cu, simd, slot, dispatcher, workgroup, begin: time, ..WaveHeader::default() };
        // Counts that no launch has mark the steps of a context switch.
        match fields::START_COUNT.of(bits) {
            66 | 67 | 70 | 71 => self.save(location, record, engine),
            68 | 69 | 72..=75 => self.restore(location, record, header, engine),
            76..=89 if engine.rules != Rules::V0_1 => Ok(()),
            _ => {
                let pc = engine.registers.start_pc(queue, &engine.markers);
                let cluster = self.cluster.id;
                self.launch(
                    location,
                    Occupancy { pc, cluster, ..record },
                    WaveHeader { start_pc: pc, cluster, ..header },
                    engine,
                )
            }
        }
    }

    fn launch(&mut self, location: Location, record: Occupancy, header: WaveHeader, engine: &mut Engine<'_>) -> Flow {
        if self.cluster.is_ending {
            self.cluster = Cluster::default();
        }
        engine.report.launches += 1;
        if engine.running.insert(location, record.pc).is_some() && self.loss_unreported {
            engine.occupancy(location.record(Pc::NULL, record.time - 1, false))?;
        }
        engine.occupancy(record)?;
        if self.settings.double_buffered {
            engine.flush_occupancy_if_full()?;
        }
        if self.settings.is_target(location) {
            self.deliver_ended(location.slot.into(), engine)?;
            self.open(header, engine);
        }
        Ok(())
    }

    fn save(&mut self, location: Location, record: Occupancy, engine: &mut Engine<'_>) -> Flow {
        if self.settings.is_target(location) {
            self.with_wave(location.slot.into(), |wave| wave.saved(record.time));
        }
        let Some(pc) = engine.running.get(location) else { return Ok(()) };
        self.saved.insert(location, pc);
        engine.occupancy(Occupancy { pc, start: false, ..record })
    }

    fn restore(&mut self, location: Location, record: Occupancy, header: WaveHeader, engine: &mut Engine<'_>) -> Flow {
        if self.settings.is_target(location) {
            if self.newest[usize::from(location.slot)].as_ref().is_none_or(|wave| wave.raw.header.ended) {
                self.open(header, engine);
            }
            self.with_wave(location.slot.into(), |wave| wave.restored(record.time));
        }
        let pc = self.saved.remove(location).unwrap_or(Pc::NULL);
        engine.running.insert(location, pc);
        engine.occupancy(Occupancy { pc, ..record })
    }

    fn open(&mut self, header: WaveHeader, engine: &Engine<'_>) {
        // A gfx1250 replay reads the timeline to find where the stall began.
        let keep_timeline = engine.wants.any(Wants::TIMELINES) || self.settings.generation == Generation::Gfx1250;
        let slot = usize::from(header.slot);
        let wave = OpenWave::new(engine.open_wave(header, keep_timeline), engine.rules);
        if let Some(older) = self.newest[slot].replace(wave) {
            self.older[slot].push(older);
            self.older_count += 1;
        }
    }

    /// Delivers a slot's waves, newest first, as far as they have ended.
    fn deliver_ended(&mut self, slot: usize, engine: &mut Engine<'_>) -> Flow {
        while let Some(wave) = self.newest[slot].take_if(|wave| wave.raw.header.ended) {
            if let Some(older) = self.older[slot].pop() {
                self.newest[slot] = Some(older);
                self.older_count -= 1;
            }
            engine.deliver_wave(wave.raw, self.settings.silent_barriers)?;
        }
        Ok(())
    }

    fn end(&mut self, Token { bits, time, .. }: Token, engine: &mut Engine<'_>) -> Flow {
        let location = self.settings.fields.end.of(bits);
        if self.settings.is_target(location) {
            if engine.rules == Rules::V0_1 && self.newest[usize::from(location.slot)].is_none() {
                return Ok(());
            }
            self.with_wave(location.slot.into(), |wave| wave.end(time));
            if engine.rules == Rules::V0_1 {
                self.deliver_ended(location.slot.into(), engine)?;
            }
        }
        let pc = engine.running.remove(location);
        if pc.is_none() {
            engine.untraced_start(location.record(Pc::NULL, 0, true));
        }
        let pc = pc.unwrap_or(Pc::NULL);
        engine.occupancy(location.record(pc, time, false))
    }

    fn shader_data(&self, Token { bits, time, kind }: Token, engine: &mut Engine<'_>) -> Flow {
        const GFX11_EXEC: Field = Field::bit(14);
        let Settings { generation, fields, .. } = self.settings;
        if generation == Generation::Gfx11 && GFX11_EXEC.is_set(bits) {
            return Ok(());
        }
        let (width, flags) = if kind == Kind::DataShort { (8, ShaderData::IMMEDIATE) } else { (32, 0) };
        let source = fields.data_value + width;
        let in_handler = generation >= Generation::Gfx12 && Field(source, source + 1).is_set(bits);
        let flags = flags | if in_handler { ShaderData::TRAP_HANDLER } else { 0 };
        let Location { cu, simd, slot } = fields.data.of(bits);
        engine.shader_data(ShaderData {
            time,
            value: Field(fields.data_value, source - 1).u32(bits),
            cu,
            simd,
            slot,
            flags,
        })
    }

    fn misc(&mut self, Token { bits, time, .. }: Token, engine: &mut Engine<'_>) -> Flow {
        for &(_, kind) in self.settings.fields.misc.iter().filter(|(bit, _)| bits >> bit & 1 == 1) {
            match kind {
                EventKind::PACKET_LOSS => engine.report.note_loss(time),
                EventKind::SAVE_CONTEXT => {
                    for slot in 0..SLOTS as u64 {
                        self.with_wave(slot, |wave| wave.trapped = true);
                    }
                }
                _ => {}
            }
            engine.event(Event::plain(kind, time))?;
        }
        let last = cluster::LAST.is_set(bits);
        if self.settings.generation == Generation::Gfx1250 && (last || cluster::FIRST.is_set(bits)) {
            self.cluster = Cluster { id: cluster::ID.u8(bits), is_ending: last };
        }
        Ok(())
    }

    fn register(&self, Token { bits, time, .. }: Token, engine: &mut Engine<'_>) -> Flow {
        let address = reg::ADDRESS.u32(bits);
        let data = reg::DATA.u32(bits);
        let queue = reg::QUEUE.of(bits);
        let compute = reg::COMPUTE.is_set(bits);
        if compute {
            engine.registers.write(address, data, queue);
        }
        if address != USERDATA2 || (compute && self.settings.generation != Generation::Gfx10) {
            return Ok(());
        }
        match engine.markers.write(data, queue).and_then(|marker| marker.event(time, queue, 0)) {
            Some(event) => engine.event(event),
            None => Ok(()),
        }
    }
}

pub fn queue_event(bits: u64, time: Cycles) -> Option<Event> {
    let kind = match event::ID.of(bits) {
        0x07 => EventKind::CS_PARTIAL_FLUSH,
        0x28 => EventKind::BOTTOM_OF_PIPE_TS,
        0x04 | 0x06 | 0x14 | 0x16 => EventKind::CACHE_FLUSH,
        0x36 => EventKind::TT_FLUSH,
        _ => return None,
    };
    let flags = Event::PER_PIPE | if event::BOTTOM_OF_PIPE.is_set(bits) { Event::BOTTOM_OF_PIPE } else { 0 };
    Some(Event { flags, ..event::QUEUE.of(bits).event(kind, time) })
}

/// A merged reading that does not advance both clocks is averaged into the last one.
fn add_reading(readings: &mut Vec<Realtime>, Token { bits: value, time, kind }: Token) {
    match readings.last_mut() {
        Some(last) if kind == Kind::MergeRealtime && (last.shader_clock >= time || last.realtime_clock >= value) => {
            *last = Realtime {
                shader_clock: last.shader_clock.midpoint(time),
                realtime_clock: last.realtime_clock.midpoint(value),
            };
        }
        _ => readings.push(Realtime { shader_clock: time, realtime_clock: value }),
    }
}

impl pipeline::Model<Tokens> for Model {
    fn act(&mut self, tokens: &Tokens, engine: &mut Engine<'_>) -> Flow {
        // Every VALU token has a bit set, so the plain path takes none of them the short way.
        let unusual = if self.plain { u64::MAX } else { u64::from(self.doubles_wave64) << fields::VALU_WAVE64.0 };
        let mut rest = tokens.acting().iter();
        with_newer_instructions(
            #[inline(always)]
            || {
                while let Some(token) = self.act_on_steady(&mut rest, unusual) {
                    self.act_on_any(*token, tokens.offset, engine)?;
                }
                Ok(())
            },
        )
    }

    fn finish(&mut self, engine: &mut Engine<'_>) -> Flow {
        engine.flush_batches()?;
        for (older, newest) in self.older.iter_mut().zip(&mut self.newest) {
            for wave in older.drain(..).chain(newest.take()) {
                engine.deliver_wave(wave.raw, self.settings.silent_barriers)?;
            }
        }
        engine.finish(Vec::new())
    }
}
