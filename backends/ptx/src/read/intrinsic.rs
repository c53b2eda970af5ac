//! Matches an instruction against the PTX templates in the IR's table of intrinsics.

use warpc_ir::*;

use super::Result;
use super::lifter::{Binding, Lifter};
use super::modifiers::{Modifiers, PtxType};
use super::operands::{Fit, exactly};
use crate::forms;
use crate::syntax::{self, ItemKind, Operand};

/// Modifiers may come in any order, except among types and among layouts.
fn same_modifiers(template: &str, m: &Modifiers) -> bool {
    let mut words = template.split('.');
    let ordered = |word: &&str| {
        word.ends_with(|c: char| c.is_ascii_digit()) && !word.starts_with(['m', 'x', 'v'])
            || matches!(*word, "row" | "col")
    };
    words.next() == Some(m.opcode)
        && words.clone().count() == m.words.len()
        && words.clone().all(|word| m.contains(word))
        && words.filter(ordered).eq(m.words.iter().copied().filter(ordered))
}

/// The error for an instruction that has neither a handler nor a template.
fn why_unknown(opcode: &str, spelled: &str) -> String {
    let has_this_opcode = |&intrinsic: &Intrinsic| forms::mnemonic_of(intrinsic).split('.').next() == Some(opcode);
    if forms::is_unimplemented(opcode) {
        format!("the PTX instruction `{opcode}` is not implemented")
    } else if Intrinsic::ALL.iter().any(has_this_opcode) {
        format!("`{spelled}` is not valid, or not implemented")
    } else {
        format!("`{opcode}` is not a PTX instruction")
    }
}

/// The operands that a template's placeholders stand for.
struct Bindings<'a> {
    args: Vec<Option<Value>>,
    results: Vec<Operand<'a>>,
    /// The instruction has a generic address where the template has a shared one.
    from_generic: bool,
}

impl Lifter<'_, '_> {
    pub fn intrinsic(&mut self, m: &mut Modifiers, operands: &[Operand]) -> Result {
        let spelled = format!("{}.{}", m.opcode, m.words.join("."));
        let mut operands = operands.to_vec();
        let from_generic = self.normalize(m, &mut operands)?;
        let mut mismatch = None;
        for &intrinsic in Intrinsic::ALL.iter().filter(|&&intrinsic| same_modifiers(forms::mnemonic_of(intrinsic), m)) {
            let text = format!("{};", intrinsic.info().ptx);
            let items = syntax::parse(&text).map_err(|problem| problem.message)?;
            let ItemKind::Instruction(template) = &items[0].kind else { continue };
            let sizes_agree = |(wanted, given): (&Operand, &Operand)| match (wanted, given) {
                (Operand::Int(wanted), Operand::Int(given)) => wanted == given,
                (wanted, _) => !matches!(wanted, Operand::Int(_)),
            };
            if template.operands.len() != operands.len() || !template.operands.iter().zip(&operands).all(sizes_agree) {
                mismatch = Some(format!("the operands do not suit `{spelled}`"));
                continue;
            }
            if let Some(requirement) = forms::requirement_of_intrinsic(intrinsic, self.unit.available.target) {
                requirement.check(&spelled, self.unit.available)?;
            }
            m.words.clear();
            return self.apply(intrinsic, &template.operands, &operands, from_generic);
        }
        Err(mismatch.unwrap_or_else(|| why_unknown(m.opcode, &spelled)))
    }

    /// `elect` may choose any lane of its mask, so long as it always chooses the same. This takes the lowest.
    pub fn elect(&mut self, m: &mut Modifiers, operands: &[Operand]) -> Result {
        m.require(&["sync"])?;
        let [Operand::Pair(number, is_elected), mask] = exactly(operands)? else {
            return Err("expected a lane and a predicate as results, as in `d|p`".to_owned());
        };
        let (present, mask) = (self.b.bool(true), self.get(mask, PtxType::B32)?);
        let members = self.b.intrinsic(Intrinsic::Ballot, &[present, mask])[0];
        let mirrored = self.b.unary(Op::Brev, members);
        let leader = self.b.unary(Op::Clz, mirrored);
        let lane = self.b.intrinsic(Intrinsic::LaneId, &[])[0];
        let leads = self.b.icmp(IntCond::Eq, lane, leader);
        self.set(&Operand::Name(number), PtxType::B32, leader)?;
        self.set(&Operand::Name(is_elected), PtxType::PRED, leads)
    }

