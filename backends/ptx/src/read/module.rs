//! Reads a whole PTX file: its header, variables and functions.

use rustc_hash::FxHashMap;
use warpc_ir::*;

use super::Result;
use super::declare::{Storage, linkage_of};
use super::lifter::{Binding, Lifter, State, Unit};
use crate::syntax::{self, Attribute, Declaration, Header, Item, ItemKind, Problem, Span};
use crate::{Requirement, Version};

/// Reading stops after this many errors.
const MAX_ERRORS: usize = 20;

/// Parses, checks and lifts a PTX file. Positions follow its `.loc` directives, or else point into the PTX itself.
pub fn read(file: &str, text: &str) -> Result<Module, Vec<Diagnostic>> {
    let diagnose = |Problem { span, message }| Diagnostic::error(message).with_label(Label::of_span(file, text, span));
    let items = syntax::parse(text).map_err(|problem| vec![diagnose(problem)])?;
    let mut reader = Reader {
        unit: Unit::new(Module::default()),
        line_starts: LineStarts::of(text),
        files: FxHashMap::default(),
        problems: Vec::new(),
    };
    reader.unit.module.files.push(file.to_owned());
    reader.read(&items);
    if !reader.problems.is_empty() {
        reader.problems.sort_by_key(|problem| problem.span.start);
        return Err(reader.problems.into_iter().take(MAX_ERRORS).map(diagnose).collect());
    }
    verify(&reader.unit.module).map_err(|error| vec![error])?;
    Ok(reader.unit.module)
}

struct Reader {
    unit: Unit,
    line_starts: LineStarts,
    /// Our numbers for those of `.file` directives.
    files: FxHashMap<i64, u16>,
    problems: Vec<Problem>,
}

/// Splits the items after an opening brace at the brace that closes it.
fn split_body<'i, 'a>(items: &'i [Item<'a>]) -> Option<(&'i [Item<'a>], &'i [Item<'a>])> {
    let mut depth = 1;
    let end = items.iter().position(|item| {
        match item.kind {
            ItemKind::Open => depth += 1,
            ItemKind::Close => depth -= 1,
            _ => {}
        }
        depth == 0
    })?;
    Some((&items[..end], &items[end + 1..]))
}

impl Reader {
    fn report(&mut self, span: &Span, result: Result) {
        self.problems.extend(result.err().map(|message| Problem { span: span.clone(), message }));
    }

    fn read(&mut self, items: &[Item]) {
        let Some(mut rest) = self.read_header(items) else { return };
        let (mut variables, mut bodies) = (Vec::new(), Vec::new());
        while let Some((item, after)) = rest.split_first() {
            rest = after;
            let result = match &item.kind {
                ItemKind::Function(header) if header.has_body => {
                    let Some((body, after)) = split_body(rest) else {
                        return self.report(&item.span, Err("this function's body is never closed".to_owned()));
                    };
                    rest = after;
                    self.declare_function(header, &item.span).map(|id| bodies.push((id, header, &item.span, body)))
                }
                ItemKind::Function(header) => self.declare_function(header, &item.span).map(drop),
                ItemKind::Declaration(declaration) => {
                    self.declare_variables(declaration, &item.span).map(|()| variables.push((declaration, &item.span)))
                }
                ItemKind::File(number, name) => {
                    self.files.insert(*number, self.unit.module.file_index(&name.replace("\\\\", "\\")));
                    Ok(())
                }
                ItemKind::Pragma(_) | ItemKind::Ignored => Ok(()),
                _ => Err("expected a variable or a function here".to_owned()),
            };
            self.report(&item.span, result);
        }
        for (declaration, span) in variables {
            let result = self.initialize(declaration);
            self.report(span, result);
        }
        for (id, header, span, body) in bodies {
            let result = self.define_function(id, header, body);
            self.report(span, result);
        }
    }

