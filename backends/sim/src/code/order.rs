//! The order in which a function's blocks stand in [`Code`](super::Code), which is what reconverges its lanes.

use warpc_ir::Block;
use warpc_ir::analysis::{Cfg, Loop, Loops};

#[derive(Clone, Copy)]
pub enum Item {
    Block(Block),
    /// The one jump back to a loop's header.
    Repeat(Loop),
}

/// Reverse postorder, with each loop's blocks drawn together and followed by the jump back to its header.
pub fn order(cfg: &Cfg, loops: &Loops) -> Vec<Item> {
    let place = |block: Block, position: u32| {
        let mut nesting: Vec<u32> = loops.enclosing(block).map(|id| cfg.position(loops[id].header)).collect();
        nesting.reverse();
        nesting.push(position);
        nesting
    };
    let mut items: Vec<Item> = cfg.order().iter().copied().map(Item::Block).collect();
    items.extend(loops.inner_first().map(Item::Repeat));
    items.sort_by_cached_key(|&item| match item {
        Item::Block(block) => place(block, cfg.position(block)),
        Item::Repeat(id) => place(loops[id].header, u32::MAX),
    });
    items
}
