//! Says in words what diverges and why, as comments on the IR text.

use super::{Divergence, Reason};
use crate::text::{Annotator, Names, Printer};
use crate::{Block, Function, Inst, Module, Value};

/// The module's text, with a comment on everything that diverges.
pub fn print_divergence(module: &Module) -> String {
    let print = |function: &Function| {
        let report = Report { function, divergence: Divergence::new(function) };
        Printer::new(module).annotated(function, Some(&report))
    };
    module.functions.values().filter(|function| function.is_defined()).map(print).collect::<Vec<_>>().join("\n")
}

struct Report<'a> {
    function: &'a Function,
    divergence: Divergence,
}

impl Reason {
    /// A phrase that follows "divergent:".
    pub fn describe(self, names: &Names) -> String {
        match self {
            Reason::Source => "differs by thread".to_owned(),
            Reason::Argument => "passed by the caller".to_owned(),
            Reason::Data(value) => format!("depends on {}", names.value(value)),
            Reason::Join(branch) => format!("joins lanes that parted at {}", names.block(branch)),
            Reason::Temporal(value, header) => {
                format!("lanes leave loop {} with different {}", names.block(header), names.value(value))
            }
            Reason::Irreducible(branch) => format!("irreducible cycle, with lanes parted at {}", names.block(branch)),
        }
    }
}

impl Annotator for Report<'_> {
    fn label(&self, names: &Names, block: Block) -> Option<String> {
        let describe = |&param: &Value| {
            Some(format!("{} divergent: {}", names.value(param), self.divergence.reason(param)?.describe(names)))
        };
        let partial =
            self.divergence.partial[block].map(|branch| format!("some lanes only, by {}", names.block(branch)));
        let notes: Vec<String> =
            partial.into_iter().chain(self.function[block].params.iter().filter_map(describe)).collect();
        (!notes.is_empty()).then(|| notes.join("; "))
    }

    fn inst(&self, names: &Names, inst: Inst) -> Option<String> {
        let reason = self.divergence.reason(*self.function[inst].results.first()?)?;
        Some(format!("divergent: {}", reason.describe(names)))
    }

    fn terminator(&self, names: &Names, block: Block) -> Option<String> {
        Some(format!("divergent branch: {}", self.divergence.branches[block]?.describe(names)))
    }
}
