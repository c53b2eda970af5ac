//! Finds the row of the table that a parsed statement spells.

use half::{bf16, f16};
use smallvec::SmallVec;

use super::syntax::{Argument, Atom, Statement};
use crate::arch::Arch;
use crate::instruction::{Control, File, Instruction, Op, Operand, Register, Value};
use crate::table::{Choices, Field, Opcode, Place, Style, special_register};

/// nvdisasm names an `IMAD` after what its operands make it do. The bits are the same.
const IMAD_ALIASES: [&str; 3] = ["IMAD.MOV", "IMAD.SHL", "IMAD.IADD"];

pub(super) type Labels<'a> = &'a dyn Fn(&str) -> Option<u32>;

pub(super) fn resolve(arch: Arch, statement: &Statement, address: u32, labels: Labels) -> Result<Instruction, String> {
    let mnemonic = match IMAD_ALIASES.iter().find_map(|alias| statement.mnemonic.strip_prefix(alias)) {
        Some(rest) => format!("IMAD{rest}"),
        None => statement.mnemonic.to_owned(),
    };
    for argument in &statement.arguments {
        if let Argument::Label(label) = argument {
            labels(label).ok_or_else(|| format!("there is no label `{label}`"))?;
        }
    }
    let control = statement.control.as_deref().map(control).transpose()?.unwrap_or_default();
    let mut problem = format!("`{}` is not an instruction that warpc knows", statement.mnemonic);
    let mut refusal = None;
    for op in Opcode::ALL.iter().filter_map(|&opcode| spell(arch, opcode, &mnemonic)) {
        problem = format!("`{}` does not take these operands", statement.mnemonic);
        let mut matcher = Matcher { op, labels, operands: SmallVec::new(), reuse: 0 };
        let fields: Vec<&Field> = op.opcode.row_on(arch).fields().collect();
        if matcher.fields(&fields, &statement.arguments).is_none() {
            continue;
        }
        let guard = match statement.guard {
            Some(atom) => {
                let register = register(atom.text).ok_or_else(|| format!("`{}` is not a predicate", atom.text))?;
                Operand { negate: atom.negate, ..Operand::register(register) }
            }
            None => Operand::register(Register::zero(Instruction::guard_file(op))),
        };
        let control = Control { reuse: matcher.reuse, ..control };
        let instruction = Instruction { op, guard, operands: matcher.operands, control };
        match crate::encode(arch, &instruction, address) {
            Ok(_) => return Ok(instruction),
            Err(reason) => refusal = refusal.or(Some(reason)),
        }
    }
    Err(refusal.map_or(problem, |reason| format!("`{}` cannot be encoded: {reason}", statement.mnemonic)))
}

fn control(settings: &[(&str, Vec<&str>)]) -> Result<Control, String> {
    let mut control = Control::default();
    for (name, values) in settings {
        let numbers: Option<Vec<u8>> = values.iter().map(|value| value.parse().ok()).collect();
        match (*name, numbers.as_deref()) {
            ("stall", Some(&[stall])) => control.stall = stall,
            ("yield", Some([])) => control.yields = true,
            ("write", Some(&[scoreboard])) => control.write = Some(scoreboard),
            ("read", Some(&[scoreboard])) => control.read = Some(scoreboard),
            ("wait", Some(list)) if list.iter().all(|&scoreboard| scoreboard < Control::SCOREBOARDS) => {
                control.wait = list.iter().fold(0, |mask, scoreboard| mask | 1 << scoreboard);
            }
            _ => {
                return Err(format!(
                    "bad `{name}`; a control code looks like {{stall=4 yield write=0 read=1 wait=2,3}}"
                ));
            }
        }
    }
    Ok(control)
}

/// The operation of this row that a mnemonic names, if any.
fn spell(arch: Arch, opcode: Opcode, mnemonic: &str) -> Option<Op> {
    let (row, mut choices) = (opcode.row_on(arch), Choices::default());
    let op = Op { uniform: row.has_uniform_twin && mnemonic.starts_with('U'), ..Op::from(opcode) };
    let mut rest = mnemonic[usize::from(op.uniform)..].strip_prefix(row.name)?;
    for (group, choice) in row.groups.iter().zip(&mut choices) {
        let after = |name: &str| match name {
            "" => Some(rest),
            _ => rest.strip_prefix('.')?.strip_prefix(name).filter(|rest| rest.is_empty() || rest.starts_with('.')),
        };
        let matches = group.choices.iter().filter_map(|&(name, value)| Some((after(name)?, value)));
        (rest, *choice) = matches.min_by_key(|(rest, _)| rest.len())?;
    }
    op.with_choices_on(arch, choices).filter(|_| rest.is_empty())
}

