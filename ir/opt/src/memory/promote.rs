//! Scalar replacement of aggregates: a slot that is only accessed at constant offsets becomes a set of variables.
//!
//! The slot is divided into cells, one for each widest access of up to four bytes, or of eight if nothing narrower
//! overlaps it. A narrower access reads or writes part of its cell, so unions and casts of pointers work too.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;

use warpc_ir::analysis::Cfg;
use warpc_ir::*;

use super::expand::repeat_byte;
use super::{assemble, int_of_size, lay_out, moved_values};
use crate::{Context, Goal};

/// A slot that is copied or filled in larger blocks than this stays in memory.
const MAX_BLOCK_BYTES: u64 = 2048;

/// A slot and an offset in it.
type Place = (Slot, i64);

pub fn run(function: &mut Function, context: Context) -> bool {
    if function.slots.is_empty() || !function.all_insts().any(|inst| matches!(function[inst].op, Op::SlotAddr(_))) {
        return false;
    }
    let cautious = context.options.goal == Goal::Checker;
    let mut survey = Survey::new(function, cautious);
    let mut changed = false;
    if !cautious && survey.has_choices {
        changed |= branch_on_choices(function, &survey);
        survey = Survey::new(function, cautious);
    }
    if survey.expand_blocks(function) {
        changed = true;
        survey = Survey::new(function, cautious);
    }
    survey.promote(function, cautious) | changed
}

/// How each slot is used.
struct Survey {
    places: SecondaryMap<Value, Option<Place>>,
    /// The slot must stay in memory.
    pinned: SecondaryMap<Slot, bool>,
    /// The offset and type of each scalar access.
    accesses: SecondaryMap<Slot, Vec<(i64, Type)>>,
    blocks: Vec<Inst>,
    /// Some access goes through a select between addresses of which one is in a slot.
    has_choices: bool,
}

impl Survey {
    /// For the checker, `cautious` pins all but plain scalars: it tracks unwritten bytes only in memory.
    fn new(function: &Function, cautious: bool) -> Survey {
        let mut survey = Survey {
            places: SecondaryMap::new(),
            pinned: SecondaryMap::new(),
            accesses: SecondaryMap::new(),
            blocks: Vec::new(),
            has_choices: false,
        };
        // A function's carry flag may be its caller's too.
        function.slots.iter().for_each(|(slot, data)| {
            survey.pinned[slot] = data.is_carry && !function.is_kernel && function.inline != Inline::Never
        });
        for &block in Cfg::new(function).order() {
            function[block].insts.iter().for_each(|&inst| survey.visit(function, inst, cautious));
            function[block].terminator.uses().for_each(|value| survey.pin(value));
        }
        survey
    }

    fn pin(&mut self, address: Value) {
        if let Some((slot, _)) = self.places[address] {
            self.pinned[slot] = true;
        }
    }

    /// The place of an access of `size` bytes, if it is in a slot. One that sticks out pins the slot.
    fn place_of(&mut self, function: &Function, address: Value, size: u64) -> Option<Place> {
        let (slot, offset) = self.places[address]?;
        self.pinned[slot] |=
            u64::try_from(offset).map_or(true, |start| start.saturating_add(size) > function[slot].size);
        Some((slot, offset))
    }

    fn visit(&mut self, function: &Function, inst: Inst, cautious: bool) {
        let data = &function[inst];
        let first = data.args.first().and_then(|&arg| self.places[arg]);
        match data.op {
            Op::SlotAddr(slot) => self.places[data.results[0]] = Some((slot, 0)),
            Op::ToGeneric(Space::Local) | Op::FromGeneric(Space::Local) => self.places[data.results[0]] = first,
            Op::PtrAdd if let Some(step) = function.as_signed(data.args[1]) => {
                self.places[data.results[0]] = first.map(|(slot, offset)| (slot, offset.wrapping_add(step)));
            }
            Op::Load(access) | Op::Store(access) if access.ordering == Ordering::Weak => {
                data.args[1..].iter().for_each(|&stored| self.pin(stored));
                self.has_choices |= self.choice(function, data.args[0]).is_some();
                let values = moved_values(data);
                let size = u64::from(function.ty(values[0]).bytes()) * values.len() as u64;
                if let Some((slot, offset)) = self.place_of(function, data.args[0], size) {
                    self.accesses[slot]
                        .extend(lay_out(function, offset, values).map(|(at, value)| (at, function.ty(value))));
                    let align = u64::from(access.align);
                    self.pinned[slot] |=
                        cautious && (function[slot].align < align || !(offset as u64).is_multiple_of(align));
                }
            }
            Op::MemCopy { .. } | Op::MemSet(_) if data.op.effect() == Effect::Writes && !cautious => {
                let size = function.as_const(data.args[2]).unwrap_or(u64::MAX);
                for &address in &data.args[..2] {
                    if let Some((slot, _)) = self.place_of(function, address, size) {
                        self.pinned[slot] |= size > MAX_BLOCK_BYTES;
                    }
                    self.has_choices |= self.choice(function, address).is_some();
                }
                self.blocks.push(inst);
            }
            _ => data.args.iter().for_each(|&arg| self.pin(arg)),
        }
    }

