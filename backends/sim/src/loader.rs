//! Puts a module's variables in device memory, and keeps its code until a kernel is asked for.

use rustc_hash::FxHashMap;
use warpc_ir::{Diagnostic, Module, Space, Symbol};
use warpc_sass_isa::cubin::{ADDRESS_BANK, Cubin, Storage, VARIABLE_BANK};

use crate::code::{self, Code, Placement, function_address};
use crate::sass::{self, Bank, Banks};
use crate::{Device, Settings, VariableInfo};

enum Contents {
    Ir(Module, Placement),
    /// With the banks that each kernel sees.
    Machine(Cubin, Vec<Banks>),
}

pub struct Loaded {
    contents: Contents,
    pub variables: FxHashMap<String, VariableInfo>,
    pub allocations: Vec<u64>,
    pub constant_bytes: u64,
}

impl Loaded {
    pub fn from_ir(device: &mut Device, module: Module) -> Result<Loaded, Diagnostic> {
        let (mut placement, mut variables) = (Placement::default(), FxHashMap::default());
        let mut constants = Vec::new();
        for (id, global) in module.globals.iter().filter(|(_, it)| it.defined && it.space != Space::Shared) {
            let placed = device.place(&global.name, global.size, global.managed, &global.data);
            let address = placed.map_err(|error| error.at(&module.files, global.loc))?;
            let variable = VariableInfo { address, size: global.size, is_managed: global.managed };
            placement.addresses[id] = address;
            variables.insert(global.name.clone(), variable);
            constants.extend((global.space == Space::Const).then_some(variable));
        }
        // Constant addresses have 32 bits, so the variables must not lie too far apart.
        placement.constant_base = constants.iter().map(|it| it.address - (64 << 10)).min().unwrap_or(0);
        if constants.iter().any(|it| it.address - placement.constant_base > i32::MAX as u64) {
            return Err(Diagnostic::error("the simulator has no room for this module's constant memory"));
        }
        for (id, global) in &module.globals {
            for relocation in &global.relocations {
                let target = match relocation.target {
                    Symbol::Function(function) => function_address(function),
                    Symbol::Global(variable) => placement.addresses[variable],
                };
                let bytes = target.wrapping_add_signed(relocation.addend).to_le_bytes();
                device.write(placement.addresses[id] + relocation.offset, &bytes);
            }
        }
        Ok(Loaded {
            contents: Contents::Ir(module, placement),
            allocations: variables.values().map(|variable| variable.address).collect(),
            variables,
            constant_bytes: constants.iter().map(|it| it.size).sum(),
        })
    }

    pub fn from_cubin(device: &mut Device, bytes: &[u8]) -> Result<Loaded, Diagnostic> {
        const BANK_BYTES: u64 = 64 << 10;
        let cubin = Cubin::read(bytes).map_err(Diagnostic::error)?;
        let constant_base = device.place("constant memory", BANK_BYTES, false, &[])?;
        let (mut allocations, mut variables, mut constant_bytes) = (vec![constant_base], FxHashMap::default(), 0);
        for variable in &cubin.variables {
            let is_managed = variable.storage == Storage::Managed;
            let address = if let Storage::Constant(offset) = variable.storage {
                constant_bytes = variable.size.saturating_add(constant_bytes);
                device.write(constant_base + u64::from(offset), &variable.contents);
                constant_base + u64::from(offset)
            } else {
                let address = device.place(&variable.name, variable.size, is_managed, &variable.contents)?;
                allocations.push(address);
                address
            };
            variables.insert(variable.name.clone(), VariableInfo { address, size: variable.size, is_managed });
        }
        let address_of = |name: &str| {
            let found = variables.get(name).map(|variable| variable.address).or_else(|| sass::system_address(name));
            found.ok_or_else(|| Diagnostic::error(format!("the machine code refers to `{name}`, which is not defined")))
        };
        for variable in &cubin.variables {
            for pointer in &variable.pointers {
                let bytes = address_of(&pointer.symbol)?.wrapping_add_signed(pointer.addend).to_le_bytes();
                device.write(address_of(&variable.name)?.wrapping_add(pointer.offset), &bytes);
            }
        }

        let addresses: Vec<u64> = cubin.addresses.iter().map(|name| address_of(name)).collect::<Result<_, _>>()?;
        let mut fixed_bank = |contents: Vec<u8>| -> Result<Bank, Diagnostic> {
            let address = device.place("a constant bank", contents.len() as u64, false, &contents)?;
            allocations.push(address);
            Ok(Bank { address, contents: Some(contents) })
        };
        let common = Banks::from_iter([
            (VARIABLE_BANK, Bank { address: constant_base, contents: None }),
            (ADDRESS_BANK, fixed_bank(addresses.into_iter().flat_map(u64::to_le_bytes).collect())?),
        ]);
        let mut banks = vec![common; cubin.kernels.len()];
        for (kernel, banks) in cubin.kernels.iter().zip(&mut banks) {
            for (number, contents) in &kernel.banks {
                banks.insert(*number, fixed_bank(contents.clone())?);
            }
        }
        Ok(Loaded { contents: Contents::Machine(cubin, banks), variables, allocations, constant_bytes })
    }

    /// A kernel's code, and the most threads that it allows a block.
    pub fn decode(&self, symbol: &str, settings: &Settings) -> Result<Option<(Code, Option<u32>)>, Diagnostic> {
        let threads = |shape: [u32; 3]| shape.into_iter().fold(1, u32::saturating_mul);
        match &self.contents {
            Contents::Ir(module, placement) => {
                let Some((id, kernel)) = module.kernels().find(|(_, it)| it.name == symbol) else { return Ok(None) };
                let bound = kernel.bounds.max_threads.or(kernel.bounds.required_threads.map(threads));
                Ok(Some((code::decode(module, id, placement, settings)?, bound)))
            }
            Contents::Machine(cubin, banks) => {
                let mut kernels = cubin.kernels.iter().zip(banks);
                let Some((kernel, banks)) = kernels.find(|(it, _)| it.name == symbol) else { return Ok(None) };
                let code =
                    sass::decode(cubin, kernel, banks, (settings.source_name)(symbol)).map_err(Diagnostic::error)?;
                Ok(Some((code, kernel.max_threads.or(kernel.required_threads).map(threads))))
            }
        }
    }
}
