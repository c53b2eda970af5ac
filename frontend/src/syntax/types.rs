//! Specifiers, declarators, and the heads of classes and enumerations.

use super::ast::*;
use super::names::NameUse;
use super::{NameKind, Parser};
use crate::error::{Result, fail};
use crate::text::outline::{CONVERSION, DESTRUCTOR, is_type_keyword};
use crate::text::token::{Pos, TokenKind};

/// What comes before the declarators of a declaration.
pub(super) struct Prefix<'a> {
    /// Constructors, destructors and conversion functions have none.
    pub ty: Option<&'a TypeExpr<'a>>,
    pub specifiers: Specifiers,
    pub attributes: Vec<Attribute<'a>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum DeclaratorUse {
    /// In a type: it has no name.
    Abstract,
    Parameter,
    /// Parentheses after the name may hold an initialiser.
    Variable,
    /// Outside functions, where a name that we know nothing of is more likely a type.
    Global,
    /// Parentheses after the name hold parameters.
    Function,
}

pub(super) struct Declared<'a> {
    pub name: Option<Name<'a>>,
    pub ty: &'a TypeExpr<'a>,
    pub is_pack: bool,
}

/// The keywords that add up to a fundamental type.
#[derive(Default)]
struct TypeWords<'a> {
    base: Option<&'a str>,
    sign: Option<&'a str>,
    longs: usize,
    is_short: bool,
    is_complex: bool,
}

impl TypeWords<'_> {
    fn is_empty(&self) -> bool {
        self.base.is_none() && self.sign.is_none() && self.longs == 0 && !self.is_short
    }

    fn fundamental(&self) -> Option<Fundamental> {
        use Fundamental::*;
        let pick = |signed, unsigned| if self.sign == Some("unsigned") { unsigned } else { signed };
        Some(match (self.base.unwrap_or("int"), self.longs, self.is_short) {
            ("int", 0, true) => pick(Short, UnsignedShort),
            ("int", 0, false) => pick(Int, Unsigned),
            ("int", 1, false) => pick(Long, UnsignedLong),
            ("int", 2, false) => pick(LongLong, UnsignedLongLong),
            ("char", 0, false) if self.sign.is_some() => pick(SignedChar, UnsignedChar),
            _ if self.sign.is_some() || self.is_short => return None,
            ("double", 1, _) => LongDouble,
            ("double", 0, _) => Double,
            ("float", 0, _) => Float,
            ("char", 0, _) => Char,
            ("void", 0, _) => Void,
            ("bool", 0, _) => Bool,
            ("wchar_t", 0, _) => WideChar,
            ("char16_t", 0, _) => Char16,
            ("char32_t", 0, _) => Char32,
            _ => return None,
        })
    }
}

