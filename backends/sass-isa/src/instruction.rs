//! One machine instruction, as the encoder, decoder, printer and parser all see it.

use smallvec::SmallVec;

use crate::arch::Arch;
use crate::table::{Field, Opcode, Row, Unit};

/// Every instruction takes this many bytes.
pub const INSTRUCTION_BYTES: u32 = 16;

/// A register file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum File {
    General,
    Predicate,
    Uniform,
    UniformPredicate,
    /// Convergence barriers, for `BSSY` and `BSYNC`.
    Barrier,
}

impl File {
    /// The index that reads as zero (or true) and drops what is written to it.
    pub const fn zero_index(self) -> u8 {
        match self {
            File::General => 255,
            File::Uniform => 63,
            File::Predicate | File::UniformPredicate => 7,
            File::Barrier => 16,
        }
    }

    pub const fn prefix(self) -> &'static str {
        match self {
            File::General => "R",
            File::Predicate => "P",
            File::Uniform => "UR",
            File::UniformPredicate => "UP",
            File::Barrier => "B",
        }
    }

    pub const fn is_predicate(self) -> bool {
        matches!(self, File::Predicate | File::UniformPredicate)
    }

    /// The file that the uniform datapath uses in place of this one.
    pub const fn uniform(self) -> File {
        match self {
            File::General => File::Uniform,
            File::Predicate => File::UniformPredicate,
            other => other,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Register {
    pub file: File,
    pub index: u8,
}

impl Register {
    /// How many values [`Register::number`] can take.
    pub const COUNT: usize = 352;

    pub const fn new(file: File, index: u8) -> Register {
        Register { file, index }
    }

    pub const fn zero(file: File) -> Register {
        Register { file, index: file.zero_index() }
    }

    pub const fn is_zero(self) -> bool {
        self.index == self.file.zero_index()
    }

    /// The register that lies `distance` further on in the same file. The zero register stays itself.
    pub const fn offset(self, distance: u8) -> Register {
        if self.is_zero() { self } else { Register { file: self.file, index: self.index.saturating_add(distance) } }
    }

    /// A dense number across all files, for tables.
    pub const fn number(self) -> usize {
        let (first, mask) = match self.file {
            File::General => (0, 255),
            File::Uniform => (256, 63),
            File::Predicate => (320, 7),
            File::UniformPredicate => (328, 7),
            File::Barrier => (336, 15),
        };
        first + (self.index & mask) as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Register(Register),
    /// The bits of a number. A double keeps its upper half only.
    Immediate(u32),
    Constant {
        bank: u8,
        offset: u16,
    },
    /// A byte offset from the start of the kernel's code.
    Target(u32),
}

/// Which halves (or which byte) of a register an instruction reads.
pub mod part {
    pub const WHOLE: u8 = 0;
    pub const LOW_TWICE: u8 = 2;
    pub const HIGH_TWICE: u8 = 3;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operand {
    pub value: Value,
    /// Minus for numbers, complement in a carry chain, "not" for predicates.
    pub negate: bool,
    pub absolute: bool,
    /// See [`part`].
    pub part: u8,
}

impl Operand {
    pub const TRUE: Operand = Operand::register(Register::zero(File::Predicate));

    pub const fn new(value: Value) -> Operand {
        Operand { value, negate: false, absolute: false, part: part::WHOLE }
    }

    pub const fn register(register: Register) -> Operand {
        Operand::new(Value::Register(register))
    }

    pub const fn immediate(bits: u32) -> Operand {
        Operand::new(Value::Immediate(bits))
    }

    pub const fn negated(self) -> Operand {
        Operand { negate: !self.negate, ..self }
    }

    pub const fn as_register(self) -> Option<Register> {
        match self.value {
            Value::Register(register) => Some(register),
            _ => None,
        }
    }
}

/// The most modifier groups that a row may have.
pub const MAX_GROUPS: usize = 8;

/// An opcode with its modifiers, such as `LDG.E.64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Op {
    pub opcode: Opcode,
    /// Runs on the uniform datapath: `UIADD3` rather than `IADD3`.
    pub uniform: bool,
    /// The encoded value of each of the row's modifier groups.
    pub(crate) choices: [u8; MAX_GROUPS],
    /// Set when [`Op::with`] was given a name that the row lacks. The encoder refuses such an operation.
    pub(crate) unknown_modifier: bool,
}

impl From<Opcode> for Op {
    fn from(opcode: Opcode) -> Op {
        let mut choices = [0; MAX_GROUPS];
        for (choice, group) in choices.iter_mut().zip(opcode.row().groups) {
            *choice = group.choices[0].1;
        }
        Op { opcode, uniform: false, choices, unknown_modifier: false }
    }
}

impl Opcode {
    pub fn is_texture(self) -> bool {
        use Opcode::{Tex, TexBindless, TexChannels, Tld, TldBindless, TldChannels};
        matches!(self, Tex | TexBindless | TexChannels | Tld | TldBindless | TldChannels)
    }

    pub fn exists_on(self, arch: Arch) -> bool {
        self.row().archs.contains(arch)
    }

    /// This opcode with one modifier chosen.
    pub fn with(self, modifier: &str) -> Op {
        Op::from(self).with(modifier)
    }
}

impl Op {
    pub fn row(self) -> &'static Row {
        self.opcode.row()
    }

    pub fn unit(self) -> Unit {
        if self.uniform { Unit::Uniform } else { self.row().unit }
    }

    /// Whether the architecture has the instruction with these modifiers.
    pub fn exists_on(self, arch: Arch) -> bool {
        self.choices_on(arch).is_some()
    }

    /// Chooses a modifier by name. The empty name changes nothing.
    pub fn with(mut self, modifier: &str) -> Op {
        if modifier.is_empty() {
            return self;
        }
        for (index, group) in self.row().groups.iter().enumerate() {
            if let Some(&(_, value)) = group.choices.iter().find(|(name, _)| *name == modifier) {
                self.choices[index] = value;
                return self;
            }
        }
        self.unknown_modifier = true;
        self
    }

    /// Chooses a modifier in one group, where two groups know the same name.
    pub fn with_in(mut self, group: usize, modifier: &str) -> Op {
        match self.row().groups[group].choices.iter().find(|(name, _)| *name == modifier) {
            Some(&(_, value)) => self.choices[group] = value,
            None => self.unknown_modifier = true,
        }
        self
    }

    pub fn with_if(self, wanted: bool, modifier: &str) -> Op {
        if wanted { self.with(modifier) } else { self }
    }

    /// The name chosen in one of the row's groups.
    pub fn modifier(self, group: usize) -> &'static str {
        self.row().groups[group].name_of(self.choices[group])
    }

    pub fn modifiers(self) -> impl Iterator<Item = &'static str> {
        (0..self.row().groups.len()).map(move |group| self.modifier(group)).filter(|name| !name.is_empty())
    }

    pub fn has(self, modifier: &str) -> bool {
        self.modifiers().any(|name| name == modifier)
    }
}

