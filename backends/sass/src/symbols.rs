//! Where variables and functions live.

use rustc_hash::FxHashMap;
use warpc_ir::{Diagnostic, FuncId, GlobalId, Module, Op, SYSTEM_CALLS, Space, Symbol};
use warpc_sass_isa::cubin::{Pointer, Storage, Variable};
use warpc_sass_isa::{Arch, INSTRUCTION_BYTES};

use crate::target;

/// What holds for every kernel of a module.
#[derive(Default)]
pub struct Symbols {
    pub arch: Arch,
    /// The defined functions that some kernel can reach.
    pub functions: Vec<FuncId>,
    /// The functions whose address is taken. A kernel that makes indirect calls starts with a branch to each.
    pub pointed_to: Vec<FuncId>,
    /// The contents of the address bank.
    pub addresses: Vec<Symbol>,
    /// For a constant variable its offset, for a function its address, and otherwise its offset in the address bank.
    places: FxHashMap<Symbol, u32>,
    pub constant_bytes: u32,
}

impl Symbols {
    pub fn new(module: &Module, arch: Arch) -> Result<Symbols, Diagnostic> {
        let mut symbols = Symbols { arch, ..Symbols::default() };
        for (id, global) in module.globals.iter().filter(|(_, global)| global.space == Space::Const) {
            let offset = u64::from(symbols.constant_bytes).next_multiple_of(global.align.max(4));
            if offset.saturating_add(global.size) > target::BANK_BYTES {
                return Err(module.error_at(global.loc, "the `__constant__` variables need more than 64 KiB"));
            }
            symbols.places.insert(Symbol::Global(id), offset as u32);
            symbols.constant_bytes = (offset + global.size) as u32;
        }
        let kernels = module.kernels().map(|(id, _)| Symbol::Function(id));
        for symbol in module.reachable(kernels.chain(module.globals.keys().map(Symbol::Global))) {
            match symbol {
                Symbol::Function(id) if module.functions[id].is_defined() => symbols.scan(module, id)?,
                Symbol::Function(_) => {}
                Symbol::Global(id) => {
                    let global = &module.globals[id];
                    for relocation in &global.relocations {
                        symbols
                            .take_address(module, relocation.target)
                            .map_err(|text| module.error_at(global.loc, text))?;
                    }
                }
            }
        }
        Ok(symbols)
    }

    fn scan(&mut self, module: &Module, id: FuncId) -> Result<(), Diagnostic> {
        self.functions.push(id);
        let function = &module.functions[id];
        for inst in function.all_insts().map(|inst| &function[inst]) {
            let outcome = match inst.op {
                Op::Call(callee) if module.functions[callee].is_defined() => Ok(()),
                Op::Call(callee) if SYSTEM_CALLS.contains(&module.functions[callee].name.as_str()) => {
                    self.add_to_bank(Symbol::Function(callee))
                }
                Op::Call(callee) | Op::FuncAddr(callee) => self.take_address(module, Symbol::Function(callee)),
                Op::GlobalAddr(variable) if module.globals[variable].space != Space::Shared => {
                    let symbol = Symbol::Global(variable);
                    self.take_address(module, symbol).and_then(|()| self.add_to_bank(symbol))
                }
                _ => Ok(()),
            };
            outcome.map_err(|text| module.error_at(inst.loc.or(function.loc), text))?;
        }
        Ok(())
    }

    fn add_to_bank(&mut self, symbol: Symbol) -> Result<(), String> {
        if !self.places.contains_key(&symbol) {
            self.places.insert(symbol, 8 * self.addresses.len() as u32);
            self.addresses.push(symbol);
        }
        let fits = 8 * self.addresses.len() as u64 <= target::BANK_BYTES;
        if fits { Ok(()) } else { Err("a cubin can refer to at most 8192 variables and strings".to_owned()) }
    }

    fn take_address(&mut self, module: &Module, symbol: Symbol) -> Result<(), String> {
        let name = module.name_of(symbol);
        match symbol {
            Symbol::Global(id) if module.globals[id].space == Space::Shared => {
                Err(format!("the address of the shared variable `{name}` is not a constant"))
            }
            Symbol::Global(id) if module.globals[id].defined => Ok(()),
            Symbol::Function(id) if module.functions[id].is_kernel => {
                Err(format!("machine code cannot take the address of the kernel `{name}`"))
            }
            Symbol::Function(id) if module.functions[id].is_defined() => {
                if !self.places.contains_key(&symbol) {
                    self.pointed_to.push(id);
                    self.places.insert(symbol, self.pointed_to.len() as u32 * INSTRUCTION_BYTES);
                }
                Ok(())
            }
            _ => Err(format!("`{name}` is used in device code but never defined")),
        }
    }

