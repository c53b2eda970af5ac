//! Spilling. A spilled bundle is stored after each write and loaded before each read. A predicate goes to a general
//! register instead, and a literal is simply made again.

use cranelift_entity::SecondaryMap;
use warpc_sass_isa::{File, Op, Opcode};

use super::ranges::{Ranges, numbered};
use super::{Allocation, Bundle, Spill};
use crate::mir::{Function, Inst, Operand, Reg, Tuple};
use crate::target::STACK_POINTER;

/// Registers that stay free for the reloads of one instruction.
const RELOAD_ROOM: i32 = 3;
/// Making a literal again costs this much of a load.
const LITERAL_COST: f32 = 0.2;

/// How many registers of a file are in use in each slot.
pub fn demand(bundles: &[Bundle], ranges: &Ranges, file: File) -> Vec<i32> {
    let mut changes = vec![0; ranges.slots + 1];
    changes[0] = i32::from(file == File::General);
    let regs = bundles.iter().filter(|bundle| bundle.file == file).flat_map(|bundle| bundle.regs.iter());
    for stretch in regs.flat_map(|&reg| ranges.of[reg].iter()) {
        changes[stretch.start] += 1;
        changes[stretch.end] -= 1;
    }
    for slot in 1..changes.len() {
        changes[slot] += changes[slot - 1];
    }
    changes
}

/// The registers whose only write is a literal.
fn literals(function: &Function) -> SecondaryMap<Reg, Option<Operand>> {
    let (mut literals, mut is_written) = (SecondaryMap::new(), SecondaryMap::<Reg, bool>::new());
    for inst in function.insts() {
        for reg in inst.defs() {
            literals[reg] = inst.literal().filter(|_| !is_written[reg]);
            is_written[reg] = true;
        }
    }
    literals
}

/// The bundles to spill so that `count` registers suffice. `failed` found no place although there seemed to be room.
pub fn choose(
    function: &Function,
    bundles: &[Bundle],
    ranges: &Ranges,
    file: File,
    count: u32,
    failed: &[usize],
) -> Vec<usize> {
    let is_spillable = |bundle: &Bundle| bundle.file == file && bundle.fixed.is_none() && !bundle.is_temporary;
    let stretches = |&Bundle { regs, .. }: &Bundle| (0..regs.len()).flat_map(move |lane| ranges.of[regs[lane]].iter());
    let mut demand = demand(bundles, ranges, file);
    let mut limit = count as i32 - if file == File::General { RELOAD_ROOM } else { 1 };
    if !failed.is_empty() {
        let mut victims: Vec<usize> = failed.iter().copied().filter(|&index| is_spillable(&bundles[index])).collect();
        victims.retain(|&index| bundles[index].regs.iter().any(|&reg| ranges.crosses_call(reg)));
        if !victims.is_empty() {
            return victims;
        }
        // The free registers are too scattered. Make more room, but only where the failed bundles live.
        let mut is_tight = vec![false; demand.len()];
        failed.iter().flat_map(|&index| stretches(&bundles[index])).for_each(|stretch| is_tight[stretch].fill(true));
        demand.iter_mut().zip(is_tight).filter(|(_, is_tight)| !is_tight).for_each(|(demand, _)| *demand = 0);
        limit = limit.min(demand.iter().max().map_or(0, |most| most - 2));
    }

    let (literals, mut weights) = (literals(function), SecondaryMap::<Reg, f32>::new());
    for (_, frequency, inst) in numbered(function) {
        for reg in inst.uses().chain(inst.defs()) {
            weights[reg] += frequency * if literals[reg].is_some() { LITERAL_COST } else { 1.0 };
        }
    }
    let cost = |index: usize| {
        let crowded: usize = stretches(&bundles[index]).map(|stretch| stretch.len().saturating_sub(2)).sum();
        (bundles[index].regs.iter().map(|&reg| weights[reg]).sum::<f32>() / (crowded as f32 + 0.01), index)
    };
    let mut candidates: Vec<(f32, usize)> =
        (0..bundles.len()).filter(|&index| is_spillable(&bundles[index])).map(cost).collect();
    candidates.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut victims = Vec::new();
    for (_, index) in candidates {
        if stretches(&bundles[index]).any(|stretch| demand[stretch].iter().any(|&demand| demand > limit)) {
            stretches(&bundles[index]).for_each(|stretch| demand[stretch].iter_mut().for_each(|demand| *demand -= 1));
            victims.push(index);
        }
    }
    victims
}

/// Where a spilled register's value lives.
#[derive(Clone, Copy)]
enum Home {
    Stack(u32),
    Literal(Operand),
    /// Zero for false.
    General(Reg),
}

struct Rewriter<'a> {
    function: &'a mut Function,
    bundles: &'a mut Vec<Bundle>,
    allocation: &'a mut Allocation,
    homes: SecondaryMap<Reg, Option<Home>>,
}

