//! `warpc test`: runs the launches that a file's comments state, and compares the results with those expected.
//!
//! ```text
//! // buffer: x f32[4] = 1 2 3 4
//! // launch: scale<<<1, 4>>>(x, 2.0)
//! // expect: x = 2 4 6 8
//! ```

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use warpc_ir::{Label, ParamKind, Type};

use super::Console;
use super::arguments::Common;
use super::run::{DeviceChoice, Running};
use crate::compile::{Staged, fail};
use crate::files::{Files, cannot};
use crate::{Argument, Device, Diagnostic, Error, Launch, Module, Options, SimulatorOptions, Source};

/// Runs the launches that test files state in their comments, and compares the results.
#[derive(Parser)]
pub struct Arguments {
    /// CUDA, PTX or IR files, or folders to search for them
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    running: Running,
    #[command(flatten)]
    common: Common,
}

const DIRECTIVES: [&str; 5] = ["buffer", "launch", "expect", "prints", "finds"];
const MAX_ELEMENTS: usize = 1 << 26;

pub fn run(console: &mut Console, arguments: Arguments) -> Staged<ExitCode> {
    console.configure(&arguments.common)?;
    let choice = arguments.running.settled_device()?;
    let mut paths = Vec::new();
    arguments.paths.iter().try_for_each(|path| collect(path, true, &mut paths))?;
    if paths.is_empty() {
        return fail("no file there has a `// launch:` line");
    }

    let mut failures = 0;
    for path in &paths {
        let text = console.session.files.read_text(path)?;
        // Only the simulator can tell what a kernel printed, or name a finding.
        let has = |wanted| directives(&text).any(|(_, word, _)| word == wanted);
        let (check, seed) = (arguments.running.check || has("finds"), arguments.running.seed);
        let simulator = SimulatorOptions { check, seed, machine_code: choice == DeviceChoice::SimSass };
        let device = match choice {
            DeviceChoice::Gpu | DeviceChoice::SimSass
                if has("finds") || (has("prints") && choice == DeviceChoice::Gpu) =>
            {
                let _ = writeln!(std::io::stdout(), "ignored  {} (it needs `--device sim`)", path.display());
                continue;
            }
            DeviceChoice::Gpu => Device::gpu(),
            DeviceChoice::Auto if !has("finds") && !has("prints") => Device::auto(),
            _ => Device::simulator(simulator),
        };
        let result = device.and_then(|device| run_file(path, &text, &device, &console.session.options));
        let _ = writeln!(std::io::stdout(), "{:8} {}", if result.is_ok() { "ok" } else { "FAILED" }, path.display());
        failures += usize::from(result.is_err());
        result.err().iter().flat_map(|error| &error.diagnostics).for_each(|diagnostic| console.show(diagnostic));
    }
    Ok(if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn collect(path: &Path, is_named: bool, found: &mut Vec<PathBuf>) -> Staged<()> {
    if path.is_dir() && (is_named || !path.is_symlink()) {
        let entries = path.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut entries: Vec<PathBuf> = entries.map_err(|error| cannot("read", path, &error))?;
        entries.sort();
        return entries.iter().try_for_each(|entry| collect(entry, false, found));
    }
    if is_named || path.extension().is_some_and(|extension| ["cu", "ptx", "ir"].iter().any(|known| extension == *known))
    {
        if directives(&Files::default().read_text(path)?).any(|(_, word, _)| word == "launch") {
            found.push(path.to_owned());
        } else if is_named {
            return fail(format!("`{}` has no `// launch:` line", path.display()));
        }
    }
    Ok(())
}

/// Each directive's line number, word and the rest of its line.
fn directives(text: &str) -> impl Iterator<Item = (u32, &str, &str)> {
    (1..).zip(text.lines()).filter_map(|(number, line)| {
        let (word, rest) =
            line.trim_start().strip_prefix(['/', ';'])?.trim_start_matches(['/', ' ', '\t']).split_once(':')?;
        DIRECTIVES.contains(&word).then_some((number, word, rest.trim()))
    })
}

fn run_file(path: &Path, text: &str, device: &Device, options: &Options) -> Result<(), Error> {
    let module = device.load(&crate::compile(&Source::file(path), options)?)?;
    let mut test = Test { module, buffers: BTreeMap::new(), printed: String::new(), findings: Vec::new() };
    for (line, word, rest) in directives(text) {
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
            let place =
                Label { file: path.to_string_lossy().into(), line, column: 1, length: 999, message: String::new() };
            let error = Diagnostic::new(warpc_ir::Diagnostic::error(message).with_label(place), &Files::default());
            test.findings.insert(0, error);
            break;
        }
    }
    if test.findings.is_empty() { Ok(()) } else { Err(Error { diagnostics: test.findings }) }
}

/// A type of element: `i`, `u` or `f`, and its bytes.
#[derive(Clone, Copy)]
struct Element(u8, usize);

impl Element {
    fn named(name: &str) -> Option<Element> {
        let element = Element(*name.as_bytes().first()?, name.get(1..)?.parse::<usize>().ok()? / 8);
        matches!(element, Element(b'i' | b'u', 1 | 2 | 4 | 8) | Element(b'f', 4 | 8)).then_some(element)
    }

    fn encode(self, word: &str) -> Result<Vec<u8>, String> {
        let integer =
            || word.strip_prefix("0x").map_or_else(|| word.parse().ok(), |hex| i128::from_str_radix(hex, 16).ok());
        let bits = match self {
            Element(b'f', 4) => word.parse::<f32>().ok().map(|value| value.to_bits().into()),
            Element(b'f', _) => word.parse::<f64>().ok().map(|value| value.to_bits().into()),
            Element(_, bytes) => integer().filter(|value| (-1 << (8 * bytes - 1)..1 << (8 * bytes)).contains(value)),
        };
        let bits: i128 = bits.ok_or_else(|| format!("`{word}` is no value of this type"))?;
        Ok(bits.to_le_bytes()[..self.1].to_vec())
    }

    /// Each word is a value, a run `0*32` or a range `0..32`.
    fn encode_list(self, list: &str) -> Result<Vec<u8>, String> {
        let mut bytes = Vec::new();
        for word in list.split([' ', '\t', ',']).filter(|word| !word.is_empty()) {
            let count =
                |text: &str| text.parse::<i32>().ok().filter(|count| count.unsigned_abs() as usize <= MAX_ELEMENTS);
            if let Some((value, Some(times))) = word.split_once('*').map(|(value, times)| (value, count(times))) {
                bytes.extend(self.encode(value)?.repeat(times.max(0) as usize));
            } else if let Some((Some(start), Some(end))) = word.split_once("..").map(|(a, b)| (count(a), count(b))) {
                (start..end).try_for_each(|value| self.encode(&value.to_string()).map(|value| bytes.extend(value)))?;
            } else {
                bytes.extend(self.encode(word)?);
            }
        }
        Ok(bytes)
    }

    fn show(self, bytes: &[u8]) -> String {
        let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let unused = 64 - 8 * self.1;
        match self {
            Element(b'f', 4) => f32::from_bits(bits as u32).to_string(),
            Element(b'f', _) => f64::from_bits(bits).to_string(),
            Element(b'i', _) => ((bits << unused) as i64 >> unused).to_string(),
            _ => bits.to_string(),
        }
    }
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
        let bytes = values.map_or_else(|| Ok(vec![0; length * element.1]), |values| element.encode_list(values))?;
        if bytes.len() != length * element.1 {
            return Err(format!("{} values are given for {length} elements", bytes.len() / element.1));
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
                let kind = if matches!(ty, Type::F32 | Type::F64) { b'f' } else { b'i' };
                let bytes = Element(kind, ty.bytes() as usize).encode(word);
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
        let wanted = element.encode_list(values)?;
        if wanted.len() != bytes.len() {
            return Err(format!(
                "{} values are given for {} elements",
                wanted.len() / element.1,
                bytes.len() / element.1
            ));
        }
        for (index, (got, want)) in bytes.chunks(element.1).zip(wanted.chunks(element.1)).enumerate() {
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
