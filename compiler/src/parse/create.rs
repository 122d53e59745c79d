//! `CREATE` statements.

use sqlparser::tokenizer::Token;

use super::ast::{
    ColumnDefinition, Condition, Connector, CreateAlert, CreateRelation, CreateSink, CreateView,
    Factor, FactorSource, From, Include, Name, OnConflict, Query, QueryBody, Quote, Raise, Select,
    SelectItem, StatementKind,
};
use super::cursor::Parser;
use super::operator::Binding;
use crate::diagnostic::{Diagnostic, Result};

#[rustfmt::skip]
const UNSUPPORTED_OBJECTS: &[&str] = &[
    "AGGREGATE", "CONNECTION", "DATABASE", "EXTENSION", "FUNCTION", "INDEX", "OR REPLACE",
    "PROCEDURE", "RECURSIVE VIEW", "ROLE", "SCHEMA", "SECRET", "SEQUENCE", "SUBSCRIPTION", "TEMP",
    "TEMPORARY", "TRIGGER", "TYPE", "UNIQUE INDEX", "USER",
];

const CONFLICT_ACTIONS: &[(&str, OnConflict)] = &[
    ("DO UPDATE FULL", OnConflict::Overwrite),
    ("OVERWRITE", OnConflict::Overwrite),
    ("DO NOTHING", OnConflict::Ignore),
    ("IGNORE", OnConflict::Ignore),
    ("DO UPDATE IF NOT NULL", OnConflict::UpdateIfNotNull),
];

