//! Classes: finding a definition, its bases and its members.

use super::Sema;
use super::entities::*;
use super::lookup::{Qualifier, Wanted};
use crate::error::{Error, Result, attempt, fail};
use crate::limits::MAX_BASES;
use crate::syntax::ast::{self, Tokens};
use crate::text::outline::{Access, Entry, outline};
use crate::text::token::Pos;
use crate::types::*;

impl<'a> Sema<'a> {
    pub(super) fn new_class(&mut self, name: &'a str, owner: ScopeId) -> ClassId {
        let scope = self.new_scope(ScopeKind::Class(self.classes.next_key()), owner);
        self.classes.push(Class {
            name,
            owner,
            scope,
            friends: None,
            instance_of: None,
            definition: None,
            is_open: false,
            bases: &[],
            dependent_bases: &[],
            base_count: 0,
            least_alignment: 1,
            members: &[],
            layout: Progress::NotStarted,
            special: None,
            has_implicit_members: false,
            restricts_access: false,
            call_operator: None,
            virtual_tables: None,
        })
    }

    pub fn class_name(&self, id: ClassId) -> String {
        self.type_name(self.class_type(id))
    }

    /// Makes a class's bases known and its members findable, instantiating it if need be.
    pub(super) fn open_class(&mut self, id: ClassId, pos: Pos) -> Result<()> {
        if self.classes[id].is_open {
            return Ok(());
        }
        let Class { owner, scope, .. } = self.classes[id];
        let opened = self.elsewhere(owner, pos, |sema| {
            let definition = sema.find_class_definition(id, pos)?;
            sema.classes[id].definition = Some(definition);
            sema.context.scope = sema.scopes[scope].parent.unwrap_or(owner);
            // A base may mention the class, as long as it does not look inside.
            sema.classes[id].is_open = true;
            let bases = sema.resolve_bases(id, definition);
            sema.classes[id].is_open = bases.is_ok();
            sema.classes[id].bases = bases?;
            sema.enter_members(id, definition);
            sema.check_assertions(id)
        });
        opened.map_err(|error| self.in_class(error, id, pos))
    }

    pub(super) fn in_class(&self, error: Error, id: ClassId, pos: Pos) -> Error {
        if self.classes[id].instance_of.is_none() || error.0.pos == pos || error.0.notes.len() > 20 {
            return error;
        }
        error.note(pos, format!("in the instantiation of `{}`", self.class_name(id)))
    }

    fn find_class_definition(&mut self, id: ClassId, pos: Pos) -> Result<&'a ast::Class<'a>> {
        let Class { name, owner, scope, instance_of, .. } = self.classes[id];
        let mut found = None;
        if let Some((template, arguments)) = instance_of {
            if let (Templated::Class(definition), bindings) = self.select_definition(template, arguments, pos)? {
                found = Some((definition, bindings)).filter(|_| definition.body.is_some());
            }
        } else {
            self.declare_pending(owner, name, u32::MAX)?;
            if let Some(definition) = self.classes[id].definition {
                return Ok(definition);
            }
            for (declaration, bindings, _) in self.declarations_outside(owner, name)? {
                if let ast::DeclarationKind::Simple { base, .. } = declaration.kind
                    && let ast::TypeExprKind::Class(definition @ ast::Class { body: Some(_), .. }) = base.kind
                {
                    found = Some((definition, bindings));
                }
            }
        }
        let Some((definition, bindings)) = found else {
            if let Some((_, Entity::Failed(Some(member)))) = self.bound(owner, name).last() {
                self.members[member].outcome()?;
            }
            fail!(pos, "`{}` is declared but not defined", self.class_name(id))
        };
        self.scopes[scope].parent = Some(bindings);
        Ok(definition)
    }

