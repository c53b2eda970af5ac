//! The deep stack that the front end runs on, and the guard that keeps recursion inside it.

use std::cell::Cell;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use bumpalo::Bump;
use corosensei::stack::DefaultStack;

use crate::error::{Error, Result};
use crate::limits::MAX_TREE_BYTES;
use crate::text::token::Pos;

/// The front end runs on a stack of this size, of which it touches only what it needs.
const STACK_BYTES: usize = 512 << 20;

/// Runs `work` on a stack that holds the deepest nesting that the front end accepts. The front end does this for
/// itself; a caller that has more to do on such a stack does it first. Switching stacks costs less than a thread.
pub fn on_deep_stack<T>(work: impl FnOnce() -> T) -> io::Result<T> {
    thread_local!(static IS_DEEP: Cell<bool> = const { Cell::new(false) });
    if IS_DEEP.get() {
        return Ok(work());
    }
    let stack = DefaultStack::new(STACK_BYTES)?;
    IS_DEEP.set(true);
    let outcome = corosensei::on_stack(stack, || catch_unwind(AssertUnwindSafe(work)));
    IS_DEEP.set(false);
    Ok(outcome.unwrap_or_else(|panic| resume_unwind(panic)))
}

/// The last defence against what no other limit catches, such as a sum of a million terms, or structs that double
/// forty times. Whatever recurses asks it first.
#[derive(Clone, Copy)]
pub struct Guard<'a> {
    stack_base: usize,
    arena: &'a Bump,
}

fn stack_position() -> usize {
    let marker = 0u8;
    std::ptr::from_ref(&marker).addr()
}

impl<'a> Guard<'a> {
    pub fn new(arena: &'a Bump) -> Self {
        Guard { stack_base: stack_position(), arena }
    }

    pub fn check(self, pos: Pos) -> Result<()> {
        // Half is kept back for the small helpers that recurse without asking.
        if self.stack_base.abs_diff(stack_position()) > STACK_BYTES / 2 {
            return Err(Error::limit(pos, "nesting", format!("{} MiB of compiler stack", STACK_BYTES >> 21)));
        } else if self.arena.allocated_bytes() > MAX_TREE_BYTES {
            return Err(Error::limit(pos, "the checked program", format!("{} MiB", MAX_TREE_BYTES >> 20)));
        }
        Ok(())
    }
}
