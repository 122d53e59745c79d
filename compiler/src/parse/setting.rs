//! `SET` statements and option lists.

use sqlparser::tokenizer::Token;

use super::ast::{Name, Quote, Setting};
use super::cursor::Parser;
use crate::diagnostic::Result;

impl Parser<'_> {
    /// What follows `SET`.
    pub(super) fn set(&mut self) -> Result<Setting> {
        self.eat("SESSION");
        let start = self.span();
        if !self.eat("TIME ZONE") {
            return self.setting();
        }
        let name =
            Name { text: "timezone".to_owned(), quote: Quote::None, span: self.since(start) };
        self.eat_any(&["=", "TO"]);
        self.value_of(name)
    }

    /// The first `SET` statement for `name`, whether or not the other statements parse.
    pub(super) fn find_setting(mut self, name: &str) -> Option<Setting> {
        let mut in_update = false;
        while !self.at_end() {
            if self.eat("SET") {
                if !std::mem::take(&mut in_update)
                    && let Ok(setting) = self.set()
                    && setting.name.text.eq_ignore_ascii_case(name)
                {
                    return Some(setting);
                }
            } else if !self.eat("DO UPDATE") {
                in_update = self.is("UPDATE") || (in_update && !self.is_any(&[";", "FROM"]));
                self.advance();
            }
        }
        None
    }

    /// `(name = value, ...)`.
    pub(super) fn options(&mut self) -> Result<Vec<Setting>> {
        self.loose_list(Self::setting)
    }

    fn setting(&mut self) -> Result<Setting> {
        let start = self.span();
        let mut text = self.string_or_word()?;
        // A hyphen is for names such as `header.Content-Type`.
        while self.is_any(&[".", "-"]) {
            text += self.text();
            self.advance();
            text += &self.string_or_word()?;
        }
        let name = Name { text, quote: Quote::None, span: self.since(start) };
        if !self.eat("TO") {
            self.expect("=")?;
        }
        self.value_of(name)
    }

    fn value_of(&mut self, name: Name) -> Result<Setting> {
        let start = self.span();
        if self.is("SECRET") && self.after_word(self.index + 1).is_some() {
            return Err(self.unsupported("`SECRET`").help("write `'${NAME}'` to read a variable"));
        }
        let value = match self.string()? {
            Some(string) => string,
            None => self.interval()?.map_or_else(|| self.bare_value(), Ok)?,
        };
        Ok(Setting { name, value, value_span: self.since(start) })
    }

    /// A word, or tokens with no space between such as `5s`, `-1` and `meta.time`.
    fn bare_value(&mut self) -> Result<String> {
        let mut value = String::new();
        if self.is_any(&["SELECT", "CREATE", "SET"]) {
            return Err(self.expected("a value"));
        }
        loop {
            match self.token() {
                Token::Word(_) | Token::LBracket => value += &self.word()?.text,
                Token::Number(..) | Token::Minus | Token::Plus | Token::Period | Token::Div => {
                    value += self.text();
                    self.advance();
                }
                _ if value.is_empty() => return Err(self.expected("a value")),
                _ => return Ok(value),
            }
            if !self.touches_previous() {
                return Ok(value);
            }
        }
    }
}
