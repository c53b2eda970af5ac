//! Passes from other crates: how they change a function, and how the pipeline runs one.

use warpc_ir::{Bug, Diagnostic, Module};

use super::{Block, Builder, Function, Instruction, Value};

/// A transformation or an analysis of one function. [`Extensions::add_pass`](crate::Extensions::add_pass) puts it into
/// the pipeline, which verifies what it leaves.
///
/// ```
/// use warpc::ir::{Edit, Function, Pass, Point};
///
/// struct RoughRoots;
///
/// impl Pass for RoughRoots {
///     fn name(&self) -> &str {
///         "rough-roots"
///     }
///
///     fn run(&self, function: &mut Function) {
///         function.rewrite(|b, instruction| match (instruction.op(), instruction.operands()) {
///             ("fsqrt", &[x]) if x.ty().bits() == 32 => Edit::replace(b.op("sqrt.approx", x.ty(), &[x])),
///             _ => Edit::Keep,
///         });
///     }
/// }
///
/// let mut options = warpc::Options::default();
/// options.extensions.add_pass(Point::Inlined, RoughRoots);
/// let source = warpc::Source::cuda("k.cu", "__global__ void k(float *x) { *x = sqrtf(*x); }");
/// assert!(warpc::compile(&source, &options)?.ptx()?.contains("sqrt.approx.f32"));
/// # Ok::<(), warpc::Error>(())
/// ```
pub trait Pass: Send + Sync {
    /// What messages, `--print-after` and the page of `explain` call it.
    fn name(&self) -> &str;

    /// Called for each kernel, and for each function that was not inlined, whenever a program is optimised.
    fn run(&self, function: &mut Function);
}

/// A place in the pipeline. Passes run there at every level of optimisation; at `-O0` nothing has been inlined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Point {
    /// Calls are inlined and variables are in SSA form. Loops are still as written, and the optimiser follows.
    Inlined,
    /// The optimiser has finished, and a back end follows. Only dead code is still removed.
    Optimized,
}

/// What [`Function::rewrite`] does with an instruction.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Edit {
    /// It stays, after whatever the builder has written.
    Keep,
    /// It goes, and these values stand for its results.
    Replace(Vec<Value>),
}

impl Edit {
    /// Replaces an instruction that has one result.
    pub fn replace(value: impl Into<Value>) -> Edit {
        Edit::Replace(vec![value.into()])
    }
}

impl Function {
    /// Offers every instruction in turn to `edit`, with a builder that writes just before it. The builder may add
    /// blocks: the code that follows goes into the block where it is left.
    pub fn rewrite(&mut self, mut edit: impl FnMut(&mut Builder, &Instruction) -> Edit) {
        self.rebuild(|builder, block| {
            for inst in std::mem::take(&mut builder.function.inner[block].insts) {
                let instruction = builder.function.export_instruction(inst);
                builder.loc = instruction.inner.loc;
                match edit(builder, &instruction) {
                    Edit::Keep => builder.append(inst),
                    Edit::Replace(values) => builder.function.replace(&instruction, &values),
                }
            }
        });
    }

    /// Lets `write` add to the end of `block`. The old terminator follows, unless the builder is left after one of its
    /// own. Blocks that can then no longer be reached are removed.
    pub fn append(&mut self, block: Block, write: impl FnOnce(&mut Builder)) {
        let (wanted, mut write) = (self.import_block(block), Some(write));
        self.rebuild(|builder, block| {
            if let Some(write) = write.take_if(|_| block == wanted) {
                write(builder);
            }
        });
    }

    /// Opens each block in turn for `visit`, and puts its terminator wherever that leaves the builder.
    fn rebuild(&mut self, mut visit: impl FnMut(&mut Builder, warpc_ir::Block)) {
        let stand_in = Function::new(self.inner.declaration());
        let mut builder = Builder::new(std::mem::replace(self, stand_in));
        for block in std::mem::take(&mut builder.function.inner.layout) {
            let data = &mut builder.function.inner[block];
            let (terminator, loc) = (std::mem::take(&mut data.terminator), data.loc);
            builder.enter(block);
            builder.loc = loc;
            visit(&mut builder, block);
            builder.loc = loc;
            builder.terminate(terminator);
        }
        *self = builder.into_function();
    }

    fn replace(&mut self, instruction: &Instruction, values: &[Value]) {
        let (op, results) = (instruction.op(), instruction.results());
        let types = |values: &[Value]| values.iter().map(|value| value.ty()).collect::<Vec<_>>();
        if types(results) != types(values) {
            return self.complain(format!("`{op}` gives {:?}, not {:?}", types(results), types(values)));
        }
        for (&old, new) in instruction.inner.results.iter().zip(self.import_all(values)) {
            if instruction.inner.results.contains(&new) {
                return self.complain(format!("`{op}` is replaced by its own result"));
            }
            self.inner.replace(old, new);
        }
        self.is_changed = true;
    }
}

/// Runs a pass, and says whether it changed anything.
pub(crate) fn run(pass: &dyn Pass, module: &Module, target: &mut warpc_ir::Function) -> Result<bool, Diagnostic> {
    let mut function = Function::new(target.clone());
    let panic = Bug::catch(|| pass.run(&mut function)).err().map(|bug| format!("it panicked: {}", bug.message));
    if let Some(mistake) = function.mistake.take().or(panic) {
        let message = format!("the pass `{}` failed on `{}`: {mistake}", pass.name(), target.name);
        return Err(module.error_at(target.loc, message));
    }
    if function.is_changed {
        let blame = |error: Diagnostic| error.with_note(format!("after the pass `{}`", pass.name()));
        warpc_ir::verify_function(module, &function.inner).map_err(blame)?;
        *target = function.inner;
    }
    Ok(function.is_changed)
}
