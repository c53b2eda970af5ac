use warpc::ir::{Edit, Function, Type, Value};

pub fn expand_reductions(function: &mut Function) {
    function.rewrite(|b, instruction| {
        // Your part: `redux.add`, `redux.smin` and `redux.smax` of `(value, mask)`, where the mask names all lanes.
        Edit::Keep
    });
}
