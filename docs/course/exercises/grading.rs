//! What the graders share. Each runs the student's code on the simulator, then compares what it wrote with a snapshot.

use warpc::ir::{Builder, Function, Pass, Point, Typed};
use warpc::{Argument, Device, Launch, Options, Program, SimulatorOptions, Source};

/// One value for each lane of a warp.
pub type Lanes = [i32; 32];

/// -8 to 23, so that both signs and zero occur.
pub const INPUT: Lanes = {
    let (mut lanes, mut lane) = ([0; 32], 0);
    while lane < 32 {
        lanes[lane] = lane as i32 - 8;
        lane += 1;
    }
    lanes
};

/// Without the optimiser, a snapshot shows the student's work and nothing else.
fn unoptimized() -> Options {
    let mut options = Options::default();
    options.opt_level = 0;
    options
}

/// The kernel `k(data)`, which replaces each thread's element `x` by `lower(x)`.
pub fn map_kernel(lower: impl FnOnce(&mut Builder, Typed<i32>) -> Typed<i32>) -> Program {
    let mut b = Builder::kernel("k");
    let (data, thread) = (b.pointer_parameter(), b.thread_index());
    let place = b.element(data, thread);
    let x = b.load(place);
    let result = lower(&mut b, x);
    b.store(place, result);
    warpc::compile(&b.finish().unwrap(), &unoptimized()).unwrap()
}

struct Student<F>(F);

impl<F: Fn(&mut Function) + Send + Sync> Pass for Student<F> {
    fn name(&self) -> &str {
        "exercise"
    }

    fn run(&self, function: &mut Function) {
        self.0(function);
    }
}

/// A kernel in the IR's text form, with `pass` as the only pass.
pub fn with_pass(text: &str, pass: impl Fn(&mut Function) + Send + Sync + 'static) -> Program {
    let mut options = unoptimized();
    options.extensions.add_pass(Point::Inlined, Student(pass));
    warpc::compile(&Source::ir("input.ir", text), &options).unwrap()
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Level {
    /// With the checker, which finds bad accesses and misused warp operations.
    Ir,
    MachineCode,
}

/// What one warp of `k` makes of [`INPUT`].
pub fn run(program: &Program, level: Level) -> Lanes {
    let mut options = SimulatorOptions::default();
    (options.check, options.machine_code) = (level == Level::Ir, level == Level::MachineCode);
    let module = Device::simulator(options).unwrap().load(program).unwrap();
    let mut data = INPUT;
    module.launch("k", Launch::new(1, 32), &mut [Argument::in_out(&mut data)]).unwrap();
    data
}

/// A pass must keep what the kernel computes, and leave the IR of the lesson's snapshot.
pub fn grade_pass(lesson: &str, text: &str, level: Level, pass: impl Fn(&mut Function) + Send + Sync + 'static) {
    let (before, after) = (with_pass(text, |_| {}), with_pass(text, pass));
    assert_eq!(run(&after, level), run(&before, Level::Ir), "the pass changed what the kernel computes");
    assert_snapshot(lesson, &after.ir().unwrap());
}

/// Compares text with `expected.snap` in the lesson's folder.
pub fn assert_snapshot(lesson: &str, text: &str) {
    insta::with_settings!({ snapshot_path => lesson, prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!("expected", text);
    });
}

/// Grades the item of this name in `solution.rs`, and on request that in `exercise.rs`.
macro_rules! graded {
    ($($item:ident),*) => {
        #[test]
        fn solution() {
            grade($(solution::$item),*);
        }

        #[test]
        #[ignore = "it is the student's to finish"]
        fn exercise() {
            grade($(exercise::$item),*);
        }
    };
}
pub(crate) use graded;
