//! A GPU, through the driver API of `libcuda.so.1`.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr::null_mut;
use std::sync::LazyLock;

use libloading::Library;

use super::{Backend, Launch, Report};
use crate::compile::machine;
use crate::{Error, Program};

/// It is never unloaded, since it starts threads of its own.
// SAFETY: loading runs the initialisers of NVIDIA's driver, which is made to be loaded so.
static DRIVER: LazyLock<Option<Library>> = LazyLock::new(|| unsafe { Library::new("libcuda.so.1") }.ok());

/// Calls a function of the driver API. Each argument's type is written out, and must be the one in the manual.
macro_rules! call {
    ($name:ident($($argument:expr => $type:ty),*)) => {{
        let driver = DRIVER.as_ref().ok_or_else(|| Error::plain("no NVIDIA driver was found"));
        driver.and_then(|driver| {
            // SAFETY: the signature is the manual's, and every pointer given is valid for the call.
            let status = unsafe {
                let function = driver.get::<unsafe extern "C" fn($($type),*) -> c_int>(stringify!($name).as_bytes());
                function.map_err(|error| Error::plain(error.to_string()))?($($argument),*)
            };
            if status == 0 { Ok(()) } else { Err(failure(stringify!($name), status)) }
        })
    }};
}

fn failure(function: &str, status: c_int) -> Error {
    let mut text: *const c_char = c"unknown error".as_ptr();
    let is_known = function != "cuGetErrorString"
        && call!(cuGetErrorString(status => c_int, &mut text => *mut *const c_char)).is_ok();
    // SAFETY: the driver has given a static string.
    let text = if is_known { unsafe { CStr::from_ptr(text) }.to_string_lossy() } else { "unknown error".into() };
    Error::plain(format!("the NVIDIA driver failed in {function}: {text} ({status})"))
}

/// Handles are pointers, which only the driver follows.
type Handle = u64;

pub struct Gpu {
    context: Handle,
    /// Ten times the compute capability.
    arch: u32,
    /// Recorded before and after each launch.
    events: [Handle; 2],
}

impl Gpu {
    pub fn open() -> Result<Gpu, Error> {
        const MAJOR: c_int = 75;
        const MINOR: c_int = 76;
        let (mut context, mut major, mut minor) = (0, 0, 0);
        call!(cuInit(0 => u32))?;
        call!(cuDeviceGetAttribute(&mut major => *mut u32, MAJOR => c_int, 0 => c_int))?;
        call!(cuDeviceGetAttribute(&mut minor => *mut u32, MINOR => c_int, 0 => c_int))?;
        call!(cuDevicePrimaryCtxRetain(&mut context => *mut Handle, 0 => c_int))?;
        let mut gpu = Gpu { context, arch: 10 * major + minor, events: [0; 2] };
        gpu.enter()?;
        gpu.events.iter_mut().try_for_each(|event| call!(cuEventCreate(event => *mut Handle, 0 => u32)))?;
        Ok(gpu)
    }

    fn enter(&self) -> Result<(), Error> {
        call!(cuCtxSetCurrent(self.context => Handle))
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        let _ = self.events.iter().try_for_each(|&event| call!(cuEventDestroy_v2(event => Handle)));
        let _ = call!(cuDevicePrimaryCtxRelease_v2(0 => c_int));
    }
}

impl Backend for Gpu {
    fn name(&self) -> String {
        let mut name = [0; 256];
        let _ = call!(cuDeviceGetName(name.as_mut_ptr() => *mut u8, 255 => c_int, 0 => c_int));
        CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned()
    }

    fn load(&mut self, program: &Program) -> Result<u64, Error> {
        let is_ours = |arch: crate::Arch| arch.has_machine_code() && arch.number() == self.arch;
        let wants_cubin = program.session.options.arch.is_some_and(is_ours) && machine::supports(self.arch);
        let mut image = if wants_cubin { program.cubin()? } else { program.ptx()?.into_bytes() };
        image.push(0);
        let mut module = 0;
        self.enter()?;
        call!(cuModuleLoadData(&mut module => *mut Handle, image.as_ptr() => *const u8))?;
        Ok(module)
    }

    fn unload(&mut self, module: u64) {
        let _ = self.enter().and_then(|()| call!(cuModuleUnload(module => Handle)));
    }

    fn upload(&mut self, bytes: &[u8], _: bool) -> Result<u64, Error> {
        let mut address = 0;
        self.enter()?;
        call!(cuMemAlloc_v2(&mut address => *mut u64, bytes.len().max(1) => usize))?;
        let copied = call!(cuMemcpyHtoD_v2(address => u64, bytes.as_ptr() => *const u8, bytes.len() => usize));
        copied.map(|()| address).inspect_err(|_| self.free(address))
    }

    fn download(&mut self, address: u64, bytes: &mut [u8]) -> Result<(), Error> {
        call!(cuMemcpyDtoH_v2(bytes.as_mut_ptr() => *mut u8, address => u64, bytes.len() => usize))
    }

    fn copy(&mut self, to: u64, from: u64, bytes: usize) -> Result<(), Error> {
        call!(cuMemcpyDtoD_v2(to => u64, from => u64, bytes => usize))
    }

    fn free(&mut self, address: u64) {
        let _ = call!(cuMemFree_v2(address => u64));
    }

    fn launch(&mut self, module: u64, symbol: &str, shape: Launch, values: &[Vec<u8>]) -> Result<Report, Error> {
        self.time(module, symbol, shape, values).map(|_| Report::default())
    }

    fn time(&mut self, module: u64, symbol: &str, shape: Launch, values: &[Vec<u8>]) -> Result<f32, Error> {
        const MAX_DYNAMIC_SHARED_BYTES: c_int = 8;
        let (mut kernel, symbol) = (0, CString::new(symbol).unwrap_or_default());
        self.enter()?;
        call!(cuModuleGetFunction(&mut kernel => *mut Handle, module => Handle, symbol.as_ptr() => *const c_char))?;
        call!(cuFuncSetAttribute(kernel => Handle, MAX_DYNAMIC_SHARED_BYTES => c_int, shape.shared_bytes => u32))?;
        let pointers: Vec<*const u8> = values.iter().map(|value| value.as_ptr()).collect();
        let Launch { grid: [gx, gy, gz], block: [bx, by, bz], shared_bytes } = shape;
        let ([start, end], mut milliseconds) = (self.events, 0.0);
        call!(cuEventRecord(start => Handle, 0 => Handle))?;
        call!(cuLaunchKernel(
            kernel => Handle, gx => u32, gy => u32, gz => u32, bx => u32, by => u32, bz => u32, shared_bytes => u32,
            0 => Handle, pointers.as_ptr() => *const *const u8, null_mut() => *mut c_void
        ))?;
        call!(cuEventRecord(end => Handle, 0 => Handle))?;
        call!(cuCtxSynchronize())?;
        call!(cuEventElapsedTime(&mut milliseconds => *mut f32, start => Handle, end => Handle))?;
        Ok(milliseconds)
    }
}
