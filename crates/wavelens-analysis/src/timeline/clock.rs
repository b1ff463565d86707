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
            Batch::Realtime(readings) => {
                for reading in readings {
                    self.add_reading(*reading);
                }
            }
            _ => {}
        }
    }

    fn add_reading(&mut self, next: Realtime) {
        if self.readings.len() == MOST_READINGS {
            self.readings = self.readings.iter().copied().step_by(2).collect();
        }
        let last = self.readings.last();
        if last.is_none_or(|last| next.shader_clock > last.shader_clock && next.realtime_clock > last.realtime_clock) {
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
        let first = &self.readings[0];
        let last = &self.readings[self.readings.len() - 1];
        // Outside the readings, the clock is taken to run at its mean speed.
        match self.readings.partition_point(|reading| reading.shader_clock <= time) {
            0 => self.extend(first, time, first, last),
            after if after == self.readings.len() => self.extend(last, time, first, last),
            after => self.extend(&self.readings[after - 1], time, &self.readings[after - 1], &self.readings[after]),
        }
    }

    /// Goes on from `anchor` to `time`, at the speed that the clock had between `from` and `to`.
    fn extend(&self, anchor: &Realtime, time: Cycles, from: &Realtime, to: &Realtime) -> i128 {
        let nanoseconds = self.nanoseconds_at(to) - self.nanoseconds_at(from);
        let cycles = i128::from(to.shader_clock) - i128::from(from.shader_clock);
        let since_anchor = i128::from(time) - i128::from(anchor.shader_clock);
        self.nanoseconds_at(anchor).saturating_add(nanoseconds.saturating_mul(since_anchor) / cycles)
    }

    fn nanoseconds_at(&self, reading: &Realtime) -> i128 {
        i128::from(reading.realtime_clock) * 1_000_000_000 / i128::from(self.frequency)
    }
}