impl Parser<'_> {
    /// What follows `CREATE`.
    pub(super) fn create(&mut self) -> Result<StatementKind> {
        if let Some(is_table) =
            self.choose(&[("TABLE", true), ("SOURCE", false), ("STREAM", false)])
        {
            self.relation(is_table).map(StatementKind::CreateRelation)
        } else if let Some(materialized) =
            self.choose(&[("VIEW", false), ("MATERIALIZED VIEW", true)])
        {
            self.view(materialized).map(StatementKind::CreateView)
        } else if self.eat("ALERT") {
            Ok(StatementKind::CreateAlert(Box::new(self.alert()?)))
        } else if self.eat("SINK") {
            self.sink().map(StatementKind::CreateSink)
        } else if self.eat("FUNCTION") {
            self.function().map(StatementKind::CreateFunction)
        } else {
            Err(self.unknown_object("CREATE"))
        }
    }

    pub(super) fn unknown_object(&self, verb: &str) -> Diagnostic {
        match UNSUPPORTED_OBJECTS.iter().find(|object| self.is(object)) {
            Some(object) => self.unsupported(&format!("`{verb} {object}`")),
            None => self.expected("`SOURCE`, `STREAM`, `TABLE`, `VIEW`, `ALERT` or `SINK`"),
        }
    }

    fn relation(&mut self, is_table: bool) -> Result<CreateRelation> {
        let mut relation = CreateRelation {
            if_not_exists: self.eat("IF NOT EXISTS"),
            name: self.relation_name()?,
            is_table,
            columns: Vec::new(),
            primary_key: Vec::new(),
            watermark: None,
            append_only: false,
            on_conflict: None,
            version_columns: Vec::new(),
            includes: Vec::new(),
            connector: Connector::default(),
        };
        if self.is("(") {
            self.loose_list(|parser| parser.relation_element(&mut relation))?;
        }
        relation.append_only = self.eat("APPEND ONLY");
        let start = self.span();
        if self.eat("ON CONFLICT") {
            let action = self.choose(CONFLICT_ACTIONS).ok_or_else(|| {
                self.expected("`DO UPDATE FULL`, `DO UPDATE IF NOT NULL` or `DO NOTHING`")
            })?;
            relation.on_conflict = Some((action, self.since(start)));
        }
        if self.eat("WITH VERSION COLUMN") {
            relation.version_columns = self.parenthesized(|parser| parser.list(Self::name))?;
        }
        while self.eat("INCLUDE") {
            relation.includes.push(self.include()?);
        }
        relation.connector = self.connector()?;
        if let Some(key) = lookup_key(&relation) {
            relation.primary_key.push(key);
        }
        if self.is("VALIDATE") {
            let error = self.unsupported("`VALIDATE`");
            return Err(error.help("give the webhook `secret = '${NAME}'`, a token to be sent"));
        }
        self.refuse(&["ROW FORMAT"])?;
        if self.is("AS") {
            let error = self.unsupported("creating a table or stream from a query");
            return Err(error.help("write `CREATE MATERIALIZED VIEW` or `CREATE VIEW`"));
        }
        Ok(relation)
    }

    fn relation_element(&mut self, relation: &mut CreateRelation) -> Result<()> {
        if self.is("CONSTRAINT")
            && self.is_any_at(self.index + 2, &["PRIMARY KEY", "CHECK", "UNIQUE"])
        {
            self.jump(self.index + 2);
        }
        self.refuse(&["CHECK (", "UNIQUE (", "FOREIGN KEY", "LIKE", "*"])?;
        let start = self.span();
        if self.eat("PRIMARY KEY") {
            let key = self.parenthesized(|parser| parser.list(Self::name))?;
            set_primary_key(relation, key)
        } else if self.eat("WATERMARK FOR") {
            if relation.watermark.is_some() {
                return Err(Diagnostic::unsupported(self.since(start), "a second watermark"));
            }
            let column = self.name()?;
            self.expect("AS")?;
            relation.watermark = Some((column, self.expr()?));
            self.refuse(&["WITH TTL"])
        } else {
            self.column(relation)
        }
    }

    fn column(&mut self, relation: &mut CreateRelation) -> Result<()> {
        let name = self.name()?;
        let shape = if self.is_any(&["AS", "GENERATED"]) { None } else { Some(self.shape()?) };
        let mut column =
            ColumnDefinition { name, shape, not_null: false, default: None, generated: None };
        loop {
            self.refuse(&["CHECK", "UNIQUE", "REFERENCES", "COLLATE"])?;
            let has_value = column.default.is_some() || column.generated.is_some();
            if self.eat("PRIMARY KEY") {
                set_primary_key(relation, vec![column.name.clone()])?;
            } else if self.eat("NOT NULL") {
                column.not_null = true;
            } else if !has_value && self.eat("DEFAULT") {
                column.default = Some(self.expr()?);
            } else if !has_value && self.eat_any(&["AS", "GENERATED ALWAYS AS"]) {
                self.refuse(&["IDENTITY"])?;
                column.generated = Some(self.expr()?);
                self.eat("STORED");
            } else if !self.eat("NULL") {
                relation.columns.push(column);
                return Ok(());
            }
        }
    }

    fn include(&mut self) -> Result<Include> {
        let (item, mut argument, mut shape) = (self.word()?, self.string()?, None);
        if argument.is_none() && matches!(self.token(), Token::Number(..)) {
            argument = Some(self.text().to_owned());
            self.advance();
        }
        if argument.is_some() {
            self.refuse_type()?;
            shape = self.type_ahead().map(|_| self.shape()).transpose()?;
        }
        Ok(Include { item, argument, shape, alias: self.clause("AS", Self::word)? })
    }

    fn connector(&mut self) -> Result<Connector> {
        let mut connector = Connector::default();
        if !self.at_cte() && self.eat("WITH") {
            connector.options = self.options()?;
        }
        connector.format = self.clause("FORMAT", Self::name)?;
        if connector.format.is_some() {
            self.expect("ENCODE")?;
            connector.encode = Some(self.name()?);
            if self.is("(") {
                connector.encode_options = self.options()?;
            }
            self.refuse(&["KEY ENCODE"])?;
        }
        Ok(connector)
    }

    fn view(&mut self, materialized: bool) -> Result<CreateView> {
        let if_not_exists = self.eat("IF NOT EXISTS");
        let (name, columns) = (self.relation_name()?, self.column_names()?);
        if self.is("WITH (") {
            return Err(self.unsupported("an option list on a view"));
        }
        self.expect("AS")?;
        Ok(CreateView { name, materialized, if_not_exists, columns, query: self.query()? })
    }

    fn sink(&mut self) -> Result<CreateSink> {
        let if_not_exists = self.eat("IF NOT EXISTS");
        let name = self.relation_name()?;
        if self.is("INTO") {
            return Err(self.unsupported("a sink into a table"));
        }
        self.context.in_sink = true;
        let query = match self.clause("FROM", Self::relation_name)? {
            Some(relation) => Some(select_all(relation)),
            None => self.clause("AS", Self::query)?,
        };
        Ok(CreateSink { name, if_not_exists, query, connector: self.connector()? })
    }

    fn alert(&mut self) -> Result<CreateAlert> {
        self.context.in_alert = true;
        let name = self.relation_name()?;
        self.expect("AS")?;
        let start = self.span();
        self.expect("SELECT")?;
        let items = self.select_items()?;
        self.expect("FROM")?;
        let (from, filter) = (Some(self.sources()?), self.clause("WHERE", Self::expr)?);
        let select = Select { filter, ..Select::plain(items, from, self.since(start)) };
        if self.is_any(&["GROUP BY", "HAVING"]) {
            let error = self.unsupported("grouping in an alert");
            return Err(error.help("group in a view, and select from that"));
        }
        let partition_by =
            self.list_clause("PARTITION BY", |parser| parser.expr_above(Binding::Membership))?;
        let watched =
            if partition_by.is_empty() { None } else { self.clause("IN", Self::relation_name)? };
        self.expect("RAISE WHEN")?;
        let raise = match self.clause("SILENT FOR", Self::expr)? {
            Some(duration) => Raise::Silent(duration),
            None => Raise::When(self.condition()?),
        };
        let clear = self.clause("CLEAR WHEN", Self::condition)?;
        let remind_every = self.clause("REMIND EVERY", Self::expr)?;
        Ok(CreateAlert { name, select, partition_by, watched, raise, clear, remind_every })
    }

    fn condition(&mut self) -> Result<Condition> {
        Ok(Condition { test: self.expr()?, duration: self.clause("FOR", Self::expr)? })
    }
}

