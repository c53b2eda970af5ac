//! Splits the body of a namespace or class into declarations and finds the names that each one
//! declares, without parsing it or knowing any type.
//!
//! A declaration is parsed only when one of its names is looked up. Listing a name too many is
//! therefore harmless, and host code, whose headers we never read, costs next to nothing.

use smallvec::SmallVec;

use super::token::{Token, TokenKind};

/// The names under which members without an ordinary name are filed.
pub const CONSTRUCTOR: &str = "(constructor)";
pub const DESTRUCTOR: &str = "(destructor)";
pub const CONVERSION: &str = "(conversion)";
pub const DEDUCTION_GUIDE: &str = "(guide)";
/// The name under which the index of built-ins files a namespace's using-directives.
pub const USING_DIRECTIVE: &str = "(using)";

pub enum Entry<'a> {
    /// `path` is what stands between `namespace` and the brace.
    Namespace {
        path: SmallVec<[&'a str; 2]>,
        is_inline: bool,
        body: &'a [Token<'a>],
    },
    Linkage {
        is_c: bool,
        body: &'a [Token<'a>],
    },
    UsingDirective(&'a [Token<'a>]),
    Access(Access),
    Declaration(Outline<'a>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Public,
    Protected,
    Private,
}

#[derive(Default)]
pub struct Outline<'a> {
    pub tokens: &'a [Token<'a>],
    pub names: SmallVec<[&'a str; 2]>,
    pub traits: Traits,
}

/// What can be seen of a declaration from its keywords and shape.
#[derive(Clone, Copy, Default)]
pub struct Traits {
    /// It defines something declared in another scope, such as `A::f`.
    pub is_qualified: bool,
    /// It has a template header with parameters.
    pub is_template: bool,
    pub is_explicit_instantiation: bool,
    pub is_friend: bool,
    pub is_virtual: bool,
    pub is_kernel: bool,
    /// It has `__device__`, `__constant__` or `__managed__`.
    pub is_device: bool,
    pub is_static_assert: bool,
    /// It has `static`, `typedef` or `using`, so that in a class it takes no room.
    pub is_static: bool,
    /// It has a declarator that is not a function's, or is an anonymous struct or union.
    pub has_object: bool,
}

/// The entries of a namespace body, or of the body of the class with the given name.
pub fn outline<'a>(tokens: &'a [Token<'a>], class_name: Option<&'a str>) -> impl Iterator<Item = Entry<'a>> {
    let mut skimmer = Skimmer { tokens, at: 0, class_name, found: Outline::default() };
    std::iter::from_fn(move || skimmer.entry())
}

#[rustfmt::skip]
const OPERATORS: [&str; 38] = [
    "operator+", "operator-", "operator*", "operator/", "operator%", "operator^", "operator&", "operator|",
    "operator~", "operator!", "operator=", "operator<", "operator>", "operator+=", "operator-=", "operator*=",
    "operator/=", "operator%=", "operator^=", "operator&=", "operator|=", "operator<<", "operator>>",
    "operator<<=", "operator>>=", "operator==", "operator!=", "operator<=", "operator>=", "operator&&",
    "operator||", "operator++", "operator--", "operator,", "operator->", "operator->*", "operator<=>", "operator[]",
];

/// The name of the function that overloads an operator.
pub fn operator_function(symbol: &str) -> &'static str {
    OPERATORS.iter().find(|name| &name["operator".len()..] == symbol).unwrap_or(&CONVERSION)
}

/// The name of the operator whose tokens follow the word `operator`, and the number of those tokens.
pub fn operator_name<'a>(tokens: &[Token<'a>]) -> (&'a str, usize) {
    let text = |at: usize| tokens.get(at).map_or("", |token| token.text);
    match (text(0), text(1)) {
        ("(", ")") => ("operator()", 2),
        ("[", "]") => ("operator[]", 2),
        (">", ">") if tokens[0].starts_shift() => ("operator>>", 2),
        ("<=", ">") => ("operator<=>", 2),
        ("new", "[") => ("operator new[]", 3),
        ("new", _) => ("operator new", 1),
        ("delete", "[") => ("operator delete[]", 3),
        ("delete", _) => ("operator delete", 1),
        ("\"\"", suffix) => (suffix, 2),
        (symbol, _) => (operator_function(symbol), usize::from(operator_function(symbol) != CONVERSION)),
    }
}