    /// The select and offset behind an address that is in a slot on at least one side.
    fn choice<'f>(&self, function: &'f Function, address: Value) -> Option<(&'f [Value], i64)> {
        let (base, offset) = analysis::split_offset(function, address);
        let select = function.producer(base).filter(|inst| inst.op == Op::Select)?;
        select.args[1..].iter().any(|&arm| self.places[arm].is_some()).then_some((&select.args, offset))
    }

    fn is_free(&self, address: Value) -> bool {
        self.places[address].is_some_and(|(slot, _)| !self.pinned[slot])
    }

    /// The type in which each part of each slot is best copied: that of its accesses, or of the slots it is copied
    /// to and from.
    fn types(&self, function: &Function) -> SecondaryMap<Slot, BTreeMap<i64, Type>> {
        let mut types = SecondaryMap::<Slot, BTreeMap<i64, Type>>::new();
        for (slot, accesses) in self.accesses.iter() {
            for &(offset, ty) in accesses {
                let known = types[slot].entry(offset).or_insert(ty);
                *known = if ty.bytes() > known.bytes() { ty } else { *known };
            }
        }
        for &inst in self.blocks.iter().chain(self.blocks.iter().rev()) {
            let args = &function[inst].args;
            let (Some(a), Some(b), Some(size)) =
                (self.places[args[0]], self.places[args[1]], function.as_signed(args[2]))
            else {
                continue;
            };
            for ((from, start), (to, other)) in [(a, b), (b, a)].into_iter().filter(|_| size >= 0) {
                let known: Vec<(i64, Type)> =
                    types[from].range(start..start.saturating_add(size)).map(|(&at, &ty)| (at, ty)).collect();
                known
                    .into_iter()
                    .for_each(|(at, ty)| _ = types[to].entry((at - start).wrapping_add(other)).or_insert(ty));
            }
        }
        types
    }

    /// Turns the `memcopy` and `memset` of slots that can be promoted into scalar accesses.
    fn expand_blocks(&self, function: &mut Function) -> bool {
        if !self.blocks.iter().any(|&inst| function[inst].args[..2].iter().any(|&address| self.is_free(address))) {
            return false;
        }
        let types = self.types(function);
        Builder::rewrite(function, |b, inst| {
            let (to, from) = match b.function[inst].op {
                Op::MemCopy { to, from } => (to, Some(from)),
                Op::MemSet(to) => (to, None),
                _ => return None,
            };
            let args = b.function[inst].args.clone();
            let (slot, start) = self.places[*args[..2].iter().find(|&&address| self.is_free(address))?]?;
            let size = b.function.as_signed(args[2])?;
            // Bytes that nothing reads by type move as words, if the other side's alignment allows.
            let sides =
                [(args[0], Some(to)), (args[1], from)].into_iter().filter(|&(address, _)| !self.is_free(address));
            let align = sides.filter_map(|(_, access)| Some(i64::from(access?.align))).fold(4, i64::min);

            let mut pieces = Vec::new();
            let mut offset = 0;
            while offset < size {
                let next = types[slot].range(start + offset..).next().map(|(&at, &ty)| (at - start, ty));
                let room = next.map_or(size, |(at, _)| if at == offset { size } else { at.min(size) }) - offset;
                let ty = match next {
                    Some((at, ty)) if at == offset && i64::from(ty.bytes()) <= room => ty,
                    _ => int_of_size(1 << (offset | (start + offset) | align).trailing_zeros().min(room.ilog2())),
                };
                let value = from.map(|from| {
                    let address = b.offset(args[1], offset);
                    b.load(from.at_offset(offset as u64), ty, address)
                });
                pieces.push((offset, value.unwrap_or_else(|| repeat_byte(b, args[1], ty))));
                offset += i64::from(ty.bytes());
            }
            for (offset, value) in pieces {
                let address = b.offset(args[0], offset);
                b.store(to.at_offset(offset as u64), address, value);
            }
            Some(Values::new())
        });
        true
    }

    fn promote(&self, function: &mut Function, cautious: bool) -> bool {
        let mut layouts = SecondaryMap::<Slot, Vec<(i64, Type)>>::new();
        for (slot, accesses) in self.accesses.iter().filter(|&(slot, _)| !self.pinned[slot]) {
            let cells = cells(accesses);
            let is_plain = |(offset, ty): &(i64, Type)| {
                cells.binary_search_by_key(&(*offset, ty.bytes()), |(at, ty)| (*at, ty.bytes())).is_ok()
            };
            if !cautious || accesses.iter().all(is_plain) {
                layouts[slot] = cells;
            }
        }
        if layouts.values().all(Vec::is_empty) {
            return false;
        }
        let mut variables = SecondaryMap::<Slot, Vec<(i64, Variable)>>::new();
        Builder::rewrite(function, |b, inst| {
            let data = &b.function[inst];
            let address = data.args.first().filter(|_| matches!(data.op, Op::Load(_) | Op::Store(_)))?;
            let (slot, offset) = self.places[*address].filter(|&(slot, _)| !layouts[slot].is_empty())?;
            let data = data.clone();
            if variables[slot].is_empty() {
                variables[slot] = layouts[slot].iter().map(|&(at, ty)| (at, b.declare(ty))).collect();
            }
            let moves = lay_out(b.function, offset, moved_values(&data));
            if matches!(data.op, Op::Load(_)) {
                return Some(moves.map(|(at, result)| read(b, &variables[slot], at, b.ty(result))).collect());
            }
            moves.for_each(|(at, value)| write(b, &variables[slot], at, value));
            Some(Values::new())
        });
        let is_stale = |&result: &Value| self.places[result].is_some_and(|(slot, _)| !layouts[slot].is_empty());
        for &block in &function.layout {
            function.blocks[block].insts.retain(|&inst| !function.insts[inst].results.iter().any(is_stale));
        }
        true
    }
}

