//! Addresses, loads and stores.

use smallvec::{SmallVec, smallvec};
use warpc_ir::{
    self as ir, Access, Cache, GlobalId, InstData, IntCond, Ordering, Scope, Sign, Slot, Space, Symbol, Type, Value,
};
use warpc_sass_isa::cubin::{ADDRESS_BANK, PARAMETER_BANK, VARIABLE_BANK};
use warpc_sass_isa::{Arch, Opcode};

use super::operands::minus;
use super::{Selector, Words, one};
use crate::mir::{Effect, Kind, Operand};
use crate::target;

pub(super) const STACK: Operand = Operand::physical(target::STACK_POINTER);
pub(super) const DESCRIPTOR: Operand = Operand::physical(target::DESCRIPTOR);
/// Most instructions add a signed offset of this many bits to their address.
pub(super) const OFFSET_BITS: u32 = 24;

pub(super) type Operands = SmallVec<[Operand; 4]>;

fn window(offset: u16) -> Words {
    [offset, offset + 4].map(|offset| Operand::constant(PARAMETER_BANK, offset))
}

fn size_name(bytes: u32, sign: Sign) -> &'static str {
    match (bytes, sign) {
        (1, Sign::Signed) => "S8",
        (1, Sign::Unsigned) => "U8",
        (2, Sign::Signed) => "S16",
        (2, Sign::Unsigned) => "U16",
        (8, _) => "64",
        (16, _) => "128",
        _ => "",
    }
}

pub(super) fn scope_name(scope: Scope) -> &'static str {
    match scope {
        Scope::Block => "STRONG.SM",
        Scope::Device => "STRONG.GPU",
        Scope::System => "STRONG.SYS",
    }
}

/// How a global or generic access treats the caches.
fn cache_name(access: Access) -> &'static str {
    match (access.ordering, access.cache) {
        (Ordering::Volatile, _) | (Ordering::Weak, Cache::Fresh | Cache::WriteThrough) => "STRONG.SYS",
        (Ordering::Weak, Cache::ReadOnly) if access.space == Space::Global => "CONSTANT",
        (Ordering::Weak, Cache::Global) => "STRONG.GPU",
        (Ordering::Weak, Cache::Streaming) => "EF",
        (Ordering::Weak, Cache::LastUse) => "LU",
        (Ordering::Weak, _) => "",
        _ => scope_name(access.scope),
    }
}

