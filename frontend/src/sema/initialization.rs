//! Initialisation: default, value, direct, list and aggregate.

use super::Sema;
use super::entities::*;
use super::lookup::Wanted;
use super::overloads::{Arguments, Conversions};
use super::resolve::has_auto;
use crate::error::{Error, Result, attempt, fail};
use crate::limits::MAX_CONSTANT_BYTES;
use crate::syntax::ast::{self, Declarator, TypeExprKind};
use crate::text::token::Pos;
use crate::tree::*;
use crate::types::*;

/// An initialiser whose expressions have been checked.
#[derive(Clone, Copy)]
pub(super) enum Initializer<'a> {
    Default,
    /// `= value` or `= {...}`.
    Copy(Node<'a>),
    Direct(&'a [Node<'a>]),
    List(&'a [Node<'a>]),
}

impl<'a> Initializer<'a> {
    pub fn values(&self) -> &[Node<'a>] {
        match self {
            Initializer::Default => &[],
            Initializer::Copy(Expr { kind: ExprKind::Braces(values), .. })
            | Initializer::Direct(values)
            | Initializer::List(values) => values,
            Initializer::Copy(value) => std::slice::from_ref(value),
        }
    }
}

/// A base or field of an aggregate class.
struct Element<'a> {
    field: Field<'a>,
    is_base: bool,
}

/// Whether the value leaves its object as it finds it.
pub(super) fn is_blank(value: Node<'_>) -> bool {
    matches!(value.kind, ExprKind::Aggregate { is_zeroed: false, parts: [], .. })
}

fn is_zero(value: Node<'_>) -> bool {
    matches!(value.kind, ExprKind::Constant(0) | ExprKind::Aggregate { parts: [], .. })
}

impl<'a> Sema<'a> {
    pub(super) fn initializer(&mut self, written: ast::Initializer<'a>) -> Result<Initializer<'a>> {
        Ok(match written {
            ast::Initializer::None => Initializer::Default,
            ast::Initializer::Equals(value) => Initializer::Copy(self.expression(value)?),
            ast::Initializer::Parentheses(values) => Initializer::Direct(self.expression_list(values)?),
            ast::Initializer::Braces(list) => match self.expression(list)?.kind {
                ExprKind::Braces(values) => Initializer::List(values),
                _ => Initializer::Default,
            },
        })
    }

    /// The class template that a type names without arguments, leaving them to be deduced.
    pub(super) fn bare_template(&mut self, ty: &'a ast::TypeExpr<'a>) -> Result<Option<TemplateId>> {
        let TypeExprKind::Named(name @ ast::Name { last: ast::NamePart { arguments: None, .. }, .. }) = ty.kind else {
            return Ok(None);
        };
        Ok(if let Entity::Template(id) = self.find(name, Wanted::Any)? { Some(id) } else { None })
    }

    /// The type of an object, unless it has to be deduced from the initialiser.
    pub(super) fn written_type(&mut self, declarator: &Declarator<'a>) -> Result<Option<Type<'a>>> {
        if has_auto(declarator.ty) || self.bare_template(declarator.ty)?.is_some() {
            return Ok(None);
        }
        let ty = self.resolve(declarator.ty)?;
        Ok(Some(self.constexpr_qualified(declarator, ty)))
    }

    fn constexpr_qualified(&self, declarator: &Declarator<'a>, ty: Type<'a>) -> Type<'a> {
        if declarator.specifiers.has(ast::Specifiers::CONSTEXPR) { self.qualified(ty, Qualifiers::CONST) } else { ty }
    }

    pub(super) fn deduced_type(
        &mut self,
        declarator: &Declarator<'a>,
        initializer: Initializer<'a>,
    ) -> Result<Type<'a>> {
        let written = match declarator.initializer {
            ast::Initializer::Equals(value) | ast::Initializer::Parentheses([value]) => Some(value),
            _ => None,
        };
        let ty = match (self.bare_template(declarator.ty)?, initializer) {
            (Some(template), _) => {
                let class = self.deduce_class_arguments(template, initializer, declarator.pos)?;
                self.qualified(class, declarator.ty.qualifiers)
            }
            (_, Initializer::Copy(value) | Initializer::Direct(&[value]) | Initializer::List(&[value])) => {
                self.deduce_auto(declarator.ty, written, value)?
            }
            _ => fail!(declarator.pos, "`auto` needs exactly one initialiser"),
        };
        Ok(self.constexpr_qualified(declarator, ty))
    }

