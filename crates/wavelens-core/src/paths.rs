//! Small facts about paths.

use std::path::Path;

/// Whether the name ends in one of `extensions`, in any letter case.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|extension| extensions.iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

/// The file's name in lower case, without `.gz`.
pub fn lower_name(path: &Path) -> String {
    let mut name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    if name.ends_with(".gz") {
        name.truncate(name.len() - ".gz".len());
    }
    name
}

/// The folder that holds `path`. It is empty for a bare name.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// A relative path's folder may be empty, which the system does not take for the current one.
pub fn openable(folder: &Path) -> &Path {
    if folder.as_os_str().is_empty() { Path::new(".") } else { folder }
}

/// A path as JSON can hold it.
pub fn path_text(path: impl AsRef<Path>) -> String {
    path.as_ref().to_string_lossy().into_owned()
}

/// How many components all of `paths` begin with.
pub fn shared_depth<'a>(paths: impl IntoIterator<Item = &'a Path>) -> usize {
    let mut paths = paths.into_iter();
    let Some(first) = paths.next() else { return 0 };
    let mut depth = first.components().count();
    for path in paths {
        depth = first.components().zip(path.components()).take(depth).take_while(|(one, other)| one == other).count();
    }
    depth
}
