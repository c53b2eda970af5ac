use warpc::ir::{Builder, Type, Typed};

use super::Body;

pub fn lower_for(b: &mut Builder, count: Typed<i32>, first: Typed<i32>, body: Body) -> Typed<i32> {
    let (header, inside, done) = (b.new_block(), b.new_block(), b.new_block());
    let i: Typed<i32> = b.block_parameter(header, Type::I32).typed().unwrap();
    let carried = b.block_parameter(header, Type::I32).typed().unwrap();
    b.jump(header.with(&[Typed::from(0).value(), first.value()]));

    b.switch_to(header);
    let goes_on = b.less(i, count);
    b.branch(goes_on, inside, done);

    b.switch_to(inside);
    let next_carried = body(b, i, carried);
    let next_i = b.add(i, 1);
    b.jump(header.with(&[next_i.value(), next_carried.value()]));

    // The header dominates the exit, so its parameter can be used there.
    b.switch_to(done);
    carried
}
