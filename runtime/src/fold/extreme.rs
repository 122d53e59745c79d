//! The least value, or if `MAX` the greatest, by itself or by a sort key.

use std::cmp::Ordering;
use std::collections::VecDeque;
use std::marker::PhantomData;

use super::bag::{Bag, Keyed};
use super::{Fold, empty_by_default};
use crate::Context;
use crate::row::Bytes;
use crate::saved::{Encode, encoded};
use crate::value::Stored;

/// Whether a value displaces a held one. A tie keeps the earlier.
#[inline]
fn beats<T: Stored, const MAX: bool>(new: T::Value<'_>, held: &T) -> bool {
    held.compare_to(new) == if MAX { Ordering::Less } else { Ordering::Greater }
}

/// A value behind its sort key.
struct Ranked<T>(Bytes, Option<T>);

impl<T: Stored> Ranked<T> {
    #[inline]
    fn new(key: &[u8], value: Option<T::Value<'_>>) -> Self {
        Self(Bytes::from(key), value.map(T::store))
    }

    /// Whether a later row displaces this one. A tie counts as greater.
    #[inline]
    fn yields_to<const MAX: bool>(&self, key: &[u8]) -> bool {
        (*key >= *self.0) == MAX
    }

    #[inline]
    fn load<'a>(&self, cx: &'a Context) -> Option<T::Value<'a>> {
        Some(self.1.as_ref()?.load(cx))
    }
}

/// The rows of a sliding window that no later row displaces, oldest and so best first.
struct Candidates<T> {
    /// Each with the number of rows that were added before it.
    rows: VecDeque<(u64, T)>,
    added: u64,
    removed: u64,
}

impl<T> Default for Candidates<T> {
    fn default() -> Self {
        Self { rows: VecDeque::new(), added: 0, removed: 0 }
    }
}

impl<T> Candidates<T> {
    #[inline]
    fn push(&mut self, row: T, displaces: impl Fn(&T) -> bool) {
        while self.rows.pop_back_if(|(_, held)| displaces(held)).is_some() {}
        self.rows.push_back((self.added, row));
        self.added += 1;
    }

    #[inline]
    fn remove_oldest(&mut self) {
        self.rows.pop_front_if(|(number, _)| *number == self.removed);
        self.removed += 1;
    }

    #[inline]
    fn best(&self) -> Option<&T> {
        self.rows.front().map(|(_, row)| row)
    }
}

/// The best value so far.
pub struct Best<T, const MAX: bool>(Option<T>);
/// The value with the best key so far.
pub struct BestBy<T, const MAX: bool>(Option<Ranked<T>>);
/// The best value in a sliding window.
pub struct SlidingBest<T, const MAX: bool>(Candidates<T>);
/// The value with the best key in a sliding window.
pub struct SlidingBestBy<T, const MAX: bool>(Candidates<Ranked<T>>);
/// The best of values that may leave in any order.
pub struct SortedBest<T, const MAX: bool>(Bag<Keyed>, PhantomData<T>);
/// The value with the best key, of rows that may leave in any order.
pub struct SortedBestBy<T, const MAX: bool>(Bag<Keyed>, PhantomData<T>);

empty_by_default!(Best < T, MAX > { 0 });
empty_by_default!(BestBy < T, MAX > { 0 });
empty_by_default!(SlidingBest < T, MAX > { 0 });
empty_by_default!(SlidingBestBy < T, MAX > { 0 });
empty_by_default!(SortedBest<T, MAX> { 0, 1 });
empty_by_default!(SortedBestBy<T, MAX> { 0, 1 });

impl<T: Stored, const MAX: bool> Fold for Best<T, MAX> {
    type Input<'a> = Option<T::Value<'a>>;
    type Output<'a> = Option<T::Value<'a>>;

    #[inline]
    fn add(&mut self, value: Self::Input<'_>) {
        if let Some(value) = value
            && self.0.as_ref().is_none_or(|held| beats::<T, MAX>(value, held))
        {
            self.0 = Some(T::store(value));
        }
    }

    #[inline]
    fn result<'a>(&self, cx: &'a Context) -> Self::Output<'a> {
        Some(self.0.as_ref()?.load(cx))
    }
}