    pub fn place(&self, symbol: Symbol) -> u32 {
        self.places[&symbol]
    }

    /// The variables of global and constant memory, as the cubin holds them.
    pub fn variables(&self, module: &Module) -> Vec<Variable> {
        let mut variables = Vec::new();
        for (id, global) in module.globals.iter().filter(|(_, global)| global.defined && global.space != Space::Shared)
        {
            let storage = match global.space {
                Space::Const => Storage::Constant(self.place(Symbol::Global(id))),
                _ if global.managed => Storage::Managed,
                _ => Storage::Global,
            };
            let (mut contents, mut pointers) = (global.data.clone(), Vec::new());
            for relocation in &global.relocations {
                let (offset, addend) = (relocation.offset, relocation.addend);
                if let Symbol::Global(target) = relocation.target {
                    pointers.push(Pointer { offset, symbol: module.globals[target].name.clone(), addend });
                    continue;
                }
                let address = i64::from(self.place(relocation.target)).wrapping_add(addend);
                contents.resize(contents.len().max(offset as usize + 8), 0);
                contents[offset as usize..][..8].copy_from_slice(&address.to_le_bytes());
            }
            let (name, size, align) = (global.name.clone(), global.size.max(1), global.align as u32);
            variables.push(Variable { name, storage, size, align, contents, pointers });
        }
        variables
    }
}

/// What one kernel's code and shared memory hold.
pub struct KernelContents {
    /// The kernel, then every function that it may call.
    pub functions: Vec<FuncId>,
    pub calls_indirectly: bool,
    pub shared_addresses: FxHashMap<GlobalId, u32>,
    /// With the part that the system reserves, or zero if the kernel uses none.
    pub shared_bytes: u32,
}

impl KernelContents {
    pub fn new(module: &Module, symbols: &Symbols, kernel: FuncId) -> Result<KernelContents, Diagnostic> {
        let mut reached = module.reachable([Symbol::Function(kernel)]);
        let defined = |reached: &[Symbol]| -> Vec<FuncId> {
            let function = |symbol: &Symbol| if let Symbol::Function(id) = *symbol { Some(id) } else { None };
            reached.iter().filter_map(function).filter(|&id| module.functions[id].is_defined()).collect()
        };
        let calls_indirectly = defined(&reached)
            .into_iter()
            .map(|id| &module.functions[id])
            .any(|function| function.all_insts().any(|inst| function[inst].op == Op::CallIndirect));
        if calls_indirectly {
            reached = module.reachable([kernel].iter().chain(&symbols.pointed_to).copied().map(Symbol::Function));
        }
        let variable = |symbol: &Symbol| if let Symbol::Global(id) = *symbol { Some(id) } else { None };
        let mut shared: Vec<GlobalId> = reached.iter().filter_map(variable).collect();
        shared.retain(|&id| module.globals[id].space == Space::Shared);
        shared.sort_by_key(|&id| (module.globals[id].is_dynamic_shared(), id));

        let dynamic = shared.iter().map(|&id| &module.globals[id]).filter(|global| global.is_dynamic_shared());
        let dynamic_align = dynamic.fold(16, |align, global| global.align.max(align));
        let reserved = u64::from(symbols.arch.first_shared_address());
        let (mut end, mut shared_addresses) = (reserved, FxHashMap::default());
        for &id in &shared {
            let global = &module.globals[id];
            let (align, size) =
                if global.is_dynamic_shared() { (dynamic_align, 0) } else { (global.align, global.size) };
            let address = end.next_multiple_of(align);
            end = address.saturating_add(size);
            if end - reserved > target::MAX_STATIC_SHARED_BYTES {
                let (name, loc) = (&module.functions[kernel].name, global.loc.or(module.functions[kernel].loc));
                return Err(module.error_at(loc, format!("`{name}` uses more than 48 KiB of static shared memory")));
            }
            shared_addresses.insert(id, address as u32);
        }
        let shared_bytes = if shared.is_empty() { 0 } else { end as u32 };
        Ok(KernelContents { functions: defined(&reached), calls_indirectly, shared_addresses, shared_bytes })
    }
}