pub fn is_type_keyword(word: &str) -> bool {
    matches!(word, "void" | "bool" | "char" | "short" | "int" | "long" | "float" | "double" | "signed" | "unsigned")
        || matches!(word, "auto" | "wchar_t" | "char16_t" | "char32_t" | "__int128" | "_Complex")
}

struct Skimmer<'a> {
    tokens: &'a [Token<'a>],
    at: usize,
    class_name: Option<&'a str>,
    found: Outline<'a>,
}

/// A name as written, perhaps qualified.
struct SkimmedName<'a> {
    last: &'a str,
    qualifier: Option<&'a str>,
}

impl<'a> Skimmer<'a> {
    fn text(&self, ahead: usize) -> &'a str {
        self.tokens.get(self.at + ahead).map_or("", |token| token.text)
    }

    fn kind(&self, ahead: usize) -> TokenKind {
        self.tokens.get(self.at + ahead).map_or(TokenKind::End, |token| token.kind)
    }

    /// Steps over a token, or a whole bracketed group.
    fn step(&mut self) {
        self.at = self.tokens.len().min(self.at + self.tokens.get(self.at).map_or(0, Token::width));
    }

    fn step_twice(&mut self) {
        self.step();
        self.step();
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.text(0) == text;
        if found {
            self.step();
        }
        found
    }

    fn group(&mut self) -> &'a [Token<'a>] {
        let start = self.at;
        self.step();
        &self.tokens[start + 1..self.at - 1]
    }

    fn skip_until(&mut self, stops: &[&str]) {
        while self.at < self.tokens.len() && !stops.contains(&self.text(0)) {
            self.step();
        }
    }

    fn skip_attributes(&mut self) {
        loop {
            match (self.text(0), self.text(1)) {
                ("[", "[") => self.step(),
                ("__attribute__" | "alignas" | "__declspec", "(") => self.step_twice(),
                _ => return,
            }
        }
    }

    /// Steps over `<...>`. A `<` inside may be a comparison; then the brackets do not balance, and
    /// the list ends at the first `>` that comes nearest to balancing them.
    fn skip_angles(&mut self) {
        let start = self.at;
        let mut depth = 0usize;
        // The least depth that a `>` has left, and what follows the first `>` to leave it.
        let mut least = (usize::MAX, start + 1);
        while self.at < self.tokens.len() && self.text(0) != ";" {
            let previous = &self.tokens[self.at.max(1) - 1];
            let opens = self.at == start || previous.is_name() || previous.kind == TokenKind::Keyword;
            match self.text(0) {
                "<" if opens => depth += 1,
                ">" => {
                    depth -= 1;
                    least = least.min((depth, self.at + 1));
                }
                "{" if least.0 != usize::MAX && !matches!(previous.text, ">" | "=") && !previous.is_name() => break,
                _ => {}
            }
            self.step();
            if depth == 0 {
                return;
            }
        }
        self.at = least.1;
    }

    fn entry(&mut self) -> Option<Entry<'a>> {
        while self.eat(";") || self.eat("__extension__") {}
        let start = self.at;
        match (self.tokens.get(self.at)?.text, self.text(1)) {
            (access @ ("public" | "private" | "protected"), ":") => {
                self.at += 2;
                return Some(Entry::Access(match access {
                    "public" => Access::Public,
                    "protected" => Access::Protected,
                    _ => Access::Private,
                }));
            }
            ("extern", language) if self.kind(1) == TokenKind::String && self.text(2) == "{" => {
                self.at += 2;
                return Some(Entry::Linkage { is_c: language == "\"C\"", body: self.group() });
            }
            ("using", "namespace") => {
                self.skip_until(&[";"]);
                return Some(Entry::UsingDirective(&self.tokens[start + 2..self.at]));
            }
            (first @ "inline", "namespace") | (first @ "namespace", _) => {
                self.skip_until(&["{", ";", "="]);
                let head = self.tokens[start..self.at].iter().take_while(|token| !token.is_opening());
                let path: SmallVec<_> = head.filter(|token| token.is_name()).map(|token| token.text).collect();
                if self.text(0) == "{" {
                    return Some(Entry::Namespace { path, is_inline: first == "inline", body: self.group() });
                }
                self.found.names = path;
                self.skip_until(&[";"]);
                self.step();
            }
            _ => self.declaration(),
        }
        if self.at == start {
            self.step();
        }
        self.found.tokens = &self.tokens[start..self.at];
        Some(Entry::Declaration(std::mem::take(&mut self.found)))
    }

    fn declaration(&mut self) {
        self.at += usize::from(self.text(0) == "extern" && self.text(1) == "template");
        while self.eat("template") {
            if self.text(0) == "<" {
                self.found.traits.is_template |= self.text(1) != ">";
                self.skip_angles();
            } else {
                self.found.traits.is_explicit_instantiation = true;
            }
            if self.text(0) == "requires" {
                self.skip_constraint();
            }
        }
        match self.text(0) {
            "static_assert" => self.found.traits.is_static_assert = true,
            "using" => self.using(),
            "concept" if self.text(2) == "=" => self.found.names.push(self.text(1)),
            _ => {
                self.specifiers();
                while self.at < self.tokens.len() && self.text(0) != ";" {
                    if self.declarator() {
                        return;
                    }
                }
            }
        }
        self.skip_until(&[";"]);
        self.step();
    }

    fn skip_constraint(&mut self) {
        while self.eat("requires") || self.eat("&&") || self.eat("||") {
            if self.eat("requires") {
                self.eat("(");
                self.eat("{");
            } else if !self.eat("(") && self.name().is_none() {
                self.step();
            }
        }
    }

    fn using(&mut self) {
        self.found.traits.is_static = true;
        self.step();
        loop {
            self.eat("typename");
            let Some(name) = self.name() else { return };
            self.found.names.push(name.last);
            if name.qualifier.is_some() && self.class_name.is_some() && !name.last.starts_with("operator") {
                // Whether this inherits constructors depends on what the qualifier stands for.
                self.found.names.push(CONSTRUCTOR);
            }
            if !self.eat(",") {
                return;
            }
        }
    }

    fn name(&mut self) -> Option<SkimmedName<'a>> {
        let mut qualifier = self.eat("::").then_some("");
        loop {
            self.eat("template");
            let last = match self.text(0) {
                "~" => {
                    self.step_twice();
                    DESTRUCTOR
                }
                "operator" => {
                    let (name, length) = operator_name(&self.tokens[self.at + 1..]);
                    self.at = self.tokens.len().min(self.at + 1 + length);
                    if name == CONVERSION {
                        self.skip_until(&["(", ";"]);
                    }
                    name
                }
                text if self.kind(0) == TokenKind::Name => {
                    self.step();
                    text
                }
                _ => return None,
            };
            if self.text(0) == "<" {
                self.skip_angles();
            }
            if self.text(0) != "::" || self.text(1) == "*" {
                return Some(SkimmedName { last, qualifier });
            }
            self.step();
            qualifier = Some(last);
        }
    }

    fn specifiers(&mut self) {
        let mut has_type = false;
        loop {
            self.skip_attributes();
            let traits = &mut self.found.traits;
            match self.tokens.get(self.at).map_or((TokenKind::End, ""), |token| (token.kind, token.text)) {
                (_, "friend") => traits.is_friend = true,
                (_, "virtual") => traits.is_virtual = true,
                (_, "__global__") => traits.is_kernel = true,
                (_, "__device__" | "__constant__" | "__managed__") => traits.is_device = true,
                (_, "static" | "typedef") => traits.is_static = true,
                (_, "struct" | "class" | "union" | "enum") => {
                    has_type = true;
                    self.class_or_enum();
                    continue;
                }
                (_, word @ ("decltype" | "__typeof__" | "explicit")) if self.text(1) == "(" => {
                    has_type |= word != "explicit";
                    self.step_twice();
                    if self.text(0) == "::" {
                        self.name();
                    }
                    continue;
                }
                (_, "operator") => return,
                (TokenKind::Keyword, word) => has_type |= is_type_keyword(word),
                (TokenKind::String, _) => {}
                (TokenKind::Name, _) | (_, "::") => {
                    let start = self.at;
                    let Some(name) = self.name() else { return };
                    if !has_type
                        && self.text(0) == "("
                        && self.class_name.is_none()
                        && self.text(self.tokens[self.at].width()) == "->"
                    {
                        self.found.names.push(DEDUCTION_GUIDE);
                        return self.skip_until(&[";"]);
                    }
                    // A second name before the declarator is a macro from a skipped header.
                    let is_declarator = if has_type {
                        self.kind(0) != TokenKind::Name
                    } else {
                        self.text(0) == "(" && (self.is_constructor(&name) || name.last.starts_with('('))
                    };
                    if is_declarator {
                        self.at = start;
                        return;
                    }
                    has_type = true;
                    continue;
                }
                _ => return,
            }
            self.step();
        }
    }

    fn is_constructor(&self, name: &SkimmedName<'a>) -> bool {
        let is_pointer = matches!(self.text(1), "*" | "&");
        name.qualifier.or(self.class_name) == Some(name.last) && !is_pointer
    }

    fn class_or_enum(&mut self) {
        let is_enum = self.text(0) == "enum";
        self.step();
        let is_scoped = is_enum && (self.eat("class") || self.eat("struct"));
        self.skip_attributes();
        let name = self.name();
        self.eat("final");
        if self.text(0) == ":" {
            while !matches!(self.text(0), "{" | ";" | "") {
                if self.name().is_none() {
                    self.step();
                }
            }
        }
        // A mere mention such as `struct S *p` declares S only if nothing else does, which
        // resolving it sees to.
        let is_declared = matches!(self.text(0), "{" | ";");
        if let Some(name) = name.as_ref().filter(|_| is_declared) {
            self.found.names.push(name.last);
            self.found.traits.is_qualified |= name.qualifier.is_some();
        }
        if self.text(0) != "{" {
            return;
        }
        let body = self.group();
        self.skip_attributes();
        if is_enum && !is_scoped {
            let mut at = 0;
            while let Some(token) = body.get(at) {
                if token.is_name() && (at == 0 || body[at - 1].text == ",") {
                    self.found.names.push(token.text);
                }
                at += token.width();
            }
        }
        self.found.traits.has_object |= !is_enum && name.is_none() && self.text(0) == ";";
    }

    /// Steps over a declarator and its initialiser. Returns whether a function body ended the declaration.
    fn declarator(&mut self) -> bool {
        let mut is_nested = false;
        let mut is_function = false;
        while !matches!(self.text(0), ";" | "," | "=" | "{" | ":" | "") {
            self.skip_attributes();
            if self.text(0) == "(" {
                is_nested = true;
                self.at += 1;
                continue;
            }
            match self.name() {
                Some(_) if self.text(0) == "::" => self.step(),
                Some(name) => {
                    let is_constructor = self.text(0) == "(" && self.is_constructor(&name);
                    self.found.names.push(if is_constructor { CONSTRUCTOR } else { name.last });
                    self.found.traits.is_qualified |= name.qualifier.is_some();
                    is_function = self.text(0) == "(" || (is_nested && self.text(0) == ")" && self.follows("("));
                    break;
                }
                None if matches!(self.text(0), ";" | "{" | ":") => {}
                None => self.step(),
            }
        }
        self.found.traits.has_object |= !is_function;
        let (mut has_parameters, mut has_equals, mut in_initialisers) = (is_function || is_nested, false, false);
        loop {
            let previous = &self.tokens[self.at.max(1) - 1];
            match self.text(0) {
                ";" | "" => return false,
                "," if !in_initialisers => {
                    self.step();
                    return false;
                }
                "=" => has_equals = true,
                "(" => has_parameters = true,
                ":" if is_function && !has_equals => in_initialisers = true,
                "<" if previous.is_name() && !has_equals => {
                    self.skip_angles();
                    continue;
                }
                "requires" if is_function && !has_equals => {
                    self.skip_constraint();
                    continue;
                }
                "{" if in_initialisers && (previous.is_name() || previous.text == ">") => {}
                "{" if has_parameters && !has_equals && (is_function || previous.text != "]") => {
                    self.step();
                    while self.eat("catch") {
                        self.step_twice();
                    }
                    return true;
                }
                // A kernel is never lost in what came before it, however little of that we understood.
                "__global__" => self.found.traits.is_kernel = true,
                _ => {}
            }
            self.step();
        }
    }

    /// Whether the name just passed stands right after `text`.
    fn follows(&self, text: &str) -> bool {
        self.at >= 2 && self.tokens[self.at - 2].text == text
    }
}
