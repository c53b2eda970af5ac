//! Gives each bundle of one register file a place, widest first and otherwise in order of appearance.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;
use warpc_sass_isa::{File, Opcode, Unit};

use super::Bundle;
use super::ranges::{Ranges, numbered};
use super::timeline::{Set, Timeline};
use crate::mir::{Function, Inst, Reg};
use crate::target::{CALLER_SAVED, STACK_POINTER};

pub type Places = SecondaryMap<Reg, Option<u8>>;

/// For how many slots a queued instruction may not have read its sources. Overwriting one then means waiting.
const READ_DELAY: usize = 48;
/// How often the bundles that found no place are moved to the front for another try.
const RETRIES: usize = 3;
const EVEN: u64 = 0x5555_5555_5555_5555;

/// What a register would like.
#[derive(Clone, Default)]
struct Wishes {
    /// The registers that it is copied to or from.
    partners: SmallVec<[Reg; 2]>,
    /// The registers that are fetched together with it, and the cost of sharing a bank with each.
    rivals: SmallVec<[(Reg, f32); 2]>,
    /// The slots in which queued instructions read it.
    late_reads: SmallVec<[u32; 2]>,
}

pub struct Assigner<'a> {
    bundles: &'a [Bundle],
    ranges: &'a Ranges,
    file: File,
    order: Vec<usize>,
    wishes: SecondaryMap<Reg, Wishes>,
    /// For each slot, the registers that hold a value, and those that a queued instruction is to read.
    busy: Timeline,
    late_reads: Timeline,
    /// The function must save and restore the registers that calls preserve, if it uses them.
    is_callee: bool,
}

