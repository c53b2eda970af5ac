//! Prints syntax as an indented tree, for `--emit=ast`. Bodies are parsed as they are met.

use bumpalo::Bump;

use super::ast::*;
use super::{Oracle, Parser};
use crate::error::{Error, Result};
use crate::stack::Guard;
use crate::text::outline::{Entry, outline};
use crate::text::token::spell;

/// Lines deeper than this are not indented further, so that the output stays linear in size.
const MAX_INDENT: usize = 100;

pub fn print<'a>(
    arena: &'a Bump,
    guard: Guard<'a>,
    oracle: &mut dyn Oracle<'a>,
    declaration: &Declaration<'a>,
) -> Result<String> {
    let mut printer = Printer { arena, guard, oracle, text: String::new(), depth: 0, error: None };
    printer.declaration(declaration);
    printer.error.map_or(Ok(printer.text), Err)
}

struct Printer<'a, 'o> {
    arena: &'a Bump,
    guard: Guard<'a>,
    oracle: &'o mut dyn Oracle<'a>,
    text: String,
    depth: usize,
    error: Option<Error>,
}

fn joined<T>(items: &[T], show: impl Fn(&T) -> String) -> String {
    items.iter().map(show).collect::<Vec<_>>().join(", ")
}

fn name_text(name: &Name<'_>) -> String {
    let part = |part: &NamePart<'_>| match (part.arguments, part.conversion) {
        (Some(arguments), _) => format!("{}<{}>", part.text, joined(arguments, argument_text)),
        (_, Some(target)) => format!("operator {}", type_text(target)),
        _ => part.text.to_owned(),
    };
    let root = match name.root {
        Root::Relative => None,
        Root::Global => Some(String::new()),
        Root::Decltype(ty) => Some(type_text(ty)),
    };
    root.into_iter().chain(name.qualifiers.iter().chain([&name.last]).map(part)).collect::<Vec<_>>().join("::")
}

fn argument_text(argument: &TemplateArgument<'_>) -> String {
    match argument {
        TemplateArgument::Type(ty) => type_text(ty),
        TemplateArgument::Expr(value) => inline_text(value, 0),
        TemplateArgument::Expansion(pattern) => format!("{}...", argument_text(pattern)),
    }
}

/// An expression inside a type, on one line.
fn inline_text(value: &Expr<'_>, depth: usize) -> String {
    match describe(value) {
        _ if depth > MAX_INDENT => "...".into(),
        (label, operands) if operands.is_empty() => label,
        (label, operands) => format!("({label} {})", joined(&operands, |operand| inline_text(operand, depth + 1))),
    }
}

/// Types read from left to right: `*[4]int` is a pointer to four integers.
fn type_text(mut ty: &TypeExpr<'_>) -> String {
    let mut text = String::new();
    loop {
        let words = [
            (ty.qualifiers.is_const, "const "),
            (ty.qualifiers.is_volatile, "volatile "),
            (ty.is_restrict, "restrict "),
        ];
        text.extend(words.into_iter().filter_map(|(is_there, word)| is_there.then_some(word)));
        let named =
            |key: &str, name: Option<&Name<'_>>| name.map_or(key.into(), |name| format!("{key} {}", name_text(name)));
        let (piece, inner) = match ty.kind {
            TypeExprKind::Fundamental(fundamental) => (fundamental.spelling().into(), None),
            TypeExprKind::Named(name) => (name_text(name), None),
            TypeExprKind::Auto => ("auto".into(), None),
            TypeExprKind::DecltypeAuto => ("decltype(auto)".into(), None),
            TypeExprKind::Decltype(operand) => (format!("decltype({})", inline_text(operand, 0)), None),
            TypeExprKind::Typeof(operand) => (format!("typeof({})", argument_text(operand)), None),
            TypeExprKind::Class(class) => (named(if class.is_union { "union" } else { "struct" }, class.name), None),
            TypeExprKind::Enum(definition) => (named("enum", definition.name), None),
            TypeExprKind::Pointer(inner) => ("*".into(), Some(inner)),
            TypeExprKind::MemberPointer(class, inner) => (format!("{}::*", name_text(class)), Some(inner)),
            TypeExprKind::Reference(inner, ReferenceKind::Lvalue) => ("&".into(), Some(inner)),
            TypeExprKind::Reference(inner, ReferenceKind::Rvalue) => ("&&".into(), Some(inner)),
            TypeExprKind::Array(inner, bound) => {
                (format!("[{}]", bound.map_or(String::new(), |bound| inline_text(bound, 0))), Some(inner))
            }
            TypeExprKind::Function(function) => {
                let parameter = |parameter: &Parameter<'_>| {
                    let name = parameter.name.map_or(String::new(), |name| format!("{name}: "));
                    format!("{name}{}{}", type_text(parameter.ty), if parameter.is_pack { "..." } else { "" })
                };
                let qualifier = if function.this_qualifiers.is_const { " const" } else { "" };
                (format!("({}){qualifier} -> ", joined(function.parameters, parameter)), Some(function.result))
            }
        };
        text += &piece;
        let Some(inner) = inner else { return text };
        ty = inner;
    }
}

