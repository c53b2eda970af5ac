//! Address-space inference: a generic address that can only point into one space is recomputed in that space.

use cranelift_entity::SecondaryMap;
use smallvec::smallvec;
use warpc_ir::analysis::Cfg;
use warpc_ir::*;

use crate::Context;

/// The space of each 64-bit value, were it used as an address. `None` is "any, so far".
type Spaces = SecondaryMap<Value, Option<Space>>;

pub fn run(function: &mut Function, _: Context) -> bool {
    let is_generic = |op: Op| match op {
        Op::MemCopy { to, from } => to.space == Space::Generic || from.space == Space::Generic,
        Op::FromGeneric(_) | Op::ToGeneric(_) => true,
        _ => op.access().is_some_and(|access| access.space == Space::Generic),
    };
    if !function.all_insts().any(|inst| is_generic(function[inst].op)) {
        return false;
    }
    let cfg = Cfg::new(function);
    let spaces = infer(function, &cfg);
    function.layout = cfg.order().to_vec();
    rewrite(function, &spaces)
}

fn space_of(function: &Function, spaces: &Spaces, value: Value) -> Option<Space> {
    // A null pointer is never accessed, but only in the global space does it keep its value.
    function.as_const(value).map_or(spaces[value], |bits| Some(if bits == 0 { Space::Global } else { Space::Generic }))
}

fn infer(function: &Function, cfg: &Cfg) -> Spaces {
    let merge = |a: Option<Space>, b: Option<Space>| {
        if a.is_some() && b.is_some() && a != b { Some(Space::Generic) } else { a.or(b) }
    };
    // The host can only hand a kernel addresses of global memory.
    let from_caller = if function.is_kernel { Space::Global } else { Space::Generic };
    let mut spaces = Spaces::new();
    spaces.resize(function.value_count());
    function[function.entry()].params.iter().for_each(|&param| spaces[param] = Some(from_caller));
    let mut again = true;
    while std::mem::take(&mut again) {
        for &block in cfg.order() {
            for inst in function[block].insts.iter().map(|&inst| &function[inst]) {
                let arg = |index: usize| space_of(function, &spaces, inst.args[index]);
                let space = match inst.op {
                    Op::ToGeneric(space) | Op::FromGeneric(space @ Space::Global) => Some(space),
                    Op::GlobalAddr(_) | Op::Load(Access { space: Space::Param, .. }) => Some(Space::Global),
                    Op::PtrAdd if function.as_const(inst.args[0]).is_none() => arg(0),
                    Op::Select => merge(arg(1), arg(2)),
                    _ => Some(Space::Generic),
                };
                inst.results.iter().for_each(|&result| {
                    spaces[result] = if function.ty(result) == Type::I64 { space } else { Some(Space::Generic) }
                });
            }
            for edge in function[block].terminator.edges() {
                for (&param, &arg) in function[edge.block].params.iter().zip(&edge.args) {
                    let merged = merge(spaces[param], space_of(function, &spaces, arg));
                    again |= std::mem::replace(&mut spaces[param], merged) != merged
                        && cfg.position(edge.block) <= cfg.position(block);
                }
            }
        }
    }
    spaces
}

/// Gives each generic address into a narrow space a 32-bit twin, and lets accesses use that. Dead code remains.
fn rewrite(function: &mut Function, spaces: &Spaces) -> bool {
    let is_narrow = |value: Value| spaces[value].is_some_and(|space| space.address_type() == Type::I32);
    let mut twins = SecondaryMap::<Value, Option<Value>>::new();
    let mut twinned = SecondaryMap::<Block, Vec<usize>>::new();
    for position in 1..function.layout.len() {
        let block = function.layout[position];
        for (index, param) in
            function[block].params.clone().into_iter().enumerate().filter(|&(_, param)| is_narrow(param))
        {
            twins[param] = Some(function.add_block_param(block, Type::I32));
            twinned[block].push(index);
        }
    }
    let undefined = function.undef(Type::I32);
    let mut changed = false;
    Builder::rewrite(function, |b, inst| {
        let data = b.function[inst].clone();
        let twin =
            |twins: &SecondaryMap<Value, Option<Value>>, index: usize| twins[data.args[index]].unwrap_or(undefined);
        let known = |index: usize| spaces[data.args[index]].filter(|&space| space != Space::Generic);
        match data.op {
            Op::ToGeneric(_) if is_narrow(data.results[0]) => twins[data.results[0]] = Some(data.args[0]),
            Op::ToGeneric(Space::Global) if known(0) == Some(Space::Global) => {
                changed = true;
                return Some(smallvec![data.args[0]]);
            }
            Op::PtrAdd if is_narrow(data.results[0]) => {
                let offset = b.resize(Sign::Unsigned, Type::I32, data.args[1]);
                twins[data.results[0]] = Some(b.ptr_add(twin(&twins, 0), offset));
            }
            Op::Select if is_narrow(data.results[0]) => {
                twins[data.results[0]] = Some(b.select(data.args[0], twin(&twins, 1), twin(&twins, 2)));
            }
            Op::FromGeneric(space) if known(0) == Some(space) => {
                changed = true;
                return Some(smallvec![twins[data.args[0]].unwrap_or(data.args[0])]);
            }
            // Offsets within a window are small, so a pointer just below it compares right as a signed number.
            Op::ICmp(cond) if is_narrow(data.args[0]) && known(0) == known(1) => {
                changed = true;
                return Some(smallvec![b.icmp(cond.with_sign(Sign::Signed), twin(&twins, 0), twin(&twins, 1))]);
            }
            _ => {}
        }
        let InstData { op, args, .. } = &mut b.function[inst];
        let is_allowed = |space: Space| match data.op {
            Op::Load(_) => true,
            Op::Atomic(..) => space < Space::Local,
            _ => !space.is_read_only(),
        };
        let mut retarget = |access: &mut Access, index: usize, space: Option<Space>| {
            if let Some(space) = space.filter(|_| access.space == Space::Generic) {
                (access.space, args[index]) = (space, twins[args[index]].unwrap_or(args[index]));
                changed = true;
            }
        };
        if let Op::MemCopy { from, .. } = op {
            retarget(from, 1, known(1));
        }
        if let Some(access) = op.access_mut() {
            retarget(access, 0, known(0).filter(|&space| is_allowed(space)));
        }
        None
    });
    for &block in &function.layout {
        for edge in function.blocks[block].terminator.edges_mut() {
            twinned[edge.block].iter().for_each(|&index| edge.args.push(twins[edge.args[index]].unwrap_or(undefined)));
        }
    }
    changed
}
