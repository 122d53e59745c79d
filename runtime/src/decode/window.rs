//! Tests 32 bytes at once.

use fearless_simd::prelude::*;
use fearless_simd::{i8x32, u8x32};

/// How many bytes a [`Window`] has.
pub(super) const WIDTH: usize = 32;

/// Some bytes of the input. Each test gives a bit for each byte, the first one lowest.
#[derive(Clone, Copy)]
pub(super) struct Window<'a, S> {
    simd: S,
    pub(super) text: &'a [u8; WIDTH],
}

impl<'a, S: Simd> Window<'a, S> {
    /// The window at an offset, if the input reaches that far.
    #[inline(always)]
    pub(super) fn at(simd: S, input: &'a [u8], at: usize) -> Option<Self> {
        Some(Self { simd, text: input.get(at..)?.first_chunk()? })
    }

    #[inline(always)]
    fn signed(self) -> i8x32<S> {
        u8x32::load_array_ref(self.simd, self.text).bitcast()
    }

    #[inline(always)]
    pub(super) fn equal(self, text: &[u8; WIDTH]) -> u32 {
        self.signed().simd_eq(Window { text, simd: self.simd }.signed()).to_bitmask() as u32
    }

    #[inline(always)]
    pub(super) fn non_digits(self) -> u32 {
        // This makes the digits the ten lowest signed bytes.
        (self.signed() + (0x80 - b'0') as i8).simd_gt(i8::MIN + 9).to_bitmask() as u32
    }

    /// Quotes, backslashes, control characters and all that is not ASCII.
    #[inline(always)]
    pub(super) fn special_in_strings(self) -> u32 {
        let bytes = self.signed();
        let special =
            bytes.simd_lt(b' ' as i8) | bytes.simd_eq(b'"' as i8) | bytes.simd_eq(b'\\' as i8);
        special.to_bitmask() as u32
    }
}
