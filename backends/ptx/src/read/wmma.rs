//! Expands `wmma` into plain accesses and `mma`.
//!
//! PTX leaves the layout of a `wmma` fragment open, so ours is a row of tiles in `mma`'s layouts. `mma` has eight
//! columns at most, so the 8x32 shape is computed transposed, with A and B exchanging roles.

use warpc_ir::*;

use super::Result;
use super::lifter::Lifter;
use super::modifiers::{Modifiers, PtxType};
use super::operands::{Fit, exactly};
use crate::syntax::Operand;

const ELEMENTS: [&str; 8] = ["f16", "bf16", "tf32", "f32", "f64", "s8", "u8", "s32"];

/// A `wmma` shape, as tiles of one `mma` shape.
#[derive(Clone, Copy)]
struct Shape {
    /// The rows and columns of the product, after any transposition.
    m: u32,
    n: u32,
    k: u32,
    transposed: bool,
}

impl Shape {
    fn of(m: &mut Modifiers) -> Result<Shape> {
        let shape = |m, n, k, transposed| Some(Shape { m, n, k, transposed });
        let known = |word: &str| match word {
            "m16n16k16" => shape(16, 16, 16, false),
            "m32n8k16" => shape(32, 8, 16, false),
            "m8n32k16" => shape(32, 8, 16, true),
            "m16n16k8" => shape(16, 16, 8, false),
            "m8n8k4" => shape(8, 8, 4, false),
            _ => None,
        };
        m.take(known).ok_or_else(|| "this `wmma` shape is not valid, or not implemented".to_owned())
    }

    fn tile_rows(self) -> u32 {
        self.m.min(16)
    }
}

/// Which operand of `mma` a fragment feeds.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Left,
    Right,
    Accumulator,
}

struct Fragment {
    shape: Shape,
    role: Role,
    element: Type,
    register: Type,
}

impl Fragment {
    fn new(shape: Shape, matrix: &str, element: &str) -> Fragment {
        let role = match (matrix, shape.transposed) {
            ("a", false) | ("b", true) => Role::Left,
            ("a", true) | ("b", false) => Role::Right,
            _ => Role::Accumulator,
        };
        let (element, register) = match element {
            "f16" | "bf16" => (Type::I16, Type::I32),
            "s8" | "u8" => (Type::I8, Type::I32),
            "f32" => (Type::F32, Type::F32),
            "f64" => (Type::F64, Type::F64),
            _ => (Type::I32, Type::I32),
        };
        Fragment { shape, role, element, register }
    }

    fn per_register(&self) -> u32 {
        self.register.bits() / self.element.bits()
    }

    /// A lane holds runs of this many elements along a line, which is a row of `Left` and of `Accumulator`, and a
    /// column of `Right`.
    fn run(&self) -> u32 {
        if self.role == Role::Accumulator { 2 } else { self.per_register() }
    }

    /// The line and the place along it of each element of lane 0. Lane `l` is `l / 4` lines and `l % 4` runs further.
    fn positions(&self) -> Vec<(u32, u32)> {
        let Shape { m, n, k, .. } = self.shape;
        let (lines, length, tile) = match self.role {
            Role::Left => (m, k, self.shape.tile_rows()),
            Role::Right => (n, k, 8),
            Role::Accumulator => (m, n, self.shape.tile_rows()),
        };
        let mut positions = Vec::new();
        for first in (0..lines).step_by(tile as usize) {
            for place in (0..length).step_by(4 * self.run() as usize) {
                for line in (first..first + tile).step_by(8) {
                    positions.extend((place..place + self.run()).map(|place| (line, place)));
                }
            }
        }
        positions
    }

    fn registers(&self) -> usize {
        self.positions().len() / self.per_register() as usize
    }

    /// The stride of a matrix with no gaps. It ends where the last element of lane 31 does.
    fn dense_stride(&self, along_lines: bool) -> u32 {
        let (line, place) = self.positions().pop().unwrap_or_default();
        if along_lines { place + 1 + 3 * self.run() } else { line + 8 }
    }
}

/// A matrix in memory.
struct Matrix {
    space: Space,
    base: Value,
    /// In elements.
    stride: Value,
    /// Elements that are neighbours on a line of the fragment are neighbours in memory.
    along_lines: bool,
}

impl Matrix {
    /// Stores the registers of a fragment if they are given, and otherwise loads and returns them.
    fn transfer(&self, b: &mut Builder, fragment: &Fragment, stored: Option<&[Value]>) -> Vec<Value> {
        let &Matrix { space, base, stride, along_lines } = self;

        // The instruction is warp-wide, so it sees and is seen by the accesses of every lane.
        let all_lanes = b.i32(-1);
        b.intrinsic(Intrinsic::SyncWarp, &[all_lanes]);

        let lane = b.intrinsic(Intrinsic::LaneId, &[])[0];
        let group = b.binary_imm(Op::Shr(Sign::Unsigned), lane, 2);
        let member = b.binary_imm(Op::And, lane, 3);
        let run_start = b.binary_imm(Op::Mul, member, fragment.run().into());
        let (major, minor) = if along_lines { (group, run_start) } else { (run_start, group) };
        let address_of = |b: &mut Builder, (line, place): (u32, u32)| {
            let (major_step, minor_step) = if along_lines { (line, place) } else { (place, line) };
            let major = b.binary_imm(Op::Add, major, major_step.into());
            let start = b.mul(major, stride);
            let index = b.add(start, minor);
            let index = b.resize(Sign::Unsigned, space.address_type(), index);
            let bytes = b.binary_imm(Op::Mul, index, fragment.element.bytes().into());
            let address = b.ptr_add(base, bytes);
            b.offset(address, (minor_step * fragment.element.bytes()).into())
        };

        // A register's elements lie side by side only along a line.
        let (unit, step) =
            if along_lines { (fragment.register, fragment.per_register()) } else { (fragment.element, 1) };
        let access = Access::plain(space, unit.bytes().into());
        let mut loaded = Vec::new();
        for (index, elements) in fragment.positions().chunks(fragment.per_register() as usize).enumerate() {
            let mut parts = Values::new();
            for (part, &position) in (0..).zip(elements.iter().step_by(step as usize)) {
                let address = address_of(b, position);
                if let Some(registers) = stored {
                    let value = b.extract(unit, registers[index], part * unit.bits());
                    b.store(access, address, value);
                } else {
                    parts.push(b.load(access, unit, address));
                }
            }
            if stored.is_none() {
                loaded.push(b.concatenate(fragment.register, &parts));
            }
        }
        b.intrinsic(Intrinsic::SyncWarp, &[all_lanes]);
        loaded
    }
}

