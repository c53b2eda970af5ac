//! Takes an address apart into `base + sum of scaled terms + constant`, looking through an extension where a no-wrap
//! flag allows it.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;
use warpc_ir::analysis::{Cfg, KnownBits, Loops};
use warpc_ir::*;

const MAX_DEPTH: u32 = 10;
const MAX_TERMS: usize = 8;

/// A value, and how it is extended to the address's width, if it is narrower.
type Factor = (Value, Option<Sign>);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term {
    /// How many loops are around the definition of its factors. Terms are added from the outside in.
    depth: u32,
    factors: (Factor, Option<Factor>),
    scale: i64,
}

/// The addresses that differ only by their constants.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Family {
    pub base: Value,
    /// Sorted, and with distinct factors.
    pub terms: SmallVec<[Term; 4]>,
}

#[derive(Default)]
struct Sum {
    terms: SmallVec<[Term; 4]>,
    constant: i64,
}

impl Sum {
    fn normalize(&mut self) {
        self.terms.sort_unstable();
        self.terms.dedup_by(|next, kept| {
            let same = next.factors == kept.factors;
            kept.scale = kept.scale.wrapping_add(if same { next.scale } else { 0 });
            same
        });
        self.terms.retain(|term| term.scale != 0);
    }
}

pub struct Splitter<'a> {
    function: &'a Function,
    known: KnownBits,
    depths: SecondaryMap<Value, u32>,
}

impl<'a> Splitter<'a> {
    pub fn new(module: &Module, function: &'a Function, cfg: &Cfg, loops: &Loops) -> Splitter<'a> {
        let mut depths = SecondaryMap::new();
        for &block in cfg.order().iter().filter(|&&block| loops.depth(block) > 0) {
            function.values_of(block).for_each(|value| depths[value] = loops.depth(block));
        }
        Splitter { function, known: KnownBits::new(module, function, cfg), depths }
    }

    pub fn split(&self, mut base: Value) -> (Family, i64) {
        let mut sum = Sum::default();
        for _ in 0..4 * MAX_DEPTH {
            let Some(step) =
                self.function.producer(base).filter(|step| step.op == Op::PtrAdd && sum.terms.len() < MAX_TERMS)
            else {
                break;
            };
            self.collect((step.args[1], None), 1, 0, &mut sum);
            base = step.args[0];
        }
        sum.normalize();
        (Family { base, terms: sum.terms }, self.function.ty(base).signed(sum.constant as u64))
    }

    fn number(&self, (value, extension): Factor) -> Option<i64> {
        match extension {
            Some(Sign::Unsigned) => self.function.as_const(value).map(|bits| bits as i64),
            _ => self.function.as_signed(value),
        }
    }

    /// The operation that defines a factor, if it can be done after extending its operands instead.
    fn exact(&self, (value, extension): Factor) -> Option<(Op, Factor, Factor)> {
        let inst = self.function.producer(value)?;
        let (a, b) = (*inst.args.first()?, *inst.args.last()?);
        let op = match inst.op {
            Op::Extend(sign) if extension.is_none() && self.function.ty(a) == Type::I32 => {
                return Some((inst.op, (a, Some(sign)), (a, Some(sign))));
            }
            Op::Or if self.function.as_const(b).is_some_and(|bits| bits & self.known.max(self.function, a) == 0) => {
                Op::Add
            }
            op if extension.is_none_or(|sign| inst.flags.contains(Flags::no_wrap(sign))) => op,
            _ => return None,
        };
        Some((op, (a, extension), (b, extension)))
    }

    /// A factor as another plus a constant.
    fn peel(&self, factor: Factor) -> (Factor, i64) {
        match self.exact(factor) {
            Some((Op::Extend(_), narrow, _)) if narrow.1 != factor.1 => self.peel(narrow),
            Some((Op::Add, a, b)) => self.number(b).map_or((factor, 0), |step| (a, step)),
            _ => (factor, 0),
        }
    }

    fn collect(&self, factor: Factor, scale: i64, depth: u32, sum: &mut Sum) {
        if let Some(number) = self.number(factor) {
            sum.constant = sum.constant.wrapping_add(number.wrapping_mul(scale));
            return;
        }
        let parts = self.exact(factor).filter(|_| depth < MAX_DEPTH && sum.terms.len() < MAX_TERMS);
        let mut add = |part: Factor, by: i64| self.collect(part, scale.wrapping_mul(by), depth + 1, sum);
        match parts.map(|(op, a, b)| (op, a, b, self.number(b))) {
            Some((Op::Extend(_), narrow, ..)) if narrow.1 != factor.1 => add(narrow, 1),
            Some((op @ (Op::Add | Op::Sub), a, b, _)) => {
                add(a, 1);
                add(b, if op == Op::Add { 1 } else { -1 });
            }
            Some((Op::Mul, a, _, Some(by))) => add(a, by),
            Some((Op::Shl, a, _, Some(amount @ 0..31))) => add(a, 1 << amount),
            // (a + c)(b + d) = ab + cb + da + cd
            Some((Op::Mul, a, b, None)) => {
                let ((a, c), (b, d)) = (self.peel(a), self.peel(b));
                sum.constant = sum.constant.wrapping_add(c.wrapping_mul(d).wrapping_mul(scale));
                for (factors, by) in [((a.min(b), Some(a.max(b))), 1), ((b, None), c), ((a, None), d)] {
                    sum.terms.extend((by != 0).then(|| self.term(factors, scale.wrapping_mul(by))));
                }
            }
            _ => sum.terms.push(self.term((factor, None), scale)),
        }
    }

    fn term(&self, factors: (Factor, Option<Factor>), scale: i64) -> Term {
        let depth = self.depths[factors.0.0].max(factors.1.map_or(0, |(value, _)| self.depths[value]));
        Term { depth, factors, scale }
    }
}

impl Term {
    /// Whether the two differ only in their scales.
    pub fn has_factors_of(self, other: Term) -> bool {
        self.factors == other.factors
    }

