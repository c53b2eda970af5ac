//! Writes instructions into a function, either from nothing or in place of existing ones.

use smallvec::SmallVec;

use crate::*;

/// Appends to one block at a time. Operations on constants are folded as they are written.
///
/// Code written after a terminator, with no [`switch_to`](Builder::switch_to) between, lands in an unreachable block.
pub struct Builder<'a> {
    pub function: &'a mut Function,
    /// The position given to what is written next.
    pub loc: Loc,
    current: Option<Block>,
    ssa: SsaBuilder,
}

macro_rules! binary {
    ($($name:ident => $op:expr,)*) => {$(
        pub fn $name(&mut self, a: Value, b: Value) -> Value {
            self.binary($op, a, b)
        }
    )*};
}

impl<'a> Builder<'a> {
    /// Gives a declaration its entry block, and starts there. The caller must [`finish`](Builder::finish).
    pub fn begin(function: &'a mut Function) -> Builder<'a> {
        let entry = function.new_block();
        for index in 0..function.params.len() {
            function.add_block_param(entry, function.params[index].ty);
        }
        function.layout.push(entry);
        Builder::at_end(function, entry)
    }

    /// Appends to `block`, before its terminator.
    pub fn at_end(function: &'a mut Function, block: Block) -> Builder<'a> {
        Builder { loc: function[block].loc, function, current: Some(block), ssa: SsaBuilder::default() }
    }

    /// Offers every instruction, in layout order, to `expand`. That returns `None` to keep it (after whatever it has
    /// written), or the values that replace its results. It may add blocks; the code that follows goes into the block
    /// where it leaves the builder.
    pub fn rewrite(function: &mut Function, mut expand: impl FnMut(&mut Builder, Inst) -> Option<Values>) {
        let mut builder = Builder { function, loc: Loc::NONE, current: None, ssa: SsaBuilder::default() };
        for block in std::mem::take(&mut builder.function.layout) {
            let data = &mut builder.function[block];
            let (terminator, end) = (std::mem::take(&mut data.terminator), data.loc);
            let fresh = Vec::with_capacity(data.insts.len());
            let insts = std::mem::replace(&mut data.insts, fresh);
            builder.switch_to(block);
            for inst in insts {
                builder.function.resolve_args(inst);
                builder.loc = builder.function[inst].loc;
                match expand(&mut builder, inst) {
                    None => builder.append(inst),
                    Some(values) => {
                        for (index, value) in values.into_iter().enumerate() {
                            builder.function.replace(builder.function[inst].results[index], value);
                        }
                    }
                }
            }
            builder.loc = end;
            builder.terminate(terminator);
        }
        if builder.function.is_defined() {
            builder.finish();
        }
    }

    /// Completes SSA construction and drops unreachable blocks.
    pub fn finish(self) {
        self.ssa.finish(self.function);
    }

    // Blocks.

    pub fn new_block(&mut self) -> Block {
        self.function.new_block()
    }

    /// Puts a new block next in the layout, and continues there. Each block is switched to once.
    pub fn switch_to(&mut self, block: Block) {
        self.function.layout.push(block);
        self.current = Some(block);
    }

    /// Jumps to `block`, unless the current one is terminated, and switches to it.
    pub fn fall_into(&mut self, block: Block) {
        self.jump(block);
        self.switch_to(block);
    }

    pub fn is_terminated(&self) -> bool {
        self.current.is_none()
    }

    pub fn current_block(&mut self) -> Block {
        self.current.unwrap_or_else(|| {
            let unreachable = self.new_block();
            self.switch_to(unreachable);
            unreachable
        })
    }

    /// The value of the function's parameter at `index`.
    pub fn param(&self, index: usize) -> Value {
        self.function[self.function.entry()].params[index]
    }

    /// Does nothing if the block is terminated already.
    pub fn terminate(&mut self, terminator: Terminator) {
        if let Some(block) = self.current.take() {
            self.function[block].terminator = terminator;
            self.function[block].loc = self.loc;
        }
    }

    pub fn jump(&mut self, to: impl Into<Edge>) {
        self.terminate(Terminator::Jump(to.into()));
    }

    pub fn branch(&mut self, condition: Value, if_true: impl Into<Edge>, if_false: impl Into<Edge>) {
        match self.function.as_const(condition) {
            Some(0) => self.jump(if_false),
            Some(_) => self.jump(if_true),
            None => self.terminate(Terminator::Branch(condition, [if_true.into(), if_false.into()])),
        }
    }

    pub fn ret(&mut self, values: &[Value]) {
        self.terminate(Terminator::Return(values.into()));
    }

    /// Branches on an integer through a binary search of the `cases`, which are distinct bit patterns.
    pub fn switch(&mut self, value: Value, cases: &[(u64, Block)], default: Block) {
        let mask = self.ty(value).mask();
        let mut sorted: Vec<_> = cases.iter().map(|&(case, block)| (case & mask, block)).collect();
        sorted.sort_unstable();
        self.search(value, &sorted, default);
    }

    fn search(&mut self, value: Value, cases: &[(u64, Block)], default: Block) {
        if cases.len() > 3 {
            let (low, high) = cases.split_at(cases.len() / 2);
            let (below, above) = (self.new_block(), self.new_block());
            let is_below = self.icmp_imm(IntCond::Ult, value, high[0].0 as i64);
            self.branch(is_below, below, above);
            for (block, half) in [(below, low), (above, high)] {
                self.switch_to(block);
                self.search(value, half, default);
            }
            return;
        }
        for &(case, block) in cases {
            let next = self.new_block();
            let matches = self.icmp_imm(IntCond::Eq, value, case as i64);
            self.branch(matches, block, next);
            self.switch_to(next);
        }
        self.jump(default);
    }

    /// Runs one of two pieces of code, which give values of the same types, and continues where they join.
    pub fn if_else(
        &mut self,
        condition: Value,
        if_true: impl FnOnce(&mut Self) -> Values,
        if_false: impl FnOnce(&mut Self) -> Values,
    ) -> Values {
        let (then, otherwise, join) = (self.new_block(), self.new_block(), self.new_block());
        self.branch(condition, then, otherwise);
        self.switch_to(then);
        let args = if_true(self);
        self.jump(Edge::new(join, &args));
        self.switch_to(otherwise);
        let args = if_false(self);
        self.jump(Edge::new(join, &args));
        self.switch_to(join);
        args.iter().map(|&arg| self.function.add_block_param(join, self.ty(arg))).collect()
    }

    // Variables, which may be written many times. One read before any write is undefined.

    pub fn declare(&mut self, ty: Type) -> Variable {
        self.ssa.declare(ty)
    }

    pub fn variable_type(&self, variable: Variable) -> Type {
        self.ssa.ty(variable)
    }

    pub fn set(&mut self, variable: Variable, value: Value) {
        debug_assert_eq!(self.ssa.ty(variable), self.ty(value));
        let block = self.current_block();
        self.ssa.write(block, variable, value);
    }

    pub fn get(&mut self, variable: Variable) -> Value {
        let block = self.current_block();
        self.ssa.read(self.function, block, variable)
    }

    // Constants.

    pub fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    pub fn int(&mut self, ty: Type, value: i64) -> Value {
        self.function.constant(ty, value as u64)
    }

    pub fn i32(&mut self, value: i32) -> Value {
        self.int(Type::I32, value.into())
    }

    pub fn bool(&mut self, value: bool) -> Value {
        self.int(Type::I1, value.into())
    }

    /// The nearest value of a float type; a packed type has it in both halves.
    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        let bits = eval::convert_float(Type::F64, ty.element(), FloatMode::IEEE, value.to_bits());
        self.function.constant(ty, if ty.is_packed() { bits << 16 | bits } else { bits })
    }

    // Instructions in general.

    /// Appends an instruction that is in no block.
    pub fn append(&mut self, inst: Inst) {
        let block = self.current_block();
        self.function[block].insts.push(inst);
    }

    /// Writes any instruction, without folding it, and gives its results.
    pub fn emit(&mut self, op: impl Into<Op>, args: &[Value], results: &[Type]) -> Values {
        let inst = self.function.new_inst(op.into(), args, results, self.loc);
        self.append(inst);
        self.function[inst].results.clone()
    }

    /// Writes an instruction with one result.
    pub fn op(&mut self, op: impl Into<Op>, ty: Type, args: &[Value]) -> Value {
        self.op_with(op.into(), Flags::NONE, ty, args)
    }

    pub fn op_with(&mut self, op: Op, flags: Flags, ty: Type, args: &[Value]) -> Value {
        if let Some([bits, _]) = eval::fold(self.function, op, ty, args) {
            return self.function.constant(ty, bits);
        }
        let inst = self.function.new_inst(op, args, &[ty], self.loc);
        self.function[inst].flags = flags;
        self.append(inst);
        self.function[inst].results[0]
    }

    pub fn intrinsic(&mut self, intrinsic: Intrinsic, args: &[Value]) -> Values {
        self.emit(intrinsic, args, intrinsic.info().results)
    }

    /// An operation whose result has the type of its operand.
    pub fn unary(&mut self, op: impl Into<Op>, a: Value) -> Value {
        self.op(op, self.ty(a), &[a])
    }

    /// An operation whose result has the type of its first operand.
    pub fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.op(op, self.ty(a), &[a, b])
    }

