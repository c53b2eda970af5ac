//! The test that ends a counted loop, and how to tell from it that several more iterations are sure to run.

use warpc_ir::analysis::{Divergence, Loop};
use warpc_ir::*;

use super::{Counter, Nest};

/// The loop's only exit, at its latch: it goes on while all of one or two comparisons hold.
pub struct ExitTest {
    pub comparisons: Vec<Comparison>,
}

/// `cond(counter + step + offset, bound)`.
pub struct Comparison {
    cond: IntCond,
    pub counter: Counter,
    offset: Option<Value>,
    bound: Value,
    /// It looks at the counter before the step instead, as `while (n--)` does.
    is_before_step: bool,
}

/// Tells whether a number of iterations remain.
pub struct Lookahead<'a> {
    /// The answers mean nothing unless this holds: each step must go towards its bound, and nothing may overflow.
    pub is_sound: Value,
    questions: Vec<(&'a Comparison, Question)>,
}

enum Question {
    /// Whether the counter passes the loop's own test against an earlier bound.
    Before(Value),
    /// Whether the counter is more than `span` away from the value that ends the loop.
    FarFrom { end: Value, span: Value, rises: bool },
}

impl ExitTest {
    pub fn of(function: &Function, nest: &Nest, id: Loop) -> Option<ExitTest> {
        let (header, latch) = (nest.loops[id].header, nest.latch(id));
        let Terminator::Branch(condition, edges) = &function[latch].terminator else { return None };
        let stays_if = edges[0].block == header;
        let conditions = match function.producer(*condition)? {
            both if both.op == if stays_if { Op::And } else { Op::Or } => &both.args[..],
            _ => std::slice::from_ref(condition),
        };
        let comparison = |&condition: &Value| Comparison::of(function, nest, id, condition, stays_if);
        let comparisons = conditions.iter().map(comparison).collect::<Option<_>>()?;
        nest.loops.exits(id, &nest.cfg).all(|(from, _)| from == latch).then_some(ExitTest { comparisons })
    }

    fn inputs(&self) -> impl Iterator<Item = Value> {
        self.comparisons
            .iter()
            .flat_map(|it| [it.counter.start, it.counter.step, it.bound].into_iter().chain(it.offset))
    }

    pub fn is_constant(&self, function: &Function) -> bool {
        self.inputs().all(|value| function.as_const(value).is_some())
    }

    pub fn has_constant_step(&self, function: &Function) -> bool {
        self.comparisons.iter().any(|it| function.is_literal(it.counter.step))
    }

    pub fn is_uniform(&self, divergence: &Divergence, header: Block) -> bool {
        self.inputs().all(|value| divergence.is_uniform_at(value, header))
    }

    /// Writes, before the loop, what it takes to tell that `count` more iterations will run.
    pub fn look_ahead(&self, b: &mut Builder, count: usize) -> Lookahead<'_> {
        let mut lookahead = Lookahead { is_sound: b.bool(true), questions: Vec::new() };
        for comparison in &self.comparisons {
            let (question, is_sound) = comparison.question(b, count);
            lookahead.is_sound = b.and(lookahead.is_sound, is_sound);
            lookahead.questions.push((comparison, question));
        }
        lookahead
    }
}

impl Comparison {
    fn of(function: &Function, nest: &Nest, id: Loop, condition: Value, stays_if: bool) -> Option<Comparison> {
        let InstData { op: Op::ICmp(cond), args, .. } = function.producer(condition)? else { return None };
        let cond = if stays_if { *cond } else { cond.inverse() };
        let (cond, tested, bound) =
            if nest.is_invariant(id, args[1]) { (cond, args[0], args[1]) } else { (cond.swapped(), args[1], args[0]) };
        let cond = if cond == IntCond::Ugt && function.as_const(bound) == Some(0) { IntCond::Ne } else { cond };
        if !nest.is_invariant(id, bound) || cond == IntCond::Eq || function.ty(tested).bits() < 32 {
            return None;
        }
        let with = |value: Value, offset: Option<Value>| {
            let counter = match function.producer(value) {
                Some(sum) => {
                    sum.args.iter().filter_map(|&arg| nest.counter(function, id, arg)).find(|it| it.next == value)
                }
                None => nest.counter(function, id, value),
            }?;
            Some(Comparison { cond, counter, offset, bound, is_before_step: value != counter.next })
        };
        with(tested, None).or_else(|| {
            let sum = function.producer(tested).filter(|sum| sum.op == Op::Add)?;
            let offset = sum.args.iter().position(|&arg| nest.is_invariant(id, arg))?;
            with(sum.args[1 - offset], Some(sum.args[offset]))
        })
    }

    /// Whether a counter that is known to pass the test cannot have wrapped round as an unsigned number.
    pub fn caps_counter(&self, function: &Function) -> bool {
        let rises = function.as_signed(self.counter.step).is_some_and(|step| step > 0);
        rises && self.offset.is_none() && matches!(self.cond, IntCond::Ult | IntCond::Ule)
    }

    /// What to ask, and whether the answer will be sound.
    fn question(&self, b: &mut Builder, count: usize) -> (Question, Value) {
        let step = self.counter.step;
        let rises = match self.cond.with_sign(Sign::Signed) {
            IntCond::Ne => b.function.as_signed(step).is_none_or(|step| step > 0),
            cond => matches!(cond, IntCond::Slt | IntCond::Sle),
        };
        let stride = if rises { step } else { b.neg(step) };
        let is_modest = b.icmp_imm(IntCond::Ult, stride, (b.ty(stride).mask() / 2 / count as u64) as i64);
        let Some(sign) = self.cond.sign() else {
            let end = if self.is_before_step { b.add(self.bound, step) } else { self.bound };
            let span = b.binary_imm(Op::Mul, stride, count as i64 - 1);
            return (Question::FarFrom { end, span, rises }, is_modest);
        };
        // A test before the step lets one more iteration run than this assumes.
        let span = b.binary_imm(Op::Mul, step, count as i64 - 1);
        let bound = b.sub(self.bound, span);
        let is_earlier = b.icmp(if rises { IntCond::Slt } else { IntCond::Sgt }.with_sign(sign), bound, self.bound);
        (Question::Before(bound), b.and(is_modest, is_earlier))
    }
}

impl Lookahead<'_> {
    /// Whether they remain, counting the iteration that begins with these values of the counters.
    pub fn has_enough(&self, b: &mut Builder, value_of: impl Fn(&Counter) -> Value) -> Value {
        let mut answers = Values::new();
        for (comparison, question) in &self.questions {
            let counter = value_of(&comparison.counter);
            let tested = comparison.offset.map_or(counter, |offset| b.add(counter, offset));
            answers.push(match *question {
                Question::Before(bound) => b.icmp(comparison.cond, tested, bound),
                Question::FarFrom { end, span, rises } => {
                    let distance = if rises { b.sub(end, tested) } else { b.sub(tested, end) };
                    b.icmp(IntCond::Ugt, distance, span)
                }
            });
        }
        answers[1..].iter().fold(answers[0], |all, &answer| b.and(all, answer))
    }
}
