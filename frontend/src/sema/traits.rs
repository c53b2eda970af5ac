//! The questions about types that `<type_traits>` cannot answer in C++.

use super::Sema;
use super::initialization::Initializer;
use crate::error::{Error, Result, attempt, fail};
use crate::syntax::ast::TemplateArgument;
use crate::text::token::Pos;
use crate::tree::Node;
use crate::types::*;

impl<'a> Sema<'a> {
    pub(super) fn type_trait(&mut self, name: &str, written: &'a [TemplateArgument<'a>], pos: Pos) -> Result<Node<'a>> {
        let mut types = Vec::new();
        for argument in self.template_arguments(written)? {
            match argument {
                _ if argument.is_dependent() => return Err(Error::dependent(pos)),
                Argument::Type(ty) => types.push(ty),
                _ => fail!(pos, "`{name}` takes types"),
            }
        }
        let answer = self.unevaluated(|sema| sema.answer(&name["__is_".len()..], &types, pos))?;
        Ok(self.constant(Type::BOOL, answer.into(), pos))
    }

    /// What `std::declval` would give.
    fn declval(&self, ty: Type<'a>, pos: Pos) -> Node<'a> {
        self.hypothetical(self.reference_to(ty, ReferenceKind::Rvalue), self.nothing(pos))
    }

    fn answer(&mut self, question: &str, types: &[Type<'a>], pos: Pos) -> Result<bool> {
        Ok(match (question, types) {
            ("same", [a, b]) => a == b,
            ("enum", [ty]) => ty.enumeration().is_some(),
            ("function", [ty]) => ty.signature().is_some(),
            ("class" | "union", [ty]) => ty.class().is_some_and(|class| {
                self.classes[class].definition.is_some_and(|definition| definition.is_union) == (question == "union")
            }),
            ("base_of", &[base, derived]) => self.derivation(derived, base, pos)?.is_some(),
            ("convertible", [from, to]) if from.is_void() || to.is_void() => from.is_void() && to.is_void(),
            ("convertible", &[from, to]) => attempt(self.convert(self.declval(from, pos), to))?.is_some(),
            ("assignable" | "nothrow_assignable", &[to, from]) => {
                let (to, from) = (self.declval(to, pos), self.declval(from, pos));
                self.is_possible(question, pos, |sema| sema.binary("=", to, from, pos))?
            }
            ("constructible" | "nothrow_constructible", [ty, from @ ..]) => {
                let values = self.arena.alloc_slice_fill_iter(from.iter().map(|&ty| self.declval(ty, pos)));
                self.is_possible(question, pos, |sema| sema.initialize(*ty, Initializer::Direct(values), pos))?
            }
            (_, &[ty]) => match ty.innermost().class() {
                Some(class) => self.answer_for_class(question, class, pos)?,
                None => match question {
                    "empty" | "polymorphic" | "abstract" => false,
                    "aggregate" => ty.array().is_some(),
                    _ => !ty.is_void() && (question == "trivially_destructible" || !ty.is_reference()),
                },
            },
            _ => fail!(pos, "wrong number of types for `__is_{question}`"),
        })
    }

    /// Whether `check` succeeds, and does not throw if the question asks that too.
    fn is_possible(
        &mut self,
        question: &str,
        pos: Pos,
        check: impl FnOnce(&mut Self) -> Result<Node<'a>>,
    ) -> Result<bool> {
        if question.starts_with("nothrow") {
            Ok(attempt(self.is_noexcept(pos, check))? == Some(true))
        } else {
            Ok(attempt(check(self))?.is_some())
        }
    }

    fn answer_for_class(&mut self, question: &str, class: ClassId, pos: Pos) -> Result<bool> {
        let (layout, special) = (self.layout(class, pos)?, self.special(class, pos)?);
        let is_copyable = special.copies_trivially && special.assigns_trivially && special.destroys_trivially;
        Ok(match question {
            "empty" => layout.data_size == 0,
            "polymorphic" => layout.is_polymorphic,
            "abstract" => self.is_abstract(class, pos)?,
            "aggregate" => special.is_aggregate,
            "trivially_destructible" => special.destroys_trivially,
            "trivially_copyable" => is_copyable,
            "standard_layout" => layout.is_standard,
            "pod" => is_copyable && special.constructs_trivially && layout.is_standard,
            _ => is_copyable && special.constructs_trivially,
        })
    }
}
