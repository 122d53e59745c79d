//! The rows of windows, for what needs more than a summary.

use super::lane_state;
use crate::Context;
use crate::fold::Fold;
use crate::row::{Piece, Values};
use crate::saved::{encoded, saved};
use crate::state::Queue;

/// The fold of a window that emits its rows and not a summary.
#[derive(Default)]
pub struct Rows(Queue);

impl Rows {
    /// The rows, in the order they came.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        self.0.rows()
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
    windows: Vec<Queue>,
}

impl WindowRows {
    /// Adds a row to an open window.
    #[inline(always)]
    pub fn keep(&mut self, window: usize, row: impl Values) {
        lane_state(&mut self.windows, window).push(0, 0, row);
    }

    /// A window's rows, in the order they came.
    #[inline]
    pub fn of(&self, window: usize) -> impl Iterator<Item = &[u8]> {
        self.windows.get(window).into_iter().flat_map(Queue::rows)
    }

    /// Drops the rows of a window that has closed.
    pub fn free(&mut self, window: usize) {
        lane_state(&mut self.windows, window).clear();
    }
}

encoded!(Rows { 0 });
saved!(WindowRows { windows } but {});
