//! Every scalar function, operator and cast, declared once.
//!
//! The typechecker, the generator and the function reference all read these declarations.

mod cast;
#[allow(missing_docs)]
pub mod declare;
mod operator;

use crate::types::Type;

/// The functions that rules can name, under the reference's headings.
const FAMILIES: &[(&str, &[Function])] = &[("Operators", operator::FUNCTIONS)];

const CASTS: &[&[declare::Cast]] = &[cast::CASTS];

/// Every function and operator.
pub fn all() -> impl Iterator<Item = &'static Function> {
    FAMILIES.iter().flat_map(|(_, functions)| *functions)
}

fn named(name: &str) -> impl Iterator<Item = &'static Function> {
    all().filter(move |function| function.names.iter().any(|own| own.eq_ignore_ascii_case(name)))
}

/// The first function with this name, in any letter case.
pub fn lookup(name: &str) -> Option<&'static Function> {
    named(name).next()
}

/// The signatures that every family has for this name, in order of preference.
pub fn overloads(name: &str) -> impl Iterator<Item = &'static Overload> {
    named(name).flat_map(|function| function.overloads)
}

/// The conversion between two different types. Its parameter may be [`Parameter::Any`].
pub fn cast(from: Type, to: Type) -> Option<(Coercion, &'static Overload)> {
    let taking = |parameter| {
        let mut casts = CASTS.iter().copied().flatten();
        casts.find(|(_, overload)| overload.parameters == [parameter] && overload.returns == to)
    };
    let (coercion, overload) = taking(Parameter::Value(from)).or_else(|| taking(Parameter::Any))?;
    (from != to).then_some((*coercion, overload))
}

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
