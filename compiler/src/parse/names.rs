//! Names, aliases and strings, and the few words that cannot be names.

use sqlparser::tokenizer::Token;

use super::ast::{Name, Quote};
use super::cursor::Parser;
use crate::diagnostic::{Diagnostic, Result, Span};

/// These are names only in quotes, after `AS` or after a dot.
#[rustfmt::skip]
const RESERVED: &[&str] = &[
    "AND", "AS", "BETWEEN", "CASE", "CREATE", "DISTINCT", "ELSE", "END", "EXCEPT", "FALSE", "FROM",
    "GROUP BY", "HAVING", "IN", "INTERSECT", "INTO", "IS", "JOIN", "LIKE", "NOT", "NULL", "ON", "OR",
    "ORDER BY", "PARTITION BY", "SELECT", "THEN", "TRUE", "UNION", "WHEN", "WHERE", "WITH",
];

/// These may follow a select item or a source, so they are aliases only after `AS`.
#[rustfmt::skip]
const NOT_BARE_ALIASES: &[&str] = &[
    "ALTER", "ASOF", "CROSS", "DELETE FROM", "DROP", "EMIT", "FETCH", "FLUSH", "FOR", "FULL",
    "GROUP", "INNER", "INSERT", "INVISIBLE", "LEFT", "LIMIT", "MATCH_RECOGNIZE", "NATURAL", "OFFSET",
    "ORDER", "OUTER", "RAISE", "RETURNING", "RIGHT", "SET", "TABLESAMPLE", "TIMESTAMP BY", "UPDATE",
    "USING", "VALUES (", "WINDOW",
];

impl Parser<'_> {
    pub(super) fn is_reserved_at(&self, index: usize) -> bool {
        self.is_any_at(index, RESERVED)
    }

    pub(super) fn is_reserved(&self) -> bool {
        self.is_reserved_at(self.index)
    }

    /// The index after the name that starts at `index`, counting keywords as names.
    pub(super) fn after_word(&self, index: usize) -> Option<usize> {
        match self.lexeme(index).token {
            Token::Word(_) => Some(index + 1),
            Token::LBracket => (index + 1..)
                .find(|&i| matches!(self.text_at(i), "]" | "[" | ""))
                .filter(|&closer| closer > index + 1 && self.is_at(closer, "]"))
                .map(|closer| closer + 1),
            _ => None,
        }
    }

    pub(super) fn at_name(&self) -> bool {
        self.after_word(self.index).is_some() && !self.is_reserved()
    }

    pub(super) fn name(&mut self) -> Result<Name> {
        if self.is_reserved() { Err(self.expected("a name")) } else { self.word() }
    }

    /// A name where no keyword could be meant.
    pub(super) fn word(&mut self) -> Result<Name> {
        let Some(after) = self.after_word(self.index) else {
            if self.is("[") && !self.is("[ ]") {
                let error = Diagnostic::error(self.span(), "unclosed name");
                return Err(error.label("this has no closing `]`"));
            }
            return Err(self.expected("a name"));
        };
        let span = self.span().to(self.lexeme(after - 1).span);
        let (text, quote) = match self.token() {
            Token::Word(word) => match word.quote_style {
                None => (word.value.as_str(), Quote::None),
                Some('"') => (word.value.as_str(), Quote::Double),
                Some(_) => (word.value.as_str(), Quote::Other),
            },
            _ => (self.slice(Span { start: span.start + 1, end: span.end - 1 }), Quote::Other),
        };
        let name = Name { text: text.to_owned(), quote, span };
        self.jump(after);
        Ok(name)
    }

    /// The name of a stream, table, view or sink. All are in Postgres's default schema.
    pub(super) fn relation_name(&mut self) -> Result<Name> {
        if self.is("PUBLIC .") {
            self.jump(self.index + 2);
        }
        let name = self.name()?;
        if self.is(".") {
            return Err(Diagnostic::unsupported(name.span, "a schema other than `public`"));
        }
        Ok(name)
    }

    /// `(names)`, if it comes next.
    pub(super) fn column_names(&mut self) -> Result<Vec<Name>> {
        if self.is("(") && !self.at_subquery() {
            self.loose_list(Self::name)
        } else {
            Ok(Vec::new())
        }
    }

    /// `[AS] name`, if it comes next.
    pub(super) fn alias(&mut self) -> Result<Option<Name>> {
        let explicit = self.eat("AS");
        if matches!(self.token(), Token::SingleQuotedString(_) | Token::DoubleQuotedString(_)) {
            let span = self.span();
            return Ok(self.string()?.map(|text| Name { text, quote: Quote::Other, span }));
        }
        if explicit {
            // `AS FROM t` lacks its alias, but `AS from FROM t` has one.
            if self.is("FROM") && !self.is_any(&["FROM FROM", "FROM ,"]) {
                return Err(self.expected("a name"));
            }
            return self.word().map(Some);
        }
        if !self.at_name() || self.is_any(NOT_BARE_ALIASES) {
            return Ok(None);
        }
        self.context.bare_alias = Some(self.index);
        self.word().map(Some)
    }

    /// The content of a string, if one comes next.
    pub(super) fn string(&mut self) -> Result<Option<String>> {
        let content = match self.token() {
            Token::SingleQuotedString(content)
            | Token::DoubleQuotedString(content)
            | Token::NationalStringLiteral(content) => {
                self.check_escapes()?;
                content.clone()
            }
            Token::EscapedStringLiteral(content) => content.clone(),
            Token::DollarQuotedString(string) => string.value.clone(),
            _ => return Ok(None),
        };
        self.advance();
        Ok(Some(content))
    }

    pub(super) fn string_or_word(&mut self) -> Result<String> {
        self.string()?.map_or_else(|| Ok(self.word()?.text), Ok)
    }

    /// The tokenizer drops a backslash that it does not know, which would turn `\d` into `d`.
    fn check_escapes(&self) -> Result<()> {
        let mut characters = self.text().char_indices();
        while self.syntax.backslash_escapes
            && let Some((offset, _)) = characters.find(|&(_, character)| character == '\\')
            && let Some((_, escaped)) = characters.next()
        {
            if !r#"\'"%_abfnrt"#.contains(escaped) {
                let start = self.span().start + offset;
                let span = Span { start, end: start + 1 + escaped.len_utf8() };
                let message = format!("unknown escape `{}`", self.slice(span));
                return Err(Diagnostic::error(span, message).help(r"write `\\` for a backslash"));
            }
        }
        Ok(())
    }
}
