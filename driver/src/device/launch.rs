//! What a launch is given, its shape and its arguments, and the checks of both against the kernel.

use bytemuck::Pod;
use warpc_ir::{Function, ParamKind, Type};

// Hopper's limits.
const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65535, 65535];
const MAX_BLOCK: [u32; 3] = [1024, 1024, 64];
const MAX_THREADS: u32 = 1024;
const MAX_SHARED_BYTES: u32 = 227 << 10;

/// The shape of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Launch {
    /// Blocks in x, y and z.
    pub grid: [u32; 3],
    /// Threads of each block in x, y and z.
    pub block: [u32; 3],
    /// The dynamic shared memory of each block.
    pub shared_bytes: u32,
}

impl Launch {
    /// `<<<blocks, threads>>>`
    pub fn new(blocks: u32, threads: u32) -> Launch {
        Launch::new_3d([blocks, 1, 1], [threads, 1, 1])
    }

    /// `<<<dim3(..), dim3(..)>>>`
    pub fn new_3d(grid: [u32; 3], block: [u32; 3]) -> Launch {
        Launch { grid, block, shared_bytes: 0 }
    }

    /// Sets the dynamic shared memory.
    pub fn with_shared_bytes(self, shared_bytes: u32) -> Launch {
        Launch { shared_bytes, ..self }
    }

    /// From up to three lengths each. Those left out are 1.
    pub(crate) fn of_lengths(grid: &[u32], block: &[u32]) -> Option<Launch> {
        let size = |lengths: &[u32]| match *lengths {
            [] => Some([1, 1, 1]),
            [x] => Some([x, 1, 1]),
            [x, y] => Some([x, y, 1]),
            [x, y, z] => Some([x, y, z]),
            _ => None,
        };
        Some(Launch::new_3d(size(grid)?, size(block)?))
    }

    pub(crate) fn check(&self, kernel: &Function) -> Result<(), String> {
        let most_threads = kernel.bounds.max_threads.unwrap_or(MAX_THREADS).min(MAX_THREADS);
        if !fits(self.grid, MAX_GRID) {
            Err(format!("a grid cannot have the size {:?}", self.grid))
        } else if !fits(self.block, MAX_BLOCK) || self.block.iter().product::<u32>() > most_threads {
            Err(format!("a block of this kernel cannot have the size {:?}", self.block))
        } else if self.shared_bytes > MAX_SHARED_BYTES {
            Err(format!("a block cannot have {} bytes of shared memory", self.shared_bytes))
        } else {
            Ok(())
        }
    }
}

fn fits(size: [u32; 3], limits: [u32; 3]) -> bool {
    size.iter().zip(limits).all(|(length, limit)| (1..=limit).contains(length))
}

#[derive(Debug)]
pub(super) enum Contents<'a> {
    Value(Vec<u8>),
    Input(&'a [u8]),
    Output(&'a mut [u8]),
    InOut(&'a mut [u8]),
}

/// One argument of a kernel. A slice is copied to the device for the launch, and passed as a pointer.
///
/// Types of your own need `#[repr(C)]` and [`bytemuck::Pod`].
#[derive(Debug)]
pub struct Argument<'a>(pub(super) Contents<'a>);

impl<'a> Argument<'a> {
    /// A scalar, or a struct by value.
    pub fn value<T: Pod>(value: T) -> Argument<'a> {
        Argument(Contents::Value(bytemuck::bytes_of(&value).to_vec()))
    }

    /// A slice that is not copied back.
    pub fn input<T: Pod>(slice: &'a [T]) -> Argument<'a> {
        Argument(Contents::Input(bytemuck::cast_slice(slice)))
    }

    /// A slice that is copied back, and that the checker takes to be unwritten at first.
    pub fn output<T: Pod>(slice: &'a mut [T]) -> Argument<'a> {
        Argument(Contents::Output(bytemuck::cast_slice_mut(slice)))
    }

    /// A slice that is copied both ways.
    pub fn in_out<T: Pod>(slice: &'a mut [T]) -> Argument<'a> {
        Argument(Contents::InOut(bytemuck::cast_slice_mut(slice)))
    }

    /// A value given as its bytes.
    pub fn bytes(bytes: Vec<u8>) -> Argument<'a> {
        Argument(Contents::Value(bytes))
    }
}

pub(super) fn check_arguments(kernel: &Function, arguments: &[Argument]) -> Result<(), String> {
    if kernel.params.len() != arguments.len() {
        return Err(format!("it takes {} arguments, not {}", kernel.params.len(), arguments.len()));
    }
    for (position, (param, Argument(contents))) in (1..).zip(kernel.params.iter().zip(arguments)) {
        let wanted = param.layout().0 as usize;
        // PTX does not tell pointers from 64-bit integers.
        let may_be_pointer = param.ty == Type::I64 && !matches!(param.kind, ParamKind::Bytes { .. });
        match contents {
            Contents::Value(bytes) if bytes.len() != wanted => {
                return Err(format!("argument {position} has {} bytes, not {wanted}", bytes.len()));
            }
            Contents::Value(_) => {}
            _ if !may_be_pointer => {
                return Err(format!("argument {position} is a slice, but that parameter is no pointer"));
            }
            _ => {}
        }
    }
    Ok(())
}
