//! Ties a file's host code to its device code, in the assembly that the host compiler made.
//!
//! The assembly's labels tell which stubs and shadow variables exist, even static ones. Records that pair each with
//! its device symbol are appended, along with the device code. `runtime/src/runtime.h` declares their layout.

use std::fmt::Write;

use rustc_hash::{FxHashMap, FxHashSet};
use warpc_ir::{Function, Linkage, Module, Space};

use super::records::Records;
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

impl<'a> HostCode<'a> {
    pub fn new(assembly: &'a str) -> HostCode<'a> {
        let labels: Vec<&str> = assembly.lines().filter_map(label_on).collect();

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
        let mut kernel_fields = Vec::new();
        for (stub, kernel) in self.stubs.iter().zip(self.kernels(device)?) {
            let sizes: Vec<String> = kernel.params.iter().map(|param| param.layout().0.to_string()).collect();
            let (name, table) = (records.bytes(kernel.name.as_bytes()), records.words(&sizes));
            kernel_fields.extend([stub.symbol.clone(), stub.marker.to_owned(), name, sizes.len().to_string(), table]);
        }

        let shadows = self.shadows(&device.module);
        let mut variable_fields = Vec::new();
        for &(shadow, name) in &shadows {
            variable_fields.extend([shadow.to_owned(), records.bytes(name.as_bytes())]);
        }

        let unit_fields = [
            OBJECT_FORMAT.to_string(),
            image.to_owned(),
            self.stubs.len().to_string(),
            records.words(&kernel_fields),
            shadows.len().to_string(),
            records.words(&variable_fields),
        ];
        let unit = records.words(&unit_fields);

        // A file that stands alone has its own device variables, even if a header gives another file the same ones.
        let exports_shadow = |line: &str| {
            let exported = line.trim_start().strip_prefix(".globl").and_then(|rest| rest.split_whitespace().next());
            image == OWN_IMAGE && shadows.iter().any(|(shadow, _)| Some(*shadow) == exported)
        };
        let mut output: String = self.assembly.split_inclusive('\n').filter(|line| !exports_shadow(line)).collect();
        let _ = writeln!(output, "{}\t.section warpc_units,\"aw\"\n\t.balign 8\n\t.quad {unit}", records.text);
        Ok(output)
    }

    /// The kernel that each stub stands for.
    fn kernels<'m>(&self, device: &'m Lowered) -> Staged<Vec<&'m Function>> {
        let by_declaration: FxHashMap<_, _> =
            device.module.kernels().map(|(_, kernel)| (symbols::declaration(&kernel.name), kernel)).collect();
        let instantiated: FxHashMap<_, _> =
            self.template_stubs().map(|stub| stub.marker).zip(&device.instantiated).collect();

        let mut kernels = Vec::new();
        for stub in &self.stubs {
            let name = symbols::declaration(instantiated.get(stub.marker).copied().unwrap_or(&stub.symbol));
            let Some(&kernel) = by_declaration.get(&name) else {
                return fail(format!("only host code sees the kernel `{name}`; does it depend on `__CUDA_ARCH__`?"));
            };
            kernels.push(kernel);
        }
        Ok(kernels)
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

/// The symbol that a line of assembly defines, unless it is local to the assembler.
fn label_on(line: &str) -> Option<&str> {
    let name = match line.trim_start().strip_prefix(".comm") {
        Some(operands) => operands.trim_start().split(',').next()?,
        None if line.starts_with(['.', '\t', ' ', '#']) => return None,
        None => line.split_once(':')?.0,
    };
    Some(name.trim_matches('"'))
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
