//! Prints IR. Values and blocks are numbered afresh in layout order, so equal functions print alike.

use std::fmt::{self, Display, Write};

use cranelift_entity::SecondaryMap;

use crate::*;

/// The names that the text form gives to a function's values and blocks.
pub struct Names<'a> {
    function: &'a Function,
    values: SecondaryMap<Value, Option<u32>>,
    blocks: SecondaryMap<Block, Option<u32>>,
    /// Only slots that are used have a name.
    slots: SecondaryMap<Slot, Option<u32>>,
}

impl<'a> Names<'a> {
    pub fn new(function: &'a Function) -> Names<'a> {
        let mut names =
            Names { function, values: SecondaryMap::new(), blocks: SecondaryMap::new(), slots: SecondaryMap::new() };
        (0..).zip(&function.layout).for_each(|(number, &block)| names.blocks[block] = Some(number));
        let values = function.layout.iter().flat_map(|&block| function.values_of(block));
        (0..).zip(values).for_each(|(number, value)| names.values[value] = Some(number));
        for inst in function.all_insts() {
            if let Op::SlotAddr(slot) = function[inst].op {
                names.slots[slot] = Some(0);
            }
        }
        (0..).zip(names.slots.values_mut().flatten()).for_each(|(number, name)| *name = number);
        names
    }

    /// Names that stay the same from one pass to the next, so that a diff shows only what changed.
    pub fn lasting(function: &'a Function) -> Names<'a> {
        let mut names = Names::new(function);
        names.values.iter_mut().for_each(|(value, name)| *name = name.and(Some(value.as_u32())));
        names.blocks.iter_mut().for_each(|(block, name)| *name = name.and(Some(block.as_u32())));
        names.slots.iter_mut().for_each(|(slot, name)| *name = name.and(Some(slot.as_u32())));
        names
    }

    /// The line that opens a block.
    pub fn label(&self, block: Block) -> String {
        let (data, mut label) = (&self.function[block], self.block(block));
        if block != self.function.entry() && !data.params.is_empty() {
            label += &format!("({})", self.bindings(&data.params));
        }
        match data.unroll {
            Unroll::Auto => label + ":",
            Unroll::Full => label + " unroll:",
            Unroll::Count(count) => format!("{label} unroll({count}):"),
        }
    }

    pub fn value(&self, value: Value) -> String {
        let ty = self.function.ty(value);
        match (self.function.def(value), self.values[value]) {
            (_, Some(number)) => format!("%{number}"),
            (ValueDef::Const(bits), _) => format!("{ty} {}", literal(ty, bits)),
            (ValueDef::Undef, _) => format!("{ty} undef"),
            _ => format!("%stray.{value}"),
        }
    }

    pub fn block(&self, block: Block) -> String {
        self.blocks[block].map_or_else(|| format!("^stray.{block}"), |number| format!("^b{number}"))
    }

    fn values(&self, values: &[Value]) -> Vec<String> {
        values.iter().map(|&value| self.value(value)).collect()
    }

    fn bindings(&self, values: &[Value]) -> String {
        let binding = |&value: &Value| format!("{}: {}", self.value(value), self.function.ty(value));
        values.iter().map(binding).collect::<Vec<_>>().join(", ")
    }

    fn edge(&self, edge: &Edge) -> String {
        let block = self.block(edge.block);
        if edge.args.is_empty() { block } else { format!("{block}({})", self.values(&edge.args).join(", ")) }
    }

    /// One instruction, as its line of text has it.
    pub fn inst(&self, module: &Module, inst: &InstData) -> String {
        let mut operands = match inst.op {
            Op::SlotAddr(slot) => vec![format!("${}", self.slots[slot].unwrap_or_default())],
            Op::Asm(id) => {
                let asm = &self.function.asms[id];
                let kinds = asm.operands.iter().map(|operand| match operand {
                    AsmOperand::In => "in",
                    AsmOperand::Out => "out",
                    AsmOperand::InOut => "inout",
                });
                let word = if asm.volatile { "volatile" } else { "plain" };
                vec![quoted(asm.template.as_bytes()), format!("{word}({})", kinds.collect::<Vec<_>>().join(", "))]
            }
            op => op.symbol().map(|named| symbol(module.name_of(named))).into_iter().collect(),
        };
        operands.extend(self.values(&inst.args));
        let text = statement(&format!("{}{}", inst.op, inst.flags), &operands);
        if inst.results.is_empty() { text } else { format!("{} = {text}", self.bindings(&inst.results)) }
    }

    pub fn terminator(&self, terminator: &Terminator) -> String {
        let word = match terminator {
            Terminator::Jump(_) => "jump",
            Terminator::Branch(..) => "branch",
            Terminator::Return(_) => "return",
            Terminator::Exit => "exit",
            Terminator::Trap => "trap",
            Terminator::Unreachable => "unreachable",
        };
        let mut operands = self.values(terminator.operands());
        operands.extend(terminator.edges().iter().map(|edge| self.edge(edge)));
        statement(word, &operands)
    }
}

fn statement(word: &str, operands: &[String]) -> String {
    if operands.is_empty() { word.to_owned() } else { format!("{word} {}", operands.join(", ")) }
}

fn literal(ty: Type, bits: u64) -> String {
    match ty {
        Type::I1 => bits.to_string(),
        Type::F32 if f32::from_bits(bits as u32).is_finite() => format!("{:?}", f32::from_bits(bits as u32)),
        Type::F64 if f64::from_bits(bits).is_finite() => format!("{:?}", f64::from_bits(bits)),
        _ if ty.is_int() && ty.signed(bits).unsigned_abs() < 1 << 16 => ty.signed(bits).to_string(),
        _ => format!("{bits:#x}"),
    }
}

fn quoted(bytes: &[u8]) -> String {
    let escape = |&byte: &u8| match byte {
        b' '..=b'~' if byte != b'"' && byte != b'\\' => char::from(byte).to_string(),
        _ => format!("\\{byte:02x}"),
    };
    format!("\"{}\"", bytes.iter().map(escape).collect::<String>())
}

fn symbol(name: &str) -> String {
    let plain = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.$".contains(&byte));
    if plain { format!("@{name}") } else { format!("@{}", quoted(name.as_bytes())) }
}

/// Adds a comment to the line of a block's label, instruction or terminator.
pub trait Annotator {
    fn label(&self, names: &Names, block: Block) -> Option<String>;
    fn inst(&self, names: &Names, inst: Inst) -> Option<String>;
    fn terminator(&self, names: &Names, block: Block) -> Option<String>;
}

/// Prints a module through [`Display`]. `Module`'s own `Display` leaves out source positions.
#[derive(Clone, Copy)]
pub struct Printer<'a> {
    module: &'a Module,
    locations: bool,
    lasting_names: bool,
}

impl<'a> Printer<'a> {
    pub fn new(module: &'a Module) -> Printer<'a> {
        Printer { module, locations: false, lasting_names: false }
    }

    /// See [`Names::lasting`].
    pub fn with_lasting_names(self) -> Printer<'a> {
        Printer { lasting_names: true, ..self }
    }

