//! Chooses the PTX for each operation.

use std::rc::Rc;

use warpc_ir::*;

use super::folding::Factor;
use super::function::{FunctionWriter, emit};
use super::names::*;
use crate::forms;

/// Modifiers for arithmetic. The rounding is always spelled out, so that ptxas fuses nothing that we did not.
fn float_modifiers(mode: FloatMode, ty: Type) -> String {
    let saturate = if mode.saturate { ".sat" } else { "" };
    format!(".{}{}{saturate}.{ty}", mode.rounding, flush(mode.ftz, ty))
}

fn flush(ftz: bool, ty: Type) -> &'static str {
    if ftz && matches!(ty.element(), Type::F32 | Type::F16) { ".ftz" } else { "" }
}

/// The mnemonic of an operation that is one instruction with the same operands in the same order.
fn mnemonic(op: Op, from: Type, to: Type) -> Option<String> {
    let (bits, signed) = (register_type(from), number_type(from, Sign::Signed));
    let with_sign = |name: &str, sign: Sign| format!("{name}.{}", number_type(from, sign));
    let extreme = |name: &str, mode: MinMaxMode| {
        format!("{name}{}{}.{to}", flush(mode.ftz, to), if mode.propagate_nan { ".NaN" } else { "" })
    };
    Some(match op {
        Op::Add | Op::PtrAdd => format!("add.{signed}"),
        Op::Sub | Op::Abs => format!("{op}.{signed}"),
        Op::Mul => format!("mul.lo.{signed}"),
        Op::MulHi(sign) => with_sign("mul.hi", sign),
        Op::Div(sign) => with_sign("div", sign),
        Op::Rem(sign) => with_sign("rem", sign),
        Op::Min(sign) => with_sign("min", sign),
        Op::Max(sign) => with_sign("max", sign),
        Op::Shr(sign) => with_sign("shr", sign),
        Op::And | Op::Or | Op::Xor | Op::Shl | Op::Popc | Op::Clz | Op::Brev | Op::Permute => {
            format!("{op}.{bits}")
        }
        Op::FunnelLeft => "shf.l.wrap.b32".to_owned(),
        Op::FunnelRight => "shf.r.wrap.b32".to_owned(),
        Op::ICmp(cond) => {
            let relation = &cond.name()[cond.name().len() - 2..];
            format!("setp.{relation}.{}", number_type(from, cond.sign().unwrap_or(Sign::Signed)))
        }
        Op::FAdd(mode) => format!("add{}", float_modifiers(mode, to)),
        Op::FSub(mode) => format!("sub{}", float_modifiers(mode, to)),
        Op::FMul(mode) => format!("mul{}", float_modifiers(mode, to)),
        Op::Fma(mode) => format!("fma{}", float_modifiers(mode, to)),
        Op::FDiv(mode) => format!("div{}", float_modifiers(mode, to)),
        Op::FSqrt(mode) => format!("sqrt{}", float_modifiers(mode, to)),
        Op::FNeg => format!("neg.{to}"),
        Op::FAbs if to.element() != Type::F16 => format!("abs.{to}"),
        Op::FMin(mode) => extreme("min", mode),
        Op::FMax(mode) => extreme("max", mode),
        Op::FCmp { cond, ftz } => format!("setp.{cond}{}.{from}", flush(ftz, from)),
        Op::FRound(mode) => format!("cvt.{}i{}.{to}.{to}", mode.rounding, flush(mode.ftz && to == Type::F32, to)),
        Op::Extend(sign) if from != Type::I1 => {
            format!("cvt.{}.{}", number_type(to, sign), number_type(from, sign))
        }
        Op::Trunc if from == Type::I16 => "mov.b16".to_owned(),
        Op::Trunc => format!("cvt.u{}.u{}", to.bits().max(16), from.bits()),
        Op::Bitcast if to == Type::I1 => "mov.pred".to_owned(),
        Op::Bitcast => format!("mov.b{}", to.bits().max(16)),
        Op::FConvert(mode) => {
            let exact = from == to || from.bits() < to.bits();
            let rounding = if exact { String::new() } else { format!(".{}", mode.rounding) };
            let flush = flush(mode.ftz && (from == Type::F32 || to == Type::F32), Type::F32);
            format!("cvt{rounding}{flush}{}.{to}.{from}", if mode.saturate { ".sat" } else { "" })
        }
        Op::IntToFloat(sign, rounding) => format!("cvt.{rounding}.{to}.{}", number_type(from, sign)),
        Op::FloatToInt(sign, mode) => {
            let flush = flush(mode.ftz && from == Type::F32, from);
            format!("cvt.{}i{flush}.{}.{from}", mode.rounding, number_type(to, sign))
        }
        Op::ToGeneric(Space::Global) => "cvta.global.u64".to_owned(),
        Op::FromGeneric(Space::Global) => "cvta.to.global.u64".to_owned(),
        Op::InSpace(space) => format!("isspacep.{space}"),
        _ => return None,
    })
}

