//! Enumerations: their values, and the type that holds them.

use super::Sema;
use super::entities::*;
use crate::error::{Result, fail};
use crate::syntax::ast;
use crate::types::*;

impl<'a> Sema<'a> {
    pub(super) fn declare_enum(&mut self, definition: &'a ast::Enum<'a>) -> Result<Type<'a>> {
        let (owner, pos) = (self.context.scope, definition.pos);
        let key = (std::ptr::from_ref(definition).addr(), owner);
        if let Some(&known) = self.defined_types.get(&key) {
            return Ok(known);
        }
        let name = definition.name.map_or("", |name| name.last.text);
        let fixed = match definition.underlying {
            Some(written) => match self.resolve(written)? {
                ty if ty.is_integer() => ty.fundamental(),
                ty => fail!(written.pos, "an enumeration cannot be based on `{}`", self.type_name(ty)),
            },
            None => definition.is_scoped.then_some(Fundamental::Int),
        };
        let earlier = self.bound(owner, name).find_map(|(order, entity)| match entity {
            Entity::Type(ty) if fixed.is_some() && order > 0 => ty.enumeration(),
            _ => None,
        });
        let id = earlier.unwrap_or_else(|| {
            let scope = self.new_scope(ScopeKind::Enum, owner);
            self.enums.push(Enum { name, owner, scope, is_scoped: definition.is_scoped, promoted: Type::INT })
        });
        let enumerators = definition.enumerators.unwrap_or(&[]);
        let inside = self.new_scope(ScopeKind::Enum, owner);
        let values = self.within(inside, |sema| sema.enumerator_values(enumerators, fixed))?;
        use Fundamental::*;
        let holds_all = |candidate: &Fundamental| values.iter().all(|&value| candidate.ty().can_hold(value));
        let first_fit = |candidates: [Fundamental; 4]| fixed.or(candidates.into_iter().find(holds_all));
        let narrow = first_fit([UnsignedChar, SignedChar, UnsignedShort, Short]).filter(|_| definition.is_packed);
        let underlying = narrow.or(first_fit([Unsigned, Int, UnsignedLong, Long])).unwrap_or(Long);
        let ty = self.make(TypeKind::Enum(id, underlying));
        self.enums[id].promoted = self.promoted(first_fit([Int, Unsigned, Long, UnsignedLong]).unwrap_or(Long).ty());
        for (enumerator, value) in enumerators.iter().zip(values) {
            let entity = Entity::Value(self.constant(ty, value as u64, enumerator.pos));
            self.bind(self.enums[id].scope, enumerator.name, enumerator.pos, entity);
            if !definition.is_scoped {
                self.bind(owner, enumerator.name, enumerator.pos, entity);
            }
        }
        if !name.is_empty() {
            self.bind(owner, name, pos, Entity::Type(ty));
        }
        self.defined_types.insert(key, ty);
        Ok(ty)
    }

    /// Until the list ends, an enumerator is a plain integer, of the type of its value or of the one before.
    fn enumerator_values(
        &mut self,
        enumerators: &'a [ast::Enumerator<'a>],
        fixed: Option<Fundamental>,
    ) -> Result<Vec<i128>> {
        let mut values: Vec<i128> = Vec::with_capacity(enumerators.len());
        let mut ty = Type::INT;
        for enumerator in enumerators {
            let (value, natural) = match enumerator.value {
                Some(written) => self.typed_constant_integer(written)?,
                None => (values.last().map_or(0, |last| last + 1), ty),
            };
            let natural = if natural.is_integer() { natural } else { self.promoted(natural) };
            let fitting = [natural, Type::INT, Type::UNSIGNED, Type::LONG].into_iter().find(|ty| ty.can_hold(value));
            ty = fixed.map(Fundamental::ty).or(fitting).unwrap_or(Type::SIZE);
            if !ty.can_hold(value) {
                fail!(enumerator.pos, "the value of `{}` does not fit in `{}`", enumerator.name, self.type_name(ty));
            }
            let entity = Entity::Value(self.constant(ty, value as u64, enumerator.pos));
            self.bind(self.context.scope, enumerator.name, enumerator.pos, entity);
            values.push(value);
        }
        Ok(values)
    }
}
