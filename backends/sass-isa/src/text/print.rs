//! Instructions and cubins as text.

use std::fmt::{self, Display, Formatter, Write};

use half::{bf16, f16};
use rustc_hash::FxHashSet;

use crate::arch::Arch;
use crate::cubin::{Cubin, Kernel, Storage, Variable};
use crate::instruction::{Control, File, Instruction, Op, Operand, Register, Value};
use crate::table::{Adjust, Field, Place, Style, special_register_name};

const BYTES_IN_A_LINE: usize = 32;

impl Display for Register {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(self.file.prefix())?;
        match self.file {
            _ if !self.is_zero() => write!(out, "{}", self.index),
            File::Predicate | File::UniformPredicate => out.write_char('T'),
            _ => out.write_char('Z'),
        }
    }
}

impl Display for Op {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{}{}", if self.uniform { "U" } else { "" }, self.row().name)?;
        self.modifiers().try_for_each(|modifier| write!(out, ".{modifier}"))
    }
}

impl Display for Control {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{{stall={}{}", self.stall, if self.yields { " yield" } else { "" })?;
        for (name, scoreboard) in [("write", self.write), ("read", self.read)] {
            scoreboard.map_or(Ok(()), |scoreboard| write!(out, " {name}={scoreboard}"))?;
        }
        let mut separator = " wait=";
        for scoreboard in (0..Control::SCOREBOARDS).filter(|scoreboard| self.wait >> scoreboard & 1 == 1) {
            write!(out, "{separator}{scoreboard}")?;
            separator = ",";
        }
        out.write_char('}')
    }
}

/// Prints the instruction without its control code, as the latest architecture that has it spells it.
impl Display for Instruction {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        self.write(out, Arch::default())
    }
}

impl Instruction {
    /// The instruction without its control code, as `arch` spells it.
    pub fn spelled(&self, arch: Arch) -> impl Display {
        fmt::from_fn(move |out| self.write(out, arch))
    }

    fn write_mnemonic(&self, out: &mut Formatter, arch: Arch) -> fmt::Result {
        let (row, Some(choices)) = (self.op.opcode.row_on(arch), self.op.choices_on(arch)) else {
            return write!(out, "{}", self.op);
        };
        write!(out, "{}{}", if self.op.uniform { "U" } else { "" }, row.name)?;
        let chosen = row.groups.iter().zip(choices).map(|(group, choice)| group.name_of(choice));
        chosen.filter(|name| !name.is_empty()).try_for_each(|name| write!(out, ".{name}"))
    }

    fn write(&self, out: &mut Formatter, arch: Arch) -> fmt::Result {
        if let (true, Some(register)) = (self.is_guarded(), self.guard.as_register()) {
            write!(out, "@{}{register} ", if self.guard.negate { "!" } else { "" })?;
        }
        self.write_mnemonic(out, arch)?;
        let items: Vec<(&Field, Operand)> =
            self.op.opcode.row_on(arch).fields().zip(self.operands.iter().copied()).collect();
        let is_optional = |&&(field, _): &&(&Field, Operand)| field.style == Style::Optional;
        let mut separator = " ";
        for (index, &(field, operand)) in items.iter().enumerate() {
            match field.style {
                Style::InAddress | Style::Descriptor | Style::ConstantIndex => continue,
                Style::Optional => {
                    let mut run = items[index..].iter().take_while(is_optional);
                    if run.all(|(field, operand)| *operand == field.default(self.op.uniform)) {
                        continue;
                    }
                }
                Style::Appended => separator = " ",
                _ => {}
            }
            out.write_str(separator)?;
            separator = ", ";
            match field.style {
                Style::Address | Style::WideAddress => write_address(out, self.op, &items[index..])?,
                _ => {
                    let next = items.get(index + 1).filter(|(next, _)| next.style == Style::ConstantIndex);
                    self.write_operand(out, field, operand, next.and_then(|(_, index)| index.as_register()))?;
                }
            }
        }
        Ok(())
    }

