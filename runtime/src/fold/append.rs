//! Folds for rows that are only ever added.

use super::{extreme, float, list, position, sum};

pub use super::float::RoundedSum as SumFloat;
pub use super::numeric::RoundedSum as SumNumeric;
pub use super::percentile::{PercentileCont, PercentileDisc};
pub use super::position::{First, Last, NthLast};
pub use super::sum::{Count, SumBigint, SumInt, SumInterval};

/// The sum of schemaless numbers.
pub type SumJson = sum::SumJson<SumFloat>;
/// The variance of a population.
pub type VarPop = float::RoundedVariance<0>;
/// The variance estimated from a sample.
pub type VarSamp = float::RoundedVariance<1>;
/// The least value.
pub type Min<T> = extreme::Best<T, false>;
/// The greatest value.
pub type Max<T> = extreme::Best<T, true>;
/// The value of the earliest row with the least sort key.
pub type FirstBy<T> = extreme::BestBy<T, false>;
/// The value of the latest row with the greatest sort key.
pub type LastBy<T> = extreme::BestBy<T, true>;
/// The values as a JSON array.
pub type Collect = list::Collect<list::Queue>;
/// The texts, joined.
pub type JoinText = list::JoinText<list::Queue>;
/// The rank of the last row, with gaps after ties.
pub type Rank = position::Rank<false>;
/// The rank of the last row, without gaps.
pub type DenseRank = position::Rank<true>;
