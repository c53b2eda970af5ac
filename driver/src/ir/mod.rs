//! The IR, for building kernels without CUDA source and for writing passes.
//!
//! A [`Builder`] writes instructions. Its values carry Rust types, so most mistakes do not compile, and it turns
//! [`Variable`]s into SSA form.
//!
//! ```
//! use warpc::ir::Builder;
//! use warpc::{Argument, Device, Launch, Options};
//!
//! let mut b = Builder::kernel("triangles");
//! let out = b.pointer_parameter::<u32>();
//! let thread = b.global_index();
//! let (sum, step) = (b.variable(0), b.variable(thread));
//! b.while_loop(
//!     |b| {
//!         let remaining = b.get(step);
//!         b.less(0, remaining)
//!     },
//!     |b| {
//!         let (so_far, remaining) = (b.get(sum), b.get(step));
//!         let (so_far, remaining) = (b.add(so_far, remaining), b.sub(remaining, 1));
//!         b.set(sum, so_far);
//!         b.set(step, remaining);
//!     },
//! );
//! let (place, total) = (b.element(out, thread), b.get(sum));
//! b.store(place, total);
//!
//! let program = warpc::compile(&b.finish()?, &Options::default())?;
//! let mut out = [0u32; 5];
//! Device::auto()?.load(&program)?.launch("triangles", Launch::new(1, 5), &mut [Argument::output(&mut out)])?;
//! assert_eq!(out, [0, 1, 3, 6, 10]);
//! # Ok::<(), warpc::Error>(())
//! ```
//!
//! A [`Pass`] reads a [`Function`], and changes it through the same builder. Operations are named as in the IR's text
//! form, such as `shr.u` or `load.global.align4`, whose spellings every later release keeps.
//!
//! Nothing here panics on misuse. The first mistake becomes the error of [`Builder::finish`], or of the compilation
//! that ran the pass.

mod analysis;
mod builder;
mod function;
mod pass;
mod typed;
mod value;

pub use analysis::Analysis;
pub use builder::{Builder, Variable};
pub use function::{Block, Edge, Function, Instruction, Terminator};
pub(crate) use pass::run as run_pass;
pub use pass::{Edit, Pass, Point};
pub use typed::Pointer;
pub use value::{Bits, Float, Integer, Number, Scalar, Type, Typed, Value};
