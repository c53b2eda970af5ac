//! Turns allocated machine IR into a list of instructions: frames, calls, branches and convergence barriers.

mod branches;
mod collective;
mod constants;
mod older;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use warpc_ir::{FuncId, GlobalId, Loc};
use warpc_sass_isa::cubin::{ADDRESS_BANK, PARAMETER_BANK};
use warpc_sass_isa::{
    self as isa, Arch, File, INSTRUCTION_BYTES, Instruction, Op, Opcode, Register, Unit, Value, control,
};

use crate::mir::{Action, Block, BlockId, Callee, Edge, Function, Inst, Kind, Operand};
use crate::target;
use crate::{Options, pipes};
use constants::Constants;

/// A constant in this bank, which no GPU has, stands for the address of an entry of [`Code::shared_variables`].
pub const SHARED_ADDRESS_BANK: u8 = 31;
/// A direct call whose target is at least this goes to an entry of [`Code::routines`].
pub const ROUTINE: u32 = 1 << 31;
/// The hardware wants this many idle slots in the shared-memory queue between a read and an asynchronous copy.
const COPY_SEPARATION: usize = 3;

/// A function before it is linked. Targets are offsets from its start, but that of a direct call is an index into
/// `callees`.
#[derive(Default)]
pub struct Code {
    pub instructions: Vec<Instruction>,
    /// The offsets at which the source position changes.
    pub locs: Vec<(u32, Loc)>,
    pub callees: Vec<FuncId>,
    /// Short pieces of code of which a kernel must have just one copy, whoever calls them.
    pub routines: Vec<Vec<Instruction>>,
    pub shared_variables: Vec<GlobalId>,
    pub frame_bytes: u32,
    pub calls_indirectly: bool,
    pub makes_calls: bool,
}

struct Emitter<'a> {
    function: &'a Function,
    code: Code,
    constants: Constants,
    /// The instruction that each label names. Block `b` has the labels `2b`, and `2b + 1` after its `BSYNC`.
    labels: Vec<usize>,
    /// What a device function must give back unchanged, each with its place in the frame.
    saved: Vec<(Register, u32)>,
    /// No instruction has read shared memory since the last asynchronous copy of this block.
    is_copying: bool,
    /// What follows the last block.
    slow_paths: Vec<collective::SlowPath>,
}

fn general(index: u8) -> Operand {
    Operand::physical(Register::new(File::General, index))
}

fn barrier(index: u8) -> isa::Operand {
    isa::Operand::register(Register::new(File::Barrier, index))
}

fn target(label: usize) -> isa::Operand {
    isa::Operand::new(Value::Target(label as u32))
}

pub fn emit(function: &mut Function, used: &[u8], options: &Options) -> Code {
    branches::simplify(function);
    let saved =
        saved_registers(function, used).into_iter().map(|register| (register, function.reserve(4, 4))).collect();
    let makes_calls = function.insts().any(|inst| matches!(inst.action, Action::Call(_)));
    let mut emitter = Emitter {
        function,
        code: Code {
            frame_bytes: function.frame_bytes.next_multiple_of(target::STACK_ALIGN),
            makes_calls,
            ..Code::default()
        },
        constants: Constants::new(function, makes_calls),
        labels: vec![0; 2 * function.blocks.len()],
        saved,
        is_copying: false,
        slow_paths: Vec::new(),
    };
    emitter.locate(function.loc);
    emitter.prologue();
    for (index, (id, block)) in function.ordered_blocks().enumerate() {
        emitter.block(id, block, function.layout.get(index + 1).copied());
    }
    emitter.finish_slow_paths();
    let Emitter { mut code, labels, .. } = emitter;
    for instruction in code.instructions.iter_mut().filter(|instruction| !instruction.leaves_function()) {
        for operand in &mut instruction.operands {
            if let Value::Target(label) = &mut operand.value {
                *label = labels[*label as usize] as u32 * INSTRUCTION_BYTES;
            }
        }
    }
    let mode = if options.safe { control::Mode::Safe } else { control::Mode::Fast };
    let offsets;
    (code.instructions, offsets) = control::assign(function.arch, code.instructions, mode);
    code.routines = code.routines.into_iter().map(|routine| control::assign(function.arch, routine, mode).0).collect();
    code.locs.iter_mut().for_each(|(index, _)| *index = offsets[*index as usize]);
    code
}

