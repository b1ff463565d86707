//! The register tokens of gfx9, read without a clock, and written.

use super::model::{COMPUTE_SHADER_ENABLED, CS_PARTIAL_FLUSH, DISPATCH_INITIATOR, EVENT_INITIATOR, register_queue};
use super::token::{HEADER_BYTES, TYPE, Token, kind, reg};
use crate::EventKind;
use crate::bits::word_at;
use crate::markers::USERDATA2;
use crate::quick::{Step, Write, pack};

pub fn scan(chunk: &[u8], is_first: bool) -> Vec<(usize, Step)> {
    let mut steps = Vec::new();
    let mut at = if is_first { HEADER_BYTES as usize } else { 0 };
    while let Some(&first) = chunk.get(at) {
        let start = Token(first.into());
        let next = at + start.bytes();
        if matches!(start.kind(), kind::REG | kind::REG_CS | kind::REG_CS_PRIV)
            && next <= chunk.len()
            && let Some(step) = step(word_at(chunk, at))
        {
            steps.push((at, step));
        }
        at = next;
    }
    steps
}

fn step(token: u64) -> Option<Step> {
    let queue = register_queue(token);
    if Token(token).kind() == kind::REG {
        let is_marker = reg::ENABLED.is_set(token) && reg::ADDRESS.u32(token) == USERDATA2;
        return is_marker.then(|| Step::Write(Write { queue, register: None, data: reg::DATA.u32(token) }));
    }
    Some(match (reg::CS_ADDRESS.u32(token), reg::CS_DATA.u32(token)) {
        (EVENT_INITIATOR, CS_PARTIAL_FLUSH) => Step::Event(queue.event(EventKind::CS_PARTIAL_FLUSH, 0)),
        (DISPATCH_INITIATOR, data) if data & COMPUTE_SHADER_ENABLED != 0 => Step::Launch(queue),
        (register, data) => Step::Write(Write { queue, register: Some(register), data }),
    })
}

pub fn encode(Write { queue, register, data }: Write, bytes: &mut Vec<u8>) {
    let token = pack([(reg::PIPE, queue.pipe.into()), (reg::NOT_ME, (queue.me == 0).into())])
        | match register {
            Some(register) => pack([(TYPE, kind::REG_CS.into()), (reg::CS_ADDRESS, register), (reg::CS_DATA, data)]),
            None => pack([(TYPE, kind::REG.into()), (reg::ENABLED, 1), (reg::ADDRESS, USERDATA2), (reg::DATA, data)]),
        };
    bytes.extend(&token.to_le_bytes()[..Token(token).bytes()]);
}
