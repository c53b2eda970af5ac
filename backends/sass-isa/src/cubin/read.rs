//! Reads a cubin, whether ours or ptxas's.

use object::read::elf::{FileHeader, Rel, Rela, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{LittleEndian, SectionIndex, SymbolIndex, elf};

use super::{Cubin, Kernel, Parameter, Pointer, Storage, Variable, format};
use crate::arch::Arch;

type Header = elf::FileHeader64<LittleEndian>;
type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const LE: LittleEndian = LittleEndian;
const CURRENT_ABI: u8 = 8;

struct Reader<'a> {
    bytes: &'a [u8],
    sections: SectionTable<'a, Header>,
    symbols: SymbolTable<'a, Header>,
}

/// The attributes of an `.nv.info` section: each one's id and words.
fn attributes(mut data: &[u8]) -> Vec<(u8, Vec<u32>)> {
    let mut attributes = Vec::new();
    while let [kind, id, low, high, rest @ ..] = data {
        let value = u16::from_le_bytes([*low, *high]);
        let length = if *kind == format::WITH_PAYLOAD { usize::from(value).min(rest.len()) } else { 0 };
        let words = rest[..length].as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
        attributes.push((*id, if length == 0 { vec![value.into()] } else { words.collect() }));
        data = &rest[length..];
    }
    attributes
}

impl Cubin {
    pub fn read(bytes: &[u8]) -> std::result::Result<Cubin, String> {
        read(bytes).map_err(|error| format!("not a cubin that warpc can read: {error}"))
    }
}

fn read(bytes: &[u8]) -> Result<Cubin> {
    let header = Header::parse(bytes)?;
    if header.e_machine(LE) != format::MACHINE || header.e_type(LE) != elf::ET_EXEC {
        return Err("it is not a linked program for an NVIDIA GPU".into());
    }
    let shift = if header.e_ident.abi_version >= CURRENT_ABI { 8 } else { 0 };
    let sections = header.sections(LE, bytes)?;
    let reader = Reader { bytes, sections, symbols: sections.symbols(LE, bytes, elf::SHT_SYMTAB)? };
    let number = header.e_flags(LE) >> shift & 0xff;
    let arch = Arch::from_number(number).ok_or_else(|| format!("it is for sm_{number}, not {}", Arch::NAMES))?;
    let mut cubin = Cubin { arch, ..Cubin::default() };
    for (index, symbol) in reader.symbols.enumerate() {
        if symbol.st_type() == elf::STT_FUNC && symbol.st_other() & format::ENTRY_POINT != 0 {
            cubin.kernels.push(reader.kernel(index)?);
        } else if symbol.st_type() == elf::STT_OBJECT {
            cubin.variables.extend(reader.variable(index)?);
        }
    }
    if let Some((bank, _)) = sections.section_by_name(LE, b".nv.constant4") {
        cubin.addresses = reader.pointers(bank)?.into_iter().map(|pointer| pointer.symbol).collect();
    }
    Ok(cubin)
}

impl<'a> Reader<'a> {
    fn name(&self, symbol: SymbolIndex) -> Result<String> {
        Ok(String::from_utf8(self.symbols.symbol_name(LE, self.symbols.symbol(symbol)?)?.to_vec())?)
    }

