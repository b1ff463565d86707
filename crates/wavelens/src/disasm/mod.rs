//! What is in this code object?

mod text;

use std::ops::Range;

use serde::ser::{Error as _, SerializeSeq};
use serde::{Serialize, Serializer};
use wavelens_core::paths::path_text;
use wavelens_core::words::{counted, some_of};
use wavelens_core::{Matcher, disk, side_by_side};

use crate::code::{self, CodeObject, Function, Kernel, SourceLines, SourceStyle};
use crate::{Answer, Diagnostic, DiagnosticKind, Error, ErrorKind, Input, KernelName, Selected};

/// Functions that are written in parallel before any is printed. It bounds the memory.
const BATCH: usize = 32;

/// What to ask of [`Selected::disasm`].
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct DisasmRequest {
    /// Lists the functions and their resources, without instructions.
    pub list: bool,
}

/// Some or all of a code object. Instructions are decoded as it is written, since their text is many times its size.
#[derive(Debug)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(with = "DisassemblyJson<'static>"))]
#[non_exhaustive]
pub struct Disassembly {
    /// The file's path.
    pub file: String,
    /// The code object.
    pub object: CodeObject,
    /// The selected parts of it, by address.
    pub functions: Vec<CodeBlock>,
    with_instructions: bool,
}

/// A function, or code outside all functions.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct CodeBlock {
    /// The function's name, demangled.
    pub name: Option<String>,
    /// Its symbol.
    pub symbol: Option<String>,
    /// Where it begins.
    pub address: u64,
    /// Its length in bytes.
    pub size: u64,
    /// Its resources, if it is a kernel.
    pub kernel: Option<Kernel>,
}

impl CodeBlock {
    /// Its addresses.
    pub fn range(&self) -> Range<u64> {
        self.address..self.address + self.size
    }
}

impl Selected<'_> {
    /// The capture's one code object, or the one that has the selected kernel.
    ///
    /// Other functions count as kernels here. One that has the selected name in full is taken alone.
    pub fn disasm(&self, request: &DisasmRequest) -> Result<Answer<Disassembly>, Error> {
        let mut reading = self.reading();
        let matcher = &*reading.matcher;
        matcher.check_dispatches([])?;
        let is_bundle = self.capture.trace_inputs().objects.iter().any(Input::is_bundled);
        let (input, object) = match self.capture.paths() {
            // Whatever it is, reading it says what is wrong with it.
            [path] if disk::is_file(path) && !is_bundle => (Input::file(path), code::open(path)?),
            _ => self.only_object(matcher, &mut reading.diagnostics)?,
        };
        let mut faults = Vec::from_iter(object.kernels().err());
        if !request.list {
            faults.extend(object.source_lines().err());
        }
        let faults = faults.into_iter().map(|fault| input.error(fault).to_string());
        reading.diagnostics.extend(faults.map(|fault| Diagnostic::new(DiagnosticKind::UnreadableFile, fault)));

        let mut functions = blocks(&object, matcher);
        if let Some(wanted) = self.selection.kernel.as_ref().filter(|_| functions.is_empty()) {
            let error = Error::unfit(format_args!("no function's name contains {wanted:?}; listing them shows which"));
            return Err(error.at(input.path()).see(&["list"]));
        }
        functions.retain(|block| !request.list || block.symbol.is_some());
        reading.finish(Disassembly { file: path_text(&input), object, functions, with_instructions: !request.list })
    }

    fn only_object(&self, matcher: &Matcher, diagnostics: &mut Vec<Diagnostic>) -> Result<(Input, CodeObject), Error> {
        let mut first = None;
        let mut paths = Vec::new();
        for input in &self.capture.trace_inputs().objects {
            match code::read(input) {
                Ok(object) if !blocks(&object, matcher).is_empty() => {
                    paths.push(path_text(input));
                    first.get_or_insert((input.clone(), object));
                }
                Ok(_) => {}
                Err(error) => diagnostics.push(Diagnostic::new(DiagnosticKind::UnreadableFile, error.to_string())),
            }
        }
        let place = self.capture.paths().iter().map(path_text).collect::<Vec<_>>().join(", ");
        let having = self.selection.kernel.as_ref().map_or(String::new(), |name| format!(" with a function {name:?}"));
        let mut error = match first {
            Some(only) if paths.len() == 1 => return Ok(only),
            Some(_) => {
                let objects = counted(paths.len(), "code object");
                Error::unfit(format_args!("{place} holds {objects}{having}; name one, such as {}", some_of(paths, 4)))
            }
            None => Error::new(ErrorKind::NothingFound, format_args!("{place} holds no code object{having}")),
        };
        error.diagnostics = std::mem::take(diagnostics);
        Err(error)
    }
}

