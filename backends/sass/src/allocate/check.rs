//! Checks an allocation by following values symbolically, as regalloc2's checker does.
//!
//! A forward analysis finds the virtual registers whose values each register and stack word certainly holds. The
//! allocator's own instructions move those sets about. Every original instruction must then find its operands' values
//! where it now reads them.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use warpc_sass_isa::{File, Opcode, Register};

use crate::mir::{Action, BlockId, Function, Inst, Kind, Operand, Reg};
use crate::target::CALLER_SAVED;

/// The code before allocation.
pub struct Original {
    insts: Vec<Inst>,
    conditions: SecondaryMap<BlockId, Option<Operand>>,
    /// Literals are made again rather than kept, so the place named by one always holds these.
    literals: FxHashMap<Kind, Values>,
}

pub fn number(function: &mut Function) -> Original {
    let mut original = Original { insts: Vec::new(), conditions: SecondaryMap::new(), literals: FxHashMap::default() };
    for (id, block) in function.blocks.iter_mut() {
        original.conditions[id] = block.condition;
        for inst in &mut block.insts {
            inst.origin = Some(original.insts.len() as u32);
            original.insts.push(inst.clone());
            if let Some(literal) = inst.literal() {
                original.literals.entry(literal.kind).or_default().extend(inst.defs().map(|reg| (reg, false)));
            }
        }
    }
    original
}

/// Virtual registers, each with whether it is its negation that is meant.
type Values = BTreeSet<(Reg, bool)>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Register(Register),
    Stack(u32),
}

#[derive(Clone, Default, PartialEq)]
struct State {
    places: BTreeMap<Place, Values>,
    /// The registers that a copy has just set to literals, until its moves are done.
    literals: Vec<(Operand, Reg)>,
}

fn place(operand: Operand, word: usize) -> Option<Place> {
    match operand.kind {
        Kind::Physical(register) if !register.is_zero() => Some(Place::Register(register.offset(word as u8))),
        _ => None,
    }
}

fn negated_if(values: Values, negate: bool) -> Values {
    values.into_iter().map(|(reg, negated)| (reg, negated != negate)).collect()
}

pub fn check(original: &Original, function: &Function) -> Result<(), String> {
    let mut entries = SecondaryMap::<BlockId, Option<State>>::new();
    entries[function.layout[0]] = Some(State::default());
    // Sets only shrink, so a fault found before the analysis settles is a fault at the end too.
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (id, block) in function.ordered_blocks() {
            let Some(mut state) = entries[id].clone() else { continue };
            for inst in &block.insts {
                state.step(original, inst).map_err(|reg| format!("`{inst}` does not find the value of {reg}"))?;
            }
            if let (Some(old), Some(new)) = (original.conditions[id], block.condition) {
                state.expect(old, new).map_err(|reg| format!("the branch of {id} does not find {reg}"))?;
            }
            state.literals.clear();
            for edge in &block.edges {
                let merged = entries[edge.block].as_ref().map_or_else(|| state.clone(), |known| known.meet(&state));
                changed |= entries[edge.block].replace(merged.clone()) != Some(merged);
            }
        }
    }
    Ok(())
}

impl State {
    fn meet(&self, other: &State) -> State {
        let common = |(place, values): (&Place, &Values)| {
            Some((*place, values.intersection(other.places.get(place)?).copied().collect()))
        };
        State { places: self.places.iter().filter_map(common).collect(), literals: Vec::new() }
    }

    fn get(&self, place: Option<Place>) -> Values {
        place.and_then(|place| self.places.get(&place)).cloned().unwrap_or_default()
    }

    fn set(&mut self, place: Option<Place>, values: Values) {
        self.places.extend(place.map(|place| (place, values)));
    }

    fn forget(&mut self, reg: Reg) {
        self.places.values_mut().for_each(|values| values.retain(|(known, _)| *known != reg));
    }

    fn expect(&self, old: Operand, new: Operand) -> Result<(), Reg> {
        let holds = |(word, reg): &(usize, &Reg)| {
            place(new, *word)
                .and_then(|place| self.places.get(&place))
                .is_some_and(|values| values.contains(&(**reg, false)))
        };
        old.regs().iter().enumerate().find(|word| !holds(word)).map_or(Ok(()), |(_, &reg)| Err(reg))
    }

