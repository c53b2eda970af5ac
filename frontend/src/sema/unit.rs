//! The translation unit: indexing its namespaces, and finding what must be compiled.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Sema;
use super::entities::*;
use super::lookup::{Qualifier, Wanted};
use crate::HostLambda;
use crate::constant::Target;
use crate::error::{Error, ErrorKind, Result, attempt, fail};
use crate::limits::MAX_NESTING;
use crate::syntax::ast::{self, DeclarationKind, Specifiers, Tokens};
use crate::syntax::dump;
use crate::text::outline::{Entry, Outline, outline};
use crate::text::token::{Pos, Token};
use crate::types::*;

/// What the module must hold whether or not anything refers to it.
#[derive(Default)]
pub struct Roots {
    pub functions: Vec<FunctionId>,
    pub variables: Vec<VariableId>,
    /// The main file's other device functions, which are checked even if nothing calls them.
    pub checked: Vec<FunctionId>,
    /// The kernel or variable for each of the requested instantiations.
    pub instantiated: Vec<Target>,
    pub may_launch_templates: bool,
    pub host_lambdas: Vec<Option<HostLambda>>,
}

#[derive(Default)]
struct Index<'a> {
    /// The declarations that may define kernels or device variables, or assert something.
    notable: Vec<MemberId>,
    host_functions: Vec<MemberId>,
    main_file: Range<u32>,
    /// How often each kernel template's name has been seen where it cannot be a launch.
    kernel_templates: FxHashMap<&'a str, usize>,
}

impl<'a> Sema<'a> {
    /// `main_file` is the range of source offsets that the main file has.
    pub fn analyze(&mut self, tokens: Tokens<'a>, main_file: Range<u32>) -> Result<Roots> {
        let mut index = Index { main_file, ..Index::default() };
        self.index_namespace(tokens, self.global, false, 0, &mut index)?;
        let mut roots = Roots::default();
        for &member in &index.notable {
            let scope = self.members[member].scope;
            match self.elsewhere(scope, Pos::default(), |sema| sema.find_roots(member, &mut roots)) {
                Err(error) if error.kind() == ErrorKind::Limit => return Err(error),
                Err(error) => self.report(error, None),
                Ok(()) => {}
            }
        }
        if !index.kernel_templates.is_empty() {
            self.find_host_lambdas(tokens, &index.host_functions)?;
            roots.host_lambdas =
                self.host_lambdas.iter().map(|found| found.as_ref().map(|found| found.names.clone())).collect();
        }
        self.add_requested(&mut roots)?;
        if !index.kernel_templates.is_empty() {
            self.add_launched(tokens, &index, &mut roots)?;
        }
        Ok(roots)
    }

    fn add_requested(&mut self, roots: &mut Roots) -> Result<()> {
        for text in &self.options.instantiations {
            let target = self
                .requested_instance(text)
                .map_err(|error| error.note(Pos::default(), format!("the host needs `{text}`")))?;
            roots.instantiated.push(target);
            match target {
                Target::Function(id) => {
                    self.functions[id].first_use.get_or_insert((Pos::default(), None));
                    roots.functions.push(id);
                }
                Target::Variable(id) => roots.variables.push(id),
                Target::Object(_) => {}
            }
        }
        Ok(())
    }

    /// Any mention of a kernel template that is neither a declaration nor a plain launch needs the host compiler.
    fn add_launched(&mut self, tokens: Tokens<'a>, index: &Index<'a>, roots: &mut Roots) -> Result<()> {
        let templates = &index.kernel_templates;
        let mentions = tokens.iter().filter(|token| token.is_name() && templates.contains_key(token.text)).count();
        let mut understood: usize = templates.values().sum();
        for &member in &index.host_functions {
            let kernels = self.find_launches(member, templates)?;
            understood += kernels.len();
            roots.functions.extend(kernels);
        }
        roots.may_launch_templates = mentions > understood;
        Ok(())
    }

    fn index_namespace(
        &mut self,
        tokens: Tokens<'a>,
        scope: ScopeId,
        is_extern_c: bool,
        depth: usize,
        index: &mut Index<'a>,
    ) -> Result<()> {
        if let Some(first) = tokens.first().filter(|_| depth > MAX_NESTING) {
            return Err(Error::limit(first.pos, "nesting", MAX_NESTING));
        }
        for entry in outline(tokens, None) {
            match entry {
                Entry::Namespace { path, is_inline, body } => {
                    let mut inner = scope;
                    for &name in if path.is_empty() { &[""] } else { &path[..] } {
                        inner = self.namespace(inner, name)?;
                    }
                    if (is_inline || path.is_empty()) && !self.scopes[scope].uses.contains(&(0, inner)) {
                        self.scopes[scope].uses.push((0, inner));
                    }
                    self.index_namespace(body, inner, is_extern_c, depth + path.len().max(1), index)?;
                }
                Entry::Linkage { is_c, body } => self.index_namespace(body, scope, is_c, depth + 1, index)?,
                // The namespace may be one that only host code knows.
                Entry::UsingDirective(name) => drop(attempt(self.use_namespace(scope, name))?),
                Entry::Access(_) => {}
                Entry::Declaration(found) => self.index_declaration(&found, scope, is_extern_c, index),
            }
        }
        Ok(())
    }

