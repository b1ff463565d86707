//! The sections and symbols of the ELF file.

use std::borrow::Cow;
use std::ops::Range;

use object::read::elf::{FileHeader, Rela, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{LittleEndian as Le, SectionIndex, SymbolIndex, elf};

use super::{Error, Function, Label};
use crate::Processor;

type Header = elf::FileHeader64<Le>;

const NT_AMDGPU_METADATA: u32 = 32;
const R_AMDGPU_ABS64: u32 = 3;
const R_AMDGPU_ABS32: u32 = 6;
/// The offset of `e_machine`, which is the same in 32-bit files.
const MACHINE_OFFSET: usize = 18;

#[derive(Debug, Clone)]
pub(super) struct Section {
    index: SectionIndex,
    name: String,
    address: u64,
    /// Where its bytes are in the file.
    stored: Range<usize>,
    flags: u64,
}

impl Section {
    pub fn addresses(&self) -> Range<u64> {
        self.address..self.address.saturating_add(self.stored.len() as u64)
    }

    pub fn is_compressed(&self) -> bool {
        self.flags & u64::from(elf::SHF_COMPRESSED) != 0
    }

    fn has_code(&self) -> bool {
        self.flags & u64::from(elf::SHF_EXECINSTR) != 0 && !self.stored.is_empty()
    }
}

/// A kernel descriptor: a symbol `NAME.kd` of 64 bytes.
#[derive(Debug)]
pub(super) struct Descriptor {
    pub kernel: String,
    pub address: u64,
    pub bytes: [u8; 64],
}

#[derive(Debug)]
pub(super) struct Image {
    bytes: Vec<u8>,
    sections: Vec<Section>,
    pub processor: Processor,
    /// False for the output of `clang -c`.
    pub linked: bool,
    pub size: u64,
    /// The executable sections, by address.
    pub code: Vec<Section>,
    pub functions: Vec<Function>,
    pub labels: Vec<Label>,
    pub descriptors: Vec<Descriptor>,
}

fn damaged(cause: impl ToString) -> Error {
    Error::Damaged(cause.to_string())
}

fn identify(bytes: &[u8]) -> Result<(&Header, Processor), Error> {
    if bytes.is_empty() {
        return Err(Error::Empty);
    }
    if crate::offload::is_bundle(bytes) {
        return Err(Error::Bundle);
    }
    if !bytes.starts_with(&elf::ELFMAG) {
        return Err(Error::NotElf);
    }
    // The machine is read first, since `Header` would call a 32-bit file damaged.
    match bytes.get(MACHINE_OFFSET..).and_then(|rest| rest.first_chunk()).map(|&field| u16::from_le_bytes(field)) {
        None | Some(elf::EM_AMDGPU) => {}
        Some(machine) => return Err(Error::Foreign(machine)),
    }
    let header = Header::parse(bytes).map_err(damaged)?;
    let machine = header.e_flags(Le) as u8;
    Ok((header, Processor::from_machine(machine).ok_or(Error::UnknownProcessor(machine))?))
}

/// Names may overlap in their table, so a small file could stand for gigabytes of them.
struct NameBudget(usize);

impl NameBudget {
    fn take(&mut self, name: object::Result<&[u8]>) -> Result<String, Error> {
        let name = name.map_err(damaged)?;
        if name.len() > self.0 {
            return Err(damaged("its names add up to more than the limit of 8 times its size"));
        }
        self.0 -= name.len();
        Ok(String::from_utf8_lossy(name).into_owned())
    }
}

impl Image {
    pub fn parse(bytes: Vec<u8>) -> Result<Self, Error> {
        let (header, processor) = identify(&bytes)?;
        let table = header.sections(Le, &*bytes).map_err(damaged)?;
        if table.is_empty() {
            return Err(damaged("it has no sections"));
        }
        let mut image = Self {
            bytes: Vec::new(),
            sections: Vec::new(),
            processor,
            linked: header.e_type(Le) != elf::ET_REL,
            size: 0,
            code: Vec::new(),
            functions: Vec::new(),
            labels: Vec::new(),
            descriptors: Vec::new(),
        };
        let mut names = NameBudget(bytes.len().saturating_mul(8));
        image.read_sections(&bytes, &table, &mut names)?;
        for kind in [elf::SHT_SYMTAB, elf::SHT_DYNSYM] {
            image.read_symbols(&bytes, &table.symbols(Le, &*bytes, kind).map_err(damaged)?, &mut names)?;
        }
        image.functions.sort_unstable();
        image.functions.dedup();
        image.labels.sort_unstable();
        image.labels.dedup();
        image.descriptors.sort_by_key(|descriptor| descriptor.address);
        image.descriptors.dedup_by_key(|descriptor| descriptor.address);
        Ok(Self { bytes, ..image })
    }

    fn read_sections(
        &mut self,
        bytes: &[u8],
        table: &SectionTable<'_, Header>,
        names: &mut NameBudget,
    ) -> Result<(), Error> {
        for (index, header) in table.enumerate() {
            let length = header.data(Le, bytes).map_err(damaged)?.len();
            let start = if length == 0 { 0 } else { header.sh_offset(Le) as usize };
            let flags = header.sh_flags(Le);
            let mut address = header.sh_addr(Le);
            if flags & u64::from(elf::SHF_ALLOC) != 0 {
                if !self.linked {
                    // Every section of an unlinked file claims address 0, so they are laid end to end.
                    address = self.size.checked_next_multiple_of(header.sh_addralign(Le).max(4)).unwrap_or(u64::MAX);
                }
                self.size = self.size.max(address.saturating_add(header.sh_size(Le)));
            }
            let name = names.take(table.section_name(Le, header))?;
            self.sections.push(Section { index, name, address, stored: start..start + length, flags });
        }
        self.code = self.sections.iter().filter(|section| section.has_code()).cloned().collect();
        self.code.sort_by_key(|section| section.address);
        if self.code.iter().map(|section| section.stored.len()).sum::<usize>() > bytes.len() {
            return Err(damaged("its executable sections overlap"));
        }
        Ok(())
    }

    fn read_symbols(
        &mut self,
        bytes: &[u8],
        table: &SymbolTable<'_, Header>,
        names: &mut NameBudget,
    ) -> Result<(), Error> {
        for (index, symbol) in table.enumerate() {
            let Some((section, address)) = self.locate(table, index) else { continue };
            let offset = usize::try_from(address.wrapping_sub(section.address)).unwrap_or(usize::MAX);
            let contents = bytes[section.stored.clone()].get(offset..).and_then(|rest| rest.first_chunk());
            let name = names.take(table.symbol_name(Le, symbol))?;
            match (symbol.st_type(), name.strip_suffix(".kd").zip(contents)) {
                (elf::STT_FUNC, _) => self.functions.push(Function { address, symbol: name, size: symbol.st_size(Le) }),
                (elf::STT_OBJECT, Some((kernel, &bytes))) => {
                    self.descriptors.push(Descriptor { kernel: kernel.to_owned(), address, bytes });
                }
                (elf::STT_NOTYPE, _) if name.starts_with("label") => self.labels.push(Label { address, name }),
                _ => {}
            }
        }
        Ok(())
    }

    /// The section and address of a symbol that is defined here.
    fn locate(&self, table: &SymbolTable<'_, Header>, index: SymbolIndex) -> Option<(&Section, u64)> {
        let symbol = table.symbol(index).ok()?;
        let section = table.symbol_section(Le, symbol, index).ok()??;
        let section = &self.sections[self.sections.binary_search_by_key(&section.0, |known| known.index.0).ok()?];
        Some((section, symbol.st_value(Le).wrapping_add(if self.linked { 0 } else { section.address })))
    }

    pub fn file_size(&self) -> usize {
        self.bytes.len()
    }

    pub fn section(&self, name: &str) -> Option<&Section> {
        self.sections.iter().find(|section| section.name == name)
    }

    pub fn data(&self, section: &Section) -> &[u8] {
        &self.bytes[section.stored.clone()]
    }

    /// The code from `address` to the end of its section.
    pub fn code_from(&self, address: u64) -> Option<&[u8]> {
        let section = self.code[..self.code.partition_point(|section| section.address <= address)].last()?;
        self.data(section).get(usize::try_from(address - section.address).ok()?..)
    }

    fn table(&self) -> Result<SectionTable<'_, Header>, Error> {
        Header::parse(&*self.bytes).and_then(|header| header.sections(Le, &*self.bytes)).map_err(damaged)
    }

    /// The MessagePack documents that describe the kernels: one for each file that was linked in.
    pub fn metadata(&self) -> Result<Vec<&[u8]>, Error> {
        let mut documents = Vec::new();
        let mut unread = self.bytes.len() as u64;
        for header in self.table()?.iter() {
            let Some(mut notes) = header.notes(Le, &*self.bytes).map_err(damaged)? else { continue };
            unread = unread.checked_sub(header.sh_size(Le)).ok_or_else(|| damaged("its notes overlap"))?;
            while let Some(note) = notes.next().map_err(damaged)? {
                if note.name() == b"AMDGPU" && note.n_type(Le) == NT_AMDGPU_METADATA {
                    documents.push(note.desc());
                }
            }
        }
        Ok(documents)
    }

    /// Fills in the addresses and offsets that an unlinked file leaves blank in the `data` of a debug section.
    pub fn relocate(&self, section: &Section, data: &mut Cow<'_, [u8]>) -> Result<(), Error> {
        if self.linked {
            return Ok(());
        }
        let table = self.table()?;
        let mut relocations = table.iter().filter(|header| header.sh_type(Le) == elf::SHT_RELA);
        let Some(header) = relocations.find(|header| header.info_link(Le) == section.index) else { return Ok(()) };
        let symbols = table.symbols(Le, &*self.bytes, elf::SHT_SYMTAB).map_err(damaged)?;
        for relocation in header.rela(Le, &*self.bytes).map_err(damaged)?.map_or(&[][..], |(all, _)| all) {
            let width = match relocation.r_type(Le, false) {
                R_AMDGPU_ABS64 => 8,
                R_AMDGPU_ABS32 => 4,
                _ => continue,
            };
            let base = relocation.symbol(Le, false).and_then(|index| self.locate(&symbols, index));
            let value = base.map_or(0, |(_, address)| address).wrapping_add_signed(relocation.r_addend(Le));
            let from_offset = data.to_mut().get_mut(relocation.r_offset(Le) as usize..).unwrap_or_default();
            let blank = from_offset.get_mut(..width).ok_or_else(|| damaged("a relocation is outside its section"))?;
            blank.copy_from_slice(&value.to_le_bytes()[..width]);
        }
        Ok(())
    }
}
