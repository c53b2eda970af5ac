//! The instruction table: the one description from which instructions are encoded, decoded, printed and parsed.
//!
//! This file says what a row can express, [`rows`] holds the rows, and [`older`] says where architectures differ.

#[macro_use]
mod fields;
mod older;
mod rows;
mod special;
mod validity;

pub(crate) use older::Choices;
pub use rows::Opcode;
pub use special::{special_register, special_register_name};
pub(crate) use validity::misuses_zero;

use crate::arch::Archs;
use crate::instruction::{File, Instruction, Op, Operand, Register, Value};

/// The part of the processor that runs an instruction, which decides its timing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Unit {
    /// Integer and logic operations, comparisons and selections.
    Alu,
    /// Single-precision arithmetic.
    Float,
    /// Integer multiplication, on half of the single-precision lanes.
    Multiply,
    /// Integer multiplication with a 64-bit result.
    WideMultiply,
    Half,
    /// Half-precision arithmetic on the tensor cores' pipe.
    HalfTensor,
    Double,
    Tensor,
    /// The datapath that computes once for the whole warp.
    Uniform,
    /// Moves from general registers and predicates to uniform ones.
    ToUniform,
    /// Reads of the clock and the program counter.
    Clock,
    /// Branches, convergence and barriers.
    Branch,
    /// Transcendental functions, conversions and bit counts. From here on, latency varies.
    Function,
    /// Constant loads and special registers.
    Constant,
    /// Shared memory and exchanges between lanes.
    Shared,
    /// Global, local and generic memory, and textures.
    Memory,
}

impl Unit {
    /// Whether results and source reads are tracked by scoreboards rather than by counting cycles.
    pub fn has_variable_latency(self) -> bool {
        self >= Unit::Function
    }
}

pub struct Row {
    pub name: &'static str,
    /// The opcode and all other bits that never change.
    pub bits: u128,
    pub unit: Unit,
    pub groups: &'static [Group],
    pub results: &'static [Field],
    pub sources: &'static [Field],
    /// Which encodings of the flexible sources exist, one bit for each [`Form`].
    pub forms: u8,
    /// Whether the uniform datapath has the same instruction.
    pub has_uniform_twin: bool,
    pub archs: Archs,
}

impl Row {
    pub fn fields(&self) -> impl Iterator<Item = &'static Field> + use<> {
        self.results.iter().chain(self.sources)
    }

    pub fn allows(&self, form: Form) -> bool {
        self.forms >> form as u8 & 1 == 1
    }
}

/// Modifiers that exclude each other. The first is the default.
pub struct Group {
    /// Where the value's bits go, lowest first.
    pub positions: &'static [u8],
    pub choices: &'static [(&'static str, u8)],
}

impl Group {
    pub fn name_of(&self, choice: u8) -> &'static str {
        self.choices.iter().find(|(_, value)| *value == choice).map_or("", |(name, _)| name)
    }
}

/// Arithmetic has three sources, A, B and C. Either B or C may be something other than a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Registers = 1,
    ImmediateC = 2,
    ConstantC = 3,
    ImmediateB = 4,
    ConstantB = 5,
    UniformB = 6,
    UniformC = 7,
}

/// Where an operand's bits go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Register(File, u8),
    /// The first arithmetic source: always a register.
    A,
    B,
    C,
    /// In B's place when it is a register, and in C's otherwise.
    BOrC,
    /// Position and width.
    Unsigned(u8, u8),
    Signed(u8, u8),
    /// The truth table of `PLOP3`, which is split in two.
    PredicateTable,
    /// A predicate that a bit of the instruction moves to the uniform file.
    EitherPredicate(u8, u8),
    /// A register that this architecture does without. It reads back as zero.
    Nowhere(File),
    /// A bank and an offset.
    Constant,
    BranchTarget,
    /// A distance in words, of this many bits.
    WordTarget(u8),
    ReturnTarget,
}

