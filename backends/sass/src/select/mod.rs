//! Instruction selection.
//!
//! Every IR instruction is selected where it stands. A rule may look through the instructions that produce its
//! operands and do their work too; what they emitted is then dead, and [`tidy`](crate::tidy) removes it.
//!
//! A value becomes one or two [`Operand`]s, which may be literals or constant-bank words rather than registers. A
//! predicate may be negated. The upper bits of a value narrower than a word are arbitrary.

mod aggregate;
mod atomics;
mod calls;
mod compare;
mod extremes;
mod float;
mod integer;
mod intrinsics;
mod logic;
mod memory;
mod operands;
mod warp;

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use warpc_ir::{self as ir, Diagnostic, GlobalId, InstData, Loc, Module, Sign, Slot, Terminator, Type, Value};
use warpc_sass_isa::{Arch, File, Opcode};

use crate::mir::{self, BlockId, Effect, Inst, Kind, Operand};
use crate::prepare::Prepared;
use crate::symbols::Symbols;
use crate::target;

/// Low word first. A value of one word has zero in the second place.
type Words = [Operand; 2];

/// How many times a loop is assumed to run.
const LOOP_WEIGHT: f32 = 8.0;
const COLD_WEIGHT: f32 = 0.01;

struct Selector<'a> {
    arch: Arch,
    module: &'a Module,
    symbols: &'a Symbols,
    /// Known in a kernel only.
    shared_addresses: Option<&'a FxHashMap<GlobalId, u32>>,
    prepared: &'a Prepared,
    ir: &'a ir::Function,
    use_counts: SecondaryMap<Value, u32>,
    def_blocks: SecondaryMap<Value, Option<ir::Block>>,
    /// How many of a value's uses are by `and`, `or` and `xor`.
    logic_uses: SecondaryMap<Value, u32>,
    /// How many are by `add` and `sub`, in the block that defines it.
    sum_uses: SecondaryMap<Value, u32>,
    /// The minima and maxima whose instructions do more than that.
    fused_extremes: FxHashSet<Value>,
    /// The best ways to compute each result of bitwise logic, best first.
    cuts: FxHashMap<Value, Vec<logic::Cut>>,
    /// The narrow values that something sign-extends.
    wants_sign: SecondaryMap<Value, bool>,

    out: mir::Function,
    blocks: SecondaryMap<ir::Block, BlockId>,
    values: SecondaryMap<Value, Option<Words>>,
    /// How the upper bits of a narrow value are known to be filled.
    extensions: SecondaryMap<Value, Option<Sign>>,
    /// The registers that hold a literal, by the block that sets them and whether they are a pair.
    literals: FxHashMap<(ir::Block, Kind, bool), Operand>,
    hoisted_literals: SecondaryMap<ir::Block, u32>,
    /// The pairs of a register and a literal that the current block has made.
    mixed_pairs: FxHashMap<Words, Operand>,
    /// The factors whose whole product the current block needs, and that product once it is made.
    whole_products: FxHashMap<[Value; 2], (Sign, Option<Words>)>,
    slots: SecondaryMap<Slot, u32>,
    return_address: Operand,

    block: ir::Block,
    inst: Option<ir::Inst>,
    loc: Loc,
    /// The guard of the current instruction's access to memory.
    guard: Operand,
    /// The mask of lanes that have waited for each other in this block.
    synchronized: Option<Operand>,
}

pub fn select(
    module: &Module,
    symbols: &Symbols,
    shared_addresses: Option<&FxHashMap<GlobalId, u32>>,
    prepared: &Prepared,
) -> Result<mir::Function, Diagnostic> {
    let ir = &prepared.function;
    let mut selector = Selector {
        arch: symbols.arch,
        module,
        symbols,
        shared_addresses,
        prepared,
        ir,
        use_counts: ir.use_counts(),
        def_blocks: ir.def_blocks(),
        logic_uses: SecondaryMap::new(),
        sum_uses: SecondaryMap::new(),
        fused_extremes: FxHashSet::default(),
        cuts: FxHashMap::default(),
        wants_sign: SecondaryMap::new(),
        out: mir::Function {
            arch: symbols.arch,
            name: ir.name.clone(),
            loc: ir.loc,
            is_kernel: ir.is_kernel,
            ..mir::Function::default()
        },
        blocks: SecondaryMap::new(),
        values: SecondaryMap::new(),
        extensions: SecondaryMap::new(),
        literals: FxHashMap::default(),
        hoisted_literals: SecondaryMap::new(),
        mixed_pairs: FxHashMap::default(),
        whole_products: FxHashMap::default(),
        slots: SecondaryMap::new(),
        return_address: Operand::ZERO,
        block: ir.entry(),
        inst: None,
        loc: ir.loc,
        guard: Operand::TRUE,
        synchronized: None,
    };
    match selector.select_function() {
        Ok(()) => Ok(selector.out),
        Err(message) => Err(module.error_at(selector.loc.or(ir.loc), message)),
    }
}

