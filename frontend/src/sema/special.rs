//! Special member functions: which a class has, and what the implicit ones do.

use warpc_ir::Op;

use super::Sema;
use super::entities::*;
use crate::error::{Result, attempt, fail};
use crate::syntax::ast::{self, Declarator, Specifiers};
use crate::text::outline::{CONSTRUCTOR, DESTRUCTOR};
use crate::text::token::Pos;
use crate::tree::*;
use crate::types::*;

const ASSIGNMENT: &str = "operator=";

/// The copying and moving versions of a constructor or of assignment that a class declares.
#[derive(Default)]
struct Copiers {
    copies: bool,
    moves: bool,
    is_provided: bool,
    /// Whether there is a template that may outdo them.
    is_rivalled: bool,
}

/// Whether the parameter is written like `T &` or `T &&`.
fn takes_any_reference(parameter: &ast::Parameter<'_>) -> bool {
    let ast::TypeExprKind::Reference(referent, _) = parameter.ty.kind else { return false };
    !referent.qualifiers.is_const && !matches!(referent.kind, ast::TypeExprKind::Fundamental(_))
}

impl<'a> Sema<'a> {
    /// What the class itself declares, not what it inherits or is given.
    fn declared_functions(&mut self, class: ClassId, name: &'a str) -> Result<Vec<FunctionId>> {
        let functions = self.own_functions(self.classes[class].scope, name)?.iter().copied();
        Ok(functions.filter(|&id| self.functions[id].class == Some(class)).collect())
    }

    fn copiers(&mut self, class: ClassId, name: &'a str) -> Result<Copiers> {
        let mut found = Copiers::default();
        for id in self.declared_functions(class, name)? {
            let function = &self.functions[id];
            let parameters = function.declarator.parameters();
            let may_copy = match parameters {
                [first, rest @ ..] => {
                    !matches!(first.ty.kind, ast::TypeExprKind::Fundamental(_))
                        && rest.iter().all(|other| other.default.is_some())
                }
                [] => false,
            };
            if !function.template.is_empty() && !function.declarator.pos.is_builtin() {
                found.is_rivalled |= parameters.first().is_some_and(takes_any_reference);
            }
            if !may_copy || !function.template.is_empty() {
                continue;
            }
            let Some(&first) = attempt(self.signature(id))?.and_then(|signature| signature.parameters.first()) else {
                continue;
            };
            if first.without_reference().class() == Some(class) {
                let moves = matches!(first.reference(), Some((_, ReferenceKind::Rvalue)));
                found.moves |= moves;
                found.copies |= !moves;
                found.is_provided |= !self.functions[id].is_defaulted();
            }
        }
        Ok(found)
    }

    pub(super) fn special(&mut self, class: ClassId, pos: Pos) -> Result<SpecialMembers> {
        if let Some(known) = self.classes[class].special {
            return Ok(known);
        }
        let layout = self.layout(class, pos)?;
        let has_inherited = self
            .own_functions(self.classes[class].scope, CONSTRUCTOR)?
            .iter()
            .any(|&id| self.functions[id].class != Some(class));
        let constructors = self.declared_functions(class, CONSTRUCTOR)?;
        let is_plain = |&id: &FunctionId| self.functions[id].is_defaulted() || self.functions[id].is_deleted();
        let is_default = |&id: &FunctionId| {
            let function = &self.functions[id];
            function.is_defaulted()
                && function.declarator.function_type().is_some_and(|function| function.parameters.is_empty())
        };
        let has_defaults = layout.fields.iter().any(|field| field.initializer.is_given());
        let is_closure = self.classes[class].call_operator.is_some();
        let is_simple = !layout.is_polymorphic;
        let has_implicit_default = constructors.is_empty() || constructors.iter().any(is_default);
        let constructs_trivially = is_simple && !has_defaults && has_implicit_default;
        let is_aggregate = is_simple
            && !layout.has_hidden_fields
            && !has_inherited
            && !is_closure
            && constructors.iter().all(is_plain);
        let (constructing, assigning) = (self.copiers(class, CONSTRUCTOR)?, self.copiers(class, ASSIGNMENT)?);
        let destructors = self.declared_functions(class, DESTRUCTOR)?;
        let is_idle = |&id: &FunctionId| {
            self.functions[id].is_defaulted() && !self.functions[id].specifiers.has(Specifiers::VIRTUAL)
        };
        let mut special = SpecialMembers {
            constructs_trivially,
            copies_trivially: is_simple && !constructing.is_provided,
            assigns_trivially: is_simple && !assigning.is_provided,
            destroys_trivially: destructors.iter().all(is_idle),
            is_aggregate,
            has_fixed_field: layout.fields.iter().any(|field| field.ty.is_reference() || field.ty.qualifiers.is_const),
            has_unset_field: has_implicit_default && self.has_unset_part(layout, pos)?,
            has_greedy_constructor: constructing.is_rivalled,
            has_greedy_assignment: assigning.is_rivalled,
        };
        let fields = layout.fields.iter().filter(|_| !layout.is_union).filter_map(|field| field.ty.innermost().class());
        for part in layout.bases.iter().map(|base| base.class).chain(fields) {
            let inner = self.special(part, pos)?;
            special.constructs_trivially &= inner.constructs_trivially;
            special.copies_trivially &= inner.copies_trivially;
            special.assigns_trivially &= inner.assigns_trivially;
            special.destroys_trivially &= inner.destroys_trivially;
            special.has_fixed_field |= inner.has_fixed_field && inner.assigns_trivially;
        }
        self.classes[class].special = Some(special);
        Ok(special)
    }

