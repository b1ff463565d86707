//! Calls or ranges, kept so that those around an instant are found at once.

use std::cmp::Reverse;
use std::ops::Index;

use super::Span;
use crate::Error;

/// The deepest nesting, and the most events that are found around one instant.
const DEPTH_LIMIT: usize = 1024;
const NO_EVENT: u32 = u32::MAX;

/// A call or a range on one thread.
#[derive(Debug, Clone, Copy)]
pub struct Event {
    /// When it ran.
    pub time: Span,
    /// The number of its name in its [`Host`](super::Host).
    pub name: u32,
    /// The number of its thread there.
    pub thread: u32,
    /// 0 if it has none.
    pub(super) correlation: u64,
    /// The nearest earlier event of its thread that ends later. Where events nest, that is its parent.
    outlasted_by: u32,
}

impl Event {
    pub(super) fn new(time: Span, name: u32, thread: u32, correlation: u64) -> Self {
        Self { time, name, thread, correlation, outlasted_by: NO_EVENT }
    }
}

/// Events by thread and start, each known by its place.
#[derive(Debug, Default)]
pub struct Events(Vec<Event>);

impl Events {
    pub(super) fn new(mut events: Vec<Event>) -> Result<Self, Error> {
        events.sort_by_key(|event| (event.thread, (event.time.start_ns, Reverse(event.time.end_ns))));
        let mut open: Vec<u32> = Vec::new();
        for place in 0..events.len() {
            let event = events[place];
            while open.pop_if(|last| !outlasts(&events[*last as usize], &event)).is_some() {}
            if open.len() == DEPTH_LIMIT {
                return Err(Error::unfit(format_args!("calls or ranges nest past the limit of {DEPTH_LIMIT}")));
            }
            events[place].outlasted_by = open.last().copied().unwrap_or(NO_EVENT);
            open.push(place as u32);
        }
        Ok(Self(events))
    }

    /// All of them, by place.
    pub fn all(&self) -> &[Event] {
        &self.0
    }

    /// The places of a thread's events that have started and not ended at an instant, the innermost first.
    pub fn around(&self, thread: u32, at_ns: u64) -> impl Iterator<Item = u32> {
        let innermost = self.open_before(self.first_after(thread, at_ns), thread, at_ns);
        std::iter::successors(innermost, move |inner| self.open_before(*inner as usize, thread, at_ns))
            .take(DEPTH_LIMIT)
    }

    /// A thread's events that overlap `time`.
    pub fn during(&self, thread: u32, time: Span) -> impl Iterator<Item = &Event> {
        let later = self.0[self.first_after(thread, time.start_ns)..].iter();
        let later = later.take_while(move |event| event.thread == thread && event.time.start_ns < time.end_ns);
        self.around(thread, time.start_ns).map(|place| &self[place]).chain(later)
    }

    fn first_after(&self, thread: u32, at_ns: u64) -> usize {
        self.0.partition_point(|event| (event.thread, event.time.start_ns) <= (thread, at_ns))
    }

    /// The last event before `place` that has not ended at `at_ns`.
    fn open_before(&self, place: usize, thread: u32, at_ns: u64) -> Option<u32> {
        let mut place = place.checked_sub(1)? as u32;
        loop {
            let event = self.0.get(place as usize).filter(|event| event.thread == thread)?;
            if event.time.end_ns > at_ns {
                return Some(place);
            }
            place = event.outlasted_by;
        }
    }
}

fn outlasts(earlier: &Event, later: &Event) -> bool {
    earlier.thread == later.thread && earlier.time.end_ns > later.time.end_ns
}

impl Index<u32> for Events {
    type Output = Event;

    fn index(&self, place: u32) -> &Event {
        &self.0[place as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_events_around_an_instant_are_those_that_a_scan_finds() {
        // Spans that nest, touch, cross and have no length, on two threads.
        let mut all = Vec::new();
        for number in 0..300_u64 {
            let start_ns = number * 37 % 101;
            let time = Span { start_ns, end_ns: start_ns + number * number % 23 };
            all.push(Event::new(time, 0, number as u32 % 2, 0));
        }
        let events = Events::new(all).expect("they are not deep");
        for at_ns in 0..130 {
            let mut expected: Vec<u32> = (0..300).rev().collect();
            expected.retain(|place| {
                let Event { thread, time, .. } = events[*place];
                thread == 1 && (time.start_ns..time.end_ns).contains(&at_ns)
            });
            assert_eq!(events.around(1, at_ns).collect::<Vec<_>>(), expected);
        }
    }
}