    fn write_operand(
        &self,
        out: &mut Formatter,
        field: &Field,
        operand: Operand,
        index: Option<Register>,
    ) -> fmt::Result {
        if operand.negate {
            out.write_char(match field.adjust {
                Adjust::Not => '!',
                Adjust::Complement => '~',
                _ => '-',
            })?;
        }
        let bar = if operand.absolute { "|" } else { "" };
        out.write_str(bar)?;
        match (operand.value, index.filter(|index| !index.is_zero())) {
            (Value::Register(register), _) => write!(out, "{register}")?,
            (Value::Immediate(bits), _) => write_immediate(out, self.op, field, bits)?,
            (Value::Constant { bank, offset }, None) => write!(out, "c[{bank:#x}][{offset:#x}]")?,
            (Value::Constant { bank, offset }, Some(index)) => write!(out, "c[{bank:#x}][{index}+{offset:#x}]")?,
            (Value::Target(target), _) => write!(out, "`(.L_{target:x})")?,
        }
        out.write_str(bar)?;
        if field.port().is_some_and(|port| self.control.reuse >> port & 1 == 1) {
            out.write_str(".reuse")?;
        }
        match field.style {
            Style::Suffixed(suffix) => write!(out, ".{suffix}"),
            _ if operand.part == 0 => Ok(()),
            _ => write!(out, ".{}", field.part_names(self.op).get(usize::from(operand.part)).unwrap_or(&"?")),
        }
    }
}

/// Prints a finite number in decimal, and any other as its bits, since a NaN's payload matters.
fn write_float(out: &mut Formatter, number: impl fmt::Debug, is_finite: bool, bits: u32) -> fmt::Result {
    if is_finite { write!(out, "{number:?}") } else { write!(out, "{bits:#x}") }
}

fn write_immediate(out: &mut Formatter, op: Op, field: &Field, bits: u32) -> fmt::Result {
    match field.style {
        Style::Float => write_float(out, f32::from_bits(bits), f32::from_bits(bits).is_finite(), bits),
        Style::Double => {
            let number = f64::from_bits(u64::from(bits) << 32);
            write_float(out, number, number.is_finite(), bits)
        }
        Style::Halves => {
            let widen =
                |half| if op.has("BF16_V2") { bf16::from_bits(half).to_f32() } else { f16::from_bits(half).to_f32() };
            let (high, low) = (widen((bits >> 16) as u16), widen(bits as u16));
            write_float(out, high, high.is_finite(), bits >> 16)?;
            out.write_str(", ")?;
            write_float(out, low, low.is_finite(), bits & 0xffff)
        }
        Style::Named(names) if (bits as usize) < names.len() => out.write_str(names[bits as usize]),
        Style::SpecialRegister => match special_register_name(bits) {
            Some(name) => out.write_str(name),
            None => write!(out, "SR{bits}"),
        },
        Style::Scoreboard => write!(out, "SB{bits}"),
        _ if (-0x10_0000..0).contains(&(bits as i32)) && !matches!(field.place, Place::Unsigned(..)) => {
            write!(out, "-{:#x}", bits.wrapping_neg())
        }
        _ => write!(out, "{bits:#x}"),
    }
}

fn write_address(out: &mut Formatter, op: Op, items: &[(&Field, Operand)]) -> fmt::Result {
    let belongs = |(field, _): &&(&Field, Operand)| matches!(field.style, Style::InAddress | Style::Descriptor);
    let (base_field, base) = items[0];
    let mut terms = Vec::new();
    if let Some(register) = base.as_register().filter(|_| base != base_field.default(false)) {
        let part = base_field.part_names(op).get(usize::from(base.part)).copied().unwrap_or("?");
        let suffix = if base_field.style == Style::WideAddress { "64" } else { part };
        terms.push(format!("{register}{}{suffix}", if suffix.is_empty() { "" } else { "." }));
    }
    for (field, operand) in items[1..].iter().take_while(belongs) {
        match operand.value {
            _ if matches!(field.place, Place::Nowhere(_)) => {}
            Value::Register(register) if field.style == Style::Descriptor => write!(out, "desc[{register}]")?,
            Value::Register(register) => terms.push(register.to_string()),
            Value::Immediate(offset) if (offset as i32) < 0 => terms.push(format!("-{:#x}", offset.wrapping_neg())),
            Value::Immediate(offset @ 1..) => terms.push(format!("{offset:#x}")),
            _ => {}
        }
    }
    write!(out, "[{}]", if terms.is_empty() { "RZ".to_owned() } else { terms.join("+") })
}

