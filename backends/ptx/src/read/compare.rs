//! Comparisons and selections.

use warpc_ir::*;

use super::Result;
use super::lifter::Lifter;
use super::modifiers::{Kind, Modifiers, PtxType};
use super::operands::exactly;
use crate::syntax::Operand;

const UNSUITED_RESULTS: &str = "the results do not suit the comparison";

fn comparison(m: &mut Modifiers, ty: PtxType) -> Result<Op> {
    let integer = |word: &str| {
        let cond = match word {
            "eq" => return Some(IntCond::Eq),
            "ne" => return Some(IntCond::Ne),
            "lo" => return Some(IntCond::Ult),
            "ls" => return Some(IntCond::Ule),
            "hi" => return Some(IntCond::Ugt),
            "hs" => return Some(IntCond::Uge),
            "lt" => IntCond::Slt,
            "le" => IntCond::Sle,
            "gt" => IntCond::Sgt,
            "ge" => IntCond::Sge,
            _ => return None,
        };
        ty.is_number().then(|| cond.with_sign(ty.sign()))
    };
    let op = match ty.kind {
        Kind::Float => m.take(FloatCond::from_name).map(|cond| Op::FCmp { cond, ftz: m.has("ftz") }),
        _ => m.take(integer).map(Op::ICmp),
    };
    op.ok_or_else(|| format!("`{}` needs a comparison that suits {ty}", m.opcode))
}

impl Lifter<'_, '_> {
    /// `setp` and `set`.
    pub fn compare(&mut self, m: &mut Modifiers, operands: &[Operand]) -> Result {
        let comparable = |ty: PtxType| ty.ty.bits() >= 16;
        let result_type = if m.opcode == "set" { m.ty(comparable)? } else { PtxType::PRED };
        let ty = m.ty(comparable)?;
        let op = comparison(m, ty)?;
        let (d, a, b, combine) = match m.one_of(&["and", "or", "xor"]) {
            Some(word) => {
                let [d, a, b, c] = exactly(operands)?;
                (d, a, b, Some((word.parse::<Op>()?, self.get(c, PtxType::PRED)?)))
            }
            None => exactly(operands).map(|[d, a, b]| (d, a, b, None))?,
        };
        let pair = self.get_all([a, b], ty)?;
        let mut test = |offset: u32| {
            let elements = pair.map(|value| self.b.extract(ty.ty.element(), value, offset));
            self.b.op(op, Type::I1, &elements)
        };
        // A second result is that of the high halves, or else the complement of the first.
        let mut outcomes = vec![test(0)];
        if ty.ty.is_packed() {
            outcomes.push(test(16));
        } else if matches!(d, Operand::Pair(..)) {
            outcomes.push(self.b.not(outcomes[0]));
        }
        if let Some((op, other)) = combine {
            outcomes.iter_mut().for_each(|outcome| *outcome = self.b.binary(op, *outcome, other));
        }

        match (d, &outcomes[..]) {
            _ if m.opcode == "set" => {
                let result = self.outcomes_as_number(&outcomes, ty, result_type)?;
                self.set(d, result_type, result)
            }
            (&Operand::Pair(p, q), &[first, second]) => {
                self.set(&Operand::Name(p), PtxType::PRED, first)?;
                self.set(&Operand::Name(q), PtxType::PRED, second)
            }
            (_, &[only]) => self.set(d, PtxType::PRED, only),
            _ => Err(UNSUITED_RESULTS.to_owned()),
        }
    }

    /// The result of `set`, in which true is 1.0 or all ones. Packed operands give one half for each outcome.
    fn outcomes_as_number(&mut self, outcomes: &[Value], compared: PtxType, result: PtxType) -> Result<Value> {
        let is_pair = outcomes.len() == 2;
        let wants_pair = result.ty.bits() == 32 && compared.ty.is_packed();
        let part = if is_pair && result.ty.is_int() { Type::I16 } else { result.ty.element() };
        if is_pair != wants_pair || part.bits() * outcomes.len() as u32 != result.ty.bits() {
            return Err(UNSUITED_RESULTS.to_owned());
        }
        let yes = if part.is_float() { self.b.float(part, 1.0) } else { self.b.int(part, -1) };
        let no = self.b.int(part, 0);
        let parts: Values = outcomes.iter().map(|&outcome| self.b.select(outcome, yes, no)).collect();
        Ok(self.b.concatenate(result.ty, &parts))
    }

    /// `selp` and `slct`.
    pub fn choose(&mut self, m: &mut Modifiers, operands: &[Operand]) -> Result {
        let (ty, [d, a, b, c]) = (m.ty(|ty| ty.ty.bits() >= 16)?, exactly(operands)?);
        let [a, b] = self.get_all([a, b], ty)?;
        let condition = if m.opcode == "selp" {
            self.get(c, PtxType::PRED)?
        } else {
            let tested = m.ty(|ty| ty.ty == Type::F32 || (ty.kind, ty.ty) == (Kind::Signed, Type::I32))?;
            let args = [self.get(c, tested)?, self.b.int(tested.ty, 0)];
            let op = match tested.kind {
                Kind::Float => Op::FCmp { cond: FloatCond::Ge, ftz: m.has("ftz") },
                _ => Op::ICmp(IntCond::Sge),
            };
            self.b.op(op, Type::I1, &args)
        };
        let result = self.b.select(condition, a, b);
        self.set(d, ty, result)
    }
}
