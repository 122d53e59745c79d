//! `OVER` clauses, frames and named windows.

use std::collections::HashMap;

use super::ast::{Frame, FrameBound, Name, Over};
use super::cursor::Parser;
use crate::diagnostic::{Diagnostic, Result};

const CLAUSE_STARTS: &[&str] = &["LIMIT", "ROWS", "RANGE", "GROUPS", "SESSION WITH"];

/// The `WINDOW` clause of one `SELECT`. It follows its uses, so a use reads ahead to its definition.
pub(super) struct WindowScope {
    /// The index of the token after `SELECT`.
    start: usize,
    /// The index of each definition's `(`, by name in lower case. Filled at the first use.
    definitions: Option<HashMap<String, usize>>,
}

impl WindowScope {
    pub fn starting_at(start: usize) -> Self {
        Self { start, definitions: None }
    }
}

impl Parser<'_> {
    /// What follows `OVER`.
    pub(super) fn over(&mut self) -> Result<Over> {
        let start = self.span();
        let over = self.nested(|parser| {
            if parser.is("(") { parser.parenthesized(Self::window) } else { parser.named_window() }
        })?;
        Ok(Over { span: self.since(start), ..over })
    }

    /// Checks `name AS (...)`, which its uses have already read.
    pub(super) fn window_definition(&mut self) -> Result<()> {
        let name = self.name()?;
        self.expect("AS")?;
        if self.is("(") && self.definition_of(&name)? != self.index {
            let message = format!("the window `{}` is defined twice", name.text);
            return Err(Diagnostic::error(name.span, message));
        }
        self.parenthesized(Self::window).map(drop)
    }

    fn named_window(&mut self) -> Result<Over> {
        let name = self.name()?;
        let (definition, resume) = (self.definition_of(&name)?, self.index);
        if (definition..self.after_group(definition)).contains(&resume) {
            let message = format!("the window `{}` refers to itself", name.text);
            return Err(Diagnostic::error(name.span, message));
        }
        self.jump(definition);
        let over = self.nested(|parser| parser.parenthesized(Self::window))?;
        let length = self.since(self.lexeme(definition).span);
        self.jump(resume);
        self.reread_bytes_left =
            self.reread_bytes_left.checked_sub(length.end - length.start).ok_or_else(|| {
                Diagnostic::error(name.span, "the named windows of this file expand to too much")
            })?;
        Ok(over)
    }

    fn definition_of(&mut self, name: &Name) -> Result<usize> {
        let unknown = Diagnostic::error(name.span, format!("unknown window `{}`", name.text));
        let Some(mut scope) = self.context.windows.take() else { return Err(unknown) };
        let definitions = scope.definitions.get_or_insert_with(|| self.find_windows(scope.start));
        let found = definitions.get(&name.text.to_lowercase()).copied().ok_or_else(|| {
            let mut names: Vec<_> = definitions.keys().map(String::as_str).collect();
            names.sort_unstable();
            unknown.suggest(&name.text, names)
        });
        self.context.windows = Some(scope);
        found
    }

    fn find_windows(&mut self, mut index: usize) -> HashMap<String, usize> {
        let resume = self.index;
        let mut definitions = HashMap::new();
        while !self.text_at(index).is_empty() && !self.is_any_at(index, &[")", ";", "SELECT"]) {
            if self.is_any_at(index, &["WINDOW", ","]) {
                self.jump(index + 1);
                if self.at_name()
                    && let Ok(name) = self.name()
                    && self.is("AS (")
                {
                    definitions.entry(name.text.to_lowercase()).or_insert(self.index + 1);
                }
            }
            index = self.after_group(index);
        }
        self.jump(resume);
        definitions
    }

    /// What stands between the parentheses.
    fn window(&mut self) -> Result<Over> {
        let extends =
            self.at_name() && !self.is_any(CLAUSE_STARTS) && !self.is_at(self.index + 1, "BY");
        let mut over = if extends { self.named_window()? } else { Over::default() };
        if over.partition_by.is_empty() {
            over.partition_by = self.list_clause("PARTITION BY", Self::expr)?;
        }
        if over.order_by.is_empty() {
            over.order_by = self.order_by()?;
        }
        if over.frame.is_none() && over.session_gap.is_none() {
            over.session_gap = self.clause("SESSION WITH GAP", Self::expr)?;
        }
        if over.frame.is_none() && over.session_gap.is_none() {
            over.frame = self.frame()?;
        }
        if over.limit_duration.is_none() {
            over.limit_duration = self.clause("LIMIT", |parser| {
                if parser.is("DURATION (") {
                    return parser.expr();
                }
                parser.tried.push("DURATION");
                Err(parser.expected("`DURATION(unit, length)`"))
            })?;
        }
        if over.when.is_none() {
            over.when = self.clause("WHEN", Self::expr)?;
        }
        Ok(over)
    }

    fn frame(&mut self) -> Result<Option<Frame>> {
        if self.is("GROUPS") {
            return Err(self.unsupported("a `GROUPS` frame"));
        }
        let first = self.span();
        let Some(is_range) = self.choose(&[("ROWS", false), ("RANGE", true)]) else {
            return Ok(None);
        };
        let between = self.eat("BETWEEN");
        let start = self.frame_bound("PRECEDING")?;
        let end = if between {
            self.expect("AND")?;
            self.frame_bound("FOLLOWING")?
        } else {
            FrameBound::CurrentRow
        };
        self.refuse(&["EXCLUDE GROUP", "EXCLUDE TIES"])?;
        let exclusions = [("EXCLUDE CURRENT ROW", true), ("EXCLUDE NO OTHERS", false)];
        let exclude_current_row = self.choose(&exclusions).unwrap_or(false);
        Ok(Some(Frame { is_range, start, end, exclude_current_row, span: self.since(first) }))
    }

    fn frame_bound(&mut self, unbounded_side: &'static str) -> Result<FrameBound> {
        if self.eat("UNBOUNDED") {
            self.expect(unbounded_side)?;
            return Ok(FrameBound::Unbounded);
        }
        if self.eat("CURRENT ROW") {
            return Ok(FrameBound::CurrentRow);
        }
        let distance = self.expr()?;
        match self.choose(&[("PRECEDING", true), ("FOLLOWING", false)]) {
            Some(true) => Ok(FrameBound::Preceding(distance)),
            Some(false) => Ok(FrameBound::Following(distance)),
            None => Err(self.expected("`PRECEDING` or `FOLLOWING`")),
        }
    }
}
