//! Lambdas, and the search of host functions for those marked `__device__`.

use super::ast::*;

use super::{MarkedLambda, NameKind, Parser};
use crate::error::Result;

impl<'a> Parser<'a, '_> {
    /// lambda: `[` captures `]` template-header? parameters? specifiers (`->` type-id)? block
    pub(super) fn lambda(&mut self) -> Result<Lambda<'a>> {
        let pos = self.pos();
        let mut default_capture = None;
        let captures = self.enclosed("[", "]", |parser| {
            if matches!(parser.text(0), "=" | "&") && matches!(parser.text(1), "," | "]") {
                default_capture = Some(parser.advance());
                parser.eat(",");
            }
            parser.separated("]", Self::capture)
        })?;
        let written = if self.is_at("<") { self.template_parameters()? } else { &[] };
        let mut function = FunctionType::new(self.type_node(TypeExprKind::Auto, pos), &[]);
        let mut specifiers = self.prefix(true)?.specifiers;
        if self.is_at("(") {
            function = self.parameters(function.result)?;
        }
        specifiers = specifiers | self.prefix(true)?.specifiers;
        function.this_qualifiers.is_const = !specifiers.has(Specifiers::MUTABLE);
        self.function_tail(&mut function)?;
        self.attributes(&mut Vec::new())?;
        self.function_tail(&mut function)?;
        if !self.is_at("{") {
            return Err(self.expected("the body of the lambda"));
        }
        let ty = self.type_node(TypeExprKind::Function(self.alloc(function)), pos);
        let specifiers = specifiers | Specifiers::DEVICE | Specifiers::CONSTEXPR;
        let mut call = Declarator::new(Name::simple("operator()", pos), ty, specifiers);
        call.body = Body::Unparsed(self.skip_group());
        let invented = self.invent_template_parameters(&mut call)?;
        Ok(Lambda { default_capture, captures, template: self.list(&[written, &invented].concat()), call })
    }

    fn capture(&mut self) -> Result<Capture<'a>> {
        let pos = self.pos();
        if self.is_at("this") || (self.is_at("*") && self.text(1) == "this") {
            let by_reference = !self.eat("*");
            return Ok(Capture { name: self.advance(), by_reference, initializer: Initializer::None, pos });
        }
        let by_reference = self.eat("&");
        let name = self.identifier()?;
        self.eat("...");
        Ok(Capture { name, by_reference, initializer: self.initializer()?, pos })
    }

    /// Parses the body of a host function that has the `known` names, only to find its marked lambdas.
    pub fn marked_lambdas(mut self, known: impl Iterator<Item = (&'a str, NameKind)>) -> Result<Vec<MarkedLambda<'a>>> {
        known.for_each(|(name, kind)| self.declare(name, kind));
        self.marked = Some(Vec::new());
        self.function_body()?;
        self.errors.pop().map_or(Ok(self.marked.unwrap_or_default()), Err)
    }

    pub(super) fn host_lambda(&mut self) -> Result<&'a Lambda<'a>> {
        let mark = self.at + self.width();
        let lambda = &*self.arena.alloc(self.scoped(Self::lambda)?);
        let (Some(function), Body::Unparsed(body)) = (lambda.call.function_type(), lambda.call.body) else {
            return Ok(lambda);
        };
        let parameters = || function.parameters.iter().filter_map(|parameter| parameter.name);
        let captured = lambda.captures.iter().map(|capture| capture.name);
        if !self.tokens[mark..self.at].iter().take(2).any(|token| token.text == "__device__") {
            self.at -= body.len();
            return self.scoped(|parser| {
                parameters().chain(captured).for_each(|name| parser.declare(name, NameKind::Value));
                parser.block().map(|_| lambda)
            });
        }
        let mut outer_names: Vec<_> = captured.map(|name| (name, NameKind::Value)).collect();
        for pair in self.tokens[mark..self.at].windows(2).filter(|pair| !matches!(pair[0].text, "." | "->" | "::")) {
            let name = pair[1].text;
            let is_known = outer_names.iter().any(|&(known, _)| known == name);
            let is_parameter = parameters().any(|parameter| parameter == name);
            let kind = self.locals.get(name).copied().unwrap_or(NameKind::Unknown);
            if kind != NameKind::Unknown && !is_known && !is_parameter {
                outer_names.push((name, kind));
            }
        }
        self.marked.get_or_insert_default().push(MarkedLambda { lambda, mark: self.tokens[mark].pos, outer_names });
        Ok(lambda)
    }
}