/// The column that eKuiper's `KEY` makes the primary key of a lookup table.
fn lookup_key(relation: &CreateRelation) -> Option<Name> {
    let options = &relation.connector.options;
    let option = |name| options.iter().find(|option| option.name.text.eq_ignore_ascii_case(name));
    let (kind, key) = (option("kind")?, option("key")?);
    let can_have_key =
        relation.is_table && relation.primary_key.is_empty() && !relation.columns.is_empty();
    (can_have_key && kind.value.eq_ignore_ascii_case("lookup")).then(|| Name {
        text: key.value.clone(),
        quote: Quote::None,
        span: key.value_span,
    })
}

fn set_primary_key(relation: &mut CreateRelation, key: Vec<Name>) -> Result<()> {
    if let (Some(column), false) = (key.first(), relation.primary_key.is_empty()) {
        let message = format!("`{}` already has a primary key", relation.name.text);
        return Err(Diagnostic::error(column.span, message)
            .help("for a key of several columns, write `PRIMARY KEY (a, b)` after the columns"));
    }
    relation.primary_key = key;
    Ok(())
}

/// `SELECT * FROM relation`.
fn select_all(relation: Name) -> Query {
    let span = relation.span;
    let star = SelectItem::Star { of: None, except: Vec::new(), replace: Vec::new(), span };
    let from = From::Factor(Box::new(Factor::plain(FactorSource::Named(relation), span)));
    Query::plain(QueryBody::Select(Box::new(Select::plain(vec![star], Some(from), span))), span)
}
