//! Overload resolution.

use std::cmp::Ordering;

use smallvec::SmallVec;

use super::Sema;
use super::conversions::{Conversion, Rank};
use crate::error::{Error, ErrorKind, Result, attempt, fail};
use crate::syntax::ast::{self, Specifiers};
use crate::text::outline::CONSTRUCTOR;
use crate::text::token::Pos;
use crate::tree::{Category, ExprKind, Node, Overloads};
use crate::types::*;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Conversions {
    All,
    /// No constructors or conversion functions.
    Standard,
}

/// What a function is to be called with.
#[derive(Clone, Copy)]
pub(super) struct Arguments<'n, 'a> {
    pub values: &'n [Node<'a>],
    pub object: Option<Node<'a>>,
    pub template_arguments: Option<&'n [Argument<'a>]>,
    /// The first value is the object, for candidates that are members.
    pub is_operator: bool,
    pub conversions: Conversions,
    pub skips_explicit: bool,
    pub pos: Pos,
}

impl<'n, 'a> Arguments<'n, 'a> {
    pub fn of(values: &'n [Node<'a>], pos: Pos) -> Self {
        let conversions = Conversions::All;
        Arguments {
            values,
            object: None,
            template_arguments: None,
            is_operator: false,
            conversions,
            skips_explicit: false,
            pos,
        }
    }
}

pub(super) struct Candidate<'a> {
    pub function: FunctionId,
    /// One for the object, if there is one, and one for each value.
    pub conversions: SmallVec<[Conversion<'a>; 3]>,
}

/// The fewest and the most arguments that a function can take.
fn arity(function: &ast::FunctionType<'_>) -> (usize, usize) {
    let required =
        function.parameters.iter().filter(|parameter| parameter.default.is_none() && !parameter.is_pack).count();
    let is_open = function.is_variadic || function.parameters.iter().any(|parameter| parameter.is_pack);
    (required, if is_open { usize::MAX } else { function.parameters.len() })
}

