//! Checks that IR is well formed. It enforces that:
//!
//! - names are unique, and variables have a sensible space, alignment and initial data;
//! - the entry block has the function's parameters and no predecessors, and every block is reachable;
//! - every value is defined once, and its definition dominates its uses;
//! - every edge, call and return passes values of the right types;
//! - every operation has the operand and result types and the modifiers that [`Op`] documents.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::Type::*;
use crate::analysis::{Cfg, DomTree};
use crate::*;

pub fn verify(module: &Module) -> Result<(), Diagnostic> {
    let mut names = FxHashSet::default();
    let globals = module.globals.values().map(|global| (&global.name, global.loc));
    for (name, loc) in globals.chain(module.functions.values().map(|function| (&function.name, function.loc))) {
        if !names.insert(name) {
            return Err(module.error_at(loc, format!("invalid IR: `{name}` is defined twice")));
        }
    }
    for global in module.globals.values() {
        verify_global(global)
            .map_err(|problem| module.error_at(global.loc, format!("invalid IR: `{}` {problem}", global.name)))?;
    }
    module.functions.values().try_for_each(|function| verify_function(module, function))
}

fn verify_global(global: &Global) -> Result<(), &'static str> {
    if !matches!(global.space, Space::Global | Space::Shared | Space::Const) {
        return Err("must be in the global, shared or const space");
    }
    if !global.align.is_power_of_two() {
        return Err("has an alignment that is not a power of two");
    }
    let room = if global.space == Space::Shared { 0 } else { global.size };
    if global.data.len() as u64 > room || global.relocations.iter().any(|to| to.offset.saturating_add(8) > room) {
        return Err("has initial data that it cannot hold");
    }
    Ok(())
}

/// Checks a function that is, or could be, part of `module`.
pub fn verify_function(module: &Module, function: &Function) -> Result<(), Diagnostic> {
    let mut verifier = Verifier { module, function, loc: function.loc };
    verifier.check().map_err(|problem| {
        module.error_at(verifier.loc.or(function.loc), format!("invalid IR in `{}`: {problem}", function.name))
    })
}

type Types = SmallVec<[Type; 8]>;

struct Verifier<'a> {
    module: &'a Module,
    function: &'a Function,
    /// The position of what is being checked.
    loc: Loc,
}

fn require(holds: bool, problem: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(problem.to_owned()) }
}

fn list(types: &[Type]) -> String {
    types.iter().map(|ty| ty.name()).collect::<Vec<_>>().join(", ")
}

