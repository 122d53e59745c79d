//! Folds for rows that may be removed in any order.

use super::{extreme, float, list, sum};

pub use super::float::ExactSum as SumFloat;
pub use super::numeric::ExactSum as SumNumeric;
pub use super::percentile::{PercentileCont, PercentileDisc};
pub use super::sum::{Count, SumBigint, SumInt, SumInterval};

/// The sum of schemaless numbers.
pub type SumJson = sum::SumJson<SumFloat>;
/// The variance of a population.
pub type VarPop = float::ExactVariance<0>;
/// The variance estimated from a sample.
pub type VarSamp = float::ExactVariance<1>;
/// The least value.
pub type Min<T> = extreme::SortedBest<T, false>;
/// The greatest value.
pub type Max<T> = extreme::SortedBest<T, true>;
/// The value of a row with the least sort key.
pub type FirstBy<T> = extreme::SortedBestBy<T, false>;
/// The value of a row with the greatest sort key.
pub type LastBy<T> = extreme::SortedBestBy<T, true>;
/// The values as a JSON array.
pub type Collect = list::Collect<list::Index>;
/// The texts, joined.
pub type JoinText = list::JoinText<list::Index>;
