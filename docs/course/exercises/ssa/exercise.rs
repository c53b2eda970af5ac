use warpc::ir::{Builder, Type, Typed};

use super::Body;

/// Your part: `carried = first; for (i = 0; i < count; i++) carried = body(i, carried);`, without `b.variable`.
pub fn lower_for(b: &mut Builder, count: Typed<i32>, first: Typed<i32>, body: Body) -> Typed<i32> {
    body(b, 0.into(), first)
}
