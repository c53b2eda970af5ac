//! Launches of kernel templates whose meaning is plain without checking the host function around them.
//!
//! When a file has no others, `-ptx` and `-cubin` need no host compiler. Whatever is in doubt is left to it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Sema;
use super::entities::*;
use super::lookup::Wanted;
use crate::error::{Result, attempt};
use crate::syntax::Parser;
use crate::syntax::ast::{Body, DeclarationKind, Parameter, Tokens};
use crate::text::token::{Token, TokenKind};
use crate::types::*;

/// What is known of the host function that launches.
struct Launcher<'a> {
    parameters: &'a [Parameter<'a>],
    /// Every name that its body could be declaring, and more.
    own_names: FxHashSet<&'a str>,
}

/// The arguments of a launch, given the tokens from `<<<` on.
fn launch_arguments<'a>(mut tokens: Tokens<'a>) -> Option<Vec<Tokens<'a>>> {
    while !matches!(tokens, [Token { text: ">", .. }, Token { text: ">", .. }, Token { text: "(", .. }, ..]) {
        tokens = tokens.get(tokens.first().filter(|token| token.text != ";")?.width()..)?;
    }
    let (mut rest, mut arguments) = (&tokens[3..tokens[2].width() + 1], Vec::new());
    while !rest.is_empty() {
        let mut end = 0;
        while let Some(token) = rest.get(end).filter(|token| token.text != ",") {
            end += token.width();
        }
        arguments.push(&rest[..end]);
        rest = rest.get(end + 1..).unwrap_or(&[]);
    }
    Some(arguments)
}

impl<'a> Sema<'a> {
    pub(super) fn find_launches(
        &mut self,
        member: MemberId,
        templates: &FxHashMap<&'a str, usize>,
    ) -> Result<Vec<FunctionId>> {
        let Member { tokens, scope, traits, .. } = self.members[member];
        let obscures = |pair: &[Token<'a>]| {
            matches!(pair[0].text, "typedef" | "using" | "struct" | "class" | "enum" | "namespace")
                || matches!((pair[0].text, pair[1].text), ("if", "constexpr") | ("auto", "[") | ("]", "("))
        };
        let mentions = tokens.iter().any(|token| templates.contains_key(token.text));
        if traits.is_template || traits.is_qualified || !mentions || tokens.windows(2).any(obscures) {
            return Ok(Vec::new());
        }
        let Some(DeclarationKind::Simple { declarators: [declarator], .. }) =
            attempt(self.parse_member(member))?.map(|parsed| parsed.kind)
        else {
            return Ok(Vec::new());
        };
        let (Some(function), Body::Unparsed(body)) = (declarator.function_type(), declarator.body) else {
            return Ok(Vec::new());
        };
        let may_declare = |three: &&[Token<'a>]| {
            let follows_type =
                three[0].kind != TokenKind::Punctuation || matches!(three[0].text, "*" | "&" | "&&" | ">");
            matches!(three[2].text, "=" | "{" | "(" | ";") || (follows_type && matches!(three[2].text, "," | "[" | ":"))
        };
        let launcher = Launcher {
            parameters: function.parameters,
            own_names: body.windows(3).filter(may_declare).map(|three| three[1].text).collect(),
        };
        let mut kernels = Vec::new();
        for start in (1..body.len()).filter(|&at| templates.contains_key(body[at].text) && body[at - 1].text != "::") {
            let pos = body[start].pos;
            let kernel =
                attempt(self.elsewhere(scope, pos, |sema| sema.launched(&body[start..], &launcher)))?.flatten();
            if let Some(id) = kernel.filter(|&id| self.functions[id].is_kernel())
                && self.definition(id)?.is_some()
            {
                self.functions[id].first_use.get_or_insert((pos, None));
                kernels.push(id);
            }
        }
        Ok(kernels)
    }

    /// The instance that a launch means, if its template arguments are written with names from outside the
    /// function, or are deduced from the function's own parameters.
    fn launched(&mut self, tokens: Tokens<'a>, launcher: &Launcher<'a>) -> Result<Option<FunctionId>> {
        let (name, after) =
            tokens.split_at(tokens.iter().position(|token| matches!(token.text, "<<" | ";" | "(")).unwrap_or(0));
        let is_local = |token: &Token<'a>| token.is_name() && launcher.own_names.contains(token.text);
        let is_launch = matches!(after, [Token { text: "<<", .. }, Token { text: "<", .. }, ..]);
        let Some(given) = launch_arguments(after).filter(|_| is_launch && !name.iter().any(is_local)) else {
            return Ok(None);
        };
        let written = Parser::new(self.arena, self, name, None).whole_name()?;
        let Entity::Functions(&[template]) = self.find(&written, Wanted::Any)? else { return Ok(None) };
        let explicit = self.template_arguments(written.last.arguments.unwrap_or(&[]))?;
        let (parameters, patterns) = (self.functions[template].template, self.signature(template)?.parameters);
        let is_simple = patterns.len() == given.len() && parameters.iter().all(|parameter| !parameter.is_pack);
        let Some(mut deduced) = self.assign_arguments(parameters, &explicit).filter(|_| is_simple) else {
            return Ok(None);
        };
        let pos = written.last.pos;
        for (&pattern, argument) in patterns.iter().zip(given) {
            if !deduced.can_learn_from(pattern) {
                continue;
            }
            let is_named = |parameter: &&Parameter<'a>| match argument {
                [only] => parameter.name == Some(only.text) && !is_local(only),
                _ => false,
            };
            let Some(parameter) = launcher.parameters.iter().find(is_named) else { return Ok(None) };
            let ty = self.resolve(parameter.ty)?;
            let value = self.hypothetical(self.reference_to(ty, ReferenceKind::Lvalue), self.nothing(pos));
            if !self.deduce_call(&[pattern], &[value], &mut deduced)? {
                return Ok(None);
            }
        }
        self.function_instance(template, deduced, pos).map(Some)
    }
}
