//! The functions that the device provides: `printf`, `assert`, `malloc` and `free`.

use std::ffi::{CString, c_char, c_int};

use warpc_ir::Space;

use super::access::Request;
use super::executor::Executor;
use super::registers::Values;
use crate::code::{Operand, SystemCall};
use crate::report::Ran;
use crate::{Failure, Kind, LANES, MemoryKind, lanes_of};

unsafe extern "C" {
    fn snprintf(buffer: *mut c_char, size: usize, format: *const c_char, ...) -> c_int;
}

/// The most that one string or one conversion may take up.
const MAX_TEXT_BYTES: usize = 1 << 16;

/// A GPU's buffer is finite too. What a block prints beyond this is dropped.
const MAX_PRINTED_BYTES: usize = 64 << 20;

enum Argument {
    Integer(u64),
    Double(f64),
    Text(CString),
}

/// As with a GPU, the host's C library does the formatting. `conversion` must be just one that takes `argument`.
fn convert(conversion: &[u8], argument: &Argument, output: &mut Vec<u8>) {
    let format = CString::new(conversion).unwrap_or_default();
    // SAFETY: the buffer has the size given, and the caller built the format to match the one argument.
    let print = |buffer: &mut [u8]| unsafe {
        let (start, size) = (buffer.as_mut_ptr().cast(), buffer.len());
        match argument {
            Argument::Integer(bits) => snprintf(start, size, format.as_ptr(), *bits),
            Argument::Double(value) => snprintf(start, size, format.as_ptr(), *value),
            Argument::Text(text) => snprintf(start, size, format.as_ptr(), text.as_ptr()),
        }
    };
    let length = usize::try_from(print(&mut [])).unwrap_or(0).min(MAX_TEXT_BYTES);
    let start = output.len();
    output.resize(start + length + 1, 0);
    print(&mut output[start..]);
    output.pop();
}

impl Executor<'_> {
    pub fn system_call(&mut self, call: SystemCall, args: &[Operand], results: &[Operand]) -> Ran {
        let operands: Vec<Values> = args.iter().map(|&arg| self.get(arg)).collect();
        let mut returned = [0; LANES];
        for lane in lanes_of(self.path.lanes) {
            let arg = |position: usize| operands.get(position).map_or(0, |values| values[lane]);
            match call {
                SystemCall::Printf => returned[lane] = self.printf(lane, arg(0), arg(1))?,
                SystemCall::Malloc => {
                    returned[lane] = self.launch.memory.allocate(arg(0), MemoryKind::Heap, None).unwrap_or(0);
                }
                SystemCall::Free => self.free(lane, arg(0))?,
                SystemCall::AssertFail => {
                    let condition = self.read_text(lane, arg(0), usize::MAX)?;
                    let message = format!("Assertion `{}` failed", String::from_utf8_lossy(&condition));
                    return self.finding(Kind::Assertion, lane, message).stop(Failure::Assertion);
                }
            }
        }
        results.iter().for_each(|&result| self.put(result, &returned));
        Ok(())
    }

    fn free(&mut self, lane: usize, address: u64) -> Ran {
        let memory = self.launch.memory;
        let is_on_heap = memory.allocations().nearest(address).is_some_and(|it| it.kind == MemoryKind::Heap);
        match is_on_heap.then(|| memory.free(address)).flatten() {
            Some(freed) => self.worker.checker.iter_mut().for_each(|checker| checker.forget(freed.start, freed.size)),
            None if address == 0 => {}
            None => {
                let message = format!("`free` is given {address:#x}, which is no live allocation from `malloc`");
                return self.finding(Kind::UseAfterFree, lane, message).stop(Failure::Trap);
            }
        }
        Ok(())
    }

    fn read_value(&mut self, lane: usize, address: u64, bytes: u32) -> Ran<u64> {
        let place = self.place(Request::plain(Space::Generic, bytes, false), lane, address)?;
        if self.unwritten_bits_at(lane, place, bytes) != 0 {
            let message = "a value that was never written is printed".to_owned();
            self.report(self.finding(Kind::Uninitialized, lane, message));
        }
        Ok(self.read_place(lane, place, bytes) as u64)
    }

    fn read_text(&mut self, lane: usize, address: u64, most: usize) -> Ran<Vec<u8>> {
        let mut text = Vec::new();
        while text.len() < most.min(MAX_TEXT_BYTES) {
            match self.read_value(lane, address.wrapping_add(text.len() as u64), 1)? {
                0 => break,
                byte => text.push(byte as u8),
            }
        }
        Ok(text)
    }

    /// Arguments lie one after another, each aligned to its size. Returns how many were used.
    fn printf(&mut self, lane: usize, format: u64, mut arguments: u64) -> Ran<u64> {
        if format == 0 {
            return Ok(u64::MAX);
        }
        let format = self.read_text(lane, format, usize::MAX)?;
        let mut count = 0;
        let mut next = |executor: &mut Self, bytes: u32| {
            let address = arguments.checked_next_multiple_of(bytes.into()).unwrap_or(0);
            (arguments, count) = (address.wrapping_add(bytes.into()), count + 1);
            executor.read_value(lane, address, bytes)
        };

        let mut output = Vec::new();
        let mut rest = &format[..];
        while let Some(percent) = rest.iter().position(|&byte| byte == b'%') {
            output.extend(&rest[..percent]);
            rest = &rest[percent..];
            let shape_end = 1 + rest[1..].iter().take_while(|byte| b"-+ #0123456789.*".contains(byte)).count();
            let end = shape_end + rest[shape_end..].iter().take_while(|byte| b"hlzjt".contains(byte)).count();
            let (size, Some(&letter)) = (&rest[shape_end..end], rest.get(end)) else { break };
            let mut conversion = Vec::new();
            for &byte in &rest[..shape_end] {
                match byte {
                    b'*' => conversion.extend((next(self, 4)? as i32).to_string().bytes()),
                    _ => conversion.push(byte),
                }
            }
            let is_long = size.first().is_some_and(|&letter| letter != b'h');
            let argument = match letter {
                b'd' | b'i' | b'o' | b'u' | b'x' | b'X' => {
                    conversion.extend(if is_long { b"ll" } else { &b"hh"[..size.len().min(2)] });
                    Some(Argument::Integer(next(self, if is_long { 8 } else { 4 })?))
                }
                b'c' => Some(Argument::Integer(next(self, 4)?)),
                b'p' => Some(Argument::Integer(next(self, 8)?)),
                b'f' | b'F' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A' => {
                    Some(Argument::Double(f64::from_bits(next(self, 8)?)))
                }
                b's' => {
                    let precision =
                        String::from_utf8_lossy(&conversion).split_once('.').and_then(|it| it.1.parse().ok());
                    let text = match next(self, 8)? {
                        0 => b"(null)".to_vec(),
                        address => self.read_text(lane, address, precision.unwrap_or(usize::MAX))?,
                    };
                    Some(Argument::Text(CString::new(text).unwrap_or_default()))
                }
                _ => None,
            };
            conversion.push(letter);
            match argument {
                Some(argument) => convert(&conversion, &argument, &mut output),
                None if letter == b'%' => output.push(b'%'),
                None => output.extend(&rest[..=end]),
            }
            rest = &rest[end + 1..];
        }
        output.extend(rest);
        if self.block.printed.len() < MAX_PRINTED_BYTES {
            self.block.printed.append(&mut output);
        }
        Ok(count)
    }
}