    /// Whether building the bases and fields by default would leave a reference or a constant without a value.
    fn has_unset_part(&mut self, layout: &Layout<'a>, pos: Pos) -> Result<bool> {
        let mut is_unset = false;
        for base in layout.bases {
            is_unset |= self.special(base.class, pos)?.has_unset_field;
        }
        for field in layout.fields.iter().filter(|field| !layout.is_union && !field.initializer.is_given()) {
            is_unset |= match field.ty.innermost().class() {
                Some(class) => self.special(class, pos)?.has_unset_field,
                None => field.ty.is_reference() || field.ty.qualifiers.is_const,
            };
        }
        Ok(is_unset)
    }

    /// Declares the special members that the class leaves to the compiler.
    pub(super) fn declare_implicit_members(&mut self, class: ClassId, pos: Pos) -> Result<()> {
        if self.classes[class].has_implicit_members {
            return Ok(());
        }
        let special = self.special(class, pos)?;
        self.classes[class].has_implicit_members = true;
        let (constructing, assigning) = (self.copiers(class, CONSTRUCTOR)?, self.copiers(class, ASSIGNMENT)?);
        let has_constructor = !self.declared_functions(class, CONSTRUCTOR)?.is_empty();
        let has_destructor = !self.declared_functions(class, DESTRUCTOR)?.is_empty();
        let declares_move = constructing.moves || assigning.moves;
        let may_move = !(declares_move || constructing.copies || assigning.copies || has_destructor);
        let ty = self.class_type(class);
        let copied = self.reference_to(self.with_qualifiers(ty, Qualifiers::CONST), ReferenceKind::Lvalue);
        let moved = self.reference_to(ty, ReferenceKind::Rvalue);
        let members = [
            (CONSTRUCTOR, None, !has_constructor),
            (CONSTRUCTOR, Some(copied), !constructing.copies && !declares_move),
            (CONSTRUCTOR, Some(moved), may_move),
            (ASSIGNMENT, Some(copied), !assigning.copies && !declares_move),
            (ASSIGNMENT, Some(moved), may_move && !special.has_fixed_field),
            (DESTRUCTOR, None, !has_destructor),
        ];
        for (name, parameter, _) in members.into_iter().filter(|&(_, _, is_wanted)| is_wanted) {
            let result = if name == ASSIGNMENT { self.reference_to(ty, ReferenceKind::Lvalue) } else { Type::VOID };
            self.declare_defaulted(class, name, Signature::new(result, self.list(parameter.as_slice())));
        }
        Ok(())
    }

    fn declare_defaulted(&mut self, class: ClassId, name: &'a str, signature: Signature<'a>) {
        let Class { scope, definition, .. } = self.classes[class];
        let pos = definition.map_or(Pos::default(), |definition| definition.pos);
        let written =
            |kind| self.alloc(ast::TypeExpr { kind, qualifiers: Qualifiers::default(), is_restrict: false, pos });
        // The signature is known, so the syntax need only have the right number of parameters.
        let any = written(ast::TypeExprKind::Auto);
        let parameter = ast::Parameter { name: None, ty: any, default: None, is_pack: false, pos };
        let parameters = &self.list(&[parameter])[..signature.parameters.len()];
        let function = ast::FunctionType::new(any, parameters);
        let ty = written(ast::TypeExprKind::Function(self.alloc(function)));
        let declarator = Declarator {
            body: ast::Body::Defaulted,
            ..Declarator::new(ast::Name::simple(name, pos), ty, Specifiers::INLINE)
        };
        let id = self.new_function(self.arena.alloc(declarator), scope, &[]);
        self.functions[id].signature = Progress::Done(signature);
        self.bind(scope, name, pos, Entity::Functions(self.list(&[id])));
    }

