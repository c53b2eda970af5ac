//! Template argument deduction, and the partial ordering that is built on it.

use smallvec::SmallVec;

use super::Sema;
use crate::error::{Result, attempt};
use crate::syntax::ast::TemplateParameter;
use crate::tree::{Category, ExprKind, Node};
use crate::types::*;

/// What is known of a template's arguments, one for each parameter.
#[derive(Clone)]
pub(super) struct Deduced<'a> {
    pub arguments: SmallVec<[Option<Argument<'a>>; 4]>,
    /// So many of the first were written, and are not deduced.
    pub explicit: usize,
}

impl<'a> Deduced<'a> {
    pub fn new(parameters: usize) -> Self {
        Deduced { arguments: SmallVec::from_elem(None, parameters), explicit: 0 }
    }

    /// For deducing from one element of a pack.
    fn blank(&self) -> Self {
        Deduced { explicit: self.explicit, ..Deduced::new(self.arguments.len()) }
    }

    fn set(&mut self, index: usize, argument: Argument<'a>) -> bool {
        let Some(slot) = self.arguments.get_mut(index).filter(|_| index >= self.explicit) else { return true };
        match (*slot.get_or_insert(argument), argument) {
            (Argument::Value(_, known), Argument::Value(_, new)) => known == new,
            (known, new) => known == new,
        }
    }

    fn can_learn_from_argument(&self, pattern: &Argument<'a>) -> bool {
        match *pattern {
            Argument::Type(ty) => self.can_learn_from(ty),
            Argument::Parameter(index) => index >= self.explicit,
            Argument::Expansion(inner) => self.can_learn_from_argument(inner),
            _ => false,
        }
    }

    /// Whether the pattern mentions a parameter that is still to be deduced, where it can be.
    pub fn can_learn_from(&self, pattern: Type<'a>) -> bool {
        match *pattern.kind {
            TypeKind::Pointer(inner)
            | TypeKind::MemberPointer(_, inner)
            | TypeKind::Reference(inner, _)
            | TypeKind::Array(inner, _)
            | TypeKind::Dependent(Dependent::Expansion(inner)) => self.can_learn_from(inner),
            TypeKind::Function(Signature { result, parameters, .. }) => {
                parameters.iter().chain([&result]).any(|&inner| self.can_learn_from(inner))
            }
            TypeKind::Dependent(Dependent::Parameter(index)) => index >= self.explicit,
            TypeKind::Dependent(Dependent::MemberPointer(class, member)) => {
                self.can_learn_from(class) || self.can_learn_from(member)
            }
            TypeKind::Dependent(Dependent::Array(element, index)) => {
                index >= self.explicit || self.can_learn_from(element)
            }
            TypeKind::Dependent(Dependent::Specialization(template, arguments)) => {
                arguments.iter().chain([&template]).any(|argument| self.can_learn_from_argument(argument))
            }
            _ => false,
        }
    }
}

/// How closely a type must fit a pattern.
#[derive(Clone, Copy, PartialEq)]
enum Fit {
    Exact,
    /// As an argument of a call: it may gain qualifiers, or be derived from what is asked for.
    Convertible,
}

