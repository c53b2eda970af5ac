//! Gives the words of parsed IR text their meanings.

use std::ops::Range;

use lalrpop_util::ParseError;
use logos::Logos;
use rustc_hash::FxHashMap;

use super::grammar::LinesParser;
use super::lexer::Token;
use super::syntax::{Binding, Line, LineKind, Operand};
use crate::*;

/// Parses and verifies a module. Unless the text lists source files, positions point into the text itself.
pub fn parse(file: &str, text: &str) -> Result<Module, Diagnostic> {
    let error = |span, message| Diagnostic::error(message).with_label(Label::of_span(file, text, span));
    let lines = parse_lines(text).map_err(|(span, message)| error(span, message))?;
    let line_starts = LineStarts::of(text);
    let mut reader = Reader { module: Module::default(), symbols: FxHashMap::default(), line_starts, span: 0..0 };
    reader.read(&lines).map_err(|message| error(reader.span.clone(), message))?;
    if reader.module.files.is_empty() {
        reader.module.files.push(file.to_owned());
    }
    verify(&reader.module)?;
    Ok(reader.module)
}

fn parse_lines(text: &str) -> Result<Vec<Line<'_>>, (Range<usize>, String)> {
    const MAX_NESTING: i32 = 8;
    let mut depth = 0;
    let tokens = Token::lexer(text).spanned().map(|(token, span)| {
        depth += i32::from(token == Ok(Token::OpenParen)) - i32::from(token == Ok(Token::CloseParen));
        match token {
            _ if depth > MAX_NESTING => Err((span, format!("brackets nest deeper than the limit of {MAX_NESTING}"))),
            Ok(token) => Ok((span.start, token, span.end)),
            Err(_) => Err((span.clone(), format!("unexpected {:?}", &text[span]))),
        }
    });
    let last = Ok((text.len(), Token::Newline, text.len()));
    LinesParser::new().parse(tokens.chain([last])).map_err(|error| match error {
        ParseError::User { error } => error,
        ParseError::UnrecognizedToken { token: (start, _, end), expected } => {
            (start..end, format!("expected {}", expected.join(" or ")))
        }
        _ => (text.len()..text.len(), "unexpected end of the text".to_owned()),
    })
}

type Result<T, E = String> = std::result::Result<T, E>;

struct Reader {
    module: Module,
    symbols: FxHashMap<String, Symbol>,
    line_starts: LineStarts,
    /// The line being read.
    span: Range<usize>,
}

/// The names within one function.
#[derive(Default)]
struct Scope<'a> {
    values: FxHashMap<&'a str, Value>,
    blocks: FxHashMap<&'a str, Block>,
    slots: FxHashMap<&'a str, Slot>,
}

fn number<T: TryFrom<i128>>(text: &str) -> Result<T> {
    let value = match text.strip_prefix("0x") {
        Some(digits) => i128::from_str_radix(digits, 16),
        None => text.parse(),
    };
    value.ok().and_then(|value| value.try_into().ok()).ok_or_else(|| format!("`{text}` is not a number that fits here"))
}

fn numbers<T: TryFrom<i128>, const N: usize>(operands: &[Operand]) -> Result<[T; N]> {
    let read = |operand: &Operand| match operand {
        Operand::Number(text) => number(text),
        _ => Err("expected a number".to_owned()),
    };
    let all: Vec<T> = operands.iter().map(read).collect::<Result<_>>()?;
    all.try_into().map_err(|_| format!("expected {N} number(s)"))
}

fn one_number<T: TryFrom<i128>>(operands: &[Operand]) -> Result<T> {
    numbers(operands).map(|[only]| only)
}

fn bytes(text: &str) -> Result<Vec<u8>> {
    let mut pieces = text.split('\\');
    let mut out = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        let code = piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
        out.push(code.ok_or("a backslash must be followed by two hexadecimal digits")?);
        out.extend(&piece.as_bytes()[2..]);
    }
    Ok(out)
}

