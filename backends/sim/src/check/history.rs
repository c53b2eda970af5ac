//! The earlier accesses to each word of some memory, as far as a later one could race with them.
//!
//! An access takes the place of those that are ordered before it and that race with no more than it does, as in
//! FastTrack (Flanagan and Freund, PLDI 2009). Of many unordered accesses of one style, such as all the reads of a
//! table, three are kept, from threads as far apart as possible. So no race is invented, and few can be missed.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::order::{Messages, MessagesAt, Order};

/// Which threads an access is atomic for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    Weak,
    Block,
    Device,
}

/// One enum rather than two fields, so that a [`Word`] takes just 16 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Read,
    Write,
    BlockRead,
    BlockWrite,
    DeviceRead,
    DeviceWrite,
}

impl Style {
    pub fn new(writes: bool, strength: Strength) -> Style {
        use Style::*;
        [Read, Write, BlockRead, BlockWrite, DeviceRead, DeviceWrite][2 * strength as usize + usize::from(writes)]
    }

    fn writes(self) -> bool {
        self as u8 & 1 == 1
    }

    fn strength(self) -> Strength {
        [Strength::Weak, Strength::Block, Strength::Device][self as usize / 2]
    }

    pub fn describe(self) -> &'static str {
        match self {
            Style::Read => "read",
            Style::Write => "write",
            Style::BlockRead => "atomic read, of block scope,",
            Style::BlockWrite => "atomic write, of block scope,",
            Style::DeviceRead => "atomic or volatile read",
            Style::DeviceWrite => "atomic or volatile write",
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Record {
    pub block: u32,
    pub time: u32,
    pub pc: u32,
    pub thread: u16,
    /// A bit for each byte of the word.
    pub bytes: u8,
    pub style: Style,
}

impl Record {
    /// Whether the two would race if nothing ordered them.
    fn conflicts_with(&self, other: &Record) -> bool {
        let needed = if self.block == other.block { Strength::Block } else { Strength::Device };
        (self.style.writes() || other.style.writes()) && self.style.strength().min(other.style.strength()) < needed
    }

    fn stands_for(&self, earlier: &Record) -> bool {
        self.style.writes() >= earlier.style.writes() && self.style.strength() <= earlier.style.strength()
    }

    /// Within a warp, within a block, or further.
    fn distance(&self, other: &Record) -> u8 {
        if self.block != other.block { 2 } else { u8::from(self.thread / 32 != other.thread / 32) }
    }
}

type Records = SmallVec<[Record; 4]>;

#[derive(Clone, Default)]
enum Word {
    #[default]
    Untouched,
    One(Record),
    Many(Box<Records>),
}

const PAGE_WORDS: usize = 256;

#[derive(Default)]
pub struct History {
    pages: Vec<Box<[Word]>>,
    page_indices: FxHashMap<u64, usize>,
    last_page: Option<(u64, usize)>,
    messages: FxHashMap<u64, Messages>,
}

impl History {
    pub fn messages_at(&mut self, address: u64) -> MessagesAt<'_> {
        MessagesAt(&mut self.messages, address)
    }

    #[inline]
    fn word(&mut self, number: u64) -> &mut Word {
        let page = number / PAGE_WORDS as u64;
        let index = match self.last_page {
            Some((last, index)) if last == page => index,
            _ => *self.page_indices.entry(page).or_insert_with(|| {
                self.pages.push(vec![Word::Untouched; PAGE_WORDS].into());
                self.pages.len() - 1
            }),
        };
        self.last_page = Some((page, index));
        &mut self.pages[index][number as usize % PAGE_WORDS]
    }

    /// Records an aligned access, and returns an earlier one that it races with.
    #[inline]
    pub fn add(&mut self, address: u64, size: u32, mut record: Record, order: &Order) -> Option<Record> {
        record.bytes = ((1 << size.min(4)) - 1) << (address % 4);
        let mut race = None;
        // Says whether anything is left of the earlier record.
        let mut compare = |earlier: &mut Record| {
            if earlier.bytes & record.bytes == 0 {
                return true;
            }
            if !order.precedes(earlier, record.thread) {
                if record.conflicts_with(earlier) {
                    race = Some(*earlier);
                }
            } else if record.stands_for(earlier) {
                earlier.bytes &= !record.bytes;
            }
            earlier.bytes != 0
        };
        for number in address / 4..(address + u64::from(size)).div_ceil(4) {
            let word = self.word(number);
            match word {
                Word::Untouched => *word = Word::One(record),
                Word::One(earlier) => {
                    *word = if compare(earlier) {
                        Word::Many(Box::new(smallvec![*earlier, record]))
                    } else {
                        Word::One(record)
                    };
                }
                Word::Many(records) => {
                    records.retain(&mut compare);
                    keep(records, record);
                }
            }
        }
        race
    }
}

/// Adds a record. If it is the fourth of its style, it takes the place of the one that says least.
#[inline]
fn keep(records: &mut Records, new: Record) {
    let mut alike = (0..records.len()).filter(|&at| (records[at].style, records[at].bytes) == (new.style, new.bytes));
    let (Some(a), Some(b), Some(c)) = (alike.next(), alike.next(), alike.next()) else { return records.push(new) };
    let nearest = |one: usize, others: [usize; 2]| {
        let record = &records[one];
        record.distance(&new).min(record.distance(&records[others[0]])).min(record.distance(&records[others[1]]))
    };
    let crowding = [(nearest(c, [a, b]), c), (nearest(b, [a, c]), b), (nearest(a, [b, c]), a)];
    if let Some((_, crowded)) = crowding.into_iter().min_by_key(|(distance, _)| *distance) {
        records[crowded] = new;
    }
}
