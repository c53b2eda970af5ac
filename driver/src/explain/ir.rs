//! The IR's part of the page: its listing, what each pass did, and its control-flow graphs.

use rustc_hash::FxHashMap;
use serde::Serialize;
use warpc_ir::analysis::{Cfg, Divergence, DomTree, Loops, Reason};
use warpc_ir::text::{Names, Printer};
use warpc_ir::{Function, Loc, Module, Value};
use warpc_opt::{Goal, PASSES};

use super::Line;
use crate::compile::{Session, Staged, optimize};
use crate::symbols;

#[derive(Serialize)]
pub struct PassDiff {
    pass: String,
    summary: &'static str,
    function: String,
    /// In the unified format.
    diff: String,
}

pub fn optimize_with_history(session: &mut Session, mut module: Module) -> Staged<(Module, Vec<PassDiff>)> {
    let print = |module: &Module, function: &Function| Printer::new(module).with_lasting_names().function(function);
    let mut latest: FxHashMap<String, String> =
        module.functions.values().map(|function| (function.name.clone(), print(&module, function))).collect();
    let mut diffs = Vec::new();
    optimize::run_recorded(session, &mut module, Goal::Ptx, &mut |pass, module, function| {
        // Built-in functions have no position. Their history would drown the user's.
        if function.loc.is_none() && !function.is_kernel {
            return;
        }
        let text = print(module, function);
        let before = latest.insert(function.name.clone(), text.clone()).unwrap_or_default();
        let mut differ = similar::TextDiff::configure();
        let diff = differ.algorithm(similar::Algorithm::Patience).diff_lines(&before, &text).unified_diff().to_string();
        if !diff.is_empty() {
            let summary = PASSES.iter().find(|known| known.name == pass).map_or("", |known| known.summary);
            diffs.push(PassDiff { pass: pass.to_owned(), summary, function: symbols::name(&function.name), diff });
        }
    })?;
    Ok((module, diffs))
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

/// Why a line is divergent.
#[derive(Serialize)]
pub struct Cause {
    text: String,
    /// The index in the listing of the line that it goes back to.
    line: Option<usize>,
}

fn describe_function(module: &Module, function: &Function, lines: &mut Vec<Line>) -> Graph {
    let (cfg, names, divergence) = (Cfg::new(function), Names::new(function), Divergence::new(function));
    let (loops, post_dominators) = (Loops::new(&cfg, &DomTree::new(&cfg)), DomTree::post(function, &cfg));
    let places: FxHashMap<_, usize> = function.layout.iter().copied().zip(0..).collect();

    let mut blocks = Vec::new();
    let mut defined_at = FxHashMap::<Value, usize>::default();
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
        defined_at.extend(data.params.iter().map(|&param| (param, lines.len())));
        lines.push(Line::new(names.label(block), Loc::NONE));
        for inst in data.insts.iter().map(|&inst| &function[inst]) {
            defined_at.extend(inst.results.iter().map(|&result| (result, lines.len())));
            lines.push(Line::new(format!("    {}", names.inst(module, inst)), inst.loc));
        }
        lines.push(Line::new(format!("    {}", names.terminator(&data.terminator)), data.loc));
    }
    lines.push(Line::default());

    let branch_at = |block| blocks[places[&block]].line + blocks[places[&block]].instructions;
    let cause = |subject: String, reason: Reason| Cause {
        text: format!("{subject}: {}", reason.describe(&names)),
        line: match reason {
            Reason::Data(earlier) => defined_at.get(&earlier).copied(),
            Reason::Join(branch) | Reason::Irreducible(branch) => Some(branch_at(branch)),
            _ => None,
        },
    };
    for &block in &function.layout {
        for value in function.values_of(block) {
            if let Some(reason) = divergence.reason(value) {
                lines[defined_at[&value]].divergence.get_or_insert_with(|| cause(names.value(value), reason));
            }
        }
        if divergence.is_divergent_branch(block)
            && let Some(&condition) = function[block].terminator.operands().first()
        {
            lines[branch_at(block)].divergence = Some(cause("the branch".to_owned(), Reason::Data(condition)));
        }
    }
    Graph { function: symbols::name(&function.name), blocks }
}