    /// Like [`binary`](Builder::binary), with a constant of the right type as the second operand.
    pub fn binary_imm(&mut self, op: Op, a: Value, b: i64) -> Value {
        let ty = if matches!(op, Op::Shl | Op::Shr(_)) { Type::I32 } else { self.ty(a) };
        let b = self.int(ty, b);
        self.binary(op, a, b)
    }

    // Particular instructions.

    binary! {
        add => Op::Add,
        sub => Op::Sub,
        mul => Op::Mul,
        and => Op::And,
        or => Op::Or,
        xor => Op::Xor,
        shl => Op::Shl,
        ptr_add => Op::PtrAdd,
        fadd => Op::FAdd(FloatMode::IEEE),
        fsub => Op::FSub(FloatMode::IEEE),
        fmul => Op::FMul(FloatMode::IEEE),
    }

    pub fn fma(&mut self, a: Value, b: Value, c: Value) -> Value {
        self.op(Op::Fma(FloatMode::IEEE), self.ty(a), &[a, b, c])
    }

    pub fn not(&mut self, a: Value) -> Value {
        self.binary_imm(Op::Xor, a, -1)
    }

    pub fn neg(&mut self, a: Value) -> Value {
        let zero = self.int(self.ty(a), 0);
        self.sub(zero, a)
    }

