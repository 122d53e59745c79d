//! The wording of syntax errors.

use rulec_runtime::nearest_name;

use super::cursor::Parser;
use crate::diagnostic::{Diagnostic, Result};

const LONGEST_QUOTATION: usize = 40;

impl Parser<'_> {
    /// An error at the next token, or at a misspelt keyword that explains it.
    pub(super) fn expected(&self, what: &str) -> Diagnostic {
        self.misspelt_keyword().or_else(|| self.unfinished_phrase()).unwrap_or_else(|| {
            let error = self.expected_at(self.index, what);
            match self.text() {
                "&&" => error.help("write `AND`"),
                "!" => error.help("write `NOT`"),
                "‘" | "’" | "“" | "”" => error.help("write a plain quote, `'`"),
                word if self.is_reserved() && what.contains("name") => {
                    error.help(format!("to use this keyword as a name, write `[{word}]`"))
                }
                _ => error,
            }
        })
    }

    fn expected_at(&self, index: usize, what: &str) -> Diagnostic {
        let message = format!("expected {what}, found {}", self.describe(index));
        Diagnostic::error(self.lexeme(index).span, message)
    }

    fn describe(&self, index: usize) -> String {
        let text = self.text_at(index);
        let shown: String =
            text.chars().take_while(|c| !c.is_control()).take(LONGEST_QUOTATION).collect();
        match text.chars().next() {
            None => "the end of the file".to_owned(),
            Some(first) if first.is_control() => format!("`{}`", first.escape_default()),
            Some(_) if shown.len() < text.len() => format!("`{shown}...`"),
            Some(_) => format!("`{shown}`"),
        }
    }

    pub(super) fn misspelt_keyword(&self) -> Option<Diagnostic> {
        // In `FROM t WHER x`, the typo passes for an alias and the error comes a token later.
        let alias = self.context.bare_alias.filter(|alias| alias + 1 == self.index);
        alias.into_iter().chain([self.index]).find_map(|start| {
            self.misspelling_at(start).map(|(index, keyword)| {
                let message = format!("unknown keyword `{}`", self.text_at(index));
                Diagnostic::error(self.lexeme(index).span, message)
                    .help(format!("did you mean `{keyword}`?"))
            })
        })
    }

    /// Of the phrases tried, those that match furthest from `start`: where they stop matching,
    /// and the words that they have there.
    fn departure(&self, start: usize) -> Option<(usize, Vec<&'static str>)> {
        let departures = self.tried.iter().filter_map(|phrase| {
            (start..).zip(phrase.split(' ')).find(|&(index, word)| !self.is_at(index, word))
        });
        let furthest = departures.clone().map(|(index, _)| index).max()?;
        let words = departures.filter(|&(index, _)| index == furthest).map(|(_, word)| word);
        Some((furthest, words.collect()))
    }

    /// The token from `start` on that nearly continues a phrase that could stand there.
    fn misspelling_at(&self, start: usize) -> Option<(usize, &'static str)> {
        let (index, words) = self.departure(start)?;
        let written = self.text_at(index);
        if !written.starts_with(char::is_alphabetic) || self.is_reserved_at(index) {
            return None;
        }
        let keywords = words
            .into_iter()
            .filter(|word| word.len() > 2 && word.len().abs_diff(written.len()) < 2);
        Some((index, nearest_name(written, keywords)?))
    }

    /// The error for a phrase that was only begun, such as `ORDER` without its `BY`.
    fn unfinished_phrase(&self) -> Option<Diagnostic> {
        let (index, mut words) = self.departure(self.index).filter(|(at, _)| *at > self.index)?;
        words.dedup();
        Some(self.expected_at(index, &format!("`{}`", words.join("` or `"))))
    }

    /// Takes the `closer` of the `(`, `[` or `CASE` at index `opener`.
    pub(super) fn close(&mut self, opener: usize, closer: &'static str) -> Result<()> {
        if self.eat(closer) {
            return Ok(());
        }
        let takes_comma = self.tried.contains(&",");
        let what = if takes_comma { format!("`,` or `{closer}`") } else { format!("`{closer}`") };
        if self.lexeme(opener).closer.is_some() || self.misspelt_keyword().is_some() {
            return Err(self.expected(&what));
        }
        let message = format!("unclosed `{}`", self.text_at(opener));
        Err(Diagnostic::error(self.lexeme(opener).span, message)
            .label(format!("this needs its `{closer}`"))
            .help(format!("expected {what} before {}", self.describe(self.index))))
    }

    /// Fails if one of these phrases comes next, naming it as an unsupported feature.
    pub(super) fn refuse(&self, phrases: &[&str]) -> Result<()> {
        let Some(phrase) = phrases.iter().find(|phrase| self.is(phrase)) else { return Ok(()) };
        let feature = phrase.trim_end_matches(" (");
        let last = self.lexeme(self.index + feature.matches(' ').count());
        Err(Diagnostic::unsupported(self.span().to(last.span), format!("`{feature}`")))
    }

    pub(super) fn unsupported(&self, feature: &str) -> Diagnostic {
        Diagnostic::unsupported(self.span(), feature)
    }
}