impl<'a> Parser<'a, '_> {
    pub(super) fn type_node(&self, kind: TypeExprKind<'a>, pos: Pos) -> &'a TypeExpr<'a> {
        self.alloc(TypeExpr { kind, qualifiers: Qualifiers::default(), is_restrict: false, pos })
    }

    pub(super) fn is_at_type_keyword(&self) -> bool {
        let word = self.text(0);
        self.kind(0) == TokenKind::Keyword
            && (is_type_keyword(word)
                || matches!(word, "const" | "volatile" | "struct" | "class" | "union" | "enum" | "typename")
                || matches!(word, "decltype" | "__typeof__"))
    }

    /// type-id: specifiers abstract-declarator
    pub(super) fn type_id(&mut self) -> Result<&'a TypeExpr<'a>> {
        let base = self.type_specifiers()?;
        Ok(self.declarator(base, DeclaratorUse::Abstract)?.ty)
    }

    pub(super) fn type_specifiers(&mut self) -> Result<&'a TypeExpr<'a>> {
        self.prefix(false)?.ty.ok_or_else(|| self.expected("a type"))
    }

    pub(super) fn type_without_suffixes(&mut self) -> Result<&'a TypeExpr<'a>> {
        let base = self.type_specifiers()?;
        self.pointer_operators(base)
    }

    pub(super) fn prefix(&mut self, may_lack_type: bool) -> Result<Prefix<'a>> {
        let pos = self.pos();
        let (mut specifiers, mut attributes) = (Specifiers::default(), Vec::new());
        let (mut qualifiers, mut words, mut kind) = (Qualifiers::default(), TypeWords::default(), None);
        let mut is_restrict = false;
        loop {
            self.attributes(&mut attributes)?;
            let has_type = kind.is_some() || !words.is_empty();
            if self.is_at_name() {
                if has_type || (may_lack_type && self.is_at_special_member()?) {
                    break;
                }
                kind = Some(self.named_type()?);
                continue;
            }
            if self.kind(0) != TokenKind::Keyword {
                break;
            }
            match self.text(0) {
                "const" => qualifiers.is_const = true,
                "volatile" => qualifiers.is_volatile = true,
                "__restrict__" => is_restrict = true,
                "signed" | "unsigned" => words.sign = Some(self.text(0)),
                "long" => words.longs += 1,
                "short" => words.is_short = true,
                "_Complex" => words.is_complex = true,
                "register" | "thread_local" | "__extension__" | "typename" => {}
                "extern" if self.kind(1) == TokenKind::String => {
                    self.advance();
                    if self.is_at("\"C\"") {
                        specifiers = specifiers | Specifiers::EXTERN_C;
                    }
                }
                "struct" | "class" | "union" | "enum" | "decltype" | "__typeof__" if !has_type => {
                    kind = Some(self.nested(Self::compound_specifier)?);
                    continue;
                }
                // The concept before a constrained `auto` is not checked.
                "auto" if matches!(kind, Some(TypeExprKind::Named(_))) => (kind, words.base) = (None, Some("auto")),
                word if is_type_keyword(word) && words.base.is_none() && kind.is_none() => words.base = Some(word),
                word => match Specifiers::from_word(word) {
                    Some(specifier) => specifiers = specifiers | specifier,
                    None => break,
                },
            }
            self.advance();
        }
        if !words.is_empty() {
            match self.type_of_words(&words, pos) {
                Some(spelt) if kind.is_none() => kind = Some(spelt),
                _ => fail!(pos, "these keywords do not make a type"),
            }
        }
        let ty = kind.map(|kind| self.alloc(TypeExpr { kind, qualifiers, is_restrict, pos }));
        Ok(Prefix { ty, specifiers, attributes })
    }

    /// The wide and complex types are classes of the built-in headers.
    fn type_of_words(&self, words: &TypeWords<'a>, pos: Pos) -> Option<TypeExprKind<'a>> {
        let builtin = |name| TypeExprKind::Named(self.alloc(Name::simple(name, pos)));
        Some(match words.base {
            Some("auto") => TypeExprKind::Auto,
            Some("__int128") if words.sign == Some("unsigned") => builtin("__uint128_t"),
            Some("__int128") => builtin("__int128_t"),
            Some("float") if words.is_complex => builtin("__warpc_complex_float"),
            Some("double") if words.is_complex => builtin("__warpc_complex_double"),
            _ => TypeExprKind::Fundamental(words.fundamental()?),
        })
    }

    fn named_type(&mut self) -> Result<TypeExprKind<'a>> {
        // GCC spells this one with parentheses.
        if self.is_at("__underlying_type") && self.text(1) == "(" {
            let mut name = Name::simple(self.text(0), self.pos());
            self.advance();
            name.last.arguments = Some(self.arena.alloc([self.parenthesized_type_or_expression()?]));
            return Ok(TypeExprKind::Named(self.arena.alloc(name)));
        }
        Ok(TypeExprKind::Named(self.arena.alloc(self.name(NameUse::Type)?)))
    }

    pub(super) fn parenthesized_type_or_expression(&mut self) -> Result<TemplateArgument<'a>> {
        self.enclosed("(", ")", |parser| parser.type_or_expression(Self::expression))
    }

    /// Whether the name ahead is a constructor's, a destructor's or a conversion function's.
    fn is_at_special_member(&mut self) -> Result<bool> {
        if !matches!(self.text(1), "(" | "::" | "<") {
            return Ok(false);
        }
        let start = self.at;
        let name = self.tentatively(|parser| parser.name(NameUse::Type))?;
        let is_call = self.is_at("(") && !matches!(self.text(1), "*" | "&");
        let is_guide = self.text(self.width()) == "->";
        self.at = start;
        Ok(name.is_some_and(|name| {
            is_call && (is_guide || self.names_constructor(&name) || matches!(name.last.text, DESTRUCTOR | CONVERSION))
        }))
    }

    pub(super) fn names_constructor(&self, name: &Name<'a>) -> bool {
        name.qualifiers.last().map(|part| part.text).or(self.class_name) == Some(name.last.text)
    }

    fn compound_specifier(&mut self) -> Result<TypeExprKind<'a>> {
        match self.text(0) {
            "enum" => self.enum_specifier(),
            "decltype" | "__typeof__" => self.decltype(),
            _ => self.class_specifier(),
        }
    }

    pub(super) fn decltype(&mut self) -> Result<TypeExprKind<'a>> {
        let pos = self.pos();
        let kind = if self.advance() == "__typeof__" {
            TypeExprKind::Typeof(self.arena.alloc(self.parenthesized_type_or_expression()?))
        } else if self.text(1) == "auto" {
            self.skip_group();
            TypeExprKind::DecltypeAuto
        } else {
            TypeExprKind::Decltype(self.arena.alloc(self.enclosed("(", ")", Self::expression)?))
        };
        if !self.eat("::") {
            return Ok(kind);
        }
        let root = Root::Decltype(self.type_node(kind, pos));
        Ok(TypeExprKind::Named(self.arena.alloc(self.name_from(root, NameUse::Expression)?)))
    }

    fn optional_name(&mut self) -> Result<Option<&'a Name<'a>>> {
        Ok(if self.is_at_name() { Some(self.arena.alloc(self.name(NameUse::Type)?)) } else { None })
    }

    /// class-specifier: key attributes name? `final`? (`:` base,+)? body?
    fn class_specifier(&mut self) -> Result<TypeExprKind<'a>> {
        let (pos, packing) = (self.pos(), self.tokens[self.at].extra);
        let key = self.advance();
        let mut attributes = Vec::new();
        self.attributes(&mut attributes)?;
        let name = self.optional_name()?;
        if matches!(self.text(1), "{" | ":") {
            self.eat("final");
        }
        let bases = if self.eat(":") { self.separated("{", Self::base)? } else { &[] };
        let mut body = None;
        if self.is_at("{") {
            let group = self.skip_group();
            body = Some(&group[1..group.len() - 1]);
            self.attributes(&mut attributes)?;
        } else if name.is_none() || !bases.is_empty() {
            return Err(self.expected("`{`"));
        }
        if let Some(name) = name.filter(|name| body.is_some() && name.last.arguments.is_none()) {
            self.declare(name.last.text, NameKind::Type);
        }
        let (is_union, starts_private, attributes) = (key == "union", key == "class", self.list(&attributes));
        Ok(TypeExprKind::Class(self.alloc(Class {
            name,
            is_union,
            starts_private,
            bases,
            body,
            attributes,
            packing,
            pos,
        })))
    }

    fn base(&mut self) -> Result<Base<'a>> {
        let mut is_virtual = false;
        while matches!(self.text(0), "public" | "protected" | "private" | "virtual") {
            is_virtual |= self.advance() == "virtual";
        }
        Ok(Base { ty: self.type_specifiers()?, is_virtual, is_pack: self.eat("...") })
    }

    fn enum_specifier(&mut self) -> Result<TypeExprKind<'a>> {
        let pos = self.pos();
        self.advance();
        let is_scoped = self.eat("class") || self.eat("struct");
        let mut attributes = Vec::new();
        self.attributes(&mut attributes)?;
        let name = self.optional_name()?;
        let has_underlying = self.kind(1) != TokenKind::Number && self.eat(":");
        let underlying = if has_underlying { Some(self.type_specifiers()?) } else { None };
        let mut enumerators = None;
        if self.is_at("{") {
            let list =
                self.scoped(|parser| parser.enclosed("{", "}", |parser| parser.separated("}", Self::enumerator)))?;
            list.iter().filter(|_| !is_scoped).for_each(|enumerator| self.declare(enumerator.name, NameKind::Value));
            if let Some(name) = name {
                self.declare(name.last.text, NameKind::Type);
            }
            enumerators = Some(list);
            // The declarators that follow see these attributes too.
            let after_body = self.at;
            self.attributes(&mut attributes)?;
            self.at = after_body;
        }
        let is_packed = attributes.iter().any(|attribute| attribute.name == "packed");
        Ok(TypeExprKind::Enum(self.alloc(Enum { name, is_scoped, is_packed, underlying, enumerators, pos })))
    }

    fn enumerator(&mut self) -> Result<Enumerator<'a>> {
        let pos = self.pos();
        let name = self.identifier()?;
        self.attributes(&mut Vec::new())?;
        let value = if self.eat("=") { Some(&*self.arena.alloc(self.conditional()?)) } else { None };
        self.declare(name, NameKind::Value);
        Ok(Enumerator { name, value, pos })
    }

    fn pointer_operators(&mut self, mut ty: &'a TypeExpr<'a>) -> Result<&'a TypeExpr<'a>> {
        loop {
            let pos = self.pos();
            let kind = match self.text(0) {
                "*" => TypeExprKind::Pointer(ty),
                "&" => TypeExprKind::Reference(ty, ReferenceKind::Lvalue),
                "&&" => TypeExprKind::Reference(ty, ReferenceKind::Rvalue),
                _ => match self.member_pointer_class()? {
                    Some(class) => TypeExprKind::MemberPointer(class, ty),
                    None => return Ok(ty),
                },
            };
            self.advance();
            let mut pointer = TypeExpr { kind, qualifiers: Qualifiers::default(), is_restrict: false, pos };
            loop {
                match self.text(0) {
                    "const" => pointer.qualifiers.is_const = true,
                    "volatile" => pointer.qualifiers.is_volatile = true,
                    "__restrict__" => pointer.is_restrict = true,
                    _ => break,
                }
                self.advance();
            }
            ty = self.alloc(pointer);
        }
    }

    /// Reads the `C::` of `C::*`.
    fn member_pointer_class(&mut self) -> Result<Option<&'a Name<'a>>> {
        if !self.is_at_name() || !matches!(self.text(1), "::" | "<") {
            return Ok(None);
        }
        self.tentatively(|parser| {
            let name = parser.name(NameUse::Type)?;
            parser.expect("::").map(|()| parser.alloc(name))
        })
    }

    /// declarator: pointer-operator* `...`? (name | `(` declarator `)`)? suffix*
    pub(super) fn declarator(&mut self, base: &'a TypeExpr<'a>, usage: DeclaratorUse) -> Result<Declared<'a>> {
        self.declarator_with(base, usage, &mut Vec::new(), &mut Specifiers::default())
    }

    /// Also gathers the attributes and CUDA keywords that stand between the `*` and the name.
    pub(super) fn declarator_with(
        &mut self,
        base: &'a TypeExpr<'a>,
        usage: DeclaratorUse,
        attributes: &mut Vec<Attribute<'a>>,
        specifiers: &mut Specifiers,
    ) -> Result<Declared<'a>> {
        let ty = self.pointer_operators(base)?;
        self.attributes(attributes)?;
        while self.text(0).ends_with("__")
            && let Some(specifier) = Specifiers::from_word(self.text(0))
        {
            *specifiers = *specifiers | specifier;
            self.advance();
            self.attributes(attributes)?;
        }
        let is_pack = usage == DeclaratorUse::Parameter && self.eat("...");
        if self.is_at_nested_declarator(usage) {
            // The suffixes after the parentheses bind first.
            let inside = self.at;
            self.skip_group();
            let ty = self.suffixes(ty, usage)?;
            let end = std::mem::replace(&mut self.at, inside);
            let declared = self.nested(|parser| parser.enclosed("(", ")", |parser| parser.declarator(ty, usage)))?;
            self.at = end;
            return Ok(declared);
        }
        let has_name =
            usage != DeclaratorUse::Abstract && (self.is_at_name() || matches!(self.text(0), "operator" | "~"));
        let name = if has_name { Some(self.name(NameUse::Type)?) } else { None };
        self.attributes(attributes)?;
        Ok(Declared { name, ty: self.suffixes(ty, usage)?, is_pack })
    }

    fn is_at_nested_declarator(&self, usage: DeclaratorUse) -> bool {
        let is_member_pointer = self.text(2) == "::" && self.text(3) == "*";
        let is_named = matches!(usage, DeclaratorUse::Variable | DeclaratorUse::Global | DeclaratorUse::Function);
        self.is_at("(") && (is_named || is_member_pointer || matches!(self.text(1), "*" | "&" | "&&"))
    }

    fn suffixes(&mut self, ty: &'a TypeExpr<'a>, usage: DeclaratorUse) -> Result<&'a TypeExpr<'a>> {
        let pos = self.pos();
        if self.is_at("[") && self.text(1) != "[" {
            let bound = self.enclosed("[", "]", |parser| {
                parser.eat("__restrict__");
                Ok(if parser.is_at("]") { None } else { Some(&*parser.arena.alloc(parser.expression()?)) })
            })?;
            let element = self.nested(|parser| parser.suffixes(ty, DeclaratorUse::Abstract))?;
            return Ok(self.type_node(TypeExprKind::Array(element, bound), pos));
        }
        if !self.is_at("(") {
            return Ok(ty);
        }
        let is_followed_as_function = matches!(self.text(self.width()), "{" | "const" | "noexcept" | "->");
        let function = match usage {
            DeclaratorUse::Function | DeclaratorUse::Parameter => Some(self.function_suffix(ty)?),
            DeclaratorUse::Variable | DeclaratorUse::Global if is_followed_as_function => {
                Some(self.function_suffix(ty)?)
            }
            _ if self.may_be_parameters(usage)? => self.tentatively(|parser| parser.function_suffix(ty))?,
            _ => None,
        };
        Ok(function.map_or(ty, |function| self.type_node(TypeExprKind::Function(self.alloc(function)), pos)))
    }

    fn may_be_parameters(&mut self, usage: DeclaratorUse) -> Result<bool> {
        self.at += 1;
        let answer = if self.is_at_name() {
            self.peek_name().map(|(kind, length)| match kind {
                NameKind::Unknown => {
                    usage == DeclaratorUse::Global
                        || self.kind(length) == TokenKind::Name
                        || self.text(length) == "const"
                }
                _ => kind == NameKind::Type && self.text(length) != "{",
            })
        } else {
            Ok(self.is_at_type_keyword() || matches!(self.text(0), ")" | "..."))
        };
        self.at -= 1;
        answer
    }

    /// function-suffix: `(` parameters `)` qualifiers reference? noexcept? (`->` type-id)?
    pub(super) fn function_suffix(&mut self, result: &'a TypeExpr<'a>) -> Result<FunctionType<'a>> {
        self.scoped(|parser| {
            let mut function = parser.parameters(result)?;
            parser.function_tail(&mut function).map(|()| function)
        })
    }

    pub(super) fn parameters(&mut self, result: &'a TypeExpr<'a>) -> Result<FunctionType<'a>> {
        let mut function = FunctionType::new(result, &[]);
        if self.text(1) == "void" && self.text(2) == ")" {
            self.skip_group();
            return Ok(function);
        }
        self.enclosed("(", ")", |parser| {
            let mut parameters = Vec::new();
            while !parser.is_at(")") {
                function.is_variadic = parser.eat("...");
                if !function.is_variadic {
                    parameters.push(parser.nested(Self::parameter)?);
                }
                if !parser.eat(",") {
                    break;
                }
            }
            Ok(FunctionType { parameters: parser.list(&parameters), ..function })
        })
    }

    pub(super) fn function_tail(&mut self, function: &mut FunctionType<'a>) -> Result<()> {
        loop {
            match self.text(0) {
                "const" => function.this_qualifiers.is_const = true,
                "volatile" => function.this_qualifiers.is_volatile = true,
                "&" => function.this_reference = Some(ReferenceKind::Lvalue),
                "&&" => function.this_reference = Some(ReferenceKind::Rvalue),
                "noexcept" if self.text(1) == "(" => {
                    self.advance();
                    function.noexcept = Noexcept::If(self.skip_group());
                    continue;
                }
                "throw" if self.text(1) == "(" => {
                    self.advance();
                    if self.text(1) == ")" {
                        function.noexcept = Noexcept::Always;
                    }
                }
                "noexcept" => function.noexcept = Noexcept::Always,
                "__restrict__" => {}
                "->" => {
                    self.advance();
                    function.result = self.nested(Self::type_id)?;
                    continue;
                }
                _ => {
                    function.constraint = function.constraint.or(self.requires_clause()?);
                    return Ok(());
                }
            }
            self.skip_group();
        }
    }

    pub(super) fn parameter(&mut self) -> Result<Parameter<'a>> {
        let prefix = self.prefix(false)?;
        let base = prefix.ty.ok_or_else(|| self.expected("a parameter"))?;
        let Declared { name, ty, is_pack } = self.declarator(base, DeclaratorUse::Parameter)?;
        self.attributes(&mut Vec::new())?;
        if let Some(name) = name {
            self.declare(name.last.text, NameKind::Value);
        }
        let default = if self.eat("=") { Some(&*self.arena.alloc(self.initializer_clause()?)) } else { None };
        Ok(Parameter {
            name: name.map(|name| name.last.text),
            ty,
            default,
            is_pack,
            pos: name.map_or(base.pos, |name| name.last.pos),
        })
    }
}
