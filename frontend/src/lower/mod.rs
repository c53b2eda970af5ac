//! Lowering: from the checked tree to the IR.
//!
//! It starts from the kernels and device variables, and asks for each function's body only when it
//! meets a reference to it. The code is plain: scalars whose address is never taken become SSA
//! values, everything else lives in stack slots, and every pointer is generic.

mod expressions;
mod memory;
mod statements;

use rustc_hash::FxHashMap;
use warpc_ir::{self as ir, Bug, Inline, Linkage, Loc, Space};

use crate::constant::{Address, Target};
use crate::error::{Error, ErrorKind, MAX_ERRORS, Result, fail};
use crate::mangle;
use crate::sema::entities::{Function, ScopeKind};
use crate::sema::{Roots, Sema};
use crate::syntax::ast::Specifiers;
use crate::text::source::SourceMap;
use crate::text::token::Pos;
use crate::types::*;

const MAX_STATIC_SHARED_BYTES: u64 = 48 << 10;
const MAX_PARAMETER_BYTES: u64 = 32764;
const MAX_LOCAL_BYTES: u64 = 512 << 10;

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

    fn is_private(&self, owner: ScopeId) -> bool {
        self.sema.ancestors(owner).any(|scope| match self.sema.scopes[scope].kind {
            ScopeKind::Namespace { name, .. } => name.is_empty() && scope != self.sema.global,
            kind => matches!(kind, ScopeKind::Function(_)),
        })
    }

    /// Declares a function in the module, and queues its body.
    fn function(&mut self, id: FunctionId, pos: Pos) -> Result<ir::FuncId> {
        if let Some(&known) = self.functions.get(&id) {
            return Ok(known);
        }
        let is_defined = self.sema.definition(id)?.is_some();
        let mut function = self.declaration(id)?;
        let Function { specifiers, owner, declarator, .. } = self.sema.functions[id];
        match self.symbols.get(&function.name) {
            Some(&(ir::Symbol::Function(same), _))
                if !is_defined && self.module.functions[same].params == function.params =>
            {
                return Ok(same);
            }
            Some(_) if function.is_kernel => {
                fail!(declarator.pos, "the kernel `{}` is defined twice", self.sema.function_name(id))
            }
            _ => {}
        }
        let is_supplied = declarator.pos.is_builtin() || ir::SYSTEM_CALLS.contains(&function.name.as_str());
        if !is_defined && !is_supplied && !self.sema.options.rdc {
            let error = Error::new(pos, format!("`{}` is declared but never defined", self.sema.function_name(id)));
            return Err(error.note(declarator.pos, "to define it in another file, compile with `-rdc=true`"));
        }
        let is_static = specifiers.has(Specifiers::STATIC) && self.sema.class_of_scope(owner).is_none();
        let is_repeatable = specifiers.has(Specifiers::INLINE | Specifiers::FORCE_INLINE | Specifiers::CONSTEXPR)
            || self.sema.is_instantiated(id);
        let is_in_class = self.sema.functions[id]
            .definition
            .is_some_and(|definition| std::ptr::eq(definition.declarator, declarator))
            && self.sema.enclosing_namespace(owner) != owner;
        function.linkage = match () {
            () if !is_defined => Linkage::External,
            () if is_static || self.is_private(owner) => Linkage::Internal,
            () if function.is_kernel && is_repeatable && self.sema.options.rdc => Linkage::Weak,
            () if function.is_kernel => Linkage::External,
            () if self.sema.options.rdc && !is_repeatable && !is_in_class && !declarator.pos.is_builtin() => {
                Linkage::External
            }
            () => Linkage::Internal,
        };
        function.name = self.claim(function.name, ir::Symbol::Function(self.module.functions.next_key()));
        let declared = self.module.functions.push(function);
        self.functions.insert(id, declared);
        self.queue.push(id);
        Ok(declared)
    }

    fn declaration(&mut self, id: FunctionId) -> Result<ir::Function> {
        let result = self.sema.result_type(id)?;
        let signature = self.sema.signature(id)?;
        let Function { specifiers, class, declarator, definition, .. } = self.sema.functions[id];
        let (is_kernel, pos) =
            (specifiers.has(Specifiers::GLOBAL), definition.map_or(declarator, |definition| definition.declarator).pos);
        if is_kernel && !result.is_void() {
            fail!(pos, "a `__global__` function must return `void`, not `{}`", self.sema.type_name(result));
        } else if is_kernel && (class.is_some() || signature.is_variadic) {
            fail!(pos, "a `__global__` function cannot be a member or take `...`");
        }
        let hidden = usize::from(result.class().is_some()) + usize::from(class.is_some());
        let mut params = vec![ir::Param::pointer(false); hidden];
        let mut bytes = 0;
        for &ty in signature.parameters {
            let (size, align) = if ty.is_reference() { (8, 8) } else { self.sema.measure(ty, pos)? };
            bytes = size + u64::next_multiple_of(bytes, align);
            params.push(match ty.class() {
                Some(_) if is_kernel && bytes <= MAX_PARAMETER_BYTES => ir::Param::bytes(size as u32, align as u32),
                _ if ty.is_pointer() || ty.is_reference() || ty.class().is_some() => ir::Param::pointer(false),
                _ if is_kernel && ty.ir() == ir::Type::I1 => ir::Param::scalar(ir::Type::I8),
                _ => ir::Param::scalar(ty.ir()),
            });
        }
        if is_kernel && bytes > MAX_PARAMETER_BYTES {
            fail!(pos, "the kernel's parameters take {bytes} bytes, beyond the limit of {MAX_PARAMETER_BYTES}");
        }
        params.extend(signature.is_variadic.then(|| ir::Param::pointer(false)));
        let returns = Vec::from_iter((!result.is_void() && result.class().is_none()).then(|| result.ir()));
        let mut function = ir::Function::new(mangle::function_symbol(self.sema, id)?, params, returns);
        (function.is_kernel, function.loc) = (is_kernel, self.loc(pos));
        if specifiers.has(Specifiers::NO_INLINE) || self.sema.attribute_values(id, "noinline")?.is_some() {
            function.inline = Inline::Never;
        } else if specifiers.has(Specifiers::FORCE_INLINE) || self.sema.attribute_values(id, "always_inline")?.is_some()
        {
            function.inline = Inline::Always;
        }
        if is_kernel {
            let bounds = self.sema.attribute_values(id, "launch_bounds")?.unwrap_or_default();
            let bound = |index: usize| bounds.get(index).copied().filter(|&value| value > 0);
            (function.bounds.max_threads, function.bounds.min_blocks) = (bound(0), bound(1));
            function.bounds.max_registers =
                self.sema.attribute_values(id, "maxnreg")?.and_then(|values| values.first().copied());
            if self.sema.attribute_values(id, "cluster_dims")?.is_some() {
                fail!(pos, "thread block clusters are not supported");
            }
        }
        Ok(function)
    }

    fn define(&mut self, id: FunctionId) -> Result<()> {
        let Some(body) = self.sema.body(id)? else { return Ok(()) };
        let declared = self.functions[&id];
        let mut function = self.module.functions[declared].declaration();
        function.linkage = self.module.functions[declared].linkage;
        // An operation has a body only here, where its address is wanted.
        if self.sema.functions[id].definition.is_none() {
            function.linkage = Linkage::Internal;
        }
        for (param, parameter) in function.params.iter_mut().zip(body.parameters) {
            if let ir::ParamKind::Pointer { restrict } = &mut param.kind {
                *restrict = parameter.is_restrict;
            }
        }
        statements::lower_body(self, &mut function, body)?;
        self.module.functions[declared] = function;
        Ok(())
    }

    fn variable(&mut self, id: VariableId, used_at: Pos) -> Result<ir::GlobalId> {
        if let Some(&known) = self.variables.get(&id) {
            return Ok(known);
        }
        let (ty, is_external, align) =
            (self.sema.variable_type(id)?, self.sema.is_external(id)?, self.sema.variable_alignment(id)?);
        let variable = &self.sema.variables[id];
        let (name, owner, specifiers, pos, space) =
            (variable.name, variable.owner, variable.specifiers, variable.pos, variable.space());
        let (is_on_device, is_instance) = (variable.is_on_device(), variable.template_arguments.is_some());
        if is_external && space != Space::Shared && !(self.sema.options.rdc && is_on_device) {
            let error = Error::new(used_at, format!("`{name}` is declared `extern` but never defined"));
            return Err(error.note(pos, "to define it in another file, compile with `-rdc=true`"));
        }
        let is_unsized = is_external && (space == Space::Shared || matches!(ty.array(), Some((_, None))));
        let size = if is_unsized { 0 } else { self.sema.size_of(ty, pos)? };
        let symbol = mangle::variable_symbol(self.sema, id)?;
        let symbol = self.claim(symbol, ir::Symbol::Global(self.module.globals.next_key()));
        let mut global = ir::Global::new(
            symbol,
            space,
            size,
            if is_unsized && space == Space::Shared { align.max(16) } else { align },
        );
        let has_mutable = ty.innermost().class().map(|class| self.sema.layout(class, pos)).transpose()?;
        let has_mutable = has_mutable.is_some_and(|layout| layout.fields.iter().any(|field| field.is_mutable));
        let is_local =
            self.sema.ancestors(owner).any(|scope| matches!(self.sema.scopes[scope].kind, ScopeKind::Function(_)));
        let has_value = self.sema.variables[id].definition.is_none_or(|definition| {
            !matches!(definition.declarator.initializer, crate::syntax::ast::Initializer::None)
        });
        global.read_only = ty.qualifiers == Qualifiers::CONST && has_value && !has_mutable && space != Space::Shared;
        (global.defined, global.managed, global.loc) =
            (!is_external, specifiers.has(Specifiers::MANAGED), self.loc(pos));
        // The host can reach every device variable of a namespace, even a static one.
        if is_external || (is_on_device && !is_local && space != Space::Shared) {
            global.linkage =
                if is_instance || specifiers.has(Specifiers::INLINE) { Linkage::Weak } else { Linkage::External };
        }
        let declared = self.module.globals.push(global);
        self.variables.insert(id, declared);
        if space == Space::Shared {
            self.shared.insert(declared, pos);
            self.sema.check_shared(id)?;
        } else if !is_external {
            self.fill(id, declared, used_at)?;
        }
        Ok(declared)
    }

    fn fill(&mut self, id: VariableId, global: ir::GlobalId, pos: Pos) -> Result<()> {
        self.sema.guard.check(pos)?;
        let name = self.sema.variables[id].name;
        let value = self
            .sema
            .variable_value(id, pos)
            .map_err(|error| error.note(pos, format!("device code needs the value of `{name}` while compiling")))?;
        let mut data = value.bytes.to_vec();
        for &offset in value.addresses {
            let Some(address) = Address::decode(value.word(offset)) else { continue };
            let target = match address.target {
                Target::Variable(id) => ir::Symbol::Global(self.variable(id, pos)?),
                Target::Function(id) => ir::Symbol::Function(self.function(id, pos)?),
                Target::Object(_) => continue,
            };
            data[offset as usize..][..8].fill(0);
            self.module.globals[global].relocations.push(ir::Relocation {
                offset,
                target,
                addend: address.offset as i64,
            });
        }
        data.truncate(data.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1));
        self.module.globals[global].data = data;
        Ok(())
    }

    fn check_shared_memory(&mut self) {
        let globals = &self.module.globals;
        if self.shared.keys().map(|&id| globals[id].size).sum::<u64>() <= MAX_STATIC_SHARED_BYTES {
            return;
        }
        for (id, _) in self.module.kernels() {
            let used =
                self.module.reachable([ir::Symbol::Function(id)]).into_iter().filter_map(|symbol| match symbol {
                    ir::Symbol::Global(global) => Some((globals[global].size, *self.shared.get(&global)?)),
                    ir::Symbol::Function(_) => None,
                });
            let (total, largest) = used.fold((0, (0, Pos::default())), |(total, largest), next| {
                (total + next.0, std::cmp::max_by_key(largest, next, |each| each.0))
            });
            if total > MAX_STATIC_SHARED_BYTES {
                let message = format!(
                    "a kernel has {total} bytes of static shared memory, beyond the limit of {MAX_STATIC_SHARED_BYTES}"
                );
                self.sema.errors.push(
                    Error::new(largest.1, message)
                        .note(Pos::default(), "`extern __shared__` memory, sized at launch, can be larger"),
                );
            }
        }
    }
}
