//! Expands `memcopy`, `memset` and underaligned accesses, which no back end takes.

use warpc_ir::*;

use super::{assemble, int_of_size, lay_out, moved_values};
use crate::Context;

/// A copy of more pieces than this becomes a loop.
const MAX_STRAIGHT_PIECES: u64 = 32;

fn needs_expanding(function: &Function, inst: &InstData) -> bool {
    let size = |values: &[Value]| values.iter().map(|&value| function.ty(value).bytes()).sum::<u32>();
    match inst.op {
        Op::MemCopy { .. } | Op::MemSet(_) => true,
        Op::Load(access) | Op::Store(access) => u32::from(access.align) < size(moved_values(inst)),
        _ => false,
    }
}

pub fn run(function: &mut Function, _: Context) -> bool {
    if !function.all_insts().any(|inst| needs_expanding(function, &function[inst])) {
        return false;
    }
    Builder::rewrite(function, |b, inst| {
        let data = needs_expanding(b.function, &b.function[inst]).then(|| b.function[inst].clone())?;
        match data.op {
            Op::Load(access) => return Some(split_load(b, access, &data)),
            Op::Store(access) => split_store(b, access, &data),
            _ => expand_block(b, &data),
        }
        Some(Values::new())
    });
    true
}

/// The type and offsets of the pieces in which underaligned `values` are moved.
fn pieces(function: &Function, access: Access, values: &[Value]) -> (Type, Vec<i64>) {
    let ty = function.ty(values[0]);
    let piece = if u32::from(access.align) >= ty.bytes() { ty } else { int_of_size(access.align.into()) };
    (piece, (0..i64::from(ty.bytes()) * values.len() as i64).step_by(piece.bytes() as usize).collect())
}

fn split_load(b: &mut Builder, access: Access, load: &InstData) -> Values {
    let (piece, offsets) = pieces(b.function, access, &load.results);
    let load_piece = |offset: i64| {
        let address = b.offset(load.args[0], offset);
        (offset, b.load(access.at_offset(offset as u64), piece, address))
    };
    let parts: Vec<(i64, Value)> = offsets.into_iter().map(load_piece).collect();
    lay_out(b.function, 0, &load.results).map(|(offset, result)| assemble(b, &parts, offset, b.ty(result))).collect()
}

fn split_store(b: &mut Builder, access: Access, store: &InstData) {
    let (piece, offsets) = pieces(b.function, access, &store.args[1..]);
    let parts: Vec<(i64, Value)> = lay_out(b.function, 0, &store.args[1..]).collect();
    for offset in offsets {
        let (address, value) = (b.offset(store.args[0], offset), assemble(b, &parts, offset, piece));
        b.store(access.at_offset(offset as u64), address, value);
    }
}

/// The value of type `ty` whose every byte is `byte`.
pub fn repeat_byte(b: &mut Builder, byte: Value, ty: Type) -> Value {
    let wide = b.resize(Sign::Unsigned, ty.as_int(), byte);
    let repeated = if ty == Type::I8 { wide } else { b.binary_imm(Op::Mul, wide, 0x0101_0101_0101_0101) };
    b.bitcast(ty, repeated)
}

/// Moves `size` bytes of a `memcopy` or `memset`, `offset` further on than the given addresses.
fn move_piece(b: &mut Builder, op: Op, [to, from]: [Value; 2], offset: u64, size: u64) {
    let (ty, count) = (int_of_size(size.min(4)), size.div_ceil(4) as usize);
    let (access, values) = match op {
        Op::MemCopy { to, from: source } => {
            let address = b.offset(from, offset as i64);
            (to, b.load_many(Access { align: size as u8, ..source }, ty, count, address))
        }
        _ => (
            op.access().unwrap_or(Access::plain(Space::Generic, 1)),
            Values::from_elem(repeat_byte(b, from, ty), count),
        ),
    };
    let address = b.offset(to, offset as i64);
    b.store_many(Access { align: size as u8, ..access }, address, &values);
}

fn expand_block(b: &mut Builder, inst: &InstData) {
    let size = b.function.as_const(inst.args[2]).unwrap_or(0);
    let width = u64::from(match inst.op {
        Op::MemCopy { to, from } => to.align.min(from.align),
        op => op.access().map_or(1, |access| access.align),
    });
    let mut done = 0;
    if size / width > MAX_STRAIGHT_PIECES {
        done = size - size % width;
        let (body, after) = (b.new_block(), b.new_block());
        let (index, zero) = (b.function.add_block_param(body, Type::I64), b.int(Type::I64, 0));
        b.jump(Edge::new(body, &[zero]));
        b.switch_to(body);
        let addresses = [0, 1].map(|side| match b.ty(inst.args[side]) {
            Type::I8 => inst.args[side],
            ty => {
                let offset = b.resize(Sign::Unsigned, ty, index);
                b.ptr_add(inst.args[side], offset)
            }
        });
        move_piece(b, inst.op, addresses, 0, width);
        let next = b.binary_imm(Op::Add, index, width as i64);
        let more = b.icmp_imm(IntCond::Ult, next, done as i64);
        b.branch(more, Edge::new(body, &[next]), after);
        b.switch_to(after);
    }
    while done < size {
        let piece = width.min(1 << (size - done).ilog2());
        move_piece(b, inst.op, [inst.args[0], inst.args[1]], done, piece);
        done += piece;
    }
}