fn expanded(ty: Type<'_>) -> Option<Type<'_>> {
    match *ty.kind {
        TypeKind::Dependent(Dependent::Expansion(element)) => Some(element),
        _ => None,
    }
}

fn is_parameter(ty: Type<'_>) -> bool {
    matches!(ty.kind, TypeKind::Dependent(Dependent::Parameter(_)))
}

impl<'a> Sema<'a> {
    pub(super) fn deduce_exactly(
        &self,
        parameters: &[TemplateParameter<'a>],
        patterns: &[Argument<'a>],
        actual: &[Argument<'a>],
    ) -> Option<Deduced<'a>> {
        let mut deduced = Deduced::new(parameters.len());
        self.deduce_list(patterns, actual, &mut deduced).then_some(deduced)
    }

    fn deduce_list(&self, patterns: &[Argument<'a>], actual: &[Argument<'a>], deduced: &mut Deduced<'a>) -> bool {
        for (index, pattern) in patterns.iter().enumerate() {
            if let Argument::Expansion(&element) = *pattern {
                let each = actual.get(index..).unwrap_or(&[]).iter().map(|&argument| {
                    let mut one = deduced.blank();
                    let argument = if let Argument::Expansion(&inner) = argument { inner } else { argument };
                    self.deduce_argument(element, argument, &mut one).then_some(one)
                });
                return each.collect::<Option<Vec<_>>>().is_some_and(|each| self.gather_packs(&each, deduced));
            }
            match actual.get(index) {
                Some(Argument::Expansion(_)) | None => return false,
                Some(&argument) if !self.deduce_argument(*pattern, argument, deduced) => return false,
                Some(_) => {}
            }
        }
        patterns.len() == actual.len()
    }

    /// Joins what was deduced from each element into packs.
    fn gather_packs(&self, each: &[Deduced<'a>], deduced: &mut Deduced<'a>) -> bool {
        (0..deduced.arguments.len()).all(|index| {
            let elements: Vec<_> = each.iter().filter_map(|one| one.arguments[index]).collect();
            match deduced.arguments[index] {
                _ if elements.is_empty() => true,
                None | Some(Argument::Pack(_)) => deduced.set(index, Argument::Pack(self.list(&elements))),
                // The pattern also mentions a parameter that is no pack.
                Some(_) => elements.iter().all(|&element| deduced.set(index, element)),
            }
        })
    }

    fn deduce_argument(&self, pattern: Argument<'a>, actual: Argument<'a>, deduced: &mut Deduced<'a>) -> bool {
        match (pattern, actual) {
            (Argument::Type(pattern), Argument::Type(actual)) => self.deduce_type(pattern, actual, Fit::Exact, deduced),
            (Argument::Parameter(index), _) => deduced.set(index, actual),
            (Argument::Opaque, _) => true,
            (Argument::Value(_, wanted), Argument::Value(_, found)) => wanted == found,
            _ => pattern == actual,
        }
    }

    fn as_arguments(&self, types: &[Type<'a>]) -> Vec<Argument<'a>> {
        let argument = |&ty: &Type<'a>| {
            expanded(ty).map_or(Argument::Type(ty), |inner| Argument::Expansion(self.alloc(Argument::Type(inner))))
        };
        types.iter().map(argument).collect()
    }

    pub(super) fn deduce_signature(
        &self,
        pattern: &Signature<'a>,
        actual: &Signature<'a>,
        deduced: &mut Deduced<'a>,
    ) -> bool {
        let is_result_open = [pattern.result, actual.result].contains(&Type::UNRESOLVED);
        if (pattern.is_variadic, pattern.this_qualifiers) != (actual.is_variadic, actual.this_qualifiers) {
            return false;
        }
        if !is_result_open && !self.deduce_type(pattern.result, actual.result, Fit::Exact, deduced) {
            return false;
        }
        if pattern.parameters.iter().any(|&ty| deduced.can_learn_from(ty)) {
            let (wanted, found) = (self.as_arguments(pattern.parameters), self.as_arguments(actual.parameters));
            if !self.deduce_list(&wanted, &found, deduced) {
                return false;
            }
        }
        pattern.parameters.iter().any(|ty| ty.is_dependent()) || pattern.parameters == actual.parameters
    }

    fn deduce_type(&self, pattern: Type<'a>, actual: Type<'a>, fit: Fit, deduced: &mut Deduced<'a>) -> bool {
        let is_array = matches!(pattern.kind, TypeKind::Array(..) | TypeKind::Dependent(Dependent::Array(..)));
        match *pattern.kind {
            TypeKind::Dependent(Dependent::Opaque | Dependent::Member(..)) => return true,
            TypeKind::Dependent(Dependent::Parameter(index)) => {
                let rest = self.with_qualifiers(actual, actual.qualifiers.without(pattern.qualifiers));
                let fits = fit == Fit::Convertible || actual.qualifiers.contains(pattern.qualifiers);
                return fits && deduced.set(index, Argument::Type(rest));
            }
            _ if fit == Fit::Exact && !is_array && pattern.qualifiers != actual.qualifiers => return false,
            _ => {}
        }
        match (*pattern.kind, *actual.kind) {
            (TypeKind::Pointer(wanted), TypeKind::Pointer(found)) => self.deduce_type(wanted, found, fit, deduced),
            (TypeKind::Reference(wanted, a), TypeKind::Reference(found, b)) => {
                a == b && self.deduce_type(wanted, found, Fit::Exact, deduced)
            }
            (TypeKind::MemberPointer(a, wanted), TypeKind::MemberPointer(b, found)) => {
                a == b && self.deduce_type(wanted, found, fit, deduced)
            }
            (TypeKind::Dependent(Dependent::MemberPointer(class, member)), found) => {
                let (found_class, found_member) = match found {
                    TypeKind::MemberPointer(class, member) => (self.class_type(class), member),
                    TypeKind::Dependent(Dependent::MemberPointer(class, member)) => (class, member),
                    _ => return false,
                };
                self.deduce_type(class, found_class, Fit::Exact, deduced)
                    && self.deduce_type(member, found_member, fit, deduced)
            }
            (TypeKind::Array(wanted, a), TypeKind::Array(found, b)) => {
                a == b && self.deduce_type(wanted, found, fit, deduced)
            }
            (TypeKind::Dependent(Dependent::Array(wanted, index)), TypeKind::Array(found, Some(length))) => {
                deduced.set(index, Argument::Value(Type::SIZE, length)) && self.deduce_type(wanted, found, fit, deduced)
            }
            (
                TypeKind::Dependent(Dependent::Array(wanted, index)),
                TypeKind::Dependent(Dependent::Array(found, bound)),
            ) => deduced.set(index, Argument::Parameter(bound)) && self.deduce_type(wanted, found, fit, deduced),
            (TypeKind::Function(wanted), TypeKind::Function(found)) => self.deduce_signature(&wanted, &found, deduced),
            (TypeKind::Dependent(Dependent::Specialization(template, patterns)), found) => {
                let instance = match found {
                    TypeKind::Class(class) => {
                        self.classes[class].instance_of.map(|(id, all)| (Argument::Template(id), all))
                    }
                    TypeKind::Dependent(Dependent::Specialization(template, all)) => Some((template, all)),
                    _ => None,
                };
                let before = deduced.clone();
                if instance.is_some_and(|(found, arguments)| {
                    self.deduce_argument(template, found, deduced) && self.deduce_list(patterns, arguments, deduced)
                }) {
                    return true;
                }
                let bases = match actual.class() {
                    Some(class) if fit == Fit::Convertible => self.classes[class].bases,
                    _ => &[],
                };
                bases.iter().any(|&base| {
                    deduced.clone_from(&before);
                    self.deduce_type(pattern, self.class_type(base), fit, deduced)
                })
            }
            (wanted, found) => wanted == found,
        }
    }

    /// Deduces from one argument of a call.
    fn deduce_from_value(&mut self, pattern: Type<'a>, value: Node<'a>, deduced: &mut Deduced<'a>) -> Result<bool> {
        if !deduced.can_learn_from(pattern) {
            return Ok(true);
        }
        let wanted = pattern.without_reference();
        let mut actual = match value.kind {
            ExprKind::Braces(elements) => return self.deduce_from_braces(wanted, elements, deduced),
            ExprKind::Overloads(_) => match attempt(self.sole_function(value))? {
                Some(function) => function.ty,
                None => return Ok(true),
            },
            _ => value.ty,
        };
        if let Some(class) = actual.pointee().unwrap_or(actual).class()
            && !is_parameter(wanted.pointee().unwrap_or(wanted))
        {
            attempt(self.open_class(class, value.pos))?;
        }
        let may_forward = is_parameter(wanted) && wanted == wanted.unqualified();
        match pattern.reference() {
            Some((_, ReferenceKind::Rvalue)) if may_forward && value.category == Category::Lvalue => {
                actual = self.reference_to(actual, ReferenceKind::Lvalue);
            }
            Some(_) => {}
            None => actual = self.decayed(actual),
        }
        Ok(self.deduce_type(wanted, actual, Fit::Convertible, deduced))
    }

    fn deduce_from_braces(
        &mut self,
        pattern: Type<'a>,
        elements: &'a [Node<'a>],
        deduced: &mut Deduced<'a>,
    ) -> Result<bool> {
        let element = match *pattern.kind {
            TypeKind::Array(element, _) => element,
            TypeKind::Dependent(Dependent::Array(element, index)) => {
                deduced.set(index, Argument::Value(Type::SIZE, elements.len() as u64));
                element
            }
            TypeKind::Dependent(Dependent::Specialization(Argument::Template(id), &[Argument::Type(element)]))
                if self.templates[id].name == "initializer_list" =>
            {
                element
            }
            _ => return Ok(true),
        };
        for &value in elements {
            if !self.deduce_from_value(element, value, deduced)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(super) fn deduce_call(
        &mut self,
        patterns: &[Type<'a>],
        values: &[Node<'a>],
        deduced: &mut Deduced<'a>,
    ) -> Result<bool> {
        for (index, (&pattern, &value)) in patterns.iter().zip(values).enumerate() {
            if let Some(element) = expanded(pattern) {
                if index + 1 < patterns.len() {
                    break;
                }
                let mut each = Vec::new();
                for &value in &values[index..] {
                    let mut one = deduced.blank();
                    if !self.deduce_from_value(element, value, &mut one)? {
                        return Ok(false);
                    }
                    each.push(one);
                }
                return Ok(self.gather_packs(&each, deduced));
            }
            if !self.deduce_from_value(pattern, value, deduced)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Deduces from the type that a conversion function is to give.
    pub(super) fn deduce_result(&self, pattern: Type<'a>, target: Type<'a>, deduced: &mut Deduced<'a>) -> bool {
        self.deduce_type(pattern.without_reference().unqualified(), target.unqualified(), Fit::Convertible, deduced)
    }

    /// What `auto`, which is parameter zero of the pattern, stands for.
    pub(super) fn deduce_placeholder(&mut self, pattern: Type<'a>, value: Node<'a>) -> Result<Option<Type<'a>>> {
        let mut deduced = Deduced::new(1);
        if let ExprKind::Braces(&[first, ..]) = value.kind {
            return self.initializer_list_of(self.decayed(first.ty), value.pos).map(Some);
        }
        Ok(match (self.deduce_from_value(pattern, value, &mut deduced)?, deduced.arguments[0]) {
            (true, Some(Argument::Type(ty))) => Some(ty),
            _ => None,
        })
    }

    /// Whether function template `special` is a better choice than `general` for a call with `count` arguments.
    pub(super) fn is_more_specialized(
        &mut self,
        special: FunctionId,
        general: FunctionId,
        count: usize,
    ) -> Result<bool> {
        let (narrow, wide) = (self.signature(special)?.parameters, self.signature(general)?.parameters);
        // A member operator's object stands where a non-member has its first parameter.
        let is_member = |id: FunctionId| self.functions[id].class.is_some();
        let skipped = |own, other| usize::from(is_member(other) && !is_member(own));
        let narrow = narrow.get(skipped(special, general)..).unwrap_or(&[]);
        let wide = wide.get(skipped(general, special)..).unwrap_or(&[]);
        let stripped = |types: &[Type<'a>]| {
            let strip = |&ty: &Type<'a>| match expanded(ty) {
                Some(inner) => self.dependent(Dependent::Expansion(self.bare(inner.without_reference()))),
                None => self.bare(ty.without_reference()),
            };
            let used = types.iter().enumerate().filter(|&(index, &ty)| index < count || expanded(ty).is_some());
            self.as_arguments(&used.map(|(_, ty)| strip(ty)).collect::<Vec<_>>())
        };
        let covers = |id: FunctionId, patterns, actual| {
            self.deduce_exactly(self.functions[id].template, &stripped(patterns), &stripped(actual)).is_some()
        };
        if !covers(general, wide, narrow) {
            return Ok(false);
        }
        if !covers(special, narrow, wide) {
            return Ok(true);
        }
        // They differ at most in references and what those refer to.
        let is_tighter = |(a, b): (&Type<'a>, &Type<'a>)| match (a.reference(), b.reference()) {
            (Some((_, ReferenceKind::Lvalue)), Some((_, ReferenceKind::Rvalue))) => true,
            (Some((a, _)), Some((b, _))) => a.qualifiers != b.qualifiers && a.qualifiers.contains(b.qualifiers),
            _ => false,
        };
        Ok(narrow.iter().zip(wide).any(is_tighter) && !wide.iter().zip(narrow).any(is_tighter))
    }
}
