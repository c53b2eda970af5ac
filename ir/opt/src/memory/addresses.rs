//! Lets accesses with related addresses share the work of computing them.
//!
//! Accesses that differ by a constant get one base, so that the constant can go into the instruction. One that is a
//! variable stride away from an earlier access starts from that one's address.

use rustc_hash::FxHashMap;
use warpc_ir::analysis::{Cfg, DomTree, Loops, split_offset};
use warpc_ir::*;

use super::linear::{Family, Splitter};
use crate::Context;

/// How many earlier accesses of the same object to search for one that is a stride away.
const STRIDE_WINDOW: usize = 4;

/// One address operand.
struct Member {
    operand: usize,
    block: Block,
    family: Family,
    constant: i64,
}

/// An address that later accesses can start from. Its access has happened, so the promises made about it hold.
#[derive(Clone, Copy)]
struct Leader<'a> {
    family: &'a Family,
    block: Block,
    address: Value,
    constant: i64,
}

pub fn run(function: &mut Function, context: Context) -> bool {
    let cfg = Cfg::new(function);
    let dominators = DomTree::new(&cfg);
    let loops = Loops::new(&cfg, &dominators);
    let splitter = Splitter::new(context.module, function, &cfg, &loops);
    let mut members: FxHashMap<Inst, Vec<Member>> = FxHashMap::default();
    // A family whose first member does not dominate the others has no leader for them, so all are rebuilt alike.
    let mut families: FxHashMap<Family, (Block, i64, bool)> = FxHashMap::default();
    for &block in cfg.order() {
        for &inst in &function[block].insts {
            for operand in address_operands(function[inst].op) {
                let (family, constant) = splitter.split(function[inst].args[operand]);
                if !family.terms.is_empty() {
                    let (first, offset, is_scattered) =
                        families.entry(family.clone()).or_insert((block, constant, false));
                    *is_scattered |= constant != *offset && !dominators.dominates(*first, block);
                    members.entry(inst).or_default().push(Member { operand, block, family, constant });
                }
            }
        }
    }

    let mut leaders: FxHashMap<&Family, Leader> = FxHashMap::default();
    let mut recent: FxHashMap<Value, Vec<Leader>> = FxHashMap::default();
    let mut changed = false;
    function.layout = cfg.order().to_vec();
    Builder::rewrite(function, |b, inst| {
        for &Member { operand, block, ref family, constant } in members.get(&inst)? {
            let old = b.function[inst].args[operand];
            let known = leaders.get(family).copied().filter(|leader| dominators.dominates(leader.block, block));
            let leader = known.unwrap_or_else(|| {
                let recent = recent.entry(family.base).or_default();
                let mut neighbors = recent
                    .iter()
                    .rev()
                    .take(STRIDE_WINDOW)
                    .filter(|other| other.block == block && b.ty(old) == Type::I64);
                let rebuilds = families[family].2
                    || family.gains_from_hoisting(loops.depth(block))
                    || (family.is_simple() && constant != 0);
                let (address, constant) =
                    match neighbors.find_map(|other| Some((other, family.stride_from(other.family)?))) {
                        Some((other, stride)) => {
                            let step = stride.build(b, Type::I64);
                            (b.ptr_add(other.address, step), other.constant)
                        }
                        None if rebuilds => (family.build(b), 0),
                        None => (old, constant),
                    };
                let leader = Leader { family, block, address, constant };
                recent.push(leader);
                leaders.insert(family, leader);
                leader
            });
            let (base, start) = split_offset(b.function, leader.address);
            let offset = start.wrapping_add(constant).wrapping_sub(leader.constant);
            if split_offset(b.function, old) != (base, offset) {
                b.function[inst].args[operand] = b.offset(base, offset);
                changed = true;
            }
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