    /// Rewrites other spellings of an intrinsic into that of its template. Says whether its address is generic.
    fn normalize(&mut self, m: &mut Modifiers, operands: &mut Vec<Operand>) -> Result<bool> {
        let adds = m.contains("add");
        let mut retype = |to: &'static str| {
            m.words.iter_mut().filter(|word| PtxType::from_name(word).is_some()).take(1).for_each(|word| *word = to);
        };
        // These results are the same bits whatever their type.
        match m.opcode {
            "redux" if adds => retype("s32"),
            "tex" => retype("f32"),
            _ => {}
        }
        match m.opcode {
            "bar" | "barrier" => {
                m.has("cta");
                if m.contains("red") && operands.len() == 4 {
                    return Err(format!("`{}.red` with a thread count is not implemented", m.opcode));
                }
                // Only a whole-block `barrier.sync` has a row of its own.
                if m.has("aligned") || !m.contains("sync") || operands.len() > 1 {
                    m.opcode = "bar";
                }
            }
            // Before Volta these had no mask, and worked on whichever lanes were there.
            "shfl" | "vote" if !m.contains("sync") => {
                let register = self.new_register(PtxType::B32);
                let mask = self.b.intrinsic(Intrinsic::ActiveMask, &[])[0];
                self.write(register, Sign::Unsigned, mask);
                self.bind_outermost("%active".to_owned(), Binding::Register(register));
                m.words.push("sync");
                operands.push(Operand::Name("%active"));
            }
            "cp" if m.contains("wait_all") => {
                m.has("wait_all");
                self.b.intrinsic(Intrinsic::CopyAsyncCommit, &[]);
                m.words.push("wait_group");
                operands.push(Operand::Int(0));
            }
            "cp" => {
                if m.drop_cache_hints() {
                    operands.pop();
                }
                if let [_, _, size] = &operands[..] {
                    operands.push(size.clone());
                }
            }
            "ldmatrix" | "stmatrix" if !m.contains("shared") => {
                m.words.push("shared");
                return Ok(true);
            }
            _ => {}
        }
        Ok(false)
    }

    fn apply(
        &mut self,
        intrinsic: Intrinsic,
        template: &[Operand],
        operands: &[Operand],
        from_generic: bool,
    ) -> Result {
        let info = intrinsic.info();
        let results = vec![Operand::Name("_"); info.results.len()];
        let mut bindings = Bindings { args: vec![None; info.params.len()], results, from_generic };
        for (wanted, given) in template.iter().zip(operands) {
            self.unify(intrinsic, wanted, given, &mut bindings)?;
        }
        let args: Vec<Value> = bindings.args.into_iter().collect::<Option<_>>().ok_or("an operand is missing")?;
        let mut constants = (0..args.len()).filter(|&index| intrinsic.needs_constant(index));
        if constants.any(|index| self.b.function.as_const(args[index]).is_none()) {
            return Err("expected a constant".to_owned());
        }
        for (value, destination) in self.b.intrinsic(intrinsic, &args).into_iter().zip(&bindings.results) {
            self.set(destination, PtxType::bits(self.b.ty(value)), value)?;
        }
        Ok(())
    }

    fn unify<'a>(
        &mut self,
        intrinsic: Intrinsic,
        wanted: &Operand,
        given: &Operand<'a>,
        found: &mut Bindings<'a>,
    ) -> Result {
        let index = |name: &str| name.trim_start_matches(['$', 'd', 'i']).parse::<usize>().unwrap_or_default();
        let param = |name: &str| intrinsic.info().params[index(name)];
        match (wanted, given) {
            (Operand::Int(_), _) => {}
            (&Operand::Name(name), _) if name.starts_with("$d") => found.results[index(name)] = given.clone(),
            // A repeated placeholder is padding, such as the fourth coordinate of a 3D texture.
            (&Operand::Name(name), _) if found.args[index(name)].is_some() => {}
            (&Operand::Name(name), _) => {
                found.args[index(name)] = Some(self.get_fitting(given, PtxType::bits(param(name)), Fit::Exact)?);
            }
            (&Operand::Pair(value, flag), &Operand::Pair(first, second)) => {
                found.results[index(value)] = Operand::Name(first);
                found.results[index(flag)] = Operand::Name(second);
            }
            (&Operand::Pair(value, _), _) => found.results[index(value)] = given.clone(),
            (Operand::Address(parts), _) if let [Operand::Name(name)] = parts[..] => {
                let address = if found.from_generic {
                    let generic = self.address(given, Space::Generic)?.1;
                    self.b.op(Op::FromGeneric(Space::Shared), Type::I32, &[generic])
                } else {
                    self.address(given, if param(name) == Type::I32 { Space::Shared } else { Space::Global })?.1
                };
                found.args[index(name)] = Some(address);
            }
            (Operand::Vector(wanted), Operand::Vector(given)) | (Operand::Address(wanted), Operand::Address(given))
                if wanted.len() == given.len() =>
            {
                wanted.iter().zip(given).try_for_each(|(wanted, given)| self.unify(intrinsic, wanted, given, found))?;
            }
            (Operand::Vector(wanted), _) if wanted.len() == 1 => self.unify(intrinsic, &wanted[0], given, found)?,
            _ => return Err("an operand has the wrong shape".to_owned()),
        }
        Ok(())
    }
}
