//! Functions as symbols of the module: their parameters, linkage and attributes.

use warpc_ir::{self as ir, Inline, Linkage};

use super::{Unit, statements};
use crate::error::{Error, Result, fail};
use crate::limits::MAX_PARAMETER_BYTES;
use crate::mangle;
use crate::sema::entities::{Function, ScopeKind};
use crate::syntax::ast::Specifiers;
use crate::text::token::Pos;
use crate::types::*;

impl<'a> Unit<'_, 'a> {
    fn is_private(&self, owner: ScopeId) -> bool {
        self.sema.ancestors(owner).any(|scope| match self.sema.scopes[scope].kind {
            ScopeKind::Namespace { name, .. } => name.is_empty() && scope != self.sema.global,
            kind => matches!(kind, ScopeKind::Function(_)),
        })
    }

    /// Declares a function in the module, and queues its body.
    pub(super) fn function(&mut self, id: FunctionId, pos: Pos) -> Result<ir::FuncId> {
        if let Some(&known) = self.functions.get(&id) {
            return Ok(known);
        }
        let is_defined = self.sema.definition(id)?.is_some();
        let mut function = self.declaration(id)?;
        let declarator = self.sema.functions[id].declarator;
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
        function.linkage = if is_defined { self.linkage_of_definition(id) } else { Linkage::External };
        function.name = self.claim(function.name, ir::Symbol::Function(self.module.functions.next_key()));
        let declared = self.module.functions.push(function);
        self.functions.insert(id, declared);
        self.queue.push(id);
        Ok(declared)
    }

    fn linkage_of_definition(&self, id: FunctionId) -> Linkage {
        let Function { specifiers, owner, declarator, definition, .. } = self.sema.functions[id];
        let is_static = specifiers.has(Specifiers::STATIC) && self.sema.class_of_scope(owner).is_none();
        if is_static || self.is_private(owner) {
            return Linkage::Internal;
        }
        let rdc = self.sema.options.rdc;
        let is_inline = specifiers.has(Specifiers::INLINE | Specifiers::FORCE_INLINE | Specifiers::CONSTEXPR);
        let is_repeatable = is_inline || self.sema.is_instantiated(id);
        if self.sema.functions[id].is_kernel() {
            return if rdc && is_repeatable { Linkage::Weak } else { Linkage::External };
        }
        let is_defined_at_once = definition.is_some_and(|definition| std::ptr::eq(definition.declarator, declarator));
        let is_in_class = is_defined_at_once && self.sema.enclosing_namespace(owner) != owner;
        let is_exported = rdc && !is_repeatable && !is_in_class && !declarator.pos.is_builtin();
        if is_exported { Linkage::External } else { Linkage::Internal }
    }

    fn declaration(&mut self, id: FunctionId) -> Result<ir::Function> {
        let result = self.sema.result_type(id)?;
        let signature = self.sema.signature(id)?;
        let Function { specifiers, class, declarator, definition, .. } = self.sema.functions[id];
        let is_kernel = specifiers.has(Specifiers::GLOBAL);
        let pos = definition.map_or(declarator, |definition| definition.declarator).pos;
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
        self.apply_attributes(id, &mut function, pos)?;
        Ok(function)
    }

    fn apply_attributes(&mut self, id: FunctionId, function: &mut ir::Function, pos: Pos) -> Result<()> {
        let specifiers = self.sema.functions[id].specifiers;
        if specifiers.has(Specifiers::NO_INLINE) || self.sema.attribute_values(id, "noinline")?.is_some() {
            function.inline = Inline::Never;
        } else if specifiers.has(Specifiers::FORCE_INLINE) || self.sema.attribute_values(id, "always_inline")?.is_some()
        {
            function.inline = Inline::Always;
        }
        if function.is_kernel {
            let bounds = self.sema.attribute_values(id, "launch_bounds")?.unwrap_or_default();
            let bound = |index: usize| bounds.get(index).copied().filter(|&value| value > 0);
            (function.bounds.max_threads, function.bounds.min_blocks) = (bound(0), bound(1));
            function.bounds.max_registers =
                self.sema.attribute_values(id, "maxnreg")?.and_then(|values| values.first().copied());
            if self.sema.attribute_values(id, "cluster_dims")?.is_some() {
                fail!(pos, "thread block clusters are not supported");
            }
        }
        Ok(())
    }

    pub(super) fn define(&mut self, id: FunctionId) -> Result<()> {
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
}
