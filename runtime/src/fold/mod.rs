//! Aggregates: summaries that take rows one at a time.

use crate::Context;
use crate::row::{Unpack, for_each_tuple};

/// The running state of an aggregate. A tuple of folds is a fold over a tuple of inputs.
pub trait Fold: Default + 'static {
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
