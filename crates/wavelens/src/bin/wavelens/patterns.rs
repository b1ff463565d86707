//! Glob patterns that the shell has not expanded, which AMD's scripts take since file names hold process ids.

use std::path::{Path, PathBuf};

use wavelens::{Error, may_read};

/// The files that match `argument`, or just that path if it exists or is no pattern.
pub fn expand(argument: &Path) -> Result<Vec<PathBuf>, Error> {
    let Some(pattern) = argument.to_str().filter(|text| text.contains(['*', '?', '[']) && !argument.exists()) else {
        return Ok(vec![argument.to_owned()]);
    };
    let matches = glob::glob(pattern).map_err(|cause| Error::unreadable(argument, cause))?;
    let matches = matches.filter(|found| may_read(found.as_deref().unwrap_or_else(|error| error.path())));
    let matches: Vec<PathBuf> =
        matches.collect::<Result<_, _>>().map_err(|cause| Error::unreadable(argument, cause))?;
    if matches.is_empty() {
        return Err(Error::unfit(format_args!("no file matches {pattern}")));
    }
    Ok(matches)
}

/// The one file that matches `argument`, if that was given.
pub fn one_file(argument: Option<PathBuf>) -> Result<Option<PathBuf>, Error> {
    let Some(argument) = argument else { return Ok(None) };
    let mut matches = expand(&argument)?;
    if matches.len() > 1 {
        return Err(Error::unfit(format_args!(
            "{} matches {} files, and must match one",
            argument.display(),
            matches.len()
        )));
    }
    Ok(matches.pop())
}
