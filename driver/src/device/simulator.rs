//! The simulator, in this process.

use rustc_hash::FxHashMap;
use warpc_sim::{AddressSpace, MemoryKind, ModuleId, Shape};

use super::{Backend, Launch, Report, SimulatorOptions};
use crate::compile::optimize::Goal;
use crate::files::Files;
use crate::{Diagnostic, Error, Program};

pub struct Simulator {
    device: warpc_sim::Device,
    options: SimulatorOptions,
    /// Each module's sources, for findings to quote.
    sources: FxHashMap<u64, Files>,
}

impl Simulator {
    pub fn new(options: SimulatorOptions) -> Result<Simulator, Error> {
        let device = AddressSpace::private().and_then(|space| warpc_sim::Device::new(options.settings(), space));
        Ok(Simulator {
            device: device.map_err(|error| Error::plain(format!("cannot start the simulator: {error}")))?,
            options,
            sources: FxHashMap::default(),
        })
    }
}

impl Backend for Simulator {
    fn name(&self) -> String {
        "warpc simulator".to_owned()
    }

    fn load(&mut self, program: &Program) -> Result<u64, Error> {
        let goal = if self.options.check { Goal::Checker } else { Goal::Simulator };
        let cubin = self.options.machine_code.then(|| program.cubin()).transpose()?;
        let ModuleId(id) = program.stage(|session, module| match &cubin {
            Some(cubin) => Ok(self.device.load_machine_code(cubin)?),
            None => Ok(self.device.load(session.optimize(module, goal)?)?),
        })?;
        self.sources.insert(id as u64, program.session.files.clone());
        Ok(id as u64)
    }

    fn unload(&mut self, module: u64) {
        self.sources.remove(&module);
        self.device.unload(ModuleId(module as usize));
    }

    fn upload(&mut self, bytes: &[u8], counts_as_written: bool) -> Result<u64, Error> {
        let length = bytes.len() as u64;
        let address = self.device.allocate(length, MemoryKind::Device).ok_or_else(|| Error::plain("out of memory"))?;
        self.device.bytes(address, length).unwrap_or_default().copy_from_slice(bytes);
        self.device.note_written(address, if counts_as_written { length } else { 0 });
        Ok(address)
    }

    fn download(&mut self, address: u64, bytes: &mut [u8]) -> Result<(), Error> {
        bytes.copy_from_slice(self.device.bytes(address, bytes.len() as u64).unwrap_or_default());
        Ok(())
    }

    fn copy(&mut self, to: u64, from: u64, bytes: usize) -> Result<(), Error> {
        let contents = self.device.bytes(from, bytes as u64).unwrap_or_default().to_vec();
        self.device.write(to, &contents);
        Ok(())
    }

    fn free(&mut self, address: u64) {
        self.device.free(address);
    }

    fn launch(&mut self, module: u64, symbol: &str, shape: Launch, values: &[Vec<u8>]) -> Result<Report, Error> {
        let files = &self.sources[&module];
        let kernel = self.device.kernel(ModuleId(module as usize), symbol);
        let kernel = kernel.map_err(|error| Error { diagnostics: vec![Diagnostic::new(error, files)] })?;
        let shape = Shape { grid: shape.grid, block: shape.block, dynamic_shared_bytes: shape.shared_bytes };
        self.device.forget_findings();
        let outcome = kernel.and_then(|kernel| self.device.launch(kernel.id, shape, &values.concat()));
        let outcome = outcome.ok_or_else(|| Error::plain(format!("the simulator cannot launch `{symbol}`")))?;
        if outcome.findings.is_empty() {
            return Ok(Report { printed: String::from_utf8_lossy(&outcome.printed).into_owned() });
        }
        Err(Error { diagnostics: outcome.findings.into_iter().map(|it| Diagnostic::of_finding(it, files)).collect() })
    }
}
