//! The host's calls and ranges, and which of them launched an operation.

use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Event, Events, Span};
use crate::Error;

const THREAD_LIMIT: usize = 1 << 20;
/// How many calls with one correlation id, or threads with one id, are told apart.
const MOST_CANDIDATES: usize = 256;

/// A thread, as far as a record tells.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct ThreadId {
    /// The process id.
    pub process: Option<u64>,
    /// Which part of a merged file the process is.
    pub section: u32,
    /// `None` for a range that covers all threads, and for a record that does not say.
    pub thread: Option<u64>,
}

impl ThreadId {
    fn may_share_process(self, other: Self) -> bool {
        self.section == other.section && self.process.zip(other.process).is_none_or(|(one, other)| one == other)
    }
}

/// What a host record is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A call of an API.
    Call,
    /// A ROCTx range or a PyTorch annotation.
    Range,
    /// One of PyTorch's operators.
    Operator,
}

/// A call or a range, as it is read.
#[derive(Debug, Clone, Copy)]
pub struct HostRecord {
    /// What it is.
    pub role: Role,
    /// Its place among the names that [`HostBuilder::finish`] is given.
    pub name: u32,
    /// Where it ran.
    pub thread: ThreadId,
    /// When it ran.
    pub time: Span,
    /// The id that the operations which it launched carry.
    pub correlation: Option<u64>,
}

/// What launched an operation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Launcher {
    /// This one of [`Host::calls`].
    Call(u32),
    /// An untraced call in this one of [`Host::ranges`], whose correlation id the operation carries.
    Range(u32),
    /// An untraced call on this thread.
    Thread(u32),
}

/// An instant on a thread.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Moment {
    /// The thread's number.
    pub thread: u32,
    /// On the host's clock.
    pub at_ns: u64,
}

/// Collects a [`Host`].
#[derive(Debug)]
pub struct HostBuilder {
    threads: Vec<ThreadId>,
    numbers: FxHashMap<ThreadId, u32>,
    calls: Vec<Event>,
    ranges: Vec<Event>,
    operators: Vec<Event>,
}

impl Default for HostBuilder {
    fn default() -> Self {
        Self {
            threads: vec![ThreadId::default()],
            numbers: [(ThreadId::default(), Host::ANY_THREAD)].into_iter().collect(),
            calls: Vec::new(),
            ranges: Vec::new(),
            operators: Vec::new(),
        }
    }
}

impl HostBuilder {
    /// The number of a thread. The threads of operations are numbered too.
    pub fn thread(&mut self, id: ThreadId) -> Result<u32, Error> {
        let number = *self.numbers.entry(id).or_insert(self.threads.len() as u32);
        if number as usize == self.threads.len() {
            self.threads.push(id);
        }
        if self.threads.len() > THREAD_LIMIT {
            return Err(Error::unfit(format_args!("threads: past the limit of {THREAD_LIMIT}")));
        }
        Ok(number)
    }

    /// Adds a call or a range.
    pub fn add(&mut self, record: HostRecord) -> Result<(), Error> {
        let thread = self.thread(record.thread)?;
        let events = match record.role {
            Role::Call => &mut self.calls,
            Role::Range => &mut self.ranges,
            Role::Operator => &mut self.operators,
        };
        events.push(Event::new(record.time, record.name, thread, record.correlation.unwrap_or(0)));
        Ok(())
    }

    /// Sorts what was added.
    pub fn finish(self, names: Vec<Arc<str>>) -> Result<Host, Error> {
        let calls = Events::new(self.calls)?;
        let ranges = Events::new(self.ranges)?;
        let operators = Events::new(self.operators)?;
        let mut has_ranges = vec![false; self.threads.len()];
        for range in ranges.all().iter().chain(operators.all()) {
            has_ranges[range.thread as usize] = true;
        }
        Ok(Host {
            calls_by_correlation: by_correlation(&calls),
            ranges_by_correlation: by_correlation(&ranges),
            range_threads: range_threads(&self.threads, &has_ranges),
            threads: self.threads,
            numbers: self.numbers,
            calls,
            ranges,
            operators,
            names,
            has_launches: false,
        })
    }
}

fn by_correlation(events: &Events) -> Vec<u32> {
    let mut places: Vec<u32> = (0..events.all().len() as u32).collect();
    places.retain(|place| events[*place].correlation != 0);
    places.sort_unstable_by_key(|place| (events[*place].correlation, *place));
    places
}

/// For each thread, those whose ranges apply to it: itself, under whatever its records leave out, and the whole process.
fn range_threads(threads: &[ThreadId], has_ranges: &[bool]) -> Vec<Vec<u32>> {
    let mut by_id = FxHashMap::<(u32, Option<u64>), Vec<u32>>::default();
    let mut by_section = FxHashMap::<u32, Vec<u32>>::default();
    for (number, id) in (0..).zip(threads).filter(|(number, _)| has_ranges[*number as usize]) {
        by_id.entry((id.section, id.thread)).or_default().push(number);
        by_section.entry(id.section).or_default().push(number);
    }
    let mut all = Vec::new();
    for id in threads {
        let lists = match id.thread {
            Some(_) => [by_id.get(&(id.section, id.thread)), by_id.get(&(id.section, None))],
            None => [by_section.get(&id.section), None],
        };
        let candidates = lists.into_iter().flatten().flat_map(|list| list.iter().take(MOST_CANDIDATES)).copied();
        all.push(candidates.filter(|other| id.may_share_process(threads[*other as usize])).collect());
    }
    all
}

