//! Scalar functions and casts.

pub mod arithmetic;
pub mod array;
pub mod binary;
pub mod cast;
pub mod collected;
mod computed;
pub mod format;
pub mod json;
pub mod json_path;
pub mod like;
pub mod logic;
pub mod math;
pub mod null_safe;
pub mod regexp;
pub mod rounding;
pub mod schemaless;
pub mod series;
pub mod shaped;
pub mod substring;
#[cfg(test)]
pub(crate) mod testing;
pub mod text;
pub mod time;
