//! Loads, stores, atomics and fences.

use warpc_ir::*;

use super::Result;
use super::lifter::{Binding, Lifter};
use super::modifiers::{Kind, Modifiers, PtxType};
use super::operands::{Fit, exactly};
use crate::syntax::Operand;

fn lanes(m: &mut Modifiers, ty: PtxType) -> Result<usize> {
    let lanes = m.one_of(&["v2", "v4"]).map_or(1, |word| if word == "v2" { 2 } else { 4 });
    if ty.ty.bytes() * lanes > 16 {
        Err("accesses of more than 16 bytes are not implemented".to_owned())
    } else {
        Ok(lanes as usize)
    }
}

/// Takes the ordering, scope and cache hint of an access that is aligned to its size. The first of `orderings` is the
/// default.
fn access(m: &mut Modifiers, space: Space, bytes: usize, orderings: &[Ordering]) -> Result<Access> {
    let mut access = Access::plain(space, bytes as u64);
    access.ordering =
        m.take(|word| Ordering::from_name(word).filter(|found| orderings.contains(found))).unwrap_or(orderings[0]);
    if access.ordering >= Ordering::Relaxed {
        access.scope = m.take(Scope::from_name).unwrap_or(Scope::Device);
    }
    let hint = m.take(|word| Cache::from_name(word).filter(|cache| !matches!(cache, Cache::Default | Cache::ReadOnly)));
    let read_only = m.opcode == "ld" && space == Space::Global && m.has("nc");
    access.cache = if read_only { Cache::ReadOnly } else { hint.unwrap_or(Cache::Default) };
    if space.is_read_only() && m.opcode != "ld" && m.opcode != "ldu" {
        return Err(format!("the .{space} space cannot be written here"));
    }
    Ok(access)
}

/// The operands without the cache policy, which is only a hint.
fn without_policy<'o, 'a>(m: &mut Modifiers, operands: &'o [Operand<'a>]) -> &'o [Operand<'a>] {
    &operands[..operands.len().saturating_sub(m.drop_cache_hints().into())]
}

/// Whether an atomic operation exists for a type.
fn has_atomic(op: AtomicOp, ty: Type) -> bool {
    let is_word = matches!(ty, Type::I32 | Type::I64);
    match op {
        AtomicOp::Add => is_word || ty.is_float(),
        AtomicOp::CompareExchange => is_word || ty == Type::I16,
        AtomicOp::Inc | AtomicOp::Dec => ty == Type::I32,
        _ => is_word,
    }
}

/// The name and offset within `[name+offset]`.
fn named_address<'a>(operand: &Operand<'a>) -> Option<(&'a str, i64)> {
    match operand {
        Operand::Address(parts) => match parts[..] {
            [Operand::Name(name)] => Some((name, 0)),
            [Operand::Offset(name, offset)] => Some((name, offset)),
            _ => None,
        },
        _ => None,
    }
}

impl Lifter<'_, '_> {
    /// The address in `[...]`, and its space: the `.param` variables of calls really live on the stack.
    pub fn address(&mut self, operand: &Operand, mut space: Space) -> Result<(Space, Value)> {
        let Some((name, offset)) = named_address(operand) else {
            return match operand {
                Operand::Address(parts) if let [Operand::Int(address)] = parts[..] => {
                    Ok((space, self.b.int(space.address_type(), address)))
                }
                _ => Err("expected an address in brackets".to_owned()),
            };
        };
        let base = match self.resolve(name)? {
            Binding::Register(register) if register.ty.kind != Kind::Float && register.ty.ty.bits() >= 32 => {
                if space == Space::Param && !self.b.function.is_kernel {
                    space = Space::Local;
                }
                let value = self.b.get(register.variable);
                let bits = self.b.bitcast(register.ty.ty.as_int(), value);
                self.b.resize(Sign::Unsigned, space.address_type(), bits)
            }
            Binding::Register(register) => {
                return Err(format!("`{name}` has the type {}, so it is no address", register.ty));
            }
            binding => match self.address_of(name, &binding)? {
                (own, address) if own == space || (space == Space::Param && matches!(binding, Binding::Param(..))) => {
                    space = own;
                    address
                }
                (own, address) if space == Space::Generic && own != Space::Param => self.b.to_generic(own, address),
                (own, _) => return Err(format!("`{name}` is in the .{own} space, not .{space}")),
            },
        };
        Ok((space, self.b.offset(base, offset)))
    }