fn string(text: &str) -> Result<String> {
    Ok(String::from_utf8_lossy(&bytes(text)?).into_owned())
}

fn type_named(name: &str) -> Result<Type> {
    Type::from_name(name).ok_or_else(|| format!("unknown type `{name}`"))
}

fn attribute<'a, 'b>(operand: &'b Operand<'a>) -> Result<(&'a str, &'b [Operand<'a>])> {
    match operand {
        Operand::Attribute(name, args) => Ok((name, args)),
        _ => Err("expected an attribute".to_owned()),
    }
}

fn unknown_attribute(name: &str) -> String {
    format!("unknown or malformed attribute `{name}`")
}

impl Reader {
    fn loc(&self, line: &Line) -> Result<Loc> {
        if let Some([file, line, column]) = line.loc {
            return Ok(Loc { file: number(file)?, line: number(line)?, column: number(column)? });
        }
        if !self.module.files.is_empty() {
            return Ok(Loc::NONE);
        }
        Ok(self.line_starts.locate(line.span.start))
    }

    fn symbol(&self, name: &str) -> Result<Symbol> {
        self.symbols.get(&string(name)?).copied().ok_or_else(|| format!("`@{name}` is not declared"))
    }

    fn read(&mut self, lines: &[Line]) -> Result<()> {
        let Some(LineKind::Statement { word: "warpc-ir", operands, .. }) = lines.first().map(|line| &line.kind) else {
            return Err(format!("IR text must start with `warpc-ir {}`", super::VERSION));
        };
        self.span = lines[0].span.clone();
        let version: u64 = one_number(operands)?;
        if !(1..=super::VERSION).contains(&version) {
            return Err(format!("this is IR version {version}, but this warpc reads up to {}", super::VERSION));
        }

        // Symbols may be used before their line, so all are declared first.
        for line in lines {
            self.span = line.span.clone();
            self.declare(line)?;
        }
        let mut rest = &lines[1..];
        while let Some((line, after)) = rest.split_first() {
            self.span = line.span.clone();
            rest = after;
            match &line.kind {
                LineKind::Function { has_body: false, .. } | LineKind::Statement { word: "file", .. } => {}
                LineKind::Statement { word: "variable", operands, .. } => self.define_global(operands)?,
                LineKind::Function { name, params, .. } => {
                    let end = rest.iter().position(|line| matches!(line.kind, LineKind::End)).ok_or("missing `}`")?;
                    if let Symbol::Function(id) = self.symbol(name)? {
                        let mut function = self.module.functions[id].declaration();
                        self.define_function(&mut function, params, &rest[..end])?;
                        self.module.functions[id] = function;
                    }
                    rest = &rest[end + 1..];
                }
                _ => return Err("expected a variable, function or kernel".to_owned()),
            }
        }
        Ok(())
    }

    fn declare(&mut self, line: &Line) -> Result<()> {
        let symbol = match &line.kind {
            LineKind::Statement { word: "file", operands, .. } => {
                let [Operand::Text(name)] = operands[..] else { return Err("expected a quoted name".to_owned()) };
                self.module.files.push(string(name)?);
                return Ok(());
            }
            LineKind::Statement { word: "variable", operands, .. } => {
                let [Operand::Symbol(name), ..] = operands[..] else { return Err("expected a name".to_owned()) };
                let global = Global { loc: self.loc(line)?, ..Global::new(string(name)?, Space::Global, 0, 1) };
                Symbol::Global(self.module.globals.push(global))
            }
            LineKind::Function { word, name, params, returns, attributes, .. } => {
                let params = params.iter().map(param).collect::<Result<_>>()?;
                let returns = returns.iter().map(|name| type_named(name)).collect::<Result<_>>()?;
                let mut function = Function::new(string(name)?, params, returns);
                function.loc = self.loc(line)?;
                function.is_kernel = match *word {
                    "kernel" => true,
                    "function" => false,
                    _ => return Err("expected `kernel` or `function`".to_owned()),
                };
                attributes.iter().try_for_each(|operand| function_attribute(&mut function, operand))?;
                Symbol::Function(self.module.functions.push(function))
            }
            _ => return Ok(()),
        };
        let name = self.module.name_of(symbol);
        match self.symbols.insert(name.to_owned(), symbol) {
            Some(_) => Err(format!("`@{name}` is declared twice")),
            None => Ok(()),
        }
    }

    fn define_global(&mut self, operands: &[Operand]) -> Result<()> {
        let [Operand::Symbol(name), attributes @ ..] = operands else { return Ok(()) };
        let Symbol::Global(id) = self.symbol(name)? else { return Ok(()) };
        let mut global = self.module.globals[id].clone();
        for operand in attributes {
            match attribute(operand)? {
                ("size", args) => global.size = one_number(args)?,
                ("align", args) => global.align = one_number(args)?,
                ("undefined", []) => global.defined = false,
                ("read_only", []) => global.read_only = true,
                ("managed", []) => global.managed = true,
                ("data", [Operand::Text(text)]) => global.data = bytes(text)?,
                ("address", [Operand::Number(offset), Operand::Symbol(target), Operand::Number(addend)]) => {
                    let (offset, target, addend) = (number(offset)?, self.symbol(target)?, number(addend)?);
                    global.relocations.push(Relocation { offset, target, addend });
                }
                (name, _) => match (Space::from_name(name), Linkage::from_name(name)) {
                    (Some(space), _) => global.space = space,
                    (_, Some(linkage)) => global.linkage = linkage,
                    _ => return Err(unknown_attribute(name)),
                },
            }
        }
        self.module.globals[id] = global;
        Ok(())
    }

    fn define_function<'a>(
        &mut self,
        function: &mut Function,
        params: &[Binding<'a>],
        body: &[Line<'a>],
    ) -> Result<()> {
        // Definitions first, since a value may be used on a line above its own.
        let mut scope = Scope::default();
        for line in body {
            self.span = line.span.clone();
            self.define_names(function, &mut scope, params, line)?;
        }
        let mut blocks = function.layout.clone().into_iter();
        let mut insts = function.insts.keys().collect::<Vec<_>>().into_iter();
        let mut current = None;
        for line in body {
            self.span = line.span.clone();
            match (&line.kind, current) {
                (LineKind::Label { .. }, None) => current = blocks.next(),
                (LineKind::Label { .. }, Some(_)) => return Err("the block above has no terminator".to_owned()),
                (LineKind::Statement { word: "slot", .. }, _) => {}
                (LineKind::Statement { word, operands, .. }, Some(block)) if is_terminator(word) => {
                    function[block].terminator = scope.terminator(function, word, operands)?;
                    function[block].loc = self.loc(line)?;
                    current = None;
                }
                (LineKind::Statement { word, operands, .. }, Some(block)) => {
                    let Some(inst) = insts.next() else { continue };
                    let (op, flags, operands) = self.operation(function, &scope, word, operands)?;
                    let args = scope.values(function, operands)?;
                    let data = &mut function[inst];
                    (data.op, data.flags, data.args) = (op, flags, args);
                    function[block].insts.push(inst);
                }
                _ => return Err("expected a block label".to_owned()),
            }
        }
        if current.is_some() || !function.is_defined() {
            return Err("a function must end with a terminator".to_owned());
        }
        function.remove_unreachable_blocks();
        Ok(())
    }

    fn define_names<'a>(
        &self,
        function: &mut Function,
        scope: &mut Scope<'a>,
        function_params: &[Binding<'a>],
        line: &Line<'a>,
    ) -> Result<()> {
        match &line.kind {
            LineKind::Label { name, params, attributes } => {
                let block = function.new_block();
                let inherited = if function.is_defined() { &[] } else { function_params };
                function.layout.push(block);
                define(&mut scope.blocks, name, block)?;
                for param in inherited.iter().chain(params) {
                    define(&mut scope.values, param.name, function.add_block_param(block, type_named(param.ty)?))?;
                }
                for operand in attributes {
                    function[block].unroll = match attribute(operand)? {
                        ("unroll", []) => Unroll::Full,
                        ("unroll", args) => Unroll::Count(one_number(args)?),
                        (name, _) => return Err(unknown_attribute(name)),
                    };
                }
            }
            LineKind::Statement { word: "slot", operands, .. } => {
                let [Operand::Slot(name), attributes @ ..] = &operands[..] else {
                    return Err("expected a name such as `$0`".to_owned());
                };
                let slot = function.new_slot(0, 1, "");
                define(&mut scope.slots, name, slot)?;
                for operand in attributes {
                    match attribute(operand)? {
                        ("size", args) => function[slot].size = one_number::<u32>(args)?.into(),
                        ("align", args) => function[slot].align = one_number::<u16>(args)?.into(),
                        ("name", [Operand::Text(text)]) => function[slot].name = string(text)?,
                        ("carry", []) => function[slot].is_carry = true,
                        (name, _) => return Err(unknown_attribute(name)),
                    }
                }
            }
            LineKind::Statement { results, word, .. } if !is_terminator(word) => {
                let types: Vec<Type> = results.iter().map(|result| type_named(result.ty)).collect::<Result<_>>()?;
                // The real operation and its operands follow once every name is known.
                let inst = function.new_inst(Op::Add, &[], &types, self.loc(line)?);
                for (result, &value) in results.iter().zip(&function[inst].results) {
                    define(&mut scope.values, result.name, value)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Reads an operation with whatever it names, and gives the operands that remain.
    fn operation<'a, 'b>(
        &self,
        function: &mut Function,
        scope: &Scope,
        mut word: &str,
        operands: &'b [Operand<'a>],
    ) -> Result<(Op, Flags, &'b [Operand<'a>])> {
        let mut flags = Flags::NONE;
        for (flag, name) in Flags::NAMES.into_iter().rev() {
            if let Some(rest) = word.strip_suffix(name).and_then(|rest| rest.strip_suffix('.')) {
                (word, flags) = (rest, flags | flag);
            }
        }
        let (op, rest) = match (word, operands) {
            (_, [Operand::Symbol(name), rest @ ..]) => match (word, self.symbol(name)?) {
                ("call", Symbol::Function(id)) => (Op::Call(id), rest),
                ("func_addr", Symbol::Function(id)) => (Op::FuncAddr(id), rest),
                ("global_addr", Symbol::Global(id)) => (Op::GlobalAddr(id), rest),
                _ => return Err(format!("`{word}` cannot take `@{name}`")),
            },
            ("slot_addr", [Operand::Slot(name), rest @ ..]) => (Op::SlotAddr(lookup(&scope.slots, name)?), rest),
            ("asm", [Operand::Text(template), Operand::Attribute(kind, operands), rest @ ..]) => {
                let direction = |operand| match attribute(operand)? {
                    ("in", []) => Ok(AsmOperand::In),
                    ("out", []) => Ok(AsmOperand::Out),
                    ("inout", []) => Ok(AsmOperand::InOut),
                    (name, _) => Err(unknown_attribute(name)),
                };
                let operands = operands.iter().map(direction).collect::<Result<_>>()?;
                let asm = InlineAsm { template: string(template)?, operands, volatile: *kind == "volatile" };
                (Op::Asm(function.asms.push(asm)), rest)
            }
            _ => (word.parse()?, operands),
        };
        Ok((op, flags, rest))
    }
}

fn is_terminator(word: &str) -> bool {
    matches!(word, "jump" | "branch" | "return" | "exit" | "trap" | "unreachable")
}

fn define<'a, T>(names: &mut FxHashMap<&'a str, T>, name: &'a str, entity: T) -> Result<()> {
    names.insert(name, entity).map_or(Ok(()), |_| Err(format!("`{name}` is defined twice")))
}

fn lookup<T: Copy>(names: &FxHashMap<&str, T>, name: &str) -> Result<T> {
    names.get(name).copied().ok_or_else(|| format!("`{name}` is not defined"))
}

fn param(binding: &Binding) -> Result<Param> {
    let kind = match binding.attribute.as_ref().map(attribute).transpose()? {
        None => ParamKind::Scalar,
        Some(("pointer", [])) => ParamKind::Pointer { restrict: false },
        Some(("restrict", [])) => ParamKind::Pointer { restrict: true },
        Some(("bytes", args)) => numbers(args).map(|[size, align]| ParamKind::Bytes { size, align })?,
        Some((name, _)) => return Err(unknown_attribute(name)),
    };
    Ok(Param { ty: type_named(binding.ty)?, kind })
}

fn function_attribute(function: &mut Function, operand: &Operand) -> Result<()> {
    match attribute(operand)? {
        ("always_inline", []) => function.inline = Inline::Always,
        ("never_inline", []) => function.inline = Inline::Never,
        ("max_threads", args) => function.bounds.max_threads = Some(one_number(args)?),
        ("min_blocks", args) => function.bounds.min_blocks = Some(one_number(args)?),
        ("max_registers", args) => function.bounds.max_registers = Some(one_number(args)?),
        ("required_threads", args) => function.bounds.required_threads = Some(numbers(args)?),
        (name, _) => function.linkage = Linkage::from_name(name).ok_or_else(|| unknown_attribute(name))?,
    }
    Ok(())
}

fn literal(function: &mut Function, ty: Type, text: &str) -> Result<Value> {
    let malformed = || format!("`{text}` is not a value of type {ty}");
    let bits = match ty {
        _ if text == "undef" => return Ok(function.undef(ty)),
        Type::F32 if !text.starts_with("0x") => text.parse::<f32>().map_err(|_| malformed())?.to_bits().into(),
        Type::F64 if !text.starts_with("0x") => text.parse::<f64>().map_err(|_| malformed())?.to_bits(),
        _ if ty.is_float() && !text.starts_with("0x") => return Err(malformed()),
        _ => match number::<i128>(text)? {
            value if (-i128::from(ty.sign_bit())..=i128::from(ty.mask())).contains(&value) => value as u64,
            _ => return Err(malformed()),
        },
    };
    Ok(function.constant(ty, bits))
}

impl Scope<'_> {
    fn value(&self, function: &mut Function, operand: &Operand) -> Result<Value> {
        match operand {
            Operand::Value(name) => lookup(&self.values, name),
            Operand::Literal(ty, text) => literal(function, type_named(ty)?, text),
            _ => Err("expected a value, or a constant with its type, such as `i32 1`".to_owned()),
        }
    }

    fn values(&self, function: &mut Function, operands: &[Operand]) -> Result<Values> {
        operands.iter().map(|operand| self.value(function, operand)).collect()
    }

    fn edge(&self, function: &mut Function, operand: &Operand) -> Result<Edge> {
        let Operand::Edge(name, args) = operand else { return Err("expected a block".to_owned()) };
        Ok(Edge { block: lookup(&self.blocks, name)?, args: self.values(function, args)? })
    }

    fn terminator(&self, function: &mut Function, word: &str, operands: &[Operand]) -> Result<Terminator> {
        Ok(match (word, operands) {
            ("jump", [to]) => Terminator::Jump(self.edge(function, to)?),
            ("branch", [condition, if_true, if_false]) => Terminator::Branch(
                self.value(function, condition)?,
                [self.edge(function, if_true)?, self.edge(function, if_false)?],
            ),
            ("return", values) => Terminator::Return(self.values(function, values)?),
            ("exit", []) => Terminator::Exit,
            ("trap", []) => Terminator::Trap,
            ("unreachable", []) => Terminator::Unreachable,
            _ => return Err(format!("`{word}` has the wrong number of operands")),
        })
    }
}