/// The registers and barriers that a device function changes but its callers rely on.
fn saved_registers(function: &Function, used: &[u8]) -> Vec<Register> {
    if function.is_kernel {
        return Vec::new();
    }
    let preserved = used.iter().copied().filter(|&index| target::CALLER_SAVED.unbounded_shr(index.into()) & 1 == 0);
    let mut saved: Vec<Register> = preserved.map(|index| Register::new(File::General, index)).collect();
    let barriers = function.ordered_blocks().flat_map(|(_, block)| &block.forks).map(|&(barrier, _)| barrier);
    saved.extend(
        barriers
            .filter(|&index| index >= target::FIRST_PRESERVED_BARRIER)
            .map(|index| Register::new(File::Barrier, index)),
    );
    saved.sort_unstable();
    saved.dedup();
    saved
}

impl Emitter<'_> {
    fn place_label(&mut self, label: usize) {
        self.labels[label] = self.code.instructions.len();
        self.constants.forget();
    }

    /// What has no position of its own belongs to the code before it.
    fn locate(&mut self, loc: Loc) {
        let (index, locs) = (self.code.instructions.len() as u32, &mut self.code.locs);
        if !loc.is_none() && locs.last().is_none_or(|&(_, last)| (last.file, last.line) != (loc.file, loc.line)) {
            locs.pop_if(|(start, _)| *start == index);
            locs.push((index, loc));
        }
    }

    fn new_label(&mut self) -> usize {
        self.labels.push(0);
        self.labels.len() - 1
    }

    fn push(&mut self, mut instruction: Instruction) {
        if self.function.arch < Arch::Sm90 {
            older::substitute(self.function.arch, &mut instruction);
        }
        // Other lanes may run here, and use the same uniform registers.
        if instruction.op.unit() == Unit::Branch {
            self.constants.forget();
        }
        self.code.instructions.push(instruction);
    }

    fn push_guarded(&mut self, guard: Operand, mut instruction: Instruction) {
        if guard != Operand::TRUE {
            instruction.guard = self.operand(guard, None);
        }
        self.push(instruction);
    }

    fn control(&mut self, op: impl Into<Op>, guard: Operand, sources: &[isa::Operand]) {
        self.push_guarded(guard, Instruction::new(op, &[], sources));
    }

    /// `words` is the size of the operand, if it must reach its instruction through a uniform register.
    fn operand(&mut self, operand: Operand, words: Option<u8>) -> isa::Operand {
        let value = match (operand.kind, words) {
            (Kind::Physical(register), _) => Value::Register(register),
            (Kind::Immediate(bits), _) => Value::Immediate(bits),
            (Kind::AboveFrame(offset), _) => Value::Immediate(self.code.frame_bytes + offset),
            (Kind::SharedAddress(variable), _) => {
                let variables = &mut self.code.shared_variables;
                let index = variables.iter().position(|&known| known == variable).unwrap_or(variables.len());
                variables.extend((index == variables.len()).then_some(variable));
                Value::Constant { bank: SHARED_ADDRESS_BANK, offset: index as u16 }
            }
            (Kind::Constant { bank, offset }, None) => Value::Constant { bank, offset },
            (Kind::Constant { bank, offset }, _) if self.function.arch < Arch::Sm90 => Value::Constant { bank, offset },
            (kind, words) => self.constants.reach(kind, words.unwrap_or(2), &mut self.code.instructions),
        };
        isa::Operand { value, negate: operand.negate, absolute: operand.absolute, part: operand.part }
    }

    fn machine(&mut self, op: Op, guard: Operand, results: &[Operand], sources: &[Operand]) {
        let results: SmallVec<[_; 4]> = results.iter().map(|&result| self.operand(result, None)).collect();
        let fields = op.row().sources.iter().zip(sources);
        let sources: SmallVec<[_; 6]> =
            fields.map(|(field, &source)| self.operand(source, constants::words(field))).collect();
        self.push_guarded(guard, Instruction::new(op, &results, &sources));
    }

    fn plain(&mut self, op: impl Into<Op>, results: &[Operand], sources: &[Operand]) {
        self.machine(op.into(), Operand::TRUE, results, sources);
    }

    fn move_stack(&mut self, bytes: u32) {
        let stack = Operand::physical(target::STACK_POINTER);
        if bytes != 0 {
            self.plain(Opcode::Iadd3, &[stack], &[stack, Operand::immediate(bytes)]);
        }
    }

    fn prologue(&mut self) {
        let stack = Operand::physical(target::STACK_POINTER);
        if self.function.is_kernel {
            if self.code.makes_calls || self.code.frame_bytes > 0 {
                self.plain(
                    Opcode::Ldc,
                    &[stack],
                    &[Operand::constant(PARAMETER_BANK, self.function.arch.launch().stack_top)],
                );
            }
            if let Some(offset) = self.function.arch.launch().descriptor {
                let descriptor = Operand::constant(PARAMETER_BANK, offset);
                self.plain(Opcode::Uldc.with("64"), &[Operand::physical(target::DESCRIPTOR)], &[descriptor]);
            }
            self.constants.load_pinned(&mut self.code.instructions);
        }
        self.move_stack(self.code.frame_bytes.wrapping_neg());
        for (register, offset) in self.saved.clone() {
            let mut value = Operand::physical(register);
            if register.file == File::Barrier {
                self.plain(Opcode::BmovFrom.with("CLEAR"), &[general(0)], &[value]);
                value = general(0);
            }
            self.plain(Opcode::Stl, &[], &[stack, Operand::immediate(offset), value]);
        }
    }

    fn epilogue(&mut self) {
        for (register, offset) in self.saved.clone() {
            let (value, address) =
                (Operand::physical(register), [Operand::physical(target::STACK_POINTER), Operand::immediate(offset)]);
            if register.file == File::Barrier {
                self.plain(Opcode::Ldl, &[general(0)], &address);
                self.plain(Opcode::BmovTo, &[], &[value, general(0)]);
            } else {
                self.plain(Opcode::Ldl, &[value], &address);
            }
        }
        self.move_stack(self.code.frame_bytes);
        self.plain(Opcode::Ret, &[], &[general(target::RETURN_ADDRESS)]);
    }

    fn block(&mut self, id: BlockId, block: &Block, next: Option<BlockId>) {
        self.place_label(2 * id.index());
        self.is_copying = false;
        if let Some(index) = block.joins {
            self.control(Opcode::Bsync, Operand::TRUE, &[barrier(index)]);
            self.place_label(2 * id.index() + 1);
        }
        if block.yields {
            self.control(Opcode::Yield, Operand::TRUE, &[]);
        }
        // Signing up early hides the time that it takes, but nothing may wait for other lanes in between.
        let early = block.insts.iter().rev().take(2).take_while(|inst| collective::is_simple(inst)).count();
        let (mut before, after) = block.insts.split_at(block.insts.len() - early);
        while let Some(inst) = before.first() {
            let count = match inst.action {
                Action::Collective { op, is_whole_warp } if self.function.arch >= Arch::Sm90 => {
                    self.collectives(op, is_whole_warp, before)
                }
                _ => {
                    self.inst(inst);
                    1
                }
            };
            before = &before[count..];
        }
        for &(index, join) in &block.forks {
            if self.function.arch == Arch::Sm75 {
                self.clear_barrier(index);
            }
            self.control(Opcode::Bssy, Operand::TRUE, &[barrier(index), target(2 * join.index() + 1)]);
        }
        after.iter().for_each(|inst| self.inst(inst));
        self.locate(block.loc);
        match (&block.edges[..], block.condition) {
            ([first, second], Some(condition)) => {
                // An `EXIT` that follows a branch costs the branch's lanes nothing.
                let exits_first = branches::is_exit(&self.function.blocks[first.block]);
                let is_swapped = Some(first.block) == next || (exits_first && Some(second.block) != next);
                let (taken, other) = if is_swapped { (second, first) } else { (first, second) };
                self.follow(taken, condition.negated_if(is_swapped), None);
                self.follow(other, Operand::TRUE, next);
            }
            (edges, _) => edges.iter().for_each(|edge| self.follow(edge, Operand::TRUE, next)),
        }
    }

    fn follow(&mut self, edge: &Edge, guard: Operand, next: Option<BlockId>) {
        for index in (0..target::CONVERGENCE_BARRIERS).filter(|index| edge.breaks >> index & 1 == 1) {
            self.control(Opcode::Break, guard, &[isa::Operand::TRUE, barrier(index)]);
        }
        if branches::is_exit(&self.function.blocks[edge.block]) {
            self.control(Opcode::Exit, guard, &[]);
        } else if Some(edge.block) != next {
            self.control(Opcode::Bra, guard, &[isa::Operand::TRUE, target(2 * edge.block.index())]);
        }
    }

    fn inst(&mut self, inst: &Inst) {
        self.locate(inst.loc);
        match inst.action {
            Action::Copy | Action::Enter => {}
            Action::Return => self.epilogue(),
            Action::Call(callee) => self.call(callee),
            Action::Machine(op) => self.operation(op, inst, &inst.sources),
            Action::Collective { op, .. } => self.call_collective(op, inst),
        }
    }

    fn operation(&mut self, op: Op, inst: &Inst, sources: &[Operand]) {
        self.is_copying &= op.unit() != Unit::Shared;
        match op.opcode {
            // Outside a collective operation, it only held memory accesses in their places.
            Opcode::Nop if inst.action == Action::Machine(op) => {}
            Opcode::Mov => self.copy(op, inst),
            Opcode::Redux => {
                let scratch = Operand::physical(Constants::SCRATCH);
                self.plain(op, &[scratch], sources);
                self.plain(Opcode::Mov, &inst.results, &[scratch]);
            }
            Opcode::AtomsCas | Opcode::AtomgCas | Opcode::AtomCas if sources.len() == 3 => {
                let Kind::Physical(both) = sources[2].kind else { return };
                let new = Operand::physical(both.offset(1 + u8::from(op.has("64"))));
                self.machine(op, inst.guard, &inst.results, &[sources[0], sources[1], sources[2], new]);
            }
            Opcode::Ldgsts => {
                for _ in 0..if std::mem::replace(&mut self.is_copying, true) { 0 } else { COPY_SEPARATION } {
                    self.machine(Opcode::Lds.into(), Operand::FALSE, &[], &[]);
                }
                self.machine(op, inst.guard, &[], sources);
            }
            Opcode::Tex | Opcode::Tld => self.texture(op, inst),
            _ => self.machine(op, inst.guard, &inst.results, sources),
        }
    }

    fn copy(&mut self, op: Op, inst: &Inst) {
        let follows_alu = self.code.instructions.last().is_some_and(|last| last.op.unit() == Unit::Alu);
        match pipes::on_multiplier(inst) {
            _ if inst.results[0] == inst.sources[0] => {}
            _ if self.function.arch == Arch::Sm90 && self.constants.needs_load(inst.sources[0].kind) => {
                self.machine(Opcode::Ldc.into(), inst.guard, &inst.results, &inst.sources)
            }
            Some(moved) if follows_alu => self.machine(Opcode::Imad.into(), inst.guard, &moved.results, &moved.sources),
            _ => self.machine(op, inst.guard, &inst.results, &inst.sources),
        }
    }

    /// A fetch takes its texture from a uniform register, so lanes with different textures go round again.
    fn texture(&mut self, op: Op, inst: &Inst) {
        let place = inst.sources.len() - 3;
        let (handle, differs, again) = (inst.sources[place], inst.results[2], self.new_label());
        let [low, high] = [0, 1].map(|word| Operand::physical(Constants::SCRATCH.offset(word)));
        let mut sources = inst.sources.clone();
        sources[place] = low;
        self.place_label(again);
        self.plain(Opcode::Umov, &[high], &[Operand::immediate(0)]);
        if !handle.is_register() {
            self.plain(Opcode::Uldc, &[low], &[handle]);
            return self.plain(op, &inst.results[..2], &sources);
        }
        self.plain(Opcode::R2ur, &[Operand::TRUE, low], &[handle]);
        self.plain(Opcode::Isetp.with("NE"), &[differs], &[handle, low]);
        self.machine(op, differs.negated(), &inst.results[..2], &sources);
        self.control(Opcode::Bra, differs, &[isa::Operand::TRUE, target(again)]);
    }

    fn call(&mut self, callee: Callee) {
        let (after, address) = (self.new_label(), general(target::CALL_TARGET));
        let link = isa::Operand::register(Register::new(File::General, target::RETURN_ADDRESS));
        if let Callee::System(offset) = callee {
            self.plain(Opcode::Ldc.with("64"), &[address], &[Operand::constant(ADDRESS_BANK, offset)]);
            match self.function.arch {
                Arch::Sm90 => self.push(Instruction::new(Opcode::Lepc, &[link], &[target(after)])),
                _ => self.link_absolutely(after),
            }
        } else {
            self.push(Instruction::new(Opcode::Mov, &[link], &[target(after)]));
            self.plain(Opcode::Imad, &[general(target::RETURN_ADDRESS + 1)], &[]);
        }
        match callee {
            Callee::System(_) => self.plain(Opcode::CallAbsolute, &[], &[address]),
            Callee::Indirect => {
                self.code.calls_indirectly = true;
                self.plain(Opcode::CallIndirect, &[], &[address]);
            }
            Callee::Function(function) => {
                self.control(Opcode::Call, Operand::TRUE, &[target(self.code.callees.len())]);
                self.code.callees.push(function);
            }
        }
        self.place_label(after);
        self.is_copying = false;
    }
}

fn is_texture(inst: &Inst) -> bool {
    inst.is(Opcode::Tex) || inst.is(Opcode::Tld)
}
