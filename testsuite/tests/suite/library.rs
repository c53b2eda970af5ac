//! The `warpc` crate as its users meet it. The course's solutions exercise more of what passes can do.

use libtest_mimic::Trial;
use warpc::ir::{Builder, Edit, Function, Pass, Point, Type, Typed, Value};
use warpc::schedule::{Heuristic, State};
use warpc::{Argument, Device, Launch, Options, Program, SimulatorOptions, Source};

use crate::support::{Outcome, trials};

pub fn trials() -> Vec<Trial> {
    trials!["library":
        launches_from_slices,
        gives_diagnostics_as_data,
        seeds_change_the_order,
        threads_share_a_device,
        builds_a_reduction_in_shared_memory,
        typed_operations_mind_their_type,
        misuse_of_the_builder_is_an_error,
        passes_run_at_both_points,
        a_bad_pass_is_named,
        any_heuristic_gives_right_code,
        a_bad_heuristic_is_an_error,
    ]
}

fn launches_from_slices() -> Outcome {
    let text = "#include \"step.h\"\n__device__ int calls;\n\
                template <class T> __global__ void add(const T *x, T *y, T by) { y[threadIdx.x] = x[threadIdx.x] + by; }\n\
                __global__ void count() { printf(\"%d\", calls += STEP); }";
    let mut options = Options::default();
    options.instantiations.push("void add<double>(const double *, double *, double)".into());
    let program = warpc::compile(&Source::cuda("k.cu", text).with_header("step.h", "#define STEP 3"), &options)?;
    let module = Device::simulator(SimulatorOptions::default())?.load(&program)?;

    let mut y = [0.0f64; 2];
    let mut arguments = [Argument::input(&[1.0f64, 2.0]), Argument::output(&mut y), Argument::value(0.5f64)];
    assert!(module.launch("add<double>", Launch::new(1, 2), &mut arguments[..2]).is_err());
    module.launch("add<double>", Launch::new(1, 2), &mut arguments)?;
    assert_eq!(y, [1.5, 2.5]);
    module.launch("count", Launch::new(1, 1), &mut [])?;
    assert_eq!(module.launch("count", Launch::new(1, 1), &mut [])?.printed, "6");
    Ok(())
}

fn gives_diagnostics_as_data() -> Outcome {
    let error =
        warpc::compile(&Source::cuda("k.cu", "\n__global__ void k() { oops(); }"), &Options::default()).unwrap_err();
    assert_eq!((error.diagnostics[0].labels[0].line, error.diagnostics[0].labels[0].column), (2, 23));

    let program = warpc::compile(&Source::cuda("k.cu", "__global__ void k(int *p) { *p = 1; }"), &Options::default())?;
    let mut options = SimulatorOptions::default();
    options.check = true;
    let module = Device::simulator(options)?.load(&program)?;
    let error = module.launch("k", Launch::new(1, 2), &mut [Argument::output(&mut [0])]).unwrap_err();
    assert_eq!(error.diagnostics[0].kind.as_deref(), Some("race"));
    assert!(error.to_string().contains("*p = 1;"));
    Ok(())
}

fn seeds_change_the_order() -> Outcome {
    let source =
        Source::cuda("k.cu", "__global__ void k(int *p) { p[atomicAdd(p, 1) + 1] = blockIdx.x * 64 + threadIdx.x; }");
    let program = warpc::compile(&source, &Options::default())?;
    let order = |seed| -> Outcome<[i32; 257]> {
        let mut options = SimulatorOptions::default();
        options.seed = Some(seed);
        let mut order = [0; 257];
        Device::simulator(options)?.load(&program)?.launch(
            "k",
            Launch::new(4, 64),
            &mut [Argument::in_out(&mut order)],
        )?;
        Ok(order)
    };
    assert_eq!(order(1)?, order(1)?);
    assert_ne!(order(1)?, order(2)?);
    Ok(())
}

/// Runs `k` over `data` with one thread for each element, as IR under the checker and as machine code.
fn run<const N: usize>(program: &Program, data: [i32; N]) -> Outcome<[i32; N]> {
    let mut results = [data; 2];
    for (result, machine_code) in results.iter_mut().zip([false, true]) {
        let mut options = SimulatorOptions::default();
        (options.check, options.machine_code) = (!machine_code, machine_code);
        let module = Device::simulator(options)?.load(program)?;
        module.launch("k", Launch::new(1, N as u32), &mut [Argument::in_out(result)])?;
    }
    assert_eq!(results[0], results[1]);
    Ok(results[0])
}

