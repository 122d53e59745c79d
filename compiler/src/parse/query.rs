//! Queries and select lists.

use sqlparser::tokenizer::Token;

use super::MAX_DEPTH;
use super::ast::{
    Cte, Expr, ExprKind, From, Name, OrderItem, Query, QueryBody, Select, SelectItem, SetOperator,
    Setting,
};
use super::call::call_of;
use super::cursor::Parser;
use super::window::WindowScope;
use crate::diagnostic::{Diagnostic, Result, Span};

/// What may follow a query in parentheses, as part of a larger query.
const QUERY_TAILS: &[&str] =
    &[")", "UNION", "INTERSECT", "EXCEPT", "ORDER BY", "LIMIT", "OFFSET", "FETCH"];

impl Query {
    pub(super) fn plain(body: QueryBody, span: Span) -> Self {
        Self {
            with: Vec::new(),
            body,
            order_by: Vec::new(),
            limit: None,
            with_ties: false,
            offset: None,
            emit_on_window_close: None,
            span,
        }
    }
}

impl Select {
    pub(super) fn plain(items: Vec<SelectItem>, from: Option<From>, span: Span) -> Self {
        Self {
            distinct: None,
            items,
            into: None,
            from,
            filter: None,
            group_by: Vec::new(),
            having: None,
            options: Vec::new(),
            span,
        }
    }
}

