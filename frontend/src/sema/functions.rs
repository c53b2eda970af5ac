//! Functions: their declarations, signatures, instances and definitions.

use super::Sema;
use super::declarations::Header;
use super::deduction::Deduced;
use super::entities::*;
use super::resolve::has_auto;
use crate::error::{Error, Result, attempt, fail};
use crate::limits::MAX_TEMPLATE_DEPTH;
use crate::syntax::ast::{self, Attribute, DeclarationKind, Declarator, Specifiers, TemplateParameter, TypeExprKind};
use crate::text::outline::CONVERSION;
use crate::text::token::Pos;
use crate::tree::{ExprKind, Node};
use crate::types::*;

fn has_body(declarator: &Declarator<'_>) -> bool {
    matches!(declarator.body, ast::Body::Unparsed(_) | ast::Body::Defaulted)
}

impl<'a> Sema<'a> {
    /// The execution space of a function or variable that names none.
    pub(super) fn default_space(&self, declarator: &Declarator<'a>) -> Specifiers {
        let spaces = Specifiers::HOST | Specifiers::GLOBAL | Specifiers::SHARED | Specifiers::CONSTANT;
        let applies = self.options.default_device && !declarator.pos.is_builtin() && !declarator.specifiers.has(spaces);
        if applies { Specifiers::DEVICE } else { Specifiers::default() }
    }

