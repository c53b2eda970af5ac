//! Writes a cubin. The order of the sections follows what NVIDIA's tools produce.

use object::elf;
use rustc_hash::FxHashMap;

use super::{Cubin, Kernel, Storage, Variable, format};
use crate::arch::{Arch, SMALL_PARAMETER_BYTES};
use crate::table::Opcode;

const HEADER_BYTES: usize = 64;
const SYMBOL_BYTES: usize = 24;
const API_VERSION: u32 = 130;
const ADDRESS_RELOCATION: u64 = 2;
const GENERIC_ADDRESS_RELOCATION: u64 = 4;

// The sections that every file has.
const SECTION_NAMES: usize = 1;
const SYMBOL_NAMES: usize = 2;
const SYMBOLS: usize = 3;
const TOOL_NOTE: usize = 4;
const TARGET_NOTE: usize = 5;
const INFO: usize = 6;

#[derive(Default)]
struct Section {
    name: u32,
    kind: u32,
    flags: u32,
    link: usize,
    info: usize,
    align: u64,
    entry_size: usize,
    data: Vec<u8>,
    /// The size of a section that takes no room in the file.
    reserved: u64,
}

#[derive(Default)]
struct Writer<'a> {
    arch: Arch,
    sections: Vec<Section>,
    symbols: FxHashMap<&'a str, u32>,
    /// The section and the offset of each variable.
    places: Vec<(&'a Variable, usize, u64)>,
}

