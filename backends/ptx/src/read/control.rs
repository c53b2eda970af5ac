//! Branches, calls and returns.

use warpc_ir::*;

use super::Result;
use super::lifter::{Binding, Lifter};
use super::modifiers::{Modifiers, PtxType};
use super::operands::exactly;
use crate::syntax::Operand;

impl Lifter<'_, '_> {
    pub fn branch(&mut self, m: &mut Modifiers, operands: &[Operand]) -> Result {
        m.has("uni");
        let [Operand::Name(label)] = exactly(operands)? else { return Err("expected a label".to_owned()) };
        let target = self.label(label)?;
        match self.guard {
            Some(guard) => {
                let next = self.b.new_block();
                self.b.branch(guard, target, next);
                self.b.switch_to(next);
            }
            None => self.b.jump(target),
        }
        Ok(())
    }

    pub fn indexed_branch(&mut self, m: &mut Modifiers, operands: &[Operand]) -> Result {
        m.require(&["idx"])?;
        m.has("uni");
        let [index, Operand::Name(list)] = exactly(operands)? else {
            return Err("expected a list of targets".to_owned());
        };
        let Binding::Targets(labels) = self.lookup(list)? else {
            return Err(format!("`{list}` is no list of targets"));
        };
        let mut cases =
            (0..).zip(&labels).map(|(case, label)| Ok((case, self.label(label)?))).collect::<Result<Vec<_>>>()?;
        let index = self.get(index, PtxType::U32)?;
        // An index out of range is undefined, so the last target needs no test.
        let (_, last) = cases.pop().ok_or("the list of targets is empty")?;
        self.b.switch(index, &cases, last);
        Ok(())
    }

    pub fn end(&mut self, m: &mut Modifiers, operands: &[Operand]) -> Result {
        let [] = exactly(operands)?;
        m.has("uni");
        match m.opcode {
            "exit" => self.b.terminate(Terminator::Exit),
            "trap" => self.b.terminate(Terminator::Trap),
            _ if self.state.is_inline => return Err("`ret` is not allowed in inline PTX".to_owned()),
            _ => self.leave()?,
        }
        Ok(())
    }

    /// Returns from the function, if control can get here.
    pub fn leave(&mut self) -> Result {
        if !self.b.is_terminated() {
            let mut values = Vec::new();
            for binding in self.state.results.clone() {
                self.pack_argument(binding, &mut values)?;
            }
            self.b.ret(&values);
        }
        Ok(())
    }

    /// The type, access and address of each piece of a `.param` variable.
    fn pieces(&mut self, slot: Slot, types: &[Type]) -> Vec<(Type, Access, Value)> {
        let (base, access) = (self.b.slot_addr(slot), Access::plain(Space::Local, self.b.function[slot].align));
        let place = |(index, &ty): (u64, &Type)| {
            let offset = index * u64::from(ty.bytes());
            (ty, access.at_offset(offset), self.b.offset(base, offset as i64))
        };
        (0..).zip(types).map(place).collect()
    }

    fn pack_argument(&mut self, binding: Binding, values: &mut Vec<Value>) -> Result {
        match binding {
            Binding::Param(slot, types) => {
                let pieces = self.pieces(slot, &types);
                values.extend(pieces.into_iter().map(|(ty, access, address)| self.b.load(access, ty, address)));
            }
            Binding::Register(register) => {
                let value = self.b.get(register.variable);
                values.push(self.b.bitcast(register.ty.ty.as_int(), value));
            }
            _ => return Err("an argument must be a register or a `.param` variable".to_owned()),
        }
        Ok(())
    }

    pub fn unpack_argument(&mut self, binding: Binding, values: &mut impl Iterator<Item = Value>) -> Result {
        match binding {
            Binding::Param(slot, types) => {
                for ((_, access, address), value) in self.pieces(slot, &types).into_iter().zip(values) {
                    self.b.store(access, address, value);
                }
            }
            Binding::Register(register) => values.take(1).for_each(|value| self.write(register, Sign::Unsigned, value)),
            _ => return Err("a parameter must be a register or a `.param` variable".to_owned()),
        }
        Ok(())
    }

    /// `call (results), callee, (arguments), prototype`, where only the callee is required.
    pub fn call(&mut self, m: &mut Modifiers, operands: &[Operand]) -> Result {
        m.has("uni");
        let (results, rest) = match operands {
            [Operand::List(results), rest @ ..] => (&results[..], rest),
            _ => (&[][..], operands),
        };
        let (name, arguments) = match rest {
            [Operand::Name(name), Operand::List(arguments), ..] => (name, &arguments[..]),
            [Operand::Name(name), ..] => (name, &[][..]),
            _ => return Err("expected a function to call".to_owned()),
        };
        let callee = match self.resolve(name)? {
            Binding::Symbol(Symbol::Function(id)) => Some(id),
            _ => None,
        };
        let signature = callee.map(|id| self.unit.module.functions[id].declaration());
        let mut args = self.arguments(arguments, signature.as_ref())?;
        let (bindings, types) = self.result_places(results)?;

        let values = match callee.zip(signature) {
            Some((id, callee)) => {
                if !self.suits(&callee, &args, &types) {
                    return Err(format!("this call does not match the declaration of `{name}`"));
                }
                for (arg, ty) in args.iter_mut().zip(callee.param_types()) {
                    *arg = self.b.bitcast(ty, *arg);
                }
                self.b.emit(Op::Call(id), &args, &callee.returns)
            }
            None => {
                args.insert(0, self.get(&Operand::Name(name), PtxType::bits(Type::I64))?);
                self.b.emit(Op::CallIndirect, &args, &types)
            }
        };
        let mut values = values.into_iter();
        bindings.into_iter().try_for_each(|binding| self.unpack_argument(binding, &mut values))
    }

    /// The values that a call passes. A constant takes its width from the callee, if that is known.
    fn arguments(&mut self, arguments: &[Operand], callee: Option<&Function>) -> Result<Vec<Value>> {
        let mut values = Vec::new();
        for argument in arguments {
            if let Operand::Name(name) = argument {
                let binding = self.resolve(name)?;
                self.pack_argument(binding, &mut values)?;
            } else {
                let param = callee.and_then(|callee| callee.params.get(values.len()));
                let ty = param.map_or(Type::I32, |param| param.ty);
                values.push(self.get(argument, PtxType::bits(ty))?);
            }
        }
        Ok(values)
    }

    /// Where a call's results go, and the types of the values in which they travel.
    fn result_places(&mut self, results: &[Operand]) -> Result<(Vec<Binding>, Vec<Type>)> {
        let (mut bindings, mut types) = (Vec::new(), Vec::new());
        for result in results {
            let Operand::Name(name) = result else { return Err("a result must have a name".to_owned()) };
            let binding = self.resolve(name)?;
            match &binding {
                Binding::Param(_, pieces) => types.extend(pieces),
                Binding::Register(register) => types.push(register.ty.ty.as_int()),
                _ => return Err(format!("`{name}` cannot hold a result")),
            }
            bindings.push(binding);
        }
        Ok((bindings, types))
    }

    /// Only widths must agree, and a call may ignore all results.
    fn suits(&self, callee: &Function, args: &[Value], results: &[Type]) -> bool {
        let arguments_fit = args.iter().map(|&arg| self.b.ty(arg).bits()).eq(callee.param_types().map(Type::bits));
        let results_fit = results.iter().map(|ty| ty.bits()).eq(callee.returns.iter().map(|ty| ty.bits()));
        !callee.is_kernel && arguments_fit && (results.is_empty() || results_fit)
    }
}
