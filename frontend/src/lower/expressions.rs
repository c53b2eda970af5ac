//! Expressions: as places, as values, built into a place, as conditions, or for their effects.

use warpc_ir::{self as ir, Block, Edge, Flags, IntCond, Intrinsic, Op, Space, Terminator, Value, Values};

use super::memory::{Memory, Place};
use super::statements::Lowerer;
use crate::error::{Result, fail};
use crate::tree::*;
use crate::types::*;

/// Whether evaluating the node costs nothing and changes nothing.
fn is_free(node: Node<'_>, lowerer: &Lowerer<'_, '_, '_>) -> bool {
    match node.kind {
        ExprKind::Constant(_) => true,
        ExprKind::Load(&Expr { kind: ExprKind::Local(id), .. }) => !lowerer.unit.sema.locals[id].is_addressed,
        _ => false,
    }
}

/// The version of an operation that flushes subnormals to zero, if it has one.
fn flushing(op: Op) -> Op {
    let flush = |mode| ir::FloatMode { ftz: true, ..mode };
    match op {
        Op::FAdd(mode) => Op::FAdd(flush(mode)),
        Op::FSub(mode) => Op::FSub(flush(mode)),
        Op::FMul(mode) => Op::FMul(flush(mode)),
        Op::Fma(mode) => Op::Fma(flush(mode)),
        Op::FDiv(mode) => Op::FDiv(flush(mode)),
        Op::FSqrt(mode) => Op::FSqrt(flush(mode)),
        Op::FRound(mode) => Op::FRound(flush(mode)),
        Op::FConvert(mode) => Op::FConvert(flush(mode)),
        Op::FloatToInt(sign, mode) => Op::FloatToInt(sign, flush(mode)),
        Op::FMin(mode) => Op::FMin(ir::MinMaxMode { ftz: true, ..mode }),
        Op::FMax(mode) => Op::FMax(ir::MinMaxMode { ftz: true, ..mode }),
        Op::FCmp { cond, .. } => Op::FCmp { cond, ftz: true },
        Op::Intrinsic(intrinsic) => {
            Intrinsic::from_name(&format!("{}.ftz", intrinsic.name())).map_or(op, Op::Intrinsic)
        }
        _ => op,
    }
}

impl<'a> Lowerer<'_, '_, 'a> {
    pub fn place(&mut self, node: Node<'a>) -> Result<Place> {
        let pos = node.pos;
        let place = match node.kind {
            ExprKind::Local(id) => self.local(id, pos)?,
            ExprKind::Variable(id) => {
                let global = self.unit.variable(id, pos)?;
                let ir::Global { space, align, .. } = self.unit.module.globals[global];
                Place::at(self.builder.op(Op::GlobalAddr(global), space.address_type(), &[]), space, align)
            }
            ExprKind::Function(id) if self.unit.sema.functions[id].is_kernel() => {
                fail!(pos, "device code cannot take the address of a kernel")
            }
            ExprKind::Function(id) => {
                let function = self.unit.function(id, pos)?;
                Place::at(self.builder.op(Op::FuncAddr(function), ir::Type::I64, &[]), Space::Generic, 1)
            }
            ExprKind::Dereference(pointer) => self.dereference(pointer, node.ty)?,
            ExprKind::Field(object, offset) => Place::Memory(self.member(object, offset, None)?),
            ExprKind::BitField(object, offset, bits) => Place::Memory(self.member(object, offset, Some(bits))?),
            ExprKind::Temporary { local, value, cleanup } => {
                let place = self.local(local, pos)?;
                self.build(value, place)?;
                if let Some(cleanup) = cleanup
                    && let Some(flag) = self.spare_flags.pop()
                {
                    let made = self.builder.bool(true);
                    self.builder.set(flag, made);
                    self.temporaries.push((flag, cleanup));
                }
                place
            }
            ExprKind::Assign { .. } | ExprKind::Update { .. } => self.assignment(node)?.0,
            ExprKind::Conditional(condition, yes, no) => {
                let mut align = ir::Access::MAX_ALIGN;
                let address = self.choose(condition, [yes, no], |lowerer, side| {
                    let memory = lowerer.place(side).and_then(|place| lowerer.memory(place, pos))?;
                    align = align.min(memory.access.align.into());
                    Ok(Some(lowerer.generic_address(memory)))
                })?;
                Place::at(address[0], Space::Generic, align)
            }
            _ => self.wrapped(node, Self::place)?,
        };
        Ok(place.seen_as(node.ty))
    }

