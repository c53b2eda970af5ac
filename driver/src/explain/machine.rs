//! The machine code's part of the page: its listing with control codes and register pressure, and its resources.

use rustc_hash::FxHashSet;
use serde::Serialize;
use warpc_ir::{Loc, Module};
use warpc_sass_isa::cubin::Kernel;
use warpc_sass_isa::{File, INSTRUCTION_BYTES, Instruction, Opcode, flow};

use super::Line;
use crate::compile::machine;
use crate::compile::{Session, Staged};
use crate::{Arch, symbols};

#[derive(Serialize)]
pub struct Timing {
    stall: u8,
    /// The scoreboards that it sets and that it waits for.
    sets: Vec<u8>,
    waits: Vec<u8>,
    /// How many general registers hold a value that is still needed.
    live: usize,
}

#[derive(Serialize)]
pub struct Resources {
    name: String,
    /// Its range in the listing.
    lines: (usize, usize),
    registers: u32,
    shared_bytes: u32,
    stack_bytes: u32,
    /// Some block sizes, each with the warps that then fit a multiprocessor.
    occupancy: Vec<(u32, u32)>,
    /// The most that a multiprocessor holds of any kernel.
    max_warps: u32,
}

pub fn describe(session: &mut Session, lowered: Module) -> Staged<(Vec<Line>, Vec<Resources>)> {
    let arch = *session.options.arch.get_or_insert(Arch::HOPPER);
    if !machine::supports(arch.number()) {
        return Ok((vec![Line::new(format!("warpc makes no machine code for {arch}"), Loc::NONE)], Vec::new()));
    }
    let cubin = session.write_machine_code(lowered, machine::Form::Cubin)?.cubin;
    let mut lines = Vec::new();
    let kernels = cubin.kernels.iter().map(|kernel| describe_kernel(cubin.arch, kernel, &mut lines)).collect();
    Ok((lines, kernels))
}

fn describe_kernel(arch: warpc_sass_isa::Arch, kernel: &Kernel, lines: &mut Vec<Line>) -> Resources {
    let mut code = kernel.decode(arch).unwrap_or_default();
    // The padding and the branch that close the code never run.
    code.truncate(code.iter().rposition(|instruction| instruction.op.opcode != Opcode::Nop).unwrap_or(0));
    let targets: FxHashSet<u32> = code.iter().filter_map(Instruction::target).collect();
    lines.push(Line::new(&kernel.name, Loc::NONE));
    let first = lines.len();
    let addresses = (0..).step_by(INSTRUCTION_BYTES as usize);
    for ((address, instruction), live) in addresses.zip(&code).zip(live_registers(&code)) {
        if targets.contains(&address) {
            lines.push(Line::new(format!(".L_{address:x}:"), Loc::NONE));
        }
        let line = Line::new(instruction.spelled(arch).to_string(), loc_of(kernel, address));
        lines.push(Line { timing: Some(timing_of(instruction, live)), ..line });
    }

    let most = kernel.required_threads.or(kernel.max_threads).map_or(1024, |shape| shape.iter().product());
    let sizes = [64, 128, 256, 512, 1024].into_iter().filter(|&threads| threads < most).chain([most]);
    let warps = |threads| warpc_sass::warps_per_multiprocessor(arch, kernel.registers, threads, kernel.shared_bytes);
    Resources {
        name: symbols::name(&kernel.name),
        lines: (first, lines.len()),
        registers: kernel.registers,
        shared_bytes: kernel.shared_bytes,
        stack_bytes: kernel.stack_bytes,
        occupancy: sizes.map(|threads| (threads, warps(threads))).collect(),
        max_warps: warpc_sass::warps_per_multiprocessor(arch, 1, 256, 0),
    }
}

fn timing_of(instruction: &Instruction, live: usize) -> Timing {
    let control = instruction.control;
    Timing {
        stall: control.stall,
        sets: control.write.into_iter().chain(control.read).collect(),
        waits: (0..8).filter(|board| control.wait >> board & 1 != 0).collect(),
        live,
    }
}

fn loc_of(kernel: &Kernel, address: u32) -> Loc {
    let before = &kernel.lines[..kernel.lines.partition_point(|line| line.offset <= address)];
    before.last().map_or(Loc::NONE, |line| Loc { file: line.file, line: line.line, column: 1 })
}

/// How many general registers are live before each instruction.
fn live_registers(code: &[Instruction]) -> Vec<usize> {
    let blocks = flow::blocks(code);
    let mut live_in = vec![[false; 256]; blocks.len()];
    let mut counts = vec![0; code.len()];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (index, block) in blocks.iter().enumerate().rev() {
            let mut live: [bool; 256] =
                std::array::from_fn(|register| block.successors.iter().any(|&next| live_in[next][register]));
            for position in block.range.clone().rev() {
                step_backwards(&mut live, &code[position]);
                counts[position] = live.iter().filter(|&&is_live| is_live).count();
            }
            changed |= std::mem::replace(&mut live_in[index], live) != live;
        }
    }
    counts
}

/// Turns the registers that are live after an instruction into those that are live before it.
fn step_backwards(live: &mut [bool; 256], instruction: &Instruction) {
    let mut accesses = instruction.accesses();
    accesses.retain(|access| access.register.file == File::General);
    // A guarded write may not happen, and so leaves the old value live.
    for write in accesses.iter().filter(|access| access.written && !instruction.is_guarded()) {
        live[usize::from(write.register.index)] = false;
    }
    for read in accesses.iter().filter(|access| !access.written) {
        live[usize::from(read.register.index)] = true;
    }
}
