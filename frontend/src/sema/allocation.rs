//! `new` and `delete`.

use warpc_ir::{Op, Sign};

use super::Sema;
use super::initialization::{Initializer, is_blank};
use super::overloads::Arguments;
use super::resolve::has_auto;
use crate::error::{Result, fail};
use crate::syntax::ast;
use crate::text::token::Pos;
use crate::tree::*;
use crate::types::*;

impl<'a> Sema<'a> {
    pub(super) fn new_expression(&mut self, new: &'a ast::New<'a>, pos: Pos) -> Result<Node<'a>> {
        let initializer = self.initializer(new.initializer)?;
        let (ty, count) = self.allocated_type(new.ty, initializer)?;
        let mut effects = Vec::new();
        let mut size = self.size_constant(ty, pos)?;
        let count = count.map(|count| self.hold(count));
        if let Some((effect, count)) = count {
            effects.push(effect);
            size = self.operation(Op::Mul, &[size, count], Type::SIZE, pos);
        }
        let is_array = count.is_some() || ty.array().is_some();
        let cookie = if is_array && new.placement.is_empty() { self.cookie_size(ty, pos)? } else { 0 };
        let cookie_bytes = self.constant(Type::LONG, cookie, pos);
        let total = if cookie == 0 { size } else { self.operation(Op::Add, &[size, cookie_bytes], Type::SIZE, pos) };
        let arguments = [&[total], self.expression_list(new.placement)?].concat();
        let memory =
            self.call_allocator(ty, if is_array { "operator new[]" } else { "operator new" }, &arguments, pos)?;
        let memory = self.adjust_pointer(memory, cookie as i64, self.pointer_to(ty));
        let (effect, pointer) = self.hold(memory);
        let value = self.initialize(ty, initializer, pos)?;
        effects.push(effect);
        let is_allocated = self.scalar_cast(pointer, Type::BOOL);
        if cookie > 0 {
            effects.push(self.select(is_allocated, self.initialize_at(self.cookie(pointer), size), self.nothing(pos)));
        }
        if !is_blank(value) {
            let construct = |sema: &mut Self, index| {
                sema.index_pointer(pointer, index, 1).map(|at| sema.initialize_at(sema.dereference(at), value))
            };
            let construction = match count {
                Some((_, count)) => self.each(count, construct)?,
                None => self.initialize_at(self.dereference(pointer), value),
            };
            effects.push(self.select(is_allocated, construction, self.nothing(pos)));
        }
        let result = if count.is_none() && is_array { self.decayed(ty) } else { pointer.ty };
        Ok(self.sequence(&effects, self.retyped(pointer, result)))
    }

    /// What `new` makes, and how many of it if that is known only at run time.
    fn allocated_type(
        &mut self,
        written: &'a ast::TypeExpr<'a>,
        initializer: Initializer<'a>,
    ) -> Result<(Type<'a>, Option<Node<'a>>)> {
        Ok(match (written.kind, initializer.values()) {
            (ast::TypeExprKind::Array(element, Some(bound)), _) => {
                let count = self.expression(bound)?;
                let count = self.convert(count, Type::LONG)?;
                let element = self.resolve(element)?;
                match count.constant() {
                    Some(length) => (self.array_of(element, Some(length)), None),
                    None => (element, Some(count)),
                }
            }
            (_, &[value]) if has_auto(written) => (self.deduce_auto(written, None, value)?, None),
            _ => (self.resolve(written)?, None),
        })
    }

    fn size_constant(&mut self, ty: Type<'a>, pos: Pos) -> Result<Node<'a>> {
        let size = self.size_of(ty, pos)?;
        Ok(self.constant(Type::SIZE, size, pos))
    }

    /// The room before an array from `new`, where its size is kept if `delete[]` has destructors to run.
    fn cookie_size(&mut self, ty: Type<'a>, pos: Pos) -> Result<u64> {
        Ok(if self.destructor(ty, pos)?.is_some() { self.measure(ty, pos)?.1.max(8) } else { 0 })
    }

    fn cookie(&self, array: Node<'a>) -> Node<'a> {
        self.dereference(self.offset_pointer(
            self.retyped(array, self.pointer_to(Type::SIZE)),
            self.constant(Type::LONG, -8i64 as u64, array.pos),
        ))
    }

    /// What destroys the elements of an array from `new`, and where its memory starts.
    fn destroy_array(&mut self, first: Node<'a>, ty: Type<'a>) -> Result<(Node<'a>, Node<'a>)> {
        let (cookie, pos) = (self.cookie_size(ty, first.pos)?, first.pos);
        let start = self.offset_pointer(
            self.retyped(first, Type::VOID_POINTER),
            self.constant(Type::LONG, cookie.wrapping_neg(), pos),
        );
        if cookie == 0 {
            return Ok((self.nothing(pos), start));
        }
        let size = self.size_constant(ty, pos)?;
        let count = self.operation(Op::Div(Sign::Unsigned), &[self.read(self.cookie(first)), size], Type::LONG, pos);
        let each = self.each(count, |sema, index| {
            // From the last element down: `!index` is `-1 - index`.
            let end = sema.index_pointer(first, count, 1)?;
            let back = sema.operation(Op::Xor, &[index, sema.constant(Type::LONG, u64::MAX, pos)], Type::LONG, pos);
            let element = sema.index_pointer(end, back, 1)?;
            Ok(sema.destroy(sema.dereference(element))?.unwrap_or(index))
        });
        Ok((each?, start))
    }

    fn call_allocator(&mut self, ty: Type<'a>, name: &'a str, arguments: &[Node<'a>], pos: Pos) -> Result<Node<'a>> {
        let own = self.functions_of_type(ty.innermost(), name, pos)?;
        match self.best_candidate(own, &Arguments::of(arguments, pos))? {
            Some(chosen) => self.call_function(chosen.function, None, arguments, false, pos),
            None => self.call_named(name, arguments, pos),
        }
    }

    pub(super) fn delete_expression(
        &mut self,
        written: &'a ast::Expr<'a>,
        is_array: bool,
        pos: Pos,
    ) -> Result<Node<'a>> {
        let pointer = self.expression(written).and_then(|pointer| self.scalar_operand(pointer))?;
        let Some(ty) = pointer.ty.pointee() else {
            fail!(pos, "`delete` needs a pointer, not {}", self.describe(pointer))
        };
        let (effect, pointer) = self.hold(pointer);
        let (destruction, start) = if is_array {
            self.destroy_array(pointer, ty)?
        } else {
            let start = self.complete_object(pointer)?;
            let (locate, start) = self.hold(start);
            let destruction = self.destroy_dynamically(self.dereference(pointer), false)?;
            (self.comma(locate, destruction), start)
        };
        let release =
            self.call_allocator(ty, if is_array { "operator delete[]" } else { "operator delete" }, &[start], pos)?;
        let deletion = self.comma(destruction, release);
        Ok(self.comma(effect, self.select(self.scalar_cast(pointer, Type::BOOL), deletion, self.nothing(pos))))
    }
}
