//! Decodes machine code for the same interpreter that runs IR. Each instruction becomes a few steps over registers
//! that stand for the hardware's, with the IR's operations as their meaning.
//!
//! Nothing here reconverges by itself: lanes that have parted meet again only where the code says so. The
//! [`Referee`] stops the launch at an instruction that uses a register too early.

mod control;
mod float;
mod integer;
mod memory;
mod operands;
mod referee;
mod warp;

use rustc_hash::FxHashMap;
use warpc_ir::{Loc, Op, Type};
use warpc_sass_isa::cubin::{Cubin, Kernel};
use warpc_sass_isa::{File, Instruction, Register};

use crate::code::{
    Action, Callee, Code, Edge, Fast, FunctionCode, LOCAL_WINDOW, Layout, Operand, Parameter, SystemCall,
};
use crate::run::MULTIPROCESSORS;
use crate::{Kind, Shape, code};
use operands::Pooled;
pub use referee::{InFlight, Referee};

/// Rows beyond the hardware's registers: the result of the last reducing barrier, and the mask of a collective.
const BARRIER_RESULT: Operand = Operand { index: Register::COUNT as u32, ty: Type::I32 };
const COLLECTIVE_MASK: Operand = Operand { index: Register::COUNT as u32 + 1, ty: Type::I32 };
const FIRST_TEMPORARY: u32 = Register::COUNT as u32 + 2;

/// What recursion may use beyond the stack that a kernel declares.
const RECURSION_BYTES: u32 = 16 << 10;

/// Where the device's own functions seem to lie.
const SYSTEM_WINDOW: u64 = 0x2003_0000_0000;

/// A constant bank, in global memory.
#[derive(Clone)]
pub struct Bank {
    pub address: u64,
    /// Its bytes, if they never change.
    pub contents: Option<Vec<u8>>,
}

pub type Banks = FxHashMap<u8, Bank>;

/// The address of one of the device's own functions.
pub fn system_address(name: &str) -> Option<u64> {
    warpc_ir::SYSTEM_CALLS.iter().position(|&known| known == name).map(|index| SYSTEM_WINDOW + 16 * index as u64)
}

/// Fills in the start of bank 0, as the driver does for each launch.
pub fn describe_launch(code: &Code, shape: Shape, bank: &mut [u8]) {
    let layout = code.arch.launch();
    let mut put = |offset: u16, bytes: &[u8]| bank[offset.into()..][..bytes.len()].copy_from_slice(bytes);
    put(layout.block_size, shape.block.map(u32::to_le_bytes).as_flattened());
    put(layout.grid_size, shape.grid.map(u32::to_le_bytes).as_flattened());
    put(layout.shared_window, &code::SHARED_WINDOW.to_le_bytes());
    put(layout.local_window, &LOCAL_WINDOW.to_le_bytes());
    put(layout.stack_top, &code.functions[0].slots.offset_end.to_le_bytes());
    put(layout.dynamic_shared_size, &shape.dynamic_shared_bytes.to_le_bytes());
    put(layout.constant_window, &code.constant_base.to_le_bytes());
    put(layout.multiprocessors, &(MULTIPROCESSORS as u32).to_le_bytes());
}

