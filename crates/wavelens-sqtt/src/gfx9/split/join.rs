//! Checking a guess against the model's true state, and taking its result.

use std::array::from_fn;

use super::guess::{Guess, Step};
use crate::gfx9::lanes::LANES;
use crate::gfx9::model::{Model, jump_target};
use crate::gfx9::token::{inst, issue};
use crate::gfx9::wave::{Mode, Op, Place};
use crate::outlet::Engine;
use crate::report::Flow;
use crate::{Cycles, Pool, Rules};

/// Whether the model would have recorded the same fragments. It tries the heads on copies, and so changes nothing.
pub fn holds(guess: &Guess, model: &mut Model, rules: Rules) -> bool {
    if guess.phases[0] % 4 != model.lanes.phase % 4 {
        return false;
    }
    let mut tails: [Option<Place>; LANES] = from_fn(|_| None);
    for (index, lane) in model.lanes.all.iter_mut().enumerate() {
        let place = lane.settle();
        if guess.running & 1 << index != 0 {
            let Some(tail) = place.tail() else { return false };
            tails[index] = Some(tail);
        } else if guess.vacant & 1 << index != 0 && place.mode != Mode::Empty {
            return false;
        }
    }
    let mut edges = guess.edges.iter();
    let mut fragments = guess.fragments.iter();
    // The tails whose fragments have begun and not ended.
    let mut handed_over = 0u64;
    guess.steps.iter().all(|step| match *step {
        Step::Correction => {
            tails.iter_mut().flatten().for_each(Place::catch_up);
            true
        }
        Step::Issue { lane, .. } | Step::Inst { lane, .. } => {
            tails[usize::from(lane)].as_mut().is_some_and(|tail| follows_head(tail, step, rules))
        }
        Step::Handover { lane } => {
            handed_over |= 1 << lane;
            tails[usize::from(lane)].as_mut().is_some_and(|tail| tail.edge().as_ref() == edges.next())
        }
        Step::Graft { lane } => {
            let pair = tails[usize::from(lane)].as_ref().zip(fragments.next());
            let began_with_wave = handed_over & 1 << lane == 0;
            handed_over &= !(1 << lane);
            began_with_wave || pair.is_some_and(|(tail, fragment)| tail.agrees_with(fragment))
        }
        Step::Token { .. } | Step::Jump { .. } | Step::JumpTarget { .. } => true,
    })
}

/// Takes a step of a head. Returns whether it does to the phase what it did in the guess.
fn follows_head(place: &mut Place, step: &Step, rules: Rules) -> bool {
    match *step {
        Step::Issue { code, time, .. } => {
            take_code(place, code, time);
            true
        }
        Step::Inst { code, time, phases: [mut phase, guessed], .. } => {
            place.inst(code, Op::of(code, rules), time, &mut phase).is_ok() && phase == guessed
        }
        _ => false,
    }
}

fn take_code(place: &mut Place, code: u32, time: Cycles) {
    match code {
        issue::STALLED => place.stalled(time),
        issue::ISSUED => place.issued(time),
        _ => _ = place.immediate(time),
    }
}

/// Brings the model to the end of a piece whose guess [`holds`].
pub fn take(guess: &mut Guess, model: &mut Model, pool: &Pool, engine: &mut Engine<'_>) -> Flow {
    let mut fragments = guess.fragments.drain(..);
    for step in &guess.steps {
        let lanes = &mut model.lanes.all;
        match *step {
            // Only an INST token's fault has an offset.
            Step::Token { token, time } => model.act_on_other(token, time, 0, engine)?,
            Step::Correction => model.lanes.catch_up(),
            Step::Issue { lane, .. } | Step::Inst { lane, .. } => {
                follows_head(&mut lanes[usize::from(lane)].place, step, engine.rules);
            }
            Step::Handover { .. } => {}
            Step::Jump { lane, position } => {
                let place = &mut lanes[usize::from(lane)].place;
                place.wave.expect_pc(place.fragment_offset() + position);
            }
            Step::JumpTarget { token, position } => {
                let place = &mut lanes[inst::PLACE.of(token) as usize].place;
                place.wave.supply_pc(place.fragment_offset() + position, jump_target(token, engine));
            }
            Step::Graft { lane } => {
                if let Some(fragment) = fragments.next() {
                    pool.recycle(lanes[usize::from(lane)].place.graft(fragment));
                }
            }
        }
    }
    model.lanes.phase = guess.phases[1];
    Ok(())
}
