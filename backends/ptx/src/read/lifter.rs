//! The state of lifting one function: its scopes, labels and registers.

use rustc_hash::FxHashMap;
use warpc_ir::*;

use super::Result;
use super::declare::Storage;
use super::modifiers::PtxType;
use crate::syntax::{Declaration, Declarator, Item, ItemKind};
use crate::{Requirement, Version, forms};

/// The most that one variable in local memory may take.
const MAX_FRAME: u64 = 512 << 10;

/// What all functions of a module share.
pub struct Unit {
    pub module: Module,
    pub symbols: FxHashMap<String, Symbol>,
    /// The declared version and target.
    pub available: Requirement,
    /// What each mnemonic seen so far needs.
    requirements: FxHashMap<String, Requirement>,
}

impl Unit {
    /// Allows every instruction, until `available` is set.
    pub fn new(module: Module) -> Unit {
        let functions = module.functions.iter().map(|(id, function)| (function.name.clone(), Symbol::Function(id)));
        let globals = module.globals.iter().map(|(id, global)| (global.name.clone(), Symbol::Global(id)));
        let symbols = functions.chain(globals).collect();
        let available = Requirement { version: Version::NEWEST, target: u16::MAX };
        Unit { module, symbols, available, requirements: FxHashMap::default() }
    }

    pub fn initialize(&mut self, id: GlobalId, storage: Storage, declarator: &Declarator) -> Result {
        let mut global = self.module.globals[id].clone();
        let find = |name: &str, generic: bool| match self.symbols.get(name) {
            Some(&Symbol::Global(id)) if !generic && self.module.globals[id].space != Space::Global => {
                Err(format!("in an initialiser, only the generic address of `{name}` is implemented"))
            }
            Some(&symbol) => Ok(symbol),
            None => Err(format!("`{name}` is not declared")),
        };
        storage.initialize(&mut global, declarator, &find)?;
        self.module.globals[id] = global;
        Ok(())
    }

    pub fn check_version(&mut self, mnemonic: &str) -> Result {
        let requirement = match self.requirements.get(mnemonic) {
            Some(&known) => known,
            None => {
                let found = forms::requirement(mnemonic);
                self.requirements.insert(mnemonic.to_owned(), found);
                found
            }
        };
        requirement.check(mnemonic, self.available)
    }
}

#[derive(Clone, Copy)]
pub struct Register {
    pub variable: Variable,
    pub ty: PtxType,
}

/// What a name stands for.
#[derive(Clone)]
pub enum Binding {
    Register(Register),
    Vector(Vec<Register>),
    Local(Slot),
    /// A parameter or result of a device function or call, with the types of the values in which it travels.
    Param(Slot, Vec<Type>),
    KernelParam(usize),
    Symbol(Symbol),
    Label(Block),
    Targets(Vec<String>),
}

#[derive(Default)]
struct Scope {
    names: FxHashMap<String, Binding>,
    /// Declarations such as `%r<9>`, whose registers are made when first named.
    ranges: FxHashMap<String, (i64, PtxType)>,
}

/// Where the carry flag is kept: in a variable for a whole PTX function, and in a slot for `asm` statements.
pub enum Carry {
    Variable(Variable),
    Slot(Slot),
}

/// What lasts from one `asm` statement of a function to the next.
pub struct State {
    scopes: Vec<Scope>,
    pub is_inline: bool,
    /// The `asm` statement's loads must really happen.
    pub is_volatile: bool,
    /// The `asm` statement's constant operands, which its text now holds as numbers.
    pub pasted: Vec<i64>,
    pub carry: Option<Carry>,
    /// What `ret` returns.
    pub results: Vec<Binding>,
}

impl State {
    pub fn new(is_inline: bool) -> State {
        State {
            scopes: vec![Scope::default()],
            is_inline,
            is_volatile: false,
            pasted: Vec::new(),
            carry: None,
            results: Vec::new(),
        }
    }
}

