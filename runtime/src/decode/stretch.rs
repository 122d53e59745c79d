//! Notes ahead of the scanner where numbers and plain texts would end.
//!
//! Each value starts where the last one ended, so the scanner waits for each length in turn. Here
//! the grammar is checked for 64 bytes at once, and a length is then only a count of bits.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use super::Kind;
use super::window::WIDTH;

const BLOCK: usize = 64;
const LEN: usize = 16 * BLOCK;
/// The end of a lead, the longest run that is measured, and quotes.
const ROOM: usize = 1 + BLOCK + 2;
/// A member that starts before this offset has its lead and value within the stretch.
pub(super) const LAST_START: usize = LEN - WIDTH - ROOM;

/// A bit for each byte, which is set if a value can go on with it.
struct Runs([u8; LEN / 8 + 8]);

impl Runs {
    fn words(&mut self) -> &mut [[u8; 8]] {
        self.0.as_chunks_mut().0
    }

    /// The length of the run at an offset, as far as one word shows it.
    #[inline(always)]
    fn len_at(&self, offset: usize) -> usize {
        let word = self.0[offset / 8..].first_chunk().copied().unwrap_or_default();
        (u64::from_le_bytes(word) >> (offset % 8)).trailing_ones() as usize
    }
}

/// The grammar of numbers with no exponent, a block at a time. It holds what the last block ended in.
#[derive(Default)]
struct Numbers {
    digit: bool,
    point: bool,
    sign: bool,
    leading_zero: bool,
    fraction: bool,
}

impl Numbers {
    /// The bytes of the next block that can follow those before them in a number.
    #[inline(always)]
    fn runs(&mut self, block: u8x64<impl Simd>) -> u64 {
        let add = |left: u64, right: u64, carry: &mut bool| {
            let sum;
            (sum, *carry) = left.carrying_add(right, *carry);
            sum
        };
        let after = |bits, carry| add(bits, bits, carry);
        let digits = (block - b'0').simd_lt(10).to_bitmask();
        let (points, signs) = (block.simd_eq(b'.').to_bitmask(), block.simd_eq(b'-').to_bitmask());
        let after_digits = after(digits, &mut self.digit);
        let after_points = after(points, &mut self.point);
        let within = after_digits | after_points;
        let leading_zeros = block.simd_eq(b'0').to_bitmask() & !within;
        // The carry runs from a point through its digits, to the byte after them.
        let after_fractions = add(digits, after_points & digits, &mut self.fraction);
        digits & !after(leading_zeros, &mut self.leading_zero)
            | points & after_digits & !after_fractions
            | signs & !(within | after(signs, &mut self.sign))
    }
}

/// A copy of some of the input, with zeros after its end.
#[repr(align(64))]
pub(super) struct Stretch {
    pub(super) text: [u8; LEN],
    numbers: Runs,
    texts: Runs,
    /// Its offset in the input, and the length of that.
    place: Option<(usize, usize)>,
}

impl Stretch {
    pub(super) fn new() -> Self {
        Self { text: [0; _], numbers: Runs([0; _]), texts: Runs([0; _]), place: None }
    }

    /// Must be called when the input changes.
    pub(super) fn forget(&mut self) {
        self.place = None;
    }

    /// Moves, if it must, so that a member at `at` is within it. Returns its own offset.
    #[inline(always)]
    pub(super) fn reach(&mut self, input: &[u8], at: usize) -> usize {
        match self.place {
            Some((start, len)) if len == input.len() && at.wrapping_sub(start) < LAST_START => {
                start
            }
            _ => self.move_to(input, at),
        }
    }

    #[inline(never)]
    fn move_to(&mut self, input: &[u8], at: usize) -> usize {
        let len = LEN.min(input.len() - at);
        let used = LEN.min(len + 2 * BLOCK).next_multiple_of(BLOCK);
        self.text[..len].copy_from_slice(&input[at..][..len]);
        self.text[len..used].fill(0);
        let mut numbers = Numbers::default();
        let words = self.numbers.words().iter_mut().zip(self.texts.words());
        dispatch!(Level::new(), simd => for (block, (number, text)) in self.text[..used].as_chunks().0.iter().zip(words) {
            let block = u8x64::load_array_ref(simd, block);
            let is_control_or_not_ascii = (block - b' ').simd_gt(0x7F - b' ');
            let special = is_control_or_not_ascii | block.simd_eq(b'"') | block.simd_eq(b'\\');
            *text = (!special.to_bitmask()).to_le_bytes();
            *number = numbers.runs(block).to_le_bytes();
        });
        self.place = Some((at, input.len()));
        at
    }

    /// The kind and length of a keyword, plain number or short text, and how many quotes are on each
    /// side. `lead_end` is the offset of the byte before it.
    #[inline(always)]
    pub(super) fn plain_value(&self, lead_end: usize) -> Option<(Kind, usize, usize)> {
        let room = self.text[lead_end..].first_chunk::<ROOM>()?;
        if room[1] == b'"' {
            let len = self.texts.len_at(lead_end + 2);
            return (room[2 + len] == b'"').then_some((Kind::Text, len, 1));
        }
        if room[1] <= b'9' {
            let len = self.numbers.len_at(lead_end + 1);
            let (last, next) = (room[len], room[len + 1]);
            let is_whole = last.is_ascii_digit() && (next == b',' || b"} \r\n".contains(&next));
            return is_whole.then_some((Kind::Number, len, 0));
        }
        let room = &room[1..];
        // Which of the two it is cannot be predicted.
        let (is_true, is_false) = (room.starts_with(b"true"), room.starts_with(b"false"));
        match is_true | is_false {
            true => Some((
                if is_false { Kind::False } else { Kind::True },
                4 + usize::from(is_false),
                0,
            )),
            false => room.starts_with(b"null").then_some((Kind::Null, 4, 0)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::decode::is_number;

    #[test]
    fn a_number_is_plain_only_if_it_is_valid_wherever_a_block_cuts_it() {
        let mut texts = vec![String::new()];
        for longer in 0..1_365 {
            texts.extend(["0", "7", ".", "-"].map(|next| texts[longer].clone() + next));
        }
        let mut stretch = Stretch::new();
        for (text, start) in texts.iter().flat_map(|text| (57..=BLOCK).map(move |at| (text, at))) {
            let input = format!("{:1>start$}{text},", ":");
            stretch.forget();
            stretch.reach(input.as_bytes(), 0);
            let expected = is_number(text.as_bytes()).then_some((Kind::Number, text.len(), 0));
            assert_eq!(stretch.plain_value(start - 1), expected, "{input}");
        }
    }
}
