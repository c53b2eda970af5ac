//! Runs warpc's IR, or machine code, on the CPU, and checks it for the bugs that GPUs hide.
//!
//! This crate is internal and may change in any release: depend on `warpc` instead.
//!
//! A [`Device`] holds memory and modules. A launch decodes its kernel into flat `code`, and `run` spreads the
//! blocks over the cores. Lanes have their own program counters, as on Volta and later; those that agree form a
//! path and run together on vector instructions. With [`Settings::check`], `check` watches every step.

mod check;
mod code;
mod device;
mod loader;
mod memory;
mod profile;
mod random;
mod report;
mod run;
mod sass;
mod texture;

pub use device::{Device, KernelId, KernelInfo, ModuleId, Outcome, Settings, Shape, VariableInfo};
pub use memory::{AddressSpace, MemoryKind};
pub use profile::{KernelProfile, LineProfile};
pub use random::Random;
pub use report::{Failure, Finding, Kind};
pub use texture::{AddressMode, TexelFormat, Texture};

/// The lanes of a warp.
const LANES: usize = 32;

/// The lanes of a mask, from the lowest.
fn lanes_of(mut mask: u32) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}
