//! Expanding parameter packs.

use super::Sema;
use super::entities::*;
use crate::error::{Error, ErrorKind, Result, fail};
use crate::limits::MAX_PACK_LENGTH;
use crate::syntax::ast::NamePart;
use crate::text::token::Pos;

/// A pack expansion in progress.
///
/// We do not search a pattern for its packs. We read it once for each index, and the packs that the
/// first reading meets tell us how many readings there are.
pub(super) struct Expansion {
    index: usize,
    length: Option<usize>,
}

impl<'a> Sema<'a> {
    /// Gives one result for each element, and whether the single result stands for any number of them.
    pub(super) fn expand<T>(
        &mut self,
        pos: Pos,
        mut read: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<(Vec<T>, bool)> {
        let mut results = Vec::new();
        let mut length = None;
        loop {
            self.context.expansions.push(Expansion { index: results.len(), length });
            let result = read(self);
            length = self.context.expansions.pop().and_then(|expansion| expansion.length);
            if length == Some(0) {
                return Ok((results, false));
            }
            results.push(result?);
            match length {
                Some(length) if length > MAX_PACK_LENGTH => {
                    return Err(Error::limit(pos, "the length of this pack", MAX_PACK_LENGTH));
                }
                Some(length) if results.len() < length => {}
                Some(_) => return Ok((results, false)),
                None if self.ancestors(self.context.scope).any(|scope| self.scopes[scope].is_pattern) => {
                    return Ok((results, true));
                }
                None => fail!(pos, "there is no parameter pack to expand here"),
            }
        }
    }

    /// Gives `None` if reading meets a pack.
    pub(super) fn without_expansion<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        self.context.expansions.push(Expansion { index: 0, length: None });
        let result = read(self);
        let length = self.context.expansions.pop().and_then(|expansion| expansion.length);
        if length.is_some() { Ok(None) } else { result.map(Some) }
    }

    pub(super) fn pack_element(&mut self, pack: Entity<'a>, part: &NamePart<'a>) -> Result<Entity<'a>> {
        let Some(expansion) = self.context.expansions.last_mut() else {
            fail!(part.pos, "the parameter pack `{}` needs expanding with `...`", part.text)
        };
        let elements = match pack {
            Entity::Pack(elements)
                if expansion.index == 0 && elements.iter().any(|element| matches!(element, Entity::Expansion(_))) =>
            {
                return Err(Error::dependent(part.pos));
            }
            Entity::Pack(elements) => elements,
            Entity::Expansion(&element) => return Ok(element),
            other => return Ok(other),
        };
        if *expansion.length.get_or_insert(elements.len()) != elements.len() {
            fail!(part.pos, "`{}` is expanded with a pack of another length", part.text);
        }
        elements
            .get(expansion.index)
            .copied()
            .ok_or_else(|| Error::of_kind(ErrorKind::EmptyPack, part.pos, "empty pack"))
    }
}
