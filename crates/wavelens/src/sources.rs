//! Where the text of source files may come from.
//!
//! A capture names its source files, and may come from anybody. So by itself it leads only to the text that came with
//! it: the snapshots in its viewer folder, and source that is embedded in its code objects.

use std::io;
use std::path::{Component, Path, PathBuf};
use std::str::FromStr;

use wavelens_core::{Error, Order, disk};
use wavelens_formats::viewer::snapshots::{Snapshots, SourceText};

use crate::trace::{Code, Dispatch};

/// The folders of this machine that source files may be read from. By default there are none.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct SourceAccess {
    /// A file is looked for in these by its path, and then without more and more of the folders that it begins with.
    pub dirs: Vec<PathBuf>,
    /// Where folders of the machine that built the code are on this one. They are tried first.
    pub maps: Vec<SourceMap>,
}

/// Where a folder of the machine that built the code is on this one. Parsed from `FROM=TO`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SourceMap {
    /// As the code's source lines have it.
    pub from: PathBuf,
    /// On this machine.
    pub to: PathBuf,
}

impl FromStr for SourceMap {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let folders = text.split_once('=').filter(|(from, to)| !from.is_empty() && !to.is_empty());
        let (from, to) = folders.ok_or("expected two folders with = between them, such as /build/src=src")?;
        Ok(Self { from: from.into(), to: to.into() })
    }
}

/// The options that find a source file which is missing.
pub(crate) const SOURCE_OPTIONS: &[&str] = &["source-dir", "source-map"];

impl SourceAccess {
    /// An error if one of its `dirs` is no folder.
    pub(crate) fn check(&self) -> Result<(), Error> {
        match self.dirs.iter().find(|folder| !disk::is_folder(folder)) {
            Some(missing) => Err(Error::unreadable(missing, "there is no such folder").see(&["source-dir"])),
            None => Ok(()),
        }
    }

    /// The file that the code calls `path`, if it is in one of the folders.
    fn file(&self, path: &Path) -> Option<PathBuf> {
        let mut maps: Vec<&SourceMap> = self.maps.iter().collect();
        maps.greatest_first(|map| map.from.components().count());
        if let Some(mapped) = maps.iter().find_map(|map| file_under(&map.to, path.strip_prefix(&map.from).ok()?)) {
            return Some(mapped);
        }
        let names: Vec<Component<'_>> = path.components().collect();
        for skipped in 0..names.len() {
            let rest: PathBuf = names[skipped..].iter().collect();
            if let Some(found) = self.dirs.iter().find_map(|folder| file_under(folder, &rest)) {
                return Some(found);
            }
        }
        None
    }
}

/// `path` taken from `folder`, if that is a regular file and neither `..` nor a link leads out of the folder.
fn file_under(folder: &Path, path: &Path) -> Option<PathBuf> {
    let file: PathBuf = folder.join(path).components().collect();
    let real = disk::real_path(&file).ok()?;
    (disk::is_file(&file) && real.starts_with(disk::real_path(folder).ok()?)).then_some(file)
}

/// Where a source file's text is.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Origin<'a> {
    File(PathBuf),
    /// In a code object.
    Embedded(&'a str),
}

impl Origin<'_> {
    pub fn read(&self, limit: u64) -> io::Result<SourceText> {
        match self {
            Self::File(path) => SourceText::read(path, limit),
            Self::Embedded(text) if text.len() as u64 > limit => Err(io::ErrorKind::FileTooLarge.into()),
            Self::Embedded(text) => Ok(SourceText { bytes: text.as_bytes().to_vec(), permissions: None }),
        }
    }
}

/// Finds the source files of one dispatch.
pub(crate) struct SourceFinder<'a> {
    access: &'a SourceAccess,
    snapshots: Snapshots,
    code: &'a Code,
}

impl<'a> SourceFinder<'a> {
    /// An index of snapshots that cannot be read leads to none.
    pub fn new(access: &'a SourceAccess, dispatch: &Dispatch, code: &'a Code) -> Self {
        let snapshots = dispatch.files.viewer_folder().and_then(|folder| Snapshots::open(folder).ok());
        Self { access, snapshots: snapshots.unwrap_or_default(), code }
    }

    /// What came with the capture is the text that was compiled, so it comes first.
    pub fn find(&self, path: &str, code_object: u64) -> Option<Origin<'a>> {
        if let Some(snapshot) = self.snapshots.file(path) {
            return Some(Origin::File(snapshot));
        }
        let lines = self.code.object(code_object).and_then(|object| object.source_lines().ok());
        match lines.and_then(|lines| lines.embedded_source(path)) {
            Some(text) => Some(Origin::Embedded(text)),
            None => self.access.file(Path::new(path)).map(Origin::File),
        }
    }
}