    pub fn build(self, b: &mut Builder, ty: Type) -> Value {
        let mut widen = |(value, extension): Factor| b.resize(extension.unwrap_or(Sign::Signed), ty, value);
        let (first, second) = (widen(self.factors.0), self.factors.1.map(widen));
        let product = second.map_or(first, |second| b.mul(first, second));
        b.binary_imm(Op::Mul, product, self.scale)
    }
}

impl Family {
    /// Whether it takes a single instruction to build.
    pub fn is_simple(&self) -> bool {
        matches!(self.terms[..], [Term { factors: (_, None), .. }])
    }

    /// Whether adding the terms from the outside in would leave less to do in a loop at this depth.
    pub fn gains_from_hoisting(&self, depth: u32) -> bool {
        let invariant = || self.terms.iter().filter(|term| term.depth < depth);
        // One narrow term costs a single add in the loop, which is less than the registers of another wide base.
        let is_costly = invariant().count() > 1 || invariant().any(|term| term.factors.0.1.is_none());
        // Each varying factor costs a wide multiplication. More than two are dearer than the program's narrow sum.
        let varying = self.terms.iter().filter(|term| term.depth >= depth);
        let factors: usize = varying.map(|term| 1 + usize::from(term.factors.1.is_some())).sum();
        is_costly && (1..=2).contains(&factors)
    }

    /// The one plain term by which this family differs from `other`, if it has more to it than that.
    pub fn stride_from(&self, other: &Family) -> Option<Term> {
        let negated = other.terms.iter().map(|&term| Term { scale: term.scale.wrapping_neg(), ..term });
        let mut difference = Sum { terms: self.terms.iter().copied().chain(negated).collect(), constant: 0 };
        difference.normalize();
        match difference.terms[..] {
            [stride @ Term { factors: (_, None), .. }] if !self.is_simple() => Some(stride),
            _ => None,
        }
    }

    pub fn build(&self, b: &mut Builder) -> Value {
        let (mut address, ty) = (self.base, b.ty(self.base));
        // 32-bit terms are summed first, so that arrays with one index share the sum.
        for group in self.terms.chunk_by(|a, b| ty == Type::I32 && a.depth == b.depth) {
            let scaled: Values = group.iter().map(|term| term.build(b, ty)).collect();
            let sum = scaled[1..].iter().fold(scaled[0], |sum, &term| b.add(sum, term));
            address = b.ptr_add(address, sum);
        }
        address
    }
}
