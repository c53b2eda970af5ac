//! Rewrites the operations that a target lacks into older ones with the same results.

mod halves;
mod minifloat;
mod warp;

use smallvec::smallvec;
use warpc_ir::*;

/// Expands what `sm_<target>` has no instruction for, where that can be done. What remains is refused later, by name.
pub fn expand_for_target(module: &mut Module, target: u16) {
    for function in module.functions.values_mut() {
        if function.all_insts().any(|inst| is_missing(function, &function[inst], target)) {
            Builder::rewrite(function, |b, inst| {
                let inst = is_missing(b.function, &b.function[inst], target).then(|| b.function[inst].clone())?;
                let result = inst.results.first().map_or(Type::I32, |&result| b.ty(result));
                Expander { b, target }.expand(inst.op, result, &inst.args)
            });
        }
    }
}

fn is_missing(function: &Function, inst: &InstData, target: u16) -> bool {
    let type_of = |values: &[Value]| values.first().map_or(Type::I32, |&value| function.ty(value));
    least_target(inst.op, type_of(&inst.args), type_of(&inst.results)) > target
}

/// The least target with an instruction for `op`, from and to these types.
fn least_target(op: Op, from: Type, to: Type) -> u16 {
    let brain = from.element() == Type::BF16 || to.element() == Type::BF16;
    let half = to.is_float() && to.element().bits() == 16;
    match op {
        Op::Intrinsic(intrinsic) => intrinsic.info().target,
        Op::FMin(mode) | Op::FMax(mode) if half || mode.propagate_nan => 80,
        _ if !brain => 0,
        Op::Fma(_) | Op::FNeg | Op::FAbs => 80,
        Op::FConvert(mode) if mode.saturate || mode.ftz || from == to => u16::MAX,
        Op::FConvert(mode) if from == Type::F32 && mode.rounding <= Rounding::Zero => 80,
        Op::FAdd(_) | Op::FSub(_) | Op::FMul(_) | Op::FCmp { .. } | Op::FRound(_) | Op::Atomic(..) => 90,
        Op::FConvert(_) | Op::IntToFloat(..) | Op::FloatToInt(..) => 90,
        _ => 0,
    }
}

/// Applies `scalar` to values of one type, or to each of their halves if they are packed.
pub(crate) fn elementwise(
    b: &mut Builder,
    args: &[Value],
    mut scalar: impl FnMut(&mut Builder, &[Value]) -> Value,
) -> Value {
    let ty = b.ty(args[0]);
    if !ty.is_packed() {
        return scalar(b, args);
    }
    let halves = [0, 16].map(|offset| {
        let elements: Values = args.iter().map(|&arg| b.extract(ty.element(), arg, offset)).collect();
        scalar(b, &elements)
    });
    b.concatenate(ty, &halves)
}

struct Expander<'e, 'f> {
    b: &'e mut Builder<'f>,
    target: u16,
}

impl Expander<'_, '_> {
    /// Writes `op`, or its expansion if the target lacks it too.
    fn op(&mut self, op: Op, result: Type, args: &[Value]) -> Value {
        let missing = least_target(op, self.b.ty(args[0]), result) > self.target;
        let expansion = if missing { self.expand(op, result, args) } else { None };
        expansion.map_or_else(|| self.b.op(op, result, args), |values| values[0])
    }

    fn expand(&mut self, op: Op, result: Type, args: &[Value]) -> Option<Values> {
        use Intrinsic::*;
        let value = match op {
            Op::Intrinsic(PackF16 | PackBF16) => {
                let halves =
                    [args[1], args[0]].map(|arg| self.op(Op::FConvert(FloatMode::IEEE), result.element(), &[arg]));
                self.b.concatenate(result, &halves)
            }
            Op::Intrinsic(PackE4M3) => minifloat::E4M3.pack(self.b, args),
            Op::Intrinsic(PackE5M2) => minifloat::E5M2.pack(self.b, args),
            Op::Intrinsic(UnpackE4M3) => minifloat::E4M3.unpack(self.b, args[0]),
            Op::Intrinsic(UnpackE5M2) => minifloat::E5M2.unpack(self.b, args[0]),
            Op::Intrinsic(intrinsic) => return warp::expand(self.b, intrinsic, args),
            Op::Atomic(_, access) => self.atomic_add(access, args[0], args[1]),
            _ if result.is_packed() => {
                let target = self.target;
                elementwise(self.b, args, |b, halves| Expander { b, target }.op(op, result.element(), halves))
            }
            _ => self.scalar_float(op, result, args),
        };
        Some(smallvec![value])
    }

    /// Adds through a compare-and-swap loop.
    fn atomic_add(&mut self, access: Access, address: Value, addend: Value) -> Value {
        let (ty, bits) = (self.b.ty(addend), self.b.ty(addend).as_int());
        let (retry, done) = (self.b.new_block(), self.b.new_block());
        let (expected, guess) = (self.b.function.add_block_param(retry, bits), self.b.int(bits, 0));
        self.b.jump(Edge::new(retry, &[guess]));
        self.b.switch_to(retry);
        let old = self.b.bitcast(ty, expected);
        let sum = self.op(Op::FAdd(FloatMode::IEEE), ty, &[old, addend]);
        let sum = self.b.bitcast(bits, sum);
        let found = self.b.op(Op::Atomic(AtomicOp::CompareExchange, access), bits, &[address, expected, sum]);
        let succeeded = self.b.icmp(IntCond::Eq, found, expected);
        self.b.branch(succeeded, done, Edge::new(retry, &[found]));
        self.b.switch_to(done);
        old
    }
}
