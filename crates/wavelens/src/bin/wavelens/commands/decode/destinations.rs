//! Where each dispatch's outputs go, so that none overwrites another or an input.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::bail;
use wavelens::trace::Dispatch;
use wavelens_formats::names::DispatchId;
use wavelens_formats::viewer::is_own_file;

use super::{Args, Format};

/// The outputs of one dispatch that were asked for.
#[derive(Debug)]
pub struct Destination {
    pub stats: Option<PathBuf>,
    pub viewer: Option<PathBuf>,
}

/// Checks the value of `--base-name`.
pub fn base_name(name: &str) -> Result<String, &'static str> {
    if name.contains(std::path::is_separator) { Err("a name cannot have a slash") } else { Ok(name.to_owned()) }
}

fn folder_name(dispatch: &Dispatch, base_name: Option<&str>) -> String {
    let id = dispatch.files().id.clone().unwrap_or_else(|| DispatchId { number: 1, agent: "0".to_owned() });
    base_name.map_or_else(|| id.folder_name(), |base| format!("ui_output_{base}{}", id.number))
}

/// Outputs go into the output folder itself, unless two of `dispatches` have outputs of one name. Then each input
/// folder gets a subfolder, and within it each process if need be.
pub fn choose(dispatches: &[&Dispatch], inputs: &[Dispatch], args: &Args) -> anyhow::Result<Vec<Destination>> {
    let names: Vec<_> = dispatches.iter().map(|dispatch| folder_name(dispatch, args.base_name.as_deref())).collect();
    let clash = |folders: &[PathBuf]| names.iter().zip(folders).collect::<BTreeSet<_>>().len() < names.len();
    let mut folders = vec![args.output.clone(); dispatches.len()];
    if clash(&folders) {
        folders.iter_mut().zip(distinct_parts(dispatches)).for_each(|(folder, part)| folder.push(part));
    }
    if clash(&folders) {
        folders
            .iter_mut()
            .zip(dispatches)
            .for_each(|(folder, dispatch)| folder.push(format!("process_{}", dispatch.files().prefix)));
    }
    if clash(&folders) {
        folders.iter_mut().enumerate().for_each(|(index, folder)| folder.push(index.to_string()));
    }
    let destination = |(folder, name): (&PathBuf, &String)| Destination {
        stats: args.format.contains(&Format::Stats).then(|| folder.join(format!("stats_{name}.csv"))),
        viewer: args.format.contains(&Format::Viewer).then(|| folder.join(name)),
    };
    let destinations: Vec<_> = folders.iter().zip(&names).map(destination).collect();
    if args.output.exists() {
        spare_inputs(&destinations, inputs)?;
        destinations.iter().flat_map(|destination| &destination.viewer).try_for_each(|folder| spare_others(folder))?;
    }
    Ok(destinations)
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

fn spare_inputs(destinations: &[Destination], inputs: &[Dispatch]) -> anyhow::Result<()> {
    let outputs = destinations.iter().flat_map(|Destination { stats, viewer }| stats.iter().chain(viewer));
    let outputs: BTreeSet<PathBuf> = outputs.filter_map(|path| path.canonicalize().ok()).collect();
    for input in inputs.iter().flat_map(Dispatch::listings) {
        if input.canonicalize().is_ok_and(|real| real.ancestors().any(|place| outputs.contains(place))) {
            bail!("{} is an input and would be overwritten; choose another folder with -o", input.display());
        }
    }
    Ok(())
}

/// A viewer folder replaces an earlier one whole, so that must hold nothing else.
pub fn spare_others(folder: &Path) -> anyhow::Result<()> {
    let Ok(metadata) = folder.symlink_metadata() else { return Ok(()) };
    if !metadata.is_dir() {
        bail!("{} is in the way and is not a folder; move it, or choose another folder with -o", folder.display());
    }
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if !entry.file_type()?.is_file() || !entry.file_name().to_str().is_some_and(is_own_file) {
            let path = entry.path();
            bail!(
                "{} is no viewer file and would be deleted; move it, or choose another folder with -o",
                path.display()
            );
        }
    }
    Ok(())
}
