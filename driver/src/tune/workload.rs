//! A launch with generated inputs, as a TOML file describes it. `docs/command.md` has the format.

use serde::Deserialize;

use crate::Launch;
use crate::element::{Element, Scalar};

/// The most that one buffer may hold.
const MAX_BYTES: u64 = 16 << 30;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Workload {
    /// It may be left out if the source has only one.
    pub kernel: Option<String>,
    grid: Vec<u32>,
    block: Vec<u32>,
    #[serde(default)]
    shared: u32,
    pub args: Vec<Input>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Init {
    #[default]
    Zeros,
    Bits,
    /// Reals, or with `Range` and `Sorted` whole numbers, from `lo` to `hi`.
    Uniform,
    Range,
    Sorted,
    /// Points of four coordinates, one in each cell of a cube.
    Lattice,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Input {
    pub name: String,
    #[serde(rename = "type")]
    element: Element,
    value: Option<Scalar>,
    #[serde(default)]
    count: u64,
    #[serde(default)]
    init: Init,
    #[serde(default)]
    lo: f64,
    hi: Option<f64>,
    #[serde(default)]
    pub output: bool,
    #[serde(default)]
    rtol: f64,
    #[serde(default)]
    atol: f64,
    /// The share of elements that may be beyond the tolerance.
    #[serde(default)]
    outliers: f64,
}

impl Workload {
    pub fn shape(&self) -> Result<Launch, &'static str> {
        let shape =
            Launch::of_lengths(&self.grid, &self.block).ok_or("a `grid` or `block` has at most three lengths")?;
        Ok(shape.with_shared_bytes(self.shared))
    }
}

impl Input {
    pub fn is_buffer(&self) -> bool {
        self.value.is_none()
    }

    /// The scalar, or what the buffer holds before a launch.
    pub fn generate(&self, random: &mut warpc_sim::Random) -> Result<Vec<u8>, String> {
        let size = self.element.bytes();
        if let Some(value) = self.value {
            return Ok(self.element.encode(value).to_le_bytes()[..size].to_vec());
        }
        if self.count > MAX_BYTES / size as u64 {
            return Err(format!("`{}` is larger than {} GiB", self.name, MAX_BYTES >> 30));
        }
        let mut values: Vec<u64> = (0..self.count).map(|index| self.draw(index, random)).collect();
        if let (Init::Sorted, [first, .., last]) = (self.init, &mut values[..]) {
            *first = self.nearest(self.lo);
            *last = self.nearest(self.lo + self.span());
            values.sort_unstable_by_key(|&bits| bits as i64);
        }
        Ok(values.into_iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(size)).collect())
    }

    fn span(&self) -> f64 {
        self.hi.unwrap_or(1.0) - self.lo
    }

    fn nearest(&self, real: f64) -> u64 {
        self.element.encode(Scalar::Real(real))
    }

    /// The bits of one element.
    fn draw(&self, index: u64, random: &mut warpc_sim::Random) -> u64 {
        let bits = random.below(u64::MAX);
        let below_one = (bits >> 11) as f64 / (1u64 << 53) as f64;
        match self.init {
            Init::Zeros => 0,
            Init::Bits => bits,
            Init::Uniform => self.nearest(self.lo + below_one * self.span()),
            Init::Range | Init::Sorted => self.nearest(self.lo + (below_one * (self.span() + 1.0)).floor()),
            Init::Lattice => {
                let side = ((self.count / 4) as f64).cbrt().round().max(1.0) as u64;
                let (point, axis) = (index / 4, index as usize % 4);
                let cell = [point / side / side, point / side % side, point % side, 0][axis];
                // Points keep near the middle of their cells, and so apart from each other.
                let position = cell as f64 + 0.35 + 0.3 * below_one;
                self.nearest(self.lo + position / side as f64 * self.span())
            }
        }
    }

    /// Whether no more than the allowed share of the elements is beyond the tolerance.
    pub fn agrees(&self, got: &[u8], want: &[u8]) -> bool {
        if got == want {
            return true;
        }
        let size = self.element.bytes();
        let pairs = got.chunks(size).zip(want.chunks(size));
        let outliers = pairs.filter(|(got, want)| got != want && !self.is_close(got, want)).count();
        outliers as f64 <= self.outliers * self.count as f64
    }

    fn is_close(&self, got: &[u8], want: &[u8]) -> bool {
        let (got, want) = (self.element.decode(got), self.element.decode(want));
        let tolerance = self.atol + self.rtol * want.abs();
        (got.is_nan() && want.is_nan()) || (tolerance > 0.0 && (got - want).abs() <= tolerance)
    }
}
