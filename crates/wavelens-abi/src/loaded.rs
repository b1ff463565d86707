//! The code objects that a client has loaded, as a source of instructions.

use std::collections::BTreeMap;
use std::sync::Arc;

use wavelens_isa::CodeObject;
use wavelens_sqtt::{InstructionSource, Load, Pc};

/// Code objects by id. A clone shares them.
#[derive(Debug, Clone, Default)]
pub struct Loaded(BTreeMap<u64, Entry>);

#[derive(Debug, Clone)]
struct Entry {
    load: Load,
    object: Arc<CodeObject>,
}

impl Loaded {
    /// Adds a code object, in place of any that has its id.
    pub fn load(&mut self, load: Load, object: CodeObject) {
        self.0.insert(load.code_object, Entry { load, object: Arc::new(object) });
    }

    /// Returns whether the id was loaded.
    pub fn unload(&mut self, id: u64) -> bool {
        self.0.remove(&id).is_some()
    }

    /// Their instructions, for one parse.
    pub fn lookup(&self) -> Lookup<'_> {
        Lookup { loaded: self, text: String::new() }
    }

    /// The object and the ELF address that a PC stands for.
    fn locate(&self, pc: Pc) -> Option<(&CodeObject, u64)> {
        if pc.code_object != 0 {
            return Some((&self.0.get(&pc.code_object)?.object, pc.address));
        }
        self.0.values().find_map(|entry| Some((&*entry.object, entry.load.translate(pc.address)?.address)))
    }
}

/// Disassembles [`Loaded`] code objects on demand.
#[derive(Debug)]
pub struct Lookup<'a> {
    loaded: &'a Loaded,
    text: String,
}

impl InstructionSource for Lookup<'_> {
    fn instruction(&mut self, pc: Pc) -> Option<(&[u8], u64)> {
        let (object, address) = self.loaded.locate(pc)?;
        self.text.clear();
        let (_, size) = object.instructions(address..address.saturating_add(1)).write_next(&mut self.text)?;
        Some((self.text.as_bytes(), size.into()))
    }
}
