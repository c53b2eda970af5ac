//! Function bodies: parameters, constructors' and destructors' extra work, and `return`.

use super::Sema;
use super::entities::*;
use super::lookup::Wanted;
use super::resolve::has_auto;
use crate::error::{Error, ErrorKind, Result, attempt, fail};
use crate::syntax::Parser;
use crate::syntax::ast::{self, Declarator, Tokens};
use crate::text::outline::{CONSTRUCTOR, DESTRUCTOR};
use crate::text::token::{Pos, Token};
use crate::tree::*;
use crate::types::*;

/// How the function being checked returns.
#[derive(Clone, Copy)]
pub(super) struct Returns<'a> {
    written: &'a ast::TypeExpr<'a>,
    /// Where a result of class type is built.
    destination: LocalId,
    /// The name that every `return` gives, with the function's scope.
    named: Option<(&'a str, ScopeId)>,
    /// The local of that name, if it was built in the destination to begin with.
    in_place: Option<LocalId>,
}

/// The name that every `return` in a body gives, if there is one.
fn returned_name<'a>(body: Tokens<'a>) -> Option<&'a str> {
    let mut returns = body.windows(3).filter(|three| matches!(three[0].text, "return" | "goto"));
    let plain = |three: &[Token<'a>]| (three[0].text == "return" && three[2].text == ";").then_some(three[1].text);
    let name = plain(returns.next()?)?;
    returns.all(|three| plain(three) == Some(name)).then_some(name)
}

impl<'a> Sema<'a> {
    /// Parses a body in the current scope. Its syntax errors are reported, once.
    fn parse_body(&mut self, tokens: Tokens<'a>) -> Result<&'a ast::FunctionBody<'a>> {
        let key = tokens.as_ptr().addr();
        if let Some(known) = self.parsed_bodies.get(&key) {
            return known.clone();
        }
        let mut parser = Parser::new(self.arena, self, tokens, None);
        let (parsed, errors) = (parser.function_body(), parser.errors);
        let parsed = match parsed {
            Ok(body) if errors.is_empty() => Ok(self.alloc(body)),
            Err(error) if error.kind() == ErrorKind::Limit => return Err(error),
            other => {
                self.errors.extend(errors.into_iter().chain(other.err()));
                Err(Error::reported())
            }
        };
        self.parsed_bodies.insert(key, parsed.clone());
        parsed
    }

    pub(super) fn check_function(&mut self, id: FunctionId) -> Result<Option<&'a Body<'a>>> {
        let Function { declarator, scope, .. } = self.functions[id];
        let is_operation = self.operation_spelling(id)?.is_some();
        let own = is_operation.then_some(Definition { declarator, scope, template: &[] });
        let Some(definition) = self.definition(id)?.or(own) else { return Ok(None) };
        let scope = self.new_scope(ScopeKind::Function(id), definition.scope);
        let body =
            self.elsewhere(scope, definition.declarator.pos, |sema| sema.function_body(id, definition.declarator))?;
        Ok(Some(self.alloc(body)))
    }

    fn function_body(&mut self, id: FunctionId, declarator: &'a Declarator<'a>) -> Result<Body<'a>> {
        let (signature, pos) = (self.signature(id)?, declarator.pos);
        let Some(function) = declarator.function_type() else { return Err(Error::reported()) };
        self.context.function = Some(id);
        let destination = self.new_local("", Type::VOID_POINTER);
        let named = match declarator.body {
            ast::Body::Unparsed(tokens) if signature.result.class().is_some() => returned_name(tokens),
            _ => None,
        };
        let named = named.map(|name| (name, self.context.scope));
        self.context.flow.returns = Some(Returns { written: function.result, destination, named, in_place: None });

        let mut parameters = Vec::new();
        let object = match self.functions[id].class {
            Some(class) => Some(self.bind_this(class, signature.this_qualifiers, pos, &mut parameters)?),
            None => None,
        };
        for parameter in function.parameters {
            for local in self.declare_parameter(parameter)? {
                parameters.push(BodyParameter { local, is_restrict: parameter.ty.is_restrict });
            }
        }
        if signature.is_variadic {
            parameters.push(BodyParameter { local: self.new_local("", Type::VOID_POINTER), is_restrict: false });
        }