/// How an operand appears in text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    /// Left out when it has its default value.
    Optional,
    /// An immediate in this source is a float, the top of a double, or a pair of halves.
    Float,
    Double,
    Halves,
    /// A register with a fixed suffix, such as `.ROW`.
    Suffixed(&'static str),
    /// A number written as a word, such as a texture's `2D`.
    Named(&'static [&'static str]),
    SpecialRegister,
    Scoreboard,
    /// Opens an address. The fields that follow, while they are [`Style::InAddress`], belong to it.
    Address,
    /// The same, for an address that is marked `.64`.
    WideAddress,
    InAddress,
    /// The `desc[..]` of the address before it.
    Descriptor,
    /// The register that indexes the constant before it.
    ConstantIndex,
    /// A target that follows a register without a comma.
    Appended,
}

/// What may be done to a source on its way in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Adjust {
    Nothing,
    Negate,
    Complement,
    /// Negation and absolute value.
    Sign,
    /// The same, and a choice of halves.
    SignAndHalves,
    /// Negation and absolute value, and a choice of one half or byte.
    SignAndPart,
    /// The choice alone.
    Part,
    /// A predicate whose next bit inverts it.
    Not,
    /// An address that is multiplied by 4, 8 or 16.
    Scale,
    /// An address of one word or, if the bit at this position is set, of two.
    Width(u8),
}

#[derive(Clone, Copy)]
pub enum Words {
    Fixed(u8),
    Depends(fn(&Instruction) -> u8),
}

#[derive(Clone, Copy)]
pub struct Field {
    pub place: Place,
    pub style: Style,
    pub adjust: Adjust,
    pub words: Words,
    /// The default is false rather than true.
    pub defaults_to_false: bool,
}

impl Field {
    pub(crate) const fn new(place: Place) -> Field {
        Field { place, style: Style::Plain, adjust: Adjust::Nothing, words: Words::Fixed(1), defaults_to_false: false }
    }

    pub(crate) const fn style(self, style: Style) -> Field {
        Field { style, ..self }
    }

    pub(crate) const fn adjust(self, adjust: Adjust) -> Field {
        Field { adjust, ..self }
    }

    pub(crate) const fn pair(self) -> Field {
        Field { words: Words::Fixed(2), ..self }
    }

    pub(crate) const fn sized(self, words: fn(&Instruction) -> u8) -> Field {
        Field { words: Words::Depends(words), ..self }
    }

    pub(crate) const fn optional(self) -> Field {
        self.style(Style::Optional)
    }

    pub(crate) const fn or_false(self) -> Field {
        Field { defaults_to_false: true, ..self }
    }

    /// How many consecutive registers the operand covers.
    pub fn words(&self, instruction: &Instruction) -> u8 {
        match self.words {
            Words::Fixed(words) => words,
            Words::Depends(words) => words(instruction),
        }
    }

    /// The file of a register in this field, if it takes one.
    pub fn file(&self, uniform: bool) -> Option<File> {
        let file = match self.place {
            Place::Register(file, _) | Place::Nowhere(file) => file,
            Place::A | Place::B | Place::C | Place::BOrC => File::General,
            Place::EitherPredicate(..) => File::Predicate,
            _ => return None,
        };
        Some(if uniform { file.uniform() } else { file })
    }

    pub fn default(&self, uniform: bool) -> Operand {
        let value = match (self.file(uniform), self.place) {
            (Some(file), _) => Value::Register(Register::zero(file)),
            (_, Place::Constant) => Value::Constant { bank: 0, offset: 0 },
            (_, Place::BranchTarget | Place::WordTarget(_) | Place::ReturnTarget) => Value::Target(0),
            _ => Value::Immediate(0),
        };
        let part = u8::from(matches!(self.adjust, Adjust::Width(_)));
        Operand { negate: self.defaults_to_false, part, ..Operand::new(value) }
    }

    /// The names of the parts of a register that this field can pick, by their encoding.
    pub fn part_names(&self, op: Op) -> &'static [&'static str] {
        match self.adjust {
            Adjust::Part if op.modifier(2).ends_with('8') => &["", "B1", "B2", "B3"],
            Adjust::SignAndPart | Adjust::Part => &["", "H1"],
            Adjust::Scale => &["", "X4", "X8", "X16"],
            Adjust::Width(_) => &["U32", "64"],
            _ => &["", "F32", "H0_H0", "H1_H1"],
        }
    }

    /// The operand-cache port through which a register in this field is read.
    pub fn port(&self) -> Option<u8> {
        match self.place {
            Place::A => Some(0),
            Place::B => Some(1),
            Place::C | Place::BOrC => Some(2),
            _ => None,
        }
    }
}
