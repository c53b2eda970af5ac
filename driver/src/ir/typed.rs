//! The builder's typed operations. The Rust type chooses among the signed, unsigned and floating-point ones.

use std::marker::PhantomData;

use warpc_ir::{
    Access, AtomicOp, FloatCond, FloatMode, Global, IntCond, Intrinsic, MinMaxMode, Op, Ordering, Param, Rounding,
    Scope, Sign, Space,
};

use super::value::sealed::Kind;
use super::{Bits, Builder, Float, Integer, Number, Scalar, Type, Typed, Value};

/// The address of a `T`, in any memory.
#[derive(Clone, Copy, Debug)]
pub struct Pointer<T>(Value, PhantomData<T>);

impl<T: Number> Pointer<T> {
    /// Takes a generic address, which must be aligned for `T`.
    pub fn from_address(address: Typed<u64>) -> Pointer<T> {
        Pointer(address.value(), PhantomData)
    }

    /// Its generic address.
    pub fn address(self) -> Typed<u64> {
        Typed::new(self.0)
    }
}

fn sign<T: Scalar>() -> Sign {
    if T::KIND == Kind::Signed { Sign::Signed } else { Sign::Unsigned }
}

fn either<T: Scalar>(integer: Op, float: Op) -> Op {
    if T::KIND == Kind::Float { float } else { integer }
}

fn comparison<T: Scalar>(integer: IntCond, float: FloatCond) -> Op {
    either::<T>(Op::ICmp(integer.with_sign(sign::<T>())), Op::FCmp { cond: float, ftz: false })
}

fn access<T: Number>() -> Access {
    Access::plain(Space::Generic, size_of::<T>() as u64)
}

