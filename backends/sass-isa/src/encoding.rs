//! Instructions to 128-bit words and back, as the table directs.

use std::sync::OnceLock;

use smallvec::SmallVec;

use crate::arch::Arch;
use crate::instruction::{Control, File, INSTRUCTION_BYTES, Instruction, Op, Operand, Register, Value};
use crate::table::{Adjust, Choices, Field, Form, Opcode, Place, Row, misuses_zero};

const FORM_AT: u8 = 9;
const GUARD_AT: u8 = 12;
const UNIFORM_OPCODE: u128 = 0x80;
const NAMES_UNIFORM_REGISTER: u8 = 91;

// The fields of the control code.
const STALL_AT: u8 = 105;
const KEEPS_TURN_AT: u8 = 109;
const WRITE_SCOREBOARD_AT: u8 = 110;
const READ_SCOREBOARD_AT: u8 = 113;
const WAIT_AT: u8 = 116;
const REUSE_AT: u8 = 122;
const NO_SCOREBOARD: u8 = 7;

/// Why an instruction has no encoding.
pub type Refusal = &'static str;

#[derive(Clone, Copy)]
struct Word(u128);

impl Word {
    fn get(self, at: u8, bits: u8) -> u64 {
        (self.0 >> at & ((1 << bits) - 1)) as u64
    }

    fn get_signed(self, at: u8, bits: u8) -> i64 {
        (self.get(at, bits) as i64) << (64 - bits) >> (64 - bits)
    }

    fn flag(self, at: Option<u8>) -> bool {
        at.is_some_and(|at| self.get(at, 1) == 1)
    }

    fn put(&mut self, at: u8, bits: u8, value: impl Into<u64>) -> Result<(), Refusal> {
        let value = u128::from(value.into());
        if value >> bits != 0 {
            return Err("a value is too wide for its field");
        }
        self.0 |= value << at;
        Ok(())
    }

    fn put_signed(&mut self, at: u8, bits: u8, value: i64) -> Result<(), Refusal> {
        if value << (64 - bits) >> (64 - bits) != value {
            return Err("an offset is too wide for its field");
        }
        self.put(at, bits, value as u64 & (u64::MAX >> (64 - bits)))
    }

    fn put_flag(&mut self, at: Option<u8>, set: bool) -> Result<(), Refusal> {
        match at {
            Some(at) => self.put(at, 1, set),
            None if set => Err("an operand has a modifier that the instruction lacks"),
            None => Ok(()),
        }
    }
}

/// A field's place once the form is known, with the bits that adjust it.
struct Slot {
    place: Place,
    negate: Option<u8>,
    absolute: Option<u8>,
    /// Position and width.
    part: Option<(u8, u8)>,
}

fn slot(arch: Arch, field: &Field, form: Form, uniform: bool) -> Slot {
    let c_is_flexible = matches!(form, Form::ImmediateC | Form::ConstantC | Form::UniformC);
    let file = field.file(uniform).unwrap_or(File::General);
    let middle = match form {
        Form::Registers => Place::Register(file, 32),
        Form::ImmediateB | Form::ImmediateC => Place::Unsigned(32, 32),
        Form::ConstantB | Form::ConstantC => Place::Constant,
        Form::UniformB | Form::UniformC => Place::Register(File::Uniform, 32),
    };
    let (place, [negate, absolute, part]) = match (field.place, c_is_flexible) {
        (Place::A, _) => (Place::Register(file, 24), [72, 73, 74]),
        (Place::B, false) | (Place::C, true) | (Place::BOrC, _) => (middle, [63, 62, 60]),
        (Place::B | Place::C, _) if field.adjust == Adjust::SignAndHalves => (Place::Register(file, 64), [84, 83, 81]),
        (Place::B | Place::C, _) => (Place::Register(file, 64), [75, 74, 0]),
        (Place::Register(File::Uniform, at), _) => (field.place, [at + 6, 0, 0]),
        (Place::Register(_, at), _) => (Place::Register(file, at), [at + 3, 0, 0]),
        (Place::EitherPredicate(at, _), _) => (field.place, [at + 3, 0, 0]),
        (Place::BranchTarget, _) if arch < Arch::Sm90 => (Place::WordTarget(48), [0; 3]),
        (other, _) => (other, [0; 3]),
    };
    let adjust = if matches!(place, Place::Unsigned(..)) { Adjust::Nothing } else { field.adjust };
    match adjust {
        Adjust::Scale => return Slot { place, negate: None, absolute: None, part: Some((78, 2)) },
        Adjust::Part => return Slot { place, negate: None, absolute: None, part: Some((part, 2)) },
        Adjust::Width(at) => return Slot { place, negate: None, absolute: None, part: Some((at, 1)) },
        _ => {}
    }
    let has_part = matches!(adjust, Adjust::SignAndHalves | Adjust::SignAndPart);
    Slot {
        place,
        negate: (adjust != Adjust::Nothing).then_some(negate),
        absolute: (has_part || adjust == Adjust::Sign).then_some(absolute),
        part: has_part.then_some((part, 2)),
    }
}

