//! Brings constants to their instructions through uniform registers.
//!
//! A warp has one set of these, even while its lanes are on different paths. So they are written in only two ways. A
//! kernel *pins* its busiest constants once, on entry. Any other is loaded just before use, and counts as lost at the
//! next point where other lanes may run.

use rustc_hash::FxHashMap;
use warpc_sass_isa::table::{Field, Words};
use warpc_sass_isa::{Arch, File, Instruction, Opcode, Operand, Register, Value};

use crate::mir::{Function, Kind};
use crate::target;

/// The pairs that serve in turn for constants that are not pinned.
const TEMPORARIES: [u8; 4] = [6, 8, 10, 12];
const FIRST_PINNED: u8 = 14;
const LAST_PINNED: u8 = 60;

/// What a pair of uniform registers is to hold: an aligned pair of constants or a wide immediate, and which of its
/// words matter, one bit each.
#[derive(Clone, Copy)]
struct Contents {
    pair: Kind,
    words: u8,
}

impl Contents {
    fn of(kind: Kind, words: u8) -> Option<Contents> {
        match kind {
            Kind::Constant { bank, offset } => Some(Contents {
                pair: Kind::Constant { bank, offset: offset & !7 },
                words: (2 * words - 1) << (offset / 4 % 2),
            }),
            Kind::WideImmediate(..) => Some(Contents { pair: kind, words: 3 }),
            _ => None,
        }
    }

    fn load(self, first: u8, out: &mut Vec<Instruction>) {
        let register = |word: u8| [Operand::register(Register::new(File::Uniform, first + word))];
        match self.pair {
            Kind::Constant { bank, offset } => {
                let word = u8::from(self.words == 2);
                let source = Operand::new(Value::Constant { bank, offset: offset + 4 * u16::from(word) });
                out.push(Instruction::new(
                    Opcode::Uldc.with(if self.words == 3 { "64" } else { "" }),
                    &register(word),
                    &[source],
                ));
            }
            Kind::WideImmediate(low, high) => {
                let moves = (0..).zip([low, high]);
                out.extend(
                    moves.map(|(word, bits)| {
                        Instruction::new(Opcode::Umov, &register(word), &[Operand::immediate(bits)])
                    }),
                );
            }
            _ => {}
        }
    }
}

/// How many words an arithmetic source takes. Other fields give `None`.
pub fn words(field: &Field) -> Option<u8> {
    field.port().map(|_| if matches!(field.words, Words::Fixed(2)) { 2 } else { 1 })
}

pub struct Constants {
    pinned: Vec<(Contents, u8)>,
    temporaries: [Option<Contents>; TEMPORARIES.len()],
    next_temporary: usize,
}

impl Constants {
    /// A pair for one instruction to pass a value to the next.
    pub const SCRATCH: Register = Register::new(File::Uniform, 4);

    pub fn new(function: &Function, makes_calls: bool) -> Constants {
        let mut wanted: Vec<(Contents, f32)> = Vec::new();
        let mut indices = FxHashMap::default();
        for (id, block) in function.ordered_blocks().filter(|_| function.is_kernel) {
            // A constant that one later block uses once may never be needed.
            let weight = if id == function.layout[0] { 1.5 } else { block.frequency };
            let sources = block
                .insts
                .iter()
                .filter_map(|inst| Some(inst.op()?.row().sources.iter().zip(&inst.sources)))
                .flatten();
            // Older architectures name the constant bank directly.
            let is_direct = |kind| function.arch < Arch::Sm90 && matches!(kind, Kind::Constant { .. });
            for (field, source) in sources.filter(|(_, source)| !is_direct(source.kind)) {
                let Some(contents) = words(field).and_then(|words| Contents::of(source.kind, words)) else { continue };
                let index = *indices.entry(contents.pair).or_insert_with(|| {
                    wanted.push((contents, 0.0));
                    wanted.len() - 1
                });
                wanted[index].0.words |= contents.words;
                wanted[index].1 += weight;
            }
        }
        wanted.sort_by(|a, b| b.1.total_cmp(&a.1));
        let first = if makes_calls { target::DESCRIPTOR.index } else { FIRST_PINNED };
        let pairs = (first..=LAST_PINNED).step_by(2).filter(|&index| index != target::DESCRIPTOR.index);
        let pinned =
            wanted.into_iter().filter(|(_, weight)| *weight > 1.0).map(|(contents, _)| contents).zip(pairs).collect();
        Constants { pinned, temporaries: Default::default(), next_temporary: 0 }
    }

    pub fn load_pinned(&self, out: &mut Vec<Instruction>) {
        self.pinned.iter().for_each(|&(contents, first)| contents.load(first, out));
    }

    pub fn forget(&mut self) {
        self.temporaries = Default::default();
    }

    fn find(&self, wanted: Contents) -> Option<u8> {
        let temporaries =
            self.temporaries.iter().zip(TEMPORARIES).filter_map(|(contents, first)| Some(((*contents)?, first)));
        let mut held = self.pinned.iter().copied().chain(temporaries);
        held.find(|(held, _)| held.pair == wanted.pair && wanted.words & !held.words == 0).map(|(_, first)| first)
    }

    /// Whether a word is in the constant bank alone.
    pub fn needs_load(&self, kind: Kind) -> bool {
        Contents::of(kind, 1).is_some_and(|contents| self.find(contents).is_none())
    }

    /// How the next instruction can name a constant. Any load that this takes is added to `out`.
    pub fn reach(&mut self, kind: Kind, words: u8, out: &mut Vec<Instruction>) -> Value {
        let Some(contents) = Contents::of(kind, words) else { return Value::Immediate(0) };
        let first = self.find(contents).unwrap_or_else(|| {
            self.next_temporary = (self.next_temporary + 1) % TEMPORARIES.len();
            self.temporaries[self.next_temporary] = Some(contents);
            contents.load(TEMPORARIES[self.next_temporary], out);
            TEMPORARIES[self.next_temporary]
        });
        Value::Register(Register::new(File::Uniform, first + u8::from(contents.words == 2)))
    }
}