impl<'a> Selector<'a> {
    fn select_function(&mut self) -> Result<(), String> {
        let (ir, prepared) = (self.ir, self.prepared);
        self.values.resize(ir.value_count());
        for inst in ir.all_insts() {
            if ir[inst].op == ir::Op::Extend(Sign::Signed) {
                self.wants_sign[ir[inst].args[0]] = true;
            }
            if matches!(ir[inst].op, ir::Op::And | ir::Op::Or | ir::Op::Xor) {
                ir[inst].args.iter().for_each(|&arg| self.logic_uses[arg] += 1);
            }
            for &arg in ir[inst].args.iter().filter(|_| matches!(ir[inst].op, ir::Op::Add | ir::Op::Sub)) {
                self.sum_uses[arg] += u32::from(self.def_blocks[arg] == self.def_blocks[ir[inst].results[0]]);
            }
            if let Some((condition, _)) = prepared.guards[inst] {
                self.use_counts[condition] += 1;
            }
        }
        for &block in &prepared.order {
            self.declare_block(block);
        }
        self.lay_out_frame()?;
        self.enter()?;
        for &block in &prepared.order {
            (self.block, self.synchronized) = (block, None);
            self.mixed_pairs.clear();
            self.find_whole_products();
            for &inst in &ir[block].insts {
                (self.inst, self.loc) = (Some(inst), ir[inst].loc);
                let guard = prepared.guards[inst];
                self.guard =
                    guard.map_or(Operand::TRUE, |(condition, wanted)| self.word(condition).negated_if(!wanted));
                self.select_inst(&ir[inst])?;
            }
            (self.guard, self.loc) = (Operand::TRUE, ir[block].loc);
            self.terminate();
        }
        Ok(())
    }

    fn declare_block(&mut self, block: ir::Block) {
        let mut params = Vec::new();
        for &param in self.ir[block].params.iter().filter(|_| block != self.ir.entry()) {
            let ty = self.ir.ty(param);
            let words = self.fresh_words(ty);
            params.extend(words.iter().flat_map(Operand::regs));
            self.values[param] = Some(words);
        }
        let plan = &self.prepared.convergence.blocks[block];
        let chance = if self.prepared.is_cold[block] { COLD_WEIGHT } else { 1.0 };
        let frequency = chance * LOOP_WEIGHT.powi(self.prepared.loops.depth(block).min(8) as i32);
        let insts = Vec::with_capacity(self.ir[block].insts.len() * 5 / 4 + 2);
        let (joins, yields) = (plan.joins, plan.yields);
        let data = mir::Block { params, insts, joins, yields, frequency, ..mir::Block::default() };
        self.blocks[block] = self.out.blocks.push(data);
        self.out.layout.push(self.blocks[block]);
    }

    fn lay_out_frame(&mut self) -> Result<(), String> {
        let mut end = u64::from(self.outgoing_bytes());
        let used = self.ir.all_insts().filter_map(|inst| match self.ir[inst].op {
            ir::Op::SlotAddr(slot) => Some(slot),
            _ => None,
        });
        let mut used: Vec<Slot> = used.collect();
        used.sort_unstable();
        used.dedup();
        for slot in used {
            let (data, stack_align) = (&self.ir.slots[slot], u64::from(target::STACK_ALIGN));
            let offset = end.next_multiple_of(data.align.min(stack_align));
            // A slot that wants more alignment than the stack has finds its place at run time.
            end = offset.saturating_add(data.size).saturating_add(data.align.saturating_sub(stack_align));
            if end > target::MAX_FRAME_BYTES {
                return Err(format!("the local variables of `{}` need more than 512 KiB", self.ir.name));
            }
            self.slots[slot] = offset as u32;
        }
        self.out.frame_bytes = end as u32;
        Ok(())
    }