impl<'a> Assigner<'a> {
    pub fn new(function: &Function, bundles: &'a [Bundle], ranges: &'a Ranges, file: File) -> Assigner<'a> {
        let rank = |index: usize| {
            let bundle = &bundles[index];
            let start = bundle
                .regs
                .iter()
                .filter_map(|&reg| ranges.of[reg].iter().next())
                .map(|stretch| stretch.start)
                .min()?;
            let is_free_to_choose = !bundle.regs.iter().any(|&reg| ranges.crosses_call(reg));
            Some((bundle.fixed.is_none(), std::cmp::Reverse(bundle.regs.len()), is_free_to_choose, start, index))
        };
        let mut order: Vec<_> =
            (0..bundles.len()).filter(|&index| bundles[index].file == file).filter_map(rank).collect();
        order.sort_unstable();
        let order = order.into_iter().map(|rank| rank.4).collect();
        let wishes = if file == File::General { find_wishes(function) } else { SecondaryMap::new() };
        Assigner {
            bundles,
            ranges,
            file,
            order,
            wishes,
            busy: Timeline::default(),
            late_reads: Timeline::default(),
            is_callee: !function.is_kernel,
        }
    }

    /// Uses the first of `counts` registers that suffices. Otherwise gives the bundles that found no place.
    pub fn run(mut self, counts: &[u32], places: &mut Places) -> Result<(), Vec<usize>> {
        if self.order.is_empty() {
            return Ok(());
        }
        let demand = super::spill::demand(self.bundles, self.ranges, self.file).into_iter().max().unwrap_or(0);
        let mut failed = Vec::new();
        for &count in counts.iter().filter(|&&count| count as i32 >= demand) {
            for attempt in 0..=RETRIES + 1 {
                // The second attempt packs as tightly as it can.
                let is_choosy = attempt != 1 && attempt <= RETRIES;
                failed = self.attempt(count, is_choosy, places);
                if failed.is_empty() {
                    if !is_choosy && self.file == File::General {
                        self.loosen(count, places);
                    }
                    return Ok(());
                }
                if attempt > 0 {
                    self.order.sort_by_key(|index| {
                        (self.bundles[*index].fixed.is_none(), failed.binary_search(index).is_err())
                    });
                }
            }
        }
        Err(failed)
    }

    fn attempt(&mut self, count: u32, is_choosy: bool, places: &mut Places) -> Vec<usize> {
        self.busy = Timeline::new(self.ranges.slots, count);
        self.late_reads = Timeline::new(self.ranges.slots, if self.file == File::General { count } else { 0 });
        let usable = self.usable(count);
        let clobbered = if self.file == File::General { Set([CALLER_SAVED, 0, 0, 0]) } else { usable };
        self.ranges.calls.iter().for_each(|&slot| self.busy.add(slot..slot + 1, clobbered));
        self.order.iter().flat_map(|&index| self.bundles[index].regs.iter()).for_each(|&reg| places[reg] = None);
        let mut failed = Vec::new();
        for position in 0..self.order.len() {
            let bundle = &self.bundles[self.order[position]];
            match bundle.fixed.or_else(|| self.choose(bundle, usable, is_choosy, places)) {
                Some(first) => self.occupy(bundle, first, places),
                None => failed.push(self.order[position]),
            }
        }
        failed.sort_unstable();
        failed
    }

    fn usable(&self, count: u32) -> Set {
        let reserved = if self.file == File::General { Set::single(STACK_POINTER.index) } else { Set::default() };
        Set::below(count).avoiding(reserved, 0)
    }

    /// Lets each bundle of a tight packing choose again. None can fail, since its old place stays free for it.
    fn loosen(&mut self, count: u32, places: &mut Places) {
        self.late_reads = Timeline::new(self.ranges.slots, count);
        for position in 0..self.order.len() {
            let bundle = &self.bundles[self.order[position]];
            let Some(old) = places[bundle.regs[0]].filter(|_| bundle.fixed.is_none()) else { continue };
            for (place, &reg) in (old..).zip(bundle.regs.iter()) {
                self.ranges.of[reg].iter().for_each(|stretch| self.busy.remove(stretch, Set::single(place)));
            }
            let first = self.choose(bundle, self.usable(count), true, places).unwrap_or(old);
            self.occupy(bundle, first, places);
        }
    }

    fn choose(&self, bundle: &Bundle, usable: Set, is_choosy: bool, places: &Places) -> Option<u8> {
        let aligned = [u64::MAX, EVEN, 0, 0x1111_1111_1111_1111][bundle.regs.len() - 1];
        let mut free = Set([aligned; 4]);
        for (lane, &reg) in bundle.regs.iter().enumerate() {
            free = free.avoiding(usable.complement(), lane);
            for stretch in self.ranges.of[reg].iter() {
                free = free.avoiding(self.busy.during(stretch), lane);
            }
        }
        for (lane, &reg) in (0..).zip(bundle.regs.iter()) {
            let mut partners =
                self.wishes[reg].partners.iter().filter_map(|&partner| places[partner]?.checked_sub(lane));
            if let Some(first) = partners.find(|&first| free.contains(first)) {
                return Some(first);
            }
        }
        if !is_choosy || self.file != File::General {
            return free.first();
        }
        if self.is_callee {
            free = free.preferring(Set([CALLER_SAVED, 0, 0, 0]));
        }
        if let [reg] = bundle.regs[..] {
            let rivals = self.wishes[reg].rivals.iter().filter_map(|&(rival, cost)| Some((places[rival]?, cost)));
            let even_excess: f32 = rivals.map(|(place, cost)| if place % 2 == 0 { cost } else { -cost }).sum();
            if even_excess != 0.0 {
                free = free.preferring(Set([if even_excess > 0.0 { !EVEN } else { EVEN }; 4]));
            }
        }
        // If no place avoids every wait, one that avoids the longest is next best.
        let calm = |delay| self.calm_places(bundle, free, delay).first();
        calm(READ_DELAY).or_else(|| calm(READ_DELAY / 4)).or(free.first())
    }

    /// The places where nothing is overwritten within `delay` slots of a queued read.
    fn calm_places(&self, bundle: &Bundle, mut calm: Set, delay: usize) -> Set {
        for (lane, &reg) in bundle.regs.iter().enumerate() {
            for stretch in self.ranges.of[reg].iter() {
                calm = calm.avoiding(
                    self.late_reads.during(stretch.start.saturating_sub(delay)..stretch.start.saturating_sub(1)),
                    lane,
                );
            }
            for &slot in &self.wishes[reg].late_reads {
                let after = slot as usize + 2..(slot as usize + delay).min(self.ranges.slots);
                calm = calm.avoiding(self.busy.during(after), lane);
            }
        }
        calm
    }

    fn occupy(&mut self, bundle: &Bundle, first: u8, places: &mut Places) {
        for (lane, &reg) in (0..).zip(bundle.regs.iter()) {
            let place = first + lane;
            places[reg] = Some(place);
            for stretch in self.ranges.of[reg].iter() {
                self.busy.add(stretch, Set::single(place));
            }
            for &slot in &self.wishes[reg].late_reads {
                self.late_reads.add(slot as usize..slot as usize + 1, Set::single(place));
            }
        }
    }
}

fn find_wishes(function: &Function) -> SecondaryMap<Reg, Wishes> {
    let mut wishes = SecondaryMap::<Reg, Wishes>::new();
    wishes.resize(function.regs.len());
    let mut previous: Option<&Inst> = None;
    for (slot, frequency, inst) in numbered(function) {
        let Some(op) = inst.op() else { continue };
        if let (Opcode::Mov, Some(to), Some(from)) = (op.opcode, inst.defs().next(), inst.uses().next()) {
            wishes[to].partners.push(from);
            wishes[from].partners.push(to);
        } else if op.unit().has_variable_latency() {
            inst.uses().for_each(|reg| wishes[reg].late_reads.push(slot));
        } else if matches!(op.unit(), Unit::Float | Unit::Alu | Unit::Multiply) {
            // What the previous instruction read in the same place comes from the operand cache.
            let is_cached =
                |index: usize| previous.and_then(|previous| previous.sources.get(index)) == inst.sources.get(index);
            let fetched: SmallVec<[Reg; 3]> =
                (0..3).filter(|&index| !is_cached(index)).filter_map(|index| inst.sources.get(index)?.reg()).collect();
            // Only single precision issues often enough for two fetches from one bank to matter.
            if fetched.len() == 3 || op.unit() == Unit::Float {
                for &reg in &fetched {
                    let others = fetched.iter().filter(|&&other| other != reg);
                    wishes[reg].rivals.extend(others.map(|&other| (other, frequency)));
                }
            }
        }
        previous = Some(inst);
    }
    wishes
}
