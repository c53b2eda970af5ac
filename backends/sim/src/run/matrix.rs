//! Matrix operations of a whole warp, in the fragment layouts of the PTX manual.
//!
//! Lane `4 * group + member` holds part of row (or column) `group`. Hardware does not round the sums of `mma` as IEEE
//! 754 would, so the last bit of an inexact result may differ from a GPU's.

use half::{bf16, f16};
use warpc_ir::{Intrinsic, MmaElement, MmaShape, Space};

use super::access::Request;
use super::executor::Executor;
use super::registers::Values;
use crate::LANES;
use crate::check::Unwritten;
use crate::code::Instruction;
use crate::report::Ran;

/// How many elements one register holds.
fn per_register(element: MmaElement) -> usize {
    match element {
        MmaElement::S8 | MmaElement::U8 => 4,
        MmaElement::F16 | MmaElement::BF16 => 2,
        _ => 1,
    }
}

/// Every element, and every sum of integers, is exactly some `f64`.
fn element(kind: MmaElement, register: u64, position: usize) -> f64 {
    let bits = register >> (position * 32 / per_register(kind));
    match kind {
        MmaElement::F16 => f16::from_bits(bits as u16).to_f64(),
        MmaElement::BF16 => bf16::from_bits(bits as u16).to_f64(),
        MmaElement::TF32 => f32::from_bits(bits as u32 & 0xffff_e000).into(),
        MmaElement::F32 => f32::from_bits(bits as u32).into(),
        MmaElement::F64 => f64::from_bits(bits),
        MmaElement::S8 => (bits as i8).into(),
        MmaElement::U8 => (bits as u8).into(),
        MmaElement::S32 => (bits as i32).into(),
    }
}

/// The rows of A or the columns of B. Registers go down in steps of eight, and then along the inner dimension.
fn unpack(kind: MmaElement, registers: &[Values], lines: usize) -> [[f64; 32]; 16] {
    let (count, steps_down) = (per_register(kind), lines / 8);
    let mut matrix = [[0.0; 32]; 16];
    for (number, register) in registers.iter().enumerate() {
        for (lane, &bits) in register.iter().enumerate() {
            let (line, first) = (number % steps_down * 8 + lane / 4, (number / steps_down * 4 + lane % 4) * count);
            (0..count).for_each(|position| matrix[line][first + position] = element(kind, bits, position));
        }
    }
    matrix
}

/// Where a lane's two elements of an 8x8 matrix lie.
fn positions(lane: usize, is_transposed: bool) -> [(usize, usize); 2] {
    [0, 1].map(|half| if is_transposed { (lane % 4 * 2 + half, lane / 4) } else { (lane / 4, lane % 4 * 2 + half) })
}

/// Deals eight rows of eight 16-bit elements out to the lanes.
fn deal(rows: &[u128], is_transposed: bool) -> Values {
    std::array::from_fn(|lane| {
        let [low, high] = positions(lane, is_transposed).map(|(row, column)| (rows[row] >> (16 * column)) as u16);
        u64::from(high) << 16 | u64::from(low)
    })
}

fn collect(fragment: &Values, is_transposed: bool) -> [u128; 8] {
    let mut rows = [0; 8];
    for (lane, bits) in fragment.iter().enumerate() {
        for (half, (row, column)) in positions(lane, is_transposed).into_iter().enumerate() {
            rows[row] |= u128::from((bits >> (16 * half)) as u16) << (16 * column);
        }
    }
    rows
}

impl Executor<'_> {
    pub fn multiply_matrices(&mut self, shape: MmaShape, instruction: &Instruction) {
        let (m, n, k) = (usize::from(shape.m), usize::from(shape.n), usize::from(shape.k));
        let registers: Vec<Values> = instruction.args.iter().map(|&arg| self.get(arg)).collect();
        let (a, rest) = registers.split_at(m * k / LANES / per_register(shape.a));
        let (b, c) = rest.split_at(n * k / LANES / per_register(shape.b));
        let (rows, columns) = (unpack(shape.a, a, m), unpack(shape.b, b, n));
        let count = per_register(shape.accumulator);
        for (number, (&result, addends)) in instruction.results.iter().zip(c).enumerate() {
            let sum = |lane: usize, position: usize| {
                let place = number * count + position;
                let (row, column) = (&rows[place / 2 * 8 + lane / 4][..k], &columns[lane % 4 * 2 + place % 2]);
                let addend = element(shape.accumulator, addends[lane], position);
                match shape.accumulator {
                    MmaElement::F64 => row.iter().zip(column).fold(addend, |sum, (a, b)| a.mul_add(*b, sum)),
                    _ => row.iter().zip(column).fold(addend, |sum, (a, b)| a * b + sum),
                }
            };
            let half = |value: f64| u64::from(f16::from_f64(value).to_bits());
            let sums = std::array::from_fn(|lane| match shape.accumulator {
                MmaElement::F16 => half(sum(lane, 1)) << 16 | half(sum(lane, 0)),
                MmaElement::F64 => sum(lane, 0).to_bits(),
                MmaElement::S32 => sum(lane, 0) as i64 as u64,
                _ => (sum(lane, 0) as f32).to_bits().into(),
            });
            self.put(result, &sums);
        }
    }

    /// `ldmatrix`, `stmatrix` and `movmatrix`. Lane `8 * m + r` gives the address of row `r` of matrix `m`.
    pub fn move_matrices(&mut self, intrinsic: Intrinsic, instruction: &Instruction) -> Ran {
        use Intrinsic::*;
        let first = self.get(instruction.args[0]);
        let (writes, is_transposed) = match intrinsic {
            LoadMatrix1 | LoadMatrix2 | LoadMatrix4 => (false, false),
            LoadMatrix1Trans | LoadMatrix2Trans | LoadMatrix4Trans => (false, true),
            StoreMatrix1 | StoreMatrix2 | StoreMatrix4 => (true, false),
            StoreMatrix1Trans | StoreMatrix2Trans | StoreMatrix4Trans => (true, true),
            MoveMatrix => {
                self.put(instruction.results[0], &deal(&collect(&first, false), true));
                return Ok(());
            }
            _ => return self.unsupported(intrinsic),
        };
        let fragments = if writes { &instruction.args[1..] } else { &instruction.results[..] };
        let all = self.path.lanes;
        self.path.lanes &= u32::MAX >> (LANES - 8 * fragments.len());
        // The lanes act as one, so what one of them wrote before is ordered before this, and this before what follows.
        self.order_whole_warp();
        let places = self.places(Request::plain(Space::Shared, 16, writes), &first)?;
        self.order_whole_warp();
        self.path.lanes = all;

        for (&fragment, places) in fragments.iter().zip(places.chunks(8)) {
            if writes {
                for (row, &place) in collect(&self.get(fragment), is_transposed).into_iter().zip(places) {
                    self.write_place(0, place, 16, row);
                    self.set_unwritten_bits_at(0, place, 16, 0);
                }
                continue;
            }
            let rows: [u128; 8] = std::array::from_fn(|row| self.read_place(0, places[row], 16));
            self.put(fragment, &deal(&rows, is_transposed));
            let unwritten: [u128; 8] = std::array::from_fn(|row| self.unwritten_bits_at(0, places[row], 16));
            let found = (unwritten != [0; 8]).then(|| Unwritten::read_here(self, deal(&unwritten, is_transposed)));
            self.set_unwritten_bits(fragment, found);
        }
        Ok(())
    }

    fn order_whole_warp(&mut self) {
        if let Some(watch) = &mut self.block.watch {
            watch.order.sync_warp(self.warp.first_thread, self.warp.live);
        }
    }
}
