//! Finding the tables that hold the same data as others, which counts once.
//!
//! Different content is never merged, and equal bytes under another process id are other data.

use std::cmp::Reverse;
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use wavelens_core::paths::lower_name;
use wavelens_core::{Diagnostic, Input, Order, disk, side_by_side};

use crate::group::{Process, split_stem, without_pass};
use crate::identify::Format;
use crate::read::Shape;
use crate::run::TableFile;
use crate::workload::is_of_workload;

/// How many possible originals are tried for a copy. Thousands of ranks may have equal lists of agents.
const CANDIDATES: usize = 16;

/// What a file's name says of whose it is, without the words that a file manager adds to a copy's.
#[derive(Debug)]
struct Claim {
    prefix: String,
    /// Empty if the name is not one of rocprof's.
    ending: &'static str,
    /// The numbers in the prefix, such as a process id or a rank.
    numbers: String,
    has_added_words: bool,
}

impl Claim {
    fn of(file: &TableFile) -> Self {
        let name = lower_name(file.path());
        let stem = name.rsplit_once('.').map_or(&*name, |(stem, _)| stem);
        let word = stem.rsplit([' ', '(', ')']).max_by_key(|word| word.len()).unwrap_or(stem);
        let (length, ending) = split_stem(word);
        let prefix = &word[..length];
        let numbers: Vec<&str> = prefix.split(|c: char| !c.is_ascii_digit()).filter(|part| !part.is_empty()).collect();
        Self { prefix: prefix.to_owned(), ending, numbers: numbers.join(" "), has_added_words: word != stem }
    }

    fn is_renamed(&self) -> bool {
        self.ending.is_empty()
    }

    /// Whether the names leave open that both are of one process. Numbers in a name of the user's tell nothing against
    /// one of rocprof's.
    fn allows(&self, other: &Self) -> bool {
        self.numbers == other.numbers
            || self.numbers.is_empty()
            || other.numbers.is_empty()
            || self.is_renamed() != other.is_renamed()
    }
}

fn lists_agents(file: &TableFile) -> bool {
    matches!(file.format, Format::Csv(Shape::Agents, _))
}

/// The bytes that several files hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Content {
    /// How many files hold them.
    files: usize,
    number: usize,
}

/// The places of the files or processes that are kept, by their content.
#[derive(Default)]
struct Originals {
    by_content: FxHashMap<Content, Vec<usize>>,
    by_numbers: FxHashMap<(Content, String), Vec<usize>>,
}

impl Originals {
    fn add(&mut self, content: Content, claim: &Claim, at: usize) {
        self.by_content.entry(content).or_default().push(at);
        self.by_numbers.entry((content, claim.numbers.clone())).or_default().push(at);
    }

    fn find(&self, content: Content, claim: &Claim, is_original: impl Fn(usize) -> bool) -> Option<usize> {
        let lists = [self.by_numbers.get(&(content, claim.numbers.clone())), self.by_content.get(&content)];
        lists.into_iter().flatten().flat_map(|list| list.iter().take(CANDIDATES)).copied().find(|at| is_original(*at))
    }
}

/// The content of each file that is not the only one to have it.
#[derive(Debug, Default)]
pub(crate) struct Contents(FxHashMap<PathBuf, Content>);

impl Contents {
    /// Reads more of a file only while it has been equal to another.
    pub fn of(files: &[TableFile]) -> Self {
        let mut groups = vec![files.iter().filter(|file| !has_log(file)).map(|file| &file.input).collect()];
        groups = split(groups, |input| input.fingerprint(16 << 10));
        // The header alone of a wide table may be longer than that.
        groups = split(groups, |input| input.fingerprint(1 << 20));
        groups = split(groups, whole_hash);
        let mut contents = Self::default();
        for (number, group) in groups.into_iter().enumerate() {
            let content = Content { files: group.len(), number };
            let equal = side_by_side(&group[1..], |input| input.has_content_of(group[0]).then_some(input));
            for input in equal.into_iter().flatten().chain(&group[..1]) {
                contents.0.insert(input.path().to_owned(), content);
            }
        }
        contents
    }

    fn get(&self, file: &TableFile) -> Option<Content> {
        self.0.get(file.path()).copied()
    }

    /// The files of one folder without those that are a packed, linked or renamed copy of another.
    pub fn without_copied_files(&self, files: Vec<TableFile>, findings: &mut Vec<Diagnostic>) -> Vec<TableFile> {
        let mut suspects: Vec<usize> = (0..files.len()).filter(|at| self.get(&files[*at]).is_some()).collect();
        suspects.sort_by_cached_key(|at| name_order(&files[*at]));
        let mut originals = Originals::default();
        let mut is_copy = vec![false; files.len()];
        for at in suspects {
            let file = &files[at];
            let Some(content) = self.get(file) else { continue };
            let claim = Claim::of(file);
            match originals.find(content, &claim, |original| is_copy_beside(file, &files[original])) {
                Some(original) => {
                    is_copy[at] = true;
                    findings.push(duplicate(file, &files[original]));
                }
                None => originals.add(content, &claim, at),
            }
        }
        without(files, &is_copy)
    }