    fn resolve_bases(&mut self, id: ClassId, definition: &'a ast::Class<'a>) -> Result<&'a [ClassId]> {
        let (mut bases, mut dependent_bases) = (Vec::new(), Vec::new());
        for base in definition.bases {
            let pos = base.ty.pos;
            if base.is_virtual {
                fail!(pos, "virtual base classes are not supported");
            }
            let types = if base.is_pack {
                self.expand(pos, |sema| sema.resolve(base.ty))?.0
            } else {
                vec![self.resolve(base.ty)?]
            };
            for ty in types {
                let Some(class) = ty.class() else { fail!(pos, "the base `{}` is not a class", self.type_name(ty)) };
                self.open_class(class, pos)?;
                if self.base_distance(class, id).is_some() {
                    fail!(pos, "`{}` derives from itself", self.classes[id].name);
                }
                bases.push(class);
                if !pos.is_builtin() && self.type_mentions_parameter(base.ty) {
                    dependent_bases.push(class);
                }
            }
        }
        self.classes[id].dependent_bases = self.list(&dependent_bases);
        self.classes[id].base_count = bases.iter().map(|&base| 1 + self.classes[base].base_count).sum();
        if self.classes[id].base_count > MAX_BASES {
            return Err(Error::limit(definition.pos, "the number of base classes", MAX_BASES));
        }
        Ok(self.list(&bases))
    }

    fn enter_members(&mut self, id: ClassId, definition: &'a ast::Class<'a>) {
        let scope = self.classes[id].scope;
        let name = definition.name.map_or("", |name| name.last.text);
        if !name.is_empty() {
            self.bind(scope, name, definition.pos, Entity::Type(self.class_type(id)));
        }
        let (mut members, mut has_friends) = (Vec::new(), false);
        let mut access = if definition.starts_private { Access::Private } else { Access::Public };
        for entry in outline(definition.body.unwrap_or(&[]), Some(name)) {
            let found = match entry {
                Entry::Access(now) => {
                    access = now;
                    continue;
                }
                Entry::Declaration(found) => found,
                _ => continue,
            };
            let mut home = scope;
            if found.traits.is_friend {
                has_friends = true;
                if found.tokens.last().is_none_or(|last| last.text != "}") {
                    continue;
                }
                home = self.classes[id].friends.unwrap_or_else(|| self.new_scope(ScopeKind::Transparent, scope));
                self.classes[id].friends = Some(home);
            }
            let member = self.new_member(home, &found);
            self.members[member].access = access;
            found.names.iter().for_each(|name| self.binding(home, name).pending.push(member));
            if found.names.is_empty() && found.traits.has_object {
                for name in anonymous_members(found.tokens) {
                    self.bind(scope, name, definition.pos, Entity::Field(id, name));
                }
            }
            members.extend((home == scope).then_some(member));
        }
        self.classes[id].members = self.list(&members);
        self.classes[id].restricts_access =
            !has_friends && members.iter().any(|&member| self.members[member].access != Access::Public);
    }

    fn check_assertions(&mut self, id: ClassId) -> Result<()> {
        for &member in self.classes[id].members {
            if self.members[member].traits.is_static_assert {
                self.declare_member(member)?;
                self.members[member].outcome()?;
            }
        }
        Ok(())
    }

    /// How many derivations lead from a base to a class that is open.
    pub(super) fn base_distance(&self, derived: ClassId, base: ClassId) -> Option<u32> {
        if derived == base {
            return Some(0);
        }
        self.classes[derived].bases.iter().find_map(|&next| self.base_distance(next, base)).map(|steps| steps + 1)
    }

    /// Like [`Self::base_distance`], for any types; an incomplete class has no bases.
    pub(super) fn derivation(&mut self, derived: Type<'a>, base: Type<'a>, pos: Pos) -> Result<Option<u32>> {
        let (Some(derived), Some(base)) = (derived.class(), base.class()) else { return Ok(None) };
        if derived != base {
            attempt(self.open_class(derived, pos))?;
        }
        Ok(self.base_distance(derived, base))
    }

    pub(super) fn base_offset(&mut self, derived: ClassId, base: ClassId, pos: Pos) -> Result<u64> {
        if derived == base {
            return Ok(0);
        }
        let bases = self.layout(derived, pos)?.bases;
        let mut paths = bases.iter().filter(|next| self.base_distance(next.class, base).is_some());
        let problem = match (paths.next(), paths.next()) {
            (Some(next), None) => return Ok(next.offset + self.base_offset(next.class, base, pos)?),
            (Some(_), Some(_)) => "an ambiguous",
            (None, _) => "not a",
        };
        fail!(pos, "`{}` is {problem} base of `{}`", self.class_name(base), self.class_name(derived))
    }

    /// Looks up what follows `.` or `->`.
    pub(super) fn find_member(&mut self, class: ClassId, name: &'a ast::Name<'a>) -> Result<Entity<'a>> {
        let mut qualifier = Some(Qualifier::Scope(self.classes[class].scope));
        if let Some(first) = name.qualifiers.first() {
            let is_inside = self.lookup_in(self.classes[class].scope, first.text, first.pos, Wanted::Scopes)?.is_some();
            let is_outside = self.lookup(first.text, first.pos, Wanted::Scopes)?.is_some();
            let scope = if is_inside && !is_outside { self.classes[class].scope } else { self.context.scope };
            qualifier = self.within(scope, |sema| sema.qualifier(name))?;
        }
        self.find_part(qualifier, &name.last, Wanted::Any)?.ok_or_else(|| self.undeclared(qualifier, &name.last))
    }

    /// Refuses a use of a member from outside its class, if no member of that name is open to it.
    /// Friendship is not followed: a class that has any friend hides nothing.
    pub(super) fn check_access(&self, class: ClassId, name: &'a str, pos: Pos) -> Result<()> {
        let Class { restricts_access: true, scope, .. } = self.classes[class] else { return Ok(()) };
        let declared = self.names.get(&(scope, name)).map_or(&[][..], |binding| &binding.pending);
        let is_all = |levels: &[Access]| {
            !declared.is_empty() && declared.iter().all(|&member| levels.contains(&self.members[member].access))
        };
        let mut enclosing = self.ancestors(self.context.scope).filter_map(|scope| self.class_of_scope(scope));
        let level = if is_all(&[Access::Private]) && !enclosing.any(|inner| inner == class) {
            "private"
        } else if is_all(&[Access::Protected]) && !enclosing.any(|inner| self.base_distance(inner, class).is_some()) {
            "protected"
        } else {
            return Ok(());
        };
        fail!(pos, "`{name}` is a {level} member of `{}`", self.class_name(class))
    }

    /// The member functions of that name, those of bases included.
    pub(super) fn member_functions(&mut self, class: ClassId, name: &'a str, pos: Pos) -> Result<&'a [FunctionId]> {
        Ok(match self.lookup_in(self.classes[class].scope, name, pos, Wanted::Any)? {
            Some(Entity::Functions(functions)) => functions,
            _ => &[],
        })
    }

    /// Like [`Self::member_functions`], for any type.
    pub(super) fn functions_of_type(&mut self, ty: Type<'a>, name: &'a str, pos: Pos) -> Result<&'a [FunctionId]> {
        match ty.class() {
            Some(class) => self.member_functions(class, name, pos),
            None => Ok(&[]),
        }
    }

    pub(super) fn own_functions(&mut self, scope: ScopeId, name: &'a str) -> Result<&'a [FunctionId]> {
        Ok(match self.lookup_own(scope, name, u32::MAX, Wanted::Any)? {
            Some(Entity::Functions(functions)) => functions,
            _ => &[],
        })
    }

    pub(super) fn field(&mut self, class: ClassId, name: &str, pos: Pos) -> Result<Field<'a>> {
        let fields = self.layout(class, pos)?.named_fields;
        match fields.binary_search_by(|field| field.name.cmp(name)) {
            Ok(index) => Ok(fields[index]),
            Err(_) => fail!(pos, "`{}` has no field `{name}`", self.class_name(class)),
        }
    }
}

/// The names that an anonymous struct or union lends to the scope around it.
fn anonymous_members<'a>(tokens: Tokens<'a>) -> Vec<&'a str> {
    let (mut names, mut pending) = (Vec::new(), vec![tokens]);
    while let Some(tokens) = pending.pop() {
        let Some(open) = tokens.iter().position(|token| token.text == "{") else { continue };
        for entry in outline(&tokens[open + 1..open + tokens[open].width() - 1], Some("")) {
            match entry {
                Entry::Declaration(found) if found.names.is_empty() => pending.push(found.tokens),
                Entry::Declaration(found) if found.traits.has_object => names.extend(found.names),
                _ => {}
            }
        }
    }
    names
}
