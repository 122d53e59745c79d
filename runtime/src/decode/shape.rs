//! Recognises a whole line at once, if it is laid out like one that the scanner has validated.
//!
//! A *shape* gives each byte of a line a permitted range: exact for names and punctuation, any
//! digit for a digit, any plain character inside a string. A line within the ranges is valid JSON
//! and has its fields in the same places. One vector pass finds the end of a line and hashes the
//! positions of its punctuation to pick a shape; a second checks the ranges.

use std::hint::select_unpredictable;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, mask8x64, u8x64};

use super::{Batch, Record, Slot};

const BLOCK: usize = 64;
/// The longest line that can have a shape.
const MAX_LINE: usize = 32 * BLOCK;
/// Lines of up to so many blocks all get as many as the longest, since a branch on their length could not be predicted.
const EVEN_BLOCKS: usize = 4;
/// How many blocks all shapes may have together: 1 MiB.
const MAX_BLOCKS: usize = 8192;
const BUCKETS: usize = 8192;
/// How many shapes may share a bucket.
const MAX_CHAIN: usize = 4;
/// The lowest byte that may vary inside a string. Quotes, commas, signs and points are below it.
const PLAIN: u8 = b'/';
/// The number of lines after which the share of misses is judged.
const TRIAL_LINES: u32 = 4096;
/// How many lines a shape must match to repay its making.
const HITS_A_SHAPE: usize = 64;
/// The number of lines left to the scanner once shapes have not paid.
const REST_LINES: u32 = 64 * TRIAL_LINES;

/// Byte `i` may be from `low[i]` to `low[i] + width[i]`.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Ranges {
    low: [u8; BLOCK],
    width: [u8; BLOCK],
}

impl Ranges {
    /// The bytes of a block that are out of range.
    #[inline(always)]
    fn excludes<S: Simd>(&self, simd: S, block: &[u8; BLOCK]) -> mask8x64<S> {
        let (block, low) =
            (u8x64::load_array_ref(simd, block), u8x64::load_array_ref(simd, &self.low));
        // The range of plain characters cannot leave out the backslash, which lies within it.
        let new_escape = block.simd_eq(b'\\') & low.simd_eq(PLAIN);
        u8x64::load_array_ref(simd, &self.width).simd_lt(block - low) | new_escape
    }
}

/// The length of a line with its line end, and a hash of where its punctuation is.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Outline {
    pub(super) len: u32,
    hash: u32,
}

impl Outline {
    fn bucket(self) -> usize {
        self.hash as usize % BUCKETS
    }
}

#[derive(Clone, Copy, Default)]
struct Shape {
    outline: Outline,
    /// The next shape in the bucket. Shape 0 ends the chain.
    next: u32,
    ranges: u32,
    slots: u32,
    /// Where the object is in the line.
    start: u32,
    len: u32,
    /// The last batch that holds a copy of the slots, and where.
    batch: u64,
    batch_slots: u32,
}

pub(super) struct Shapes {
    level: Level,
    fields: usize,
    shapes: Vec<Shape>,
    buckets: Box<[u32; BUCKETS]>,
    ranges: Vec<Ranges>,
    slots: Vec<Slot>,
    /// Outlines missed once. Only one that comes again is worth a shape.
    missed: Box<[u32; BUCKETS]>,
    /// How many blocks of each line are looked at, at least.
    least_blocks: usize,
    batch: u64,
    /// Of the current trial.
    hits: u32,
    misses: u32,
    all_hits: usize,
    resting: u32,
}

impl Shapes {
    pub(super) fn new(fields: usize) -> Self {
        Self {
            level: Level::new(),
            fields,
            shapes: vec![Shape::default()],
            buckets: Box::new([0; BUCKETS]),
            ranges: Vec::new(),
            slots: Vec::new(),
            missed: Box::new([0; BUCKETS]),
            least_blocks: 1,
            batch: 0,
            hits: 0,
            misses: 0,
            all_hits: 0,
            resting: 0,
        }
    }

    pub(super) fn begin_batch(&mut self) {
        self.batch += 1;
    }

    /// Whether lines are left to the scanner, because few have had a known shape.
    pub(super) fn is_resting(&self) -> bool {
        self.resting > 0
    }

