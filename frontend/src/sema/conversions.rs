//! Implicit conversions: how good they are, and carrying them out.

use std::cmp::Ordering;

use super::Sema;
use super::deduction::Deduced;
use super::initialization::Initializer;
use super::overloads::{Arguments, Conversions};
use crate::constant::holds_address;
use crate::error::{Error, Result, attempt};
use crate::syntax::ast::Specifiers;
use crate::text::outline::CONVERSION;
use crate::tree::{Category, ExprKind, Node};
use crate::types::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    #[default]
    Exact,
    Promotion,
    Conversion,
    Ellipsis,
}

/// An implicit conversion sequence.
#[derive(Clone, Copy, Default)]
pub(super) struct Conversion<'a> {
    /// Of the standard conversion, which comes last if there is a user-defined one.
    rank: Rank,
    pub is_user_defined: bool,
    /// From braces to a `std::initializer_list`, which beats anything else that braces convert to.
    makes_list: bool,
    /// The constructor or conversion function.
    function: Option<FunctionId>,
    /// Orders conversions of one rank: steps to a base, then `void *`, then `bool`.
    remoteness: u32,
    /// The qualifiers of what the resulting pointer or reference leads to.
    qualifiers: Option<Qualifiers>,
    /// What a reference is bound as.
    binding: Option<(Type<'a>, ReferenceKind)>,
}

const TO_VOID_POINTER: u32 = 1 << 20;
const TO_BOOL: u32 = 1 << 21;

impl<'a> Conversion<'a> {
    pub fn of_rank(rank: Rank) -> Self {
        Conversion { rank, ..Conversion::default() }
    }

    fn remote(remoteness: u32) -> Self {
        Conversion { remoteness, ..Self::of_rank(if remoteness == 0 { Rank::Exact } else { Rank::Conversion }) }
    }

    pub fn binding(referent: Type<'a>, kind: ReferenceKind) -> Self {
        Conversion { binding: Some((referent, kind)), ..Conversion::default() }
    }

    /// `Less` if this one is better.
    pub fn compare(&self, other: &Self) -> Ordering {
        let class =
            |conversion: &Self| (!conversion.makes_list, conversion.rank == Rank::Ellipsis, conversion.is_user_defined);
        if class(self) != class(other) || self.function != other.function {
            return class(self).cmp(&class(other));
        }
        let by_qualifiers = |a: Qualifiers, b: Qualifiers| a.contains(b).cmp(&b.contains(a));
        let by_pointee = || self.qualifiers.zip(other.qualifiers).map_or(Ordering::Equal, |(a, b)| by_qualifiers(a, b));
        let by_binding = || match self.binding.zip(other.binding) {
            Some(((_, ReferenceKind::Rvalue), (_, ReferenceKind::Lvalue))) => Ordering::Less,
            Some(((_, ReferenceKind::Lvalue), (_, ReferenceKind::Rvalue))) => Ordering::Greater,
            Some(((a, _), (b, _))) if a.innermost().kind == b.innermost().kind => {
                by_qualifiers(a.qualifiers, b.qualifiers)
            }
            _ => Ordering::Equal,
        };
        (self.rank, self.remoteness).cmp(&(other.rank, other.remoteness)).then_with(by_pointee).then_with(by_binding)
    }
}

pub(super) fn is_null_constant(node: Node<'_>) -> bool {
    node.ty.is_null() || (node.is_literal && node.constant() == Some(0) && node.ty.is_integer() && !node.ty.is_bool())
}

/// Whether a pointer to `from` may become a pointer to `to` by gaining qualifiers alone.
pub(super) fn only_gains_qualifiers(from: Type<'_>, to: Type<'_>) -> bool {
    to.qualifiers.contains(from.qualifiers)
        && match (*from.kind, *to.kind) {
            (a, b) if a == b => true,
            (TypeKind::Pointer(a), TypeKind::Pointer(b)) => to.qualifiers.is_const && only_gains_qualifiers(a, b),
            (TypeKind::Array(a, m), TypeKind::Array(b, n)) => (m == n || n.is_none()) && only_gains_qualifiers(a, b),
            _ => false,
        }
}