fn threads_share_a_device() -> Outcome {
    let device = Device::simulator(SimulatorOptions::default())?;
    let work = |number: i32| {
        let source = Source::cuda("k.cu", format!("__global__ void k(int *x) {{ *x = {number}; }}"));
        let module = device.load(&warpc::compile(&source, &Options::default()).unwrap()).unwrap();
        let mut x = [0];
        module.launch("k", Launch::new(1, 1), &mut [Argument::output(&mut x)]).unwrap();
        x[0]
    };
    let results =
        std::thread::scope(|scope| [1, 2, 3, 4].map(|n| scope.spawn(move || work(n))).map(|it| it.join().ok()));
    assert_eq!(results, [1, 2, 3, 4].map(Some));
    Ok(())
}

fn builds_a_reduction_in_shared_memory() -> Outcome {
    let mut b = Builder::kernel("k");
    let (data, total, thread) = (b.pointer_parameter::<i32>(), b.shared_array::<i32>(1), b.thread_index());
    let is_first = b.equal(thread, 0);
    b.if_then(is_first, |b| b.store(total, 0));
    b.barrier();
    let place = b.element(data, thread);
    let (x, magnitude) = (b.load(place), b.variable(0));
    let is_negative = b.less(x, 0);
    let negated = b.neg(x);
    b.if_else(is_negative, |b| b.set(magnitude, negated), |b| b.set(magnitude, x));
    let magnitude = b.get(magnitude);
    b.atomic_add(total, magnitude);
    b.barrier();
    let total = b.load(total);
    b.store(place, total);
    assert_eq!(run(&warpc::compile(&b.finish()?, &Options::default())?, [-3, 4, -5, 6])?, [18; 4]);
    Ok(())
}

fn typed_operations_mind_their_type() -> Outcome {
    type Case = (fn(&mut Builder, Typed<i32>) -> Typed<i32>, fn(i32) -> i32);
    macro_rules! case {
        ($ty:ty, $operation:ident($second:expr), $meaning:expr) => {{
            let lower = |b: &mut Builder, x: Typed<i32>| {
                let x: Typed<$ty> = b.convert(x);
                let result = b.$operation(x, $second);
                b.convert(result)
            };
            (lower, |x| $meaning(x as $ty, $second) as i32)
        }};
    }
    let cases: [Case; 9] = [
        case!(i32, shift_right(2), std::ops::Shr::shr),
        case!(u8, shift_right(2), std::ops::Shr::shr),
        case!(i64, rem(5), std::ops::Rem::rem),
        case!(u64, rem(5), std::ops::Rem::rem),
        case!(i8, min(3), i8::min),
        case!(u16, max(3), u16::max),
        case!(u32, xor(9), std::ops::BitXor::bitxor),
        case!(f32, sub(0.5), std::ops::Sub::sub),
        case!(f64, max(-2.5), f64::max),
    ];
    for (lower, meaning) in cases {
        let mut b = Builder::kernel("k");
        let (data, thread) = (b.pointer_parameter(), b.global_index());
        let place = b.element(data, thread);
        let x = b.load(place);
        let result = lower(&mut b, x);
        b.store(place, result);
        let input = [-300, -7, 0, 7, 300];
        assert_eq!(run(&warpc::compile(&b.finish()?, &Options::default())?, input)?, input.map(meaning));
    }
    Ok(())
}

fn misuse_of_the_builder_is_an_error() -> Outcome {
    let check = |words: &str, misuse: fn(&mut Builder)| {
        let mut b = Builder::kernel("k");
        misuse(&mut b);
        let error = b.finish().and_then(|source| warpc::compile(&source, &Options::default())).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    };
    check("unknown operation `addd`", |b| _ = b.op("addd", Type::I32, &[]));
    check("`popc` cannot take (f32)", |b| _ = b.op("popc", Type::I32, &[Typed::from(1.0f32).value()]));
    check("another function", |b| _ = b.neg(Builder::kernel("other").parameter::<f32>()));
    check("another builder", |b| b.set(Builder::kernel("other").variable(0), 1));
    check("no library has a function `f`", |b| _ = b.call::<f32>("f", &[]));
    check("never went there", |b| _ = b.new_block());
    check("each block of `new_block` once", |b| {
        let entry = b.current_block();
        b.jump(entry);
        b.switch_to(entry);
    });
    check("does not dominate", |b| {
        let (thread, mut inside) = (b.thread_index(), None);
        let is_first = b.equal(thread, 0);
        b.if_then(is_first, |b| inside = Some(b.add(thread, 1)));
        b.neg(inside.unwrap());
    });
    Ok(())
}

