//! Joins registers into bundles, renames them after their places there, and turns the copies that remain into moves.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;
use warpc_sass_isa::{File, Opcode};

use super::Bundle;
use super::lower::Fixed;
use super::ranges::{Ranges, Stretches, numbered};
use crate::mir::{Action, Function, Inst, Operand, Reg, RegData, Tuple};

/// A node of a union-find forest whose edges carry offsets. A root stands for a bundle.
struct Group {
    parent: usize,
    /// Where its first lane lies in its parent.
    offset: usize,
    /// The live ranges of each lane. There are one, two or four.
    lanes: smallvec::SmallVec<[Stretches; 1]>,
    is_fixed: bool,
    /// It holds a value from one trip round a loop to the next, or from one branch to another.
    is_carried: bool,
}

struct Forest {
    groups: Vec<Group>,
    /// Each register's own group.
    homes: SecondaryMap<Reg, usize>,
}

impl Forest {
    fn add(&mut self, lanes: impl Iterator<Item = Stretches>, is_fixed: bool) -> usize {
        let parent = self.groups.len();
        self.groups.push(Group { parent, offset: 0, lanes: lanes.collect(), is_fixed, is_carried: false });
        parent
    }

    fn root(&mut self, group: usize) -> (usize, usize) {
        let (mut root, mut offset) = (group, 0);
        while self.groups[root].parent != root {
            offset += self.groups[root].offset;
            root = self.groups[root].parent;
        }
        let (mut node, mut rest) = (group, offset);
        while node != root {
            let data = &mut self.groups[node];
            (node, rest) =
                (std::mem::replace(&mut data.parent, root), rest - std::mem::replace(&mut data.offset, rest));
        }
        (root, offset)
    }

    /// The bundle and lane of a register.
    fn place(&mut self, reg: Reg) -> (usize, usize) {
        self.root(self.homes[reg])
    }

    /// Makes two places one, if alignment and live ranges allow.
    fn unite(&mut self, a: (usize, usize), b: (usize, usize)) -> bool {
        let ((wide, wide_lane), (narrow, narrow_lane)) =
            if self.groups[a.0].lanes.len() >= self.groups[b.0].lanes.len() { (a, b) } else { (b, a) };
        let (outer, inner) = (&self.groups[wide], &self.groups[narrow]);
        if wide == narrow || outer.is_fixed || inner.is_fixed {
            return a == b;
        }
        let Some(offset) = wide_lane.checked_sub(narrow_lane).filter(|offset| offset % inner.lanes.len() == 0) else {
            return false;
        };
        if inner.lanes.iter().zip(&outer.lanes[offset..]).any(|(mine, theirs)| mine.overlaps(theirs)) {
            return false;
        }
        self.groups[wide].is_carried |= self.groups[narrow].is_carried;
        for (lane, stretches) in (offset..).zip(std::mem::take(&mut self.groups[narrow].lanes)) {
            self.groups[wide].lanes[lane].absorb(stretches);
        }
        (self.groups[narrow].parent, self.groups[narrow].offset) = (wide, offset);
        true
    }

    fn unite_regs(&mut self, a: Reg, b: Reg) -> bool {
        let (a, b) = (self.place(a), self.place(b));
        self.unite(a, b)
    }

    /// Puts a register in a lane of the tuple whose group is `frame`.
    fn seat(&mut self, frame: usize, lane: usize, reg: Reg) -> bool {
        let ((root, offset), place) = (self.root(frame), self.place(reg));
        self.unite((root, offset + lane), place)
    }

    /// Lines up a tuple that is read in `slot`. Words that cannot take their place give way to copies.
    fn line_up(&mut self, function: &mut Function, tuple: &mut [Reg], slot: u32) -> Vec<(Reg, Reg)> {
        let width = tuple.len().next_power_of_two();
        let (root, first) = self.place(tuple[0]);
        let is_wide_enough = self.groups[root].lanes.len() >= width && first % width == 0;
        if self.groups[root].is_fixed
            || (is_wide_enough && (0..).zip(&*tuple).all(|(lane, &reg)| self.place(reg) == (root, first + lane)))
        {
            return Vec::new();
        }
        let original: Tuple = tuple.iter().copied().collect();
        for keeps_originals in [true, false] {
            let frame = self.add((0..width).map(|_| Stretches::default()), false);
            let mut is_lined_up = true;
            for (lane, reg) in tuple.iter_mut().enumerate() {
                if !(keeps_originals && self.seat(frame, lane, *reg)) {
                    *reg = function.twin(*reg);
                    self.homes[*reg] = self.add([Stretches::single(slot)].into_iter(), false);
                    is_lined_up &= self.seat(frame, lane, *reg);
                }
            }
            if is_lined_up {
                break;
            }
        }
        tuple.iter().copied().zip(original.iter().copied()).filter(|(copy, source)| copy != source).collect()
    }
}

