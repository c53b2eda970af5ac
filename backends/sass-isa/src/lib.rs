//! NVIDIA machine instructions and the cubin files that hold them.
//!
//! One [table](table) describes every instruction. It drives the [encoder](encode), the [decoder](decode), and the
//! printer and parser of [assembly text](text). [`timing`] holds the latencies, from which [`control`] computes
//! control codes and against which [`hazards`] checks them.
//!
//! This crate is internal to warpc and changes without notice.

mod arch;
pub mod control;
pub mod cubin;
mod encoding;
pub mod flow;
pub mod hazards;
mod instruction;
pub mod table;
pub mod text;
pub mod timing;

pub use arch::{Arch, Archs, Capacity, LaunchLayout};
pub use encoding::{Refusal, decode, encode};
pub use instruction::{Access, Control, File, INSTRUCTION_BYTES, Instruction, Op, Operand, Register, Value, part};
pub use table::{Opcode, Unit};
