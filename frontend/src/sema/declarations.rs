//! Entering the declarations of namespaces and classes into their scopes.

use warpc_ir as ir;

use super::Sema;
use super::entities::*;
use super::lookup::{Qualifier, Wanted};
use crate::error::{ErrorKind, Result, attempt, fail};
use crate::syntax::Parser;
use crate::syntax::ast::{self, Declaration, DeclarationKind, Declarator, Specifiers, Tokens, TypeExprKind};
use crate::text::outline::{Access, CONSTRUCTOR, Entry, Outline, outline};
use crate::text::token::{self, Lexer, Pos};
use crate::types::*;

/// The template header of a declaration that belongs to the thing declared.
pub(super) type Header<'a> = Option<&'a [ast::TemplateParameter<'a>]>;

impl<'a> Sema<'a> {
    /// Declares what the built-in headers cannot.
    pub(super) fn predeclare(&mut self) {
        use ir::Type::{BF16, BF16x2, F16, F16x2};
        let (global, pos) = (self.global, Pos::default());
        let registers =
            [("__warpc_f16", F16), ("__warpc_bf16", BF16), ("__warpc_f16x2", F16x2), ("__warpc_bf16x2", BF16x2)];
        for (name, ty) in registers {
            self.bind(global, name, pos, Entity::Type(self.make(TypeKind::Register(ty))));
        }
        let options = self.options;
        let settings = [
            ("__warpc_arch", u64::from(options.arch) * 10),
            ("__warpc_fast_math", options.fast_math.into()),
            ("__warpc_ftz", options.ftz.into()),
            ("__warpc_prec_sqrt", options.prec_sqrt.into()),
        ];
        for (name, value) in settings {
            self.bind(global, name, pos, Entity::Value(self.constant(Type::INT, value, pos)));
        }
        for name in ["__underlying_type", "__make_integer_seq", "__warpc_lambda"] {
            let primary = TemplateDefinition { parameters: &[], scope: global, what: Templated::Builtin };
            let id = self.templates.push(Template::new(name, global, primary));
            self.bind(global, name, pos, Entity::Template(id));
        }
    }

    pub(super) fn builtin_tokens(&self, text: &'static str) -> Tokens<'a> {
        // The build script has seen these tokens balance.
        self.list(&token::prepare(Lexer::new(self.arena, text, 0).collect(), 0).unwrap_or_default())
    }

    pub(super) fn declare_builtin(&mut self, scope: ScopeId, name: &'a str, text: &'static str) -> Result<()> {
        if text.is_empty() {
            return self.namespace(scope, name).map(drop);
        }
        // A declaration of several names is in the index under each.
        if self.bound(scope, text).next().is_some() {
            return Ok(());
        }
        let tokens = self.builtin_tokens(text);
        let Some(Entry::Declaration(found)) = outline(tokens, None).next() else { return Ok(()) };
        if found.names.len() > 1 {
            self.bind(scope, text, Pos::default(), Entity::Failed(None));
        }
        let member = self.new_member(scope, &found);
        self.declare_member(member)
    }

    pub(super) fn new_member(&mut self, scope: ScopeId, found: &Outline<'a>) -> MemberId {
        let Outline { tokens, traits, .. } = *found;
        self.members.push(Member {
            tokens,
            scope,
            traits,
            is_extern_c: false,
            access: Access::Public,
            is_declared: false,
            failure: None,
        })
    }

    pub(super) fn use_namespace(&mut self, scope: ScopeId, name: Tokens<'a>) -> Result<()> {
        let pos = name.first().map_or(Pos::default(), |token| token.pos);
        self.elsewhere(scope, pos, |sema| {
            let name = Parser::new(sema.arena, sema, name, None).whole_name()?;
            sema.using_directive(&name)
        })
    }

    fn using_directive(&mut self, name: &ast::Name<'a>) -> Result<()> {
        let Entity::Namespace(used) = self.find(name, Wanted::Scopes)? else {
            fail!(name.last.pos, "`{}` is not a namespace", name.last.text)
        };
        self.scopes[self.context.scope].uses.push((name.last.pos.order, used));
        Ok(())
    }

    pub(super) fn parse_member(&mut self, id: MemberId) -> Result<&'a Declaration<'a>> {
        let Member { tokens, scope, .. } = self.members[id];
        let key = tokens.as_ptr().addr();
        if let Some(&parsed) = self.parsed_members.get(&key) {
            return Ok(parsed);
        }
        let class = self.class_of_scope(scope).map(|class| self.classes[class].definition.and_then(|class| class.name));
        let class_name = class.map(|name| name.map_or("", |name| name.last.text));
        let parsed = self.elsewhere(scope, tokens[0].pos, |sema| {
            let mut parser = Parser::new(sema.arena, sema, tokens, class_name);
            let parsed = parser.member_declaration();
            parser.unless_skipped(parsed)
        })?;
        let parsed = self.alloc(parsed);
        self.parsed_members.insert(key, parsed);
        Ok(parsed)
    }

    /// An error here is kept until one of the names is used, since host code is full of them.
    pub(super) fn declare_member(&mut self, id: MemberId) -> Result<()> {
        let Member { tokens, scope, is_extern_c, is_declared, .. } = self.members[id];
        if is_declared {
            return Ok(());
        }
        self.members[id].is_declared = true;
        let linkage = if is_extern_c { Specifiers::EXTERN_C } else { Specifiers::default() };
        let declared = self.parse_member(id).and_then(|declaration| {
            self.elsewhere(scope, tokens[0].pos, |sema| {
                sema.declare(declaration, declaration.templates.last().copied(), linkage)
            })
        });
        let Err(error) = declared else { return Ok(()) };
        if error.kind() == ErrorKind::Limit {
            return Err(error);
        }
        self.members[id].failure = Some(error);
        let class_name = self.class_of_scope(scope).map(|class| self.classes[class].name);
        if let Some(Entry::Declaration(found)) = outline(tokens, class_name).next() {
            found.names.iter().for_each(|name| self.bind(scope, name, tokens[0].pos, Entity::Failed(Some(id))));
        }
        Ok(())
    }

    /// Declares anything but a variable of a block, in the current scope.
    pub(super) fn declare(
        &mut self,
        declaration: &'a Declaration<'a>,
        header: Header<'a>,
        linkage: Specifiers,
    ) -> Result<()> {
        let (scope, pos) = (self.context.scope, declaration.pos);
        match declaration.kind {
            DeclarationKind::Simple { base, declarators } => {
                match (base.kind, header) {
                    (TypeExprKind::Class(class), Some(parameters)) if declarators.is_empty() => {
                        let Some(name) = class.name else { fail!(pos, "a class template needs a name") };
                        return self.declare_template(&name.last, scope, parameters, Templated::Class(class));
                    }
                    (TypeExprKind::Class(class), None) if class.body.is_some() || declarators.is_empty() => {
                        self.declare_class(class, scope)?;
                    }
                    (TypeExprKind::Enum(_), None) => drop(self.resolve(base)?),
                    _ => {}
                }
                declarators.iter().try_for_each(|declarator| self.declare_one(declarator, header, linkage))
            }
            DeclarationKind::Alias { name, ty } => match header {
                Some(parameters) => {
                    self.declare_template(&ast::Name::simple(name, pos).last, scope, parameters, Templated::Alias(ty))
                }
                None => self.declare_alias(name, ty, pos),
            },
            DeclarationKind::Using { names, is_pack } => names.iter().try_for_each(|name| match is_pack {
                true => self.expand(pos, |sema| sema.using_declaration(name)).map(drop),
                false => self.using_declaration(name),
            }),
            DeclarationKind::UsingDirective(name) => self.using_directive(name),
            DeclarationKind::NamespaceAlias { name, target } => {
                let namespace = self.find(target, Wanted::Scopes)?;
                self.bind(scope, name, pos, namespace);
                Ok(())
            }
            DeclarationKind::StaticAssert { condition, message } => {
                match (self.constant_condition(condition)?, message) {
                    (true, _) => Ok(()),
                    (false, Some(message)) => fail!(pos, "static assertion failed: {}", self.string_text(message)?),
                    (false, None) => fail!(pos, "static assertion failed"),
                }
            }
            DeclarationKind::Bindings { .. } => fail!(pos, "structured bindings are supported only inside functions"),
        }
    }

    fn declare_alias(&mut self, name: &'a str, ty: &'a ast::TypeExpr<'a>, pos: Pos) -> Result<()> {
        let ty = self.resolve(ty)?;
        // `typedef struct { ... } Name` gives the class its name in symbols.
        match *ty.kind {
            TypeKind::Class(class) if self.classes[class].name.is_empty() => self.classes[class].name = name,
            TypeKind::Enum(id, _) if self.enums[id].name.is_empty() => self.enums[id].name = name,
            _ => {}
        }
        self.bind(self.context.scope, name, pos, Entity::Type(ty));
        Ok(())
    }

    fn using_declaration(&mut self, name: &'a ast::Name<'a>) -> Result<()> {
        let scope = self.context.scope;
        let base = match self.qualifier(name)? {
            Some(Qualifier::Scope(base)) => self.class_of_scope(base),
            _ => None,
        };
        let repeats_qualifier = name.qualifiers.last().is_some_and(|part| part.text == name.last.text);
        let (text, entity) = match base {
            Some(base) if repeats_qualifier || self.classes[base].name == name.last.text => {
                (CONSTRUCTOR, Entity::Functions(self.constructors(base, name.last.pos)?))
            }
            _ => (name.last.text, self.find(name, Wanted::Any)?),
        };
        self.bind(scope, text, name.last.pos, entity);
        Ok(())
    }

    pub(super) fn declare_one(
        &mut self,
        declarator: &'a Declarator<'a>,
        header: Header<'a>,
        linkage: Specifiers,
    ) -> Result<()> {
        let (scope, name) = (self.context.scope, &declarator.name.last);
        let class = self.class_of_scope(scope);
        if declarator.specifiers.has(Specifiers::TYPEDEF) {
            self.align_alias(declarator)?;
            self.declare_alias(name.text, declarator.ty, name.pos)?;
        } else if declarator.function_type().is_some() {
            self.declare_function(declarator, header, linkage)?;
        } else if let Some(parameters) = header {
            self.declare_template(name, scope, parameters, Templated::Variable(declarator))?;
        } else if let Some(class) = class.filter(|_| !declarator.specifiers.has(Specifiers::STATIC)) {
            self.bind(scope, name.text, name.pos, Entity::Field(class, name.text));
        } else {
            self.declare_variable(declarator, linkage);
        }
        Ok(())
    }

    /// As in GCC, a `typedef` may align the class that it defines, but does not pad it. No other type can carry that.
    fn align_alias(&mut self, declarator: &'a Declarator<'a>) -> Result<()> {
        let Some(attribute) = declarator.attributes.iter().find(|attribute| attribute.name == "aligned") else {
            return Ok(());
        };
        let (ty, requested) = (self.resolve(declarator.ty)?, self.requested_alignment(declarator.attributes)?);
        if let (TypeExprKind::Class(ast::Class { body: Some(_), .. }), Some(class)) = (declarator.ty.kind, ty.class()) {
            self.classes[class].least_alignment = requested;
        } else if requested != self.measure(ty, attribute.pos)?.1 {
            fail!(attribute.pos, "a `typedef` that changes its type's alignment is not supported; align a struct");
        }
        Ok(())
    }

    /// Declares a class, or gives one declared before its definition.
    pub(super) fn declare_class(&mut self, class: &'a ast::Class<'a>, scope: ScopeId) -> Result<Type<'a>> {
        let key = (std::ptr::from_ref(class).addr(), scope);
        if let Some(&known) = self.defined_types.get(&key) {
            return Ok(known);
        }
        let name = class.name.map_or("", |name| name.last.text);
        let earlier = self.bound(scope, name).find_map(|(order, entity)| match entity {
            // The user's own definition hides a built-in one.
            Entity::Type(ty) if order > 0 || class.pos.is_builtin() || class.body.is_none() => ty.class(),
            _ => None,
        });
        let id = match earlier {
            Some(id) if class.body.is_some() && self.classes[id].definition.is_some() => {
                fail!(class.pos, "`{name}` is defined twice")
            }
            Some(id) => id,
            None => self.new_class(name, scope),
        };
        let ty = self.class_type(id);
        if earlier.is_none() && !name.is_empty() {
            self.bind(scope, name, class.pos, Entity::Type(ty));
        }
        if class.body.is_some() {
            self.classes[id].definition = Some(class);
        }
        self.defined_types.insert(key, ty);
        Ok(ty)
    }

    /// The declarations written as `Owner::name`, each with a scope in which the parameters of the
    /// owner's template, if any, are bound, and with the header that is left for the member itself.
    pub(super) fn declarations_outside(
        &mut self,
        owner: ScopeId,
        name: &'a str,
    ) -> Result<Vec<(&'a Declaration<'a>, ScopeId, Header<'a>)>> {
        let mut found = Vec::new();
        let owner_name = self.class_of_scope(owner).map(|class| self.classes[class].name);
        for member in self.qualified_members.get(name).cloned().unwrap_or_default() {
            let Member { tokens, scope, traits, .. } = self.members[member];
            if traits.is_template && owner_name.is_some_and(|owner| tokens.iter().all(|token| token.text != owner)) {
                continue;
            }
            let Some(declaration) = attempt(self.parse_member(member))? else { continue };
            let declared = match declaration.kind {
                DeclarationKind::Simple { declarators: [declarator, ..], .. } => Some(&declarator.name),
                DeclarationKind::Simple { base: ast::TypeExpr { kind: TypeExprKind::Class(class), .. }, .. } => {
                    class.name
                }
                _ => None,
            };
            let Some(declared) = declared else { continue };
            let matched = self.elsewhere(scope, declaration.pos, |sema| sema.match_owner(declaration, declared, owner));
            if let Some((scope, header)) = attempt(matched)?.flatten() {
                found.push((declaration, scope, header));
            }
        }
        Ok(found)
    }

    fn match_owner(
        &mut self,
        declaration: &'a Declaration<'a>,
        name: &ast::Name<'a>,
        owner: ScopeId,
    ) -> Result<Option<(ScopeId, Header<'a>)>> {
        let mut headers = declaration.templates.iter().copied();
        let mut inside = owner;
        let mut qualifier = matches!(name.root, ast::Root::Global).then_some(Qualifier::Scope(self.global));
        for part in name.qualifiers {
            let parameters = part.arguments.and_then(|_| headers.next()).unwrap_or(&[]);
            let outer = self.context.scope;
            self.context.scope = self.pattern_scope(parameters, outer);
            let mut entity = self.find_part(qualifier, part, Wanted::Scopes)?;
            if let Some(Entity::Type(pattern)) = entity
                && pattern.is_dependent()
            {
                let classes = self.ancestors(owner).filter_map(|scope| self.class_of_scope(scope));
                let matched = classes.map(|class| self.class_type(class)).find_map(|class| {
                    self.deduce_exactly(parameters, &[Argument::Type(pattern)], &[Argument::Type(class)])
                        .zip(Some(class))
                });
                let Some((deduced, class)) = matched else { return Ok(None) };
                let (arguments, bindings) = self.complete_arguments(parameters, outer, deduced, part.pos)?;
                self.context.scope = bindings;
                inside = self.argument_scope(parameters, arguments, inside);
                entity = Some(Entity::Type(class));
            }
            qualifier = Some(match entity {
                Some(Entity::Namespace(scope)) => Qualifier::Scope(scope),
                Some(Entity::Type(ty)) => self.scope_of_type(ty, part.pos)?,
                _ => return Ok(None),
            });
        }
        Ok(matches!(qualifier, Some(Qualifier::Scope(scope)) if scope == owner).then(|| (inside, headers.next())))
    }
}
