//! Gives accesses that differ by a constant one base, so that the constant can go into the instruction.
//!
//! Each address is taken apart into `base + sum of scaled terms + constant`, looking through an extension where a
//! no-wrap flag allows it. Addresses with equal terms form a family.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use warpc_ir::analysis::{Cfg, DomTree, KnownBits, Loops};
use warpc_ir::*;

use crate::Context;

const MAX_DEPTH: u32 = 10;
const MAX_TERMS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Term {
    /// How many loops are around the value's definition. Terms are added from the outside in.
    depth: u32,
    value: Value,
    extension: Option<Sign>,
    scale: i64,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Family {
    base: Value,
    terms: SmallVec<[Term; 4]>,
}

struct Splitter<'a> {
    function: &'a Function,
    known: KnownBits,
    depths: SecondaryMap<Value, u32>,
}

impl Splitter<'_> {
    fn split(&self, mut base: Value) -> (Family, i64) {
        let ty = self.function.ty(base);
        let (mut terms, mut constant) = (SmallVec::new(), 0);
        for _ in 0..4 * MAX_DEPTH {
            let Some(sum) = self.function.producer(base).filter(|sum| sum.op == Op::PtrAdd && terms.len() < MAX_TERMS)
            else {
                break;
            };
            self.collect(sum.args[1], None, 1, 0, &mut terms, &mut constant);
            base = sum.args[0];
        }
        terms.sort_unstable();
        terms.dedup_by(|next: &mut Term, kept| {
            let same = (next.value, next.extension) == (kept.value, kept.extension);
            kept.scale = kept.scale.wrapping_add(if same { next.scale } else { 0 });
            same
        });
        (Family { base, terms }, ty.signed(constant as u64))
    }

    fn collect(
        &self,
        value: Value,
        extension: Option<Sign>,
        scale: i64,
        depth: u32,
        terms: &mut SmallVec<[Term; 4]>,
        constant: &mut i64,
    ) {
        let function = self.function;
        let number = |value: Value| match extension {
            Some(Sign::Unsigned) => function.as_const(value).map(|bits| bits as i64),
            _ => function.as_signed(value),
        };
        if let Some(number) = number(value) {
            *constant = constant.wrapping_add(number.wrapping_mul(scale));
            return;
        }
        if let Some(inst) = function
            .producer(value)
            .filter(|inst| depth < MAX_DEPTH && terms.len() < MAX_TERMS && !inst.args.is_empty())
        {
            let (a, b) = (inst.args[0], inst.args[inst.args.len() - 1]);
            let is_exact = extension.is_none_or(|sign| inst.flags.contains(Flags::no_wrap(sign)));
            let is_disjoint = || self.known.max(function, a) & self.known.max(function, b) == 0;
            let parts: SmallVec<[(Value, Option<Sign>, i64); 2]> = match (inst.op, number(b)) {
                (Op::Extend(sign), _) if extension.is_none() && function.ty(a) == Type::I32 => {
                    [(a, Some(sign), 1)][..].into()
                }
                (Op::Or, Some(_)) if is_disjoint() => [(a, extension, 1), (b, extension, 1)].into(),
                (Op::Add, _) if is_exact => [(a, extension, 1), (b, extension, 1)].into(),
                (Op::Sub, _) if is_exact => [(a, extension, 1), (b, extension, -1)].into(),
                (Op::Mul, Some(factor)) if is_exact => [(a, extension, factor)][..].into(),
                (Op::Shl, Some(amount @ 0..31)) if is_exact => [(a, extension, 1 << amount)][..].into(),
                _ => SmallVec::new(),
            };
            for &(part, extension, factor) in &parts {
                self.collect(part, extension, scale.wrapping_mul(factor), depth + 1, terms, constant);
            }
            if !parts.is_empty() {
                return;
            }
        }
        terms.push(Term { depth: self.depths[value], value, extension, scale });
    }
}

impl Family {
    /// Whether adding the terms from the outside in would leave less to do in a loop at this depth.
    fn gains_from_hoisting(&self, depth: u32) -> bool {
        let invariant = || self.terms.iter().filter(|term| term.depth < depth);
        // One narrow term costs a single add in the loop, which is less than the registers of another wide base.
        let is_costly = invariant().count() > 1 || invariant().any(|term| term.extension.is_none());
        is_costly && invariant().count() < self.terms.len()
    }

