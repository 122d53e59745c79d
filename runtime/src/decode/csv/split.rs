//! Cuts input into rows and cells, in place.
//!
//! Quotes are read strictly. A lenient reader lets one stray quote swallow the rows after it.

use std::borrow::Cow;

use encoding_rs::WINDOWS_1252;
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use crate::decode::{MAX_EVENT_BYTES, More};

const BLOCK: usize = 64;
pub(super) const UNCLOSED_QUOTE: &str = "a quote is not closed";

/// How a cell was written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quoting {
    Bare,
    Quoted,
    /// Quoted, with doubled quotes inside.
    Doubled,
}

/// A cell's place in the input, without its outer quotes.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    start: u32,
    end: u32,
    pub quoting: Quoting,
}

impl Cell {
    /// The cell's offset and bytes. Spaces around a bare cell are not part of it.
    #[inline(always)]
    pub fn locate(self, input: &[u8]) -> (usize, &[u8]) {
        let (start, bytes) = (self.start as usize, &input[self.start as usize..self.end as usize]);
        if self.quoting != Quoting::Bare || !matches!(bytes, [..=b' ', ..] | [.., ..=b' ']) {
            return (start, bytes);
        }
        let rest = bytes.trim_ascii_start();
        (start + bytes.len() - rest.len(), rest.trim_ascii_end())
    }

    #[inline]
    pub fn is_empty(self, input: &[u8]) -> bool {
        self.locate(input).1.is_empty()
    }

    /// What the cell says. Unless it is UTF-8, it is in the encoding of Excel's plain "CSV".
    pub fn text(self, input: &[u8]) -> Cow<'_, str> {
        let bytes = self.locate(input).1;
        let text = str::from_utf8(bytes)
            .map_or_else(|_| WINDOWS_1252.decode_without_bom_handling(bytes).0, Cow::from);
        if self.quoting == Quoting::Doubled { text.replace("\"\"", "\"").into() } else { text }
    }
}

/// What was found at the start of a line.
pub(super) enum Row {
    /// Cells, up to a line end or the end of the input.
    Cells { end: usize, spans_lines: bool },
    /// A mistake in quoting. The next line may be a good row.
    Broken(&'static str),
    /// It cannot be told without more input.
    Unfinished { in_quotes: bool },
}

/// One bit for each byte of the input that is a separator, a quote or a line end.
#[derive(Default)]
pub(super) struct Marks {
    separator: u8,
    words: Vec<u64>,
}

impl Marks {
    pub fn find(&mut self, input: &[u8], separator: u8) {
        self.separator = separator;
        self.words.clear();
        dispatch!(Level::new(), simd => self.find_with(simd, input));
    }

    #[inline(always)]
    fn find_with<S: Simd>(&mut self, simd: S, input: &[u8]) {
        let (blocks, rest) = input.as_chunks();
        let mut last = [0; BLOCK];
        last[..rest.len()].copy_from_slice(rest);
        for block in blocks.iter().chain([&last, &[0; BLOCK]]) {
            let block = u8x64::load_array_ref(simd, block);
            let line_ends = block.simd_eq(b'\n') | block.simd_eq(b'\r');
            let marks = line_ends | block.simd_eq(self.separator) | block.simd_eq(b'"');
            self.words.push(marks.to_bitmask());
        }
    }

    /// The marks at and after `start`.
    #[inline(always)]
    pub fn from(&self, start: usize) -> Positions<'_> {
        Positions { marks: self, start, word: self.word_at(start).unwrap_or(0) }
    }

    /// The bits from any offset on. Counted from a row's start, words end at the same cell in each
    /// row, which the processor can predict.
    #[inline(always)]
    fn word_at(&self, start: usize) -> Option<u64> {
        let [low, high] = self.words.get(start / BLOCK..)?.first_chunk()?.map(u128::from);
        Some(((high << BLOCK | low) >> (start % BLOCK)) as u64)
    }