impl<T: Stored, const MAX: bool> Fold for BestBy<T, MAX> {
    type Input<'a> = (&'a [u8], Option<T::Value<'a>>);
    type Output<'a> = Option<T::Value<'a>>;

    #[inline]
    fn add(&mut self, (key, value): Self::Input<'_>) {
        if self.0.as_ref().is_none_or(|held| held.yields_to::<MAX>(key)) {
            self.0 = Some(Ranked::new(key, value));
        }
    }

    #[inline]
    fn result<'a>(&self, cx: &'a Context) -> Self::Output<'a> {
        self.0.as_ref()?.load(cx)
    }
}

impl<T: Stored, const MAX: bool> Fold for SlidingBest<T, MAX> {
    type Input<'a> = Option<T::Value<'a>>;
    type Output<'a> = Option<T::Value<'a>>;

    #[inline]
    fn add(&mut self, value: Self::Input<'_>) {
        if let Some(value) = value {
            self.0.push(T::store(value), |held| beats::<T, MAX>(value, held));
        }
    }

    #[inline]
    fn remove(&mut self, value: Self::Input<'_>) {
        if value.is_some() {
            self.0.remove_oldest();
        }
    }

    #[inline]
    fn result<'a>(&self, cx: &'a Context) -> Self::Output<'a> {
        Some(self.0.best()?.load(cx))
    }
}

impl<T: Stored, const MAX: bool> Fold for SlidingBestBy<T, MAX> {
    type Input<'a> = (&'a [u8], Option<T::Value<'a>>);
    type Output<'a> = Option<T::Value<'a>>;

    #[inline]
    fn add(&mut self, (key, value): Self::Input<'_>) {
        self.0.push(Ranked::new(key, value), |held| held.yields_to::<MAX>(key));
    }

    #[inline]
    fn remove(&mut self, _: Self::Input<'_>) {
        self.0.remove_oldest();
    }

    #[inline]
    fn result<'a>(&self, cx: &'a Context) -> Self::Output<'a> {
        self.0.best()?.load(cx)
    }
}

impl<T: Stored, const MAX: bool> Fold for SortedBest<T, MAX> {
    type Input<'a> = Option<T::Value<'a>>;
    type Output<'a> = Option<T::Value<'a>>;

    fn add(&mut self, value: Self::Input<'_>) {
        if let Some(value) = value {
            self.0.insert(Keyed::of(value));
        }
    }

    fn remove(&mut self, value: Self::Input<'_>) {
        if let Some(value) = value {
            self.0.remove(Keyed::of(value));
        }
    }

    fn result<'a>(&self, cx: &'a Context) -> Self::Output<'a> {
        self.0.end(MAX)?.load(cx)
    }
}

impl<T: Stored, const MAX: bool> Fold for SortedBestBy<T, MAX> {
    type Input<'a> = (&'a [u8], Option<T::Value<'a>>);
    type Output<'a> = Option<T::Value<'a>>;

    fn add(&mut self, (key, value): Self::Input<'_>) {
        self.0.insert(Keyed::new(key, value));
    }

    fn remove(&mut self, (key, value): Self::Input<'_>) {
        self.0.remove(Keyed::new(key, value));
    }

    fn result<'a>(&self, cx: &'a Context) -> Self::Output<'a> {
        self.0.end(MAX)?.load(cx)
    }
}

encoded!([T: Encode] Ranked<T> { 0, 1 });
encoded!([T: Encode] Candidates<T> { rows, added, removed });
encoded!([T: Stored, const MAX: bool] Best<T, MAX> { 0 });
encoded!([T: Stored, const MAX: bool] BestBy<T, MAX> { 0 });
encoded!([T: Stored, const MAX: bool] SlidingBest<T, MAX> { 0 });
encoded!([T: Stored, const MAX: bool] SlidingBestBy<T, MAX> { 0 });
encoded!([T: Stored, const MAX: bool] SortedBest<T, MAX> { 0, 1 });
encoded!([T: Stored, const MAX: bool] SortedBestBy<T, MAX> { 0, 1 });
