//! Reads assembly text into a cubin.

use rustc_hash::FxHashMap;

use super::operands::{integer, resolve};
use super::syntax::{Atom, Line, Statement, parse_line};
use crate::arch::Arch;
use crate::cubin::{Cubin, Kernel, Parameter, Pointer, Storage, Variable};
use crate::instruction::{Control, File, INSTRUCTION_BYTES, Instruction};
use crate::{control, flow, hazards};

/// The largest variable that may have contents, and so takes room in the file.
const LARGEST_INITIALISED: u64 = 1 << 30;
const BANK_BYTES: u64 = 1 << 16;

/// An error or a warning, with its line counted from one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    pub line: usize,
    pub text: String,
}

#[derive(Debug)]
pub struct Assembled {
    pub cubin: Cubin,
    /// Hazards that the control codes leave open.
    pub warnings: Vec<Message>,
}

/// Parses one instruction that will sit at `address`. `labels` gives the offset of each label.
pub fn parse_instruction(
    arch: Arch,
    text: &str,
    address: u32,
    labels: &dyn Fn(&str) -> Option<u32>,
) -> Result<Instruction, String> {
    match parse_line(text)? {
        Line::Instruction(statement) => resolve(arch, &statement, address, labels),
        _ => Err("expected an instruction".to_owned()),
    }
}

enum Item<'a> {
    Statement(Statement<'a>),
    Word(u128),
}

/// The code of a kernel before its labels are known.
#[derive(Default)]
struct Body<'a> {
    items: Vec<(usize, Item<'a>)>,
    labels: FxHashMap<&'a str, u32>,
}

#[derive(Default)]
struct Assembler<'a> {
    cubin: Cubin,
    bodies: Vec<Body<'a>>,
    has_version: bool,
    has_target: bool,
    /// Whether `.bytes` continues a kernel's bank rather than a variable.
    in_bank: bool,
}

/// Assembles a whole file. Control codes that are left out are computed, and all of them are checked.
pub fn assemble(text: &str) -> Result<Assembled, Vec<Message>> {
    let mut assembler = Assembler::default();
    let mut errors = Vec::new();
    for (line, text) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
        if let Err(text) = parse_line(text).and_then(|parsed| assembler.line(line, parsed)) {
            errors.push(Message { line, text });
        }
    }
    if errors.is_empty() && (!assembler.has_version || !assembler.has_target) {
        let text = format!("the file must begin with `.version {}` and `.target sm_90`", super::VERSION);
        errors.push(Message { line: 1, text });
    }
    let mut warnings = Vec::new();
    for (kernel, body) in assembler.cubin.kernels.iter_mut().zip(&assembler.bodies) {
        if let Err(more) = finish_kernel(assembler.cubin.arch, kernel, body, &mut warnings) {
            errors.extend(more);
        }
    }
    errors.sort_by_key(|error| error.line);
    if errors.is_empty() { Ok(Assembled { cubin: assembler.cubin, warnings }) } else { Err(errors) }
}

