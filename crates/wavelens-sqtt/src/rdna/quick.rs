//! The register and event tokens of gfx12 and gfx1250, read without a clock, and written.

use super::fields::{event, reg};
use super::model::queue_event;
use super::scan::Window;
use super::token::{Kind, shapes};
use crate::bits::Field;
use crate::markers::USERDATA2;
use crate::quick::{Step, Write, pack};
use crate::{Generation, Rules};

const REG_PREFIX: (Field, u32) = (Field(0, 3), 0b1001);

pub fn scan(chunk: &[u8], generation: Generation) -> Vec<(usize, Step)> {
    let (window, shapes) = (Window { bytes: chunk, start: 0 }, shapes(generation, Rules::V0_2));
    let (mut steps, mut extending) = (Vec::new(), false);
    // In nibbles.
    let (mut position, end) = (0, 2 * chunk.len() as u64);
    while position < end {
        let (offset, bits) = ((position / 2) as usize, window.bits(position));
        if extending && bits & 1 == 1 {
            position += 2;
            continue;
        }
        let shape = &shapes[usize::from(bits as u8)];
        position += u64::from(shape.bits / 4);
        extending = shape.kind == Kind::StartExt || (extending && shape.kind == Kind::Nop);
        if matches!(shape.kind, Kind::Event | Kind::Reg | Kind::RegInit) && position <= end {
            steps.extend(step(shape.kind, bits).map(|step| (offset, step)));
        }
    }
    steps
}

fn step(kind: Kind, bits: u64) -> Option<Step> {
    match kind {
        Kind::Event => queue_event(bits, 0).map(Step::Event),
        Kind::RegInit => (event::LAUNCH.0.of(bits) == event::LAUNCH.1).then(|| Step::Launch(event::QUEUE.of(bits))),
        _ => {
            let (address, compute) = (reg::ADDRESS.u32(bits), reg::COMPUTE.is_set(bits));
            let (queue, register, data) = (reg::QUEUE.of(bits), compute.then_some(address), reg::DATA.u32(bits));
            (compute || address == USERDATA2).then_some(Step::Write(Write { queue, register, data }))
        }
    }
}

pub fn encode(Write { queue, register, data }: Write, bytes: &mut Vec<u8>) {
    let token = pack([
        REG_PREFIX,
        (reg::QUEUE.me, queue.me.into()),
        (reg::QUEUE.pipe, queue.pipe.into()),
        (reg::COMPUTE, register.is_some().into()),
        (reg::ADDRESS, register.unwrap_or(USERDATA2)),
        (reg::DATA, data),
    ]);
    bytes.extend(token.to_le_bytes());
}
