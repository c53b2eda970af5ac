//! Vector clocks that share structure, so that passing one on costs only what is new in it.
//!
//! A clock is a persistent Patricia tree, after Okasaki and Gill, "Fast Mergeable Integer Maps" (1998).

use std::sync::Arc;

/// For each key, the latest time known. A key that is absent has time zero.
#[derive(Clone, Default)]
pub struct Clock(Option<Arc<Node>>);

struct Node {
    /// The bits above `branch` that all keys below share. A leaf has its whole key.
    prefix: u64,
    /// The bit that tells the children apart, or zero in a leaf.
    branch: u64,
    time: u32,
    children: Option<[Arc<Node>; 2]>,
}

impl Node {
    fn covers(&self, key: u64) -> bool {
        if self.branch == 0 { key == self.prefix } else { key & !(self.branch | (self.branch - 1)) == self.prefix }
    }

    fn side_of(&self, key: u64) -> usize {
        usize::from(key & self.branch != 0)
    }
}

/// The result is one of the operands wherever it can be, which is what makes later joins quick.
fn join(a: &Arc<Node>, b: &Arc<Node>) -> Arc<Node> {
    if Arc::ptr_eq(a, b) {
        return a.clone();
    }
    let (outer, inner) = if a.branch >= b.branch { (a, b) } else { (b, a) };
    if !outer.covers(inner.prefix) {
        let branch = 1 << (outer.prefix ^ inner.prefix).ilog2();
        let children = if outer.prefix & branch == 0 { [outer, inner] } else { [inner, outer] };
        let prefix = outer.prefix & !(branch | (branch - 1));
        return Arc::new(Node { prefix, branch, time: 0, children: Some(children.map(Arc::clone)) });
    }
    let Some(mut children) = outer.children.clone() else { return if a.time > b.time { a } else { b }.clone() };
    match &inner.children {
        Some(others) if inner.branch == outer.branch => {
            children = [0, 1].map(|side| join(&children[side], &others[side]))
        }
        _ => {
            let side = outer.side_of(inner.prefix);
            children[side] = join(&children[side], inner);
        }
    }
    let has_these = |node: &&Arc<Node>| {
        node.children
            .as_ref()
            .is_some_and(|own| Arc::ptr_eq(&own[0], &children[0]) && Arc::ptr_eq(&own[1], &children[1]))
    };
    let same = [b, a].into_iter().find(has_these).cloned();
    same.unwrap_or_else(|| Arc::new(Node { children: Some(children), ..**outer }))
}

impl Clock {
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn time_of(&self, key: u64) -> u32 {
        let Some(mut node) = self.0.as_deref() else { return 0 };
        while let Some(children) = &node.children {
            node = &children[node.side_of(key)];
        }
        if node.prefix == key { node.time } else { 0 }
    }

    pub fn learn(&mut self, key: u64, time: u32) {
        if self.time_of(key) < time {
            self.join(&Clock(Some(Arc::new(Node { prefix: key, branch: 0, time, children: None }))));
        }
    }

    pub fn join(&mut self, other: &Clock) {
        match (&self.0, &other.0) {
            (Some(mine), Some(theirs)) => self.0 = Some(join(mine, theirs)),
            (None, theirs) => self.0 = theirs.clone(),
            (_, None) => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn behaves_as_an_array_of_maxima() {
        let mut random = Random::new(7);
        let spread = |key: usize| key as u64 / 8 * 2048 + key as u64 % 8;
        let mut clocks = vec![(Clock::default(), [0; 64]); 6];
        for _ in 0..2000 {
            let (from, key, time) = (clocks[random.index(6)].clone(), random.index(64), random.below(500) as u32);
            let (clock, model) = &mut clocks[random.index(6)];
            clock.learn(spread(key), time);
            model[key] = model[key].max(time);
            if random.below(8) == 0 {
                clock.join(&from.0);
                *model = std::array::from_fn(|key| model[key].max(from.1[key]));
            }
            assert_eq!(std::array::from_fn(|key| clock.time_of(spread(key))), *model);
        }
    }
}
