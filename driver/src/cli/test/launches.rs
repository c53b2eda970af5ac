//! The launches that a test file states, and the results that it expects.

use std::collections::BTreeMap;
use std::path::Path;

use warpc_ir::ParamKind;

use super::{directives, error_at};
use crate::element::Element;
use crate::{Argument, Device, Diagnostic, Error, Launch, Module, Options, Source};

const MAX_ELEMENTS: usize = 1 << 26;

pub fn run(path: &Path, text: &str, device: &Device, options: &Options) -> Result<(), Error> {
    let module = device.load(&crate::compile(&Source::file(path), options)?)?;
    let mut test = Test { module, buffers: BTreeMap::new(), printed: String::new(), findings: Vec::new() };
    for (line, word, rest) in directives(text).filter(|(_, word, _)| *word != "show") {
        if word != "finds" && !test.findings.is_empty() {
            break;
        }
        let result = match word {
            "buffer" => test.declare(rest),
            "launch" => test.launch(rest),
            "expect" => test.expect(rest),
            "prints" => test.expect_line(rest),
            _ => test.expect_finding(rest),
        };
        if let Err(message) = result {
            test.findings.insert(0, error_at(path, line, message));
            break;
        }
    }
    if test.findings.is_empty() { Ok(()) } else { Err(Error { diagnostics: test.findings }) }
}

struct Buffer {
    element: Element,
    bytes: Vec<u8>,
    has_values: bool,
}

impl Buffer {
    /// One without values counts as unwritten for its first launch only.
    fn as_argument(&mut self) -> Argument<'_> {
        let had_values = std::mem::replace(&mut self.has_values, true);
        if had_values { Argument::in_out(&mut self.bytes) } else { Argument::output(&mut self.bytes) }
    }
}

struct Test {
    module: Module,
    buffers: BTreeMap<String, Buffer>,
    /// What the last launch printed and found, less what has been expected since.
    printed: String,
    findings: Vec<Diagnostic>,
}

impl Test {
    fn declare(&mut self, text: &str) -> Result<(), String> {
        let (head, values) = match text.split_once('=') {
            Some((head, values)) => (head, Some(values)),
            None => (text, None),
        };
        let (name, element, length) =
            parse_declaration(head).ok_or("write a buffer as `NAME f32[LENGTH]`, and then any `= VALUES`")?;
        let bytes = match values {
            Some(values) => parse_exactly(length, element, values)?,
            None => vec![0; length * element.bytes()],
        };
        self.buffers.insert(name.to_owned(), Buffer { element, bytes, has_values: values.is_some() });
        Ok(())
    }

    fn launch(&mut self, text: &str) -> Result<(), String> {
        let (kernel, shape, words) =
            parse_launch(text).ok_or("write a launch as `KERNEL<<<4x2, 32, SHARED_BYTES>>>(ARGUMENTS)`")?;
        let params = &self.module.kernel(kernel).map_err(message_of)?.params;

        let mut unused: BTreeMap<&str, &mut Buffer> =
            self.buffers.iter_mut().map(|(name, buffer)| (name.as_str(), buffer)).collect();
        let mut arguments = Vec::new();
        for (position, word) in words.split(',').map(str::trim).filter(|word| !word.is_empty()).enumerate() {
            if let Some(buffer) = unused.remove(word) {
                arguments.push(buffer.as_argument());
                continue;
            }
            let scalar = params.get(position).filter(|param| !matches!(param.kind, ParamKind::Bytes { .. }));
            let ty = scalar.ok_or(format!("parameter {} of `{kernel}` takes no number", position + 1))?.ty;
            let bytes = Element::named(ty.name()).unwrap_or(Element::U32).parse(word);
            arguments.push(Argument::bytes(bytes.map_err(|problem| problem + ", nor a buffer not yet passed")?));
        }

        let is_finding = |diagnostic: &Diagnostic| diagnostic.kind.is_some();
        match self.module.launch(kernel, shape, &mut arguments) {
            Ok(report) => self.printed = report.printed,
            Err(error) if error.diagnostics.iter().all(is_finding) => self.findings = error.diagnostics,
            Err(error) => return Err(message_of(error)),
        }
        Ok(())
    }

