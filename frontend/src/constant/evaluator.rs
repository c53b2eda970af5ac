//! The interpreter: each local or temporary is an object of bytes, which remembers where it holds addresses.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use warpc_ir::Op;

use super::{Address, Target, fold, holds_address, read_bits};
use crate::error::{Error, Result, fail};
use crate::limits::{MAX_CONSTANT_BYTES, MAX_CONSTANT_CALL_DEPTH, MAX_CONSTANT_STEPS};
use crate::sema::Sema;
use crate::syntax::ast::Specifiers;
use crate::text::token::Pos;
use crate::tree::*;
use crate::types::*;

struct Object<'a> {
    bytes: Vec<u8>,
    addresses: BTreeSet<u64>,
    /// A run-time variable of that name: it has an address, but no contents that we know.
    foreign: Option<&'a str>,
}

#[derive(Clone, Copy)]
struct Place {
    address: u64,
    bits: Option<Bits>,
}

/// How a statement ended.
enum Exit {
    Next,
    Break,
    Continue,
    Return(u64),
}

pub struct Evaluator<'s, 'a> {
    sema: &'s mut Sema<'a>,
    calls_anything: bool,
    objects: Vec<Object<'a>>,
    bytes_held: u64,
    /// The objects of the current call.
    frame: FxHashMap<LocalId, usize>,
    depth: usize,
    previous: u64,
}

fn address_of(target: Target) -> Place {
    Place { address: Address { target, offset: 0 }.encode(), bits: None }
}

impl<'s, 'a> Evaluator<'s, 'a> {
    pub fn new(sema: &'s mut Sema<'a>, calls_anything: bool) -> Self {
        Evaluator {
            sema,
            calls_anything,
            objects: Vec::new(),
            bytes_held: 0,
            frame: FxHashMap::default(),
            depth: 0,
            previous: 0,
        }
    }

    /// The bytes of a value, and the offsets of the addresses among them.
    pub fn object(mut self, node: Node<'a>) -> Result<(Vec<u8>, Vec<u64>)> {
        let index = self.allocate(node.ty, node.pos)?;
        self.build(node, address_of(Target::Object(index)))?;
        let Object { bytes, addresses, .. } = self.objects.swap_remove(index);
        Ok((bytes, addresses.into_iter().collect()))
    }

    fn spend(&mut self, steps: u64, pos: Pos) -> Result<()> {
        self.sema.constant_steps += steps;
        if self.sema.constant_steps > MAX_CONSTANT_STEPS {
            return Err(Error::limit(pos, "constant evaluation", format!("{MAX_CONSTANT_STEPS} steps")));
        }
        self.sema.guard.check(pos)
    }

    fn allocate(&mut self, ty: Type<'a>, pos: Pos) -> Result<usize> {
        let size = if ty.is_reference() { 8 } else { self.sema.size_of(ty, pos)? };
        self.bytes_held += size;
        if self.bytes_held > MAX_CONSTANT_BYTES {
            return Err(Error::limit(pos, "the memory of constant evaluation", format!("{MAX_CONSTANT_BYTES} bytes")));
        }
        self.spend(size / 64, pos)?;
        self.objects.push(Object { bytes: vec![0; size as usize], addresses: BTreeSet::new(), foreign: None });
        Ok(self.objects.len() - 1)
    }

    /// A local that is about to be given a value.
    fn own_local(&mut self, id: LocalId, pos: Pos) -> Result<Place> {
        let ty = self.sema.locals[id].held_type();
        let known = self.frame.get(&id).copied().filter(|&index| self.objects[index].foreign.is_none());
        let index = known.map_or_else(|| self.allocate(ty, pos), Ok)?;
        self.frame.insert(id, index);
        Ok(address_of(Target::Object(index)))
    }

