//! Reading and writing operands, with PTX's type rules.

use warpc_ir::*;

use super::Result;
use super::lifter::{Binding, Lifter, Register};
use super::modifiers::{Kind, PtxType};
use crate::syntax::Operand;

/// The operands of an instruction that takes exactly N.
pub fn exactly<'o, 'a, const N: usize>(operands: &'o [Operand<'a>]) -> Result<&'o [Operand<'a>; N]> {
    operands.try_into().map_err(|_| format!("expected {N} operands, not {}", operands.len()))
}

pub fn literal_bits(operand: &Operand, ty: PtxType) -> Result<u64> {
    let convert = |from: Type, bits: u64| match ty.kind {
        _ if ty.ty == from || (ty.kind == Kind::Bits && ty.ty == from.as_int()) => Ok(bits),
        _ if ty.ty.is_float() && !ty.ty.is_packed() => Ok(eval::convert_float(from, ty.ty, FloatMode::IEEE, bits)),
        Kind::Bits if ty.ty == Type::I32 => Ok(eval::convert_float(from, Type::F32, FloatMode::IEEE, bits)),
        _ => Err(format!("a floating-point constant cannot have the type {ty}")),
    };
    match *operand {
        Operand::Single(bits) => convert(Type::F32, bits.into()),
        Operand::Double(bits) => convert(Type::F64, bits),
        Operand::Int(value) if ty.ty == Type::I1 => Ok((value != 0).into()),
        Operand::Int(value) if ty.kind != Kind::Float || value == 0 => Ok(value as u64),
        _ => Err(format!("expected a constant of type {ty}")),
    }
}

/// Loads, stores and conversions may use an integer register that is wider than their type.
#[derive(Clone, Copy, PartialEq)]
pub enum Fit {
    Exact,
    Wider,
}

fn check(name: &str, register: Register, wanted: PtxType, fit: Fit) -> Result {
    let declared = register.ty;
    let untyped = declared.kind == Kind::Bits || wanted.kind == Kind::Bits;
    let same_kind = untyped || declared.ty == wanted.ty || (declared.is_number() && wanted.is_number());
    let wider = fit == Fit::Wider && declared.ty.bits() > wanted.ty.bits() && wanted.ty != Type::I1;
    if same_kind && (declared.ty.bits() == wanted.ty.bits() || wider) {
        return Ok(());
    }
    Err(format!("`{name}` has the type {declared}, but {wanted} is needed"))
}

/// Whether the PTX of an intrinsic is a move from this special register.
fn reads_register(intrinsic: Intrinsic, name: &str) -> bool {
    let start = intrinsic.info().ptx.strip_suffix(name);
    start.is_some_and(|start| start.starts_with("mov") && start.ends_with(' '))
}

impl Lifter<'_, '_> {
    pub fn get(&mut self, operand: &Operand, ty: PtxType) -> Result<Value> {
        self.get_fitting(operand, ty, Fit::Exact)
    }

    /// Reads N operands of one type.
    pub fn get_all<const N: usize>(&mut self, operands: [&Operand; N], ty: PtxType) -> Result<[Value; N]> {
        let mut values = [self.b.bool(false); N];
        for (value, operand) in values.iter_mut().zip(operands) {
            *value = self.get(operand, ty)?;
        }
        Ok(values)
    }

    pub fn get_fitting(&mut self, operand: &Operand, ty: PtxType, fit: Fit) -> Result<Value> {
        match *operand {
            Operand::Name(name) => self.get_named(name, ty, fit),
            Operand::Offset(name, offset) if matches!(ty.ty, Type::I32 | Type::I64) => {
                let base = self.get_named(name, ty, fit)?;
                Ok(self.b.offset(base, offset))
            }
            Operand::Not(name) if ty == PtxType::PRED => {
                let value = self.get_named(name, ty, fit)?;
                Ok(self.b.not(value))
            }
            Operand::List(ref items) | Operand::Vector(ref items) if items.len() == 1 => {
                self.get_fitting(&items[0], ty, fit)
            }
            // It stands for a register, whose bits a float instruction may read.
            Operand::Int(bits) if ty.kind == Kind::Float && self.state.pasted.contains(&bits) => {
                Ok(self.b.int(ty.ty, bits))
            }
            _ => Ok(self.b.function.constant(ty.ty, literal_bits(operand, ty)?)),
        }
    }

    fn read(&mut self, name: &str, register: Register, ty: PtxType, fit: Fit) -> Result<Value> {
        check(name, register, ty, fit)?;
        let value = self.b.get(register.variable);
        Ok(self.b.extract(ty.ty, value, 0))
    }

    fn get_named(&mut self, name: &str, ty: PtxType, fit: Fit) -> Result<Value> {
        let value = match self.resolve(name) {
            Ok(Binding::Register(register)) => return self.read(name, register, ty, fit),
            Ok(binding) => self.address_of(name, &binding)?.1,
            Err(undeclared) => self.special_register(name).ok_or(undeclared)??,
        };
        if !ty.ty.is_int() || ty.ty.bits() < 16 {
            return Err(format!("`{name}` cannot be read as {ty}"));
        }
        Ok(self.b.resize(Sign::Unsigned, ty.ty, value))
    }