fn words(values: &[u32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn attribute(out: &mut Vec<u8>, id: u8, payload: &[u32]) {
    for chunk in payload.chunks(usize::from(u16::MAX) / 4) {
        out.extend([format::WITH_PAYLOAD, id]);
        out.extend((chunk.len() as u16 * 4).to_le_bytes());
        out.extend(words(chunk));
    }
}

fn short_attribute(out: &mut Vec<u8>, bytes: u8, id: u8, value: u32) {
    out.extend([1 + bytes, id]);
    out.extend((value as u16).to_le_bytes());
}

fn note(kind: u32, description: &[u8]) -> Vec<u8> {
    [&words(&[12, description.len() as u32, kind])[..], b"NVIDIA Corp\0", description].concat()
}

/// Where a kernel has instructions of an opcode that fixes all twelve of its bits.
fn offsets_of(kernel: &Kernel, opcode: Opcode) -> Vec<u32> {
    let has_opcode = |word: u128| word & 0xfff == opcode.row().bits & 0xfff;
    kernel.words().filter(|&(_, word)| has_opcode(word)).map(|(offset, _)| offset).collect()
}

impl Cubin {
    /// The ELF file. Fails if a variable points to a symbol that the cubin lacks.
    pub fn write(&self) -> Result<Vec<u8>, String> {
        let mut writer = Writer { arch: self.arch, ..Writer::default() };
        writer.begin();
        let infos: Vec<usize> = self.kernels.iter().map(|kernel| writer.info_section(kernel)).collect();
        let address_bank = (!self.addresses.is_empty()).then(|| {
            let section = writer.section(".nv.constant4", elf::SHT_PROGBITS, elf::SHF_ALLOC, 8);
            writer.sections[section].data = vec![0; 8 * self.addresses.len()];
            writer.section_symbol(section);
            section
        });

        let (constants, globals): (Vec<_>, Vec<_>) =
            self.variables.iter().partition(|variable| matches!(variable.storage, Storage::Constant(_)));
        let (zeroed, initialised): (Vec<_>, Vec<_>) =
            globals.into_iter().partition(|variable| variable.contents.is_empty() && variable.pointers.is_empty());
        let writable = elf::SHF_ALLOC | elf::SHF_WRITE;
        writer.variables(".nv.constant3", elf::SHT_PROGBITS, elf::SHF_ALLOC, &constants);
        let texts: Vec<usize> = self.kernels.iter().map(|kernel| writer.text_section(kernel)).collect();
        writer.variables(".nv.global.init", elf::SHT_PROGBITS, writable, &initialised);
        writer.variables(".nv.global", elf::SHT_NOBITS, writable, &zeroed);
        let banks: Vec<u32> =
            self.kernels.iter().zip(&texts).map(|(kernel, &text)| writer.kernel_memory(kernel, text)).collect();

        // Global symbols must follow the local ones.
        writer.sections[SYMBOLS].info = writer.sections[SYMBOLS].data.len() / SYMBOL_BYTES;
        let mut externals = Vec::new();
        for name in &self.addresses {
            if !writer.symbols.contains_key(name.as_str()) {
                externals.push(writer.symbol(name, elf::STB_GLOBAL << 4 | elf::STT_FUNC, 0, 0, 0, 0));
            }
        }
        for (index, kernel) in self.kernels.iter().enumerate() {
            writer.describe_kernel(kernel, infos[index], texts[index], banks[index], &externals);
        }

        if let Some(bank) = address_bank {
            for (index, name) in self.addresses.iter().enumerate() {
                writer.relocate(bank, 8 * index as u64, name, ADDRESS_RELOCATION, 0)?;
            }
        }
        writer.relocate_pointers()?;
        if !self.files.is_empty() {
            writer.line_table(self)?;
        }
        writer.finish()
    }
}

impl<'a> Writer<'a> {
    fn begin(&mut self) {
        self.sections.resize_with(SYMBOLS + 1, Section::default);
        self.sections[SECTION_NAMES].data.push(0);
        self.sections[SYMBOL_NAMES].data.push(0);
        for (index, name) in [(SECTION_NAMES, ".shstrtab"), (SYMBOL_NAMES, ".strtab"), (SYMBOLS, ".symtab")] {
            self.sections[index].name = self.string(SECTION_NAMES, name);
            self.sections[index].kind = elf::SHT_STRTAB;
            self.sections[index].align = 1;
        }
        let symbols = &mut self.sections[SYMBOLS];
        (symbols.kind, symbols.link, symbols.align) = (elf::SHT_SYMTAB, SYMBOL_NAMES, 8);
        (symbols.entry_size, symbols.data) = (SYMBOL_BYTES, vec![0; SYMBOL_BYTES]);

        self.section(".note.nv.tkinfo", elf::SHT_NOTE, 0x200_0000, 4);
        self.sections[TOOL_NOTE].data = note(2000, &[&words(&[2, 0, 1, 0, 0, 0])[..], b"\0warpc\0\0"].concat());
        self.section(".note.nv.cuinfo", elf::SHT_NOTE, 0x100_0000, 4);
        let target = &mut self.sections[TARGET_NOTE];
        target.link = TOOL_NOTE;
        target.data = note(1000, &words(&[self.arch.number() << 16 | 2, API_VERSION]));
        self.section(".nv.info", format::INFO_SECTION, 0, 4);
        self.sections[INFO].link = SYMBOLS;
        if self.arch == Arch::Sm90 {
            let compatibility = self.section(".nv.compat", format::INFO_SECTION + 0x86, 0, 4);
            self.sections[compatibility].data = vec![2, 9, 0, 0, 2, 2, 1, 0];
            self.sections[TARGET_NOTE].flags |= elf::SHF_INFO_LINK;
            self.sections[TARGET_NOTE].info = compatibility;
        }
    }

    fn first_parameter(&self, kernel: &Kernel) -> u32 {
        self.arch.launch().first_parameter(kernel.parameter_bytes())
    }

    fn string(&mut self, table: usize, text: &str) -> u32 {
        let data = &mut self.sections[table].data;
        let offset = data.len() as u32;
        data.extend(text.bytes().chain([0]));
        offset
    }

    fn section(&mut self, name: &str, kind: u32, flags: u32, align: u64) -> usize {
        let name = self.string(SECTION_NAMES, name);
        self.sections.push(Section { name, kind, flags, align, ..Section::default() });
        self.sections.len() - 1
    }

    fn section_name(&self, section: usize) -> String {
        let names = &self.sections[SECTION_NAMES].data[self.sections[section].name as usize..];
        String::from_utf8_lossy(names.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
    }

    fn push_symbol(&mut self, name: &str, info: u8, other: u8, section: usize, value: u64, size: u64) -> u32 {
        let name = self.string(SYMBOL_NAMES, name);
        let table = &mut self.sections[SYMBOLS].data;
        table.extend(name.to_le_bytes());
        table.extend([info, other]);
        table.extend((section as u16).to_le_bytes());
        table.extend(value.to_le_bytes());
        table.extend(size.to_le_bytes());
        (table.len() / SYMBOL_BYTES - 1) as u32
    }

    fn symbol(&mut self, name: &'a str, info: u8, other: u8, section: usize, value: u64, size: u64) -> u32 {
        let index = self.push_symbol(name, info, other, section, value, size);
        self.symbols.insert(name, index);
        index
    }

    fn section_symbol(&mut self, section: usize) -> u32 {
        self.push_symbol(&self.section_name(section), elf::STT_SECTION, 0, section, 0, 0)
    }

    fn info_section(&mut self, kernel: &Kernel) -> usize {
        let section = self.section(&format!(".nv.info.{}", kernel.name), format::INFO_SECTION, elf::SHF_INFO_LINK, 4);
        self.sections[section].link = SYMBOLS;
        section
    }

    fn text_section(&mut self, kernel: &Kernel) -> usize {
        let flags = elf::SHF_ALLOC | elf::SHF_EXECINSTR;
        let section = self.section(&format!(".text.{}", kernel.name), elf::SHT_PROGBITS, flags, 128);
        self.sections[section].link = SYMBOLS;
        self.sections[section].data = kernel.code.iter().flat_map(|word| word.to_le_bytes()).collect();
        self.section_symbol(section);
        section
    }

    /// Lays out variables in a new section, if there are any.
    fn variables(&mut self, name: &str, kind: u32, flags: u32, variables: &[&'a Variable]) {
        let Some(align) = variables.iter().map(|variable| u64::from(variable.align.max(1))).max() else { return };
        let section = self.section(name, kind, flags, align);
        self.section_symbol(section);
        let mut end = 0u64;
        for &variable in variables {
            let offset = match variable.storage {
                Storage::Constant(offset) => offset.into(),
                _ => end.next_multiple_of(variable.align.max(1).into()),
            };
            end = end.max(offset + variable.size.max(variable.contents.len() as u64));
            if kind == elf::SHT_NOBITS {
                self.sections[section].reserved = end;
            } else {
                let data = &mut self.sections[section].data;
                data.resize(end as usize, 0);
                data[offset as usize..][..variable.contents.len()].copy_from_slice(&variable.contents);
            }
            let other = if variable.storage == Storage::Managed { format::MANAGED } else { 0 };
            self.symbol(&variable.name, elf::STT_OBJECT, other, section, offset, variable.size);
            self.places.push((variable, section, offset));
        }
    }

    /// Adds a kernel's shared memory and constant banks. Returns the symbol of the parameter bank.
    fn kernel_memory(&mut self, kernel: &Kernel, text: usize) -> u32 {
        let flags = elf::SHF_ALLOC | elf::SHF_INFO_LINK;
        if kernel.shared_bytes > 0 {
            let name = format!(".nv.shared.{}", kernel.name);
            let section = self.section(&name, elf::SHT_NOBITS, flags | elf::SHF_WRITE, 16);
            self.sections[section].info = text;
            self.sections[section].reserved = kernel.shared_bytes.into();
            self.section_symbol(section);
        }
        let parameters = (0, vec![0; (self.first_parameter(kernel) + kernel.parameter_bytes()) as usize]);
        let mut symbol = 0;
        for (bank, data) in kernel.banks.iter().cloned().chain([parameters]) {
            let section = self.section(&format!(".nv.constant{bank}.{}", kernel.name), elf::SHT_PROGBITS, flags, 4);
            self.sections[section].info = text;
            self.sections[section].data = data;
            symbol = self.section_symbol(section);
        }
        symbol
    }

    fn describe_kernel(&mut self, kernel: &'a Kernel, info: usize, text: usize, bank: u32, externals: &[u32]) {
        let size = self.sections[text].data.len() as u64;
        let kind = elf::STB_GLOBAL << 4 | elf::STT_FUNC;
        let symbol = self.symbol(&kernel.name, kind, format::ENTRY_POINT, text, 0, size);
        // Before Hopper, the count of registers stands here too.
        let registers = if self.arch < Arch::Sm90 { kernel.registers } else { 0 };
        self.sections[text].info = (registers << 24 | symbol) as usize;
        self.sections[info].info = text;
        let shared = &mut self.sections[INFO].data;
        attribute(shared, format::REGISTERS, &[symbol, kernel.registers]);
        attribute(shared, format::FRAME_SIZE, &[symbol, kernel.frame_bytes]);
        attribute(shared, format::STACK_SIZE, &[symbol, kernel.stack_bytes]);

        self.kernel_attributes(kernel, info, bank, externals);
    }

    /// Fills a kernel's own `.nv.info` section.
    fn kernel_attributes(&mut self, kernel: &Kernel, info: usize, bank: u32, externals: &[u32]) {
        let first_parameter = self.first_parameter(kernel);
        let out = &mut self.sections[info].data;
        attribute(out, format::API_VERSION, &[API_VERSION]);
        match self.arch {
            Arch::Sm75 => attribute(out, format::TURING_WORKAROUNDS, &[1]),
            Arch::Sm80 | Arch::Sm86 => short_attribute(out, 0, format::AMPERE_WORKAROUND, 0),
            Arch::Sm89 | Arch::Sm90 => {}
        }
        let parameter_bytes = kernel.parameter_bytes();
        for (ordinal, parameter) in kernel.parameters.iter().enumerate().rev() {
            let place = parameter.offset << 16 | ordinal as u32;
            if parameter_bytes > SMALL_PARAMETER_BYTES {
                attribute(out, format::LARGE_PARAMETER, &[0, place, parameter.size]);
            } else {
                attribute(out, format::PARAMETER, &[0, place, parameter.size << 18 | 0x1f000]);
            }
        }
        short_attribute(out, 2, format::REGISTER_CAP, 255);
        if kernel.barriers > 0 {
            short_attribute(out, 1, format::BARRIERS, kernel.barriers);
        }
        let system_calls = offsets_of(kernel, Opcode::CallAbsolute);
        if !system_calls.is_empty() {
            attribute(out, format::EXTERNALS, externals);
            attribute(out, format::SYSTEM_CALL_OFFSETS, &system_calls);
        }
        attribute(out, format::EXIT_OFFSETS, &offsets_of(kernel, Opcode::Exit));
        if let Some(threads) = kernel.max_threads {
            attribute(out, format::MAX_THREADS, &threads);
        }
        if let Some(threads) = kernel.required_threads {
            attribute(out, format::REQUIRED_THREADS, &threads);
        }
        short_attribute(out, 2, format::PARAMETER_BYTES, parameter_bytes);
        attribute(out, format::PARAMETER_BANK, &[bank, parameter_bytes << 16 | first_parameter]);
    }

    fn relocate_pointers(&mut self) -> Result<(), String> {
        for (variable, section, offset) in std::mem::take(&mut self.places) {
            for pointer in &variable.pointers {
                let at = offset + pointer.offset;
                self.relocate(section, at, &pointer.symbol, GENERIC_ADDRESS_RELOCATION, pointer.addend)?;
            }
        }
        Ok(())
    }

    fn line_table(&mut self, cubin: &Cubin) -> Result<(), String> {
        let (data, addresses) = super::lines::section(cubin);
        let section = self.section(".debug_line", elf::SHT_PROGBITS, 0, 1);
        self.sections[section].data = data;
        for (kernel, offset) in cubin.kernels.iter().zip(addresses) {
            self.relocate(section, offset, &kernel.name, ADDRESS_RELOCATION, 0)?;
        }
        Ok(())
    }

    /// Relocations of one section must be added one after another.
    fn relocate(&mut self, section: usize, offset: u64, symbol: &str, kind: u64, addend: i64) -> Result<(), String> {
        let &symbol = self.symbols.get(symbol).ok_or_else(|| format!("`{symbol}` is not defined"))?;
        let mut table = self.sections.len() - 1;
        if self.sections[table].kind != elf::SHT_RELA || self.sections[table].info != section {
            table = self.section(&format!(".rela{}", self.section_name(section)), elf::SHT_RELA, elf::SHF_INFO_LINK, 8);
            let table = &mut self.sections[table];
            (table.link, table.info, table.entry_size) = (SYMBOLS, section, 24);
        }
        let entry = [offset, u64::from(symbol) << 32 | kind, addend as u64];
        self.sections[table].data.extend(entry.iter().flat_map(|field| field.to_le_bytes()));
        Ok(())
    }

    fn finish(self) -> Result<Vec<u8>, String> {
        if self.sections.len() >= usize::from(elf::SHN_LORESERVE) {
            return Err("there are too many kernels for one cubin".to_owned());
        }
        let mut file = vec![0; HEADER_BYTES];
        let mut headers = vec![0; HEADER_BYTES];
        for section in &self.sections[1..] {
            file.resize(file.len().next_multiple_of(section.align as usize), 0);
            let size = section.reserved.max(section.data.len() as u64);
            headers.extend(words(&[section.name, section.kind]));
            headers.extend([section.flags.into(), 0, file.len() as u64, size].map(u64::to_le_bytes).as_flattened());
            headers.extend(words(&[section.link as u32, section.info as u32]));
            headers.extend([section.align, section.entry_size as u64].map(u64::to_le_bytes).as_flattened());
            file.extend(&section.data);
        }
        file.resize(file.len().next_multiple_of(8), 0);

        let mut header = b"\x7fELF\x02\x01\x01\x41\x08\0\0\0\0\0\0\0".to_vec();
        header.extend([elf::ET_EXEC, format::MACHINE].map(u16::to_le_bytes).as_flattened());
        header.extend(1u32.to_le_bytes());
        header.extend([0, 0, file.len() as u64].map(u64::to_le_bytes).as_flattened());
        header.extend(((TARGET_NOTE as u32) << 24 | self.arch.number() << 8 | 4).to_le_bytes());
        let sizes = [HEADER_BYTES, 56, 0, HEADER_BYTES, self.sections.len(), SECTION_NAMES];
        header.extend(sizes.map(|size| (size as u16).to_le_bytes()).as_flattened());
        file[..HEADER_BYTES].copy_from_slice(&header);
        file.extend(headers);
        Ok(file)
    }
}