/// Turns a kernel into steps for the interpreter. `name` is for messages.
pub fn decode(cubin: &Cubin, kernel: &Kernel, banks: &Banks, name: String) -> Result<Code, String> {
    let listing =
        kernel.decode(cubin.arch).map_err(|offset| format!("the instruction at {offset:#x} of `{name}` is unknown"))?;
    let first_parameter = cubin.arch.launch().first_parameter(kernel.parameter_bytes());
    let parameter =
        |it: &warpc_sass_isa::cubin::Parameter| Parameter { offset: first_parameter + it.offset, size: it.size };
    if kernel.parameter_bytes() > 32 << 10 || kernel.shared_bytes > 228 << 10 || kernel.stack_bytes > 512 << 10 {
        return Err(format!("`{name}` asks for more parameters, shared memory or stack than there can be"));
    }
    let mut shared = Layout::new(kernel.shared_bytes.max(cubin.arch.first_shared_address()), false);
    shared.place(0, 16, String::new());
    let code = Code {
        name,
        arch: cubin.arch,
        referee: Referee::new(cubin.arch, &listing),
        parameters: kernel.parameters.iter().map(parameter).collect(),
        parameter_bytes: first_parameter + kernel.parameter_bytes(),
        shared,
        static_shared_bytes: kernel.shared_bytes.saturating_sub(cubin.arch.first_shared_address()).into(),
        constant_base: banks.get(&warpc_sass_isa::cubin::VARIABLE_BANK).map_or(0, |bank| bank.address),
        callees_by_address: (SYSTEM_WINDOW..).step_by(16).zip(SystemCall::ALL.map(Callee::System)).collect(),
        ..Code::default()
    };

    let mut translator = Translator {
        code,
        banks,
        instruction: listing.first().ok_or("the kernel has no code")?,
        pooled: FxHashMap::default(),
        temporaries: [0; 2],
        most_temporaries: [0; 2],
        writes: Vec::new(),
        is_in_collective: false,
    };
    listing.iter().for_each(|instruction| translator.translate(instruction));

    let Translator { mut code, most_temporaries: [narrow, wide], .. } = translator;
    code.starts.push(code.instructions.len() as u32);
    code.push(code::Instruction::control(Action::Unreachable, &[], Loc::NONE), Fast::NONE);
    for step in &mut code.instructions {
        for edge in step.action.edges_mut() {
            edge.target = code.starts[(edge.target as usize).min(listing.len())];
        }
    }
    let slots = Layout::new(stack_bytes(kernel, &listing), false);
    let (narrow_registers, wide_registers) = (FIRST_TEMPORARY + narrow, wide);
    code.functions.push(FunctionCode { narrow_registers, wide_registers, slots, ..FunctionCode::default() });
    code.listing = listing;
    Ok(code)
}

fn stack_bytes(kernel: &Kernel, listing: &[Instruction]) -> u32 {
    let has_calls = listing.iter().any(|instruction| instruction.op.row().name == "CALL");
    let may_recurse = has_calls && kernel.stack_bytes > kernel.frame_bytes;
    kernel.stack_bytes.next_multiple_of(256) + if may_recurse { RECURSION_BYTES } else { 0 }
}

/// There is no meaning here for an instruction in this form.
struct Unknown;

type Translated<T = ()> = Result<T, Unknown>;

struct Translator<'a> {
    code: Code,
    banks: &'a Banks,
    instruction: &'a Instruction,
    /// The index of each constant in the pool.
    pooled: FxHashMap<Pooled, u32>,
    /// How many narrow and wide temporaries this instruction uses.
    temporaries: [u32; 2],
    most_temporaries: [u32; 2],
    /// Results wait here until all sources have been read.
    writes: Vec<(Register, Operand)>,
    /// A `WARPSYNC` has left [`COLLECTIVE_MASK`] for the next warp operation.
    is_in_collective: bool,
}

impl<'a> Translator<'a> {
    fn translate(&mut self, instruction: &'a Instruction) {
        self.code.starts.push(self.code.instructions.len() as u32);
        (self.instruction, self.temporaries) = (instruction, [0; 2]);
        if self.code.referee.is_some() {
            self.control(Action::Issue(self.code.starts.len() as u32 - 1), &[]);
        }

        // A guard parts the lanes only if the instruction sends them somewhere or makes them wait.
        let only_masks = instruction.is_guarded() && !self.changes_flow();
        let guard = self.predicate(instruction.guard);
        let masking = self.code.instructions.len();
        if only_masks {
            self.control(Action::Guard { end: 0 }, &[guard]);
        } else if instruction.is_guarded() {
            let next = self.code.starts.len() as u32;
            self.control(Action::Skip(Edge { target: next, moves: Vec::new() }), &[guard]);
        }
        // Each family knows its own mnemonics, and gives `Unknown` for the rest.
        let families = [Self::integer, Self::float, Self::memory, Self::warp, Self::flow];
        if !families.iter().any(|family| family(self).is_ok()) {
            self.writes.clear();
            self.code.unknown_instructions.push(instruction.to_string());
            self.control(Action::Refuse(Kind::Trap, "the simulator cannot run this instruction".to_owned()), &[]);
        }
        self.finish_writes();
        if only_masks {
            self.code.instructions[masking].action = Action::Guard { end: self.code.instructions.len() as u32 };
            self.control(Action::Unguard, &[]);
        }
    }