    fn local(&mut self, id: LocalId, pos: Pos) -> Result<Place> {
        if let Some(&index) = self.frame.get(&id) {
            return Ok(address_of(Target::Object(index)));
        }
        let local = &self.sema.locals[id];
        match local.constant {
            _ if self.depth > 0 => self.own_local(id, pos),
            Some(shadow) if shadow.is_place() => self.place(shadow),
            Some(value) => self.own_local(id, pos).and_then(|place| self.build(value, place).map(|()| place)),
            None => {
                self.objects.push(Object { bytes: Vec::new(), addresses: BTreeSet::new(), foreign: Some(local.name) });
                self.frame.insert(id, self.objects.len() - 1);
                Ok(address_of(Target::Object(self.objects.len() - 1)))
            }
        }
    }

    /// Some bytes, which may be fewer than asked for if the rest are zero, and where addresses are among them.
    fn read(&mut self, address: u64, size: u64, pos: Pos) -> Result<(&[u8], Vec<u64>)> {
        let Some(Address { target, offset }) = Address::decode(address) else {
            fail!(pos, "what this points to is not a constant")
        };
        let range = offset..offset + size;
        let (bytes, length, addresses): (&[u8], _, Vec<_>) = match target {
            Target::Variable(id) if self.sema.variables.is_valid(id) => {
                let ty = self.sema.variable_type(id)?;
                if ty.qualifiers != Qualifiers::CONST && !ty.is_reference()
                    || self.sema.variables[id].specifiers.has(Specifiers::SHARED)
                {
                    fail!(pos, "`{}` is not a constant", self.sema.variables[id].name);
                }
                let (value, length) = (self.sema.variable_value(id, pos)?, self.sema.size_of(ty, pos)?);
                let first = value.addresses.partition_point(|&at| at < offset);
                (
                    value.bytes,
                    length,
                    value.addresses[first..].iter().copied().take_while(|at| range.contains(at)).collect(),
                )
            }
            Target::Object(index) if index < self.objects.len() => match &self.objects[index] {
                Object { foreign: Some(name), .. } => fail!(pos, "`{name}` is not a constant"),
                Object { bytes, addresses, .. } => {
                    (bytes, bytes.len() as u64, addresses.range(range.clone()).copied().collect())
                }
            },
            _ => fail!(pos, "what this points to is not a constant"),
        };
        if range.end > length {
            fail!(pos, "this reads outside its object, so it is not a constant");
        }
        let clamp = |at: u64| bytes.len().min(at as usize);
        Ok((&bytes[clamp(range.start)..clamp(range.end)], addresses.into_iter().map(|at| at - offset).collect()))
    }

    /// Writes `bytes`, followed by zeros up to `size`.
    fn write(&mut self, address: u64, size: u64, bytes: &[u8], addresses: &[u64], pos: Pos) -> Result<()> {
        self.spend(size / 64, pos)?;
        let (object, offset) = match Address::decode(address) {
            Some(Address { target: Target::Object(index), offset }) => (self.objects.get_mut(index), offset),
            _ => (None, 0),
        };
        let Some(object) = object.filter(|object| offset + size <= object.bytes.len() as u64) else {
            fail!(pos, "this changes something outside the constant expression")
        };
        let (given, rest) = object.bytes[offset as usize..(offset + size) as usize].split_at_mut(bytes.len());
        given.copy_from_slice(bytes);
        rest.fill(0);
        while let Some(&stale) = object.addresses.range(offset..offset + size).next() {
            object.addresses.remove(&stale);
        }
        object.addresses.extend(addresses.iter().map(|at| offset + at));
        Ok(())
    }

    fn load(&mut self, place: Place, ty: Type<'a>, pos: Pos) -> Result<u64> {
        let size = place.bits.map_or(ty.ir().bytes(), Bits::bytes);
        let raw = read_bits(self.read(place.address, size.into(), pos)?.0, 0, size as usize);
        let Some(Bits { shift, width }) = place.bits else { return Ok(raw & ty.ir().mask()) };
        let top = raw << (64 - shift - width);
        let extended = if ty.is_signed() { (top as i64 >> (64 - width)) as u64 } else { top >> (64 - width) };
        Ok(extended & ty.ir().mask())
    }

