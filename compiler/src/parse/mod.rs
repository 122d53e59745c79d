//! From text to syntax trees.

pub mod ast;

/// What a dialect reads differently before any name is resolved.
#[derive(Clone, Copy, Debug)]
pub struct Syntax {
    /// `"text"` is a string, not a name.
    pub double_quotes_make_strings: bool,
    /// A backslash in a string starts an escape.
    pub backslash_escapes: bool,
    /// `^` is exclusive or, and binds as `+` does. Otherwise it is a power.
    pub caret_is_xor: bool,
    /// A select item that starts with `name =` has that alias. Otherwise it is a comparison.
    pub alias_by_equals: bool,
}