/// Resolves the labels of a body, completes and checks its control codes, and encodes it.
fn finish_kernel(
    arch: Arch,
    kernel: &mut Kernel,
    body: &Body,
    warnings: &mut Vec<Message>,
) -> Result<(), Vec<Message>> {
    let labels = |name: &str| body.labels.get(name).copied();
    let (mut code, mut errors) = (Vec::new(), Vec::new());
    for ((line, item), address) in body.items.iter().zip((0..).step_by(INSTRUCTION_BYTES as usize)) {
        match item {
            Item::Statement(statement) => match resolve(arch, statement, address, &labels) {
                Ok(instruction) => code.push(instruction),
                Err(text) => errors.push(Message { line: *line, text }),
            },
            // An unknown word may do anything, so it is taken to do nothing.
            Item::Word(word) => code.push(crate::decode(arch, *word, address).unwrap_or_else(flow::filler)),
        }
    }
    if !errors.is_empty() {
        return Err(errors);
    }
    let is_open = |(_, item): &(usize, Item)| matches!(item, Item::Statement(Statement { control: None, .. }));
    if body.items.iter().any(is_open) {
        let given: Vec<Option<Control>> =
            body.items.iter().zip(&code).map(|(item, code)| (!is_open(item)).then_some(code.control)).collect();
        control::complete(arch, &mut code, &given);
    }
    for hazard in hazards::check(arch, &code) {
        let text = format!("{} (see line {})", hazard.describe(arch, &code), body.items[hazard.earlier].0);
        warnings.push(Message { line: body.items[hazard.later].0, text });
    }
    if kernel.registers == 0 {
        kernel.registers = flow::declared_registers(registers_used(&code));
    }
    for (index, ((line, item), instruction)) in body.items.iter().zip(&code).enumerate() {
        kernel.code.push(match item {
            Item::Word(word) => *word,
            Item::Statement(_) => crate::encode(arch, instruction, index as u32 * INSTRUCTION_BYTES)
                .map_err(|reason| vec![Message { line: *line, text: reason.to_owned() }])?,
        });
    }
    flow::close(arch, &mut kernel.code);
    Ok(())
}

/// One more than the highest general register that the code names.
fn registers_used(code: &[Instruction]) -> u32 {
    let registers = code.iter().flat_map(Instruction::accesses).map(|access| access.register);
    let general = registers.filter(|register| register.file == File::General);
    general.map(|register| u32::from(register.index) + 1).max().unwrap_or(0)
}

fn numbers<T: TryFrom<i64>, const N: usize>(atoms: &[Atom]) -> Result<[T; N], String> {
    let parsed: Option<Vec<T>> = atoms.iter().map(|atom| integer(atom)?.try_into().ok()).collect();
    parsed.and_then(|list| list.try_into().ok()).ok_or_else(|| format!("expected {N} number(s) in range"))
}

fn bytes(digits: &str) -> Option<Vec<u8>> {
    (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok()).collect()
}