impl<'a> Sema<'a> {
    /// How well an object suits a member function. Which base declares the function does not count.
    pub(super) fn object_conversion(&mut self, id: FunctionId, object: Node<'a>) -> Result<Option<Conversion<'a>>> {
        let function = &self.functions[id];
        let Some(declared) = function.declarator.function_type().filter(|_| function.class.is_some()) else {
            return Ok(Some(Conversion::default()));
        };
        let is_lvalue = object.category == Category::Lvalue;
        let binds = match declared.this_reference {
            None => true,
            Some(ReferenceKind::Lvalue) => is_lvalue || declared.this_qualifiers == Qualifiers::CONST,
            Some(ReferenceKind::Rvalue) => !is_lvalue,
        };
        let this = self.with_qualifiers(object.ty, declared.this_qualifiers);
        let natural = if is_lvalue { ReferenceKind::Lvalue } else { ReferenceKind::Rvalue };
        let is_viable = binds && declared.this_qualifiers.contains(object.ty.qualifiers);
        Ok(is_viable.then(|| Conversion::binding(this, declared.this_reference.unwrap_or(natural))))
    }

    /// If the function is not viable, gives `None`, or with `explains` an error that says why.
    fn candidate(
        &mut self,
        declared: FunctionId,
        call: &Arguments<'_, 'a>,
        explains: bool,
    ) -> Result<Option<Candidate<'a>>> {
        macro_rules! reject {
            ($pos:expr, $($message:tt)*) => {
                if explains { fail!($pos, $($message)*) } else { return Ok(None) }
            };
        }
        let function = &self.functions[declared];
        let (template, pos) = (function.template, call.pos);
        let (object, values) = match call.values {
            [first, rest @ ..] if call.is_operator && function.class.is_some() => (Some(*first), rest),
            all => (call.object, all),
        };
        let (least, most) = function.declarator.function_type().map_or((0, 0), arity);
        if !(least..=most).contains(&values.len()) {
            let (bound, count) = if least == most {
                ("", least)
            } else if values.len() < least {
                ("at least ", least)
            } else {
                ("at most ", most)
            };
            reject!(pos, "it takes {bound}{count} argument{}, not {}", if count == 1 { "" } else { "s" }, values.len());
        }
        if call.skips_explicit && function.specifiers.has(Specifiers::EXPLICIT) {
            reject!(pos, "it is explicit");
        }
        let mut conversions = SmallVec::new();
        if let Some(object) = object {
            let Some(conversion) = self.object_conversion(declared, object)? else {
                reject!(pos, "it cannot be called on {}", self.describe(object))
            };
            conversions.push(conversion);
        }
        let mut id = declared;
        if !template.is_empty() {
            let Some(mut deduced) = self.assign_arguments(template, call.template_arguments.unwrap_or(&[])) else {
                reject!(pos, "it takes only {} template arguments", template.len())
            };
            let patterns = self.signature(declared)?.parameters;
            if !self.deduce_call(patterns, values, &mut deduced)? {
                reject!(pos, "its template arguments cannot be deduced");
            }
            id = self.function_instance(declared, deduced, pos)?;
        } else if call.template_arguments.is_some() {
            reject!(pos, "it is not a template");
        }
        let signature = self.signature(id)?;
        let parameters = self.functions[id].declarator.parameters();
        let defaults = parameters.iter().filter(|parameter| parameter.default.is_some()).count();
        if values.len() + defaults < signature.parameters.len()
            || (values.len() > signature.parameters.len() && !signature.is_variadic)
        {
            reject!(pos, "it takes {} arguments, not {}", signature.parameters.len(), values.len());
        }
        for (index, &value) in values.iter().enumerate() {
            conversions.push(match signature.parameters.get(index) {
                Some(&parameter) => match self.conversion(value, parameter, call.conversions)? {
                    Some(conversion) => conversion,
                    None => reject!(
                        value.pos,
                        "argument {} is {}, not `{}`",
                        index + 1,
                        self.describe(value),
                        self.type_name(parameter)
                    ),
                },
                None => Conversion::of_rank(Rank::Ellipsis),
            });
        }
        Ok(Some(Candidate { function: id, conversions }))
    }

    fn is_better(&mut self, a: &Candidate<'a>, b: &Candidate<'a>, count: usize) -> Result<bool> {
        let outcomes = || a.conversions.iter().zip(&b.conversions).map(|(a, b)| a.compare(b));
        if outcomes().any(|outcome| outcome != Ordering::Equal) {
            return Ok(outcomes().all(|outcome| outcome != Ordering::Greater));
        }
        let (first, second) = (&self.functions[a.function], &self.functions[b.function]);
        match (first.instance_of, second.instance_of) {
            (None, Some(_)) => return Ok(true),
            (Some(_), None) => return Ok(false),
            (Some((special, _)), Some((general, _))) => {
                if self.is_more_specialized(special, general, count)? {
                    return Ok(true);
                } else if self.is_more_specialized(general, special, count)? {
                    return Ok(false);
                }
            }
            (None, None) => {}
        }
        let [first, second] = [a, b].map(|candidate| self.constraints_on(candidate.function));
        if first != second {
            return Ok(first > second);
        }
        let classes = [a, b].map(|candidate| self.class_of_scope(self.functions[candidate.function].owner));
        if let [Some(derived), Some(base)] = classes
            && derived != base
        {
            return Ok(self.base_distance(derived, base).is_some());
        }
        // The user's version of a built-in function wins, if it has a body. Built-in versions of one
        // function in two namespaces are alike.
        let [is_first_builtin, is_second_builtin] =
            [a, b].map(|candidate| self.functions[candidate.function].declarator.pos.is_builtin());
        Ok(match (is_first_builtin, is_second_builtin) {
            (false, true) => self.definition(a.function)?.is_some(),
            (true, false) => self.definition(b.function)?.is_none(),
            (true, true) => {
                a.function < b.function
                    && self.signature(a.function)?.parameters == self.signature(b.function)?.parameters
            }
            // As under nvcc, a class's own assignment wins over one that takes something else.
            (false, false) => self.functions[a.function].is_defaulted() && !self.functions[b.function].is_defaulted(),
        })
    }

