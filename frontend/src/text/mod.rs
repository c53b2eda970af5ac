//! From bytes to an outline of declarations: the stages that need no knowledge of types.
//!
//! The build script compiles this module too, to index the built-in headers, so it depends on
//! nothing else in the crate.

pub mod encoding;
pub mod literal;
pub mod outline;
pub mod preprocess;
pub mod source;
pub mod token;

/// Something wrong with the text, at an offset into the [`source::SourceMap`].
#[derive(Clone, Debug)]
pub struct Problem {
    pub offset: u32,
    pub message: String,
    pub is_warning: bool,
}

impl Problem {
    pub fn error(offset: u32, message: impl Into<String>) -> Self {
        Problem { offset, message: message.into(), is_warning: false }
    }
}

/// FNV-1a, which places names in the tables of built-ins.
pub fn name_hash(name: &str) -> usize {
    let hash = name.bytes().fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    hash as usize
}
