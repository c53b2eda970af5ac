//! Statements. An error in one is reported, and checking goes on with the next.

use rustc_hash::FxHashMap;
use warpc_ir::Unroll;

use super::Sema;
use super::bodies::Returns;
use super::initialization::Initializer;
use crate::error::{Error, ErrorKind, Result, attempt, fail};
use crate::limits::{MAX_CASE_RANGE, MAX_ERRORS};
use crate::syntax::ast::{self, Condition, LoopKind, StmtKind};
use crate::text::token::Pos;
use crate::tree::*;
use crate::types::*;

/// What is known of the control flow of the function being checked.
#[derive(Default)]
pub(super) struct Flow<'a> {
    pub returns: Option<Returns<'a>>,
    /// How many cleanups are in force.
    pub cleanups: usize,
    pub has_failed: bool,
    /// With where each was first mentioned.
    labels: FxHashMap<&'a str, (LabelId, Pos)>,
    /// For each label that has been reached, the cleanups in force there.
    label_depths: Vec<Option<usize>>,
    /// Each jump's target, with the cleanups in force where it starts.
    jumps: Vec<(LabelId, usize, Pos)>,
    switches: Vec<Cases<'a>>,
    loops: usize,
}

struct Cases<'a> {
    ty: Type<'a>,
    labels: FxHashMap<u64, LabelId>,
    default: Option<LabelId>,
    cleanups: usize,
}

impl<'a> Flow<'a> {
    fn named_label(&mut self, name: &'a str, pos: Pos) -> LabelId {
        let (label, _) = *self.labels.entry(name).or_insert((self.label_depths.len(), pos));
        if label == self.label_depths.len() {
            self.label_depths.push(None);
        }
        label
    }
}

