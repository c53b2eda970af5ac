//! Ties a file's host code to its device code, in the assembly that the host compiler made.
//!
//! The assembly's labels tell which stubs and shadow variables exist, even static ones. Records that pair each with
//! its device symbol are appended, along with the device code. `runtime/src/runtime.h` declares their layout.

use std::fmt::Write;

use rustc_hash::{FxHashMap, FxHashSet};
use warpc_ir::{Linkage, Module, Space};

use super::rewrite::{KERNEL_MARKER, SHADOW_SUFFIX};
use crate::compile::{Lowered, Staged, fail};
use crate::symbols;

/// The version of the records. A later runtime reads every earlier one.
const OBJECT_FORMAT: u64 = 1;

/// Holds the IR of an object compiled with `-rdc=true`, as text ended by a zero byte.
pub const RELOCATABLE_SECTION: &str = ".warpc.ir";

/// The image that a link makes from all relocatable device code.
pub const LINKED_IMAGE: &str = "__warpc_linked_image";

/// The image of a file that stands alone.
pub const OWN_IMAGE: &str = ".Lwarpc_image";

/// A kernel's stand-in on the host.
pub struct Stub<'a> {
    symbol: String,
    marker: &'a str,
}

pub struct HostCode<'a> {
    assembly: &'a str,
    labels: Vec<&'a str>,
    stubs: Vec<Stub<'a>>,
}

/// Device code in the forms that a program carries.
#[derive(Default)]
pub struct Image {
    pub ir: String,
    pub opt_level: u8,
    /// The text and its target.
    pub ptx: Option<(String, u32)>,
    pub cubin: Option<(Vec<u8>, u32)>,
}

impl<'a> HostCode<'a> {
    pub fn new(assembly: &'a str) -> HostCode<'a> {
        let label = |line: &'a str| match line.trim_start().strip_prefix(".comm") {
            Some(rest) => rest.trim_start().split(',').next(),
            None => line.split_once(':').map(|(name, _)| name).filter(|name| !name.starts_with(['.', '\t', ' ', '#'])),
        };
        let labels: Vec<&str> = assembly.lines().filter_map(label).map(|name| name.trim_matches('"')).collect();

        // A static variable of a function is mangled as `_ZZ`, the function, `E` and its own name.
        let defined: FxHashSet<&str> = labels.iter().copied().collect();
        let ending = format!("E{}{KERNEL_MARKER}", KERNEL_MARKER.len());
        let stub = |&marker: &&'a str| {
            let function = marker.strip_prefix("_ZZ")?.strip_suffix(&ending)?;
            let mangled = format!("_Z{function}");
            let symbol = if defined.contains(mangled.as_str()) { mangled } else { symbols::name(&mangled) };
            Some(Stub { symbol, marker })
        };
        let stubs = labels.iter().filter_map(stub).collect();
        HostCode { assembly, labels, stubs }
    }

    fn template_stubs(&self) -> impl Iterator<Item = &Stub<'a>> {
        self.stubs.iter().filter(|stub| symbols::name(&stub.symbol).ends_with('>'))
    }

    /// The kernel templates that host code instantiated, as declarations.
    pub fn instantiations(&self) -> Vec<String> {
        self.template_stubs().map(|stub| symbols::declaration(&stub.symbol)).collect()
    }

    /// The assembly with its records. `instantiated` in `device` answers [`HostCode::instantiations`].
    pub fn registered(&self, device: &Lowered, image: &str, mut records: Records) -> Staged<String> {
        let module = &device.module;
        let kernels: FxHashMap<_, _> = module.kernels().map(|(_, it)| (symbols::declaration(&it.name), it)).collect();
        let instantiated: FxHashMap<_, _> =
            self.template_stubs().map(|stub| stub.marker).zip(&device.instantiated).collect();
        let mut kernel_table = Vec::new();
        for stub in &self.stubs {
            let symbol = instantiated.get(stub.marker).copied().unwrap_or(&stub.symbol);
            let Some(kernel) = kernels.get(&symbols::declaration(symbol)) else {
                let name = symbols::declaration(symbol);
                return fail(format!("only host code sees the kernel `{name}`; does it depend on `__CUDA_ARCH__`?"));
            };
            let sizes: Vec<String> = kernel.params.iter().map(|param| param.layout().0.to_string()).collect();
            let (name, table) = (records.bytes(kernel.name.as_bytes()), records.words(&sizes));
            kernel_table.extend([stub.symbol.clone(), stub.marker.to_owned(), name, sizes.len().to_string(), table]);
        }

        let shadows = self.shadows(module);
        let mut variable_table = Vec::new();
        for &(shadow, name) in &shadows {
            variable_table.extend([shadow.to_owned(), records.bytes(name.as_bytes())]);
        }
        let (kernel_table, variable_table) = (records.words(&kernel_table), records.words(&variable_table));
        let counts = (self.stubs.len().to_string(), shadows.len().to_string());
        let unit = [OBJECT_FORMAT.to_string(), image.to_owned(), counts.0, kernel_table, counts.1, variable_table];
        let unit = records.words(&unit);

        // A file that stands alone has its own device variables, even if a header gives another file the same ones.
        let exports_shadow = |line: &str| {
            let exported = line.trim_start().strip_prefix(".globl").and_then(|rest| rest.split_whitespace().next());
            image == OWN_IMAGE && shadows.iter().any(|(shadow, _)| Some(*shadow) == exported)
        };
        let mut output: String = self.assembly.split_inclusive('\n').filter(|line| !exports_shadow(line)).collect();
        let _ = writeln!(output, "{}\t.section warpc_units,\"aw\"\n\t.balign 8\n\t.quad {unit}", records.text);
        Ok(output)
    }

    /// The host's label for each device variable that has one, with the variable's symbol.
    fn shadows<'m>(&self, module: &'m Module) -> Vec<(&'a str, &'m str)> {
        let visible = module.globals.values().filter(|global| global.defined && global.space != Space::Shared);
        let variables: FxHashMap<_, _> = visible.map(|it| (symbols::declaration(&it.name), it.name.as_str())).collect();
        if variables.is_empty() {
            return Vec::new();
        }
        let pair = |&label: &&'a str| {
            let name = symbols::declaration(label);
            Some((label, *variables.get(name.strip_suffix(SHADOW_SUFFIX).unwrap_or(&name))?))
        };
        self.labels.iter().filter_map(pair).collect()
    }

    /// Gives a relocatable module's static kernels and variables names that no other file uses. The host's labels
    /// tell which those are, since on the device they all have to be visible to the runtime.
    pub fn make_private_names_unique(&self, module: &mut Module, suffix: &str) {
        let labels = self.labels.iter().filter(|label| has_internal_name(label));
        let private: FxHashSet<String> =
            labels.map(|label| symbols::declaration(label).replace(SHADOW_SUFFIX, "")).collect();
        let kernels = module.functions.values_mut().filter(|it| it.is_kernel).map(|it| (&mut it.name, it.linkage));
        let variables = module.globals.values_mut().filter(|it| it.defined).map(|it| (&mut it.name, it.linkage));
        for (name, linkage) in kernels.chain(variables) {
            if linkage == Linkage::Internal || private.contains(&symbols::declaration(name)) {
                *name += suffix;
            }
        }
    }
}