/// A kernel's code, with labels and control codes. A word that the table does not know appears as `.word`.
pub fn listing(arch: Arch, kernel: &Kernel) -> String {
    let decoded: Vec<_> =
        kernel.words().map(|(address, word)| (address, word, crate::decode(arch, word, address))).collect();
    let targets: FxHashSet<u32> =
        decoded.iter().filter_map(|(_, _, instruction)| instruction.as_ref()?.target()).collect();
    let mut text = String::new();
    for (address, word, instruction) in decoded {
        if targets.contains(&address) {
            text += &format!(".L_{address:x}:\n");
        }
        let _ = match instruction {
            Some(instruction) => {
                let indent = if instruction.is_guarded() { "" } else { "    " };
                let spelled = format!("{indent}{}", instruction.spelled(arch));
                writeln!(text, "  /*{address:04x}*/ {spelled:<60} {} ;", instruction.control)
            }
            None => writeln!(text, "  /*{address:04x}*/     .word {word:#034x}"),
        };
    }
    text
}

/// The whole cubin as text that [`assemble`](super::assemble) reads.
pub fn disassemble(cubin: &Cubin) -> String {
    let mut lines = vec![format!(".version {}", super::VERSION), format!(".target {}", cubin.arch)];
    for variable in &cubin.variables {
        describe_variable(&mut lines, variable);
    }
    if !cubin.addresses.is_empty() {
        lines.push(String::new());
    }
    lines.extend(cubin.addresses.iter().map(|symbol| format!(".address \"{symbol}\"")));
    for kernel in &cubin.kernels {
        describe_kernel(&mut lines, kernel);
        lines.push(listing(cubin.arch, kernel).trim_end().to_owned());
    }
    lines.join("\n") + "\n"
}

fn describe_bytes(lines: &mut Vec<String>, bytes: &[u8]) {
    for chunk in bytes.chunks(BYTES_IN_A_LINE) {
        let digits: String = chunk.iter().map(|byte| format!("{byte:02x}")).collect();
        lines.push(format!("  .bytes \"{digits}\""));
    }
}

fn describe_variable(lines: &mut Vec<String>, variable: &Variable) {
    let Variable { name, size, align, .. } = variable;
    lines.push(match variable.storage {
        Storage::Global => format!("\n.global \"{name}\" {size} {align}"),
        Storage::Managed => format!("\n.managed \"{name}\" {size} {align}"),
        Storage::Constant(offset) => format!("\n.constant \"{name}\" {size} {align} {offset:#x}"),
    });
    describe_bytes(lines, &variable.contents);
    for pointer in &variable.pointers {
        lines.push(format!("  .pointer \"{}\" {} {}", pointer.symbol, pointer.offset, pointer.addend));
    }
}

fn describe_kernel(lines: &mut Vec<String>, kernel: &Kernel) {
    lines.push(format!("\n.kernel \"{}\"", kernel.name));
    lines.extend(kernel.parameters.iter().map(|parameter| format!("  .param {} {}", parameter.offset, parameter.size)));
    let sizes = [
        ("registers", kernel.registers),
        ("barriers", kernel.barriers),
        ("shared", kernel.shared_bytes),
        ("frame", kernel.frame_bytes),
        ("stack", kernel.stack_bytes),
    ];
    lines.extend(sizes.iter().filter(|(_, value)| *value > 0).map(|(name, value)| format!("  .{name} {value}")));
    for (name, threads) in [("max_threads", kernel.max_threads), ("required_threads", kernel.required_threads)] {
        lines.extend(threads.map(|[x, y, z]| format!("  .{name} {x} {y} {z}")));
    }
    for (bank, bytes) in &kernel.banks {
        lines.push(format!("  .bank {bank}"));
        describe_bytes(lines, bytes);
    }
}