    pub fn icmp(&mut self, cond: IntCond, a: Value, b: Value) -> Value {
        self.op(Op::ICmp(cond), Type::I1, &[a, b])
    }

    pub fn icmp_imm(&mut self, cond: IntCond, a: Value, b: i64) -> Value {
        let b = self.int(self.ty(a), b);
        self.icmp(cond, a, b)
    }

    pub fn fcmp(&mut self, cond: FloatCond, a: Value, b: Value) -> Value {
        self.op(Op::FCmp { cond, ftz: false }, Type::I1, &[a, b])
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.op(Op::Select, self.ty(if_true), &[condition, if_true, if_false])
    }

    /// Extends or truncates an integer, if it is not of type `ty` already.
    pub fn resize(&mut self, sign: Sign, ty: Type, value: Value) -> Value {
        match self.ty(value).bits().cmp(&ty.bits()) {
            std::cmp::Ordering::Less => self.op(Op::Extend(sign), ty, &[value]),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.op(Op::Trunc, ty, &[value]),
        }
    }

    /// Reinterprets a value, if it is not of type `ty` already.
    pub fn bitcast(&mut self, ty: Type, value: Value) -> Value {
        if self.ty(value) == ty { value } else { self.op(Op::Bitcast, ty, &[value]) }
    }

