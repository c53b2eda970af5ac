//! The library's way to run kernels: from Rust slices, on a GPU or on the simulator, with no C++ compiler.

mod gpu;
mod launch;
mod simulator;

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use warpc_ir::Function;

use self::gpu::Gpu;
pub use self::launch::{Argument, Launch};
use self::launch::{Contents, check_arguments};
use self::simulator::Simulator;
use crate::{Error, Program, symbols};

/// How the simulator runs kernels. Start from [`SimulatorOptions::default`].
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct SimulatorOptions {
    /// Looks for bad accesses, races and misused barriers. A launch with a finding is an error.
    pub check: bool,
    /// Picks another legal schedule.
    pub seed: Option<u64>,
    /// Runs our machine code instead of the IR, and stops at timing hazards. It cannot be combined with `check`.
    pub machine_code: bool,
}

impl SimulatorOptions {
    pub(crate) fn settings(self) -> warpc_sim::Settings {
        warpc_sim::Settings { check: self.check, seed: self.seed, source_name: symbols::name, ..Default::default() }
    }
}

/// What a launch leaves besides its slices.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// What the kernel printed on the simulator. On a GPU, the driver writes it to standard output instead.
    pub printed: String,
}

/// What a GPU and the simulator both do. Modules and allocations are known by a number.
pub(crate) trait Backend: Send {
    fn name(&self) -> String;
    fn load(&mut self, program: &Program) -> Result<u64, Error>;
    fn unload(&mut self, module: u64);
    fn upload(&mut self, bytes: &[u8], counts_as_written: bool) -> Result<u64, Error>;
    fn download(&mut self, address: u64, bytes: &mut [u8]) -> Result<(), Error>;
    fn copy(&mut self, to: u64, from: u64, bytes: usize) -> Result<(), Error>;
    fn free(&mut self, address: u64);
    fn launch(&mut self, module: u64, symbol: &str, shape: Launch, values: &[Vec<u8>]) -> Result<Report, Error>;

    /// Launches, and gives the milliseconds that the kernel took.
    fn time(&mut self, module: u64, symbol: &str, shape: Launch, values: &[Vec<u8>]) -> Result<f32, Error> {
        let start = std::time::Instant::now();
        self.launch(module, symbol, shape, values).map(|_| 1000.0 * start.elapsed().as_secs_f32())
    }
}

/// A GPU or a simulator. Clones share it, and any thread may use it; launches take turns.
#[derive(Clone)]
pub struct Device(Arc<Mutex<dyn Backend>>);

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.name()).finish()
    }
}

impl Device {
    /// The first GPU, through NVIDIA's driver.
    pub fn gpu() -> Result<Device, Error> {
        Ok(Device(Arc::new(Mutex::new(Gpu::open()?))))
    }

    /// A new simulator, which runs in this process.
    pub fn simulator(options: SimulatorOptions) -> Result<Device, Error> {
        Ok(Device(Arc::new(Mutex::new(Simulator::new(options)?))))
    }

    /// A GPU if there is one, and otherwise a simulator.
    pub fn auto() -> Result<Device, Error> {
        Device::gpu().or_else(|_| Device::simulator(SimulatorOptions::default()))
    }

    /// The GPU's name, or `warpc simulator`.
    pub fn name(&self) -> String {
        self.backend().name()
    }

    /// Finishes compiling a program for this device, and loads it. A GPU gets our machine code if
    /// [`Options::arch`](crate::Options::arch) names its own architecture, and otherwise PTX.
    pub fn load(&self, program: &Program) -> Result<Module, Error> {
        let kernels = program.lowered.module.kernels().map(|(_, kernel)| kernel.declaration()).collect();
        Ok(Module { device: self.clone(), id: self.backend().load(program)?, kernels })
    }

    pub(crate) fn backend(&self) -> MutexGuard<'_, dyn Backend + 'static> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A program on a device. Its `__device__` variables keep their values from one launch to the next.
#[derive(Debug)]
pub struct Module {
    device: Device,
    pub(crate) id: u64,
    kernels: Vec<Function>,
}

impl Module {
    pub(crate) fn kernel(&self, name: &str) -> Result<&Function, Error> {
        if let Some(kernel) = self.kernels.iter().find(|kernel| kernel.name == name) {
            return Ok(kernel);
        }
        let source_name = |kernel: &Function| symbols::name(&kernel.name);
        let by_name: Vec<&Function> = self.kernels.iter().filter(|kernel| source_name(kernel) == name).collect();
        match by_name[..] {
            [kernel] => Ok(kernel),
            [] => {
                let known: Vec<String> = self.kernels.iter().map(source_name).collect();
                Err(Error::plain(format!("there is no kernel `{name}`, only [{}]", known.join(", "))))
            }
            [first, ..] => {
                Err(Error::plain(format!("`{name}` is overloaded; name one by its symbol, such as {}", first.name)))
            }
        }
    }

    /// Runs a kernel to its end. It is named by its symbol or as in the source: `ns::scale<float>`.
    ///
    /// A fault, or a finding of the checker, is an error whose diagnostics have a [`kind`](crate::Diagnostic::kind).
    /// The slices are then left as they were.
    pub fn launch(&self, kernel: &str, shape: Launch, arguments: &mut [Argument]) -> Result<Report, Error> {
        let function = self.kernel(kernel)?;
        let checked = shape.check(function).and_then(|()| check_arguments(function, arguments));
        checked.map_err(|problem| Error::plain(format!("cannot launch `{kernel}`: {problem}")))?;

        let mut backend = self.device.backend();
        let mut copies = Copies { backend: &mut *backend, addresses: Vec::new() };
        let values = copies.upload(arguments)?;
        let report = copies.backend.launch(self.id, &function.name, shape, &values)?;
        copies.download(arguments)?;
        Ok(report)
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        self.device.backend().unload(self.id);
    }
}

/// The device's copies of the slices of one launch, which are freed however it ends.
struct Copies<'a> {
    backend: &'a mut dyn Backend,
    /// One for each slice, in order.
    addresses: Vec<u64>,
}

impl Copies<'_> {
    /// Gives the bytes of each parameter.
    fn upload(&mut self, arguments: &[Argument]) -> Result<Vec<Vec<u8>>, Error> {
        let mut values = Vec::new();
        for Argument(contents) in arguments {
            let address = match contents {
                Contents::Value(bytes) => {
                    values.push(bytes.clone());
                    continue;
                }
                Contents::Input(bytes) => self.backend.upload(bytes, true)?,
                Contents::InOut(bytes) => self.backend.upload(bytes, true)?,
                Contents::Output(bytes) => self.backend.upload(bytes, false)?,
            };
            self.addresses.push(address);
            values.push(address.to_le_bytes().to_vec());
        }
        Ok(values)
    }

    fn download(&mut self, arguments: &mut [Argument]) -> Result<(), Error> {
        let slices = arguments.iter_mut().filter(|argument| !matches!(argument.0, Contents::Value(_)));
        for (Argument(contents), &address) in slices.zip(&self.addresses) {
            if let Contents::Output(bytes) | Contents::InOut(bytes) = contents {
                self.backend.download(address, bytes)?;
            }
        }
        Ok(())
    }
}

impl Drop for Copies<'_> {
    fn drop(&mut self) {
        for &address in &self.addresses {
            self.backend.free(address);
        }
    }
}
