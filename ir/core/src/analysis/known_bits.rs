//! Which bits of each integer are the same on every run.

use cranelift_entity::SecondaryMap;

use super::Cfg;
use crate::*;

/// What is known of one value. Bits beyond its width are in neither set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bits {
    pub zeros: u64,
    pub ones: u64,
}

fn low_mask(count: u32) -> u64 {
    1u64.unbounded_shl(count).wrapping_sub(1)
}

impl Bits {
    fn exactly(ty: Type, bits: u64) -> Bits {
        Bits { zeros: !bits & ty.mask(), ones: bits }
    }

    fn at_most(bound: u64) -> Bits {
        Bits { zeros: !low_mask(64 - bound.leading_zeros()), ones: 0 }
    }

    fn multiple_of_power(exponent: u32) -> Bits {
        Bits { zeros: low_mask(exponent), ones: 0 }
    }

    /// What holds of a value that is one or the other.
    fn either(self, other: Bits) -> Bits {
        Bits { zeros: self.zeros & other.zeros, ones: self.ones & other.ones }
    }

    /// What holds of a value of which both are true.
    fn both(self, other: Bits) -> Bits {
        Bits { zeros: self.zeros | other.zeros, ones: self.ones | other.ones }
    }

    fn inverted(self) -> Bits {
        Bits { zeros: self.ones, ones: self.zeros }
    }

    /// The greatest unsigned value, which is also the set of bits that may be one.
    #[inline]
    pub fn max(self, ty: Type) -> u64 {
        !self.zeros & ty.mask()
    }

    #[inline]
    pub fn constant(self, ty: Type) -> Option<u64> {
        (self.max(ty) == self.ones).then_some(self.ones)
    }

    #[inline]
    pub fn is_non_negative(self, ty: Type) -> bool {
        self.zeros & ty.sign_bit() != 0
    }

    pub fn trailing_zeros(self) -> u32 {
        self.zeros.trailing_ones()
    }

    /// A bit of the sum is known where both operands and the carry into it are.
    fn sum(self, other: Bits, carry: u64, ty: Type) -> Bits {
        let greatest = self.max(ty).wrapping_add(other.max(ty)).wrapping_add(carry);
        let least = self.ones.wrapping_add(other.ones).wrapping_add(carry);
        let carry_known = !(greatest ^ self.max(ty) ^ other.max(ty)) | (least ^ self.ones ^ other.ones);
        let known = (self.zeros | self.ones) & (other.zeros | other.ones) & carry_known;
        Bits { zeros: !least & known, ones: least & known }
    }
}

pub struct KnownBits {
    table: SecondaryMap<Value, Bits>,
}

/// The state of the search for what holds in cycles.
struct Search<'a> {
    module: &'a Module,
    function: &'a Function,
    cfg: &'a Cfg,
    is_passed_on: SecondaryMap<Inst, bool>,
    reached: SecondaryMap<Block, bool>,
}

/// Whether nothing is known of an operation's result, whatever its operands.
fn is_opaque(op: Op) -> bool {
    matches!(op, Op::Load(_) | Op::Bitcast | Op::ICmp(_) | Op::FCmp { .. })
}

/// The greatest value of `max(min(x, high), low)`, if both limits are constants and neither is negative.
fn clamp_ceiling(function: &Function, max: &InstData) -> Option<u64> {
    let min = function.producer(max.args[0]).filter(|min| min.op == Op::Min(Sign::Signed))?;
    let limit = |inst: &InstData| u64::try_from(function.as_signed(inst.args[1])?).ok();
    Some(limit(min)?.max(limit(max)?))
}

/// The instructions whose bits may reach the arguments that these blocks pass on.
fn passed_on(function: &Function, blocks: &[Block]) -> SecondaryMap<Inst, bool> {
    let edges = blocks.iter().flat_map(|&block| function[block].terminator.edges());
    let mut pending: Vec<Value> = edges.flat_map(|edge| &edge.args).copied().collect();
    let mut is_marked = SecondaryMap::new();
    is_marked.resize(function.insts.len());
    while let Some(value) = pending.pop() {
        if let Some(inst) = function.def_inst(value).filter(|_| function.ty(value).is_int())
            && !is_opaque(function[inst].op)
            && !std::mem::replace(&mut is_marked[inst], true)
        {
            pending.extend(&function[inst].args);
        }
    }
    is_marked
}

impl KnownBits {
    fn empty(function: &Function) -> KnownBits {
        let mut table = SecondaryMap::new();
        table.resize(function.value_count());
        KnownBits { table }
    }

