//! Scanning a capture in chunks, and cutting a trace out of it.

use wavelens_sqtt::{
    Category, ChunkFormat, ChunkState, Dispatch, Event, EventKind, Generation, Landmark, NoInstructions, Options, Pc,
    Wants,
};
use wavelens_synth::{Launch, Random, simulate, tiled_matmul};

use crate::decoded::{Collection, Collector};

const SCANNED: [Generation; 3] = [Generation::Gfx9, Generation::Gfx12, Generation::Gfx1250];

fn capture(generation: Generation) -> Vec<u8> {
    let launch = Launch { workgroups: 3, waves_per_workgroup: 2, lds_bytes: 4096, other_units: 2, ..Launch::default() };
    let mut trace = Vec::new();
    simulate(&tiled_matmul(generation, 2), &launch, &mut trace).unwrap();
    trace
}

fn decode(mut trace: &[u8], generation: Generation) -> Collection {
    Collector::new(Wants::ALL).run(&mut trace, &mut &tiled_matmul(generation, 2), Options::default())
}

fn landmarks(trace: &[u8]) -> Vec<(usize, Landmark)> {
    ChunkState::default().advance(&ChunkFormat::of_first_chunk(trace).unwrap().scan(trace, true))
}

fn first_launch(trace: &[u8]) -> usize {
    landmarks(trace).iter().find(|(_, landmark)| matches!(landmark, Landmark::Dispatch(_))).unwrap().0
}

#[test]
fn a_scan_finds_the_launches_and_flushes_of_a_full_decode() {
    for generation in SCANNED {
        let trace = capture(generation);
        let decoded = decode(&trace, generation);
        let launches = decoded.dispatches.iter().map(|launch| Landmark::Dispatch(Dispatch { time: 0, ..*launch }));
        let flushes = decoded.events.iter().filter(|event| event.kind != EventKind::CODE_OBJECT_LOAD);
        let expected: Vec<_> =
            launches.chain(flushes.map(|event| Landmark::Event(Event { time: 0, ..*event }))).collect();
        assert_eq!(decoded.dispatches.len(), 1);
        assert_eq!(landmarks(&trace).into_iter().map(|(_, landmark)| landmark).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn a_chunk_continues_from_the_state_of_the_one_before() {
    for generation in SCANNED {
        let trace = capture(generation);
        let format = ChunkFormat::of_first_chunk(&trace).unwrap();
        let cut = first_launch(&trace);
        let mut state = ChunkState::default();
        let mut found = state.advance(&format.scan(&trace[..cut], true));
        found.extend(state.advance(&format.scan(&trace[cut..], false)).into_iter().map(|(at, mark)| (cut + at, mark)));
        assert_eq!(found, landmarks(&trace));
    }
}

/// The instructions and the launches without their times. The first time stamp after a cut sets the clock's origin
/// anew, which can move a gfx9 record by a tick.
fn untimed(decoded: Collection) -> (Vec<(Category, Pc)>, Vec<Dispatch>) {
    let waves = decoded.waves.into_iter().flat_map(|wave| wave.instructions);
    let launches = decoded.dispatches.into_iter().map(|launch| Dispatch { time: 0, ..launch });
    (waves.map(|(record, pc)| (record.category(), pc)).collect(), launches.collect())
}

#[test]
fn a_cut_from_the_launch_decodes_to_the_same_waves() {
    for generation in SCANNED {
        let trace = capture(generation);
        let format = ChunkFormat::of_first_chunk(&trace).unwrap();
        let cut = first_launch(&trace);
        let mut state = ChunkState::default();
        state.advance(&format.scan(&trace[..cut], true));
        let whole = untimed(decode(&trace, generation));
        assert!(whole.0.len() > 100 && whole.0.iter().all(|(_, pc)| pc.code_object == 1));
        assert_eq!(untimed(decode(&[&state.preamble(format), &trace[cut..]].concat(), generation)), whole);
    }
}

#[test]
fn gfx10_and_gfx11_are_not_scanned() {
    for generation in [Generation::Gfx10, Generation::Gfx11] {
        assert!(ChunkFormat::of_first_chunk(&capture(generation)).is_none());
    }
}

#[test]
fn the_preamble_after_any_bytes_is_a_whole_trace() {
    for (seed, generation) in SCANNED.into_iter().cycle().take(60).enumerate() {
        let mut random = Random::new(seed as u64);
        let format = ChunkFormat::of_first_chunk(&capture(generation)).unwrap();
        let noise: Vec<u8> = (0..random.below(4000)).map(|_| random.below(256) as u8).collect();
        let mut state = ChunkState::default();
        assert!(state.advance(&format.scan(&noise, false)).iter().all(|(offset, _)| *offset < noise.len()));
        let preamble = state.preamble(format);
        let decoded = Collector::new(Wants::ALL).run(&mut &preamble[..], &mut NoInstructions, Options::default());
        assert_eq!((decoded.reports[0].undefined_tokens, decoded.reports[0].cut_token), (0, None));
    }
}
