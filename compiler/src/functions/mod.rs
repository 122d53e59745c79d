//! Every scalar function, operator and cast, declared once.
//!
//! The typechecker, the generator and the function reference all read these declarations.

use crate::types::Type;

/// A scalar function or an operator.
#[derive(Debug)]
pub struct Function {
    /// Its names in lower case, the usual one first. An operator's name is its symbol.
    pub names: &'static [&'static str],
    /// One sentence for the reference.
    pub summary: &'static str,
    /// The signatures. Of those that need the fewest conversions, a call takes the first.
    pub overloads: &'static [Overload],
}

/// One signature of a [`Function`], and the runtime function that implements it.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Overload {
    /// The parameters.
    pub parameters: &'static [Parameter],
    /// Whether the last parameter stands for any number of arguments, passed as one slice.
    pub variadic: bool,
    /// The type of the result.
    pub returns: Type,
    /// The implementation's path within `rulec_runtime::sql`.
    pub path: &'static str,
    /// Whether the implementation takes a `&Context` after the arguments.
    pub takes_context: bool,
    /// Whether it takes `Option`s. If not, a null argument makes the result null without a call.
    pub takes_nulls: bool,
    /// Whether it returns an `Option`, with `None` for plain null.
    pub gives_null: bool,
    /// Whether it returns a `Result<_, Fault>` (around the `Option`, if both).
    pub can_fail: bool,
    /// Whether the same arguments can give another result, as for `now()`.
    pub volatile: bool,
}

/// What an [`Overload`] takes in one place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Parameter {
    /// A value of this type.
    Value(Type),
    /// A value of any type, passed as a `Datum`: `Datum::Null` if the overload takes nulls.
    Any,
    /// A unit of time written as a word or a constant string, passed as a `Unit`.
    Unit,
    /// A regular expression, passed as `Text`. A constant one is checked at compile time.
    Pattern,
    /// A time zone's name, passed as `Text`. A constant one is checked at compile time.
    Zone,
}

/// Where a cast may be left unwritten.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Coercion {
    /// Anywhere.
    Implicit,
    /// When a value is stored in a column.
    Assignment,
    /// Nowhere.
    Explicit,
}