    /// The value of type `ty` that starts `offset` bits into `value`.
    pub fn extract(&mut self, ty: Type, value: Value, offset: u32) -> Value {
        if self.ty(value) == ty && offset == 0 {
            return value;
        }
        let mut bits = self.bitcast(self.ty(value).as_int(), value);
        if offset > 0 {
            bits = self.binary_imm(Op::Shr(Sign::Unsigned), bits, offset.into());
        }
        let bits = self.resize(Sign::Unsigned, ty.as_int(), bits);
        self.bitcast(ty, bits)
    }

    /// The value of type `ty` made of `parts`, lowest first, whose widths add up to its own.
    pub fn concatenate(&mut self, ty: Type, parts: &[Value]) -> Value {
        if let [only] = parts {
            return self.bitcast(ty, *only);
        }
        let parts: Values = parts.iter().map(|&part| self.bitcast(self.ty(part).as_int(), part)).collect();
        if let [low, high] = parts[..]
            && self.ty(low) == self.ty(high)
            && self.ty(low) != Type::I8
        {
            let packed = self.op(Op::Pack, ty.as_int(), &[low, high]);
            return self.bitcast(ty, packed);
        }
        let mut whole = self.resize(Sign::Unsigned, ty.as_int(), parts[0]);
        let mut offset = self.ty(parts[0]).bits();
        for &part in &parts[1..] {
            let wide = self.resize(Sign::Unsigned, ty.as_int(), part);
            let placed = self.binary_imm(Op::Shl, wide, offset.into());
            whole = self.or(whole, placed);
            offset += self.ty(part).bits();
        }
        self.bitcast(ty, whole)
    }

    /// The address `bytes` further on.
    pub fn offset(&mut self, address: Value, bytes: i64) -> Value {
        if bytes == 0 { address } else { self.binary_imm(Op::PtrAdd, address, bytes) }
    }

    /// The address of a slot, in the local space.
    pub fn slot_addr(&mut self, slot: Slot) -> Value {
        self.op(Op::SlotAddr(slot), Type::I32, &[])
    }

    pub fn to_generic(&mut self, space: Space, address: Value) -> Value {
        if space == Space::Generic { address } else { self.op(Op::ToGeneric(space), Type::I64, &[address]) }
    }

    pub fn load(&mut self, access: Access, ty: Type, address: Value) -> Value {
        self.op(Op::Load(access), ty, &[address])
    }

    pub fn load_many(&mut self, access: Access, ty: Type, count: usize, address: Value) -> Values {
        self.emit(Op::Load(access), &[address], &SmallVec::<[Type; 4]>::from_elem(ty, count))
    }

    pub fn store(&mut self, access: Access, address: Value, value: Value) {
        self.store_many(access, address, &[value]);
    }

    pub fn store_many(&mut self, access: Access, address: Value, values: &[Value]) {
        let args: SmallVec<[Value; 5]> = std::iter::once(address).chain(values.iter().copied()).collect();
        self.emit(Op::Store(access), &args, &[]);
    }

    pub fn mem_copy(&mut self, to: (Access, Value), from: (Access, Value), size: u64) {
        let size = self.int(Type::I64, size as i64);
        self.emit(Op::MemCopy { to: to.0, from: from.0 }, &[to.1, from.1, size], &[]);
    }

    pub fn mem_set(&mut self, access: Access, address: Value, byte: u8, size: u64) {
        let args = [address, self.int(Type::I8, byte.into()), self.int(Type::I64, size as i64)];
        self.emit(Op::MemSet(access), &args, &[]);
    }
}