impl Verifier<'_> {
    fn types(&self, values: &[Value]) -> Types {
        values.iter().map(|&value| self.function.ty(value)).collect()
    }

    fn check(&mut self) -> Result<(), String> {
        self.check_signature()?;
        let function = self.function;
        if !function.is_defined() {
            return Ok(());
        }
        let entry_types = self.types(&function[function.entry()].params);
        require(function.param_types().eq(entry_types), "the entry block must have the function's parameters")?;
        let cfg = Cfg::new(function);
        require(cfg.predecessors(function.entry()).is_empty(), "the entry block has a predecessor")?;
        let all_reachable = function.layout.iter().all(|&block| cfg.is_reachable(block));
        require(all_reachable, "a block is unreachable")?;
        require(cfg.order().len() == function.layout.len(), "an edge leads out of the layout")?;

        // In reverse postorder, a definition that dominates a use is met before it.
        let dominators = DomTree::new(&cfg);
        let mut homes = SecondaryMap::<Value, Option<Block>>::new();
        for &block in cfg.order() {
            let available = |homes: &SecondaryMap<Value, Option<Block>>, value: Value| {
                function.is_literal(value) || homes[value].is_some_and(|home| dominators.dominates(home, block))
            };
            for &param in &function[block].params {
                let fresh = homes[param].replace(block).is_none() && function.def(param) == ValueDef::Param(block);
                require(fresh, "a block parameter is also defined elsewhere")?;
            }
            for &inst in &function[block].insts {
                let data = &function[inst];
                self.loc = data.loc;
                if !data.args.iter().all(|&arg| available(&homes, arg)) {
                    return Err(format!("`{}` uses a value whose definition does not dominate it", data.op));
                }
                for &result in &data.results {
                    let fresh = homes[result].replace(block).is_none() && function.def_inst(result) == Some(inst);
                    require(fresh, "a result is also defined elsewhere")?;
                }
                self.check_inst(data)?;
            }
            self.loc = function[block].loc;
            let terminator = &function[block].terminator;
            let dominated = terminator.uses().all(|value| available(&homes, value));
            require(dominated, "a terminator uses a value whose definition does not dominate it")?;
            self.check_terminator(terminator)?;
        }
        Ok(())
    }

    fn check_signature(&self) -> Result<(), String> {
        let function = self.function;
        require(!function.is_kernel || function.returns.is_empty(), "a kernel returns nothing")?;
        for param in &function.params {
            let valid = match param.kind {
                ParamKind::Scalar => !function.is_kernel || param.ty != I1,
                ParamKind::Pointer { .. } => param.ty == I64,
                ParamKind::Bytes { size, align } => {
                    function.is_kernel && param.ty == I32 && align.is_power_of_two() && size.max(align) < 1 << 16
                }
            };
            require(valid, "a parameter's type does not suit its kind")?;
        }
        require(function.slots.values().all(|slot| slot.align.is_power_of_two()), "a slot has a bad alignment")
    }

    fn check_terminator(&self, terminator: &Terminator) -> Result<(), String> {
        for edge in terminator.edges() {
            let (given, wanted) = (self.types(&edge.args), self.types(&self.function[edge.block].params));
            if given != wanted {
                return Err(format!("an edge passes ({}) to a block that takes ({})", list(&given), list(&wanted)));
            }
        }
        match terminator {
            Terminator::Branch(condition, _) => require(self.function.ty(*condition) == I1, "a condition must be i1"),
            Terminator::Return(values) => {
                require(self.types(values)[..] == self.function.returns, "the wrong types are returned")
            }
            _ => Ok(()),
        }
    }

    fn check_inst(&self, inst: &InstData) -> Result<(), String> {
        let (args, results) = (self.types(&inst.args), self.types(&inst.results));
        let sized = !matches!(inst.op, Op::MemCopy { .. } | Op::MemSet(_))
            || inst.args.last().is_some_and(|&size| self.function.as_const(size).is_some());
        if sized && self.accepts(inst.op, &args, &results) {
            return Ok(());
        }
        Err(format!("`{}` cannot take ({}) and give ({})", inst.op, list(&args), list(&results)))
    }

    fn accepts(&self, op: Op, args: &[Type], results: &[Type]) -> bool {
        let number = |ty: Type| ty.is_int() && ty != I1;
        let word = |ty: Type| matches!(ty, I32 | I64);
        let scalar_float = |ty: Type| ty.is_float() && !ty.is_packed();
        let wide_float = |ty: Type| matches!(ty, F32 | F64);
        let arithmetic = |ty: Type, mode: FloatMode| {
            let rounds = wide_float(ty) || mode.rounding == Rounding::Nearest;
            ty.is_float() && rounds && (!mode.saturate || matches!(ty.element(), F16 | F32))
        };
        let alike = args.iter().chain(results).all(|ty| Some(ty) == results.first());

        use Op::*;
        match (op, args, results) {
            (Add | Sub | Mul | MulHi(_) | Div(_) | Rem(_) | Min(_) | Max(_), [_, _], &[r]) => alike && number(r),
            (And | Or | Xor, [_, _], &[r]) => alike && r.is_int(),
            (Abs, [_], &[r]) => alike && number(r),
            (Shl | Shr(_), &[a, I32], &[r]) => a == r && number(r),
            (FunnelLeft | FunnelRight | Permute, [I32, I32, I32], [I32]) => true,
            (AddCarry | SubBorrow, &[a, b, I1], &[r, I1]) => a == r && b == r && word(r),
            (Popc | Clz, &[a], [I32]) => word(a),
            (Brev, [_], &[r]) | (PtrAdd, [_, _], &[r]) => alike && word(r),
            (ICmp(_), &[a, b], [I1]) => a == b && number(a),
            (Select, &[I1, a, b], &[r]) => a == r && b == r,

            (FAdd(mode) | FSub(mode) | FMul(mode), [_, _], &[r]) => alike && arithmetic(r, mode),
            (Fma(mode), [_, _, _], &[r]) => alike && arithmetic(r, mode),
            (FDiv(mode), [_, _], &[r]) | (FSqrt(mode), [_], &[r]) => alike && wide_float(r) && !mode.saturate,
            (FRound(mode), [_], &[r]) => alike && scalar_float(r) && !mode.saturate,
            (FNeg | FAbs, [_], &[r]) => alike && r.is_float(),
            (FMin(mode) | FMax(mode), [_, _], &[r]) => alike && r.is_float() && !(r == F64 && mode.propagate_nan),
            (FCmp { .. }, &[a, b], [I1]) => a == b && scalar_float(a),

            (Extend(_), &[a], &[r]) => a.is_int() && r.is_int() && a.bits() < r.bits(),
            (Trunc, &[a], &[r]) => a.is_int() && number(r) && a.bits() > r.bits(),
            (Bitcast, &[a], &[r]) => a.bits() == r.bits(),
            (Pack, [I16, I16], [I32]) | (Pack, [I32, I32], [I64]) => true,
            (FConvert(_), &[a], &[r]) => scalar_float(a) && scalar_float(r),
            (IntToFloat(..), &[a], &[r]) => number(a) && scalar_float(r),
            (FloatToInt(_, mode), &[a], &[r]) => scalar_float(a) && number(r) && !mode.saturate,

            (GlobalAddr(id), [], &[r]) => self.module.globals.get(id).is_some_and(|to| to.space.address_type() == r),
            (SlotAddr(slot), [], [I32]) => self.function.slots.is_valid(slot),
            (FuncAddr(id), [], [I64]) => self.module.functions.is_valid(id),
            (ToGeneric(space), &[a], [I64]) | (FromGeneric(space), [I64], &[a]) => {
                has_window(space) && a == space.address_type()
            }
            (InSpace(space), [I64], [I1]) => has_window(space),

            (Load(access), &[address], values) => {
                let ordered = matches!(access.ordering, Ordering::Release | Ordering::AcqRel | Ordering::SeqCst);
                reads(access, address) && is_vector(values) && !ordered
            }
            (Store(access), &[address, ref values @ ..], []) => {
                let ordered = matches!(access.ordering, Ordering::Acquire | Ordering::AcqRel | Ordering::SeqCst);
                writes(access, address) && is_vector(values) && !ordered
            }
            (Atomic(op, access), &[address, ref values @ ..], &[r]) => {
                let count = if op == AtomicOp::CompareExchange { 2 } else { 1 };
                let typed = match op {
                    AtomicOp::Add => word(r) || r.is_float(),
                    AtomicOp::CompareExchange => word(r) || r == I16,
                    AtomicOp::Inc | AtomicOp::Dec => r == I32,
                    _ => word(r),
                };
                let ordered = (Ordering::Relaxed..=Ordering::AcqRel).contains(&access.ordering);
                let placed = writes(access, address) && access.space != Space::Local;
                placed && typed && ordered && values.len() == count && values.iter().all(|&ty| ty == r)
            }
            (Fence(ordering, _), [], []) => ordering >= Ordering::AcqRel,
            (MemCopy { to, from }, &[a, b, size], []) => writes(to, a) && reads(from, b) && word(size),
            (MemSet(access), &[address, I8, size], []) => writes(access, address) && word(size),

            (Call(id), ..) => self.module.functions.get(id).is_some_and(|callee| {
                !callee.is_kernel && callee.param_types().eq(args.iter().copied()) && callee.returns == results
            }),
            (CallIndirect, [I64, ..], _) => true,
            (Asm(id), ..) => self.function.asms.get(id).is_some_and(|asm| {
                let all_but = |kind| asm.operands.iter().filter(|&&operand| operand != kind).count();
                args.len() == all_but(AsmOperand::Out) && results.len() == all_but(AsmOperand::In)
            }),
            (Op::Intrinsic(intrinsic), ..) => args == intrinsic.info().params && results == intrinsic.info().results,
            _ => false,
        }
    }
}

fn has_window(space: Space) -> bool {
    !matches!(space, Space::Generic | Space::Param)
}

fn reads(access: Access, address: Type) -> bool {
    let aligned = access.align.is_power_of_two() && u64::from(access.align) <= Access::MAX_ALIGN;
    aligned && address == access.space.address_type()
}

fn writes(access: Access, address: Type) -> bool {
    reads(access, address) && !access.space.is_read_only()
}

fn is_vector(types: &[Type]) -> bool {
    matches!(types.len(), 1 | 2 | 4)
        && types.iter().all(|&ty| ty == types[0] && ty != I1)
        && types[0].bytes() as usize * types.len() <= 16
}
