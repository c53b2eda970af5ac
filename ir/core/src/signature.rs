//! What the declaration of a function says: its parameters and attributes.

use crate::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParamKind {
    Scalar,
    /// A generic address. That of a kernel points to global memory.
    Pointer {
        restrict: bool,
    },
    /// An aggregate that a kernel takes by value. The parameter is its `i32` address in the param space.
    Bytes {
        size: u32,
        align: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Param {
    pub ty: Type,
    pub kind: ParamKind,
}

impl Param {
    pub fn scalar(ty: Type) -> Param {
        Param { ty, kind: ParamKind::Scalar }
    }

    pub fn pointer(restrict: bool) -> Param {
        Param { ty: Type::I64, kind: ParamKind::Pointer { restrict } }
    }

    pub fn bytes(size: u32, align: u32) -> Param {
        Param { ty: Type::I32, kind: ParamKind::Bytes { size, align } }
    }

    /// Its size and alignment among a kernel's parameters.
    pub fn layout(self) -> (u32, u32) {
        match self.kind {
            ParamKind::Bytes { size, align } => (size, align),
            _ => (self.ty.bytes(), self.ty.bytes()),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Inline {
    #[default]
    Auto,
    Always,
    Never,
}

/// What a kernel promises or asks about its launches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LaunchBounds {
    /// The most threads in a block.
    pub max_threads: Option<u32>,
    /// The only block shape allowed.
    pub required_threads: Option<[u32; 3]>,
    /// The fewest blocks that should fit a multiprocessor.
    pub min_blocks: Option<u32>,
    pub max_registers: Option<u32>,
}