    pub(super) fn constructors(&mut self, class: ClassId, pos: Pos) -> Result<&'a [FunctionId]> {
        self.declare_implicit_members(class, pos)?;
        self.own_functions(self.classes[class].scope, CONSTRUCTOR)
    }

    pub(super) fn destructor(&mut self, ty: Type<'a>, pos: Pos) -> Result<Option<FunctionId>> {
        let Some(class) = ty.innermost().class() else { return Ok(None) };
        if self.special(class, pos)?.destroys_trivially {
            return Ok(None);
        }
        self.declare_implicit_members(class, pos)?;
        Ok(self.declared_functions(class, DESTRUCTOR)?.first().copied())
    }

    /// What ends the life of the object in a place, if anything needs to.
    pub(super) fn destroy(&mut self, place: Node<'a>) -> Result<Option<Node<'a>>> {
        let Some(id) = self.destructor(place.ty, place.pos)? else { return Ok(None) };
        let Some((_, length)) = place.ty.array() else {
            return self.call_function(id, Some(place), &[], false, place.pos).map(Some);
        };
        let length = length.unwrap_or(0);
        let count = self.constant(Type::LONG, length, place.pos);
        let last = self.constant(Type::LONG, length.wrapping_sub(1), place.pos);
        let each = self.each(count, |sema, index| {
            let element = sema.element(place, sema.operation(Op::Sub, &[last, index], Type::LONG, place.pos))?;
            Ok(sema.destroy(element)?.unwrap_or(index))
        });
        each.map(Some)
    }

    /// `object.~T()`, which may be a virtual call.
    pub(super) fn destroy_dynamically(&mut self, object: Node<'a>, is_qualified: bool) -> Result<Node<'a>> {
        match self.destructor(object.ty, object.pos)? {
            Some(id) => self.call_function(id, Some(object), &[], !is_qualified, object.pos),
            None => self.discarded(object).map(|effect| self.comma(effect, self.nothing(object.pos))),
        }
    }

    /// The bases and then the fields of an object, as places that hold references as pointers.
    pub(super) fn subobjects(&mut self, object: Node<'a>) -> Result<Vec<Node<'a>>> {
        let Some(class) = object.ty.class() else { return Ok(Vec::new()) };
        let layout = self.layout(class, object.pos)?;
        let qualified = |base: &Base| self.with_qualifiers(self.class_type(base.class), object.ty.qualifiers);
        let bases = layout.bases.iter().map(|base| self.subobject(object, base.offset, qualified(base)));
        Ok(bases.chain(layout.fields.iter().map(|field| self.field_storage(object, field))).collect())
    }

    /// A copy of any object, an array included.
    pub(super) fn copy_of(&mut self, source: Node<'a>) -> Result<Node<'a>> {
        let Some((_, length)) = source.ty.array() else { return self.convert(source, source.ty.unqualified()) };
        let special = source.ty.innermost().class().map(|class| self.special(class, source.pos)).transpose()?;
        if special.is_none_or(|special| special.copies_trivially) {
            return Ok(self.read(source));
        }
        let (effect, source) = self.hold_place(source)?;
        self.built_in_place(source.ty, source.pos, |sema, array| {
            let each = sema.each(sema.constant(Type::LONG, length.unwrap_or(0), source.pos), |sema, index| {
                let (target, element) = (sema.element(array, index)?, sema.element(source, index)?);
                sema.copy_of(element).map(|copy| sema.initialize_at(target, copy))
            });
            Ok(vec![effect, each?])
        })
    }

    /// What a defaulted copy or move constructor builds.
    pub(super) fn copy_memberwise(&mut self, source: Node<'a>) -> Result<Node<'a>> {
        let Some(class) = source.ty.class() else { return self.copy_of(source) };
        if self.special(class, source.pos)?.copies_trivially || self.layout(class, source.pos)?.is_union {
            return Ok(self.read(source));
        }
        let (effect, source) = self.hold_place(source)?;
        self.built_in_place(source.ty.unqualified(), source.pos, |sema, object| {
            let mut effects = vec![effect];
            for (target, part) in sema.subobjects(object)?.into_iter().zip(sema.subobjects(source)?) {
                effects.push(sema.copy_of(part).map(|copy| sema.initialize_at(target, copy))?);
            }
            effects.extend(sema.set_virtual_tables(object)?);
            Ok(effects)
        })
    }

    /// What a defaulted assignment operator does.
    pub(super) fn assign_memberwise(&mut self, target: Node<'a>, source: Node<'a>) -> Result<Node<'a>> {
        let pos = target.pos;
        let special = target.ty.innermost().class().map(|class| self.special(class, pos)).transpose()?;
        if special.is_some_and(|special| special.has_fixed_field) && target.ty.class().is_some() {
            fail!(pos, "`{}` cannot be assigned to: it has a reference or `const` field", self.type_name(target.ty));
        }
        if special.is_none_or(|special| special.assigns_trivially) {
            let source = self.materialize(source)?;
            return Ok(self.lvalue(ExprKind::Assign { target, value: self.read(source) }, target.ty, pos));
        }
        let ((first, source), (second, target)) = (self.hold_place(source)?, self.hold_place(target)?);
        let mut effects = vec![first, second];
        let assign = |sema: &mut Self, to: Node<'a>, from| match to.ty.class() {
            Some(_) => sema.binary("=", to, from, pos),
            None => sema.assign_memberwise(to, from),
        };
        if let Some((_, length)) = target.ty.array() {
            effects.push(self.each(self.constant(Type::LONG, length.unwrap_or(0), pos), |sema, index| {
                let (to, from) = (sema.element(target, index)?, sema.element(source, index)?);
                assign(sema, to, from)
            })?);
        }
        for (to, from) in self.subobjects(target)?.into_iter().zip(self.subobjects(source)?) {
            effects.push(assign(self, to, from)?);
        }
        Ok(self.sequence(&effects, self.with_category(target, Category::Lvalue)))
    }
}
