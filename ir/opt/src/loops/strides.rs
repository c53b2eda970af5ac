//! Finds the values that grow by a constant in each iteration, and from them what unrolling a loop would gain.

use rustc_hash::FxHashMap;
use warpc_ir::analysis::Loop;
use warpc_ir::*;

use super::Nest;
use crate::clone;

/// The cost of finding a divisor's reciprocal.
const RECIPROCAL_COST: usize = 8;

pub struct Strides {
    strides: FxHashMap<Value, i64>,
    /// The counters whose step is invariant, but no constant.
    leaping: Vec<Value>,
    /// The cost of what the copies of the loop's body will share: its test, the reciprocals of invariant divisors, and
    /// the sums in which the counters' steps become constant offsets.
    pub shared_cost: usize,
}

impl Strides {
    pub fn of(function: &Function, nest: &Nest, id: Loop) -> Strides {
        let with_step = |&param: &Value| Some((param, function.as_signed(nest.counter(function, id, param)?.step)?));
        let mut strides: FxHashMap<Value, i64> =
            function[nest.loops[id].header].params.iter().filter_map(with_step).collect();
        let mut shared_cost = 1;
        for &inst in nest.loops[id].blocks.iter().flat_map(|&block| &function[block].insts) {
            let InstData { op, args, results, .. } = &function[inst];
            let of_operand = |index: usize| match nest.is_invariant(id, args[index]) {
                true => Some(0),
                false => strides.get(&args[index]).copied(),
            };
            let constant = || function.as_signed(args[1]);
            let stride = match op {
                Op::Extend(_) => of_operand(0),
                Op::Add | Op::PtrAdd => of_operand(0).and_then(|a| a.checked_add(of_operand(1)?)),
                Op::Sub => of_operand(0).and_then(|a| a.checked_sub(of_operand(1)?)),
                Op::Mul => of_operand(0).and_then(|a| a.checked_mul(constant()?)),
                Op::Shl => of_operand(0).and_then(|a| a.checked_shl(constant()? as u32)),
                _ => None,
            };
            if let Some(stride) = stride {
                strides.insert(results[0], stride);
                shared_cost += clone::cost_of(function, inst);
            } else if matches!(op, Op::Div(_) | Op::Rem(_)) && constant().is_none() && nest.is_invariant(id, args[1]) {
                shared_cost += RECIPROCAL_COST;
            }
        }
        let leaps = |&param: &Value| !strides.contains_key(&param) && nest.counter(function, id, param).is_some();
        let leaping = function[nest.loops[id].header].params.iter().copied().filter(leaps).collect();
        Strides { strides, leaping, shared_cost }
    }

    /// Whether the blocks that are `sure` to run read global memory one element after the other, and the loop does
    /// nothing that would keep the loads of several iterations apart. With `may_leap`, a column counts as a row does.
    pub fn reads_stream(&self, function: &Function, blocks: &[Block], sure: &[Block], may_leap: bool) -> bool {
        let insts_of = |blocks: &[Block]| -> Vec<&InstData> {
            blocks.iter().flat_map(|&block| &function[block].insts).map(|&inst| &function[inst]).collect()
        };
        let greatest_effect = insts_of(blocks).into_iter().map(|inst| match inst.op {
            Op::Store(access) if access.is_simple() && access.space > Space::Global => Effect::Pure,
            op => op.effect(),
        });
        let greatest_effect = greatest_effect.max().unwrap_or(Effect::Pure);
        insts_of(sure).into_iter().any(|inst| {
            let (Op::Load(access), &[result]) = (inst.op, &inst.results[..]) else { return false };
            let harmless = if access.cache == Cache::ReadOnly { Effect::Writes } else { Effect::Reads };
            let size = function.ty(result).bytes();
            let is_row = self.strides.get(&inst.args[0]).is_some_and(|stride| stride.unsigned_abs() == u64::from(size));
            let is_column = may_leap && self.leaping.contains(&inst.args[0]);
            access.space <= Space::Global && greatest_effect <= harmless && (is_row || is_column)
        })
    }
}
