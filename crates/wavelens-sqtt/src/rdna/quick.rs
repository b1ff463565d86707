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
    let window = Window { bytes: chunk, start: 0 };
    let shapes = shapes(generation, Rules::V0_2);
    let mut steps = Vec::new();
    let mut extending = false;
    // Positions are in nibbles.
    let mut position = 0;
    let end = 2 * chunk.len() as u64;
    while position < end {
        let offset = (position / 2) as usize;
        let bits = window.bits(position);
        if extending && bits & 1 == 1 {
            position += 2;
            continue;
        }
        let shape = &shapes[usize::from(bits as u8)];
        position += u64::from(shape.bits / 4);
        extending = shape.kind == Kind::StartExt || (extending && shape.kind == Kind::Nop);
        if matches!(shape.kind, Kind::Event | Kind::Reg | Kind::RegInit)
            && position <= end
            && let Some(step) = step(shape.kind, bits)
        {
            steps.push((offset, step));
        }
    }
    steps
}

fn step(kind: Kind, bits: u64) -> Option<Step> {
    match kind {
        Kind::Event => queue_event(bits, 0).map(Step::Event),
        Kind::RegInit if event::is_launch(bits) => Some(Step::Launch(event::QUEUE.of(bits))),
        Kind::Reg => {
            let address = reg::ADDRESS.u32(bits);
            let register = match address {
                _ if reg::COMPUTE.is_set(bits) => Some(address),
                USERDATA2 => None,
                _ => return None,
            };
            Some(Step::Write(Write { queue: reg::QUEUE.of(bits), register, data: reg::DATA.u32(bits) }))
        }
        _ => None,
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