pub struct Lifter<'l, 'f> {
    pub b: &'l mut Builder<'f>,
    pub unit: &'l mut Unit,
    pub state: &'l mut State,
    /// While set, a register keeps its old value where this is false.
    pub guard: Option<Value>,
}

/// The labels of each scope, under the index of its opening brace.
pub type Labels<'a> = FxHashMap<Option<usize>, Vec<&'a str>>;

impl<'l, 'f> Lifter<'l, 'f> {
    pub fn new(b: &'l mut Builder<'f>, unit: &'l mut Unit, state: &'l mut State) -> Lifter<'l, 'f> {
        Lifter { b, unit, state, guard: None }
    }

    fn scope(&mut self) -> &mut Scope {
        let last = self.state.scopes.len() - 1;
        &mut self.state.scopes[last]
    }

    pub fn bind(&mut self, name: &str, binding: Binding) -> Result {
        let shadowed = self.scope().names.insert(name.to_owned(), binding);
        // Inlining or unrolling would repeat an `asm` statement anyway, so a repeated name is harmless there.
        if shadowed.is_some() && !self.state.is_inline { Err(format!("`{name}` is declared twice")) } else { Ok(()) }
    }

    /// Binds an operand of an `asm` statement, outside every scope that the statement may open or close.
    pub fn bind_outermost(&mut self, name: String, binding: Binding) {
        self.state.scopes[0].names.insert(name, binding);
    }

    pub fn new_register(&mut self, ty: PtxType) -> Register {
        Register { variable: self.b.declare(ty.ty), ty }
    }

    pub fn lookup(&self, name: &str) -> Result<Binding> {
        let scoped = self.state.scopes.iter().rev().find_map(|scope| scope.names.get(name)).cloned();
        let symbol = || self.unit.symbols.get(name).copied().map(Binding::Symbol);
        scoped.or_else(symbol).ok_or_else(|| format!("`{name}` is not declared"))
    }

    /// Like [`lookup`](Lifter::lookup), but it also finds the registers of a range and the elements of a vector.
    pub fn resolve(&mut self, name: &str) -> Result<Binding> {
        if let Some((vector, element)) = name.split_once('.')
            && let Ok(Binding::Vector(registers)) = self.lookup(vector)
        {
            let index = ["x", "y", "z", "w", "r", "g", "b", "a"].iter().position(|&known| known == element);
            let register = index.and_then(|index| registers.get(index % 4));
            return register.map(|&register| Binding::Register(register)).ok_or_else(|| format!("no element `{name}`"));
        }
        let prefix = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let number: Option<i64> = name[prefix.len()..].parse().ok();
        for depth in (0..self.state.scopes.len()).rev() {
            let scope = &self.state.scopes[depth];
            if let Some(binding) = scope.names.get(name) {
                return Ok(binding.clone());
            }
            if let Some(&(_, ty)) = scope.ranges.get(prefix).filter(|(count, _)| number.is_some_and(|n| n < *count)) {
                let binding = Binding::Register(self.new_register(ty));
                self.state.scopes[depth].names.insert(name.to_owned(), binding.clone());
                return Ok(binding);
            }
        }
        self.lookup(name)
    }

    pub fn declare(&mut self, declaration: &Declaration) -> Result {
        let storage = Storage::of(declaration)?;
        for declarator in &declaration.declarators {
            let name = declarator.name;
            let binding = match (storage.space, declarator.count) {
                (None, _) if !declarator.dimensions.is_empty() => return Err("registers form no arrays".to_owned()),
                (None, Some(count)) if storage.lanes == 1 => {
                    self.scope().ranges.insert(name.to_owned(), (count, storage.ty));
                    continue;
                }
                (_, Some(_)) => return Err("`<N>` is implemented only for scalar registers".to_owned()),
                (None, _) if storage.lanes == 1 => Binding::Register(self.new_register(storage.ty)),
                (None, _) => Binding::Vector((0..storage.lanes).map(|_| self.new_register(storage.ty)).collect()),
                (Some(Space::Local), _) => Binding::Local(self.declare_slot(storage, declarator)?),
                (Some(Space::Param), _) => {
                    Binding::Param(self.declare_slot(storage, declarator)?, storage.pieces(declarator)?)
                }
                (Some(space), _) => Binding::Symbol(self.declare_static(storage, space, declarator)?),
            };
            self.bind(name, binding)?;
        }
        Ok(())
    }