struct Mine(fn(&mut Function));

impl Pass for Mine {
    fn name(&self) -> &str {
        "mine"
    }

    fn run(&self, function: &mut Function) {
        self.0(function);
    }
}

const TRIPLE: &str = "__device__ int triple(int x) { return x * 3; }
                      __global__ void k(int *x) { x[threadIdx.x] = triple(x[threadIdx.x]); }";

fn passes_run_at_both_points() -> Outcome {
    let halve_even_results = |function: &mut Function| {
        function.rewrite(|b, instruction| {
            let (true, &[address, value]) = (instruction.op().starts_with("store.g"), instruction.operands()) else {
                return Edit::Keep;
            };
            let value: Typed<i32> = value.typed().unwrap();
            let (result, low_bit) = (b.variable(value), b.and(value, 1));
            let is_even = b.equal(low_bit, 0);
            b.if_then(is_even, |b| {
                let half = b.div(value, 2);
                b.set(result, half);
            });
            let result = b.get(result).value();
            Edit::Replace(b.copy(instruction, &[address, result]))
        });
    };
    let mut options = Options::default();
    options.extensions.add_pass(Point::Inlined, Mine(halve_even_results));
    options.extensions.add_pass(Point::Optimized, Mine(halve_even_results));
    assert_eq!(run(&warpc::compile(&Source::cuda("k.cu", TRIPLE), &options)?, [1, 2, 4, 8])?, [3, 3, 3, 6]);
    Ok(())
}

fn a_bad_pass_is_named() -> Outcome {
    let check = |words: &str, pass: fn(&mut Function)| {
        let mut options = Options::default();
        options.extensions.add_pass(Point::Inlined, Mine(pass));
        let error = warpc::compile(&Source::cuda("k.cu", TRIPLE), &options).unwrap().ptx().unwrap_err().to_string();
        assert!(error.contains(words) && error.contains("the pass `mine`"), "{error}");
    };
    check("it panicked: oops", |_| std::panic::resume_unwind(Box::new("oops")));
    check("gives [I32], not [F32]", |f| f.rewrite(|_, _| Edit::replace(Value::constant(Type::F32, 0))));
    check("its own result", |f| f.rewrite(|_, it| Edit::Replace(it.results().to_vec())));
    check("cannot add a parameter", |f| f.append(f.blocks()[0], |b| _ = b.parameter::<u8>()));
    check("`add` cannot take ()", |f| f.append(f.blocks()[0], |b| _ = b.op("add", Type::I32, &[])));
    Ok(())
}

struct Choice(fn(&State) -> usize);

impl Heuristic for Choice {
    fn choose(&self, state: &State) -> usize {
        self.0(state)
    }
}

fn scheduled_by(choose: fn(&State) -> usize) -> Outcome<Program> {
    let text = "__global__ void k(int *x) {
        __shared__ int s[4];
        int own = x[threadIdx.x], sum = 0;
        s[threadIdx.x] = own * own;
        __syncthreads();
        for (int i = 0; i < own; i++) sum += s[(threadIdx.x + i) % 4];
        x[threadIdx.x] = sum;
    }";
    let mut options = Options::default();
    options.extensions.set_heuristic(Choice(choose));
    Ok(warpc::compile(&Source::cuda("k.cu", text), &options)?)
}

fn any_heuristic_gives_right_code() -> Outcome {
    let (first, last) = (scheduled_by(|_| 0)?, scheduled_by(|state| state.ready.len() - 1)?);
    assert_ne!(first.sass()?, last.sass()?);
    for program in [first, last] {
        assert_eq!(run(&program, [1, 2, 3, 20])?, [1, 13, 410, 2070]);
    }
    Ok(())
}

fn a_bad_heuristic_is_an_error() -> Outcome {
    let error = scheduled_by(|_| 999)?.cubin().unwrap_err();
    assert!(error.to_string().contains("the scheduling heuristic failed: it chose index 999"), "{error}");
    Ok(())
}
