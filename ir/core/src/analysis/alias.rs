//! Whether two accesses of one thread can touch the same bytes.
//!
//! An address is traced to the object that it points into, through `ptradd`, conversions, selects and block parameters.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::Cfg;
use crate::*;

/// The object that an address points into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Root {
    Slot(Slot),
    Global(GlobalId),
    /// All dynamic shared variables are one object.
    DynamicShared,
    /// Whatever the function's parameter at this index points to.
    Param(u32),
    Unknown,
}

/// A range of memory: `size` bytes at `base + offset`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub space: Space,
    pub root: Root,
    pub base: Value,
    pub offset: i64,
    pub size: u64,
}

/// Splits an address into a base and a constant offset.
pub fn split_offset(function: &Function, mut address: Value) -> (Value, i64) {
    let mut offset = 0i64;
    while let Some(inst) = function.producer(address).filter(|inst| inst.op == Op::PtrAdd) {
        let Some(step) = function.as_signed(inst.args[1]) else { break };
        offset = offset.wrapping_add(step);
        address = function.resolve(inst.args[0]);
    }
    (address, function.ty(address).signed(offset as u64))
}

pub struct Aliases {
    /// `None` for what no address reaches, such as undefined values.
    roots: SecondaryMap<Value, Option<Root>>,
    /// The objects whose addresses may turn up as [`Root::Unknown`], or in other functions.
    escaped: FxHashSet<Root>,
    restrict: Vec<bool>,
}

impl Aliases {
    pub fn new(module: &Module, function: &Function, cfg: &Cfg) -> Aliases {
        let restrict = function.params.iter().map(|param| param.kind == ParamKind::Pointer { restrict: true });
        let mut aliases =
            Aliases { roots: SecondaryMap::new(), escaped: FxHashSet::default(), restrict: restrict.collect() };
        aliases.roots.resize(function.value_count());
        for ((index, param), &value) in (0..).zip(&function.params).zip(&function[function.entry()].params) {
            let root = if param.kind == ParamKind::Scalar { Root::Unknown } else { Root::Param(index) };
            aliases.roots[value] = Some(root);
        }
        while aliases.propagate(module, function, cfg) {}
        aliases.find_escapes(function);
        aliases
    }

    fn known_root(&self, function: &Function, value: Value) -> Option<Root> {
        function.as_const(value).map_or(self.roots[value], |_| Some(Root::Unknown))
    }

    /// One round. Says whether a back edge changed anything.
    fn propagate(&mut self, module: &Module, function: &Function, cfg: &Cfg) -> bool {
        let merge = |a: Option<Root>, b: Option<Root>| match (a, b) {
            (Some(a), Some(b)) if a != b => Some(Root::Unknown),
            _ => a.or(b),
        };
        let mut changed = false;
        for &block in cfg.order() {
            for inst in function[block].insts.iter().map(|&inst| &function[inst]) {
                let arg = |index: usize| self.known_root(function, inst.args[index]);
                let root = match inst.op {
                    Op::SlotAddr(slot) => Some(Root::Slot(slot)),
                    Op::GlobalAddr(id) if module.globals[id].is_dynamic_shared() => Some(Root::DynamicShared),
                    Op::GlobalAddr(id) => Some(Root::Global(id)),
                    Op::PtrAdd | Op::ToGeneric(_) | Op::FromGeneric(_) => arg(0),
                    Op::Select => merge(arg(1), arg(2)),
                    _ => Some(Root::Unknown),
                };
                inst.results.iter().for_each(|&result| self.roots[result] = root);
            }
            for edge in function[block].terminator.edges() {
                for (&param, &arg) in function[edge.block].params.iter().zip(&edge.args) {
                    let merged = merge(self.roots[param], self.known_root(function, arg));
                    let backward = cfg.position(edge.block) <= cfg.position(block);
                    changed |= std::mem::replace(&mut self.roots[param], merged) != merged && backward;
                }
            }
        }
        changed
    }

