//! Joins modules that were compiled apart.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::module::Renumbering;
use crate::{Diagnostic, Function, Linkage, Loc, Module, Symbol};

/// Merges `modules`. An internal symbol gets the suffix `$N`, for the module at index N, if its name is taken.
/// What nobody defines stays a declaration.
pub fn link(modules: Vec<Module>) -> Result<Module, Diagnostic> {
    let mut linker = Linker::default();
    for module in &modules {
        let functions = module.functions.values().map(|function| (&function.name, function.linkage));
        let globals = module.globals.values().map(|global| (&global.name, global.linkage));
        let visible = functions.chain(globals).filter(|(_, linkage)| *linkage != Linkage::Internal);
        linker.taken.extend(visible.map(|(name, _)| name.clone()));
    }
    for (index, module) in modules.into_iter().enumerate() {
        linker.add(index, module)?;
    }
    Ok(linker.output)
}

#[derive(Default)]
struct Linker {
    output: Module,
    visible: FxHashMap<String, Symbol>,
    taken: FxHashSet<String>,
}

impl Linker {
    fn add(&mut self, index: usize, mut module: Module) -> Result<(), Diagnostic> {
        let files: Vec<u16> = module.files.iter().map(|file| self.output.file_index(file)).collect();
        let relocate = |loc: &mut Loc| loc.file = files.get(usize::from(loc.file)).copied().unwrap_or(0);

        // Every symbol first gets its place, as a declaration.
        let mut renumbering = Renumbering::default();
        for (id, function) in &mut module.functions {
            function.for_each_loc(relocate);
            let symbol = self.place(index, &mut function.name, function.linkage, |output, name| {
                let mut declaration = Function::new(name, function.params.clone(), function.returns.clone());
                declaration.linkage = Linkage::External;
                Symbol::Function(output.functions.push(declaration))
            });
            let Symbol::Function(new) = symbol else { return Err(self.mismatch(&function.name, function.loc)) };
            let known = &self.output.functions[new];
            if !known.param_types().eq(function.param_types()) || known.returns != function.returns {
                return Err(self.mismatch(&function.name, function.loc));
            }
            renumbering.functions[id] = Some(new);
        }
        for (id, global) in &mut module.globals {
            relocate(&mut global.loc);
            let mut declaration = crate::Global::new("", global.space, global.size, global.align);
            declaration.defined = false;
            declaration.linkage = Linkage::External;
            let symbol = self.place(index, &mut global.name, global.linkage, |output, name| {
                declaration.name = name.to_owned();
                Symbol::Global(output.globals.push(declaration))
            });
            match symbol {
                Symbol::Global(new) if self.output.globals[new].space == global.space => {
                    renumbering.globals[id] = Some(new);
                }
                _ => return Err(self.mismatch(&global.name, global.loc)),
            }
        }

        for (id, mut function) in module.functions {
            let Some(new) = renumbering.functions[id].filter(|_| function.is_defined()) else { continue };
            let known = &self.output.functions[new];
            if self.overrides(known.is_defined().then_some(known.linkage), function.linkage, &known.name, known.loc)? {
                renumbering.apply_to_function(&mut function);
                self.output.functions[new] = function;
            }
        }
        for (id, mut global) in module.globals {
            let Some(new) = renumbering.globals[id].filter(|_| global.defined) else { continue };
            let known = &self.output.globals[new];
            if self.overrides(known.defined.then_some(known.linkage), global.linkage, &known.name, known.loc)? {
                renumbering.apply_to_global(&mut global);
                self.output.globals[new] = global;
            }
        }
        Ok(())
    }

    fn place(
        &mut self,
        module: usize,
        name: &mut String,
        linkage: Linkage,
        declare: impl FnOnce(&mut Module, &str) -> Symbol,
    ) -> Symbol {
        if linkage != Linkage::Internal {
            return *self.visible.entry(name.clone()).or_insert_with(|| declare(&mut self.output, name));
        }
        while !self.taken.insert(name.clone()) {
            *name = format!("{name}${module}");
        }
        declare(&mut self.output, name)
    }

    /// Whether a new definition takes the place of the one known so far.
    fn overrides(&self, known: Option<Linkage>, new: Linkage, name: &str, loc: Loc) -> Result<bool, Diagnostic> {
        match (known, new) {
            (None, _) => Ok(true),
            (Some(_), Linkage::Weak) => Ok(false),
            (Some(Linkage::Weak), _) => Ok(true),
            _ => Err(self.output.error_at(loc, format!("`{name}` is defined in more than one file"))),
        }
    }

    fn mismatch(&self, name: &str, loc: Loc) -> Diagnostic {
        self.output.error_at(loc, format!("`{name}` is declared differently in another file"))
    }
}