fn register(text: &str) -> Option<Register> {
    let files = [File::General, File::Predicate, File::Uniform, File::UniformPredicate, File::Barrier];
    files.into_iter().find_map(|file| match text.strip_prefix(file.prefix())? {
        "T" if file.is_predicate() => Some(Register::zero(file)),
        "Z" if !file.is_predicate() => Some(Register::zero(file)),
        digits => {
            digits.parse().ok().filter(|&index| index < file.zero_index()).map(|index| Register::new(file, index))
        }
    })
}

pub(super) fn integer(atom: &Atom) -> Option<i64> {
    let magnitude = match atom.text.strip_prefix("0x") {
        Some(digits) => i64::from_str_radix(digits, 16).ok()?,
        None => atom.text.parse().ok()?,
    };
    Some(if atom.negate { -magnitude } else { magnitude })
}

fn word(atom: &Atom) -> Option<u32> {
    integer(atom).filter(|value| (i64::from(i32::MIN)..=i64::from(u32::MAX)).contains(value)).map(|value| value as u32)
}

/// A float is written in decimal, or as its bits in hexadecimal.
fn float(atom: &Atom, bits_of: impl Fn(f64) -> Option<u32>) -> Option<u32> {
    if atom.text.starts_with("0x") {
        return word(atom);
    }
    let magnitude: f64 = atom.text.parse().ok()?;
    bits_of(if atom.negate { -magnitude } else { magnitude })
}

struct Matcher<'a> {
    op: Op,
    labels: Labels<'a>,
    operands: SmallVec<[Operand; 8]>,
    reuse: u8,
}