/// The instruction's slot, and the copies that its tuples need just before it.
type Repairs = FxHashMap<u32, Vec<(Reg, Reg)>>;

pub fn coalesce(function: &mut Function, fixed: &Fixed) -> Vec<Bundle> {
    let mut ranges = Ranges::new(function);
    let mut forest = Forest { groups: Vec::with_capacity(2 * function.regs.len()), homes: SecondaryMap::new() };
    forest.homes.resize(function.regs.len());
    for reg in function.regs.keys() {
        forest.homes[reg] = forest.add([std::mem::take(&mut ranges.of[reg])].into_iter(), fixed[reg].is_some());
    }
    let repairs = line_up_tuples(function, &mut forest);

    let mut copies: Vec<(f32, Reg, Reg)> = Vec::new();
    for (_, frequency, inst) in numbered(function).filter(|(_, _, inst)| inst.action == Action::Copy) {
        let pairs = inst.defs().zip(&inst.sources).filter(|(_, source)| !source.negate);
        copies.extend(pairs.filter_map(|(result, source)| Some((frequency, result, source.reg()?))));
    }
    copies.sort_by(|a, b| b.0.total_cmp(&a.0));
    for (_, result, source) in copies {
        if forest.unite_regs(result, source) {
            let root = forest.place(result).0;
            forest.groups[root].is_carried = true;
        }
    }
    unite_accumulators(function, &mut forest);
    rename(function, &mut forest, fixed, &repairs)
}

/// An accumulator stays in its register all the way round a loop.
fn unite_accumulators(function: &Function, forest: &mut Forest) {
    use Opcode::{Dfma, Ffma, Hfma2, Hmma, Imma};
    for inst in function.insts() {
        if let Action::Machine(op) = inst.action
            && matches!(op.opcode, Ffma | Dfma | Hfma2 | Hmma | Imma)
            && let Some(result) = inst.defs().next()
            && let Some(&addend) = inst.sources.last().and_then(|source| source.regs().first())
        {
            let (root, _) = forest.place(addend);
            if forest.groups[root].is_carried {
                forest.unite_regs(result, addend);
            }
        }
    }
}

fn line_up_tuples(function: &mut Function, forest: &mut Forest) -> Repairs {
    // Results are new, so they always line up. Sources follow, those of the busiest blocks first.
    let mut order = Vec::new();
    let mut start = 0;
    for (id, block) in function.ordered_blocks() {
        order.push((block.frequency, id, start));
        start += 2 * (block.insts.len() as u32 + 1);
        for tuple in block.insts.iter().flat_map(|inst| &inst.results).map(Operand::regs).filter(|regs| regs.len() > 1)
        {
            let frame = forest.add((0..tuple.len().next_power_of_two()).map(|_| Stretches::default()), false);
            tuple.iter().enumerate().for_each(|(lane, &reg)| _ = forest.seat(frame, lane, reg));
        }
    }
    order.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut repairs = Repairs::default();
    for (_, id, start) in order {
        let mut insts = std::mem::take(&mut function.blocks[id].insts);
        for (slot, inst) in (start..).step_by(2).zip(&mut insts) {
            for source in inst.sources.iter_mut().filter(|source| source.regs().len() > 1) {
                let copies = forest.line_up(function, source.regs_mut(), slot);
                if !copies.is_empty() {
                    repairs.entry(slot).or_default().extend(copies);
                }
            }
        }
        function.blocks[id].insts = insts;
    }
    repairs
}

/// Gives each lane of each bundle one new register, when the code first mentions it.
struct Names<'a> {
    forest: &'a mut Forest,
    fixed: &'a Fixed,
    old_regs: PrimaryMap<Reg, RegData>,
    names: Vec<Option<Reg>>,
    bundle_of_root: Vec<Option<usize>>,
    bundles: Vec<Bundle>,
}

