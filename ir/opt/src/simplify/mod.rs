//! Constant propagation, value numbering and algebraic simplification, in one walk over the dominator tree.
//!
//! A rule gives the value that replaces an operation, and builds it through [`Simplifier::make`], which simplifies
//! and numbers that in turn. Loop-carried constants come from the known-bits analysis, which is optimistic.

mod arithmetic;
mod bitwise;
mod bytes;
mod compare;
mod convert;
mod float;
mod numbering;
mod precision;
mod ranges;

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use rustc_hash::FxHashMap;
use warpc_ir::analysis::{Bits, Cfg, DomTree, KnownBits, Visit, split_offset};
use warpc_ir::*;

use crate::Context;
use numbering::{Node, Numbering};

/// Rules may build on each other this deep.
const MAX_DEPTH: u32 = 12;

/// What a rule sees of the operation that defines a value.
#[derive(Clone, Copy)]
pub struct View {
    op: Op,
    flags: Flags,
    ty: Type,
    /// Operands that the operation lacks repeat the one before.
    a: Value,
    b: Value,
    c: Value,
}

pub struct Simplifier<'a> {
    function: &'a mut Function,
    module: &'a Module,
    dominators: &'a DomTree,
    known: KnownBits,
    /// As the pass began, with those that values have taken over. Other new values count as used once.
    uses: SecondaryMap<Value, u32>,
    numbered: Numbering,
    /// Conditions that are decided in the blocks that this one dominates.
    decided: FxHashMap<Value, (bool, Block)>,
    block: Block,
    loc: Loc,
    depth: u32,
    changed: bool,
}

pub fn run(function: &mut Function, context: Context) -> bool {
    let cfg = Cfg::new(function);
    let dominators = DomTree::new(&cfg);

    let mut simplifier = Simplifier {
        known: KnownBits::of_cycles(context.module, function, &cfg),
        uses: function.use_counts(),
        numbered: Numbering::new(function),
        decided: FxHashMap::default(),
        block: function.entry(),
        function,
        module: context.module,
        dominators: &dominators,
        loc: Loc::NONE,
        depth: 0,
        changed: false,
    };
    for visit in dominators.walk() {
        if let Visit::Enter(block) = visit {
            simplifier.visit(block, &cfg);
        }
    }
    let changed = simplifier.changed;
    function.resolve_aliases();
    changed
}