    fn find_escapes(&mut self, function: &Function) {
        let mut flow = |value: Value, into: Option<Root>| {
            if let Some(root) = self.roots[value].filter(|&root| root != Root::Unknown && Some(root) != into) {
                self.escaped.insert(root);
            }
        };
        for &block in &function.layout {
            for inst in function[block].insts.iter().map(|&inst| &function[inst]) {
                let (harmless, into) = match inst.op {
                    Op::ICmp(_) | Op::InSpace(_) | Op::MemCopy { .. } => continue,
                    Op::Load(_) | Op::Store(_) | Op::Atomic(..) | Op::MemSet(_) => (1, None),
                    Op::PtrAdd | Op::ToGeneric(_) | Op::FromGeneric(_) => (1, None),
                    Op::Select => (1, self.roots[inst.results[0]]),
                    _ => (0, None),
                };
                inst.args[harmless..].iter().for_each(|&arg| flow(arg, into));
            }
            let terminator = &function[block].terminator;
            terminator.operands().iter().for_each(|&value| flow(value, None));
            for edge in terminator.edges() {
                let pairs = edge.args.iter().zip(&function[edge.block].params);
                pairs.for_each(|(&arg, &param)| flow(arg, self.roots[param]));
            }
        }
    }

    #[inline]
    pub fn root(&self, value: Value) -> Root {
        self.roots[value].unwrap_or(Root::Unknown)
    }

    pub fn escapes(&self, root: Root) -> bool {
        self.escaped.contains(&root)
    }

    pub fn is_restrict(&self, root: Root) -> bool {
        matches!(root, Root::Param(index) if self.restrict[index as usize])
    }

    /// Whether only this thread, in this function, can reach the object. Barriers and calls leave it alone.
    pub fn is_private(&self, root: Root) -> bool {
        matches!(root, Root::Slot(_)) && !self.escapes(root)
    }

    /// What a load, store or atomic touches, or what a `memcopy` or `memset` writes.
    pub fn location(&self, function: &Function, inst: &InstData) -> Option<Location> {
        let access = inst.op.access()?;
        let bytes = |values: &[Value]| values.iter().map(|&value| u64::from(function.ty(value).bytes())).sum();
        let size = match inst.op {
            Op::Store(_) => bytes(&inst.args[1..]),
            Op::MemCopy { .. } | Op::MemSet(_) => function.as_const(inst.args[2])?,
            _ => bytes(&inst.results),
        };
        let (base, offset) = split_offset(function, inst.args[0]);
        Some(Location { space: access.space, root: self.root(base), base, offset, size })
    }

    /// Whether two objects may be one. Each space is that in which the object is accessed.
    #[inline]
    pub fn may_share_object(&self, a: (Space, Root), b: (Space, Root)) -> bool {
        if a.0 != b.0 && a.0 != Space::Generic && b.0 != Space::Generic {
            return false;
        }
        let is_sealed = |root| (matches!(root, Root::Slot(_)) || self.is_restrict(root)) && !self.escapes(root);
        match (a.1, b.1) {
            (a, b) if a == b => true,
            (Root::Unknown, known) | (known, Root::Unknown) => !is_sealed(known),
            (Root::Slot(_), _) | (_, Root::Slot(_)) => false,
            (a, b) if self.is_restrict(a) || self.is_restrict(b) => false,
            (a, b) => matches!(a, Root::Param(_)) || matches!(b, Root::Param(_)),
        }
    }

    /// Equal bases are taken for equal addresses, so both accesses must be in the same iteration of every loop that
    /// defines them.
    #[inline]
    pub fn may_alias(&self, a: Location, b: Location) -> bool {
        if a.base == b.base && a.space == b.space {
            return a.overlaps(b);
        }
        self.may_share_object((a.space, a.root), (b.space, b.root))
    }
}

impl Location {
    /// Compares only the offsets and sizes.
    #[inline]
    pub fn overlaps(self, other: Location) -> bool {
        let distance = other.offset.wrapping_sub(self.offset);
        if distance >= 0 { (distance as u64) < self.size } else { distance.unsigned_abs() < other.size }
    }
}
