//! The target table, and the statement that writes a row to it.

use std::borrow::Cow;

use tokio_postgres::{Client, Error};

use super::parameter::Parameter;
use crate::connect::{Failure, Letter, Settings, cells};
use crate::pipeline::Change;

/// The column that takes a letter's id, if the table has it.
const ID_COLUMN: &str = "rulec_id";

/// The table's columns, and those of a unique index that has the id column.
const DESCRIBE: &str = "
    WITH own AS (
        SELECT attnum, attname::text FROM pg_attribute
        WHERE attrelid = $1::text::regclass AND attnum > 0 AND NOT attisdropped
    ), keys AS (
        SELECT ARRAY(SELECT attname FROM own WHERE attnum = ANY (indkey[0:indnkeyatts - 1])) AS key
        FROM pg_index
        WHERE indrelid = $1::text::regclass AND indisunique AND indisvalid AND indimmediate
            AND indpred IS NULL AND indexprs IS NULL
    )
    SELECT ARRAY(SELECT attname FROM own), (SELECT key FROM keys WHERE $2::text = ANY (key) LIMIT 1)";

/// What the rule file says of the table.
#[derive(Clone)]
pub struct Mapping {
    /// Quoted, with its schema.
    name: String,
    /// The columns that rows are upserted by. With none, they are appended.
    key: Vec<String>,
    /// Whether events, and not the rule, decide which columns a row has.
    is_open: bool,
}

pub struct Table {
    mapping: Mapping,
    columns: Vec<String>,
    /// The columns by which a row that is delivered again is recognised.
    id_index: Option<Vec<String>>,
}

/// A statement and its values.
pub struct Write<'a> {
    pub sql: String,
    pub columns: Vec<&'a str>,
    pub values: Vec<Parameter<'a>>,
}

impl Mapping {
    pub fn new(settings: &Settings) -> Result<Self, String> {
        let (schema, table) =
            (settings.get("schema").unwrap_or("public"), settings.require("table")?);
        let key = settings.get("primary_key").filter(|_| settings.get("type") == Some("upsert"));
        Ok(Self {
            name: format!("{}.{}", quote(schema), quote(table)),
            key: key.iter().flat_map(|key| key.split(',')).map(str::to_owned).collect(),
            is_open: settings.get("columns") == Some("open"),
        })
    }
}

impl Table {
    pub async fn describe(client: &Client, mapping: &Mapping) -> Result<Self, Error> {
        let row = client.query_one(DESCRIBE, &[&mapping.name, &ID_COLUMN]).await?;
        Ok(Self { mapping: mapping.clone(), columns: row.try_get(0)?, id_index: row.try_get(1)? })
    }

    /// The failure of a row whose columns do not fit the table's. If the rule chose them, no row fits.
    pub fn misfit(&self, reason: String) -> Failure {
        if self.mapping.is_open { Failure::Refused(reason) } else { Failure::Retry(reason, None) }
    }

    /// The table's spelling of a column. One that is spelt the same wins.
    fn column(&self, name: &str) -> Result<&str, Failure> {
        let columns = || self.columns.iter().map(String::as_str);
        let found = columns().find(|own| *own == name);
        found
            .or_else(|| columns().find(|own| own.to_lowercase() == name.to_lowercase()))
            .ok_or_else(|| {
                self.misfit(format!(
                    "the table {} has no column {}",
                    self.mapping.name,
                    quote(name)
                ))
            })
    }

    pub fn write<'a>(&'a self, letter: &'a Letter) -> Result<Write<'a>, Failure> {
        let mut cells = cells::of(letter).map_err(Failure::Refused)?;
        let Mapping { name: table, key, .. } = &self.mapping;
        let is_null = |part: &&String| cells.get(*part).is_none_or(|value| value.get() == "null");
        if let Some(part) = key.iter().find(is_null) {
            return Err(Failure::Refused(format!("`{part}`, of the primary key, is null")));
        }
        let is_delete = letter.change == Change::Delete;
        cells.retain(|name, _| !is_delete || key.contains(name));
        let (mut columns, mut values) = (Vec::new(), Vec::new());
        for (name, value) in cells {
            let column = self.column(&name)?;
            if columns.contains(&column) {
                return Err(self.misfit(format!("the row has two values for {}", quote(column))));
            }
            columns.push(column);
            values.push(Parameter(Cow::Borrowed(value)));
        }
        if is_delete {
            let tests = each(&columns, " AND ", |column, number| format!("{column} = ${number}"));
            return Ok(Write {
                sql: format!("DELETE FROM {table} WHERE {tests}"),
                columns,
                values,
            });
        }
        if self.columns.iter().any(|own| own == ID_COLUMN) && !columns.contains(&ID_COLUMN) {
            let id = serde_json::value::to_raw_value(&letter.id);
            values.push(Parameter(Cow::Owned(
                id.map_err(|error| Failure::Refused(error.to_string()))?,
            )));
            columns.push(ID_COLUMN);
        }
        if columns.is_empty() {
            return Err(Failure::Refused("the row has no columns".into()));
        }
        let (numbers, conflict) =
            (each(&columns, ", ", |_, number| format!("${number}")), self.conflict(&columns)?);
        let sql = format!("INSERT INTO {table} ({}) VALUES ({numbers}){conflict}", list(&columns));
        Ok(Write { sql, columns, values })
    }

    /// What an insert of these columns does if its row is there.
    fn conflict(&self, columns: &[&str]) -> Result<String, Failure> {
        let key: Vec<_> =
            self.mapping.key.iter().map(|part| self.column(part)).collect::<Result<_, _>>()?;
        let others: Vec<_> = columns.iter().filter(|column| !key.contains(column)).collect();
        let updates = each(&others, ", ", |column, _| format!("{column} = excluded.{column}"));
        Ok(match (&self.id_index, key.is_empty()) {
            (None, true) => String::new(),
            (Some(index), true) => format!(" ON CONFLICT ({}) DO NOTHING", list(index)),
            _ if others.is_empty() => format!(" ON CONFLICT ({}) DO NOTHING", list(&key)),
            _ => format!(" ON CONFLICT ({}) DO UPDATE SET {updates}", list(&key)),
        })
    }
}

fn quote(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

fn list(columns: &[impl AsRef<str>]) -> String {
    each(columns, ", ", |column, _| column)
}

/// Joins what `phrase` makes of each quoted column and its number.
fn each(
    columns: &[impl AsRef<str>],
    between: &str,
    phrase: impl Fn(String, usize) -> String,
) -> String {
    let phrases =
        columns.iter().zip(1..).map(|(column, number)| phrase(quote(column.as_ref()), number));
    phrases.collect::<Vec<_>>().join(between)
}
