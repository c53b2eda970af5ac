//! The `noexcept` operator. Device code never throws, but templates choose by what functions promise, and must choose
//! as they do on the host.

use super::Sema;
use super::entities::*;
use crate::error::Result;
use crate::syntax::Parser;
use crate::syntax::ast::{self, Noexcept};
use crate::text::outline::DESTRUCTOR;
use crate::text::token::Pos;
use crate::tree::Node;
use crate::types::*;

#[derive(Clone, Copy)]
pub(super) enum Callee {
    Function(FunctionId),
    /// Whatever a pointer leads to.
    Unknown,
}

impl<'a> Sema<'a> {
    pub(super) fn note_call(&mut self, callee: Callee) {
        if let Some(callees) = &mut self.context.callees {
            callees.push(callee);
        }
    }

    /// Whether all the calls in what `check` gives promise not to throw, the destructor of its result included.
    pub(super) fn is_noexcept(&mut self, pos: Pos, check: impl FnOnce(&mut Self) -> Result<Node<'a>>) -> Result<bool> {
        let callees = self.unevaluated(|sema| {
            sema.context.callees = Some(Vec::new());
            let value = check(sema)?;
            sema.discarded(value).map(|_| sema.context.callees.take())
        })?;
        for callee in callees.into_iter().flatten() {
            let Callee::Function(id) = callee else { return Ok(false) };
            if !self.elsewhere(self.functions[id].scope, pos, |sema| sema.promises_noexcept(id, pos))? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn promises_noexcept(&mut self, id: FunctionId, pos: Pos) -> Result<bool> {
        let Function { declarator, class, .. } = self.functions[id];
        let Some(function) = declarator.function_type() else { return Ok(false) };
        match (function.noexcept, class) {
            (Noexcept::Always, _) => Ok(true),
            (Noexcept::If(tokens), _) => self.in_block(|sema| sema.condition_holds(id, function, tokens)),
            // The built-in headers leave the word out.
            _ if declarator.pos.is_builtin() => Ok(true),
            (_, Some(class)) if self.functions[id].name() == DESTRUCTOR => self.is_noexcept(pos, |sema| {
                for part in sema.subobjects(sema.imaginary_object(class, pos))? {
                    sema.destroy(part)?;
                }
                Ok(sema.nothing(pos))
            }),
            // Of the defaulted functions, only the default constructor is a call. The others are expanded in place.
            (_, Some(class)) if self.functions[id].is_defaulted() => self.is_noexcept(pos, |sema| {
                sema.initialize_subobjects(sema.imaginary_object(class, pos), &[], None).map(|_| sema.nothing(pos))
            }),
            _ => Ok(false),
        }
    }

    /// The condition can mention `this` and the function's parameters.
    fn condition_holds(
        &mut self,
        id: FunctionId,
        function: &'a ast::FunctionType<'a>,
        tokens: ast::Tokens<'a>,
    ) -> Result<bool> {
        self.imagine_this(self.functions[id].class, function, self.functions[id].declarator.pos);
        for parameter in function.parameters {
            self.declare_parameter(parameter)?;
        }
        let condition = Parser::new(self.arena, self, tokens, None).expression()?;
        self.constant_condition(self.alloc(condition))
    }
}