    fn forget(&mut self, resting: u32) {
        *self = Self { resting, batch: self.batch, ..Self::new(self.fields) };
    }

    /// Counts lines that the scanner has had.
    pub(super) fn rest(&mut self, lines: u32) {
        self.resting = self.resting.saturating_sub(lines);
    }

    /// Adds a record for each line from `*at` on that has a known shape. Returns the outline of
    /// the first that has none, if it could have one.
    #[inline]
    pub(super) fn match_lines(&mut self, batch: &mut Batch, at: &mut usize) -> Option<Outline> {
        if self.is_resting() {
            self.rest(1);
            return None;
        }
        let before = batch.records.len();
        let outline = dispatch!(self.level, simd => match self.least_blocks {
            ..=2 => self.match_lines_with::<_, 2>(simd, batch, at),
            3 => self.match_lines_with::<_, 3>(simd, batch, at),
            _ => self.match_lines_with::<_, EVEN_BLOCKS>(simd, batch, at),
        });
        let hits = batch.records.len() - before;
        self.hits = self.hits.saturating_add(hits as u32);
        self.all_hits = self.all_hits.saturating_add(hits);
        self.misses += 1;
        if self.hits.saturating_add(self.misses) >= TRIAL_LINES {
            if self.misses > self.hits {
                self.forget(REST_LINES);
            }
            (self.hits, self.misses) = (0, 0);
        }
        outline
    }

    #[inline(always)]
    fn match_lines_with<S: Simd, const LEAST: usize>(
        &mut self,
        simd: S,
        batch: &mut Batch,
        at: &mut usize,
    ) -> Option<Outline> {
        let Batch { bytes, filled, records, slots, lines, .. } = batch;
        let (bytes, filled) = (bytes.as_slice(), *filled);
        let (mut start, mut line) = (*at, *lines);
        let missed = 'lines: loop {
            let Some((first, more)) = bytes[start..].as_chunks().0.split_first_chunk::<LEAST>()
            else {
                break None;
            };
            let Some(outline) =
                outline(simd, first, more).filter(|outline| start + outline.len as usize <= filled)
            else {
                break None;
            };
            let more = &more[..(outline.len as usize).div_ceil(BLOCK).saturating_sub(LEAST)];
            let mut shape = &mut self.shapes[self.buckets[outline.bucket()] as usize];
            while shape.outline != outline
                || !fits(simd, first, more, &self.ranges[shape.ranges as usize..])
            {
                let next = shape.next as usize;
                if next == 0 {
                    break 'lines Some(outline);
                }
                shape = &mut self.shapes[next];
            }
            if shape.batch != self.batch {
                (shape.batch, shape.batch_slots) = (self.batch, slots.len() as u32);
                slots.extend_from_slice(&self.slots[shape.slots as usize..][..self.fields]);
            }
            records.push(Record {
                start: start as u32 + shape.start,
                len: shape.len,
                slots: shape.batch_slots,
                line,
            });
            start += outline.len as usize;
            line += 1;
        };
        (*at, *lines) = (start, line);
        missed
    }

    /// Considers a missed line, which holds one valid object and white space, for a shape.
    pub(super) fn learn(&mut self, outline: Outline, line: &[u8], slots: &[Slot]) {
        let bucket = outline.bucket();
        if std::mem::replace(&mut self.missed[bucket], outline.hash) != outline.hash {
            return;
        }
        if self.ranges.len() + MAX_LINE / BLOCK > MAX_BLOCKS {
            let have_paid = self.all_hits >= HITS_A_SHAPE * self.shapes.len();
            return self.forget(if have_paid { 0 } else { REST_LINES });
        }
        let chain = std::iter::successors(Some(self.buckets[bucket]), |&shape| {
            Some(self.shapes[shape as usize].next)
        });
        let chain: Vec<_> = chain.take_while(|&shape| shape != 0).collect();
        // The commonest shapes are met first, and stay in front.
        let number = self.shapes.len() as u32;
        match chain.last() {
            _ if chain.len() == MAX_CHAIN => return,
            Some(&last) => self.shapes[last as usize].next = number,
            None => self.buckets[bucket] = number,
        }
        let blocks = line.len().div_ceil(BLOCK);
        self.least_blocks = self.least_blocks.max(blocks.min(EVEN_BLOCKS));
        self.shapes.push(Shape {
            outline,
            ranges: self.ranges.len() as u32,
            slots: self.slots.len() as u32,
            start: (line.len() - line.trim_ascii_start().len()) as u32,
            len: line.trim_ascii().len() as u32,
            ..Shape::default()
        });
        self.slots.extend_from_slice(slots);
        let permitted = permitted(line);
        self.ranges.extend((0..blocks.max(EVEN_BLOCKS)).map(|block| {
            // What follows the line may be anything.
            let range = |index: usize| {
                permitted.get(block * BLOCK + index).copied().unwrap_or((0, u8::MAX))
            };
            Ranges {
                low: std::array::from_fn(|i| range(i).0),
                width: std::array::from_fn(|i| range(i).1 - range(i).0),
            }
        }));
    }
}

