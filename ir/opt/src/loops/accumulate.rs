//! Keeps in a register what a loop loads from and stores to one place, as in `c[i] += a[k] * b[k]`.
//!
//! The loads go, and so does the store if nothing else in the loop could read the place.

use warpc_ir::analysis::{Aliases, Location, Loop};
use warpc_ir::*;

use super::Nest;
use crate::Context;

/// Each place holds registers for the whole loop.
const MAX_PLACES: usize = 16;
const MAX_ACCESSES: usize = 256;

pub fn run(function: &mut Function, context: Context) -> bool {
    let Some(nest) = Nest::new(function) else { return false };
    let aliases = Aliases::new(context.module, function, &nest.cfg);
    let mut changed = false;
    // In a loop of one block, every access happens in every iteration, and there is one way out.
    for id in nest.loops.inner_first().filter(|&id| nest.loops[id].blocks.len() == 1) {
        for place in places(function, &nest, &aliases, id).into_iter().take(MAX_PLACES) {
            carry(function, &nest, id, &place);
            changed = true;
        }
    }
    function.resolve_aliases();
    changed
}

/// A place that each iteration loads and then stores.
struct Place {
    load: Inst,
    store: Inst,
    /// Nothing else in the loop may read it.
    is_private: bool,
}

fn places(function: &Function, nest: &Nest, aliases: &Aliases, id: Loop) -> Vec<Place> {
    let with_effects =
        function[nest.loops[id].header].insts.iter().filter(|&&inst| function[inst].op.effect() != Effect::Pure);
    let simple = |&inst: &Inst| {
        let is_simple = matches!(function[inst].op, Op::Load(access) | Op::Store(access) if access.is_simple());
        Some((inst, aliases.location(function, &function[inst]).filter(|_| is_simple)?))
    };
    let accesses: Vec<(Inst, Location)> = with_effects.map(simple).collect::<Option<_>>().unwrap_or_default();
    let is_store = |inst: Inst| matches!(function[inst].op, Op::Store(_));
    let place = |&(load, location): &(Inst, Location)| {
        let &[result] = &function[load].results[..] else { return None };
        let mut related = accesses.iter().filter(|&&(other, at)| other != load && aliases.may_alias(location, at));
        let is_private = related.clone().count() == 1;
        let &(store, at) = related.find(|&&(other, _)| is_store(other))?;
        let position = |inst: Inst| accesses.iter().position(|&(other, _)| other == inst);
        let is_sole_write = !related.any(|&(other, _)| is_store(other)) && position(load) < position(store);
        let stores_it = at == location
            && matches!(function[store].args[..], [_, value] if function.ty(value) == function.ty(result));
        let is_fixed = [load, store].iter().all(|&inst| nest.is_invariant(id, function[inst].args[0]));
        (is_sole_write && stores_it && is_fixed).then_some(Place { load, store, is_private })
    };
    accesses.iter().filter(|_| accesses.len() <= MAX_ACCESSES).filter_map(place).collect()
}

fn carry(function: &mut Function, nest: &Nest, id: Loop, place: &Place) {
    let (body, preheader) = (nest.loops[id].header, nest.preheader(id));
    let (old, stored) = (function[place.load].results[0], function[place.store].args[1]);
    let (data, ty) = (function[place.load].clone(), function.ty(old));
    let mut b = Builder::at_end(function, preheader);
    b.loc = data.loc;
    let first = b.op(data.op, ty, &data.args);
    let param = function.add_block_param(body, ty);
    function.add_argument(preheader, body, first);
    function.add_argument(body, body, stored);
    function.replace(old, param);

    let exit = function[body].terminator.successors().find(|&to| to != body).filter(|_| place.is_private);
    function[body].insts.retain(|&inst| inst != place.load && (inst != place.store || exit.is_none()));
    if let Some(exit) = exit {
        let after = super::funnel(function, &[body], exit);
        function[after].insts.push(place.store);
    }
}
