//! The `rule!` macro.
