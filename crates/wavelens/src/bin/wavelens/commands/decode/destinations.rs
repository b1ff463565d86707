//! Where each dispatch's outputs go, so that none overwrites another or an input.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use anyhow::bail;
use wavelens::trace::Dispatch;
use wavelens_formats::names::DispatchId;

pub fn id_of(dispatch: &Dispatch) -> DispatchId {
    dispatch.files().id.clone().unwrap_or_else(|| DispatchId { number: 1, agent: "0".to_owned() })
}

/// The folder for each of `dispatches`: `output` itself, unless two of them have outputs of one name. Then each input
/// folder gets a subfolder, and within it each process if need be.
pub fn choose(dispatches: &[&Dispatch], inputs: &[Dispatch], output: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let mut folders = vec![output.to_owned(); dispatches.len()];
    if clash(dispatches, &folders) {
        folders.iter_mut().zip(distinct_parts(dispatches)).for_each(|(folder, part)| folder.push(part));
    }
    if clash(dispatches, &folders) {
        folders
            .iter_mut()
            .zip(dispatches)
            .for_each(|(folder, dispatch)| folder.push(format!("process_{}", dispatch.files().prefix)));
    }
    if clash(dispatches, &folders) {
        folders.iter_mut().enumerate().for_each(|(index, folder)| folder.push(index.to_string()));
    }
    if output.exists() {
        spare_inputs(dispatches, &folders, inputs)?;
    }
    Ok(folders)
}

fn clash(dispatches: &[&Dispatch], folders: &[PathBuf]) -> bool {
    dispatches.iter().map(|dispatch| id_of(dispatch)).zip(folders).collect::<BTreeSet<_>>().len() < dispatches.len()
}

/// Each dispatch's real folder, without the beginning that all of them share. No `..` is left to lead elsewhere.
fn distinct_parts(dispatches: &[&Dispatch]) -> Vec<PathBuf> {
    let real = |dispatch: &&Dispatch| Path::new(".").join(&dispatch.files().folder).canonicalize().unwrap_or_default();
    let folders: Vec<PathBuf> = dispatches.iter().map(real).collect();
    let shared =
        |folder: &PathBuf| folder.components().zip(folders[0].components()).take_while(|(a, b)| a == b).count();
    let shared = folders.iter().map(shared).min().unwrap_or(0);
    let is_name = |part: &Component<'_>| matches!(part, Component::Normal(_));
    folders.iter().map(|folder| folder.components().skip(shared).filter(is_name).collect()).collect()
}

fn spare_inputs(dispatches: &[&Dispatch], folders: &[PathBuf], inputs: &[Dispatch]) -> anyhow::Result<()> {
    let listings = inputs.iter().flat_map(Dispatch::listings);
    let inputs: BTreeMap<PathBuf, &PathBuf> =
        listings.filter_map(|path| Some((path.canonicalize().ok()?, path))).collect();
    for (dispatch, folder) in dispatches.iter().zip(folders) {
        if let Some(input) =
            folder.join(id_of(dispatch).stats_name()).canonicalize().ok().and_then(|real| inputs.get(&real))
        {
            bail!("{} is an input and would be overwritten; choose another folder with -o", input.display());
        }
    }
    Ok(())
}