impl<'a> Assembler<'a> {
    fn body(&mut self) -> Result<&mut Body<'a>, String> {
        self.bodies.last_mut().ok_or_else(|| "code must follow a `.kernel` line".to_owned())
    }

    fn line(&mut self, line: usize, parsed: Line<'a>) -> Result<(), String> {
        match parsed {
            Line::Empty => {}
            Line::Label(name) => {
                let body = self.body()?;
                if body.labels.insert(name, body.items.len() as u32 * INSTRUCTION_BYTES).is_some() {
                    return Err(format!("the label `{name}` is defined twice"));
                }
            }
            Line::Instruction(statement) => self.body()?.items.push((line, Item::Statement(statement))),
            Line::Directive(".word", arguments) => {
                let digits = arguments.first().and_then(|atom| atom.text.strip_prefix("0x"));
                let word = digits.and_then(|digits| u128::from_str_radix(digits, 16).ok());
                self.body()?.items.push((line, Item::Word(word.ok_or("expected 128 bits in hexadecimal")?)));
            }
            Line::Directive(name, arguments) => self.directive(name, &arguments)?,
        }
        Ok(())
    }

    fn directive(&mut self, directive: &str, arguments: &[Atom]) -> Result<(), String> {
        match (directive, arguments) {
            (".version", _) => {
                let [version] = numbers::<u32, 1>(arguments)?;
                if !(1..=super::VERSION).contains(&version) {
                    return Err(format!("this warpc reads assembly text up to version {}", super::VERSION));
                }
                self.has_version = true;
            }
            (".target", [target]) => {
                let arch = Arch::ALL.into_iter().find(|arch| arch.to_string() == target.text);
                self.cubin.arch = arch.ok_or_else(|| format!("the assembler knows only {}", Arch::NAMES))?;
                self.has_target = true;
            }
            (".address", [name]) => self.cubin.addresses.push(name.text.to_owned()),
            (".global", [name, rest @ ..]) => self.variable(name, Storage::Global, numbers(rest)?)?,
            (".managed", [name, rest @ ..]) => self.variable(name, Storage::Managed, numbers(rest)?)?,
            (".constant", [name, rest @ ..]) => {
                let [size, align, offset] = numbers::<u64, 3>(rest)?;
                if offset + size > BANK_BYTES {
                    return Err("the variable lies beyond the 64 KiB of its bank".to_owned());
                }
                self.variable(name, Storage::Constant(offset as u32), [size, align])?;
            }
            (".bytes", [digits]) => {
                let bytes = bytes(digits.text).ok_or("expected pairs of hexadecimal digits")?;
                match self.cubin.kernels.last_mut().and_then(|kernel| kernel.banks.last_mut()) {
                    Some((_, data)) if self.in_bank => data.extend(bytes),
                    _ => self.initialised_variable()?.contents.extend(bytes),
                }
            }
            (".pointer", [symbol, offset, addend]) => {
                let ([offset], [addend]) = (numbers::<u64, 1>(&[*offset])?, numbers(&[*addend])?);
                let variable = self.initialised_variable()?;
                if offset + 8 > variable.size {
                    return Err("the pointer lies outside its variable".to_owned());
                }
                variable.pointers.push(Pointer { offset, symbol: symbol.text.to_owned(), addend });
            }
            (".kernel", [name]) => {
                self.cubin.kernels.push(Kernel { name: name.text.to_owned(), ..Kernel::default() });
                self.bodies.push(Body::default());
            }
            _ => self.kernel_directive(directive, arguments)?,
        }
        Ok(())
    }

    fn kernel_directive(&mut self, directive: &str, arguments: &[Atom]) -> Result<(), String> {
        let unknown = || format!("`{directive}` is unknown, misplaced, or has the wrong arguments");
        let kernel = self.cubin.kernels.last_mut().ok_or_else(unknown)?;
        match directive {
            ".param" => {
                let [offset, size] = numbers::<u16, 2>(arguments)?.map(u32::from);
                kernel.parameters.push(Parameter { offset, size });
            }
            ".registers" => [kernel.registers] = numbers::<u8, 1>(arguments)?.map(u32::from),
            ".barriers" => [kernel.barriers] = numbers::<u8, 1>(arguments)?.map(u32::from),
            ".shared" => [kernel.shared_bytes] = numbers(arguments)?,
            ".frame" => [kernel.frame_bytes] = numbers(arguments)?,
            ".stack" => [kernel.stack_bytes] = numbers(arguments)?,
            ".max_threads" => kernel.max_threads = Some(numbers(arguments)?),
            ".required_threads" => kernel.required_threads = Some(numbers(arguments)?),
            ".bank" => {
                let [bank] = numbers(arguments)?;
                kernel.banks.push((bank, Vec::new()));
                self.in_bank = true;
            }
            _ => return Err(unknown()),
        }
        Ok(())
    }

    fn variable(&mut self, name: &Atom, storage: Storage, [size, align]: [u64; 2]) -> Result<(), String> {
        if !align.is_power_of_two() || align > BANK_BYTES || size >> 40 != 0 {
            return Err("expected a size below 1 TiB, then an alignment that is a power of two".to_owned());
        }
        let (name, align) = (name.text.to_owned(), align as u32);
        self.cubin.variables.push(Variable { name, storage, size, align, contents: Vec::new(), pointers: Vec::new() });
        self.in_bank = false;
        Ok(())
    }

    fn initialised_variable(&mut self) -> Result<&mut Variable, String> {
        let variable = self.cubin.variables.last_mut().filter(|variable| variable.size <= LARGEST_INITIALISED);
        variable.ok_or_else(|| "contents must follow a variable of at most 1 GiB".to_owned())
    }
}
