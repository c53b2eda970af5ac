//! Lambdas: a closure is a class whose fields are the captures and whose `operator()` is the body.
//!
//! The body is checked only when it is called, so what a default captures is decided from its tokens:
//! every name in them that stands for a variable of the enclosing function.

use rustc_hash::FxHashSet;

use super::Sema;
use super::entities::*;
use super::layout::Placer;
use super::lookup::Wanted;
use crate::error::{Result, attempt, fail};
use crate::syntax::ast::{self, Declarator, Specifiers, Tokens};
use crate::text::token::Pos;
use crate::tree::*;
use crate::types::*;

/// The name of the field that holds a captured `this`.
const THIS: &str = "this";

struct Closure<'a> {
    class: ClassId,
    placer: Placer<'a>,
    values: Vec<Node<'a>>,
    /// Names that are captured already, or that the lambda declares itself.
    seen: FxHashSet<&'a str>,
}

impl<'a> Sema<'a> {
    /// A closure's class, still without its fields.
    pub(super) fn closure_class(&mut self, lambda: &'a ast::Lambda<'a>, owner: ScopeId) -> ClassId {
        let class = self.new_class("", owner);
        let scope = self.classes[class].scope;
        let call = self.new_function(&lambda.call, scope, lambda.template);
        (self.classes[class].is_open, self.classes[class].call_operator) = (true, Some(call));
        self.bind(scope, "operator()", lambda.call.pos, Entity::Functions(self.list(&[call])));
        class
    }