    fn section(&self, name: &str) -> Option<&'a elf::SectionHeader64<LittleEndian>> {
        self.sections.section_by_name(LE, name.as_bytes()).map(|(_, section)| section)
    }

    fn data(&self, name: &str) -> Result<&'a [u8]> {
        Ok(self.section(name).map(|section| section.data(LE, self.bytes)).transpose()?.unwrap_or_default())
    }

    /// The relocations of a section, by offset.
    fn pointers(&self, section: SectionIndex) -> Result<Vec<Pointer>> {
        let mut pointers = Vec::new();
        for table in self.sections.iter().filter(|table| table.sh_info(LE) as usize == section.0) {
            for entry in table.rel(LE, self.bytes)?.map_or(&[][..], |(entries, _)| entries) {
                let symbol = self.name(SymbolIndex(entry.r_sym(LE) as usize))?;
                pointers.push(Pointer { offset: entry.r_offset(LE), symbol, addend: 0 });
            }
            for entry in table.rela(LE, self.bytes)?.map_or(&[][..], |(entries, _)| entries) {
                let symbol = self.name(SymbolIndex(entry.r_sym(LE, false) as usize))?;
                pointers.push(Pointer { offset: entry.r_offset(LE), symbol, addend: entry.r_addend(LE) });
            }
        }
        pointers.sort_by_key(|pointer| pointer.offset);
        Ok(pointers)
    }

    fn kernel(&self, symbol: SymbolIndex) -> Result<Kernel> {
        let name = self.name(symbol)?;
        let text = SectionIndex(self.symbols.symbol(symbol)?.st_shndx(LE).into());
        if !self.pointers(text)?.is_empty() {
            return Err(format!("the code of `{name}` has relocations, as separately compiled code does").into());
        }
        let code = self.sections.section(text)?.data(LE, self.bytes)?;
        let mut kernel = Kernel {
            code: code.as_chunks().0.iter().map(|&word| u128::from_le_bytes(word)).collect(),
            shared_bytes: self.section(&format!(".nv.shared.{name}")).map_or(0, |section| section.sh_size(LE) as u32),
            ..Kernel::default()
        };
        for (id, words) in attributes(self.data(".nv.info")?) {
            match (id, &words[..]) {
                (_, &[owner, _]) if owner as usize != symbol.0 => {}
                (format::REGISTERS, &[_, value]) => kernel.registers = value,
                (format::FRAME_SIZE, &[_, value]) => kernel.frame_bytes = value,
                (format::STACK_SIZE, &[_, value]) => kernel.stack_bytes = value,
                _ => {}
            }
        }
        for (id, words) in attributes(self.data(&format!(".nv.info.{name}"))?) {
            let mut parameter = |place: u32, size| kernel.parameters.push(Parameter { offset: place >> 16, size });
            match (id, &words[..]) {
                (format::PARAMETER, &[_, place, size]) => parameter(place, size >> 18),
                (format::LARGE_PARAMETER, &[_, place, size]) => parameter(place, size & 0xffff),
                (format::BARRIERS, &[count]) => kernel.barriers = count,
                (format::MAX_THREADS, &[x, y, z]) => kernel.max_threads = Some([x, y, z]),
                (format::REQUIRED_THREADS, &[x, y, z]) => kernel.required_threads = Some([x, y, z]),
                _ => {}
            }
        }
        kernel.parameters.sort_by_key(|parameter| parameter.offset);
        for bank in [1, 2] {
            let data = self.data(&format!(".nv.constant{bank}.{name}"))?;
            if !data.is_empty() {
                kernel.banks.push((bank, data.to_vec()));
            }
        }
        kernel.name = name;
        Ok(kernel)
    }

    fn variable(&self, index: SymbolIndex) -> Result<Option<Variable>> {
        let symbol = self.symbols.symbol(index)?;
        let Some(section_index) = self.symbols.symbol_section(LE, symbol, index)? else { return Ok(None) };
        let section = self.sections.section(section_index)?;
        let (offset, size) = (symbol.st_value(LE), symbol.st_size(LE));
        let storage = match self.sections.section_name(LE, section)? {
            b".nv.constant3" => Storage::Constant(offset as u32),
            b".nv.global" | b".nv.global.init" if symbol.st_other() & format::MANAGED != 0 => Storage::Managed,
            b".nv.global" | b".nv.global.init" => Storage::Global,
            _ => return Ok(None),
        };
        let range = offset..offset.saturating_add(size);
        let data = section.data(LE, self.bytes)?.get(range.start as usize..range.end as usize).unwrap_or_default();
        let used = data.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        let mut pointers = self.pointers(section_index)?;
        pointers.retain(|pointer| range.contains(&pointer.offset));
        pointers.iter_mut().for_each(|pointer| pointer.offset -= offset);
        // The file does not record a variable's alignment, so keep all that its place gives it.
        let align = 1 << (offset | section.sh_addralign(LE).max(1)).trailing_zeros().min(16);
        Ok(Some(Variable { name: self.name(index)?, storage, size, align, contents: data[..used].to_vec(), pointers }))
    }
}
