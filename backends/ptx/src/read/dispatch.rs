//! Finds the handler of each instruction, and applies its guard.

use super::Result;
use super::lifter::Lifter;
use super::modifiers::{Modifiers, PtxType};
use crate::syntax::{Instruction, Operand};

type Handler<'l, 'f> = fn(&mut Lifter<'l, 'f>, &mut Modifiers, &[Operand]) -> Result;

impl<'l, 'f> Lifter<'l, 'f> {
    pub fn instruction(&mut self, instruction: &Instruction) -> Result {
        let mut modifiers = Modifiers::of(instruction);
        if !self.state.is_inline {
            self.unit.check_version(instruction.mnemonic)?;
        }
        let guard = instruction.guard.as_ref().map(|guard| self.get(guard, PtxType::PRED)).transpose()?;
        let mut rejoin = None;
        let handler = match Self::computation(&modifiers) {
            Some(handler) => {
                self.guard = guard;
                handler
            }
            None if modifiers.opcode == "bra" => {
                self.guard = guard;
                Self::branch
            }
            None => {
                if let Some(guard) = guard {
                    let (guarded, after) = (self.b.new_block(), self.b.new_block());
                    self.b.branch(guard, guarded, after);
                    self.b.switch_to(guarded);
                    rejoin = Some(after);
                }
                Self::action(modifiers.opcode)
            }
        };
        let result = handler(self, &mut modifiers, &instruction.operands);
        self.guard = None;
        if let Some(after) = rejoin {
            self.b.fall_into(after);
        }
        result.and_then(|()| modifiers.leftover())
    }

    /// The handler of an instruction that only writes registers, which a guard turns into a select.
    fn computation(modifiers: &Modifiers) -> Option<Handler<'l, 'f>> {
        let approximate = modifiers.contains("approx") || modifiers.contains("full");
        Some(match modifiers.opcode {
            "ex2" | "tanh" if modifiers.words.iter().any(|word| word.contains("16")) => Self::approximate_half,
            _ if approximate => return None,
            "add" | "sub" | "mul" | "fma" | "mad" | "div" | "rcp" | "sqrt" if modifiers.is_float() => {
                Self::float_arithmetic
            }
            "min" | "max" if modifiers.is_float() => Self::float_extreme,
            "abs" | "neg" if modifiers.is_float() => Self::float_sign,
            "copysign" => Self::copysign,
            "testp" => Self::classify,
            "add" | "min" | "max" if modifiers.contains("s16x2") || modifiers.contains("u16x2") => Self::packed_integer,
            "add" | "sub" | "addc" | "subc" => Self::add,
            "mul" | "mad" | "madc" | "mul24" | "mad24" => Self::multiply,
            "div" | "rem" | "min" | "max" => Self::integer_binary,
            "abs" | "neg" => Self::integer_sign,
            "sad" => Self::sum_of_differences,
            "dp2a" => Self::dot_pairs,
            "vadd2" | "vsub2" | "vavrg2" | "vabsdiff2" | "vmin2" | "vmax2" => Self::video,
            "vadd4" | "vsub4" | "vavrg4" | "vabsdiff4" | "vmin4" | "vmax4" => Self::video,
            "and" | "or" | "xor" | "not" | "cnot" => Self::logic,
            "lop3" => Self::lookup_logic,
            "shl" | "shr" => Self::shift,
            "shf" => Self::funnel,
            "popc" | "clz" | "brev" | "bfind" => Self::count_bits,
            "bfe" => Self::extract_field,
            "bfi" => Self::insert_field,
            "bmsk" | "szext" => Self::mask_or_extend,
            "fns" => Self::find_nth_set,
            "prmt" => Self::permute,
            "setp" | "set" => Self::compare,
            "selp" | "slct" => Self::choose,
            "mov" => Self::copy,
            "cvt" => Self::convert,
            "cvta" | "isspacep" => Self::convert_address,
            _ => return None,
        })
    }

    /// The handler of any other instruction, which a guard branches around.
    fn action(opcode: &str) -> Handler<'l, 'f> {
        match opcode {
            "ld" | "ldu" => Self::load,
            "st" => Self::store,
            "atom" | "red" => Self::atomic,
            "membar" | "fence" => Self::fence,
            "prefetch" | "prefetchu" => Self::prefetch,
            "brx" => Self::indexed_branch,
            "call" => Self::call,
            "ret" | "exit" | "trap" => Self::end,
            "elect" => Self::elect,
            "wmma" => Self::wmma,
            _ => Self::intrinsic,
        }
    }
}