    fn store(&mut self, place: Place, ty: Type<'a>, mut value: u64, pos: Pos) -> Result<()> {
        let size = place.bits.map_or(ty.ir().bytes(), Bits::bytes);
        if let Some(bits) = place.bits {
            let old = read_bits(self.read(place.address, size.into(), pos)?.0, 0, 8);
            value = (old & !bits.mask()) | ((value << bits.shift) & bits.mask());
        }
        let addresses = if holds_address(ty) && Address::decode(value).is_some() { &[0][..] } else { &[] };
        self.write(place.address, size.into(), &value.to_le_bytes()[..size as usize], addresses, pos)
    }

    fn place(&mut self, node: Node<'a>) -> Result<Place> {
        self.spend(1, node.pos)?;
        Ok(match node.kind {
            ExprKind::Local(id) => self.local(id, node.pos)?,
            ExprKind::Variable(id) => address_of(Target::Variable(id)),
            ExprKind::Function(id) => address_of(Target::Function(id)),
            ExprKind::Dereference(pointer) => Place { address: self.value(pointer)?, bits: None },
            ExprKind::Field(object, offset) => {
                Place { address: self.place(object)?.address.wrapping_add(offset), bits: None }
            }
            ExprKind::BitField(object, offset, bits) => {
                Place { address: self.place(object)?.address.wrapping_add(offset), bits: Some(bits) }
            }
            ExprKind::Temporary { local, value, cleanup: None } => {
                let place = self.own_local(local, node.pos)?;
                self.build(value, place).map(|()| place)?
            }
            ExprKind::Assign { target, value } if value.ty.is_aggregate() => {
                let place = self.place(target)?;
                self.build(value, place).map(|()| place)?
            }
            ExprKind::Assign { target, value } => {
                let (value, place) = (self.value(value)?, self.place(target)?);
                self.store(place, target.ty, value, node.pos).map(|()| place)?
            }
            ExprKind::Update { target, value, .. } => self.update(target, value)?.0,
            _ => self.inner(node).and_then(|inner| self.place(inner))?,
        })
    }

    fn update(&mut self, target: Node<'a>, value: Node<'a>) -> Result<(Place, u64)> {
        let place = self.place(target)?;
        let old = self.load(place, target.ty, target.pos)?;
        self.previous = old;
        let new = self.value(value)?;
        self.store(place, target.ty, new, target.pos).map(|()| (place, old))
    }

    /// Evaluates as far as the operand that gives the result.
    fn inner(&mut self, node: Node<'a>) -> Result<Node<'a>> {
        match node.kind {
            ExprKind::Conditional(condition, yes, no) => Ok(if self.value(condition)? != 0 { yes } else { no }),
            ExprKind::Comma(first, second) => self.effect(first).map(|()| second),
            ExprKind::Full(_, inner) => Ok(inner),
            ExprKind::Statements(statements, last) if matches!(self.block(statements)?, Exit::Next) => Ok(last),
            _ => fail!(node.pos, "this is not a constant expression"),
        }
    }

    fn effect(&mut self, node: Node<'a>) -> Result<()> {
        if node.is_place() { self.place(node).map(drop) } else { self.value(node).map(drop) }
    }

    pub fn value(&mut self, node: Node<'a>) -> Result<u64> {
        let pos = node.pos;
        self.spend(1, pos)?;
        match node.kind {
            ExprKind::Constant(bits) => Ok(bits),
            ExprKind::Previous => Ok(self.previous),
            // A class parameter of the function being checked has an address, like any run-time variable.
            ExprKind::Load(&Expr { kind: ExprKind::Local(id), .. })
                if self.depth == 0 && self.sema.locals[id].is_indirect =>
            {
                Ok(self.local(id, pos)?.address)
            }
            ExprKind::Load(source) => self.place(source).and_then(|place| self.load(place, source.ty, pos)),
            ExprKind::AddressOf(source) => Ok(self.place(source)?.address),
            ExprKind::Operation(op, _, operands) => self.operation(op, operands, node),
            ExprKind::Call(callee, arguments) => self.call(callee, None, arguments, pos),
            ExprKind::Update { target, value, .. } => Ok(self.update(target, value)?.1),
            ExprKind::Aggregate { parts: [], .. } => Ok(0),
            ExprKind::Initialize { target, value } => {
                let place =
                    if let ExprKind::Local(id) = target.kind { self.own_local(id, pos) } else { self.place(target) }?;
                self.build(value, place).map(|()| 0)
            }
            ExprKind::Each { index, count, body } => {
                let counter = self.own_local(index, pos)?;
                for current in 0..self.value(count)? {
                    self.store(counter, Type::LONG, current, pos)?;
                    self.effect(body)?;
                }
                Ok(0)
            }
            _ => self
                .inner(node)
                .and_then(|inner| if inner.is_place() { self.effect(inner).map(|()| 0) } else { self.value(inner) }),
        }
    }

    fn operation(&mut self, op: Op, operands: &'a [Node<'a>], node: Node<'a>) -> Result<u64> {
        let arguments =
            operands.iter().map(|operand| self.value(operand)).collect::<Result<smallvec::SmallVec<[u64; 3]>>>()?;
        match (op, &arguments[..]) {
            (Op::Bitcast, &[bits]) if operands[0].ty.is_pointer() && Address::decode(bits).is_some() => {
                fail!(node.pos, "an address as an integer is not a constant")
            }
            (Op::Div(_) | Op::Rem(_), [_, 0]) => fail!(node.pos, "division by zero is not a constant"),
            (Op::MemCopy { .. }, &[to, from, size]) => self.copy(to, from, size, node.pos).map(|()| 0),
            _ => match operands.first().and_then(|first| fold(op, first.ty.ir(), node.ty.ir(), &arguments)) {
                Some(bits) => Ok(bits),
                None => fail!(node.pos, "this is known only at run time, so it is not a constant"),
            },
        }
    }

