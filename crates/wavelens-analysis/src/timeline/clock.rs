//! From an engine's shader cycles to the realtime clock, which all engines of a GPU share.

use wavelens_sqtt::{Batch, Cycles, Realtime};

/// The realtime clock's frequency in Hz, for traces that do not state it.
const USUAL_FREQUENCY: u64 = 100_000_000;
const MOST_READINGS: usize = 1 << 16;

/// Collects the clock readings of one trace.
#[derive(Debug, Default)]
pub struct Readings {
    readings: Vec<Realtime>,
    frequency: Option<u64>,
}

impl Readings {
    /// Takes the readings or the frequency in `batch`. A reading on which a clock has not advanced is dropped.
    pub fn add(&mut self, batch: Batch<'_>) {
        match batch {
            Batch::Frequency(hertz) if hertz > 0 => self.frequency = Some(hertz),
            Batch::Realtime(readings) => readings.iter().for_each(|reading| self.add_reading(*reading)),
            _ => {}
        }
    }

    fn add_reading(&mut self, next: Realtime) {
        if self.readings.len() == MOST_READINGS {
            self.readings = self.readings.iter().copied().step_by(2).collect();
        }
        let follows =
            |last: &Realtime| next.shader_clock > last.shader_clock && next.realtime_clock > last.realtime_clock;
        if self.readings.last().is_none_or(follows) {
            self.readings.push(next);
        }
    }

    /// It takes two readings to tell how fast the shader clock ran.
    pub fn into_clock(self) -> Option<Clock> {
        let frequency = self.frequency.unwrap_or(USUAL_FREQUENCY);
        (self.readings.len() >= 2).then_some(Clock { readings: self.readings, frequency })
    }
}

/// Converts the times of one trace.
#[derive(Debug)]
pub struct Clock {
    /// At least two, rising on both clocks.
    readings: Vec<Realtime>,
    frequency: u64,
}

impl Clock {
    /// The realtime at `time`. The shader clock changes speed, so this is linear only from one reading to the next.
    pub fn nanoseconds(&self, time: Cycles) -> i128 {
        let (readings, last) = (&self.readings, self.readings.len() - 1);
        let (from, to, anchor) = match readings.partition_point(|reading| reading.shader_clock <= time) {
            0 => (0, last, 0),
            after if after > last => (0, last, last),
            after => (after - 1, after, after - 1),
        };
        let at = |index: usize| i128::from(readings[index].realtime_clock) * 1_000_000_000 / i128::from(self.frequency);
        let since = |time: Cycles, index: usize| i128::from(time) - i128::from(readings[index].shader_clock);
        let passed = (at(to) - at(from)).saturating_mul(since(time, anchor)) / since(readings[to].shader_clock, from);
        at(anchor).saturating_add(passed)
    }
}
