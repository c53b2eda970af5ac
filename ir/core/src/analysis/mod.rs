//! Facts about a function, each computed on request into a side table.

mod alias;
mod call_graph;
mod cfg;
mod cold;
mod divergence;
mod divergence_report;
mod dominators;
mod known_bits;
mod loops;
mod switches;
mod uses;

pub use alias::{Aliases, Location, Root, split_offset};
pub use call_graph::CallGraph;
pub use cfg::{Cfg, Neighbors};
pub use cold::{cold_blocks, unlikely_successor};
pub use divergence::{Divergence, Reason};
pub use divergence_report::print_divergence;
pub use dominators::{DomTree, Visit};
pub use known_bits::{Bits, KnownBits};
pub use loops::{Loop, LoopData, Loops};
pub use switches::uniform_switches;
pub use uses::{Use, Uses};
