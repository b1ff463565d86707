//! Explaining a dispatch in the same pass that decodes it.

use std::ops::ControlFlow;
use std::sync::Arc;

use rayon::prelude::*;
use wavelens_analysis::class::generation_of;
pub use wavelens_analysis::explain::*;
use wavelens_analysis::markers::Scopes;
use wavelens_sqtt::{Batch, Generation, Pc, Sink, Wants};

use crate::trace::{Code, Decoded, Dispatch, Engine, Error, Profile};

/// Decodes and explains a dispatch.
pub fn explain_dispatch(dispatch: &Dispatch) -> Result<(Explanation, Profile), Error> {
    let decoded = dispatch.decode_with(|engine| explainer(dispatch, engine))?;
    let explainers = decoded.sinks.into_iter().map(|(_, explainer)| explainer).collect();
    Ok((conclude(dispatch, &decoded.profile, &decoded.code, explainers), decoded.profile))
}

/// Like [`explain_dispatch`], passing each trace's records to a sink of the caller's as well.
///
/// That sink should not want [`Wants::OCCUPANCY`]: the analyses free waves as unordered occupancy arrives.
pub fn explain_with<S: Sink + Send>(
    dispatch: &Dispatch,
    make: impl Fn(Engine<'_>) -> S + Sync,
) -> Result<(Explanation, Decoded<S>), Error> {
    let Decoded { profile, code, sinks } =
        dispatch.decode_with(|engine| Both(explainer(dispatch, engine), make(engine)))?;
    let (explainers, sinks) = sinks.into_iter().map(|(number, Both(ours, theirs))| (ours, (number, theirs))).unzip();
    Ok((conclude(dispatch, &profile, &code, explainers), Decoded { profile, code, sinks }))
}

/// What the run's agent table calls the GPU, for code that came without its code object.
fn listed_processor(dispatch: &Dispatch) -> Option<&str> {
    Some(&dispatch.tables().gpu(dispatch.number()?)?.name)
}

fn explainer<'a>(dispatch: &'a Dispatch, engine: Engine<'_>) -> Explainer<'a> {
    let (code, tables, listed) = (Arc::clone(engine.code), Arc::clone(engine.code), listed_processor(dispatch));
    let describe = move |pc: Pc| {
        let processor = code.object(pc.code_object).map(|object| object.processor().name()).or(listed);
        (code.row(pc).unwrap_or_default().text, processor)
    };
    Explainer::new(describe, Scopes::new(move |id| tables.funcmap(id)), rayon::current_num_threads())
}

fn conclude(dispatch: &Dispatch, profile: &Profile, code: &Code, explainers: Vec<Explainer<'_>>) -> Explanation {
    let engines: Vec<Observed> = explainers.into_par_iter().map(Explainer::finish).collect();
    let kernel = profile.entry.zip(profile.kernel.as_ref()).and_then(|(entry, named)| {
        code.object(entry.code_object)?.kernels().ok()?.iter().find(|kernel| kernel.symbol == named.symbol)
    });
    let launch_lds_block = (profile.generation == Some(Generation::Gfx9)).then(|| dispatch.gfx9_lds_block());
    let subject = Subject {
        listing: &profile.listing,
        generation: profile.generation.unwrap_or_else(|| generation_of(&profile.listing)),
        processor: profile.processor.or_else(|| listed_processor(dispatch)),
        entry: profile.entry,
        resources: Resources { launch: profile.launch.as_ref(), launch_lds_block, kernel },
    };
    explain(&subject, &engines)
}

struct Both<A, B>(A, B);

impl<A: Sink, B: Sink> Sink for Both<A, B> {
    fn wants(&self) -> Wants {
        self.0.wants() | self.1.wants()
    }

    fn accept(&mut self, batch: Batch<'_>) -> ControlFlow<()> {
        self.0.accept(batch)?;
        self.1.accept(batch)
    }
}
