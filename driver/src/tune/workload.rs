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
    pub fn shape(&self) -> Launch {
        let size = |lengths: &[u32]| [0, 1, 2].map(|axis| lengths.get(axis).copied().unwrap_or(1));
        Launch::new_3d(size(&self.grid), size(&self.block)).with_shared_bytes(self.shared)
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
        let (lo, span) = (self.lo, self.hi.unwrap_or(1.0) - self.lo);
        let side = ((self.count / 4) as f64).cbrt().round().max(1.0) as u64;
        let element = |index: u64| {
            let bits = random.below(u64::MAX);
            let unit = (bits >> 11) as f64 / (1u64 << 53) as f64;
            let cell = [index / 4 / side / side, index / 4 / side % side, index / 4 % side, 0][index as usize % 4];
            match self.init {
                Init::Zeros => 0,
                Init::Bits => bits,
                Init::Uniform => self.element.encode(Scalar::Real(lo + unit * span)),
                Init::Range | Init::Sorted => self.element.encode(Scalar::Real(lo + (unit * (span + 1.0)).floor())),
                Init::Lattice => {
                    self.element.encode(Scalar::Real(lo + (cell as f64 + 0.35 + 0.3 * unit) / side as f64 * span))
                }
            }
        };
        let mut values: Vec<u64> = (0..self.count).map(element).collect();
        if let (Init::Sorted, [first, .., last]) = (self.init, &mut values[..]) {
            [*first, *last] = [lo, lo + span].map(|end| self.element.encode(Scalar::Real(end)));
            values.sort_unstable_by_key(|&bits| bits as i64);
        }
        Ok(values.into_iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(size)).collect())
    }

    pub fn agrees(&self, got: &[u8], want: &[u8]) -> bool {
        let size = self.element.bytes();
        let differs = |(got, want): &(&[u8], &[u8])| {
            let (a, b) = (self.element.decode(got), self.element.decode(want));
            let tolerance = self.atol + self.rtol * b.abs();
            got != want && !(a.is_nan() && b.is_nan()) && !(tolerance > 0.0 && (a - b).abs() <= tolerance)
        };
        got == want
            || got.chunks(size).zip(want.chunks(size)).filter(differs).count() as f64
                <= self.outliers * self.count as f64
    }
}
