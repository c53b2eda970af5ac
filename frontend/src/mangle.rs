//! Symbol names, by the Itanium C++ ABI, so that code built by other compilers finds our kernels.
//!
//! Two things are spelt our own way, as neither can be in the symbol of a kernel that others can
//! name: closure types, and expressions in a template's signature.

use std::fmt::Write;

use crate::constant::{Address, Target};
use crate::error::Result;
use crate::sema::Sema;
use crate::sema::entities::{Class, Enum, Function, ScopeKind, Variable};
use crate::syntax::ast::Specifiers;
use crate::text::outline::{CONSTRUCTOR, CONVERSION, DESTRUCTOR};
use crate::types::*;

/// Something that a later mention refers back to by number.
#[derive(Clone, Copy, PartialEq)]
enum Component<'a> {
    Namespace(ScopeId),
    Template(TemplateId),
    FunctionTemplate(FunctionId),
    Type(Type<'a>),
}

struct Mangler<'s, 'a> {
    sema: &'s mut Sema<'a>,
    out: String,
    seen: Vec<Component<'a>>,
}

pub fn function_symbol(sema: &mut Sema<'_>, id: FunctionId) -> Result<String> {
    let function = &sema.functions[id];
    if function.specifiers.has(Specifiers::EXTERN_C) && function.instance_of.is_none() {
        // Variable arguments travel in a buffer, which makes the two the same function.
        return Ok(if function.name() == "printf" { "vprintf".into() } else { escape(function.name()) });
    }
    let mut mangler = Mangler { sema, out: "_Z".into(), seen: Vec::new() };
    mangler.encoding(id)?;
    Ok(mangler.out)
}

pub fn variable_symbol(sema: &mut Sema<'_>, id: VariableId) -> Result<String> {
    let variable = &sema.variables[id];
    let (name, owner, arguments) = (variable.name, variable.owner, variable.template_arguments);
    let is_dynamic_shared = variable.specifiers.has(Specifiers::SHARED) && variable.specifiers.has(Specifiers::EXTERN);
    if name.is_empty() {
        return Ok("$str".into());
    } else if (owner == sema.global && arguments.is_none())
        || is_dynamic_shared
        || variable.specifiers.has(Specifiers::EXTERN_C)
    {
        return Ok(escape(name));
    }
    let mut mangler = Mangler { sema, out: "_Z".into(), seen: Vec::new() };
    mangler.variable_name(id)?;
    Ok(mangler.out)
}

/// PTX names are ASCII.
fn escape(name: &str) -> String {
    let spell = |letter: char| match u32::from(letter) {
        ..0x80 => letter.to_string(),
        code @ ..0x1_0000 => format!("$u{code:04x}"),
        code => format!("$U{code:06x}"),
    };
    name.chars().map(spell).collect()
}

fn operator_code(name: &str) -> Option<&'static str> {
    #[rustfmt::skip]
    const CODES: [(&str, &str); 42] = [
        ("+", "pl"), ("-", "mi"), ("*", "ml"), ("/", "dv"), ("%", "rm"), ("&", "an"), ("|", "or"), ("^", "eo"),
        ("=", "aS"), ("+=", "pL"), ("-=", "mI"), ("*=", "mL"), ("/=", "dV"), ("%=", "rM"), ("&=", "aN"), ("|=", "oR"),
        ("^=", "eO"), ("<<", "ls"), (">>", "rs"), ("<<=", "lS"), (">>=", "rS"), ("==", "eq"), ("!=", "ne"), ("<", "lt"),
        (">", "gt"), ("<=", "le"), (">=", "ge"), ("!", "nt"), ("&&", "aa"), ("||", "oo"), ("++", "pp"), ("--", "mm"),
        (",", "cm"), ("->*", "pm"), ("->", "pt"), ("()", "cl"), ("[]", "ix"), ("~", "co"), (" new", "nw"),
        (" new[]", "na"), (" delete", "dl"), (" delete[]", "da"),
    ];
    let symbol = name.strip_prefix("operator")?;
    CODES.iter().find(|(known, _)| *known == symbol).map(|&(_, code)| code)
}

fn qualifier_codes(qualifiers: Qualifiers) -> String {
    [(qualifiers.is_volatile, "V"), (qualifiers.is_const, "K")].map(|(has, code)| if has { code } else { "" }).concat()
}

