//! Scopes and name lookup.

use smallvec::SmallVec;

use super::Sema;
use super::entities::*;
use crate::error::{Error, Result, attempt, fail};
use crate::syntax::ast::{Name, NamePart, Root};
use crate::text::outline::{CONSTRUCTOR, DESTRUCTOR, USING_DIRECTIVE};
use crate::text::token::Pos;
use crate::types::*;

/// Which kinds of entity a lookup is after.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    Any,
    /// Types, templates and namespaces: before `::`, and after `struct`.
    Scopes,
}

/// What stands before the last `::` of a name.
#[derive(Clone, Copy)]
pub enum Qualifier<'a> {
    Scope(ScopeId),
    Dependent(Type<'a>),
}

impl<'a> Sema<'a> {
    pub(super) fn new_scope(&mut self, kind: ScopeKind<'a>, parent: ScopeId) -> ScopeId {
        self.scopes.push(Scope::new(kind, Some(parent)))
    }

    pub(super) fn binding(&mut self, scope: ScopeId, name: &'a str) -> &mut Binding<'a> {
        self.scopes[scope].has_names = true;
        self.names.entry((scope, name)).or_default()
    }

    pub(super) fn bind(&mut self, scope: ScopeId, name: &'a str, pos: Pos, entity: Entity<'a>) {
        self.binding(scope, name).entities.push((pos.order, entity));
    }

    /// What is bound to a name so far, with no declaration parsed for the purpose.
    pub(super) fn bound(&self, scope: ScopeId, name: &'a str) -> impl Iterator<Item = (u32, Entity<'a>)> {
        self.names.get(&(scope, name)).into_iter().flat_map(|binding| binding.entities.iter().copied())
    }

    pub fn ancestors(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self.scopes[scope].parent)
    }

    pub fn class_of_scope(&self, scope: ScopeId) -> Option<ClassId> {
        match self.scopes[scope].kind {
            ScopeKind::Class(class) => Some(class),
            _ => None,
        }
    }

    pub fn enclosing_namespace(&self, scope: ScopeId) -> ScopeId {
        let is_namespace = |&scope: &ScopeId| matches!(self.scopes[scope].kind, ScopeKind::Namespace { .. });
        self.ancestors(scope).find(is_namespace).unwrap_or(self.global)
    }

    /// The namespace of that name in `parent`, which is made if it is new.
    pub(super) fn namespace(&mut self, parent: ScopeId, name: &'a str) -> Result<ScopeId> {
        let existing = self.bound(parent, name).find_map(|(_, entity)| match entity {
            Entity::Namespace(scope) => Some(scope),
            _ => None,
        });
        if let Some(scope) = existing {
            return Ok(scope);
        }
        let path = match self.scopes[parent].kind {
            ScopeKind::Namespace { path, .. } if parent != self.global || name.is_empty() => {
                &*self.arena.alloc_str(&format!("{path}::{name}"))
            }
            _ => name,
        };
        let scope = self.new_scope(ScopeKind::Namespace { name, path }, parent);
        self.bind(parent, name, Pos::default(), Entity::Namespace(scope));
        for target in self.included.declarations(path, USING_DIRECTIVE) {
            let tokens = self.builtin_tokens(target);
            self.use_namespace(scope, tokens)?;
        }
        Ok(scope)
    }

    /// Parses and declares the declarations of a name in a scope, up to a rank.
    pub(super) fn declare_pending(&mut self, scope: ScopeId, name: &'a str, order: u32) -> Result<()> {
        if let ScopeKind::Namespace { path, .. } = self.scopes[scope].kind
            && !self.names.get(&(scope, name)).is_some_and(|binding| binding.has_builtins)
        {
            for text in self.included.declarations(path, name) {
                self.binding(scope, name).has_builtins = true;
                self.declare_builtin(scope, name, text)?;
            }
        }
        while let Some(binding) = self.names.get_mut(&(scope, name)) {
            let Some(&member) = binding.pending.get(binding.declared) else { break };
            if self.members[member].tokens[0].pos.order > order {
                break;
            }
            binding.declared += 1;
            self.declare_member(member)?;
        }
        Ok(())
    }