    fn select_inst(&mut self, inst: &'a InstData) -> Result<(), String> {
        use ir::Op::*;
        let words = match inst.op {
            Add | PtrAdd | Sub => self.add(inst),
            Mul => self.multiply(inst),
            MulHi(sign) => self.multiply_high(sign, inst),
            Min(sign) | Max(sign) => self.extreme(sign, inst),
            Abs => self.absolute(inst),
            Popc | Clz | Brev => self.count_bits(inst),
            Extend(sign) => self.extend(sign, inst),
            Trunc => one(self.word(inst.args[0])),
            Bitcast => self.words(inst.args[0]),
            Pack => self.pack(inst),
            And | Or | Xor => self.logic(inst),
            Shl | Shr(_) => self.shift(inst),
            FunnelLeft | FunnelRight | Permute => self.rearrange(inst),
            ICmp(_) | FCmp { .. } => one(self.compare(inst, "AND", Operand::TRUE)),
            Select => self.choose(inst),
            FAdd(mode) | FSub(mode) | FMul(mode) | Fma(mode) => self.arithmetic(mode, inst),
            FNeg | FAbs => self.change_sign(inst),
            FMin(mode) | FMax(mode) => self.float_extreme(mode, inst),
            FRound(mode) => self.round(mode, inst),
            FConvert(mode) => self.convert_float(mode, inst),
            IntToFloat(sign, rounding) => self.int_to_float(sign, rounding, inst),
            FloatToInt(sign, mode) => self.float_to_int(sign, mode, inst),
            GlobalAddr(variable) => self.variable_address(variable),
            SlotAddr(slot) => self.slot_address(slot),
            FuncAddr(function) => one(Operand::number(self.symbols.place(ir::Symbol::Function(function)))),
            ToGeneric(space) => self.generic_address(space, inst.args[0]),
            FromGeneric(space) => self.address_in_space(space, inst.args[0]),
            InSpace(space) => one(self.is_in_space(space, inst.args[0])),
            _ => return self.select_statement(inst),
        };
        self.define(inst.results[0], words);
        Ok(())
    }

    /// Selects an instruction that need not have exactly one result.
    fn select_statement(&mut self, inst: &'a InstData) -> Result<(), String> {
        use ir::Op::*;
        match inst.op {
            AddCarry | SubBorrow => self.carry_chain(inst),
            Load(access) => self.load(access, inst),
            Store(access) => self.store(access, inst),
            Atomic(op, access) => self.atomic(op, access, inst),
            Fence(ordering, scope) => self.fence(ordering, scope),
            Call(_) | CallIndirect => self.call(inst),
            Intrinsic(intrinsic) => return self.intrinsic(intrinsic, inst),
            op => return Err(format!("`{op}` must be expanded before machine code is selected")),
        }
        Ok(())
    }

    fn terminate(&mut self) {
        let data = &self.ir[self.block];
        let plan = &self.prepared.convergence.blocks[self.block];
        let condition = match &data.terminator {
            Terminator::Jump(_) => None,
            Terminator::Branch(condition, _) => Some(self.word(*condition)),
            Terminator::Return(values) if !self.ir.is_kernel => return self.leave(values),
            ending => {
                if *ending == Terminator::Trap {
                    self.emit_effect(Opcode::Bpt, &[], &[Operand::immediate(1)], Effect::Wall);
                }
                return self.emit_effect(Opcode::Exit, &[], &[], Effect::Wall);
            }
        };
        let edges = data.terminator.edges().iter().zip(plan.breaks).map(|(edge, breaks)| mir::Edge {
            block: self.blocks[edge.block],
            args: edge.args.iter().flat_map(|&arg| self.used_words(arg)).collect(),
            breaks,
        });
        let edges = edges.collect();
        let block = &mut self.out.blocks[self.blocks[self.block]];
        (block.edges, block.condition, block.loc) = (edges, condition, data.loc);
        block.forks = plan.forks.iter().map(|&(barrier, join)| (barrier, self.blocks[join])).collect();
    }

    fn define(&mut self, value: Value, words: Words) {
        self.values[value] = Some(words);
    }

    fn push(&mut self, inst: Inst) {
        self.out.blocks[self.blocks[self.block]].insts.push(Inst { loc: self.loc, ..inst });
    }

    fn result_type(&self, inst: &InstData) -> Type {
        self.ir.ty(inst.results[0])
    }

    fn producer(&self, value: Value) -> Option<&'a InstData> {
        self.ir.producer(value)
    }

    /// The producer of a value, if doing its work in the one user saves an instruction.
    fn absorbable(&self, value: Value) -> Option<&'a InstData> {
        self.producer(value).filter(|_| self.use_counts[value] == 1 && self.def_blocks[value] == Some(self.block))
    }

    fn fresh(&mut self, file: File) -> Operand {
        self.out.new_reg(file, self.loc).into()
    }

    fn fresh_words(&mut self, ty: Type) -> Words {
        match ty.bits() {
            1 => one(self.fresh(File::Predicate)),
            64 => [self.fresh(File::General), self.fresh(File::General)],
            _ => one(self.fresh(File::General)),
        }
    }
}

fn one(word: Operand) -> Words {
    [word, Operand::ZERO]
}
