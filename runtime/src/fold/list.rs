//! Folds that list every row, by sort key and then by arrival.

use std::collections::{BTreeSet, VecDeque};

use super::Fold;
use super::bag::Keyed;
use crate::Context;
use crate::row::unpack;
use crate::saved::{Encode, encoded};
use crate::value::{Datum, Json, Text};

/// Where a list keeps its rows.
pub trait Rows: Default + Encode + 'static {
    /// Keeps a row.
    fn insert(&mut self, row: Keyed);

    /// Drops the oldest row that equals `row`.
    fn remove(&mut self, row: impl FnOnce() -> Keyed);

    /// The rows, by sort key and then by arrival.
    fn in_order(&self) -> Vec<&Keyed>;
}

/// Rows that leave in the order they came.
#[derive(Default)]
pub struct Queue(VecDeque<Keyed>);

impl Rows for Queue {
    fn insert(&mut self, row: Keyed) {
        self.0.push_back(row);
    }

    fn remove(&mut self, _: impl FnOnce() -> Keyed) {
        self.0.pop_front();
    }

    fn in_order(&self) -> Vec<&Keyed> {
        let mut rows: Vec<_> = self.0.iter().collect();
        rows.sort_by_key(|row| &row.key);
        rows
    }
}

/// Rows that leave in any order.
#[derive(Default)]
pub struct Index {
    /// Each with the number of rows that were added before it.
    rows: BTreeSet<(Keyed, u64)>,
    added: u64,
}

impl Rows for Index {
    fn insert(&mut self, row: Keyed) {
        self.rows.insert((row, self.added));
        self.added += 1;
    }

    fn remove(&mut self, row: impl FnOnce() -> Keyed) {
        let row = row();
        self.rows.extract_if((row.clone(), 0)..(row, u64::MAX), |_| true).next();
    }

    fn in_order(&self) -> Vec<&Keyed> {
        let mut rows: Vec<_> = self.rows.iter().collect();
        rows.sort_by_key(|(row, number)| (&row.key, number));
        rows.into_iter().map(|(row, _)| row).collect()
    }
}

/// The values, nulls too, as a JSON array.
#[derive(Default)]
pub struct Collect<R>(R);

impl<R: Rows> Fold for Collect<R> {
    type Input<'a> = (&'a [u8], Option<Json<'a>>);
    type Output<'a> = Option<Json<'a>>;

    fn add(&mut self, (key, value): Self::Input<'_>) {
        self.0.insert(Keyed::new(key, value));
    }

    fn remove(&mut self, (key, value): Self::Input<'_>) {
        self.0.remove(|| Keyed::new(key, value));
    }

    fn result<'a>(&self, cx: &'a Context) -> Option<Json<'a>> {
        let rows = Some(self.0.in_order()).filter(|rows| !rows.is_empty())?;
        Some(Json::Array(cx.text(|out| {
            for (index, row) in rows.iter().enumerate() {
                out.push(if index == 0 { b'[' } else { b',' });
                Datum::from(unpack::<Option<Json<'_>>>(&row.row)).write_json(out);
            }
            out.push(b']');
        })))
    }
}

/// The texts that are not null, each but the first behind its own separator.
#[derive(Default)]
pub struct JoinText<R>(R);

impl<R: Rows> Fold for JoinText<R> {
    type Input<'a> = (&'a [u8], Option<Text<'a>>, Option<Text<'a>>);
    type Output<'a> = Option<Text<'a>>;

    fn add(&mut self, (key, text, separator): Self::Input<'_>) {
        if text.is_some() {
            self.0.insert(Keyed::new(key, (text, separator)));
        }
    }

    fn remove(&mut self, (key, text, separator): Self::Input<'_>) {
        if text.is_some() {
            self.0.remove(|| Keyed::new(key, (text, separator)));
        }
    }

    fn result<'a>(&self, cx: &'a Context) -> Option<Text<'a>> {
        let rows = Some(self.0.in_order()).filter(|rows| !rows.is_empty())?;
        Some(cx.text(|out| {
            for (index, row) in rows.iter().enumerate() {
                let (text, separator): (Option<Text<'_>>, Option<Text<'_>>) = unpack(&row.row);
                for part in separator.filter(|_| index > 0).into_iter().chain(text) {
                    out.extend_from_slice(part.as_bytes());
                }
            }
        }))
    }
}

encoded!(Queue { 0 });
encoded!(Index { rows, added });
encoded!([R: Rows] Collect<R> { 0 });
encoded!([R: Rows] JoinText<R> { 0 });
