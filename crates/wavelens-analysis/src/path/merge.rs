//! The steps of all waves in the order of time, a window at a time.

use std::cmp::Reverse;

use wavelens_sqtt::Cycles;

use super::steps::{Step, WaveSteps};

/// The cycles of a window. Its steps are sorted by counting those of each cycle.
const WINDOW: usize = 4096;

/// A step of one of the waves.
#[derive(Debug, Clone, Copy, Default)]
pub struct Event {
    pub time: Cycles,
    pub step: Step,
    /// The wave's number among those of this window, which it keeps until it ends.
    pub seat: u32,
}

#[derive(Debug)]
struct Seated {
    wave: WaveSteps,
    /// How many of its steps were in earlier windows.
    done: usize,
    /// How many are in this one.
    in_window: usize,
}

impl Seated {
    fn next_time(&self) -> Option<Cycles> {
        Some(self.wave.begin + Cycles::from(self.wave.steps.get(self.done)?.offset))
    }
}

#[derive(Debug, Default)]
pub struct Merge {
    /// The waves that no window has reached.
    waiting: Vec<WaveSteps>,
    is_sorted: bool,
    seats: Vec<Seated>,
    /// The seats in use, the oldest wave first. That is also the order of steps at one time.
    taken: Vec<u32>,
    free: Vec<u32>,
    held: usize,
    places: Vec<u32>,
    events: Vec<Event>,
    /// How many of them are of the latest window.
    event_count: usize,
}

impl Merge {
    pub fn add(&mut self, wave: WaveSteps) {
        self.held += wave.steps.len();
        self.waiting.push(wave);
        self.is_sorted = false;
    }

    /// How many steps are in memory.
    pub fn held(&self) -> usize {
        self.held
    }

    /// The steps of the latest window.
    pub fn events(&self) -> &[Event] {
        &self.events[..self.event_count]
    }

    pub fn wave(&self, seat: u32) -> &WaveSteps {
        &self.seats[seat as usize].wave
    }

    /// Moves on to the next window, which ends at `horizon` at the latest. False if there is no step before that.
    pub fn next_window(&mut self, horizon: Cycles) -> bool {
        self.free_seats();
        if !std::mem::replace(&mut self.is_sorted, true) {
            self.waiting.sort_by_key(|wave| Reverse((wave.begin, wave.simd, wave.slot)));
        }
        let running = self.taken.iter().filter_map(|seat| self.seats[*seat as usize].next_time());
        let earliest = running.chain(self.waiting.last().map(|wave| wave.begin)).min();
        let Some(start) = earliest.filter(|start| *start < horizon) else { return false };
        let end = horizon.min(start + WINDOW as Cycles);
        while let Some(wave) = self.waiting.pop_if(|wave| wave.begin < end) {
            self.seat(wave);
        }
        self.sort_window(start, end);
        true
    }

    fn free_seats(&mut self) {
        for seat in self.taken.extract_if(.., |seat| self.seats[*seat as usize].next_time().is_none()) {
            self.free.push(seat);
        }
        for seat in &self.free {
            self.held -= std::mem::take(&mut self.seats[*seat as usize].wave.steps).len();
        }
    }

    fn seat(&mut self, wave: WaveSteps) {
        let seated = Seated { wave, done: 0, in_window: 0 };
        match self.free.pop() {
            Some(seat) => {
                self.seats[seat as usize] = seated;
                self.taken.push(seat);
            }
            None => {
                self.taken.push(self.seats.len() as u32);
                self.seats.push(seated);
            }
        }
    }

    fn sort_window(&mut self, start: Cycles, end: Cycles) {
        self.places.clear();
        self.places.resize((end - start) as usize, 0);
        for seat in &self.taken {
            let seated = &mut self.seats[*seat as usize];
            let since_start = seated.wave.begin - start;
            let places = &mut self.places[..];
            let mut in_window = 0;
            for step in &seated.wave.steps[seated.done..] {
                let Some(count) = places.get_mut((since_start + Cycles::from(step.offset)) as usize) else {
                    break;
                };
                *count += 1;
                in_window += 1;
            }
            seated.in_window = in_window;
        }
        let mut count = 0;
        for place in &mut self.places {
            count += std::mem::replace(place, count);
        }
        self.event_count = count as usize;
        self.events.resize(self.event_count.max(self.events.len()), Event::default());
        let (places, events) = (&mut self.places[..], &mut self.events[..]);
        for &seat in &self.taken {
            let seated = &mut self.seats[seat as usize];
            let begin = seated.wave.begin;
            let steps = &seated.wave.steps[seated.done..][..seated.in_window];
            for &step in steps {
                let time = begin + Cycles::from(step.offset);
                let place = &mut places[(time - start) as usize];
                events[*place as usize] = Event { time, step, seat };
                *place += 1;
            }
            seated.done += steps.len();
        }
    }
}
