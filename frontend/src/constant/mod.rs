//! Constant evaluation: an interpreter for the checked tree, over memory made of bytes.
//!
//! Arithmetic is the IR's own, so a constant expression means what the same code would at run time.
//! A pointer is a number too: an [`Address`] packed into 64 bits.

mod evaluator;

use cranelift_entity::EntityRef;
use warpc_ir::{self as ir, Effect, Meaning, Op};

use crate::error::{Result, fail};
use crate::sema::Sema;
use crate::tree::Node;
use crate::types::{FunctionId, Type, TypeKind, VariableId};
use evaluator::Evaluator;

/// The contents of an object. Bytes beyond those given are zero.
#[derive(Clone, Copy, Default)]
pub struct Constant<'a> {
    pub bytes: &'a [u8],
    /// The offsets at which an [`Address`] is stored.
    pub addresses: &'a [u64],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Variable(VariableId),
    Function(FunctionId),
    /// A local or temporary of the evaluation in progress.
    Object(usize),
}

#[derive(Clone, Copy)]
pub struct Address {
    pub target: Target,
    pub offset: u64,
}

const OFFSET_BITS: u32 = 36;
const INDEX_BITS: u32 = 24;

impl Address {
    /// The top four bits say what kind of target it has, with values that no real pointer starts with.
    pub fn encode(self) -> u64 {
        let (tag, index) = match self.target {
            Target::Variable(id) => (5, id.index()),
            Target::Function(id) => (6, id.index()),
            Target::Object(index) => (7, index),
        };
        (tag << INDEX_BITS | index as u64) << OFFSET_BITS | self.offset
    }

    pub fn decode(bits: u64) -> Option<Address> {
        let index = (bits >> OFFSET_BITS) as usize & ((1 << INDEX_BITS) - 1);
        let target = match bits >> (OFFSET_BITS + INDEX_BITS) {
            5 => Target::Variable(VariableId::new(index)),
            6 => Target::Function(FunctionId::new(index)),
            7 => Target::Object(index),
            _ => return None,
        };
        Some(Address { target, offset: bits & ((1 << OFFSET_BITS) - 1) })
    }
}

pub fn holds_address(ty: Type<'_>) -> bool {
    matches!(ty.kind, TypeKind::Pointer(_) | TypeKind::MemberPointer(..))
}

/// The result of an operation, if it is defined and the same on every GPU.
pub fn fold(op: Op, operand: ir::Type, result: ir::Type, arguments: &[u64]) -> Option<u64> {
    let is_exact = match op {
        Op::Div(_) | Op::Rem(_) => arguments.get(1) != Some(&0),
        Op::Intrinsic(intrinsic) => matches!(intrinsic.info().meaning, Meaning::Exact(_)),
        _ => op.effect() == Effect::Pure,
    };
    if !is_exact || arguments.is_empty() {
        return None;
    }
    let [bits, _] = ir::eval::evaluate(op, operand, result, arguments)?;
    Some(bits)
}

impl<'a> Sema<'a> {
    pub fn evaluate_scalar(&mut self, node: Node<'a>) -> Result<u64> {
        if let Some(bits) = node.constant() {
            return Ok(bits);
        }
        let bits = Evaluator::new(self, false).value(node)?;
        if holds_address(node.ty) {
            self.check_address(bits, node)?;
        }
        Ok(bits)
    }

    /// Builds an object. With `calls_anything`, functions need not be `constexpr`.
    pub fn evaluate_object(&mut self, node: Node<'a>, calls_anything: bool) -> Result<&'a Constant<'a>> {
        let (bytes, addresses) = Evaluator::new(self, calls_anything).object(node)?;
        let constant =
            Constant { bytes: self.arena.alloc_slice_copy(&bytes), addresses: self.arena.alloc_slice_copy(&addresses) };
        for &offset in constant.addresses {
            self.check_address(constant.word(offset), node)?;
        }
        Ok(self.arena.alloc(constant))
    }

    fn check_address(&self, bits: u64, node: Node<'a>) -> Result<()> {
        let is_lasting = match Address::decode(bits).map(|address| address.target) {
            Some(Target::Variable(id)) => self.variables.is_valid(id),
            Some(Target::Function(id)) => self.functions.is_valid(id),
            Some(Target::Object(_)) => false,
            None => true,
        };
        if !is_lasting {
            fail!(node.pos, "the address of a local or a temporary is not a constant");
        }
        Ok(())
    }
}

impl Constant<'_> {
    pub fn word(&self, offset: u64) -> u64 {
        read_bits(self.bytes, offset as usize, 8)
    }
}

fn read_bits(bytes: &[u8], offset: usize, size: usize) -> u64 {
    (offset..offset + size).rev().fold(0, |bits, at| bits << 8 | u64::from(bytes.get(at).copied().unwrap_or(0)))
}
