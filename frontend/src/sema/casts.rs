//! Casts, and `new` and `delete`.

use warpc_ir::{Op, Sign};

use super::Sema;
use super::initialization::{Initializer, is_blank};
use super::resolve::has_auto;
use crate::error::{Error, Result, attempt, fail};
use crate::syntax::ast::{self, CastKind};
use crate::text::token::Pos;
use crate::tree::*;
use crate::types::*;

/// Whether two types differ in qualifiers at most, at any depth.
pub(super) fn is_similar(a: Type<'_>, b: Type<'_>) -> bool {
    match (*a.kind, *b.kind) {
        (TypeKind::Pointer(a), TypeKind::Pointer(b)) | (TypeKind::Array(a, _), TypeKind::Array(b, _)) => {
            is_similar(a, b)
        }
        (a, b) => a == b,
    }
}

impl<'a> Sema<'a> {
    pub(super) fn cast_expression(
        &mut self,
        kind: CastKind,
        ty: &'a ast::TypeExpr<'a>,
        operand: &'a ast::Expr<'a>,
        pos: Pos,
    ) -> Result<Node<'a>> {
        let (to, operand) = (self.resolve(ty)?, self.expression(operand)?);
        self.cast(kind, to, operand, pos)
    }

    pub(super) fn construct_expression(
        &mut self,
        ty: &'a ast::TypeExpr<'a>,
        written: ast::Initializer<'a>,
        pos: Pos,
    ) -> Result<Node<'a>> {
        let initializer = self.initializer(written)?;
        let ty = match self.bare_template(ty)? {
            Some(template) => self.deduce_class_arguments(template, initializer, pos)?,
            None => self.resolve(ty)?,
        };
        self.functional_cast(ty, initializer, pos)
    }

    /// `T(...)` or `T{...}`.
    pub(super) fn functional_cast(&mut self, ty: Type<'a>, initializer: Initializer<'a>, pos: Pos) -> Result<Node<'a>> {
        match initializer {
            _ if ty.is_dependent() => Err(Error::dependent(pos)),
            Initializer::Direct(&[operand]) => self.cast(CastKind::CStyle, ty, operand, pos),
            Initializer::Direct([]) | Initializer::List([]) if ty.is_void() => Ok(self.nothing(pos)),
            _ => self.initialize(ty, initializer, pos).map(|value| self.cast_result(value, ty)),
        }
    }

    /// For a reference type, turns the pointer back into a place.
    fn cast_result(&self, value: Node<'a>, to: Type<'a>) -> Node<'a> {
        let Some((referent, kind)) = to.reference() else { return value };
        let place = self.dereference(self.retyped(value, self.pointer_to(referent)));
        if kind == ReferenceKind::Rvalue { self.with_category(place, Category::Expiring) } else { place }
    }

    pub(super) fn cast(&mut self, kind: CastKind, to: Type<'a>, operand: Node<'a>, pos: Pos) -> Result<Node<'a>> {
        if to.is_void() {
            return self
                .discarded(operand)
                .map(|effect| self.node(ExprKind::Comma(effect, self.nothing(pos)), Type::VOID, pos));
        }
        let mut failure = None;
        if matches!(kind, CastKind::Static | CastKind::CStyle) {
            match self.static_cast(to, operand, kind == CastKind::CStyle, pos) {
                Ok(value) => return Ok(self.cast_result(value, to)),
                Err(error) if kind == CastKind::Static || to.class().is_some() => return Err(error),
                Err(error) => failure = Some(attempt::<()>(Err(error.clone())).map(|_| error)?),
            }
        }
        let cast = if to.is_reference() {
            (operand.is_place()).then(|| self.address_of(operand)).transpose()?
        } else {
            let value = self.value(operand)?;
            let is_address = |ty: Type<'a>| matches!(ty.kind, TypeKind::Pointer(_) | TypeKind::MemberPointer(..));
            let is_allowed = match (is_address(value.ty), is_address(to)) {
                _ if kind == CastKind::Const => is_similar(value.ty, to),
                (true, true) => true,
                (true, false) => to.is_integer(),
                (false, true) => value.ty.representation().is_some() && !value.ty.is_float() && !value.ty.is_void(),
                (false, false) => to.is_integer() && (value.ty.kind == to.kind || value.ty.is_null()),
            };
            is_allowed.then(|| self.scalar_cast(value, to))
        };
        match (cast, failure) {
            (Some(value), _) => Ok(self.cast_result(value, to)),
            (None, Some(error)) if operand.ty.class().is_some() => Err(error),
            (None, _) => fail!(pos, "cannot cast {} to `{}`", self.describe(operand), self.type_name(to)),
        }
    }

    /// A C-style cast may also drop qualifiers.
    fn static_cast(&mut self, to: Type<'a>, operand: Node<'a>, ignores_qualifiers: bool, pos: Pos) -> Result<Node<'a>> {
        let source = if to.is_reference() {
            Some(operand.ty).filter(|_| operand.is_place())
        } else {
            self.decayed(operand.ty).pointee()
        };
        if let (Some(source), Some(target)) = (source, self.storage_type(to).pointee())
            && (ignores_qualifiers || target.qualifiers.contains(source.qualifiers))
        {
            let offset = match (source.class(), target.class()) {
                _ if is_similar(source, target) && !matches!(operand.kind, ExprKind::BitField(..)) => Some(0),
                _ if source.is_void() => Some(0),
                (Some(from), Some(to)) if self.derivation(source, target, pos)?.is_some() => {
                    Some(self.base_offset(from, to, pos)? as i64)
                }
                (Some(from), Some(to)) if self.derivation(target, source, pos)?.is_some() => {
                    Some(-(self.base_offset(to, from, pos)? as i64))
                }
                _ => None,
            };
            if let (Some(offset), true) = (offset, to.is_reference()) {
                return self
                    .address_of(operand)
                    .map(|address| self.offset_pointer(address, self.constant(Type::LONG, offset as u64, pos)));
            } else if let Some(offset) = offset {
                return self.value(operand).map(|pointer| self.adjust_pointer(pointer, offset, to));
            }
        }
        let is_numeric = |ty: Type<'a>| ty.is_arithmetic() || ty.enumeration().is_some();
        if is_numeric(operand.ty) && is_numeric(to) {
            let value = self.value(operand)?;
            return Ok(self.forget_bit_field(self.scalar_cast(value, to)));
        }
        self.initialize(to, Initializer::Direct(self.list(&[operand])), pos)
    }

    pub(super) fn new_expression(&mut self, new: &'a ast::New<'a>, pos: Pos) -> Result<Node<'a>> {
        let initializer = self.initializer(new.initializer)?;
        let (ty, count) = match (new.ty.kind, initializer.values()) {
            (ast::TypeExprKind::Array(element, Some(bound)), _) => {
                let count = self.expression(bound).and_then(|count| self.convert(count, Type::LONG))?;
                let element = self.resolve(element)?;
                count.constant().map_or((element, Some(count)), |length| (self.array_of(element, Some(length)), None))
            }
            (_, &[value]) if has_auto(new.ty) => (self.deduce_auto(new.ty, None, value)?, None),
            _ => (self.resolve(new.ty)?, None),
        };
        let (mut effects, mut size) =
            (Vec::new(), self.size_of(ty, pos).map(|size| self.constant(Type::SIZE, size, pos))?);
        let count = count.map(|count| self.hold(count));
        if let Some((effect, count)) = count {
            effects.push(effect);
            size = self.operation(Op::Mul, &[size, count], Type::SIZE, pos);
        }
        let is_array = count.is_some() || ty.array().is_some();
        let cookie = if is_array && new.placement.is_empty() { self.cookie_size(ty, pos)? } else { 0 };
        let cookie_bytes = self.constant(Type::LONG, cookie, pos);
        let total = if cookie == 0 { size } else { self.operation(Op::Add, &[size, cookie_bytes], Type::SIZE, pos) };
        let arguments = [&[total], self.expression_list(new.placement)?].concat();
        let memory =
            self.call_allocator(ty, if is_array { "operator new[]" } else { "operator new" }, &arguments, pos)?;
        let memory = self.adjust_pointer(memory, cookie as i64, self.pointer_to(ty));
        let (effect, pointer) = self.hold(memory);
        let value = self.initialize(ty, initializer, pos)?;
        effects.push(effect);
        let is_allocated = self.scalar_cast(pointer, Type::BOOL);
        if cookie > 0 {
            effects.push(self.select(is_allocated, self.initialize_at(self.cookie(pointer), size), self.nothing(pos)));
        }
        if !is_blank(value) {
            let construct = |sema: &mut Self, index| {
                sema.index_pointer(pointer, index, 1).map(|at| sema.initialize_at(sema.dereference(at), value))
            };
            let construction = match count {
                Some((_, count)) => self.each(count, construct)?,
                None => self.initialize_at(self.dereference(pointer), value),
            };
            effects.push(self.select(is_allocated, construction, self.nothing(pos)));
        }
        let result = if count.is_none() && is_array { self.decayed(ty) } else { pointer.ty };
        Ok(self.sequence(&effects, self.retyped(pointer, result)))
    }

    /// The room before an array from `new`, where its size is kept if `delete[]` has destructors to run.
    fn cookie_size(&mut self, ty: Type<'a>, pos: Pos) -> Result<u64> {
        Ok(if self.destructor(ty, pos)?.is_some() { self.measure(ty, pos)?.1.max(8) } else { 0 })
    }

    fn cookie(&self, array: Node<'a>) -> Node<'a> {
        self.dereference(self.offset_pointer(
            self.retyped(array, self.pointer_to(Type::SIZE)),
            self.constant(Type::LONG, -8i64 as u64, array.pos),
        ))
    }

    /// What destroys the elements of an array from `new`, and where its memory starts.
    fn destroy_array(&mut self, first: Node<'a>, ty: Type<'a>) -> Result<(Node<'a>, Node<'a>)> {
        let (cookie, pos) = (self.cookie_size(ty, first.pos)?, first.pos);
        let start = self.offset_pointer(
            self.retyped(first, Type::VOID_POINTER),
            self.constant(Type::LONG, cookie.wrapping_neg(), pos),
        );
        if cookie == 0 {
            return Ok((self.nothing(pos), start));
        }
        let size = self.size_of(ty, pos).map(|size| self.constant(Type::SIZE, size, pos))?;
        let count = self.operation(Op::Div(Sign::Unsigned), &[self.read(self.cookie(first)), size], Type::LONG, pos);
        let each = self.each(count, |sema, index| {
            let (end, back) = (
                sema.index_pointer(first, count, 1)?,
                sema.operation(Op::Xor, &[index, sema.constant(Type::LONG, u64::MAX, pos)], Type::LONG, pos),
            );
            let element = sema.index_pointer(end, back, 1)?;
            Ok(sema.destroy(sema.dereference(element))?.unwrap_or(index))
        });
        Ok((each?, start))
    }

    fn call_allocator(&mut self, ty: Type<'a>, name: &'a str, arguments: &[Node<'a>], pos: Pos) -> Result<Node<'a>> {
        let own = ty.innermost().class().map_or(Ok(&[][..]), |class| self.member_functions(class, name, pos))?;
        match self.best_candidate(own, &super::overloads::Arguments::of(arguments, pos))? {
            Some(chosen) => self.call_function(chosen.function, None, arguments, false, pos),
            None => self.call_named(name, arguments, pos),
        }
    }

    pub(super) fn delete_expression(
        &mut self,
        written: &'a ast::Expr<'a>,
        is_array: bool,
        pos: Pos,
    ) -> Result<Node<'a>> {
        let pointer = self.expression(written).and_then(|pointer| self.scalar_operand(pointer))?;
        let Some(ty) = pointer.ty.pointee() else {
            fail!(pos, "`delete` needs a pointer, not {}", self.describe(pointer))
        };
        let (effect, pointer) = self.hold(pointer);
        let (destruction, start) = if is_array {
            self.destroy_array(pointer, ty)?
        } else {
            let (locate, start) = self.complete_object(pointer).map(|start| self.hold(start))?;
            (self.destroy_dynamically(self.dereference(pointer), false).map(|rest| self.comma(locate, rest))?, start)
        };
        let release =
            self.call_allocator(ty, if is_array { "operator delete[]" } else { "operator delete" }, &[start], pos)?;
        let deletion = self.comma(destruction, release);
        Ok(self.comma(effect, self.select(self.scalar_cast(pointer, Type::BOOL), deletion, self.nothing(pos))))
    }
}
