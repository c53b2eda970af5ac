//! Decides, while the function is still IR, what its control flow will look like in machine code.

mod convergence;
mod meetings;
mod predicate;
pub mod retries;
mod shape;

use cranelift_entity::SecondaryMap;
use warpc_ir::analysis::{Aliases, Cfg, Divergence, DomTree, KnownBits, Loops, cold_blocks};
use warpc_ir::{Block, Function, Inst, Module, Value};

pub use convergence::Convergence;
use meetings::Meetings;

/// A predicate, and the truth value that it must have.
pub type Guard = (Value, bool);

/// The instructions that have been lifted out of a branch, and must not run unless it would have been taken.
pub type Guards = SecondaryMap<Inst, Option<Guard>>;

pub struct Prepared {
    /// Each loop has a preheader and one latch, and a device function returns from one place.
    pub function: Function,
    pub guards: Guards,
    /// The order in memory, in which each block also follows its dominators.
    pub order: Vec<Block>,
    pub is_cold: SecondaryMap<Block, bool>,
    pub cfg: Cfg,
    pub dominators: DomTree,
    pub loops: Loops,
    pub convergence: Convergence,
    pub divergence: Divergence,
    pub aliases: Aliases,
    pub bits: KnownBits,
}

pub fn prepare(module: &Module, function: &Function, optimize: bool) -> Prepared {
    let mut function = function.clone();
    function.remove_unreachable_blocks();
    let mut guards = SecondaryMap::new();
    if optimize {
        predicate::flatten_branches(&mut function, &mut guards);
    }
    shape::unify_returns(&mut function);
    shape::simplify_loops(&mut function);
    let cfg = Cfg::new(&function);
    let dominators = DomTree::new(&cfg);
    let loops = Loops::new(&cfg, &dominators);
    let is_cold = cold_blocks(&function, &cfg, &dominators);
    let divergence = Divergence::new(&function);
    let meetings = Meetings {
        module,
        function: &function,
        cfg: &cfg,
        dominators: &dominators,
        loops: &loops,
        divergence: &divergence,
    };
    let scattered = if function.is_kernel { meetings.scattered() } else { Default::default() };
    let convergence = Convergence::plan(&function, &cfg, &dominators, &loops, &divergence, &is_cold, scattered);
    let order = shape::order(&cfg, &loops, &is_cold);
    shape::sink_into_colder_blocks(&mut function, &order, &is_cold, &loops, &guards);
    Prepared {
        order,
        is_cold,
        aliases: Aliases::new(module, &function, &cfg),
        bits: KnownBits::new(module, &function, &cfg),
        function,
        guards,
        cfg,
        dominators,
        loops,
        convergence,
        divergence,
    }
}

impl Prepared {
    /// The block from which a loop is entered, if that has no inner loops and runs `block` on every trip.
    pub fn hot_loop_entry(&self, block: Block) -> Option<Block> {
        let around = &self.loops[self.loops.innermost(block)?];
        let is_hot = around.is_innermost && self.dominators.dominates(block, around.latches[0]);
        is_hot.then(|| self.cfg.predecessors(around.header)[0])
    }
}
