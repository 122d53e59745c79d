//! sqlparser's tokens, without white space and with byte spans.

use std::cell::Cell;
use std::iter::Peekable;
use std::str::Chars;

use sqlparser::dialect::Dialect;
use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::{Location, Token, Tokenizer};

use super::Syntax;
use crate::diagnostic::{Diagnostic, Span};

pub(super) struct Lexeme {
    pub token: Token,
    pub span: Span,
    /// For `(`, the index of its `)`.
    pub closer: Option<usize>,
}

/// The tokens up to the end or to the first text that has none, and the error for that text.
/// The last token is always [`Token::EOF`].
pub(super) fn lex(source: &str, syntax: Syntax) -> (Vec<Lexeme>, Option<Diagnostic>) {
    let text = source.trim_prefix('\u{feff}');
    let rules = Rules::new(syntax);
    let mut tokens = Vec::new();
    let outcome = Tokenizer::new(&rules, text).tokenize_with_location_into_buf_with_mapper(
        &mut tokens,
        |token| {
            rules.follow(&token.token);
            token
        },
    );

    let mut position =
        Position { source, offset: source.len() - text.len(), location: Location::new(1, 1) };
    let mut lexemes: Vec<Lexeme> = Vec::with_capacity(tokens.len());
    let mut openers = Vec::new();
    for token in tokens {
        let span = position.advance_to(token.span.end);
        match token.token {
            Token::Whitespace(_) => continue,
            Token::LParen => openers.push(lexemes.len()),
            Token::RParen => {
                if let Some(opener) = openers.pop() {
                    lexemes[opener].closer = Some(lexemes.len());
                }
            }
            Token::SemiColon => openers.clear(),
            _ => {}
        }
        lexemes.push(Lexeme { token: token.token, span, closer: None });
    }
    let end = lexemes.last().map_or(0, |last| last.span.end);
    lexemes.push(Lexeme { token: Token::EOF, span: Span { start: end, end }, closer: None });
    (lexemes, outcome.err().map(|_| unreadable(source, position.offset)))
}

fn unreadable(source: &str, start: usize) -> Diagnostic {
    let rest = &source[start..];
    let opener = rest.trim_start_matches(['E', 'e', 'N', 'n', 'X', 'x']).chars().next();
    let span = Span { start, end: start + rest.chars().next().map_or(0, char::len_utf8) };
    let (what, closer) = match opener {
        Some('\'') => ("string", "`'`"),
        Some('$') => ("string", "`$$`"),
        Some('"') => ("quotation", "`\"`"),
        Some('`') => ("name", "backtick"),
        Some('[') => ("name", "`]`"),
        Some('/') => ("comment", "`*/`"),
        _ => return Diagnostic::error(span, "this is not a name, a number or an operator"),
    };
    Diagnostic::error(span, format!("unclosed {what}"))
        .label(format!("this has no closing {closer}"))
}

/// Turns the tokenizer's lines and characters into bytes, in one pass.
struct Position<'a> {
    source: &'a str,
    offset: usize,
    location: Location,
}

impl Position<'_> {
    fn advance_to(&mut self, target: Location) -> Span {
        let start = self.offset;
        let mut rest = self.source[start..].chars();
        while self.location < target
            && let Some(character) = rest.next()
        {
            self.offset += character.len_utf8();
            let Location { line, column } = self.location;
            self.location = match character {
                '\n' => Location::new(line + 1, 1),
                _ => Location::new(line, column + 1),
            };
        }
        Span { start, end: self.offset }
    }
}

/// What a `[` would open after the tokens so far.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Bracket {
    Array,
    Subscript,
    MaybeName,
}

/// A [`Syntax`], as sqlparser asks about it.
#[derive(Debug)]
pub(super) struct Rules {
    syntax: Syntax,
    bracket: Cell<Bracket>,
}

impl Rules {
    pub fn new(syntax: Syntax) -> Self {
        Self { syntax, bracket: Cell::new(Bracket::MaybeName) }
    }

    fn follow(&self, token: &Token) {
        self.bracket.set(match token {
            Token::Whitespace(_) if self.bracket.get() == Bracket::Array => Bracket::Array,
            Token::Word(word) if matches!(word.keyword, Keyword::IN | Keyword::ARRAY) => {
                Bracket::Array
            }
            Token::Word(_) | Token::RParen | Token::RBracket => Bracket::Subscript,
            _ => Bracket::MaybeName,
        });
    }
}

impl Dialect for Rules {
    fn is_identifier_start(&self, character: char) -> bool {
        character.is_alphabetic() || character == '_'
    }

    fn is_identifier_part(&self, character: char) -> bool {
        // Combining marks are not alphabetic, and many scripts need them.
        let is_mark = !character.is_ascii() && !character.is_whitespace();
        character.is_ascii_alphanumeric() || matches!(character, '_' | '$') || is_mark
    }

    fn is_delimited_identifier_start(&self, character: char) -> bool {
        character == '`' || (character == '"' && !self.syntax.double_quotes_make_strings)
    }

    fn is_nested_delimited_identifier_start(&self, character: char) -> bool {
        character == '[' && self.bracket.get() == Bracket::MaybeName
    }

    /// Only the parser can tell `[name]` from a subscript, so brackets stay separate tokens,
    /// except around text such as `[driver's seat]` that would swallow the `]`.
    fn peek_nested_delimited_identifier_quotes(
        &self,
        characters: Peekable<Chars<'_>>,
    ) -> Option<(char, Option<char>)> {
        let mut text = String::new();
        for character in characters.skip(1).take_while(|c| !matches!(c, '[' | '\n')) {
            if character == ']' {
                return swallows_bracket(&text).then_some(('[', None));
            }
            text.push(character);
        }
        None
    }

    fn supports_string_literal_backslash_escape(&self) -> bool {
        self.syntax.backslash_escapes
    }

    fn ignores_wildcard_escapes(&self) -> bool {
        true
    }

    fn supports_string_escape_constant(&self) -> bool {
        true
    }

    fn supports_nested_comments(&self) -> bool {
        !self.syntax.backslash_escapes
    }
}

fn swallows_bracket(text: &str) -> bool {
    let has_lone_quote = ['\'', '"', '`'].iter().any(|&quote| text.matches(quote).count() % 2 == 1);
    let starts_string = text.trim_start().starts_with(['\'', '"']);
    !starts_string && (has_lone_quote || ["--", "/*", "$", "._"].iter().any(|s| text.contains(s)))
}
