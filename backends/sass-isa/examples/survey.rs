//! Reads cubins that ptxas made, and prints the least distances that it leaves between dependent instructions.
//! The figures in `timing` come from here.
//!
//!     cargo run -p warpc-sass-isa --example survey -- FILE.cubin...
//!
//! Set `BY_NAME=Alu,Shared` to split those units by instruction, since a unit's least distance can hide a slower member.

use std::collections::BTreeMap;

use warpc_sass_isa::cubin::Cubin;
use warpc_sass_isa::{Access, Arch, Instruction, Register, flow, hazards, timing};

/// Distances beyond this many cycles say nothing about latency.
const HORIZON: u32 = 40;

/// For each kind of dependency and its first instruction: the least distance to each second one, and how often.
type Survey = BTreeMap<String, BTreeMap<String, (u32, u32)>>;

fn class(instruction: &Instruction, access: Access) -> String {
    let unit = instruction.op.unit();
    let by_name = std::env::var("BY_NAME").is_ok_and(|units| units.split(',').any(|name| name == format!("{unit:?}")));
    match access.operand {
        None => "guard".to_owned(),
        Some(operand) if by_name => format!("{}#{operand}.{}", instruction.op, access.word),
        Some(_) => format!("{unit:?}"),
    }
}

fn survey_block(arch: Arch, code: &[Instruction], survey: &mut Survey) {
    let mut last: Vec<Vec<(usize, Access, u32)>> = vec![Vec::new(); Register::COUNT];
    let mut cycle = 0;
    for (index, instruction) in code.iter().enumerate() {
        for access in instruction.accesses() {
            for &(earlier, before, then) in &last[access.register.number()] {
                let kind = match (before.written, access.written) {
                    (true, false) => "read after write",
                    (true, true) => "write after write",
                    (false, true) => "write after read",
                    (false, false) => continue,
                };
                let first = &code[earlier];
                let exclusive = first.guard == instruction.guard.negated();
                if cycle - then < HORIZON && !exclusive && timing::is_timed(arch, first.op) {
                    let key = format!("{kind} {:?} {}", access.register.file, class(first, before));
                    let entry =
                        survey.entry(key).or_default().entry(class(instruction, access)).or_insert((HORIZON, 0));
                    if cycle - then < entry.0 {
                        *entry = (cycle - then, 0);
                    }
                    entry.1 += u32::from(cycle - then == entry.0);
                }
            }
        }
        for access in instruction.accesses().into_iter().filter(|access| access.written) {
            last[access.register.number()].clear();
        }
        for access in instruction.accesses() {
            last[access.register.number()].push((index, access, cycle));
        }
        cycle += if instruction.control.stall == 0 { HORIZON } else { instruction.control.stall.into() };
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut survey = Survey::new();
    for path in std::env::args().skip(1) {
        let Cubin { arch, kernels, .. } = Cubin::read(&std::fs::read(&path)?)?;
        for kernel in kernels {
            let Ok(code) = kernel.decode(arch) else {
                println!("{path}: {} has an instruction that the table lacks", kernel.name);
                continue;
            };
            for hazard in hazards::check(arch, &code) {
                println!("{path}: {:#x}: {}", hazard.later * 16, hazard.describe(arch, &code));
            }
            for block in flow::blocks(&code) {
                survey_block(arch, &code[block.range], &mut survey);
            }
        }
    }
    for (first, seconds) in survey {
        let seconds: Vec<_> =
            seconds.iter().map(|(name, (least, count))| format!("{name} {least} ({count})")).collect();
        println!("{first}: {}", seconds.join(", "));
    }
    Ok(())
}
