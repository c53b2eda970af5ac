use warpc::schedule::State;

/// Your part: the first candidate is always correct, and keeps the order of the source. Choose better.
pub fn choose(state: &State) -> usize {
    0
}
