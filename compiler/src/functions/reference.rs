//! The function reference, written from the declarations.

use super::dialect::VARIANTS;
use super::{FAMILIES, Function, Overload, Parameter, Parts};

/// Every function that rules can name, by family, as Markdown.
pub fn reference() -> String {
    let mut page = String::from(
        "# Functions\n\n\
         A null argument gives null unless the description says otherwise.\n\
         A field of a stream without a schema is `jsonb`, and is converted to the type that a function takes.\n",
    );
    for (heading, functions) in FAMILIES {
        page += &format!("\n## {heading}\n\n");
        page.extend(functions.iter().map(entry));
    }
    for lists in VARIANTS.chunk_by(|(first, _), (second, _)| first == second) {
        page += &format!("\n## Differences under `--dialect {}`\n\n", lists[0].0);
        page.extend(lists.iter().flat_map(|(_, functions)| *functions).map(entry));
    }
    page
}

fn entry(function: &Function) -> String {
    let names: Vec<_> = function.names.iter().map(|name| format!("**`{name}`**")).collect();
    let signatures: Vec<_> =
        function.overloads.iter().map(|overload| format!("`{}`", signature(overload))).collect();
    format!("- {}: {}\n  {}\n", names.join(", "), function.summary, signatures.join(", "))
}

/// A signature as the reference shows it: `(varchar, any, ...) → varchar`.
pub fn signature(overload: &Overload) -> String {
    let parameters = overload.parameters.iter().map(|parameter| match parameter {
        Parameter::Value(ty) => ty.to_string(),
        Parameter::Any => "any".into(),
        Parameter::Unit => "unit".into(),
        Parameter::Pattern => "pattern".into(),
        Parameter::Document => "jsonb".into(),
        Parameter::Path => "path".into(),
        Parameter::Zone => "zone".into(),
    });
    let parameters: Vec<_> = parameters.chain(overload.variadic.then(|| "...".into())).collect();
    let returns = match overload.parts {
        Parts::Array(element) => format!("{element}[]"),
        _ => overload.returns.to_string(),
    };
    format!("({}) → {returns}", parameters.join(", "))
}
