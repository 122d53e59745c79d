//! `EMIT ON WINDOW CLOSE` for rows that are not in a window.

use super::{EmitRow, Sign};
use crate::Context;
use crate::row::sort_key;
use crate::saved::encoded;
use crate::state::{Bag, Item};
use crate::time::Progress;
use crate::value::Micros;

/// Holds rows until the watermark has passed them, and so no retraction can come.
#[derive(Default)]
pub struct Hold(Bag);

impl Hold {
    /// Adds a row or takes it out. Rows with one time leave in the order of `tie`.
    pub fn push(&mut self, time: Micros, tie: &[u8], row: &[u8], sign: Sign, cx: &Context) {
        let item = Item { key: sort_key(Some(time), cx), tie, row };
        sign.apply(item, &mut self.0);
    }

    /// Emits the rows that are final, in order of time.
    pub fn advance(
        &mut self,
        progress: impl Fn() -> Progress,
        cx: &Context,
        emit: &mut EmitRow<'_>,
    ) {
        let watermark = sort_key(Some(progress().watermark), cx);
        loop {
            let Some((item, tally)) =
                self.0.starting_at(&[]).next().filter(|(item, _)| item.key < watermark)
            else {
                return;
            };
            (0..tally.count).for_each(|_| emit(item.row, Sign::Insert));
            self.0.pop_first();
        }
    }
}

encoded!(Hold { 0 });