/// The selected functions by address, each with its name.
fn selected_functions<'a>(object: &'a CodeObject, matcher: &Matcher) -> Vec<(&'a Function, String)> {
    let name_of = |function: &Function| function.demangled().unwrap_or_else(|| function.symbol.clone());
    let mut named = side_by_side(object.functions(), |function| (function, name_of(function)));
    if let Some(wanted) = &matcher.selection().kernel {
        named.retain(|(function, name)| matcher.takes_kernel(Some(&KernelName::demangled_as(&function.symbol, name))));
        if named.iter().any(|(function, name)| function.symbol == *wanted || name == wanted) {
            named.retain(|(function, name)| function.symbol == *wanted || name == wanted);
        }
    }
    named.dedup_by_key(|(function, _)| function.address);
    named
}

/// The selected functions; or, if none is asked for, all the code.
fn blocks(object: &CodeObject, matcher: &Matcher) -> Vec<CodeBlock> {
    let kernels = object.kernels().unwrap_or_default();
    let all = object.functions();
    let mut selected = selected_functions(object, matcher).into_iter().peekable();
    let mut blocks = Vec::new();
    for section in object.executable_ranges() {
        let mut covered = section.start;
        while let Some((function, name)) = selected.next_if(|(function, _)| function.address < section.end) {
            let address = function.address;
            if address < section.start {
                continue;
            }
            blocks.push(gap(covered..address));
            // Hand-written assembly may give no size, or one that runs into the next function.
            let next = all.get(all.partition_point(|other| other.address <= address));
            let own_end = if function.size == 0 { u64::MAX } else { function.range().end };
            covered = own_end.min(section.end).min(next.map_or(u64::MAX, |next| next.address));
            let kernel =
                kernels.binary_search_by_key(&address, |kernel| kernel.entry).ok().map(|at| kernels[at].clone());
            let symbol = Some(function.symbol.clone());
            blocks.push(CodeBlock { name: Some(name), symbol, address, size: covered - address, kernel });
        }
        blocks.push(gap(covered.saturating_add(3) & !3..section.end));
    }
    blocks.retain(|block| block.symbol.is_some() || (block.size > 0 && !matcher.narrows()));
    blocks
}

fn gap(addresses: Range<u64>) -> CodeBlock {
    let size = addresses.end.saturating_sub(addresses.start);
    CodeBlock { name: None, symbol: None, address: addresses.start, size, kernel: None }
}

impl Disassembly {
    fn source_lines(&self) -> Option<&SourceLines> {
        self.object.source_lines().ok()
    }
}

impl Serialize for Disassembly {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        DisassemblyJson { file: &self.file, processor: self.object.processor().name(), functions: FunctionList(self) }
            .serialize(serializer)
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct DisassemblyJson<'a> {
    file: &'a str,
    processor: &'a str,
    #[cfg_attr(test, schemars(with = "Vec<FunctionEntry<'static>>"))]
    functions: FunctionList<'a>,
}

/// Serializes the functions a batch at a time, each batch in parallel.
struct FunctionList<'a>(&'a Disassembly);

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct FunctionEntry<'a> {
    #[serde(flatten)]
    block: &'a CodeBlock,
    #[serde(skip_serializing_if = "Option::is_none")]
    instructions: Option<Vec<InstructionEntry>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct InstructionEntry {
    address: u64,
    size: u8,
    text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<String>,
}

impl FunctionList<'_> {
    fn instructions(&self, block: &CodeBlock) -> Vec<InstructionEntry> {
        let lines = self.0.source_lines();
        let entries = self.0.object.instructions(block.range()).map(|code::Line { address, size, text }| {
            let source = lines.and_then(|lines| lines.at(address)).map(|range| range.source(SourceStyle::Rocprofv3));
            InstructionEntry { address, size, text, source }
        });
        entries.collect()
    }
}

impl Serialize for FunctionList<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut list = serializer.serialize_seq(None)?;
        for batch in self.0.functions.chunks(BATCH) {
            let entries = side_by_side(batch, |block| {
                let instructions = self.0.with_instructions.then(|| self.instructions(block));
                serde_json::value::to_raw_value(&FunctionEntry { block, instructions })
            });
            for entry in entries {
                list.serialize_element(&entry.map_err(S::Error::custom)?)?;
            }
        }
        list.end()
    }
}