/// What the hardware needs to be told about timing, since it does not track dependencies itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Control {
    /// Cycles until the warp's next instruction may issue.
    pub stall: u8,
    /// Prefer another warp for the next cycle. Stalls above [`Control::LONGEST_KEPT_STALL`] need it.
    pub yields: bool,
    /// The scoreboard that counts this instruction until its results are written.
    pub write: Option<u8>,
    /// The scoreboard that counts this instruction until its sources are read.
    pub read: Option<u8>,
    /// The scoreboards that must reach zero before this instruction issues, one bit each.
    pub wait: u8,
    /// The source ports whose registers stay in the operand cache, one bit each.
    pub reuse: u8,
}

impl Control {
    pub const SCOREBOARDS: u8 = 6;
    pub const LONGEST_STALL: u8 = 15;
    pub const LONGEST_KEPT_STALL: u8 = 11;

    /// The bit of a scoreboard in [`Control::wait`], if there is one.
    pub(crate) fn mask_of(scoreboard: Option<u8>) -> u8 {
        scoreboard.map_or(0, |scoreboard| 1 << scoreboard)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub op: Op,
    pub guard: Operand,
    /// One for each of the row's fields: results first, then sources.
    pub operands: SmallVec<[Operand; 8]>,
    pub control: Control,
}

/// One register that an instruction reads or writes.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub register: Register,
    pub written: bool,
    /// The operand's index, or `None` for the guard.
    pub operand: Option<u8>,
    /// The register's place in a tuple.
    pub word: u8,
}