/// The calls and ranges of a run.
#[derive(Debug)]
pub struct Host {
    /// The API calls.
    pub calls: Events,
    /// The ROCTx ranges and PyTorch's annotations.
    pub ranges: Events,
    /// PyTorch's operators.
    pub operators: Events,
    /// By [`Event::name`].
    pub names: Vec<Arc<str>>,
    /// Whether any operation's launch is among the calls.
    pub has_launches: bool,
    threads: Vec<ThreadId>,
    numbers: FxHashMap<ThreadId, u32>,
    range_threads: Vec<Vec<u32>>,
    calls_by_correlation: Vec<u32>,
    ranges_by_correlation: Vec<u32>,
}

impl Host {
    /// The number of the thread of which nothing is known.
    pub const ANY_THREAD: u32 = 0;

    /// An event's name.
    pub fn name(&self, event: &Event) -> &Arc<str> {
        &self.names[event.name as usize]
    }

    /// The number of a thread that has any record.
    pub fn thread(&self, id: ThreadId) -> Option<u32> {
        self.numbers.get(&id).copied()
    }

    /// Whether two numbers may be of one process.
    fn may_share_process(&self, one: u32, other: u32) -> bool {
        self.threads[one as usize].may_share_process(self.threads[other as usize])
    }

    /// What launched the operation that names this thread and correlation id.
    pub fn launcher(&self, thread: u32, correlation: Option<u64>) -> Launcher {
        let correlation = correlation.unwrap_or(0);
        if let Some(call) = self.correlated(&self.calls, &self.calls_by_correlation, thread, correlation) {
            return Launcher::Call(self.outside_hsa(call));
        }
        let range = self.correlated(&self.ranges, &self.ranges_by_correlation, thread, correlation);
        range.map_or(Launcher::Thread(thread), Launcher::Range)
    }

    /// The first event with this id on the thread. A record that names no thread may fit only one process.
    fn correlated(&self, events: &Events, sorted: &[u32], thread: u32, correlation: u64) -> Option<u32> {
        let id = self.threads[thread as usize];
        let from = sorted.partition_point(|place| events[*place].correlation < correlation);
        let same_id = sorted[from..].iter().take_while(|place| events[**place].correlation == correlation);
        let mut fitting = same_id.take(MOST_CANDIDATES).copied().filter(|place| {
            let other = self.threads[events[*place].thread as usize];
            id.may_share_process(other) && id.thread.zip(other.thread).is_none_or(|(one, other)| one == other)
        });
        let first = fitting.next()?;
        fitting.all(|other| self.may_share_process(events[first].thread, events[other].thread)).then_some(first)
    }

    /// With HSA traced too, an operation carries the id of an HSA call inside the HIP call that the program made.
    fn outside_hsa(&self, place: u32) -> u32 {
        let call = &self.calls[place];
        if !self.name(call).starts_with("hsa_") {
            return place;
        }
        let mut around = self.calls.around(call.thread, call.time.start_ns);
        around.find(|outer| self.name(&self.calls[*outer]).starts_with("hip")).unwrap_or(place)
    }

    /// The call that launched an operation, if that was traced.
    pub fn launch(&self, launcher: Launcher) -> Option<&Event> {
        match launcher {
            Launcher::Call(place) => Some(&self.calls[place]),
            Launcher::Range(_) | Launcher::Thread(_) => None,
        }
    }

    /// When an operation was launched. Where no launch at all was traced, its own start stands in.
    pub fn launch_moment(&self, launcher: Launcher, time: Option<Span>) -> Option<Moment> {
        let event = match launcher {
            Launcher::Call(place) => &self.calls[place],
            Launcher::Range(place) => &self.ranges[place],
            Launcher::Thread(_) if self.has_launches => return None,
            Launcher::Thread(thread) => return Some(Moment { thread, at_ns: time?.start_ns }),
        };
        Some(Moment { thread: event.thread, at_ns: event.time.start_ns })
    }

    /// The places of those of `ranges` that are open at a moment, on its thread or for its whole process.
    pub fn open_at<'a>(&'a self, ranges: &'a Events, moment: Moment) -> impl Iterator<Item = u32> {
        let threads = self.range_threads[moment.thread as usize].iter();
        threads.flat_map(move |thread| ranges.around(*thread, moment.at_ns))
    }

    /// The one of [`Self::open_at`] that was opened last.
    pub fn innermost(&self, ranges: &Events, moment: Moment) -> Option<u32> {
        let threads = self.range_threads[moment.thread as usize].iter();
        let of_each = threads.filter_map(|thread| ranges.around(*thread, moment.at_ns).next());
        of_each.max_by_key(|place| (ranges[*place].time.start_ns, Reverse(ranges[*place].time.end_ns)))
    }
}
