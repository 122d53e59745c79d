//! How a result differs from the expected one.

use std::time::Duration;

use console::Style;
use similar::{ChangeTag, TextDiff};

const CONTEXT_LINES: usize = 2;
const MAX_LINES: usize = 60;
/// After this, a correct but longer diff will do.
const PATIENCE: Duration = Duration::from_secs(1);

/// Whether the texts differ at most in the empty lines at their ends, which editors add and drop.
pub fn is_same(expected: &str, actual: &str) -> bool {
    expected.trim_end_matches('\n') == actual.trim_end_matches('\n')
}

/// The lines that are missing (`-`) and unexpected (`+`), with their changed words emphasised.
pub fn draw(expected: &str, actual: &str) -> String {
    let [expected, actual] = [expected, actual].map(|text| match text.trim_end_matches('\n') {
        "" => String::new(),
        lines => format!("{lines}\n"),
    });
    let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(&expected, &actual);
    let hunks = diff.grouped_ops(CONTEXT_LINES);
    let mut changes = hunks.iter().flatten().flat_map(|op| diff.iter_inline_changes(op));
    let mut text = String::new();
    for change in changes.by_ref().take(MAX_LINES) {
        let style = match change.tag() {
            ChangeTag::Delete => Style::new().red(),
            ChangeTag::Insert => Style::new().green(),
            ChangeTag::Equal => Style::new().dim(),
        };
        let number = change.old_index().map_or_default(|index| (index + 1).to_string());
        text += &format!("{number:>4} {} ", style.apply_to(change.tag()));
        for (is_changed, part) in change.iter_strings_lossy() {
            let style = if is_changed { style.clone().bold().underlined() } else { style.clone() };
            text += &style.apply_to(printable(part.trim_end_matches('\n'))).to_string();
        }
        text.push('\n');
    }
    match changes.count() {
        0 => text,
        more => format!("{text}and {more} more lines\n"),
    }
}

/// Keeps data from commanding the terminal.
fn printable(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && letter != '\t', "\u{fffd}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_are_shown_in_their_context() {
        let drawn = draw("a\nb\nc\nd\ne", "a\nb\nc\nD\u{1b}\ne\n\n");
        let expected = "   2   b\n   3   c\n   4 - d\n     + D\u{fffd}\n   5   e\n";
        assert_eq!(console::strip_ansi_codes(&drawn), expected);
    }

    #[test]
    fn a_long_diff_is_cut() {
        assert!(draw("", &"row\n".repeat(100)).ends_with("\nand 40 more lines\n"));
    }
}