impl Matcher<'_> {
    /// Matches all fields with all arguments. It goes back and leaves out an optional field if the rest do not match.
    fn fields(&mut self, fields: &[&Field], arguments: &[Argument]) -> Option<()> {
        let Some(&field) = fields.first() else { return arguments.is_empty().then_some(()) };
        let matched = self.operands.len();
        if let Some(used) = self.field(fields, arguments)
            && self.fields(&fields[self.operands.len() - matched..], &arguments[used..]).is_some()
        {
            return Some(());
        }
        self.operands.truncate(matched);
        if field.style != Style::Optional {
            return None;
        }
        self.operands.push(field.default(self.op.uniform));
        self.fields(&fields[1..], arguments)
    }

    /// Matches the first field, and those that belong to it. Returns the number of arguments used.
    fn field(&mut self, fields: &[&Field], arguments: &[Argument]) -> Option<usize> {
        let field = fields[0];
        let is_address = matches!(field.style, Style::Address | Style::WideAddress);
        match arguments {
            [Argument::Bracketed { head, selector, terms }, ..] if is_address => {
                self.address(fields, head.text, selector, terms)?;
            }
            _ if is_address => return None,
            [Argument::Bracketed { head, selector, terms }, ..] if head.text == "c" => {
                self.constant(fields, head, selector, terms)?;
            }
            [Argument::Label(label), ..] => self.operands.push(Operand::new(Value::Target((self.labels)(label)?))),
            [Argument::Atom(high), Argument::Atom(low), ..]
                if field.style == Style::Halves && self.half(high).is_some() =>
            {
                self.operands.push(Operand::immediate(self.half(high)? << 16 | self.half(low)?));
                return Some(2);
            }
            [Argument::Atom(atom), ..] => {
                let operand = self.register(field, atom).or_else(|| immediate(field, atom).map(Operand::immediate))?;
                self.operands.push(operand);
            }
            _ => return None,
        }
        Some(1)
    }

    fn half(&self, atom: &Atom) -> Option<u32> {
        let is_brain = self.op.has("BF16_V2");
        let bits = |number| if is_brain { bf16::from_f64(number).to_bits() } else { f16::from_f64(number).to_bits() };
        float(atom, |number| Some(bits(number).into())).filter(|&bits| bits <= 0xffff)
    }

    fn register(&mut self, field: &Field, atom: &Atom) -> Option<Operand> {
        let mut words = atom.text.split('.').chain(atom.suffix.split('.')).filter(|word| !word.is_empty());
        let register = register(words.next()?)?;
        if register.file.is_predicate() != field.file(false)?.is_predicate() {
            return None;
        }
        let mut operand = Operand { negate: atom.negate, absolute: atom.absolute, ..Operand::register(register) };
        for word in words {
            match field.style {
                _ if word == "reuse" => self.reuse |= 1 << field.port()?,
                Style::Suffixed(suffix) if suffix == word => {}
                _ => operand.part = field.part_names(self.op).iter().position(|name| *name == word)? as u8,
            }
        }
        Some(operand)
    }

    fn constant(&mut self, fields: &[&Field], head: &Atom, bank: &str, terms: &[Atom]) -> Option<()> {
        let (index, offset) = match terms {
            [only] if register(only.text).is_some() => (register(only.text), 0),
            [only] => (None, integer(only)?),
            [index, offset] => (Some(register(index.text)?), integer(offset)?),
            _ => return None,
        };
        let bank = integer(&Atom { text: bank, ..Atom::default() })?.try_into().ok()?;
        let offset = u16::try_from(offset).ok().or(i16::try_from(offset).ok().map(|offset| offset as u16))?;
        let value = Value::Constant { bank, offset };
        self.operands.push(Operand { value, negate: head.negate, absolute: head.absolute, part: 0 });
        match fields.get(1).filter(|next| next.style == Style::ConstantIndex) {
            Some(next) => self.operands.push(index.map_or(next.default(false), Operand::register)),
            None if index.is_some() => return None,
            None => {}
        }
        Some(())
    }

    fn address(&mut self, fields: &[&Field], head: &str, descriptor: &str, terms: &[Atom]) -> Option<()> {
        let mut terms = terms.iter().peekable();
        let mut has_descriptor = false;
        let inner = fields[1..].iter().take_while(|field| matches!(field.style, Style::InAddress | Style::Descriptor));
        for field in fields[..1].iter().chain(inner) {
            let named = |atom: &Atom| register(atom.text.split('.').next()?);
            let operand = match field.file(false) {
                _ if matches!(field.place, Place::Nowhere(_)) => field.default(false),
                _ if field.style == Style::Descriptor => {
                    has_descriptor = true;
                    Operand::register(register(descriptor)?)
                }
                Some(file) => match terms.next_if(|atom| named(atom).is_some_and(|register| register.file == file)) {
                    Some(term) => {
                        let suffix = term.text.split_once('.').map_or("", |(_, suffix)| suffix);
                        let part = field.part_names(self.op).iter().position(|name| *name == suffix);
                        let part = part.or((suffix == "64").then_some(0))? as u8;
                        Operand { part, ..Operand::register(named(term)?) }
                    }
                    None if file == File::General => field.default(false),
                    // An address without a uniform register belongs to another row.
                    None => return None,
                },
                None => Operand::immediate(terms.next().map_or(Some(0), word)?),
            };
            self.operands.push(operand);
        }
        let expected_head = if has_descriptor { "desc" } else { "" };
        (terms.next().is_none() && head == expected_head).then_some(())
    }
}

fn immediate(field: &Field, atom: &Atom) -> Option<u32> {
    if matches!(field.place, Place::Register(..) | Place::A) {
        return None;
    }
    match field.style {
        Style::Float => float(atom, |number| Some((number as f32).to_bits())),
        Style::Double => {
            float(atom, |number| (number.to_bits() as u32 == 0).then_some((number.to_bits() >> 32) as u32))
        }
        Style::Halves => None,
        Style::Named(names) => names.iter().position(|name| *name == atom.text).map(|index| index as u32),
        Style::SpecialRegister => special_register(atom.text).or_else(|| atom.text.strip_prefix("SR")?.parse().ok()),
        Style::Scoreboard => atom.text.strip_prefix("SB")?.parse().ok(),
        _ => word(atom),
    }
}
