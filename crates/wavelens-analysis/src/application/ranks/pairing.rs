//! Which collectives of different GPUs are the same one.

use std::collections::BTreeMap;

use wavelens_core::activity::{Gpu, Process, Span, Work};
use wavelens_core::words::{grouped, some_of};
use wavelens_core::{Diagnostic, DiagnosticKind};

use super::RankTimes;
use crate::application::Context;
use crate::application::kind::OperationKind;

/// A collective on one GPU.
#[derive(Debug)]
pub(super) struct CollectiveCall {
    pub time: Span,
    pub work: Work,
}

/// A GPU that ran collectives.
#[derive(Debug)]
pub(in crate::application) struct Participant {
    /// Its names, with nothing counted yet.
    pub(super) times: RankTimes,
    pub(super) process: Process,
    /// Its process id and its part of the run's files.
    place: (Option<u64>, u32),
    /// By start.
    calls: Vec<CollectiveCall>,
}

impl Participant {
    /// `gpus` is how many its run used.
    pub(in crate::application) fn of(context: &Context, gpu: &Gpu, gpus: usize) -> Option<Self> {
        let activity = context.activity;
        let collectives = gpu.selected().filter(|call| context.kinds[call.work as usize] == OperationKind::Collective);
        let calls: Vec<_> =
            collectives.map(|call| CollectiveCall { time: call.time, work: activity.work(call).clone() }).collect();
        let rank = activity.process.rank;
        let mut name = rank.map_or_else(|| format!("run {}", context.run), |rank| format!("rank {rank}"));
        if gpus > 1 {
            name = format!("{name}, {}", gpu.label);
        }
        let times =
            RankTimes { name, run: context.run.to_owned(), gpu: gpu.label.clone(), rank, ..RankTimes::default() };
        let place = (gpu.process, gpu.section);
        (!calls.is_empty()).then(|| Self { times, process: activity.process.clone(), place, calls })
    }

    /// Only one process, or one machine's name, shows that.
    pub(super) fn shares_clock_with(&self, other: &Self) -> bool {
        let is_one_process = self.times.run == other.times.run && self.place == other.place;
        let is_one_host = self.process.host.is_some()
            && self.process.host == other.process.host
            && self.process.clock_base_ns == other.process.clock_base_ns;
        is_one_process || is_one_host
    }
}

/// A participant's collectives in one process group.
pub(super) struct Member<'a> {
    /// Its place among the participants.
    pub participant: usize,
    pub calls: Vec<&'a CollectiveCall>,
}

/// Two or more members whose n-th collectives are the same one.
pub(super) struct Group<'a> {
    pub members: Vec<Member<'a>>,
}

impl Group<'_> {
    /// How many collectives each member has.
    pub fn count(&self) -> usize {
        self.members[0].calls.len()
    }

    /// Why its members' collectives cannot be paired in order, if they cannot.
    fn obstacle(&self, has_one_clock: bool) -> Option<String> {
        let first = &self.members[0].calls;
        if self.members.iter().any(|member| member.calls.len() != first.len()) {
            let counts = some_of(self.members.iter().map(|member| grouped(member.calls.len())), 8);
            return Some(format!("the ranks ran different numbers of them ({counts})"));
        }
        let mut pairs = self.members.iter().flat_map(|member| member.calls.iter().zip(first));
        if pairs.any(|(one, other)| one.work.name != other.work.name) {
            return Some("the ranks ran different kernels, or ran them in another order".to_owned());
        }
        let apart = (0..first.len()).filter(|nth| !self.overlaps(*nth)).count();
        (has_one_clock && apart > first.len() / 2).then(|| "they did not run at the same time".to_owned())
    }

    fn overlaps(&self, nth: usize) -> bool {
        let times = self.members.iter().map(|member| member.calls[nth].time);
        times.clone().map(|time| time.start_ns).max() <= times.map(|time| time.end_ns).min()
    }
}

/// The process groups that can be paired. A kernel trace names no group, and is taken to have one.
pub(super) fn groups<'a>(all: &'a [Participant], has_one_clock: bool, notes: &mut Vec<Diagnostic>) -> Vec<Group<'a>> {
    if let Some(rank) = repeated_rank(all) {
        notes.push(unpaired(None, &format!("several traces are of rank {rank}; give one for each rank")));
        return Vec::new();
    }
    let mut by_name = BTreeMap::<Option<&str>, BTreeMap<usize, Vec<&CollectiveCall>>>::new();
    for (number, participant) in all.iter().enumerate() {
        for call in &participant.calls {
            let name = call.work.collective.as_ref().and_then(|collective| collective.group.as_deref());
            by_name.entry(name).or_default().entry(number).or_default().push(call);
        }
    }
    let mut groups = Vec::new();
    for (name, members) in by_name.into_iter().filter(|(_, members)| members.len() > 1) {
        let members = members.into_iter().map(|(participant, calls)| Member { participant, calls }).collect();
        let group = Group { members };
        match group.obstacle(has_one_clock) {
            Some(obstacle) => notes.push(unpaired(name, &obstacle)),
            None => groups.push(group),
        }
    }
    groups
}

fn repeated_rank(participants: &[Participant]) -> Option<u64> {
    let mut runs = BTreeMap::new();
    let mut ranked =
        participants.iter().filter_map(|participant| Some((participant.times.rank?, &participant.times.run)));
    ranked.find(|(rank, run)| runs.entry(*rank).or_insert(*run) != run).map(|(rank, _)| rank)
}

fn unpaired(group: Option<&str>, obstacle: &str) -> Diagnostic {
    let which = group.map_or(String::new(), |name| format!(" of process group {name:?}"));
    let message = format!("the collectives{which} have no waits or true times, since {obstacle}");
    Diagnostic::new(DiagnosticKind::UnpairedCollectives, message)
}