impl Simplifier<'_> {
    fn visit(&mut self, block: Block, cfg: &Cfg) {
        self.block = block;
        if let &[from] = cfg.predecessors(block)
            && let Terminator::Branch(condition, [yes, no]) = &self.function[from].terminator
            && yes.block != no.block
        {
            self.assume(*condition, yes.block == block, 0);
        }
        // What a join's parameters hold follows from its predecessors, which have been visited unless they close a cycle.
        if !cfg.is_cycle_entry(block) {
            self.known.update_params(self.function, cfg, block);
        }
        let fresh = Vec::with_capacity(self.function[block].insts.len());
        for inst in std::mem::replace(&mut self.function[block].insts, fresh) {
            self.function.resolve_args(inst);
            for index in 0..self.function[inst].args.len() {
                let arg = self.function[inst].args[index];
                if self.ty(arg) == Type::I1 || matches!(self.function.def(arg), ValueDef::Param(_)) {
                    self.function[inst].args[index] = self.current(arg);
                }
            }
            self.loc = self.function[inst].loc;
            self.instruction(inst);
        }

        let mut terminator = std::mem::take(&mut self.function[block].terminator);
        terminator.map_uses(|value| self.current(value));
        if let Terminator::Branch(condition, edges) = &mut terminator
            && let Some(positive) = self.negated(*condition)
        {
            *condition = positive;
            edges.swap(0, 1);
        }
        self.function[block].terminator = terminator;
    }

    fn assume(&mut self, condition: Value, holds: bool, depth: u32) {
        if self.function.is_literal(condition) || depth > 4 {
            return;
        }
        self.decided.insert(condition, (holds, self.block));
        if let Some(View { a, b, .. }) = self.view_of(condition, if holds { Op::And } else { Op::Or }) {
            self.assume(a, holds, depth + 1);
            self.assume(b, holds, depth + 1);
        }
    }

    /// What a value has become, here.
    fn current(&mut self, value: Value) -> Value {
        let value = self.function.resolve(value);
        let ty = self.function.ty(value);
        let bits = match self.function.def(value) {
            _ if ty == Type::I1
                && let Some(&(holds, since)) = self.decided.get(&value)
                && self.dominators.dominates(since, self.block) =>
            {
                Some(holds.into())
            }
            ValueDef::Param(_) if ty.is_int() => self.bits(value).constant(ty),
            _ => None,
        };
        self.changed |= bits.is_some();
        bits.map_or(value, |bits| self.function.constant(ty, bits))
    }

    fn instruction(&mut self, inst: Inst) {
        let data = &self.function[inst];
        if let [result] = data.results[..]
            && data.args.len() <= 3
            && data.op.is_speculatable()
        {
            let node = Node::new(data.op, self.function.ty(result), &data.args);
            let value = self.build(node, data.flags, Some(inst));
            if value != result {
                let lost_uses = node.args.iter().filter(|&&arg| arg == value.into()).count() as u32;
                self.uses[value] = (self.uses[value] + self.uses[result]).saturating_sub(lost_uses);
                self.function.replace(result, value);
                self.changed = true;
            }
        } else if let Some(values) = self.other_rules(inst) {
            for (index, value) in values.into_iter().enumerate() {
                self.function.replace(self.function[inst].results[index], value);
            }
            self.changed = true;
        } else {
            self.known.update(self.module, self.function, inst);
            self.function[self.block].insts.push(inst);
        }
    }

    /// The value of `node`: what a rule makes of it, an equal one from above, or else a new instruction. `spare` is
    /// the instruction that it came from, to be used again.
    fn build(&mut self, mut node: Node, mut flags: Flags, spare: Option<Inst>) -> Value {
        let count = node.args.iter().filter(|arg| arg.is_some()).count();
        if let [Some(a), Some(b), _] = node.args.map(PackedOption::expand)
            && self.belong_swapped(node.op, a, b)
        {
            node.args.swap(0, 1);
            node.op = match node.op {
                Op::ICmp(cond) => Op::ICmp(cond.swapped()),
                Op::FCmp { cond, ftz } => Op::FCmp { cond: cond.swapped(), ftz },
                op => op,
            };
        }
        let filler = node.args[0].expand().unwrap_or(Value::from_u32(0));
        let all = node.args.map(|arg| arg.expand().unwrap_or(filler));
        let args = &all[..count];
        if let Some([bits, _]) = eval::fold(self.function, node.op, node.ty, args) {
            return self.function.constant(node.ty, bits);
        }
        if count > 0 && self.depth < MAX_DEPTH {
            let view = View { op: node.op, flags, ty: node.ty, a: all[0], b: all[1], c: all[2] };
            flags = flags | self.proven_flags(view);
            self.depth += 1;
            let simpler = self.rules(View { flags, ..view });
            self.depth -= 1;
            if let Some(value) = simpler {
                return value;
            }
        }

        if let Some(earlier) = self.available(node) {
            // The earlier one now serves a use that may have promised less.
            self.function[earlier].flags = self.function[earlier].flags & flags;
            self.known.update(self.module, self.function, earlier);
            return self.function[earlier].results[0];
        }
        let inst = spare.unwrap_or_else(|| self.function.new_inst(node.op, args, &[node.ty], self.loc));
        let data = &mut self.function[inst];
        (data.op, data.flags) = (node.op, flags);
        data.args.copy_from_slice(args);
        let result = data.results[0];
        self.known.update(self.module, self.function, inst);
        if let Some(bits) = self.bits(result).constant(node.ty).filter(|_| node.ty.is_int()) {
            return self.function.constant(node.ty, bits);
        }
        self.function[self.block].insts.push(inst);
        self.numbered.insert(node, (inst, self.block));
        result
    }

    /// The instruction above that computes a node.
    fn available(&self, node: Node) -> Option<Inst> {
        let (inst, block) = self.numbered.get(node)?;
        self.dominators.dominates(block, self.block).then_some(inst)
    }

    /// Constants go second, and other operands in a fixed order, so that equal operations look alike.
    ///
    /// Float sums keep their order, which decides which product is fused.
    fn belong_swapped(&self, op: Op, a: Value, b: Value) -> bool {
        let literal = |value| self.function.is_literal(value);
        match op {
            Op::FAdd(_) | Op::ICmp(_) | Op::FCmp { .. } => literal(a) && !literal(b),
            _ => op.is_commutative() && (literal(a), a) > (literal(b), b),
        }
    }

    fn rules(&mut self, it: View) -> Option<Value> {
        use Op::*;
        match it.op {
            Add | Sub | Mul | PtrAdd | Div(_) | Rem(_) | Min(_) | Max(_) | Abs => self.arithmetic(it),
            And | Or | Xor | Shl | Shr(_) | Permute => self.bitwise(it),
            ICmp(cond) => self.compare(cond, it),
            Select => self.select(it),
            Extend(_) | Trunc | Bitcast | Pack | ToGeneric(_) | FromGeneric(_) | InSpace(_) => self.convert(it),
            _ => self.float(it),
        }
    }

    /// Rules for instructions with effects or several results. They may also change the instruction in place.
    fn other_rules(&mut self, inst: Inst) -> Option<Values> {
        let InstData { op, ref args, ref results, .. } = self.function[inst];
        match op {
            Op::AddCarry | Op::SubBorrow => {
                let ty = self.function.ty(results[0]);
                let [sum, carry] = eval::fold(self.function, op, ty, args)?;
                Some(Values::from_slice(&[self.function.constant(ty, sum), self.function.constant(Type::I1, carry)]))
            }
            Op::CallIndirect => {
                let Op::FuncAddr(id) = self.function.producer(args[0])?.op else { return None };
                let (callee, type_of) = (&self.module.functions[id], |&value: &Value| self.function.ty(value));
                let matches = callee.param_types().eq(args[1..].iter().map(type_of))
                    && results.iter().map(type_of).eq(callee.returns.iter().copied());
                if matches && !callee.is_kernel {
                    self.function[inst].op = Op::Call(id);
                    self.function[inst].args.remove(0);
                    self.changed = true;
                }
                None
            }
            Op::Load(access) if access.is_simple() && results.len() == 1 => {
                self.load_constant(args[0], self.function.ty(results[0])).map(|value| Values::from_slice(&[value]))
            }
            _ => None,
        }
    }

    fn load_constant(&mut self, address: Value, ty: Type) -> Option<Value> {
        let (mut base, mut offset) = split_offset(self.function, address);
        if let Some(View { op: Op::ToGeneric(_), a, .. }) = self.view(base) {
            let (inner, more) = split_offset(self.function, a);
            (base, offset) = (inner, offset.wrapping_add(more));
        }
        let Op::GlobalAddr(id) = self.function.producer(base)?.op else { return None };
        let (global, start) = (&self.module.globals[id], u64::try_from(offset).ok()?);
        let end = start + u64::from(ty.bytes());
        if !global.read_only || !global.defined || end > global.size {
            return None;
        }
        let Some(relocation) = global.relocations.iter().find(|to| to.offset < end && start < to.offset + 8) else {
            let byte = |index: u64| u64::from(global.data.get(index as usize).copied().unwrap_or(0));
            return Some(self.function.constant(ty, (start..end).rev().fold(0, |bits, index| bits << 8 | byte(index))));
        };
        let target = match relocation.target {
            _ if relocation.offset != start || ty != Type::I64 => return None,
            Symbol::Function(id) => self.make(Op::FuncAddr(id), ty, &[]),
            Symbol::Global(id) => {
                let space = self.module.globals[id].space;
                let address = self.make(Op::GlobalAddr(id), space.address_type(), &[]);
                self.make(Op::ToGeneric(space), ty, &[address])
            }
        };
        Some(self.with_constant(Op::PtrAdd, target, relocation.addend as u64))
    }

    // What rules are written with.

    fn make_with(&mut self, op: Op, flags: Flags, ty: Type, args: &[Value]) -> Value {
        self.build(Node::new(op, ty, args), flags, None)
    }

    fn make(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.make_with(op, Flags::NONE, ty, args)
    }

    /// An operation whose result has the type of its first operand.
    fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.make(op, self.ty(a), &[a, b])
    }

    fn with_constant(&mut self, op: Op, a: Value, bits: u64) -> Value {
        self.with_constant_and_flags(op, Flags::NONE, a, bits)
    }

    fn with_constant_and_flags(&mut self, op: Op, flags: Flags, a: Value, bits: u64) -> Value {
        let b = self.int(if matches!(op, Op::Shl | Op::Shr(_)) { Type::I32 } else { self.ty(a) }, bits);
        self.make_with(op, flags, if matches!(op, Op::ICmp(_)) { Type::I1 } else { self.ty(a) }, &[a, b])
    }

    fn not(&mut self, a: Value) -> Value {
        self.with_constant(Op::Xor, a, u64::MAX)
    }

    fn resize(&mut self, sign: Sign, ty: Type, value: Value) -> Value {
        match self.ty(value).bits().cmp(&ty.bits()) {
            std::cmp::Ordering::Less => self.make(Op::Extend(sign), ty, &[value]),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.make(Op::Trunc, ty, &[value]),
        }
    }

    fn int(&mut self, ty: Type, bits: u64) -> Value {
        self.function.constant(ty, bits)
    }

    fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    fn constant(&self, value: Value) -> Option<u64> {
        self.function.as_const(value)
    }

    fn is_undef(&self, value: Value) -> bool {
        self.function.def(value) == ValueDef::Undef
    }

    fn bits(&self, value: Value) -> Bits {
        self.known.get(self.function, value)
    }

    /// The greatest unsigned number that the value can be, and the set of its bits that may be one.
    fn max(&self, value: Value) -> u64 {
        self.known.max(self.function, value)
    }

    fn is_non_negative(&self, value: Value) -> bool {
        self.known.is_non_negative(self.function, value)
    }

    fn is_used_once(&self, value: Value) -> bool {
        self.uses[value] <= 1
    }

    fn view(&self, value: Value) -> Option<View> {
        let inst = self.function.producer(value)?;
        let arg = |index: usize| inst.args.get(index).or(inst.args.last()).copied();
        Some(View { op: inst.op, flags: inst.flags, ty: self.ty(value), a: arg(0)?, b: arg(1)?, c: arg(2)? })
    }

    fn view_of(&self, value: Value, op: Op) -> Option<View> {
        self.view(value).filter(|view| view.op == op)
    }

    /// The first operand and the constant second one, if `op` defines the value in that way.
    fn with_constant_operand(&self, value: Value, op: Op) -> Option<(Value, u64)> {
        let view = self.view_of(value, op)?;
        Some((view.a, self.constant(view.b)?))
    }

    /// What the value is the complement of.
    fn negated(&self, value: Value) -> Option<Value> {
        self.with_constant_operand(value, Op::Xor).filter(|&(_, mask)| mask == self.ty(value).mask()).map(|(a, _)| a)
    }
}
