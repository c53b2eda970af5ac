//! A kernel and all that it calls, decoded into one flat list of instructions over registers.
//!
//! Lanes that have parted run in the order of their program counters, lowest first. Each block stands before its
//! successors and each loop's blocks stand together, so that order alone brings the lanes together again.

mod claims;
mod decode;
mod fast;
mod layout;
mod order;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use warpc_ir::{Access, FuncId, Loc, Meaning, Op, Type};

pub use self::claims::Claim;
pub use self::decode::{Placement, decode};
pub use self::fast::{Fast, FastOp};
pub use self::layout::{Layout, Object};
use crate::Kind;
use crate::run::Bank;

/// Generic addresses of shared and local memory, and of functions, are these plus an offset.
pub const SHARED_WINDOW: u64 = 0x2000_0000_0000;
pub const LOCAL_WINDOW: u64 = 0x2001_0000_0000;
const FUNCTION_WINDOW: u64 = 0x2002_0000_0000;

pub fn function_address(id: FuncId) -> u64 {
    FUNCTION_WINDOW + 16 * u64::from(id.as_u32())
}

/// A register of the current call's frame, or an entry of the pool of constants. 64-bit types have their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operand {
    pub index: u32,
    pub ty: Type,
}

impl Operand {
    pub const POOLED: u32 = 1 << 31;

    pub fn is_wide(self) -> bool {
        self.ty.bits() == 64
    }

    /// The same register, read as another type that it can hold.
    pub fn as_type(self, ty: Type) -> Operand {
        Operand { ty, ..self }
    }
}

pub type Operands = SmallVec<[Operand; 4]>;

#[derive(Clone, Copy)]
pub struct Move {
    pub to: Operand,
    pub from: Operand,
}

pub struct Edge {
    pub target: u32,
    /// In an order in which none overwrites what a later one reads.
    pub moves: Vec<Move>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SystemCall {
    Printf,
    AssertFail,
    Malloc,
    Free,
}

impl SystemCall {
    /// In the order of their names in [`warpc_ir::SYSTEM_CALLS`].
    pub const ALL: [SystemCall; 4] = [SystemCall::Printf, SystemCall::AssertFail, SystemCall::Malloc, SystemCall::Free];

    fn parameter_count(self) -> usize {
        match self {
            SystemCall::Printf => 2,
            SystemCall::AssertFail => 5,
            SystemCall::Malloc | SystemCall::Free => 1,
        }
    }
}

#[derive(Clone, Copy)]
pub enum Callee {
    /// An index into [`Code::functions`].
    Function(u32),
    System(SystemCall),
}

pub enum Action {
    /// Has a [`Fast`] form, or else is evaluated lane by lane with the IR's own definition.
    Scalar,
    /// The address of something this far into the call's local memory.
    SlotAddress(u32),
    /// A load, store or atomic, at this offset from its address operand.
    Memory(Access, u64),
    /// Depends on the thread's place, on other lanes, or on the layout of memory.
    Machine,
    Call(Callee),
    CallIndirect,
    Jump(Edge),
    Branch([Edge; 2]),
    /// Stands after a loop's last block, and goes back to its header. A stateless loop carries no value from one
    /// iteration to the next and stores nothing, so it ends only if another thread changes what it reads.
    Repeat {
        header: u32,
        is_stateless: bool,
    },
    Return,
    Exit,
    Trap,
    Unreachable,
    /// Stops the launch if an analysis was wrong.
    Claim(Box<Claim>),

    // The rest are for machine code.
    /// Leaves out the lanes whose operand is false, until the `Unguard` at `end`.
    Guard {
        end: u32,
    },
    Unguard,
    /// The lanes whose operand is false part from the others, and go on with the next machine instruction.
    Skip(Edge),
    /// Sets the first operand, a uniform register, to what the first running lane has in the second.
    Broadcast,
    /// Jumps to a byte offset in the machine code.
    JumpTo,
    Yield,
    /// Takes the lanes whose second operand is true out of a convergence barrier.
    Break,
    /// Waits at a convergence barrier.
    Converge,
    /// Waits until the lanes of a mask have come to this very instruction.
    WarpSync,
    /// Tells the referee that the machine instruction of this index issues.
    Issue(u32),
    Refuse(Kind, String),
}

impl Action {
    /// How to run an operation that is neither an access nor a call.
    pub fn computing(op: Op) -> Action {
        match op {
            Op::Fence(..) | Op::ToGeneric(_) | Op::FromGeneric(_) | Op::InSpace(_) => Action::Machine,
            Op::Intrinsic(it) if matches!(it.info().meaning, Meaning::Machine | Meaning::Mma(_)) => Action::Machine,
            _ => Action::Scalar,
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Action::Jump(edge) | Action::Skip(edge) => std::slice::from_mut(edge),
            Action::Branch(edges) => edges,
            _ => &mut [],
        }
    }
}

pub struct Instruction {
    pub action: Action,
    /// Terminators have none.
    pub op: Option<Op>,
    pub args: Operands,
    pub results: Operands,
    pub loc: Loc,
    /// A bit operation that feeds another, or that inserts a bit-field: it may carry unwritten bits along.
    pub only_moves_bits: bool,
}

impl Instruction {
    /// One that is no operation of the IR's.
    pub fn control(action: Action, args: &[Operand], loc: Loc) -> Instruction {
        Instruction { action, op: None, args: args.into(), results: Operands::new(), loc, only_moves_bits: false }
    }
}

/// A stretch of a launch's parameter memory.
#[derive(Clone, Copy)]
pub struct Parameter {
    pub offset: u32,
    pub size: u32,
}

#[derive(Default)]
pub struct FunctionCode {
    pub entry: u32,
    pub params: Operands,
    pub returns: Vec<Type>,
    pub narrow_registers: u32,
    pub wide_registers: u32,
    pub slots: Layout,
}

#[derive(Default)]
pub struct Code {
    /// The kernel's name, as in the source.
    pub name: String,
    pub loc: Loc,
    pub files: Vec<String>,
    pub instructions: Vec<Instruction>,
    /// One for each instruction: small, so that straight-line arithmetic stays in the cache.
    pub fast: Vec<Fast>,
    /// The kernel is the first.
    pub functions: Vec<FunctionCode>,
    pub callees_by_address: FxHashMap<u64, Callee>,
    pub parameters: Vec<Parameter>,
    pub parameter_bytes: u32,
    /// Constants, each in every lane.
    pub pool: Bank,
    /// The entries that a launch fills in, in its own copy of the pool.
    pub pooled_parameters: Vec<(Operand, Parameter)>,
    /// The entries of the pool that stand for `undef`.
    pub undefined: Vec<Operand>,
    /// A launch's dynamic shared memory follows the last of these variables.
    pub shared: Layout,
    pub static_shared_bytes: u64,
    pub constant_base: u64,
    /// The generic addresses of the `__constant__` variables.
    pub constant_ranges: Vec<std::ops::Range<u64>>,
    /// The machine code that this came from, if any, and where each of its instructions starts here.
    pub listing: Vec<warpc_sass_isa::Instruction>,
    pub starts: Vec<u32>,
    pub arch: warpc_sass_isa::Arch,
    /// Unless no run of the machine code can have a hazard.
    pub referee: Option<crate::sass::Referee>,
    pub unknown_instructions: Vec<String>,
}

impl Code {
    pub fn push(&mut self, instruction: Instruction, fast: Fast) {
        self.instructions.push(instruction);
        self.fast.push(fast);
    }
}
