//! Places, and reading and writing them.

use warpc_ir::{self as ir, Access, IntCond, Op, Ordering, Scope, Sign, Space, Value};

use super::statements::Lowerer;
use crate::error::{Result, fail};
use crate::limits::MAX_LOCAL_BYTES;
use crate::text::token::Pos;
use crate::tree::Bits;
use crate::types::*;

/// Where a local lives.
#[derive(Clone, Copy)]
pub(super) enum Storage {
    Register(ir::Variable),
    Slot(ir::Slot),
}

#[derive(Clone, Copy)]
pub(super) enum Place {
    Register(ir::Variable),
    Memory(Memory),
}

#[derive(Clone, Copy)]
pub(super) struct Memory {
    pub address: Value,
    pub access: Access,
    pub bits: Option<Bits>,
}

impl Place {
    pub fn at(address: Value, space: Space, align: u64) -> Place {
        Place::Memory(Memory { address, access: Access::plain(space, align), bits: None })
    }

    /// The place as an expression of that type sees it.
    pub fn seen_as(self, ty: Type<'_>) -> Place {
        let Place::Memory(memory) = self else { return self };
        let access = match ty.qualifiers.is_volatile && !memory.access.space.is_read_only() {
            true => memory.access.ordered(Ordering::Volatile, Scope::Device),
            false => Access { ordering: Ordering::Weak, ..memory.access },
        };
        Place::Memory(Memory { access, ..memory })
    }
}

/// The bytes that a bit-field touches, as pieces whose sizes are powers of two: each an offset and a type.
fn pieces(bits: Bits) -> impl Iterator<Item = (u32, ir::Type)> {
    let sizes = [ir::Type::I64, ir::Type::I32, ir::Type::I16, ir::Type::I8]
        .into_iter()
        .filter(move |ty| bits.bytes() & ty.bytes() != 0);
    sizes.scan(0, |offset, ty| Some((std::mem::replace(offset, *offset + ty.bytes()), ty)))
}

fn container(bits: Bits) -> ir::Type {
    if bits.bytes() > 4 { ir::Type::I64 } else { ir::Type::I32 }
}

impl<'a> Lowerer<'_, '_, 'a> {
    pub fn local(&mut self, id: LocalId, pos: Pos) -> Result<Place> {
        let storage = match self.locals.get(&id) {
            Some(&known) => known,
            None => self.allocate(id, pos)?,
        };
        self.locals.insert(id, storage);
        Ok(match storage {
            Storage::Register(variable) => Place::Register(variable),
            Storage::Slot(slot) => {
                Place::at(self.builder.slot_addr(slot), Space::Local, self.builder.function.slots[slot].align)
            }
        })
    }

    fn allocate(&mut self, id: LocalId, pos: Pos) -> Result<Storage> {
        let local = &self.unit.sema.locals[id];
        let (name, requested, ty) = (local.name, local.align, local.held_type());
        if local.is_indirect || !(local.is_addressed || ty.is_aggregate()) {
            return Ok(Storage::Register(self.builder.declare(ty.ir())));
        }
        let (size, align) = self.unit.sema.measure(ty, pos)?;
        if size > MAX_LOCAL_BYTES {
            fail!(pos, "a local object of {size} bytes is beyond a thread's limit of {MAX_LOCAL_BYTES}");
        }
        Ok(Storage::Slot(self.builder.function.new_slot(size.max(1), align.max(requested), name)))
    }

    /// The checker has seen to it that whatever has parts or an address is in memory.
    pub fn memory(&mut self, place: Place, pos: Pos) -> Result<Memory> {
        match place {
            Place::Memory(memory) => Ok(memory),
            Place::Register(_) => fail!(pos, "this has no address"),
        }
    }

    pub fn part(&mut self, whole: Memory, offset: u64, bits: Option<Bits>) -> Memory {
        Memory {
            address: self.builder.offset(whole.address, offset as i64),
            access: whole.access.at_offset(offset),
            bits,
        }
    }

    pub fn generic_address(&mut self, memory: Memory) -> Value {
        self.builder.to_generic(memory.access.space, memory.address)
    }

    fn load_container(&mut self, memory: Memory, bits: Bits) -> Value {
        let mut whole = None;
        for (offset, ty) in pieces(bits) {
            let Memory { address, access, .. } = self.part(memory, offset.into(), None);
            let piece = self.builder.load(access, ty, address);
            let piece = self.builder.resize(Sign::Unsigned, container(bits), piece);
            let piece = self.builder.binary_imm(Op::Shl, piece, (offset * 8).into());
            whole = Some(whole.map_or(piece, |lower| self.builder.or(lower, piece)));
        }
        whole.unwrap_or_else(|| self.builder.int(container(bits), 0))
    }

    pub fn load(&mut self, place: Place, ty: Type<'a>) -> Value {
        let (memory, held) = match place {
            Place::Register(variable) => return self.builder.get(variable),
            Place::Memory(memory) => (memory, if ty.ir() == ir::Type::I1 { ir::Type::I8 } else { ty.ir() }),
        };
        let value = match memory.bits {
            None => self.builder.load(memory.access, held, memory.address),
            Some(bits) => {
                let (whole, size) = (self.load_container(memory, bits), container(bits).bits());
                let top = self.builder.binary_imm(Op::Shl, whole, (size - bits.shift - bits.width).into());
                let field = self.builder.binary_imm(Op::Shr(ty.sign()), top, (size - bits.width).into());
                self.builder.resize(ty.sign(), held, field)
            }
        };
        if held == ty.ir() { value } else { self.builder.icmp_imm(IntCond::Ne, value, 0) }
    }

    pub fn writable(&mut self, place: Place, pos: Pos) -> Result<Memory> {
        match self.memory(place, pos)? {
            memory if memory.access.space.is_read_only() => {
                fail!(pos, "device code cannot change `__constant__` memory")
            }
            memory => Ok(memory),
        }
    }

    pub fn store(&mut self, place: Place, mut value: Value, pos: Pos) -> Result<()> {
        if let Place::Register(variable) = place {
            self.builder.set(variable, value);
            return Ok(());
        }
        let memory = self.writable(place, pos)?;
        if self.builder.ty(value) == ir::Type::I1 {
            value = self.builder.resize(Sign::Unsigned, ir::Type::I8, value);
        }
        let Some(bits) = memory.bits else {
            self.builder.store(memory.access, memory.address, value);
            return Ok(());
        };
        let old = self.load_container(memory, bits);
        let mask = bits.mask() as i64;
        let kept = self.builder.binary_imm(Op::And, old, !mask);
        let wide = self.builder.resize(Sign::Unsigned, container(bits), value);
        let shifted = self.builder.binary_imm(Op::Shl, wide, bits.shift.into());
        let field = self.builder.binary_imm(Op::And, shifted, mask);
        let new = self.builder.or(kept, field);
        for (offset, ty) in pieces(bits) {
            let Memory { address, access, .. } = self.part(memory, offset.into(), None);
            let piece = self.builder.extract(ty, new, offset * 8);
            self.builder.store(access, address, piece);
        }
        Ok(())
    }

    pub fn copy(&mut self, to: Place, from: Place, ty: Type<'a>, pos: Pos) -> Result<()> {
        let (to, from, size) = (self.writable(to, pos)?, self.memory(from, pos)?, self.unit.sema.data_size(ty, pos)?);
        if size > 0 {
            self.builder.mem_copy((to.access, to.address), (from.access, from.address), size);
        }
        Ok(())
    }
}
