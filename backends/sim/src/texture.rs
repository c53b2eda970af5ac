//! Texture objects, sampled as the CUDA programming guide's appendix on texture fetching describes.

use half::f16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TexelFormat {
    /// An integer of this many bytes.
    Unsigned(u32),
    Signed(u32),
    Half,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressMode {
    Wrap,
    Clamp,
    Mirror,
    Border,
}

#[derive(Clone, Debug)]
pub struct Texture {
    pub texels: u64,
    pub format: TexelFormat,
    pub channels: u32,
    /// Width, height and depth, each at least one.
    pub size: [u64; 3],
    pub row_pitch: u64,
    pub address_modes: [AddressMode; 3],
    pub filters_linearly: bool,
    pub has_normalized_coordinates: bool,
    /// Integers come back as they are, rather than scaled to [0, 1] or [-1, 1].
    pub reads_integers: bool,
    pub border: [u32; 4],
}

/// Reads this many bytes at an address.
pub type Reader<'a> = &'a dyn Fn(u64, u32) -> u32;

impl Texture {
    fn channel(&self, address: u64, channel: u32, read: Reader) -> u32 {
        let read = |bytes: u32| read(address + u64::from(channel * bytes), bytes);
        match self.format {
            TexelFormat::Float => read(4),
            TexelFormat::Half => f16::from_bits(read(2) as u16).to_f32().to_bits(),
            TexelFormat::Unsigned(bytes) if self.reads_integers || bytes == 4 => read(bytes),
            TexelFormat::Unsigned(bytes) => (read(bytes) as f32 / ((1 << (8 * bytes)) - 1) as f32).to_bits(),
            TexelFormat::Signed(bytes) => {
                let unused = 32 - 8 * bytes;
                let value = (read(bytes) << unused) as i32 >> unused;
                let scaled = (value as f32 / (i32::MAX >> unused) as f32).max(-1.0);
                if self.reads_integers || bytes == 4 { value as u32 } else { scaled.to_bits() }
            }
        }
    }

    fn texel(&self, [x, y, z]: [u64; 3], read: Reader) -> [u32; 4] {
        let channel_bytes = match self.format {
            TexelFormat::Unsigned(bytes) | TexelFormat::Signed(bytes) => bytes,
            TexelFormat::Half => 2,
            TexelFormat::Float => 4,
        };
        let address =
            self.texels + (z * self.size[1] + y) * self.row_pitch + x * u64::from(channel_bytes * self.channels);
        [0, 1, 2, 3].map(|channel| if channel < self.channels { self.channel(address, channel, read) } else { 0 })
    }

    /// `tex1Dfetch`, which gives zeros out of range.
    pub fn fetch(&self, index: u32, read: Reader) -> [u32; 4] {
        if u64::from(index) < self.size[0] { self.texel([index.into(), 0, 0], read) } else { [0; 4] }
    }

    /// The texel that an index on one axis stands for, or `None` for the border.
    fn resolve(&self, axis: usize, index: i64) -> Option<u64> {
        let size = self.size[axis] as i64;
        let resolved = match self.address_modes[axis] {
            AddressMode::Border => index,
            AddressMode::Wrap if self.has_normalized_coordinates => index.rem_euclid(size),
            AddressMode::Mirror if self.has_normalized_coordinates => {
                let within = index.rem_euclid(2 * size);
                within.min(2 * size - 1 - within)
            }
            _ => index.clamp(0, size - 1),
        };
        (0..size).contains(&resolved).then_some(resolved as u64)
    }

    fn texel_or_border(&self, indices: &[i64], read: Reader) -> [u32; 4] {
        let mut position = [0; 3];
        for (axis, &index) in indices.iter().enumerate() {
            let Some(resolved) = self.resolve(axis, index) else { return self.border };
            position[axis] = resolved;
        }
        self.texel(position, read)
    }

    /// Samples at one, two or three coordinates.
    pub fn sample(&self, coordinates: &[f32], read: Reader) -> [u32; 4] {
        let axes = coordinates.len();
        let (mut corner, mut weights) = ([0; 3], [0.0; 3]);
        for (axis, &coordinate) in coordinates.iter().enumerate() {
            let scale = if self.has_normalized_coordinates { self.size[axis] as f64 } else { 1.0 };
            let mut position = (f64::from(coordinate) * scale).clamp(-1e15, 1e15);
            if self.filters_linearly {
                // Hardware keeps eight bits of the fraction.
                position = ((position - 0.5) * 256.0 + 0.5).floor() / 256.0;
            }
            (corner[axis], weights[axis]) = (position.floor() as i64, position - position.floor());
        }
        if !self.filters_linearly {
            return self.texel_or_border(&corner[..axes], read);
        }

        let mut sums = [0.0; 4];
        for neighbour in 0..1 << axes {
            let is_far = |axis: usize| neighbour >> axis & 1 == 1;
            let share: f64 =
                (0..axes).map(|axis| if is_far(axis) { weights[axis] } else { 1.0 - weights[axis] }).product();
            if share > 0.0 {
                let indices = [0, 1, 2].map(|axis| corner[axis] + i64::from(is_far(axis)));
                for (sum, bits) in sums.iter_mut().zip(self.texel_or_border(&indices[..axes], read)) {
                    *sum += share * f64::from(f32::from_bits(bits));
                }
            }
        }
        sums.map(|sum| (sum as f32).to_bits())
    }
}
