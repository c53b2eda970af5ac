//! Functions: blocks, instructions and values, each a small index into a table.
//!
//! There are no use lists. A pass calls [`Function::replace`], which leaves an alias behind, and ends with
//! [`Function::resolve_aliases`]. Whatever [`Function::layout`] does not reach is garbage, until
//! [`Function::compact`] drops it.

use std::ops::{Index, IndexMut};

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{Flags, Inline, LaunchBounds, Linkage, Loc, Op, Param, Terminator, Type};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Inst(u32);
entity_impl!(Inst, "inst");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(u32);
entity_impl!(Block, "block");

/// A piece of the thread's stack frame, which lives as long as the call.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot(u32);
entity_impl!(Slot, "slot");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AsmId(u32);
entity_impl!(AsmId, "asm");

pub type Values = SmallVec<[Value; 4]>;

/// Where a value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ValueDef {
    Param(Block),
    /// The instruction, and which of its results.
    Result(Inst, u8),
    /// The bits, zero-extended. Constants are available everywhere, and equal ones are one value.
    Const(u64),
    /// What a variable holds before it is written: any bits that the compiler finds convenient.
    Undef,
    /// Left by [`Function::replace`]. Valid IR does not use it.
    Alias(Value),
}

#[derive(Debug)]
pub struct InstData {
    pub op: Op,
    pub flags: Flags,
    pub loc: Loc,
    pub args: Values,
    pub results: Values,
}

/// By hand, because copying slices is several times faster than a small vector's own `clone`.
impl Clone for InstData {
    #[inline]
    fn clone(&self) -> InstData {
        InstData { args: Values::from_slice(&self.args), results: Values::from_slice(&self.results), ..*self }
    }
}

/// What `#pragma unroll` asked of a loop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Unroll {
    #[default]
    Auto,
    Full,
    /// One means not at all.
    Count(u32),
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub params: Values,
    pub insts: Vec<Inst>,
    pub terminator: Terminator,
    /// The position of the terminator.
    pub loc: Loc,
    /// For the loop that this block heads.
    pub unroll: Unroll,
}

#[derive(Clone, Debug)]
pub struct SlotData {
    pub size: u64,
    pub align: u64,
    /// The source variable, for messages. It may be empty.
    pub name: String,
    /// The slot stands for PTX's carry flag, which inline PTX may set in one function and read in another. Such
    /// functions are always inlined, and then share one slot.
    pub is_carry: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AsmOperand {
    In,
    Out,
    InOut,
}

/// An `asm` statement. The instruction's operands are the inputs in order, and its results the outputs.
#[derive(Clone, Debug)]
pub struct InlineAsm {
    /// As written, with `%0` for the first of `operands` and `%%` for `%`.
    pub template: String,
    pub operands: Vec<AsmOperand>,
    /// It is `volatile` or clobbers memory, so its loads must really happen.
    pub volatile: bool,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub is_kernel: bool,
    pub linkage: Linkage,
    pub inline: Inline,
    pub bounds: LaunchBounds,
    pub loc: Loc,
    pub params: Vec<Param>,
    pub returns: Vec<Type>,
    /// The live blocks, in the order to print them. The first is the entry: it has the function's parameters and no
    /// predecessors. A declaration has no blocks.
    pub layout: Vec<Block>,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub insts: PrimaryMap<Inst, InstData>,
    pub slots: PrimaryMap<Slot, SlotData>,
    pub asms: PrimaryMap<AsmId, InlineAsm>,
    pub(crate) values: PrimaryMap<Value, (Type, ValueDef)>,
    pub(crate) constants: FxHashMap<(Type, ValueDef), Value>,
    has_aliases: bool,
}

impl Function {
    /// The declaration of an internal device function. [`Builder::begin`](crate::Builder::begin) gives it a body.
    pub fn new(name: impl Into<String>, params: Vec<Param>, returns: Vec<Type>) -> Function {
        Function {
            name: name.into(),
            is_kernel: false,
            linkage: Linkage::Internal,
            inline: Inline::Auto,
            bounds: LaunchBounds::default(),
            loc: Loc::NONE,
            params,
            returns,
            layout: Vec::new(),
            blocks: PrimaryMap::new(),
            insts: PrimaryMap::new(),
            slots: PrimaryMap::new(),
            asms: PrimaryMap::new(),
            values: PrimaryMap::new(),
            constants: FxHashMap::default(),
            has_aliases: false,
        }
    }