fn index_bits(file: File) -> u8 {
    match file {
        File::General => 8,
        File::Uniform => 6,
        File::Predicate | File::UniformPredicate => 3,
        File::Barrier => 4,
    }
}

/// The form that an instruction's flexible sources call for.
fn form_of(instruction: &Instruction) -> Result<Form, Refusal> {
    let row = instruction.op.row();
    let mut form = Form::Registers;
    for (field, operand) in row.sources.iter().zip(instruction.sources()) {
        let [immediate, constant, uniform] = match field.place {
            Place::B => [Form::ImmediateB, Form::ConstantB, Form::UniformB],
            Place::C | Place::BOrC => [Form::ImmediateC, Form::ConstantC, Form::UniformC],
            _ => continue,
        };
        form = match operand.value {
            Value::Immediate(_) => immediate,
            Value::Constant { .. } => constant,
            Value::Register(register) if register.file == File::Uniform && !instruction.op.uniform => uniform,
            _ => continue,
        };
    }
    let exists = match (instruction.op.opcode, form) {
        (Opcode::Umov, _) => matches!(form, Form::ImmediateB | Form::UniformB),
        (Opcode::Prmt, Form::ImmediateC) => !instruction.op.uniform,
        (_, Form::ConstantB | Form::ConstantC) if instruction.op.uniform => false,
        _ => row.forms == 0 || row.allows(form),
    };
    if exists { Ok(form) } else { Err("the instruction cannot take such a source there") }
}

/// The bits that a row fixes, adjusted for the uniform datapath.
fn fixed_bits(row: &Row, uniform: bool) -> u128 {
    let bits = row.bits;
    if !uniform {
        return bits;
    }
    // An unused third source holds the zero register, whose index differs between the files.
    let bits = if bits >> 64 & 255 == 255 { bits & !(0xc0 << 64) } else { bits };
    bits | UNIFORM_OPCODE | u128::from(row.forms != 0) << NAMES_UNIFORM_REGISTER
}

/// Encodes the instruction that will sit at byte offset `address`.
pub fn encode(arch: Arch, instruction: &Instruction, address: u32) -> Result<u128, Refusal> {
    let op = instruction.op;
    let row = op.opcode.row_on(arch);
    if op.unknown_modifier || (op.uniform && !row.has_uniform_twin) {
        return Err("the instruction has no such modifier");
    }
    let choices = op.choices_on(arch).ok_or("the architecture has no such instruction")?;
    if instruction.operands.len() != row.results.len() + row.sources.len() {
        return Err("the number of operands is wrong");
    }
    if misuses_zero(arch, instruction) {
        return Err("the instruction cannot take the zero register there");
    }
    let mut word = Word(fixed_bits(row, op.uniform));
    let form = form_of(instruction)?;
    if row.forms != 0 {
        word.put(FORM_AT, 3, form as u8)?;
        word.put(NAMES_UNIFORM_REGISTER, 1, matches!(form, Form::UniformB | Form::UniformC))?;
    }
    for (group, choice) in row.groups.iter().zip(choices) {
        for (index, &position) in group.positions.iter().enumerate() {
            word.put(position, 1, choice >> index & 1)?;
        }
    }
    put_operand(&mut word, &guard_slot(op), instruction.guard, address)?;
    for (field, &operand) in row.fields().zip(&instruction.operands) {
        let alignment = field.words(instruction).next_power_of_two();
        if operand.as_register().is_some_and(|register| !register.is_zero() && register.index % alignment != 0) {
            return Err("a register tuple is not aligned");
        }
        put_operand(&mut word, &slot(arch, field, form, op.uniform), operand, address)?;
    }
    put_control(&mut word, instruction.control)?;
    Ok(word.0)
}

