//! nvdisasm must read our instructions as we meant them: every form in the table, and all that the compiler emits.

use std::path::Path;
use std::process::Command;

use libtest_mimic::Trial;
use warpc_sass_isa::cubin::{Cubin, Kernel};
use warpc_sass_isa::table::{Adjust, Field, Place, Style};
use warpc_sass_isa::{Arch, File, Instruction, Op, Opcode, Operand, Register, Value, decode, encode, flow, text};

use crate::machine::{all_programs, architectures, compile_for};
use crate::support::{Outcome, for_each_file, needing, stdout_of};

pub fn trials() -> Vec<Trial> {
    let table = |arch| Trial::test(format!("machine::nvidia_tools::table::{arch}"), move || reads_the_table(arch));
    let mut trials = for_each_file("machine::nvidia_tools::nvdisasm", all_programs(), reads_compiled_code);
    trials.extend(Arch::ALL.map(table));
    needing("nvdisasm", trials)
}

fn reads_compiled_code(source: &Path) -> Outcome {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("ours.cubin");
    for arch in architectures(source) {
        compile_for(arch, source, &path, &["-cubin"])?;
        compare(Cubin::read(&std::fs::read(&path)?)?)?;
    }
    Ok(())
}

/// The compiler can emit only what the encoder accepts. This tries each modifier of each row, each kind of source and
/// each adjustment of an operand, one at a time.
fn reads_the_table(arch: Arch) -> Outcome {
    let mut code = Vec::new();
    // We only read `BRX`, whose target nvdisasm prints as a distance.
    for &opcode in Opcode::ALL.iter().filter(|&&opcode| opcode != Opcode::Brx) {
        for instruction in forms(arch, opcode) {
            code.extend(encode(arch, &instruction, 16 * code.len() as u32));
        }
    }
    assert!(code.len() > 2000);
    flow::close(arch, &mut code);
    let kernels = vec![Kernel { name: "table".to_owned(), code, registers: 255, ..Kernel::default() }];
    compare(Cubin { arch, kernels, ..Cubin::default() })
}

fn forms(arch: Arch, opcode: Opcode) -> Vec<Instruction> {
    let groups = opcode.row().groups.iter().enumerate();
    let choices: Vec<_> =
        groups.flat_map(|(index, group)| group.choices.iter().map(move |&(name, _)| (index, name))).collect();
    let with = |op: Op| choices.iter().map(move |&(index, name)| op.with_in(index, name));
    let mut ops: Vec<Op> = [opcode.into()].into_iter().chain(with(opcode.into())).collect();
    // The two types of a conversion depend on each other.
    if matches!(opcode.row().name, "F2F" | "F2I" | "I2F") {
        ops = ops.into_iter().flat_map(with).collect();
    }
    let Some(&plain) = ops.iter().find(|op| op.exists_on(arch)) else { return Vec::new() };
    let mut forms: Vec<Instruction> = ops.into_iter().chain(with(plain)).map(|op| example(arch, op)).collect();
    let twin = opcode.row().has_uniform_twin.then_some(plain).map(|mut op| {
        op.uniform = true;
        op
    });
    for op in [plain].into_iter().chain(twin) {
        let usual = example(arch, op);
        for (index, field) in opcode.row_on(arch).fields().enumerate() {
            for operand in variations(opcode, field, usual.operands[index]) {
                let mut varied = usual.clone();
                varied.operands[index] = operand;
                forms.push(varied);
            }
        }
        forms.push(usual);
    }
    forms
}

/// The operation with a different value in every operand.
fn example(arch: Arch, op: Op) -> Instruction {
    let mut instruction = Instruction::new(op, &[], &[]);
    instruction.control = flow::filler().control;
    for ((field, operand), index) in op.opcode.row_on(arch).fields().zip(&mut instruction.operands).zip(1..) {
        operand.value = match (operand.value, field.style) {
            _ if matches!(field.place, Place::Nowhere(_)) => continue,
            (Value::Register(Register { file, .. }), _) => {
                let is_small = file.is_predicate() || file == File::Barrier;
                Value::Register(Register::new(file, if is_small { index % 7 } else { 4 * index }))
            }
            (Value::Constant { .. }, _) => Value::Constant { bank: 3, offset: 0x40 },
            (Value::Immediate(_), Style::InAddress) => Value::Immediate(0x20),
            (Value::Immediate(_), Style::SpecialRegister) => Value::Immediate(80),
            (Value::Immediate(_), _) if field.place != Place::Unsigned(0, 0) => Value::Immediate(1),
            (other, _) => other,
        };
    }
    // The name and the thread count of a barrier share a register.
    if matches!(op.opcode, Opcode::BarBoth | Opcode::BarReduceBoth) {
        instruction.operands[1] = instruction.operands[0];
    }
    instruction
}

