//! Folds for rows that are removed in the order they were added.

use super::extreme;

pub use super::append::{Collect, JoinText, Last, NthLast};
pub use super::position::Nth;
pub use super::position::Oldest as First;
pub use super::retract::{
    Count, PercentileCont, PercentileDisc, SumBigint, SumFloat, SumInt, SumInterval, SumJson,
    SumNumeric, VarPop, VarSamp,
};

/// The least value.
pub type Min<T> = extreme::SlidingBest<T, false>;
/// The greatest value.
pub type Max<T> = extreme::SlidingBest<T, true>;
/// The value of the earliest row with the least sort key.
pub type FirstBy<T> = extreme::SlidingBestBy<T, false>;
/// The value of the latest row with the greatest sort key.
pub type LastBy<T> = extreme::SlidingBestBy<T, true>;
