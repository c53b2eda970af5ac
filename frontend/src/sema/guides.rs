//! Class template argument deduction: `Box box(1.5)`.
//!
//! Each constructor of the primary template, and each deduction guide, becomes a function template,
//! and overload resolution among them gives the arguments.

use super::Sema;
use super::entities::*;
use super::initialization::Initializer;
use super::overloads::Arguments;
use crate::error::{Result, attempt, fail};
use crate::syntax::Parser;
use crate::syntax::ast::{self, DeclarationKind, Declarator, Specifiers, TemplateParameter};
use crate::text::outline::{CONSTRUCTOR, DEDUCTION_GUIDE, Entry, outline};
use crate::text::token::Pos;
use crate::types::*;

impl<'a> Sema<'a> {
    pub(super) fn deduce_class_arguments(
        &mut self,
        template: TemplateId,
        initializer: Initializer<'a>,
        pos: Pos,
    ) -> Result<Type<'a>> {
        let Template { name, owner, parameters, .. } = self.templates[template];
        let values = initializer.values();
        if let &[source] = values
            && self.template_of(source.ty) == Some(template)
        {
            return Ok(source.ty.unqualified());
        }
        let mut written = Vec::new();
        for &id in self.own_functions(owner, DEDUCTION_GUIDE)? {
            let result = self.functions[id].declarator.function_type().map(|function| function.result.kind);
            written.extend(
                matches!(result, Some(ast::TypeExprKind::Named(class)) if class.last.text == name).then_some(id),
            );
        }
        let call = Arguments::of(values, pos);
        if let Some(chosen) = self.best_candidate(&written, &call)? {
            return self.result_type(chosen.function);
        }
        let guides = self.implicit_guides(template, pos)?;
        let deduced =
            self.best_candidate(guides, &call)?.and_then(|chosen| self.functions[chosen.function].instance_of);
        let spread = |argument: &'a Argument<'a>| {
            if let Argument::Pack(elements) = argument { elements } else { std::slice::from_ref(argument) }
        };
        let arguments: Vec<_> =
            deduced.iter().flat_map(|(_, all)| all.iter().take(parameters.len()).flat_map(spread)).copied().collect();
        match attempt(self.instantiate(template, &arguments, pos))? {
            Some(Entity::Type(ty)) => Ok(ty),
            _ => {
                fail!(pos, "the template arguments of `{name}` cannot be deduced from ({})", self.argument_types(&call))
            }
        }
    }

    fn implicit_guides(&mut self, template: TemplateId, pos: Pos) -> Result<&'a [FunctionId]> {
        if let Some(known) = self.guides.get(&template) {
            return Ok(known);
        }
        self.declare_pending(self.templates[template].owner, self.templates[template].name, u32::MAX)?;
        let Template { name, primary: TemplateDefinition { parameters, scope, what }, .. } = self.templates[template];
        let Templated::Class(ast::Class { body: Some(body), .. }) = what else { return Ok(&[]) };
        let pattern = self.pattern_scope(parameters, scope);
        let (mut guides, mut fields) = (Vec::new(), Vec::new());
        for entry in outline(body, Some(name)) {
            let Entry::Declaration(found) = entry else { continue };
            let is_field = found.traits.has_object && !found.traits.is_static;
            if !is_field && !found.names.contains(&CONSTRUCTOR) {
                continue;
            }
            let parsed = self.elsewhere(pattern, pos, |sema| {
                Parser::new(sema.arena, sema, found.tokens, Some(name)).member_declaration()
            });
            let Some(ast::Declaration { kind: DeclarationKind::Simple { declarators, .. }, templates, .. }) =
                attempt(parsed)?
            else {
                continue;
            };
            for declarator in declarators {
                if is_field {
                    fields.push(ast::Parameter { name: None, ty: declarator.ty, default: None, is_pack: false, pos });
                } else {
                    let all = self.list(&[parameters, templates.first().copied().unwrap_or(&[])].concat());
                    guides.push(self.guide(*declarator, scope, all));
                }
            }
        }
        // An aggregate deduces from its fields.
        if let (true, Some(first)) = (guides.is_empty(), fields.first()) {
            let result = self.alloc(ast::TypeExpr { kind: ast::TypeExprKind::Auto, ..*first.ty });
            let function = self.alloc(ast::FunctionType::new(result, self.list(&fields)));
            let ty = self.alloc(ast::TypeExpr { kind: ast::TypeExprKind::Function(function), ..*result });
            guides.push(self.guide(
                Declarator::new(ast::Name::simple(name, pos), ty, Specifiers::default()),
                scope,
                parameters,
            ));
        }
        self.guides.insert(template, self.list(&guides));
        Ok(self.list(&guides))
    }

    fn guide(
        &mut self,
        declarator: Declarator<'a>,
        scope: ScopeId,
        template: &'a [TemplateParameter<'a>],
    ) -> FunctionId {
        let declarator = self.alloc(Declarator { specifiers: Specifiers::STATIC | Specifiers::DEVICE, ..declarator });
        self.new_function(declarator, scope, template)
    }
}
