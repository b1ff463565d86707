use std::ops::ControlFlow;

use wavelens_isa::{Generation, Instruction};
use wavelens_sqtt::{Batch, Cycles, Parser, Pool, Realtime, Sink};
use wavelens_synth::{Launch, Program, simulate};

use super::*;

struct Stripper<'a>(Strips, &'a Program);

impl Sink for Stripper<'_> {
    fn accept(&mut self, batch: Batch<'_>) -> ControlFlow<()> {
        if let Batch::Wave(wave) = batch {
            self.0.add(wave, |pc| {
                let (_, _, text) = self.1.instructions().find(|line| line.0 == pc)?;
                Some(Instruction::parse(text, Generation::Gfx9).class)
            });
        }
        ControlFlow::Continue(())
    }
}

/// Each wave runs 401 instructions, and stalls for 40 cycles in each of 100 trips.
fn strips(workgroups: usize, most_pieces: usize) -> Strips {
    let mut program = Program::new(Generation::Gfx9, "k");
    program.repeat(100, |body| {
        body.push("global_load_dword v1, v0, s[0:1]").latency(200);
        body.push("s_waitcnt vmcnt(0)");
        body.push("ds_write_b32 v0, v1").stall(40);
    });
    program.push("s_endpgm");
    let mut trace = Vec::new();
    let mut sink = Stripper(Strips::new(most_pieces), &program);
    let pool = Pool::new();
    simulate(&program, &Launch { workgroups, ..Launch::default() }, &mut trace).unwrap();
    let report = Parser::new(Default::default(), &pool).decode(&mut &trace[..], &mut &program, &mut sink);
    assert_eq!(report.unwrap().losses, 0);
    sink.0
}

fn cycles(strip: &Strip) -> [u32; Activity::COUNT] {
    std::array::from_fn(|activity| strip.pieces.iter().map(|piece| piece.cycles[activity]).sum())
}

#[test]
fn joining_pieces_keeps_every_cycle_and_an_exact_beginning() {
    let exact = strips(10, 1 << 20);
    let coarse = strips(10, 900);
    assert_eq!((exact.grain, exact.waves[0].pieces.len()), (0, 401));
    assert_eq!(cycles(&exact.waves[0])[Activity::Stalled as usize], 4000);
    assert!(coarse.waves.iter().map(|strip| strip.pieces.len()).sum::<usize>() <= 900);
    assert!(exact.waves.iter().map(cycles).eq(coarse.waves.iter().map(cycles)));
    assert_eq!(coarse.waves[0].pieces[..300], exact.waves[0].pieces[..300]);
    let joined = coarse.waves[9].pieces[0];
    assert!(joined.instructions > 1);
    assert_eq!(joined.line, exact.waves[9].pieces[1].line, "the wait is the costliest");
}

#[test]
fn the_longest_execution_of_each_instruction_stays_exact_when_pieces_are_joined() {
    let exact = strips(10, 1 << 20);
    assert_eq!(exact.longest, strips(10, 900).longest);
    let wait = exact.waves[0].pieces[1].line;
    let longest = exact.longest[wait as usize];
    let of_wait = exact.waves.iter().flat_map(|strip| &strip.pieces).filter(|piece| piece.line == wait);
    assert_eq!(Some(longest.end - longest.begin), of_wait.map(Piece::length).max());
}

#[test]
fn a_rate_keeps_every_amount_in_its_place_whatever_the_order() {
    let mut rate = Rate::new(8);
    rate.add(1000, 8, 16.0);
    assert_eq!((rate.begin(), rate.step(), rate.means().collect()), (1000, 4, vec![2.0, 2.0]));
    rate.add(900, 4, 32.0);
    rate.add(1100, 40, 40.0);
    let sums: Vec<f32> = rate.means().map(|mean| mean * rate.step() as f32).collect();
    assert_eq!((rate.begin(), rate.step(), sums), (896, 32, vec![32.0, 0.0, 0.0, 16.0, 0.0, 0.0, 20.0, 20.0]));
}

#[test]
fn counters_are_summed_over_units_and_spread_over_their_interval() {
    let sample = |time, cu, count| wavelens_sqtt::CounterSample { time, counts: [0, count, 0, 0], cu, bank: 1 };
    let rates = counter_rates(&[sample(16, 0, 8), sample(16, 1, 8), sample(24, 0, 4), sample(48, 0, 4)], 64);
    assert_eq!(rates.keys().collect::<Vec<_>>(), [&5]);
    let means: Vec<f32> = rates[&5].means().collect();
    assert_eq!((rates[&5].begin(), means), (8, vec![2.0, 2.0, 0.5, 0.5, 0.0, 0.0, 0.0, 0.0, 0.5, 0.5]));
}

#[test]
fn waves_without_room_are_counted() {
    let strips = strips(10, 128);
    assert_eq!((strips.waves.len(), strips.waves_left_out), (4, 6));
}

fn clock(pairs: &[(Cycles, u64)]) -> Option<Clock> {
    let mut readings = Readings::default();
    for &(shader_clock, realtime_clock) in pairs {
        readings.add(Batch::Realtime(&[Realtime { shader_clock, realtime_clock }]));
    }
    readings.into_clock()
}

#[test]
fn a_clock_follows_changes_of_speed() {
    assert!(clock(&[(1000, 500), (1010, 500)]).is_none());
    let clock = clock(&[(1000, 500), (3000, 600), (4000, 700)]).unwrap();
    assert_eq!([700, 2000, 3500, 4300].map(|time| clock.nanoseconds(time)), [4800, 5500, 6500, 7200]);
}
