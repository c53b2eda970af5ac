//! How PTX spells symbols, registers, constants and types.

use std::borrow::Cow;
use std::fmt::{self, Display};

use warpc_ir::{Linkage, Sign, Type};

/// A symbol's name, with `$` and a hexadecimal code for each character that PTX does not allow there.
pub fn identifier(name: &str) -> Cow<'_, str> {
    let allowed = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '$';
    let starts_well = !name.starts_with(|c: char| c.is_ascii_digit()) && !matches!(name, "" | "_" | "$" | "WARP_SZ");
    if starts_well && name.chars().all(allowed) {
        return name.into();
    }
    let escaped = name.chars().map(|c| if allowed(c) { c.to_string() } else { format!("${:x}", u32::from(c)) });
    std::iter::once(if starts_well { "" } else { "$_" }.to_owned()).chain(escaped).collect::<String>().into()
}

pub fn linkage(linkage: Linkage, defined: bool) -> &'static str {
    match linkage {
        _ if !defined => ".extern ",
        Linkage::Internal => "",
        Linkage::External => ".visible ",
        Linkage::Weak => ".weak ",
    }
}

/// The declared type and the prefix of each kind of register.
pub const CLASSES: [(&str, &str); 6] =
    [("pred", "%p"), ("b16", "%rs"), ("b32", "%r"), ("b64", "%rd"), ("f32", "%f"), ("f64", "%fd")];

/// An `i8` lives in the low half of a 16-bit register, whose high half is arbitrary.
pub fn class_of(ty: Type) -> usize {
    match ty {
        Type::I1 => 0,
        Type::I8 | Type::I16 | Type::F16 | Type::BF16 => 1,
        Type::I32 | Type::F16x2 | Type::BF16x2 => 2,
        Type::I64 => 3,
        Type::F32 => 4,
        Type::F64 => 5,
    }
}

/// The type for moving a whole register.
pub fn register_type(ty: Type) -> &'static str {
    CLASSES[class_of(ty)].0
}

/// The type for an access to memory.
pub fn memory_type(ty: Type) -> &'static str {
    if ty == Type::I8 { "u8" } else { register_type(ty) }
}

/// The type for arithmetic.
pub fn number_type(ty: Type, sign: Sign) -> &'static str {
    let names = match ty {
        Type::I1 | Type::I8 => ["s8", "u8"],
        Type::I16 => ["s16", "u16"],
        Type::I32 => ["s32", "u32"],
        Type::I64 => ["s64", "u64"],
        float => [float.name(); 2],
    };
    names[usize::from(sign == Sign::Unsigned)]
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operand {
    Register { class: usize, number: u32 },
    Constant(Type, u64),
}

impl Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Operand::Register { class, number } => f.write_str(CLASSES[class].1).and_then(|()| number.fmt(f)),
            Operand::Constant(Type::F32, bits) => write!(f, "0f{bits:08X}"),
            Operand::Constant(Type::F64, bits) => write!(f, "0d{bits:016X}"),
            Operand::Constant(Type::I1 | Type::I8, bits) => write!(f, "{bits}"),
            Operand::Constant(ty, bits) if ty.is_int() && bits != ty.sign_bit() => write!(f, "{}", ty.signed(bits)),
            Operand::Constant(_, bits) => write!(f, "{bits:#x}"),
        }
    }
}