    /// The best viable function, if any is viable. Host functions compete only if nothing else does.
    pub(super) fn best_candidate(
        &mut self,
        functions: &[FunctionId],
        call: &Arguments<'_, 'a>,
    ) -> Result<Option<Candidate<'a>>> {
        let mut viable: SmallVec<[Candidate<'a>; 4]> = SmallVec::new();
        for on_device in [true, false] {
            for (index, &id) in functions.iter().enumerate() {
                if self.functions[id].runs_on_device() == on_device && !functions[..index].contains(&id) {
                    viable.extend(attempt(self.candidate(id, call, false))?.flatten());
                }
            }
            if !viable.is_empty() && !self.context.is_unevaluated {
                break;
            }
        }
        let mut best = 0;
        for index in 1..viable.len() {
            if self.is_better(&viable[index], &viable[best], call.values.len())? {
                best = index;
            }
        }
        for index in (0..viable.len()).filter(|&index| index != best) {
            if !self.is_better(&viable[best], &viable[index], call.values.len())? {
                let name = self.function_name(viable[best].function);
                let mut error = Error::new(
                    call.pos,
                    format!("the call of `{name}` is ambiguous for ({})", self.argument_types(call)),
                );
                for candidate in [&viable[best], &viable[index]] {
                    let text = format!("it could mean `{}`", self.prototype(candidate.function));
                    error = error.note(self.functions[candidate.function].declarator.pos, text);
                }
                return Err(error);
            }
        }
        Ok((!viable.is_empty()).then(|| viable.swap_remove(best)))
    }

    pub(super) fn argument_types(&self, call: &Arguments<'_, 'a>) -> String {
        Vec::from_iter(call.values.iter().map(|value| self.describe(value))).join(", ")
    }

    /// Like [`Self::best_candidate`], but explains why there is none.
    pub(super) fn choose(
        &mut self,
        name: &str,
        functions: &[FunctionId],
        call: &Arguments<'_, 'a>,
    ) -> Result<FunctionId> {
        if let Some(candidate) = self.best_candidate(functions, call)? {
            return Ok(candidate.function);
        }
        let mut error = Error::new(
            call.pos,
            format!("no `{name}` can be called with the arguments ({})", self.argument_types(call)),
        );
        let is_implicit =
            |sema: &Self, id: FunctionId| sema.functions[id].name() == CONSTRUCTOR && sema.functions[id].is_defaulted();
        let mut shown: Vec<_> = functions.iter().copied().filter(|&id| !is_implicit(self, id)).collect();
        shown.sort();
        shown.dedup();
        for &id in shown.iter().take(4) {
            let Err(mut reason) = self.candidate(id, call, true) else { continue };
            if reason.kind() != ErrorKind::Ordinary {
                return Err(reason);
            }
            let declared_at = self.functions[id].declarator.pos;
            if shown.len() == 1 {
                reason.0.message = format!("cannot call `{name}`: {}", reason.0.message);
                return Err(if declared_at.is_builtin() {
                    reason
                } else {
                    reason.note(declared_at, "it is declared here")
                });
            }
            error = error.note(declared_at, format!("not `{}`: {}", self.prototype(id), reason.0.message));
        }
        Err(error)
    }