    pub fn with_locations(self) -> Printer<'a> {
        Printer { locations: true, ..self }
    }

    /// One function, which need not be in the module's table.
    pub fn function(&self, function: &Function) -> String {
        self.annotated(function, None)
    }

    pub(crate) fn annotated(&self, function: &Function, annotator: Option<&dyn Annotator>) -> String {
        let names = if self.lasting_names { Names::lasting(function) } else { Names::new(function) };
        let mut out = String::new();
        let mut line = |text: String, loc: Loc, comment: Option<String>| {
            let text = self.located(text, loc);
            let _ = match comment {
                Some(comment) => writeln!(out, "{text:<63} ; {comment}"),
                None => writeln!(out, "{text}"),
            };
        };
        line(header(function), function.loc, None);
        for (slot, data) in &function.slots {
            let Some(number) = names.slots[slot] else { continue };
            let mut text = format!("    slot ${number}, size({}), align({})", data.size, data.align);
            if !data.name.is_empty() {
                text += &format!(", name({})", quoted(data.name.as_bytes()));
            }
            line(text + if data.is_carry { ", carry" } else { "" }, Loc::NONE, None);
        }
        for &block in &function.layout {
            let data = &function[block];
            line(names.label(block), Loc::NONE, annotator.and_then(|annotator| annotator.label(&names, block)));
            for &inst in &data.insts {
                let comment = annotator.and_then(|annotator| annotator.inst(&names, inst));
                line(format!("    {}", names.inst(self.module, &function[inst])), function[inst].loc, comment);
            }
            let comment = annotator.and_then(|annotator| annotator.terminator(&names, block));
            line(format!("    {}", names.terminator(&data.terminator)), data.loc, comment);
        }
        if function.is_defined() {
            out += "}\n";
        }
        out
    }