    /// The value that an object of the type starts with. An array of unknown length gets one.
    pub(super) fn initialize(&mut self, ty: Type<'a>, initializer: Initializer<'a>, pos: Pos) -> Result<Node<'a>> {
        match (initializer, ty.class()) {
            (Initializer::Default, _) => self.initialize_by_default(ty, false, pos),
            (Initializer::Direct([]), _) => self.initialize_by_default(ty, true, pos),
            (Initializer::Copy(value), _) => self.convert(value, ty),
            (Initializer::List(values), _) => self.initialize_from_list(ty, values, true, pos),
            (Initializer::Direct(values), Some(class)) => self.construct(class, values, true, pos),
            (Initializer::Direct(&[value]), None) if value.ty.class().is_some() && !ty.is_reference() => {
                self.convert_by_function(value, ty, true)?.ok_or_else(|| self.mismatch(value, ty))
            }
            (Initializer::Direct(&[value]), None) if value.ty.is_null() && ty.is_bool() => {
                Ok(self.scalar_cast(value, ty))
            }
            (Initializer::Direct(&[value]), None) => self.convert(value, ty),
            (Initializer::Direct(_), None) => fail!(pos, "`{}` takes one initialiser", self.type_name(ty)),
        }
    }

    /// Default-initialises, or with `is_zeroed` value-initialises.
    pub(super) fn initialize_by_default(&mut self, ty: Type<'a>, is_zeroed: bool, pos: Pos) -> Result<Node<'a>> {
        if ty.is_reference() {
            fail!(pos, "a reference must be initialised");
        }
        self.measure(ty, pos)?;
        if let Some((element, Some(length))) = ty.array() {
            let each = self.initialize_by_default(element, is_zeroed, pos)?;
            return if is_zero(each) {
                Ok(self.aggregate(ty, is_zeroed, &[], pos))
            } else {
                self.repeated(each, length, pos)
            };
        }
        let Some(class) = ty.class() else {
            return Ok(if is_zeroed { self.constant(ty, 0, pos) } else { self.aggregate(ty, false, &[], pos) });
        };
        let special = self.special(class, pos)?;
        if special.has_unset_field {
            fail!(pos, "`{}` needs an initialiser for its reference or `const` field", self.class_name(class));
        }
        if special.constructs_trivially {
            return Ok(self.aggregate(ty, is_zeroed, &[], pos));
        }
        let (constructors, name) = (self.constructors(class, pos)?, self.classes[class].name);
        let id = self.choose(name, constructors, &Arguments::of(&[], pos))?;
        let value = self.call_constructor(class, id, &[], pos)?;
        let needs_zeros = is_zeroed && self.functions[id].is_defaulted();
        Ok(if needs_zeros { self.aggregate(ty, true, &[Part::at(0, value)], pos) } else { value })
    }

    /// An array whose elements are each built by evaluating `value` again.
    fn repeated(&mut self, value: Node<'a>, length: u64, pos: Pos) -> Result<Node<'a>> {
        self.built_in_place(self.array_of(value.ty, Some(length)), pos, |sema, array| {
            let count = sema.constant(Type::LONG, length, pos);
            let fill = sema.each(count, |sema, index| {
                let target = sema.element(array, index)?;
                Ok(sema.initialize_at(target, value))
            })?;
            Ok(vec![fill])
        })
    }

    pub(super) fn construct(
        &mut self,
        class: ClassId,
        values: &[Node<'a>],
        is_direct: bool,
        pos: Pos,
    ) -> Result<Node<'a>> {
        let ty = self.class_type(class);
        if let &[source] = values
            && source.ty.class() == Some(class)
        {
            if !source.is_place() {
                return Ok(self.retyped(source, ty));
            }
            let special = self.special(class, pos)?;
            if special.copies_trivially && !special.has_greedy_constructor {
                return Ok(self.read(source));
            }
        }
        let constructors = self.constructors_for(class, values, pos)?;
        let call = Arguments { skips_explicit: !is_direct, ..Arguments::of(values, pos) };
        let chosen = attempt(self.best_candidate(&constructors, &call))?.flatten();
        if let &[source] = values
            && chosen.as_ref().is_none_or(|chosen| chosen.conversions[0].is_user_defined)
            && source.ty.class().is_some()
            && let Some(converted) = self.convert_by_function(source, ty, true)?
        {
            return Ok(converted);
        }
        let id = match chosen {
            Some(chosen) => chosen.function,
            None if self.options.standard >= 20 && self.special(class, pos)?.is_aggregate => {
                return self.initialize_from_list(ty, self.list(values), true, pos);
            }
            None => self.choose(self.classes[class].name, &constructors, &call)?,
        };
        self.call_constructor(class, id, values, pos)
    }

    /// A base's constructors that would copy it are not inherited.
    fn constructors_for(&mut self, class: ClassId, values: &[Node<'a>], pos: Pos) -> Result<Vec<FunctionId>> {
        let mut constructors = self.constructors(class, pos)?.to_vec();
        if let &[source] = values
            && let Some(source) = source.ty.class()
        {
            constructors.retain(|&id| {
                self.functions[id]
                    .class
                    .is_none_or(|owner| owner == class || self.base_distance(source, owner).is_none())
            });
        }
        Ok(constructors)
    }

    pub(super) fn initializer_list_element(&self, ty: Type<'a>) -> Option<Type<'a>> {
        let class = &self.classes[ty.class()?];
        match class.instance_of {
            Some((_, &[Argument::Type(element)])) if class.name == "initializer_list" => Some(element),
            _ => None,
        }
    }

    /// Whether the type is a `std::initializer_list`, if only of something still to be deduced.
    fn is_initializer_list(&self, ty: Type<'a>) -> bool {
        match *ty.kind {
            TypeKind::Dependent(Dependent::Specialization(Argument::Template(id), _)) => {
                self.templates[id].name == "initializer_list"
            }
            _ => self.initializer_list_element(ty).is_some(),
        }
    }

    /// A template of the built-in standard library, with type arguments.
    pub(super) fn standard_type(&mut self, name: &'a str, arguments: &[Argument<'a>], pos: Pos) -> Result<Type<'a>> {
        let std = self.namespace(self.global, "std")?;
        if let Some(Entity::Template(id)) = self.lookup_own(std, name, u32::MAX, Wanted::Scopes)?
            && let Entity::Type(ty) = self.instantiate(id, arguments, pos)?
        {
            return Ok(ty);
        }
        fail!(pos, "`std::{name}` is not declared")
    }

    pub(super) fn initializer_list_of(&mut self, element: Type<'a>, pos: Pos) -> Result<Type<'a>> {
        self.standard_type("initializer_list", &[Argument::Type(element)], pos)
    }

    pub(super) fn initialize_from_list(
        &mut self,
        ty: Type<'a>,
        values: &'a [Node<'a>],
        is_direct: bool,
        pos: Pos,
    ) -> Result<Node<'a>> {
        let list = self.node(ExprKind::Braces(values), Type::UNRESOLVED, pos);
        let only = if let &[only] = values { Some(only) } else { None };
        if let Some((referent, _)) = ty.reference() {
            let related = only.map(|only| self.relation(only, referent)).transpose()?.flatten();
            return self.convert(related.and(only).unwrap_or(list), ty);
        }
        if let Some(element) =
            self.initializer_list_element(ty).filter(|_| only.is_none_or(|only| only.ty.class() != ty.class()))
        {
            let array =
                self.initialize_from_list(self.array_of(element, Some(values.len() as u64)), values, false, pos)?;
            let (first, length) = (self.value(array)?, self.constant(Type::SIZE, values.len() as u64, pos));
            let parts = [(0, first), (8, length)].map(|(offset, value)| Part::at(offset, value));
            return Ok(self.aggregate(ty, false, &parts, pos));
        }
        let Some(class) = ty.class() else {
            return match (only, values) {
                (Some(only), _) if ty.array().is_some() && self.is_string_for(only, ty) => self.convert(only, ty),
                _ if ty.array().is_some() => self.initialize_whole_aggregate(ty, values, pos),
                (_, []) => self.initialize_by_default(ty, true, pos),
                (Some(only), _) if is_direct && ty.enumeration().is_some() => {
                    self.functional_cast(ty, Initializer::Direct(values), only.pos)
                }
                (Some(_), _) if is_direct => self.initialize(ty, Initializer::Direct(values), pos),
                (Some(only), _) => self.convert(only, ty),
                _ => fail!(pos, "`{}` takes one initialiser", self.type_name(ty)),
            };
        };
        let is_copy = only.map(|only| self.derivation(only.ty, ty, pos)).transpose()?.flatten().is_some();
        if !is_copy && self.special(class, pos)?.is_aggregate {
            return self.initialize_whole_aggregate(ty, values, pos);
        } else if values.is_empty() && self.has_default_constructor(class, pos)? {
            return self.initialize_by_default(ty, true, pos);
        }
        let mut list_constructors = Vec::new();
        for &id in self.constructors(class, pos)? {
            let first = attempt(self.signature(id))?.and_then(|signature| signature.parameters.first());
            let takes_list = first.is_some_and(|first| self.is_initializer_list(first.without_reference()));
            list_constructors.extend(takes_list.then_some(id));
        }
        match self.best_candidate(&list_constructors, &Arguments::of(&[list], pos))? {
            Some(chosen) => self.call_constructor(class, chosen.function, &[list], pos),
            None => self.construct(class, values, is_direct, pos),
        }
    }

    fn has_default_constructor(&mut self, class: ClassId, pos: Pos) -> Result<bool> {
        if self.special(class, pos)?.constructs_trivially {
            return Ok(true);
        }
        let needs_nothing = |parameter: &ast::Parameter<'a>| parameter.default.is_some() || parameter.is_pack;
        let constructors = self.constructors(class, pos)?;
        Ok(constructors.iter().any(|&id| self.functions[id].declarator.parameters().iter().all(needs_nothing)))
    }

    fn is_string_for(&self, value: Node<'a>, array: Type<'a>) -> bool {
        let is_literal = self.is_string_literal(value);
        let element =
            |ty: Type<'a>| ty.array().filter(|(element, _)| element.is_integer()).map(|(element, _)| element.ir());
        is_literal && element(array).is_some() && element(array) == element(value.ty)
    }

    /// An array from a string literal, or from a value of its own type.
    pub(super) fn initialize_array_from(&mut self, ty: Type<'a>, value: Node<'a>) -> Result<Node<'a>> {
        let (true, ExprKind::Variable(literal), Some((element, length))) =
            (self.is_string_for(value, ty), value.kind, ty.array())
        else {
            return if !value.is_place() && self.bare(value.ty) == self.bare(ty) {
                Ok(value)
            } else {
                Err(self.mismatch(value, ty))
            };
        };
        let size = element.ir().bytes() as usize;
        let units = self.variable_value(literal, value.pos)?.bytes.chunks(size);
        if length.is_some_and(|length| length < units.len() as u64) {
            fail!(value.pos, "the string is too long for `{}`", self.type_name(ty));
        }
        let ty = self.array_of(element, length.or(Some(units.len() as u64)));
        let part = |(index, unit): (usize, &[u8])| {
            let bits = unit.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            Part::at((index * size) as u64, self.constant(element, bits, value.pos))
        };
        Ok(self.aggregate(ty, true, &Vec::from_iter(units.enumerate().map(part)), value.pos))
    }

    fn initialize_whole_aggregate(&mut self, ty: Type<'a>, mut values: &'a [Node<'a>], pos: Pos) -> Result<Node<'a>> {
        let built = self.initialize_aggregate(ty, &mut values, pos)?;
        match values.first() {
            Some(Expr { kind: ExprKind::Designated(name, _), pos, .. }) => {
                fail!(*pos, "`{}` has no field `{name}` at this point", self.type_name(ty))
            }
            Some(extra) => fail!(extra.pos, "too many initialisers for `{}`", self.type_name(ty)),
            None => Ok(built),
        }
    }

    /// Takes as many values as the aggregate has use for: braces around inner aggregates may be left out.
    fn initialize_aggregate(&mut self, ty: Type<'a>, values: &mut &'a [Node<'a>], pos: Pos) -> Result<Node<'a>> {
        self.guard.check(pos)?;
        let Some((element, length)) = ty.array() else { return self.initialize_fields(ty, values, pos) };
        let size = self.size_of(element, pos)?;
        let mut parts = Vec::with_capacity(values.len().min(length.unwrap_or(u64::MAX) as usize));
        while !values.is_empty() && length.is_none_or(|length| (parts.len() as u64) < length) {
            let remaining = values.len();
            let value = self.next_element(element, values)?;
            parts.push(Part::at(parts.len() as u64 * size, value));
            if values.len() == remaining {
                fail!(pos, "too many initialisers for `{}`", self.type_name(element));
            }
        }
        let given = parts.len() as u64;
        let length = length.unwrap_or(given);
        let mut is_zeroed = false;
        if given < length {
            let rest = self.initialize_from_list(element, &[], false, pos)?;
            is_zeroed = is_zero(rest);
            if !is_zeroed {
                parts.push(Part::at(given * size, self.repeated(rest, length - given, pos)?));
            }
        }
        if is_zeroed {
            parts.retain(|part| !is_zero(part.value));
        }
        if size.saturating_mul(given) > MAX_CONSTANT_BYTES {
            return Err(Error::limit(
                pos,
                "the size of this initialised object",
                format!("{MAX_CONSTANT_BYTES} bytes"),
            ));
        }
        Ok(self.aggregate(self.array_of(element, Some(length)), is_zeroed, &parts, pos))
    }

    fn next_element(&mut self, ty: Type<'a>, values: &mut &'a [Node<'a>]) -> Result<Node<'a>> {
        let value = values[0];
        let lacks_braces = match ty.class() {
            _ if matches!(value.kind, ExprKind::Braces(_)) => false,
            Some(class) => {
                self.special(class, value.pos)?.is_aggregate && self.conversion(value, ty, Conversions::All)?.is_none()
            }
            None => ty.array().is_some() && !self.is_string_for(value, ty),
        };
        if lacks_braces {
            return self.initialize_aggregate(ty, values, value.pos);
        }
        *values = &values[1..];
        self.convert(value, ty)
    }

    fn initialize_fields(&mut self, ty: Type<'a>, values: &mut &'a [Node<'a>], pos: Pos) -> Result<Node<'a>> {
        let Some(class) = ty.class() else { return self.next_element(ty, values) };
        let layout = self.layout(class, pos)?;
        let base = |base: &Base| Field { offset: base.offset, ..Field::new("", self.class_type(base.class)) };
        let bases = layout.bases.iter().map(|each| Element { field: base(each), is_base: true });
        let elements: Vec<_> =
            bases.chain(layout.fields.iter().map(|&field| Element { field, is_base: false })).collect();
        let has_defaults = layout.fields.iter().any(|field| field.initializer.is_given());
        let this = has_defaults.then(|| self.new_local("", self.pointer_to(ty.unqualified())));
        let mut is_zeroed = layout.is_union || layout.fields.iter().any(|field| field.bits.is_some());
        let mut parts = Vec::with_capacity(elements.len());
        for Element { field, is_base } in elements {
            let value = match values.first().map(|value| value.kind) {
                Some(ExprKind::Designated(name, value)) if name == field.name => {
                    *values = &values[1..];
                    self.convert(value, field.ty)?
                }
                Some(ExprKind::Designated(name, _))
                    if field.name.is_empty() && !is_base && self.has_field(field.ty, name, pos) =>
                {
                    self.initialize_fields(field.ty, values, pos)?
                }
                None | Some(ExprKind::Designated(..)) => match this {
                    Some(this) if field.initializer.is_given() && (values.is_empty() || !layout.is_union) => {
                        self.default_member_value(self.local_place(this, pos), class, &field, pos)?
                    }
                    _ if layout.is_union => continue,
                    _ if field.ty.is_reference() => fail!(pos, "the reference `{}` must be initialised", field.name),
                    _ => {
                        let value = self.initialize_from_list(field.ty, &[], false, pos)?;
                        if is_zero(value) {
                            is_zeroed = true;
                            continue;
                        }
                        value
                    }
                },
                Some(_) => self.next_element(field.ty, values)?,
            };
            parts.push(Part { offset: field.offset, bits: field.bits, value });
            if layout.is_union {
                break;
            }
        }
        Ok(self.node(ExprKind::Aggregate { is_zeroed, this, parts: self.list(&parts) }, ty.unqualified(), pos))
    }

    fn has_field(&mut self, ty: Type<'a>, name: &str, pos: Pos) -> bool {
        ty.class().is_some_and(|class| self.field(class, name, pos).is_ok())
    }

    /// The value of a field's default initialiser, for the object that the place `this` points to.
    pub(super) fn default_member_value(
        &mut self,
        this: Node<'a>,
        class: ClassId,
        field: &Field<'a>,
        pos: Pos,
    ) -> Result<Node<'a>> {
        self.guard.check(pos)?;
        let this = self.value(this)?;
        let outer = self.context.this.replace(this);
        let value = self.within(self.classes[class].scope, |sema| {
            let initializer = sema.initializer(field.initializer)?;
            sema.initialize(field.ty, initializer, pos)
        });
        self.context.this = outer;
        value
    }
}
