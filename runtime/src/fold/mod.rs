//! Aggregates: summaries that take rows one at a time.
//!
//! [`append`], [`sliding`] and [`retract`] have the same aggregates under the same names, each in
//! the cheapest form for the way its rows leave. A sum of no values is null.

pub mod append;
mod bag;
mod exact;
mod extreme;
mod float;
mod list;
mod numeric;
mod percentile;
mod position;
pub mod retract;
pub mod sliding;
mod sum;
#[cfg(test)]
mod tests;
mod wrapper;

pub use wrapper::{Distinct, Filtered};

use crate::Context;
use crate::row::{Unpack, for_each_tuple};
use crate::saved::Encode;

/// The running state of an aggregate. A tuple of folds is a fold over a tuple of inputs.
pub trait Fold: Default + Encode + 'static {
    /// What one row contributes.
    type Input<'a>: Unpack<'a>;
    /// The aggregate's value.
    type Output<'a>: Unpack<'a>;

    /// Takes a row in.
    fn add(&mut self, input: Self::Input<'_>);

    /// Takes out a row that was added, leaving no trace of it.
    fn remove(&mut self, _: Self::Input<'_>) {
        unreachable!("the planner uses this fold only where no row leaves")
    }

    /// The value over the rows now in. A failure is reported to `cx`, and gives null.
    fn result<'a>(&self, cx: &'a Context) -> Self::Output<'a>;

    /// Whether adding more rows can no longer change the result.
    fn is_settled(&self) -> bool {
        false
    }
}

macro_rules! tuple {
    ($($part:ident $index:tt)*) => {
        impl<$($part: Fold),*> Fold for ($($part,)*) {
            type Input<'a> = ($($part::Input<'a>,)*);
            type Output<'a> = ($($part::Output<'a>,)*);

            #[inline]
            fn add(&mut self, _input: Self::Input<'_>) {
                $(self.$index.add(_input.$index);)*
            }

            #[inline]
            fn remove(&mut self, _input: Self::Input<'_>) {
                $(self.$index.remove(_input.$index);)*
            }

            #[inline]
            #[allow(clippy::unused_unit)]
            fn result<'a>(&self, _cx: &'a Context) -> Self::Output<'a> {
                ($(self.$index.result(_cx),)*)
            }

            #[inline]
            fn is_settled(&self) -> bool {
                true $(&& self.$index.is_settled())*
            }
        }
    };
}

for_each_tuple!(tuple);

/// Whether a row [`ENTERS`] or [`LEAVES`], as a factor.
type Sign = i64;
const ENTERS: Sign = 1;
const LEAVES: Sign = -1;

/// The types, `add` and `remove` of a fold whose method `apply` takes an input and a [`Sign`].
macro_rules! by_sign {
    ($life:lifetime, $input:ty => $output:ty) => {
        type Input<$life> = $input;
        type Output<$life> = $output;

        #[inline]
        fn add(&mut self, input: Self::Input<'_>) {
            self.apply(input, $crate::fold::ENTERS);
        }

        #[inline]
        fn remove(&mut self, input: Self::Input<'_>) {
            self.apply(input, $crate::fold::LEAVES);
        }
    };
    ($input:ty => $output:ty) => {
        by_sign!('a, $input => $output);
    };
}
use by_sign;

/// Implements `Default` without asking it of `T`, as deriving would.
macro_rules! empty_by_default {
    ($name:ident<T $(, $flag:ident)?> { $($field:tt),* }) => {
        impl<T $(, const $flag: bool)?> Default for $name<T $(, $flag)?> {
            #[inline]
            fn default() -> Self {
                Self { $($field: Default::default()),* }
            }
        }
    };
}
use empty_by_default;
