//! The places that a listing's Source cell names.

/// One `FILE:LINE` of a Source cell.
///
/// ```
/// use wavelens_isa::SourceLocation;
///
/// let chain: Vec<_> = SourceLocation::chain("/src/tile.h:12 -> /src/gemm.hip:80").collect();
/// assert_eq!((chain[0].file(), chain[0].line()), (Some("/src/tile.h"), Some(12)));
/// assert_eq!(chain[1].without_folders(), "gemm.hip:80");
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceLocation<'a>(&'a str);

impl<'a> SourceLocation<'a> {
    /// What stands between a line and the caller that it was inlined into.
    pub const SEPARATOR: &'static str = " -> ";

    /// The instruction's own line, and then those of its inlined callers. An empty cell gives one empty location.
    pub fn chain(source: &'a str) -> impl Iterator<Item = Self> {
        source.split(Self::SEPARATOR).map(Self)
    }

    /// The instruction's own line.
    pub fn innermost(source: &'a str) -> Self {
        Self::chain(source).next().unwrap_or(Self(source))
    }

    /// As the cell has it.
    pub fn text(self) -> &'a str {
        self.0
    }

    /// The file's path on the machine that built the code.
    pub fn file(self) -> Option<&'a str> {
        Some(self.0.rsplit_once(':')?.0)
    }

    /// The line, counted from 1. Compilers give 0 for code that belongs to no one line.
    pub fn line(self) -> Option<u32> {
        self.0.rsplit_once(':')?.1.parse().ok()
    }

    /// Whether it is this line, of a file whose path ends with `file` in whole names.
    pub fn is(self, file: &str, line: u32) -> bool {
        let folders = self.file().and_then(|path| path.strip_suffix(file.trim_start_matches("./")));
        self.line() == Some(line) && folders.is_some_and(|folders| folders.is_empty() || folders.ends_with(['/', '\\']))
    }

    /// The file's name and the line.
    pub fn without_folders(self) -> &'a str {
        self.0.rsplit(['/', '\\']).next().unwrap_or(self.0)
    }
}