    fn index_declaration(&mut self, found: &Outline<'a>, scope: ScopeId, is_extern_c: bool, index: &mut Index<'a>) {
        let (member, traits) = (self.new_member(scope, found), found.traits);
        self.members[member].is_extern_c = is_extern_c;
        for &name in &found.names {
            if traits.is_kernel && traits.is_template {
                index.kernel_templates.entry(name).or_default();
            }
            if let Some(count) = index.kernel_templates.get_mut(name) {
                *count += 1;
            }
            match (traits.is_explicit_instantiation, traits.is_qualified) {
                (true, _) => {}
                (_, true) => self.qualified_members.entry(name).or_default().push(member),
                _ => self.binding(scope, name).pending.push(member),
            }
        }
        let mut head = found.tokens.iter().take_while(|token| token.text != "{");
        let is_checked = !traits.is_qualified
            && index.main_file.contains(&found.tokens[0].pos.offset)
            && !head.any(|token| token.text == "__host__");
        let is_wanted = self.options.rdc || is_checked || !ends_in_body(found.tokens);
        let is_root = !traits.is_template && (traits.is_kernel || (traits.is_device && is_wanted));
        let names_kernel = found.names.iter().any(|name| index.kernel_templates.contains_key(name));
        let is_host_function =
            !traits.is_kernel && !traits.is_device && !traits.has_object && ends_in_body(found.tokens);
        index.host_functions.extend(is_host_function.then_some(member));
        if is_root || traits.is_static_assert || traits.is_explicit_instantiation && names_kernel {
            index.notable.push(member);
        }
    }

    fn find_roots(&mut self, member: MemberId, roots: &mut Roots) -> Result<()> {
        let Member { traits, scope, tokens, .. } = self.members[member];
        if traits.is_static_assert {
            // An assertion that needs the host's headers is the host compiler's to check.
            self.declare_member(member)?;
            let failure = self.members[member].failure.clone();
            return failure.filter(|error| error.0.message.starts_with("static assertion")).map_or(Ok(()), Err);
        }
        let declaration = self.parse_member(member)?;
        let DeclarationKind::Simple { declarators, .. } = declaration.kind else { return Ok(()) };
        for declarator in declarators {
            if traits.is_explicit_instantiation {
                let id = self.instance_named_by(declarator, scope)?;
                if tokens[0].text != "extern" && self.functions[id].is_kernel() {
                    self.functions[id].first_use.get_or_insert((declarator.pos, None));
                    roots.functions.push(id);
                }
                continue;
            }
            let owner = match self.qualifier(&declarator.name)? {
                Some(Qualifier::Scope(owner)) => owner,
                _ => scope,
            };
            let ast::NamePart { text: name, pos, .. } = declarator.name.last;
            self.lookup_in(owner, name, pos, Wanted::Any)?;
            self.members[member].outcome()?;
            if declarator.function_type().is_none() {
                if let Some(Entity::Variable(id)) = self.lookup_own(owner, name, pos.order, Wanted::Any)?
                    && self.variables[id].space() != warpc_ir::Space::Shared
                    && !self.is_external(id)?
                {
                    roots.variables.push(id);
                }
            } else if matches!(declarator.body, ast::Body::Unparsed(_)) {
                let id = self.defined_by(declarator, owner, !declaration.templates.is_empty())?;
                let is_private =
                    Specifiers::STATIC | Specifiers::INLINE | Specifiers::FORCE_INLINE | Specifiers::CONSTEXPR;
                let is_exported = self.options.rdc && !declarator.specifiers.has(is_private);
                if !self.functions[id].template.is_empty() {
                    continue;
                } else if self.functions[id].is_kernel() || is_exported {
                    roots.functions.push(id);
                } else if !self.options.rdc {
                    roots.checked.push(id);
                }
            }
        }
        Ok(())
    }

    /// The function that a definition is of.
    fn defined_by(
        &mut self,
        declarator: &'a ast::Declarator<'a>,
        owner: ScopeId,
        is_specialization: bool,
    ) -> Result<FunctionId> {
        let name = declarator.name.last.text;
        if is_specialization && let Some(id) = attempt(self.instance_named_by(declarator, self.context.scope))? {
            return Ok(id);
        }
        for &id in self.own_functions(owner, name)? {
            if self.definition(id)?.is_some_and(|definition| std::ptr::eq(definition.declarator, declarator)) {
                return Ok(id);
            }
        }
        fail!(declarator.pos, "this definition of `{name}` matches no declaration")
    }

    pub(super) fn instance_named_by(
        &mut self,
        declarator: &'a ast::Declarator<'a>,
        scope: ScopeId,
    ) -> Result<FunctionId> {
        let Entity::Functions(functions) = self.find(&declarator.name, Wanted::Any)? else {
            fail!(declarator.pos, "`{}` is not a function template", declarator.name.last.text)
        };
        self.named_instance(functions, Definition { declarator, scope, template: &[] })
    }

    /// The syntax of every declaration that holds device code, for `--emit=ast`.
    pub fn print_device_code(&mut self) -> Result<String> {
        let is_device_code = |token: &Token<'_>| {
            matches!(token.text, "__global__" | "__device__" | "__constant__" | "__shared__" | "__managed__")
        };
        let mut text = String::new();
        for member in self.members.keys().collect::<Vec<_>>() {
            let Member { tokens, scope, .. } = self.members[member];
            if self.enclosing_namespace(scope) == scope
                && !tokens[0].pos.is_builtin()
                && tokens.iter().any(is_device_code)
            {
                let declaration = self.parse_member(member)?;
                text += &self.within(scope, |sema| dump::print(sema.arena, sema.guard, sema, declaration))?;
            }
        }
        Ok(text)
    }
}

fn ends_in_body(tokens: Tokens<'_>) -> bool {
    tokens.last().is_some_and(|last| last.text == "}")
}
