//! How long ranks wait for each other in collectives.

mod pairing;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use wavelens_core::activity::Collective;
use wavelens_core::{Diagnostic, DiagnosticKind, Order};

pub(super) use self::pairing::Participant;
use self::pairing::{Group, Member};

/// The others must wait more than the straggler by at least one part in this many of their time in collectives.
const NOTABLE: u64 = 100;

/// What a rank's wait is taken from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum WaitSource {
    /// The latest start minus its own, where the files show that all ranks have one clock.
    Starts,
    /// Its own duration minus the shortest.
    Durations,
}

/// One rank's part in the paired collectives.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct RankTimes {
    /// Such as `rank 3`, or else its run and GPU.
    pub name: String,
    /// Its run's name.
    pub run: String,
    /// Its GPU within that.
    pub gpu: String,
    /// Its number, where its file gives one.
    pub rank: Option<u64>,
    /// How many it took part in.
    pub collectives: u64,
    /// Their durations on this rank.
    pub total_ns: u64,
    /// How long it waited for the last to arrive.
    pub wait_ns: u64,
    /// How often it alone was the last.
    pub arrived_last: u64,
}

/// One collective, over its ranks.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PairedCollective {
    /// Its place among those of its process group, counted from 1.
    pub number: u64,
    /// Its kernel's name.
    pub kernel: Arc<str>,
    /// What the trace says of it.
    #[serde(flatten)]
    pub details: Collective,
    /// Its shortest duration.
    pub true_ns: u64,
    /// The longest wait of a rank.
    pub skew_ns: u64,
    /// The rank that arrived last.
    pub last: Option<String>,
}

/// The collectives of one kind whose sizes are known.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Bandwidth {
    /// Such as `allreduce`.
    pub kind: Arc<str>,
    /// How many there are.
    pub collectives: u64,
    /// The sum of their sizes.
    pub bytes: u64,
    /// The sum of their true times.
    pub true_ns: u64,
    /// Size over true time, times 2(n-1)/n for an all-reduce of n ranks, and (n-1)/n for gathers, scatters and all-to-all.
    pub bus_bytes_per_second: f64,
}

/// The collectives of several ranks, paired in the order of their starts.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Ranks {
    /// What the waits are taken from.
    pub waits_from: WaitSource,
    /// How many collectives were paired.
    pub collectives: u64,
    /// The sum of their shortest durations.
    pub true_ns: u64,
    /// The sum of their longest waits.
    pub skew_ns: u64,
    /// The name of the rank that both waits least and arrives last most often, if one does.
    pub straggler: Option<String>,
    /// Those with a paired collective.
    pub ranks: Vec<RankTimes>,
    /// The greatest skew first.
    pub most_skewed: Vec<PairedCollective>,
    /// By kind.
    pub bandwidths: Vec<Bandwidth>,
}

impl Ranks {
    pub(super) fn of(participants: &[Participant], longest: usize, notes: &mut Vec<Diagnostic>) -> Option<Self> {
        let first = participants.first()?;
        let has_one_clock = participants.iter().all(|other| other.shares_clock_with(first));
        let groups = pairing::groups(participants, has_one_clock, notes);
        let mut ranks = Self {
            waits_from: if has_one_clock { WaitSource::Starts } else { WaitSource::Durations },
            collectives: 0,
            true_ns: 0,
            skew_ns: 0,
            straggler: None,
            ranks: participants.iter().map(|participant| participant.times.clone()).collect(),
            most_skewed: Vec::new(),
            bandwidths: Vec::new(),
        };
        let mut traffic = BTreeMap::new();
        for group in &groups {
            ranks.add_group(group, longest, &mut traffic);
        }
        ranks.ranks.retain(|rank| rank.collectives > 0);
        ranks.straggler = straggler(&ranks.ranks).map(|rank| rank.name.clone());
        ranks.bandwidths = traffic.into_values().filter_map(Traffic::finish).collect();
        if ranks.collectives == 0 {
            return None;
        }
        if let Some(world_size) = first.process.world_size.filter(|size| *size > participants.len() as u64) {
            let message = format!(
                "{} of the job's {world_size} ranks are here, so the true times may be shorter, and the straggler another",
                participants.len()
            );
            notes.push(Diagnostic::new(DiagnosticKind::AbsentRanks, message));
        }
        Some(ranks)
    }

