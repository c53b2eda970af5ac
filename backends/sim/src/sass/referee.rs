//! Keeps the scoreboards and the clock of machine code while it runs.
//!
//! A result is never early and a wait always late: the referee assumes the worst timing that the control codes allow,
//! so a run that passes does so on any schedule. It follows what the lanes really do, through calls and returns, but
//! takes a guarded instruction to run.

use warpc_sass_isa::hazards::{self, Flight, Hazard, Rules};
use warpc_sass_isa::{Arch, Instruction};

pub struct Referee {
    rules: Rules,
    /// The other instructions are safe on every path, and need no watching.
    is_suspect: Vec<bool>,
}

/// What a warp has issued and may not be done, each with the lanes on whose path it is so.
#[derive(Default)]
pub struct InFlight(Vec<(Flight, u32)>);

impl InFlight {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    fn add(&mut self, flight: Flight, lanes: u32) {
        match self.0.iter_mut().find(|(known, _)| *known == flight) {
            Some((_, others)) => *others |= lanes,
            None => self.0.push((flight, lanes)),
        }
    }
}

impl Referee {
    /// Gives none if there is nothing to watch, so that sound code runs at full speed.
    pub fn new(arch: Arch, code: &[Instruction]) -> Option<Referee> {
        let rules = Rules::new(arch, code);
        let is_suspect = hazards::suspects(&rules, code);
        is_suspect.contains(&true).then_some(Referee { rules, is_suspect })
    }

    /// Issues the instruction at `index` for `lanes`.
    pub fn issue(&self, code: &[Instruction], in_flight: &mut InFlight, index: u32, lanes: u32) -> Result<(), Hazard> {
        let index = index as usize;
        for (flight, owners) in std::mem::take(&mut in_flight.0) {
            if owners & !lanes != 0 {
                in_flight.add(flight, owners & !lanes);
            }
            if owners & lanes != 0
                && let Some(flight) = self.rules.meet(code, flight, index)?
            {
                in_flight.add(flight, owners & lanes);
            }
        }
        if let Some(flight) = self.rules.launch(index).filter(|_| self.is_suspect[index]) {
            in_flight.add(flight, lanes);
        }
        Ok(())
    }
}
