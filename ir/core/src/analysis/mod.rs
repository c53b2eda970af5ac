//! Facts about a function, each computed on request into a side table.

mod cfg;
mod dominators;

pub use cfg::Cfg;
pub use dominators::{DomTree, Visit};
