//! Machine IR as text, for `--emit=mir`.

use std::fmt::{self, Display, Formatter};

use super::{Action, Block, Callee, Edge, Function, Inst, Kind, Operand};

fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

impl Display for Operand {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let bar = if self.absolute { "|" } else { "" };
        write!(out, "{}{bar}", if self.negate { "~" } else { "" })?;
        match self.kind {
            Kind::Virtual(tuple) if tuple.len() == 1 => write!(out, "{}", tuple[0]),
            Kind::Virtual(tuple) => write!(out, "({})", list(tuple.iter())),
            Kind::Physical(register) => write!(out, "{register}"),
            Kind::Immediate(bits) => write!(out, "{bits:#x}"),
            Kind::WideImmediate(low, high) => write!(out, "{high:#x}_{low:08x}"),
            Kind::Constant { bank, offset } => write!(out, "c[{bank}][{offset:#x}]"),
            Kind::AboveFrame(offset) => write!(out, "frame+{offset}"),
            Kind::SharedAddress(variable) => write!(out, "shared({variable})"),
        }?;
        write!(out, "{bar}{}", ["", "", ".low", ".high"][usize::from(self.part & 3)])
    }
}

impl Display for Inst {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        if !self.results.is_empty() {
            write!(out, "{} = ", list(&self.results))?;
        }
        match self.action {
            Action::Machine(op) => write!(out, "{op}"),
            Action::Collective { op, .. } => write!(out, "collective {op}"),
            Action::Copy => write!(out, "copy"),
            Action::Enter => write!(out, "enter"),
            Action::Return => write!(out, "return"),
            Action::Call(Callee::Function(function)) => write!(out, "call {function}"),
            Action::Call(Callee::Indirect) => write!(out, "call indirect"),
            Action::Call(Callee::System(offset)) => write!(out, "call c[4][{offset:#x}]"),
        }?;
        if !self.sources.is_empty() {
            write!(out, " {}", list(&self.sources))?;
        }
        if self.is_guarded() {
            write!(out, " if {}", self.guard)?;
        }
        self.otherwise.map_or(Ok(()), |kept| write!(out, " else {}", Operand::from(kept)))
    }
}

impl Display for Edge {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{}", self.block)?;
        if !self.args.is_empty() {
            write!(out, "({})", list(&self.args))?;
        }
        (0..16)
            .filter(|barrier| self.breaks >> barrier & 1 == 1)
            .try_for_each(|barrier| write!(out, " break B{barrier}"))
    }
}

impl Display for Block {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        if !self.params.is_empty() {
            write!(out, "({})", list(&self.params))?;
        }
        writeln!(out, ":")?;
        self.joins.map_or(Ok(()), |barrier| writeln!(out, "    join B{barrier}"))?;
        if self.yields {
            writeln!(out, "    yield")?;
        }
        self.insts.iter().try_for_each(|inst| writeln!(out, "    {inst}"))?;
        self.forks.iter().try_for_each(|(barrier, join)| writeln!(out, "    fork B{barrier} until {join}"))?;
        match self.condition {
            Some(condition) => writeln!(out, "    branch {condition}, {}", list(&self.edges)),
            None => self.edges.iter().try_for_each(|edge| writeln!(out, "    jump {edge}")),
        }
    }
}

impl Display for Function {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "{} {} {{", if self.is_kernel { "kernel" } else { "function" }, self.name)?;
        self.ordered_blocks().try_for_each(|(id, block)| write!(out, "{id}{block}"))?;
        writeln!(out, "}}")
    }
}
