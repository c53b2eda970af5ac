//! What a constructor does before its body: building the bases and fields.

use super::Sema;
use super::entities::*;
use super::initialization::{Initializer, is_blank};
use super::lookup::Wanted;
use crate::error::{Result, fail};
use crate::syntax::ast;
use crate::tree::*;
use crate::types::*;

impl<'a> Sema<'a> {
    /// What a constructor does before its body. `inherited` is a base that is built already.
    pub(super) fn initialize_subobjects(
        &mut self,
        object: Node<'a>,
        written: &'a [ast::MemberInitializer<'a>],
        inherited: Option<Node<'a>>,
    ) -> Result<Vec<Node<'a>>> {
        let (Some(class), pos) = (object.ty.class(), object.pos) else { return Ok(Vec::new()) };
        let layout = self.layout(class, pos)?;
        let (mut bases, mut fields) = (Vec::new(), Vec::new());
        for initializer in written {
            let mut read = |sema: &mut Self| {
                let Class { scope, bases: direct, .. } = sema.classes[class];
                let name = initializer.name;
                let in_class = sema.within(scope, |sema| sema.find(name, Wanted::Any));
                let is_base_or_own = |named: ClassId| named == class || direct.contains(&named);
                match in_class.or_else(|_| sema.find(name, Wanted::Any))? {
                    Entity::Field(owner, field) if owner == class => fields.push((field, initializer)),
                    Entity::Type(ty) if ty.class().is_some_and(is_base_or_own) => {
                        bases.push((ty.class(), sema.initialize_member(object, ty, initializer)?));
                    }
                    _ => fail!(
                        name.last.pos,
                        "`{}` is not a base or field of `{}`",
                        name.last.text,
                        sema.class_name(class)
                    ),
                }
                Ok(())
            };
            if initializer.is_pack {
                self.expand(pos, read)?;
            } else {
                read(self)?;
            }
        }
        if let Some(&(_, delegated)) = bases.iter().find(|(base, _)| *base == Some(class)) {
            return Ok(vec![delegated]);
        }
        let mut effects = Vec::new();
        for base in layout.bases {
            let target = self.as_base(object, base.class)?;
            effects.push(match (bases.iter().find(|(named, _)| *named == Some(base.class)), inherited) {
                (Some(&(_, effect)), _) => effect,
                (_, Some(built)) if built.ty.class() == Some(base.class) => self.initialize_at(target, built),
                // The base inherits the constructor in its turn, and has parts of its own to build.
                (_, Some(built))
                    if built.ty.class().is_some_and(|owner| self.base_distance(base.class, owner).is_some()) =>
                {
                    let parts = self.initialize_subobjects(target, &[], inherited)?;
                    self.sequence(&parts, self.nothing(pos))
                }
                _ => self.full(|sema| {
                    sema.initialize_by_default(target.ty, false, pos).map(|value| sema.initialize_at(target, value))
                })?,
            });
        }
        effects.extend(self.set_virtual_tables(object)?);
        self.initialize_own_fields(object, class, &fields, &mut effects)?;
        Ok(effects)
    }

    fn initialize_member(
        &mut self,
        object: Node<'a>,
        ty: Type<'a>,
        written: &ast::MemberInitializer<'a>,
    ) -> Result<Node<'a>> {
        let target = ty.class().map_or(Ok(object), |base| self.as_base(object, base))?;
        self.initialize_place(target, ty, written)
    }

    fn initialize_place(
        &mut self,
        target: Node<'a>,
        ty: Type<'a>,
        written: &ast::MemberInitializer<'a>,
    ) -> Result<Node<'a>> {
        self.full(|sema| {
            let initializer = sema.initializer(written.initializer)?;
            sema.initialize(ty, initializer, written.name.last.pos).map(|value| sema.initialize_at(target, value))
        })
    }

    fn initialize_own_fields(
        &mut self,
        object: Node<'a>,
        class: ClassId,
        written: &[(&'a str, &ast::MemberInitializer<'a>)],
        effects: &mut Vec<Node<'a>>,
    ) -> Result<()> {
        let (layout, pos) = (self.layout(class, object.pos)?, object.pos);
        let is_named = |field: &Field<'a>| written.iter().any(|(name, _)| *name == field.name);
        let is_decided = layout.is_union && layout.named_fields.iter().any(is_named);
        for field in layout.fields {
            let target = self.field_storage(object, field);
            if let Some((_, initializer)) = written.iter().find(|(name, _)| *name == field.name) {
                effects.push(self.initialize_place(target, field.ty, initializer)?);
            } else if let Some(anonymous) = field.ty.class().filter(|_| field.name.is_empty()) {
                self.initialize_own_fields(target, anonymous, written, effects)?;
            } else if !is_decided {
                effects.push(self.full(|sema| {
                    let value = match field.initializer {
                        ast::Initializer::None if layout.is_union => return Ok(sema.nothing(pos)),
                        ast::Initializer::None => sema.initialize(field.ty, Initializer::Default, pos)?,
                        _ => {
                            let this = sema.address_of(object)?;
                            sema.default_member_value(this, class, field, pos)?
                        }
                    };
                    Ok(if is_blank(value) { sema.nothing(pos) } else { sema.initialize_at(target, value) })
                })?);
            }
        }
        Ok(())
    }
}
