//! Machine IR: machine instructions over virtual registers.
//!
//! Every register is one word or one predicate. An operand that the hardware wants in consecutive registers is a
//! [`Tuple`] of them, and placing them side by side is the allocator's problem. The code is in SSA form, with block
//! parameters, until allocation begins.

mod liveness;
mod print;

use std::ops::{Deref, DerefMut};

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use smallvec::SmallVec;
use warpc_ir::analysis::Location;
use warpc_ir::{FuncId, GlobalId, Loc};
use warpc_sass_isa::{Arch, File, Op, Opcode, Register};

pub use liveness::Liveness;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(u32);
entity_impl!(Reg, "v");

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockId(u32);
entity_impl!(BlockId, "block");

/// One to four registers that must end up consecutive and aligned.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tuple {
    regs: [Reg; 4],
    length: u8,
}

impl FromIterator<Reg> for Tuple {
    fn from_iter<I: IntoIterator<Item = Reg>>(regs: I) -> Tuple {
        let mut tuple = Tuple::default();
        for reg in regs {
            tuple.regs[usize::from(tuple.length)] = reg;
            tuple.length += 1;
        }
        tuple
    }
}

impl Deref for Tuple {
    type Target = [Reg];
    fn deref(&self) -> &[Reg] {
        &self.regs[..self.length.into()]
    }
}

