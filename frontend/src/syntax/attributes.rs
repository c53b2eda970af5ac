//! Attributes, in their three spellings. Only those that the checker reads are kept.

use super::Parser;
use super::ast::*;
use crate::error::{Result, fail};
use crate::text::token::TokenKind;

impl<'a> Parser<'a, '_> {
    /// Reads `[[...]]`, `alignas(...)` and `__attribute__((...))`, and keeps those that matter.
    pub(super) fn attributes(&mut self, found: &mut Vec<Attribute<'a>>) -> Result<()> {
        loop {
            match (self.text(0), self.text(1)) {
                ("[", "[") => self.bracketed_attributes(found)?,
                ("alignas", "(") => found.extend(self.attribute()?),
                ("__attribute__", "(") => {
                    self.advance();
                    let list = |parser: &mut Self| parser.separated(")", Self::attribute);
                    found.extend(self.enclosed("(", ")", |parser| parser.enclosed("(", ")", list))?.iter().flatten());
                }
                _ => return Ok(()),
            }
        }
    }

    /// `[[gnu::name]]` means what `__attribute__((name))` does.
    fn bracketed_attributes(&mut self, found: &mut Vec<Attribute<'a>>) -> Result<()> {
        let is_gnu = |namespace: &str| matches!(namespace, "gnu" | "__gnu__");
        let are_all_gnu = self.text(2) == "using" && is_gnu(self.text(3));
        let start = self.at;
        self.skip_group();
        let end = std::mem::replace(&mut self.at, start + 2);
        while self.at + 2 < end {
            if is_gnu(self.text(0)) && self.text(1) == "::" {
                self.at += 2;
                found.extend(self.attribute()?);
            } else if (are_all_gnu && self.kind(0) == TokenKind::Name) || self.is_at("no_unique_address") {
                found.extend(self.attribute()?);
            } else {
                self.skip_group();
            }
        }
        self.at = end;
        Ok(())
    }

    fn attribute(&mut self) -> Result<Option<Attribute<'a>>> {
        let pos = self.pos();
        let name = self.advance().trim_matches('_');
        let name = if name == "alignas" { "aligned" } else { name };
        if name == "vector_size" {
            fail!(pos, "the `vector_size` attribute is not supported");
        }
        let matters = name.starts_with("warpc_")
            || matches!(name, "aligned" | "packed" | "launch_bounds" | "maxnreg" | "noinline" | "always_inline")
            || matches!(name, "cluster_dims" | "no_unique_address");
        let mut arguments: &[TemplateArgument<'a>] = &[];
        if self.is_at("(") && matters {
            arguments = self.enclosed("(", ")", |parser| parser.separated(")", Self::expandable_argument))?;
        } else if self.is_at("(") {
            self.skip_group();
        }
        Ok(matters.then_some(Attribute { name, arguments, pos }))
    }
}
