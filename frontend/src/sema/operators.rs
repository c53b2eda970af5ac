//! Unary, binary, assignment and conditional operators, built in and overloaded.

use warpc_ir::{Flags, FloatCond, FloatMode, IntCond, Op, Sign};

use super::Sema;
use super::conversions::is_null_constant;
use super::entities::*;
use super::lookup::Wanted;
use super::overloads::{Arguments, Conversions};
use crate::error::{Error, Result, attempt, fail};
use crate::syntax::ast;
use crate::text::outline::operator_function;
use crate::text::token::Pos;
use crate::tree::*;
use crate::types::*;

fn comparison(operator: &str) -> Option<(IntCond, FloatCond)> {
    Some(match operator {
        "==" => (IntCond::Eq, FloatCond::Eq),
        "!=" => (IntCond::Ne, FloatCond::Neu),
        "<" => (IntCond::Slt, FloatCond::Lt),
        "<=" => (IntCond::Sle, FloatCond::Le),
        ">" => (IntCond::Sgt, FloatCond::Gt),
        ">=" => (IntCond::Sge, FloatCond::Ge),
        _ => return None,
    })
}

fn is_assignment(operator: &str) -> bool {
    operator.ends_with('=') && comparison(operator).is_none()
}

/// Whether finding the place involves no evaluation.
fn is_fixed_place(place: Node<'_>) -> bool {
    match place.kind {
        ExprKind::Local(_) | ExprKind::Variable(_) => true,
        ExprKind::Field(object, _) => is_fixed_place(object),
        _ => false,
    }
}

/// The operation for an operator on two operands of one type, with what may be assumed of it.
fn arithmetic(operator: &str, ty: Type<'_>) -> Option<(Op, Flags)> {
    let overflow = if ty.is_signed() { Flags::NSW } else { Flags::NONE };
    Some(match (operator, ty.is_float()) {
        ("+", true) => (Op::FAdd(FloatMode::IEEE), Flags::CONTRACT),
        ("-", true) => (Op::FSub(FloatMode::IEEE), Flags::CONTRACT),
        ("*", true) => (Op::FMul(FloatMode::IEEE), Flags::CONTRACT),
        // On a division, the flag lets `-prec-div=false` approximate it.
        ("/", true) => (Op::FDiv(FloatMode::IEEE), Flags::CONTRACT),
        ("+", false) => (Op::Add, overflow),
        ("-", false) => (Op::Sub, overflow),
        ("*", false) => (Op::Mul, overflow),
        ("/", false) => (Op::Div(ty.sign()), Flags::NONE),
        ("%", false) => (Op::Rem(ty.sign()), Flags::NONE),
        ("&", false) => (Op::And, Flags::NONE),
        ("|", false) => (Op::Or, Flags::NONE),
        ("^", false) => (Op::Xor, Flags::NONE),
        _ => return None,
    })
}

/// The bit-field that a value was read from or stored in, if any.
fn bit_field_of(node: Node<'_>) -> Option<Bits> {
    match node.kind {
        ExprKind::BitField(_, _, bits) => Some(bits),
        ExprKind::Load(inner) | ExprKind::Comma(_, inner) | ExprKind::Assign { target: inner, .. } => {
            bit_field_of(inner)
        }
        ExprKind::Update { target, gives_old: false, .. } => bit_field_of(target),
        _ => None,
    }
}

