//! Use lists, for the analyses that follow values forwards.

use cranelift_entity::EntityRef;

use crate::{Block, Function, Inst, Value};

/// One use of a value, with the block that holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    Inst(Block, Inst),
    /// A branch's condition, or a returned value.
    Terminator(Block),
    /// An argument on an edge from the block, for this parameter.
    Argument(Block, Value),
}

/// A snapshot: it does not follow later changes.
pub struct Uses {
    /// The uses of value `v` are `uses[starts[v]..starts[v + 1]]`.
    starts: Vec<u32>,
    uses: Vec<Use>,
}

impl Uses {
    pub fn new(function: &Function) -> Uses {
        // After the running sum, `starts[v + 1]` is where the uses of `v` start; filling moves it to where they end.
        let mut starts = vec![0; function.value_count() + 2];
        for_each_use(function, |value, _| starts[value.index() + 2] += 1);
        (1..starts.len()).for_each(|index| starts[index] += starts[index - 1]);
        let mut uses = vec![Use::Terminator(function.entry()); starts[starts.len() - 1] as usize];
        for_each_use(function, |value, user| {
            let next = &mut starts[value.index() + 1];
            uses[*next as usize] = user;
            *next += 1;
        });
        Uses { starts, uses }
    }

    pub fn of(&self, value: Value) -> &[Use] {
        match self.starts.get(value.index()..value.index() + 2) {
            Some(&[start, end]) => &self.uses[start as usize..end as usize],
            _ => &[],
        }
    }
}

fn for_each_use(function: &Function, mut visit: impl FnMut(Value, Use)) {
    for &block in &function.layout {
        for &inst in &function[block].insts {
            function[inst].args.iter().for_each(|&arg| visit(arg, Use::Inst(block, inst)));
        }
        let terminator = &function[block].terminator;
        terminator.operands().iter().for_each(|&operand| visit(operand, Use::Terminator(block)));
        for edge in terminator.edges() {
            let pairs = edge.args.iter().zip(&function[edge.block].params);
            pairs.for_each(|(&arg, &param)| visit(arg, Use::Argument(block, param)));
        }
    }
}

impl Use {
    pub fn block(self) -> Block {
        let (Use::Inst(block, _) | Use::Terminator(block) | Use::Argument(block, _)) = self;
        block
    }
}
