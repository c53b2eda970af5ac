//! The native half of the Python package. It deals in bytes; the Python half knows NumPy.

use std::path::PathBuf;

use pyo3::exceptions::{PyException, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use warpc::{Argument, Device, Launch, Options, SimulatorOptions, Source};

pyo3::create_exception!(warpc, Error, PyException, "Compiling or a launch failed. `diagnostics` says why, as data.");

/// A message from the compiler or the checker. `str` gives it with its source lines.
#[pyclass(frozen, get_all, module = "warpc")]
struct Diagnostic {
    severity: String,
    kind: Option<String>,
    message: String,
    /// Each file, line and column concerned, the main one first.
    places: Vec<(String, u32, u32)>,
    text: String,
}

#[pymethods]
impl Diagnostic {
    fn __str__(&self) -> &str {
        &self.text
    }
}

impl From<warpc::Diagnostic> for Diagnostic {
    fn from(diagnostic: warpc::Diagnostic) -> Diagnostic {
        Diagnostic {
            text: diagnostic.to_string(),
            severity: format!("{:?}", diagnostic.severity).to_lowercase(),
            places: diagnostic.labels.into_iter().map(|label| (label.file, label.line, label.column)).collect(),
            kind: diagnostic.kind,
            message: diagnostic.message,
        }
    }
}

/// Lets other Python threads run during `work`, and raises its error.
fn detached<T: Send>(python: Python, work: impl FnOnce() -> Result<T, warpc::Error> + Send) -> PyResult<T> {
    python.detach(work).or_else(|error| {
        let exception = Error::new_err(error.to_string());
        let diagnostics: Vec<Diagnostic> = error.diagnostics.into_iter().map(Diagnostic::from).collect();
        exception.value(python).setattr("diagnostics", diagnostics)?;
        Err(exception)
    })
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Settings {
    arch: Option<String>,
    opt_level: u8,
    fast_math: bool,
    defines: Vec<String>,
    headers: Vec<(String, String)>,
    include_dirs: Vec<PathBuf>,
    templates: Vec<String>,
}

#[pyclass(frozen)]
struct Program(warpc::Program);

#[pymethods]
impl Program {
    #[new]
    fn new(python: Python, name: &str, text: &str, settings: Settings) -> PyResult<Program> {
        let mut options = Options::default();
        options.arch =
            settings.arch.map(|arch| arch.parse::<warpc::Arch>()).transpose().map_err(PyValueError::new_err)?;
        options.opt_level = settings.opt_level;
        options.defines = settings.defines;
        options.include_dirs = settings.include_dirs;
        options.instantiations = settings.templates;
        if settings.fast_math {
            options.use_fast_math();
        }
        let source = if name.ends_with(".ptx") { Source::ptx(name, text) } else { Source::cuda(name, text) };
        let source = settings.headers.into_iter().fold(source, |source, (path, text)| source.with_header(&path, text));
        detached(python, || warpc::compile(&source, &options).map(Program))
    }

    fn warnings(&self) -> Vec<Diagnostic> {
        self.0.warnings().into_iter().map(Diagnostic::from).collect()
    }

    fn ir(&self, python: Python) -> PyResult<String> {
        detached(python, || self.0.ir())
    }

    fn ptx(&self, python: Python) -> PyResult<String> {
        detached(python, || self.0.ptx())
    }

    fn sass(&self, python: Python) -> PyResult<String> {
        detached(python, || self.0.sass())
    }

    fn cubin(&self, python: Python) -> PyResult<Vec<u8>> {
        detached(python, || self.0.cubin())
    }

    fn load(&self, python: Python, device: &str, check: bool, seed: Option<u64>) -> PyResult<Module> {
        let mut options = SimulatorOptions::default();
        (options.check, options.seed) = (check, seed);
        let open: fn(SimulatorOptions) -> _ = match (device, check || seed.is_some()) {
            ("sim", _) | ("auto", true) => Device::simulator,
            ("auto", false) => |_| Device::auto(),
            ("gpu", false) => |_| Device::gpu(),
            ("gpu", true) => return Err(PyValueError::new_err("`check` and `seed` need the simulator, not `gpu`")),
            _ => return Err(PyValueError::new_err(format!("a device is `auto`, `gpu` or `sim`, not `{device}`"))),
        };
        detached(python, || {
            let device = open(options)?;
            Ok(Module { loaded: device.load(&self.0)?, device: device.name() })
        })
    }
}

#[pyclass(frozen)]
struct Module {
    loaded: warpc::Module,
    #[pyo3(get)]
    device: String,
}

#[pymethods]
impl Module {
    /// Takes each argument's bytes and whether they are an array. Gives what was printed, and the bytes afterwards.
    fn launch(
        &self,
        python: Python,
        kernel: &str,
        shape: ([u32; 3], [u32; 3], u32),
        arguments: Vec<(PyBackedBytes, bool)>,
    ) -> PyResult<(String, Vec<Vec<u8>>)> {
        detached(python, || {
            let mut copies: Vec<Vec<u8>> = arguments.iter().map(|(bytes, _)| bytes.to_vec()).collect();
            let mut passed = Vec::new();
            for (copy, (_, is_array)) in copies.iter_mut().zip(&arguments) {
                passed.push(if *is_array { Argument::in_out(copy) } else { Argument::bytes(copy.clone()) });
            }
            let launch = Launch::new_3d(shape.0, shape.1).with_shared_bytes(shape.2);
            let report = self.loaded.launch(kernel, launch, &mut passed)?;
            Ok((report.printed, copies))
        })
    }
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Diagnostic, Error, Module, Program};
}
