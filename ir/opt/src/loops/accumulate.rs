//! Keeps in a register what a loop loads from and stores to one place, as in `c[i] += a[k] * b[k]`.
//!
//! The loads go, and so does the store if nothing else in the loop could read the place.

use cranelift_entity::SecondaryMap;
use warpc_ir::analysis::{Aliases, Location, Loop};
use warpc_ir::*;

use super::Nest;
use crate::Context;

/// Each place holds registers for the whole loop.
const MAX_PLACES: usize = 16;
const MAX_ACCESSES: usize = 256;

pub fn run(function: &mut Function, context: Context) -> bool {
    // A cycle with two entries is no loop, and could repeat an access within one iteration.
    let Some(nest) = Nest::new(function).filter(|nest| !nest.loops.has_irreducible_cycle()) else { return false };
    let aliases = Aliases::new(context.module, function, &nest.cfg);
    let mut changed = false;
    // A loop around a changed one may have a block that the analysis does not know.
    let mut is_changed = SecondaryMap::<Loop, bool>::new();
    for id in nest.loops.inner_first() {
        if !is_changed[id] && nest.loops.exits(id, &nest.cfg).all(|(from, _)| from == nest.latch(id)) {
            for place in places(function, &nest, &aliases, id).into_iter().take(MAX_PLACES) {
                carry(function, &nest, id, &place);
                (is_changed[id], changed) = (true, true);
            }
        }
        if let Some(parent) = nest.loops[id].parent {
            is_changed[parent] |= is_changed[id];
        }
    }
    function.resolve_aliases();
    changed
}

#[derive(Clone, Copy)]
struct Site {
    block: Block,
    inst: Inst,
    location: Location,
}

/// A place that each iteration loads and then stores.
struct Place {
    load: Site,
    store: Site,
    /// Nothing else in the loop may read it.
    is_private: bool,
}

/// The loop's accesses in order, unless it has other effects or too many.
fn sites(function: &Function, nest: &Nest, aliases: &Aliases, id: Loop) -> Option<Vec<Site>> {
    let mut sites = Vec::new();
    for &block in &nest.loops[id].blocks {
        for &inst in function[block].insts.iter().filter(|&&inst| function[inst].op.effect() != Effect::Pure) {
            let is_simple = matches!(function[inst].op, Op::Load(access) | Op::Store(access) if access.is_simple());
            let location = aliases.location(function, &function[inst]);
            sites.push(Site { block, inst, location: location.filter(|_| is_simple && sites.len() < MAX_ACCESSES)? });
        }
    }
    sites.sort_by_key(|site| nest.cfg.position(site.block));
    Some(sites)
}

fn places(function: &Function, nest: &Nest, aliases: &Aliases, id: Loop) -> Vec<Place> {
    let sites = sites(function, nest, aliases, id).unwrap_or_default();
    let is_store = |site: &Site| matches!(function[site.inst].op, Op::Store(_));
    let is_fixed = |site: &Site| {
        nest.is_invariant(id, function[site.inst].args[0])
            && nest.loops.innermost(site.block) == Some(id)
            && nest.dominators.dominates(site.block, nest.latch(id))
    };
    let place = |(position, &load): (usize, &Site)| {
        let &[result] = &function[load.inst].results[..] else { return None };
        let is_related = |other: &&Site| other.inst != load.inst && aliases.may_alias(load.location, other.location);
        if !is_fixed(&load) || sites[..position].iter().filter(is_related).any(is_store) {
            return None;
        }
        let mut stores = sites[position..].iter().filter(is_related).filter(|site| is_store(site));
        let store = *stores.next().filter(|store| is_fixed(store) && store.location == load.location)?;
        let stores_it =
            matches!(function[store.inst].args[..], [_, value] if function.ty(value) == function.ty(result));
        let is_private = sites.iter().filter(is_related).count() == 1;
        (stores_it && stores.next().is_none()).then_some(Place { load, store, is_private })
    };
    sites.iter().enumerate().filter_map(place).collect()
}

fn carry(function: &mut Function, nest: &Nest, id: Loop, Place { load, store, is_private }: &Place) {
    let (header, preheader, latch) = (nest.loops[id].header, nest.preheader(id), nest.latch(id));
    let (old, stored) = (function[load.inst].results[0], function[store.inst].args[1]);
    let (data, ty) = (function[load.inst].clone(), function.ty(old));
    let mut b = Builder::at_end(function, preheader);
    b.loc = data.loc;
    let first = b.op(data.op, ty, &data.args);
    let param = function.add_block_param(header, ty);
    function.add_argument(preheader, header, first);
    function.add_argument(latch, header, stored);
    function.replace(old, param);
    function[load.block].insts.retain(|&inst| inst != load.inst);

    let exit = function[latch].terminator.successors().find(|&to| to != header);
    if let Some(exit) = exit.filter(|_| *is_private) {
        function[store.block].insts.retain(|&inst| inst != store.inst);
        let after = super::funnel(function, &[latch], exit);
        function[after].insts.push(store.inst);
    }
}