    fn step(&mut self, original: &Original, inst: &Inst) -> Result<(), Reg> {
        match inst.origin.map(|origin| &original.insts[origin as usize]) {
            Some(old) if old.action == Action::Copy => self.rename(original, old),
            Some(old) => return self.execute(old, inst),
            None => self.transfer(original, inst),
        }
        Ok(())
    }

    /// An original copy gives values new names. The moves that follow put them where those names belong.
    fn rename(&mut self, original: &Original, copy: &Inst) {
        let results: BTreeSet<Reg> = copy.defs().collect();
        let mut copies = FxHashMap::<Reg, Vec<(Reg, bool)>>::default();
        self.literals.clear();
        for (result, source) in copy.defs().zip(&copy.sources) {
            let Some(reg) = source.reg() else {
                self.literals.push((*source, result));
                continue;
            };
            copies.entry(reg).or_default().push((result, source.negate));
            let literal = original.literals.iter().find(|(_, regs)| regs.contains(&(reg, false)));
            self.literals.extend(literal.map(|(&kind, _)| (Operand::new(kind), result)));
        }
        for values in self.places.values_mut() {
            let copies_of = |&(reg, negated): &(Reg, bool)| {
                copies.get(&reg).into_iter().flatten().map(move |&(copy, negate)| (copy, negate != negated))
            };
            let gained: Vec<(Reg, bool)> = values.iter().flat_map(copies_of).collect();
            values.retain(|(reg, _)| !results.contains(reg));
            values.extend(gained);
        }
    }

    fn execute(&mut self, old: &Inst, new: &Inst) -> Result<(), Reg> {
        for (&old, &new) in old.sources.iter().zip(&new.sources).chain([(&old.guard, &new.guard)]) {
            self.expect(old, new)?;
        }
        if matches!(old.action, Action::Call(_)) {
            self.places.retain(|place, _| match *place {
                Place::Register(Register { file, index }) => {
                    file == File::General && CALLER_SAVED.unbounded_shr(index.into()) & 1 == 0
                }
                Place::Stack(_) => true,
            });
        }
        for (old_result, &new_result) in old.results.iter().zip(&new.results) {
            for (word, &reg) in old_result.regs().iter().enumerate() {
                // A guarded update needs the old value in its register, or else in memory for a guarded store.
                let holds = |(at, values): (&Place, &Values)| {
                    values.contains(&(reg, false))
                        && (matches!(at, Place::Stack(_)) || Some(*at) == place(new_result, word))
                };
                if old.otherwise.is_some() && !self.places.iter().any(holds) {
                    return Err(reg);
                }
                self.forget(reg);
                self.set(place(new_result, word), Values::from([(reg, false)]));
            }
        }
        Ok(())
    }

    /// One of the allocator's own instructions.
    fn transfer(&mut self, original: &Original, inst: &Inst) {
        let Some(op) = inst.op() else { return };
        let words = if op.has("128") { 4 } else { 1 + usize::from(op.has("64")) };
        let stack = |word: usize| inst.sources[1].as_number().map(|offset| Place::Stack(offset + 4 * word as u32));
        match op.opcode {
            Opcode::Ldl => (0..words).for_each(|word| self.set(place(inst.results[0], word), self.get(stack(word)))),
            Opcode::Stl => (0..words).for_each(|word| self.set(stack(word), self.get(place(inst.sources[2], word)))),
            Opcode::Sel => self.set(place(inst.results[0], 0), self.get(place(inst.sources[2], 0))),
            _ => {
                let source = inst.sources[0];
                let mut values = negated_if(self.get(place(source, 0)), source.negate);
                values.extend(original.literals.get(&source.kind).into_iter().flatten());
                values.extend(
                    self.literals.iter().filter(|(literal, _)| *literal == source).map(|&(_, reg)| (reg, false)),
                );
                self.set(place(inst.results[0], 0), values);
            }
        }
    }
}