    fn expect(&self, text: &str) -> Result<(), String> {
        let (name, values) = text.split_once('=').ok_or("write `NAME = VALUES`, and then any `within TOLERANCE`")?;
        let (values, tolerance) = values.split_once("within").unwrap_or((values, "0"));
        let tolerance: f64 = tolerance.trim().parse().map_err(|_| "the tolerance must be a number")?;
        let name = name.trim();
        let Buffer { element, bytes, .. } = self.buffers.get(name).ok_or(format!("there is no buffer `{name}`"))?;
        let size = element.bytes();
        let wanted = parse_exactly(bytes.len() / size, *element, values)?;

        let number = |text: &str| text.parse().unwrap_or(f64::NAN);
        for (index, (got, want)) in bytes.chunks(size).zip(wanted.chunks(size)).enumerate() {
            // As text, all NaNs are equal, and 64-bit integers keep every digit.
            let (got, want) = (element.show(got), element.show(want));
            let is_close = tolerance > 0.0 && (number(&got) - number(&want)).abs() <= tolerance;
            if got != want && !is_close {
                return Err(format!("`{name}[{index}]` is {got}, not {want}"));
            }
        }
        Ok(())
    }

    fn expect_line(&mut self, wanted: &str) -> Result<(), String> {
        let end = self.printed.find('\n').map_or(self.printed.len(), |newline| newline + 1);
        let line: String = self.printed.drain(..end).collect();
        if line.trim() == wanted { Ok(()) } else { Err(format!("the kernel printed {line:?}")) }
    }

    fn expect_finding(&mut self, kind: &str) -> Result<(), String> {
        let found = self.findings.extract_if(.., |finding| finding.kind.as_deref() == Some(kind)).count();
        if found > 0 { Ok(()) } else { Err(format!("the checker found no `{kind}`")) }
    }
}

fn message_of(error: Error) -> String {
    error.diagnostics.into_iter().map(|diagnostic| diagnostic.message).collect()
}

/// `NAME f32[LENGTH]`
fn parse_declaration(text: &str) -> Option<(&str, Element, usize)> {
    let (name, array) = text.trim().split_once([' ', '\t'])?;
    let (element, length) = array.trim().strip_suffix(']')?.split_once('[')?;
    let length: usize = length.parse().ok()?;
    (length <= MAX_ELEMENTS).then_some((name, Element::named(element)?, length))
}

/// `KERNEL<<<SHAPE>>>(ARGUMENTS)`
fn parse_launch(text: &str) -> Option<(&str, Launch, &str)> {
    let (kernel, rest) = text.split_once("<<<")?;
    let (shape, arguments) = rest.split_once(">>>")?;
    let arguments = arguments.trim().strip_prefix('(')?.strip_suffix(')')?;
    Some((kernel.trim(), parse_shape(shape)?, arguments))
}

/// `4x2, 32`, or `4x2, 32, SHARED_BYTES`
fn parse_shape(text: &str) -> Option<Launch> {
    let (grid, rest) = text.split_once(',')?;
    let (block, shared_bytes) = rest.split_once(',').unwrap_or((rest, "0"));
    let lengths = |size: &str| size.split('x').map(|length| length.trim().parse().ok()).collect::<Option<Vec<u32>>>();
    let shape = Launch::of_lengths(&lengths(grid)?, &lengths(block)?)?;
    Some(shape.with_shared_bytes(shared_bytes.trim().parse().ok()?))
}

fn parse_exactly(length: usize, element: Element, list: &str) -> Result<Vec<u8>, String> {
    let bytes = parse_list(element, list)?;
    let given = bytes.len() / element.bytes();
    if given == length { Ok(bytes) } else { Err(format!("{given} values are given for {length} elements")) }
}

/// Each word is a value, a run `0*32` or a range `0..32`.
fn parse_list(element: Element, list: &str) -> Result<Vec<u8>, String> {
    let count = |text: &str| text.parse::<i32>().ok().filter(|count| count.unsigned_abs() as usize <= MAX_ELEMENTS);
    let mut bytes = Vec::new();
    for word in list.split([' ', '\t', ',']).filter(|word| !word.is_empty()) {
        if let Some((value, times)) = word.split_once('*')
            && let Some(times) = count(times)
        {
            bytes.extend(element.parse(value)?.repeat(times.max(0) as usize));
        } else if let Some((start, end)) = word.split_once("..")
            && let (Some(start), Some(end)) = (count(start), count(end))
        {
            for value in start..end {
                bytes.extend(element.parse(&value.to_string())?);
            }
        } else {
            bytes.extend(element.parse(word)?);
        }
    }
    Ok(bytes)
}
