//! A scheduling heuristic of one's own: start every load as early as the registers allow.

use warpc::schedule::{Heuristic, State};
use warpc::{Argument, Device, Error, Launch, Options, SimulatorOptions, Source};

struct LoadsFirst;

impl Heuristic for LoadsFirst {
    fn choose(&self, state: &State) -> usize {
        let is_crowded = state.live_registers >= state.register_budget;
        let rank = |&index: &usize| {
            let candidate = &state.ready[index];
            let growth = if is_crowded { candidate.register_growth } else { 0 };
            (growth, !candidate.is_far_load, std::cmp::Reverse(candidate.height))
        };
        (0..state.ready.len()).min_by_key(rank).unwrap_or(0)
    }
}

const KERNEL: &str = "
__global__ void dot(const float *x, const float *y, float *out) {
    float sum = 0;
    for (int i = 0; i < 4; i++) sum += x[i * 32 + threadIdx.x] * y[i * 32 + threadIdx.x];
    out[threadIdx.x] = sum;
}";

fn main() -> Result<(), Error> {
    let mut options = Options::default();
    options.extensions.set_heuristic(LoadsFirst);
    let program = warpc::compile(&Source::cuda("dot.cu", KERNEL), &options)?;
    let listing = program.sass()?;
    listing.lines().filter(|line| !line.contains(" NOP ")).for_each(|line| println!("{line}"));
    assert!(listing.rfind("LDG") < listing.find("FFMA"));

    // This simulator runs the encoded instructions, and stops if one reads a result too early.
    let mut simulator = SimulatorOptions::default();
    simulator.machine_code = true;
    let mut out = [0.0f32; 32];
    let mut arguments = [Argument::input(&[2.0f32; 128]), Argument::input(&[3.0f32; 128]), Argument::output(&mut out)];
    Device::simulator(simulator)?.load(&program)?.launch("dot", Launch::new(1, 32), &mut arguments)?;
    assert_eq!(out, [24.0; 32]);
    Ok(())
}
