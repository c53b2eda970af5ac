//! From the syntax of a type to the type.

use super::Sema;
use super::entities::*;
use super::lookup::Wanted;
use crate::error::{Error, ErrorKind, Result, fail};
use crate::limits::MAX_TYPE_PARTS;
use crate::syntax::ast::{self, TypeExpr, TypeExprKind};
use crate::text::token::Pos;
use crate::tree::Node;
use crate::types::*;

/// Whether the type is built on `auto` or `decltype(auto)`.
pub(super) fn has_auto(ty: &TypeExpr<'_>) -> bool {
    match ty.kind {
        TypeExprKind::Auto | TypeExprKind::DecltypeAuto => true,
        TypeExprKind::Pointer(inner) | TypeExprKind::Reference(inner, _) => has_auto(inner),
        _ => false,
    }
}

/// Types compare by structure, which takes as long as the type is when written out.
fn part_count(ty: Type<'_>) -> usize {
    1 + match *ty.kind {
        TypeKind::Pointer(inner)
        | TypeKind::MemberPointer(_, inner)
        | TypeKind::Dependent(Dependent::MemberPointer(_, inner))
        | TypeKind::Reference(inner, _)
        | TypeKind::Array(inner, _) => part_count(inner),
        TypeKind::Function(signature) => {
            signature.parameters.iter().chain([&signature.result]).map(|&part| part_count(part)).sum()
        }
        _ => 0,
    }
}

/// In a pattern, what cannot be worked out yet becomes `opaque`.
pub(super) fn or_opaque<T>(result: Result<T>, opaque: T) -> Result<T> {
    match result {
        Err(error) if error.kind() == ErrorKind::Dependent => Ok(opaque),
        other => other,
    }
}

