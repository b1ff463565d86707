//! Any bytes as a code object, as machine code, and as the text of an instruction.
#![no_main]

use wavelens_analysis::markers::Funcmap;
use wavelens_isa::{CodeObject, Disassembler, Instruction, Processor, SourceStyle};

fn read_object(object: &CodeObject) {
    let _ = (object.kernels(), Funcmap::of(object));
    for function in object.functions().iter().take(8) {
        function.demangled();
        for line in object.instructions(function.range()).take(32) {
            let _ = object.source_lines().map(|lines| lines.source(line.address, SourceStyle::Python));
        }
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Ok(object) = CodeObject::parse(input.to_vec()) {
        return read_object(&object);
    }
    let Some((choice, mut code)) = input.split_first() else { return };
    let Some(processor) = Processor::all().nth(usize::from(*choice) % Processor::all().count()) else { return };
    code = &code[..code.len().min(512)];
    let as_text = String::from_utf8_lossy(code);
    let _ = (Instruction::parse(&as_text, processor.generation()), wavelens_isa::demangle(&as_text));
    let disassembler = Disassembler::new(processor);
    let mut text = String::new();
    while let Some(size) = disassembler.write(code, &mut text) {
        Instruction::parse(&std::mem::take(&mut text), processor.generation());
        assert!(size > 0);
        code = &code[size..];
    }
});
