//! The `.debug_line` section: a DWARF 2 line program with one sequence for each kernel.

use super::Cubin;
use crate::instruction::INSTRUCTION_BYTES;

const VERSION: u16 = 2;
/// The least instruction size, the default of `is_stmt`, and three figures for special opcodes, which are not used.
const PARAMETERS: [u8; 5] = [1, 1, -5i8 as u8, 14, 10];
const STANDARD_OPERAND_COUNTS: [u8; 9] = [0, 1, 1, 1, 1, 0, 0, 0, 1];

const COPY: u8 = 1;
const ADVANCE_ADDRESS: u8 = 2;
const ADVANCE_LINE: u8 = 3;
const SET_FILE: u8 = 4;
const SET_ADDRESS: [u8; 3] = [0, 9, 2];
const END_SEQUENCE: [u8; 3] = [0, 1, 1];

/// Appends an opcode and its LEB128 operand. The signed form of a number that is not negative is also an unsigned one.
fn step(out: &mut Vec<u8>, opcode: u8, mut operand: i64) {
    out.push(opcode);
    while !(-64..64).contains(&operand) {
        out.push(operand as u8 | 0x80);
        operand >>= 7;
    }
    out.push(operand as u8 & 0x7f);
}

/// The section, and the offset in it of each kernel's address.
pub(super) fn section(cubin: &Cubin) -> (Vec<u8>, Vec<u64>) {
    let mut header = [&PARAMETERS[..], &STANDARD_OPERAND_COUNTS, &[0]].concat();
    for file in &cubin.files {
        // After its name come a file's folder, time and size, none of them given.
        header.extend(file.bytes().chain([0; 4]));
    }
    header.push(0);
    let mut out = [&[0; 4][..], &VERSION.to_le_bytes(), &(header.len() as u32).to_le_bytes(), &header].concat();
    let mut addresses = Vec::new();
    for kernel in &cubin.kernels {
        out.extend(SET_ADDRESS);
        addresses.push(out.len() as u64);
        out.extend([0; 8]);
        let (mut offset, mut line) = (0, 1);
        for row in &kernel.lines {
            step(&mut out, SET_FILE, i64::from(row.file) + 1);
            step(&mut out, ADVANCE_LINE, i64::from(row.line) - std::mem::replace(&mut line, row.line.into()));
            step(&mut out, ADVANCE_ADDRESS, i64::from(row.offset) - std::mem::replace(&mut offset, row.offset.into()));
            out.push(COPY);
        }
        step(&mut out, ADVANCE_ADDRESS, kernel.code.len() as i64 * i64::from(INSTRUCTION_BYTES) - offset);
        out.extend(END_SEQUENCE);
    }
    let length = out.len() as u32 - 4;
    out[..4].copy_from_slice(&length.to_le_bytes());
    (out, addresses)
}