impl<'a> Sema<'a> {
    pub(super) fn finish_labels(&mut self) -> Result<&'a [usize]> {
        let flow = &self.context.flow;
        let missing = flow.labels.iter().filter(|(_, (label, _))| flow.label_depths[*label].is_none());
        if let Some((name, &(_, pos))) = missing.min_by_key(|(_, (label, _))| *label) {
            fail!(pos, "there is no label `{name}`");
        }
        let depths = self.arena.alloc_slice_fill_iter(flow.label_depths.iter().map(|depth| depth.unwrap_or(0)));
        match flow.jumps.iter().find(|&&(label, cleanups, _)| depths[label] > cleanups) {
            Some(&(_, _, pos)) => fail!(pos, "this jumps past the start of an object that has a destructor"),
            None => Ok(depths),
        }
    }

    /// Runs `fill` in a new scope, whose cleanups end with it.
    fn scoped(&mut self, fill: impl FnOnce(&mut Self, &mut Vec<Stmt<'a>>) -> Result<()>) -> Result<&'a [Stmt<'a>]> {
        let (mut statements, cleanups) = (Vec::new(), self.context.flow.cleanups);
        let result = self.in_block(|sema| fill(sema, &mut statements));
        self.context.flow.cleanups = cleanups;
        result.map(|()| self.list(&statements))
    }

    pub(super) fn block(&mut self, written: &'a [ast::Stmt<'a>]) -> Result<&'a [Stmt<'a>]> {
        self.scoped(|sema, out| sema.statements(written, out))
    }

    fn statements(&mut self, written: &'a [ast::Stmt<'a>], out: &mut Vec<Stmt<'a>>) -> Result<()> {
        for statement in written {
            let result = self.statement(statement, out);
            self.recover(result)?;
        }
        Ok(())
    }

    fn recover<T>(&mut self, result: Result<T>) -> Result<Option<T>> {
        match result {
            Ok(value) => Ok(Some(value)),
            Err(error) if error.kind() == ErrorKind::Limit => Err(error),
            Err(error) if self.errors.len() >= MAX_ERRORS => {
                Err(Error::limit(error.0.pos, "the number of errors", MAX_ERRORS))
            }
            Err(error) => {
                self.context.flow.has_failed = true;
                self.report(error, self.context.function);
                Ok(None)
            }
        }
    }

    fn substatement(&mut self, written: &'a ast::Stmt<'a>) -> Result<&'a [Stmt<'a>]> {
        self.guard.check(written.pos)?;
        match written.kind {
            StmtKind::Block(statements) => self.block(statements),
            // Needing no scope keeps lookups short in a long chain of `else if`.
            StmtKind::If { condition: Condition::Expr(_), .. } | StmtKind::Expr(_) => {
                let mut statements = Vec::new();
                self.statements(std::slice::from_ref(written), &mut statements).map(|()| self.list(&statements))
            }
            _ => self.block(std::slice::from_ref(written)),
        }
    }

    fn effect(&mut self, written: &'a ast::Expr<'a>) -> Result<Node<'a>> {
        self.full(|sema| sema.expression(written).and_then(|node| sema.discarded(node)))
    }

    /// Declares the condition's variable, if it has one, and converts its value.
    fn condition(
        &mut self,
        written: Condition<'a>,
        out: &mut Vec<Stmt<'a>>,
        convert: fn(&mut Self, Node<'a>) -> Result<Node<'a>>,
    ) -> Result<Node<'a>> {
        let result = match written {
            Condition::Expr(value) => self.full(|sema| sema.expression(value).and_then(|value| convert(sema, value))),
            Condition::Declaration(declarator) => {
                let local = self.local_variable(declarator, None, out)?;
                self.full(|sema| convert(sema, sema.local_place(local, declarator.pos)))
            }
        };
        Ok(self.recover(result)?.unwrap_or_else(|| self.constant(Type::LONG, 0, Pos::default())))
    }

    fn statement(&mut self, written: &'a ast::Stmt<'a>, out: &mut Vec<Stmt<'a>>) -> Result<()> {
        let pos = written.pos;
        let flow = &mut self.context.flow;
        let statement = match written.kind {
            StmtKind::Expr(value) => Stmt::Expr(self.effect(value)?),
            StmtKind::Declaration(declaration) => return self.local_declaration(declaration, None, out),
            StmtKind::Block(statements) => Stmt::Block(self.block(statements)?),
            StmtKind::If { is_constexpr: true, condition: Condition::Expr(condition), then, otherwise } => {
                let taken = if self.constant_condition(condition)? { Some(then) } else { otherwise };
                Stmt::Block(taken.map_or(Ok(&[][..]), |taken| self.substatement(taken))?)
            }
            StmtKind::If { condition: condition @ Condition::Expr(_), then, otherwise, .. } => {
                self.branch(condition, then, otherwise, out)?
            }
            StmtKind::If { condition, then, otherwise, .. } => Stmt::Block(
                self.scoped(|sema, out| sema.branch(condition, then, otherwise, out).map(|branch| out.push(branch)))?,
            ),
            StmtKind::Switch(condition, body) => {
                Stmt::Block(self.scoped(|sema, out| sema.switch(condition, body, out))?)
            }
            StmtKind::Loop(written) => Stmt::Block(self.scoped(|sema, out| sema.loop_statement(written, pos, out))?),
            StmtKind::Case(first, last) => self.case(Some((first, last)), pos)?,
            StmtKind::Default => self.case(None, pos)?,
            StmtKind::Label(name) => {
                let label = flow.named_label(name, pos);
                if flow.label_depths[label].replace(flow.cleanups).is_some() {
                    fail!(pos, "the label `{name}` is defined twice");
                }
                Stmt::Label(label)
            }
            StmtKind::Goto(name) => {
                let label = flow.named_label(name, pos);
                flow.jumps.push((label, flow.cleanups, pos));
                Stmt::Goto(label, pos)
            }
            StmtKind::Break if flow.loops == 0 && flow.switches.is_empty() => {
                fail!(pos, "`break` is outside any loop or `switch`")
            }
            StmtKind::Break => Stmt::Break(pos),
            StmtKind::Continue if flow.loops == 0 => fail!(pos, "`continue` is outside any loop"),
            StmtKind::Continue => Stmt::Continue(pos),
            StmtKind::Return(value) => return self.return_statement(value, pos, out),
            StmtKind::Asm(asm) => self.asm(asm, pos)?,
        };
        out.push(statement);
        Ok(())
    }

    fn branch(
        &mut self,
        condition: Condition<'a>,
        then: &'a ast::Stmt<'a>,
        otherwise: Option<&'a ast::Stmt<'a>>,
        out: &mut Vec<Stmt<'a>>,
    ) -> Result<Stmt<'a>> {
        let (condition, then) = (self.condition(condition, out, Self::truth)?, self.substatement(then)?);
        Ok(Stmt::If(condition, then, otherwise.map_or(Ok(&[][..]), |otherwise| self.substatement(otherwise))?))
    }

    fn switch(&mut self, condition: Condition<'a>, body: &'a ast::Stmt<'a>, out: &mut Vec<Stmt<'a>>) -> Result<()> {
        let value = self.condition(condition, out, |sema, node| match sema.scalar_operand(node)? {
            value if value.ty.is_integer() || value.ty.enumeration().is_some() => Ok(sema.promote(value, node)),
            other => fail!(node.pos, "`switch` needs an integer, not {}", sema.describe(other)),
        })?;
        let flow = &mut self.context.flow;
        flow.switches.push(Cases {
            ty: value.ty,
            labels: FxHashMap::default(),
            default: None,
            cleanups: flow.cleanups,
        });
        let (body, cases) = (self.substatement(body), self.context.flow.switches.pop());
        let Some(Cases { labels, default, .. }) = cases else { return Ok(()) };
        let mut cases = Vec::from_iter(labels);
        cases.sort_unstable();
        out.push(Stmt::Switch(self.alloc(Switch { value, cases: self.list(&cases), default, body: body? })));
        Ok(())
    }

    fn case(&mut self, values: Option<(&'a ast::Expr<'a>, Option<&'a ast::Expr<'a>>)>, pos: Pos) -> Result<Stmt<'a>> {
        let range = match values {
            Some((first, last)) => Some((self.constant_integer(first)?, self.constant_integer(last.unwrap_or(first))?)),
            None => None,
        };
        let flow = &mut self.context.flow;
        let label = flow.label_depths.len();
        let Some(cases) = flow.switches.last_mut() else { fail!(pos, "this label is outside any `switch`") };
        flow.label_depths.push(Some(flow.cleanups));
        flow.jumps.push((label, cases.cleanups, pos));
        let is_repeated = match range {
            Some((first, last)) if last - first > MAX_CASE_RANGE => {
                return Err(Error::limit(pos, "the range of this case", MAX_CASE_RANGE));
            }
            Some((first, last)) => {
                (first..=last).any(|value| cases.labels.insert(value as u64 & cases.ty.ir().mask(), label).is_some())
            }
            None => cases.default.replace(label).is_some(),
        };
        if is_repeated {
            fail!(pos, "the `switch` already has this case");
        }
        Ok(Stmt::Label(label))
    }

    fn loop_statement(&mut self, written: &'a ast::Loop<'a>, pos: Pos, out: &mut Vec<Stmt<'a>>) -> Result<()> {
        let unroll = self.unroll_request(written)?;
        let mut result = Loop { condition: None, step: None, body: &[], tests_first: true, unroll, pos };
        let mut element = None;
        match written.kind {
            LoopKind::For { condition: Some(condition @ Condition::Expr(_)), .. } => {
                result.condition = Some(self.condition(condition, out, Self::truth)?);
            }
            LoopKind::Do(condition) => {
                result.condition = Some(self.condition(Condition::Expr(condition), out, Self::truth)?);
                result.tests_first = false;
            }
            LoopKind::Range { range, .. } => {
                let (position, end) = self.range_iterators(range, out)?;
                let differs = self.full(|sema| {
                    let differs = sema.binary("!=", position, end, pos)?;
                    sema.truth(differs)
                })?;
                let step = self.full(|sema| {
                    let step = sema.prefix("++", position, pos)?;
                    sema.discarded(step)
                })?;
                (result.condition, result.step) = (Some(differs), Some(step));
                element = Some(position);
            }
            LoopKind::For { .. } => {}
        }
        self.context.flow.loops += 1;
        let body = self.scoped(|sema, out| {
            match (written.kind, element) {
                (LoopKind::For { condition: Some(condition @ Condition::Declaration(_)), .. }, _) => {
                    let holds = sema.condition(condition, out, Self::truth)?;
                    out.push(Stmt::If(holds, &[], sema.list(&[Stmt::Break(pos)])));
                }
                (LoopKind::Range { variable, .. }, Some(position)) => {
                    let element = sema.prefix("*", position, pos)?;
                    sema.local_declaration(variable, Some(element), out)?;
                }
                _ => {}
            }
            if let LoopKind::For { step: Some(step), .. } = written.kind {
                let step = sema.effect(step);
                result.step = sema.recover(step)?;
            }
            sema.substatement(written.body).map(|body| out.push(Stmt::Block(body)))
        });
        self.context.flow.loops -= 1;
        out.push(Stmt::Loop(self.alloc(Loop { body: body?, ..result })));
        Ok(())
    }

    fn unroll_request(&mut self, written: &ast::Loop<'a>) -> Result<Unroll> {
        let count = match written.unroll {
            None => return Ok(Unroll::Auto),
            Some(None) => return Ok(Unroll::Full),
            Some(Some(count)) => attempt(self.constant_integer(count))?,
        };
        // As under nvcc, a count that makes no sense is ignored.
        Ok(match count.map(u32::try_from) {
            Some(Ok(count @ 1..)) => Unroll::Count(count),
            _ => Unroll::Auto,
        })
    }

    /// Declares the hidden variables of a range-based `for`, and gives the two iterators.
    fn range_iterators(&mut self, written: &'a ast::Expr<'a>, out: &mut Vec<Stmt<'a>>) -> Result<(Node<'a>, Node<'a>)> {
        let pos = written.pos;
        self.context.temporaries = 0;
        let mut range = self.expression(written)?;
        if let ExprKind::Braces(&[first, ..]) = range.kind {
            range =
                self.convert(range, self.array_of(self.qualified(self.decayed(first.ty), Qualifiers::CONST), None))?;
        }
        let range = self.held_reference(range, out)?;
        let has_members = !self.functions_of_type(range.ty, "begin", pos)?.is_empty();
        let mut iterator = |name| {
            let local = self.new_local("", Type::VOID);
            let effect = self.full(|sema| {
                let value = match range.ty.array() {
                    Some((_, Some(length))) => {
                        let index = sema.constant(Type::LONG, if name == "end" { length } else { 0 }, pos);
                        sema.value(range).and_then(|first| sema.index_pointer(first, index, 1))?
                    }
                    _ if has_members => sema.call_member(range, name, &[], pos)?,
                    _ => sema.call_named(name, &[range], pos)?,
                };
                sema.locals[local].ty = sema.decayed(value.ty);
                let value = sema.initialize(sema.locals[local].ty, Initializer::Copy(value), pos)?;
                Ok(sema.initialize_at(sema.local_place(local, pos), value))
            })?;
            out.push(Stmt::Expr(effect));
            let cleanup = self.destroy(self.local_place(local, pos))?;
            self.add_cleanup(cleanup, out);
            Ok(self.local_place(local, pos))
        };
        Ok((iterator("begin")?, iterator("end")?))
    }

    /// `({ statements; value; })`
    pub(super) fn statement_expression(&mut self, written: &'a [ast::Stmt<'a>], pos: Pos) -> Result<Node<'a>> {
        if self.context.function.is_none() {
            fail!(pos, "a statement expression must be inside a function");
        }
        let (temporaries, mut value) = (self.context.temporaries, self.nothing(pos));
        let statements = self.scoped(|sema, out| match written {
            [before @ .., ast::Stmt { kind: StmtKind::Expr(last), .. }] => {
                sema.statements(before, out)?;
                value = sema.full(|sema| match sema.typed_expression(last)? {
                    last if last.ty.is_void() => Ok(last),
                    last => sema.convert(last, sema.decayed(last.ty)),
                })?;
                Ok(())
            }
            _ => sema.statements(written, out),
        });
        self.context.temporaries = temporaries;
        Ok(self.node(ExprKind::Statements(statements?, value), value.ty, pos))
    }
}
