//! Small improvements to machine IR between selection and scheduling.

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;
use warpc_sass_isa::{File, Opcode, Register, Unit};

use crate::mir::{Action, BlockId, Effect, Function, Inst, Operand, Reg, Tuple};

#[derive(Clone, Copy)]
enum Definition {
    Inst(BlockId, usize),
    Param(BlockId, usize),
}

/// Removes the instructions and block parameters that nothing needs, and sends unused results to the zero register.
pub fn remove_dead_code(function: &mut Function) {
    let mut definitions = vec![None; function.regs.len()];
    let mut incoming = SecondaryMap::<BlockId, Vec<&[Operand]>>::new();
    let mut pending: Vec<Reg> = Vec::new();
    for (id, block) in function.ordered_blocks() {
        for (index, param) in block.params.iter().enumerate() {
            definitions[param.index()] = Some(Definition::Param(id, index));
        }
        for (index, inst) in block.insts.iter().enumerate() {
            if inst.is_removable() {
                inst.defs().for_each(|reg| definitions[reg.index()] = Some(Definition::Inst(id, index)));
            } else {
                pending.extend(inst.uses());
            }
        }
        pending.extend(block.condition.iter().flat_map(Operand::regs));
        block.edges.iter().for_each(|edge| incoming[edge.block].push(&edge.args));
    }
    let mut is_live = vec![false; function.regs.len()];
    while let Some(reg) = pending.pop() {
        is_live[reg.index()] = true;
        match definitions[reg.index()].take() {
            Some(Definition::Inst(block, index)) => pending.extend(function.blocks[block].insts[index].uses()),
            Some(Definition::Param(block, index)) => {
                pending.extend(incoming[block].iter().flat_map(|args| args[index].regs()))
            }
            None => {}
        }
    }

    let is_live = |reg: &Reg| is_live[reg.index()];
    let kept: Vec<Vec<bool>> =
        function.blocks.values().map(|block| block.params.iter().map(is_live).collect()).collect();
    for block in function.blocks.values_mut() {
        block.params.retain(is_live);
        for edge in &mut block.edges {
            let mut is_kept = kept[edge.block.index()].iter();
            edge.args.retain(|_| is_kept.next() == Some(&true));
        }
        block.insts.retain(|inst| !inst.is_removable() || inst.defs().any(|reg| is_live(&reg)));
        for inst in block.insts.iter_mut().filter(|inst| matches!(inst.action, Action::Machine(_))) {
            // A texture fetch needs all its results, used or not.
            let is_texture = inst.op().is_some_and(|op| op.opcode.is_texture());
            for result in inst.results.iter_mut().filter(|result| !is_texture && !result.regs().iter().any(is_live)) {
                if let Some(&reg) = result.regs().first() {
                    *result = Operand::physical(Register::zero(function.regs[reg].file));
                }
            }
        }
    }
}

/// A `SEL` seen from one of the values that it chooses between.
#[derive(Clone, Copy)]
struct Choice {
    position: usize,
    result: Reg,
    /// When the value is chosen.
    guard: Operand,
    other: Operand,
}

