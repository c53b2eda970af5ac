//! Declarations, with their template headers and initialisers.

use super::ast::*;
use super::names::NameUse;
use super::types::{DeclaratorUse, Prefix};
use super::{NameKind, Parser};
use crate::error::{Result, fail};
use crate::text::outline::{CONSTRUCTOR, CONVERSION, DEDUCTION_GUIDE, DESTRUCTOR};
use crate::text::token::{Pos, TokenKind};

/// The names of the template parameters that `auto` parameters stand for.
const INVENTED: [&str; 16] = [
    "auto:1", "auto:2", "auto:3", "auto:4", "auto:5", "auto:6", "auto:7", "auto:8", "auto:9", "auto:10", "auto:11",
    "auto:12", "auto:13", "auto:14", "auto:15", "auto:16",
];

impl<'a> Parser<'a, '_> {
    /// Parses a member of a namespace or class, which fills all the tokens.
    pub fn member_declaration(&mut self) -> Result<Declaration<'a>> {
        let declaration = self.declaration(false)?;
        if self.at < self.tokens.len() { Err(self.expected("`;`")) } else { Ok(declaration) }
    }

    pub(super) fn declaration(&mut self, in_block: bool) -> Result<Declaration<'a>> {
        let pos = self.pos();
        let mut templates = Vec::new();
        if self.text(1) == "template" {
            self.eat("extern");
        }
        while self.eat("template") && self.is_at("<") {
            templates.push(self.template_parameters()?);
        }
        let kind = match self.text(0) {
            "concept" if !templates.is_empty() => self.concept()?,
            "using" => self.using()?,
            "namespace" => {
                self.advance();
                let name = self.identifier()?;
                self.expect("=")?;
                self.declare(name, NameKind::Unknown);
                DeclarationKind::NamespaceAlias { name, target: self.arena.alloc(self.name(NameUse::Type)?) }
            }
            "static_assert" => {
                self.advance();
                match self.arguments()? {
                    [condition] => DeclarationKind::StaticAssert { condition, message: None },
                    [condition, message] => DeclarationKind::StaticAssert { condition, message: Some(message) },
                    _ => fail!(pos, "`static_assert` takes a condition and perhaps a message"),
                }
            }
            _ => self.simple_declaration(in_block, &mut templates)?,
        };
        let ends_in_body =
            matches!(kind, DeclarationKind::Simple { declarators: [Declarator { body: Body::Unparsed(_), .. }], .. });
        if !ends_in_body {
            self.expect(";")?;
        }
        Ok(Declaration { templates: self.list(&templates), kind, pos })
    }

    fn using(&mut self) -> Result<DeclarationKind<'a>> {
        self.advance();
        if self.eat("namespace") {
            return Ok(DeclarationKind::UsingDirective(self.arena.alloc(self.name(NameUse::Type)?)));
        }
        if matches!(self.text(1), "=" | "[" | "__attribute__") {
            let name = self.identifier()?;
            self.attributes(&mut Vec::new())?;
            self.expect("=")?;
            let ty = self.type_id()?;
            self.declare(name, NameKind::Type);
            return Ok(DeclarationKind::Alias { name, ty });
        }
        let names = self.separated(";", |parser| {
            parser.eat("typename");
            let name = parser.name(NameUse::Type)?;
            parser.declare(name.last.text, NameKind::Unknown);
            Ok(name)
        })?;
        Ok(DeclarationKind::Using { names, is_pack: self.eat("...") })
    }

    /// template-header: `<` parameter,* `>`
    pub(super) fn template_parameters(&mut self) -> Result<&'a [TemplateParameter<'a>]> {
        self.expect("<")?;
        let parameters = self.between_angles(|parser| parser.separated(">", Self::template_parameter))?;
        self.expect(">")?;
        let (Some(clause), Some((last, before))) = (self.requires_clause()?, parameters.split_last()) else {
            return Ok(parameters);
        };
        let constraint = Some(last.constraint.map_or(clause, |first| self.conjunction("&&", first, clause)));
        Ok(self.list(&[before, &[TemplateParameter { constraint, ..*last }]].concat()))
    }

    fn template_parameter(&mut self) -> Result<TemplateParameter<'a>> {
        let is_template = self.eat("template");
        if is_template {
            self.scoped(Self::template_parameters)?;
        }
        // `typename T::U n` is a value.
        let names_type = matches!(self.text(0), "class" | "typename")
            && self.text(1) != "::"
            && !(self.kind(1) == TokenKind::Name && matches!(self.text(2), "::" | "<"));
        if !names_type && let Some(constrained) = self.constrained_parameter()? {
            return Ok(constrained);
        } else if !names_type {
            let Parameter { name, ty, default, is_pack, .. } = self.parameter()?;
            let default = default.map(TemplateArgument::Expr);
            return Ok(TemplateParameter {
                name,
                kind: TemplateParameterKind::Value(ty),
                default,
                is_pack,
                constraint: None,
            });
        }
        self.advance();
        let is_pack = self.eat("...");
        let name = self.eat_identifier();
        let default = if self.eat("=") { Some(self.type_or_expression(Self::conditional)?) } else { None };
        let (kind, name_kind) = match is_template {
            true => (TemplateParameterKind::Template, NameKind::TypeTemplate),
            false => (TemplateParameterKind::Type, NameKind::Type),
        };
        if let Some(name) = name {
            self.declare(name, name_kind);
        }
        Ok(TemplateParameter { name, kind, default, is_pack, constraint: None })
    }

    /// Everything up to the `;`, or the `:` of a range-based `for`.
    pub(super) fn simple_declaration(
        &mut self,
        in_block: bool,
        templates: &mut Vec<&'a [TemplateParameter<'a>]>,
    ) -> Result<DeclarationKind<'a>> {
        let pos = self.pos();
        let prefix = self.prefix(!in_block)?;
        let is_special = self.is_at_name() || matches!(self.text(0), "~" | "operator");
        let base = match prefix.ty {
            Some(base) => base,
            None if is_special && !in_block => self.type_node(TypeExprKind::Fundamental(Fundamental::Void), pos),
            None => return Err(self.expected("a declaration")),
        };
        let defines_type = matches!(base.kind, TypeExprKind::Class(_) | TypeExprKind::Enum(_));
        if self.is_at(";") {
            return Ok(DeclarationKind::Simple { base, declarators: &[] });
        }
        if self.is_at("[") || (matches!(self.text(0), "&" | "&&") && self.text(1) == "[") {
            return self.bindings(base, prefix.specifiers, pos);
        }
        if defines_type && self.kind(0) == TokenKind::Keyword {
            self.expect(";")?;
        }
        let mut declarators = smallvec::SmallVec::<[Declarator<'a>; 1]>::new();
        loop {
            let mut declarator = self.init_declarator(base, &prefix, in_block)?;
            let invented = self.invent_template_parameters(&mut declarator)?;
            if !invented.is_empty() {
                let written = templates.pop().unwrap_or(&[]);
                templates.push(self.list(&[written, &invented].concat()));
            }
            declarators.push(declarator);
            if matches!(declarator.body, Body::Unparsed(_)) || !self.eat(",") {
                return Ok(DeclarationKind::Simple { base, declarators: self.list(&declarators) });
            }
        }
    }

    fn bindings(&mut self, base: &'a TypeExpr<'a>, specifiers: Specifiers, pos: Pos) -> Result<DeclarationKind<'a>> {
        let ty = match (self.eat("&"), self.eat("&&")) {
            (true, _) => self.type_node(TypeExprKind::Reference(base, ReferenceKind::Lvalue), pos),
            (_, true) => self.type_node(TypeExprKind::Reference(base, ReferenceKind::Rvalue), pos),
            _ => base,
        };
        let names = self.enclosed("[", "]", |parser| parser.separated("]", Self::identifier))?;
        names.iter().for_each(|name| self.declare(name, NameKind::Value));
        let object =
            Declarator { initializer: self.initializer()?, ..Declarator::new(Name::simple("", pos), ty, specifiers) };
        Ok(DeclarationKind::Bindings { names, object: self.alloc(object) })
    }

    pub(super) fn init_declarator(
        &mut self,
        base: &'a TypeExpr<'a>,
        prefix: &Prefix<'a>,
        in_block: bool,
    ) -> Result<Declarator<'a>> {
        let pos = self.pos();
        let (mut attributes, mut specifiers) = (prefix.attributes.clone(), prefix.specifiers);
        let is_member = self.class_name.is_some() && !in_block;
        let only_functions = Specifiers::GLOBAL | Specifiers::HOST | Specifiers::FORCE_INLINE | Specifiers::TYPEDEF;
        let is_function = is_member || prefix.ty.is_none() || specifiers.has(only_functions);
        let usage = match (is_function, in_block) {
            (true, _) => DeclaratorUse::Function,
            (false, true) => DeclaratorUse::Variable,
            (false, false) => DeclaratorUse::Global,
        };
        let declared = self.declarator_with(base, usage, &mut attributes, &mut specifiers)?;
        let name = match declared.name {
            Some(name) => name,
            None if is_member && self.is_at(":") => Name::simple("", pos),
            None => return Err(self.expected("a name")),
        };
        let mut declarator = Declarator::new(name, declared.ty, specifiers);
        self.attributes(&mut attributes)?;
        declarator.attributes = self.list(&attributes);
        if in_block {
            let is_type = specifiers.has(Specifiers::TYPEDEF);
            self.declare(name.last.text, if is_type { NameKind::Type } else { NameKind::Value });
        }
        let Some(function) = declarator.function_type() else {
            if is_member && self.eat(":") {
                declarator.bit_width = Some(self.arena.alloc(self.conditional()?));
            }
            declarator.initializer = self.initializer()?;
            return Ok(declarator);
        };
        if let Some(result) = name.last.conversion {
            declarator.ty =
                self.type_node(TypeExprKind::Function(self.alloc(FunctionType { result, ..*function })), pos);
        } else if prefix.ty.is_none() && self.names_constructor(&name) {
            declarator.name.last.text = CONSTRUCTOR;
        } else if prefix.ty.is_none() && !std::ptr::eq(function.result, base) {
            declarator.name.last.text = DEDUCTION_GUIDE;
        } else if prefix.ty.is_none() && !matches!(name.last.text, DESTRUCTOR | CONVERSION) {
            fail!(pos, "`{}` is declared without a type", name.last.text);
        }
        declarator.body = self.body()?;
        Ok(declarator)
    }

    fn body(&mut self) -> Result<Body<'a>> {
        while self.eat("override") || self.eat("final") {}
        if self.eat("asm") {
            self.skip_group();
        }
        let start = self.at;
        match self.text(0) {
            "=" => {
                self.advance();
                return match self.advance() {
                    "default" => Ok(Body::Defaulted),
                    "delete" => Ok(Body::Deleted),
                    "0" => Ok(Body::Pure),
                    _ => fail!(self.pos(), "expected `default`, `delete` or `0`"),
                };
            }
            "try" => fail!(self.pos(), "device code cannot use exceptions"),
            "{" => drop(self.skip_group()),
            // The outline has found where the constructor ends.
            ":" if self.depth == 0 => self.at = self.tokens.len(),
            _ => return Ok(Body::None),
        }
        Ok(Body::Unparsed(&self.tokens[start..self.at]))
    }

    pub(super) fn initializer(&mut self) -> Result<Initializer<'a>> {
        Ok(match self.text(0) {
            "=" => {
                self.advance();
                Initializer::Equals(self.arena.alloc(self.initializer_clause()?))
            }
            "(" => Initializer::Parentheses(self.arguments()?),
            "{" => Initializer::Braces(self.arena.alloc(self.initializer_clause()?)),
            _ => Initializer::None,
        })
    }

    /// Replaces each `auto` among a function's parameters with a new template parameter.
    pub(super) fn invent_template_parameters(
        &self,
        declarator: &mut Declarator<'a>,
    ) -> Result<Vec<TemplateParameter<'a>>> {
        let mut invented = Vec::new();
        let has_auto = |parameter: &Parameter<'a>| self.replace_auto(parameter.ty, "").is_some();
        let Some(function) = declarator.function_type().filter(|function| function.parameters.iter().any(has_auto))
        else {
            return Ok(invented);
        };
        let parameters = self.arena.alloc_slice_copy(function.parameters);
        for parameter in parameters.iter_mut().filter(|parameter| has_auto(parameter)) {
            let Parameter { pos, is_pack, .. } = *parameter;
            let Some(&name) = INVENTED.get(invented.len()) else {
                fail!(pos, "the number of `auto` parameters exceeds the limit of {}", INVENTED.len())
            };
            parameter.ty = self.replace_auto(parameter.ty, name).unwrap_or(parameter.ty);
            let kind = TemplateParameterKind::Type;
            invented.push(TemplateParameter { name: Some(name), kind, default: None, is_pack, constraint: None });
        }
        let function = self.alloc(FunctionType { parameters, ..*function });
        declarator.ty = self.type_node(TypeExprKind::Function(function), declarator.pos);
        Ok(invented)
    }

    fn replace_auto(&self, ty: &'a TypeExpr<'a>, name: &'a str) -> Option<&'a TypeExpr<'a>> {
        let kind = match ty.kind {
            TypeExprKind::Auto => TypeExprKind::Named(self.alloc(Name::simple(name, ty.pos))),
            TypeExprKind::Pointer(inner) => TypeExprKind::Pointer(self.replace_auto(inner, name)?),
            TypeExprKind::Reference(inner, kind) => TypeExprKind::Reference(self.replace_auto(inner, name)?, kind),
            TypeExprKind::Array(inner, bound) => TypeExprKind::Array(self.replace_auto(inner, name)?, bound),
            _ => return None,
        };
        Some(self.alloc(TypeExpr { kind, ..*ty }))
    }
}
