//! Copies regions of blocks, for inlining, unrolling and rotation, and repairs SSA afterwards.
//!
//! A copy of a convergent operation is a different meeting place. So a region that [`is_convergent`] may be copied
//! only if lanes that would have met in the original all go to the same copy, as they do when a call is inlined or
//! an iteration is peeled.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use warpc_ir::*;

pub fn is_convergent(function: &Function, blocks: &[Block]) -> bool {
    blocks.iter().flat_map(|&block| &function[block].insts).any(|&inst| function[inst].op.is_convergent())
}

/// Roughly how many machine instructions an instruction takes. Addresses and reinterpretations are free.
pub fn cost_of(function: &Function, inst: Inst) -> usize {
    match function[inst].op {
        Op::Bitcast | Op::Trunc | Op::Pack | Op::GlobalAddr(_) | Op::SlotAddr(_) | Op::FNeg | Op::FAbs => 0,
        Op::PtrAdd if function.is_literal(function[inst].args[1]) => 0,
        Op::Div(_) | Op::Rem(_) if function.is_literal(function[inst].args[1]) => 3,
        Op::Div(_) | Op::Rem(_) | Op::FDiv(_) | Op::FSqrt(_) | Op::Call(_) | Op::CallIndirect => 16,
        _ => 1,
    }
}

pub fn cost(function: &Function, blocks: &[Block]) -> usize {
    blocks.iter().flat_map(|&block| &function[block].insts).map(|&inst| cost_of(function, inst)).sum()
}

/// One copy of a region.
#[derive(Default)]
pub struct Copy {
    /// Each original block that was reached, with its copy. The region's entry is first.
    pub blocks: Vec<(Block, Block)>,
    block_map: FxHashMap<Block, Block>,
    values: FxHashMap<Value, Value>,
}

/// What to copy: the blocks that `entry` reaches while `inside` holds.
pub struct Region<'a> {
    /// Another function, or else the one copied into.
    pub source: Option<&'a Function>,
    pub entry: Block,
    pub inside: &'a dyn Fn(Block) -> bool,
}

impl Copy {
    /// Copies a region, given the arguments that its entry will receive. Constants are folded on the way, and blocks
    /// behind a decided branch are left out. Edges out of the region, or back to its entry, keep their targets.
    pub fn make(function: &mut Function, region: &Region, args: &[Value]) -> Copy {
        let mut copy = Copy::default();
        copy.reach(function, region, region.entry);
        let params = &region.source.unwrap_or(function)[region.entry].params;
        let constants = params.iter().zip(args).filter(|(_, arg)| function.as_const(**arg).is_some());
        copy.values.extend(constants.map(|(&param, &arg)| (param, arg)));

        // A block is reached only through its dominators, so definitions are copied before their uses.
        let mut next = 0;
        while let Some(&(original, block)) = copy.blocks.get(next) {
            next += 1;
            let data = region.source.unwrap_or(function)[original].clone();
            for &inst in &data.insts {
                copy.instruction(function, region, inst, block);
            }
            let mut terminator = data.terminator;
            terminator.map_uses(|value| copy.translate(function, region, value));
            if let Terminator::Branch(condition, edges) = &terminator
                && let Some(bit) = function.as_const(*condition)
            {
                terminator = Terminator::Jump(edges[usize::from(bit == 0)].clone());
            }
            for edge in terminator.edges_mut() {
                if edge.block != region.entry && (region.inside)(edge.block) {
                    edge.block = copy.reach(function, region, edge.block);
                }
            }
            let new = &mut function[block];
            (new.terminator, new.loc) = (terminator, data.loc);
            new.unroll = if original == region.entry { Unroll::Auto } else { data.unroll };
        }
        copy
    }

    pub fn entry(&self) -> Block {
        self.blocks[0].1
    }

    pub fn block(&self, original: Block) -> Option<Block> {
        self.block_map.get(&original).copied()
    }

    /// The counterpart of a value, which is itself if it comes from outside the region.
    pub fn value(&self, original: Value) -> Value {
        self.values.get(&original).copied().unwrap_or(original)
    }

