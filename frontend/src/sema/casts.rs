//! Casts, in each of their spellings.

use super::Sema;
use super::initialization::Initializer;
use crate::constant::holds_address;
use crate::error::{Error, Result, fail};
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

    /// A class keeps the qualifiers that it is cast to. For a reference type, turns the pointer back into a place.
    fn cast_result(&self, value: Node<'a>, to: Type<'a>) -> Node<'a> {
        if to.class().is_some() {
            return self.retyped(value, to);
        }
        let Some((referent, kind)) = to.reference() else { return value };
        let place = self.dereference(self.retyped(value, self.pointer_to(referent)));
        if kind == ReferenceKind::Rvalue { self.with_category(place, Category::Expiring) } else { place }
    }

    pub(super) fn cast(&mut self, kind: CastKind, to: Type<'a>, operand: Node<'a>, pos: Pos) -> Result<Node<'a>> {
        if to.is_void() {
            let effect = self.discarded(operand)?;
            return Ok(self.node(ExprKind::Comma(effect, self.nothing(pos)), Type::VOID, pos));
        }
        let mut failure = None;
        if matches!(kind, CastKind::Static | CastKind::CStyle) {
            if let Some(moved) = self.member_pointer_cast(to, operand, kind == CastKind::CStyle, pos)? {
                return Ok(moved);
            }
            match self.static_cast(to, operand, kind == CastKind::CStyle, pos) {
                Ok(value) => return Ok(self.cast_result(value, to)),
                Err(error) if kind == CastKind::Static || to.class().is_some() => return Err(error),
                Err(error) if error.is_recoverable() => failure = Some(error),
                Err(error) => return Err(error),
            }
        }
        let cast = if to.is_reference() {
            (operand.is_place()).then(|| self.address_of(operand)).transpose()?
        } else {
            let value = self.value(operand)?;
            let is_allowed = match (holds_address(value.ty), holds_address(to)) {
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

    /// Moves a pointer to a member between a class and its base, in either direction.
    fn member_pointer_cast(
        &mut self,
        to: Type<'a>,
        operand: Node<'a>,
        ignores_qualifiers: bool,
        pos: Pos,
    ) -> Result<Option<Node<'a>>> {
        let (TypeKind::MemberPointer(source, member), TypeKind::MemberPointer(target, wanted)) =
            (*operand.ty.kind, *to.kind)
        else {
            return Ok(None);
        };
        if !is_similar(member, wanted) || !(ignores_qualifiers || wanted.qualifiers.contains(member.qualifiers)) {
            return Ok(None);
        }
        let (source_type, target_type) = (self.class_type(source), self.class_type(target));
        let offset = if self.derivation(target_type, source_type, pos)?.is_some() {
            self.base_offset(target, source, pos)? as i64
        } else if self.derivation(source_type, target_type, pos)?.is_some() {
            -(self.base_offset(source, target, pos)? as i64)
        } else {
            return Ok(None);
        };
        if offset != 0 && member.signature().is_some() {
            fail!(pos, "casting a pointer to a member function is supported only for a base at the start of its class");
        }
        let pointer = self.value(operand)?;
        Ok(Some(self.adjust_pointer(pointer, offset, to)))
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
            match offset {
                Some(offset) if to.is_reference() => {
                    let address = self.address_of(operand)?;
                    return Ok(self.offset_pointer(address, self.constant(Type::LONG, offset as u64, pos)));
                }
                Some(offset) => {
                    let pointer = self.value(operand)?;
                    return Ok(self.adjust_pointer(pointer, offset, to));
                }
                None => {}
            }
        }
        let is_numeric = |ty: Type<'a>| ty.is_arithmetic() || ty.enumeration().is_some();
        if is_numeric(operand.ty) && is_numeric(to) {
            let value = self.value(operand)?;
            let cast = self.forget_bit_field(self.scalar_cast(value, to));
            // As under nvcc, `(size_t)0` is still a null pointer.
            return Ok(if value.is_literal { self.alloc(Expr { is_literal: true, ..*cast }) } else { cast });
        }
        self.initialize(to, Initializer::Direct(self.list(&[operand])), pos)
    }
}
