//! Modules: the functions and variables of one compilation.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use crate::{Diagnostic, Function, Loc, Op, Space};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FuncId(u32);
entity_impl!(FuncId, "func");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GlobalId(u32);
entity_impl!(GlobalId, "global");

/// The functions that the device itself provides, which a module may call without defining them.
pub const SYSTEM_CALLS: [&str; 4] = ["vprintf", "__assertfail", "malloc", "free"];

/// Functions and variables share one namespace, in which names are unique.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// The source files that a [`Loc`] refers to.
    pub files: Vec<String>,
    pub globals: PrimaryMap<GlobalId, Global>,
    pub functions: PrimaryMap<FuncId, Function>,
}

spelled! {
    /// Who may refer to a function or variable.
    pub enum Linkage {
        /// Only this module, so it goes when unused. Kernels always stay.
        Internal = "internal",
        /// Other modules and the host.
        External = "external",
        /// Likewise, and other modules may hold an equivalent definition.
        Weak = "weak",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Symbol {
    Function(FuncId),
    Global(GlobalId),
}

/// Eight bytes of a variable that hold a symbol's generic address plus `addend`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub offset: u64,
    pub target: Symbol,
    pub addend: i64,
}

/// A variable in global, shared or constant memory.
#[derive(Clone, Debug)]
pub struct Global {
    pub name: String,
    pub space: Space,
    pub size: u64,
    pub align: u64,
    pub linkage: Linkage,
    /// False if another module defines it. In the shared space, that means the launch's dynamic shared memory.
    pub defined: bool,
    /// The first bytes; the rest are zero. Shared variables have none, and start with arbitrary contents.
    pub data: Vec<u8>,
    pub relocations: Vec<Relocation>,
    /// Neither device nor host ever writes it, so loads of it may be folded.
    pub read_only: bool,
    pub managed: bool,
    pub loc: Loc,
}

impl Global {
    /// An internal, writable definition full of zeros.
    pub fn new(name: impl Into<String>, space: Space, size: u64, align: u64) -> Global {
        Global {
            name: name.into(),
            space,
            size,
            align,
            linkage: Linkage::Internal,
            defined: true,
            data: Vec::new(),
            relocations: Vec::new(),
            read_only: false,
            managed: false,
            loc: Loc::NONE,
        }
    }

    /// All such variables start at one address.
    pub fn is_dynamic_shared(&self) -> bool {
        self.space == Space::Shared && !self.defined
    }
}

impl Op {
    /// The function or variable that the operation names.
    pub fn symbol(self) -> Option<Symbol> {
        match self {
            Op::Call(id) | Op::FuncAddr(id) => Some(Symbol::Function(id)),
            Op::GlobalAddr(id) => Some(Symbol::Global(id)),
            _ => None,
        }
    }
}

/// New numbers for the symbols of a module.
#[derive(Default)]
pub(crate) struct Renumbering {
    pub functions: SecondaryMap<FuncId, Option<FuncId>>,
    pub globals: SecondaryMap<GlobalId, Option<GlobalId>>,
}

impl Renumbering {
    pub fn apply_to_function(&self, function: &mut Function) {
        for inst in function.insts.values_mut() {
            match &mut inst.op {
                Op::Call(id) | Op::FuncAddr(id) => *id = self.functions[*id].unwrap_or(*id),
                Op::GlobalAddr(id) => *id = self.globals[*id].unwrap_or(*id),
                _ => {}
            }
        }
    }

    pub fn apply_to_global(&self, global: &mut Global) {
        for relocation in &mut global.relocations {
            match &mut relocation.target {
                Symbol::Function(id) => *id = self.functions[*id].unwrap_or(*id),
                Symbol::Global(id) => *id = self.globals[*id].unwrap_or(*id),
            }
        }
    }
}

impl Module {
    pub fn function_named(&self, name: &str) -> Option<FuncId> {
        self.functions.iter().find(|(_, function)| function.name == name).map(|(id, _)| id)
    }

    pub fn global_named(&self, name: &str) -> Option<GlobalId> {
        self.globals.iter().find(|(_, global)| global.name == name).map(|(id, _)| id)
    }

    pub fn kernels(&self) -> impl Iterator<Item = (FuncId, &Function)> {
        self.functions.iter().filter(|(_, function)| function.is_kernel && function.is_defined())
    }

    pub fn name_of(&self, symbol: Symbol) -> &str {
        match symbol {
            Symbol::Function(id) => &self.functions[id].name,
            Symbol::Global(id) => &self.globals[id].name,
        }
    }

    /// The number for [`Loc::file`], adding the file if it is new.
    pub fn file_index(&mut self, name: &str) -> u16 {
        let index = self.files.iter().position(|file| file == name).unwrap_or_else(|| {
            self.files.push(name.to_owned());
            self.files.len() - 1
        });
        index as u16
    }

    pub fn error_at(&self, loc: Loc, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(message).at(&self.files, loc)
    }

    /// The `roots` and everything that their code and data refer to, in the order found.
    pub fn reachable(&self, roots: impl IntoIterator<Item = Symbol>) -> Vec<Symbol> {
        let mut seen = rustc_hash::FxHashSet::default();
        let mut found: Vec<Symbol> = roots.into_iter().filter(|&root| seen.insert(root)).collect();
        let mut next = 0;
        while let Some(&symbol) = found.get(next) {
            next += 1;
            match symbol {
                Symbol::Function(id) => {
                    let function = &self.functions[id];
                    let named = function.all_insts().filter_map(|inst| function[inst].op.symbol());
                    found.extend(named.filter(|&symbol| seen.insert(symbol)));
                }
                Symbol::Global(id) => {
                    let named = self.globals[id].relocations.iter().map(|relocation| relocation.target);
                    found.extend(named.filter(|&symbol| seen.insert(symbol)));
                }
            }
        }
        found
    }

    /// Removes what no kernel or visible definition refers to, and renumbers the rest.
    pub fn remove_unused(&mut self) {
        let functions = self.functions.iter().filter(|(_, function)| {
            function.is_defined() && (function.is_kernel || function.linkage != Linkage::Internal)
        });
        let globals = self.globals.iter().filter(|(_, global)| global.defined && global.linkage != Linkage::Internal);
        let roots = functions.map(|(id, _)| Symbol::Function(id)).chain(globals.map(|(id, _)| Symbol::Global(id)));
        let used: rustc_hash::FxHashSet<Symbol> = self.reachable(roots).into_iter().collect();
        if used.len() == self.functions.len() + self.globals.len() {
            return;
        }

        let mut renumbering = Renumbering::default();
        for (id, function) in std::mem::take(&mut self.functions) {
            if used.contains(&Symbol::Function(id)) {
                renumbering.functions[id] = Some(self.functions.push(function));
            }
        }
        for (id, global) in std::mem::take(&mut self.globals) {
            if used.contains(&Symbol::Global(id)) {
                renumbering.globals[id] = Some(self.globals.push(global));
            }
        }
        self.functions.values_mut().for_each(|function| renumbering.apply_to_function(function));
        self.globals.values_mut().for_each(|global| renumbering.apply_to_global(global));
    }
}