    pub(super) fn lambda(&mut self, lambda: &'a ast::Lambda<'a>, pos: Pos) -> Result<Node<'a>> {
        let class = self.closure_class(lambda, self.context.scope);
        let parameters = lambda.call.parameters();
        let seen = parameters.iter().filter_map(|parameter| parameter.name).collect();
        let mut closure = Closure { class, placer: Placer::default(), values: Vec::new(), seen };
        for capture in lambda.captures {
            self.explicit_capture(capture, &mut closure)?;
        }
        if let ast::Body::Unparsed(tokens) = lambda.call.body {
            self.implicit_captures(tokens, lambda.default_capture, &mut closure)?;
        }
        let Closure { placer, values, .. } = closure;
        let layout = self.finish_layout(placer, pos)?;
        self.classes[class].layout = Progress::Done(self.alloc(layout));
        let parts = layout.fields.iter().zip(values).map(|(field, value)| Part::at(field.offset, value));
        Ok(self.aggregate(self.class_type(class), false, &Vec::from_iter(parts), pos))
    }

    fn add_capture(
        &mut self,
        name: &'a str,
        ty: Type<'a>,
        value: Node<'a>,
        closure: &mut Closure<'a>,
    ) -> Result<Entity<'a>> {
        self.append_field(Field::new(name, ty), 1, false, &mut closure.placer, value.pos)?;
        closure.values.push(value);
        Ok(Entity::Field(closure.class, name))
    }

    fn capture_place(
        &mut self,
        name: &'a str,
        place: Node<'a>,
        by_reference: bool,
        closure: &mut Closure<'a>,
    ) -> Result<Entity<'a>> {
        let ty = if by_reference { self.reference_to(place.ty, ReferenceKind::Lvalue) } else { place.ty };
        let value = if by_reference { self.address_of(place)? } else { self.copy_of(place)? };
        self.add_capture(name, ty, value, closure)
    }

    fn capture_this(&mut self, by_reference: bool, pos: Pos, closure: &mut Closure<'a>) -> Result<()> {
        let Some(this) = self.context.this else { fail!(pos, "there is no `this` to capture") };
        if closure.seen.insert(THIS) {
            self.capture_place(THIS, self.dereference(this), by_reference, closure)?;
        }
        Ok(())
    }

    /// Captures a variable, or each one of a pack. Constants, types and globals need no capturing.
    fn capture_entity(
        &mut self,
        name: &'a str,
        entity: Entity<'a>,
        by_reference: bool,
        pos: Pos,
        closure: &mut Closure<'a>,
    ) -> Result<Entity<'a>> {
        let is_variable = match entity {
            Entity::Local(local) => {
                self.locals[local].constant.is_none() && self.locals[local].function == self.context.function
            }
            Entity::Piece(_) => true,
            Entity::Field(class, _) => self.context.closure.is_some_and(|outer| outer.ty.class() == Some(class)),
            Entity::Pack(elements) => {
                let mut captured = Vec::new();
                for (index, &element) in elements.iter().enumerate() {
                    let name = self.arena.alloc_str(&format!("{name}#{index}"));
                    captured.push(self.capture_entity(name, element, by_reference, pos, closure)?);
                }
                return Ok(Entity::Pack(self.list(&captured)));
            }
            _ => false,
        };
        if !is_variable {
            return Ok(entity);
        }
        let place = self.entity_value(entity, &ast::Name::simple(name, pos))?;
        let declared = self.type_of_entity(entity, pos)?.unwrap_or(place.ty);
        let capture = self.capture_place(name, place, by_reference, closure)?;
        if let Some(field) = closure.placer.fields.last_mut() {
            field.declared = declared;
        }
        Ok(capture)
    }

    fn explicit_capture(&mut self, capture: &ast::Capture<'a>, closure: &mut Closure<'a>) -> Result<()> {
        let ast::Capture { name, by_reference, initializer, pos } = *capture;
        if name == THIS {
            return self.capture_this(by_reference, pos, closure);
        }
        closure.seen.insert(name);
        let entity = match *self.initializer(initializer)?.values() {
            [value] if by_reference => self.capture_place(name, value, true, closure)?,
            [value] => {
                let ty = self.decayed(value.ty);
                let value = self.convert(value, ty)?;
                self.add_capture(name, ty, value, closure)?
            }
            _ => match self.lookup(name, pos, Wanted::Any)? {
                Some(entity) => self.capture_entity(name, entity, by_reference, pos, closure)?,
                None => fail!(pos, "`{name}` is not declared"),
            },
        };
        self.bind(self.classes[closure.class].scope, name, pos, entity);
        Ok(())
    }

    fn implicit_captures(
        &mut self,
        tokens: Tokens<'a>,
        default: Option<&str>,
        closure: &mut Closure<'a>,
    ) -> Result<()> {
        // A pack that the body does not expand belongs to an expansion around the lambda.
        let takes_elements = !self.context.expansions.is_empty() && tokens.iter().all(|token| token.text != "...");
        if default.is_none() && !takes_elements {
            return Ok(());
        }
        for pair in tokens.windows(2) {
            let (name, pos) = (pair[1].text, pair[1].pos);
            if name == THIS && default.is_some() && self.context.this.is_some() {
                self.capture_this(true, pos, closure)?;
            }
            if !pair[1].is_name() || matches!(pair[0].text, "." | "->") || !closure.seen.insert(name) {
                continue;
            }
            let Some(mut entity) = attempt(self.lookup(name, pos, Wanted::Any))?.flatten() else { continue };
            let is_pack = matches!(entity, Entity::Pack(_));
            if is_pack && takes_elements {
                entity = self.pack_element(entity, &ast::Name::simple(name, pos).last)?;
            }
            let is_member = match entity {
                Entity::Field(class, _) => self.classes[class].call_operator.is_none(),
                Entity::Functions(functions) => functions.iter().any(|&id| self.functions[id].class.is_some()),
                _ => false,
            };
            let count = closure.values.len();
            if is_member && default.is_some() && self.context.this.is_some() {
                self.capture_this(true, pos, closure)?;
                continue;
            } else if default.is_some() {
                entity = self.capture_entity(name, entity, default == Some("&"), pos, closure)?;
            }
            if is_pack || closure.values.len() > count {
                self.bind(self.classes[closure.class].scope, name, pos, entity);
            }
        }
        Ok(())
    }

    /// Inside a lambda's body: the `this` that its closure holds.
    pub(super) fn captured_this(&mut self, closure: Node<'a>, class: ClassId) -> Result<Option<Node<'a>>> {
        let field = self.layout(class, closure.pos)?.fields.iter().find(|field| field.name == THIS);
        field.map(|field| self.address_of(self.field_of(closure, field))).transpose()
    }

    /// The plain function that a lambda without captures converts to.
    pub(super) fn lambda_as_function(&mut self, ty: Type<'a>) -> Result<Option<FunctionId>> {
        const NAME: &str = "(invoke)";
        let Some(Class { call_operator: Some(call), layout: Progress::Done(layout), scope, .. }) =
            ty.class().map(|class| &self.classes[class])
        else {
            return Ok(None);
        };
        let (Function { declarator, template, .. }, scope) = (self.functions[*call], *scope);
        let (Some(function), [], []) = (declarator.function_type(), layout.fields, template) else { return Ok(None) };
        if let Some(&known) = self.bound_functions(scope, NAME).first() {
            return Ok(Some(known));
        }
        let function = self.alloc(ast::FunctionType { this_qualifiers: Qualifiers::default(), ..*function });
        let ty = self.alloc(ast::TypeExpr { kind: ast::TypeExprKind::Function(function), ..*declarator.ty });
        let plain = Declarator { ty, specifiers: declarator.specifiers | Specifiers::STATIC, ..*declarator };
        let id = self.new_function(self.arena.alloc(plain), scope, &[]);
        self.bind(scope, NAME, declarator.pos, Entity::Functions(self.list(&[id])));
        Ok(Some(id))
    }
}