impl Names<'_> {
    fn of(&mut self, function: &mut Function, reg: Reg) -> Reg {
        *self.names[reg.index()].get_or_insert_with(|| {
            let (root, lane) = self.forest.place(reg);
            let bundle = *self.bundle_of_root[root].get_or_insert_with(|| {
                let data = self.old_regs[reg];
                let regs = self.forest.groups[root].lanes.iter().map(|_| function.regs.push(data)).collect();
                self.bundles.push(Bundle { regs, file: data.file, fixed: self.fixed[reg], is_temporary: false });
                self.bundles.len() - 1
            });
            self.bundles[bundle].regs[lane]
        })
    }

    fn apply(&mut self, function: &mut Function, inst: &mut Inst) {
        inst.map_uses(|reg| self.of(function, reg));
        inst.map_defs(|reg| self.of(function, reg));
    }
}

fn rename(function: &mut Function, forest: &mut Forest, fixed: &Fixed, repairs: &Repairs) -> Vec<Bundle> {
    let old_regs = std::mem::take(&mut function.regs);
    let mut names = Names {
        names: vec![None; old_regs.len()],
        bundle_of_root: vec![None; forest.groups.len()],
        bundles: Vec::with_capacity(old_regs.len()),
        forest,
        fixed,
        old_regs,
    };
    let mut cycle_breakers = Vec::new();
    let mut slot = 0;
    for id in function.layout.clone() {
        // Instructions are large, so those before the first move stay where they are.
        let mut insts = std::mem::take(&mut function.blocks[id].insts);
        let mut kept = 0;
        while let Some(inst) = insts.get_mut(kept).filter(|inst| inst.action != Action::Copy)
            && !repairs.contains_key(&slot)
        {
            names.apply(function, inst);
            (kept, slot) = (kept + 1, slot + 2);
        }
        for mut inst in insts.split_off(kept) {
            for &(copy, source) in repairs.get(&slot).into_iter().flatten() {
                let [copy, source] = [copy, source].map(|reg| names.of(function, reg).into());
                insts.push(Inst::copy(File::General, copy, source));
            }
            names.apply(function, &mut inst);
            if inst.action == Action::Copy {
                // An empty copy marks the place for the checker.
                insts.extend(
                    inst.origin.map(|origin| Inst { origin: Some(origin), ..Inst::new(Action::Copy, &[], &[]) }),
                );
                sequence(function, &inst, &mut insts, &mut cycle_breakers);
            } else {
                insts.push(inst);
            }
            slot += 2;
        }
        slot += 2;
        function.blocks[id].insts = insts;
    }
    let Names { names, mut bundles, .. } = names;
    for block in function.blocks.values_mut() {
        block.map_exit_uses(|reg| names[reg.index()].unwrap_or(reg));
    }
    let single =
        |reg: Reg| Bundle { regs: Tuple::from_iter([reg]), file: function.file(reg), fixed: None, is_temporary: false };
    bundles.extend(cycle_breakers.into_iter().map(single));
    bundles
}

/// Orders the moves of a parallel copy so that none overwrites what another still needs.
fn sequence(function: &mut Function, copy: &Inst, out: &mut Vec<Inst>, cycle_breakers: &mut Vec<Reg>) {
    let moves: Vec<(Reg, Operand)> =
        copy.defs().zip(copy.sources.iter().copied()).filter(|&(to, from)| from != to.into()).collect();
    let mut pending: FxHashMap<Reg, Operand> = moves.iter().copied().collect();
    let mut readers = FxHashMap::<Reg, u32>::default();
    moves.iter().filter_map(|(_, from)| from.reg()).for_each(|from| *readers.entry(from).or_default() += 1);
    // The first pass takes every chain from its free end. What remains for the second is cycles.
    for breaks_cycles in [false, true] {
        for &(first, _) in &moves {
            let mut saved = None;
            if pending.contains_key(&first) && breaks_cycles {
                let spare = function.twin(first);
                out.push(Inst::copy(function.file(first), spare.into(), first.into()));
                cycle_breakers.push(spare);
                readers.remove(&first);
                saved = Some(spare);
            }
            let mut next = Some(first);
            while let Some(to) = next.filter(|to| readers.get(to).is_none_or(|&count| count == 0))
                && let Some(mut from) = pending.remove(&to)
            {
                next = from.reg();
                next.and_then(|from| readers.get_mut(&from)).into_iter().for_each(|count| *count -= 1);
                if let Some(spare) = saved.filter(|_| next == Some(first)) {
                    from.kind = Operand::from(spare).kind;
                }
                out.push(Inst::copy(function.file(to), to.into(), from));
            }
        }
    }
}
