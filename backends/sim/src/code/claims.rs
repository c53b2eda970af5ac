//! What the IR's analyses say of a function, as claims that a run can refute.

use cranelift_entity::SecondaryMap;
use warpc_ir::analysis::{Aliases, Bits, Cfg, Divergence, KnownBits, Loops, Root};
use warpc_ir::text::Names;
use warpc_ir::{Block, Cache, Convergence, Flags, Function, InstData, Module, Op, Space, Value, Values};

pub enum Claim {
    /// A call starts, so the accesses of earlier ones no longer count.
    Enter,
    /// Every lane that has work left is here.
    Converged,
    /// The operand has these bits, which also bound its range, and perhaps is the same in all running lanes.
    Value { name: String, bits: Bits, is_uniform: bool },
    /// Known bits assume that this operation is defined on the two operands. The optimiser may run one ahead of the
    /// test that guards it, so where it is not, that excuses the lane.
    Defined(Op, Flags),
    /// The access at the operand overlaps none of the thread's accesses of the classes in `apart`, unless both read.
    Access { space: Space, bytes: u32, writes: bool, class: u32, apart: Vec<u32> },
}

/// Accesses of one class are alike to alias analysis.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Class {
    object: (Space, Root),
    is_read_only: bool,
}

pub type Claims = Vec<(Claim, Values)>;

pub struct Analyses<'a> {
    function: &'a Function,
    names: Names<'a>,
    homes: SecondaryMap<Value, Option<Block>>,
    divergence: Divergence,
    known: KnownBits,
    aliases: Aliases,
    classes: Vec<Class>,
    may_send_lanes_ahead: bool,
}

/// A warp operation with a fixed mask that only some lanes run may be waiting for lanes that have gone ahead.
fn may_send_lanes_ahead(module: &Module, function: &Function, divergence: &Divergence) -> bool {
    let is_masked = |inst: &InstData| inst.op.convergence() == Convergence::Masked;
    let mut callees = module.functions.values().filter(|callee| !callee.is_kernel);
    let calls_may = callees.any(|callee| callee.all_insts().any(|inst| is_masked(&callee[inst])));
    let partial = function.layout.iter().filter(|&&block| !divergence.is_converged(block));
    partial.flat_map(|&block| &function[block].insts).map(|&inst| &function[inst]).any(|inst| match inst.op {
        Op::Call(_) => calls_may,
        _ => is_masked(inst) && inst.args.last().is_some_and(|&mask| function.is_literal(mask)),
    })
}

impl<'a> Analyses<'a> {
    pub fn new(module: &Module, function: &'a Function, cfg: &Cfg) -> Analyses<'a> {
        let divergence = Divergence::new(function);
        let mut analyses = Analyses {
            may_send_lanes_ahead: may_send_lanes_ahead(module, function, &divergence),
            function,
            names: Names::new(function),
            homes: function.def_blocks(),
            divergence,
            known: KnownBits::new(module, function, cfg),
            aliases: Aliases::new(module, function, cfg),
            classes: Vec::new(),
        };
        for inst in function.all_insts() {
            let class = analyses.class_of(&function[inst]).filter(|class| !analyses.classes.contains(class));
            analyses.classes.extend(class);
        }
        analyses
    }

    fn class_of(&self, inst: &InstData) -> Option<Class> {
        let location = self.aliases.location(self.function, inst)?;
        Some(Class {
            object: (location.space, location.root),
            is_read_only: inst.op.access()?.cache == Cache::ReadOnly,
        })
    }

    fn of_value(&self, value: Value, is_uniform: bool) -> Option<(Claim, Values)> {
        let bits = self.known.get(self.function, value);
        (is_uniform || bits != Bits::default())
            .then(|| (Claim::Value { name: self.names.value(value), bits, is_uniform }, Values::from_slice(&[value])))
    }

    /// What holds of values just after their definition.
    pub fn of_definitions(&self, values: &[Value]) -> Claims {
        values.iter().filter_map(|&value| self.of_value(value, self.divergence.is_uniform(value))).collect()
    }

    pub fn at_start(&self, block: Block, loops: &Loops) -> Claims {
        let (function, data) = (self.function, &self.function[block]);
        let mut claims = self.of_definitions(&data.params);
        if block == function.entry() {
            claims.push((Claim::Enter, Values::new()));
        }
        // The claim holds if lanes meet at post-dominators. Around a cycle with two entries, they do not here.
        let reconverges = function.is_kernel && !loops.has_irreducible_cycle() && !self.may_send_lanes_ahead;
        if reconverges && self.divergence.is_converged(block) && !data.insts.is_empty() {
            claims.push((Claim::Converged, Values::new()));
        }
        // Lanes may have left a value's loop at different times.
        let operands = data.insts.iter().flat_map(|&inst| &function[inst].args).copied();
        for value in operands.chain(data.terminator.uses()) {
            let home_loop = self.homes[value].and_then(|home| loops.innermost(home));
            if home_loop.is_some_and(|id| !loops.contains(id, block)) && self.divergence.is_uniform_at(value, block) {
                claims.extend(self.of_value(value, true));
            }
        }
        claims
    }

    pub fn before(&self, inst: &InstData) -> Claims {
        let may_wrap = inst.flags.contains(Flags::NSW) || inst.flags.contains(Flags::NUW);
        if may_wrap || matches!(inst.op, Op::Div(_) | Op::Rem(_)) {
            return vec![(Claim::Defined(inst.op, inst.flags), inst.args.clone())];
        }
        let (Some(own), Some(location)) = (self.class_of(inst), self.aliases.location(self.function, inst)) else {
            return Claims::new();
        };
        let is_apart = |other: &Class| {
            own.is_read_only || other.is_read_only || !self.aliases.may_share_object(own.object, other.object)
        };
        let claim = Claim::Access {
            space: location.space,
            bytes: location.size as u32,
            writes: !matches!(inst.op, Op::Load(_)),
            class: self.classes.iter().take_while(|&&class| class != own).count() as u32,
            apart: (0..).zip(&self.classes).filter(|(_, other)| is_apart(other)).map(|(class, _)| class).collect(),
        };
        vec![(claim, Values::from_slice(&inst.args[..1]))]
    }

    pub fn at_end(&self, block: Block) -> Claims {
        let terminator = &self.function[block].terminator;
        let is_uniform_branch = terminator.edges().len() > 1 && !self.divergence.is_divergent_branch(block);
        is_uniform_branch.then(|| self.of_value(terminator.operands()[0], true)).flatten().into_iter().collect()
    }
}
