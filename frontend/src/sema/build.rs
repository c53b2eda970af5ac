//! Constructors of checked-tree nodes. They fold constants as they go.

use warpc_ir::{self as ir, Flags, FloatCond, FloatMode, IntCond, Op, Rounding};

use super::Sema;
use super::entities::*;
use crate::constant::{self, Address, Target};
use crate::error::{Result, attempt, fail};
use crate::text::token::Pos;
use crate::tree::*;
use crate::types::*;

impl<'a> Sema<'a> {
    pub(super) fn node(&self, kind: ExprKind<'a>, ty: Type<'a>, pos: Pos) -> Node<'a> {
        self.alloc(Expr { kind, ty, category: Category::Value, is_literal: false, pos })
    }

    pub(super) fn lvalue(&self, kind: ExprKind<'a>, ty: Type<'a>, pos: Pos) -> Node<'a> {
        self.alloc(Expr { kind, ty, category: Category::Lvalue, is_literal: false, pos })
    }

    /// The same bits under another type.
    pub(super) fn retyped(&self, node: Node<'a>, ty: Type<'a>) -> Node<'a> {
        if node.ty == ty { node } else { self.alloc(Expr { ty, ..*node }) }
    }

    pub(super) fn with_category(&self, node: Node<'a>, category: Category) -> Node<'a> {
        if node.category == category { node } else { self.alloc(Expr { category, ..*node }) }
    }

    pub(super) fn constant(&self, ty: Type<'a>, bits: u64, pos: Pos) -> Node<'a> {
        self.node(ExprKind::Constant(bits & ty.ir().mask()), ty.unqualified(), pos)
    }

    pub(super) fn integer_literal(&self, ty: Type<'a>, bits: u64, pos: Pos) -> Node<'a> {
        let kind = ExprKind::Constant(bits & ty.ir().mask());
        self.alloc(Expr { kind, ty, category: Category::Value, is_literal: true, pos })
    }

    pub(super) fn nothing(&self, pos: Pos) -> Node<'a> {
        self.constant(Type::VOID, 0, pos)
    }

    /// A result of the constant evaluator, whose pointers name variables and functions.
    pub(super) fn constant_or_address(&self, ty: Type<'a>, bits: u64, pos: Pos) -> Node<'a> {
        let address = Address::decode(bits).filter(|_| constant::holds_address(ty));
        let (kind, offset) = match address {
            Some(Address { target: Target::Variable(id), offset }) => (ExprKind::Variable(id), offset),
            Some(Address { target: Target::Function(id), offset }) => (ExprKind::Function(id), offset),
            _ => return self.constant(ty, bits, pos),
        };
        let place = self.lvalue(kind, ty.pointee().unwrap_or(Type::CHAR), pos);
        let place = if offset == 0 { place } else { self.lvalue(ExprKind::Field(place, offset), place.ty, pos) };
        self.node(ExprKind::AddressOf(place), ty, pos)
    }

    pub(super) fn operation_with(
        &self,
        op: Op,
        flags: Flags,
        operands: &[Node<'a>],
        ty: Type<'a>,
        pos: Pos,
    ) -> Node<'a> {
        let bits: Option<smallvec::SmallVec<[u64; 3]>> = operands.iter().map(|operand| operand.constant()).collect();
        let folded = bits
            .filter(|bits| !bits.is_empty())
            .and_then(|bits| constant::fold(op, operands[0].ty.ir(), ty.ir(), &bits));
        match folded {
            Some(bits) => self.constant(ty, bits, pos),
            None => self.node(ExprKind::Operation(op, flags, self.list(operands)), ty, pos),
        }
    }

    pub(super) fn operation(&self, op: Op, operands: &[Node<'a>], ty: Type<'a>, pos: Pos) -> Node<'a> {
        self.operation_with(op, Flags::NONE, operands, ty, pos)
    }

    /// Converts between any two scalar types, with no question asked.
    pub(super) fn scalar_cast(&self, value: Node<'a>, to: Type<'a>) -> Node<'a> {
        let (to, pos) = (to.unqualified(), value.pos);
        let (source, target) = (value.ty.ir(), to.ir());
        let op = match (source.is_int(), target.is_int()) {
            // The evaluator must see an address turn into a number, which it cannot follow.
            _ if value.ty.is_pointer() && to.is_integer() && !to.is_bool() => {
                return self.scalar_cast(self.operation(Op::Bitcast, &[value], Type::SIZE, pos), to);
            }
            _ if source == target => return self.retyped(value, to),
            (is_int, _) if target == ir::Type::I1 => {
                let op = if is_int { Op::ICmp(IntCond::Ne) } else { Op::FCmp { cond: FloatCond::Neu, ftz: false } };
                return self.operation(op, &[value, self.constant(value.ty, 0, pos)], to, pos);
            }
            (true, true) if source.bits() < target.bits() => Op::Extend(value.ty.sign()),
            (true, true) => Op::Trunc,
            (true, false) if source == ir::Type::I1 => return self.scalar_cast(self.scalar_cast(value, Type::INT), to),
            (true, false) => Op::IntToFloat(value.ty.sign(), Rounding::Nearest),
            (false, true) if target.bits() < 32 => {
                let word = if to.is_signed() { Type::INT } else { Type::UNSIGNED };
                return self.scalar_cast(self.scalar_cast(value, word), to);
            }
            (false, true) => Op::FloatToInt(to.sign(), FloatMode::rounded(Rounding::Zero)),
            (false, false) => Op::FConvert(FloatMode::IEEE),
        };
        self.operation(op, &[value], to, pos)
    }

    pub(super) fn new_local(&mut self, name: &'a str, ty: Type<'a>) -> LocalId {
        let (function, is_addressed) = (self.context.function, ty.qualifiers.is_volatile);
        self.locals.push(Local { name, ty, function, align: 1, is_addressed, is_indirect: false, constant: None })
    }

    /// The type that holds an object of this one: a pointer for a reference.
    pub(super) fn storage_type(&self, ty: Type<'a>) -> Type<'a> {
        ty.reference().map_or(ty, |(referent, _)| self.pointer_to(referent))
    }

    pub(super) fn local_storage(&self, id: LocalId, pos: Pos) -> Node<'a> {
        let Local { ty, is_indirect, .. } = self.locals[id];
        self.lvalue(ExprKind::Local(id), if is_indirect { self.pointer_to(ty) } else { self.storage_type(ty) }, pos)
    }

    pub(super) fn local_place(&self, id: LocalId, pos: Pos) -> Node<'a> {
        let Local { ty, is_indirect, .. } = self.locals[id];
        let storage = self.local_storage(id, pos);
        if is_indirect || ty.is_reference() { self.dereference(self.read(storage)) } else { storage }
    }

    /// Evaluates a scalar once. Gives the effect that does so, and a node that reads the result.
    pub(super) fn hold(&mut self, value: Node<'a>) -> (Node<'a>, Node<'a>) {
        let local = self.new_local("", value.ty);
        let target = self.local_storage(local, value.pos);
        (self.initialize_at(target, value), self.read(target))
    }

    pub(super) fn initialize_at(&self, target: Node<'a>, value: Node<'a>) -> Node<'a> {
        self.node(ExprKind::Initialize { target, value }, Type::VOID, target.pos)
    }

    pub(super) fn comma(&self, first: Node<'a>, second: Node<'a>) -> Node<'a> {
        if first.constant().is_some() {
            second
        } else {
            self.alloc(Expr { kind: ExprKind::Comma(first, second), ..*second })
        }
    }

    pub(super) fn sequence(&self, effects: &[Node<'a>], last: Node<'a>) -> Node<'a> {
        effects.iter().rev().fold(last, |rest, effect| self.comma(effect, rest))
    }

    pub(super) fn select(&self, condition: Node<'a>, yes: Node<'a>, no: Node<'a>) -> Node<'a> {
        match condition.constant() {
            Some(0) => no,
            Some(_) => yes,
            None => self.alloc(Expr { kind: ExprKind::Conditional(condition, yes, no), pos: condition.pos, ..*yes }),
        }
    }

    pub(super) fn dereference(&self, pointer: Node<'a>) -> Node<'a> {
        let ty = pointer.ty.pointee().unwrap_or(Type::VOID);
        match pointer.kind {
            ExprKind::AddressOf(place) if place.ty.kind == ty.kind => {
                self.alloc(Expr { ty, category: Category::Lvalue, ..*place })
            }
            _ => self.lvalue(ExprKind::Dereference(pointer), ty, pointer.pos),
        }
    }

    fn mark_addressed(&mut self, place: Node<'a>) -> Result<()> {
        match place.kind {
            ExprKind::Local(local) | ExprKind::Temporary { local, .. } => self.locals[local].is_addressed = true,
            ExprKind::BitField(..) => fail!(place.pos, "a bit-field has no address"),
            ExprKind::Assign { target: inner, .. }
            | ExprKind::Update { target: inner, .. }
            | ExprKind::Comma(_, inner)
            | ExprKind::Full(_, inner) => self.mark_addressed(inner)?,
            ExprKind::Conditional(_, yes, no) => {
                [yes, no].into_iter().try_for_each(|side| self.mark_addressed(side))?
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn address_of(&mut self, place: Node<'a>) -> Result<Node<'a>> {
        self.mark_addressed(place)?;
        let ty = self.pointer_to(place.ty);
        Ok(match place.kind {
            ExprKind::Dereference(pointer) => self.retyped(pointer, ty),
            _ => self.node(ExprKind::AddressOf(place), ty, place.pos),
        })
    }

    /// Evaluates a place's address once. Gives the effect that does so, and the place.
    pub(super) fn hold_place(&mut self, place: Node<'a>) -> Result<(Node<'a>, Node<'a>)> {
        let address = self.address_of(place)?;
        let (effect, address) = self.hold(address);
        Ok((effect, self.with_category(self.dereference(address), place.category)))
    }

    /// Reads a place, or copies its bytes.
    pub(super) fn read(&self, place: Node<'a>) -> Node<'a> {
        self.node(ExprKind::Load(place), place.ty.unqualified(), place.pos)
    }

    /// Whether the place is a fixed part of a variable or local that may be a constant.
    fn may_be_constant(&self, node: Node<'a>) -> bool {
        match node.kind {
            ExprKind::Variable(_) => true,
            ExprKind::Local(local) => self.locals[local].constant.is_some(),
            ExprKind::Field(inner, _)
            | ExprKind::BitField(inner, ..)
            | ExprKind::Dereference(inner)
            | ExprKind::AddressOf(inner) => self.may_be_constant(inner),
            ExprKind::Operation(Op::PtrAdd, _, [base, offset]) => {
                offset.constant().is_some() && self.may_be_constant(base)
            }
            _ => false,
        }
    }

    /// The value of an expression: places are read, and arrays and functions decay. Classes stay as they are.
    pub(super) fn value(&mut self, node: Node<'a>) -> Result<Node<'a>> {
        if node.ty == Type::UNRESOLVED {
            let function = self.sole_function(node)?;
            return self.value(function);
        }
        if node.ty.array().is_some() || node.ty.signature().is_some() {
            let place = self.materialize(node)?;
            let address = self.address_of(place)?;
            return Ok(self.retyped(address, self.decayed(node.ty)));
        }
        if !node.is_place() || node.ty.class().is_some() {
            return Ok(node);
        }
        Ok(match node.kind {
            ExprKind::Conditional(condition, yes, no) => {
                let (yes, no) = (self.value(yes)?, self.value(no)?);
                self.select(condition, yes, no)
            }
            ExprKind::Comma(first, second) => {
                let second = self.value(second)?;
                self.comma(first, second)
            }
            _ if node.ty.is_void() => fail!(node.pos, "cannot read through a pointer to `void`"),
            _ if node.ty.qualifiers == Qualifiers::CONST && self.may_be_constant(node) => {
                let read = self.read(node);
                attempt(self.evaluate_scalar(read))?
                    .map_or(read, |bits| self.constant_or_address(read.ty, bits, node.pos))
            }
            _ => self.read(node),
        })
    }

    /// Gives a value a place, in a temporary, unless it has one.
    pub(super) fn materialize(&mut self, node: Node<'a>) -> Result<Node<'a>> {
        if node.is_place() {
            return Ok(node);
        }
        let local = self.new_local("", node.ty);
        let cleanup = self.destroy(self.local_storage(local, node.pos))?;
        self.context.temporaries += usize::from(cleanup.is_some());
        let kind = ExprKind::Temporary { local, value: node, cleanup };
        Ok(self.alloc(Expr { kind, category: Category::Expiring, ..*node }))
    }

    /// Checks a full-expression: the temporaries that it makes die at its end.
    pub(super) fn full(&mut self, check: impl FnOnce(&mut Self) -> Result<Node<'a>>) -> Result<Node<'a>> {
        let outer = std::mem::take(&mut self.context.temporaries);
        let node = check(self);
        let count = std::mem::replace(&mut self.context.temporaries, outer);
        let node = node?;
        Ok(if count == 0 { node } else { self.alloc(Expr { kind: ExprKind::Full(count, node), ..*node }) })
    }

    /// An expression evaluated for its effects alone.
    pub(super) fn discarded(&mut self, node: Node<'a>) -> Result<Node<'a>> {
        match node.kind {
            ExprKind::Overloads(_) => Ok(self.nothing(node.pos)),
            _ if node.ty == Type::UNRESOLVED => fail!(node.pos, "a braced list is not an expression"),
            _ if node.ty.is_aggregate() => self.materialize(node),
            ExprKind::Dereference(_) if node.ty.qualifiers.is_volatile && !node.ty.is_void() => self.value(node),
            _ => Ok(node),
        }
    }

    pub(super) fn subobject(&self, object: Node<'a>, offset: u64, ty: Type<'a>) -> Node<'a> {
        let kind = match object.kind {
            ExprKind::Field(outer, start) => ExprKind::Field(outer, start + offset),
            _ => ExprKind::Field(object, offset),
        };
        self.alloc(Expr { kind, ty, ..*object })
    }

    /// Where a field is stored; for a reference, that is the pointer.
    pub(super) fn field_storage(&self, object: Node<'a>, field: &Field<'a>) -> Node<'a> {
        let inherited =
            if field.is_mutable { object.ty.qualifiers.without(Qualifiers::CONST) } else { object.ty.qualifiers };
        let ty = self.qualified(self.storage_type(field.ty), inherited);
        match field.bits {
            Some(bits) => self.alloc(Expr { kind: ExprKind::BitField(object, field.offset, bits), ty, ..*object }),
            None => self.subobject(object, field.offset, ty),
        }
    }

    pub(super) fn field_of(&self, object: Node<'a>, field: &Field<'a>) -> Node<'a> {
        let storage = self.field_storage(object, field);
        if field.ty.is_reference() { self.dereference(self.read(storage)) } else { storage }
    }

    /// The base subobject of a place.
    pub(super) fn as_base(&mut self, object: Node<'a>, base: ClassId) -> Result<Node<'a>> {
        let Some(derived) = object.ty.class().filter(|&derived| derived != base) else { return Ok(object) };
        let offset = self.base_offset(derived, base, object.pos)?;
        Ok(self.subobject(object, offset, self.with_qualifiers(self.class_type(base), object.ty.qualifiers)))
    }

    pub(super) fn offset_pointer(&self, pointer: Node<'a>, bytes: Node<'a>) -> Node<'a> {
        if bytes.constant() == Some(0) {
            pointer
        } else {
            self.operation(Op::PtrAdd, &[pointer, bytes], pointer.ty, pointer.pos)
        }
    }

    /// `pointer + index`, with the index counted in steps of `scale` elements.
    pub(super) fn index_pointer(&mut self, pointer: Node<'a>, index: Node<'a>, scale: i64) -> Result<Node<'a>> {
        let size = self.stride(pointer)? as i64 * scale;
        let mut bytes = self.scalar_cast(index, Type::LONG);
        if size != 1 {
            let size = self.constant(Type::LONG, size as u64, index.pos);
            bytes = self.operation_with(Op::Mul, Flags::NSW, &[bytes, size], Type::LONG, index.pos);
        }
        Ok(self.offset_pointer(pointer, bytes))
    }

    pub(super) fn stride(&mut self, pointer: Node<'a>) -> Result<u64> {
        match pointer.ty.pointee() {
            Some(pointee) if !pointee.is_void() => self.size_of(pointee, pointer.pos),
            _ => Ok(1),
        }
    }

    pub(super) fn element(&mut self, array: Node<'a>, index: Node<'a>) -> Result<Node<'a>> {
        let first = self.value(array)?;
        let address = self.index_pointer(first, index, 1)?;
        Ok(self.with_category(self.dereference(address), array.category))
    }

    /// An effect for each index below a count.
    pub(super) fn each(
        &mut self,
        count: Node<'a>,
        body: impl FnOnce(&mut Self, Node<'a>) -> Result<Node<'a>>,
    ) -> Result<Node<'a>> {
        let index = self.new_local("", Type::LONG);
        let current = self.read(self.local_storage(index, count.pos));
        let body = self.full(|sema| body(sema, current))?;
        Ok(self.node(ExprKind::Each { index, count, body }, Type::VOID, count.pos))
    }

    /// An aggregate value that `fill` builds, given the place where it is being built.
    pub(super) fn built_in_place(
        &mut self,
        ty: Type<'a>,
        pos: Pos,
        fill: impl FnOnce(&mut Self, Node<'a>) -> Result<Vec<Node<'a>>>,
    ) -> Result<Node<'a>> {
        let this = self.new_local("", self.pointer_to(self.bare(ty)));
        let effects = fill(self, self.dereference(self.read(self.local_storage(this, pos))))?;
        let parts = effects.into_iter().map(|effect| Part::at(0, self.comma(effect, self.nothing(pos))));
        let parts = self.arena.alloc_slice_fill_iter(parts);
        Ok(self.node(ExprKind::Aggregate { is_zeroed: false, this: Some(this), parts }, ty, pos))
    }

    pub(super) fn aggregate(&self, ty: Type<'a>, is_zeroed: bool, parts: &[Part<'a>], pos: Pos) -> Node<'a> {
        self.node(ExprKind::Aggregate { is_zeroed, this: None, parts: self.list(parts) }, ty.unqualified(), pos)
    }
}