macro_rules! binary {
    ($($(#[$doc:meta])* $name:ident<$class:ident> -> $result:ty = $op:expr;)*) => {$(
        $(#[$doc])*
        pub fn $name<T: $class>(&mut self, a: impl Into<Typed<T>>, b: impl Into<Typed<T>>) -> Typed<$result> {
            self.typed($op, &[a.into().value(), b.into().value()])
        }
    )*};
}

impl Builder {
    fn typed<T: Scalar>(&mut self, op: impl Into<Op>, operands: &[Value]) -> Typed<T> {
        Typed::new(self.emit(op.into(), &[T::TYPE], operands)[0])
    }

    /// Adds a parameter to the kernel.
    pub fn parameter<T: Number>(&mut self) -> Typed<T> {
        Typed::new(self.add_parameter(Param::scalar(T::TYPE.inner())))
    }

    /// Adds a parameter that points to global memory.
    pub fn pointer_parameter<T: Number>(&mut self) -> Pointer<T> {
        Pointer(self.add_parameter(Param::pointer(false)), PhantomData)
    }

    /// Adds an array that the threads of a block share, and that starts with arbitrary contents.
    pub fn shared_array<T: Number>(&mut self, length: u32) -> Pointer<T> {
        let Some(module) = &mut self.module else {
            return Pointer(self.refuse("a pass cannot add shared memory", &[Type::I64])[0], PhantomData);
        };
        let (name, size) = (format!("shared${}", module.globals.len()), size_of::<T>() as u64);
        let array = module.globals.push(Global::new(name, Space::Shared, u64::from(length) * size, size));
        let offset: Typed<u32> = self.typed(Op::GlobalAddr(array), &[]);
        Pointer::from_address(self.typed(Op::ToGeneric(Space::Shared), &[offset.value()]))
    }

    /// `threadIdx.x`. Other such registers are operations too: `b.op("ctaid.y", Type::I32, &[])`.
    pub fn thread_index(&mut self) -> Typed<u32> {
        self.typed(Intrinsic::ThreadIdxX, &[])
    }

    /// `blockIdx.x * blockDim.x + threadIdx.x`
    pub fn global_index(&mut self) -> Typed<u32> {
        let block: Typed<u32> = self.typed(Intrinsic::BlockIdxX, &[]);
        let size: Typed<u32> = self.typed(Intrinsic::BlockDimX, &[]);
        let (first, thread) = (self.mul(block, size), self.thread_index());
        self.add(first, thread)
    }

    /// `__syncthreads()`
    pub fn barrier(&mut self) {
        self.emit(Intrinsic::Barrier.into(), &[], &[Value::constant(Type::I32, 0)]);
    }

    /// `pointer + index`
    pub fn element<T: Number, I: Integer>(&mut self, pointer: Pointer<T>, index: Typed<I>) -> Pointer<T> {
        let index: Typed<i64> = self.convert(index);
        let offset = self.mul(index, size_of::<T>() as i64);
        Pointer::from_address(self.typed(Op::PtrAdd, &[pointer.0, offset.value()]))
    }

    /// `*pointer`
    pub fn load<T: Number>(&mut self, pointer: Pointer<T>) -> Typed<T> {
        self.typed(Op::Load(access::<T>()), &[pointer.0])
    }

    /// `*pointer = value`
    pub fn store<T: Number>(&mut self, pointer: Pointer<T>, value: impl Into<Typed<T>>) {
        self.emit(Op::Store(access::<T>()), &[], &[pointer.0, value.into().value()]);
    }

    /// `atomicAdd(pointer, value)`, for types of 32 or 64 bits.
    pub fn atomic_add<T: Number>(&mut self, pointer: Pointer<T>, value: impl Into<Typed<T>>) -> Typed<T> {
        let access = access::<T>().ordered(Ordering::Relaxed, Scope::Device);
        self.typed(Op::Atomic(AtomicOp::Add, access), &[pointer.0, value.into().value()])
    }

    binary! {
        /// `a + b`. Integers wrap, and floats are rounded after every operation.
        add<Number> -> T = either::<T>(Op::Add, Op::FAdd(FloatMode::IEEE));
        /// `a - b`
        sub<Number> -> T = either::<T>(Op::Sub, Op::FSub(FloatMode::IEEE));
        /// `a * b`
        mul<Number> -> T = either::<T>(Op::Mul, Op::FMul(FloatMode::IEEE));
        /// `a / b`. Dividing an integer by zero gives some value.
        div<Number> -> T = either::<T>(Op::Div(sign::<T>()), Op::FDiv(FloatMode::IEEE));
        /// `a % b`
        rem<Integer> -> T = Op::Rem(sign::<T>());
        /// The lesser. A NaN loses to a number.
        min<Number> -> T = either::<T>(Op::Min(sign::<T>()), Op::FMin(MinMaxMode::default()));
        /// The greater. A NaN loses to a number.
        max<Number> -> T = either::<T>(Op::Max(sign::<T>()), Op::FMax(MinMaxMode::default()));
        /// `a == b`
        equal<Number> -> bool = comparison::<T>(IntCond::Eq, FloatCond::Eq);
        /// `a != b`
        not_equal<Number> -> bool = comparison::<T>(IntCond::Ne, FloatCond::Neu);
        /// `a < b`
        less<Number> -> bool = comparison::<T>(IntCond::Slt, FloatCond::Lt);
        /// `a <= b`
        less_or_equal<Number> -> bool = comparison::<T>(IntCond::Sle, FloatCond::Le);
        /// `a & b`, of integers or truth values.
        and<Bits> -> T = Op::And;
        /// `a | b`
        or<Bits> -> T = Op::Or;
        /// `a ^ b`
        xor<Bits> -> T = Op::Xor;
    }

    /// `a << amount`. An amount of the width or more shifts every bit out.
    pub fn shift_left<T: Integer>(&mut self, a: impl Into<Typed<T>>, amount: impl Into<Typed<u32>>) -> Typed<T> {
        self.typed(Op::Shl, &[a.into().value(), amount.into().value()])
    }

    /// `a >> amount`
    pub fn shift_right<T: Integer>(&mut self, a: impl Into<Typed<T>>, amount: impl Into<Typed<u32>>) -> Typed<T> {
        self.typed(Op::Shr(sign::<T>()), &[a.into().value(), amount.into().value()])
    }

    /// `-a`
    pub fn neg<T: Number>(&mut self, a: Typed<T>) -> Typed<T> {
        match T::KIND {
            Kind::Float => self.typed(Op::FNeg, &[a.value()]),
            _ => self.typed(Op::Sub, &[Value::constant(T::TYPE, 0), a.value()]),
        }
    }

    /// The square root, correctly rounded.
    pub fn sqrt<T: Float>(&mut self, a: Typed<T>) -> Typed<T> {
        self.typed(Op::FSqrt(FloatMode::IEEE), &[a.value()])
    }

    /// `a * b + c`, rounded once.
    pub fn fma<T: Float>(&mut self, a: Typed<T>, b: impl Into<Typed<T>>, c: impl Into<Typed<T>>) -> Typed<T> {
        self.typed(Op::Fma(FloatMode::IEEE), &[a.value(), b.into().value(), c.into().value()])
    }

    /// `condition ? if_true : if_false`, with both computed already.
    pub fn select<T: Scalar>(
        &mut self,
        condition: Typed<bool>,
        if_true: impl Into<Typed<T>>,
        if_false: impl Into<Typed<T>>,
    ) -> Typed<T> {
        self.typed(Op::Select, &[condition.value(), if_true.into().value(), if_false.into().value()])
    }

    /// Converts as a cast in CUDA does.
    pub fn convert<To: Number, From: Number>(&mut self, a: Typed<From>) -> Typed<To> {
        let op = match (From::KIND == Kind::Float, To::KIND == Kind::Float) {
            _ if From::TYPE == To::TYPE => return Typed::new(a.value()),
            (true, true) => Op::FConvert(FloatMode::IEEE),
            (true, false) => Op::FloatToInt(sign::<To>(), FloatMode::rounded(Rounding::Zero)),
            (false, true) => Op::IntToFloat(sign::<From>(), Rounding::Nearest),
            (false, false) if From::TYPE.bits() < To::TYPE.bits() => Op::Extend(sign::<From>()),
            (false, false) => Op::Trunc,
        };
        self.typed(op, &[a.value()])
    }
}