        let empty = ast::FunctionBody { initializers: &[], block: &[], end: pos };
        let written = if let ast::Body::Unparsed(tokens) = declarator.body { self.parse_body(tokens)? } else { &empty };
        let mut statements = Vec::new();
        match (self.functions[id].name(), object) {
            (CONSTRUCTOR, Some(object)) => {
                let effects = self.initialize_subobjects(object, written.initializers, None)?;
                statements.extend(effects.into_iter().map(Stmt::Expr));
            }
            (DESTRUCTOR, Some(object)) => self.begin_destructor(object, pos, &mut statements)?,
            // An operation needs a body only when its address is taken.
            _ if matches!(declarator.body, ast::Body::None) => {
                let values = Vec::from_iter(parameters.iter().map(|parameter| self.local_place(parameter.local, pos)));
                let result = self.builtin_operation(id, &values, pos)?;
                self.return_value(result, None, pos, &mut statements)?;
            }
            _ => {}
        }
        statements.push(Stmt::Block(self.block(written.block)?));
        let label_depths = self.finish_labels()?;
        if self.context.flow.has_failed {
            return Err(Error::reported());
        }
        if self.signature(id)?.result == Type::UNRESOLVED {
            self.functions[id].signature = Progress::Done(Signature { result: Type::VOID, ..signature });
        }
        if self.signature(id)?.result.class().is_some() {
            parameters.insert(0, BodyParameter { local: destination, is_restrict: false });
        }
        Ok(Body {
            parameters: self.list(&parameters),
            statements: self.list(&statements),
            label_depths,
            end: written.end,
        })
    }

    /// Adds `this` to the parameters, and gives the object that it points to.
    fn bind_this(
        &mut self,
        class: ClassId,
        qualifiers: Qualifiers,
        pos: Pos,
        parameters: &mut Vec<BodyParameter>,
    ) -> Result<Node<'a>> {
        let ty = self.with_qualifiers(self.class_type(class), qualifiers);
        let this = self.new_local("this", self.pointer_to(ty));
        parameters.push(BodyParameter { local: this, is_restrict: false });
        let pointer = self.read(self.local_place(this, pos));
        let object = self.dereference(pointer);
        self.context.this = Some(pointer);
        if self.classes[class].call_operator.is_some() {
            self.context.closure = Some(object);
            self.context.this = self.captured_this(object, class)?;
        }
        Ok(object)
    }

    /// Bases and fields are destroyed however the body ends, so they become its cleanups.
    fn begin_destructor(&mut self, object: Node<'a>, pos: Pos, out: &mut Vec<Stmt<'a>>) -> Result<()> {
        out.extend(self.set_virtual_tables(object)?.into_iter().map(Stmt::Expr));
        if let Some(class) = object.ty.class()
            && self.layout(class, pos)?.is_union
        {
            return Ok(());
        }
        for part in self.subobjects(object)? {
            let cleanup = self.destroy(part)?;
            self.add_cleanup(cleanup, out);
        }
        Ok(())
    }

    pub(super) fn add_cleanup(&mut self, cleanup: Option<Node<'a>>, out: &mut Vec<Stmt<'a>>) {
        out.extend(cleanup.map(Stmt::Cleanup));
        self.context.flow.cleanups += usize::from(cleanup.is_some());
    }

    pub(super) fn return_statement(
        &mut self,
        written: Option<&'a ast::Expr<'a>>,
        pos: Pos,
        out: &mut Vec<Stmt<'a>>,
    ) -> Result<()> {
        self.context.temporaries = 0;
        let value = written.map(|value| self.expression(value)).transpose()?;
        self.return_value(value, written, pos, out)
    }

    fn return_value(
        &mut self,
        value: Option<Node<'a>>,
        written: Option<&'a ast::Expr<'a>>,
        pos: Pos,
        out: &mut Vec<Stmt<'a>>,
    ) -> Result<()> {
        let (Some(id), Some(returns)) = (self.context.function, self.context.flow.returns) else {
            fail!(pos, "`return` is outside a function")
        };
        let mut signature = self.signature(id)?;
        if has_auto(returns.written) {
            let deduced = match value {
                Some(value) if !value.ty.is_void() => self.deduce_auto(returns.written, written, value)?,
                _ => Type::VOID,
            };
            if signature.result != Type::UNRESOLVED && signature.result != deduced {
                fail!(
                    pos,
                    "this returns `{}`, but an earlier `return` gave `{}`",
                    self.type_name(deduced),
                    self.type_name(signature.result)
                );
            }
            signature.result = deduced;
            self.functions[id].signature = Progress::Done(signature);
        }
        let ty = signature.result;
        let made = std::mem::take(&mut self.context.temporaries);
        let result = self.full(|sema| {
            sema.context.temporaries = made;
            match value {
                None if ty.is_void() => Ok(sema.nothing(pos)),
                None => fail!(pos, "`return` needs a value of type `{}`", sema.type_name(ty)),
                Some(value) if ty.is_void() && !value.ty.is_void() => {
                    fail!(pos, "a function that returns `void` cannot return {}", sema.describe(value))
                }
                Some(value) if ty.is_void() => Ok(value),
                Some(_) if returns.in_place.is_some() && sema.named_local(written)? == returns.in_place => {
                    Ok(sema.nothing(pos))
                }
                Some(value) if ty.class().is_some() => {
                    let address = sema.read(sema.local_storage(returns.destination, pos));
                    let value = sema.returned_object(value, written, ty)?;
                    Ok(sema.initialize_at(sema.dereference(sema.retyped(address, sema.pointer_to(ty))), value))
                }
                Some(value) => sema.convert(value, ty),
            }
        })?;
        if result.ty.is_void() {
            out.extend([Stmt::Expr(result), Stmt::Return(None, pos)]);
        } else {
            out.push(Stmt::Return(Some(result), pos));
        }
        Ok(())
    }

    fn named_local(&mut self, written: Option<&'a ast::Expr<'a>>) -> Result<Option<LocalId>> {
        let Some(ast::Expr { kind: ast::ExprKind::Name(name), .. }) = written else { return Ok(None) };
        Ok(if let Entity::Local(local) = self.find(name, Wanted::Any)? { Some(local) } else { None })
    }

    /// The named return value optimisation, which programs can observe, and which nvcc makes. Gives what points
    /// the local at the destination.
    pub(super) fn build_in_destination(&mut self, local: LocalId, pos: Pos) -> Result<Option<Node<'a>>> {
        let (Some(id), Some(returns)) = (self.context.function, self.context.flow.returns) else { return Ok(None) };
        let Local { name, ty, align, .. } = self.locals[local];
        let is_returned = returns.named == self.scopes[self.context.scope].parent.map(|function| (name, function));
        if !is_returned || align > 1 || ty != self.signature(id)?.result.unqualified() {
            return Ok(None);
        }
        self.locals[local].is_indirect = true;
        self.context.flow.returns = Some(Returns { in_place: Some(local), ..returns });
        let destination = self.read(self.local_storage(returns.destination, pos));
        Ok(Some(self.initialize_at(self.local_storage(local, pos), destination)))
    }

    /// A local that is returned by name is moved from, if it can be.
    fn returned_object(
        &mut self,
        value: Node<'a>,
        written: Option<&'a ast::Expr<'a>>,
        ty: Type<'a>,
    ) -> Result<Node<'a>> {
        if let Some(local) = self.named_local(written)?
            && self.locals[local].ty.class().is_some()
            && let Some(moved) = attempt(self.convert(self.with_category(value, Category::Expiring), ty))?
        {
            return Ok(moved);
        }
        self.convert(value, ty)
    }
}
