//! Which registers are live where blocks meet, by walking back from each register's uses (Brandner et al.,
//! "Computing Liveness Sets for SSA-Form Programs"). It also serves code that has left SSA form.

use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;

use super::{BlockId, Function, Reg};

pub struct Liveness {
    /// The registers that a successor needs, apart from the arguments of edges.
    pub live_out: SecondaryMap<BlockId, Vec<Reg>>,
}

impl Liveness {
    pub fn new(function: &Function) -> Liveness {
        let mut predecessors = SecondaryMap::<BlockId, SmallVec<[BlockId; 4]>>::new();
        predecessors.resize(function.blocks.len());
        // Each register with the blocks that define it (false) and those that need it on entry (true).
        let mut mentions: Vec<(Reg, bool, BlockId)> = Vec::with_capacity(2 * function.regs.len());
        let mut defined_in = vec![None; function.regs.len()];
        let mut exposed_in = vec![None; function.regs.len()];
        for (id, block) in function.ordered_blocks() {
            block.edges.iter().for_each(|edge| predecessors[edge.block].push(id));
            let mut mention = |reg: Reg, is_use: bool| {
                if defined_in[reg.index()] != Some(id) {
                    let last = if is_use { &mut exposed_in[reg.index()] } else { &mut defined_in[reg.index()] };
                    if last.replace(id) != Some(id) {
                        mentions.push((reg, is_use, id));
                    }
                }
            };
            block.params.iter().for_each(|&param| mention(param, false));
            for inst in &block.insts {
                inst.uses().for_each(|reg| mention(reg, true));
                inst.defs().for_each(|reg| mention(reg, false));
            }
            block.exit_uses().for_each(|reg| mention(reg, true));
        }
        mentions.retain(|(reg, ..)| exposed_in[reg.index()].is_some());
        mentions.sort_unstable();

        let mut live_out = SecondaryMap::<BlockId, Vec<Reg>>::new();
        let [mut defines, mut is_live_in] = [(); 2].map(|()| SecondaryMap::<BlockId, Option<Reg>>::new());
        let mut pending = Vec::new();
        for (reg, is_use, block) in mentions {
            if !is_use {
                defines[block] = Some(reg);
                continue;
            }
            pending.push(block);
            while let Some(block) = pending.pop() {
                if is_live_in[block].replace(reg) == Some(reg) {
                    continue;
                }
                for &predecessor in &predecessors[block] {
                    if live_out[predecessor].last() != Some(&reg) {
                        live_out[predecessor].push(reg);
                        pending.extend((defines[predecessor] != Some(reg)).then_some(predecessor));
                    }
                }
            }
        }
        Liveness { live_out }
    }
}
