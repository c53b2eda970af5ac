//! The entry for all expressions, and those without a module of their own: names, members and folds.

use super::Sema;
use super::entities::*;
use super::literals::character_type;
use super::lookup::Wanted;
use crate::error::{Error, Result, fail};
use crate::limits::MAX_NESTING;
use crate::syntax::ast;
use crate::text::literal::{self, Encoding};
use crate::text::token::Pos;
use crate::tree::*;
use crate::types::*;

impl<'a> Sema<'a> {
    /// The result may be a braced list or an overload set, whose meaning depends on its use.
    pub(super) fn expression(&mut self, written: &'a ast::Expr<'a>) -> Result<Node<'a>> {
        use ast::ExprKind as Written;
        let pos = written.pos;
        self.guard.check(pos)?;
        match written.kind {
            Written::Number(text) => self.number(text, pos),
            Written::Character(text) => {
                let (value, is_multiple) = literal::character(text).map_err(|message| Error::new(pos, message))?;
                let ty = if is_multiple { Type::INT } else { character_type(Encoding::of(text)) };
                Ok(self.integer_literal(ty, value as u64, pos))
            }
            Written::String(pieces) => self.string_literal(pieces, pos),
            Written::Bool(truth) => Ok(self.constant(Type::BOOL, truth.into(), pos)),
            Written::Null => Ok(self.constant(Type::NULL, 0, pos)),
            Written::This => self.context.this.ok_or_else(|| Error::new(pos, "there is no `this` here")),
            Written::Name(name) => self.name_expression(name),
            Written::Parenthesized(inner) => self.expression(inner),
            Written::Prefix(operator, operand) => self.prefix_expression(operator, operand, pos),
            Written::Postfix(operator, operand) => {
                self.expression(operand).and_then(|operand| self.postfix(operator, operand, pos))
            }
            Written::Binary(operator, left, right) => self.binary_expression(operator, left, right, pos),
            Written::Conditional(condition, yes, no) => self.conditional(condition, yes, no, pos),
            Written::Call(callee, arguments) => self.call_expression(callee, arguments, pos),
            Written::Member { object, is_arrow, name } => self.member_expression(object, is_arrow, name),
            Written::Cast(kind, ty, operand) => self.cast_expression(kind, ty, operand, pos),
            Written::Construct(ty, initializer) => self.construct_expression(ty, *initializer, pos),
            Written::Braces(elements) => {
                self.expression_list(elements).map(|values| self.node(ExprKind::Braces(values), Type::UNRESOLVED, pos))
            }
            Written::Designated(name, value) => {
                self.expression(value).map(|value| self.node(ExprKind::Designated(name, value), Type::UNRESOLVED, pos))
            }
            Written::Sizeof(operand) => {
                let ty = self.type_of_operand(operand)?.without_reference();
                self.size_of(ty, pos).map(|bytes| self.constant(Type::SIZE, bytes, pos))
            }
            Written::Alignof(operand) => {
                self.alignment_of_operand(operand, pos).map(|bytes| self.constant(Type::SIZE, bytes, pos))
            }
            Written::SizeofPack(name) => match self.lookup(name, pos, Wanted::Any)? {
                Some(Entity::Pack(elements))
                    if !elements.iter().any(|element| matches!(element, Entity::Expansion(_))) =>
                {
                    Ok(self.constant(Type::SIZE, elements.len() as u64, pos))
                }
                Some(Entity::Pack(_) | Entity::Expansion(_)) => Err(Error::dependent(pos)),
                _ => fail!(pos, "`{name}` is not a parameter pack"),
            },
            Written::Noexcept(operand) => {
                let answer = self.is_noexcept(pos, |sema| sema.expression(operand))?;
                Ok(self.constant(Type::BOOL, answer.into(), pos))
            }
            Written::Trait(name, arguments) => self.type_trait(name, arguments, pos),
            Written::Satisfies(constraint) => {
                self.satisfies(constraint).map(|holds| self.constant(Type::BOOL, holds.into(), pos))
            }
            Written::Requires(parameters, requirements) => {
                self.meets(parameters, requirements).map(|holds| self.constant(Type::BOOL, holds.into(), pos))
            }
            Written::Expansion(_) => fail!(pos, "a pack cannot be expanded here"),
            Written::Fold { operator, left, right } => self.fold(operator, left, right, pos),
            Written::Lambda(lambda) => self.lambda(lambda, pos),
            Written::New(new) => self.new_expression(new, pos),
            Written::Delete { pointer, is_array } => self.delete_expression(pointer, is_array, pos),
            Written::Statements(statements) => self.statement_expression(statements, pos),
            Written::Refused(reason) => fail!(pos, "{reason}"),
        }
    }

    /// An expression that has a type of its own.
    pub(super) fn typed_expression(&mut self, written: &'a ast::Expr<'a>) -> Result<Node<'a>> {
        let node = self.expression(written)?;
        if node.ty == Type::UNRESOLVED { self.sole_function(node) } else { Ok(node) }
    }

    pub(super) fn expression_list(&mut self, written: &'a [ast::Expr<'a>]) -> Result<&'a [Node<'a>]> {
        let mut values = smallvec::SmallVec::<[Node<'a>; 8]>::new();
        for element in written {
            match element.kind {
                ast::ExprKind::Expansion(pattern) => values.extend(self.expand_values(pattern)?),
                _ => values.push(self.expression(element)?),
            }
        }
        Ok(self.list(&values))
    }

    fn expand_values(&mut self, pattern: &'a ast::Expr<'a>) -> Result<Vec<Node<'a>>> {
        match self.expand(pattern.pos, |sema| sema.expression(pattern))? {
            (_, true) => Err(Error::dependent(pattern.pos)),
            (values, false) => Ok(values),
        }
    }

    pub(super) fn constant_integer(&mut self, written: &'a ast::Expr<'a>) -> Result<i128> {
        Ok(self.typed_constant_integer(written)?.0)
    }

    pub(super) fn typed_constant_integer(&mut self, written: &'a ast::Expr<'a>) -> Result<(i128, Type<'a>)> {
        let value = self.unevaluated(|sema| sema.expression(written).and_then(|node| sema.scalar_operand(node)))?;
        if !value.ty.is_integer() && value.ty.enumeration().is_none() {
            fail!(written.pos, "expected an integer constant, not {}", self.describe(value));
        }
        Ok((value.ty.integer_value(self.evaluate_scalar(value)?), value.ty))
    }

    pub(super) fn constant_condition(&mut self, written: &'a ast::Expr<'a>) -> Result<bool> {
        let value = self.unevaluated(|sema| sema.expression(written).and_then(|node| sema.truth(node)))?;
        Ok(self.evaluate_scalar(value)? != 0)
    }

    fn name_expression(&mut self, name: &'a ast::Name<'a>) -> Result<Node<'a>> {
        if matches!(name.last.text, "__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__") {
            let text = match self.context.function {
                Some(id) if name.last.text == "__PRETTY_FUNCTION__" => self.pretty_name(id)?,
                Some(id) => self.functions[id].name().into(),
                None => String::new(),
            };
            return Ok(self.string_of(&Vec::from_iter(text.bytes().map(u32::from)), Type::CHAR, name.last.pos));
        }
        let entity = self.find(name, Wanted::Any)?;
        self.entity_value(entity, name)
    }

    fn pretty_name(&mut self, id: FunctionId) -> Result<String> {
        let result = self.signature(id)?.result;
        Ok(format!("{} {}", self.type_name(result), self.prototype(id)))
    }

    /// An object for members to be named on where nothing is evaluated.
    pub(super) fn imaginary_object(&self, class: ClassId, pos: Pos) -> Node<'a> {
        self.dereference(self.constant(self.pointer_to(self.class_type(class)), 0, pos))
    }

    /// The object that a member of the class is taken from when none is written.
    fn implied_object(&self, class: ClassId, pos: Pos) -> Option<Node<'a>> {
        let candidates = [self.context.closure, self.context.this.map(|this| self.dereference(this))];
        let is_related =
            |object: &Node<'a>| object.ty.class().is_some_and(|own| self.base_distance(own, class).is_some());
        candidates.into_iter().flatten().find(is_related).map(|object| self.alloc(Expr { pos, ..*object }))
    }

    pub(super) fn entity_value(&mut self, entity: Entity<'a>, name: &ast::Name<'a>) -> Result<Node<'a>> {
        let ast::NamePart { text, pos, .. } = name.last;
        match entity {
            Entity::Local(id) => {
                let Local { ty, function, constant, .. } = self.locals[id];
                match constant {
                    _ if ty.is_dependent() => Err(Error::dependent(pos)),
                    _ if function == self.context.function => Ok(self.local_place(id, pos)),
                    Some(constant) => self.stand_in(id, constant).map(|place| self.alloc(Expr { pos, ..*place })),
                    None if self.context.is_unevaluated => Ok(self.local_place(id, pos)),
                    None => fail!(pos, "`{text}` belongs to an enclosing function and is not captured"),
                }
            }
            Entity::Variable(id) => self.variable_place(id, pos),
            Entity::Value(value) | Entity::Piece(&Piece { place: value, .. }) => Ok(self.alloc(Expr { pos, ..*value })),
            Entity::Functions(functions) => {
                let class = functions.iter().find_map(|&id| self.functions[id].class);
                let object = class.and_then(|class| self.implied_object(class, pos));
                Ok(self.overload_set(functions, object, name))
            }
            Entity::Field(class, field) => match self.implied_object(class, pos) {
                Some(object) => self.select_field(object, class, field, pos),
                None if self.context.is_unevaluated => {
                    self.select_field(self.imaginary_object(class, pos), class, field, pos)
                }
                None if self.classes[class].call_operator.is_some() => fail!(pos, "`{text}` is not captured"),
                None => fail!(pos, "the member `{text}` needs an object"),
            },
            Entity::Parameter(_) => Err(Error::dependent(pos)),
            Entity::Type(ty) if ty.is_dependent() => Err(Error::dependent(pos)),
            Entity::Type(_) => fail!(pos, "`{text}` is a type, not a value"),
            Entity::Template(_) => fail!(pos, "`{text}` needs template arguments"),
            _ => fail!(pos, "`{text}` is not a value"),
        }
    }

    fn overload_set(&self, functions: &'a [FunctionId], object: Option<Node<'a>>, name: &ast::Name<'a>) -> Node<'a> {
        let ast::NamePart { text, pos, arguments, .. } = name.last;
        let overloads = Overloads {
            name: text,
            functions,
            template_arguments: arguments,
            object,
            is_qualified: name.is_qualified(),
        };
        self.node(ExprKind::Overloads(self.alloc(overloads)), Type::UNRESOLVED, pos)
    }

    fn select_field(&mut self, object: Node<'a>, class: ClassId, name: &str, pos: Pos) -> Result<Node<'a>> {
        let field = self.field(class, name, pos)?;
        // `threadIdx.x` needs only one of the three registers.
        if let ExprKind::Aggregate { parts, this: None, .. } = object.kind
            && parts
                .iter()
                .all(|part| matches!(part.value.kind, ExprKind::Operation(op, _, []) if op.is_speculatable()))
            && let Some(part) = parts.iter().find(|part| part.offset == field.offset && part.value.ty == field.ty)
        {
            return Ok(self.alloc(Expr { pos, ..*part.value }));
        }
        let object = self.materialize(object)?;
        let object = self.as_base(object, class)?;
        Ok(self.alloc(Expr { pos, ..*self.field_of(object, &field) }))
    }

    /// What stands to the left of `.`, or what `->` leads to.
    pub(super) fn member_object(&mut self, written: &'a ast::Expr<'a>, is_arrow: bool) -> Result<Node<'a>> {
        let mut object = self.typed_expression(written)?;
        if !is_arrow {
            return Ok(object);
        }
        for _ in 0..MAX_NESTING {
            if object.ty.class().is_none() {
                break;
            }
            object = self.call_member(object, "operator->", &[], written.pos)?;
        }
        match self.value(object)? {
            pointer if pointer.ty.is_pointer() => Ok(self.dereference(pointer)),
            other => fail!(written.pos, "`->` needs a pointer, not {}", self.describe(other)),
        }
    }

    fn member_expression(
        &mut self,
        object: &'a ast::Expr<'a>,
        is_arrow: bool,
        name: &'a ast::Name<'a>,
    ) -> Result<Node<'a>> {
        let (object, pos) = (self.member_object(object, is_arrow)?, name.last.pos);
        let Some(class) = object.ty.class() else {
            let hint = if object.ty.is_pointer() { "; use `->` with a pointer" } else { "" };
            fail!(pos, "{} has no member `{}`{hint}", self.describe(object), name.last.text)
        };
        if name.last.text == "operator=" {
            self.declare_implicit_members(class, pos)?;
        }
        if let Some(target) = name.last.conversion {
            let (target, mut functions) = (self.resolve(target)?, Vec::new());
            for id in self.conversion_functions(object)? {
                functions.extend((self.signature(id)?.result == target).then_some(id));
            }
            return Ok(self.overload_set(self.list(&functions), Some(object), name));
        }
        self.open_class(class, pos)?;
        if !name.is_qualified() {
            self.check_access(class, name.last.text, pos)?;
        }
        match self.find_member(class, name)? {
            Entity::Field(owner, field) => self.select_field(object, owner, field, pos),
            Entity::Functions(functions) => Ok(self.overload_set(functions, Some(object), name)),
            other => self.entity_value(other, name),
        }
    }

    /// The object, as the class that the member pointer is for, and the member pointer.
    pub(super) fn member_pointer_operands(
        &mut self,
        operator: &str,
        object: &'a ast::Expr<'a>,
        member: &'a ast::Expr<'a>,
    ) -> Result<(Node<'a>, Node<'a>)> {
        let object = self.member_object(object, operator == "->*").and_then(|object| self.materialize(object))?;
        let member = self.expression(member).and_then(|member| self.value(member))?;
        match *member.ty.kind {
            TypeKind::MemberPointer(class, _) if object.ty.class().is_some() => {
                Ok((self.as_base(object, class)?, member))
            }
            _ => fail!(member.pos, "`{operator}` needs an object and a pointer to a member"),
        }
    }

    fn fold(
        &mut self,
        operator: &'a str,
        left: Option<&'a ast::Expr<'a>>,
        right: Option<&'a ast::Expr<'a>>,
        pos: Pos,
    ) -> Result<Node<'a>> {
        // With both sides written, the one without a pack is the first or last operand.
        let (operands, is_from_left) = match (left, right) {
            (Some(pack), None) => (self.expand_values(pack)?, false),
            (None, Some(pack)) => (self.expand_values(pack)?, true),
            (Some(left), Some(right)) => match self.without_expansion(|sema| sema.expression(left))? {
                Some(first) => ([vec![first], self.expand_values(right)?].concat(), true),
                None => ([self.expand_values(left)?, vec![self.expression(right)?]].concat(), false),
            },
            (None, None) => fail!(pos, "a fold needs an operand"),
        };
        let folded = if is_from_left {
            operands.split_first().map(|(&first, rest)| {
                rest.iter().try_fold(first, |so_far, next| self.binary(operator, so_far, next, pos))
            })
        } else {
            operands.split_last().map(|(&last, rest)| {
                rest.iter().try_rfold(last, |so_far, next| self.binary(operator, next, so_far, pos))
            })
        };
        match (folded, operator) {
            (Some(result), _) => result,
            (None, "&&" | "||") => Ok(self.constant(Type::BOOL, (operator == "&&").into(), pos)),
            (None, ",") => Ok(self.nothing(pos)),
            (None, _) => fail!(pos, "a fold over `{operator}` cannot be empty"),
        }
    }
}