    fn located(&self, text: String, loc: Loc) -> String {
        if self.locations && !loc.is_none() {
            format!("{text} !{}:{}:{}", loc.file, loc.line, loc.column)
        } else {
            text
        }
    }

    fn global(&self, global: &Global) -> String {
        let mut parts = vec![symbol(&global.name), global.space.to_string(), global.linkage.to_string()];
        parts.push(format!("size({}), align({})", global.size, global.align));
        let switches = [(!global.defined, "undefined"), (global.read_only, "read_only"), (global.managed, "managed")];
        parts.extend(switches.iter().filter(|(on, _)| *on).map(|(_, word)| (*word).to_owned()));
        if !global.data.is_empty() {
            parts.push(format!("data({})", quoted(&global.data)));
        }
        for Relocation { offset, target, addend } in &global.relocations {
            parts.push(format!("address({offset}, {}, {addend})", symbol(self.module.name_of(*target))));
        }
        self.located(statement("variable", &parts), global.loc)
    }
}

fn header(function: &Function) -> String {
    let param = |(index, param): (usize, &Param)| {
        let kind = match param.kind {
            ParamKind::Scalar => String::new(),
            ParamKind::Pointer { restrict } => if restrict { " restrict" } else { " pointer" }.to_owned(),
            ParamKind::Bytes { size, align } => format!(" bytes({size}, {align})"),
        };
        format!("%{index}: {}{kind}", param.ty)
    };
    let params: Vec<_> = function.params.iter().enumerate().map(param).collect();
    let word = if function.is_kernel { "kernel" } else { "function" };
    let mut text = format!("{word} {}({})", symbol(&function.name), params.join(", "));
    if !function.returns.is_empty() {
        text += &format!(" -> ({})", function.returns.iter().map(|ty| ty.name()).collect::<Vec<_>>().join(", "));
    }

    let mut attributes = vec![function.linkage.to_string()];
    match function.inline {
        Inline::Auto => {}
        Inline::Always => attributes.push("always_inline".to_owned()),
        Inline::Never => attributes.push("never_inline".to_owned()),
    }
    let LaunchBounds { max_threads, required_threads, min_blocks, max_registers } = function.bounds;
    for (name, bound) in [("max_threads", max_threads), ("min_blocks", min_blocks), ("max_registers", max_registers)] {
        attributes.extend(bound.map(|bound| format!("{name}({bound})")));
    }
    attributes.extend(required_threads.map(|[x, y, z]| format!("required_threads({x}, {y}, {z})")));
    statement(&text, &attributes) + if function.is_defined() { " {" } else { "" }
}

impl Display for Printer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "warpc-ir {}", super::VERSION)?;
        if self.locations {
            self.module.files.iter().try_for_each(|file| writeln!(f, "file {}", quoted(file.as_bytes())))?;
        }
        if !self.module.globals.is_empty() {
            writeln!(f)?;
        }
        self.module.globals.values().try_for_each(|global| writeln!(f, "{}", self.global(global)))?;
        self.module.functions.values().try_for_each(|function| write!(f, "\n{}", self.function(function)))
    }
}

impl Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Printer::new(self).fmt(f)
    }
}