impl DerefMut for Tuple {
    fn deref_mut(&mut self) -> &mut [Reg] {
        &mut self.regs[..self.length.into()]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Virtual(Tuple),
    Physical(Register),
    Immediate(u32),
    /// Two words that do not fit an instruction, low first. They reach it through uniform registers.
    WideImmediate(u32, u32),
    Constant {
        bank: u8,
        offset: u16,
    },
    /// An offset from the stack pointer of the caller.
    AboveFrame(u32),
    /// The address of a shared variable, which outside a kernel is known only once the code is linked into one.
    SharedAddress(GlobalId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operand {
    pub kind: Kind,
    pub negate: bool,
    pub absolute: bool,
    pub part: u8,
}

impl From<Reg> for Operand {
    fn from(reg: Reg) -> Operand {
        Operand::from(Tuple::from_iter([reg]))
    }
}

impl From<Tuple> for Operand {
    fn from(tuple: Tuple) -> Operand {
        Operand::new(Kind::Virtual(tuple))
    }
}

impl Operand {
    pub const ZERO: Operand = Operand::physical(Register::zero(File::General));
    pub const TRUE: Operand = Operand::physical(Register::zero(File::Predicate));
    pub const FALSE: Operand = Operand::TRUE.negated();

    pub const fn new(kind: Kind) -> Operand {
        Operand { kind, negate: false, absolute: false, part: 0 }
    }

    pub const fn physical(register: Register) -> Operand {
        Operand::new(Kind::Physical(register))
    }

    /// A number in a field of its own.
    pub const fn immediate(bits: u32) -> Operand {
        Operand::new(Kind::Immediate(bits))
    }

    /// A number as a source, for which zero has a register.
    pub const fn number(bits: u32) -> Operand {
        if bits == 0 { Operand::ZERO } else { Operand::immediate(bits) }
    }

    pub const fn constant(bank: u8, offset: u16) -> Operand {
        Operand::new(Kind::Constant { bank, offset })
    }

    pub const fn negated(self) -> Operand {
        Operand { negate: !self.negate, ..self }
    }

    pub const fn negated_if(self, negate: bool) -> Operand {
        Operand { negate: self.negate != negate, ..self }
    }

    /// Without its modifiers.
    pub const fn plain(self) -> Operand {
        Operand::new(self.kind)
    }

    pub fn as_number(self) -> Option<u32> {
        match self.kind {
            Kind::Immediate(bits) => Some(bits),
            _ => (self == Operand::ZERO).then_some(0),
        }
    }

    pub fn is_register(self) -> bool {
        matches!(self.kind, Kind::Virtual(_) | Kind::Physical(_))
    }

    pub fn regs(&self) -> &[Reg] {
        match &self.kind {
            Kind::Virtual(tuple) => tuple,
            _ => &[],
        }
    }

    pub fn regs_mut(&mut self) -> &mut [Reg] {
        match &mut self.kind {
            Kind::Virtual(tuple) => tuple,
            _ => &mut [],
        }
    }

    /// The register, if the operand is exactly one.
    pub fn reg(&self) -> Option<Reg> {
        match self.regs() {
            &[reg] => Some(reg),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    Function(FuncId),
    /// The first source is the function's offset in the kernel's code.
    Indirect,
    /// One of the driver's, whose address lies at this offset of the address bank.
    System(u16),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    Machine(Op),
    /// Every result takes the value of its source, all at once.
    Copy,
    /// Defines the return address and the arguments of a device function.
    Enter,
    Call(Callee),
    /// Takes the return address and the results.
    Return,
    /// A warp operation that lanes may join from other instructions, which must all use the same registers. The last
    /// source is the mask of lanes. See [`COLLECTIVE_SCRATCH`](crate::target::COLLECTIVE_SCRATCH) for its results.
    Collective {
        op: Op,
        is_whole_warp: bool,
    },
}

/// What keeps an instruction in its place, besides its operands.
#[derive(Clone, Copy, Debug)]
pub enum Effect {
    None,
    /// `None` is anywhere in shared memory.
    Reads(Option<Location>),
    Writes(Location),
    /// Writes, and is observable too.
    Updates(Location),
    /// Stays in order with other instructions that are observable or fences.
    Observable,
    /// Nothing that touches memory crosses it either.
    Fence,
    /// Nothing at all crosses it.
    Wall,
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub action: Action,
    /// [`Operand::TRUE`], or the predicate without which the instruction does nothing.
    pub guard: Operand,
    pub results: SmallVec<[Operand; 2]>,
    pub sources: SmallVec<[Operand; 5]>,
    /// What the first result holds when the guard is false. Otherwise it is undefined then.
    pub otherwise: Option<Tuple>,
    pub effect: Effect,
    pub loc: Loc,
    /// The instruction's number when allocation began, for its checker. The allocator's own code has none.
    pub origin: Option<u32>,
}

impl Inst {
    pub fn new(action: Action, results: &[Operand], sources: &[Operand]) -> Inst {
        let (results, sources) = (SmallVec::from_slice(results), SmallVec::from_slice(sources));
        Inst {
            action,
            guard: Operand::TRUE,
            results,
            sources,
            otherwise: None,
            effect: Effect::None,
            loc: Loc::NONE,
            origin: None,
        }
    }

    pub fn machine(op: impl Into<Op>, results: &[Operand], sources: &[Operand]) -> Inst {
        Inst::new(Action::Machine(op.into()), results, sources)
    }

    /// Copies one word or one predicate.
    pub fn copy(file: File, to: Operand, from: Operand) -> Inst {
        match file {
            File::Predicate => {
                Inst::machine(Opcode::Plop3, &[to], &[from, Operand::TRUE, Operand::TRUE, Operand::immediate(0x80)])
            }
            _ => Inst::machine(Opcode::Mov, &[to], &[from]),
        }
    }

    pub fn op(&self) -> Option<Op> {
        match self.action {
            Action::Machine(op) | Action::Collective { op, .. } => Some(op),
            _ => None,
        }
    }

    pub fn is(&self, opcode: Opcode) -> bool {
        matches!(self.action, Action::Machine(op) if op.opcode == opcode)
    }

    pub fn is_guarded(&self) -> bool {
        self.guard != Operand::TRUE
    }

    /// Whether the instruction may go when nothing uses its results.
    pub fn is_removable(&self) -> bool {
        matches!(self.effect, Effect::None | Effect::Reads(_))
    }

    /// The literal that the instruction puts in a register, if that is all it does.
    pub fn literal(&self) -> Option<Operand> {
        let is_literal = |source: &Operand| !source.is_register() || *source == Operand::ZERO;
        self.sources.first().copied().filter(|source| self.is(Opcode::Mov) && !self.is_guarded() && is_literal(source))
    }

    pub fn defs(&self) -> impl Iterator<Item = Reg> + '_ {
        self.results.iter().flat_map(Operand::regs).copied()
    }

    pub fn uses(&self) -> impl Iterator<Item = Reg> + '_ {
        let kept = self.otherwise.as_deref().unwrap_or_default();
        self.sources.iter().flat_map(Operand::regs).chain(self.guard.regs()).chain(kept).copied()
    }

    pub fn map_uses(&mut self, mut map: impl FnMut(Reg) -> Reg) {
        let kept = self.otherwise.as_deref_mut().unwrap_or_default();
        for reg in self.sources.iter_mut().flat_map(Operand::regs_mut).chain(self.guard.regs_mut()).chain(kept) {
            *reg = map(*reg);
        }
    }

    pub fn map_defs(&mut self, mut map: impl FnMut(Reg) -> Reg) {
        self.results.iter_mut().flat_map(Operand::regs_mut).for_each(|reg| *reg = map(*reg));
    }
}

#[derive(Clone, Debug)]
pub struct Edge {
    pub block: BlockId,
    /// One word or predicate for each parameter.
    pub args: Vec<Operand>,
    /// The convergence barriers that lanes on this edge will never reach, one bit each.
    pub breaks: u16,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub params: Vec<Reg>,
    pub insts: Vec<Inst>,
    /// With two edges, the first is taken when `condition` holds. With none, the last instruction does not continue.
    pub edges: SmallVec<[Edge; 2]>,
    pub condition: Option<Operand>,
    /// The source of the branch.
    pub loc: Loc,
    /// The convergence barrier at which lanes wait for each other on entry.
    pub joins: Option<u8>,
    /// The convergence barriers that the lanes here sign up for on leaving, each with the block that joins it.
    pub forks: SmallVec<[(u8, BlockId); 1]>,
    /// Other lanes of the warp get a turn on entry, since these may be waiting for them.
    pub yields: bool,
    /// About how often the block runs for each run of the function.
    pub frequency: f32,
}

impl Block {
    /// The registers that the condition and the edges use.
    pub fn exit_uses(&self) -> impl Iterator<Item = Reg> + '_ {
        let args = self.edges.iter().flat_map(|edge| &edge.args);
        self.condition.iter().chain(args).flat_map(Operand::regs).copied()
    }

    pub fn map_exit_uses(&mut self, mut map: impl FnMut(Reg) -> Reg) {
        let args = self.edges.iter_mut().flat_map(|edge| &mut edge.args);
        self.condition.iter_mut().chain(args).flat_map(Operand::regs_mut).for_each(|reg| *reg = map(*reg));
    }
}

#[derive(Clone, Copy, Debug)]
pub struct RegData {
    pub file: File,
    /// The source that computes the value, for reports of spills.
    pub loc: Loc,
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub arch: Arch,
    pub name: String,
    pub loc: Loc,
    pub is_kernel: bool,
    pub regs: PrimaryMap<Reg, RegData>,
    pub blocks: PrimaryMap<BlockId, Block>,
    /// The order of the blocks in memory. The first is the entry.
    pub layout: Vec<BlockId>,
    /// The stack in use so far: arguments for callees, then variables, then spills.
    pub frame_bytes: u32,
    /// One more than the highest number of a block barrier.
    pub barriers: u32,
}

impl Function {
    pub fn new_reg(&mut self, file: File, loc: Loc) -> Reg {
        self.regs.push(RegData { file, loc })
    }

    /// A new register for a copy of `reg`.
    pub fn twin(&mut self, reg: Reg) -> Reg {
        self.regs.push(self.regs[reg])
    }

    pub fn file(&self, reg: Reg) -> File {
        self.regs[reg].file
    }

    pub fn ordered_blocks(&self) -> impl DoubleEndedIterator<Item = (BlockId, &Block)> {
        self.layout.iter().map(|&id| (id, &self.blocks[id]))
    }

    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.ordered_blocks().flat_map(|(_, block)| &block.insts)
    }

    pub fn use_counts(&self) -> SecondaryMap<Reg, u32> {
        let mut counts = SecondaryMap::new();
        counts.resize(self.regs.len());
        for (_, block) in self.ordered_blocks() {
            block.insts.iter().flat_map(Inst::uses).chain(block.exit_uses()).for_each(|reg| counts[reg] += 1);
        }
        counts
    }

    /// Reserves stack space, and gives its offset.
    pub fn reserve(&mut self, bytes: u32, align: u32) -> u32 {
        let offset = self.frame_bytes.next_multiple_of(align);
        self.frame_bytes = offset + bytes;
        offset
    }
}
