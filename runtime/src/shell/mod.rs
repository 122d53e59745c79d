//! The `main` of a generated binary: arguments, files, the event loop, results and rejects.

mod args;

pub use args::run_args;
