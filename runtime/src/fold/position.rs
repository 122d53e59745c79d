//! Folds that go by the order in which rows arrive. A row whose value is null counts.

use std::collections::VecDeque;

use super::{Fold, empty_by_default};
use crate::Context;
use crate::row::Bytes;
use crate::saved::encoded;
use crate::value::Stored;

/// The first row's value.
pub struct First<T>(Option<Option<T>>);

/// The value of the oldest row in a sliding window.
pub struct Oldest<T>(VecDeque<Option<T>>);

/// The newest row's value.
pub struct Last<T> {
    value: Option<T>,
    rows: u64,
}

/// The value of the n-th oldest row, counting from 1.
pub struct Nth<T> {
    values: VecDeque<Option<T>>,
    n: usize,
}

/// The value of the n-th newest row, counting from 1.
pub struct NthLast<T> {
    /// Up to `n` values, oldest first.
    newest: VecDeque<Option<T>>,
    n: usize,
    rows: usize,
}

empty_by_default!(First<T> { 0 });
empty_by_default!(Oldest<T> { 0 });
empty_by_default!(Last<T> { value, rows });
empty_by_default!(Nth<T> { values, n });
empty_by_default!(NthLast<T> { newest, n, rows });

impl<T: Stored> Fold for First<T> {
    type Input<'a> = Option<T::Value<'a>>;
    type Output<'a> = Option<T::Value<'a>>;

    #[inline]
    fn add(&mut self, value: Self::Input<'_>) {
        self.0.get_or_insert_with(|| value.map(T::store));
    }

    #[inline]
    fn result<'a>(&self, cx: &'a Context) -> Self::Output<'a> {
        Some(self.0.as_ref()?.as_ref()?.load(cx))
    }

    #[inline]
    fn is_settled(&self) -> bool {
        self.0.is_some()
    }
}

impl<T: Stored> Fold for Oldest<T> {
    type Input<'a> = Option<T::Value<'a>>;
    type Output<'a> = Option<T::Value<'a>>;

    #[inline]
    fn add(&mut self, value: Self::Input<'_>) {
        self.0.push_back(value.map(T::store));
    }

    #[inline]
    fn remove(&mut self, _: Self::Input<'_>) {
        self.0.pop_front();
    }

    #[inline]
    fn result<'a>(&self, cx: &'a Context) -> Self::Output<'a> {
        Some(self.0.front()?.as_ref()?.load(cx))
    }

    #[inline]
    fn is_settled(&self) -> bool {
        !self.0.is_empty()
    }
}

impl<T: Stored> Fold for Last<T> {
    type Input<'a> = Option<T::Value<'a>>;
    type Output<'a> = Option<T::Value<'a>>;

    #[inline]
    fn add(&mut self, value: Self::Input<'_>) {
        self.value = value.map(T::store);
        self.rows += 1;
    }

    #[inline]
    fn remove(&mut self, _: Self::Input<'_>) {
        self.rows -= 1;
        if self.rows == 0 {
            self.value = None;
        }
    }

    #[inline]
    fn result<'a>(&self, cx: &'a Context) -> Self::Output<'a> {
        Some(self.value.as_ref()?.load(cx))
    }
}

impl<T: Stored> Fold for Nth<T> {
    type Input<'a> = (Option<i64>, Option<T::Value<'a>>);
    type Output<'a> = Option<T::Value<'a>>;

    #[inline]
    fn add(&mut self, (n, value): Self::Input<'_>) {
        self.n = n.and_then(|n| n.try_into().ok()).unwrap_or(0);
        self.values.push_back(value.map(T::store));
    }

    #[inline]
    fn remove(&mut self, _: Self::Input<'_>) {
        self.values.pop_front();
    }

    #[inline]
    fn result<'a>(&self, cx: &'a Context) -> Self::Output<'a> {
        Some(self.values.get(self.n.checked_sub(1)?)?.as_ref()?.load(cx))
    }
}

impl<T: Stored> Fold for NthLast<T> {
    type Input<'a> = (Option<i64>, Option<T::Value<'a>>);
    type Output<'a> = Option<T::Value<'a>>;

    #[inline]
    fn add(&mut self, (n, value): Self::Input<'_>) {
        self.n = n.and_then(|n| n.try_into().ok()).unwrap_or(0);
        self.rows = self.rows.saturating_add(1);
        if self.newest.len() >= self.n {
            self.newest.pop_front();
        }
        if self.n > 0 {
            self.newest.push_back(value.map(T::store));
        }
    }

    #[inline]
    fn remove(&mut self, _: Self::Input<'_>) {
        self.rows -= 1;
        if self.newest.len() > self.rows {
            self.newest.pop_front();
        }
    }

    #[inline]
    fn result<'a>(&self, cx: &'a Context) -> Self::Output<'a> {
        Some(self.newest.front().filter(|_| self.newest.len() == self.n)?.as_ref()?.load(cx))
    }
}

/// The rank of the last of rows that arrive in the order of their sort keys.
#[derive(Default)]
pub struct Rank<const DENSE: bool> {
    key: Bytes,
    rows: i64,
    rank: i64,
}

impl<const DENSE: bool> Fold for Rank<DENSE> {
    type Input<'a> = &'a [u8];
    type Output<'a> = Option<i64>;

    #[inline]
    fn add(&mut self, key: &[u8]) {
        self.rows += 1;
        if self.rows == 1 || *key != *self.key {
            self.rank = if DENSE { self.rank + 1 } else { self.rows };
            self.key = Bytes::from(key);
        }
    }

    #[inline]
    fn result(&self, _: &Context) -> Option<i64> {
        (self.rows > 0).then_some(self.rank)
    }
}

encoded!([T: Stored] First<T> { 0 });
encoded!([T: Stored] Oldest<T> { 0 });
encoded!([T: Stored] Last<T> { value, rows });
encoded!([T: Stored] Nth<T> { values, n });
encoded!([T: Stored] NthLast<T> { newest, n, rows });
encoded!([const DENSE: bool] Rank<DENSE> { key, rows, rank });
