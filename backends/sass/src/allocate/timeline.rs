//! Sets of physical registers, and which of them are taken in each slot.

use std::ops::Range;

/// A set of registers. An aligned bundle never straddles two words.
#[derive(Clone, Copy, Default)]
pub struct Set(pub [u64; 4]);

impl Set {
    pub fn below(count: u32) -> Set {
        Set([0, 64, 128, 192].map(|first| u64::MAX.unbounded_shr(64 - count.saturating_sub(first).min(64))))
    }

    pub fn single(index: u8) -> Set {
        let mut set = Set::default();
        set.0[usize::from(index / 64)] = 1 << (index % 64);
        set
    }

    pub fn complement(self) -> Set {
        Set(self.0.map(|word| !word))
    }

    /// Without the places that would put lane `lane` on a register in `taken`.
    pub fn avoiding(mut self, taken: Set, lane: usize) -> Set {
        self.0.iter_mut().zip(taken.0).for_each(|(free, taken)| *free &= !(taken >> lane));
        self
    }

    /// The part that is also in `preferred`, unless that is empty.
    pub fn preferring(self, preferred: Set) -> Set {
        Some(self.avoiding(preferred.complement(), 0)).filter(|set| set.first().is_some()).unwrap_or(self)
    }

    pub fn contains(self, index: u8) -> bool {
        self.0[usize::from(index / 64)] >> (index % 64) & 1 == 1
    }

    pub fn first(self) -> Option<u8> {
        (0..4).find(|&word| self.0[word] != 0).map(|word| (64 * word as u32 + self.0[word].trailing_zeros()) as u8)
    }
}

/// A segment tree over the slots, so that a long live range costs hardly more than a short one. The children of node
/// `n` are `2n` and `2n + 1`, and the slots are the leaves.
#[derive(Default)]
pub struct Timeline {
    leaves: usize,
    /// One tree for each word of a [`Set`] that is in use. Most kernels need only the first.
    trees: Vec<Vec<Node>>,
}

#[derive(Clone, Copy, Default)]
struct Node {
    /// Taken in every slot below the node.
    throughout: u64,
    /// Taken in some slot, by a range that was entered at or below the node.
    somewhere: u64,
}

impl Timeline {
    pub fn new(slots: usize, registers: u32) -> Timeline {
        let leaves = slots.next_power_of_two();
        Timeline { leaves, trees: vec![vec![Node::default(); 2 * leaves]; registers.div_ceil(64) as usize] }
    }

    /// Visits the nodes that make up a range (with `true`), and then every node above those.
    fn walk(leaves: usize, range: Range<usize>, mut visit: impl FnMut(usize, bool)) {
        if range.is_empty() {
            return;
        }
        let (mut start, mut end) = (leaves + range.start, leaves + range.end);
        let (mut first, mut last) = (start / 2, (end - 1) / 2);
        while start < end {
            if start % 2 == 1 {
                visit(start, true);
            }
            if end % 2 == 1 {
                visit(end - 1, true);
            }
            (start, end) = (start.div_ceil(2), end / 2);
        }
        while first > 0 {
            visit(first, false);
            if last != first {
                visit(last, false);
            }
            (first, last) = (first / 2, last / 2);
        }
    }

    pub fn add(&mut self, range: Range<usize>, set: Set) {
        for (nodes, word) in self.trees.iter_mut().zip(set.0).filter(|&(_, word)| word != 0) {
            Timeline::walk(self.leaves, range.clone(), |index, is_inside| {
                nodes[index].somewhere |= word;
                if is_inside {
                    nodes[index].throughout |= word;
                }
            });
        }
    }

    /// Undoes an [`add`](Timeline::add) that overlapped no other of the same registers.
    pub fn remove(&mut self, range: Range<usize>, set: Set) {
        for (nodes, word) in self.trees.iter_mut().zip(set.0).filter(|&(_, word)| word != 0) {
            Timeline::walk(self.leaves, range.clone(), |index, is_inside| {
                let mut below = 0;
                if is_inside {
                    nodes[index].throughout &= !word;
                } else {
                    below = nodes[2 * index].somewhere | nodes[2 * index + 1].somewhere;
                }
                nodes[index].somewhere &= !word | nodes[index].throughout | below;
            });
        }
    }

    /// The registers that are taken in any slot of a range.
    pub fn during(&self, range: Range<usize>) -> Set {
        let mut taken = Set::default();
        for (nodes, word) in self.trees.iter().zip(&mut taken.0) {
            Timeline::walk(self.leaves, range.clone(), |index, is_inside| {
                *word |= if is_inside { nodes[index].somewhere } else { nodes[index].throughout };
            });
        }
        taken
    }
}

#[cfg(test)]
mod tests {
    use super::{Set, Timeline};

    #[test]
    fn a_register_is_taken_exactly_where_ranges_overlap() {
        let ranges = || (0..13).flat_map(|start| (start + 1..=13).map(move |end| start..end));
        for taken in ranges() {
            let mut timeline = Timeline::new(13, 128);
            timeline.add(taken.clone(), Set::single(70));
            for asked in ranges() {
                let overlaps = asked.start < taken.end && taken.start < asked.end;
                assert_eq!(timeline.during(asked).contains(70), overlaps);
            }
        }
    }

    #[test]
    fn removing_a_range_leaves_its_neighbours() {
        let ranges = || (0..13).flat_map(|start| (start + 1..=13).map(move |end| start..end));
        let overlap = |a: &std::ops::Range<usize>, b: &std::ops::Range<usize>| a.start < b.end && b.start < a.end;
        for kept in ranges() {
            for removed in ranges().filter(|removed| !overlap(removed, &kept)) {
                let mut timeline = Timeline::new(13, 128);
                timeline.add(kept.clone(), Set::single(5));
                timeline.add(removed.clone(), Set::single(5));
                timeline.remove(removed, Set::single(5));
                for asked in ranges() {
                    assert_eq!(timeline.during(asked.clone()).contains(5), overlap(&asked, &kept));
                }
            }
        }
    }
}
