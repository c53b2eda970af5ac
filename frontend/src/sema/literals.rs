//! Number and string literals. A string is a variable without a name.

use super::Sema;
use super::entities::*;
use super::lookup::Wanted;
use super::overloads::Arguments;
use crate::constant::Constant;
use crate::error::{Error, Result, fail};
use crate::syntax::ast::{self, Tokens};
use crate::text::literal::{self, Encoding, Number};
use crate::text::token::Pos;
use crate::tree::{ExprKind, Node};
use crate::types::*;

pub(super) fn character_type(encoding: Encoding) -> Type<'static> {
    match encoding {
        Encoding::Narrow => Type::CHAR,
        Encoding::Utf16 => Fundamental::Char16.ty(),
        Encoding::Utf32 => Fundamental::Char32.ty(),
        Encoding::Wide => Fundamental::WideChar.ty(),
    }
}

fn decode(pieces: Tokens<'_>, encoding: Encoding) -> Result<Vec<u32>> {
    let mut units = Vec::new();
    for piece in pieces {
        literal::decode(piece.text, encoding, &mut units).map_err(|message| Error::new(piece.pos, message))?;
    }
    Ok(units)
}

impl<'a> Sema<'a> {
    pub(super) fn number(&mut self, text: &'a str, pos: Pos) -> Result<Node<'a>> {
        use Fundamental::*;
        Ok(match literal::number(text).map_err(|message| Error::new(pos, message))? {
            Number::Float(value) => self.constant(Type::FLOAT, value.to_bits().into(), pos),
            Number::Double(value) => self.constant(Type::DOUBLE, value.to_bits(), pos),
            Number::Integer { value, is_unsigned, longs, is_decimal } => {
                let allowed = |ty: &Type<'a>| if ty.is_signed() { !is_unsigned } else { is_unsigned || !is_decimal };
                let candidates = [Int, Unsigned, Long, UnsignedLong, LongLong, UnsignedLongLong].map(Fundamental::ty);
                let ty = candidates.into_iter().skip(2 * longs).filter(allowed).find(|ty| ty.can_hold(value.into()));
                self.integer_literal(ty.unwrap_or(UnsignedLongLong.ty()), value, pos)
            }
            Number::UserDefined(digits, suffix) => {
                let value = self.number(digits, pos)?;
                let value =
                    self.scalar_cast(value, if value.ty.is_float() { LongDouble.ty() } else { UnsignedLongLong.ty() });
                let Some(Entity::Functions(functions)) = self.lookup(suffix, pos, Wanted::Any)? else {
                    fail!(pos, "there is no literal operator for `{suffix}`")
                };
                let id = self.choose(suffix, functions, &Arguments::of(&[value], pos))?;
                self.call_function(id, None, &[value], false, pos)?
            }
        })
    }

    pub(super) fn string_of(&mut self, units: &[u32], element: Type<'a>, pos: Pos) -> Node<'a> {
        let size = element.ir().bytes() as usize;
        let bytes: Vec<u8> =
            units.iter().chain([&0]).flat_map(|unit| unit.to_le_bytes().into_iter().take(size)).collect();
        let ty = self.array_of(self.with_qualifiers(element, Qualifiers::CONST), Some(units.len() as u64 + 1));
        let bytes = self.list(&bytes);
        let known = self.strings.get(&(bytes, element)).copied();
        let id = known.unwrap_or_else(|| self.anonymous_constant(ty, Constant { bytes, addresses: &[] }));
        self.strings.insert((bytes, element), id);
        self.lvalue(ExprKind::Variable(id), ty, pos)
    }

    pub(super) fn string_literal(&mut self, pieces: Tokens<'a>, pos: Pos) -> Result<Node<'a>> {
        let encoding = pieces.iter().map(|piece| Encoding::of(piece.text)).max().unwrap_or(Encoding::Narrow);
        Ok(self.string_of(&decode(pieces, encoding)?, character_type(encoding), pos))
    }

    pub(super) fn is_string_literal(&self, node: Node<'a>) -> bool {
        matches!(node.kind, ExprKind::Variable(id) if self.variables[id].name.is_empty())
    }

    pub(super) fn string_text(&self, written: &ast::Expr<'a>) -> Result<String> {
        let ast::ExprKind::String(pieces) = written.kind else { fail!(written.pos, "expected a string") };
        let bytes: Vec<u8> = decode(pieces, Encoding::Narrow)?.into_iter().map(|unit| unit as u8).collect();
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}
