//! Spends the registers that a schedule leaves over on literals that loops would otherwise make again and again.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use warpc_sass_isa::File;

use crate::mir::{Action, Function, Inst, Kind, Operand, Reg};

/// Sets up to `spare` literals once, on entry. The code must be in SSA form.
pub fn hoist(function: &mut Function, spare: usize) {
    let entry = function.layout[0];
    // A register that is part of a tuple, or that goes on to hold something else, needs its move where it is.
    let mut is_tied = SecondaryMap::<Reg, bool>::new();
    for (_, block) in function.ordered_blocks() {
        for inst in &block.insts {
            if !matches!(inst.action, Action::Machine(_)) {
                return;
            }
            let tuples = inst.sources.iter().map(|source| source.regs()).filter(|regs| regs.len() > 1);
            tuples.chain(inst.otherwise.as_deref()).flatten().for_each(|&reg| is_tied[reg] = true);
        }
        block.exit_uses().for_each(|reg| is_tied[reg] = true);
    }
    let number = |inst: &Inst| match (inst.literal()?.kind, inst.defs().next()?) {
        (Kind::Immediate(bits), reg) if !is_tied[reg] => Some((bits, reg)),
        _ => None,
    };

    let mut weights = FxHashMap::<u32, f32>::default();
    for (_, block) in function.ordered_blocks().filter(|(_, block)| block.frequency > 1.0) {
        for (bits, _) in block.insts.iter().filter_map(number) {
            *weights.entry(bits).or_default() += block.frequency;
        }
    }
    let mut busiest: Vec<(u32, f32)> = weights.into_iter().collect();
    busiest.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    busiest.truncate(spare);
    if busiest.is_empty() {
        return;
    }
    let loc = function.loc;
    let homes: Vec<(u32, Reg)> =
        busiest.iter().map(|&(bits, _)| (bits, function.new_reg(File::General, loc))).collect();

    let mut renamed = SecondaryMap::<Reg, Option<Reg>>::new();
    for &id in &function.layout[1..] {
        function.blocks[id].insts.retain(|inst| {
            let Some((bits, reg)) = number(inst) else { return true };
            renamed[reg] = homes.iter().find(|&&(hoisted, _)| hoisted == bits).map(|&(_, home)| home);
            renamed[reg].is_none()
        });
    }
    let insts = function.blocks.values_mut().flat_map(|block| &mut block.insts);
    insts.for_each(|inst| inst.map_uses(|reg| renamed[reg].unwrap_or(reg)));
    let moves = homes.iter().map(|&(bits, home)| Inst::copy(File::General, home.into(), Operand::immediate(bits)));
    function.blocks[entry].insts.splice(0..0, moves);
}
