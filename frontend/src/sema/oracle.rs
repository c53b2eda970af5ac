//! Tells the parser which names are types and templates.

use super::Sema;
use super::entities::*;
use super::lookup::{Qualifier, Wanted};
use crate::error::{ErrorKind, Result};
use crate::syntax::{NameKind, Oracle};
use crate::text::token::Pos;

impl<'a> Sema<'a> {
    fn name_kind(&self, entity: Entity<'a>, name: &str) -> NameKind {
        match entity {
            Entity::Type(ty) => {
                let class = ty.class().map(|class| &self.classes[class]);
                let is_injected = class.is_some_and(|class| class.instance_of.is_some() && class.name == name);
                if is_injected { NameKind::TypeTemplate } else { NameKind::Type }
            }
            Entity::Template(id) if matches!(self.templates[id].primary.what, Templated::Variable(_)) => {
                NameKind::ValueTemplate
            }
            Entity::Template(_) => NameKind::TypeTemplate,
            Entity::Functions(functions) if functions.iter().any(|&id| !self.functions[id].template.is_empty()) => {
                NameKind::ValueTemplate
            }
            Entity::Pack(&[first, ..]) | Entity::Expansion(&first) => self.name_kind(first, ""),
            Entity::Functions(_)
            | Entity::Local(_)
            | Entity::Variable(_)
            | Entity::Value(_)
            | Entity::Piece(_)
            | Entity::Field(..) => NameKind::Value,
            Entity::Namespace(_) | Entity::Pack(_) | Entity::Parameter(_) | Entity::Failed(_) => NameKind::Unknown,
        }
    }
}

impl<'a> Oracle<'a> for Sema<'a> {
    fn classify(&mut self, is_global: bool, path: &[&'a str], pos: Pos) -> Result<NameKind> {
        let mut scope = is_global.then_some(self.global);
        for (index, &name) in path.iter().enumerate() {
            let is_last = index + 1 == path.len();
            let wanted = if is_last { Wanted::Any } else { Wanted::Scopes };
            let found = match scope {
                Some(scope) => self.lookup_qualified(scope, name, pos, wanted),
                None => self.lookup(name, pos, wanted),
            };
            scope = match found {
                Err(error) if error.kind() == ErrorKind::Limit => return Err(error),
                Ok(Some(entity)) if is_last => return Ok(self.name_kind(entity, name)),
                Ok(Some(Entity::Namespace(scope))) => Some(scope),
                Ok(Some(Entity::Type(ty))) => match self.scope_of_type(ty, pos) {
                    Ok(Qualifier::Scope(scope)) => Some(scope),
                    _ => break,
                },
                _ => break,
            };
        }
        Ok(NameKind::Unknown)
    }
}