impl<'a> Sema<'a> {
    /// Applies the integral promotions, by which a bit-field becomes an `int` or `unsigned` if that holds it.
    pub(super) fn promote(&self, value: Node<'a>, source: Node<'a>) -> Node<'a> {
        let ty = match bit_field_of(source).filter(|_| value.ty.is_integer() && value.ty.kind == source.ty.kind) {
            Some(bits) if bits.width < 32 => Type::INT,
            Some(Bits { width: 32, .. }) => {
                if value.ty.is_signed() {
                    Type::INT
                } else {
                    Type::UNSIGNED
                }
            }
            _ => self.promoted(value.ty),
        };
        self.scalar_cast(value, ty)
    }

    /// The same value, promoting as its type says even if it came from a bit-field.
    pub(super) fn forget_bit_field(&self, value: Node<'a>) -> Node<'a> {
        if bit_field_of(value).is_some() { self.operation(Op::Bitcast, &[value], value.ty, value.pos) } else { value }
    }

    /// The usual arithmetic conversions, for promoted types.
    fn common_type(&self, a: Type<'a>, b: Type<'a>) -> Type<'a> {
        use Fundamental::*;
        let position = |ty: Type<'a>| ty.fundamental().map_or(0, |fundamental| fundamental as u8);
        match (a.fundamental(), b.fundamental()) {
            (Some(LongLong), Some(UnsignedLong)) | (Some(UnsignedLong), Some(LongLong)) => UnsignedLongLong.ty(),
            _ => std::cmp::max_by_key(a, b, |&ty| position(ty)),
        }
    }

    /// Calls an overloaded operator, if one suits the operands.
    fn overloaded(&mut self, operator: &'a str, operands: &[Node<'a>], pos: Pos) -> Result<Option<Node<'a>>> {
        let has_class = operands.iter().any(|operand| operand.ty.class().is_some());
        if !has_class && operands.iter().all(|operand| operand.ty.enumeration().is_none()) {
            return Ok(None);
        }
        let (name, mut functions) = (operator_function(operator), Vec::new());
        if let Some(class) = operands[0].ty.class() {
            if operator == "=" {
                self.declare_implicit_members(class, pos)?;
            }
            functions.extend(attempt(self.member_functions(class, name, pos))?.unwrap_or(&[]));
        }
        if !matches!(operator, "=" | "[]") {
            self.find_free_operators(name, operands, pos, &mut functions)?;
        }
        let conversions = if has_class { Conversions::All } else { Conversions::Standard };
        let call = Arguments { is_operator: true, conversions, ..Arguments::of(operands, pos) };
        let chosen = self.best_candidate(&functions, &call);
        // The built-in operator competes too. It is no worse if every class operand has to convert anyway.
        let may_lose = chosen.as_ref().map_or(true, |chosen| {
            let mut pairs = chosen.iter().flat_map(|chosen| operands.iter().zip(&chosen.conversions));
            pairs.all(|(operand, conversion)| operand.ty.class().is_none() || conversion.is_user_defined)
        });
        if has_class && may_lose && operator != "=" {
            let mut scalars = operands.iter().map(|operand| self.unevaluated(|sema| sema.scalar_operand(operand)));
            if scalars.all(|scalar| scalar.is_ok_and(|scalar| scalar.ty.class().is_none())) {
                return Ok(None);
            }
        }
        let id = match chosen? {
            Some(chosen) => chosen.function,
            None if operator == "=" && operands[0].ty.class().is_some() => self.choose(name, &functions, &call)?,
            None => return Ok(None),
        };
        let (object, values) = match self.functions[id].class {
            Some(_) => (Some(operands[0]), &operands[1..]),
            None => (None, operands),
        };
        let call = self.call_function(id, object, values, true, pos)?;
        let needs_order = is_assignment(operator) && !is_fixed_place(operands[0]);
        Ok(Some(if needs_order { self.with_right_side_first(call) } else { call }))
    }

    /// An assignment evaluates its right side first, even if it is a call.
    fn with_right_side_first(&mut self, call: Node<'a>) -> Node<'a> {
        match call.kind {
            ExprKind::Dereference(pointer) => {
                let kind = ExprKind::Dereference(self.with_right_side_first(pointer));
                self.alloc(Expr { kind, ..*call })
            }
            ExprKind::Call(callee, &[left, right]) => {
                let (effect, right) = self.hold(right);
                let kind = ExprKind::Call(callee, self.list(&[left, right]));
                self.comma(effect, self.alloc(Expr { kind, ..*call }))
            }
            _ => call,
        }
    }

    /// Adds the operators that are not members. Lookup passes over classes, whose own operators would hide them.
    fn find_free_operators(
        &mut self,
        name: &'a str,
        operands: &[Node<'a>],
        pos: Pos,
        functions: &mut Vec<FunctionId>,
    ) -> Result<()> {
        let is_block = |&scope: &ScopeId| self.scopes[scope].kind == ScopeKind::Block;
        let blocks: Vec<_> = self.ancestors(self.context.scope).filter(is_block).collect();
        for scope in blocks {
            if let Some(Entity::Functions(found)) = self.lookup_in(scope, name, pos, Wanted::Any)? {
                functions.extend(found);
            }
        }
        let namespace = self.enclosing_namespace(self.context.scope);
        if let Some(Entity::Functions(found)) = self.within(namespace, |sema| sema.lookup(name, pos, Wanted::Any))? {
            functions.extend(found);
        }
        self.lookup_by_arguments(name, operands.iter().map(|operand| operand.ty), pos, functions)
    }

    fn unsuited(&self, operator: &str, operands: &[Node<'a>], pos: Pos) -> Error {
        let types = Vec::from_iter(operands.iter().map(|operand| self.describe(operand))).join(" and ");
        Error::new(pos, format!("there is no `{operator}` for {types}"))
    }

    pub(super) fn prefix_expression(
        &mut self,
        operator: &'a str,
        written: &'a ast::Expr<'a>,
        pos: Pos,
    ) -> Result<Node<'a>> {
        if let ("&", ast::ExprKind::Name(name)) = (operator, written.kind)
            && name.is_qualified()
            && let Entity::Field(class, field) = self.find(name, Wanted::Any)?
        {
            // One more than the offset, so that zero is free to mean null.
            let field = self.field(class, field, pos)?;
            return Ok(self.constant(self.make(TypeKind::MemberPointer(class, field.ty)), field.offset + 1, pos));
        }
        let operand = self.expression(written)?;
        self.prefix(operator, operand, pos)
    }

    pub(super) fn prefix(&mut self, operator: &'a str, operand: Node<'a>, pos: Pos) -> Result<Node<'a>> {
        if let Some(call) = self.overloaded(operator, &[operand], pos)? {
            return Ok(call);
        }
        match operator {
            "&" if matches!(operand.kind, ExprKind::Overloads(_)) => {
                return attempt(self.value(operand)).map(|address| address.unwrap_or(operand));
            }
            "&" if operand.category != Category::Lvalue => fail!(pos, "cannot take the address of a temporary value"),
            "&" => return self.address_of(operand),
            "++" | "--" => return self.update(&operator[1..], operand, self.constant(Type::INT, 1, pos), false, pos),
            "!" => {
                let truth = self.truth(operand)?;
                return Ok(self.operation(Op::Xor, &[truth, self.constant(Type::BOOL, 1, pos)], Type::BOOL, pos));
            }
            _ => {}
        }
        let value = self.scalar_operand(operand)?;
        let is_number = self.is_number(value.ty);
        let promoted = if is_number { self.promote(value, operand) } else { value };
        let ty = promoted.ty;
        Ok(match operator {
            "*" if ty.is_pointer() => self.alloc(Expr { pos, ..*self.dereference(value) }),
            "+" if is_number || ty.is_pointer() => promoted,
            "-" if ty.is_float() => self.operation(Op::FNeg, &[promoted], ty, pos),
            "-" if is_number => self.builtin_binary("-", self.constant(ty, 0, pos), promoted, pos)?,
            "~" if is_number && !ty.is_float() => {
                self.operation(Op::Xor, &[promoted, self.constant(ty, u64::MAX, pos)], ty, pos)
            }
            _ => return Err(self.unsuited(operator, &[operand], pos)),
        })
    }

    pub(super) fn postfix(&mut self, operator: &'a str, operand: Node<'a>, pos: Pos) -> Result<Node<'a>> {
        match self.overloaded(operator, &[operand, self.constant(Type::INT, 0, pos)], pos)? {
            Some(call) => Ok(call),
            None => self.update(&operator[1..], operand, self.constant(Type::INT, 1, pos), true, pos),
        }
    }

    pub(super) fn binary_expression(
        &mut self,
        operator: &'a str,
        left: &'a ast::Expr<'a>,
        right: &'a ast::Expr<'a>,
        pos: Pos,
    ) -> Result<Node<'a>> {
        if matches!(operator, ".*" | "->*") {
            let (object, member) = self.member_pointer_operands(operator, left, right)?;
            let ty = match *member.ty.kind {
                TypeKind::MemberPointer(_, ty) if ty.signature().is_none() => self.qualified(ty, object.ty.qualifiers),
                _ => fail!(pos, "a pointer to a member function must be called"),
            };
            let offset = self.operation(Op::Sub, &[member, self.constant(Type::LONG, 1, pos)], Type::LONG, pos);
            let address = self.address_of(object)?;
            return Ok(self.dereference(self.offset_pointer(self.retyped(address, self.pointer_to(ty)), offset)));
        }
        if let Some(meant) = self.undisguise_cast(operator, left, right, pos)? {
            return self.expression(meant);
        }
        let (left, right) = (self.expression(left)?, self.expression(right)?);
        self.binary(operator, left, right, pos)
    }

    pub(super) fn binary(&mut self, operator: &'a str, left: Node<'a>, right: Node<'a>, pos: Pos) -> Result<Node<'a>> {
        if let ("=", Some(class)) = (operator, left.ty.class())
            && right.ty.class() == Some(class)
            && let SpecialMembers {
                assigns_trivially: true, has_fixed_field: false, has_greedy_assignment: false, ..
            } = self.special(class, pos)?
        {
            let target = self.materialize(left).map(|left| self.with_category(left, Category::Lvalue))?;
            return self.assignable(target, pos).and_then(|target| self.assign_memberwise(target, right));
        }
        if let Some(call) = self.overloaded(operator, &[left, right], pos)? {
            return Ok(call);
        }
        match operator {
            "," => {
                let right = if right.ty == Type::UNRESOLVED { self.sole_function(right)? } else { right };
                self.discarded(left).map(|left| self.comma(left, right))
            }
            "&&" | "||" => {
                let (left, right) = (self.truth(left)?, self.truth(right)?);
                let decided = self.constant(Type::BOOL, (operator == "||").into(), pos);
                Ok(if operator == "&&" { self.select(left, right, decided) } else { self.select(left, decided, right) })
            }
            "=" => {
                let target = self.assignable(left, pos)?;
                let value = self.convert(right, target.ty)?;
                Ok(self.lvalue(ExprKind::Assign { target, value }, target.ty, pos))
            }
            "[]" => {
                let address = self.builtin_binary("+", left, right, pos).ok().filter(|address| address.ty.is_pointer());
                let address = address.ok_or_else(|| self.subscript_error(left, right, pos))?;
                let category = if left.ty.array().is_some() && left.category != Category::Lvalue {
                    Category::Expiring
                } else {
                    Category::Lvalue
                };
                Ok(self.alloc(Expr { pos, category, ..*self.dereference(address) }))
            }
            _ if is_assignment(operator) => self.update(&operator[..operator.len() - 1], left, right, false, pos),
            _ => self.builtin_binary(operator, left, right, pos),
        }
    }

    fn subscript_error(&mut self, left: Node<'a>, right: Node<'a>, pos: Pos) -> Error {
        let element = self.decayed(left.ty).pointee().filter(|element| !element.is_void());
        element
            .and_then(|element| self.measure(element, pos).err())
            .unwrap_or_else(|| self.unsuited("[]", &[left, right], pos))
    }

    fn assignable(&mut self, target: Node<'a>, pos: Pos) -> Result<Node<'a>> {
        if target.ty.qualifiers.is_const {
            match self.root_name(target) {
                Some(name) if matches!(target.kind, ExprKind::Local(_) | ExprKind::Variable(_)) => {
                    fail!(pos, "cannot change `{name}`, which is const")
                }
                Some(name) => fail!(pos, "cannot change const data through `{name}`"),
                None => fail!(pos, "cannot change a value of type {}", self.describe(target)),
            }
        }
        if target.category != Category::Lvalue
            || target.ty.array().is_some()
            || target.ty.signature().is_some()
            || target.ty.is_void()
        {
            fail!(pos, "this value of type {} cannot be assigned to", self.describe(target));
        }
        let mut last = target;
        while let ExprKind::Comma(_, next) = last.kind {
            last = next;
        }
        if matches!(last.kind, ExprKind::Conditional(..)) {
            self.address_of(target)?;
        }
        Ok(target)
    }

    /// Compound assignment, increment and decrement.
    fn update(
        &mut self,
        operator: &'a str,
        target: Node<'a>,
        operand: Node<'a>,
        gives_old: bool,
        pos: Pos,
    ) -> Result<Node<'a>> {
        let Some(target) = self.scalar_place(target)? else {
            return Err(self.unsuited(&format!("{operator}="), &[target, operand], pos));
        };
        let target = self.assignable(target, pos)?;
        let scalar = self.scalar_operand(operand)?;
        if scalar.ty.is_aggregate() || scalar.ty.is_void() {
            return Err(self.unsuited(&format!("{operator}="), &[target, operand], pos));
        }
        let scalar = if self.is_number(scalar.ty) { self.promote(scalar, operand) } else { scalar };
        // The right side is evaluated first.
        let (effect, scalar) =
            if scalar.constant().is_some() { (self.nothing(pos), scalar) } else { self.hold(scalar) };
        let previous = self.node(ExprKind::Previous, target.ty.unqualified(), pos);
        let previous = if self.is_number(previous.ty) { self.promote(previous, target) } else { previous };
        let value = self.builtin_binary(operator, previous, scalar, pos)?;
        let kind = ExprKind::Update { target, value: self.convert(value, target.ty)?, gives_old };
        let result =
            if gives_old { self.node(kind, target.ty.unqualified(), pos) } else { self.lvalue(kind, target.ty, pos) };
        Ok(self.comma(effect, result))
    }

    fn builtin_binary(&mut self, operator: &str, left: Node<'a>, right: Node<'a>, pos: Pos) -> Result<Node<'a>> {
        let (a, b) = (self.scalar_operand(left)?, self.scalar_operand(right)?);
        let is_same_enum = a.ty.enumeration().is_some() && a.ty.kind == b.ty.kind && comparison(operator).is_some();
        if (self.is_number(a.ty) && self.is_number(b.ty)) || is_same_enum {
            if let Some(result) = self.binary_on_numbers(operator, self.promote(a, left), self.promote(b, right), pos) {
                return Ok(result);
            }
        } else if let Some((cond, _)) = comparison(operator) {
            if let Some([a, b]) = self.common_pointers(a, b)? {
                return Ok(self.operation(Op::ICmp(cond.with_sign(Sign::Unsigned)), &[a, b], Type::BOOL, pos));
            }
        } else if matches!(operator, "+" | "-") && a.ty.is_pointer() && self.is_integral(b.ty) {
            return self.index_pointer(a, b, if operator == "+" { 1 } else { -1 });
        } else if operator == "+" && b.ty.is_pointer() && self.is_integral(a.ty) {
            return self.index_pointer(b, a, 1);
        } else if operator == "-"
            && let (Some(first), Some(second)) = (a.ty.pointee(), b.ty.pointee())
            && self.bare(first) == self.bare(second)
        {
            return self.pointer_difference(a, b, pos);
        }
        Err(self.unsuited(operator, &[left, right], pos))
    }

    /// For operands that have been promoted. Gives `None` if their types lack the operator.
    fn binary_on_numbers(&self, operator: &str, a: Node<'a>, b: Node<'a>, pos: Pos) -> Option<Node<'a>> {
        if matches!(operator, "<<" | ">>") && !a.ty.is_float() && !b.ty.is_float() {
            let op = if operator == "<<" { Op::Shl } else { Op::Shr(a.ty.sign()) };
            return Some(self.operation(op, &[a, self.scalar_cast(b, Type::UNSIGNED)], a.ty, pos));
        }
        let ty = self.common_type(a.ty, b.ty);
        let operands = [self.scalar_cast(a, ty), self.scalar_cast(b, ty)];
        if let Some((integer, cond)) = comparison(operator) {
            let op = if ty.is_float() { Op::FCmp { cond, ftz: false } } else { Op::ICmp(integer.with_sign(ty.sign())) };
            return Some(self.operation(op, &operands, Type::BOOL, pos));
        }
        let (op, flags) = arithmetic(operator, ty)?;
        Some(self.operation_with(op, flags, &operands, ty, pos))
    }

    fn pointer_difference(&mut self, a: Node<'a>, b: Node<'a>, pos: Pos) -> Result<Node<'a>> {
        let size = self.stride(a)?.max(1);
        let bytes = self.operation(Op::Sub, &[a, b], Type::LONG, pos);
        let (op, amount) = if size.is_power_of_two() {
            (Op::Shr(Sign::Signed), self.constant(Type::INT, size.ilog2().into(), pos))
        } else {
            (Op::Div(Sign::Signed), self.constant(Type::LONG, size, pos))
        };
        Ok(self.operation(op, &[bytes, amount], Type::LONG, pos))
    }

    /// Brings two pointers, or null pointer constants, to one type.
    fn common_pointers(&mut self, a: Node<'a>, b: Node<'a>) -> Result<Option<[Node<'a>; 2]>> {
        let qualifiers = |node: Node<'a>| node.ty.pointee().map_or(Qualifiers::default(), |pointee| pointee.qualifiers);
        for side in [a, b] {
            let ty = match *side.ty.kind {
                TypeKind::Pointer(pointee) => {
                    self.pointer_to(self.qualified(pointee, qualifiers(a).union(qualifiers(b))))
                }
                TypeKind::MemberPointer(..) => side.ty,
                _ if side.ty.is_null() && is_null_constant(a) && is_null_constant(b) => side.ty,
                _ => continue,
            };
            if let (Some(a), Some(b)) = (attempt(self.convert(a, ty))?, attempt(self.convert(b, ty))?) {
                return Ok(Some([a, b]));
            }
        }
        // Pointers that differ only in qualifiers further down.
        let similar = a.ty.is_pointer() && super::casts::is_similar(a.ty, b.ty);
        Ok(similar.then(|| [a, self.retyped(b, a.ty)]))
    }

    pub(super) fn conditional(
        &mut self,
        condition: &'a ast::Expr<'a>,
        yes: &'a ast::Expr<'a>,
        no: &'a ast::Expr<'a>,
        pos: Pos,
    ) -> Result<Node<'a>> {
        let condition = self.expression(condition).and_then(|condition| self.truth(condition))?;
        let (yes, no) = (self.typed_expression(yes)?, self.typed_expression(no)?);
        match self.common_operands(yes, no)? {
            Some([yes, no]) => Ok(self.select(condition, yes, no)),
            None => Err(self.unsuited("?:", &[yes, no], pos)),
        }
    }

    fn common_operands(&mut self, yes: Node<'a>, no: Node<'a>) -> Result<Option<[Node<'a>; 2]>> {
        if yes.ty.is_void() || no.ty.is_void() {
            return Ok((yes.ty.kind == no.ty.kind).then_some([yes, no]));
        }
        let qualifiers = yes.ty.qualifiers.union(no.ty.qualifiers);
        if yes.is_place() && yes.category == no.category && bit_field_of(yes).or(bit_field_of(no)).is_none() {
            for ty in [yes.ty, no.ty] {
                if self.relation(yes, ty)?.is_some() && self.relation(no, ty)?.is_some() {
                    let mut convert = |side| ty.class().map_or(Ok(side), |class| self.as_base(side, class));
                    let sides = [convert(yes)?, convert(no)?];
                    return Ok(Some(sides.map(|side| self.retyped(side, self.with_qualifiers(ty, qualifiers)))));
                }
            }
        }
        if yes.ty.class().is_some() || no.ty.class().is_some() {
            let targets = if yes.ty.class().is_some() { [yes.ty, no.ty] } else { [no.ty, yes.ty] };
            for ty in targets.map(|ty| self.decayed(ty)) {
                if self.conversion(yes, ty, Conversions::All)?.is_some()
                    && self.conversion(no, ty, Conversions::All)?.is_some()
                {
                    return Ok(Some([self.convert(yes, ty)?, self.convert(no, ty)?]));
                }
            }
        }
        let (a, b) = (self.scalar_operand(yes)?, self.scalar_operand(no)?);
        if a.ty.kind == b.ty.kind && a.ty.class().is_none() {
            // Under nvcc two bit-fields of one type give that type, where GCC goes on to promote by width.
            Ok(Some([self.forget_bit_field(a), self.forget_bit_field(b)]))
        } else if self.is_number(a.ty) && self.is_number(b.ty) {
            let ty = self.common_type(self.promote(a, yes).ty, self.promote(b, no).ty);
            Ok(Some([self.forget_bit_field(self.scalar_cast(a, ty)), self.forget_bit_field(self.scalar_cast(b, ty))]))
        } else {
            self.common_pointers(a, b)
        }
    }
}
