//! The part of a run that a range and a window of time select.

use std::fmt;
use std::str::FromStr;

use super::{Events, Host, Launcher, Moment, Span};
use crate::{Error, Selection};

/// A time after the start of a run's first GPU operation. As text it has its unit, as in `1.5s` or `200us`.
///
/// ```
/// # use wavelens_core::activity::RunOffset;
/// assert_eq!("1.5ms".parse(), Ok(RunOffset { ns: 1_500_000 }));
/// assert_eq!(RunOffset { ns: 2_000_000_001 }.to_string(), "2.000000001s");
/// assert!("200".parse::<RunOffset>().is_err());
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct RunOffset {
    /// In nanoseconds.
    pub ns: u64,
}

/// Each unit, with the decimals of it that are whole nanoseconds.
const UNITS: [(&str, u32); 4] = [("s", 9), ("ms", 6), ("us", 3), ("ns", 0)];

impl FromStr for RunOffset {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const EXPECTED: &str = "expected a time with its unit (s, ms, us or ns), such as 1.5s or 200us";
        let text = text.trim().replace(['µ', 'μ'], "u");
        if text == "0" {
            return Ok(Self::default());
        }
        let number = text.trim_end_matches(char::is_alphabetic);
        let (_, decimals) = UNITS.iter().find(|(unit, _)| *unit == &text[number.len()..]).ok_or(EXPECTED)?;
        crate::words::fixed_point(number.trim_end(), *decimals).map(|ns| Self { ns }).ok_or(EXPECTED)
    }
}

impl fmt::Display for RunOffset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (unit, decimals) =
            UNITS.into_iter().find(|(_, decimals)| self.ns >= 10_u64.pow(*decimals)).unwrap_or(UNITS[0]);
        let size = 10_u64.pow(decimals);
        let number = format!("{}.{:0width$}", self.ns / size, self.ns % size, width = decimals as usize);
        write!(f, "{}{unit}", number.trim_end_matches('0').trim_end_matches('.'))
    }
}

/// A selection's range and window, placed in one run.
#[derive(Debug)]
pub struct Phase {
    /// The instances of the range.
    instances: Option<Events>,
    /// On the host's clock, without its end.
    window: Option<Span>,
}

impl Phase {
    /// `origin_ns` is when the run's first operation started.
    pub fn new(selection: &Selection, host: &Host, origin_ns: u64) -> Result<Self, Error> {
        let mut phase = Self { instances: None, window: None };
        if let Some(wanted) = &selection.range {
            let is_wanted: Vec<bool> = host.names.iter().map(|name| is_called(name, wanted)).collect();
            let ranges = host.ranges.all().iter().chain(host.operators.all());
            phase.instances =
                Some(Events::new(ranges.filter(|range| is_wanted[range.name as usize]).copied().collect())?);
        }
        if selection.from.is_some() || selection.to.is_some() {
            phase.window = Some(Span {
                start_ns: selection.from.map_or(0, |from| origin_ns.saturating_add(from.ns)),
                end_ns: selection.to.map_or(u64::MAX, |to| origin_ns.saturating_add(to.ns)),
            });
        }
        Ok(phase)
    }

    /// The instances of the range, if a range is selected.
    pub fn instances(&self) -> Option<&Events> {
        self.instances.as_ref()
    }

    /// `None` if an operation is not selected, and else the instance of the range that it is in, or 0.
    pub fn stretch_of(&self, host: &Host, launcher: Launcher, time: Option<Span>) -> Option<u32> {
        if !self.starts_in_window(time) {
            return None;
        }
        match &self.instances {
            Some(instances) => host.open_at(instances, host.launch_moment(launcher, time)?).last(),
            None => Some(0),
        }
    }

    /// Whether something starts in the window. What has no time does only if there is no window.
    pub fn starts_in_window(&self, time: Option<Span>) -> bool {
        self.window
            .is_none_or(|window| time.is_some_and(|time| (window.start_ns..window.end_ns).contains(&time.start_ns)))
    }

    /// Whether something on the host is selected: it must reach into the window, and start in the range. What names
    /// no thread may start in the range on any.
    pub fn takes_event(&self, host: &Host, thread: Option<u32>, time: Span) -> bool {
        if self.window.is_some_and(|window| time.start_ns >= window.end_ns || time.end_ns < window.start_ns) {
            return false;
        }
        let moment = Moment { thread: thread.unwrap_or(Host::ANY_THREAD), at_ns: time.start_ns };
        self.instances.as_ref().is_none_or(|instances| host.open_at(instances, moment).next().is_some())
    }
}

/// PyTorch numbers its steps, as in `ProfilerStep#12`, and the name without the number means them all.
fn is_called(name: &str, wanted: &str) -> bool {
    let Some(rest) = name.strip_prefix(wanted) else { return false };
    rest.is_empty() || rest.strip_prefix('#').is_some_and(|number| number.parse::<u64>().is_ok())
}