/// Divides a slot into cells that cover its accesses, in order of offset.
fn cells(accesses: &[(i64, Type)]) -> Vec<(i64, Type)> {
    let mut spans: Vec<(i64, Type)> = Vec::with_capacity(accesses.len());
    for &(offset, ty) in accesses {
        let size = i64::from(ty.bytes());
        if offset % size == 0 {
            spans.push((offset, ty))
        } else {
            spans.extend((offset..offset + size).map(|at| (at, Type::I8)))
        }
    }
    // Aligned spans nest, so the widest at each offset swallows those that follow within it. Floats win a tie.
    spans.sort_unstable_by_key(|&(offset, ty)| (offset, std::cmp::Reverse((ty.bytes(), ty))));
    spans.dedup_by_key(|(offset, ty)| (*offset, ty.bytes()));
    let mut cells: Vec<(i64, Type)> = Vec::new();
    for (offset, ty) in spans {
        match cells.last().copied() {
            Some((start, wide)) if wide.bytes() == 8 && offset < start + 8 => {
                cells.pop();
                cells.extend([(start, Type::I32), (start + 4, Type::I32)]);
            }
            Some((start, last)) if offset < start + i64::from(last.bytes()) => {}
            _ => cells.push((offset, ty)),
        }
    }
    cells
}

/// The cells that `size` bytes at `offset` touch.
fn touched(cells: &[(i64, Variable)], offset: i64, size: u32) -> &[(i64, Variable)] {
    let first = cells.partition_point(|&(start, _)| start <= offset) - 1;
    &cells[first..cells.partition_point(|&(start, _)| start < offset + i64::from(size))]
}

fn read(b: &mut Builder, cells: &[(i64, Variable)], offset: i64, ty: Type) -> Value {
    let parts: smallvec::SmallVec<[(i64, Value); 2]> =
        touched(cells, offset, ty.bytes()).iter().map(|&(start, cell)| (start, b.get(cell))).collect();
    assemble(b, &parts, offset, ty)
}

fn write(b: &mut Builder, cells: &[(i64, Variable)], offset: i64, value: Value) {
    let end = offset + i64::from(b.ty(value).bytes());
    for &(start, cell) in touched(cells, offset, b.ty(value).bytes()) {
        let ty = b.variable_type(cell);
        let cell_end = start + i64::from(ty.bytes());
        if offset <= start && cell_end <= end {
            let part = b.extract(ty, value, 8 * (start - offset) as u32);
            b.set(cell, part);
            continue;
        }
        // The cell keeps its other bytes, or its other half.
        let old = b.get(cell);
        let unit = if (offset | end) % 2 == 0 { Type::I16 } else { Type::I8 };
        let piece = |at: i64| match (offset..end).contains(&at) {
            true => b.extract(unit, value, 8 * (at - offset) as u32),
            false => b.extract(unit, old, 8 * (at - start) as u32),
        };
        let pieces: Values = (start..cell_end).step_by(unit.bytes() as usize).map(piece).collect();
        let new = b.concatenate(ty, &pieces);
        b.set(cell, new);
    }
}

/// `*(c ? &a : &b)` becomes `c ? a : b`, so that neither address needs to exist.
fn branch_on_choices(function: &mut Function, survey: &Survey) -> bool {
    Builder::rewrite(function, |b, inst| {
        let data = &b.function[inst];
        let addresses = if matches!(data.op, Op::MemCopy { .. }) { 2 } else { data.op.access().map(|_| 1)? };
        let (side, (select, offset)) =
            (0..addresses).find_map(|side| Some((side, survey.choice(b.function, data.args[side])?)))?;
        let (data, select) = (data.clone(), Values::from_slice(select));
        let access_at = |base: Value| {
            let data = &data;
            move |b: &mut Builder| {
                let (mut args, types) =
                    (data.args.clone(), data.results.iter().map(|&result| b.ty(result)).collect::<Vec<_>>());
                args[side] = b.offset(base, offset);
                b.emit(data.op, &args, &types)
            }
        };
        Some(b.if_else(select[0], access_at(select[1]), access_at(select[2])))
    });
    true
}