    pub(super) fn new_function(
        &mut self,
        declarator: &'a Declarator<'a>,
        owner: ScopeId,
        template: &'a [TemplateParameter<'a>],
    ) -> FunctionId {
        let is_allocator = declarator.name.last.text.starts_with("operator ");
        let class =
            self.class_of_scope(owner).filter(|_| !declarator.specifiers.has(Specifiers::STATIC) && !is_allocator);
        self.functions.push(Function {
            declarator,
            owner,
            scope: owner,
            specifiers: declarator.specifiers | self.default_space(declarator),
            template,
            instance_of: None,
            definition: has_body(declarator).then_some(Definition { declarator, scope: owner, template }),
            is_settled: false,
            signature: Progress::NotStarted,
            body: Progress::NotStarted,
            class,
            first_use: None,
            depth: 0,
        })
    }

    pub(super) fn bound_functions(&self, scope: ScopeId, name: &'a str) -> Vec<FunctionId> {
        let sets = self.bound(scope, name).filter_map(|(_, entity)| match entity {
            Entity::Functions(functions) => Some(functions),
            _ => None,
        });
        sets.flatten().copied().collect()
    }

    pub(super) fn declare_function(
        &mut self,
        declarator: &'a Declarator<'a>,
        header: Header<'a>,
        linkage: Specifiers,
    ) -> Result<FunctionId> {
        let (scope, name) = (self.context.scope, declarator.name.last.text);
        let definition = Definition { declarator, scope, template: header.unwrap_or(&[]) };
        if header.is_some_and(<[_]>::is_empty) {
            return self.declare_specialization(scope, definition);
        }
        if self.class_of_scope(scope).is_none() && !declarator.pos.is_builtin() {
            for earlier in self.bound_functions(scope, name) {
                let function = &self.functions[earlier];
                let may_merge = function.owner == scope
                    && !function.declarator.pos.is_builtin()
                    && match (function.definition.is_some(), has_body(declarator)) {
                        (true, true) => false,
                        // Templates that differ only in a constraint have equal patterns.
                        (false, false) => header.is_none(),
                        _ => true,
                    };
                if may_merge && self.is_redeclaration(earlier, definition)? {
                    self.merge_declaration(earlier, definition);
                    self.merge_defaults(earlier, declarator);
                    return Ok(earlier);
                }
            }
        }
        let id = self.new_function(declarator, scope, definition.template);
        self.functions[id].specifiers = self.functions[id].specifiers | linkage;
        self.bind(scope, name, declarator.pos, Entity::Functions(self.list(&[id])));
        Ok(id)
    }

    /// A later declaration may add default arguments.
    fn merge_defaults(&mut self, id: FunctionId, later: &Declarator<'a>) {
        let first = self.functions[id].declarator;
        let (Some(known), Some(new)) = (first.function_type(), later.function_type()) else { return };
        if new.parameters.iter().all(|parameter| parameter.default.is_none()) {
            return;
        }
        let merge = |(known, new): (&ast::Parameter<'a>, &ast::Parameter<'a>)| ast::Parameter {
            default: known.default.or(new.default),
            ..*known
        };
        let parameters = self.arena.alloc_slice_fill_iter(known.parameters.iter().zip(new.parameters).map(merge));
        let kind = TypeExprKind::Function(self.alloc(ast::FunctionType { parameters, ..*known }));
        self.functions[id].declarator =
            self.alloc(Declarator { ty: self.alloc(ast::TypeExpr { kind, ..*first.ty }), ..*first });
    }

    fn merge_declaration(&mut self, id: FunctionId, other: Definition<'a>) {
        let function = &mut self.functions[id];
        function.specifiers = function.specifiers | other.declarator.specifiers;
        if has_body(other.declarator) {
            function.definition = Some(other);
        }
    }

    fn is_redeclaration(&mut self, id: FunctionId, other: Definition<'a>) -> Result<bool> {
        let Function { template, declarator, class, .. } = self.functions[id];
        let count = |declarator: &Declarator<'a>| declarator.function_type().map(|function| function.parameters.len());
        if template.len() != other.template.len() || count(declarator) != count(other.declarator) {
            return Ok(false);
        }
        let (known, new) = (attempt(self.signature(id))?, attempt(self.read_signature(other, class))?);
        let results_matter = !template.is_empty() || declarator.name.last.text == CONVERSION;
        Ok(known.zip(new).is_some_and(|(known, new)| {
            known.has_parameters_of(&new) && (!results_matter || known.result == new.result)
        }))
    }

    /// The instance that an explicit specialisation or instantiation names.
    pub(super) fn named_instance(&mut self, functions: &[FunctionId], written: Definition<'a>) -> Result<FunctionId> {
        let (name, pos) = (written.declarator.name.last, written.declarator.pos);
        let signature = self.read_signature(written, None)?;
        let explicit = self.elsewhere(written.scope, pos, |sema| {
            name.arguments.map(|list| sema.template_arguments(list)).transpose()
        })?;
        let templates: Vec<_> =
            functions.iter().copied().filter(|&id| !self.functions[id].template.is_empty()).collect();
        match self.function_matching(&templates, explicit.as_deref(), Some(&signature), pos)? {
            Some(id) => Ok(id),
            None => {
                // One template alone can say what is wrong.
                if let [only] = templates[..]
                    && let Some(deduced) =
                        self.assign_arguments(self.functions[only].template, explicit.as_deref().unwrap_or(&[]))
                    && deduced.explicit == deduced.arguments.len()
                {
                    self.function_instance(only, deduced, pos)?;
                }
                fail!(pos, "no template `{}` matches this declaration", name.text)
            }
        }
    }

    fn declare_specialization(&mut self, owner: ScopeId, written: Definition<'a>) -> Result<FunctionId> {
        let id = self.named_instance(&self.bound_functions(owner, written.declarator.name.last.text), written)?;
        self.merge_declaration(id, written);
        Ok(id)
    }

    fn read_signature(&mut self, written: Definition<'a>, class: Option<ClassId>) -> Result<Signature<'a>> {
        let Definition { declarator, scope, template } = written;
        let Some(function) = declarator.function_type() else { fail!(declarator.pos, "this is not a function") };
        let scope = if template.is_empty() { scope } else { self.pattern_scope(template, scope) };
        self.elsewhere(scope, declarator.pos, |sema| {
            let is_plain =
                |ty: &ast::TypeExpr<'a>| matches!(ty.kind, TypeExprKind::Fundamental(_) | TypeExprKind::Auto);
            let has_decltype = |parameter: &ast::Parameter<'a>| matches!(parameter.ty.kind, TypeExprKind::Decltype(_));
            let constraint = function.constraint.filter(|_| template.is_empty());
            let may_mention_parameters =
                constraint.is_some() || !is_plain(function.result) || function.parameters.iter().any(has_decltype);
            if may_mention_parameters {
                sema.context.scope = sema.new_scope(ScopeKind::Block, scope);
                sema.imagine_this(class, function, declarator.pos);
            }
            let mut parameters = Vec::with_capacity(function.parameters.len());
            for parameter in function.parameters {
                let start = parameters.len();
                sema.parameter_type(parameter, &mut parameters)?;
                if may_mention_parameters {
                    sema.bind_parameter(parameter, &parameters[start..]);
                }
            }
            constraint.map_or(Ok(()), |constraint| sema.require(constraint))?;
            let result =
                if has_auto(function.result) { Type::UNRESOLVED } else { sema.resolve_pattern(function.result)? };
            sema.signature_from(function, result, &parameters, declarator.pos)
        })
    }

    /// Lets a member function's declaration mention `this`.
    pub(super) fn imagine_this(&mut self, class: Option<ClassId>, function: &ast::FunctionType<'a>, pos: Pos) {
        let object = class.map(|class| self.with_qualifiers(self.class_type(class), function.this_qualifiers));
        self.context.this = object.map(|object| self.constant(self.pointer_to(object), 0, pos));
    }

    /// Resolves a parameter's type, and binds its name.
    pub(super) fn declare_parameter(&mut self, parameter: &ast::Parameter<'a>) -> Result<Vec<LocalId>> {
        let mut types = Vec::new();
        self.parameter_type(parameter, &mut types)?;
        Ok(self.bind_parameter(parameter, &types))
    }

    /// Makes a local for a parameter, or for each element of a pack.
    fn bind_parameter(&mut self, parameter: &ast::Parameter<'a>, types: &[Type<'a>]) -> Vec<LocalId> {
        let mut locals = Vec::with_capacity(types.len());
        for &ty in types {
            let ty = if ty.array().is_some() || ty.signature().is_some() { self.decayed(ty) } else { ty };
            let local = self.new_local(parameter.name.unwrap_or(""), ty);
            self.locals[local].is_indirect = ty.class().is_some();
            locals.push(local);
        }
        let entity = match (locals.as_slice(), types) {
            (&[only], _) if !parameter.is_pack => Entity::Local(only),
            (&[only], [ty]) if ty.is_dependent() => Entity::Expansion(self.alloc(Entity::Local(only))),
            _ => Entity::Pack(self.arena.alloc_slice_fill_iter(locals.iter().map(|&local| Entity::Local(local)))),
        };
        if let Some(name) = parameter.name {
            self.bind(self.context.scope, name, parameter.pos, entity);
        }
        locals
    }

    pub fn signature(&mut self, id: FunctionId) -> Result<Signature<'a>> {
        let Function { declarator, scope, template, class, signature, .. } = self.functions[id];
        match signature {
            Progress::Done(signature) => return Ok(signature),
            Progress::Underway => fail!(declarator.pos, "the type of `{}` depends on itself", self.function_name(id)),
            Progress::NotStarted | Progress::Failed => {}
        }
        self.functions[id].signature = Progress::Underway;
        let signature = self.read_signature(Definition { declarator, scope, template }, class);
        self.functions[id].signature = Progress::after(&signature);
        signature
    }

    /// The result type, which may take checking the body.
    pub fn result_type(&mut self, id: FunctionId) -> Result<Type<'a>> {
        if self.signature(id)?.result == Type::UNRESOLVED && self.body(id)?.is_none() {
            fail!(self.functions[id].declarator.pos, "`{}` returns `auto` but has no body", self.function_name(id));
        }
        Ok(self.signature(id)?.result)
    }

    pub(super) fn function_type(&mut self, id: FunctionId) -> Result<Type<'a>> {
        self.result_type(id)?;
        self.signature(id).map(|signature| self.make(TypeKind::Function(signature)))
    }

    pub(super) fn function_instance(
        &mut self,
        template: FunctionId,
        deduced: Deduced<'a>,
        pos: Pos,
    ) -> Result<FunctionId> {
        let Function { template: parameters, scope: parent, .. } = self.functions[template];
        // Most calls give every argument as the instance has it, and need no scope to check them in.
        let given: Option<Vec<_>> = deduced.arguments.iter().copied().collect();
        if let Some(known) = given.and_then(|given| self.function_instances.get(&(template, self.list(&given)))) {
            return known.clone();
        }
        let (arguments, scope) = self.complete_arguments(parameters, parent, deduced, pos)?;
        if let Some(known) = self.function_instances.get(&(template, arguments)) {
            return known.clone();
        }
        self.count_instance(pos)?;
        let depth = self.context.function.map_or(0, |caller| self.functions[caller].depth) + 1;
        if depth > MAX_TEMPLATE_DEPTH {
            return Err(Error::limit(pos, "the depth of templates", MAX_TEMPLATE_DEPTH));
        }
        let instance = Function {
            scope,
            template: &[],
            instance_of: Some((template, arguments)),
            definition: None,
            signature: Progress::NotStarted,
            body: Progress::NotStarted,
            first_use: None,
            depth,
            ..self.functions[template]
        };
        let id = self.functions.push(instance);
        self.function_instances.insert((template, arguments), Ok(id));
        let result = self.signature(id).map(|_| id);
        self.function_instances.insert((template, arguments), result.clone());
        result
    }

    /// Looks through the declarations that come after the first, for the body and for specialisations.
    fn settle(&mut self, id: FunctionId) -> Result<()> {
        let Function { owner, is_settled, .. } = self.functions[id];
        if is_settled {
            return Ok(());
        }
        self.functions[id].is_settled = true;
        let name = self.functions[id].name();
        self.declare_pending(owner, name, u32::MAX)?;
        let mut is_specialized = false;
        for (declaration, scope, header) in self.declarations_outside(owner, name)? {
            let DeclarationKind::Simple { declarators: [declarator], .. } = declaration.kind else { continue };
            let written = Definition { declarator, scope, template: header.unwrap_or(&[]) };
            if header.is_some_and(<[_]>::is_empty) && !self.functions[id].template.is_empty() {
                attempt(self.declare_specialization(owner, written))?;
            } else if !is_specialized && self.is_redeclaration(id, written)? {
                is_specialized = declaration.templates.first().is_some_and(|header| header.is_empty());
                self.merge_declaration(id, written);
            }
        }
        Ok(())
    }

    /// The declaration that has the body, in a scope where all its template parameters are bound.
    pub fn definition(&mut self, id: FunctionId) -> Result<Option<Definition<'a>>> {
        let Some((template, arguments)) = self.functions[id].instance_of else {
            self.settle(id)?;
            return Ok(self.functions[id].definition);
        };
        self.settle(template)?;
        if let (None, Some(generic)) = (self.functions[id].definition, self.functions[template].definition) {
            let scope = self.argument_scope(generic.template, arguments, generic.scope);
            self.merge_declaration(id, Definition { scope, template: &[], ..generic });
        }
        Ok(self.functions[id].definition)
    }

    /// The attribute of that name on the definition or the declaration, with the scope to read it in.
    pub(super) fn attribute(&self, id: FunctionId, name: &str) -> Option<(&'a Attribute<'a>, ScopeId)> {
        let function = &self.functions[id];
        let defined = function.definition.map(|definition| (definition.declarator, definition.scope));
        defined.into_iter().chain([(function.declarator, function.scope)]).find_map(|(declarator, scope)| {
            declarator.attributes.iter().find(|attribute| attribute.name == name).map(|attribute| (attribute, scope))
        })
    }

    /// The integer arguments of a function's attribute, if it has that attribute.
    pub fn attribute_values(&mut self, id: FunctionId, name: &str) -> Result<Option<Vec<u32>>> {
        let Some((attribute, scope)) = self.attribute(id, name) else { return Ok(None) };
        let arguments = self.elsewhere(scope, attribute.pos, |sema| sema.argument_values(attribute.arguments))?;
        let value = |argument| match argument {
            Argument::Value(ty, bits) if self.is_integral(ty) => u32::try_from(ty.integer_value(bits)).ok(),
            _ => None,
        };
        match arguments.into_iter().map(value).collect() {
            Some(values) => Ok(Some(values)),
            None => fail!(attribute.pos, "`{name}` takes integers that are not negative"),
        }
    }

    /// Whether the function is an instance of a template, or a member of one.
    pub fn is_instantiated(&self, id: FunctionId) -> bool {
        let function = &self.functions[id];
        let mut classes = self.ancestors(function.owner).filter_map(|scope| self.class_of_scope(scope));
        function.instance_of.is_some() || classes.any(|class| self.classes[class].instance_of.is_some())
    }

    /// A function as an expression. This is where it comes to be used.
    pub(super) fn function_place(&mut self, id: FunctionId, pos: Pos) -> Result<Node<'a>> {
        if self.functions[id].is_deleted() {
            let error = Error::new(pos, format!("`{}` is deleted", self.function_name(id)));
            return Err(error.note(self.functions[id].declarator.pos, "it is declared here"));
        }
        if !self.context.is_unevaluated && self.functions[id].first_use.is_none() {
            if !self.functions[id].runs_on_device() {
                self.definition(id)?;
            }
            if !self.functions[id].runs_on_device() {
                let error =
                    Error::new(pos, format!("device code cannot call the host function `{}`", self.function_name(id)));
                return Err(error.note(self.functions[id].declarator.pos, "it is declared here, without `__device__`"));
            }
            let depth = self.context.function.map_or(0, |caller| self.functions[caller].depth);
            if self.functions[id].instance_of.is_none() && self.is_instantiated(id) {
                self.functions[id].depth = depth + 1;
                if depth >= MAX_TEMPLATE_DEPTH {
                    return Err(Error::limit(pos, "the depth of templates", MAX_TEMPLATE_DEPTH));
                }
            }
            self.functions[id].first_use = Some((pos, self.context.function));
            self.referenced.push(id);
        }
        let ty = self.function_type(id)?;
        Ok(self.lvalue(ExprKind::Function(id), ty, pos))
    }
}
