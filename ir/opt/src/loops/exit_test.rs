//! The test that ends a counted loop, and how to tell from it that several more iterations are sure to run.

use warpc_ir::analysis::{Divergence, Loop};
use warpc_ir::*;

use super::Nest;

/// The loop's only exit, at its latch: it goes on while `cond(counter + step, bound)`.
pub struct ExitTest {
    pub cond: IntCond,
    pub start: Value,
    pub step: Value,
    pub next: Value,
    bound: Value,
    /// It looks at the counter before the step instead, as `while (n--)` does.
    is_before_step: bool,
}

/// Tells whether a number of iterations remain.
pub struct Lookahead {
    /// The answers mean nothing unless this holds: the step must go towards the bound, and nothing may overflow.
    pub is_sound: Value,
    question: Question,
}

enum Question {
    /// Whether the counter passes the loop's own test against an earlier bound.
    Before(IntCond, Value),
    /// Whether the counter is more than `span` away from the value that ends the loop.
    FarFrom { end: Value, span: Value, rises: bool },
}

impl ExitTest {
    pub fn of(function: &Function, nest: &Nest, id: Loop) -> Option<ExitTest> {
        let (header, latch) = (nest.loops[id].header, nest.latch(id));
        let Terminator::Branch(condition, edges) = &function[latch].terminator else { return None };
        let InstData { op: Op::ICmp(cond), args, .. } = function.producer(*condition)? else { return None };
        let cond = if edges[0].block == header { *cond } else { cond.inverse() };
        let (cond, tested, bound) =
            if nest.is_invariant(id, args[1]) { (cond, args[0], args[1]) } else { (cond.swapped(), args[1], args[0]) };
        let cond = if cond == IntCond::Ugt && function.as_const(bound) == Some(0) { IntCond::Ne } else { cond };
        let counter = match function.producer(tested) {
            Some(sum) => {
                sum.args.iter().filter_map(|&arg| nest.counter(function, id, arg)).find(|it| it.next == tested)?
            }
            None => nest.counter(function, id, tested)?,
        };
        let valid = nest.is_invariant(id, bound)
            && cond != IntCond::Eq
            && function.ty(tested).bits() >= 32
            && nest.loops.exits(id, &nest.cfg).all(|(from, _)| from == latch);
        let (start, step, next) = (counter.start, counter.step, counter.next);
        valid.then_some(ExitTest { cond, start, step, next, bound, is_before_step: tested != next })
    }

    pub fn is_constant(&self, function: &Function) -> bool {
        [self.start, self.step, self.bound].iter().all(|&value| function.as_const(value).is_some())
    }

    pub fn is_uniform(&self, divergence: &Divergence, header: Block) -> bool {
        [self.start, self.step, self.bound].iter().all(|&value| divergence.is_uniform_at(value, header))
    }

    /// Writes, before the loop, what it takes to tell that `count` more iterations will run.
    pub fn look_ahead(&self, b: &mut Builder, count: usize) -> Lookahead {
        let rises = match self.cond.with_sign(Sign::Signed) {
            IntCond::Ne => b.function.as_signed(self.step).is_none_or(|step| step > 0),
            cond => matches!(cond, IntCond::Slt | IntCond::Sle),
        };
        let stride = if rises { self.step } else { b.neg(self.step) };
        let is_modest = b.icmp_imm(IntCond::Ult, stride, (b.ty(stride).mask() / 2 / count as u64) as i64);
        let Some(sign) = self.cond.sign() else {
            let end = if self.is_before_step { b.add(self.bound, self.step) } else { self.bound };
            let span = b.binary_imm(Op::Mul, stride, count as i64 - 1);
            return Lookahead { is_sound: is_modest, question: Question::FarFrom { end, span, rises } };
        };
        // A test before the step lets one more iteration run than this assumes.
        let span = b.binary_imm(Op::Mul, self.step, count as i64 - 1);
        let bound = b.sub(self.bound, span);
        let is_earlier = b.icmp(if rises { IntCond::Slt } else { IntCond::Sgt }.with_sign(sign), bound, self.bound);
        Lookahead { is_sound: b.and(is_modest, is_earlier), question: Question::Before(self.cond, bound) }
    }
}

impl Lookahead {
    /// Whether they remain, counting the iteration that begins with `counter`.
    pub fn has_enough(&self, b: &mut Builder, counter: Value) -> Value {
        match self.question {
            Question::Before(cond, bound) => b.icmp(cond, counter, bound),
            Question::FarFrom { end, span, rises } => {
                let distance = if rises { b.sub(end, counter) } else { b.sub(counter, end) };
                b.icmp(IntCond::Ugt, distance, span)
            }
        }
    }
}
