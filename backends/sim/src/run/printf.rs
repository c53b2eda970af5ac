//! `printf`: reads a thread's format and arguments, and has the host's C library do each conversion.

use std::ffi::{CString, c_char, c_int};

use warpc_ir::Space;

use super::access::Request;
use super::executor::Executor;
use crate::Kind;
use crate::report::Ran;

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

/// `conversion` must be just one that takes `argument`.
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

/// The arguments of one thread's call. They lie one after another, each aligned to its size.
struct Arguments {
    lane: usize,
    address: u64,
    used: u64,
}

/// A conversion such as `%-8.3lld`, in its three parts.
struct Specification<'a> {
    /// The `%`, flags, width and precision.
    shape: &'a [u8],
    size: &'a [u8],
    letter: u8,
}

impl Specification<'_> {
    /// Reads one from text that starts with `%`, unless the text ends first.
    fn parse(text: &[u8]) -> Option<Specification<'_>> {
        let shape_length = 1 + text[1..].iter().take_while(|byte| b"-+ #0123456789.*".contains(byte)).count();
        let (shape, rest) = text.split_at(shape_length);
        let (size, rest) = rest.split_at(rest.iter().take_while(|byte| b"hlzjt".contains(byte)).count());
        Some(Specification { shape, size, letter: *rest.first()? })
    }

    fn length(&self) -> usize {
        self.shape.len() + self.size.len() + 1
    }
}

impl Executor<'_> {
    fn read_value(&mut self, lane: usize, address: u64, bytes: u32) -> Ran<u64> {
        let place = self.place(Request::plain(Space::Generic, bytes, false), lane, address)?;
        if self.unwritten_bits_at(lane, place, bytes) != 0 {
            let message = "a value that was never written is printed".to_owned();
            self.report(self.finding(Kind::Uninitialized, lane, message));
        }
        Ok(self.read_place(lane, place, bytes) as u64)
    }

    /// A string, or its first `most` bytes.
    pub(super) fn read_text(&mut self, lane: usize, address: u64, most: usize) -> Ran<Vec<u8>> {
        let mut text = Vec::new();
        while text.len() < most.min(MAX_TEXT_BYTES) {
            match self.read_value(lane, address.wrapping_add(text.len() as u64), 1)? {
                0 => break,
                byte => text.push(byte as u8),
            }
        }
        Ok(text)
    }

    fn next_argument(&mut self, arguments: &mut Arguments, bytes: u32) -> Ran<u64> {
        let address = arguments.address.checked_next_multiple_of(bytes.into()).unwrap_or(0);
        arguments.address = address.wrapping_add(bytes.into());
        arguments.used += 1;
        self.read_value(arguments.lane, address, bytes)
    }

    /// Returns how many arguments were used.
    pub(super) fn printf(&mut self, lane: usize, format: u64, arguments: u64) -> Ran<u64> {
        if format == 0 {
            return Ok(u64::MAX);
        }
        let format = self.read_text(lane, format, usize::MAX)?;
        let mut arguments = Arguments { lane, address: arguments, used: 0 };
        let mut output = Vec::new();
        let mut rest = &format[..];
        while let Some(percent) = rest.iter().position(|&byte| byte == b'%') {
            output.extend(&rest[..percent]);
            rest = &rest[percent..];
            let Some(specification) = Specification::parse(rest) else { break };
            let (spelled, after) = rest.split_at(specification.length());
            match self.host_conversion(&specification, &mut arguments)? {
                Some((conversion, argument)) => convert(&conversion, &argument, &mut output),
                None if specification.letter == b'%' => output.push(b'%'),
                None => output.extend(spelled),
            }
            rest = after;
        }
        output.extend(rest);
        if self.block.printed.len() < MAX_PRINTED_BYTES {
            self.block.printed.append(&mut output);
        }
        Ok(arguments.used)
    }

    /// The conversion as the host is to see it, with a number for each `*`, and its argument if it takes one.
    fn host_conversion(
        &mut self,
        &Specification { shape, size, letter }: &Specification,
        arguments: &mut Arguments,
    ) -> Ran<Option<(Vec<u8>, Argument)>> {
        let mut conversion = Vec::new();
        for &byte in shape {
            match byte {
                b'*' => conversion.extend((self.next_argument(arguments, 4)? as i32).to_string().bytes()),
                _ => conversion.push(byte),
            }
        }
        let is_long = size.first().is_some_and(|&letter| letter != b'h');
        let argument = match letter {
            b'd' | b'i' | b'o' | b'u' | b'x' | b'X' => {
                conversion.extend(if is_long { b"ll" } else { &b"hh"[..size.len().min(2)] });
                Argument::Integer(self.next_argument(arguments, if is_long { 8 } else { 4 })?)
            }
            b'c' => Argument::Integer(self.next_argument(arguments, 4)?),
            b'p' => Argument::Integer(self.next_argument(arguments, 8)?),
            b'f' | b'F' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A' => {
                Argument::Double(f64::from_bits(self.next_argument(arguments, 8)?))
            }
            b's' => {
                let shape = String::from_utf8_lossy(&conversion);
                let precision = shape.split_once('.').and_then(|(_, digits)| digits.parse().ok());
                let text = match self.next_argument(arguments, 8)? {
                    0 => b"(null)".to_vec(),
                    address => self.read_text(arguments.lane, address, precision.unwrap_or(usize::MAX))?,
                };
                Argument::Text(CString::new(text).unwrap_or_default())
            }
            _ => return Ok(None),
        };
        conversion.push(letter);
        Ok(Some((conversion, argument)))
    }
}
