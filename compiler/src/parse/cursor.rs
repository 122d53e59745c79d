//! Moving over tokens, and keeping the tree within its depth limit.

use sqlparser::tokenizer::Token;

use super::lex::{Lexeme, lex};
use super::window::WindowScope;
use super::{MAX_DEPTH, Syntax, check_size};
use crate::diagnostic::{Diagnostic, Result, Span};

pub(super) struct Parser<'a> {
    pub source: &'a str,
    pub syntax: Syntax,
    lexemes: Vec<Lexeme>,
    /// The index of the next token.
    pub index: usize,
    /// Why the tokens stop before the source does.
    pub unreadable: Option<Diagnostic>,
    /// The phrases that were looked for at the next token, as candidates for a misspelling.
    pub tried: Vec<&'static str>,
    /// How much more text may be read again for named windows, which keeps the work linear.
    pub reread_bytes_left: usize,
    pub context: Context,
}

/// What is known about the statement so far.
#[derive(Default)]
pub(super) struct Context {
    pub allows_parameters: bool,
    /// `PARTITION BY` belongs to the alert, not to a source.
    pub in_alert: bool,
    /// The last `WITH (...)` belongs to the sink, not to its query.
    pub in_sink: bool,
    /// `OVER` belongs to `TIMESTAMP BY`, not to a call.
    pub in_timestamp_by: bool,
    /// An alias may follow the expression.
    pub in_select_item: bool,
    pub windows: Option<WindowScope>,
    /// The index of the latest alias without `AS`, which may be a misspelt keyword.
    pub bare_alias: Option<usize>,
    /// The depth of the node being parsed.
    depth: usize,
    /// The depth of that node's deepest descendant.
    deepest: usize,
}

impl<'a> Parser<'a> {
    pub fn new(source: &'a str, syntax: Syntax) -> Result<Self> {
        check_size(source)?;
        let (lexemes, unreadable) = lex(source, syntax);
        Ok(Self {
            source,
            syntax,
            reread_bytes_left: (1 << 20) + source.len(),
            lexemes,
            index: 0,
            unreadable,
            tried: Vec::new(),
            context: Context::default(),
        })
    }

    pub fn lexeme(&self, index: usize) -> &Lexeme {
        &self.lexemes[index.min(self.lexemes.len() - 1)]
    }

    pub fn token(&self) -> &Token {
        &self.lexeme(self.index).token
    }

    pub fn span(&self) -> Span {
        self.lexeme(self.index).span
    }

    /// From `start` to the end of the last token taken.
    pub fn since(&self, start: Span) -> Span {
        start.to(self.lexeme(self.index.saturating_sub(1)).span)
    }

    pub fn slice(&self, span: Span) -> &'a str {
        &self.source[span.start..span.end]
    }

    /// A token as written. Quoted text keeps its quotes, so it never looks like a keyword.
    pub fn text_at(&self, index: usize) -> &'a str {
        self.slice(self.lexeme(index).span)
    }

    pub fn text(&self) -> &'a str {
        self.text_at(self.index)
    }

    pub fn at_end(&self) -> bool {
        matches!(self.token(), Token::EOF)
    }

    /// Whether nothing separates the next token from the one before.
    pub fn touches_previous(&self) -> bool {
        !self.at_end() && self.since(self.span()).end == self.span().start
    }

    /// The index after the token at `index`, or after its `)` if it is a `(`.
    pub fn after_group(&self, index: usize) -> usize {
        self.lexeme(index).closer.unwrap_or(index) + 1
    }

    pub fn jump(&mut self, index: usize) {
        self.index = index.min(self.lexemes.len() - 1);
        self.tried.clear();
    }

    pub fn advance(&mut self) -> Span {
        let span = self.span();
        self.jump(self.index + 1);
        span
    }

    /// Takes the first `>` of `>>`.
    pub fn split_shift(&mut self) {
        let lexeme = &mut self.lexemes[self.index];
        lexeme.token = Token::Gt;
        lexeme.span.start += 1;
    }

    /// Whether `phrase`, which is keywords and symbols with spaces between, starts at `index`.
    pub fn is_at(&self, index: usize, phrase: &str) -> bool {
        let first = self.text_at(index).as_bytes().first();
        first.is_some_and(|first| phrase.as_bytes().starts_with(&[first.to_ascii_uppercase()]))
            && (index..)
                .zip(phrase.split(' '))
                .all(|(index, word)| self.text_at(index).eq_ignore_ascii_case(word))
    }

    pub fn is_any_at(&self, index: usize, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.is_at(index, phrase))
    }

    pub fn is(&self, phrase: &str) -> bool {
        self.is_at(self.index, phrase)
    }

    pub fn is_any(&self, phrases: &[&str]) -> bool {
        self.is_any_at(self.index, phrases)
    }

    pub fn eat(&mut self, phrase: &'static str) -> bool {
        let found = self.is(phrase);
        if found {
            self.jump(self.index + phrase.split(' ').count());
        } else {
            self.tried.push(phrase);
        }
        found
    }

    pub fn eat_any(&mut self, phrases: &[&'static str]) -> bool {
        phrases.iter().any(|phrase| self.eat(phrase))
    }

    /// Takes the first of these phrases that comes next, and gives its meaning.
    pub fn choose<T: Copy>(&mut self, choices: &[(&'static str, T)]) -> Option<T> {
        choices.iter().find(|(phrase, _)| self.eat(phrase)).map(|&(_, meaning)| meaning)
    }

    pub fn expect(&mut self, phrase: &'static str) -> Result<()> {
        if self.eat(phrase) { Ok(()) } else { Err(self.expected(&format!("`{phrase}`"))) }
    }

    /// What follows `phrase`, if that comes next.
    pub fn clause<T>(
        &mut self,
        phrase: &'static str,
        rule: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        self.eat(phrase).then(|| rule(self)).transpose()
    }

    /// The list that follows `phrase`, or an empty one.
    pub fn list_clause<T>(
        &mut self,
        phrase: &'static str,
        item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        if self.eat(phrase) { self.list(item) } else { Ok(Vec::new()) }
    }

    /// One or more items with commas between.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Any number of items in parentheses, the last of which may have a comma too.
    pub fn loose_list<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.parenthesized(|parser| {
            let mut items = Vec::new();
            while !parser.is(")") {
                items.push(item(parser)?);
                if !parser.eat(",") {
                    break;
                }
            }
            Ok(items)
        })
    }

    pub fn parenthesized<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let opener = self.index;
        self.expect("(")?;
        let in_select_item = std::mem::take(&mut self.context.in_select_item);
        let inner = rule(self)?;
        self.context.in_select_item = in_select_item;
        self.close(opener, ")")?;
        Ok(inner)
    }

    /// Parses a node one level down.
    pub fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer_deepest = std::mem::replace(&mut self.context.deepest, self.context.depth);
        self.context.depth += 1;
        self.deepen()?;
        let node = rule(self)?;
        self.context.depth -= 1;
        self.context.deepest = self.context.deepest.max(outer_deepest);
        Ok(node)
    }

    /// Notes that the node so far becomes the child of a new one, as `a + b` does in `a + b + c`.
    pub fn deepen(&mut self) -> Result<()> {
        self.context.deepest += 1;
        if self.context.deepest <= MAX_DEPTH {
            return Ok(());
        }
        Err(Diagnostic::error(self.span(), format!("this nests more than {MAX_DEPTH} levels deep"))
            .help("each operator or join of a chain is a level; move a part into a view"))
    }
}
