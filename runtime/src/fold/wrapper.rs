//! Folds that pass some of their rows on to another.

use foldhash::fast::RandomState;
use hashbrown::HashMap;

use super::Fold;
use super::bag::bytes;
use crate::Context;
use crate::row::{Bytes, Pack, unpack};
use crate::saved::encoded;

/// `FILTER (WHERE ...)`: a fold over the rows whose condition is true.
#[derive(Default)]
pub struct Filtered<F>(F);

impl<F: Fold> Fold for Filtered<F> {
    type Input<'a> = (Option<bool>, F::Input<'a>);
    type Output<'a> = F::Output<'a>;

    #[inline]
    fn add(&mut self, (condition, input): Self::Input<'_>) {
        if condition == Some(true) {
            self.0.add(input);
        }
    }

    #[inline]
    fn remove(&mut self, (condition, input): Self::Input<'_>) {
        if condition == Some(true) {
            self.0.remove(input);
        }
    }

    #[inline]
    fn result<'a>(&self, cx: &'a Context) -> Self::Output<'a> {
        self.0.result(cx)
    }

    #[inline]
    fn is_settled(&self) -> bool {
        self.0.is_settled()
    }
}

/// `DISTINCT`: a fold over one row for each key.
#[derive(Default)]
pub struct Distinct<F> {
    keys: HashMap<Bytes, Seen, RandomState>,
    inner: F,
}

struct Seen {
    rows: u64,
    /// The input that was passed on. The last row to leave may spell it differently, as 1.0 for 1.
    input: Bytes,
}

impl<F: Fold> Fold for Distinct<F> {
    type Input<'a> = (&'a [u8], F::Input<'a>);
    type Output<'a> = F::Output<'a>;

    #[inline]
    fn add(&mut self, (key, input): Self::Input<'_>) {
        if let Some(seen) = self.keys.get_mut(key) {
            seen.rows += 1;
        } else {
            self.inner.add(input);
            let seen = Seen { rows: 1, input: bytes(|row| input.pack(row)) };
            self.keys.insert(Bytes::from(key), seen);
        }
    }

    #[inline]
    fn remove(&mut self, (key, _): Self::Input<'_>) {
        let Some(seen) = self.keys.get_mut(key) else { return };
        seen.rows -= 1;
        if seen.rows == 0 {
            self.inner.remove(unpack(&seen.input));
            self.keys.remove(key);
        }
    }

    #[inline]
    fn result<'a>(&self, cx: &'a Context) -> Self::Output<'a> {
        self.inner.result(cx)
    }

    #[inline]
    fn is_settled(&self) -> bool {
        self.inner.is_settled()
    }
}

encoded!([F: Fold] Filtered<F> { 0 });
encoded!([F: Fold] Distinct<F> { keys, inner });
encoded!(Seen { rows, input });
