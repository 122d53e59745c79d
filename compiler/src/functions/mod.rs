//! Every scalar function, operator and cast, declared once.
//!
//! The typechecker, the generator and the function reference all read these declarations.

mod array;
mod binary;
mod cast;
mod declare;
mod dialect;
mod internal;
mod json;
mod math;
mod operator;
mod pattern;
mod reference;
mod temporal;
mod text;

use std::collections::HashMap;
use std::sync::LazyLock;

pub use reference::{reference, signature};

use crate::types::Type;

/// The functions that rules can name, under the reference's headings.
const FAMILIES: &[(&str, &[Function])] = &[
    ("Operators", operator::FUNCTIONS),
    ("Signs and rounding", math::ROUNDING),
    ("Maths", math::FUNCTIONS),
    ("Making text", text::FUNCTIONS),
    ("Measuring, searching and cutting text", text::SUBSTRINGS),
    ("Patterns", pattern::FUNCTIONS),
    ("JSON and objects", json::FUNCTIONS),
    ("Arrays", array::FUNCTIONS),
    ("Bytes, encodings and digests", binary::FUNCTIONS),
    ("Dates and times", temporal::FUNCTIONS),
];

const CASTS: &[&[declare::Cast]] = &[cast::CASTS, temporal::CASTS];

/// The functions and operators that the reference lists.
pub fn documented() -> impl Iterator<Item = &'static Function> {
    FAMILIES.iter().flat_map(|(_, functions)| *functions)
}

/// Every function and operator of the default dialect, with those that only the binder names.
pub fn all() -> impl Iterator<Item = &'static Function> {
    documented().chain(internal::FUNCTIONS).chain(temporal::INTERNAL)
}

/// Every signature that generated code can call: of functions, of dialects and of casts.
pub fn implementations() -> impl Iterator<Item = &'static Overload> {
    let functions = all().chain(dialect::VARIANTS.iter().flat_map(|(_, functions)| *functions));
    let casts = CASTS.iter().copied().flatten().map(|(_, overload)| overload);
    functions.flat_map(|function| function.overloads).chain(casts)
}

fn named(name: &str) -> impl Iterator<Item = &'static Function> {
    static BY_NAME: LazyLock<HashMap<&str, Vec<&Function>>> = LazyLock::new(|| {
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for function in all() {
            function.names.iter().for_each(|name| by_name.entry(*name).or_default().push(function));
        }
        by_name
    });
    BY_NAME.get(name.to_ascii_lowercase().as_str()).into_iter().flatten().copied()
}

/// The first function with this name, in any letter case.
pub fn lookup(name: &str) -> Option<&'static Function> {
    named(name).next()
}

/// The signatures that every family has for this name, in order of preference.
pub fn overloads(name: &str) -> impl Iterator<Item = &'static Overload> {
    named(name).flat_map(|function| function.overloads)
}

/// [`overloads`], after those that the dialect with this name has in their place.
pub fn overloads_in(dialect: &str, name: &str) -> impl Iterator<Item = &'static Overload> {
    let lists = dialect::VARIANTS.iter().filter(move |(own, _)| *own == dialect);
    let variants =
        lists.flat_map(|(_, functions)| *functions).filter(move |function| function.is_named(name));
    let variants = variants.flat_map(|function| function.overloads);
    let is_replaced = variants.clone().next().is_some() && dialect::REPLACED.contains(&name);
    variants.chain(overloads(name).filter(move |_| !is_replaced))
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

impl Function {
    fn is_named(&self, name: &str) -> bool {
        self.names.iter().any(|own| own.eq_ignore_ascii_case(name))
    }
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
    /// What a JSON result is declared as.
    pub parts: Parts,
}

/// What the JSON result of an [`Overload`] is declared as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Parts {
    /// Nothing, like a field of a stream without a schema.
    Unknown,
    /// `jsonb`.
    Document,
    /// `jsonb`, if the first argument is declared as anything.
    Inner,
    /// An array of a type.
    Array(Type),
    /// The first argument that is a declared array.
    Same,
    /// An element of that.
    Element,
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
    /// JSON. A quoted literal is read as JSON, or as an array if another argument is a declared one.
    Document,
    /// A JSON path, passed as `Text`. A constant one is checked at compile time.
    Path,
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

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    const NUMBERS: [Type; 6] =
        [Type::Int2, Type::Int4, Type::Int8, Type::Numeric, Type::Float4, Type::Float8];

    fn coercion(from: Type, to: Type) -> Option<Coercion> {
        cast(from, to).map(|(coercion, _)| coercion)
    }

    #[test]
    fn no_signature_hides_another() {
        let names: HashSet<_> = all().flat_map(|function| function.names).collect();
        for name in names {
            let mut seen = HashSet::new();
            assert!(overloads(name).all(|overload| seen.insert(overload.parameters)), "{name}");
        }
    }

    #[test]
    fn numbers_widen_implicitly_and_narrow_on_assignment() {
        for from in NUMBERS {
            for to in NUMBERS {
                let expected = if from < to { Coercion::Implicit } else { Coercion::Assignment };
                assert_eq!(coercion(from, to), (from != to).then_some(expected), "{from} to {to}");
            }
        }
    }

    #[test]
    fn text_and_json_convert_with_everything() {
        for ty in NUMBERS.into_iter().chain([Type::Bool]) {
            assert_eq!(coercion(ty, Type::Text), Some(Coercion::Assignment));
            assert_eq!(coercion(Type::Text, ty), Some(Coercion::Explicit));
            assert_eq!(
                [coercion(ty, Type::Json), coercion(Type::Json, ty)],
                [Some(Coercion::Implicit); 2]
            );
        }
    }

    #[test]
    fn a_dialect_has_the_first_say() {
        let first = |dialect| overloads_in(dialect, "SubString").next().unwrap().path;
        assert_eq!(
            [first("ekuiper"), first("azure")],
            ["substring::from_offset", "substring::from"]
        );
    }

    #[test]
    fn the_reference_leaves_out_what_only_the_binder_names() {
        let reference = reference();
        assert!(
            reference.contains(
                "- **`cbrt`**: The cube root.\n  `(double precision) → double precision`\n"
            )
        );
        assert!(lookup("json_equals").is_some() && !reference.contains("json_equals"));
    }
}
