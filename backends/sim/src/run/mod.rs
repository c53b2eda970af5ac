//! Runs a launch. Workers take blocks in turn (`grid`); a block gives each of its warps a turn and then opens the
//! barriers that are full (`block`); in its turn, a warp runs its paths until each has to wait (`executor`).

mod access;
mod arithmetic;
mod block;
mod calls;
mod claims;
mod collective;
mod convergence;
mod copies;
mod executor;
mod grid;
mod machine;
mod matrix;
mod printf;
mod registers;
mod system;
mod warp;

use rustc_hash::FxHashMap;
use warpc_ir::{Diagnostic, Loc};
use warpc_sass_isa::INSTRUCTION_BYTES;

pub use self::access::{Place, Request};
pub use self::block::BlockState;
pub use self::collective::is_shuffle;
pub use self::executor::Executor;
pub use self::grid::grid;
pub use self::machine::MULTIPROCESSORS;
pub use self::registers::{Bank, Frame, Mask, Values};
pub use self::warp::Warp;
use crate::code::{Code, Layout};
use crate::memory::Memory;
use crate::{Finding, Kind, Settings, Shape, Texture};

/// The unit of shared, local and parameter memory, which is as wide and as aligned as any access.
type Chunk = u128;
const CHUNK_BYTES: usize = size_of::<Chunk>();

/// What all the workers of a launch share.
pub struct Launch<'a> {
    pub code: &'a Code,
    pub pool: Bank,
    pub shape: Shape,
    pub memory: &'a Memory,
    /// The last object is the dynamic shared memory.
    pub shared: Layout,
    parameters: Vec<Chunk>,
    textures: &'a FxHashMap<u64, Texture>,
    settings: Settings,
}

/// A thread of the grid.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Thread {
    /// Blocks and threads are numbered with x varying fastest.
    pub block: u64,
    pub index: u32,
}

fn coordinates(number: u64, size: [u32; 3]) -> [u32; 3] {
    let [width, height, _] = size.map(u64::from);
    [number % width, number / width % height, number / width / height].map(|coordinate| coordinate as u32)
}

impl<'a> Launch<'a> {
    pub fn new(
        code: &'a Code,
        pool: Bank,
        parameters: &[u8],
        shape: Shape,
        memory: &'a Memory,
        textures: &'a FxHashMap<u64, Texture>,
        settings: Settings,
    ) -> Launch<'a> {
        let chunk = |bytes: &[u8]| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | Chunk::from(byte));
        let mut shared = code.shared.clone();
        shared.offset_end += shape.dynamic_shared_bytes;
        if let Some(dynamic) = shared.objects.last_mut() {
            dynamic.size = shape.dynamic_shared_bytes;
        }
        let parameters = parameters.chunks(CHUNK_BYTES).map(chunk).collect();
        Launch { code, pool, shape, memory, shared, parameters, textures, settings }
    }

    fn name_block(&self, block: u64) -> String {
        let [x, y, z] = coordinates(block, self.shape.grid);
        format!("block ({x},{y},{z})")
    }

    pub fn name_thread(&self, thread: Thread) -> String {
        let [x, y, z] = coordinates(thread.index.into(), self.shape.block);
        format!("{}, thread ({x},{y},{z})", self.name_block(thread.block))
    }

    /// In machine code, a position's line is the number of an instruction, from 1.
    fn name_machine_instruction(&self, loc: Loc) -> Option<String> {
        let index = loc.line.checked_sub(1)?;
        let instruction = self.code.listing.get(index as usize)?;
        Some(format!("/*{:04x}*/ `{instruction}`: ", INSTRUCTION_BYTES * index))
    }

    /// A finding that points at each place, and says in a note what happens there.
    pub fn finding(&self, kind: Kind, message: String, places: &[(Loc, String)]) -> Finding {
        let mut diagnostic = Diagnostic::error(format!("{message}, in kernel `{}`", self.code.name));
        for (loc, what) in places {
            let loc = loc.or(self.code.loc);
            diagnostic = diagnostic.at(&self.code.files, loc);
            let position = match diagnostic.labels.last() {
                Some(label) if !loc.is_none() => format!("{}:{}: ", label.file, label.line),
                _ => self.name_machine_instruction(loc).unwrap_or_default(),
            };
            diagnostic.notes.push(position + what);
        }
        diagnostic.labels.dedup();
        Finding { kind, diagnostic }
    }
}