    fn declare_slot(&mut self, storage: Storage, declarator: &Declarator) -> Result<Slot> {
        let name = declarator.name;
        let size = storage.size(declarator)?;
        if size > MAX_FRAME {
            return Err(format!("`{name}` exceeds the limit of {MAX_FRAME} bytes of local memory"));
        }
        Ok(self.b.function.new_slot(size, storage.align, name))
    }

    /// A variable of the module that only this function can name.
    fn declare_static(&mut self, storage: Storage, space: Space, declarator: &Declarator) -> Result<Symbol> {
        let mut global = Global { loc: self.b.loc, linkage: Linkage::Internal, ..storage.global(space, declarator)? };
        if self.unit.symbols.contains_key(declarator.name) {
            global.name = format!("{}${}", declarator.name, self.unit.module.globals.len());
        }
        let unique = global.name.clone();
        let id = self.unit.module.globals.push(global);
        self.unit.symbols.insert(unique, Symbol::Global(id));
        self.unit.initialize(id, storage, declarator)?;
        Ok(Symbol::Global(id))
    }

    /// A label may be used above its own line, so those of a scope are declared when it opens.
    pub fn find_labels<'a>(items: &[Item<'a>]) -> Labels<'a> {
        let mut labels = Labels::default();
        let mut open = Vec::new();
        for (index, item) in items.iter().enumerate() {
            match item.kind {
                ItemKind::Open => open.push(index),
                ItemKind::Close => _ = open.pop(),
                ItemKind::Label(name) => labels.entry(open.last().copied()).or_default().push(name),
                _ => {}
            }
        }
        labels
    }

    pub fn declare_labels(&mut self, labels: Option<Vec<&str>>) -> Result {
        labels.into_iter().flatten().try_for_each(|name| {
            let block = self.b.new_block();
            self.bind(name, Binding::Label(block))
        })
    }

    pub fn label(&self, name: &str) -> Result<Block> {
        match self.lookup(name)? {
            Binding::Label(block) => Ok(block),
            _ => Err(format!("`{name}` is not a label")),
        }
    }

    /// Lifts one item of a body. `labels` are those of the scope that it opens, if it does.
    pub fn item(&mut self, item: &Item, labels: Option<Vec<&str>>) -> Result {
        match &item.kind {
            ItemKind::Instruction(instruction) => return self.instruction(instruction),
            ItemKind::Declaration(declaration) => return self.declare(declaration),
            ItemKind::Open => {
                self.state.scopes.push(Scope::default());
                return self.declare_labels(labels);
            }
            ItemKind::Close if self.state.scopes.len() > 1 => _ = self.state.scopes.pop(),
            ItemKind::Label(name) => {
                let block = self.label(name)?;
                // Once placed, a label is bound to the same block, but a second definition must not place it again.
                if self.b.function[block].loc != Loc::NONE {
                    return Err(format!("`{name}` is defined twice"));
                }
                self.b.fall_into(block);
                self.b.function[block].loc = self.b.loc;
            }
            ItemKind::BranchTargets(name, targets) => {
                return self.bind(name, Binding::Targets(targets.iter().map(|&target| target.to_owned()).collect()));
            }
            ItemKind::Pragma(texts) if texts.contains(&"nounroll") => {
                let block = self.b.current_block();
                self.b.function[block].unroll = Unroll::Count(1);
            }
            ItemKind::Pragma(_) | ItemKind::Loc(..) | ItemKind::Ignored => {}
            _ => return Err("this cannot stand here".to_owned()),
        }
        Ok(())
    }
}