fn initializer_values<'a>(initializer: Initializer<'a>) -> Vec<&'a Expr<'a>> {
    match initializer {
        Initializer::None => Vec::new(),
        Initializer::Equals(value) | Initializer::Braces(value) => vec![value],
        Initializer::Parentheses(values) => values.iter().collect(),
    }
}

/// An expression's label and operands.
fn describe<'a>(value: &Expr<'a>) -> (String, Vec<&'a Expr<'a>>) {
    match value.kind {
        ExprKind::Number(text) | ExprKind::Character(text) => (text.into(), vec![]),
        ExprKind::String(pieces) => (spell(pieces), vec![]),
        ExprKind::Bool(truth) => (truth.to_string(), vec![]),
        ExprKind::Null => ("nullptr".into(), vec![]),
        ExprKind::This => ("this".into(), vec![]),
        ExprKind::Name(name) => (name_text(name), vec![]),
        ExprKind::Parenthesized(inner) => describe(inner),
        ExprKind::Prefix(operator, operand) => (format!("prefix {operator}"), vec![operand]),
        ExprKind::Postfix(operator, operand) => (format!("postfix {operator}"), vec![operand]),
        ExprKind::Binary(operator, left, right) => (operator.into(), vec![left, right]),
        ExprKind::Conditional(condition, yes, no) => ("?:".into(), vec![condition, yes, no]),
        ExprKind::Call(callee, arguments) => ("call".into(), [callee].into_iter().chain(arguments).collect()),
        ExprKind::Member { object, is_arrow, name } => {
            (format!("{}{}", if is_arrow { "->" } else { "." }, name_text(name)), vec![object])
        }
        ExprKind::Cast(_, ty, operand) => (format!("cast {}", type_text(ty)), vec![operand]),
        ExprKind::Construct(ty, initializer) => {
            (format!("construct {}", type_text(ty)), initializer_values(*initializer))
        }
        ExprKind::Braces(elements) => ("braces".into(), elements.iter().collect()),
        ExprKind::Designated(field, value) => (format!("field {field}"), vec![value]),
        ExprKind::Sizeof(operand) => (format!("sizeof({})", argument_text(operand)), vec![]),
        ExprKind::Alignof(operand) => (format!("alignof({})", argument_text(operand)), vec![]),
        ExprKind::SizeofPack(name) => (format!("sizeof...({name})"), vec![]),
        ExprKind::Noexcept(operand) => ("noexcept".into(), vec![operand]),
        ExprKind::Trait(name, arguments) => (format!("{name}({})", joined(arguments, argument_text)), vec![]),
        ExprKind::Satisfies(constraint) => ("satisfies".into(), vec![constraint]),
        ExprKind::Requires(..) => ("requires".into(), vec![]),
        ExprKind::Expansion(pattern) => ("expand".into(), vec![pattern]),
        ExprKind::Fold { operator, left, right } => {
            (format!("fold {operator}"), left.into_iter().chain(right).collect())
        }
        ExprKind::Lambda(lambda) => {
            let capture =
                |capture: &Capture<'_>| format!("{}{}", if capture.by_reference { "&" } else { "" }, capture.name);
            let captures =
                lambda.default_capture.map(String::from).into_iter().chain(lambda.captures.iter().map(capture));
            (format!("lambda [{}]", Vec::from_iter(captures).join(", ")), vec![])
        }
        ExprKind::New(new) => (
            format!("new {}", type_text(new.ty)),
            new.placement.iter().chain(initializer_values(new.initializer)).collect(),
        ),
        ExprKind::Delete { pointer, .. } => ("delete".into(), vec![pointer]),
        ExprKind::Statements(_) => ("statements".into(), vec![]),
        ExprKind::Refused(reason) => (format!("refused: {reason}"), vec![]),
    }
}

