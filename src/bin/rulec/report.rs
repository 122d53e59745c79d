//! Diagnostics, drawn against the rule file.

use std::fmt::{self, Write};
use std::path::Path;

use miette::{
    GraphicalReportHandler, GraphicalTheme, MietteError, MietteSpanContents, Report, SourceCode,
    SourceSpan, SpanContents,
};
use rulec_compiler::diagnostic::{Diagnostic, Span};

use crate::progress;

const MAX_DIAGNOSTICS: usize = 20;
/// The most bytes of a span that are underlined.
const MAX_SPAN: usize = 160;
/// The most bytes of a line that are shown on each side of a span.
const MAX_MARGIN: usize = 100;
/// The most columns of a message, which may quote a name of any length.
const MAX_MESSAGE: usize = 1000;

/// Prints the diagnostics on standard error.
pub fn show(path: &Path, source: &str, diagnostics: &[Diagnostic]) {
    let colour = console::colors_enabled_stderr();
    let theme = if colour { GraphicalTheme::unicode() } else { GraphicalTheme::none() };
    if let Ok(text) = render(path, source, diagnostics, theme)
        && !text.is_empty()
    {
        progress::say(text.trim_end());
    }
}

fn render(
    path: &Path,
    source: &str,
    diagnostics: &[Diagnostic],
    theme: GraphicalTheme,
) -> Result<String, fmt::Error> {
    let handler = GraphicalReportHandler::new_themed(theme).with_wrap_lines(false);
    // Errors come first, so that warnings never crowd them out.
    let mut diagnostics: Vec<_> = diagnostics.iter().collect();
    diagnostics.sort_by_key(|diagnostic| diagnostic.is_warning);

    let mut text = String::new();
    for diagnostic in diagnostics.iter().take(MAX_DIAGNOSTICS) {
        let span = clip(source, diagnostic.span);
        let mut report = Report::new(Diagnostic {
            is_warning: diagnostic.is_warning,
            message: shorten(&diagnostic.message),
            span,
            label: diagnostic.label.as_deref().map(shorten),
            help: diagnostic.help.as_deref().map(shorten),
        });
        // The default span marks a problem with an option, which has no place in the file.
        if diagnostic.span != Span::default() {
            report = report.with_source_code(Excerpt::new(path, source, span));
        }
        handler.render_report(&mut text, report.as_ref())?;
        text.push('\n');
    }
    if diagnostics.len() > MAX_DIAGNOSTICS {
        writeln!(text, "and {} more", diagnostics.len() - MAX_DIAGNOSTICS)?;
    }
    Ok(text)
}

fn shorten(message: &str) -> String {
    console::truncate_str(&printable(message), MAX_MESSAGE, "…").into_owned()
}

/// Blanks what a terminal would obey, and keeps every offset.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_ascii_control() && !matches!(c, '\n' | '\t'), " ")
}

/// Shortens a long span, and moves one at the end of the file back to the last line with text.
fn clip(source: &str, span: Span) -> Span {
    let source = source.trim_end();
    let start = source.floor_char_boundary(span.start);
    Span { start, end: source.floor_char_boundary(span.end.clamp(start, start + MAX_SPAN)) }
}

/// The text around one span. miette alone would draw whole lines, however long.
struct Excerpt {
    name: String,
    text: String,
    offset: usize,
    line: usize,
    column: usize,
}

impl Excerpt {
    fn new(path: &Path, source: &str, span: Span) -> Self {
        let (before, after) = (&source[..span.start], &source[span.end..]);
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        let line_end = span.end + after.find('\n').unwrap_or(after.len());
        let from = source.ceil_char_boundary(span.start.saturating_sub(MAX_MARGIN).max(line_start));
        let to = source.floor_char_boundary(line_end.min(span.end + MAX_MARGIN));
        Self {
            name: path.display().to_string(),
            text: printable(&source[from..to]) + "\n",
            offset: from,
            line: before.matches('\n').count(),
            column: before[line_start..].chars().count(),
        }
    }
}

impl SourceCode for Excerpt {
    fn read_span<'a>(
        &'a self,
        _span: &SourceSpan,
        _lines_before: usize,
        _lines_after: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        Ok(Box::new(MietteSpanContents::new_named(
            self.name.clone(),
            self.text.as_bytes(),
            (self.offset, self.text.len()).into(),
            self.line,
            self.column,
            self.text.lines().count(),
        )))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn draw(source: &str, spans: impl IntoIterator<Item = (usize, usize)>) -> String {
        let error = |(start, end)| Diagnostic::error(Span { start, end }, "wrong").label("here");
        let diagnostics: Vec<_> = spans.into_iter().map(error).collect();
        render(Path::new("a/b.sql"), source, &diagnostics, GraphicalTheme::none()).unwrap()
    }

    #[test]
    fn spans_in_a_line_across_lines_at_the_end_and_nowhere() {
        let source = "SELECT a,\r\n  '°' + b\r\nFROM\r\n";
        insta::assert_snapshot!(draw(source, [(20, 21), (7, 17), (29, 29), (0, 0)]));
    }

    #[test]
    fn long_lines_and_long_lists_are_cut() {
        let source = "é".repeat(500_000);
        let text = draw(&source, (0..50).map(|n| (200_000 + n, 900_000)));
        assert!(text.contains("a/b.sql:1:100001") && text.ends_with("and 30 more\n"));
        assert!(text.len() < 20_000);
    }

    #[test]
    fn every_span_can_be_drawn() {
        let source = "\né\t\u{1b}\r\n\n漢 x\n";
        for start in 1..source.len() + 2 {
            let text = draw(source, (start..source.len() + 2).map(|end| (start, end)));
            assert!(text.contains("a/b.sql:") && !text.contains('\u{1b}'), "{text}");
        }
    }
}
