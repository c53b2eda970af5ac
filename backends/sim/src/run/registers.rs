//! Registers: each is a row with one value for every lane.

use warpc_ir::Type;

use crate::LANES;
use crate::code::{Move, Operand};

#[derive(Clone, Copy)]
#[repr(align(32))]
pub struct Row<T>(pub [T; LANES]);

/// The bits of one value in every lane, whatever its type.
pub type Values = [u64; LANES];

/// The registers of a warp, or a pool of constants. The two widths never overlap, so lanes that are in different
/// functions cannot disturb each other.
#[derive(Clone, Default)]
pub struct Bank {
    pub narrow: Vec<Row<u32>>,
    pub wide: Vec<Row<u64>>,
}

/// Where one call's registers and local memory start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Frame {
    pub narrow: u32,
    pub wide: u32,
    pub local_address: u32,
    pub local_offset: u32,
}

impl Bank {
    pub fn add_constant(&mut self, ty: Type, bits: u64) -> Operand {
        let (narrow, wide) = (self.narrow.len() as u32, self.wide.len() as u32);
        let is_wide = ty.bits() == 64;
        self.grow(narrow + u32::from(!is_wide), wide + u32::from(is_wide));
        let entry = Operand { index: if is_wide { wide } else { narrow } | Operand::POOLED, ty };
        self.set_constant(entry, bits);
        entry
    }

    pub fn set_constant(&mut self, entry: Operand, bits: u64) {
        let index = (entry.index & !Operand::POOLED) as usize;
        if entry.is_wide() {
            self.wide[index] = Row([bits; LANES]);
        } else {
            self.narrow[index] = Row([bits as u32; LANES]);
        }
    }

    pub fn grow(&mut self, narrow: u32, wide: u32) {
        self.narrow.resize(self.narrow.len().max(narrow as usize), Row([0; LANES]));
        self.wide.resize(self.wide.len().max(wide as usize), Row([0; LANES]));
    }

    #[inline(always)]
    pub fn view<'a>(&'a mut self, frame: Frame, pool: &'a Bank, mask: &'a Mask) -> View<'a> {
        View {
            narrow: &mut self.narrow[frame.narrow as usize..],
            wide: &mut self.wide[frame.wide as usize..],
            pool,
            mask,
        }
    }
}

/// The lanes whose registers an instruction writes.
pub struct Mask {
    pub lanes: u32,
    /// All ones in those lanes.
    pub row: Row<u32>,
    /// No other lane is alive, so whole rows may be written.
    is_whole: bool,
}

impl Mask {
    #[inline(always)]
    pub fn new(lanes: u32, live: u32) -> Mask {
        Mask { lanes, row: Row(each_lane(|lane| (lanes >> lane & 1).wrapping_neg())), is_whole: lanes == live }
    }
}

/// Like `std::array::from_fn`, but sure to be inlined, and so compiled for the caller's vector instructions.
#[inline(always)]
pub fn each_lane<T: Copy + Default>(value: impl Fn(usize) -> T) -> [T; LANES] {
    let mut values = [T::default(); LANES];
    #[allow(clippy::needless_range_loop)]
    for lane in 0..LANES {
        values[lane] = value(lane);
    }
    values
}

/// The registers of one call, for some of its lanes.
pub struct View<'a> {
    narrow: &'a mut [Row<u32>],
    wide: &'a mut [Row<u64>],
    pool: &'a Bank,
    mask: &'a Mask,
}

/// What one lane of a register holds.
pub trait Lane: Copy + Default {
    fn row<'a>(view: &'a View, index: u32) -> &'a [Self; LANES];
    fn write(view: &mut View, index: u32, values: [Self; LANES]);
}

macro_rules! lane {
    ($bits:ty, $signed:ty, $file:ident) => {
        impl Lane for $bits {
            #[inline(always)]
            fn row<'a>(view: &'a View, index: u32) -> &'a [$bits; LANES] {
                let file: &[_] = if index & Operand::POOLED == 0 { view.$file } else { &view.pool.$file };
                &file[(index & !Operand::POOLED) as usize].0
            }

            #[inline(always)]
            fn write(view: &mut View, index: u32, values: [$bits; LANES]) {
                let row = &mut view.$file[index as usize].0;
                if view.mask.is_whole {
                    *row = values;
                } else {
                    let mask = |lane: usize| view.mask.row.0[lane] as i32 as $signed as $bits;
                    *row = each_lane(|lane| values[lane] & mask(lane) | row[lane] & !mask(lane));
                }
            }
        }
    };
}

lane!(u32, i32, narrow);
lane!(u64, i64, wide);

impl View<'_> {
    #[inline(always)]
    pub fn get(&self, operand: Operand) -> Values {
        if operand.is_wide() {
            return *u64::row(self, operand.index);
        }
        let row = u32::row(self, operand.index);
        each_lane(|lane| row[lane].into())
    }

    /// Bits beyond the type's are dropped.
    #[inline(always)]
    pub fn put(&mut self, operand: Operand, values: &Values) {
        if operand.is_wide() {
            u64::write(self, operand.index, *values);
        } else {
            let mask = operand.ty.mask() as u32;
            u32::write(self, operand.index, each_lane(|lane| values[lane] as u32 & mask));
        }
    }

    #[inline(always)]
    pub fn apply(&mut self, moves: &[Move]) {
        for &Move { to, from } in moves {
            if to.is_wide() {
                u64::write(self, to.index, *u64::row(self, from.index));
            } else {
                u32::write(self, to.index, *u32::row(self, from.index));
            }
        }
    }

    /// The lanes of the mask in which a predicate is true.
    #[inline(always)]
    pub fn lanes_where(&self, predicate: Operand) -> u32 {
        let row = u32::row(self, predicate.index);
        each_lane(|lane| (row[lane] & 1) << lane).iter().fold(0, |all, bit| all | bit) & self.mask.lanes
    }
}