    fn member(&mut self, object: Node<'a>, offset: u64, bits: Option<Bits>) -> Result<Memory> {
        let whole = self.place(object).and_then(|place| self.memory(place, object.pos))?;
        Ok(self.part(whole, offset, bits))
    }

    /// An element of an array whose place is known keeps that place's space and alignment.
    fn dereference(&mut self, pointer: Node<'a>, ty: Type<'a>) -> Result<Place> {
        let natural = self.unit.sema.measure(ty.innermost(), pointer.pos).map_or(1, |(_, align)| align);
        let (array, offset) = match pointer.kind {
            ExprKind::AddressOf(array) if array.ty.innermost().kind == ty.innermost().kind => (array, None),
            ExprKind::Operation(Op::PtrAdd, _, &[&Expr { kind: ExprKind::AddressOf(array), .. }, offset])
                if array.ty.innermost().kind == ty.innermost().kind =>
            {
                (array, Some(offset))
            }
            _ => return Ok(Place::at(self.value(pointer)?, Space::Generic, natural)),
        };
        let whole = self.place(array).and_then(|place| self.memory(place, pointer.pos))?;
        let Some(offset) = offset.filter(|offset| offset.constant().is_none()) else {
            return Ok(Place::Memory(self.part(whole, offset.and_then(Expr::constant).unwrap_or(0), None)));
        };
        let (start, bytes) = (self.generic_address(whole), self.value(offset)?);
        self.at(pointer.pos);
        Ok(Place::at(self.builder.ptr_add(start, bytes), Space::Generic, natural.min(whole.access.align.into())))
    }

    /// Gives the target, and for a scalar the value that the expression has.
    fn assignment(&mut self, node: Node<'a>) -> Result<(Place, Option<Value>)> {
        let (place, stored, result) = match node.kind {
            ExprKind::Assign { target, value: &Expr { kind: ExprKind::Load(source), .. } }
                if target.ty.is_aggregate() =>
            {
                let (source, place) = (self.place(source)?, self.place(target)?);
                self.at(node.pos);
                return self.copy(place, source, target.ty, node.pos).map(|()| (place, None));
            }
            ExprKind::Assign { target, value } => {
                let value = self.value(value)?;
                (self.place(target)?, value, None)
            }
            ExprKind::Update { target, value, gives_old } => {
                let place = self.place(target)?;
                self.at(node.pos);
                let old = self.load(place, target.ty);
                self.previous = Some(old);
                (place, self.value(value)?, gives_old.then_some(old))
            }
            _ => fail!(node.pos, "this is not an assignment"),
        };
        self.at(node.pos);
        self.store(place, stored, node.pos)?;
        // A bit-field may not have kept all of what it was given.
        let is_exact = !matches!(place, Place::Memory(Memory { bits: Some(_), .. }));
        Ok((place, result.or(is_exact.then_some(stored))))
    }