    /// Replaces `cells` with those of the row at `start`.
    ///
    /// A row that spans lines is given up after `most_cells`, so that stray quotes cannot make
    /// each line search the whole input.
    #[inline(always)]
    pub fn split(
        &self,
        input: &[u8],
        start: usize,
        more: More,
        most_cells: usize,
        cells: &mut Vec<Cell>,
    ) -> Row {
        cells.clear();
        let mut marks = self.from(start);
        let (mut from, mut spans_lines) = (start, false);
        loop {
            let mut end = marks.next();
            let mut quoted = None;
            while let Some(quote) = end.filter(|at| input[*at] == b'"') {
                if quoted.is_none() && input[from..quote].iter().rev().all(|byte| *byte == b' ') {
                    quoted = marks.close_quote(input, quote, &mut spans_lines);
                    if quoted.is_none() {
                        return unclosed(input.len() - start, more);
                    }
                }
                end = marks.next();
            }
            let at = end.unwrap_or(input.len());
            let bare = Cell { start: from as u32, end: at as u32, quoting: Quoting::Bare };
            if quoted.is_some_and(|cell| !input[cell.end as usize + 1..at].trim_ascii().is_empty())
            {
                let in_line =
                    "text follows a closing quote; a quote inside quotes is written twice";
                return Row::Broken(if spans_lines { UNCLOSED_QUOTE } else { in_line });
            }
            if cells.len() <= most_cells {
                cells.push(quoted.unwrap_or(bare));
            } else if spans_lines {
                return Row::Broken(UNCLOSED_QUOTE);
            }
            match end {
                Some(at) if input[at] == self.separator => from = at + 1,
                None if more != More::Never => return Row::Unfinished { in_quotes: false },
                _ => return Row::Cells { end: at, spans_lines },
            }
        }
    }
}

fn unclosed(len: usize, more: More) -> Row {
    if more == More::Never || len > MAX_EVENT_BYTES {
        Row::Broken(UNCLOSED_QUOTE)
    } else {
        Row::Unfinished { in_quotes: true }
    }
}

/// The offsets of the marks from some place on.
pub(super) struct Positions<'a> {
    marks: &'a Marks,
    /// The offset that the lowest bit of `word` stands for.
    start: usize,
    word: u64,
}

impl Positions<'_> {
    #[inline(always)]
    pub fn next(&mut self) -> Option<usize> {
        while self.word == 0 {
            self.start += BLOCK;
            self.word = self.marks.word_at(self.start)?;
        }
        let at = self.start + self.word.trailing_zeros() as usize;
        self.word &= self.word - 1;
        Some(at)
    }

    /// Moves past the quote that closes the one at `open`.
    #[inline(always)]
    fn close_quote(&mut self, input: &[u8], open: usize, spans_lines: &mut bool) -> Option<Cell> {
        let mut quoting = Quoting::Quoted;
        loop {
            let at = self.next()?;
            match input[at] {
                b'"' if input.get(at + 1) == Some(&b'"') => {
                    quoting = Quoting::Doubled;
                    self.next();
                }
                b'"' => return Some(Cell { start: open as u32 + 1, end: at as u32, quoting }),
                b'\n' | b'\r' => *spans_lines = true,
                _ => {}
            }
        }
    }
}

/// Where the line that holds `start` ends.
pub(super) fn line_end(input: &[u8], start: usize) -> Option<usize> {
    memchr::memchr2(b'\n', b'\r', &input[start..]).map(|len| start + len)
}

/// The start of the line after the one that ends at `end`.
#[inline]
pub(super) fn next_line(input: &[u8], end: usize) -> usize {
    match input[end..] {
        [b'\r', b'\n', ..] => end + 2,
        [] => end,
        _ => end + 1,
    }
}

/// The number of line ends, of any of the three kinds.
pub(super) fn count_lines(text: &[u8]) -> u32 {
    let ends = memchr::memchr2_iter(b'\n', b'\r', text);
    ends.filter(|at| !text[*at..].starts_with(b"\r\n")).count() as u32
}