/// Other operands for a field. The encoder refuses those that do not exist.
fn variations(opcode: Opcode, field: &Field, usual: Operand) -> Vec<Operand> {
    let mut operands = vec![usual.negated(), Operand { absolute: true, ..usual }];
    // Some registers may not be zero. nvdisasm leaves out true predicates, zero levels of detail and zero counts of
    // threads, and a null address is of no use.
    let is_shown = !matches!(opcode, Opcode::Tex | Opcode::TexChannels | Opcode::BarCounted | Opcode::BarReduceCounted);
    let may_be_zero =
        |file| is_shown && matches!(file, File::General | File::Uniform) && field.style != Style::WideAddress;
    let zero = usual.as_register().filter(|register| may_be_zero(register.file)).map(|it| Register::zero(it.file));
    operands.extend(zero.map(|zero| Operand { value: Value::Register(zero), ..usual }));
    match field.adjust {
        Adjust::SignAndHalves if opcode != Opcode::Hfma2Mma => {
            operands.extend([2, 3].map(|part| Operand { part, ..usual }))
        }
        Adjust::Scale | Adjust::Width(_) => operands.extend([0, 1, 2, 3].map(|part| Operand { part, ..usual })),
        _ => {}
    }
    if field.port().is_some() {
        let values = [
            Value::Immediate(0x4040_0000),
            Value::Constant { bank: 3, offset: 0x40 },
            Value::Register(Register::new(File::Uniform, 32)),
        ];
        operands.extend(values.map(Operand::new).into_iter().flat_map(|operand| [operand, operand.negated()]));
    }
    operands
}

/// Parses what nvdisasm prints of each instruction, and compares that with what we decode from the same word.
fn compare(cubin: Cubin) -> Outcome {
    let (arch, folder) = (cubin.arch, tempfile::tempdir()?);
    let path = folder.path().join("shown.cubin");
    std::fs::write(&path, with_visible_descriptors(cubin.clone()).write()?)?;
    let printed = stdout_of(Command::new("nvdisasm").args(["-c", "-ndf"]).arg(&path))?;
    let mut differences = Vec::new();
    for kernel in cubin.kernels {
        let (_, listing) = printed.split_once(&format!("\n.text.{}:\n", kernel.name)).ok_or("a kernel is missing")?;
        let (mut lines, mut labels) = (Vec::new(), vec![(kernel.name.as_str(), 0)]);
        for line in listing.lines().take_while(|line| !line.starts_with("//")) {
            let text = line.split_once("*/").and_then(|(_, rest)| rest.split_once(';')).map(|(text, _)| text.trim());
            match line.strip_suffix(':') {
                Some(label) => labels.push((label, 16 * lines.len() as u32)),
                None => lines.extend(text),
            }
        }
        assert_eq!(lines.len(), kernel.code.len());
        let find = |name: &str| labels.iter().find(|(label, _)| *label == name).map(|&(_, offset)| offset);
        // nvdisasm does not print the bits of a NaN.
        let shows_all = |(_, line): &(_, &str)| !line.contains("QNAN") && !line.contains("SNAN");
        for ((address, word), line) in kernel.words().zip(lines).filter(shows_all) {
            let ours = decode(arch, word, address).ok_or("we cannot decode our own code")?;
            let theirs = text::parse_instruction(arch, &format!("{line} {};", ours.control), address, &find);
            if theirs.and_then(|theirs| Ok(encode(arch, &theirs, address)?)) != Ok(word) {
                differences.push(format!("{arch}: nvdisasm reads `{}` as `{line}`", ours.spelled(arch)));
            }
        }
    }
    if differences.is_empty() { Ok(()) } else { Err(differences.join("\n").into()) }
}

/// Before Hopper, nvdisasm prints an access's descriptor only if a bit that the hardware ignores asks for it.
fn with_visible_descriptors(mut cubin: Cubin) -> Cubin {
    let arch = cubin.arch;
    let has_descriptor = |op: Op| op.row().fields().any(|field| field.style == Style::Descriptor);
    for word in cubin.kernels.iter_mut().flat_map(|kernel| &mut kernel.code) {
        let hides = matches!(arch, Arch::Sm80 | Arch::Sm86 | Arch::Sm89)
            && decode(arch, *word, 0).is_some_and(|instruction| has_descriptor(instruction.op));
        *word |= u128::from(hides) << 101;
    }
    cubin
}
