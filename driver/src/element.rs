//! The types of number that test files and launch files fill buffers with.

use half::{bf16, f16};
use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Element {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    Bf16,
    F32,
    F64,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(untagged)]
pub enum Scalar {
    Whole(i64),
    Real(f64),
}

use Element::*;

impl Element {
    pub fn named(name: &str) -> Option<Element> {
        Element::deserialize(StrDeserializer::<Error>::new(name)).ok()
    }

    pub fn bytes(self) -> usize {
        match self {
            I8 | U8 => 1,
            I16 | U16 | F16 | Bf16 => 2,
            I32 | U32 | F32 => 4,
            I64 | U64 | F64 => 8,
        }
    }

    /// The bits of the nearest value.
    pub fn encode(self, number: Scalar) -> u64 {
        let (whole, real) = match number {
            Scalar::Whole(whole) => (whole, whole as f64),
            Scalar::Real(real) => (real as i64, real),
        };
        match self {
            F16 => f16::from_f64(real).to_bits().into(),
            Bf16 => bf16::from_f64(real).to_bits().into(),
            F32 => (real as f32).to_bits().into(),
            F64 => real.to_bits(),
            _ => whole as u64,
        }
    }

    /// The bytes of a number in text. An integer may be written with either sign, or in hexadecimal.
    pub fn parse(self, word: &str) -> Result<Vec<u8>, String> {
        let bits = match self {
            F32 => word.parse::<f32>().ok().map(|value| value.to_bits().into()),
            F16 | Bf16 | F64 => word.parse().ok().map(|value| self.encode(Scalar::Real(value))),
            _ => {
                let value = match word.strip_prefix("0x") {
                    Some(digits) => i128::from_str_radix(digits, 16),
                    None => word.parse(),
                };
                let width = 8 * self.bytes();
                let signed_or_unsigned = -(1 << (width - 1))..1 << width;
                value.ok().filter(|value| signed_or_unsigned.contains(value)).map(|value| value as u64)
            }
        };
        let bits = bits.ok_or_else(|| format!("`{word}` is no value of this type"))?;
        Ok(bits.to_le_bytes()[..self.bytes()].to_vec())
    }

    /// The value in `bytes`, which may lose the low bits of a 64-bit integer.
    pub fn decode(self, bytes: &[u8]) -> f64 {
        let bits = self.whole(bytes);
        match self {
            F16 => f16::from_bits(bits as u16).into(),
            Bf16 => bf16::from_bits(bits as u16).into(),
            F32 => f32::from_bits(bits as u32).into(),
            F64 => f64::from_bits(bits as u64),
            _ => bits as f64,
        }
    }

    /// The value in `bytes`, as the shortest text that tells it from all others.
    pub fn show(self, bytes: &[u8]) -> String {
        match self {
            F16 | Bf16 | F32 => (self.decode(bytes) as f32).to_string(),
            F64 => self.decode(bytes).to_string(),
            _ => self.whole(bytes).to_string(),
        }
    }

    fn whole(self, bytes: &[u8]) -> i128 {
        let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | i128::from(byte));
        let unused = 128 - 8 * bytes.len();
        if matches!(self, I8 | I16 | I32 | I64) { bits << unused >> unused } else { bits }
    }
}