impl<'a> Mangler<'_, 'a> {
    fn source_name(&mut self, name: &str) {
        let name = escape(name);
        let _ = write!(self.out, "{}{name}", name.len());
    }

    /// Writes `S_`, `S0_`... if the component has been seen.
    fn refer_back(&mut self, component: Component<'a>) -> bool {
        let Some(index) = self.seen.iter().position(|&seen| seen == component) else { return false };
        let mut digits = Vec::new();
        let mut rest = index.checked_sub(1);
        while let Some(number) = rest {
            digits.extend(char::from_digit((number % 36) as u32, 36).map(|digit| digit.to_ascii_uppercase()));
            rest = Some(number / 36).filter(|&higher| higher > 0);
        }
        self.out.extend(['S'].into_iter().chain(digits.into_iter().rev()).chain(['_']));
        true
    }

    /// The nearest scope that has a part in names.
    fn named_scope(&self, scope: ScopeId) -> ScopeId {
        let has_part = |&scope: &ScopeId| {
            !matches!(self.sema.scopes[scope].kind, ScopeKind::Transparent | ScopeKind::Block | ScopeKind::Enum)
        };
        self.sema.ancestors(scope).find(has_part).unwrap_or(scope)
    }

    /// Starts the name of a member of `owner`, and says whether it is nested.
    fn open(&mut self, owner: ScopeId, qualifiers: &str) -> Result<bool> {
        let function = self.sema.ancestors(owner).find_map(|scope| match self.sema.scopes[scope].kind {
            ScopeKind::Function(id) => Some(id),
            _ => None,
        });
        if let Some(id) = function {
            self.out.push('Z');
            self.encoding(id)?;
            self.out.push('E');
        }
        let kind = self.sema.scopes[self.named_scope(owner)].kind;
        let is_nested = !matches!(kind, ScopeKind::Function(_) | ScopeKind::Namespace { path: "" | "std", .. });
        if is_nested {
            let _ = write!(self.out, "N{qualifiers}");
        }
        Ok(is_nested)
    }

    fn close(&mut self, is_nested: bool) {
        self.out.extend(is_nested.then_some('E'));
    }

    fn prefix(&mut self, scope: ScopeId) -> Result<()> {
        let scope = self.named_scope(scope);
        match (self.sema.scopes[scope].kind, self.sema.scopes[scope].parent) {
            (ScopeKind::Namespace { path: "std", .. }, _) => self.out.push_str("St"),
            (ScopeKind::Namespace { name, .. }, Some(parent)) if !self.refer_back(Component::Namespace(scope)) => {
                self.prefix(parent)?;
                self.source_name(if name.is_empty() { "_GLOBAL__N_1" } else { name });
                self.seen.push(Component::Namespace(scope));
            }
            (ScopeKind::Class(class), _) => self.type_prefix(self.sema.class_type(class))?,
            _ => {}
        }
        Ok(())
    }

    fn member_name(&mut self, owner: ScopeId, name: &str) -> Result<()> {
        self.prefix(owner)?;
        self.source_name(name);
        Ok(())
    }

    fn template_name(&mut self, id: TemplateId) -> Result<()> {
        if !self.refer_back(Component::Template(id)) {
            self.member_name(self.sema.templates[id].owner, self.sema.templates[id].name)?;
            self.seen.push(Component::Template(id));
        }
        Ok(())
    }

    /// A class template's arguments, with those of its pack gathered again.
    fn instance(&mut self, id: TemplateId, arguments: &'a [Argument<'a>]) -> Result<()> {
        self.template_name(id)?;
        match self.sema.templates[id].parameters.iter().position(|parameter| parameter.is_pack) {
            Some(fixed) if fixed <= arguments.len() => {
                self.arguments(&[&arguments[..fixed], &[Argument::Pack(&arguments[fixed..])]].concat())
            }
            _ => self.arguments(arguments),
        }
    }

    /// A named type without the `N...E` around it.
    fn type_prefix(&mut self, ty: Type<'a>) -> Result<()> {
        if self.refer_back(Component::Type(ty)) {
            return Ok(());
        }
        match *ty.kind {
            TypeKind::Class(id) => match self.sema.classes[id] {
                Class { instance_of: Some((template, arguments)), .. } => self.instance(template, arguments)?,
                Class { owner, name: "", .. } => self.member_name(owner, &format!("$_{}", id.as_u32()))?,
                Class { owner, name, .. } => self.member_name(owner, name)?,
            },
            TypeKind::Enum(id, _) => match self.sema.enums[id] {
                Enum { owner, name: "", .. } => self.member_name(owner, &format!("$e{}", id.as_u32()))?,
                Enum { owner, name, .. } => self.member_name(owner, name)?,
            },
            TypeKind::Dependent(Dependent::Specialization(Argument::Template(template), arguments)) => {
                self.instance(template, arguments)?;
            }
            TypeKind::Dependent(Dependent::Member(outer, name)) => {
                self.type_prefix(outer)?;
                self.source_name(name);
            }
            _ => return self.ty(ty),
        }
        self.seen.push(Component::Type(ty));
        Ok(())
    }

    fn named_type(&mut self, ty: Type<'a>, owner: ScopeId) -> Result<()> {
        let is_nested = self.open(owner, "")?;
        self.type_prefix(ty)?;
        self.close(is_nested);
        Ok(())
    }

    fn parameter(&mut self, index: usize) {
        let _ = write!(self.out, "T{}_", index.checked_sub(1).map_or(String::new(), |number| number.to_string()));
    }

    fn ty(&mut self, ty: Type<'a>) -> Result<()> {
        self.sema.guard.check(Default::default())?;
        if self.refer_back(Component::Type(ty)) {
            return Ok(());
        }
        let wrap = |mangler: &mut Self, code: &str, inner| {
            mangler.out.push_str(code);
            mangler.ty(inner)
        };
        match *ty.kind {
            TypeKind::Array(element, length) => {
                wrap(self, &format!("A{}_", length.map_or(String::new(), |length| length.to_string())), element)?
            }
            _ if ty != ty.unqualified() => wrap(self, &qualifier_codes(ty.qualifiers), ty.unqualified())?,
            TypeKind::Fundamental(fundamental) => {
                self.out.push_str(fundamental.mangling());
                return Ok(());
            }
            TypeKind::Register(register) => self.out.push_str(&format!("u{}{register}", register.to_string().len())),
            TypeKind::Pointer(pointee) => wrap(self, "P", pointee)?,
            TypeKind::Reference(referent, ReferenceKind::Lvalue) => wrap(self, "R", referent)?,
            TypeKind::Reference(referent, ReferenceKind::Rvalue) => wrap(self, "O", referent)?,
            TypeKind::MemberPointer(class, member) => {
                wrap(self, "M", self.sema.class_type(class)).and_then(|()| self.ty(member))?
            }
            TypeKind::Function(signature) => {
                wrap(self, "F", signature.result)?;
                self.parameters(&signature)?;
                self.out.push('E');
            }
            TypeKind::Class(id) => match self.sema.classes[id].name {
                "__warpc_complex_float" => self.out.push_str("Cf"),
                "__warpc_complex_double" => self.out.push_str("Cd"),
                "__warpc_int128" => {
                    let is_signed = matches!(self.sema.classes[id].instance_of, Some((_, [Argument::Value(_, 1)])));
                    self.out.push(if is_signed { 'n' } else { 'o' });
                    return Ok(());
                }
                _ => return self.named_type(ty, self.sema.classes[id].owner),
            },
            TypeKind::Enum(id, _) => return self.named_type(ty, self.sema.enums[id].owner),
            TypeKind::Dependent(Dependent::Specialization(Argument::Template(id), _)) => {
                return self.named_type(ty, self.sema.templates[id].owner);
            }
            TypeKind::Dependent(Dependent::Member(..)) => {
                self.out.push('N');
                return self.type_prefix(ty).map(|()| self.close(true));
            }
            TypeKind::Dependent(Dependent::Specialization(template, arguments)) => {
                if let Argument::Parameter(index) = template {
                    self.ty(Type::of(self.sema.arena.alloc(TypeKind::Dependent(Dependent::Parameter(index)))))?;
                }
                self.arguments(arguments)?;
            }
            TypeKind::Dependent(Dependent::Parameter(index)) => self.parameter(index),
            TypeKind::Dependent(Dependent::Array(element, index)) => {
                self.out.push('A');
                self.parameter(index);
                wrap(self, "_", element)?;
            }
            TypeKind::Dependent(Dependent::MemberPointer(class, member)) => {
                wrap(self, "M", class)?;
                self.ty(member)?;
            }
            TypeKind::Dependent(Dependent::Expansion(element)) => wrap(self, "Dp", element)?,
            TypeKind::Unresolved | TypeKind::Dependent(Dependent::Opaque) => {
                self.out.push_str("Da");
                return Ok(());
            }
        }
        self.seen.push(Component::Type(ty));
        Ok(())
    }

    fn arguments(&mut self, arguments: &[Argument<'a>]) -> Result<()> {
        self.out.push('I');
        for &argument in arguments {
            self.argument(argument)?;
        }
        self.out.push('E');
        Ok(())
    }

    fn argument(&mut self, argument: Argument<'a>) -> Result<()> {
        match argument {
            Argument::Type(ty) => return self.ty(ty),
            Argument::Expansion(&Argument::Type(element)) => {
                return self.ty(Type::of(self.sema.arena.alloc(TypeKind::Dependent(Dependent::Expansion(element)))));
            }
            Argument::Template(id) if self.refer_back(Component::Template(id)) => return Ok(()),
            Argument::Template(id) => {
                let is_nested = self.open(self.sema.templates[id].owner, "")?;
                return self.template_name(id).map(|()| self.close(is_nested));
            }
            Argument::Value(ty, bits) => {
                let address = Address::decode(bits).filter(|_| ty.is_pointer() || ty.is_reference());
                match address.map(|address| address.target) {
                    Some(Target::Variable(id)) => {
                        self.out.push_str(if ty.is_pointer() { "XadL_Z" } else { "L_Z" });
                        self.variable_name(id)?;
                        self.out.extend(ty.is_pointer().then_some('E'));
                    }
                    Some(Target::Function(id)) => {
                        self.out.push_str("XadL_Z");
                        self.encoding(id)?;
                        self.out.push('E');
                    }
                    _ => {
                        self.out.push('L');
                        self.ty(ty)?;
                        self.out.push_str(&ty.integer_value(bits).to_string().replace('-', "n"));
                    }
                }
            }
            Argument::Pack(elements) => {
                self.out.push('J');
                elements.iter().try_for_each(|&element| self.argument(element))?;
            }
            Argument::Parameter(index) | Argument::Expansion(&Argument::Parameter(index)) => {
                self.out.push_str(if matches!(argument, Argument::Parameter(_)) { "X" } else { "Xsp" });
                self.parameter(index);
            }
            Argument::Expansion(_) | Argument::Opaque => self.out.push_str("Li0"),
        }
        self.out.push('E');
        Ok(())
    }

    fn parameters(&mut self, signature: &Signature<'a>) -> Result<()> {
        signature.parameters.iter().try_for_each(|&parameter| self.ty(parameter))?;
        if signature.is_variadic {
            self.out.push('z');
        } else if signature.parameters.is_empty() {
            self.out.push('v');
        }
        Ok(())
    }

    fn variable_name(&mut self, id: VariableId) -> Result<()> {
        let Variable { name, owner, template_arguments, .. } = self.sema.variables[id];
        let is_nested = self.open(owner, "")?;
        self.member_name(owner, name)?;
        if let Some(arguments) = template_arguments {
            self.arguments(arguments)?;
        }
        self.close(is_nested);
        Ok(())
    }

    fn encoding(&mut self, id: FunctionId) -> Result<()> {
        let Function { mut owner, instance_of, specifiers, class, .. } = self.sema.functions[id];
        let name = self.sema.functions[id].name();
        if specifiers.has(Specifiers::FRIEND) {
            owner = self.sema.enclosing_namespace(owner);
        }
        // An instance is spelt with its template's signature.
        let declared = instance_of.map_or(id, |(template, _)| template);
        let signature = self.sema.signature(declared)?;
        let reference =
            signature.this_reference.map_or("", |kind| if kind == ReferenceKind::Lvalue { "R" } else { "O" });
        let is_nested = self.open(owner, &(qualifier_codes(signature.this_qualifiers) + reference))?;
        if instance_of.is_none() || !self.refer_back(Component::FunctionTemplate(declared)) {
            self.prefix(owner)?;
            match (name, operator_code(name)) {
                (CONSTRUCTOR, _) => self.out.push_str("C1"),
                (DESTRUCTOR, _) => self.out.push_str("D1"),
                (CONVERSION, _) => {
                    self.out.push_str("cv");
                    self.ty(signature.result)?;
                }
                (_, Some(code)) => {
                    let is_unary = signature.parameters.len() + usize::from(class.is_some()) == 1;
                    self.out.push_str(match code {
                        "pl" if is_unary => "ps",
                        "mi" if is_unary => "ng",
                        "an" if is_unary => "ad",
                        "ml" if is_unary => "de",
                        _ => code,
                    });
                }
                _ => {
                    let is_internal = specifiers.has(Specifiers::STATIC) && self.sema.class_of_scope(owner).is_none();
                    self.out.extend((is_internal && instance_of.is_none()).then_some('L'));
                    self.source_name(name);
                }
            }
            self.seen.extend(instance_of.map(|_| Component::FunctionTemplate(declared)));
        }
        if let Some((_, arguments)) = instance_of {
            self.arguments(arguments)?;
        }
        self.close(is_nested);
        if specifiers.has(Specifiers::EXTERN_C) && instance_of.is_none() {
            return Ok(());
        } else if instance_of.is_some() && !matches!(name, CONSTRUCTOR | CONVERSION) {
            self.ty(signature.result)?;
        }
        self.parameters(&signature)
    }
}
