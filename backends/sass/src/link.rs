//! Joins a kernel and the functions that it calls into one piece of code.
//!
//! A pointer to a function is the offset of a branch to it, in a table at the start of the kernel. Every kernel has the
//! same table, so a pointer is a constant that means the same in all of them.

use rustc_hash::FxHashMap;
use warpc_ir::{FuncId, Module};
use warpc_sass_isa::cubin::{Kernel, Parameter, SourceLine};
use warpc_sass_isa::{INSTRUCTION_BYTES, Instruction, Opcode, Operand, Value, encode, flow, hazards, timing};

use crate::emit::{ROUTINE, SHARED_ADDRESS_BANK};
use crate::symbols::{KernelContents, Symbols};
use crate::{Compiled, target};

/// The stack that the driver gives a thread unless told otherwise. Recursion gets this on top of what is known.
const DEFAULT_STACK_BYTES: u32 = 1024;

pub struct Linker<'a> {
    pub module: &'a Module,
    pub symbols: &'a Symbols,
    pub functions: &'a FxHashMap<FuncId, Compiled>,
    pub verify: bool,
}

impl Linker<'_> {
    pub fn link(&self, contents: &KernelContents) -> Result<Kernel, String> {
        let (id, arch) = (contents.functions[0], self.symbols.arch);
        let (code, lines) = self.join(contents);
        if let Some(hazard) =
            self.verify.then(|| hazards::check(arch, &code)).and_then(|hazards| hazards.first().copied())
        {
            return Err(format!("internal error in the control codes: {}", hazard.describe(arch, &code)));
        }
        let encoded = code.iter().zip((0..).step_by(INSTRUCTION_BYTES as usize)).map(|(instruction, address)| {
            encode(arch, instruction, address)
                .map_err(|reason| format!("internal error in the encoder: cannot encode `{instruction}`: {reason}"))
        });
        let mut words = encoded.collect::<Result<Vec<u128>, String>>()?;
        flow::close(arch, &mut words);

        let function = &self.module.functions[id];
        let compiled = || contents.functions.iter().map(|id| &self.functions[id]);
        let used = compiled().map(|compiled| compiled.allocation.registers).fold(2, u32::max);
        let least = if self.functions[&id].code.makes_calls { target::MIN_REGISTERS } else { 0 };
        let offsets = function.param_offsets().0.into_iter().zip(&function.params);
        let bounds = function.bounds;
        Ok(Kernel {
            name: function.name.clone(),
            code: words,
            parameters: offsets.map(|(offset, param)| Parameter { offset, size: param.layout().0 }).collect(),
            registers: flow::declared_registers(used).max(least),
            barriers: compiled().map(|compiled| compiled.barriers).fold(0, u32::max),
            shared_bytes: contents.shared_bytes,
            frame_bytes: self.functions[&id].code.frame_bytes,
            stack_bytes: self.stack_bytes(id, &mut FxHashMap::default()),
            max_threads: bounds
                .max_threads
                .filter(|_| bounds.required_threads.is_none())
                .map(|threads| [threads, 1, 1]),
            required_threads: bounds.required_threads,
            banks: Vec::new(),
            lines,
        })
    }

    fn join(&self, contents: &KernelContents) -> (Vec<Instruction>, Vec<SourceLine>) {
        let mut table = Vec::new();
        if contents.calls_indirectly {
            table.extend(contents.functions[..1].iter().chain(&self.symbols.pointed_to));
        }
        let mut starts = FxHashMap::<FuncId, u32>::default();
        let mut end = table.len();
        for &id in &contents.functions {
            starts.insert(id, end as u32 * INSTRUCTION_BYTES);
            end += self.functions[&id].code.instructions.len();
        }
        let (mut joined, mut lines) = (Vec::with_capacity(end), Vec::new());
        let mut routines: Vec<(&[Instruction], u32)> = Vec::new();
        let mut place_routine = |routine| {
            if !routines.iter().any(|&(known, _)| known == routine) {
                routines.push((routine, end as u32 * INSTRUCTION_BYTES));
                end += routine.len();
            }
            routines.iter().find(|&&(known, _)| known == routine).map_or(0, |&(_, start)| start)
        };
        for id in table {
            let mut branch =
                Instruction::new(Opcode::Bra, &[], &[Operand::TRUE, Operand::new(Value::Target(starts[id]))]);
            branch.control.stall = timing::least_stall(branch.op) as u8;
            joined.push(branch);
        }
        for id in &contents.functions {
            let (code, start) = (&self.functions[id].code, starts[id]);
            lines.extend(code.locs.iter().map(|&(offset, loc)| SourceLine {
                offset: start + offset,
                file: loc.file,
                line: loc.line,
            }));
            for mut instruction in code.instructions.iter().cloned() {
                for operand in &mut instruction.operands {
                    operand.value = match (operand.value, instruction.op.opcode) {
                        (Value::Target(index @ ROUTINE..), Opcode::Call) => {
                            Value::Target(place_routine(&code.routines[(index - ROUTINE) as usize]))
                        }
                        (Value::Target(index), Opcode::Call) => Value::Target(starts[&code.callees[index as usize]]),
                        (Value::Target(_), Opcode::Ret | Opcode::CallIndirect) => Value::Target(0),
                        (Value::Target(offset), Opcode::Mov) => Value::Immediate(start + offset),
                        (Value::Target(offset), _) => Value::Target(start + offset),
                        (Value::Constant { bank: SHARED_ADDRESS_BANK, offset }, _) => {
                            Value::Immediate(contents.shared_addresses[&code.shared_variables[usize::from(offset)]])
                        }
                        (other, _) => other,
                    };
                }
                joined.push(instruction);
            }
        }
        joined.extend(routines.into_iter().flat_map(|(routine, _)| routine).cloned());
        (joined, lines)
    }

    /// The deepest stack below a call of `id`. A function that is in `known` as `None` is still being measured.
    fn stack_bytes(&self, id: FuncId, known: &mut FxHashMap<FuncId, Option<u32>>) -> u32 {
        if let Some(bytes) = known.get(&id) {
            return bytes.unwrap_or(DEFAULT_STACK_BYTES);
        }
        known.insert(id, None);
        let code = &self.functions[&id].code;
        let pointed_to = self.symbols.pointed_to.iter().filter(|_| code.calls_indirectly);
        let deepest = code.callees.iter().chain(pointed_to).map(|&callee| self.stack_bytes(callee, known)).max();
        let bytes = code.frame_bytes.saturating_add(deepest.unwrap_or(0));
        known.insert(id, Some(bytes));
        bytes
    }
}