impl<'a> Sema<'a> {
    /// The type after the integral promotions.
    pub(super) fn promoted(&self, ty: Type<'a>) -> Type<'a> {
        match *ty.kind {
            TypeKind::Enum(id, _) => self.enums[id].promoted,
            TypeKind::Fundamental(Fundamental::Char32) => Type::UNSIGNED,
            TypeKind::Fundamental(narrow)
                if ty.is_integer() && (narrow.size() < 4 || narrow == Fundamental::WideChar) =>
            {
                Type::INT
            }
            _ => ty.unqualified(),
        }
    }

    /// Integers, and the enumerations that convert to them.
    pub(super) fn is_integral(&self, ty: Type<'a>) -> bool {
        ty.is_integer() || ty.enumeration().is_some_and(|id| !self.enums[id].is_scoped)
    }

    pub(super) fn is_number(&self, ty: Type<'a>) -> bool {
        ty.is_float() || self.is_integral(ty)
    }

    fn standard_conversion(&mut self, from: Node<'a>, to: Type<'a>) -> Result<Option<Conversion<'a>>> {
        let (source, to) = (self.decayed(from.ty), to.unqualified());
        if let (Some(pointee), Some(wanted)) = (source.pointee(), to.pointee()) {
            let remoteness = match self.derivation(pointee, wanted, from.pos)? {
                _ if only_gains_qualifiers(pointee, wanted) => Some(0),
                // String literals still convert to `char *`, as under nvcc.
                _ if self.is_string_literal(from) && wanted == pointee.unqualified() => Some(TO_BOOL - 1),
                _ if !wanted.qualifiers.contains(pointee.qualifiers) => None,
                _ if wanted.is_void() => Some(TO_VOID_POINTER),
                steps => steps,
            };
            return Ok(remoteness.map(|remoteness| Conversion {
                qualifiers: Some(wanted.qualifiers),
                ..Conversion::remote(remoteness)
            }));
        }
        if let (TypeKind::MemberPointer(base, member), TypeKind::MemberPointer(derived, wanted)) =
            (*source.kind, *to.kind)
        {
            let steps = self.derivation(self.class_type(derived), self.class_type(base), from.pos)?;
            // A pointer to a member function has no room for an offset.
            let fits = steps.is_some()
                && only_gains_qualifiers(member, wanted)
                && (member.signature().is_none() || self.base_offset(derived, base, from.pos)? == 0);
            return Ok(steps.filter(|_| fits).map(Conversion::remote));
        }

        Ok(if source == to && !to.is_void() {
            Some(Conversion::default())
        } else if to.is_arithmetic() && self.is_number(source) {
            let is_underlying =
                source.enumeration().is_some() && source.representation() == to.fundamental() && to.ir().bits() < 32;
            let is_promotion =
                self.promoted(source) == to || is_underlying || (source, to) == (Type::FLOAT, Type::DOUBLE);
            let remoteness = u32::from(is_promotion && !is_underlying);
            Some(Conversion {
                remoteness,
                ..Conversion::of_rank(if is_promotion { Rank::Promotion } else { Rank::Conversion })
            })
        } else if to.is_bool() && holds_address(source) {
            Some(Conversion::remote(TO_BOOL))
        } else {
            ((holds_address(to) || to.is_null()) && is_null_constant(from))
                .then(|| Conversion::of_rank(Rank::Conversion))
        })
    }