impl<'a> Printer<'a, '_> {
    fn node(&mut self, label: impl AsRef<str>, children: impl FnOnce(&mut Self)) {
        self.text.extend(std::iter::repeat_n("  ", self.depth.min(MAX_INDENT)));
        self.text.extend([label.as_ref(), "\n"]);
        self.depth += 1;
        match self.guard.check(Default::default()) {
            Ok(()) => children(self),
            Err(error) => self.error = Some(error),
        }
        self.depth -= 1;
    }

    fn leaf(&mut self, label: impl AsRef<str>) {
        self.node(label, |_| {});
    }

    fn parse<T>(
        &mut self,
        tokens: Tokens<'a>,
        class: Option<&'a str>,
        parse: impl FnOnce(&mut Parser<'a, '_>) -> Result<T>,
    ) -> Option<T> {
        let mut parser = Parser::new(self.arena, self.oracle, tokens, class);
        let parsed = parse(&mut parser);
        match parser.unless_skipped(parsed) {
            Ok(parsed) => Some(parsed),
            Err(error) => {
                self.error.get_or_insert(error);
                None
            }
        }
    }

    fn declaration(&mut self, declaration: &Declaration<'a>) {
        if let Some((header, rest)) = declaration.templates.split_first() {
            let label = format!("template <{}>", joined(header, |parameter| parameter.name.unwrap_or("_").into()));
            return self.node(label, |printer| printer.declaration(&Declaration { templates: rest, ..*declaration }));
        }
        match declaration.kind {
            DeclarationKind::Simple { base, declarators } => {
                self.type_definition(base);
                declarators.iter().for_each(|declarator| self.declarator(declarator));
            }
            DeclarationKind::Bindings { names, object } => {
                self.node(format!("bindings [{}]", names.join(", ")), |printer| {
                    printer.values(initializer_values(object.initializer))
                });
            }
            DeclarationKind::Alias { name, ty } => self.leaf(format!("alias {name}: {}", type_text(ty))),
            DeclarationKind::Using { names, .. } => self.leaf(format!("using {}", joined(names, name_text))),
            DeclarationKind::UsingDirective(name) => self.leaf(format!("using namespace {}", name_text(name))),
            DeclarationKind::NamespaceAlias { name, target } => {
                self.leaf(format!("namespace {name} = {}", name_text(target)))
            }
            DeclarationKind::StaticAssert { condition, message } => {
                self.node("static_assert", |printer| printer.values([condition].into_iter().chain(message)))
            }
        }
    }

    fn type_definition(&mut self, ty: &TypeExpr<'a>) {
        match ty.kind {
            TypeExprKind::Class(class @ Class { body: Some(body), .. }) => self.node(type_text(ty), |printer| {
                class.bases.iter().for_each(|base| printer.leaf(format!("base {}", type_text(base.ty))));
                let name = Some(class.name.map_or("", |name| name.last.text));
                for entry in outline(body, name) {
                    let Entry::Declaration(found) = entry else { continue };
                    if let Some(member) = printer.parse(found.tokens, name, |parser| parser.member_declaration()) {
                        printer.declaration(&member);
                    }
                }
            }),
            TypeExprKind::Enum(Enum { enumerators: Some(enumerators), .. }) => self.node(type_text(ty), |printer| {
                enumerators.iter().for_each(|each| printer.node(each.name, |printer| printer.values(each.value)));
            }),
            _ => {}
        }
    }

    fn declarator(&mut self, declarator: &Declarator<'a>) {
        let kind = if declarator.function_type().is_some() { "function" } else { "variable" };
        let words: String = declarator.specifiers.words().flat_map(|word| [word, " "]).collect();
        self.node(format!("{words}{kind} {}: {}", name_text(&declarator.name), type_text(declarator.ty)), |printer| {
            printer.values(initializer_values(declarator.initializer));
            let Body::Unparsed(tokens) = declarator.body else { return };
            let Some(body) = printer.parse(tokens, None, |parser| parser.function_body()) else { return };
            for each in body.initializers {
                printer.node(format!("initialize {}", name_text(each.name)), |printer| {
                    printer.values(initializer_values(each.initializer))
                });
            }
            body.block.iter().for_each(|statement| printer.statement(statement));
        });
    }

    fn values(&mut self, values: impl IntoIterator<Item = &'a Expr<'a>>) {
        for value in values {
            let (label, operands) = describe(value);
            self.node(label, |printer| match value.kind {
                ExprKind::Lambda(lambda) => printer.declarator(&lambda.call),
                ExprKind::Statements(statements) => {
                    statements.iter().for_each(|statement| printer.statement(statement))
                }
                _ => printer.values(operands),
            });
        }
    }

    fn condition(&mut self, condition: Condition<'a>) {
        match condition {
            Condition::Expr(value) => self.values([value]),
            Condition::Declaration(declarator) => self.declarator(declarator),
        }
    }

    fn statement(&mut self, statement: &Stmt<'a>) {
        match statement.kind {
            StmtKind::Expr(value) => self.values([value]),
            StmtKind::Declaration(declaration) => self.declaration(declaration),
            StmtKind::Block(statements) => {
                self.node("block", |printer| statements.iter().for_each(|each| printer.statement(each)))
            }
            StmtKind::If { is_constexpr, condition, then, otherwise } => {
                self.node(if is_constexpr { "if constexpr" } else { "if" }, |printer| {
                    printer.condition(condition);
                    [then].into_iter().chain(otherwise).for_each(|branch| printer.statement(branch));
                })
            }
            StmtKind::Switch(condition, body) => self.node("switch", |printer| {
                printer.condition(condition);
                printer.statement(body);
            }),
            StmtKind::Loop(each) => {
                let label = if matches!(each.kind, LoopKind::Do(_)) { "do" } else { "loop" };
                self.node(label, |printer| printer.loop_parts(each));
            }
            StmtKind::Case(first, last) => self.node("case", |printer| printer.values([first].into_iter().chain(last))),
            StmtKind::Default => self.leaf("default"),
            StmtKind::Label(name) => self.leaf(format!("label {name}")),
            StmtKind::Goto(name) => self.leaf(format!("goto {name}")),
            StmtKind::Break => self.leaf("break"),
            StmtKind::Continue => self.leaf("continue"),
            StmtKind::Return(value) => self.node("return", |printer| printer.values(value)),
            StmtKind::Asm(asm) => self.node("asm", |printer| {
                printer.values([asm.template]);
                for operand in asm.outputs.iter().chain(asm.inputs) {
                    printer.node(format!("\"{}\"", operand.constraint), |printer| printer.values([operand.value]));
                }
            }),
        }
    }

    fn loop_parts(&mut self, each: &Loop<'a>) {
        if let Some(count) = each.unroll {
            self.node("unroll", |printer| printer.values(count));
        }
        match each.kind {
            LoopKind::For { condition, step } => {
                if let Some(condition) = condition {
                    self.node("while", |printer| printer.condition(condition));
                }
                if let Some(step) = step {
                    self.node("step", |printer| printer.values([step]));
                }
            }
            LoopKind::Do(condition) => self.node("while", |printer| printer.values([condition])),
            LoopKind::Range { variable, range } => {
                self.declaration(variable);
                self.node("in", |printer| printer.values([range]));
            }
        }
        self.statement(each.body);
    }
}