fn guard_slot(op: Op) -> Slot {
    let place = Place::Register(Instruction::guard_file(op), GUARD_AT);
    Slot { place, negate: Some(GUARD_AT + 3), absolute: None, part: None }
}

fn put_operand(word: &mut Word, slot: &Slot, operand: Operand, address: u32) -> Result<(), Refusal> {
    let distance = |target: u32| i64::from(target) - i64::from(address) - i64::from(INSTRUCTION_BYTES);
    match (slot.place, operand.value) {
        (Place::Register(file, at), Value::Register(register)) if register.file == file => {
            word.put(at, index_bits(file), register.index)?;
        }
        (Place::EitherPredicate(at, uniform_at), Value::Register(register)) if register.file.is_predicate() => {
            word.put(at, 3, register.index)?;
            word.put(uniform_at, 1, register.file == File::UniformPredicate)?;
        }
        (Place::Nowhere(_), Value::Register(_)) => {}
        (Place::Unsigned(at, bits), Value::Immediate(value)) => word.put(at, bits, value)?,
        (Place::Signed(at, bits), Value::Immediate(value)) => word.put_signed(at, bits, (value as i32).into())?,
        (Place::PredicateTable, Value::Immediate(table)) => {
            word.put(64, 3, table & 7)?;
            word.put(72, 5, table >> 3)?;
        }
        (Place::Constant, Value::Constant { bank, offset }) => {
            word.put(38, 16, offset)?;
            word.put(54, 5, bank)?;
        }
        (Place::BranchTarget, Value::Target(target)) => {
            word.put(16, 8, (distance(target) >> 2) as u8)?;
            word.put_signed(34, 48, distance(target) >> 10)?;
        }
        (Place::WordTarget(bits), Value::Target(target)) => word.put_signed(34, bits, distance(target) >> 2)?,
        (Place::ReturnTarget, Value::Target(target)) => word.put_signed(24, 58, distance(target))?,
        _ => return Err("an operand is of the wrong kind"),
    }
    word.put_flag(slot.negate, operand.negate)?;
    word.put_flag(slot.absolute, operand.absolute)?;
    match slot.part {
        Some((at, bits)) => word.put(at, bits, operand.part),
        None => word.put_flag(None, operand.part != 0),
    }
}

fn put_control(word: &mut Word, control: Control) -> Result<(), Refusal> {
    if control.stall > Control::LONGEST_KEPT_STALL && !control.yields {
        return Err("a stall of 12 cycles or more must yield");
    }
    if [control.write, control.read].iter().flatten().any(|&scoreboard| scoreboard >= Control::SCOREBOARDS) {
        return Err("there are only six scoreboards");
    }
    word.put(STALL_AT, 4, control.stall)?;
    word.put(KEEPS_TURN_AT, 1, !control.yields)?;
    word.put(WRITE_SCOREBOARD_AT, 3, control.write.unwrap_or(NO_SCOREBOARD))?;
    word.put(READ_SCOREBOARD_AT, 3, control.read.unwrap_or(NO_SCOREBOARD))?;
    word.put(WAIT_AT, 6, control.wait)?;
    word.put(REUSE_AT, 4, control.reuse)
}

/// The operations that might have each value of the low nine opcode bits.
fn candidates(arch: Arch) -> Vec<Vec<Op>> {
    let mut candidates = vec![Vec::new(); 1 << FORM_AT];
    for &opcode in Opcode::ALL.iter().filter(|opcode| opcode.exists_on(arch)) {
        let plain = Op::from(opcode);
        let twin = opcode.row().has_uniform_twin.then_some(Op { uniform: true, ..plain });
        for op in [plain].into_iter().chain(twin) {
            candidates[Word(fixed_bits(opcode.row_on(arch), op.uniform)).get(0, FORM_AT) as usize].push(op);
        }
    }
    candidates
}