impl FunctionWriter<'_, '_> {
    /// `later` are the instructions that follow in the block.
    pub fn instruction(&mut self, inst: &InstData, later: &[Inst]) {
        match inst.op {
            op if let Some(access) = op.access() => self.access(inst, access),
            Op::Call(_) | Op::CallIndirect => self.call(inst),
            Op::Intrinsic(intrinsic) => self.intrinsic(intrinsic, inst),
            Op::AddCarry | Op::SubBorrow => self.carry(inst, later),
            Op::Fence(ordering, scope) => emit!(self, "fence.{ordering}.{scope}"),
            Op::Asm(_) => self.unexpanded(inst.op),
            _ if let Some((sign, factors)) = self.wide_multiply(inst) => {
                let [a, b] = factors.map(|factor| match factor {
                    Factor::Narrow(value) => self.operand(value),
                    Factor::Constant(bits) => Operand::Constant(Type::I32, bits),
                });
                let d = self.source(inst.results[0]);
                emit!(self, "mul.wide.{} {d}, {a}, {b}", number_type(Type::I32, sign));
            }
            _ => self.computation(inst),
        }
    }

    fn mnemonic(&mut self, op: Op, from: Type, to: Type) -> Option<Rc<str>> {
        self.mnemonics.entry((op, from, to)).or_insert_with(|| mnemonic(op, from, to).map(Rc::from)).clone()
    }

    fn computation(&mut self, inst: &InstData) {
        let function = self.function;
        let (to, args) = (function.ty(inst.results[0]), &inst.args[..]);
        let from = args.first().map_or(to, |&arg| function.ty(arg));
        let d = self.source(inst.results[0]);
        let is = |index: usize, bits: u64| function.as_const(args[index]) == Some(bits);
        match inst.op {
            Op::Xor if is(1, to.mask()) => {
                let a = self.register(args[0]);
                emit!(self, "not.{} {d}, {a}", register_type(to));
            }
            Op::FDiv(mode) if is(0, eval::convert_float(Type::F64, to, FloatMode::IEEE, 1f64.to_bits())) => {
                let a = self.operand(args[1]);
                emit!(self, "rcp{} {d}, {a}", float_modifiers(mode, to));
            }
            // Widening a `bf16` is a move, which every version has.
            Op::FConvert(FloatMode::IEEE) if (from, to) == (Type::BF16, Type::F32) => {
                let a = self.register(args[0]);
                emit!(self, "mov.b32 {d}, {{0, {a}}}");
            }
            // Given `cvt.u32.u16` of a half's bits, ptxas 13.0 may take that half for the upper one as well.
            Op::Extend(Sign::Unsigned)
                if (from, to) == (Type::I16, Type::I32)
                    && function.producer(args[0]).is_some_and(|producer| producer.op == Op::Bitcast) =>
            {
                let a = self.register(args[0]);
                emit!(self, "mov.b32 {d}, {{{a}, 0}}");
            }
            op if let Some(mnemonic) = self.mnemonic(op, from, to) => match *args {
                [a] => {
                    let a = self.register(a);
                    emit!(self, "{mnemonic} {d}, {a}");
                }
                [a, b] => {
                    let [a, b] = [a, b].map(|arg| self.operand(arg));
                    emit!(self, "{mnemonic} {d}, {a}, {b}");
                }
                _ => {
                    let [a, b, c] = [0, 1, 2].map(|index| self.operand(args[index]));
                    emit!(self, "{mnemonic} {d}, {a}, {b}, {c}");
                }
            },
            Op::FAbs => {
                let a = self.register(args[0]);
                emit!(self, "and.{} {d}, {a}, {:#x}", register_type(to), 0x7fff_7fff & to.mask());
            }
            Op::Select if to == Type::I1 => {
                let [condition, yes, no] = [0, 1, 2].map(|index| self.register(args[index]));
                emit!(self, "mov.pred {d}, {no}");
                emit!(self, "@{condition} mov.pred {d}, {yes}");
            }
            Op::Select => {
                let (condition, yes, no) = (self.register(args[0]), self.source(args[1]), self.source(args[2]));
                emit!(self, "selp.{} {d}, {yes}, {no}, {condition}", register_type(to));
            }
            Op::Extend(sign) => {
                let condition = self.register(args[0]);
                let when_true = if sign == Sign::Signed { -1 } else { 1 };
                emit!(self, "selp.{} {d}, {when_true}, 0, {condition}", register_type(to));
            }
            Op::Pack => {
                let [low, high] = [0, 1].map(|index| self.register(args[index]));
                emit!(self, "mov.{} {d}, {{{low}, {high}}}", register_type(to));
            }
            Op::ToGeneric(space) => {
                let (a, wide) = (self.register(args[0]), self.temporary(Type::I64));
                emit!(self, "cvt.u64.u32 {wide}, {a}");
                emit!(self, "cvta.{space}.u64 {d}, {wide}");
            }
            Op::FromGeneric(space) => {
                let (a, wide) = (self.register(args[0]), self.temporary(Type::I64));
                emit!(self, "cvta.to.{space}.u64 {wide}, {a}");
                emit!(self, "cvt.u32.u64 {d}, {wide}");
            }
            op => match self.symbol(inst.results[0]) {
                Some(name) => emit!(self, "mov.{} {d}, {name}", number_type(to, Sign::Unsigned)),
                None => self.unexpanded(op),
            },
        }
    }

