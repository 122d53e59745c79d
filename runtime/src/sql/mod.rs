//! Scalar functions and casts.