    pub(super) fn conversion(
        &mut self,
        from: Node<'a>,
        to: Type<'a>,
        allowed: Conversions,
    ) -> Result<Option<Conversion<'a>>> {
        if let Some((referent, kind)) = to.reference() {
            return self.reference_conversion(from, referent, kind, allowed);
        }
        match from.kind {
            ExprKind::Braces(elements) => return self.list_conversion(from, elements, to, allowed),
            ExprKind::Overloads(_) => {
                let function = attempt(self.function_for(from, to))?;
                return function.map_or(Ok(None), |function| self.conversion(function, to, allowed));
            }
            _ => {}
        }
        if from.ty.class().is_none() && to.class().is_none() {
            return self.standard_conversion(from, to);
        }
        match self.derivation(from.ty, to, from.pos)? {
            Some(steps) => Ok(Some(Conversion::remote(steps))),
            None if allowed == Conversions::Standard => Ok(None),
            None => self.user_conversion(from, to, false),
        }
    }

    /// How far a reference to `referent` is from binding directly, if the types are related at all.
    pub(super) fn relation(&mut self, from: Node<'a>, referent: Type<'a>) -> Result<Option<u32>> {
        if self.bare(from.ty) == self.bare(referent) {
            Ok(Some(0))
        } else {
            self.derivation(from.ty, referent, from.pos)
        }
    }

    fn reference_conversion(
        &mut self,
        from: Node<'a>,
        referent: Type<'a>,
        kind: ReferenceKind,
        allowed: Conversions,
    ) -> Result<Option<Conversion<'a>>> {
        let takes_rvalues = kind == ReferenceKind::Rvalue || referent.qualifiers == Qualifiers::CONST;
        let conversion = match self.relation(from, referent)? {
            Some(steps) => {
                let is_lvalue = from.category == Category::Lvalue;
                let binds = if is_lvalue { kind == ReferenceKind::Lvalue } else { takes_rvalues };
                (binds && referent.qualifiers.contains(from.ty.qualifiers)).then(|| Conversion::remote(steps))
            }
            None if matches!(from.kind, ExprKind::Overloads(_)) && referent.signature().is_some() => {
                attempt(self.function_for(from, referent))?.map(|_| Conversion::default())
            }
            None if takes_rvalues => self.conversion(from, referent.unqualified(), allowed)?,
            None if allowed == Conversions::Standard => None,
            None => self.user_conversion(from, self.reference_to(referent, kind), false)?,
        };
        Ok(conversion.map(|conversion| Conversion { binding: Some((referent, kind)), ..conversion }))
    }

    fn list_conversion(
        &mut self,
        list: Node<'a>,
        elements: &'a [Node<'a>],
        to: Type<'a>,
        allowed: Conversions,
    ) -> Result<Option<Conversion<'a>>> {
        let element_type = to.array().map(|(element, _)| element).or(self.initializer_list_element(to));
        if let Some(element_type) = element_type {
            let mut worst = Conversion::default();
            for &element in elements {
                let Some(next) = self.conversion(element, element_type, Conversions::All)? else { return Ok(None) };
                worst = std::cmp::max_by(worst, next, Conversion::compare);
            }
            let fits = to.array().and_then(|(_, length)| length).is_none_or(|length| elements.len() as u64 <= length);
            return Ok(fits.then_some(Conversion { makes_list: to.array().is_none(), ..worst }));
        }
        match elements {
            [] if to.class().is_none() => Ok(Some(Conversion::default())),
            &[only] if to.class().is_none() || self.derivation(only.ty, to, list.pos)?.is_some() => {
                self.conversion(only, to, allowed)
            }
            _ if to.class().is_none() || allowed == Conversions::Standard => Ok(None),
            _ => {
                let built = self.unevaluated(|sema| sema.initialize(to, Initializer::Copy(list), list.pos));
                Ok(attempt(built)?.map(|_| Conversion { is_user_defined: true, ..Conversion::default() }))
            }
        }
    }

    /// A class's conversion functions, with those of its bases.
    pub(super) fn conversion_functions(&mut self, from: Node<'a>) -> Result<Vec<FunctionId>> {
        let (mut functions, mut pending) = (Vec::new(), Vec::from_iter(from.ty.class()));
        while let Some(class) = pending.pop() {
            self.open_class(class, from.pos)?;
            functions.extend(self.own_functions(self.classes[class].scope, CONVERSION)?);
            pending.extend(self.classes[class].bases);
        }
        Ok(functions)
    }

    /// A stand-in for the result of a function, for asking what it converts to.
    pub(super) fn hypothetical(&self, ty: Type<'a>, at: Node<'a>) -> Node<'a> {
        let node = self.node(ExprKind::Previous, ty.without_reference(), at.pos);
        match ty.reference() {
            Some((_, ReferenceKind::Lvalue)) => self.with_category(node, Category::Lvalue),
            Some(_) => self.with_category(node, Category::Expiring),
            None => node,
        }
    }

    /// The best of the constructors of `to` and the conversion functions of `from`.
    fn user_conversion(&mut self, from: Node<'a>, to: Type<'a>, is_direct: bool) -> Result<Option<Conversion<'a>>> {
        // For each: the conversion of the argument, that of the result, and whether it is a template.
        let mut best: Option<(Conversion<'a>, Conversion<'a>, bool)> = None;
        let mut offer = |argument: Conversion<'a>, result: Conversion<'a>, is_template: bool| {
            let beats =
                |&(rival_argument, rival_result, rival_is_template): &(Conversion<'a>, Conversion<'a>, bool)| {
                    let standard_part = |whole| Conversion { function: None, ..whole };
                    let by_result = standard_part(result).compare(&standard_part(rival_result));
                    argument.compare(&rival_argument).then(by_result).then(is_template.cmp(&rival_is_template)).is_lt()
                };
            if best.as_ref().is_none_or(beats) {
                best = Some((argument, result, is_template));
            }
        };
        let through = |id, result| Conversion { is_user_defined: true, function: Some(id), ..result };
        if let Some(class) = to.class().filter(|_| !is_direct)
            && let Some(constructors) = attempt(self.constructors(class, from.pos))?
        {
            let call = Arguments {
                conversions: Conversions::Standard,
                skips_explicit: true,
                ..Arguments::of(std::slice::from_ref(&from), from.pos)
            };
            if let Some(chosen) = attempt(self.best_candidate(constructors, &call))?.flatten() {
                let is_template = self.functions[chosen.function].instance_of.is_some();
                offer(chosen.conversions[0], through(chosen.function, Conversion::default()), is_template);
            }
        }
        for declared in self.conversion_functions(from)? {
            let Some(id) = attempt(self.conversion_instance(declared, to, from))? else { continue };
            let is_explicit = self.functions[id].specifiers.has(Specifiers::EXPLICIT);
            let Some(object) = self.object_conversion(id, from)?.filter(|_| is_direct || !is_explicit) else {
                continue;
            };
            let result = self.result_type(id)?;
            let result = self.conversion(self.hypothetical(result, from), to, Conversions::Standard)?;
            if let Some(result) = result.filter(|result| !is_explicit || result.rank == Rank::Exact) {
                offer(object, through(id, result), id != declared);
            }
        }
        if let (None, Some(id)) = (best, self.lambda_as_function(from.ty)?) {
            let ty = self.function_type(id)?;
            let result = self.conversion(self.hypothetical(self.pointer_to(ty), from), to, Conversions::Standard)?;
            return Ok(result.map(|result| through(id, result)));
        }
        Ok(best.map(|(_, result, _)| result))
    }

    fn conversion_instance(&mut self, id: FunctionId, to: Type<'a>, from: Node<'a>) -> Result<FunctionId> {
        let pattern = self.signature(id)?.result;
        let mut deduced = Deduced::new(self.functions[id].template.len());
        if deduced.arguments.is_empty() {
            return Ok(id);
        }
        self.deduce_result(pattern, to.without_reference(), &mut deduced);
        self.function_instance(id, deduced, from.pos)
    }

    /// Converts with a constructor or a conversion function, if there is one that does it.
    pub(super) fn convert_by_function(
        &mut self,
        from: Node<'a>,
        to: Type<'a>,
        is_direct: bool,
    ) -> Result<Option<Node<'a>>> {
        let Some(Conversion { function: Some(id), .. }) = self.user_conversion(from, to, is_direct)? else {
            return Ok(None);
        };
        let result = match to.class() {
            Some(class) if self.functions[id].name() != CONVERSION => {
                self.call_constructor(class, id, &[from], from.pos)?
            }
            _ if self.functions[id].class.is_none() => self.function_place(id, from.pos)?,
            _ => self.call_function(id, Some(from), &[], true, from.pos)?,
        };
        self.convert(result, to).map(Some)
    }

    pub(super) fn mismatch(&self, from: Node<'a>, to: Type<'a>) -> Error {
        Error::new(from.pos, format!("cannot convert {} to `{}`", self.describe(from), self.type_name(to)))
    }

    /// Copy-initialises an object of type `to`. For a reference, gives the pointer.
    pub(super) fn convert(&mut self, from: Node<'a>, to: Type<'a>) -> Result<Node<'a>> {
        if let Some((referent, kind)) = to.reference() {
            return self.bind_reference(from, referent, kind);
        }
        match from.kind {
            ExprKind::Braces(elements) => return self.initialize_from_list(to, elements, false, from.pos),
            ExprKind::Overloads(_) if to.class().is_none() => {
                let function = self.function_for(from, to)?;
                return self.convert(function, to);
            }
            _ if to.array().is_some() => return self.initialize_array_from(to, from),
            _ => {}
        }
        if let Some(class) = to.class()
            && self.derivation(from.ty, to, from.pos)?.is_some()
        {
            return self.construct(class, &[from], false, from.pos);
        }
        if from.ty.class().is_some() || to.class().is_some() {
            return self.convert_by_function(from, to, false)?.ok_or_else(|| self.mismatch(from, to));
        }
        if self.standard_conversion(from, to)?.is_none() {
            return Err(self.mismatch(from, to));
        }
        let value = self.value(from)?;
        let classes = match (*value.ty.kind, *to.kind) {
            (TypeKind::MemberPointer(base, _), TypeKind::MemberPointer(derived, _)) => (Some(derived), Some(base)),
            _ => (value.ty.pointee().and_then(Type::class), to.pointee().and_then(Type::class)),
        };
        match classes {
            (Some(derived), Some(base)) => {
                let offset = self.base_offset(derived, base, from.pos)?;
                Ok(self.adjust_pointer(value, offset as i64, to))
            }
            _ => Ok(self.scalar_cast(value, to)),
        }
    }

    /// Moves a pointer between a class and its base; a null pointer stays null.
    pub(super) fn adjust_pointer(&mut self, pointer: Node<'a>, offset: i64, to: Type<'a>) -> Node<'a> {
        let (pointer, pos) = (self.retyped(pointer, to.unqualified()), pointer.pos);
        if offset == 0 {
            return pointer;
        }
        let (effect, pointer) = self.hold(pointer);
        let moved = self.offset_pointer(pointer, self.constant(Type::LONG, offset as u64, pos));
        self.comma(effect, self.select(self.scalar_cast(pointer, Type::BOOL), moved, self.constant(to, 0, pos)))
    }

    fn bind_reference(&mut self, from: Node<'a>, referent: Type<'a>, kind: ReferenceKind) -> Result<Node<'a>> {
        let to = self.reference_to(referent, kind);
        let Some(conversion) = self.reference_conversion(from, referent, kind, Conversions::All)? else {
            return Err(Error::new(
                from.pos,
                format!("cannot bind `{}` to {}", self.type_name(to), self.describe(from)),
            ));
        };
        let is_bit_field = matches!(from.kind, ExprKind::BitField(..)) && referent.qualifiers.is_const;
        let place = if self.relation(from, referent)?.is_some() && !is_bit_field {
            let place = self.materialize(from)?;
            referent.class().map_or(Ok(place), |class| self.as_base(place, class))?
        } else if referent.signature().is_some() {
            self.function_for(from, referent)?
        } else if let Some(id) = conversion.function.filter(|&id| self.functions[id].name() == CONVERSION) {
            let result = self.call_function(id, Some(from), &[], true, from.pos)?;
            return self.convert(result, to);
        } else {
            let value = self.convert(from, referent.unqualified())?;
            self.materialize(value)?
        };
        let address = self.address_of(place)?;
        Ok(self.retyped(address, self.pointer_to(referent)))
    }

    /// Converts to `bool` as a condition does, explicit conversion functions included.
    pub(super) fn truth(&mut self, node: Node<'a>) -> Result<Node<'a>> {
        self.initialize(Type::BOOL, Initializer::Direct(self.list(&[node])), node.pos)
    }

    /// What a built-in operator can update: the operand, or the scalar that a proxy converts to a reference to.
    pub(super) fn scalar_place(&mut self, node: Node<'a>) -> Result<Option<Node<'a>>> {
        if node.ty.class().is_none() {
            return Ok(Some(node));
        }
        for id in self.conversion_functions(node)? {
            let function = &self.functions[id];
            if function.template.is_empty()
                && !function.specifiers.has(Specifiers::EXPLICIT)
                && let Some((referent, ReferenceKind::Lvalue)) = self.result_type(id)?.reference()
                && referent.class().is_none()
                && !referent.qualifiers.is_const
                && self.object_conversion(id, node)?.is_some()
            {
                return self.call_function(id, Some(node), &[], true, node.pos).map(Some);
            }
        }
        Ok(None)
    }

    /// The value of an operand of a built-in operator. A class converts to a scalar, if it can.
    pub(super) fn scalar_operand(&mut self, node: Node<'a>) -> Result<Node<'a>> {
        if node.ty.class().is_none() {
            return self.value(node);
        }
        let mut targets = Vec::new();
        for id in self.conversion_functions(node)? {
            let function = &self.functions[id];
            if function.template.is_empty() && !function.specifiers.has(Specifiers::EXPLICIT) {
                targets.extend(attempt(self.result_type(id))?.map(|ty| self.decayed(ty.without_reference())));
            }
        }
        if let Some(id) = self.lambda_as_function(node.ty)? {
            targets.push(self.function_type(id).map(|ty| self.pointer_to(ty))?);
        }
        targets.retain(|ty| ty.class().is_none());
        let preferred = targets.iter().find(|ty| ty.is_float()).or(targets.iter().find(|ty| !ty.is_bool()));
        match preferred.or(targets.first()) {
            Some(&target) => self.convert(node, target),
            None => Ok(node),
        }
    }
}
