//! Tests 32 bytes at once, with the vector instructions that every processor of the target has.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i8x32};

/// How many bytes a [`Window`] has.
pub(super) const WIDTH: usize = 32;

/// Some bytes of the input. Each test gives a bit for each byte, the first one lowest.
#[derive(Clone, Copy)]
pub(super) struct Window<'a>(pub(super) &'a [u8; WIDTH]);

/// The bits of a test of some windows' bytes, as signed vectors.
macro_rules! bits {
    ($($bytes:ident = $window:expr),* => $test:expr) => {
        dispatch!(Level::baseline(), simd => {
            $(let $bytes: i8x32<_> = fearless_simd::u8x32::load_array_ref(simd, $window.0).bitcast();)*
            $test.to_bitmask() as u32
        })
    };
}

impl<'a> Window<'a> {
    /// The window at an offset, if the input reaches that far.
    #[inline(always)]
    pub(super) fn at(input: &'a [u8], at: usize) -> Option<Self> {
        input.get(at..at + WIDTH)?.first_chunk().map(Self)
    }

    #[inline(always)]
    pub(super) fn equal(self, other: Window<'_>) -> u32 {
        bits!(own = self, other = other => own.simd_eq(other))
    }

    #[inline(always)]
    pub(super) fn non_digits(self) -> u32 {
        // This makes the digits the ten lowest signed bytes.
        bits!(bytes = self => (bytes + (0x80 - b'0') as i8).simd_gt(i8::MIN + 9))
    }

    /// Quotes, backslashes, control characters and all that is not ASCII.
    #[inline(always)]
    pub(super) fn special_in_strings(self) -> u32 {
        bits!(bytes = self => bytes.simd_lt(b' ' as i8)
            | bytes.simd_eq(b'"' as i8)
            | bytes.simd_eq(b'\\' as i8))
    }
}
