//! Whole functions, built here so that each stresses one part of the back end.

use warpc_ir::{Access, Builder, Edge, Function, IntCond, Intrinsic, Module, Op, Param, Space, Type, Value};
use warpc_sass::{Options, Output, compile};
use warpc_sass_isa::{Arch, Instruction, Opcode, hazards};

fn kernel(body: impl FnOnce(&mut Builder, Value, Value)) -> Module {
    let mut function = Function::new("k", vec![Param::pointer(false)], Vec::new());
    function.is_kernel = true;
    let mut builder = Builder::begin(&mut function);
    let (pointer, thread) = (builder.param(0), builder.intrinsic(Intrinsic::ThreadIdxX, &[])[0]);
    body(&mut builder, pointer, thread);
    builder.ret(&[]);
    builder.finish();
    let mut module = Module::default();
    module.functions.push(function);
    module
}

fn checked(module: &Module, max_registers: Option<u32>) -> (Output, Vec<Instruction>) {
    let output = compile(module, &Options { verify: true, max_registers, ..Options::default() }).unwrap();
    let code = output.cubin.kernels[0].decode(output.cubin.arch).unwrap();
    (output, code)
}

fn count(code: &[Instruction], opcode: Opcode) -> usize {
    code.iter().filter(|instruction| instruction.op.opcode == opcode).count()
}

/// A loop with a divergent exit, in which `width` values of type `ty` pass round in a ring.
fn ring(ty: Type, width: i64) -> Module {
    kernel(|builder, pointer, thread| {
        let access = Access::plain(Space::Global, ty.bytes().into());
        let addresses: Vec<Value> = (0..width).map(|index| builder.offset(pointer, 16 * index)).collect();
        let mut first: Vec<Value> = addresses.iter().map(|&address| builder.load(access, ty, address)).collect();
        first.push(thread);
        let (again, done) = (builder.new_block(), builder.new_block());
        let mut values: Vec<Value> =
            first.iter().map(|&value| builder.function.add_block_param(again, builder.ty(value))).collect();
        builder.jump(Edge::new(again, &first));
        builder.switch_to(again);
        let left = builder.binary_imm(Op::Add, values.pop().unwrap(), -1);
        values.rotate_left(1);
        values[0] = builder.fma(values[0], values[1], values[2]);
        let more = builder.icmp_imm(IntCond::Sgt, left, 0);
        builder.branch(more, Edge::new(again, &[&values[..], &[left]].concat()), done);
        builder.switch_to(done);
        addresses.iter().zip(values).for_each(|(&address, value)| builder.store(access, address, value));
    })
}

#[test]
fn values_that_fit_are_not_spilled() {
    let (output, code) = checked(&ring(Type::F64, 40), None);
    assert_eq!((output.usage[0].spill_store_bytes, output.usage[0].stack_bytes), (0, 0));
    assert_eq!((count(&code, Opcode::Bssy), count(&code, Opcode::Bsync)), (1, 1));
}

#[test]
fn values_that_do_not_fit_are_spilled() {
    for (ty, limit) in [(Type::F32, 24), (Type::F64, 32), (Type::F64, 64)] {
        let usage = checked(&ring(ty, 40), Some(limit)).0.usage.remove(0);
        assert!(usage.registers <= limit && usage.stack_bytes > 0 && !usage.spills.is_empty(), "{usage:?}");
    }
}

#[test]
fn predicates_spill_to_general_registers() {
    let module = kernel(|builder, pointer, thread| {
        let tests: Vec<Value> = (0..20).map(|bound| builder.icmp_imm(IntCond::Ult, thread, 3 * bound + 1)).collect();
        builder.intrinsic(Intrinsic::Clock, &[]);
        for (index, test) in (0..).zip(tests) {
            let (other, address) = (builder.i32(7), builder.offset(pointer, 4 * index));
            let chosen = builder.select(test, thread, other);
            builder.store(Access::plain(Space::Global, 4), address, chosen);
        }
    });
    let (output, code) = checked(&module, None);
    assert_eq!(output.usage[0].stack_bytes, 0);
    assert!(count(&code, Opcode::Isetp) > 20);
}

#[test]
fn a_wait_for_a_lock_yields() {
    let module = kernel(|builder, pointer, _| {
        let (again, done) = (builder.new_block(), builder.new_block());
        builder.fall_into(again);
        let one = builder.i32(1);
        let old =
            builder.op("atomic.exch.global.align4.relaxed.gpu".parse::<Op>().unwrap(), Type::I32, &[pointer, one]);
        let is_taken = builder.icmp_imm(IntCond::Ne, old, 0);
        builder.branch(is_taken, again, done);
        builder.switch_to(done);
        builder.intrinsic(Intrinsic::Barrier, &[one]);
    });
    let (output, code) = checked(&module, None);
    assert_eq!((count(&code, Opcode::Yield), count(&code, Opcode::WarpsyncAll)), (1, 1));
    assert_eq!(output.usage[0].barriers, 2);
}

#[test]
fn the_hazard_checker_catches_every_dropped_wait_and_short_stall() {
    let module = kernel(|builder, pointer, thread| {
        let mut value = thread;
        for _ in 0..4 {
            let offset = builder.resize(warpc_ir::Sign::Unsigned, Type::I64, value);
            let address = builder.ptr_add(pointer, offset);
            value = builder.load(Access::plain(Space::Global, 4), Type::I32, address);
            value = builder.mul(value, value);
            value = builder.unary(Op::Popc, value);
        }
        builder.store(Access::plain(Space::Global, 4), pointer, value);
    });
    let code = checked(&module, None).1;
    let mut caught = 0;
    for (index, instruction) in
        code.iter().enumerate().take_while(|(_, instruction)| instruction.op.opcode != Opcode::Exit)
    {
        let control = instruction.control;
        let shorter = (control.stall > 2).then(|| warpc_sass_isa::Control { stall: control.stall - 1, ..control });
        for control in
            shorter.into_iter().chain((control.wait != 0).then_some(warpc_sass_isa::Control { wait: 0, ..control }))
        {
            let mut broken = code.clone();
            broken[index].control = control;
            assert!(!hazards::check(Arch::Sm90, &broken).is_empty(), "`{instruction}` with {control} was not caught");
            caught += 1;
        }
    }
    assert!(caught >= 16);
}

#[test]
fn a_call_of_an_undefined_function_is_an_error() {
    let mut module = kernel(|_, _, _| {});
    let missing = module.functions.push(Function::new("missing", Vec::new(), Vec::new()));
    let function = module.functions.values_mut().next().unwrap();
    Builder::at_end(function, function.entry()).emit(Op::Call(missing), &[], &[]);
    let error = compile(&module, &Options::default()).err().unwrap();
    assert_eq!(error.message, "`missing` is used in device code but never defined");
}

#[test]
fn a_guard_that_was_a_block_parameter_keeps_its_value() {
    let module = kernel(|builder, pointer, thread| {
        let [is_low, is_odd] =
            [(IntCond::Ult, 5), (IntCond::Ne, 9)].map(|(cond, bound)| builder.icmp_imm(cond, thread, bound));
        let no = builder.bool(false);
        let both = builder.if_else(is_low, |_| [is_odd][..].into(), |_| [no][..].into())[0];
        let store = |builder: &mut Builder| {
            builder.store(Access::plain(Space::Global, 4), pointer, thread);
            Default::default()
        };
        builder.if_else(both, store, |_| Default::default());
    });
    let code = checked(&module, None).1;
    let store = code.iter().find(|instruction| instruction.op.opcode == Opcode::Stg).unwrap();
    assert!(!store.guard.as_register().unwrap().is_zero());
}
