//! Kernels' times by the operator or range that launched them.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use wavelens_core::activity::Host;
use wavelens_core::{Error, Matcher};

use super::durations::Durations;
use super::times::{Timing, ranked};
use super::{Interner, within_limit};
use crate::Run;
use crate::activity::{activity, dispatch_launcher};
use crate::model::{Dispatch, Kinds, Record};

/// What to group kernels by: the innermost of these that was open at each launch.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Grouping {
    /// PyTorch's operator, such as `aten::mm`.
    Operator,
    /// The ROCTx range or PyTorch annotation.
    Range,
}

impl Grouping {
    /// Such as `operator`.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Operator => "operator",
            Self::Range => "range",
        }
    }
}

/// The kernels that one operator or range launched.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct GroupTimes {
    /// Over its dispatches. Those outside any operator or range have a name in parentheses, with their launching call.
    #[serde(flatten)]
    pub timing: Timing,
    /// Longest first. Their shares are of the group.
    pub kernels: Vec<Timing>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    /// The number of the operator's or range's name.
    Within(u32),
    /// That of the launching call's.
    Outside(Option<u32>),
}

impl Group {
    fn of(dispatch: &Dispatch, host: &Host, grouping: Grouping) -> Self {
        let Some(launcher) = dispatch_launcher(host, dispatch) else { return Self::Outside(None) };
        let events = if grouping == Grouping::Operator { &host.operators } else { &host.ranges };
        match host.launch_moment(launcher, dispatch.time).and_then(|moment| host.innermost(events, moment)) {
            Some(place) => Self::Within(events[place].name),
            None => Self::Outside(host.launch(launcher).map(|call| call.name)),
        }
    }

    fn name(self, host: &Host, grouping: Grouping) -> Arc<str> {
        match self {
            Self::Within(name) => host.names[name as usize].clone(),
            Self::Outside(Some(call)) => format!("(no {}: {})", grouping.noun(), host.names[call as usize]).into(),
            Self::Outside(None) => format!("(no {})", grouping.noun()).into(),
        }
    }
}

/// A run's kernels in groups.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct KernelGroups {
    /// What they are grouped by.
    pub by: Grouping,
    /// Whether the run's launches were traced. If not, a kernel goes with what was open when it started.
    pub by_launch: bool,
    /// Longest first.
    pub groups: Vec<GroupTimes>,
}

/// `None` if the run has no operators or ranges. Selecting a kernel shortens the lists, and changes no total or share.
pub fn kernel_groups(run: &Run, matcher: &Matcher, by: Grouping) -> Result<Option<KernelGroups>, Error> {
    let loaded = activity(run)?;
    let host = &loaded.activity.host;
    if (if by == Grouping::Operator { &host.operators } else { &host.ranges }).all().is_empty() {
        return Ok(None);
    }
    let mut names = Interner::default();
    let mut cells = BTreeMap::<(Group, u32), Durations>::new();
    run.stream(Kinds::DISPATCH, &mut |_, record| {
        if let Record::Dispatch(dispatch) = record
            && matcher.takes_dispatch(dispatch.id, None)
        {
            let key = (Group::of(&dispatch, host, by), names.index(&dispatch.kernel)?);
            cells.entry(key).or_default().add(dispatch.time);
        }
        within_limit(cells.len(), "kernels over all groups")
    })?;

    let mut wholes = BTreeMap::<Arc<str>, Durations>::new();
    let mut kernels = BTreeMap::<Arc<str>, Vec<Timing>>::new();
    for ((group, kernel), durations) in cells {
        let name = group.name(host, by);
        kernels.entry(name.clone()).or_default().push(durations.timing(names.name(kernel)));
        wholes.entry(name).or_default().merge(durations);
    }
    let mut filter = matcher.record_filter();
    let mut groups = Vec::new();
    for timing in ranked(wholes.into_iter().map(|(name, whole)| whole.timing(name)).collect()) {
        let mut kernels = ranked(kernels.remove(&timing.name).unwrap_or_default());
        kernels.retain(|kernel| filter.takes_kernel(&kernel.name));
        if !kernels.is_empty() {
            groups.push(GroupTimes { timing, kernels });
        }
    }
    Ok(Some(KernelGroups { by, by_launch: host.has_launches, groups }))
}