    /// Assumes the best of each loop, and weakens that until it holds.
    pub fn new(module: &Module, function: &Function, cfg: &Cfg) -> KnownBits {
        let mut known = KnownBits::of_cycles(module, function, cfg);
        for &block in cfg.order() {
            if !cfg.is_cycle_entry(block) {
                known.update_params(function, cfg, block);
            }
            function[block].insts.iter().for_each(|&inst| known.update(module, function, inst));
        }
        known
    }

    /// Knows only the parameters at which cycles are entered, for a caller that goes on to update every other value in
    /// order itself.
    pub fn of_cycles(module: &Module, function: &Function, cfg: &Cfg) -> KnownBits {
        let mut known = KnownBits::empty(function);
        let cycles = cfg.cyclic_ranges();
        let Some(last) = cycles.last() else { return known };
        let mut search = Search {
            module,
            function,
            cfg,
            is_passed_on: passed_on(function, &cfg.order()[..last.end]),
            reached: SecondaryMap::new(),
        };
        let mut done = 0;
        for cycle in cycles {
            known.sweep(&mut search, done..cycle.start);
            while known.sweep(&mut search, cycle.clone()) {}
            done = cycle.end;
        }
        known
    }

    /// Visits a stretch of the blocks once, and says whether a back edge weakened anything.
    fn sweep(&mut self, search: &mut Search, stretch: std::ops::Range<usize>) -> bool {
        let Search { module, function, cfg, ref is_passed_on, ref mut reached } = *search;
        let mut weakened = false;
        for &block in &cfg.order()[stretch] {
            for &inst in function[block].insts.iter().filter(|&&inst| is_passed_on[inst]) {
                self.update(module, function, inst);
            }
            for edge in function[block].terminator.edges() {
                let first = !std::mem::replace(&mut reached[edge.block], true);
                let backward = cfg.position(edge.block) <= cfg.position(block);
                for (&param, &arg) in function[edge.block].params.iter().zip(&edge.args) {
                    let (old, incoming) = (self.table[param], self.get(function, arg));
                    let mut new = if first { incoming } else { old.either(incoming) };
                    if backward && new != old {
                        new = widen(new, function.ty(param));
                        weakened = true;
                    }
                    self.table[param] = new;
                }
            }
        }
        weakened
    }

    /// Derives the bits of a block's parameters from those of their arguments.
    pub fn update_params(&mut self, function: &Function, cfg: &Cfg, block: Block) {
        for (index, &param) in function[block].params.iter().enumerate() {
            let edges = cfg.predecessors(block).iter().flat_map(|&from| function[from].terminator.edges());
            let args = edges.filter(|edge| edge.block == block).map(|edge| function.resolve(edge.args[index]));
            self.table[param] = args.map(|arg| self.get(function, arg)).reduce(Bits::either).unwrap_or_default();
        }
    }

    #[inline]
    pub fn get(&self, function: &Function, value: Value) -> Bits {
        function.as_const(value).map_or(self.table[value], |bits| Bits::exactly(function.ty(value), bits))
    }

    #[inline]
    pub fn is_non_negative(&self, function: &Function, value: Value) -> bool {
        self.get(function, value).is_non_negative(function.ty(value))
    }

    /// The greatest unsigned number that the value can be.
    #[inline]
    pub fn max(&self, function: &Function, value: Value) -> u64 {
        self.get(function, value).max(function.ty(value))
    }

    /// Derives the bits of an instruction's first result from those of its operands.
    pub fn update(&mut self, module: &Module, function: &Function, inst: Inst) {
        let data = &function[inst];
        if let Some(&result) = data.results.first().filter(|&&result| function.ty(result).is_int()) {
            let ty = function.ty(result);
            let Bits { zeros, ones } = self.derive(module, function, data, ty);
            // A broken no-wrap promise can make the two sets overlap.
            self.table[result] = Bits { zeros: zeros & ty.mask(), ones: ones & !zeros & ty.mask() };
        }
    }

