//! Sees through code that only moves the bytes of words about, and does it with one permutation.

use warpc_ir::*;

use super::{Simplifier, View};

/// Where a byte comes from: a value and a place in it, or `None` if it is zero.
type Byte = Option<(Value, u8)>;

const MAX_DEPTH: u32 = 4;

impl Simplifier<'_> {
    /// The origin of each byte of an integer of at most 32 bits.
    pub(super) fn bytes_of(&self, value: Value, depth: u32) -> [Byte; 4] {
        let moved = self.view(value).filter(|_| depth < MAX_DEPTH).and_then(|view| self.moved_bytes(view, depth + 1));
        moved.unwrap_or_else(|| {
            [0, 1, 2, 3].map(|place| (self.max(value) >> (8 * place) & 0xff != 0).then_some((value, place)))
        })
    }

    fn moved_bytes(&self, it: View, depth: u32) -> Option<[Byte; 4]> {
        if it.ty != Type::I32 {
            return None;
        }
        let places = [0usize, 1, 2, 3];
        match it.op {
            Op::Shl | Op::Shr(Sign::Unsigned) => {
                let by = self.constant(it.b).filter(|amount| amount % 8 == 0)? as usize / 8;
                let bytes = self.bytes_of(it.a, depth);
                let from = |place: usize| if it.op == Op::Shl { place.wrapping_sub(by) } else { place + by };
                Some(places.map(|place| bytes.get(from(place)).copied().flatten()))
            }
            Op::And => {
                let mask = self.constant(it.b)?.to_le_bytes();
                let bytes = mask.iter().all(|byte| matches!(byte, 0 | 0xff)).then(|| self.bytes_of(it.a, depth))?;
                Some(places.map(|place| bytes[place].filter(|_| mask[place] != 0)))
            }
            Op::Or if self.max(it.a) & self.max(it.b) == 0 || depth == 0 => {
                let (a, b) = (self.bytes_of(it.a, depth), self.bytes_of(it.b, depth));
                places
                    .iter()
                    .all(|&place| a[place].is_none() || b[place].is_none())
                    .then(|| places.map(|place| a[place].or(b[place])))
            }
            Op::Permute => {
                let selector = self.constant(it.c).filter(|selector| selector & 0x8888 == 0)? as usize;
                let sources = [self.bytes_of(it.a, depth), self.bytes_of(it.b, depth)];
                Some(places.map(|place| selector >> (4 * place) & 7).map(|index| sources[index / 4][index % 4]))
            }
            Op::Extend(Sign::Unsigned) => {
                let whole = self.view_of(it.a, Op::Trunc).filter(|narrow| self.ty(narrow.a) == Type::I32)?.a;
                let bytes = self.bytes_of(whole, depth);
                Some(places.map(|place| bytes[place].filter(|_| place < self.ty(it.a).bytes() as usize)))
            }
            _ => None,
        }
    }

    pub(super) fn gather_bytes(&mut self, it: View) -> Option<Value> {
        let looks_through_permute = self.view(it.a).is_some_and(|inner| matches!(inner.op, Op::Permute | Op::Or));
        let bytes =
            self.moved_bytes(it, 0).filter(|_| matches!(it.op, Op::Or | Op::Permute) || looks_through_permute)?;
        let zero = self.int(Type::I32, 0);
        let mut sources = Values::new();
        let mut selector = 0;
        for (place, byte) in bytes.into_iter().enumerate() {
            let (source, from) = byte.unwrap_or((zero, 0));
            if !sources.contains(&source) {
                sources.push(source);
            }
            selector |=
                (4 * sources.iter().position(|&known| known == source)? as u64 + u64::from(from)) << (4 * place);
        }
        let (first, second) = match sources[..] {
            [only] if selector == 0x3210 => return Some(only),
            [only] => (only, zero),
            [first, second] => (first, second),
            _ => return None,
        };
        // It must save an instruction, and so also differ from what is there.
        let is_bypassed =
            |value: Value| !sources.contains(&value) && !self.function.is_literal(value) && self.is_used_once(value);
        if !is_bypassed(it.a) && !is_bypassed(it.b) {
            return None;
        }
        let selector = self.int(Type::I32, selector);
        Some(self.make(Op::Permute, Type::I32, &[first, second, selector]))
    }
}
