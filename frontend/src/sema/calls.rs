//! Calls: of functions, members, function objects and IR operations.

use warpc_ir::{Access, Op, Space};

use super::Sema;
use super::entities::*;
use super::exceptions::Callee;
use super::initialization::Initializer;
use super::lookup::Wanted;
use super::overloads::Arguments;
use crate::error::{Result, fail};
use crate::syntax::ast::{self, TemplateArgument};
use crate::text::outline::{CONSTRUCTOR, DESTRUCTOR};
use crate::text::token::Pos;
use crate::tree::*;
use crate::types::*;

impl<'a> Sema<'a> {
    pub(super) fn call_expression(
        &mut self,
        callee: &'a ast::Expr<'a>,
        written: &'a [ast::Expr<'a>],
        pos: Pos,
    ) -> Result<Node<'a>> {
        let mut inner = callee;
        while let ast::ExprKind::Parenthesized(next) = inner.kind {
            inner = next;
        }
        let target = match inner.kind {
            ast::ExprKind::Name(name) => {
                let qualifier = self.qualifier(name)?;
                let entity = self.find_part(qualifier, &name.last, Wanted::Any)?;
                let searches_arguments = !name.is_qualified() && std::ptr::eq(inner, callee);
                match entity {
                    Some(Entity::Type(ty)) => {
                        let values = self.expression_list(written)?;
                        return self.functional_cast(ty, Initializer::Direct(values), pos);
                    }
                    Some(Entity::Template(id)) => {
                        let initializer = Initializer::Direct(self.expression_list(written)?);
                        let ty = self.deduce_class_arguments(id, initializer, pos)?;
                        return self.functional_cast(ty, initializer, pos);
                    }
                    Some(Entity::Functions(functions)) if searches_arguments => {
                        return self.call_by_name(name, functions, written, pos);
                    }
                    None if searches_arguments => return self.call_by_name(name, &[], written, pos),
                    Some(entity) => self.entity_value(entity, name)?,
                    None => return Err(self.undeclared(qualifier, &name.last)),
                }
            }
            ast::ExprKind::Member { object, is_arrow, name } if name.last.text == DESTRUCTOR => {
                let object = self.member_object(object, is_arrow)?;
                return self.destroy_dynamically(object, name.is_qualified());
            }
            ast::ExprKind::Binary(operator @ (".*" | "->*"), object, member) => {
                let (object, member) = self.member_pointer_operands(operator, object, member)?;
                match *member.ty.kind {
                    TypeKind::MemberPointer(_, Type { kind: TypeKind::Function(signature), .. }) => {
                        let (this, values) = (self.address_of(object)?, self.expression_list(written)?);
                        self.note_call(Callee::Unknown);
                        return self.call_pointer(member, signature, Some(this), values, pos);
                    }
                    _ => self.expression(callee)?,
                }
            }
            _ => self.expression(callee)?,
        };
        let values = self.expression_list(written)?;
        self.call_value(target, values, pos)
    }

    fn call_by_name(
        &mut self,
        name: &'a ast::Name<'a>,
        found: &'a [FunctionId],
        written: &'a [ast::Expr<'a>],
        pos: Pos,
    ) -> Result<Node<'a>> {
        let values = self.expression_list(written)?;
        let mut functions = found.to_vec();
        if !found.iter().any(|&id| self.class_of_scope(self.functions[id].owner).is_some()) {
            self.lookup_by_arguments(
                name.last.text,
                values.iter().map(|value| value.ty),
                name.last.pos,
                &mut functions,
            )?;
        }
        if functions.is_empty() {
            return Err(self.undeclared(None, &name.last));
        }
        let set = self.entity_value(Entity::Functions(self.list(&functions)), name)?;
        self.call_value(set, values, pos)
    }

    /// Calls a function that the language itself needs, such as `malloc` or `begin`.
    pub(super) fn call_named(&mut self, name: &'a str, values: &[Node<'a>], pos: Pos) -> Result<Node<'a>> {
        let mut functions = self.own_functions(self.global, name)?.to_vec();
        self.lookup_by_arguments(name, values.iter().map(|value| value.ty), pos, &mut functions)?;
        let id = self.choose(name, &functions, &Arguments::of(values, pos))?;
        self.call_function(id, None, values, false, pos)
    }

    pub(super) fn call_member(
        &mut self,
        object: Node<'a>,
        name: &'a str,
        values: &[Node<'a>],
        pos: Pos,
    ) -> Result<Node<'a>> {
        let functions = self.functions_of_type(object.ty, name, pos)?;
        if functions.is_empty() {
            fail!(pos, "{} has no `{name}`", self.describe(object));
        }
        let id = self.choose(name, functions, &Arguments { object: Some(object), ..Arguments::of(values, pos) })?;
        self.call_function(id, Some(object), values, true, pos)
    }

    fn call_value(&mut self, callee: Node<'a>, values: &[Node<'a>], pos: Pos) -> Result<Node<'a>> {
        if let ExprKind::Overloads(overloads) = callee.kind {
            let explicit = self.explicit_arguments(overloads, pos)?;
            let call = Arguments {
                object: overloads.object,
                template_arguments: explicit.as_deref(),
                ..Arguments::of(values, pos)
            };
            let id = self.choose(overloads.name, overloads.functions, &call)?;
            return self.call_function(id, overloads.object, values, !overloads.is_qualified, pos);
        }
        if let Some(class) = callee.ty.class()
            && !self.member_functions(class, "operator()", pos)?.is_empty()
        {
            return self.call_member(callee, "operator()", values, pos);
        }
        let pointer = self.scalar_operand(callee)?;
        match (pointer.kind, pointer.ty.pointee().and_then(Type::signature)) {
            (ExprKind::AddressOf(&Expr { kind: ExprKind::Function(id), ty, .. }), Some(signature))
                if ty.signature() == Some(signature) =>
            {
                self.call_function(id, None, values, false, pos)
            }
            (_, Some(signature)) => {
                self.note_call(Callee::Unknown);
                self.call_pointer(pointer, signature, None, values, pos)
            }
            _ => fail!(pos, "{} cannot be called", self.describe(callee)),
        }
    }

    /// Converts an argument. A class is built by the caller, who passes its address and destroys it.
    fn pass(&mut self, value: Node<'a>, parameter: Type<'a>) -> Result<Node<'a>> {
        let converted = self.convert(value, parameter)?;
        if parameter.class().is_none() {
            return Ok(converted);
        }
        let copy = self.materialize(converted)?;
        self.address_of(copy)
    }

    /// The arguments that `...` takes go in a buffer, each at its natural alignment, as `vprintf` expects.
    fn pack_variadic(&mut self, values: &[Node<'a>], pos: Pos) -> Result<Node<'a>> {
        let (mut parts, mut end) = (Vec::new(), 0u64);
        for &value in values {
            let value = self.value(value)?;
            if value.ty.is_void() {
                fail!(value.pos, "an argument cannot have type `void`");
            }
            let value = match value.ty {
                ty if ty.class().is_some() => self.convert(value, ty)?,
                ty if ty.is_float() => self.scalar_cast(value, Type::DOUBLE),
                ty => self.scalar_cast(value, self.promoted(ty)),
            };
            let (size, align) = self.measure(value.ty, value.pos)?;
            parts.push(Part::at(end.next_multiple_of(align), value));
            end = end.next_multiple_of(align) + size;
        }
        if parts.is_empty() {
            return Ok(self.constant(Type::VOID_POINTER, 0, pos));
        }
        let buffer = self.aggregate(self.array_of(Type::LONG, Some(end.div_ceil(8))), false, &parts, pos);
        self.value(buffer)
    }

    fn pass_all(
        &mut self,
        signature: &Signature<'a>,
        this: Option<Node<'a>>,
        values: &[Node<'a>],
        pos: Pos,
    ) -> Result<Vec<Node<'a>>> {
        let count = signature.parameters.len();
        if values.len() < count || (values.len() > count && !signature.is_variadic) {
            fail!(pos, "the function takes {count} arguments, not {}", values.len());
        }
        let mut passed = Vec::from_iter(this);
        for (&value, &parameter) in values.iter().zip(signature.parameters) {
            passed.push(self.pass(value, parameter)?);
        }
        if signature.is_variadic {
            passed.push(self.pack_variadic(&values[count..], pos)?);
        }
        Ok(passed)
    }

    /// The result of a call or an operation that gives a reference as a pointer.
    fn returned(&self, raw: Node<'a>, result: Type<'a>) -> Node<'a> {
        match result.reference() {
            Some((_, ReferenceKind::Lvalue)) => self.dereference(raw),
            Some(_) => self.with_category(self.dereference(raw), Category::Expiring),
            None => raw,
        }
    }

    fn call_pointer(
        &mut self,
        pointer: Node<'a>,
        signature: &Signature<'a>,
        this: Option<Node<'a>>,
        values: &[Node<'a>],
        pos: Pos,
    ) -> Result<Node<'a>> {
        let passed = self.pass_all(signature, this, values, pos)?;
        let ty = self.storage_type(signature.result);
        let ty = if ty.class().is_some() { ty } else { ty.unqualified() };
        Ok(self.returned(self.node(ExprKind::Call(pointer, self.list(&passed)), ty, pos), signature.result))
    }

    /// The values, followed by the default arguments for the parameters that they leave.
    fn with_defaults(&mut self, id: FunctionId, values: &[Node<'a>]) -> Result<Vec<Node<'a>>> {
        let missing = self.signature(id)?.parameters.len().saturating_sub(values.len());
        let Function { declarator, scope, .. } = self.functions[id];
        let parameters = declarator.parameters();
        let defaults: Vec<_> = parameters.iter().filter_map(|parameter| parameter.default).collect();
        let mut all = values.to_vec();
        for default in &defaults[defaults.len().saturating_sub(missing)..] {
            all.push(self.within(scope, |sema| sema.expression(default))?);
        }
        Ok(all)
    }

    pub(super) fn call_function(
        &mut self,
        id: FunctionId,
        object: Option<Node<'a>>,
        values: &[Node<'a>],
        may_dispatch: bool,
        pos: Pos,
    ) -> Result<Node<'a>> {
        if self.functions[id].is_kernel() {
            fail!(pos, "the kernel `{}` can be launched, but not called", self.function_name(id));
        }
        let values = self.with_defaults(id, values)?;
        if let Some(operation) = self.builtin_operation(id, &values, pos)? {
            return Ok(operation);
        }
        let mut object = match (self.functions[id].class, object) {
            (Some(class), Some(object)) => {
                Some(self.materialize(object).and_then(|object| self.as_base(object, class))?)
            }
            (Some(class), None) if self.context.is_unevaluated => Some(self.imaginary_object(class, pos)),
            (Some(_), None) => fail!(pos, "`{}` needs an object to be called on", self.function_name(id)),
            (None, _) => object,
        };
        if self.functions[id].is_defaulted()
            && let (Some(target), &[source]) = (object, &values[..])
        {
            let parameter = self.signature(id)?.parameters[0];
            let source = self.convert(source, parameter).map(|address| self.returned(address, parameter))?;
            return self.assign_memberwise(target, source);
        }
        self.note_call(Callee::Function(id));
        let function = self.function_place(id, pos)?;
        let signature = self.signature(id)?;
        let mut effect = self.nothing(pos);
        if self.functions[id].class.is_none()
            && let Some(unused) = object.take()
        {
            effect = self.discarded(unused)?;
        }
        let mut pointer = self.address_of(function)?;
        let mut this = object.map(|object| self.address_of(object)).transpose()?;
        let has_known_type = matches!(object, Some(Expr { kind: ExprKind::Local(_) | ExprKind::Temporary { .. }, .. }));
        if let Some(slot) = self.virtual_slot(id, pos)?
            && let Some(address) = &mut this
            && may_dispatch
            && !has_known_type
        {
            (effect, pointer, *address) = self.dispatch(address, slot, pointer.ty);
        }
        let call = self.call_pointer(pointer, &signature, this, &values, pos)?;
        // A static member's object is evaluated only if that could matter.
        Ok(if is_pure_place(effect) { call } else { self.comma(effect, call) })
    }

    /// A value of the class, built by one of its constructors or by one that it inherits.
    pub(super) fn call_constructor(
        &mut self,
        class: ClassId,
        id: FunctionId,
        values: &[Node<'a>],
        pos: Pos,
    ) -> Result<Node<'a>> {
        let owner = self.functions[id].class.unwrap_or(class);
        let signature = self.signature(id)?;
        let built = match (self.functions[id].is_defaulted(), values) {
            (true, &[source]) => {
                let source = self.convert(source, signature.parameters[0])?;
                self.copy_memberwise(self.returned(source, signature.parameters[0]))?
            }
            (true, []) if self.special(owner, pos)?.constructs_trivially => {
                self.aggregate(self.class_type(owner), false, &[], pos)
            }
            _ => {
                self.note_call(Callee::Function(id));
                let (function, values) = (self.function_place(id, pos)?, self.with_defaults(id, values)?);
                let pointer = self.address_of(function)?;
                let signature = Signature { result: self.class_type(owner), ..signature };
                self.call_pointer(pointer, &signature, None, &values, pos)?
            }
        };
        if owner == class {
            return Ok(built);
        }
        self.built_in_place(self.class_type(class), pos, |sema, object| {
            sema.initialize_subobjects(object, &[], Some(built))
        })
    }

    /// The spelling of the IR operation that a function stands for, if it has `__warpc_op`.
    pub(super) fn operation_spelling(&mut self, id: FunctionId) -> Result<Option<String>> {
        match self.attribute(id, "warpc_op") {
            Some((ast::Attribute { arguments: [TemplateArgument::Expr(text)], .. }, _)) => {
                self.string_text(text).map(Some)
            }
            _ => Ok(None),
        }
    }

    pub(super) fn builtin_operation(
        &mut self,
        id: FunctionId,
        values: &[Node<'a>],
        pos: Pos,
    ) -> Result<Option<Node<'a>>> {
        let function = &self.functions[id];
        if !function.declarator.pos.is_builtin() || function.name() == CONSTRUCTOR {
            return Ok(None);
        }
        let name = function.name().trim_start_matches("__builtin_");
        if let ("memcpy" | "memset", &[to, from, size]) = (name, values) {
            return self.block_operation(name == "memcpy", to, from, size, pos);
        }
        let Some(spelling) = self.operation_spelling(id)? else { return Ok(None) };
        let signature = self.signature(id)?;
        let operands = self.pass_all(&signature, None, values, pos)?;
        let ty = self.storage_type(signature.result).unqualified();
        let raw = match (spelling.as_str(), operands.first()) {
            ("trap", _) => self.node(ExprKind::Stop(Stop::Trap), Type::VOID, pos),
            ("unreachable", _) => self.node(ExprKind::Stop(Stop::Unreachable), Type::VOID, pos),
            ("identity", Some(operand)) => self.retyped(operand, ty),
            _ => match spelling.parse() {
                Ok(op) => self.operation(op, &operands, ty, pos),
                Err(message) => fail!(pos, "in the built-in `{}`: {message}", self.function_name(id)),
            },
        };
        Ok(Some(self.returned(raw, signature.result)))
    }

    /// `memcpy` or `memset` of a constant size, which keeps the alignment of its pointers' types.
    fn block_operation(
        &mut self,
        is_copy: bool,
        to: Node<'a>,
        from: Node<'a>,
        size: Node<'a>,
        pos: Pos,
    ) -> Result<Option<Node<'a>>> {
        let size = self.convert(size, Type::SIZE)?;
        if size.constant().is_none() || to.ty.class().is_some() || from.ty.class().is_some() {
            return Ok(None);
        }
        let mut access = |pointer: Node<'a>| {
            let pointee = self.decayed(pointer.ty).pointee().unwrap_or(Type::CHAR);
            Access::plain(Space::Generic, self.measure(pointee, pos).map_or(1, |(_, align)| align))
        };
        let op = if is_copy { Op::MemCopy { to: access(to), from: access(from) } } else { Op::MemSet(access(to)) };
        let source =
            if is_copy { self.pointer_to(self.with_qualifiers(Type::VOID, Qualifiers::CONST)) } else { Type::CHAR };
        let (to, from) = (self.convert(to, Type::VOID_POINTER)?, self.convert(from, source)?);
        let (effect, to) = self.hold(to);
        Ok(Some(self.sequence(&[effect, self.operation(op, &[to, from, size], Type::VOID, pos)], to)))
    }
}

fn is_pure_place(node: Node<'_>) -> bool {
    match node.kind {
        ExprKind::Local(_) | ExprKind::Variable(_) | ExprKind::Constant(_) => true,
        ExprKind::Dereference(inner) | ExprKind::Field(inner, _) | ExprKind::Load(inner) => is_pure_place(inner),
        _ => false,
    }
}