    /// Looks in one scope alone.
    pub(super) fn lookup_own(
        &mut self,
        scope: ScopeId,
        name: &'a str,
        order: u32,
        wanted: Wanted,
    ) -> Result<Option<Entity<'a>>> {
        let is_namespace = matches!(self.scopes[scope].kind, ScopeKind::Namespace { .. });
        if !is_namespace && !self.scopes[scope].has_names {
            return Ok(None);
        }
        let is_ordered = is_namespace || self.scopes[scope].kind == ScopeKind::Block;
        let order = if is_ordered { order } else { u32::MAX };
        if self.scopes[scope].kind != ScopeKind::Block {
            self.declare_pending(scope, name, order)?;
        }
        let Some(binding) = self.names.get(&(scope, name)) else { return Ok(None) };
        // Later declarations win, and the user's come after the built-in ones; but a class yields
        // to a function or variable of its name.
        let (mut best, mut best_rank) = (None, (false, 0, 0));
        for &(declared_at, entity) in binding.entities.iter().filter(|(declared_at, _)| *declared_at <= order) {
            let strength = match entity {
                Entity::Failed(_) => 0,
                Entity::Namespace(_) | Entity::Type(_) | Entity::Template(_) | Entity::Pack(_) => 1,
                Entity::Parameter(_) | Entity::Expansion(_) => 1,
                _ if wanted == Wanted::Scopes => continue,
                _ => 2,
            };
            let rank = (declared_at > 0 && strength > 0, strength, declared_at);
            if rank >= best_rank {
                (best, best_rank) = (Some(entity), rank);
            }
        }
        if matches!(best, Some(Entity::Functions(_))) && binding.entities.len() > 1 {
            let mut all: SmallVec<[FunctionId; 16]> = SmallVec::new();
            for &(declared_at, entity) in &binding.entities {
                if let (true, Entity::Functions(functions)) = (declared_at <= order, entity) {
                    all.extend_from_slice(functions);
                }
            }
            best = Some(Entity::Functions(self.list(&all)));
        }
        Ok(best)
    }

    /// Overload sets add up; otherwise the first find stands.
    fn merge(&self, first: Option<Entity<'a>>, second: Option<Entity<'a>>) -> Option<Entity<'a>> {
        match (first, second) {
            (Some(Entity::Functions(a)), Some(Entity::Functions(b))) => {
                Some(Entity::Functions(self.list(&[a, b].concat())))
            }
            (Some(Entity::Failed(_)), Some(_)) => second,
            _ => first.or(second),
        }
    }

    /// Looks in a scope with its bases, or the namespaces that it uses.
    pub(super) fn lookup_in(
        &mut self,
        scope: ScopeId,
        name: &'a str,
        pos: Pos,
        wanted: Wanted,
    ) -> Result<Option<Entity<'a>>> {
        if let ScopeKind::Class(class) = self.scopes[scope].kind {
            self.open_class(class, pos)?;
            let mut found = self.lookup_own(scope, name, pos.order, wanted)?;
            if found.is_none() && !matches!(name, CONSTRUCTOR | DESTRUCTOR) {
                self.guard.check(pos)?;
                for &base in self.classes[class].bases {
                    let inherited = self.lookup_in(self.classes[base].scope, name, pos, wanted)?;
                    found = self.merge(found, inherited);
                }
            }
            return Ok(found);
        }
        let mut found = self.lookup_own(scope, name, pos.order, wanted)?;
        if self.scopes[scope].uses.is_empty() {
            return Ok(found);
        }
        let mut reached: SmallVec<[ScopeId; 8]> = smallvec::smallvec![scope];
        let mut next = 0;
        while next < reached.len() && matches!(found, None | Some(Entity::Functions(_) | Entity::Failed(_))) {
            for index in 0..self.scopes[reached[next]].uses.len() {
                let (from, used) = self.scopes[reached[next]].uses[index];
                if from <= pos.order && !reached.contains(&used) {
                    reached.push(used);
                    let more = self.lookup_own(used, name, pos.order, wanted)?;
                    found = self.merge(found, more);
                }
            }
            next += 1;
        }
        Ok(found)
    }

    /// The C library is in `std` too: a name that `std` lacks is taken from the global built-ins.
    pub(super) fn lookup_qualified(
        &mut self,
        scope: ScopeId,
        name: &'a str,
        pos: Pos,
        wanted: Wanted,
    ) -> Result<Option<Entity<'a>>> {
        let found = self.lookup_in(scope, name, pos, wanted)?;
        let is_lacking = match found {
            Some(Entity::Functions(functions)) => {
                functions.iter().all(|&id| !self.functions[id].declarator.pos.is_builtin())
            }
            other => other.is_none(),
        };
        if !is_lacking || !matches!(self.scopes[scope].kind, ScopeKind::Namespace { path: "std" | "cuda::std", .. }) {
            return Ok(found);
        }
        self.lookup_own(self.global, name, 0, wanted).map(|global| self.merge(found, global))
    }

    /// Looks outwards from the current scope.
    pub(super) fn lookup(&mut self, name: &'a str, pos: Pos, wanted: Wanted) -> Result<Option<Entity<'a>>> {
        let (mut found, mut inherited) = (None, None);
        let mut next = Some(self.context.scope);
        while let Some(scope) = next {
            let here = self.lookup_in(scope, name, pos, wanted)?;
            if here.is_some() && found.is_none() && !pos.is_builtin() {
                if self.is_from_dependent_base(scope, name, pos, wanted)? {
                    (inherited, next) = (inherited.or(here), self.scopes[scope].parent);
                    continue;
                }
                if let Some(hiding) = self.scope_hiding_used_name(scope, name, pos, wanted)? {
                    if hiding == scope {
                        return self.lookup_own(scope, name, pos.order, wanted);
                    }
                    next = Some(hiding);
                    continue;
                }
            }
            found = self.merge(found, here);
            // Functions seen through a using-directive overload with those further out.
            let is_open_set = matches!(found, Some(Entity::Functions(_)))
                && (here.is_none() || !self.scopes[scope].uses.is_empty() && self.bound(scope, name).next().is_none());
            if found.is_some() && !is_open_set {
                break;
            }
            next = self.scopes[scope].parent;
        }
        // The standard never looks in a dependent base. We do, if the name has no other usable meaning.
        Ok(match (found, inherited) {
            (None | Some(Entity::Failed(_)), Some(_)) | (Some(Entity::Template(_)), Some(Entity::Type(_))) => inherited,
            _ => found,
        })
    }

    pub(super) fn scope_of_type(&self, ty: Type<'a>, pos: Pos) -> Result<Qualifier<'a>> {
        Ok(match *ty.kind {
            TypeKind::Class(class) => Qualifier::Scope(self.classes[class].scope),
            TypeKind::Enum(id, _) => Qualifier::Scope(self.enums[id].scope),
            TypeKind::Dependent(_) => Qualifier::Dependent(ty),
            _ => fail!(pos, "`{}` has no members", self.type_name(ty)),
        })
    }

    pub(super) fn qualifier(&mut self, name: &Name<'a>) -> Result<Option<Qualifier<'a>>> {
        let mut qualifier = match name.root {
            Root::Relative => None,
            Root::Global => Some(Qualifier::Scope(self.global)),
            Root::Decltype(ty) => {
                let resolved = self.resolve_pattern(ty)?;
                Some(self.scope_of_type(resolved, ty.pos)?)
            }
        };
        for part in name.qualifiers {
            qualifier = Some(match self.find_part(qualifier, part, Wanted::Scopes)? {
                Some(Entity::Namespace(scope)) => Qualifier::Scope(scope),
                Some(Entity::Type(ty)) => self.scope_of_type(ty, part.pos)?,
                Some(_) => fail!(part.pos, "`{}` is not a class or a namespace", part.text),
                None => return Err(self.undeclared(qualifier, part)),
            });
        }
        Ok(qualifier)
    }

    /// Looks one part of a name up, and applies its template arguments unless it names functions.
    pub(super) fn find_part(
        &mut self,
        qualifier: Option<Qualifier<'a>>,
        part: &NamePart<'a>,
        wanted: Wanted,
    ) -> Result<Option<Entity<'a>>> {
        let found = match qualifier {
            None => self.lookup(part.text, part.pos, wanted)?,
            Some(Qualifier::Scope(scope)) => self.lookup_qualified(scope, part.text, part.pos, wanted)?,
            Some(Qualifier::Dependent(_)) if part.arguments.is_some() => return Err(Error::dependent(part.pos)),
            Some(Qualifier::Dependent(ty)) => {
                return Ok(Some(Entity::Type(self.dependent(Dependent::Member(ty, part.text)))));
            }
        };
        let entity = match found {
            None => return Ok(None),
            Some(Entity::Failed(member)) => return Err(self.failure(member, part)),
            Some(pack @ (Entity::Pack(_) | Entity::Expansion(_))) => self.pack_element(pack, part)?,
            Some(entity) => entity,
        };
        match part.arguments {
            Some(arguments) if !matches!(entity, Entity::Functions(_)) => {
                self.specialize(entity, arguments, part).map(Some)
            }
            _ => Ok(Some(entity)),
        }
    }

    fn failure(&self, member: Option<MemberId>, part: &NamePart<'a>) -> Error {
        let failure = member.and_then(|member| self.members[member].failure.clone());
        failure.map_or_else(Error::reported, |error| error.note(part.pos, format!("`{}` is needed here", part.text)))
    }

    pub(super) fn find(&mut self, name: &Name<'a>, wanted: Wanted) -> Result<Entity<'a>> {
        let qualifier = self.qualifier(name)?;
        self.find_part(qualifier, &name.last, wanted)?.ok_or_else(|| self.undeclared(qualifier, &name.last))
    }

    pub(super) fn undeclared(&self, qualifier: Option<Qualifier<'a>>, part: &NamePart<'a>) -> Error {
        let name = part.text;
        let message = match qualifier {
            Some(Qualifier::Scope(scope)) if scope != self.global => {
                format!("`{}` has no member `{name}`", self.scope_name(scope))
            }
            _ => format!("`{name}` is not declared"),
        };
        let error = Error::new(part.pos, message);
        let is_member = matches!(qualifier, Some(Qualifier::Scope(scope)) if self.class_of_scope(scope).is_some());
        match self.included.missing_header(name) {
            _ if is_member => error,
            Some(header) => error.note(Pos::default(), format!("`#include <{header}>` declares it")),
            None if self.included.skipped.is_empty() => error,
            None => {
                let list = self.included.skipped.join(", ");
                error.note(Pos::default(), format!("device code cannot use these system headers: {list}"))
            }
        }
    }

    /// Adds the functions that argument-dependent lookup finds.
    pub(super) fn lookup_by_arguments(
        &mut self,
        name: &'a str,
        types: impl Iterator<Item = Type<'a>>,
        pos: Pos,
        functions: &mut Vec<FunctionId>,
    ) -> Result<()> {
        let mut scopes = Vec::new();
        for ty in types {
            self.associate(ty, pos, &mut scopes)?;
        }
        // A template also sees what is declared after it.
        let is_instance = |scope: ScopeId| self.scopes[scope].kind == ScopeKind::Transparent;
        let sees_all = scopes.is_empty() || self.ancestors(self.context.scope).any(is_instance);
        for scope in scopes {
            let order = if sees_all { u32::MAX } else { pos.order };
            if let Some(Entity::Functions(found)) = self.lookup_own(scope, name, order, Wanted::Any)? {
                functions.extend_from_slice(found);
            }
        }
        Ok(())
    }

    fn associate(&mut self, ty: Type<'a>, pos: Pos, scopes: &mut Vec<ScopeId>) -> Result<()> {
        let owner = match *ty.kind {
            TypeKind::Pointer(inner) | TypeKind::Reference(inner, _) | TypeKind::Array(inner, _) => {
                return self.associate(inner, pos, scopes);
            }
            TypeKind::Enum(id, _) => self.enums[id].owner,
            TypeKind::Class(class) => {
                self.guard.check(pos)?;
                attempt(self.open_class(class, pos))?;
                let Class { friends, bases, instance_of, owner, .. } = self.classes[class];
                scopes.extend(friends.filter(|friends| !scopes.contains(friends)));
                for &base in bases {
                    self.associate(self.class_type(base), pos, scopes)?;
                }
                for argument in instance_of.map_or(&[][..], |(_, arguments)| arguments) {
                    // Only the namespace of an argument counts, so it need not be instantiated.
                    if let Argument::Type(Type { kind: &TypeKind::Class(inner), .. }) = *argument {
                        let namespace = self.enclosing_namespace(self.classes[inner].owner);
                        scopes.extend(Some(namespace).filter(|namespace| !scopes.contains(namespace)));
                    }
                }
                owner
            }
            _ => return Ok(()),
        };
        let friends = self.class_of_scope(owner).and_then(|outer| self.classes[outer].friends);
        let namespace = self.enclosing_namespace(owner);
        // An inline or anonymous namespace brings its parent, which uses it.
        let parent = self.scopes[namespace].parent.filter(|&parent| self.scopes[parent].uses.contains(&(0, namespace)));
        for scope in [friends, Some(namespace), parent].into_iter().flatten() {
            if !scopes.contains(&scope) {
                scopes.push(scope);
            }
        }
        Ok(())
    }
}
