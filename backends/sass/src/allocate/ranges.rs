//! Live ranges over the layout. Each instruction has two slots: it reads in the first and writes in the second. So does
//! the end of each block.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::mir::{Action, Function, Inst, Liveness, Reg};

/// Sorted stretches of slots that do not overlap, each from its start up to but not including its end.
#[derive(Clone, Default)]
pub struct Stretches(SmallVec<[(u32, u32); 2]>);

impl Stretches {
    pub fn single(slot: u32) -> Stretches {
        Stretches(SmallVec::from_slice(&[(slot, slot + 1)]))
    }

    pub fn iter(&self) -> impl Iterator<Item = Range<usize>> + '_ {
        self.0.iter().map(|&(start, end)| start as usize..end as usize)
    }

    pub fn overlaps(&self, other: &Stretches) -> bool {
        let (few, many) = if self.0.len() <= other.0.len() { (&self.0, &other.0) } else { (&other.0, &self.0) };
        few.iter().any(|&(start, end)| {
            let next = many.partition_point(|&(_, other_end)| other_end <= start);
            many.get(next).is_some_and(|&(other_start, _)| other_start < end)
        })
    }

    pub fn absorb(&mut self, mut other: Stretches) {
        if other.0.len() > self.0.len() {
            std::mem::swap(self, &mut other);
        }
        for stretch in other.0 {
            let place = self.0.partition_point(|&(start, _)| start < stretch.0);
            match place.checked_sub(1).map(|before| &mut self.0[before]) {
                Some(before) if before.1 == stretch.0 => before.1 = stretch.1,
                _ => self.0.insert(place, stretch),
            }
        }
    }

    /// Adds a stretch before all the others, while the list is still in reverse.
    fn prepend(&mut self, start: u32, end: u32) {
        match self.0.last_mut() {
            Some(next) if next.0 <= end => next.0 = next.0.min(start),
            _ => self.0.push((start, end)),
        }
    }
}

pub struct Ranges {
    pub of: SecondaryMap<Reg, Stretches>,
    pub slots: usize,
    /// The slot in which each call writes.
    pub calls: Vec<usize>,
}

/// Every instruction with its first slot and its block's frequency.
pub fn numbered(function: &Function) -> impl Iterator<Item = (u32, f32, &Inst)> {
    let starts = function.ordered_blocks().scan(0, |next, (_, block)| {
        let start = std::mem::replace(next, *next + 2 * (block.insts.len() as u32 + 1));
        Some((start, block))
    });
    starts.flat_map(|(start, block)| {
        (start..).step_by(2).zip(&block.insts).map(|(slot, inst)| (slot, block.frequency, inst))
    })
}

impl Ranges {
    pub fn new(function: &Function) -> Ranges {
        let liveness = Liveness::new(function);
        let slots: usize = function.ordered_blocks().map(|(_, block)| 2 * (block.insts.len() + 1)).sum();
        let mut ranges = Ranges { of: SecondaryMap::new(), slots, calls: Vec::new() };
        ranges.of.resize(function.regs.len());
        let mut end = slots as u32;
        for (id, block) in function.ordered_blocks().rev() {
            let start = end - 2 * (block.insts.len() as u32 + 1);
            // A use is taken to reach back to the start of the block, until a definition cuts it short.
            liveness.live_out[id].iter().for_each(|&reg| ranges.of[reg].prepend(start, end));
            block.exit_uses().for_each(|reg| ranges.of[reg].prepend(start, end - 1));
            for (index, inst) in block.insts.iter().enumerate().rev() {
                let written = start + 2 * index as u32 + 1;
                for reg in inst.defs() {
                    match ranges.of[reg].0.last_mut() {
                        Some(stretch) if stretch.0 == start => stretch.0 = written,
                        _ => ranges.of[reg].prepend(written, written + 1),
                    }
                }
                inst.uses().for_each(|reg| ranges.of[reg].prepend(start, written));
                ranges.calls.extend(matches!(inst.action, Action::Call(_)).then_some(written as usize));
            }
            end = start;
        }
        ranges.of.values_mut().for_each(|stretches| stretches.0.reverse());
        ranges.calls.reverse();
        ranges
    }

    /// Whether a register holds its value while some call runs.
    pub fn crosses_call(&self, reg: Reg) -> bool {
        self.of[reg].iter().any(|stretch| {
            let next = self.calls.partition_point(|&call| call <= stretch.start);
            self.calls.get(next).is_some_and(|&call| call < stretch.end)
        })
    }
}
