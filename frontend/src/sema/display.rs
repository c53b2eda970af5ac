//! Names of types and functions, for messages.

use super::Sema;
use super::entities::*;
use crate::constant::{Address, Target};
use crate::text::outline::{CONSTRUCTOR, CONVERSION, DESTRUCTOR};
use crate::tree::{ExprKind, Node};
use crate::types::*;

/// Templates can nest types without bound; a message shows so many levels.
const SHOWN_DEPTH: usize = 5;

impl<'a> Sema<'a> {
    pub fn type_name(&self, ty: Type<'a>) -> String {
        self.declaration_text(ty, String::new(), 0)
    }

    /// Writes a type around a declarator, the way C does.
    fn declaration_text(&self, ty: Type<'a>, inner: String, depth: usize) -> String {
        let Qualifiers { is_const, is_volatile } = ty.qualifiers;
        let qualifiers =
            format!("{}{}", if is_const { "const " } else { "" }, if is_volatile { "volatile " } else { "" });
        let indirect = |target: Type<'a>, symbol: &str| {
            let inner = format!("{symbol}{qualifiers}{inner}").trim_end().to_owned();
            let needs_parentheses = target.array().is_some() || target.signature().is_some();
            self.declaration_text(target, if needs_parentheses { format!("({inner})") } else { inner }, depth + 1)
        };
        let base = match *ty.kind {
            _ if depth > 2 * SHOWN_DEPTH => "...".into(),
            TypeKind::Pointer(pointee) => return indirect(pointee, "*"),
            TypeKind::MemberPointer(class, member) => {
                return indirect(member, &format!("{}::*", self.classes[class].name));
            }
            TypeKind::Reference(referent, ReferenceKind::Lvalue) => return indirect(referent, "&"),
            TypeKind::Reference(referent, ReferenceKind::Rvalue) => return indirect(referent, "&&"),
            TypeKind::Array(element, length) => {
                let length = length.map_or(String::new(), |length| length.to_string());
                return self.declaration_text(element, format!("{inner}[{length}]"), depth + 1);
            }
            TypeKind::Function(Signature { result, parameters, .. }) => {
                let parameters =
                    parameters.iter().map(|&parameter| self.declaration_text(parameter, String::new(), depth + 2));
                return self.declaration_text(
                    result,
                    format!("{inner}({})", Vec::from_iter(parameters).join(", ")),
                    depth + 2,
                );
            }
            TypeKind::Fundamental(fundamental) => fundamental.spelling().into(),
            TypeKind::Register(register) => format!("__warpc_{register}"),
            TypeKind::Class(id) => {
                let class = &self.classes[id];
                let name = if class.call_operator.is_some() { "(lambda)" } else { class.name };
                let arguments = class.instance_of.map_or(String::new(), |(_, all)| self.argument_list(all, depth + 2));
                self.name_within(class.owner, name, depth + 2) + &arguments
            }
            TypeKind::Enum(id, _) => self.name_within(self.enums[id].owner, self.enums[id].name, depth + 2),
            TypeKind::Unresolved => "auto".into(),
            TypeKind::Dependent(Dependent::Parameter(index)) => format!("T{}", index + 1),
            TypeKind::Dependent(_) => "...".into(),
        };
        format!("{qualifiers}{base}{}{inner}", if inner.is_empty() || inner.starts_with('[') { "" } else { " " })
    }

    fn name_within(&self, owner: ScopeId, name: &str, depth: usize) -> String {
        let name = if name.is_empty() { "(anonymous)" } else { name };
        match self.scopes[owner].kind {
            ScopeKind::Namespace { path, .. } if !path.trim_matches(':').is_empty() => {
                format!("{}::{name}", path.trim_matches(':'))
            }
            ScopeKind::Class(class) => {
                format!("{}::{name}", self.declaration_text(self.class_type(class), String::new(), depth))
            }
            _ => name.into(),
        }
    }

    pub fn qualified_name(&self, owner: ScopeId, name: &str) -> String {
        self.name_within(owner, name, 0)
    }

    pub(super) fn scope_name(&self, scope: ScopeId) -> String {
        match self.scopes[scope].kind {
            ScopeKind::Namespace { path, .. } => path.into(),
            ScopeKind::Class(class) => self.class_name(class),
            _ => self.enums.values().find(|found| found.scope == scope).map_or("", |found| found.name).into(),
        }
    }

    fn argument_list(&self, arguments: &[Argument<'a>], depth: usize) -> String {
        format!("<{}>", self.argument_text(Argument::Pack(self.list(arguments)), depth))
    }

    pub(super) fn argument_name(&self, argument: Argument<'a>) -> String {
        self.argument_text(argument, 0)
    }

    fn argument_text(&self, argument: Argument<'a>, depth: usize) -> String {
        match argument {
            Argument::Type(ty) => self.declaration_text(ty, String::new(), depth),
            Argument::Value(ty, bits) if ty.is_bool() => (bits != 0).to_string(),
            Argument::Value(ty, bits) => match Address::decode(bits).filter(|_| ty.is_pointer()) {
                Some(Address { target: Target::Function(id), .. }) => self.functions[id].name().into(),
                _ => ty.integer_value(bits).to_string(),
            },
            Argument::Template(id) => self.templates[id].name.into(),
            Argument::Pack(elements) => {
                let shown = elements.iter().take(16).map(|&element| self.argument_text(element, depth));
                Vec::from_iter(shown.chain((elements.len() > 16).then(|| "...".into()))).join(", ")
            }
            Argument::Parameter(_) | Argument::Expansion(_) | Argument::Opaque => "...".into(),
        }
    }

    pub fn function_name(&self, id: FunctionId) -> String {
        let function = &self.functions[id];
        let class = self.class_of_scope(function.owner).map_or("", |class| self.classes[class].name);
        let name = match function.name() {
            CONSTRUCTOR => class.into(),
            DESTRUCTOR => format!("~{class}"),
            CONVERSION => "operator".into(),
            name => name.to_owned(),
        };
        let arguments = function.instance_of.map_or(String::new(), |(_, all)| self.argument_list(all, 2));
        self.qualified_name(function.owner, &name) + &arguments
    }

    /// The name with the parameters' types.
    pub(super) fn prototype(&mut self, id: FunctionId) -> String {
        let parameters = self.signature(id).map_or(&[][..], |signature| signature.parameters);
        let types: Vec<_> = parameters.iter().map(|&ty| self.type_name(ty)).collect();
        format!("{}({})", self.function_name(id), types.join(", "))
    }

    /// Says what kind of thing an expression is.
    pub(super) fn describe(&self, node: Node<'a>) -> String {
        match node.kind {
            ExprKind::Braces(_) | ExprKind::Designated(..) => "a braced list".into(),
            ExprKind::Overloads(overloads) => format!("the function `{}`", overloads.name),
            _ => format!("`{}`", self.type_name(node.ty)),
        }
    }

    /// The variable that a place is part of, or is reached through.
    pub(super) fn root_name(&self, node: Node<'a>) -> Option<&'a str> {
        match node.kind {
            ExprKind::Local(local) => Some(self.locals[local].name),
            ExprKind::Variable(variable) => Some(self.variables[variable].name),
            ExprKind::Dereference(inner) | ExprKind::Field(inner, _) | ExprKind::BitField(inner, ..) => {
                self.root_name(inner)
            }
            ExprKind::Load(inner) | ExprKind::AddressOf(inner) | ExprKind::Operation(_, _, &[inner, ..]) => {
                self.root_name(inner)
            }
            _ => None,
        }
        .filter(|name| !name.is_empty())
    }
}
