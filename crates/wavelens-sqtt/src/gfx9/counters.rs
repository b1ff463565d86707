//! Counter samples, with zeros filled in for the intervals in which the hardware sent none.

use crate::{CounterSample, Cycles};

/// There is one stream of samples for each of 16 compute units and 4 banks.
const STREAMS: usize = 16 * 4;
/// Each change of interval rereads every sample. Profilers announce it once or twice.
const MOST_REVISITS: u32 = 64;

#[derive(Debug)]
pub struct Counters {
    samples: Vec<CounterSample>,
    interval: Cycles,
    /// The time of each stream's latest sample.
    previous: [Cycles; STREAMS],
    revisits: u32,
}

fn stream(sample: &CounterSample) -> usize {
    usize::from(sample.cu) * 4 + usize::from(sample.bank)
}

fn filler(stream: usize, time: Cycles) -> CounterSample {
    CounterSample { time, counts: [0; 4], cu: (stream / 4) as u8, bank: (stream % 4) as u8 }
}

impl Counters {
    pub fn new() -> Self {
        Self { samples: Vec::new(), interval: 0, previous: [0; STREAMS], revisits: 0 }
    }

    pub fn add(&mut self, sample: CounterSample) {
        if self.interval != 0 {
            let previous = std::mem::replace(&mut self.previous[stream(&sample)], sample.time);
            if previous > 0 && sample.time > previous + self.interval {
                self.samples.push(filler(stream(&sample), sample.time));
            }
        }
        self.samples.push(sample);
    }

    pub fn set_interval(&mut self, interval: Cycles) {
        self.interval = interval;
        if interval == 0 || self.samples.is_empty() || self.revisits == MOST_REVISITS {
            return;
        }
        self.revisits += 1;
        let mut latest = [0; STREAMS];
        let count = self.samples.len();
        for index in 0..count {
            let sample = self.samples[index];
            let before = std::mem::replace(&mut latest[stream(&sample)], sample.time);
            if before > 0 && sample.time > before + interval {
                self.samples.push(filler(stream(&sample), before + interval));
            }
        }
        if self.samples.len() > count {
            self.samples.sort_by_key(|sample| sample.time);
        }
    }

    pub fn finish(&mut self) -> Vec<CounterSample> {
        if self.interval != 0 {
            for (stream, &time) in self.previous.iter().enumerate() {
                if time != 0 {
                    self.samples.push(filler(stream, time + self.interval));
                }
            }
        }
        std::mem::take(&mut self.samples)
    }
}
