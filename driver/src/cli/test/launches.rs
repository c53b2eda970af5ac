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

struct Test {
    module: Module,
    buffers: BTreeMap<String, Buffer>,
    /// What the last launch printed and found, less what has been expected since.
    printed: String,
    findings: Vec<Diagnostic>,
}

impl Test {
    fn declare(&mut self, text: &str) -> Result<(), String> {
        let (head, values) = text.split_once('=').map_or((text, None), |(head, values)| (head, Some(values)));
        let parsed = head.trim().split_once([' ', '\t']).and_then(|(name, shape)| {
            let (element, length) = shape.trim().strip_suffix(']')?.split_once('[')?;
            Some((
                name,
                Element::named(element)?,
                length.parse().ok().filter(|&length: &usize| length <= MAX_ELEMENTS)?,
            ))
        });
        let (name, element, length) = parsed.ok_or("write a buffer as `NAME f32[LENGTH]`, and then any `= VALUES`")?;
        let bytes =
            values.map_or_else(|| Ok(vec![0; length * element.bytes()]), |values| parse_list(element, values))?;
        if bytes.len() != length * element.bytes() {
            return Err(format!("{} values are given for {length} elements", bytes.len() / element.bytes()));
        }
        self.buffers.insert(name.to_owned(), Buffer { element, bytes, has_values: values.is_some() });
        Ok(())
    }

    fn launch(&mut self, text: &str) -> Result<(), String> {
        let parsed = text.split_once("<<<").and_then(|(kernel, rest)| {
            let (shape, arguments) = rest.split_once(">>>")?;
            Some((kernel.trim(), parse_shape(shape)?, arguments.trim().strip_prefix('(')?.strip_suffix(')')?))
        });
        let (kernel, shape, words) =
            parsed.ok_or("write a launch as `KERNEL<<<4x2, 32, SHARED_BYTES>>>(ARGUMENTS)`")?;
        let first_message = |error: Error| error.diagnostics.into_iter().map(|it| it.message).collect::<String>();
        let params = &self.module.kernel(kernel).map_err(first_message)?.params;

        let mut unused: BTreeMap<&str, &mut Buffer> =
            self.buffers.iter_mut().map(|(name, it)| (name.as_str(), it)).collect();
        let mut arguments = Vec::new();
        for (position, word) in words.split(',').map(str::trim).filter(|word| !word.is_empty()).enumerate() {
            let Some(buffer) = unused.remove(word) else {
                let scalar = params.get(position).filter(|param| !matches!(param.kind, ParamKind::Bytes { .. }));
                let ty = scalar.ok_or(format!("parameter {} of `{kernel}` takes no number", position + 1))?.ty;
                let bytes = Element::named(ty.name()).unwrap_or(Element::U32).parse(word);
                arguments.push(Argument::bytes(bytes.map_err(|problem| problem + ", nor a buffer not yet passed")?));
                continue;
            };
            let pass =
                if std::mem::replace(&mut buffer.has_values, true) { Argument::in_out } else { Argument::output };
            arguments.push(pass(&mut buffer.bytes));
        }
        match self.module.launch(kernel, shape, &mut arguments) {
            Ok(report) => self.printed = report.printed,
            Err(error) if error.diagnostics.iter().all(|it| it.kind.is_some()) => self.findings = error.diagnostics,
            Err(error) => return Err(first_message(error)),
        }
        Ok(())
    }

    fn expect(&self, text: &str) -> Result<(), String> {
        let (name, values) = text.split_once('=').ok_or("write `NAME = VALUES`, and then any `within TOLERANCE`")?;
        let (values, tolerance) = values.split_once("within").unwrap_or((values, "0"));
        let tolerance: f64 = tolerance.trim().parse().map_err(|_| "the tolerance must be a number")?;
        let name = name.trim();
        let Buffer { element, bytes, .. } = self.buffers.get(name).ok_or(format!("there is no buffer `{name}`"))?;
        let wanted = parse_list(*element, values)?;
        if wanted.len() != bytes.len() {
            return Err(format!(
                "{} values are given for {} elements",
                wanted.len() / element.bytes(),
                bytes.len() / element.bytes()
            ));
        }
        for (index, (got, want)) in bytes.chunks(element.bytes()).zip(wanted.chunks(element.bytes())).enumerate() {
            let (got, want) = (element.show(got), element.show(want));
            let number = |text: &str| text.parse().unwrap_or(f64::NAN);
            if got != want && !(tolerance > 0.0 && (number(&got) - number(&want)).abs() <= tolerance) {
                return Err(format!("`{name}[{index}]` is {got}, not {want}"));
            }
        }
        Ok(())
    }

    fn expect_line(&mut self, wanted: &str) -> Result<(), String> {
        let line: String =
            self.printed.drain(..self.printed.find('\n').map_or(self.printed.len(), |end| end + 1)).collect();
        if line.trim() == wanted { Ok(()) } else { Err(format!("the kernel printed {line:?}")) }
    }

    fn expect_finding(&mut self, kind: &str) -> Result<(), String> {
        let found = self.findings.extract_if(.., |finding| finding.kind.as_deref() == Some(kind)).count();
        if found > 0 { Ok(()) } else { Err(format!("the checker found no `{kind}`")) }
    }
}

fn parse_shape(text: &str) -> Option<Launch> {
    let size = |text: &str| {
        let lengths: Vec<u32> = text.split('x').map(|length| length.trim().parse().ok()).collect::<Option<_>>()?;
        (lengths.len() <= 3).then(|| [0, 1, 2].map(|axis| lengths.get(axis).copied().unwrap_or(1)))
    };
    match text.split(',').collect::<Vec<_>>()[..] {
        [grid, block] => Some(Launch::new_3d(size(grid)?, size(block)?)),
        [grid, block, shared] => {
            Some(Launch::new_3d(size(grid)?, size(block)?).with_shared_bytes(shared.trim().parse().ok()?))
        }
        _ => None,
    }
}

/// Each word is a value, a run `0*32` or a range `0..32`.
fn parse_list(element: Element, list: &str) -> Result<Vec<u8>, String> {
    let count = |text: &str| text.parse::<i32>().ok().filter(|count| count.unsigned_abs() as usize <= MAX_ELEMENTS);
    let mut bytes = Vec::new();
    for word in list.split([' ', '\t', ',']).filter(|word| !word.is_empty()) {
        if let Some((value, Some(times))) = word.split_once('*').map(|(value, times)| (value, count(times))) {
            bytes.extend(element.parse(value)?.repeat(times.max(0) as usize));
        } else if let Some((Some(start), Some(end))) = word.split_once("..").map(|(a, b)| (count(a), count(b))) {
            for value in start..end {
                bytes.extend(element.parse(&value.to_string())?);
            }
        } else {
            bytes.extend(element.parse(word)?);
        }
    }
    Ok(bytes)
}
