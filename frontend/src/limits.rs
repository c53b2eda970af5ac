//! The limits on input, which `docs/language.md` lists. The preprocessor keeps its own, in `text`.

/// Brackets, statements and declarations inside one another.
pub const MAX_NESTING: usize = 1024;
pub const MAX_TEMPLATE_DEPTH: usize = 1024;
pub const MAX_INSTANTIATIONS: usize = 200_000;
pub const MAX_PACK_LENGTH: usize = 1 << 16;
pub const MAX_BASES: usize = 1 << 12;
pub const MAX_TYPE_PARTS: usize = 1 << 14;
pub const MAX_TREE_BYTES: usize = 512 << 20;
pub const MAX_CONSTANT_STEPS: u64 = 50_000_000;
pub const MAX_CONSTANT_CALL_DEPTH: usize = 1024;
pub const MAX_OBJECT_BYTES: u64 = 1 << 40;
/// For objects whose bytes the compiler has to hold: those with initialisers.
pub const MAX_CONSTANT_BYTES: u64 = 256 << 20;
pub const MAX_STATIC_SHARED_BYTES: u64 = 48 << 10;
pub const MAX_PARAMETER_BYTES: u64 = 32764;
pub const MAX_LOCAL_BYTES: u64 = 512 << 10;
pub const MAX_ALIGNMENT: u64 = 1 << 15;
pub const MAX_CASE_RANGE: i128 = 1 << 16;
pub const MAX_ERRORS: usize = 50;
