//! What another crate adds to the pipeline.

use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use crate::ir::{Pass, Point};
use crate::schedule::Heuristic;

/// Passes and a scheduling heuristic of your own. They go into [`Options::extensions`](crate::Options::extensions), or
/// to [`run_command`](crate::run_command).
#[derive(Clone, Default)]
pub struct Extensions {
    pub(crate) passes: Vec<(Point, Arc<dyn Pass>)>,
    pub(crate) heuristic: Option<Arc<dyn Heuristic>>,
}

impl Extensions {
    /// Runs `pass` at `point`, after those that were added there before it.
    pub fn add_pass(&mut self, point: Point, pass: impl Pass + 'static) {
        self.passes.push((point, Arc::new(pass)));
    }

    /// Orders machine instructions by `heuristic` instead of the built-in one.
    pub fn set_heuristic(&mut self, heuristic: impl Heuristic + 'static) {
        self.heuristic = Some(Arc::new(heuristic));
    }
}

impl fmt::Debug for Extensions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let passes: Vec<_> = self.passes.iter().map(|(point, pass)| (point, pass.name())).collect();
        f.debug_struct("Extensions").field("passes", &passes).field("heuristic", &self.heuristic.is_some()).finish()
    }
}

// An extension's panic is caught where it is called, and never unwinds through its caller.
impl UnwindSafe for Extensions {}
impl RefUnwindSafe for Extensions {}
