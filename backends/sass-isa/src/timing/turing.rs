//! Turing's latencies, where they are longer than those of later architectures.

use super::{Port, Unit::*};
use crate::instruction::File;
use crate::table::Opcode;

/// When the result of one of the slower units can be read, or overwritten, by any other.
fn landing(writer: Port) -> Option<u32> {
    match writer.unit {
        Tensor if writer.opcode == Opcode::Imma => Some(10),
        Tensor => Some(14),
        Double => Some(9),
        Half => Some(8),
        _ => None,
    }
}

pub fn general_latency(writer: Port, reader: Port) -> Option<u32> {
    match (writer.unit, reader.unit) {
        (Double, Double) => Some(8),
        (Half, Half) => Some(6),
        (Tensor | Double | Half, _) => landing(writer),
        (_, Tensor) if reader.opcode == Opcode::Imma => Some(8),
        (_, Memory | Shared) if !reader.opcode.is_texture() => Some(8),
        (_, Alu | Float | Multiply | WideMultiply) => None,
        _ => Some(6),
    }
}

pub fn predicate_latency(writer: Port, reader: Port) -> Option<u32> {
    match writer.unit {
        Double if reader.unit == Double && !reader.is_guard => Some(8),
        Half if reader.unit == Half && !reader.is_guard => Some(6),
        Double | Half if reader.is_arithmetic() => landing(writer),
        Double | Half => landing(writer).map(|cycles| cycles + 6),
        _ if reader.is_arithmetic() => None,
        _ => Some(12),
    }
}

/// Writes of one unit land in order. Otherwise the second waits until the first could be read.
pub fn write_after_write(first: Port, second: Port) -> Option<u32> {
    let is_simple = |port: Port| matches!(port.unit, Alu | Float | Multiply | WideMultiply);
    match first.file {
        File::General | File::Predicate if first.unit == second.unit => Some(1),
        File::General | File::Predicate if !is_simple(first) => landing(first).or(Some(6)),
        File::General if !is_simple(second) => Some(6),
        _ => None,
    }
}