impl Parser<'_> {
    /// Whether a query in parentheses comes next, and not an expression or join that starts with one.
    pub(super) fn at_subquery(&self) -> bool {
        let mut index = self.index;
        while self.is_at(index, "( (") && index - self.index < MAX_DEPTH {
            index += 1;
            if !self.is_any_at(self.after_group(index), QUERY_TAILS) {
                return false;
            }
        }
        self.is_any_at(index, &["( SELECT", "( WITH", "( VALUES ("])
    }

    pub(super) fn subquery(&mut self) -> Result<Box<Query>> {
        self.parenthesized(Self::query).map(Box::new)
    }

    /// Whether `WITH` comes next and starts a query.
    pub(super) fn at_cte(&self) -> bool {
        self.is("WITH")
            && (self.after_word(self.index + 1))
                .is_some_and(|after| self.is_any_at(after, &["AS", "("]))
    }

    pub(super) fn query(&mut self) -> Result<Query> {
        let outer_windows = self.context.windows.take();
        let query = self.nested(|parser| {
            let start = parser.span();
            parser.refuse(&["WITH RECURSIVE"])?;
            let with = parser.list_clause("WITH", Self::cte)?;
            let mut query = Query { with, ..Query::plain(parser.unions()?, start) };
            query.emit_on_window_close = parser.emit();
            query.order_by = parser.order_by()?;
            parser.limits(&mut query)?;
            query.emit_on_window_close = query.emit_on_window_close.or_else(|| parser.emit());
            parser.refuse(&["FOR UPDATE", "FOR SHARE", "EMIT IMMEDIATELY"])?;
            query.span = parser.since(start);
            Ok(query)
        });
        self.context.windows = outer_windows;
        query
    }

    fn emit(&mut self) -> Option<Span> {
        let start = self.span();
        self.eat("EMIT ON WINDOW CLOSE").then(|| self.since(start))
    }

    fn cte(&mut self) -> Result<Cte> {
        let (name, columns) = (self.name()?, self.column_names()?);
        self.expect("AS")?;
        self.refuse(&["CHANGELOG"])?;
        self.eat_any(&["MATERIALIZED", "NOT MATERIALIZED"]);
        Ok(Cte { name, columns, query: *self.subquery()? })
    }

    fn limits(&mut self, query: &mut Query) -> Result<()> {
        let mut limited = false;
        loop {
            if !limited && self.eat("LIMIT") {
                limited = true;
                query.limit = if self.eat("ALL") { None } else { Some(self.expr()?) };
            } else if !limited && self.eat_any(&["FETCH FIRST", "FETCH NEXT"]) {
                limited = true;
                query.limit = Some(if self.is_any(&["ROW", "ROWS"]) {
                    Expr { kind: ExprKind::Number("1".to_owned()), span: self.span() }
                } else {
                    self.expr()?
                });
                if !self.eat("ROW") {
                    self.expect("ROWS")?;
                }
                query.with_ties = self.eat("WITH TIES");
                self.eat("ONLY");
            } else if query.offset.is_none() && self.eat("OFFSET") {
                query.offset = Some(self.expr()?);
                self.eat_any(&["ROW", "ROWS"]);
            } else {
                return Ok(());
            }
        }
    }

    pub(super) fn order_by(&mut self) -> Result<Vec<OrderItem>> {
        self.list_clause("ORDER BY", |parser| {
            Ok(OrderItem {
                expr: parser.expr()?,
                descending: parser.choose(&[("ASC", false), ("DESC", true)]).unwrap_or(false),
                nulls_first: parser.choose(&[("NULLS FIRST", true), ("NULLS LAST", false)]),
            })
        })
    }

    fn unions(&mut self) -> Result<QueryBody> {
        let operators = [("UNION", SetOperator::Union), ("EXCEPT", SetOperator::Except)];
        self.set_operations(&operators, |parser| {
            parser.set_operations(&[("INTERSECT", SetOperator::Intersect)], Self::query_operand)
        })
    }

    fn set_operations(
        &mut self,
        operators: &[(&'static str, SetOperator)],
        operand: fn(&mut Self) -> Result<QueryBody>,
    ) -> Result<QueryBody> {
        let mut body = operand(self)?;
        loop {
            let start = self.span();
            let Some(next) = self.choose(operators) else { return Ok(body) };
            let next_all = self.choose(&[("ALL", true), ("DISTINCT", false)]).unwrap_or(false);
            let span = self.since(start);
            self.refuse(&["CORRESPONDING", "BY NAME"])?;
            match &mut body {
                QueryBody::SetOperation { operator, all, operands, .. }
                    if (*operator, *all) == (next, next_all) =>
                {
                    operands.push(self.nested(operand)?);
                }
                _ => {
                    self.deepen()?;
                    let operands = vec![body, self.nested(operand)?];
                    body =
                        QueryBody::SetOperation { operator: next, all: next_all, operands, span };
                }
            }
        }
    }

    fn query_operand(&mut self) -> Result<QueryBody> {
        let start = self.span();
        if self.is("(") {
            self.subquery().map(QueryBody::Nested)
        } else if self.eat("VALUES") {
            self.list(Self::row_of_values).map(QueryBody::Values)
        } else if self.eat("SELECT") {
            Ok(QueryBody::Select(Box::new(self.select(start)?)))
        } else {
            Err(self.expected("`SELECT` or `VALUES`"))
        }
    }

    /// What follows the `SELECT` at `start`.
    fn select(&mut self, start: Span) -> Result<Select> {
        self.context.windows = Some(WindowScope::starting_at(self.index));
        let distinct = self.clause("DISTINCT", |parser| {
            let keys = parser.clause("ON", Self::exprs_in_parentheses)?;
            Ok(keys.unwrap_or_default())
        })?;
        if distinct.is_none() && self.is("ALL") && !self.is_any(&["ALL ,", "ALL FROM"]) {
            self.advance();
        }
        if self.is("TOP") && matches!(self.lexeme(self.index + 1).token, Token::Number(..)) {
            return Err(self.unsupported("`TOP`").help("write `LIMIT` at the end of the query"));
        }
        let items = self.select_items()?;
        let into = self.clause("INTO", Self::relation_name)?;
        let from = self.clause("FROM", Self::sources)?;
        let filter = self.clause("WHERE", Self::expr)?;
        let group_by = self.list_clause("GROUP BY", Self::group_key)?;
        self.refuse(&["WITH ROLLUP", "WITH CUBE"])?;
        let having = self.clause("HAVING", Self::expr)?;
        self.list_clause("WINDOW", Self::window_definition)?;
        let options = self.select_options()?;
        let span = self.since(start);
        Ok(Select { distinct, items, into, from, filter, group_by, having, options, span })
    }

    fn select_options(&mut self) -> Result<Vec<Setting>> {
        if !self.is("WITH (") {
            return Ok(Vec::new());
        }
        let after = self.after_group(self.index + 1);
        let more_follows = self.is_at(after, "WITH (") || self.is_any_at(after, QUERY_TAILS);
        if self.context.in_sink && !more_follows {
            return Ok(Vec::new());
        }
        self.advance();
        self.options()
    }

    fn group_key(&mut self) -> Result<Expr> {
        let start = self.span();
        if self.eat("( )") {
            return Ok(Expr { kind: ExprKind::Row(Vec::new()), span: self.since(start) });
        }
        if self.eat("GROUPING SETS") {
            let name = self.since(start);
            let sets = self.nested(|parser| parser.loose_list(Self::group_key))?;
            let span = self.since(start);
            return Ok(Expr { kind: call_of("grouping sets", name, sets, span), span });
        }
        if !self.eat("GLOBAL WINDOW") {
            return self.expr();
        }
        let name = self.since(start);
        self.expect("TRIGGER WHEN")?;
        let trigger = self.nested(Self::expr)?;
        let span = self.since(start);
        Ok(Expr { kind: call_of("globalwindow", name, vec![trigger], span), span })
    }

    pub(super) fn select_items(&mut self) -> Result<Vec<SelectItem>> {
        self.list(|parser| {
            let comma = parser.lexeme(parser.index - 1);
            if comma.token == Token::Comma && parser.is_any(&["FROM", "INTO"]) {
                let error = Diagnostic::error(comma.span, "a select list cannot end with a comma");
                return Err(error.help("remove it"));
            }
            parser.select_item()
        })
    }

    fn select_item(&mut self) -> Result<SelectItem> {
        let start = self.span();
        if self.eat("*") {
            return self.star(None, start);
        }
        let mut alias = self.leading_alias()?;
        self.context.in_select_item = alias.is_none();
        let expr = self.expr()?;
        self.context.in_select_item = false;
        if alias.is_none() {
            if self.eat(". *") {
                return self.star(Some(expr), start);
            }
            alias = self.alias()?;
        }
        Ok(SelectItem::Expr { expr, alias, invisible: self.eat("INVISIBLE") })
    }

    /// `alias =`.
    fn leading_alias(&mut self) -> Result<Option<Name>> {
        let named = self.syntax.alias_by_equals
            && self.at_name()
            && self.after_word(self.index).is_some_and(|after| self.is_at(after, "="));
        if !named {
            return Ok(None);
        }
        let (start, alias) = (self.index, self.name()?);
        self.advance();
        // `a = b AS same` has its alias at the end, so it is a comparison.
        if self.item_has_as() {
            self.jump(start);
            return Ok(None);
        }
        Ok(Some(alias))
    }

    fn item_has_as(&self) -> bool {
        let mut index = self.index;
        loop {
            if self.is_at(index, "AS") {
                return true;
            }
            let ends = [",", ")", ";", "FROM", "SELECT", "CREATE"];
            if self.is_any_at(index, &ends) || self.text_at(index).is_empty() {
                return false;
            }
            let skips = self.is_any_at(index, &[".", "DISTINCT FROM"]);
            index = self.after_word(index).unwrap_or(self.after_group(index)) + usize::from(skips);
        }
    }

    fn star(&mut self, of: Option<Expr>, start: Span) -> Result<SelectItem> {
        let mut except = Vec::new();
        if self.is("EXCEPT (") && !self.is_any(&["EXCEPT ( SELECT", "EXCEPT ( ("]) {
            self.advance();
            except = self.loose_list(|parser| {
                let first = parser.name()?;
                Ok(if parser.eat(".") { (Some(first), parser.word()?) } else { (None, first) })
            })?;
        }
        let replace = self.clause("REPLACE", |parser| {
            parser.loose_list(|parser| {
                let expr = parser.expr()?;
                parser.expect("AS")?;
                Ok((expr, parser.word()?))
            })
        })?;
        let replace = replace.unwrap_or_default();
        Ok(SelectItem::Star { of, except, replace, span: self.since(start) })
    }
}