    fn copy(&mut self, to: u64, from: u64, size: u64, pos: Pos) -> Result<()> {
        if size == 0 {
            return Ok(());
        }
        let (bytes, addresses) = self
            .read(from, size.min(MAX_CONSTANT_BYTES + 1), pos)
            .map(|(bytes, addresses)| (bytes.to_vec(), addresses))?;
        self.write(to, size, &bytes, &addresses, pos)
    }

    /// Evaluates a value of any type into a place.
    fn build(&mut self, node: Node<'a>, place: Place) -> Result<()> {
        let pos = node.pos;
        match node.kind {
            _ if node.ty.is_void() => self.effect(node),
            _ if !node.ty.is_aggregate() => self.value(node).and_then(|value| self.store(place, node.ty, value, pos)),
            ExprKind::Load(source) => {
                let (source, size) = (self.place(source)?, self.sema.data_size(node.ty, pos)?);
                self.copy(place.address, source.address, size, pos)
            }
            ExprKind::Call(callee, arguments) => self.call(callee, Some(place.address), arguments, pos).map(drop),
            ExprKind::Aggregate { is_zeroed, this, parts } => {
                let size = self.sema.data_size(node.ty, pos)?;
                if is_zeroed {
                    self.write(place.address, size, &[], &[], pos)?;
                }
                if let Some(this) = this {
                    self.own_local(this, pos)
                        .and_then(|this| self.store(this, Type::VOID_POINTER, place.address, pos))?;
                }
                parts.iter().try_for_each(|part| {
                    self.build(part.value, Place { address: place.address + part.offset, bits: part.bits })
                })
            }
            _ => self.inner(node).and_then(|inner| self.build(inner, place)),
        }
    }

