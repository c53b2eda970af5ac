//! The one way in which every kernel is launched. The end of `prelude.cuh` does the same for whole programs.

use std::fmt;

pub const BLOCKS: u32 = 2;
pub const THREADS: u32 = 64;

/// The buffers `in`, `out` and `scratch` lie one after another. The last has sixteen words for each thread, and
/// sixteen more for atomics.
const BUFFER_WORDS: [u32; 3] = [1024, BLOCKS * THREADS, 16 * (BLOCKS * THREADS + 1)];

/// The buffers before a launch: a mix of small, small negative, extreme and arbitrary words.
pub fn memory() -> Vec<u8> {
    let word = |index: u32| {
        let mixed = (index + 1).wrapping_mul(0x9e37_79b9);
        let mixed = (mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b);
        [mixed, mixed >> 28, !(mixed >> 29), mixed ^ mixed >> 13, 0x8000_0000 - (mixed >> 31)][index as usize % 5]
    };
    (0..BUFFER_WORDS.iter().sum()).map(word).flat_map(u32::to_le_bytes).collect()
}

/// The arguments without padding, given the memory and its address.
pub fn arguments(memory: &[u8], address: u64) -> Vec<u8> {
    let [input, out, _] = BUFFER_WORDS.map(|words| 4 * u64::from(words));
    let pointers = [address, address + input, address + input + out].map(u64::to_le_bytes).concat();
    let (n, tiny, extra) = (5i32, -3i8, &memory[..32]);
    // Code that tests its arguments' alignment should go both ways: `skewed` and `n` fail where `in` and `pitch` pass.
    let (skewed, pitch) = (address + 4, 8i32);
    [&pointers, &n.to_le_bytes()[..], &tiny.to_le_bytes(), extra, &skewed.to_le_bytes(), &pitch.to_le_bytes()].concat()
}

/// What a launch left behind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Effects {
    pub checksum: u64,
    pub printed: String,
}

impl Effects {
    pub fn new(memory: &[u8], printed: &[u8]) -> Effects {
        let words = memory.as_chunks().0.iter().map(|&word| u64::from(u32::from_le_bytes(word)));
        let checksum = words.fold(0u64, |sum, word| sum.wrapping_mul(31).wrapping_add(word));
        Effects { checksum, printed: String::from_utf8_lossy(printed).into_owned() }
    }
}

impl fmt::Display for Effects {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:016x} {}", self.checksum, self.printed.trim_end())
    }
}

/// The effects of a kernel on one route, or why it did not compile or run.
pub type Answer = Result<Effects, String>;
