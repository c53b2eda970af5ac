//! A tiny JIT: an expression over arrays becomes one kernel, with no temporary arrays and no source text.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::{Add, Mul};

use warpc::ir::{Builder, Typed};
use warpc::{Argument, Device, Error, Launch, Module, Options, Program, Source};

#[derive(Clone, PartialEq, Eq, Hash)]
enum Expression {
    /// The array at this place among the inputs.
    Input(usize),
    /// The bits of an `f32`, since a float cannot be a key.
    Constant(u32),
    Add(Box<Expression>, Box<Expression>),
    Mul(Box<Expression>, Box<Expression>),
    Exp(Box<Expression>),
}

impl Expression {
    fn constant(value: f32) -> Expression {
        Expression::Constant(value.to_bits())
    }

    fn exp(self) -> Expression {
        Expression::Exp(self.into())
    }

    /// Writes the code for one element, given that element of each input.
    fn lower(&self, b: &mut Builder, inputs: &[Typed<f32>]) -> Typed<f32> {
        match self {
            Expression::Input(place) => inputs[*place],
            Expression::Constant(bits) => f32::from_bits(*bits).into(),
            Expression::Add(left, right) => {
                let (left, right) = (left.lower(b, inputs), right.lower(b, inputs));
                b.add(left, right)
            }
            Expression::Mul(left, right) => {
                let (left, right) = (left.lower(b, inputs), right.lower(b, inputs));
                b.mul(left, right)
            }
            Expression::Exp(operand) => {
                let operand = operand.lower(b, inputs);
                b.call("exponential", &[operand.value()])
            }
        }
    }
}

impl Add for Expression {
    type Output = Expression;

    fn add(self, other: Expression) -> Expression {
        Expression::Add(self.into(), other.into())
    }
}

impl Mul for Expression {
    type Output = Expression;

    fn mul(self, other: Expression) -> Expression {
        Expression::Mul(self.into(), other.into())
    }
}

/// `map(length, output, inputs...)`
fn build_kernel(expression: &Expression, input_count: usize, maths: &Program) -> Result<Source, Error> {
    let mut b = Builder::kernel_with("map", maths);
    let length = b.parameter::<u32>();
    let output = b.pointer_parameter::<f32>();
    let inputs: Vec<_> = (0..input_count).map(|_| b.pointer_parameter::<f32>()).collect();

    let index = b.global_index();
    let is_inside = b.less(index, length);
    b.if_then(is_inside, |b| {
        let mut elements = Vec::new();
        for &input in &inputs {
            let place = b.element(input, index);
            elements.push(b.load(place));
        }
        let result = expression.lower(b, &elements);
        let place = b.element(output, index);
        b.store(place, result);
    });
    b.finish()
}

struct Jit {
    device: Device,
    maths: Program,
    kernels: HashMap<(Expression, usize), Module>,
}

impl Jit {
    fn new() -> Result<Jit, Error> {
        let source =
            Source::cuda("maths.cu", r#"extern "C" __device__ float exponential(float x) { return expf(x); }"#);
        let mut options = Options::default();
        options.relocatable = true;
        Ok(Jit { device: Device::auto()?, maths: warpc::compile(&source, &options)?, kernels: HashMap::new() })
    }

    /// Stops at the end of the shortest input.
    fn evaluate(&mut self, expression: &Expression, inputs: &[&[f32]]) -> Result<Vec<f32>, Error> {
        const THREADS: u32 = 128;
        let module = match self.kernels.entry((expression.clone(), inputs.len())) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let source = build_kernel(expression, inputs.len(), &self.maths)?;
                new.insert(self.device.load(&warpc::compile(&source, &Options::default())?)?)
            }
        };
        let length = inputs.iter().map(|input| input.len()).min().unwrap_or(0) as u32;
        let mut output = vec![0.0; length as usize];
        let mut arguments = vec![Argument::value(length), Argument::output(&mut output)];
        arguments.extend(inputs.iter().map(|input| Argument::input(input)));
        module.launch("map", Launch::new(length.div_ceil(THREADS).max(1), THREADS), &mut arguments)?;
        Ok(output)
    }
}

fn main() -> Result<(), Error> {
    let x: Vec<f32> = (0..1000).map(|index| index as f32 / 100.0).collect();
    let y = vec![3.0; x.len()];
    let decay = Expression::Input(1) * (Expression::Input(0) * Expression::constant(-0.5)).exp();

    let mut jit = Jit::new()?;
    let result = jit.evaluate(&(decay + Expression::constant(1.0)), &[&x, &y])?;
    for ((x, y), got) in x.iter().zip(&y).zip(&result) {
        assert!((y * (x * -0.5).exp() + 1.0 - got).abs() < 1e-5);
    }
    println!("y * exp(-x / 2) + 1 = {:.3?}... on the {}", &result[..4], jit.device.name());
    Ok(())
}
