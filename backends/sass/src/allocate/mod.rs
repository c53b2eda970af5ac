//! Register allocation.
//!
//! 1. [`lower`] leaves SSA form: edges, calls and guarded updates become copies.
//! 2. [`coalesce`] joins registers into *bundles*: first those that a tuple wants side by side, then the two ends of
//!    each copy, wherever their live ranges allow. A bundle is placed as a whole and never moves, so loops have no
//!    moves but those that their values force.
//! 3. [`assign`] gives each bundle a place, minding copies, register banks and pending reads.
//! 4. If they do not fit, [`spill`] sends the least useful to memory, and assignment starts again.
//!
//! [`check`] follows the values through the result, without trusting any of that.

mod assign;
mod check;
mod coalesce;
mod lower;
mod ranges;
mod spill;
mod timeline;

use warpc_ir::Loc;
use warpc_sass_isa::{File, Register};

use crate::mir::{Function, Kind, Tuple};
use crate::target::{HIDDEN_REGISTERS, OCCUPANCY_STEPS, PREDICATES};
use assign::{Assigner, Places};
use ranges::Ranges;

/// Registers that lie side by side, with the first aligned to their number.
#[derive(Clone, Copy)]
struct Bundle {
    regs: Tuple,
    file: File,
    fixed: Option<u8>,
    /// It carries a value to or from memory for one instruction, so spilling it would gain nothing.
    is_temporary: bool,
}

/// A value that lives in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spill {
    /// Where it is computed.
    pub loc: Loc,
    pub bytes: u32,
    /// It lives across a call, which leaves fewer registers to choose from.
    pub crosses_call: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Allocation {
    /// One more than the highest general register.
    pub registers: u32,
    /// The general registers in use, in order.
    pub used: Vec<u8>,
    pub spills: Vec<Spill>,
    /// The bytes that the code's spill instructions move.
    pub stored_bytes: u32,
    pub loaded_bytes: u32,
}

/// Replaces every virtual register. It aims to declare `wanted` registers, and spills rather than exceed `limit`.
pub fn allocate(function: &mut Function, wanted: u32, limit: u32, verify: bool) -> Result<Allocation, String> {
    let fixed = lower::lower(function);
    let original = verify.then(|| check::number(function));
    let mut bundles = coalesce::coalesce(function, &fixed);
    let mut allocation = Allocation::default();
    let mut places = Places::new();
    places.resize(function.regs.len());
    let mut ranges = Ranges::new(function);
    let steps = OCCUPANCY_STEPS.into_iter().filter(|&step| step > wanted && step < limit);
    let general: Vec<u32> =
        [wanted.min(limit)].into_iter().chain(steps).chain([limit]).map(|count| count - HIDDEN_REGISTERS).collect();
    // Predicates go first, because they spill to general registers.
    for (file, counts) in [(File::Predicate, &[PREDICATES][..]), (File::General, &general)] {
        while let Err(failed) = Assigner::new(function, &bundles, &ranges, file).run(counts, &mut places) {
            let victims = spill::choose(function, &bundles, &ranges, file, counts[counts.len() - 1], &failed);
            if victims.is_empty() {
                return Err(format!("`{}` cannot be made to fit in {limit} registers", function.name));
            }
            spill::rewrite(function, &mut bundles, &ranges, &victims, &mut allocation);
            ranges = Ranges::new(function);
        }
    }
    allocation.used = make_physical(function, &places);
    allocation.registers = allocation.used.last().map_or(0, |&highest| u32::from(highest) + 1);
    if let Some(original) = original {
        check::check(&original, function)
            .map_err(|fault| format!("internal error in the allocator, working on `{}`: {fault}", function.name))?;
    }
    Ok(allocation)
}

/// Gives the general registers in use.
fn make_physical(function: &mut Function, places: &Places) -> Vec<u8> {
    let mut is_used = [false; 256];
    for block in function.blocks.values_mut() {
        let operands = block.insts.iter_mut().flat_map(|inst| {
            inst.otherwise = None;
            inst.results.iter_mut().chain(&mut inst.sources).chain([&mut inst.guard])
        });
        for operand in operands.chain(&mut block.condition) {
            let Some(&first) = operand.regs().first() else { continue };
            let register = Register::new(function.regs[first].file, places[first].unwrap_or(0));
            if register.file == File::General {
                is_used[register.index.into()..][..operand.regs().len()].fill(true);
            }
            operand.kind = Kind::Physical(register);
        }
    }
    (0..=u8::MAX).filter(|&index| is_used[usize::from(index)]).collect()
}