    fn finish_writes(&mut self) {
        for (register, value) in std::mem::take(&mut self.writes) {
            let row = operands::storage(register);
            if matches!(register.file, File::Uniform | File::UniformPredicate) {
                self.control(Action::Broadcast, &[row, value]);
            } else {
                self.emit(Action::Scalar, Op::Bitcast, &[value.as_type(Type::I32)], &[row.as_type(Type::I32)]);
            }
        }
    }

    fn name(&self) -> &'static str {
        self.instruction.op.row().name
    }

    fn has(&self, modifier: &str) -> bool {
        self.instruction.op.has(modifier)
    }

    /// The choice that goes with the first of these modifiers that the instruction has.
    fn choose<T: Copy>(&self, choices: &[(&str, T)]) -> Option<T> {
        choices.iter().find(|(name, _)| self.has(name)).map(|&(_, choice)| choice)
    }

    /// Steps have the number of their instruction, from 1, in place of a line.
    fn loc(&self) -> Loc {
        Loc { line: self.code.starts.len() as u32, ..Loc::NONE }
    }

    /// Adds a step that has no results.
    fn control(&mut self, action: Action, args: &[Operand]) {
        self.code.push(code::Instruction::control(action, args, self.loc()), Fast::NONE);
    }

    fn emit(&mut self, action: Action, op: Op, args: &[Operand], results: &[Operand]) {
        let step = code::Instruction {
            op: Some(op),
            results: results.into(),
            ..code::Instruction::control(action, args, self.loc())
        };
        self.code.push(step, Fast::select(op, args, results).unwrap_or(Fast::NONE));
    }

    fn temporary(&mut self, ty: Type) -> Operand {
        let width = usize::from(ty.bits() == 64);
        self.temporaries[width] += 1;
        self.most_temporaries[width] = self.most_temporaries[width].max(self.temporaries[width]);
        Operand { index: self.temporaries[width] - 1 + if width == 0 { FIRST_TEMPORARY } else { 0 }, ty }
    }

    /// Adds a step that runs an operation of the IR, and gives the temporaries with its results.
    fn compute_all(&mut self, op: impl Into<Op>, types: &[Type], args: &[Operand]) -> Vec<Operand> {
        let op = op.into();
        let results: Vec<Operand> = types.iter().map(|&ty| self.temporary(ty)).collect();
        self.emit(Action::computing(op), op, args, &results);
        results
    }

    fn compute(&mut self, op: impl Into<Op>, ty: Type, args: &[Operand]) -> Operand {
        self.compute_all(op, &[ty], args)[0]
    }

    /// An operation whose result has the type of its operands.
    fn apply(&mut self, op: Op, a: Operand, b: Operand) -> Operand {
        self.compute(op, a.ty, &[a, b])
    }

    /// An operation whose second operand is a literal.
    fn apply_number(&mut self, op: Op, a: Operand, bits: u64) -> Operand {
        let b = self.number(if matches!(op, Op::Shl | Op::Shr(_)) { Type::I32 } else { a.ty }, bits);
        self.compute(op, if matches!(op, Op::ICmp(_)) { Type::I1 } else { a.ty }, &[a, b])
    }

    fn select(&mut self, condition: Operand, a: Operand, b: Operand) -> Operand {
        self.compute(Op::Select, a.ty, &[condition, a, b])
    }
}
