//! Attributes. Those that cannot change the code are skipped.

use super::Parser;
use super::ast::*;
use crate::error::{Result, fail};

impl<'a> Parser<'a, '_> {
    /// Reads `[[...]]`, `alignas(...)` and `__attribute__((...))`, and keeps those that matter.
    pub(super) fn attributes(&mut self, found: &mut Vec<Attribute<'a>>) -> Result<()> {
        loop {
            match (self.text(0), self.text(1)) {
                ("[", "[") => drop(self.skip_group()),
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

    fn attribute(&mut self) -> Result<Option<Attribute<'a>>> {
        let pos = self.pos();
        let name = self.advance().trim_matches('_');
        let name = if name == "alignas" { "aligned" } else { name };
        if name == "vector_size" {
            fail!(pos, "the `vector_size` attribute is not supported");
        }
        let matters = name.starts_with("warpc_")
            || matches!(name, "aligned" | "packed" | "launch_bounds" | "maxnreg" | "noinline" | "always_inline")
            || name == "cluster_dims";
        let mut arguments: &[TemplateArgument<'a>] = &[];
        if self.is_at("(") && matters {
            arguments = self.enclosed("(", ")", |parser| parser.separated(")", Self::expandable_argument))?;
        } else if self.is_at("(") {
            self.skip_group();
        }
        Ok(matters.then_some(Attribute { name, arguments, pos }))
    }
}
