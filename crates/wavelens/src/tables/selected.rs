//! The selected records of a run, for requests that write them out.

use rustc_hash::FxHashSet;
use wavelens_core::{Diagnostic, Error, Matcher};

use super::{Kind, Record, Run, Subject};

/// [`Run::for_each`], without the dispatches that are not selected, nor their counters, samples and statistics.
pub(crate) fn for_each(
    run: &Run,
    matcher: &Matcher,
    kinds: &[Kind],
    mut visit: impl FnMut(Record) -> Result<(), Error>,
) -> Result<Vec<Diagnostic>, Error> {
    if !matcher.narrows() {
        return run.for_each(kinds, visit);
    }
    let mut filter = matcher.record_filter();
    // A sample names only its dispatch, whose record may be in a later file.
    let mut selected_ids = FxHashSet::default();
    if kinds.contains(&Kind::Sample) {
        run.for_each(&[Kind::Dispatch], |record| {
            if let Record::Dispatch(dispatch) = record
                && filter.takes(dispatch.id, &dispatch.kernel)
            {
                selected_ids.extend(dispatch.id);
            }
            Ok::<(), Error>(())
        })?;
    }
    run.for_each(kinds, |record| {
        let is_selected = match &record {
            Record::Dispatch(dispatch) => filter.takes(dispatch.id, &dispatch.kernel),
            Record::Counters(counters) => filter.takes(counters.dispatch.id, &counters.dispatch.kernel),
            Record::Sample(sample) => sample.dispatch.is_some_and(|id| selected_ids.contains(&id)),
            Record::Total(total) if total.subject == Subject::Kernel => {
                !matcher.narrows_dispatches() && filter.takes_kernel(&total.name)
            }
            _ => true,
        };
        if is_selected { visit(record) } else { Ok(()) }
    })
}