    /// A copy without the body.
    pub fn declaration(&self) -> Function {
        Function {
            is_kernel: self.is_kernel,
            linkage: self.linkage,
            inline: self.inline,
            bounds: self.bounds,
            loc: self.loc,
            ..Function::new(self.name.clone(), self.params.clone(), self.returns.clone())
        }
    }

    pub fn is_defined(&self) -> bool {
        !self.layout.is_empty()
    }

    #[inline]
    pub fn entry(&self) -> Block {
        self.layout[0]
    }

    pub fn param_types(&self) -> impl Iterator<Item = Type> + '_ {
        self.params.iter().map(|param| param.ty)
    }

    /// The offset of each of a kernel's parameters in its launch buffer, and the buffer's size.
    pub fn param_offsets(&self) -> (Vec<u32>, u32) {
        let mut end = 0u32;
        let place = |param: &Param| {
            let (size, align) = param.layout();
            let offset = end.next_multiple_of(align);
            end = offset + size;
            offset
        };
        (self.params.iter().map(place).collect(), end)
    }

    /// The live instructions, in layout order.
    pub fn all_insts(&self) -> impl Iterator<Item = Inst> + '_ {
        self.layout.iter().flat_map(|&block| &self[block].insts).copied()
    }

    pub fn inst_count(&self) -> usize {
        self.layout.iter().map(|&block| self[block].insts.len() + 1).sum()
    }

    /// One more than the greatest value index, garbage included.
    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.values[value].0
    }

    #[inline]
    pub fn def(&self, value: Value) -> ValueDef {
        self.values[value].1
    }

    /// The instruction that has `value` among its results.
    #[inline]
    pub fn def_inst(&self, value: Value) -> Option<Inst> {
        match self.def(value) {
            ValueDef::Result(inst, _) => Some(inst),
            _ => None,
        }
    }

    /// The instruction whose first result is `value`, for matching patterns.
    #[inline]
    pub fn producer(&self, value: Value) -> Option<&InstData> {
        match self.def(value) {
            ValueDef::Result(inst, 0) => Some(&self[inst]),
            _ => None,
        }
    }

    #[inline]
    pub fn as_const(&self, value: Value) -> Option<u64> {
        match self.def(value) {
            ValueDef::Const(bits) => Some(bits),
            _ => None,
        }
    }

    #[inline]
    pub fn as_signed(&self, value: Value) -> Option<i64> {
        self.as_const(value).map(|bits| self.ty(value).signed(bits))
    }

    /// Whether `value` is a constant or undefined, and so belongs to no block.
    #[inline]
    pub fn is_literal(&self, value: Value) -> bool {
        matches!(self.def(value), ValueDef::Const(_) | ValueDef::Undef)
    }

    /// Bits beyond the type's width are dropped.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.literal(ty, ValueDef::Const(bits & ty.mask()))
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.literal(ty, ValueDef::Undef)
    }

    fn literal(&mut self, ty: Type, def: ValueDef) -> Value {
        *self.constants.entry((ty, def)).or_insert_with(|| self.values.push((ty, def)))
    }

    /// A stand-in that must be [replaced](Function::replace) before the function is used.
    pub fn placeholder(&mut self, ty: Type) -> Value {
        self.values.push((ty, ValueDef::Undef))
    }

    /// A block that is not yet in the layout.
    pub fn new_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    pub fn add_block_param(&mut self, block: Block, ty: Type) -> Value {
        let value = self.values.push((ty, ValueDef::Param(block)));
        self[block].params.push(value);
        value
    }

    /// An instruction that is not yet in a block.
    pub fn new_inst(&mut self, op: Op, args: &[Value], results: &[Type], loc: Loc) -> Inst {
        let inst = self.insts.next_key();
        let (types, mut results) = (results, Values::new());
        for (index, &ty) in types.iter().enumerate() {
            results.push(self.values.push((ty, ValueDef::Result(inst, index as u8))));
        }
        self.insts.push(InstData { op, flags: Flags::NONE, loc, args: Values::from_slice(args), results })
    }

    pub fn new_slot(&mut self, size: u64, align: u64, name: impl Into<String>) -> Slot {
        self.slots.push(SlotData { size, align, name: name.into(), is_carry: false })
    }

    /// Makes every use of `old` a use of `new`, once aliases are resolved. The caller removes its definition.
    pub fn replace(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        debug_assert!(old != new && self.ty(old) == self.ty(new));
        self.values[old].1 = ValueDef::Alias(new);
        self.has_aliases = true;
    }

    #[inline]
    pub fn resolve(&self, mut value: Value) -> Value {
        while let ValueDef::Alias(target) = self.def(value) {
            value = target;
        }
        value
    }

    /// Brings the operands of one instruction up to date.
    #[inline]
    pub fn resolve_args(&mut self, inst: Inst) {
        for arg in &mut self.insts[inst].args {
            *arg = resolve_and_shorten(&mut self.values, *arg);
        }
    }

    pub fn resolve_terminator(&mut self, block: Block) {
        self.blocks[block].terminator.map_uses(|value| resolve_and_shorten(&mut self.values, value));
    }

    pub fn resolve_aliases(&mut self) {
        if !std::mem::take(&mut self.has_aliases) {
            return;
        }
        for position in 0..self.layout.len() {
            let block = self.layout[position];
            for index in 0..self[block].insts.len() {
                self.resolve_args(self[block].insts[index]);
            }
            self.resolve_terminator(block);
        }
    }

    /// How often each value is used.
    pub fn use_counts(&self) -> SecondaryMap<Value, u32> {
        let mut counts = SecondaryMap::with_capacity(self.values.len());
        counts.resize(self.values.len());
        for &block in &self.layout {
            let operands = self[block].insts.iter().flat_map(|&inst| &self[inst].args).copied();
            operands.chain(self[block].terminator.uses()).for_each(|value| counts[value] += 1);
        }
        counts
    }

    /// The block that defines each value. Literals have none.
    pub fn def_blocks(&self) -> SecondaryMap<Value, Option<Block>> {
        let mut blocks = SecondaryMap::with_capacity(self.values.len());
        blocks.resize(self.values.len());
        for &block in &self.layout {
            self.values_of(block).for_each(|value| blocks[value] = Some(block));
        }
        blocks
    }

    /// The values that `block` defines: its parameters, then the results of its instructions.
    pub fn values_of(&self, block: Block) -> impl Iterator<Item = Value> + '_ {
        let results = self[block].insts.iter().flat_map(|&inst| &self[inst].results);
        self[block].params.iter().chain(results).copied()
    }

    pub fn for_each_loc(&mut self, mut visit: impl FnMut(&mut Loc)) {
        visit(&mut self.loc);
        self.blocks.values_mut().for_each(|block| visit(&mut block.loc));
        self.insts.values_mut().for_each(|inst| visit(&mut inst.loc));
    }
}

#[inline]
fn resolve_and_shorten(values: &mut PrimaryMap<Value, (Type, ValueDef)>, mut value: Value) -> Value {
    let mut end = value;
    while let ValueDef::Alias(next) = values[end].1 {
        end = next;
    }
    while let ValueDef::Alias(next) = &mut values[value].1 {
        value = std::mem::replace(next, end);
    }
    end
}

macro_rules! index_by {
    ($key:ty, $field:ident, $data:ty) => {
        impl Index<$key> for Function {
            type Output = $data;
            #[inline]
            fn index(&self, key: $key) -> &$data {
                &self.$field[key]
            }
        }

        impl IndexMut<$key> for Function {
            #[inline]
            fn index_mut(&mut self, key: $key) -> &mut $data {
                &mut self.$field[key]
            }
        }
    };
}

index_by!(Block, blocks, BlockData);
index_by!(Inst, insts, InstData);
index_by!(Slot, slots, SlotData);
