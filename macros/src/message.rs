//! Errors that point into the SQL. On stable Rust a macro can underline only the whole literal, so
//! each message carries its own excerpt.

use rulec_compiler::diagnostic::Diagnostic;
use syn::LitStr;

/// How many characters of a line are shown on each side of an error's start.
const CONTEXT: usize = 80;

/// Where the SQL starts.
pub struct Origin {
    pub file: String,
    line: usize,
    column: usize,
}

impl Origin {
    pub fn file(file: String) -> Self {
        Self { file, line: 1, column: 1 }
    }

    /// The first character inside a string literal. Places after it are exact unless it has escapes.
    pub fn literal(literal: &LitStr) -> Self {
        let (span, token) = (literal.span().unwrap(), literal.token().to_string());
        let opening = token.find('"').map_or(0, |quote| quote + 1);
        Self { file: span.file(), line: span.line(), column: span.column() + opening }
    }

    pub fn describe(&self, diagnostic: &Diagnostic, source: &str) -> String {
        let (before, after) =
            source.split_at_checked(diagnostic.span.start).unwrap_or((source, ""));
        let (lines_before, start) =
            (before.matches('\n').count(), before.rsplit('\n').next().unwrap_or_default());
        let column = start.chars().count() + if lines_before == 0 { self.column } else { 1 };
        let start: String =
            start.chars().skip(start.chars().count().saturating_sub(CONTEXT)).collect();
        let rest: String = after.lines().next().unwrap_or_default().chars().take(CONTEXT).collect();
        let marked = rest
            .char_indices()
            .take_while(|(offset, _)| *offset < diagnostic.span.end - diagnostic.span.start)
            .count();
        let excerpt = format!("{}{rest}", start.trim_start()).replace('\t', " ");
        let marks = format!(
            "{}{} {}",
            " ".repeat(start.trim_start().chars().count()),
            "^".repeat(marked.max(1)),
            diagnostic.label.as_deref().unwrap_or_default()
        );
        let help = diagnostic.help.as_ref().map_or(String::new(), |help| format!("\nhelp: {help}"));
        format!(
            "{}\n  at {}:{}:{column}\n  | {excerpt}\n  | {}{help}",
            diagnostic.message,
            self.file,
            self.line + lines_before,
            marks.trim_end()
        )
    }
}
