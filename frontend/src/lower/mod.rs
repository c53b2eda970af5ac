//! Lowering: from the checked tree to the IR.
//!
//! It starts from the kernels and device variables, and asks for each function's body only when it
//! meets a reference to it. The code is plain: scalars whose address is never taken become SSA
//! values, everything else lives in stack slots, and every pointer is generic.

mod expressions;
mod functions;
mod globals;
mod memory;
mod statements;

use rustc_hash::FxHashMap;
use warpc_ir::{self as ir, Bug, Loc};

use crate::constant::Target;
use crate::error::{Error, ErrorKind, Result};
use crate::limits::MAX_ERRORS;
use crate::sema::{Roots, Sema};
use crate::text::source::SourceMap;
use crate::text::token::Pos;
use crate::types::*;

pub struct Unit<'s, 'a> {
    sema: &'s mut Sema<'a>,
    sources: &'s SourceMap<'a>,
    pub module: ir::Module,
    functions: FxHashMap<FunctionId, ir::FuncId>,
    variables: FxHashMap<VariableId, ir::GlobalId>,
    /// Each symbol in use, with how many others have wanted it.
    symbols: FxHashMap<String, (ir::Symbol, usize)>,
    /// Functions in the order met; those from `lowered` on still need their bodies.
    queue: Vec<FunctionId>,
    lowered: usize,
    /// Where each shared variable is declared.
    shared: FxHashMap<ir::GlobalId, Pos>,
}

impl<'s, 'a> Unit<'s, 'a> {
    pub fn new(sema: &'s mut Sema<'a>, sources: &'s SourceMap<'a>) -> Self {
        let files = sources.files.iter().map(|file| file.path.to_string_lossy().into_owned()).collect();
        Unit {
            sema,
            sources,
            module: ir::Module { files, ..ir::Module::default() },
            functions: FxHashMap::default(),
            variables: FxHashMap::default(),
            symbols: FxHashMap::default(),
            queue: Vec::new(),
            lowered: 0,
            shared: FxHashMap::default(),
        }
    }

    /// Errors are reported to the checker; only a limit comes back.
    pub fn lower(&mut self, roots: &Roots) -> Result<()> {
        for &id in &roots.variables {
            let result = self.variable(id, self.sema.variables[id].pos);
            self.recover(result, None)?;
        }
        for &id in &roots.functions {
            let result = self.function(id, self.sema.functions[id].declarator.pos);
            self.recover(result, Some(id))?;
        }
        while let Some(&id) = self.queue.get(self.lowered) {
            self.lowered += 1;
            let result =
                Bug::catch(|| self.define(id)).unwrap_or_else(|bug| bug.resume_in(&self.sema.function_name(id)));
            self.recover(result, Some(id))?;
        }
        for &id in &roots.checked {
            let result = self.sema.body(id);
            self.recover(result, Some(id))?;
        }
        // What a faulty function calls was never reached, but may have errors of its own.
        let mut checked = 0;
        while let Some(&id) = self.sema.referenced.get(checked).filter(|_| !self.sema.errors.is_empty()) {
            checked += 1;
            let result = self.sema.body(id);
            self.recover(result, Some(id))?;
        }
        self.check_shared_memory();
        Ok(())
    }

    fn recover<T>(&mut self, result: Result<T>, within: Option<FunctionId>) -> Result<()> {
        match result {
            Err(error) if error.kind() == ErrorKind::Limit => return Err(error),
            Err(error) if self.sema.errors.len() >= MAX_ERRORS => {
                return Err(Error::limit(error.0.pos, "the number of errors", MAX_ERRORS));
            }
            Err(error) => self.sema.report(error, within),
            Ok(_) => {}
        }
        Ok(())
    }

    pub fn symbol_of(&self, target: Target) -> String {
        let symbol = match target {
            Target::Function(id) => self.functions.get(&id).copied().map(ir::Symbol::Function),
            Target::Variable(id) => self.variables.get(&id).copied().map(ir::Symbol::Global),
            Target::Object(_) => None,
        };
        symbol.map_or("", |symbol| self.module.name_of(symbol)).into()
    }

    fn loc(&self, pos: Pos) -> Loc {
        let Some(index) = self.sources.file_at(pos.offset) else { return Loc::NONE };
        let (line, column) = self.sources.files[index].line_and_column(pos.offset);
        u16::try_from(index).map_or(Loc::NONE, |file| Loc { file, line, column: column.try_into().unwrap_or(u16::MAX) })
    }

    /// Takes a name for a symbol. Local things may share a mangled name, and get a number.
    fn claim(&mut self, mut name: String, symbol: ir::Symbol) -> String {
        while let Some((_, uses)) = self.symbols.get_mut(&name) {
            *uses += 1;
            name = format!("{name}${uses}");
        }
        self.symbols.insert(name.clone(), (symbol, 0));
        name
    }
}