    fn add_group(&mut self, group: &Group, longest: usize, traffic: &mut BTreeMap<Arc<str>, Traffic>) {
        for nth in 0..group.count() {
            let collective = self.add_collective(&group.members, nth);
            if let Some(kind) = &collective.details.kind {
                traffic.entry(kind.clone()).or_default().add(&collective);
            }
            self.most_skewed.push(collective);
            if self.most_skewed.len() / 2 > longest || nth + 1 == group.count() {
                self.most_skewed.greatest_first(|collective| collective.skew_ns);
                self.most_skewed.truncate(longest);
            }
        }
    }

    fn add_collective(&mut self, members: &[Member], nth: usize) -> PairedCollective {
        let times = members.iter().map(|member| member.calls[nth].time);
        let true_ns = times.clone().map(|time| time.duration_ns()).min().unwrap_or(0);
        let latest_ns = times.map(|time| time.start_ns).max().unwrap_or(0);
        let mut skew_ns = 0;
        let mut not_waiting = Vec::new();
        for member in members {
            let time = member.calls[nth].time;
            let wait_ns = match self.waits_from {
                WaitSource::Starts => latest_ns - time.start_ns,
                WaitSource::Durations => time.duration_ns() - true_ns,
            };
            let rank = &mut self.ranks[member.participant];
            rank.collectives += 1;
            rank.total_ns = rank.total_ns.saturating_add(time.duration_ns());
            rank.wait_ns = rank.wait_ns.saturating_add(wait_ns);
            skew_ns = skew_ns.max(wait_ns);
            if wait_ns == 0 {
                not_waiting.push(member.participant);
            }
        }
        let mut last = None;
        if let [only] = not_waiting[..] {
            self.ranks[only].arrived_last += 1;
            last = Some(self.ranks[only].name.clone());
        }
        self.collectives += 1;
        self.true_ns = self.true_ns.saturating_add(true_ns);
        self.skew_ns = self.skew_ns.saturating_add(skew_ns);
        let work = &members[0].calls[nth].work;
        let details = work.collective.as_deref().cloned().unwrap_or_default();
        PairedCollective { number: nth as u64 + 1, kernel: work.name.clone(), details, true_ns, skew_ns, last }
    }
}

fn straggler(ranks: &[RankTimes]) -> Option<&RankTimes> {
    let least = ranks.iter().min_by_key(|rank| rank.wait_ns)?;
    let mut others = ranks.iter().filter(|other| !std::ptr::eq(*other, least));
    let is_clear = others.all(|other| {
        other.arrived_last < least.arrived_last && other.wait_ns - least.wait_ns > other.total_ns / NOTABLE
    });
    is_clear.then_some(least)
}

/// The bytes that the collectives of one kind put on each link.
#[derive(Default)]
struct Traffic {
    sums: Bandwidth,
    bus_bytes: f64,
}

impl Traffic {
    fn add(&mut self, collective: &PairedCollective) {
        let Collective { kind: Some(kind), group_size: Some(size @ 1..), bytes: Some(bytes), .. } = &collective.details
        else {
            return;
        };
        let letters = kind.to_lowercase().replace('_', "");
        let others = (size - 1) as f64 / *size as f64;
        let factor = match letters {
            _ if letters.contains("allreduce") => 2.0 * others,
            _ if ["allgather", "reducescatter", "alltoall"].iter().any(|name| letters.contains(name)) => others,
            _ => 1.0,
        };
        self.bus_bytes += *bytes as f64 * factor;
        self.sums.kind = kind.clone();
        self.sums.collectives += 1;
        self.sums.bytes = self.sums.bytes.saturating_add(*bytes);
        self.sums.true_ns = self.sums.true_ns.saturating_add(collective.true_ns);
    }

    fn finish(self) -> Option<Bandwidth> {
        let seconds = self.sums.true_ns as f64 / 1e9;
        (seconds > 0.0).then(|| Bandwidth { bus_bytes_per_second: self.bus_bytes / seconds, ..self.sums })
    }
}