/// An [`Outline`] in the making.
struct Tracing {
    len: u32,
    sum: u64,
    /// All its bits are set until the line has ended.
    within: u64,
}

impl Tracing {
    #[inline(always)]
    fn add(&mut self, simd: impl Simd, index: usize, block: &[u8; BLOCK]) {
        let block = u8x64::load_array_ref(simd, block);
        let line_ends = block.simd_eq(b'\n').to_bitmask();
        let own = (line_ends ^ line_ends.wrapping_sub(1)) & self.within;
        let punctuation = block.simd_lt(PLAIN).to_bitmask() & own;
        self.len += own.count_ones();
        self.sum = self.sum.wrapping_add(punctuation.rotate_left(23 * index as u32));
        self.within = select_unpredictable(line_ends == 0, self.within, 0);
    }
}

/// The outline of the line that starts with some blocks, and may go on in `more`.
#[inline(always)]
fn outline<const LEAST: usize>(
    simd: impl Simd,
    first: &[[u8; BLOCK]; LEAST],
    more: &[[u8; BLOCK]],
) -> Option<Outline> {
    let mut tracing = Tracing { len: 0, sum: 0, within: u64::MAX };
    for (index, block) in first.iter().enumerate() {
        tracing.add(simd, index, block);
    }
    let mut more = (LEAST..MAX_LINE / BLOCK).zip(more);
    while tracing.within != 0 {
        let (index, block) = more.next()?;
        tracing.add(simd, index, block);
    }
    let product = u128::from(tracing.sum) * 0x9E37_79B9_7F4A_7C15;
    Some(Outline { len: tracing.len, hash: (product >> 64) as u32 ^ (product >> 32) as u32 })
}

#[inline(always)]
fn fits<const LEAST: usize>(
    simd: impl Simd,
    first: &[[u8; BLOCK]; LEAST],
    more: &[[u8; BLOCK]],
    ranges: &[Ranges],
) -> bool {
    let Some((first_ranges, more_ranges)) = ranges.split_first_chunk::<LEAST>() else {
        return false;
    };
    let mut outside = mask8x64::splat(simd, false);
    for (block, ranges) in first.iter().zip(first_ranges) {
        outside |= ranges.excludes(simd, block);
    }
    for (block, ranges) in more.iter().zip(more_ranges) {
        outside |= ranges.excludes(simd, block);
    }
    outside.all_false()
}

/// The lowest and highest byte that could stand in each place of a valid line.
fn permitted(line: &[u8]) -> Vec<(u8, u8)> {
    let mut ranges: Vec<_> = line.iter().map(|&byte| (byte, byte)).collect();
    let mut at = 0;
    while at < line.len() {
        if line[at].is_ascii_digit() {
            let leads = !matches!(line[at - 1], b'.' | b'0'..=b'9')
                && line[at] != b'0'
                && line[at + 1].is_ascii_digit();
            ranges[at] = (if leads { b'1' } else { b'0' }, b'9');
        } else if line[at] == b'"' {
            let open = at;
            at += 1;
            while line[at] != b'"' {
                if line[at] == b'\\' {
                    at += if line[at + 1] == b'u' { 5 } else { 1 };
                } else if (PLAIN..0x80).contains(&line[at]) {
                    ranges[at] = (PLAIN, 0x7F);
                }
                at += 1;
            }
            if line[at + 1..].trim_ascii_start().starts_with(b":") {
                (open..at).for_each(|at| ranges[at] = (line[at], line[at]));
            }
        }
        at += 1;
    }
    ranges
}