    /// Reads the three directives that open a file, and gives what follows them.
    fn read_header<'i, 'a>(&mut self, items: &'i [Item<'a>]) -> Option<&'i [Item<'a>]> {
        match file_header(items) {
            Ok(available) => {
                self.unit.available = available;
                Some(&items[3..])
            }
            Err((index, message)) => {
                let span = items.get(index).or(items.last()).map_or(0..0, |item| item.span.clone());
                self.problems.push(Problem { span, message });
                None
            }
        }
    }

    fn declare_variables(&mut self, declaration: &Declaration, span: &Span) -> Result {
        let storage = Storage::of(declaration)?;
        let Some(space @ (Space::Global | Space::Shared | Space::Const)) = storage.space else {
            return Err("outside a function, a variable must be `.global`, `.shared` or `.const`".to_owned());
        };
        for declarator in &declaration.declarators {
            let global = Global { loc: self.line_starts.locate(span.start), ..storage.global(space, declarator)? };
            let globals = &mut self.unit.module.globals;
            match self.unit.symbols.get(declarator.name) {
                None => _ = self.unit.symbols.insert(global.name.clone(), Symbol::Global(globals.push(global))),
                Some(&Symbol::Global(id)) if !globals[id].defined => globals[id] = global,
                Some(Symbol::Global(_)) if !global.defined => {}
                Some(_) => return Err(format!("`{}` is declared twice", declarator.name)),
            }
        }
        Ok(())
    }

    fn initialize(&mut self, declaration: &Declaration) -> Result {
        let storage = Storage::of(declaration)?;
        for declarator in &declaration.declarators {
            if let Some(&Symbol::Global(id)) = self.unit.symbols.get(declarator.name) {
                self.unit.initialize(id, storage, declarator)?;
            }
        }
        Ok(())
    }

    fn declare_function(&mut self, header: &Header, span: &Span) -> Result<FuncId> {
        let pieces = |list: &[Declaration]| -> Result<Vec<Type>> {
            let each = list.iter().map(|param| Storage::of(param)?.pieces(&param.declarators[0]));
            Ok(each.collect::<Result<Vec<_>>>()?.concat())
        };
        let params = match header.is_kernel {
            true => header.params.iter().map(kernel_param).collect::<Result<_>>()?,
            false => pieces(&header.params)?.into_iter().map(Param::scalar).collect(),
        };
        let mut function = Function::new(header.name, params, pieces(&header.returns)?);
        function.is_kernel = header.is_kernel;
        function.loc = self.line_starts.locate(span.start);
        for Attribute(name, _) in &header.attributes {
            function.linkage = linkage_of(name).ok_or_else(|| format!("`.{name}` is not valid before a function"))?;
        }
        header.tuning.iter().try_for_each(|attribute| tune(&mut function.bounds, attribute))?;

        let functions = &mut self.unit.module.functions;
        match self.unit.symbols.get(header.name) {
            None => {
                let id = functions.push(function);
                self.unit.symbols.insert(header.name.to_owned(), Symbol::Function(id));
                Ok(id)
            }
            Some(&Symbol::Function(id))
                if functions[id].params == function.params && functions[id].returns == function.returns =>
            {
                if header.has_body {
                    functions[id] = function;
                }
                Ok(id)
            }
            Some(_) => Err(format!("`{}` was declared differently before", header.name)),
        }
    }

    fn define_function(&mut self, id: FuncId, header: &Header, body: &[Item]) -> Result {
        if self.unit.module.functions[id].is_defined() {
            return Err(format!("`{}` is defined twice", header.name));
        }
        let mut function = self.unit.module.functions[id].declaration();
        let mut builder = Builder::begin(&mut function);
        builder.loc = builder.function.loc;
        let mut state = State::new(false);
        Lifter::new(&mut builder, &mut self.unit, &mut state).bind_signature(header)?;

        let mut source = None;
        let mut labels = Lifter::find_labels(body);
        Lifter::new(&mut builder, &mut self.unit, &mut state).declare_labels(labels.remove(&None))?;
        for (index, item) in body.iter().enumerate() {
            if let ItemKind::Loc(file, line, column) = item.kind {
                let known = self.files.get(&file).filter(|_| line > 0);
                source = known.map(|&file| Loc { file, line: line as u32, column: column as u16 }).or(source);
            }
            builder.loc = source.unwrap_or_else(|| self.line_starts.locate(item.span.start));
            let result = Lifter::new(&mut builder, &mut self.unit, &mut state).item(item, labels.remove(&Some(index)));
            self.report(&item.span, result);
        }
        Lifter::new(&mut builder, &mut self.unit, &mut state).leave()?;
        builder.finish();
        self.unit.module.functions[id] = function;
        Ok(())
    }
}

