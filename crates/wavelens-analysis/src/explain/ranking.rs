//! The findings in order, and the one sentence that leads them.

use std::collections::BTreeMap;

use wavelens_core::words::percent;
use wavelens_core::{Order, real_key, side_by_side};
use wavelens_isa::Class;

use super::bottlenecks::{self, Loss, MOST_SITES};
use super::patterns::Patterns;
use super::route::Route;
use super::{Bottleneck, BottleneckKind, Ceiling, Explanation, Pipe, advice};
use crate::DispatchInfo;
use crate::path::{CriticalPath, Gain, Kind, PathTotals};

const MOST_LOSSES: usize = 5;
/// A smaller share of the cost, or a smaller gain, is not worth naming.
const LEAST_SHARE: f64 = 0.03;

/// Without a path: the hot loop, then the greatest losses by cost.
pub fn by_cost(explanation: &Explanation, dispatch: &DispatchInfo<'_>) -> Vec<Bottleneck> {
    let mut findings = Vec::from_iter(bottlenecks::hot_loop(explanation, dispatch));
    for Loss { mut bottleneck, .. } in bottlenecks::losses(explanation).into_iter().take(MOST_LOSSES) {
        if bottleneck.share >= LEAST_SHARE {
            bottleneck.sites.truncate(MOST_SITES);
            findings.push(bottleneck);
        }
    }
    findings.extend(bottlenecks::empty_units(explanation, dispatch));
    findings
}

/// The same findings and those that the path adds, the greatest gain first.
pub fn by_gain(
    explanation: &Explanation,
    path: &PathTotals,
    dispatch: &DispatchInfo<'_>,
    route: &Route<'_>,
) -> Vec<Bottleneck> {
    let losses = bottlenecks::losses(explanation).into_iter().enumerate();
    let (mut findings, losses) = rayon::join(
        || Patterns { explanation, path, dispatch, route }.find(),
        || side_by_side(losses, |(rank, loss)| finding_of(loss, rank, explanation, path, route)),
    );
    findings.extend(losses.into_iter().flatten());
    if let Some(empty) = bottlenecks::empty_units(explanation, dispatch) {
        // Its cycles are of an engine's whole span, which the traced unit's path need not cover.
        let gain = Gain { share: Some(empty.share), ..path.gain_of(empty.cycles * path.engines() as i64) };
        findings.push(Bottleneck { gain, ..empty });
    }
    if let Some(hot) = bottlenecks::hot_loop(explanation, dispatch) {
        // It is a place, not a cause.
        let cycles = explanation.hot_loop().and_then(|found| found.path_cycles).unwrap_or(0);
        findings.push(Bottleneck { gain: path.gain_of(0), path_share: Some(path.share(cycles).share), ..hot });
    }
    findings.greatest_first(|finding| real_key(finding.gain.share.unwrap_or(0.0)));
    findings
}

/// A loss with its gain and advice, if it is among the costliest or has enough to gain. `rank` is by cost.
fn finding_of(
    mut loss: Loss,
    rank: usize,
    explanation: &Explanation,
    path: &PathTotals,
    route: &Route<'_>,
) -> Option<Bottleneck> {
    let is_costly = rank < MOST_LOSSES && loss.bottleneck.share >= LEAST_SHARE;
    // No gain is above the share of the path.
    if !is_costly && path.share_of(&loss.scenario).share < LEAST_SHARE {
        return None;
    }
    weigh(&mut loss, path, route);
    let is_named = is_costly || loss.bottleneck.gain.share >= Some(LEAST_SHARE);
    is_named.then(|| Bottleneck { advice: advice::on(&loss, explanation, path, route), ..loss.bottleneck })
}

/// Gives a loss its gain, and keeps the sites that have most of the path.
fn weigh(loss: &mut Loss, path: &PathTotals, route: &Route<'_>) {
    let Loss { bottleneck, scenario, group } = loss;
    bottleneck.path_share = Some(path.share_of(scenario).share);
    // A matrix instruction that waits only for the one before it runs at the peak rate, and is no loss.
    let is_work = bottleneck.kind == BottleneckKind::Execution && group.is_some_and(|own| own.class == Class::Matrix);
    bottleneck.gain = if is_work { path.gain_of(0) } else { path.gain_at_most(scenario) };
    let mut on_path = BTreeMap::new();
    for (place, cycles) in path.sites_of(scenario) {
        // The path has idle time at the instruction before it, and the cost at the one after.
        let is_idle = bottleneck.kind == BottleneckKind::Idle;
        let site = if is_idle { route.after(place.pc).next().map(|next| next.typed.pc) } else { Some(place.pc) };
        *on_path.entry(site).or_default() += cycles;
    }
    for site in &mut bottleneck.sites {
        site.path_cycles = Some(on_path.get(&Some(site.place.pc)).copied().unwrap_or(0));
    }
    bottleneck.sites.greatest_first(|site| site.path_cycles);
    bottleneck.sites.truncate(MOST_SITES);
}

/// What limits the kernel.
pub fn verdict(path: &CriticalPath, ceilings: &[Ceiling], findings: &[Bottleneck]) -> Option<String> {
    if let Some(ceiling) = ceilings.iter().find(|ceiling| ceiling.is_reached) {
        let (name, work) = match ceiling.pipe {
            Pipe::Matrix => ("matrix bound", "fewer matrix cycles"),
            Pipe::Vector => ("VALU bound", "fewer vector instructions"),
            Pipe::Lds => ("LDS bound", "fewer bytes through LDS"),
            Pipe::Memory => ("bound by its memory pipe", "fewer bytes"),
        };
        let busy = match ceiling.busy_in_hot_loop {
            Some(busy) => format!("{} of the peak in its hot loop", percent(busy.min(1.0), 1.0)),
            None => format!("{} of the peak", percent(ceiling.busy?.min(1.0), 1.0)),
        };
        let has_empty_units = findings.iter().any(|finding| finding.kind == BottleneckKind::EmptyUnits);
        let but = if has_empty_units { " Its grid leaves compute units empty, though." } else { "" };
        return Some(format!("This kernel is {name}, at {busy}: its code is done, unless it can do with {work}.{but}"));
    }
    // The matrix instructions are what the kernel is for.
    let others = path.kinds.iter().filter(|kind| kind.kind != Kind::Matrix);
    let limit = others.max_by(|a, b| a.gain.share.unwrap_or(0.0).total_cmp(&b.gain.share.unwrap_or(0.0)))?;
    let share = percent(limit.on_path.share, 1.0);
    let gain = percent(limit.gain.share?, 1.0);
    let longest = path.kinds.first()?;
    Some(if longest.kind == limit.kind {
        format!("The limit is {}: it is {share} of the critical path, with up to {gain} to gain.", limit.kind)
    } else {
        format!(
            "The critical path is {} {}. Of the rest, {} has most to gain: it is {share} of the path, with up to {gain}.",
            percent(longest.on_path.share, 1.0),
            longest.kind,
            limit.kind
        )
    })
}