    fn derive(&self, module: &Module, function: &Function, inst: &InstData, ty: Type) -> Bits {
        let unknown = Bits::default();
        let arg = |index: usize| inst.args.get(index).map_or(unknown, |&value| self.get(function, value));
        if is_opaque(inst.op) {
            return unknown;
        }
        let (a, b) = (arg(0), arg(1));
        let from = inst.args.first().map_or(ty, |&value| function.ty(value));
        let non_negative = Bits::at_most(ty.mask() >> 1);
        let stays_non_negative = |operands_are: bool| {
            if operands_are && inst.flags.contains(Flags::NSW) { non_negative } else { unknown }
        };
        let both_non_negative = a.is_non_negative(ty) && b.is_non_negative(ty);
        let amount = || b.constant(Type::I32).map(|amount| amount as u32);
        match inst.op {
            Op::And => Bits { zeros: a.zeros | b.zeros, ones: a.ones & b.ones },
            Op::Or => Bits { zeros: a.zeros & b.zeros, ones: a.ones | b.ones },
            Op::Xor => Bits { zeros: a.zeros & b.zeros | a.ones & b.ones, ones: a.zeros & b.ones | a.ones & b.zeros },
            Op::Add | Op::PtrAdd => a.sum(b, 0, ty).both(stays_non_negative(both_non_negative)),
            Op::Sub => a.sum(b.inverted(), 1, ty),
            Op::Mul => {
                let high = a.max(ty).checked_mul(b.max(ty)).map_or(unknown, Bits::at_most);
                let low = Bits::multiple_of_power(a.trailing_zeros() + b.trailing_zeros());
                high.both(low).both(stays_non_negative(both_non_negative))
            }
            Op::MulHi(Sign::Unsigned) => {
                Bits::at_most(((u128::from(a.max(ty)) * u128::from(b.max(ty))) >> ty.bits()) as u64)
            }
            // Dividing by zero may give anything, but no correct program uses that result.
            Op::Div(sign) if sign == Sign::Unsigned || both_non_negative => Bits::at_most(a.max(ty) / b.ones.max(1)),
            Op::Rem(sign) if sign == Sign::Unsigned || both_non_negative => {
                Bits::at_most(a.max(ty).min(b.max(ty).saturating_sub(1)))
            }
            Op::Rem(Sign::Signed) if a.is_non_negative(ty) => Bits::at_most(a.max(ty)),
            Op::Min(Sign::Unsigned) => a.either(b).both(Bits::at_most(a.max(ty).min(b.max(ty)))),
            Op::Max(Sign::Signed) if let Some(ceiling) = clamp_ceiling(function, inst) => Bits::at_most(ceiling),
            Op::Max(Sign::Signed) if a.is_non_negative(ty) || b.is_non_negative(ty) => a.either(b).both(non_negative),
            Op::Min(_) | Op::Max(_) => a.either(b),
            Op::Select => b.either(arg(2)),
            Op::Shl => {
                let shifted = amount().map_or(Bits::multiple_of_power(a.trailing_zeros()), |by| Bits {
                    zeros: a.zeros.unbounded_shl(by) | low_mask(by),
                    ones: a.ones.unbounded_shl(by),
                });
                shifted.both(stays_non_negative(a.is_non_negative(ty)))
            }
            Op::Shr(sign) if sign == Sign::Unsigned || a.is_non_negative(ty) => match amount() {
                Some(by) => Bits { zeros: !a.max(ty).unbounded_shr(by), ones: a.ones.unbounded_shr(by) },
                None => Bits::at_most(a.max(ty)),
            },
            Op::Extend(Sign::Unsigned) => Bits { zeros: !a.max(from), ones: a.ones },
            Op::Extend(Sign::Signed) => Bits { zeros: from.signed(a.zeros) as u64, ones: from.signed(a.ones) as u64 },
            Op::Abs => match function.producer(inst.args[0]) {
                Some(InstData { op: Op::Extend(Sign::Signed), args, .. }) => {
                    Bits::at_most(function.ty(args[0]).sign_bit())
                }
                _ => unknown,
            },
            Op::Trunc => a,
            Op::Pack => Bits { zeros: a.zeros | b.zeros << from.bits(), ones: a.ones | b.ones << from.bits() },
            Op::Popc | Op::Clz => Bits::at_most(from.bits().into()),
            Op::GlobalAddr(id) => Bits::multiple_of_power(module.globals[id].align.trailing_zeros()),
            Op::SlotAddr(slot) => Bits::multiple_of_power(function[slot].align.trailing_zeros()),
            // Every window of the generic space starts at a multiple of the greatest alignment that an access uses.
            Op::ToGeneric(_) | Op::FromGeneric(_) => {
                Bits::multiple_of_power(a.trailing_zeros().min(Access::MAX_ALIGN.trailing_zeros()))
            }
            Op::Intrinsic(intrinsic) => {
                let threads = function.bounds.max_threads.map_or(u64::MAX, u64::from);
                let limit = match intrinsic {
                    Intrinsic::ThreadIdxX | Intrinsic::ThreadIdxY | Intrinsic::ThreadIdxZ => threads.saturating_sub(1),
                    _ => u64::MAX,
                };
                intrinsic.upper_bound().map_or(unknown, |bound| Bits::at_most(bound.min(limit)))
            }
            _ => unknown,
        }
    }
}

/// Keeps only the sign and the trailing known bits, so that a counter does not take one round for each of its bits.
fn widen(bits: Bits, ty: Type) -> Bits {
    let kept = ty.sign_bit() | low_mask((bits.zeros | bits.ones).trailing_ones());
    Bits { zeros: bits.zeros & kept, ones: bits.ones & kept }
}