impl Access {
    /// Only general registers can be read late. The others are read as the instruction issues.
    pub(crate) fn reads_general(&self) -> bool {
        !self.written && self.register.file == File::General
    }
}

impl Instruction {
    /// An unguarded instruction. Operands that are left out at the end of either list take their defaults.
    pub fn new(op: impl Into<Op>, results: &[Operand], sources: &[Operand]) -> Instruction {
        let op = op.into();
        let row = op.row();
        let default = |field: &Field| field.default(op.uniform);
        let mut operands = SmallVec::from_slice(results);
        operands.extend(row.results.iter().skip(results.len()).map(default));
        operands.extend_from_slice(sources);
        operands.extend(row.sources.iter().skip(sources.len()).map(default));
        Instruction {
            op,
            guard: Operand::register(Register::zero(Self::guard_file(op))),
            operands,
            control: Control::default(),
        }
    }

    pub(crate) fn guard_file(op: Op) -> File {
        let on_uniform_path = op.uniform || matches!(op.opcode, Opcode::Umov | Opcode::Uldc | Opcode::S2ur);
        if on_uniform_path { File::UniformPredicate } else { File::Predicate }
    }

    pub fn is_guarded(&self) -> bool {
        self.guard.negate || self.guard.as_register().is_some_and(|register| !register.is_zero())
    }

    pub fn results(&self) -> &[Operand] {
        &self.operands[..self.op.row().results.len()]
    }

    pub fn sources(&self) -> &[Operand] {
        &self.operands[self.op.row().results.len()..]
    }

    pub fn target(&self) -> Option<u32> {
        self.operands.iter().find_map(|operand| match operand.value {
            Value::Target(offset) => Some(offset),
            _ => None,
        })
    }

    /// The [accesses](Instruction::accesses) that control codes must protect. Convergence barriers need none.
    pub fn tracked_accesses(&self) -> SmallVec<[Access; 12]> {
        let mut accesses = self.accesses();
        accesses.retain(|access| access.register.file != File::Barrier);
        accesses
    }

    /// Every register that the instruction reads or writes, tuples spelled out.
    pub fn accesses(&self) -> SmallVec<[Access; 12]> {
        let mut accesses = SmallVec::new();
        if let Some(register) = self.guard.as_register().filter(|register| !register.is_zero()) {
            accesses.push(Access { register, written: false, operand: None, word: 0 });
        }
        let row = self.op.row();
        for (index, (field, operand)) in row.fields().zip(&self.operands).enumerate() {
            let Some(first) = operand.as_register().filter(|register| !register.is_zero()) else { continue };
            let (written, operand) = (index < row.results.len(), Some(index as u8));
            for word in 0..field.words(self) {
                accesses.push(Access { register: first.offset(word), written, operand, word });
            }
        }
        // These two name a set of predicates by a mask.
        if matches!(self.op.opcode, Opcode::P2r | Opcode::R2p) {
            let mask = match self.operands.last().map(|operand| operand.value) {
                Some(Value::Immediate(mask)) => mask,
                _ => u32::MAX,
            };
            for index in (0..7).filter(|index| mask >> index & 1 == 1) {
                let register = Register::new(File::Predicate, index);
                accesses.push(Access { register, written: self.op.opcode == Opcode::R2p, operand: Some(0), word: 0 });
            }
        }
        accesses
    }
}