/// How many registers an operand names. An `f16` input always has eight, so ours repeat to fill them.
fn length(operand: &Operand) -> usize {
    if let Operand::Vector(items) = operand { items.len() } else { 1 }
}

impl Lifter<'_, '_> {
    pub fn wmma(&mut self, m: &mut Modifiers, operands: &[Operand]) -> Result {
        m.require(&["sync"])?;
        m.has("aligned");
        let shape = Shape::of(m)?;
        match m.require(&["load", "store", "mma"])? {
            "mma" => self.multiply_fragments(m, shape, operands),
            direction => self.move_fragment(m, shape, direction == "load", operands),
        }
    }

    fn get_fragment(&mut self, fragment: &Fragment, operand: &Operand) -> Result<Vec<Value>> {
        let count = length(operand).max(fragment.registers());
        let mut values = self.get_vector(operand, count, PtxType::bits(fragment.register), Fit::Exact)?;
        values.truncate(fragment.registers());
        Ok(values)
    }

    fn move_fragment(&mut self, m: &mut Modifiers, shape: Shape, load: bool, operands: &[Operand]) -> Result {
        let (matrix, row_major) = (m.require(&["a", "b", "c", "d"])?, m.require(&["row", "col"])? == "row");
        let fragment = Fragment::new(shape, matrix, m.require(&ELEMENTS)?);
        let (registers, address, stride) = match operands {
            [first, second, stride @ ..] if stride.len() < 2 && load => (first, second, stride.first()),
            [first, second, stride @ ..] if stride.len() < 2 => (second, first, stride.first()),
            _ => return Err("expected a fragment, an address and a stride".to_owned()),
        };
        if fragment.registers() == 0
            || !shape.k.is_multiple_of(4 * fragment.per_register()) && fragment.role != Role::Accumulator
        {
            return Err("this type does not suit this `wmma` shape".to_owned());
        }
        let lines_are_rows = if fragment.role == Role::Accumulator { !shape.transposed } else { matrix == "a" };
        let along_lines = row_major == lines_are_rows;
        let stride = match stride {
            Some(stride) => self.get(stride, PtxType::U32)?,
            None => self.b.i32(fragment.dense_stride(along_lines) as i32),
        };
        let (space, base) = self.address(address, m.space())?;
        let matrix = Matrix { space, base, stride, along_lines };

        if !load {
            let values = self.get_fragment(&fragment, registers)?;
            matrix.transfer(self.b, &fragment, Some(&values));
            return Ok(());
        }
        let loaded = matrix.transfer(self.b, &fragment, None);
        let repeated: Vec<Value> = loaded.iter().copied().cycle().take(length(registers).max(loaded.len())).collect();
        self.set_vector(registers, PtxType::bits(fragment.register), Fit::Exact, &repeated)
    }

    fn multiply_fragments(&mut self, m: &mut Modifiers, shape: Shape, operands: &[Operand]) -> Result {
        m.require(&["row", "col"])?;
        m.require(&["row", "col"])?;
        m.has("rn");
        let types: Vec<&str> = std::iter::from_fn(|| m.one_of(&ELEMENTS)).collect();
        let (mut inputs, accumulator) = match types[..] {
            [d, c] if d == c => (["f16", "f16"], d),
            [d, a, b, c] if d == c => ([a, b], d),
            _ => return Err("`wmma.mma` with these types is not valid, or not implemented".to_owned()),
        };
        let [d, a, b, c] = exactly(operands)?;
        let mut left = self.get_fragment(&Fragment::new(shape, "a", inputs[0]), a)?;
        let mut right = self.get_fragment(&Fragment::new(shape, "b", inputs[1]), b)?;
        let fragment = Fragment::new(shape, "c", accumulator);
        let sums = self.get_fragment(&fragment, c)?;
        if shape.transposed {
            std::mem::swap(&mut left, &mut right);
            inputs.reverse();
        }

        let (rows, [x, y]) = (shape.tile_rows(), inputs);
        let mnemonic = format!("mma.sync.aligned.m{rows}n8k{}.row.col.{accumulator}.{x}.{y}.{accumulator}", shape.k);
        let mma = Intrinsic::ALL.iter().find(|&&intrinsic| crate::forms::mnemonic_of(intrinsic) == mnemonic);
        let mma = *mma.ok_or("these types do not suit this `wmma` shape")?;
        let mut sums = sums.chunks(mma.info().results.len());
        let mut results = Vec::new();
        for left in left.chunks(left.len() / (shape.m / rows) as usize) {
            for right in right.chunks(right.len() / (shape.n / 8) as usize) {
                results.extend(self.b.intrinsic(mma, &[left, right, sums.next().unwrap_or_default()].concat()));
            }
        }
        self.set_vector(d, PtxType::bits(fragment.register), Fit::Exact, &results)
    }
}
