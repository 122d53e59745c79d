//! Any text, in any dialect, gives diagnostics that point into it, or else a plan and Rust that parses.
#![no_main]

use rulec_compiler::{DIALECTS, Options, compile};

libfuzzer_sys::fuzz_target!(|source: &str| {
    let dialect = DIALECTS.get(source.len() % (DIALECTS.len() + 2)).map(|name| (*name).to_owned());
    let diagnostics = match compile("rules.sql", source, &Options { dialect, ..Options::default() })
    {
        Ok(program) => {
            program.explain();
            assert!(program.main_rs().contains("fn main"));
            program.warnings().to_vec()
        }
        Err(diagnostics) => {
            assert!(diagnostics.iter().any(|diagnostic| !diagnostic.is_warning));
            diagnostics
        }
    };
    for diagnostic in diagnostics {
        assert!(source.get(diagnostic.span.start..diagnostic.span.end).is_some(), "{diagnostic:?}");
    }
});
