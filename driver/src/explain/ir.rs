//! The IR's part of the page: its listing, what each pass did, and its control-flow graphs.

use rustc_hash::FxHashMap;
use serde::Serialize;
use warpc_ir::analysis::{Cfg, Divergence, DomTree, Loops, Reason};
use warpc_ir::text::{Names, Printer};
use warpc_ir::{Diagnostic, Function, Loc, Module, Value};
use warpc_opt::{Goal, Observer, Optimizer, PASSES};

use super::Line;
use crate::compile::{Session, Staged};

#[derive(Serialize)]
pub struct PassDiff {
    pass: String,
    summary: &'static str,
    function: String,
    /// In the unified format.
    diff: String,
}

/// Keeps each function's latest text, to compare it with the next.
struct Historian {
    texts: FxHashMap<String, String>,
    diffs: Vec<PassDiff>,
}

impl Observer for Historian {
    fn allow(&mut self, _: &str, _: &Function) -> bool {
        true
    }

    fn after(&mut self, pass: &str, module: &Module, function: &Function, changed: bool) -> Result<(), Diagnostic> {
        // Built-in functions have no position. Their history would drown the user's.
        if !changed || function.loc.is_none() {
            return Ok(());
        }
        let text = Printer::new(module).with_lasting_names().function(function);
        let before = self.texts.insert(function.name.clone(), text.clone()).unwrap_or_default();
        let mut differ = similar::TextDiff::configure();
        let diff = differ.algorithm(similar::Algorithm::Patience).diff_lines(&before, &text).unified_diff().to_string();
        if !diff.is_empty() {
            let summary = PASSES.iter().find(|known| known.name == pass).map_or("", |known| known.summary);
            self.diffs.push(PassDiff { pass: pass.to_owned(), summary, function: function.name.clone(), diff });
        }
        Ok(())
    }
}

pub fn optimize_with_history(session: &Session, mut module: Module, goal: Goal) -> Staged<(Module, Vec<PassDiff>)> {
    let printer = Printer::new(&module).with_lasting_names();
    let texts = module.functions.values().map(|function| (function.name.clone(), printer.function(function))).collect();
    let mut historian = Historian { texts, diffs: Vec::new() };
    Optimizer::new(warpc_opt::Options { level: session.options.opt_level, goal }, Some(&mut historian))
        .optimize(&mut module)?;
    Ok((module, historian.diffs))
}

#[derive(Serialize)]
pub struct Graph {
    function: String,
    blocks: Vec<Node>,
}

/// A block. It refers to others by their place in the graph.
#[derive(Serialize)]
struct Node {
    name: String,
    /// Its label's index in the listing.
    line: usize,
    instructions: usize,
    depth: u32,
    successors: Vec<usize>,
    is_divergent: bool,
    is_converged: bool,
    /// Where the lanes meet again, if its branch is divergent.
    join: Option<usize>,
}

pub fn describe(module: &Module) -> (Vec<Line>, Vec<Graph>) {
    let mut lines = Vec::new();
    let functions = module.functions.values().filter(|function| function.is_defined());
    let graphs = functions.map(|function| describe_function(module, function, &mut lines)).collect();
    (lines, graphs)
}

fn describe_function(module: &Module, function: &Function, lines: &mut Vec<Line>) -> Graph {
    let (cfg, names, divergence) = (Cfg::new(function), Names::new(function), Divergence::new(function));
    let (loops, post_dominators) = (Loops::new(&cfg, &DomTree::new(&cfg)), DomTree::post(function, &cfg));
    let places: FxHashMap<_, usize> = function.layout.iter().copied().zip(0..).collect();
    let why = |values: &[Value]| causes(module, function, &names, &divergence, values);

    let mut blocks = Vec::new();
    lines.push(Line::new(Printer::new(module).function(&function.declaration()).trim_end(), function.loc));
    for &block in &function.layout {
        let (data, is_divergent) = (&function[block], divergence.is_divergent_branch(block));
        blocks.push(Node {
            name: names.block(block),
            line: lines.len(),
            instructions: data.insts.len() + 1,
            depth: loops.depth(block),
            successors: cfg.successors(block).iter().map(|next| places[next]).collect(),
            is_divergent,
            is_converged: divergence.is_converged(block),
            join: post_dominators.parent(block).filter(|_| is_divergent).map(|join| places[&join]),
        });
        lines.push(Line { divergence: why(&data.params), ..Line::new(names.label(block), Loc::NONE) });
        for inst in data.insts.iter().map(|&inst| &function[inst]) {
            lines.push(Line {
                divergence: why(&inst.results),
                ..Line::new(format!("    {}", names.inst(module, inst)), inst.loc)
            });
        }
        let divergence = if is_divergent { why(data.terminator.operands()) } else { Vec::new() };
        lines.push(Line { divergence, ..Line::new(format!("    {}", names.terminator(&data.terminator)), data.loc) });
    }
    lines.push(Line::default());
    Graph { function: function.name.clone(), blocks }
}

/// Follows the first divergent one of `values` back towards its source.
fn causes(
    module: &Module,
    function: &Function,
    names: &Names,
    divergence: &Divergence,
    values: &[Value],
) -> Vec<String> {
    const MAX_STEPS: usize = 6;
    let earlier = |&(_, reason): &(Value, Reason)| {
        let value = match reason {
            Reason::Data(value) => value,
            Reason::Join(branch) | Reason::Irreducible(branch) => *function[branch].terminator.operands().first()?,
            _ => return None,
        };
        Some((value, divergence.reason(value)?))
    };
    let first = values.iter().find_map(|&value| Some((value, divergence.reason(value)?)));
    let describe = |(value, reason): (Value, Reason)| {
        let subject =
            function.def_inst(value).map_or_else(|| names.value(value), |inst| names.inst(module, &function[inst]));
        format!("{subject}  \u{2190} {}", reason.describe(names))
    };
    std::iter::successors(first, earlier).take(MAX_STEPS).map(describe).collect()
}