impl Selector<'_> {
    pub(super) fn variable_address(&mut self, variable: GlobalId) -> Words {
        match (self.module.globals[variable].space, self.shared_addresses) {
            (Space::Shared, Some(addresses)) => one(Operand::number(addresses[&variable])),
            (Space::Shared, None) => one(self.register(Operand::new(Kind::SharedAddress(variable)))),
            (Space::Const, _) => one(Operand::number(self.symbols.place(Symbol::Global(variable)))),
            _ => {
                let offset = self.symbols.place(Symbol::Global(variable)) as u16;
                [offset, offset + 4].map(|offset| Operand::constant(ADDRESS_BANK, offset))
            }
        }
    }

    pub(super) fn slot_address(&mut self, slot: Slot) -> Words {
        let (offset, align) = (self.slots[slot], self.ir.slots[slot].align as u32);
        let slack = align.saturating_sub(target::STACK_ALIGN);
        let address = self.compute(Opcode::Iadd3, &[STACK, Operand::number(offset + slack)]);
        one(if slack == 0 { address } else { self.and(address, Operand::number(align.wrapping_neg())) })
    }

    pub(super) fn generic_address(&mut self, space: Space, value: Value) -> Words {
        let words = self.words(value);
        match space {
            Space::Shared if self.arch < Arch::Sm90 => self.add_pairs(words, window(self.arch.launch().shared_window)),
            Space::Shared => [words[0], self.special("SR_SWINHI")],
            Space::Local => self.add_pairs(words, window(self.arch.launch().local_window)),
            Space::Const => self.add_pairs(words, window(self.arch.launch().constant_window)),
            _ => words,
        }
    }

    pub(super) fn address_in_space(&mut self, space: Space, value: Value) -> Words {
        let words = self.words(value);
        match space {
            Space::Shared if self.arch < Arch::Sm90 => {
                one(self.add_words(words[0], minus(window(self.arch.launch().shared_window)[0])))
            }
            Space::Shared => one(words[0]),
            Space::Local => one(self.add_words(words[0], minus(window(self.arch.launch().local_window)[0]))),
            Space::Const => one(self.add_words(words[0], minus(window(self.arch.launch().constant_window)[0]))),
            _ => words,
        }
    }

    pub(super) fn is_in_space(&mut self, space: Space, value: Value) -> Operand {
        let address = self.registers_of(value);
        // To the hardware, the constant bank is a piece of global memory.
        let (cond, other) = match space {
            Space::Shared => return self.test(Opcode::Qspc.with("S"), &[address]),
            Space::Local => return self.test(Opcode::Qspc.with("L"), &[address]),
            Space::Const => (IntCond::Ult, Operand::TRUE),
            _ => (IntCond::Uge, self.test(Opcode::Qspc.with("G"), &[address])),
        };
        let offset = self.subtract_pairs(self.words(value), window(self.arch.launch().constant_window));
        self.compare_pairs(cond, offset, one(Operand::number(self.symbols.constant_bytes)), "AND", other)
    }

    fn known_offset(&self, value: Value) -> Option<i64> {
        match self.ir.ty(value) {
            Type::I64 => self.ir.as_signed(value),
            _ => self.word(value).as_number().map(|number| (number as i32).into()),
        }
    }

    /// A base in registers, and an offset that `fits`.
    fn address_where(&mut self, mut base: Value, fits: impl Fn(i64) -> bool) -> [Operand; 2] {
        let mut offset = 0i64;
        let with = |base, offset: i64| [base, Operand::immediate(offset as u32)];
        loop {
            if let Some(total) =
                self.known_offset(base).map(|known| known.wrapping_add(offset)).filter(|&total| fits(total))
            {
                return with(Operand::ZERO, total);
            }
            let Some(inst) = self.producer(base) else { break };
            match inst.op {
                ir::Op::SlotAddr(slot) if self.ir.slots[slot].align <= target::STACK_ALIGN.into() => {
                    let total = offset + i64::from(self.slots[slot]);
                    return if fits(total) { with(STACK, total) } else { with(self.registers_of(base), offset) };
                }
                ir::Op::Add | ir::Op::PtrAdd => {}
                _ => break,
            }
            let peel = |(rest, term): (Value, Value)| {
                self.known_offset(term)
                    .map(|known| (rest, known.wrapping_add(offset)))
                    .filter(|&(_, total)| fits(total))
            };
            let Some(peeled) = peel((inst.args[0], inst.args[1])).or(peel((inst.args[1], inst.args[0]))) else { break };
            (base, offset) = peeled;
        }
        with(self.registers_of(base), offset)
    }

    /// A base in registers, and a signed offset of this many bits.
    pub(super) fn address(&mut self, value: Value, bits: u32) -> [Operand; 2] {
        self.address_where(value, |offset| (-1 << (bits - 1)..1 << (bits - 1)).contains(&offset))
    }

    /// The operands that name the memory of an access.
    pub(super) fn access_operands(&mut self, space: Space, address: Value) -> Operands {
        let mut operands = Operands::from_slice(&self.address(address, OFFSET_BITS));
        operands.extend(matches!(space, Space::Global | Space::Generic).then_some(DESCRIPTOR));
        operands
    }

    fn effect_of(&self, access: Access, inst: &InstData) -> Effect {
        match (inst.op, self.prepared.aliases.location(self.ir, inst)) {
            _ if !access.is_simple() => Effect::Fence,
            (ir::Op::Load(_), _) if access.cache == Cache::ReadOnly => Effect::None,
            (ir::Op::Load(_), Some(location)) => Effect::Reads(Some(location)),
            (_, Some(location)) => Effect::Writes(location),
            _ => Effect::Fence,
        }
    }

    pub(super) fn load(&mut self, access: Access, inst: &InstData) {
        let ty = self.result_type(inst);
        let bytes = ty.bytes() * inst.results.len() as u32;
        let sign =
            if inst.results.len() == 1 && self.wants_sign[inst.results[0]] { Sign::Signed } else { Sign::Unsigned };
        let words = match access.space {
            Space::Const | Space::Param => {
                let bank = if access.space == Space::Const { VARIABLE_BANK } else { PARAMETER_BANK };
                let [index, offset] = self.address_where(inst.args[0], |offset| (0..1 << 15).contains(&offset));
                self.load_constant(bank, index, offset.as_number().unwrap_or(0) as u16, bytes, sign)
            }
            space => {
                let op = match space {
                    Space::Shared => Opcode::Lds.into(),
                    Space::Local => Opcode::Ldl.into(),
                    Space::Global => Opcode::Ldg.with(cache_name(access)),
                    _ => Opcode::Ld.with(cache_name(access)),
                };
                let (result, address) =
                    (self.fresh_tuple(bytes.div_ceil(4) as usize), self.access_operands(space, inst.args[0]));
                self.emit_effect(op.with(size_name(bytes, sign)), &[result], &address, self.effect_of(access, inst));
                self.acquire(access);
                result.regs().iter().map(|&reg| reg.into()).collect()
            }
        };
        for (offset, &value) in (0..).step_by(ty.bits() as usize).zip(&inst.results) {
            let first = offset as usize / 32;
            let low = self.shift_right(Sign::Unsigned, words[first], Operand::number(offset % 32));
            self.define(value, [low, if ty.bits() == 64 { words[first + 1] } else { Operand::ZERO }]);
        }
        if inst.results.len() == 1 {
            self.extensions[inst.results[0]] = Some(sign);
        }
    }

    /// Whole words at a known place need no load: instructions can name them.
    pub(super) fn load_constant(&mut self, bank: u8, index: Operand, offset: u16, bytes: u32, sign: Sign) -> Operands {
        if index == Operand::ZERO && bytes >= 4 {
            return (0..bytes as u16).step_by(4).map(|step| Operand::constant(bank, offset + step)).collect();
        }
        let mut words = smallvec![];
        for step in (0..bytes as u16).step_by(8) {
            let result = self.fresh_tuple(bytes.min(8).div_ceil(4) as usize);
            let sources = [Operand::constant(bank, offset + step), index];
            self.emit_effect(Opcode::Ldc.with(size_name(bytes.min(8), sign)), &[result], &sources, Effect::None);
            words.extend(result.regs().iter().map(|&reg| Operand::from(reg)));
        }
        words
    }

    pub(super) fn store(&mut self, access: Access, inst: &InstData) {
        let values = &inst.args[1..];
        let each = self.ir.ty(values[0]).bytes();
        let words: Operands = match values.len() {
            2.. if each < 4 => values.chunks(4 / each as usize).map(|chunk| self.pack_narrow(chunk)).collect(),
            _ => values.iter().flat_map(|&value| self.used_words(value)).collect(),
        };
        let op = match access.space {
            Space::Shared => Opcode::Sts.into(),
            Space::Local => Opcode::Stl.into(),
            Space::Global => Opcode::Stg.with(cache_name(access)),
            _ => Opcode::St.with(cache_name(access)),
        };
        let mut sources = self.access_operands(access.space, inst.args[0]);
        sources.push(self.tuple(&words));
        self.release(access);
        let size = size_name(each * values.len() as u32, Sign::Unsigned);
        self.emit_effect(op.with(size), &[], &sources, self.effect_of(access, inst));
    }
}