    pub fn load(&mut self, m: &mut Modifiers, operands: &[Operand]) -> Result {
        use Ordering::*;
        let (ty, [d, address]) = (m.ty(|ty| ty != PtxType::PRED)?, exactly(without_policy(m, operands))?);
        let (space, lanes) = (m.space(), lanes(m, ty)?);
        if let Some((name, offset)) = named_address(address)
            && let Ok(Binding::KernelParam(index)) = self.resolve(name)
            && !matches!(self.b.function.params[index].kind, ParamKind::Bytes { .. })
        {
            // A scalar parameter is a value and not memory, so the load picks bits out of it.
            let param = self.b.param(index);
            let size = i64::from(ty.ty.bytes());
            let last_offset = i64::from(self.b.ty(param).bytes()) - lanes as i64 * size;
            if space != Space::Param || !(0..=last_offset).contains(&offset) {
                return Err(format!("this load is outside the parameter `{name}`"));
            }
            let first_bits = (0..lanes as i64).map(|lane| 8 * (offset + lane * size) as u32);
            let parts: Values = first_bits.map(|bit| self.b.extract(ty.ty, param, bit)).collect();
            return self.set_vector(d, ty, Fit::Wider, &parts);
        }
        let (space, address) = self.address(address, space)?;
        let mut access = access(m, space, lanes * ty.ty.bytes() as usize, &[Weak, Volatile, Relaxed, Acquire])?;
        // A volatile `asm` load may be polling. So it must not be merged or hoisted.
        if self.state.is_volatile && access.is_simple() && access.cache != Cache::ReadOnly && space < Space::Local {
            access.cache = Cache::All;
        }
        let values = self.b.load_many(access, ty.ty, lanes, address);
        self.set_vector(d, ty, Fit::Wider, &values)
    }

    pub fn store(&mut self, m: &mut Modifiers, operands: &[Operand]) -> Result {
        use Ordering::*;
        let (ty, [address, values]) = (m.ty(|ty| ty != PtxType::PRED)?, exactly(without_policy(m, operands))?);
        let (space, lanes) = (m.space(), lanes(m, ty)?);
        let (space, address) = self.address(address, space)?;
        let access = access(m, space, lanes * ty.ty.bytes() as usize, &[Weak, Volatile, Relaxed, Release])?;
        let values = self.get_vector(values, lanes, ty, Fit::Wider)?;
        self.b.store_many(access, address, &values);
        Ok(())
    }

    /// `atom`, and `red`, which has no result.
    pub fn atomic(&mut self, m: &mut Modifiers, operands: &[Operand]) -> Result {
        use Ordering::*;
        let ty = m.ty(|ty| ty.ty.bits() >= 16)?;
        let named = |word: &str| match (word, ty.sign()) {
            ("min", Sign::Signed) => Some(AtomicOp::SMin),
            ("max", Sign::Signed) => Some(AtomicOp::SMax),
            ("min", Sign::Unsigned) => Some(AtomicOp::UMin),
            ("max", Sign::Unsigned) => Some(AtomicOp::UMax),
            _ => AtomicOp::from_name(word),
        };
        let op = m.take(named).ok_or_else(|| format!("`{}` needs an operation", m.opcode))?;
        if !has_atomic(op, ty.ty) {
            return Err(format!("this atomic operation does not exist for the type {ty}"));
        }
        m.has("noftz");
        let operands = without_policy(m, operands);
        let (d, inputs) = match operands.split_first() {
            Some((d, inputs)) if m.opcode == "atom" => (d, inputs),
            _ => (&Operand::Name("_"), operands),
        };
        if inputs.len() != 2 + usize::from(op == AtomicOp::CompareExchange) {
            return Err("this atomic operation has the wrong number of operands".to_owned());
        }
        let (space, address) = self.address(&inputs[0], m.space())?;
        let access = access(m, space, ty.ty.bytes() as usize, &[Relaxed, Acquire, Release, AcqRel])?;
        if space == Space::Local {
            return Err("an atomic operation needs global or shared memory".to_owned());
        }
        // A vector atomic is refused by its modifier, before its operands can puzzle us.
        m.leftover()?;
        let mut args = vec![address];
        for operand in &inputs[1..] {
            args.push(self.get(operand, ty)?);
        }
        let old = self.b.op(Op::Atomic(op, access), ty.ty, &args);
        self.set(d, ty, old)
    }

    pub fn fence(&mut self, m: &mut Modifiers, operands: &[Operand]) -> Result {
        let [] = exactly(operands)?;
        let ordering = match m.one_of(&["sc", "acq_rel", "acquire", "release"]) {
            Some("sc") => Ordering::SeqCst,
            None if m.opcode == "membar" => Ordering::SeqCst,
            _ => Ordering::AcqRel,
        };
        let scope = m.take(|word| if word == "gl" { Some(Scope::Device) } else { Scope::from_name(word) });
        m.leftover()?;
        let scope = scope.ok_or_else(|| format!("`{}` needs a scope", m.opcode))?;
        self.b.emit(Op::Fence(ordering, scope), &[], &[]);
        Ok(())
    }

    /// A prefetch has no effect on results, so it is checked and dropped.
    pub fn prefetch(&mut self, m: &mut Modifiers, operands: &[Operand]) -> Result {
        let [address] = exactly(operands)?;
        m.drop_cache_hints();
        m.one_of(&["L1", "L2"]);
        self.address(address, m.space()).map(drop)
    }
}
