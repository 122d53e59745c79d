//! The statements of a file, and finding the next one after an error.

use super::ast::{Expr, ExprKind, Name, Statement, StatementKind};
use super::cursor::{Context, Parser};
use crate::diagnostic::{Diagnostic, Result};

/// Past this many errors the file is probably not SQL.
const MAX_ERRORS: usize = 100;

/// These start a statement wherever they stand.
const SURE_STARTS: &[&str] = &["CREATE", "INSERT INTO", "DELETE FROM"];
/// These are also names, or parts of other statements.
const LIKELY_STARTS: &[&str] = &["SELECT", "SET", "UPDATE", "DROP", "FLUSH", "VALUES ("];
/// A query after one of these is part of a statement.
const QUERY_LEADS: &[&str] = &["AS", "(", "UNION", "INTERSECT", "EXCEPT", "ALL", "DISTINCT"];

#[rustfmt::skip]
const UNSUPPORTED: &[&str] = &[
    "ALTER", "BEGIN", "COMMENT ON", "COMMIT", "COPY", "DECLARE", "DESCRIBE", "EXPLAIN", "GRANT",
    "MERGE", "REVOKE", "ROLLBACK", "SHOW", "TRUNCATE", "USE",
];

impl Parser<'_> {
    pub(super) fn statements(mut self) -> (Vec<Statement>, Vec<Diagnostic>) {
        let (mut statements, mut errors) = (Vec::new(), Vec::new());
        while !self.at_end() && errors.len() < MAX_ERRORS {
            if self.eat_any(&[";", "FLUSH"]) {
                continue;
            }
            let start = self.index;
            self.context = Context::default();
            match self.statement() {
                // The statement is cut short, and the reason is reported below.
                _ if self.at_end() && self.unreadable.is_some() => {}
                Ok(statement) => statements.push(statement),
                Err(error) => {
                    errors.push(error);
                    self.skip_statement(start);
                }
            }
        }
        errors.extend(self.unreadable);
        (statements, errors)
    }

    fn skip_statement(&mut self, start: usize) {
        let failed_at = self.index;
        let mut index = self.after_group(start);
        while !matches!(self.text_at(index), ";" | "") {
            let before = &self.source[..self.lexeme(index).span.start];
            let likely = before.ends_with('\n')
                && self.is_any_at(index, LIKELY_STARTS)
                && !self.is_any_at(index - 1, QUERY_LEADS)
                && !(self.is_at(start, "UPDATE") && self.is_at(index, "SET"));
            if index >= failed_at && (likely || self.is_any_at(index, SURE_STARTS)) {
                break;
            }
            index = self.after_group(index);
        }
        self.jump(index);
    }

    fn statement(&mut self) -> Result<Statement> {
        let start = self.span();
        self.refuse(UNSUPPORTED)?;
        let kind = if self.eat("SET") {
            StatementKind::Set(self.set()?)
        } else if self.eat("CREATE") {
            self.create()?
        } else if self.eat("DROP") {
            self.drop_relation()?
        } else if self.eat("INSERT") {
            self.insert()?
        } else if self.eat("UPDATE") {
            self.update()?
        } else if self.eat("DELETE") {
            self.delete()?
        } else if self.is_any(&["SELECT", "WITH", "VALUES", "("]) {
            StatementKind::Query(self.query()?)
        } else {
            self.tried.extend(["SELECT", "WITH"]);
            return Err(self.expected("a statement such as `SELECT` or `CREATE`"));
        };
        self.refuse(&["RETURNING"])?;
        let next_starts = [SURE_STARTS, LIKELY_STARTS, UNSUPPORTED, &[";", "WITH"]];
        if !self.at_end() && !next_starts.iter().any(|starts| self.is_any(starts)) {
            return Err(self.expected("the end of the statement"));
        }
        Ok(Statement { kind, span: self.since(start) })
    }

    fn drop_relation(&mut self) -> Result<StatementKind> {
        let kinds = ["TABLE", "SOURCE", "STREAM", "VIEW", "MATERIALIZED VIEW", "ALERT", "SINK"];
        if !self.eat_any(&kinds) {
            return Err(self.unknown_object("DROP"));
        }
        let if_exists = self.eat("IF EXISTS");
        let name = self.relation_name()?;
        self.refuse(&["CASCADE"])?;
        self.eat("RESTRICT");
        Ok(StatementKind::Drop { name, if_exists })
    }

    fn insert(&mut self) -> Result<StatementKind> {
        self.expect("INTO")?;
        let table = self.relation_name()?;
        let columns = self.column_names()?;
        self.refuse(&["DEFAULT VALUES"])?;
        let query = self.query()?;
        if self.is("ON CONFLICT") {
            let error = self.unsupported("`ON CONFLICT` in an `INSERT`");
            return Err(error.help("write it after the columns of `CREATE TABLE`"));
        }
        Ok(StatementKind::Insert { table, columns, query })
    }

    fn update(&mut self) -> Result<StatementKind> {
        let (table, alias) = (self.relation_name()?, self.alias()?);
        self.expect("SET")?;
        let assignments = self.list(Self::assignments)?.into_iter().flatten().collect();
        if self.is("FROM") {
            return Err(self.unsupported("`FROM` in an `UPDATE`"));
        }
        let filter = self.clause("WHERE", Self::expr)?;
        Ok(StatementKind::Update { table, alias, assignments, filter })
    }

    /// `a = x` or `(a, b) = (x, y)`.
    fn assignments(&mut self) -> Result<Vec<(Name, Expr)>> {
        if !self.is("(") {
            let column = self.name()?;
            self.expect("=")?;
            return Ok(vec![(column, self.value()?)]);
        }
        let columns = self.parenthesized(|parser| parser.list(Self::name))?;
        self.expect("=")?;
        if self.at_subquery() {
            return Err(self.unsupported("setting several columns from a subquery"));
        }
        let start = self.span();
        let values = self.row_of_values()?;
        if values.len() != columns.len() {
            let message = format!("expected {} values, found {}", columns.len(), values.len());
            return Err(Diagnostic::error(self.since(start), message));
        }
        Ok(columns.into_iter().zip(values).collect())
    }

    pub(super) fn row_of_values(&mut self) -> Result<Vec<Expr>> {
        self.eat("ROW");
        self.parenthesized(|parser| parser.list(Self::value))
    }

    /// An expression or `DEFAULT`.
    fn value(&mut self) -> Result<Expr> {
        let span = self.span();
        if self.eat("DEFAULT") { Ok(Expr { kind: ExprKind::Default, span }) } else { self.expr() }
    }

    fn delete(&mut self) -> Result<StatementKind> {
        self.expect("FROM")?;
        let (table, alias) = (self.relation_name()?, self.alias()?);
        if self.is("USING") {
            return Err(self.unsupported("`USING` in a `DELETE`"));
        }
        Ok(StatementKind::Delete { table, alias, filter: self.clause("WHERE", Self::expr)? })
    }
}