/// Lets a guarded instruction overwrite the other value, in place of a `SEL` between that and its result.
pub fn fold_selections(function: &mut Function) {
    let uses = function.use_counts();
    let mut choices = SecondaryMap::<Reg, Option<(BlockId, Choice)>>::new();
    let mut positions = SecondaryMap::<Reg, Option<(BlockId, usize)>>::new();
    positions.resize(function.regs.len());
    for id in function.layout.clone() {
        if !function.blocks[id].insts.iter().any(|inst| inst.is(Opcode::Sel)) {
            continue;
        }
        let mut insts: Vec<Option<Inst>> =
            std::mem::take(&mut function.blocks[id].insts).into_iter().map(Some).collect();
        for (position, inst) in insts.iter().flatten().enumerate() {
            inst.defs().for_each(|reg| positions[reg] = Some((id, position)));
            if let (true, &[a, b, condition], Some(result)) =
                (inst.is(Opcode::Sel), &inst.sources[..], inst.defs().next())
            {
                for (value, other, guard) in [(a, b, condition), (b, a, condition.negated())] {
                    if let Some(reg) = value.reg().filter(|reg| uses[*reg] == 1) {
                        choices[reg] = Some((id, Choice { position, result, guard, other }));
                    }
                }
            }
        }
        let mut folded = Vec::with_capacity(insts.len());
        for position in 0..insts.len() {
            let Some(mut inst) = insts[position].take() else { continue };
            let is_selection =
                |choice: &Choice| insts[choice.position].as_ref().is_some_and(|inst| inst.is(Opcode::Sel));
            let choice = |reg| {
                choices[reg].filter(|(block, choice)| *block == id && is_selection(choice)).map(|(_, choice)| choice)
            };
            let all: Vec<Choice> = inst.defs().map_while(choice).collect();
            let is_ready = |reg: &Reg| positions[*reg].is_none_or(|(block, at)| block != id || at < position);
            if all.is_empty() || all.len() != inst.defs().count() || inst.otherwise.is_some() {
                folded.push(inst);
            } else if inst.is_guarded()
                && all.iter().all(|choice| choice.guard == inst.guard && choice.other.regs().iter().all(is_ready))
            {
                let in_register = |choice: &Choice| {
                    choice.other.reg().unwrap_or_else(|| {
                        let reg = function.twin(choice.result);
                        folded.push(Inst::copy(File::General, reg.into(), choice.other));
                        reg
                    })
                };
                inst.otherwise = Some(all.iter().map(in_register).collect());
                let mut results = all.iter().map(|choice| choice.result);
                inst.map_defs(|reg| results.next().unwrap_or(reg));
                all.iter().for_each(|choice| insts[choice.position] = None);
                folded.push(inst);
            } else if let &[choice] = &all[..]
                && let Some(other) = choice.other.reg().filter(|&other| updates_in_place(&inst, other))
            {
                inst.map_defs(|_| choice.result);
                insts[choice.position] =
                    Some(Inst { guard: choice.guard, otherwise: Some(Tuple::from_iter([other])), ..inst });
            } else {
                folded.push(inst);
            }
        }
        function.blocks[id].insts = folded;
    }
}

/// Whether `inst` is simple arithmetic on `reg`, which then probably has no later use.
fn updates_in_place(inst: &Inst, reg: Reg) -> bool {
    let is_simple = inst.op().is_some_and(|op| matches!(op.unit(), Unit::Alu | Unit::Float | Unit::Multiply));
    is_simple
        && matches!(inst.effect, Effect::None)
        && !inst.is_guarded()
        && !inst.is(Opcode::Sel)
        && inst.uses().any(|used| used == reg)
}

/// Moves the step of a loop's counter or pointer below the uses of its old value, so that both can share a register.
pub fn sink_steps(function: &mut Function) {
    let mut last_uses = SecondaryMap::<Reg, usize>::new();
    for id in function.layout.clone() {
        let block = &function.blocks[id];
        let passed = block.edges.iter().flat_map(|edge| edge.args.iter().zip(&function.blocks[edge.block].params));
        let steps: FxHashMap<Reg, Reg> = passed.filter_map(|(arg, &param)| Some((arg.reg()?, param))).collect();
        if steps.is_empty() {
            continue;
        }
        steps.values().for_each(|&old| last_uses[old] = 0);
        for (position, inst) in block.insts.iter().enumerate() {
            inst.uses().for_each(|reg| last_uses[reg] = position);
        }
        // Each instruction goes just after the one at its place. What uses a step that has moved must follow it.
        let mut places: Vec<usize> = (0..block.insts.len()).collect();
        let mut delayed = FxHashMap::<Reg, usize>::default();
        let mut is_legal = true;
        for (position, inst) in block.insts.iter().enumerate() {
            let old_use = inst.defs().filter_map(|reg| steps.get(&reg)).map(|&old| last_uses[old]).max();
            let is_step = matches!(inst.effect, Effect::None)
                && inst.op().is_some_and(|op| matches!(op.unit(), Unit::Alu | Unit::Multiply));
            let awaited =
                inst.uses().filter_map(|reg| delayed.get(&reg).copied()).max().filter(|&place| place >= position);
            let inherited = awaited.unwrap_or(position);
            is_legal &= awaited.is_none_or(|place| is_step && place > position);
            places[position] = old_use.filter(|_| is_step).map_or(inherited, |old_use| old_use.max(inherited));
            if places[position] > position {
                delayed.extend(inst.defs().map(|reg| (reg, places[position])));
            }
        }
        if is_legal && !delayed.is_empty() {
            let insts = &mut function.blocks[id].insts;
            let mut placed: Vec<(usize, Inst)> = std::mem::take(insts).into_iter().enumerate().collect();
            placed.sort_by_key(|&(position, _)| (places[position], places[position] > position));
            insts.extend(placed.into_iter().map(|(_, inst)| inst));
        }
    }
}