    /// The address of a variable or function, in its own space.
    pub fn address_of(&mut self, name: &str, binding: &Binding) -> Result<(Space, Value)> {
        Ok(match *binding {
            Binding::Local(slot) | Binding::Param(slot, _) => (Space::Local, self.b.slot_addr(slot)),
            Binding::Symbol(Symbol::Function(id)) => (Space::Global, self.b.op(Op::FuncAddr(id), Type::I64, &[])),
            Binding::Symbol(Symbol::Global(id)) => {
                let space = self.unit.module.globals[id].space;
                (space, self.b.op(Op::GlobalAddr(id), space.address_type(), &[]))
            }
            Binding::KernelParam(index) if matches!(self.b.function.params[index].kind, ParamKind::Bytes { .. }) => {
                (Space::Param, self.b.param(index))
            }
            Binding::KernelParam(_) => return Err(format!("the address of the scalar `{name}` is not implemented")),
            _ => return Err(format!("`{name}` is not a register or a variable")),
        })
    }

    fn special_register(&mut self, name: &str) -> Option<Result<Value>> {
        const UNIMPLEMENTED: [&str; 9] =
            ["%cluster", "%ncluster", "%is_explicit", "%pm", "%envreg", "%gridid", "%total_smem", "%reserved", "%aggr"];
        let (whole, offset) = match name {
            "WARP_SZ" => return Some(Ok(self.b.i32(32))),
            "%nwarpid" => return Some(Ok(self.b.i32(64))),
            "%clock_hi" => ("%clock64", Some(32)),
            "%globaltimer_lo" => ("%globaltimer", Some(0)),
            "%globaltimer_hi" => ("%globaltimer", Some(32)),
            _ if UNIMPLEMENTED.iter().any(|prefix| name.starts_with(prefix)) => {
                return Some(Err(format!("the special register `{name}` is not implemented")));
            }
            _ => (name, None),
        };
        let intrinsic = *Intrinsic::ALL.iter().find(|&&intrinsic| reads_register(intrinsic, whole))?;
        let value = self.b.intrinsic(intrinsic, &[])[0];
        Some(Ok(offset.map_or(value, |offset| self.b.extract(Type::I32, value, offset))))
    }

    pub fn set(&mut self, operand: &Operand, ty: PtxType, value: Value) -> Result {
        self.set_fitting(operand, ty, Fit::Exact, value)
    }

    pub fn set_fitting(&mut self, operand: &Operand, ty: PtxType, fit: Fit, value: Value) -> Result {
        let name = match operand {
            Operand::Name("_") => return Ok(()),
            Operand::Name(name) => name,
            Operand::Vector(items) if items.len() == 1 => return self.set_fitting(&items[0], ty, fit, value),
            _ => return Err("a result must go to a register".to_owned()),
        };
        let Binding::Register(register) = self.resolve(name)? else {
            return Err(format!("`{name}` is not a register"));
        };
        check(name, register, ty, fit)?;
        self.write(register, ty.sign(), value);
        Ok(())
    }

    pub fn write(&mut self, register: Register, sign: Sign, mut value: Value) {
        let ty = register.ty.ty;
        if self.b.ty(value).bits() != ty.bits() {
            value = self.b.bitcast(self.b.ty(value).as_int(), value);
            value = self.b.resize(sign, ty.as_int(), value);
        }
        value = self.b.bitcast(ty, value);
        if let Some(guard) = self.guard {
            let old = self.b.get(register.variable);
            value = self.b.select(guard, value, old);
        }
        self.b.set(register.variable, value);
    }

    /// The names of the `count` elements of a vector operand.
    fn elements<'a>(&mut self, operand: &Operand<'a>, count: usize) -> Result<Vec<Element<'a>>> {
        let elements: Vec<Element> = match operand {
            Operand::Vector(items) => items.iter().cloned().map(Element::Operand).collect(),
            Operand::Name(name) if let Ok(Binding::Vector(registers)) = self.lookup(name) => {
                registers.into_iter().map(|register| Element::Register(name, register)).collect()
            }
            scalar => vec![Element::Operand(scalar.clone())],
        };
        if elements.len() != count {
            return Err(format!("expected {count} elements, not {}", elements.len()));
        }
        Ok(elements)
    }

    pub fn get_vector(&mut self, operand: &Operand, count: usize, ty: PtxType, fit: Fit) -> Result<Vec<Value>> {
        let elements = self.elements(operand, count)?;
        let get = |element: Element| match element {
            Element::Operand(operand) => self.get_fitting(&operand, ty, fit),
            Element::Register(name, register) => self.read(name, register, ty, fit),
        };
        elements.into_iter().map(get).collect()
    }

    pub fn set_vector(&mut self, operand: &Operand, ty: PtxType, fit: Fit, values: &[Value]) -> Result {
        for (element, &value) in self.elements(operand, values.len())?.into_iter().zip(values) {
            match element {
                Element::Operand(operand) => self.set_fitting(&operand, ty, fit, value)?,
                Element::Register(name, register) => {
                    check(name, register, ty, fit)?;
                    self.write(register, ty.sign(), value);
                }
            }
        }
        Ok(())
    }

    /// An operand that must be a constant.
    pub fn get_constant(&mut self, operand: &Operand) -> Result<u64> {
        let value = self.get(operand, PtxType::B32)?;
        self.b.function.as_const(value).ok_or_else(|| "expected a constant".to_owned())
    }
}

enum Element<'a> {
    Operand(Operand<'a>),
    /// Of the vector register with this name.
    Register(&'a str, Register),
}
