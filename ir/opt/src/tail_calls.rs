//! Turns a function's calls of itself into a loop, where nothing but one integer sum or product follows them.
//!
//! Recursion is very slow on a GPU, and a function without it can be inlined.

use warpc_ir::*;

use crate::Context;

/// A call whose results the function returns.
struct Site {
    block: Block,
    call: Inst,
    /// The addition or multiplication that the result goes through first.
    combination: Option<Inst>,
}

pub fn run(function: &mut Function, context: Context) -> bool {
    let is_own = |op: Op| matches!(op, Op::Call(id) if context.module.functions[id].name == function.name);
    // Each call has slots of its own, and is a meeting place of its own for warp operations.
    let forbids = |op: Op| matches!(op, Op::SlotAddr(_)) || (op.is_convergent() && !is_own(op));
    if function.all_insts().any(|inst| forbids(function[inst].op)) {
        return false;
    }
    let sites = function.layout.iter().filter_map(|&block| Site::at_end_of(function, block));
    let mut sites: Vec<Site> = sites.filter(|site| is_own(function[site.call].op)).collect();
    let op_of = |site: &Site| site.combination.map(|inst| function[inst].op);
    let combine = sites.iter().find_map(op_of);
    sites.retain(|site| op_of(site).is_none_or(|op| Some(op) == combine));
    if sites.is_empty() {
        return false;
    }

    let header = function.entry();
    let entry = add_entry(function);
    let total = combine.map(|op| {
        let ty = function.returns[0];
        let neutral = function.constant(ty, (op == Op::Mul).into());
        function.add_argument(entry, header, neutral);
        (op, function.add_block_param(header, ty))
    });
    for site in sites {
        site.jump_to(function, header, total);
    }
    function.remove_unreachable_blocks();
    for block in function.layout.clone() {
        if let (Terminator::Return(values), Some((op, total))) = (&function[block].terminator, total) {
            let last = values[0];
            let mut b = Builder::at_end(function, block);
            let result = b.binary(op, total, last);
            b.ret(&[result]);
        }
    }
    true
}

/// Puts a block before the entry, so that the old one can head a loop.
fn add_entry(function: &mut Function) -> Block {
    let (old, entry) = (function.entry(), function.new_block());
    let types: Vec<Type> = function.param_types().collect();
    let args = types.into_iter().map(|ty| function.add_block_param(entry, ty)).collect();
    function[entry].terminator = Terminator::Jump(Edge { block: old, args });
    function[entry].loc = function.loc;
    function.layout.insert(0, entry);
    entry
}

/// What the function returns, if it does nothing else after the block.
fn returned(function: &Function, block: Block) -> Option<Values> {
    match &function[block].terminator {
        Terminator::Return(values) => Some(values.clone()),
        Terminator::Jump(edge) if function[edge.block].insts.is_empty() => {
            let BlockData { params, terminator: Terminator::Return(values), .. } = &function[edge.block] else {
                return None;
            };
            let passed =
                |value: &Value| params.iter().position(|param| param == value).map_or(*value, |at| edge.args[at]);
            Some(values.iter().map(passed).collect())
        }
        _ => None,
    }
}

impl Site {
    fn at_end_of(function: &Function, block: Block) -> Option<Site> {
        let (returned, insts) = (returned(function, block)?, &function[block].insts);
        let position = insts.iter().rposition(|&inst| !function[inst].op.is_speculatable())?;
        let (call, results) = (insts[position], &function[insts[position]].results);
        let uses_of = |value: &Value| {
            insts[position..].iter().flat_map(|&inst| &function[inst].args).filter(|arg| *arg == value).count()
        };
        if returned == *results {
            return results.iter().all(|result| uses_of(result) == 0).then_some(Site {
                block,
                call,
                combination: None,
            });
        }
        let (&[result], &[combined]) = (&results[..], &returned[..]) else { return None };
        let inst = function.def_inst(combined)?;
        let combines = matches!(function[inst].op, Op::Add | Op::Mul) && function[inst].args.contains(&result);
        (combines && uses_of(&result) == 1 && uses_of(&combined) == 0).then_some(Site {
            block,
            call,
            combination: Some(inst),
        })
    }

    /// `total` stands for the combinations that the calls so far have left to do.
    fn jump_to(self, function: &mut Function, header: Block, total: Option<(Op, Value)>) {
        let InstData { mut args, results, .. } = function[self.call].clone();
        function[self.block].insts.retain(|&inst| inst != self.call && Some(inst) != self.combination);
        let operand =
            self.combination.and_then(|inst| function[inst].args.iter().copied().find(|&arg| arg != results[0]));
        let mut b = Builder::at_end(function, self.block);
        args.extend(total.map(|(op, total)| operand.map_or(total, |operand| b.binary(op, total, operand))));
        b.jump(Edge { block: header, args });
    }
}
