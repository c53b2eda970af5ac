//! The scalar types of generated code, by their names in the prelude.

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Type {
    pub name: &'static str,
    pub bits: u32,
    pub is_signed: bool,
    pub is_float: bool,
}

const fn int(name: &'static str, bits: u32, is_signed: bool) -> Type {
    Type { name, bits, is_signed, is_float: false }
}

pub const BOOL: Type = int("bool", 1, false);
pub const I8: Type = int("i8", 8, true);
pub const U8: Type = int("u8", 8, false);
pub const I16: Type = int("i16", 16, true);
pub const U16: Type = int("u16", 16, false);
pub const I32: Type = int("i32", 32, true);
pub const U32: Type = int("u32", 32, false);
pub const I64: Type = int("i64", 64, true);
pub const U64: Type = int("u64", 64, false);
pub const F32: Type = Type { name: "float", bits: 32, is_signed: true, is_float: true };
pub const F64: Type = Type { name: "double", bits: 64, ..F32 };

/// A conversion that is defined for every value.
pub fn convert(text: String, from: Type, to: Type) -> String {
    match (from.is_float, to.is_float) {
        _ if from == to => text,
        (true, false) => format!("({})whole({text})", to.name),
        _ => format!("({}){text}", to.name),
    }
}

/// An expression of type `u32` that depends on every bit of the value.
pub fn as_word(text: &str, ty: Type) -> String {
    match ty {
        F32 | F64 => format!("word({text})"),
        I64 | U64 => format!("word((u64){text})"),
        _ => format!("(u32){text}"),
    }
}