    /// The processes without each one whose files are all copies of one other's.
    pub fn without_copied_processes(&self, processes: Vec<Process>, findings: &mut Vec<Diagnostic>) -> Vec<Process> {
        let mut originals = Originals::default();
        let mut is_copy = vec![false; processes.len()];
        for at in self.suspects(&processes) {
            let files = &processes[at].files;
            let Some(rarest) = files.iter().min_by_key(|file| self.get(file)) else { continue };
            let original = self.get(rarest).and_then(|content| {
                originals.find(content, &Claim::of(rarest), |original| self.holds_all(&processes[original], files))
            });
            if let Some(original) = original.and_then(|original| self.original_in(&processes[original], rarest)) {
                is_copy[at] = true;
                findings.push(duplicate(rarest, original));
                continue;
            }
            for file in files {
                if let Some(content) = self.get(file) {
                    originals.add(content, &Claim::of(file), at);
                }
            }
        }
        without(processes, &is_copy)
    }

    /// The places of the processes that share a file with another. The likeliest original comes first: the fullest,
    /// then one that is a pass among others, then the least nested.
    fn suspects(&self, processes: &[Process]) -> Vec<usize> {
        let mut workload_files = FxHashMap::<&Path, usize>::default();
        for process in processes {
            let count = process.files.iter().filter(|file| is_of_workload(&file.input.lower_name())).count();
            *workload_files.entry(&process.folder).or_default() += count;
        }
        let mut suspects: Vec<usize> = (0..processes.len()).collect();
        suspects.retain(|at| processes[*at].files.iter().any(|file| self.get(file).is_some()));
        suspects.sort_by_cached_key(|at| {
            let Process { folder, files, .. } = &processes[*at];
            let is_pass = without_pass(folder).1.is_some();
            let company = Reverse([files.len(), usize::from(is_pass), workload_files[folder.as_path()]]);
            let names = files.iter().map(name_order).min().unwrap_or_default();
            (company, [names[0], names[1], folder.components().count(), names[2]])
        });
        suspects
    }

    fn original_in<'a>(&self, process: &'a Process, copy: &TableFile) -> Option<&'a TableFile> {
        let content = self.get(copy)?;
        process.files.iter().find(|own| self.get(own) == Some(content) && Claim::of(own).allows(&Claim::of(copy)))
    }

    fn holds_all(&self, process: &Process, copies: &[TableFile]) -> bool {
        // Every run on a host lists the same agents, so that by itself is a copy only if its name says so.
        if let [only] = copies
            && lists_agents(only)
        {
            let claim = Claim::of(only);
            let original = self.original_in(process, only);
            return original.is_some_and(|own| claim.is_renamed() || Claim::of(own).prefix == claim.prefix);
        }
        copies.iter().all(|copy| self.original_in(process, copy).is_some())
    }
}

/// The least of equal files is the original: one with the profiler's name, then one that is no link and has no added
/// words, then the shortest.
fn name_order(file: &TableFile) -> [usize; 3] {
    let claim = Claim::of(file);
    let is_renamed = claim.is_renamed() && !is_of_workload(&file.input.lower_name());
    let is_derived = claim.has_added_words || file.path().is_symlink();
    [is_renamed.into(), is_derived.into(), file.path().as_os_str().len()]
}

/// Whether a file with the content of another in its folder is its copy, whatever else their runs hold.
fn is_copy_beside(file: &TableFile, original: &TableFile) -> bool {
    let claim = Claim::of(file);
    let of_original = Claim::of(original);
    if !claim.is_renamed() {
        return claim.prefix == of_original.prefix && claim.ending == of_original.ending;
    }
    claim.allows(&of_original) && (of_original.is_renamed() || !lists_agents(file))
}

fn duplicate(copy: &TableFile, original: &TableFile) -> Diagnostic {
    Diagnostic::duplicate(copy.path().display(), original.path().display())
}

fn without<T>(items: Vec<T>, is_copy: &[bool]) -> Vec<T> {
    items.into_iter().zip(is_copy).filter(|(_, is_copy)| !**is_copy).map(|(item, _)| item).collect()
}

/// Whether it is a database whose rows may be in the log beside it, so that its own bytes do not tell.
fn has_log(file: &TableFile) -> bool {
    let mut log = file.path().as_os_str().to_owned();
    log.push("-wal");
    matches!(file.format, Format::Rocpd | Format::V1Database)
        && disk::metadata(Path::new(&log)).is_ok_and(|log| log.len() > 0)
}

/// Splits each group by a hash, and keeps the parts with several files. What cannot be read is equal to nothing.
fn split(groups: Vec<Vec<&Input>>, hash: fn(&Input) -> io::Result<u64>) -> Vec<Vec<&Input>> {
    let mut parts = Vec::new();
    for group in groups.into_iter().filter(|group| group.len() > 1) {
        let hashed = side_by_side(group, |input| Some((hash(input).ok()?, input)));
        let mut hashed: Vec<_> = hashed.into_iter().flatten().collect();
        hashed.least_first(|(hash, _)| *hash);
        for part in hashed.chunk_by(|one, other| one.0 == other.0).filter(|part| part.len() > 1) {
            parts.push(part.iter().map(|(_, input)| *input).collect());
        }
    }
    parts
}

fn whole_hash(input: &Input) -> io::Result<u64> {
    let mut reader = BufReader::with_capacity(64 << 10, input.open_unpacked()?);
    let mut hasher = DefaultHasher::new();
    loop {
        let bytes = reader.fill_buf()?;
        if bytes.is_empty() {
            return Ok(hasher.finish());
        }
        hasher.write(bytes);
        let length = bytes.len();
        reader.consume(length);
    }
}