    fn build(&self, b: &mut Builder) -> Value {
        let (mut address, ty) = (b.function.resolve(self.base), b.ty(self.base));
        // 32-bit terms are summed first, so that arrays with one index share the sum.
        for group in self.terms.chunk_by(|a, b| ty == Type::I32 && a.depth == b.depth) {
            let scaled: Values = group
                .iter()
                .map(|term| {
                    let value = b.resize(term.extension.unwrap_or(Sign::Signed), ty, term.value);
                    b.binary_imm(Op::Mul, value, term.scale)
                })
                .collect();
            let sum = scaled[1..].iter().fold(scaled[0], |sum, &term| b.add(sum, term));
            address = b.ptr_add(address, sum);
        }
        address
    }
}

/// An access whose address later members of its family can start from.
#[derive(Clone, Copy)]
struct Leader {
    block: Block,
    address: Value,
    constant: i64,
}

pub fn run(function: &mut Function, context: Context) -> bool {
    let cfg = Cfg::new(function);
    let dominators = DomTree::new(&cfg);
    let loops = Loops::new(&cfg, &dominators);
    let mut splitter =
        Splitter { function, known: KnownBits::new(context.module, function, &cfg), depths: SecondaryMap::new() };
    for &block in cfg.order().iter().filter(|&&block| loops.depth(block) > 0) {
        function.values_of(block).for_each(|value| splitter.depths[value] = loops.depth(block));
    }

    let mut members: FxHashMap<Family, Vec<(Block, i64)>> = FxHashMap::default();
    let mut plans: FxHashMap<Inst, Vec<(usize, Block, Family, i64)>> = FxHashMap::default();
    for &block in cfg.order() {
        for &inst in &function[block].insts {
            for index in address_operands(function[inst].op) {
                let (family, constant) = splitter.split(function[inst].args[index]);
                if !family.terms.is_empty() {
                    members.entry(family.clone()).or_default().push((block, constant));
                    plans.entry(inst).or_default().push((index, block, family, constant));
                }
            }
        }
    }
    // A family whose first member does not dominate the others has no leader for them, so all are rebuilt alike.
    let is_scattered = |members: &[(Block, i64)]| {
        let (first, offset) = members[0];
        members.iter().any(|&(block, constant)| constant != offset && !dominators.dominates(first, block))
    };
    let scattered: FxHashMap<&Family, bool> =
        members.iter().map(|(family, members)| (family, is_scattered(members))).collect();

    let mut leaders: FxHashMap<&Family, Leader> = FxHashMap::default();
    let mut changed = false;
    function.layout = cfg.order().to_vec();
    Builder::rewrite(function, |b, inst| {
        for &(index, block, ref family, constant) in plans.get(&inst)? {
            let old = b.function[inst].args[index];
            let rebuilds = scattered[family]
                || family.gains_from_hoisting(loops.depth(block))
                || (family.terms.len() == 1 && constant != 0);
            // The leader's access has happened, so the promises made about its address hold.
            let new = match leaders.get(family).filter(|leader| dominators.dominates(leader.block, block)) {
                Some(leader) => b.offset(leader.address, constant.wrapping_sub(leader.constant)),
                None => {
                    let address = if rebuilds { family.build(b) } else { old };
                    leaders.insert(family, Leader { block, address, constant: if rebuilds { 0 } else { constant } });
                    b.offset(address, if rebuilds { constant } else { 0 })
                }
            };
            b.function[inst].args[index] = new;
            changed |= new != old;
        }
        None
    });
    changed
}

/// Which operands of an operation are addresses.
fn address_operands(op: Op) -> std::ops::Range<usize> {
    match op {
        Op::Intrinsic(intrinsic) => {
            0..["[$0]", "[$1]"].iter().take_while(|operand| intrinsic.info().ptx.contains(**operand)).count()
        }
        _ => 0..usize::from(op.access().is_some()),
    }
}
