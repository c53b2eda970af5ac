//! Turns block parameters, calling conventions and guarded updates into copies.

use cranelift_entity::SecondaryMap;
use smallvec::smallvec;
use warpc_sass_isa::{Arch, File};

use crate::mir::{Action, Block, Edge, Function, Inst, Operand, Reg, Tuple};
use crate::target::{
    CALL_TARGET, COLLECTIVE_MASK, COLLECTIVE_RESULT, COLLECTIVE_SCRATCH, FIRST_ARGUMENT, RETURN_ADDRESS,
};

/// The registers that must be in one particular place.
pub type Fixed = SecondaryMap<Reg, Option<u8>>;

/// A pair, where a collective operation is a call.
const COLLECTIVE_RETURN_ADDRESS: u8 = 8;

pub fn lower(function: &mut Function) -> Fixed {
    let has_collectives = function.insts().any(|inst| matches!(inst.action, Action::Collective { .. }));
    let use_counts = has_collectives.then(|| function.use_counts());
    let mut lowering = Lowering { function, fixed: Fixed::new(), use_counts };
    let mut layout = Vec::new();
    for id in lowering.function.layout.clone() {
        // Instructions are large, so those before the first that needs copies stay where they are.
        let mut insts = std::mem::take(&mut lowering.function.blocks[id].insts);
        let is_plain = |inst: &&Inst| matches!(inst.action, Action::Machine(_)) && inst.otherwise.is_none();
        for inst in insts.split_off(insts.iter().take_while(is_plain).count()) {
            lowering.lower_inst(inst, &mut insts);
        }
        layout.push(id);
        let blocks = &mut lowering.function.blocks;
        for index in 0..blocks[id].edges.len() {
            let (args, target) = (std::mem::take(&mut blocks[id].edges[index].args), blocks[id].edges[index].block);
            if args.is_empty() {
                continue;
            }
            let params: Vec<Operand> = blocks[target].params.iter().map(|&param| param.into()).collect();
            let copy = Inst::new(Action::Copy, &params, &args);
            if blocks[id].edges.len() == 1 {
                insts.push(copy);
                continue;
            }
            let frequency = blocks[id].frequency.min(blocks[target].frequency);
            let edges = smallvec![Edge { block: target, args: Vec::new(), breaks: 0 }];
            let between = blocks.push(Block { insts: vec![copy], edges, frequency, ..Block::default() });
            blocks[id].edges[index].block = between;
            layout.push(between);
        }
        blocks[id].insts = insts;
    }
    lowering.function.blocks.values_mut().for_each(|block| block.params.clear());
    lowering.function.layout = layout;
    lowering.fixed
}

struct Lowering<'a> {
    function: &'a mut Function,
    fixed: Fixed,
    /// Known where there are collective operations, which keep even the results that nothing uses.
    use_counts: Option<SecondaryMap<Reg, u32>>,
}

impl Lowering<'_> {
    fn lower_inst(&mut self, mut inst: Inst, out: &mut Vec<Inst>) {
        if let Some(old) = inst.otherwise {
            let new: Tuple = inst.defs().collect();
            let operands = |tuple: Tuple| tuple.iter().map(|&reg| reg.into()).collect::<Vec<Operand>>();
            out.push(Inst::new(Action::Copy, &operands(new), &operands(old)));
            // If the old value is also a source, its copy serves, and the two need not be live together.
            for source in inst.sources.iter_mut().filter(|source| source.regs() == &old[..]) {
                source.kind = Operand::from(new).kind;
            }
            inst.otherwise = Some(new);
        }
        let (mut before, mut after) = (Inst::new(Action::Copy, &[], &[]), Inst::new(Action::Copy, &[], &[]));
        let (action, count) = (inst.action, inst.sources.len());
        let has_slow_path = matches!(action, Action::Collective { .. }) && self.function.arch >= Arch::Sm90;
        for (index, source) in inst.sources.iter_mut().enumerate() {
            let place = match action {
                Action::Call(_) if index == 0 => Some(CALL_TARGET).filter(|_| *source != Operand::ZERO),
                Action::Return if index == 0 => Some(RETURN_ADDRESS),
                Action::Call(_) | Action::Return => Some(FIRST_ARGUMENT + index as u8 - 1),
                Action::Collective { is_whole_warp: true, .. } if index == count - 1 && has_slow_path => None,
                Action::Collective { .. } if index == count - 1 => Some(COLLECTIVE_MASK),
                Action::Collective { op, .. } => {
                    op.row().sources[index].file(false).map(|_| FIRST_ARGUMENT + index as u8)
                }
                _ => None,
            };
            if let Some(place) = place {
                let words = words_of(*source);
                *source = self.pinned(&words, place);
                before.results.extend(words_of(*source));
                before.sources.extend(words);
            }
        }
        for (index, result) in inst.results.iter_mut().enumerate() {
            let place = match action {
                Action::Enter if index == 0 => RETURN_ADDRESS,
                Action::Enter => FIRST_ARGUMENT + index as u8 - 1,
                Action::Call(_) => FIRST_ARGUMENT + index as u8,
                Action::Collective { .. } if result.regs().len() == 2 => COLLECTIVE_RETURN_ADDRESS,
                Action::Collective { .. } => COLLECTIVE_RESULT,
                _ => break,
            };
            let words = words_of(*result);
            *result = self.pinned(&words, place);
            let is_unused =
                |counts: &SecondaryMap<Reg, u32>| words.iter().flat_map(Operand::regs).all(|&reg| counts[reg] == 0);
            if !self.use_counts.as_ref().is_some_and(is_unused) {
                after.sources.extend(words_of(*result));
                after.results.extend(words);
            }
        }
        for register in COLLECTIVE_SCRATCH.into_iter().filter(|_| has_slow_path) {
            let reg = self.function.new_reg(register.file, warpc_ir::Loc::NONE);
            self.fixed[reg] = Some(register.index);
            inst.results.insert(0, reg.into());
        }
        out.extend(Some(before).filter(|copy| !copy.results.is_empty()));
        out.push(inst);
        out.extend(Some(after).filter(|copy| !copy.results.is_empty()));
    }

    /// New registers like `words`, fixed at `place` and onwards.
    fn pinned(&mut self, words: &[Operand], place: u8) -> Operand {
        let pin = |(word, place): (&Operand, u8)| {
            let reg = match word.reg() {
                Some(reg) => self.function.twin(reg),
                None if word.plain() == Operand::TRUE => self.function.new_reg(File::Predicate, warpc_ir::Loc::NONE),
                None => self.function.new_reg(File::General, warpc_ir::Loc::NONE),
            };
            self.fixed[reg] = Some(place);
            reg
        };
        words.iter().zip(place..).map(pin).collect::<Tuple>().into()
    }
}

fn words_of(operand: Operand) -> Vec<Operand> {
    match operand.regs() {
        [] | [_] => vec![operand],
        regs => regs.iter().map(|&reg| reg.into()).collect(),
    }
}