    /// Lowers the nodes that wrap another, which `inner` lowers.
    fn wrapped<T>(&mut self, node: Node<'a>, inner: impl FnOnce(&mut Self, Node<'a>) -> Result<T>) -> Result<T> {
        match node.kind {
            ExprKind::Comma(first, second) => self.effect(first).and_then(|()| inner(self, second)),
            ExprKind::Statements(statements, last) => self.block_then(statements, |lowerer| inner(lowerer, last)),
            ExprKind::Full(count, value) => self.full_expression(count, |lowerer| inner(lowerer, value)),
            _ => fail!(node.pos, "this expression cannot be used here"),
        }
    }

    /// Runs `lower`, and then destroys those of its `count` temporaries that it came to make.
    fn full_expression<T>(&mut self, count: usize, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let no = self.builder.bool(false);
        let flags: Vec<_> = (0..count).map(|_| self.builder.declare(ir::Type::I1)).collect();
        for &flag in &flags {
            self.builder.set(flag, no);
        }
        let outer_flags = std::mem::replace(&mut self.spare_flags, flags);
        let outer_temporaries = std::mem::take(&mut self.temporaries);
        let result = lower(self)?;
        self.spare_flags = outer_flags;
        let temporaries = std::mem::replace(&mut self.temporaries, outer_temporaries);

        for (flag, cleanup) in temporaries.into_iter().rev() {
            let was_made = self.builder.get(flag);
            let (run, after) = (self.builder.new_block(), self.builder.new_block());
            self.builder.branch(was_made, run, after);
            self.builder.switch_to(run);
            self.effect(cleanup)?;
            self.builder.fall_into(after);
        }
        Ok(result)
    }

    /// Lowers one side or the other, and joins what they give.
    fn choose(
        &mut self,
        condition: Node<'a>,
        sides: [Node<'a>; 2],
        mut lower: impl FnMut(&mut Self, Node<'a>) -> Result<Option<Value>>,
    ) -> Result<Values> {
        let [yes, no, after] = [(); 3].map(|()| self.builder.new_block());
        self.branch_on(condition, yes, no)?;
        let mut ty = None;
        for (block, side) in [yes, no].into_iter().zip(sides) {
            self.builder.switch_to(block);
            let value = lower(self, side)?;
            ty = value.map(|value| self.builder.ty(value));
            self.builder.jump(Edge::new(after, value.as_slice()));
        }
        self.builder.switch_to(after);
        Ok(ty.map(|ty| self.builder.function.add_block_param(after, ty)).into_iter().collect())
    }

    pub fn branch_on(&mut self, condition: Node<'a>, yes: Block, no: Block) -> Result<()> {
        self.unit.sema.guard.check(condition.pos)?;
        match condition.kind {
            ExprKind::Operation(Op::Xor, _, &[inner, Expr { kind: ExprKind::Constant(1), .. }]) => {
                self.branch_on(inner, no, yes)
            }
            ExprKind::Conditional(first, if_true, if_false) if if_true.constant().or(if_false.constant()).is_some() => {
                let second = self.builder.new_block();
                let target = |side: Node<'a>| side.constant().map_or(second, |truth| if truth != 0 { yes } else { no });
                self.branch_on(first, target(if_true), target(if_false))?;
                self.builder.switch_to(second);
                self.branch_on(if if_true.constant().is_some() { if_false } else { if_true }, yes, no)
            }
            _ => {
                let value = self.value(condition)?;
                self.at(condition.pos);
                self.builder.branch(value, yes, no);
                Ok(())
            }
        }
    }

    pub fn value(&mut self, node: Node<'a>) -> Result<Value> {
        self.unit.sema.guard.check(node.pos)?;
        let ty = node.ty.ir();
        let value = match node.kind {
            ExprKind::Constant(bits) => Some(self.builder.function.constant(ty, bits)),
            ExprKind::Previous => self.previous,
            ExprKind::Load(source) => {
                let (place, known) = match source.kind {
                    ExprKind::Assign { .. } | ExprKind::Update { .. } => self.assignment(source)?,
                    _ => (self.place(source)?, None),
                };
                if matches!(place, Place::Memory(_)) {
                    self.at(source.pos);
                }
                Some(known.unwrap_or_else(|| self.load(place, source.ty)))
            }
            ExprKind::AddressOf(source) => {
                let memory = self.place(source).and_then(|place| self.memory(place, node.pos))?;
                Some(self.generic_address(memory))
            }
            ExprKind::Operation(op, flags, operands) => self.operation(op, flags, operands, node)?,
            ExprKind::Call(callee, arguments) => self.call(callee, None, arguments, node)?,
            ExprKind::Update { .. } => self.assignment(node)?.1,
            ExprKind::Aggregate { .. } => None,
            ExprKind::Conditional(condition, yes, no) if is_free(yes, self) && is_free(no, self) => {
                let (condition, yes, no) = (self.value(condition)?, self.value(yes)?, self.value(no)?);
                Some(self.builder.select(condition, yes, no))
            }
            ExprKind::Conditional(condition, yes, no) => {
                self.choose(condition, [yes, no], |lowerer, side| lowerer.value(side).map(Some))?.pop()
            }
            _ => Some(self.wrapped(node, Self::value)?),
        };
        Ok(value.unwrap_or_else(|| self.builder.function.undef(ty)))
    }

    fn operation(
        &mut self,
        mut op: Op,
        mut flags: Flags,
        operands: &'a [Node<'a>],
        node: Node<'a>,
    ) -> Result<Option<Value>> {
        let arguments = operands.iter().map(|operand| self.value(operand)).collect::<Result<Values>>()?;
        self.at(node.pos);
        let (options, ty) = (self.unit.sema.options, node.ty.ir());
        let is_single = ty == ir::Type::F32 || operands.first().is_some_and(|first| first.ty.ir() == ir::Type::F32);
        if matches!(op, Op::FDiv(_)) && flags == Flags::CONTRACT && is_single && !options.prec_div {
            op = if options.fast_math { Intrinsic::DivApprox } else { Intrinsic::DivFull }.into();
        }
        if flags == Flags::CONTRACT && !(options.fmad && matches!(op, Op::FAdd(_) | Op::FSub(_) | Op::FMul(_))) {
            flags = Flags::NONE;
        }
        if options.ftz && is_single {
            op = flushing(op);
        }
        Ok(match op {
            Op::Bitcast => Some(self.builder.bitcast(ty, arguments[0])),
            // Further operands are references that receive the results after the first.
            Op::Intrinsic(intrinsic) if intrinsic.info().results.len() > 1 || node.ty.is_void() => {
                let (inputs, outputs) = arguments.split_at(intrinsic.info().params.len().min(arguments.len()));
                let results = self.builder.intrinsic(intrinsic, inputs);
                for (&address, &result) in outputs.iter().zip(results.iter().skip(usize::from(!node.ty.is_void()))) {
                    let align = self.builder.ty(result).bytes().into();
                    self.store(Place::at(address, Space::Generic, align), result, node.pos)?;
                }
                results.first().copied()
            }
            _ if node.ty.is_void() => self.builder.emit(op, &arguments, &[]).pop(),
            _ => Some(self.builder.op_with(op, flags, ty, &arguments)),
        })
    }

    fn call(
        &mut self,
        callee: Node<'a>,
        destination: Option<Value>,
        arguments: &'a [Node<'a>],
        node: Node<'a>,
    ) -> Result<Option<Value>> {
        let mut values = Vec::with_capacity(arguments.len() + 2);
        let op = match callee.kind {
            ExprKind::AddressOf(&Expr { kind: ExprKind::Function(id), ty, .. })
                if callee.ty.pointee().is_none_or(|called| called == ty) =>
            {
                Op::Call(self.unit.function(id, node.pos)?)
            }
            _ => {
                values.push(self.value(callee)?);
                Op::CallIndirect
            }
        };
        values.extend(destination);
        for argument in arguments {
            values.push(self.value(argument)?);
        }
        self.at(node.pos);
        let result = (destination.is_none() && !node.ty.is_void()).then(|| node.ty.ir());
        let results = self.builder.emit(op, &values, result.as_slice());
        Ok(results.first().copied())
    }

    /// Evaluates a value of any type into a place.
    pub fn build(&mut self, node: Node<'a>, place: Place) -> Result<()> {
        let pos = node.pos;
        match node.kind {
            ExprKind::Aggregate { is_zeroed: false, parts: [], .. } => Ok(()),
            _ if node.ty.is_void() => self.effect(node),
            _ if !node.ty.is_aggregate() => self.value(node).and_then(|value| self.store(place, value, pos)),
            ExprKind::Load(source) => {
                let source = self.place(source)?;
                self.at(pos);
                self.copy(place, source, node.ty, pos)
            }
            ExprKind::Call(callee, arguments) => {
                let destination = self.writable(place, pos).map(|memory| self.generic_address(memory))?;
                self.call(callee, Some(destination), arguments, node).map(drop)
            }
            ExprKind::Aggregate { is_zeroed, this, parts } => {
                let (whole, size) = (self.writable(place, pos)?, self.unit.sema.data_size(node.ty, pos)?);
                self.at(pos);
                if is_zeroed && size > 0 {
                    self.builder.mem_set(whole.access, whole.address, 0, size);
                }
                if let Some(this) = this {
                    let (this, address) = (self.local(this, pos)?, self.generic_address(whole));
                    self.store(this, address, pos)?;
                }
                parts.iter().try_for_each(|part| {
                    let target = self.part(whole, part.offset, part.bits);
                    self.build(part.value, Place::Memory(target))
                })
            }
            ExprKind::Conditional(condition, yes, no) => {
                self.choose(condition, [yes, no], |lowerer, side| lowerer.build(side, place).map(|()| None)).map(drop)
            }
            _ => self.wrapped(node, |lowerer, inner| lowerer.build(inner, place)),
        }
    }

    pub fn effect(&mut self, node: Node<'a>) -> Result<()> {
        self.unit.sema.guard.check(node.pos)?;
        match node.kind {
            ExprKind::Constant(_) | ExprKind::Local(_) | ExprKind::Variable(_) | ExprKind::Function(_) => Ok(()),
            ExprKind::Comma(..) | ExprKind::Full(..) | ExprKind::Statements(..) => self.wrapped(node, Self::effect),
            ExprKind::Conditional(condition, yes, no) => {
                self.choose(condition, [yes, no], |lowerer, side| lowerer.effect(side).map(|()| None)).map(drop)
            }
            ExprKind::Initialize { target, value } => {
                self.at(node.pos);
                self.place(target).and_then(|place| self.build(value, place))
            }
            ExprKind::Each { index, count, body } => self.each(index, count, body),
            ExprKind::Stop(stop) => {
                self.at(node.pos);
                self.builder.terminate(match stop {
                    Stop::Trap => Terminator::Trap,
                    Stop::Unreachable => Terminator::Unreachable,
                });
                Ok(())
            }
            _ if node.is_place() => self.place(node).map(drop),
            _ => self.value(node).map(drop),
        }
    }

    fn each(&mut self, index: LocalId, count: Node<'a>, body: Node<'a>) -> Result<()> {
        let counter = self.local(index, count.pos)?;
        let limit = self.value(count)?;
        let zero = self.builder.int(ir::Type::I64, 0);
        let [header, run, after] = [(); 3].map(|()| self.builder.new_block());
        self.store(counter, zero, count.pos)?;
        self.builder.fall_into(header);
        let current = self.load(counter, Type::LONG);
        let continues = self.builder.icmp(IntCond::Slt, current, limit);
        self.builder.branch(continues, run, after);
        self.builder.switch_to(run);
        self.effect(body)?;
        let next = self.builder.binary_imm(Op::Add, current, 1);
        self.store(counter, next, count.pos)?;
        self.builder.jump(header);
        self.builder.switch_to(after);
        Ok(())
    }
}