pub fn rewrite(
    function: &mut Function,
    bundles: &mut Vec<Bundle>,
    ranges: &Ranges,
    victims: &[usize],
    allocation: &mut Allocation,
) {
    let literals = literals(function);
    let mut rewriter = Rewriter { function, bundles, allocation, homes: SecondaryMap::new() };
    for &victim in victims {
        let Bundle { regs, file, .. } = rewriter.bundles[victim];
        let (bytes, loc) = (4 * regs.len() as u32, rewriter.function.regs[regs[0]].loc);
        if file == File::Predicate {
            let word = rewriter.new_bundle(File::General, regs[0], 1, false)[0];
            rewriter.homes[regs[0]] = Some(Home::General(word));
        } else if regs.iter().all(|&reg| literals[reg].is_some()) {
            regs.iter().for_each(|&reg| rewriter.homes[reg] = literals[reg].map(Home::Literal));
        } else {
            let offset = rewriter.function.reserve(bytes, bytes);
            for (lane, &reg) in (0..).zip(regs.iter()) {
                rewriter.homes[reg] = Some(Home::Stack(offset + 4 * lane));
            }
            rewriter.allocation.spills.push(Spill {
                loc,
                bytes,
                crosses_call: regs.iter().any(|&reg| ranges.crosses_call(reg)),
            });
        }
    }
    for id in rewriter.function.layout.clone() {
        let mut insts = Vec::new();
        for inst in std::mem::take(&mut rewriter.function.blocks[id].insts) {
            rewriter.rewrite_inst(inst, &mut insts);
        }
        let mut condition = rewriter.function.blocks[id].condition;
        condition.iter_mut().for_each(|condition| rewriter.reload(condition, &mut insts));
        let block = &mut rewriter.function.blocks[id];
        (block.insts, block.condition) = (insts, condition);
    }
}

fn sized(opcode: Opcode, words: usize) -> Op {
    opcode.with(["", "64", "128", "128"][words - 1])
}

impl Rewriter<'_> {
    fn new_bundle(&mut self, file: File, like: Reg, words: usize, is_temporary: bool) -> Tuple {
        let loc = self.function.regs[like].loc;
        let regs: Tuple = (0..words.next_power_of_two()).map(|_| self.function.new_reg(file, loc)).collect();
        self.bundles.push(Bundle { regs, file, fixed: None, is_temporary });
        regs
    }

    /// Gives a spilled operand registers of its own. Returns its home, its old registers, and the whole new bundle.
    fn replace(&mut self, operand: &mut Operand) -> Option<(Home, Tuple, Tuple)> {
        let old: Tuple = operand.regs().iter().copied().collect();
        let home = self.homes[*old.first()?]?;
        let new = self.new_bundle(self.function.file(old[0]), old[0], old.len(), true);
        operand.regs_mut().copy_from_slice(&new[..old.len()]);
        Some((home, old, new))
    }

    fn reload(&mut self, operand: &mut Operand, out: &mut Vec<Inst>) {
        match self.replace(operand) {
            Some((Home::Stack(offset), _, new)) => {
                let address = [Operand::physical(STACK_POINTER), Operand::immediate(offset)];
                out.push(Inst::machine(sized(Opcode::Ldl, new.len()), &[new.into()], &address));
                self.allocation.loaded_bytes += 4 * new.len() as u32;
            }
            Some((Home::Literal(_), old, new)) => {
                for (&old, &new) in old.iter().zip(new.iter()) {
                    if let Some(Home::Literal(literal)) = self.homes[old] {
                        out.push(Inst::copy(File::General, new.into(), literal));
                    }
                }
            }
            Some((Home::General(word), _, new)) => {
                out.push(Inst::machine(Opcode::Isetp.with("NE"), &[new.into()], &[word.into(), Operand::ZERO]));
            }
            None => {}
        }
    }

    fn rewrite_inst(&mut self, mut inst: Inst, out: &mut Vec<Inst>) {
        let mut reloaded: Vec<(Operand, Operand)> = Vec::new();
        for operand in inst.sources.iter_mut().chain([&mut inst.guard]) {
            let old = operand.plain();
            match reloaded.iter().find(|(known, _)| *known == old) {
                Some((_, new)) => operand.kind = new.kind,
                None => {
                    self.reload(operand, out);
                    reloaded.push((old, *operand));
                }
            }
        }
        let mut stores = Vec::new();
        for result in &mut inst.results {
            let Some((home, old, new)) = self.replace(result) else { continue };
            // The store has the instruction's guard, so memory keeps the old value by itself.
            inst.otherwise = inst.otherwise.filter(|kept| *kept != old);
            stores.extend(match home {
                Home::Stack(offset) => {
                    self.allocation.stored_bytes += 4 * new.len() as u32;
                    let sources = [Operand::physical(STACK_POINTER), Operand::immediate(offset), new.into()];
                    Some(Inst::machine(sized(Opcode::Stl, new.len()), &[], &sources))
                }
                Home::General(word) => {
                    let sources = [Operand::ZERO, Operand::immediate(1), Operand::from(new).negated()];
                    Some(Inst::machine(Opcode::Sel, &[word.into()], &sources))
                }
                Home::Literal(_) => return,
            });
        }
        let guard = inst.guard;
        out.push(inst);
        out.extend(stores.into_iter().map(|store| Inst { guard, ..store }));
    }
}