    pub(super) fn explicit_arguments(
        &mut self,
        overloads: &Overloads<'a>,
        pos: Pos,
    ) -> Result<Option<Vec<Argument<'a>>>> {
        let arguments = overloads.template_arguments.map(|written| self.template_arguments(written)).transpose()?;
        if arguments.iter().flatten().any(Argument::is_dependent) { Err(Error::dependent(pos)) } else { Ok(arguments) }
    }

    /// The function among `functions` that has the wanted signature, if one is given.
    pub(super) fn function_matching(
        &mut self,
        functions: &[FunctionId],
        explicit: Option<&[Argument<'a>]>,
        wanted: Option<&Signature<'a>>,
        pos: Pos,
    ) -> Result<Option<FunctionId>> {
        let mut matches: Vec<Candidate<'a>> = Vec::new();
        for &declared in functions {
            let Some(function) = attempt(self.instance_matching(declared, explicit, wanted, pos))?.flatten() else {
                continue;
            };
            if matches.iter().all(|known| known.function != function) {
                matches.push(Candidate { function, conversions: SmallVec::new() });
            }
        }
        if wanted.is_none() && matches.len() > 1 {
            return Ok(None);
        }
        let Some(mut best) = matches.pop() else { return Ok(None) };
        for candidate in matches {
            if !self.is_better(&best, &candidate, usize::MAX)? {
                best = candidate;
            }
        }
        Ok(Some(best.function))
    }

    fn instance_matching(
        &mut self,
        declared: FunctionId,
        explicit: Option<&[Argument<'a>]>,
        wanted: Option<&Signature<'a>>,
        pos: Pos,
    ) -> Result<Option<FunctionId>> {
        let template = self.functions[declared].template;
        let mut id = declared;
        if !template.is_empty() {
            let Some(mut deduced) = self.assign_arguments(template, explicit.unwrap_or(&[])) else { return Ok(None) };
            let pattern = self.signature(declared)?;
            if wanted.is_some_and(|wanted| !self.deduce_signature(&pattern, wanted, &mut deduced)) {
                return Ok(None);
            }
            id = self.function_instance(declared, deduced, pos)?;
        } else if explicit.is_some() {
            return Ok(None);
        }
        let signature = self.signature(id)?;
        let has_result = |wanted: &Signature<'a>| {
            [signature.result, wanted.result].contains(&Type::UNRESOLVED) || signature.result == wanted.result
        };
        Ok(wanted.is_none_or(|wanted| signature.has_parameters_of(wanted) && has_result(wanted)).then_some(id))
    }

    /// Picks from an overload set the function that a pointer or reference of type `to` needs.
    pub(super) fn function_for(&mut self, set: Node<'a>, to: Type<'a>) -> Result<Node<'a>> {
        let ExprKind::Overloads(overloads) = set.kind else { fail!(set.pos, "a braced list cannot be used here") };
        let wanted = match *to.kind {
            TypeKind::Pointer(function) | TypeKind::MemberPointer(_, function) => function.signature(),
            _ => to.signature(),
        };
        let explicit = self.explicit_arguments(overloads, set.pos)?;
        let Some(id) = self.function_matching(overloads.functions, explicit.as_deref(), wanted, set.pos)? else {
            match wanted {
                Some(_) => fail!(set.pos, "no `{}` has type `{}`", overloads.name, self.type_name(to)),
                None => fail!(
                    set.pos,
                    "`{}` is overloaded or a template, and nothing here says which is meant",
                    overloads.name
                ),
            }
        };
        let place = self.function_place(id, set.pos)?;
        let Some(class) = self.functions[id].class else { return Ok(place) };
        if overloads.object.is_some() && !overloads.is_qualified {
            fail!(set.pos, "the member function `{}` must be called", overloads.name);
        } else if self.virtual_slot(id, set.pos)?.is_some() {
            fail!(set.pos, "pointers to virtual functions are not supported");
        }
        Ok(self.node(ExprKind::AddressOf(place), self.make(TypeKind::MemberPointer(class, place.ty)), set.pos))
    }

    /// The one function that a name can mean without further context.
    pub(super) fn sole_function(&mut self, set: Node<'a>) -> Result<Node<'a>> {
        self.function_for(set, Type::VOID)
    }
}
