//! What `decltype`, `sizeof` and `alignof` say about an operand that is never evaluated.

use super::Sema;
use super::entities::*;
use super::lookup::Wanted;
use crate::error::Result;
use crate::syntax::ast;
use crate::text::token::Pos;
use crate::tree::{Category, Node};
use crate::types::*;

impl<'a> Sema<'a> {
    /// What an expression names, if it is only a name or a member access.
    fn named_entity(&mut self, operand: &'a ast::Expr<'a>) -> Result<Option<Entity<'a>>> {
        match operand.kind {
            ast::ExprKind::Name(name) => self.find(name, Wanted::Any).map(Some),
            ast::ExprKind::Member { object, is_arrow, name } => {
                let object = self.unevaluated(|sema| sema.member_object(object, is_arrow))?;
                object.ty.class().map(|class| self.find_member(class, name)).transpose()
            }
            _ => Ok(None),
        }
    }

    /// The type that an object or reference was declared with.
    pub(super) fn type_of_entity(&mut self, entity: Entity<'a>, pos: Pos) -> Result<Option<Type<'a>>> {
        Ok(match entity {
            Entity::Local(local) => Some(self.locals[local].ty),
            Entity::Variable(variable) => Some(self.variable_type(variable)?),
            Entity::Field(class, name) => Some(self.field(class, name, pos)?.declared),
            Entity::Piece(piece) => Some(piece.declared),
            _ => None,
        })
    }

    pub(super) fn decltype(&mut self, operand: &'a ast::Expr<'a>) -> Result<Type<'a>> {
        let value = self.unevaluated(|sema| sema.typed_expression(operand))?;
        self.declared_type(operand, value)
    }

    /// What `decltype` gives for an expression that has been checked.
    pub(super) fn declared_type(&mut self, operand: &'a ast::Expr<'a>, value: Node<'a>) -> Result<Type<'a>> {
        Ok(match (self.named_entity(operand)?, value.category) {
            (Some(entity), _) => self.type_of_entity(entity, operand.pos)?.unwrap_or(value.ty),
            (None, Category::Value) => value.ty,
            (None, Category::Lvalue) => self.reference_to(value.ty, ReferenceKind::Lvalue),
            (None, Category::Expiring) => self.reference_to(value.ty, ReferenceKind::Rvalue),
        })
    }

    /// The type that `sizeof` and its like are asked about.
    pub(super) fn type_of_operand(&mut self, operand: &'a ast::TemplateArgument<'a>) -> Result<Type<'a>> {
        match *operand {
            ast::TemplateArgument::Type(ty) => self.resolve(ty),
            ast::TemplateArgument::Expr(value) => match self.named_type(value)? {
                Some(ty) => Ok(ty),
                None => Ok(self.unevaluated(|sema| sema.typed_expression(value))?.ty),
            },
            ast::TemplateArgument::Expansion(inner) => self.type_of_operand(inner),
        }
    }

    /// A variable or field may be aligned otherwise than its type.
    pub(super) fn alignment_of_operand(&mut self, operand: &'a ast::TemplateArgument<'a>, pos: Pos) -> Result<u64> {
        let ty = self.type_of_operand(operand)?.without_reference();
        let entity = match *operand {
            ast::TemplateArgument::Expr(value) => self.named_entity(value)?,
            _ => None,
        };
        let natural = self.measure(ty.innermost(), pos)?.1;
        Ok(match entity {
            Some(Entity::Local(local)) => natural.max(self.locals[local].align),
            Some(Entity::Variable(variable)) => self.variable_alignment(variable)?,
            Some(Entity::Field(class, name)) => self.field(class, name, pos)?.align,
            _ => natural,
        })
    }
}