impl<'a> Sema<'a> {
    pub(super) fn make(&self, kind: TypeKind<'a>) -> Type<'a> {
        Type::of(self.alloc(kind))
    }

    pub(super) fn dependent(&self, kind: Dependent<'a>) -> Type<'a> {
        self.make(TypeKind::Dependent(kind))
    }

    pub fn class_type(&self, class: ClassId) -> Type<'a> {
        self.make(TypeKind::Class(class))
    }

    pub(super) fn pointer_to(&self, pointee: Type<'a>) -> Type<'a> {
        self.make(TypeKind::Pointer(pointee))
    }

    pub(super) fn array_of(&self, element: Type<'a>, length: Option<u64>) -> Type<'a> {
        Type { kind: self.alloc(TypeKind::Array(element, length)), qualifiers: element.qualifiers }
    }

    /// A reference to a reference collapses.
    pub(super) fn reference_to(&self, referent: Type<'a>, kind: ReferenceKind) -> Type<'a> {
        match referent.reference() {
            Some(_) if kind == ReferenceKind::Rvalue => referent,
            _ => self.make(TypeKind::Reference(referent.without_reference(), kind)),
        }
    }

    pub fn with_qualifiers(&self, ty: Type<'a>, qualifiers: Qualifiers) -> Type<'a> {
        match *ty.kind {
            _ if ty.qualifiers == qualifiers => ty,
            TypeKind::Reference(..) | TypeKind::Function(_) => ty,
            TypeKind::Array(element, length) => self.array_of(self.with_qualifiers(element, qualifiers), length),
            _ => Type { qualifiers, ..ty },
        }
    }

    pub(super) fn qualified(&self, ty: Type<'a>, more: Qualifiers) -> Type<'a> {
        self.with_qualifiers(ty, ty.qualifiers.union(more))
    }

    /// Without qualifiers, even those of an array's elements.
    pub(super) fn bare(&self, ty: Type<'a>) -> Type<'a> {
        self.with_qualifiers(ty, Qualifiers::default())
    }

    /// The type that a parameter declared with this one has, apart from its own qualifiers.
    pub(super) fn decayed(&self, ty: Type<'a>) -> Type<'a> {
        match *ty.kind {
            TypeKind::Array(element, _) | TypeKind::Dependent(Dependent::Array(element, _)) => self.pointer_to(element),
            TypeKind::Function(_) => self.pointer_to(ty),
            _ => ty.unqualified(),
        }
    }

    /// Resolves a type that must not depend on unknown template arguments.
    pub(super) fn resolve(&mut self, ty: &'a TypeExpr<'a>) -> Result<Type<'a>> {
        let resolved = self.resolve_pattern(ty)?;
        if resolved.is_dependent() { Err(Error::dependent(ty.pos)) } else { Ok(resolved) }
    }

    pub(super) fn resolve_with_auto(&mut self, ty: &'a TypeExpr<'a>, auto: Type<'a>) -> Result<Type<'a>> {
        let outer = self.context.auto.replace(auto);
        let resolved = self.resolve_pattern(ty);
        self.context.auto = outer;
        resolved
    }

    pub(super) fn resolve_pattern(&mut self, ty: &'a TypeExpr<'a>) -> Result<Type<'a>> {
        let pos = ty.pos;
        self.guard.check(pos)?;
        let resolved = match ty.kind {
            TypeExprKind::Fundamental(fundamental) => fundamental.ty(),
            TypeExprKind::Named(name) => {
                or_opaque(self.find(name, Wanted::Any).and_then(|entity| as_type(entity, name)), Type::OPAQUE)?
            }
            TypeExprKind::Auto | TypeExprKind::DecltypeAuto => match self.context.auto {
                Some(deduced) => deduced,
                None => fail!(pos, "there is nothing to deduce `auto` from here"),
            },
            TypeExprKind::Decltype(operand) => or_opaque(self.decltype(operand), Type::OPAQUE)?,
            TypeExprKind::Typeof(operand) => self.type_of_operand(operand)?,
            TypeExprKind::Class(class) => self.class_specifier(class)?,
            TypeExprKind::Enum(ast::Enum {
                name: Some(name),
                enumerators: None,
                underlying: None,
                is_scoped: false,
                ..
            }) => as_type(self.find(name, Wanted::Scopes)?, name)?,
            TypeExprKind::Enum(definition) => self.declare_enum(definition)?,
            TypeExprKind::Pointer(pointee) => match self.resolve_pattern(pointee)? {
                pointee if pointee.is_reference() => fail!(pos, "there are no pointers to references"),
                pointee => self.pointer_to(pointee),
            },
            TypeExprKind::MemberPointer(class, member) => {
                let (entity, member) = (self.find(class, Wanted::Scopes)?, self.resolve_pattern(member)?);
                let owner = as_type(entity, class)?;
                match *owner.kind {
                    TypeKind::Class(class) => self.make(TypeKind::MemberPointer(class, member)),
                    TypeKind::Dependent(_) => self.dependent(Dependent::MemberPointer(owner, member)),
                    _ => fail!(pos, "`{}` is not a class", class.last.text),
                }
            }
            TypeExprKind::Reference(referent, kind) => match self.resolve_pattern(referent)? {
                referent if referent.is_void() => fail!(pos, "there are no references to `void`"),
                referent => self.reference_to(referent, kind),
            },
            TypeExprKind::Array(element, bound) => self.resolve_array(element, bound, pos)?,
            TypeExprKind::Function(function) => {
                let mut parameters = Vec::new();
                function.parameters.iter().try_for_each(|parameter| self.parameter_type(parameter, &mut parameters))?;
                let result = self.resolve_pattern(function.result)?;
                let signature = self.signature_from(function, result, &parameters, pos)?;
                let ty = self.make(TypeKind::Function(signature));
                if part_count(ty) > MAX_TYPE_PARTS {
                    return Err(Error::limit(pos, "the number of parts of this type", MAX_TYPE_PARTS));
                }
                ty
            }
        };
        Ok(self.qualified(resolved, ty.qualifiers))
    }

    pub(super) fn signature_from(
        &self,
        function: &ast::FunctionType<'a>,
        result: Type<'a>,
        parameters: &[Type<'a>],
        pos: Pos,
    ) -> Result<Signature<'a>> {
        if result.array().is_some() || result.signature().is_some() {
            fail!(pos, "a function cannot return `{}`", self.type_name(result));
        }
        let ast::FunctionType { is_variadic, this_qualifiers, this_reference, .. } = *function;
        let parameters = self.arena.alloc_slice_fill_iter(parameters.iter().map(|&ty| self.decayed(ty)));
        Ok(Signature { result, parameters, is_variadic, this_qualifiers, this_reference })
    }

    /// Appends the type as written, or the types of a pack.
    pub(super) fn parameter_type(&mut self, parameter: &ast::Parameter<'a>, types: &mut Vec<Type<'a>>) -> Result<()> {
        if parameter.is_pack {
            let (elements, is_open) = self.expand(parameter.pos, |sema| sema.resolve_pattern(parameter.ty))?;
            let wrap = |ty| if is_open { self.dependent(Dependent::Expansion(self.decayed(ty))) } else { ty };
            types.extend(elements.into_iter().map(wrap));
            return Ok(());
        }
        // The bound of an array parameter means nothing, and need not be constant.
        let ty = match parameter.ty.kind {
            TypeExprKind::Array(element, _) => self.resolve_array(element, None, parameter.pos)?,
            _ => self.resolve_pattern(parameter.ty)?,
        };
        if ty.is_void() {
            fail!(parameter.pos, "a parameter cannot have type `void`");
        }
        types.push(ty);
        Ok(())
    }

    fn class_specifier(&mut self, class: &'a ast::Class<'a>) -> Result<Type<'a>> {
        let Some(name) = class.name.filter(|_| class.body.is_none()) else {
            return self.declare_class(class, self.context.scope);
        };
        let qualifier = self.qualifier(name)?;
        if let Some(entity) = self.find_part(qualifier, &name.last, Wanted::Scopes)? {
            return as_type(entity, name);
        }
        // The mention declares the class, which a later declaration may define.
        let namespace = self.enclosing_namespace(self.context.scope);
        match self.lookup_own(namespace, name.last.text, u32::MAX, Wanted::Scopes)? {
            Some(Entity::Type(ty)) => {
                self.bind(namespace, name.last.text, class.pos, Entity::Type(ty));
                Ok(ty)
            }
            _ => self.declare_class(class, namespace),
        }
    }

    fn resolve_array(
        &mut self,
        element: &'a TypeExpr<'a>,
        bound: Option<&'a ast::Expr<'a>>,
        pos: Pos,
    ) -> Result<Type<'a>> {
        let element = self.resolve_pattern(element)?;
        if element.is_void() || element.is_reference() || element.signature().is_some() {
            fail!(pos, "there are no arrays of `{}`", self.type_name(element));
        }
        let Some(bound) = bound else { return Ok(self.array_of(element, None)) };
        match self.constant_integer(bound) {
            Ok(length) if length < 0 => fail!(bound.pos, "the size of an array cannot be negative"),
            Ok(length) => Ok(self.array_of(element, Some(length as u64))),
            Err(error) if error.kind() == ErrorKind::Dependent => {
                let ast::ExprKind::Name(name) = bound.kind else { return Ok(Type::OPAQUE) };
                Ok(match self.find(name, Wanted::Any) {
                    Ok(Entity::Parameter(index)) => self.dependent(Dependent::Array(element, index)),
                    _ => Type::OPAQUE,
                })
            }
            Err(error) => Err(error),
        }
    }

    /// The type that an expression names, if it is just the name of one.
    pub(super) fn named_type(&mut self, value: &'a ast::Expr<'a>) -> Result<Option<Type<'a>>> {
        let ast::ExprKind::Name(name) = value.kind else { return Ok(None) };
        match self.find(name, Wanted::Any) {
            Ok(Entity::Type(ty)) if ty.is_dependent() => Err(Error::dependent(value.pos)),
            Ok(Entity::Type(ty)) => Ok(Some(ty)),
            _ => Ok(None),
        }
    }

    /// The type of a variable or result declared with `auto`, given what initialises it.
    pub(super) fn deduce_auto(
        &mut self,
        ty: &'a TypeExpr<'a>,
        written: Option<&'a ast::Expr<'a>>,
        value: Node<'a>,
    ) -> Result<Type<'a>> {
        if let (TypeExprKind::DecltypeAuto, Some(written)) = (ty.kind, written) {
            return self.declared_type(written, value);
        }
        let pattern = self.resolve_with_auto(ty, self.dependent(Dependent::Parameter(0)))?;
        match self.deduce_placeholder(pattern, value)? {
            Some(deduced) => self.resolve_with_auto(ty, deduced),
            None => fail!(value.pos, "cannot deduce `auto` from {}", self.describe(value)),
        }
    }
}

pub(super) fn as_type<'a>(entity: Entity<'a>, name: &ast::Name<'a>) -> Result<Type<'a>> {
    match entity {
        Entity::Type(ty) => Ok(ty),
        Entity::Template(_) => fail!(name.last.pos, "`{}` needs template arguments", name.last.text),
        _ => fail!(name.last.pos, "`{}` is not a type", name.last.text),
    }
}