    /// PTX has one carry flag, so a carry stays there only if the next operation of the chain is its only user.
    fn carry(&mut self, inst: &InstData, later: &[Inst]) {
        let function = self.function;
        let name = if inst.op == Op::AddCarry { "add" } else { "sub" };
        let (carry_in, carry_out) = (inst.args[2], inst.results[1]);
        let reads = function.as_const(carry_in) != Some(0);
        if reads && self.flag != Some((inst.op, carry_in)) {
            let (predicate, word) = (self.register(carry_in), self.temporary(Type::I32));
            emit!(self, "selp.b32 {word}, 1, 0, {predicate}");
            match inst.op {
                Op::AddCarry => emit!(self, "add.cc.u32 {word}, {word}, -1"),
                _ => emit!(self, "sub.cc.u32 {word}, 0, {word}"),
            }
        }

        let (suffix, ty) = (if reads { "c" } else { "" }, number_type(function.ty(inst.args[0]), Sign::Unsigned));
        let (cc, d) = (if self.uses[carry_out] > 0 { ".cc" } else { "" }, self.source(inst.results[0]));
        if let Some((index, product)) = self.fused_product(inst) {
            let [a, b, c] = [product.args[0], product.args[1], inst.args[1 - index]].map(|arg| self.operand(arg));
            let part = if product.op == Op::Mul { "lo" } else { "hi" };
            emit!(self, "mad{suffix}.{part}{cc}.{ty} {d}, {a}, {b}, {c}");
        } else {
            let [a, b] = [0, 1].map(|index| self.operand(inst.args[index]));
            emit!(self, "{name}{suffix}{cc}.{ty} {d}, {a}, {b}");
        }
        self.flag = (self.uses[carry_out] > 0).then_some((inst.op, carry_out));

        let uses_flag = |op: Op| matches!(op, Op::AddCarry | Op::SubBorrow | Op::Call(_) | Op::CallIndirect);
        let next = later.iter().map(|&inst| &function[inst]).find(|next| uses_flag(next.op));
        let chained = next.is_some_and(|next| next.op == inst.op && next.args[2] == carry_out);
        if self.uses[carry_out] > u32::from(chained) {
            let (word, predicate) = (self.temporary(Type::I32), self.source(carry_out));
            emit!(self, "{name}c.u32 {word}, 0, 0");
            emit!(self, "setp.ne.s32 {predicate}, {word}, 0");
        }
    }

    fn intrinsic(&mut self, intrinsic: Intrinsic, inst: &InstData) {
        let (info, mnemonic) = (intrinsic.info(), forms::mnemonic_of(intrinsic));
        if let Some(requirement) = forms::requirement_of_intrinsic(intrinsic, self.writer.available.target) {
            let result = self.writer.require(mnemonic, requirement, self.loc);
            self.report(result);
        }
        let mut args = Vec::new();
        for (index, &arg) in inst.args.iter().enumerate() {
            if intrinsic.needs_constant(index) && self.function.as_const(arg).is_none() {
                self.report(Err(self.writer.module.error_at(self.loc, format!("`{mnemonic}` needs a constant"))));
            }
            // No constant may stand within braces or brackets or in a video instruction, nor be a float or narrow.
            let enclosed = info.ptx.contains('{') || info.ptx.contains(&format!("[${index}"));
            let is_video = mnemonic.starts_with("vabsdiff");
            let immediate = !enclosed && !is_video && self.function.ty(arg) == Type::I32;
            args.push(if immediate { self.source(arg) } else { self.register(arg) });
        }
        let results: Vec<Operand> = inst.results.iter().map(|&result| self.source(result)).collect();
        let text = super::fill_template(info.ptx, |index| results[index].to_string(), |index| args[index].to_string());
        emit!(self, "{text}");
    }
}