/// The declared version and target. An error comes with the index of its item.
fn file_header(items: &[Item]) -> Result<Requirement, (usize, String)> {
    let kind = |index: usize| items.get(index).map(|item| &item.kind);
    let version = version(kind(0)).map_err(|message| (0, message))?;
    let target = target(kind(1), version).map_err(|message| (1, message))?;
    match kind(2) {
        Some(ItemKind::AddressSize(64)) => Ok(Requirement { version, target }),
        _ => Err((2, "only `.address_size 64` is supported".to_owned())),
    }
}

fn version(item: Option<&ItemKind>) -> Result<Version> {
    match item {
        Some(ItemKind::Version(text)) => text.parse(),
        _ => Err("PTX must start with `.version`".to_owned()),
    }
}

fn target(item: Option<&ItemKind>, version: Version) -> Result<u16> {
    let Some(ItemKind::Target(words)) = item else { return Err("expected `.target`".to_owned()) };
    let mut names = words.iter().filter(|word| !matches!(**word, "debug" | "texmode_unified" | "texmode_independent"));
    let name = names.next_back().ok_or("expected a target such as `sm_90`")?;
    let digits = name.strip_prefix("sm_").or_else(|| name.strip_prefix("compute_"));
    let target = digits.and_then(|digits| digits.trim_end_matches(['a', 'f']).parse().ok()).unwrap_or(0);
    let since = Version::of_target(target).ok_or_else(|| format!("unknown target `{name}`"))?;
    Requirement { version: since, target }.check(name, Requirement { version, target })?;
    Ok(target)
}

fn kernel_param(declaration: &Declaration) -> Result<Param> {
    const MAX_PARAM_BYTES: u64 = 32764;
    let (storage, declarator) = (Storage::of(declaration)?, &declaration.declarators[0]);
    let size = storage.size(declarator)?;
    if storage.space != Some(Space::Param) || size > MAX_PARAM_BYTES {
        return Err(format!("`{}` must be a `.param` of at most {MAX_PARAM_BYTES} bytes", declarator.name));
    }
    Ok(match storage.ty.ty {
        ty if size != ty.bytes().into() || storage.align != size || !declarator.dimensions.is_empty() => {
            Param::bytes(size as u32, storage.align as u32)
        }
        Type::I64 if storage.is_pointer => Param::pointer(false),
        ty => Param::scalar(ty),
    })
}

fn tune(bounds: &mut LaunchBounds, Attribute(name, numbers): &Attribute) -> Result {
    let size = |index: usize| numbers.get(index).map_or(1, |&number| number.clamp(1, 1024) as u32);
    match *name {
        "maxntid" => bounds.max_threads = Some(size(0) * size(1) * size(2)),
        "reqntid" => {
            bounds.required_threads = Some([size(0), size(1), size(2)]);
            bounds.max_threads = Some(size(0) * size(1) * size(2));
        }
        "minnctapersm" | "maxnctapersm" => bounds.min_blocks = Some(size(0)),
        "maxnreg" => bounds.max_registers = Some(size(0)),
        "noreturn" | "abi_preserve" | "abi_preserve_control" => {}
        _ => return Err(format!("`.{name}` is not valid here, or not implemented")),
    }
    Ok(())
}

impl Lifter<'_, '_> {
    /// Makes the function's parameters and results nameable.
    fn bind_signature(&mut self, header: &Header) -> Result {
        let mut incoming = self.b.function[self.b.function.entry()].params.clone().into_iter();
        for (index, declaration) in header.params.iter().enumerate() {
            let name = declaration.declarators[0].name;
            if header.is_kernel {
                self.bind(name, Binding::KernelParam(index))?;
            } else {
                self.declare(declaration)?;
                self.unpack_argument(self.lookup(name)?, &mut incoming)?;
            }
        }
        for declaration in &header.returns {
            self.declare(declaration)?;
            self.state.results.push(self.lookup(declaration.declarators[0].name)?);
        }
        Ok(())
    }
}
