//! The simulated device: its memory, modules and launches.

use std::io;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use warpc_ir::{Diagnostic, FuncId, Global, Module, ParamKind, Space, Symbol};

use crate::check::Checker;
use crate::code::{Code, Placement, decode, function_address};
use crate::memory::Memory;
use crate::random::Random;
use crate::run::{self, Launch};
use crate::{AddressSpace, Failure, Finding, KernelProfile, MemoryKind, Texture};

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub check: bool,
    pub profile: bool,
    /// Picks a schedule at random. Without one, blocks, warps and lanes go in order.
    pub seed: Option<u64>,
    /// Turns a symbol into the name to show.
    pub source_name: fn(&str) -> String,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings { check: false, profile: false, seed: None, source_name: str::to_owned }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ModuleId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KernelId(pub usize);

#[derive(Clone, Debug)]
pub struct KernelInfo {
    pub id: KernelId,
    pub max_threads: u32,
    pub static_shared_bytes: u64,
    pub constant_bytes: u64,
    pub local_bytes: u64,
    pub parameter_bytes: Vec<u32>,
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

struct Loaded {
    module: Module,
    placement: Placement,
}

struct Kernel {
    module: ModuleId,
    function: FuncId,
    code: Arc<Code>,
}

pub struct Device {
    settings: Settings,
    memory: Memory,
    checker: Option<Checker>,
    random: Option<Random>,
    modules: Vec<Option<Loaded>>,
    kernels: Vec<Option<Kernel>>,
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
            modules: Vec::new(),
            kernels: Vec::new(),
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
        self.modules.fill_with(|| None);
        self.kernels.fill_with(|| None);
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

    /// Takes a module in which the optimiser has expanded what back ends do not take.
    pub fn load(&mut self, module: Module) -> Result<ModuleId, Diagnostic> {
        let mut placement = Placement::default();
        for (id, global) in module.globals.iter().filter(|(_, it)| it.defined && it.space != Space::Shared) {
            let address =
                self.place(global).ok_or_else(|| module.error_at(global.loc, "this does not fit in memory"))?;
            placement.addresses[id] = address;
        }
        // Constant addresses have 32 bits, so the variables must not lie too far apart.
        let constants = module.globals.iter().filter(|(_, it)| it.defined && it.space == Space::Const);
        let addresses: Vec<u64> = constants.map(|(id, _)| placement.addresses[id]).collect();
        placement.constant_base = addresses.iter().min().map_or(0, |lowest| lowest - (64 << 10));
        if addresses.iter().max().is_some_and(|highest| highest - placement.constant_base > i32::MAX as u64) {
            return Err(Diagnostic::error("the simulator has no room for this module's constant memory"));
        }
        for (id, global) in &module.globals {
            for relocation in &global.relocations {
                let target = match relocation.target {
                    Symbol::Function(function) => function_address(function),
                    Symbol::Global(variable) => placement.addresses[variable],
                };
                let bytes = target.wrapping_add_signed(relocation.addend).to_le_bytes();
                self.write(placement.addresses[id] + relocation.offset, &bytes);
            }
        }
        self.modules.push(Some(Loaded { module, placement }));
        Ok(ModuleId(self.modules.len() - 1))
    }

    fn place(&mut self, global: &Global) -> Option<u64> {
        let kind = if global.managed { MemoryKind::Managed } else { MemoryKind::Device };
        let address = self.memory.allocate(global.size, kind, Some((self.settings.source_name)(&global.name)))?;
        // Writing zeros over zeros would give a large array pages that it may never use.
        let bytes = self.bytes(address, global.size)?;
        bytes.chunks_mut(4096).filter(|chunk| chunk.iter().any(|&byte| byte != 0)).for_each(|chunk| chunk.fill(0));
        bytes[..global.data.len()].copy_from_slice(&global.data);
        self.note_written(address, global.size);
        Some(address)
    }

    pub fn unload(&mut self, module: ModuleId) {
        let Some(loaded) = self.modules.get_mut(module.0).and_then(Option::take) else { return };
        for &address in loaded.placement.addresses.values() {
            self.free(address);
        }
        for kernel in &mut self.kernels {
            kernel.take_if(|kernel| kernel.module == module);
        }
    }