/// Decodes the word at byte offset `address`. Gives nothing unless the table explains every bit of it.
pub fn decode(arch: Arch, word: u128, address: u32) -> Option<Instruction> {
    static CANDIDATES: [OnceLock<Vec<Vec<Op>>>; Arch::ALL.len()] = [const { OnceLock::new() }; _];
    let by_opcode = CANDIDATES[arch as usize].get_or_init(|| candidates(arch));
    by_opcode[Word(word).get(0, FORM_AT) as usize]
        .iter()
        .filter_map(|&op| decode_as(arch, op, Word(word), address))
        .find(|instruction| encode(arch, instruction, address) == Ok(word))
}

fn decode_as(arch: Arch, op: Op, word: Word, address: u32) -> Option<Instruction> {
    let (row, mut choices) = (op.opcode.row_on(arch), Choices::default());
    for (group, choice) in row.groups.iter().zip(&mut choices) {
        *choice = group.positions.iter().rev().fold(0, |value, &position| value << 1 | word.get(position, 1) as u8);
    }
    let op = op.with_choices_on(arch, choices)?;
    let form = match word.get(FORM_AT, 3) {
        2 => Form::ImmediateC,
        3 => Form::ConstantC,
        4 => Form::ImmediateB,
        5 => Form::ConstantB,
        6 => Form::UniformB,
        7 => Form::UniformC,
        _ => Form::Registers,
    };
    let operands: Option<SmallVec<_>> =
        row.fields().map(|field| get_operand(word, &slot(arch, field, form, op.uniform), address)).collect();
    let guard = get_operand(word, &guard_slot(op), address)?;
    Some(Instruction { op, guard, operands: operands?, control: get_control(word) })
}

fn get_control(word: Word) -> Control {
    let scoreboard = |at| Some(word.get(at, 3) as u8).filter(|&scoreboard| scoreboard != NO_SCOREBOARD);
    Control {
        stall: word.get(STALL_AT, 4) as u8,
        yields: word.get(KEEPS_TURN_AT, 1) == 0,
        write: scoreboard(WRITE_SCOREBOARD_AT),
        read: scoreboard(READ_SCOREBOARD_AT),
        wait: word.get(WAIT_AT, 6) as u8,
        reuse: word.get(REUSE_AT, 4) as u8,
    }
}

fn get_operand(word: Word, slot: &Slot, address: u32) -> Option<Operand> {
    let target = |distance: i64| {
        let next = i64::from(address) + i64::from(INSTRUCTION_BYTES);
        u32::try_from(next.checked_add(distance)?).ok().map(Value::Target)
    };
    let register = |file, at| Value::Register(Register::new(file, word.get(at, index_bits(file)) as u8));
    let value = match slot.place {
        Place::Register(file, at) => register(file, at),
        Place::EitherPredicate(at, uniform_at) if word.flag(Some(uniform_at)) => register(File::UniformPredicate, at),
        Place::EitherPredicate(at, _) => register(File::Predicate, at),
        Place::Unsigned(at, bits) => Value::Immediate(word.get(at, bits) as u32),
        Place::Signed(at, bits) => Value::Immediate(word.get_signed(at, bits) as u32),
        Place::PredicateTable => Value::Immediate((word.get(64, 3) | word.get(72, 5) << 3) as u32),
        Place::Constant => Value::Constant { bank: word.get(54, 5) as u8, offset: word.get(38, 16) as u16 },
        Place::BranchTarget => target(word.get_signed(34, 48) << 10 | (word.get(16, 8) as i64) << 2)?,
        Place::Nowhere(file) => Value::Register(Register::zero(file)),
        Place::WordTarget(bits) => target(word.get_signed(34, bits) << 2)?,
        Place::ReturnTarget => target(word.get_signed(24, 58))?,
        Place::A | Place::B | Place::C | Place::BOrC => return None,
    };
    let part = slot.part.map_or(0, |(at, bits)| word.get(at, bits) as u8);
    Some(Operand { value, negate: word.flag(slot.negate), absolute: word.flag(slot.absolute), part })
}
