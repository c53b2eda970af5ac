//! How well each source line uses the lanes and the memory system.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use crate::code::Code;
use crate::{LANES, lanes_of};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LineProfile {
    /// How often a warp ran one of the line's instructions.
    pub instructions: u64,
    /// The lanes that took part, summed over those.
    pub active_lanes: u64,
    pub global_requests: u64,
    /// The 32-byte sectors that those requests touched.
    pub global_sectors: u64,
    pub shared_requests: u64,
    /// The extra passes that those needed, because lanes wanted different words of one bank.
    pub bank_conflicts: u64,
}

/// The sums over all launches of one kernel.
#[derive(Clone, Debug, Default)]
pub struct KernelProfile {
    pub name: String,
    pub launches: u64,
    /// By file and line.
    pub lines: BTreeMap<(String, u32), LineProfile>,
}

/// Adds one launch, with the counts of each of its instructions, to the profile of its kernel.
pub(crate) fn record_launch(profiles: &mut Vec<KernelProfile>, code: &Code, counts: &[LineProfile]) {
    let index = profiles.iter().position(|profile| profile.name == code.name).unwrap_or_else(|| {
        profiles.push(KernelProfile { name: code.name.clone(), ..KernelProfile::default() });
        profiles.len() - 1
    });
    let profile = &mut profiles[index];
    profile.launches += 1;
    for (instruction, counts) in code.instructions.iter().zip(counts) {
        let loc = instruction.loc;
        if counts.instructions > 0
            && !loc.is_none()
            && let Some(file) = code.files.get(usize::from(loc.file))
        {
            profile.lines.entry((file.clone(), loc.line)).or_default().add(counts);
        }
    }
}

impl LineProfile {
    pub(crate) fn add(&mut self, other: &LineProfile) {
        self.instructions += other.instructions;
        self.active_lanes += other.active_lanes;
        self.global_requests += other.global_requests;
        self.global_sectors += other.global_sectors;
        self.shared_requests += other.shared_requests;
        self.bank_conflicts += other.bank_conflicts;
    }

    pub(crate) fn count_global_request(&mut self, lanes: u32, addresses: &[u64; LANES]) {
        self.global_requests += u64::from(lanes != 0);
        self.global_sectors += distinct(lanes, addresses, 32).len() as u64;
    }

    /// The banks serve 128 bytes a pass, so a wide access goes by half or quarter warps.
    pub(crate) fn count_shared_request(&mut self, lanes: u32, offsets: &[u64; LANES], bytes: u32) {
        self.shared_requests += u64::from(lanes != 0);
        let width = u64::from(bytes.max(4));
        let together = 128 / width;
        for first in (0..LANES).step_by(together as usize) {
            let mut wanted = [0; LANES];
            for unit in distinct(lanes & (u32::MAX >> (32 - together)) << first, offsets, width) {
                wanted[(unit % together) as usize] += 1;
            }
            self.bank_conflicts += wanted.into_iter().fold(1, u64::max) - 1;
        }
    }
}

fn distinct(lanes: u32, addresses: &[u64; LANES], unit: u64) -> SmallVec<[u64; LANES]> {
    let mut units: SmallVec<[u64; LANES]> = lanes_of(lanes).map(|lane| addresses[lane] / unit).collect();
    units.sort_unstable();
    units.dedup();
    units
}