    pub fn variable(&self, module: ModuleId, symbol: &str) -> Option<VariableInfo> {
        let loaded = self.modules.get(module.0)?.as_ref()?;
        let id = loaded.module.global_named(symbol)?;
        let (global, address) = (&loaded.module.globals[id], loaded.placement.addresses[id]);
        (address != 0).then_some(VariableInfo { address, size: global.size, is_managed: global.managed })
    }

    /// Decodes a kernel, if the module has one of this symbol.
    pub fn kernel(&mut self, module: ModuleId, symbol: &str) -> Result<Option<KernelInfo>, Diagnostic> {
        let Some(Some(loaded)) = self.modules.get(module.0) else { return Ok(None) };
        let Some((function, kernel)) = loaded.module.kernels().find(|(_, it)| it.name == symbol) else {
            return Ok(None);
        };
        let known = self.kernels.iter().enumerate().find_map(|(index, entry)| {
            let entry = entry.as_ref().filter(|entry| (entry.module, entry.function) == (module, function))?;
            Some((index, entry.code.clone()))
        });
        let (index, code) = match known {
            Some(known) => known,
            None => {
                let code = Arc::new(decode(&loaded.module, function, &loaded.placement, &self.settings)?);
                self.kernels.push(Some(Kernel { module, function, code: code.clone() }));
                (self.kernels.len() - 1, code)
            }
        };
        let bounds = kernel.bounds;
        let bound = bounds.max_threads.or(bounds.required_threads.map(|shape| shape.iter().product()));
        let constants = loaded.module.globals.values().filter(|global| global.space == Space::Const);
        Ok(Some(KernelInfo {
            id: KernelId(index),
            max_threads: bound.unwrap_or(u32::MAX).min(1024),
            static_shared_bytes: code.static_shared_bytes,
            constant_bytes: constants.map(|global| global.size).sum(),
            local_bytes: code.functions[0].slots.offset_end.into(),
            parameter_bytes: kernel.params.iter().map(|param| param.layout().0).collect(),
        }))
    }

    /// Runs a kernel to its end. `arguments` holds the parameters one after another, with no padding. There is no
    /// outcome if the kernel is unknown or the arguments have the wrong size.
    pub fn launch(&mut self, kernel: KernelId, shape: Shape, mut arguments: &[u8]) -> Option<Outcome> {
        let Kernel { module, function, code } = self.kernels.get(kernel.0)?.as_ref()?;
        let function = &self.modules[module.0].as_ref()?.module.functions[*function];
        let (offsets, size) = function.param_offsets();
        let mut parameters = vec![0; size as usize];
        let mut pool = code.pool.clone();
        for ((param, offset), &entry) in function.params.iter().zip(offsets).zip(&code.functions[0].params) {
            let value = arguments.split_off(..param.layout().0 as usize)?;
            parameters[offset as usize..][..value.len()].copy_from_slice(value);
            let bits = match param.kind {
                ParamKind::Bytes { .. } => offset.into(),
                _ => value.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)),
            };
            pool.set_constant(entry, bits);
        }
        if !arguments.is_empty() {
            return None;
        }

        let launch = Launch::new(code, pool, &parameters, shape, &self.memory, &self.textures, self.settings);
        let finished = run::grid(&launch, &mut self.checker, &mut self.random);
        if self.settings.profile {
            let known = self.profiles.iter().position(|profile| profile.name == code.name);
            let index = known.unwrap_or(self.profiles.len());
            self.profiles
                .extend(known.is_none().then(|| KernelProfile { name: code.name.clone(), ..Default::default() }));
            let profile = &mut self.profiles[index];
            profile.launches += 1;
            for (instruction, counts) in code.instructions.iter().zip(&finished.counts) {
                let file = code.files.get(usize::from(instruction.loc.file));
                if let Some(file) = file.filter(|_| counts.instructions > 0 && !instruction.loc.is_none()) {
                    profile.lines.entry((file.clone(), instruction.loc.line)).or_default().add(counts);
                }
            }
        }
        Some(finished.outcome)
    }

    /// One for each kernel that has run, if [`Settings::profile`] is set.
    pub fn profiles(&self) -> &[KernelProfile] {
        &self.profiles
    }
}