    fn reach(&mut self, function: &mut Function, region: &Region, original: Block) -> Block {
        *self.block_map.entry(original).or_insert_with(|| {
            let block = function.new_block();
            function.layout.push(block);
            for param in region.source.unwrap_or(function)[original].params.clone() {
                let ty = region.source.unwrap_or(function).ty(param);
                self.values.insert(param, function.add_block_param(block, ty));
            }
            self.blocks.push((original, block));
            block
        })
    }

    fn translate(&self, function: &mut Function, region: &Region, value: Value) -> Value {
        match region.source.map(|source| (source.ty(value), source.def(value))) {
            Some((ty, ValueDef::Const(bits))) => function.constant(ty, bits),
            Some((ty, ValueDef::Undef)) => function.undef(ty),
            _ => self.value(value),
        }
    }

    fn instruction(&mut self, function: &mut Function, region: &Region, original: Inst, block: Block) {
        let source = region.source.unwrap_or(function);
        let mut data = source[original].clone();
        let types: smallvec::SmallVec<[Type; 4]> = data.results.iter().map(|&result| source.ty(result)).collect();
        data.args.iter_mut().for_each(|arg| *arg = self.translate(function, region, *arg));
        if let [ty] = types[..]
            && let Some([bits, _]) = eval::fold(function, data.op, ty, &data.args)
        {
            self.values.insert(data.results[0], function.constant(ty, bits));
            return;
        }
        let inst = function.new_inst(data.op, &data.args, &types, data.loc);
        function[inst].flags = data.flags;
        function[block].insts.push(inst);
        self.values.extend(data.results.iter().copied().zip(function[inst].results.iter().copied()));
    }
}

/// Restores SSA after regions of one function have been copied: a use outside a region may now be reached by any
/// copy of its value. Regions must not overlap.
pub struct Repair {
    /// The entry of the region that holds each original block.
    regions: SecondaryMap<Block, Option<Block>>,
    copies: FxHashMap<Block, Vec<Copy>>,
    def_blocks: SecondaryMap<Value, Option<Block>>,
}

impl Repair {
    pub fn new(function: &Function) -> Repair {
        Repair { regions: SecondaryMap::new(), copies: FxHashMap::default(), def_blocks: function.def_blocks() }
    }

    /// Records the copies of the region made of `blocks`, whose first is its entry.
    pub fn add(&mut self, blocks: &[Block], copies: Vec<Copy>) {
        blocks.iter().for_each(|&block| self.regions[block] = Some(blocks[0]));
        self.copies.insert(blocks[0], copies);
    }

    /// Says whether there were any copies.
    pub fn finish(self, function: &mut Function) -> bool {
        if self.copies.is_empty() {
            return false;
        }
        let mut ssa = SsaBuilder::default();
        let mut variables = FxHashMap::default();
        let mut mend = |function: &mut Function, block: Block, value: Value| {
            let Some((home, region)) = self.def_blocks[value].and_then(|home| Some((home, self.regions[home]?))) else {
                return value;
            };
            if self.regions[block] == Some(region) {
                return value;
            }
            let variable = *variables.entry(value).or_insert_with(|| {
                let variable = ssa.declare(function.ty(value));
                ssa.write(home, variable, value);
                for copy in &self.copies[&region] {
                    copy.block(home).into_iter().for_each(|block| ssa.write(block, variable, copy.value(value)));
                }
                variable
            });
            ssa.read(function, block, variable)
        };
        for position in 0..function.layout.len() {
            let block = function.layout[position];
            for index in 0..function[block].insts.len() {
                let inst = function[block].insts[index];
                for operand in 0..function[inst].args.len() {
                    function[inst].args[operand] = mend(function, block, function[inst].args[operand]);
                }
            }
            let mut terminator = std::mem::take(&mut function[block].terminator);
            terminator.map_uses(|value| mend(function, block, value));
            function[block].terminator = terminator;
        }
        ssa.finish(function);
        true
    }
}