    fn call(&mut self, callee: Node<'a>, destination: Option<u64>, arguments: &'a [Node<'a>], pos: Pos) -> Result<u64> {
        let id = match Address::decode(self.value(callee)?) {
            Some(Address { target: Target::Function(id), .. }) if self.sema.functions.is_valid(id) => id,
            _ => fail!(pos, "this call is not a constant"),
        };
        let function = &self.sema.functions[id];
        let is_allowed =
            function.specifiers.has(Specifiers::CONSTEXPR) || function.is_defaulted() || self.calls_anything;
        if !is_allowed {
            fail!(pos, "`{}` is not `constexpr`, so this is not a constant", self.sema.function_name(id));
        }
        let mut values = Vec::from_iter(destination.map(|address| (Type::VOID_POINTER, address)));
        for argument in arguments {
            values.push((argument.ty, self.value(argument)?));
        }
        let Some(body) = self.sema.body(id)? else {
            fail!(pos, "`{}` has no body, so this is not a constant", self.sema.function_name(id))
        };
        if self.depth >= MAX_CONSTANT_CALL_DEPTH {
            return Err(Error::limit(pos, "the depth of constant calls", MAX_CONSTANT_CALL_DEPTH));
        }
        let caller = std::mem::take(&mut self.frame);
        let (objects, bytes_held, previous) = (self.objects.len(), self.bytes_held, self.previous);
        self.depth += 1;
        for (parameter, (ty, value)) in body.parameters.iter().zip(values) {
            self.own_local(parameter.local, pos).and_then(|place| self.store(place, ty, value, pos))?;
        }
        let exit = self
            .block(body.statements)
            .map_err(|error| if self.depth == 1 { error.note(pos, "in this call") } else { error });
        self.depth -= 1;
        self.objects.truncate(objects);
        (self.frame, self.bytes_held, self.previous) = (caller, bytes_held, previous);
        Ok(if let Exit::Return(value) = exit? { value } else { 0 })
    }

    fn block(&mut self, statements: &'a [Stmt<'a>]) -> Result<Exit> {
        for statement in statements {
            match self.statement(statement)? {
                Exit::Next => {}
                exit => return Ok(exit),
            }
        }
        Ok(Exit::Next)
    }

    fn statement(&mut self, statement: &'a Stmt<'a>) -> Result<Exit> {
        Ok(match *statement {
            Stmt::Expr(node) => self.effect(node).map(|()| Exit::Next)?,
            Stmt::Block(statements) => self.block(statements)?,
            Stmt::If(condition, then, otherwise) => {
                self.value(condition).and_then(|holds| self.block(if holds != 0 { then } else { otherwise }))?
            }
            Stmt::Loop(each) => self.repeat(each)?,
            Stmt::Switch(switch) => self.switch(switch)?,
            Stmt::Label(_) => Exit::Next,
            Stmt::Break(_) => Exit::Break,
            Stmt::Continue(_) => Exit::Continue,
            Stmt::Return(value, _) => Exit::Return(value.map_or(Ok(0), |value| self.value(value))?),
            Stmt::Cleanup(&Expr { pos, .. }) | Stmt::Goto(_, pos) | Stmt::Asm(&Asm { pos, .. }) => {
                fail!(pos, "this cannot be part of a constant expression")
            }
        })
    }

    fn switch(&mut self, switch: &'a Switch<'a>) -> Result<Exit> {
        let value = self.value(switch.value)?;
        let label = match switch.cases.binary_search_by_key(&value, |&(case, _)| case) {
            Ok(index) => Some(switch.cases[index].1),
            Err(_) => switch.default,
        };
        let Some(label) = label else { return Ok(Exit::Next) };
        let is_target = |statement: &Stmt<'a>| matches!(*statement, Stmt::Label(found) if found == label);
        let Some(start) = switch.body.iter().position(is_target) else {
            fail!(switch.value.pos, "a `case` inside another statement cannot be evaluated as a constant")
        };
        Ok(match self.block(&switch.body[start..])? {
            Exit::Break => Exit::Next,
            exit => exit,
        })
    }

    fn repeat(&mut self, each: &'a Loop<'a>) -> Result<Exit> {
        let mut tests = each.tests_first;
        while !tests || each.condition.map_or(Ok(1), |condition| self.value(condition))? != 0 {
            self.spend(1, each.pos)?;
            match self.block(each.body)? {
                Exit::Break => break,
                exit @ Exit::Return(_) => return Ok(exit),
                Exit::Next | Exit::Continue => each.step.map_or(Ok(()), |step| self.effect(step))?,
            }
            tests = true;
        }
        Ok(Exit::Next)
    }
}
