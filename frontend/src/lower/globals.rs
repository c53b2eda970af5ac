//! Variables as symbols of the module: their spaces, linkage and initial bytes.

use warpc_ir::{self as ir, Linkage, Space};

use super::Unit;
use crate::constant::{Address, Target};
use crate::error::{Error, Result};
use crate::limits::MAX_STATIC_SHARED_BYTES;
use crate::mangle;
use crate::sema::entities::{ScopeKind, Variable};
use crate::syntax::ast::Specifiers;
use crate::text::token::Pos;
use crate::types::*;

impl<'a> Unit<'_, 'a> {
    pub(super) fn variable(&mut self, id: VariableId, used_at: Pos) -> Result<ir::GlobalId> {
        if let Some(&known) = self.variables.get(&id) {
            return Ok(known);
        }
        let ty = self.sema.variable_type(id)?;
        let is_external = self.sema.is_external(id)?;
        let align = self.sema.variable_alignment(id)?;
        let variable = &self.sema.variables[id];
        let Variable { name, owner, specifiers, pos, .. } = *variable;
        let space = variable.space();
        let (is_on_device, is_instance) = (variable.is_on_device(), variable.template_arguments.is_some());
        if is_external && space != Space::Shared && !(self.sema.options.rdc && is_on_device) {
            let error = Error::new(used_at, format!("`{name}` is declared `extern` but never defined"));
            return Err(error.note(pos, "to define it in another file, compile with `-rdc=true`"));
        }
        let is_unsized = is_external && (space == Space::Shared || matches!(ty.array(), Some((_, None))));
        let size = if is_unsized { 0 } else { self.sema.size_of(ty, pos)? };
        let symbol = mangle::variable_symbol(self.sema, id)?;
        let symbol = self.claim(symbol, ir::Symbol::Global(self.module.globals.next_key()));
        let align = if is_unsized && space == Space::Shared { align.max(16) } else { align };
        let mut global = ir::Global::new(symbol, space, size, align);
        global.read_only = self.never_changes(id, ty)? && space != Space::Shared;
        global.defined = !is_external;
        global.managed = specifiers.has(Specifiers::MANAGED);
        global.loc = self.loc(pos);
        let is_function = |scope: ScopeId| matches!(self.sema.scopes[scope].kind, ScopeKind::Function(_));
        let is_local = self.sema.ancestors(owner).any(is_function);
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

    /// A `const` variable without an initialiser is there for the host to fill.
    fn never_changes(&mut self, id: VariableId, ty: Type<'a>) -> Result<bool> {
        let has_mutable = match ty.innermost().class() {
            Some(class) => {
                let layout = self.sema.layout(class, self.sema.variables[id].pos)?;
                layout.fields.iter().any(|field| field.is_mutable)
            }
            None => false,
        };
        let definition = self.sema.variables[id].definition;
        let has_value = definition.is_none_or(|definition| definition.declarator.initializer.is_given());
        Ok(ty.qualifiers == Qualifiers::CONST && has_value && !has_mutable)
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

    pub(super) fn check_shared_memory(&mut self) {
        let globals = &self.module.globals;
        if self.shared.keys().map(|&id| globals[id].size).sum::<u64>() <= MAX_STATIC_SHARED_BYTES {
            return;
        }
        for (id, _) in self.module.kernels() {
            let mut total = 0;
            let (mut largest, mut largest_at) = (0, Pos::default());
            for symbol in self.module.reachable([ir::Symbol::Function(id)]) {
                let ir::Symbol::Global(global) = symbol else { continue };
                let Some(&pos) = self.shared.get(&global) else { continue };
                let size = globals[global].size;
                total += size;
                if size >= largest {
                    (largest, largest_at) = (size, pos);
                }
            }
            if total > MAX_STATIC_SHARED_BYTES {
                let message = format!(
                    "a kernel has {total} bytes of static shared memory, beyond the limit of {MAX_STATIC_SHARED_BYTES}"
                );
                let advice = "`extern __shared__` memory, sized at launch, can be larger";
                self.sema.errors.push(Error::new(largest_at, message).note(Pos::default(), advice));
            }
        }
    }
}
