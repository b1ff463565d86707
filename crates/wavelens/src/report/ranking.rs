//! The ranking of a capture's paths as variants.

use super::fit;
use super::page::{Page, room};
use crate::rank::{RankRequest, rank};
use crate::{Error, Selected};

const MOST_VARIANTS: usize = 1000;

pub fn add(page: &mut Page, selected: &Selected<'_>) -> Result<(), Error> {
    let capture = selected.capture;
    if capture.paths().len() < 2 {
        return Err(Error::unfit("a ranking takes a path for each variant, and there is only one"));
    }
    let request = RankRequest { selection: selected.selection.clone(), tables: selected.selection.has_phase() };
    let mut ranking = rank(capture.paths(), capture.options(), &request)?.value;
    page.ranking = fit::ranked(&mut ranking, 1..=MOST_VARIANTS, room::RANKING, &mut page.left_out.of("the ranking"))?;
    for variant in &ranking.variants {
        page.aliases.note(&variant.kernel);
    }
    Ok(())
}
