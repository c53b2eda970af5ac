//! The simulated device: its memory, modules and launches.

use std::io;

use rustc_hash::FxHashMap;
use warpc_ir::{Diagnostic, Module};

use crate::check::Checker;
use crate::code::{Code, Parameter};
use crate::loader::Loaded;
use crate::memory::Memory;
use crate::random::Random;
use crate::run::{self, Launch};
use crate::{AddressSpace, Failure, Finding, KernelProfile, MemoryKind, Texture, profile, sass};

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub check: bool,
    pub profile: bool,
    /// Stops where a run of IR refutes divergence analysis, known bits or alias analysis.
    pub check_analyses: bool,
    /// Picks a schedule at random. Without one, blocks, warps and lanes go in order.
    pub seed: Option<u64>,
    /// Turns a symbol into the name to show.
    pub source_name: fn(&str) -> String,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings { check: false, profile: false, check_analyses: false, seed: None, source_name: str::to_owned }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ModuleId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct KernelId(pub usize);

#[derive(Clone, Debug)]
pub struct KernelInfo {
    pub id: KernelId,
    pub max_threads: u32,
    pub static_shared_bytes: u64,
    pub constant_bytes: u64,
    pub local_bytes: u64,
    pub parameter_bytes: Vec<u32>,
    /// The machine instructions that would stop a launch that reached them.
    pub unknown_instructions: Vec<String>,
}

#[derive(Clone, Copy, Debug)]
pub struct VariableInfo {
    pub address: u64,
    pub size: u64,
    pub is_managed: bool,
}

/// The size of a launch. The caller has checked it against CUDA's limits.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_shared_bytes: u32,
}

impl Shape {
    pub(crate) fn threads(&self) -> u32 {
        self.block.iter().product()
    }

    pub(crate) fn blocks(&self) -> u64 {
        self.grid.iter().copied().map(u64::from).product()
    }
}

#[derive(Debug, Default)]
pub struct Outcome {
    /// What the kernel printed.
    pub printed: Vec<u8>,
    pub failure: Option<Failure>,
    /// What the checker has not reported before, and the cause of any failure.
    pub findings: Vec<Finding>,
}

struct Kernel {
    module: ModuleId,
    symbol: String,
    info: KernelInfo,
    code: Code,
}

pub struct Device {
    settings: Settings,
    memory: Memory,
    checker: Option<Checker>,
    random: Option<Random>,
    /// No number is given out twice, so one that outlives its module finds nothing.
    modules: FxHashMap<ModuleId, Loaded>,
    modules_made: usize,
    kernels: FxHashMap<KernelId, Kernel>,
    kernels_made: usize,
    textures: FxHashMap<u64, Texture>,
    textures_made: u64,
    profiles: Vec<KernelProfile>,
}

impl Device {
    pub fn new(settings: Settings, space: AddressSpace) -> io::Result<Device> {
        Ok(Device {
            settings,
            checker: settings.check.then(|| Checker::new(&space)).transpose()?,
            memory: Memory::new(space, settings.check),
            random: settings.seed.map(Random::new),
            modules: FxHashMap::default(),
            modules_made: 0,
            kernels: FxHashMap::default(),
            kernels_made: 0,
            textures: FxHashMap::default(),
            textures_made: 0,
            profiles: Vec::new(),
        })
    }

    /// Forgets all memory, modules and textures.
    pub fn reset(&mut self) {
        for start in self.memory.live_starts() {
            self.free(start);
        }
        self.modules.clear();
        self.kernels.clear();
        self.textures.clear();
    }

    pub fn allocate(&mut self, bytes: u64, kind: MemoryKind) -> Option<u64> {
        self.memory.allocate(bytes, kind, None)
    }

    /// Says whether a live allocation started at the address.
    pub fn free(&mut self, address: u64) -> bool {
        let freed = self.memory.free(address);
        if let (Some(checker), Some(freed)) = (&mut self.checker, &freed) {
            checker.forget(freed.start, freed.size);
        }
        freed.is_some()
    }

    pub fn set_heap_limit(&mut self, bytes: u64) {
        self.memory.heap_limit = bytes;
    }

    /// The bytes of a range that lies within one live allocation.
    pub fn bytes(&mut self, address: u64, bytes: u64) -> Option<&mut [u8]> {
        self.memory.allocations().nearest(address).filter(|it| it.holds(address, bytes) && !it.is_freed)?;
        self.memory.space.bytes_mut(address, bytes)
    }

    pub fn write(&mut self, address: u64, data: &[u8]) -> Option<()> {
        self.bytes(address, data.len() as u64)?.copy_from_slice(data);
        self.note_written(address, data.len() as u64);
        Some(())
    }

    /// Tells the checker that the host has written these bytes.
    pub fn note_written(&mut self, address: u64, bytes: u64) {
        if let Some(state) = self.checker.as_mut().and_then(|checker| checker.written_bits(address, bytes)) {
            state.fill(u8::MAX);
        }
    }

    /// Tells the checker that the host has copied these bytes, written or not.
    pub fn note_copied(&mut self, to: u64, from: u64, bytes: u64) {
        let is_tracked = self.memory.allocations().nearest(from).is_some_and(|it| !it.kind.is_open_to_host());
        let Some(checker) = self.checker.as_mut().filter(|_| is_tracked) else { return self.note_written(to, bytes) };
        let state = checker.written_bits(from, bytes).map(|state| state.to_vec());
        if let (Some(state), Some(destination)) = (state, checker.written_bits(to, bytes)) {
            destination.copy_from_slice(&state);
        }
    }

