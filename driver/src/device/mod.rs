//! The library's way to run kernels: from Rust slices, on a GPU or on the simulator, with no C++ compiler.

mod gpu;
mod simulator;

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytemuck::Pod;
use warpc_ir::{Function, ParamKind, Type};

use self::gpu::Gpu;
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

/// The shape of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Launch {
    /// Blocks in x, y and z.
    pub grid: [u32; 3],
    /// Threads of each block in x, y and z.
    pub block: [u32; 3],
    /// The dynamic shared memory of each block.
    pub shared_bytes: u32,
}

impl Launch {
    /// `<<<blocks, threads>>>`
    pub fn new(blocks: u32, threads: u32) -> Launch {
        Launch::new_3d([blocks, 1, 1], [threads, 1, 1])
    }

    /// `<<<dim3(..), dim3(..)>>>`
    pub fn new_3d(grid: [u32; 3], block: [u32; 3]) -> Launch {
        Launch { grid, block, shared_bytes: 0 }
    }

    /// Sets the dynamic shared memory.
    pub fn with_shared_bytes(self, shared_bytes: u32) -> Launch {
        Launch { shared_bytes, ..self }
    }

    pub(crate) fn check(&self, kernel: &Function) -> Result<(), String> {
        let fits =
            |size: [u32; 3], most: [u32; 3]| size.iter().zip(most).all(|(length, most)| (1..=most).contains(length));
        let most_threads = kernel.bounds.max_threads.unwrap_or(u32::MAX).min(1024);
        if !fits(self.grid, [i32::MAX as u32, 65535, 65535]) {
            Err(format!("a grid cannot have the size {:?}", self.grid))
        } else if !fits(self.block, [1024, 1024, 64]) || self.block.iter().product::<u32>() > most_threads {
            Err(format!("a block of this kernel cannot have the size {:?}", self.block))
        } else if self.shared_bytes > 227 << 10 {
            Err(format!("a block cannot have {} bytes of shared memory", self.shared_bytes))
        } else {
            Ok(())
        }
    }
}

#[derive(Debug)]
enum Contents<'a> {
    Value(Vec<u8>),
    Input(&'a [u8]),
    Output(&'a mut [u8]),
    InOut(&'a mut [u8]),
}

/// One argument of a kernel. A slice is copied to the device for the launch, and passed as a pointer.
///
/// Types of your own need `#[repr(C)]` and [`bytemuck::Pod`].
#[derive(Debug)]
pub struct Argument<'a>(Contents<'a>);

impl<'a> Argument<'a> {
    /// A scalar, or a struct by value.
    pub fn value<T: Pod>(value: T) -> Argument<'a> {
        Argument(Contents::Value(bytemuck::bytes_of(&value).to_vec()))
    }

    /// A slice that is not copied back.
    pub fn input<T: Pod>(slice: &'a [T]) -> Argument<'a> {
        Argument(Contents::Input(bytemuck::cast_slice(slice)))
    }

    /// A slice that is copied back, and that the checker takes to be unwritten at first.
    pub fn output<T: Pod>(slice: &'a mut [T]) -> Argument<'a> {
        Argument(Contents::Output(bytemuck::cast_slice_mut(slice)))
    }

    /// A slice that is copied both ways.
    pub fn in_out<T: Pod>(slice: &'a mut [T]) -> Argument<'a> {
        Argument(Contents::InOut(bytemuck::cast_slice_mut(slice)))
    }

    /// A value given as its bytes.
    pub fn bytes(bytes: Vec<u8>) -> Argument<'a> {
        Argument(Contents::Value(bytes))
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
        let by_symbol = self.kernels.iter().find(|kernel| kernel.name == name);
        let by_name: Vec<&Function> =
            self.kernels.iter().filter(|kernel| symbols::name(&kernel.name) == name).collect();
        match (by_symbol, &by_name[..]) {
            (Some(kernel), _) | (None, &[kernel]) => Ok(kernel),
            (None, []) => {
                let known: Vec<String> = self.kernels.iter().map(|kernel| symbols::name(&kernel.name)).collect();
                Err(Error::plain(format!("there is no kernel `{name}`, only [{}]", known.join(", "))))
            }
            _ => Err(Error::plain(format!(
                "`{name}` is overloaded; name one by its symbol, such as {}",
                by_name[0].name
            ))),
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

        let backend = &mut *self.device.backend();
        let mut addresses = Vec::new();
        let mut run = || {
            let mut values = Vec::new();
            for Argument(contents) in arguments.iter() {
                let address = match contents {
                    Contents::Value(_) => None,
                    Contents::Input(bytes) => Some(backend.upload(bytes, true)?),
                    Contents::InOut(bytes) => Some(backend.upload(bytes, true)?),
                    Contents::Output(bytes) => Some(backend.upload(bytes, false)?),
                };
                addresses.push(address);
                values.push(match contents {
                    Contents::Value(bytes) => bytes.clone(),
                    _ => address.unwrap_or(0).to_le_bytes().to_vec(),
                });
            }
            let report = backend.launch(self.id, &function.name, shape, &values)?;
            for (Argument(contents), address) in arguments.iter_mut().zip(&addresses) {
                if let (Contents::Output(bytes) | Contents::InOut(bytes), Some(address)) = (contents, address) {
                    backend.download(*address, bytes)?;
                }
            }
            Ok(report)
        };
        let result = run();
        addresses.into_iter().flatten().for_each(|address| backend.free(address));
        result
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        self.device.backend().unload(self.id);
    }
}

fn check_arguments(kernel: &Function, arguments: &[Argument]) -> Result<(), String> {
    if kernel.params.len() != arguments.len() {
        return Err(format!("it takes {} arguments, not {}", kernel.params.len(), arguments.len()));
    }
    for (position, (param, Argument(contents))) in (1..).zip(kernel.params.iter().zip(arguments)) {
        let wanted = param.layout().0 as usize;
        // PTX does not tell pointers from 64-bit integers.
        let may_be_pointer = param.ty == Type::I64 && !matches!(param.kind, ParamKind::Bytes { .. });
        match contents {
            Contents::Value(bytes) if bytes.len() != wanted => {
                return Err(format!("argument {position} has {} bytes, not {wanted}", bytes.len()));
            }
            Contents::Value(_) => {}
            _ if !may_be_pointer => {
                return Err(format!("argument {position} is a slice, but that parameter is no pointer"));
            }
            _ => {}
        }
    }
    Ok(())
}
