//! Drops garbage from a function's tables.
//!
//! Every analysis has an entry for each value, dead or not, so garbage costs each later pass page faults and cache misses.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};

use crate::{Function, Inst, Value, ValueDef};

impl Function {
    /// Renumbers the values and instructions without gaps, if a fifth are garbage. They keep their order, so no pass
    /// decides differently afterwards.
    pub fn compact(&mut self) {
        if 5 * self.inst_count() > 4 * self.insts.len() {
            return;
        }
        self.resolve_aliases();
        let mut is_live_inst = SecondaryMap::<Inst, bool>::with_capacity(self.insts.len());
        let mut is_live_value = SecondaryMap::<Value, bool>::with_capacity(self.values.len());
        self.all_insts().for_each(|inst| is_live_inst[inst] = true);
        self.layout.iter().flat_map(|&block| self.values_of(block)).for_each(|value| is_live_value[value] = true);
        self.values.keys().filter(|&value| self.is_literal(value)).for_each(|value| is_live_value[value] = true);

        let new_inst = retain(&mut self.insts, &is_live_inst);
        let new_value = retain(&mut self.values, &is_live_value);
        let rename = |value: &mut Value| *value = new_value(*value);
        self.constants.values_mut().for_each(rename);
        for (_, def) in self.values.values_mut() {
            if let ValueDef::Result(inst, _) = def {
                *inst = new_inst(*inst);
            }
        }
        for inst in self.insts.values_mut() {
            inst.args.iter_mut().chain(&mut inst.results).for_each(rename);
        }
        for &block in &self.layout {
            let data = &mut self.blocks[block];
            data.params.iter_mut().for_each(rename);
            data.insts.iter_mut().for_each(|inst| *inst = new_inst(*inst));
            data.terminator.map_uses(&new_value);
        }
    }
}

/// Keeps the live entries, and returns the way from an old key to the new one.
fn retain<K: EntityRef, V>(
    table: &mut PrimaryMap<K, V>,
    is_live: &SecondaryMap<K, bool>,
) -> impl Fn(K) -> K + use<K, V> {
    let mut entries: Vec<V> = std::mem::take(table).into();
    let mut new_keys: Vec<Option<K>> = Vec::with_capacity(entries.len());
    let mut kept = 0;
    entries.retain(|_| {
        let keeps = is_live[K::new(new_keys.len())];
        new_keys.push(keeps.then(|| K::new(kept)));
        kept += usize::from(keeps);
        keeps
    });
    *table = entries.into();
    move |old| new_keys[old.index()].expect("live code uses only what is live")
}