/// Whether a mangled name is that of something static or in an unnamed namespace.
fn has_internal_name(symbol: &str) -> bool {
    let Some(mut rest) = symbol.strip_prefix("_Z") else { return false };
    rest = rest.strip_prefix('N').unwrap_or(rest);
    while let Some(digits) = rest.find(|letter: char| !letter.is_ascii_digit()).filter(|&digits| digits > 0) {
        let length: usize = rest[..digits].parse().unwrap_or(0);
        rest = rest.get(digits + length..).unwrap_or_default();
    }
    rest.starts_with('L') || symbol.contains("_GLOBAL__N")
}

/// Assembly for constant data.
#[derive(Default)]
pub struct Records {
    pub text: String,
    labels: usize,
}

impl Records {
    /// Starts a new piece of data, and returns its label.
    fn start(&mut self, section: &str) -> String {
        self.labels += 1;
        let label = format!(".Lwarpc{}", self.labels);
        let _ = writeln!(self.text, "\t.section {section}\n\t.balign 16\n{label}:");
        label
    }

    fn words(&mut self, words: &[String]) -> String {
        let label = self.start(".data.rel.ro,\"aw\"");
        words.iter().for_each(|word| self.text += &format!("\t.quad {word}\n"));
        label
    }

    fn bytes(&mut self, bytes: &[u8]) -> String {
        self.bytes_in(".rodata", bytes)
    }

    /// The bytes, and a zero after them.
    pub fn bytes_in(&mut self, section: &str, bytes: &[u8]) -> String {
        let label = self.start(section);
        self.text += "\t.asciz \"";
        for &byte in bytes {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => self.text.push(byte.into()),
                _ => drop(write!(self.text, "\\{byte:03o}")),
            }
        }
        self.text += "\"\n";
        label
    }

    /// Defines `name` as the image.
    pub fn image(&mut self, name: &str, image: &Image) {
        let ir = self.bytes(image.ir.as_bytes());
        let ptx = image.ptx.as_ref().map_or("0".to_owned(), |(text, _)| self.bytes(text.as_bytes()));
        let cubin = image.cubin.as_ref().map_or("0".to_owned(), |(bytes, _)| self.bytes(bytes));
        let ptx_arch = image.ptx.as_ref().map_or(0, |(_, arch)| *arch);
        let (cubin_bytes, cubin_arch) = image.cubin.as_ref().map_or((0, 0), |(bytes, arch)| (bytes.len(), *arch));
        let numbers = [cubin_bytes as u64, ptx_arch.into(), cubin_arch.into(), image.opt_level.into()];
        let label = self.words(&[&[ir, ptx, cubin][..], &numbers.map(|number| number.to_string())].concat());
        self.name(name, &label);
    }

    /// Defines `name` as a string.
    pub fn string(&mut self, name: &str, bytes: &[u8]) {
        let label = self.bytes(bytes);
        self.name(name, &label);
    }

    fn name(&mut self, name: &str, label: &str) {
        let _ = writeln!(self.text, "\t.set {name}, {label}");
        if !name.starts_with(".L") {
            let _ = writeln!(self.text, "\t.weak {name}\n\t.hidden {name}");
        }
    }
}
