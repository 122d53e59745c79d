//! Comparisons and three-valued logic.

use std::cmp::Ordering;

use crate::value::Value;

macro_rules! comparisons {
    ($($(#[$doc:meta])* $name:ident: |$left:ident, $right:ident| $test:expr;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name<'a, T: Value<'a>>(left: Option<T>, right: Option<T>) -> Option<bool> {
            let ($left, $right) = (left?, right?);
            Some($test)
        }
    )*};
}

comparisons! {
    /// `=`
    equal: |left, right| left.equals(right);
    /// `<>`
    not_equal: |left, right| !left.equals(right);
    /// `<`
    less: |left, right| left.compare(right).is_lt();
    /// `<=`
    less_or_equal: |left, right| left.compare(right).is_le();
    /// `>`
    greater: |left, right| left.compare(right).is_gt();
    /// `>=`
    greater_or_equal: |left, right| left.compare(right).is_ge();
}

/// `IS DISTINCT FROM`
#[inline]
pub fn is_distinct<'a, T: Value<'a>>(left: Option<T>, right: Option<T>) -> Option<bool> {
    Some(not_equal(left, right).unwrap_or(left.is_some() != right.is_some()))
}

/// `IN`, for a list of constants in ascending order.
#[inline]
pub fn is_among<'a, T: Value<'a>>(value: Option<T>, sorted: &[T]) -> Option<bool> {
    value.map(|value| sorted.binary_search_by(|member| member.compare(value)).is_ok())
}

/// `NOT`
#[inline(always)]
pub fn not(value: Option<bool>) -> Option<bool> {
    value.map(|value| !value)
}

/// A chain of `AND` or `OR`, taken one operand at a time so that it can stop early.
pub struct Chain {
    decisive: bool,
    result: Option<bool>,
}

impl Chain {
    /// A chain of `AND`.
    #[inline(always)]
    pub fn all() -> Self {
        Self { decisive: false, result: Some(true) }
    }

    /// A chain of `OR`.
    #[inline(always)]
    pub fn any() -> Self {
        Self { decisive: true, result: Some(false) }
    }

    /// Takes the next operand, which is computed only if it can still matter.
    #[inline(always)]
    pub fn then(self, operand: impl FnOnce() -> Option<bool>) -> Self {
        if self.result == Some(self.decisive) {
            return self;
        }
        let operand = operand();
        Self { result: if operand == Some(!self.decisive) { self.result } else { operand }, ..self }
    }

    /// The chain's value.
    #[inline(always)]
    pub fn result(self) -> Option<bool> {
        self.result
    }
}

/// `greatest` and `least`, which skip nulls.
#[inline]
pub fn extreme<'a, T: Value<'a>>(values: &[Option<T>], side: Ordering) -> Option<T> {
    values
        .iter()
        .flatten()
        .copied()
        .reduce(|best, value| if value.compare(best) == side { value } else { best })
}
