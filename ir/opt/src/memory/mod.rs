//! Passes over loads, stores and addresses.

pub mod addresses;
pub mod early;
pub mod expand;
pub mod forward;
mod linear;
pub mod params;
pub mod promote;
pub mod read_only;
pub mod small_arrays;
pub mod spaces;
mod specialize;
pub mod tables;
pub mod vectorize;

use warpc_ir::analysis::{Aliases, Cfg, Location};
use warpc_ir::*;

/// The most blocks to search for writes between a join and its dominator.
const MAX_BLOCKS_BETWEEN: usize = 48;

/// What some blocks may write.
#[derive(Default)]
pub struct Writes {
    locations: Vec<Location>,
    /// They hold a barrier, a call or the like, after which only private and read-only memory is known.
    pub clobbers: bool,
    /// There were too many writes to list.
    overflowed: bool,
}

impl Writes {
    const MAX_LOCATIONS: usize = 256;

    pub fn of(function: &Function, aliases: &Aliases, blocks: &[Block]) -> Writes {
        let mut writes = Writes::default();
        for &inst in blocks.iter().flat_map(|&block| &function[block].insts) {
            writes.add(function, aliases, &function[inst]);
        }
        writes
    }

    pub fn add(&mut self, function: &Function, aliases: &Aliases, inst: &InstData) {
        if inst.op.effect() < Effect::Writes {
            return;
        }
        self.clobbers |= inst.op.effect() == Effect::Clobbers;
        self.overflowed |= self.locations.len() >= Writes::MAX_LOCATIONS;
        if !self.overflowed {
            self.locations.extend(aliases.location(function, inst));
        }
    }

    pub fn may_change(&self, aliases: &Aliases, location: Location) -> bool {
        !location.space.is_read_only()
            && (self.overflowed
                || (self.clobbers && !aliases.is_private(location.root))
                || self.locations.iter().any(|&written| aliases.may_alias(written, location)))
    }
}

/// The blocks on the paths from a dominator to `block`. That includes `block` itself if it is in a cycle.
fn blocks_between(cfg: &Cfg, dominator: Block, block: Block) -> Option<Vec<Block>> {
    if cfg.predecessors(block).len() >= MAX_BLOCKS_BETWEEN {
        return None;
    }
    let mut blocks = Vec::new();
    let mut pending = cfg.predecessors(block).to_vec();
    while let Some(next) = pending.pop() {
        if next != dominator && !blocks.contains(&next) {
            blocks.push(next);
            pending.extend(cfg.predecessors(next));
        }
        if blocks.len() > MAX_BLOCKS_BETWEEN {
            return None;
        }
    }
    Some(blocks)
}

/// Whether a load is of a fixed place in a constant bank. Instructions read those directly, so holding one in a
/// register gains nothing.
pub fn is_constant_operand(function: &Function, location: Location) -> bool {
    let is_variable = function.producer(location.base).is_some_and(|base| matches!(base.op, Op::GlobalAddr(_)));
    location.space.is_read_only() && (is_variable || function.def(location.base) == ValueDef::Param(function.entry()))
}

/// The values that an access moves: a load's results, or a store's operands after the address.
pub fn moved_values(inst: &InstData) -> &[Value] {
    if matches!(inst.op, Op::Store(_)) { &inst.args[1..] } else { &inst.results }
}

/// The integer type of a power-of-two number of bytes, up to eight.
pub fn int_of_size(bytes: u64) -> Type {
    Type::int_with_bits(8 * bytes as u32).unwrap_or(Type::I64)
}

/// The value of type `ty` at `offset` among `parts`, which are values at their own offsets, in order and without
/// gaps over that range.
pub fn assemble(b: &mut Builder, parts: &[(i64, Value)], offset: i64, ty: Type) -> Value {
    let end = offset + i64::from(ty.bytes());
    let mut pieces = Values::new();
    for &(start, value) in parts {
        let part_end = start + i64::from(b.ty(value).bytes());
        let (mut from, to) = (start.max(offset), part_end.min(end));
        if (from, to) == (offset, end) {
            return b.extract(ty, value, 8 * (from - start) as u32);
        }
        while from < to {
            let size = 1 << (to - from).ilog2();
            pieces.push(b.extract(int_of_size(size), value, 8 * (from - start) as u32));
            from += size as i64;
        }
    }
    if matches!(ty.bytes(), 2 | 4) && pieces.len() == ty.bytes() as usize {
        let word = join_bytes(b, &pieces);
        return b.extract(ty, word, 0);
    }
    b.concatenate(ty, &pieces)
}

/// A word that starts with these bytes. Permutations, unlike shifts, need no masks.
fn join_bytes(b: &mut Builder, bytes: &[Value]) -> Value {
    if let [byte] = *bytes {
        return b.resize(Sign::Unsigned, Type::I32, byte);
    }
    let (low, high) = bytes.split_at(bytes.len() / 2);
    let operands = [join_bytes(b, low), join_bytes(b, high), b.i32(if low.len() == 1 { 0x0040 } else { 0x5410 })];
    b.op(Op::Permute, Type::I32, &operands)
}

/// Pairs values that lie one after the other, from `offset` on, with their offsets.
pub fn lay_out<'a>(
    function: &Function,
    offset: i64,
    values: &'a [Value],
) -> impl Iterator<Item = (i64, Value)> + use<'a> {
    let size = values.first().map_or(0, |&value| i64::from(function.ty(value).bytes()));
    (0..).map(move |index| offset + index * size).zip(values.iter().copied())
}
