//! Generated code compiles with no warning from rustc or clippy: the examples', and that of a call
//! of every signature and cast.
#![allow(clippy::unwrap_used)]

#[allow(dead_code, reason = "other test crates use the rest")]
mod common;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use rulec_compiler::functions::{self, Overload, Parameter};
use rulec_compiler::types::Type;
use rulec_compiler::{DIALECTS, Options, compile};

/// Each type that a signature names.
fn types() -> BTreeSet<Type> {
    functions::implementations().map(|overload| overload.returns).collect()
}

fn column(ty: Type) -> String {
    format!("a_{ty:?}")
}

fn argument(parameter: &Parameter) -> String {
    match parameter {
        Parameter::Value(ty) => column(*ty),
        Parameter::Any => column(Type::Int4),
        Parameter::Unit => "'day'".to_owned(),
        Parameter::Document => column(Type::Json),
        Parameter::Pattern | Parameter::Path | Parameter::Zone => column(Type::Text),
    }
}

/// In quotes, an operator or a keyword is called like any function.
fn call(name: &str, overload: &Overload) -> String {
    let arguments: Vec<_> = overload.parameters.iter().map(argument).collect();
    format!("`{name}`({})", arguments.join(", "))
}

/// A rule that selects each of some expressions.
fn selecting(dialect: &str, expressions: &[String]) -> String {
    let columns: Vec<_> = types().into_iter().map(|ty| format!("{} {ty}", column(ty))).collect();
    let items: Vec<_> =
        expressions.iter().enumerate().map(|(n, item)| format!("{item} AS c{n}")).collect();
    let (columns, items) = (columns.join(", "), items.join(",\n"));
    format!("{dialect} CREATE SOURCE s ({columns}); SELECT {items} FROM s")
}

fn every_call() -> String {
    let calls = functions::all().flat_map(|function| {
        function.overloads.iter().map(|overload| call(function.names[0], overload))
    });
    let casts = types().into_iter().flat_map(|from| {
        let targets = types().into_iter().filter(move |to| functions::cast(from, *to).is_some());
        targets.map(move |to| format!("CAST({} AS {to})", column(from)))
    });
    selecting("", &calls.chain(casts).collect::<Vec<_>>())
}

/// Calls of the signatures that only this dialect has, if any.
fn calls_peculiar_to(dialect: &str) -> Option<String> {
    let names: BTreeSet<_> = functions::all().flat_map(|function| function.names).collect();
    let calls: Vec<_> = names
        .into_iter()
        .flat_map(|name| {
            functions::overloads_in(dialect, name)
                .filter(|overload| functions::overloads(name).all(|usual| usual != *overload))
                .map(|overload| call(name, overload))
        })
        .collect();
    (!calls.is_empty()).then(|| selecting(&format!("SET dialect = '{dialect}';"), &calls))
}

fn main_rs(sql: &str) -> String {
    let program = compile("rules.sql", sql, &Options::default()).unwrap_or_else(|errors| {
        let errors: Vec<_> = errors
            .iter()
            .map(|error| format!("{}: {error}", &sql[error.span.start..error.span.end]))
            .collect();
        panic!("{}", errors.join("\n"))
    });
    program.main_rs()
}

fn code_of_every_call() -> Vec<String> {
    let peculiar = DIALECTS.iter().filter_map(|dialect| calls_peculiar_to(dialect));
    peculiar.chain([every_call()]).map(|sql| main_rs(&sql)).collect()
}

#[test]
fn every_implementation_can_be_reached() {
    let code = code_of_every_call().concat();
    let missing: BTreeSet<_> = functions::implementations()
        .map(|overload| overload.path)
        .filter(|path| !["(", ",", ")"].iter().any(|next| code.contains(&format!("{path}{next}"))))
        .collect();
    assert!(missing.is_empty(), "{missing:?}");
}

#[test]
fn generated_code_has_no_warnings() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("lints");
    let binaries = folder.join("project/src/bin");
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("rules.sql"), "SELECT * FROM s").unwrap();
    common::succeeds(&mut common::rulec(&folder, "emit rules.sql --crate project"));
    if binaries.exists() {
        fs::remove_dir_all(&binaries).unwrap();
    }
    fs::create_dir(&binaries).unwrap();

    let examples = common::examples()
        .into_iter()
        .map(|example| common::succeeds(&mut common::rulec(&example, "emit rules.sql")).0);
    for (number, code) in examples.chain(code_of_every_call()).enumerate() {
        fs::write(binaries.join(format!("rules_{number}.rs")), code).unwrap();
    }

    // A minimal toolchain has no clippy, and there rustc's own lints must do.
    let has_clippy =
        Command::new(env!("CARGO")).args(["clippy", "-V"]).output().unwrap().status.success();
    let mut lint = Command::new(env!("CARGO"));
    lint.args([if has_clippy { "clippy" } else { "check" }, "--quiet", "--keep-going"]);
    lint.current_dir(folder.join("project")).env("CARGO_TARGET_DIR", folder.join("target"));
    let (_, warnings) = common::succeeds(&mut lint);
    assert!(!warnings.contains("--> src/"), "{warnings}");
}
