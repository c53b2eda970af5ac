//! Moves a computation down to where its results are needed, if not every path goes there.

use cranelift_entity::SecondaryMap;
use warpc_ir::analysis::{Cfg, DomTree, Loops};
use warpc_ir::*;

use crate::Context;

pub fn run(function: &mut Function, _: Context) -> bool {
    if function.layout.len() == 1 {
        return false;
    }
    let cfg = Cfg::new(function);
    let (dominators, post_dominators) = (DomTree::new(&cfg), DomTree::post(function, &cfg));
    let loops = Loops::new(&cfg, &dominators);
    if loops.has_irreducible_cycle() {
        return false;
    }

    // Going backwards, all uses of a value are seen before its definition.
    let mut needed_in = SecondaryMap::<Value, Option<Block>>::new();
    let mut arrivals = SecondaryMap::<Block, Vec<Inst>>::new();
    let meet = |known: Option<Block>, block: Block| {
        known.map_or(Some(block), |known| dominators.common_ancestor(known, block))
    };
    for &block in cfg.order().iter().rev() {
        function[block].terminator.uses().for_each(|value| needed_in[value] = meet(needed_in[value], block));
        let mut kept = Vec::new();
        for inst in std::mem::take(&mut function[block].insts).into_iter().rev() {
            let data = &function[inst];
            // The result's register is freed, so one operand may take its place.
            let is_prolonged = |&&arg: &&Value| {
                let is_free = function.is_literal(arg) || function.def(arg) == ValueDef::Param(function.entry());
                !is_free && needed_in[arg].is_none_or(|needed| needed == block)
            };
            let is_neutral = !data.args.is_empty() && data.args.iter().filter(is_prolonged).count() <= 1;
            let mut home = match data.results[..] {
                [result] if data.op.is_speculatable() && is_neutral => needed_in[result].unwrap_or(block),
                _ => block,
            };
            // Never into a loop, nor out of one: that would keep more values alive across its exit.
            while loops.innermost(home) != loops.innermost(block) {
                home = dominators.parent(home).unwrap_or(block);
            }
            if home == block || post_dominators.dominates(home, block) {
                home = block;
                kept.push(inst);
            } else {
                arrivals[home].push(inst);
            }
            for &arg in data.args.iter().filter(|&&arg| !function.is_literal(arg)) {
                needed_in[arg] = meet(needed_in[arg], home);
            }
        }
        function[block].insts = kept;
    }
    for &block in cfg.order() {
        function[block].insts.extend(&arrivals[block]);
        function[block].insts.reverse();
    }
    arrivals.values().any(|insts| !insts.is_empty())
}
