//! Scalar functions and casts.

pub mod arithmetic;
pub mod cast;
pub mod math;
pub mod rounding;
pub mod schemaless;
#[cfg(test)]
mod testing;
