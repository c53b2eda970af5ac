//! A pass of one's own, in a command that takes all of warpc's arguments.
//!
//! On a GPU, dividing an integer by zero quietly gives some value. This pass makes it abort the launch.

use std::process::ExitCode;

use warpc::Extensions;
use warpc::ir::{Edit, Function, Pass, Point, Type, Value};

struct CheckedDivision;

impl Pass for CheckedDivision {
    fn name(&self) -> &str {
        "checked-division"
    }

    fn run(&self, function: &mut Function) {
        function.rewrite(|b, instruction| {
            let ("div.s" | "div.u" | "rem.s" | "rem.u", &[_, divisor]) = (instruction.op(), instruction.operands())
            else {
                return Edit::Keep;
            };
            if divisor.as_constant().is_some_and(|constant| constant != 0) {
                return Edit::Keep;
            }
            let is_zero = b.op("icmp.eq", Type::I1, &[divisor, Value::constant(divisor.ty(), 0)]);
            b.if_then(is_zero.typed().expect("it is an i1"), |b| b.trap());
            Edit::Keep
        });
    }
}

fn main() -> ExitCode {
    let mut extensions = Extensions::default();
    // This early, the optimiser can still share the checks and move them out of loops.
    extensions.add_pass(Point::Inlined, CheckedDivision);
    warpc::run_command(extensions)
}
