//! Virtual functions.
//!
//! Table pointers lie where the Itanium ABI puts them, so that layouts agree with the host's. The
//! tables are our own: each entry is a function and the offset to add to `this`, so no thunks are needed.

use super::Sema;
use super::entities::*;
use crate::constant::{Address, Constant, Target};
use crate::error::{Result, attempt, fail};
use crate::syntax::ast::{self, Specifiers};
use crate::text::outline::{CONVERSION, Entry, outline};
use crate::text::token::Pos;
use crate::tree::{ExprKind, Node};
use crate::types::*;

const ENTRY_BYTES: u64 = 16;

impl<'a> Sema<'a> {
    /// The function of a class that has the name and parameters of `model`.
    fn counterpart(&mut self, class: ClassId, model: FunctionId, pos: Pos) -> Result<Option<FunctionId>> {
        self.declare_implicit_members(class, pos)?;
        let wanted = self.signature(model)?;
        let name = self.functions[model].name();
        // Conversion functions share a name, and differ in their results.
        let matches = |signature: Signature<'a>| {
            signature.has_parameters_of(&wanted) && (name != CONVERSION || signature.result == wanted.result)
        };
        for &id in self.own_functions(self.classes[class].scope, name)? {
            let is_own = self.functions[id].class == Some(class) && self.functions[id].template.is_empty();
            if is_own && attempt(self.signature(id))?.is_some_and(matches) {
                return Ok(Some(id));
            }
        }
        Ok(None)
    }

    /// For each entry of a class's table, the function that introduced it.
    fn virtual_functions(&mut self, class: ClassId) -> Result<Vec<FunctionId>> {
        let mut functions = Vec::new();
        for &base in self.classes[class].bases {
            functions.extend(self.virtual_functions(base)?);
        }
        for &member in self.classes[class].members {
            let Member { tokens, traits, scope, .. } = self.members[member];
            let Some(Entry::Declaration(found)) = outline(tokens, None).next().filter(|_| traits.is_virtual) else {
                continue;
            };
            for name in found.names {
                for &id in self.own_functions(scope, name)? {
                    let is_new = self.functions[id].specifiers.has(Specifiers::VIRTUAL) && !functions.contains(&id);
                    if is_new && attempt(self.signature(id))?.is_some() {
                        functions.push(id);
                    }
                }
            }
        }
        Ok(functions)
    }

    /// The function's entry in the table of its own class, if it is virtual.
    pub(super) fn virtual_slot(&mut self, id: FunctionId, pos: Pos) -> Result<Option<u64>> {
        let Some(class) = self.functions[id].class.filter(|_| self.functions[id].instance_of.is_none()) else {
            return Ok(None);
        };
        if !attempt(self.layout(class, pos))?.is_some_and(|layout| layout.is_polymorphic) {
            return Ok(None);
        }
        for (slot, model) in self.virtual_functions(class)?.into_iter().enumerate() {
            if self.functions[model].name() == self.functions[id].name()
                && self.counterpart(class, model, pos)? == Some(id)
            {
                return Ok(Some(slot as u64));
            }
        }
        Ok(None)
    }

    /// The final overrider of each entry of a class's table, with the offset of its class in this one.
    fn overriders(&mut self, class: ClassId, pos: Pos) -> Result<Vec<(FunctionId, u64)>> {
        let mut entries = Vec::new();
        for base in self.layout(class, pos)?.bases {
            let inherited = self.overriders(base.class, pos)?;
            entries.extend(inherited.into_iter().map(|(id, offset)| (id, base.offset + offset)));
        }
        let introduced = self.virtual_functions(class)?.split_off(entries.len());
        entries.extend(introduced.into_iter().map(|id| (id, 0)));
        for entry in &mut entries {
            if let Some(id) = self.counterpart(class, entry.0, pos)? {
                self.check_covariance(id, entry.0)?;
                *entry = (id, 0);
            }
        }
        Ok(entries)
    }

    fn check_covariance(&mut self, overrider: FunctionId, overridden: FunctionId) -> Result<()> {
        let pos = self.functions[overrider].declarator.pos;
        let results = [self.signature(overrider)?.result, self.signature(overridden)?.result];
        if let [Some(derived), Some(base)] = results.map(|result| self.storage_type(result).pointee()?.class())
            && self.base_offset(derived, base, pos)? != 0
        {
            fail!(pos, "a covariant result whose base is not at the start of its class is not supported");
        }
        Ok(())
    }

    pub(super) fn is_abstract(&mut self, class: ClassId, pos: Pos) -> Result<bool> {
        let entries = if self.layout(class, pos)?.is_polymorphic { self.overriders(class, pos)? } else { Vec::new() };
        Ok(entries.iter().any(|&(id, _)| matches!(self.functions[id].declarator.body, ast::Body::Pure)))
    }

    /// The table pointers of a class that starts at `offset`, each with the range of entries that it sees.
    fn table_pointers(
        &mut self,
        class: ClassId,
        offset: u64,
        mut first: usize,
        pos: Pos,
        found: &mut Vec<(u64, usize, usize)>,
    ) -> Result<()> {
        let count = self.virtual_functions(class)?.len();
        if count > 0 && found.iter().all(|&(known, ..)| known != offset) {
            found.push((offset, first, count));
        }
        for base in self.layout(class, pos)?.bases {
            self.table_pointers(base.class, offset + base.offset, first, pos, found)?;
            first += self.virtual_functions(base.class)?.len();
        }
        Ok(())
    }

    fn virtual_tables(&mut self, class: ClassId, pos: Pos) -> Result<&'a [(u64, VariableId)]> {
        if let Some(known) = self.classes[class].virtual_tables {
            return Ok(known);
        }
        let (entries, mut pointers, mut tables) = (self.overriders(class, pos)?, Vec::new(), Vec::new());
        self.table_pointers(class, 0, 0, pos, &mut pointers)?;
        for (offset, first, count) in pointers {
            let (mut bytes, mut addresses) = (Vec::new(), Vec::new());
            for &(id, owner_offset) in &entries[first..first + count] {
                let function = &self.functions[id];
                let mut bits = 0;
                if function.runs_on_device()
                    && !function.is_deleted()
                    && !matches!(function.declarator.body, ast::Body::Pure)
                {
                    self.function_place(id, pos)?;
                    addresses.push(bytes.len() as u64);
                    bits = Address { target: Target::Function(id), offset: 0 }.encode();
                }
                bytes.extend([bits, owner_offset.wrapping_sub(offset)].map(u64::to_le_bytes).concat());
            }
            let ty = self.array_of(self.with_qualifiers(Type::LONG, Qualifiers::CONST), Some(2 * count as u64));
            let contents = Constant { bytes: self.list(&bytes), addresses: self.list(&addresses) };
            tables.push((offset, self.anonymous_constant(ty, contents)));
        }
        self.classes[class].virtual_tables = Some(self.list(&tables));
        Ok(self.list(&tables))
    }

    /// Makes an object behave as its own class, as its constructors and destructor begin.
    pub(super) fn set_virtual_tables(&mut self, object: Node<'a>) -> Result<Vec<Node<'a>>> {
        let (Some(class), pos) = (object.ty.class(), object.pos) else { return Ok(Vec::new()) };
        let tables = if self.layout(class, pos)?.is_polymorphic { self.virtual_tables(class, pos)? } else { &[] };
        let store = |&(offset, table): &(u64, VariableId)| {
            let table = self.lvalue(ExprKind::Variable(table), Type::LONG, pos);
            let address = self.node(ExprKind::AddressOf(table), Type::VOID_POINTER, pos);
            self.initialize_at(self.subobject(object, offset, Type::VOID_POINTER), address)
        };
        Ok(tables.iter().map(store).collect())
    }

    /// Where the object that a pointer leads into starts, as its virtual destructor knows.
    pub(super) fn complete_object(&mut self, pointer: Node<'a>) -> Result<Node<'a>> {
        let destructor = self.destructor(pointer.ty.pointee().unwrap_or(Type::VOID), pointer.pos)?;
        let start = match destructor.map(|id| self.virtual_slot(id, pointer.pos)).transpose()?.flatten() {
            Some(slot) => {
                let (effect, _, start) = self.dispatch(pointer, slot, Type::VOID_POINTER);
                self.comma(effect, start)
            }
            None => pointer,
        };
        Ok(self.retyped(start, Type::VOID_POINTER))
    }

    /// For a virtual call: an effect to evaluate first, the function, and the adjusted `this`.
    pub(super) fn dispatch(&mut self, this: Node<'a>, slot: u64, function: Type<'a>) -> (Node<'a>, Node<'a>, Node<'a>) {
        let (effect, this) = self.hold(this);
        let table = self.read(self.subobject(self.dereference(this), 0, self.pointer_to(Type::LONG)));
        let entry = |offset, ty| self.read(self.subobject(self.dereference(table), slot * ENTRY_BYTES + offset, ty));
        (effect, entry(0, function), self.offset_pointer(this, entry(8, Type::LONG)))
    }
}