    /// Lets the checker report again what it has reported before.
    pub fn forget_findings(&mut self) {
        self.checker.iter_mut().for_each(Checker::forget_findings);
    }

    pub fn create_texture(&mut self, texture: Texture) -> u64 {
        self.textures_made += 1;
        self.textures.insert(self.textures_made, texture);
        self.textures_made
    }

    pub fn destroy_texture(&mut self, handle: u64) -> bool {
        self.textures.remove(&handle).is_some()
    }

    fn add_module(&mut self, loaded: Loaded) -> ModuleId {
        let id = ModuleId(self.modules_made);
        self.modules_made += 1;
        self.modules.insert(id, loaded);
        id
    }

    /// Takes a module in which the optimiser has expanded what back ends do not take.
    pub fn load(&mut self, module: Module) -> Result<ModuleId, Diagnostic> {
        Loaded::from_ir(self, module).map(|loaded| self.add_module(loaded))
    }

    /// Takes a cubin file.
    pub fn load_machine_code(&mut self, cubin: &[u8]) -> Result<ModuleId, Diagnostic> {
        if self.settings.check || self.settings.profile {
            return Err(Diagnostic::error("the checker and the profile work on IR, not on machine code"));
        }
        Loaded::from_cubin(self, cubin).map(|loaded| self.add_module(loaded))
    }

    /// Makes room for a variable, and fills it with `data` and then zeros.
    pub(crate) fn place(&mut self, symbol: &str, size: u64, is_managed: bool, data: &[u8]) -> Result<u64, Diagnostic> {
        let name = (self.settings.source_name)(symbol);
        let kind = if is_managed { MemoryKind::Managed } else { MemoryKind::Device };
        let no_room = || Diagnostic::error(format!("the variable `{name}` does not fit in memory"));
        let address = self.memory.allocate(size, kind, Some(name.clone())).ok_or_else(no_room)?;
        // Writing zeros over zeros would give a large array pages that it may never use.
        let bytes = self.bytes(address, size).ok_or_else(no_room)?;
        bytes.chunks_mut(4096).filter(|chunk| chunk.iter().any(|&byte| byte != 0)).for_each(|chunk| chunk.fill(0));
        bytes.iter_mut().zip(data).for_each(|(byte, given)| *byte = *given);
        self.note_written(address, size);
        Ok(address)
    }

    pub fn unload(&mut self, module: ModuleId) {
        let Some(loaded) = self.modules.remove(&module) else { return };
        for address in loaded.allocations {
            self.free(address);
        }
        self.kernels.retain(|_, kernel| kernel.module != module);
    }

    pub fn variable(&self, module: ModuleId, symbol: &str) -> Option<VariableInfo> {
        self.modules.get(&module)?.variables.get(symbol).copied()
    }

    /// Decodes a kernel, if the module has one of this symbol.
    pub fn kernel(&mut self, module: ModuleId, symbol: &str) -> Result<Option<KernelInfo>, Diagnostic> {
        if let Some(known) = self.kernels.values().find(|it| it.module == module && it.symbol == symbol) {
            return Ok(Some(known.info.clone()));
        }
        let Some(loaded) = self.modules.get(&module) else { return Ok(None) };
        let Some((code, max_threads)) = loaded.decode(symbol, &self.settings)? else { return Ok(None) };
        let info = KernelInfo {
            id: KernelId(self.kernels_made),
            max_threads: max_threads.unwrap_or(u32::MAX).min(1024),
            static_shared_bytes: code.static_shared_bytes,
            constant_bytes: loaded.constant_bytes,
            local_bytes: code.functions[0].slots.offset_end.into(),
            parameter_bytes: code.parameters.iter().map(|parameter| parameter.size).collect(),
            unknown_instructions: code.unknown_instructions.clone(),
        };
        self.kernels_made += 1;
        self.kernels.insert(info.id, Kernel { module, symbol: symbol.to_owned(), info: info.clone(), code });
        Ok(Some(info))
    }

    /// Runs a kernel to its end. `arguments` holds the parameters one after another, with no padding. There is no
    /// outcome if the kernel is unknown or the arguments have the wrong size.
    pub fn launch(&mut self, kernel: KernelId, shape: Shape, mut arguments: &[u8]) -> Option<Outcome> {
        let code = &self.kernels.get(&kernel)?.code;
        let mut parameters = vec![0; code.parameter_bytes as usize];
        if !code.listing.is_empty() {
            sass::describe_launch(code, shape, &mut parameters);
        }
        for &Parameter { offset, size } in &code.parameters {
            parameters[offset as usize..][..size as usize].copy_from_slice(arguments.split_off(..size as usize)?);
        }
        if !arguments.is_empty() {
            return None;
        }
        let mut pool = code.pool.clone();
        for &(entry, Parameter { offset, size }) in &code.pooled_parameters {
            let bytes = parameters.iter().skip(offset as usize).take(size as usize);
            pool.set_constant(entry, bytes.rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)));
        }

        let launch = Launch::new(code, pool, &parameters, shape, &self.memory, &self.textures, self.settings);
        let finished = run::grid(&launch, &mut self.checker, &mut self.random);
        if self.settings.profile {
            profile::record_launch(&mut self.profiles, code, &finished.counts);
        }
        Some(finished.outcome)
    }

    /// One for each kernel that has run, if [`Settings::profile`] is set.
    pub fn profiles(&self) -> &[KernelProfile] {
        &self.profiles
    }
}
