//! Lets accesses with related addresses share the work of computing them.
//!
//! Accesses that differ by a constant get one base, so that the constant can go into the instruction. One that is a
//! variable stride away from an earlier access starts from that one's address.

use rustc_hash::FxHashMap;
use warpc_ir::analysis::{Cfg, DomTree, Loops, split_offset};
use warpc_ir::*;

use super::linear::{Family, Splitter, Term};
use crate::Context;

/// How many earlier accesses of the same object to search for one that is a stride away.
const STRIDE_WINDOW: usize = 4;
/// Likewise in a loop, for one that can be built again.
const WINDOW_IN_LOOP: usize = 16;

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
    /// The address was built from its family alone.
    is_rebuilt: bool,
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
                let rebuilds = families[family].2
                    || family.gains_from_hoisting(loops.depth(block))
                    || (family.is_simple() && constant != 0);
                let own = Leader { family, block, address: old, constant, is_rebuilt: false };
                let leader = own.placed(b, recent, rebuilds, loops.depth(block) > 0);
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

impl<'a> Leader<'a> {
    /// The cheapest way to this address, given the latest ones of the same object.
    fn placed(self, b: &mut Builder, recent: &[Leader<'a>], rebuilds: bool, is_in_loop: bool) -> Leader<'a> {
        let is_wide = b.ty(self.address) == Type::I64;
        let neighbors = recent.iter().rev().filter(|_| is_wide);
        let with_stride = |&other: &Leader<'a>| Some((other, self.family.stride_from(other.family)?));
        if let Some((other, stride)) =
            neighbors.clone().take(STRIDE_WINDOW).filter(|other| other.block == self.block).find_map(with_stride)
        {
            let step = stride.build(b, Type::I64);
            return Leader { address: b.ptr_add(other.address, step), constant: other.constant, ..self };
        }
        if !rebuilds {
            return self;
        }
        // A neighbour in another branch may not have run, but building it again here costs nothing once hoisted.
        // In a loop, each base of its own would hold two registers throughout.
        let window = if is_in_loop { WINDOW_IN_LOOP } else { STRIDE_WINDOW };
        let mut rebuilt = neighbors.take(window).filter(|other| other.is_rebuilt).filter_map(with_stride);
        let is_multiple = |stride: &Term| self.family.terms.iter().any(|term| term.has_factors_of(*stride));
        let pays = |stride: &Term| self.family.terms.contains(stride) || (is_in_loop && is_multiple(stride));
        if let Some((other, stride)) = rebuilt.find(|(_, stride)| pays(stride)) {
            let (start, step) = (other.family.build(b), stride.build(b, Type::I64));
            return Leader { address: b.ptr_add(start, step), constant: 0, ..self };
        }
        Leader { address: self.family.build(b), constant: 0, is_rebuilt: true, ..self }
    }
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
