//! LLVM's disassembler, in a child process because some bytes crash it.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::ptr::null_mut;

use anyhow::{Context, Result, ensure};
use wavelens_isa::Processor;

/// The first argument that makes this program the child.
pub const SERVE: &str = "--serve";
const LIBRARY: &str = "libLLVM-22.so";
const READY: &str = "ready\n";
const CRASHED: &str = "crashed\n";

/// An instruction and whatever follows it.
pub type Code = [u8; 32];

/// What LLVM makes of valid code.
#[derive(Debug, Hash)]
pub struct Disassembly {
    pub size: usize,
    pub text: String,
}

/// A running child.
pub struct Llvm {
    pub processor: Processor,
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Llvm {
    pub fn start(processor: Processor) -> Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        let mut child = command.args([SERVE, processor.name()]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let mut answers = BufReader::with_capacity(1 << 16, child.stdout.take().context("no pipe")?);
        let mut greeting = String::new();
        answers.read_line(&mut greeting)?;
        ensure!(greeting == READY, "LLVM did not start for {processor}; install Debian's llvm-22");
        Ok(Self { processor, child, answers })
    }

    /// Disassembles each code. One that is invalid or crashes LLVM gives `None`.
    pub fn decode(&mut self, codes: &[Code]) -> Result<Vec<Option<Disassembly>>> {
        let mut answers = self.exchange(codes, false)?;
        while answers.len() < codes.len() {
            let batch = &codes[answers.len()..codes.len().min(answers.len() + 256)];
            let more = self.exchange(batch, true)?;
            let crashed = more.len() < batch.len();
            answers.extend(more);
            if crashed {
                answers.push(None);
            }
        }
        Ok(answers)
    }

    /// Gives fewer answers than codes after a crash: with `singly` all before it, which is slower, and else none.
    fn exchange(&mut self, codes: &[Code], singly: bool) -> Result<Vec<Option<Disassembly>>> {
        let request = [&[u8::from(singly)][..], &codes.len().to_le_bytes(), codes.as_flattened()].concat();
        self.child.stdin.as_mut().context("no pipe")?.write_all(&request)?;
        let mut answers = Vec::with_capacity(codes.len());
        let mut line = String::new();
        while answers.len() < codes.len() {
            line.clear();
            self.answers.read_line(&mut line)?;
            if line == CRASHED {
                break;
            }
            let (size, text) = line.trim_end_matches('\n').split_once(' ').context("LLVM's process has ended")?;
            let size = size.parse()?;
            answers.push((size > 0).then(|| Disassembly { size, text: text.to_owned() }));
        }
        Ok(answers)
    }
}

/// The child. It answers from a fork of itself, since loading LLVM again after every crash would take too long.
#[allow(unsafe_code)]
pub fn serve(processor: &str) -> Result<()> {
    let disassemble = load(processor)?;
    io::stdout().write_all(READY.as_bytes())?;
    loop {
        let mut status = 0;
        // SAFETY: this process has one thread.
        if unsafe { libc::fork() } == 0 {
            return answer(disassemble);
        }
        // SAFETY: `status` outlives the call that writes it.
        unsafe { libc::wait(&raw mut status) };
        if !libc::WIFSIGNALED(status) {
            return Ok(());
        }
        io::stdout().write_all(CRASHED.as_bytes())?;
    }
}

/// Reads requests until the pipe closes, and writes a line with the size and text of each code.
fn answer(disassemble: impl Fn(&Code, &mut [u8]) -> usize) -> Result<()> {
    let mut input = io::stdin().lock();
    let mut output = io::stdout().lock();
    let mut header = [0; 1 + size_of::<usize>()];
    let mut buffer = [0; 1024];
    let mut lines = Vec::new();
    while input.read_exact(&mut header).is_ok() {
        let [singly, count @ ..] = header;
        let mut codes = vec![Code::default(); usize::from_le_bytes(count)];
        input.read_exact(codes.as_flattened_mut())?;
        for batch in codes.chunks(if singly == 1 { 1 } else { usize::MAX }) {
            lines.clear();
            for code in batch {
                let size = disassemble(code, &mut buffer);
                let text = if size == 0 { "" } else { CStr::from_bytes_until_nul(&buffer)?.to_str()? };
                // llvm-objdump keeps the decoder's warnings apart from the text.
                writeln!(lines, "{size} {}", text.split(';').next().unwrap_or(text).trim())?;
            }
            output.write_all(&lines)?;
        }
    }
    Ok(())
}

#[allow(unsafe_code)]
fn load(processor: &str) -> Result<impl Fn(&Code, &mut [u8]) -> usize> {
    type Opaque = *mut c_void;
    type Create = unsafe extern "C" fn(*const c_char, *const c_char, Opaque, c_int, Opaque, Opaque) -> Opaque;
    type Disassemble = unsafe extern "C" fn(Opaque, *const u8, u64, u64, *mut u8, usize) -> usize;
    let processor = CString::new(processor)?;
    // SAFETY: the signatures are those of llvm-c/Disassembler.h, the library is never unloaded, and each buffer is
    // passed with its own length.
    unsafe {
        let library = Box::leak(Box::new(libloading::Library::new(LIBRARY)?));
        for part in ["TargetInfo", "TargetMC", "Disassembler"] {
            library.get::<unsafe extern "C" fn()>(format!("LLVMInitializeAMDGPU{part}").as_str())?();
        }
        let create = library.get::<Create>("LLVMCreateDisasmCPU")?;
        let context = create(c"amdgcn-amd-amdhsa".as_ptr(), processor.as_ptr(), null_mut(), 0, null_mut(), null_mut());
        ensure!(!context.is_null(), "LLVM has no AMDGPU disassembler");
        let disassemble = *library.get::<Disassemble>("LLVMDisasmInstruction")?;
        Ok(move |code: &Code, text: &mut [u8]| {
            disassemble(context, code.as_ptr(), code.len() as u64, 0, text.as_mut_ptr(), text.len())
        })
    }
}
