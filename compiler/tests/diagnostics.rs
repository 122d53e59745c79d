//! What the compiler says of each mistake in `mistakes/`. Review changes with `cargo insta review`.
#![allow(clippy::unwrap_used)]

use std::fs;

use miette::{GraphicalReportHandler, GraphicalTheme, Report};
use rulec_compiler::{Options, compile};

fn drawn(source: &str) -> String {
    let diagnostics = compile("rules.sql", source, &Options::default())
        .map_or_else(|errors| errors, |program| program.warnings().to_vec());
    assert!(!diagnostics.is_empty(), "nothing is said about {source}");
    let handler = GraphicalReportHandler::new_themed(GraphicalTheme::none()).with_wrap_lines(false);
    let mut text = String::new();
    for diagnostic in diagnostics {
        let report = Report::new(diagnostic).with_source_code(source.to_owned());
        handler.render_report(&mut text, report.as_ref()).unwrap();
    }
    text
}

/// Each paragraph of a file is compiled alone, after the first, which holds the declarations.
#[test]
fn mistakes() {
    insta::glob!("mistakes/*.sql", |path| {
        let text = fs::read_to_string(path).unwrap();
        let (declarations, cases) = text.split_once("\n\n").unwrap();
        let drawings: Vec<_> =
            cases.split("\n\n").map(|case| drawn(&format!("{declarations}\n\n{case}\n"))).collect();
        insta::assert_snapshot!(drawings.join("\n"));
    });
}
