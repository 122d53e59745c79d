//! The rows of windows, for what needs more than a summary.

use super::lane_state;
use crate::Context;
use crate::fold::Fold;
use crate::row::{Packer, Piece, Unpack, Values};
use crate::saved::{encoded, saved};
use crate::state::Queue;

/// The fold of a window that emits its rows and not a summary.
#[derive(Default)]
pub struct Rows(Queue);

impl Rows {
    /// The rows, in the order they came.
    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        std::iter::successors(self.0.front(), |queued| self.0.at(queued.next))
            .map(|queued| queued.row)
    }
}

impl Fold for Rows {
    type Input<'a> = &'a [u8];
    type Output<'a> = ();

    fn add(&mut self, row: &[u8]) {
        self.0.push(0, 0, Piece::<()>::Packed(row));
    }

    fn remove(&mut self, _: &[u8]) {
        self.0.drop_before(self.0.front().map_or(0, |oldest| oldest.next));
    }

    fn result(&self, _: &Context) {}
}

/// The rows that wait to be joined with their own window's result, by the number of that window.
#[derive(Default)]
pub struct WindowRows {
    /// How many each has, and their values with nothing between.
    windows: Vec<(usize, Queue)>,
}

impl WindowRows {
    /// Adds a row to an open window.
    #[inline(always)]
    pub fn keep(&mut self, window: usize, row: impl Values) {
        let (count, rows) = lane_state(&mut self.windows, window);
        *count += 1;
        rows.append(
            #[inline(always)]
            |room| Packer::fill_with(room, &row),
        );
    }

    /// A window's rows, in the order they came.
    #[inline(always)]
    pub fn of<'a, T: Unpack<'a>>(&'a self, window: usize) -> impl Iterator<Item = T> {
        let (count, mut rows) =
            self.windows.get(window).map_or((0, &[][..]), |(count, rows)| (*count, rows.bytes()));
        (0..count).map(
            #[inline(always)]
            move |_| T::take(&mut rows),
        )
    }

    /// Drops the rows of a window that has closed.
    pub fn free(&mut self, window: usize) {
        let (count, rows) = lane_state(&mut self.windows, window);
        *count = 0;
        rows.clear();
    }
}

encoded!(Rows { 0 });
saved!(WindowRows { windows } but {});
