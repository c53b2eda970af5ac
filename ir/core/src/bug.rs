//! Panics inside the compiler. On its way out, one collects the pass, the function and the stage in which it struck.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use crate::Diagnostic;

/// A panic that was caught.
#[derive(Debug)]
pub struct Bug {
    pub message: String,
    /// Innermost first.
    places: Vec<String>,
}

impl Bug {
    /// How the message of every diagnostic begins that is our fault and not the user's.
    pub const HEADING: &str = "internal error";

    /// Costs nothing unless `work` panics. What `work` was changing is then fit only to be dropped.
    #[inline]
    pub fn catch<T>(work: impl FnOnce() -> T) -> Result<T, Bug> {
        catch_unwind(AssertUnwindSafe(work)).map_err(Bug::of_panic)
    }

    #[cold]
    fn of_panic(payload: Box<dyn Any + Send>) -> Bug {
        payload.downcast::<Bug>().map(|bug| *bug).unwrap_or_else(|payload| {
            let owned = payload.downcast_ref::<String>().map(String::as_str);
            let message = owned.or_else(|| payload.downcast_ref::<&str>().copied()).unwrap_or("unknown cause");
            Bug { message: message.to_owned(), places: Vec::new() }
        })
    }

    /// Notes the pass that was running.
    pub fn in_pass(mut self, name: &str) -> Bug {
        self.places.push(format!(", in the pass `{name}`"));
        self
    }

    /// Notes the function, and lets the panic go on to the next [`catch`](Bug::catch).
    #[cold]
    pub fn resume_in(mut self, function: &str) -> ! {
        self.places.push(format!(", working on `{function}`"));
        resume_unwind(Box::new(self))
    }

    pub fn report(self, stage: &str) -> Diagnostic {
        Diagnostic::error(format!("{} in {stage}{}: {}", Bug::HEADING, self.places.concat(), self.message))
    }
}
