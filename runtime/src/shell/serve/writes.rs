//! A request to change a table, as events of its input.

use super::desk::Write;
use super::query::parameters;
use crate::Context;
use crate::connect::listener::Answer;
use crate::connect::{Message, Messages};
use crate::decode::{Field, parse};
use crate::pipeline::{Input, Table};
use crate::shell::args::{find_name, list, unknown};
use crate::value::{Json, Text, write_json_string};

const CHANGE_FIELD: &str = "$op";

/// The rows of a body: a JSON object, an array of them, or one on each line.
pub(super) fn rows(table: &Table, input: &Input, body: &[u8]) -> Result<Write, Answer> {
    let refusal = |status, why: &str| Answer::text(status, &format!("{why}\nnothing was stored"));
    let body = str::from_utf8(body).map_err(|_| refusal(400, "the body is not UTF-8"))?;
    let (cx, body) = (Context::default(), body.trim_prefix('\u{feff}'));
    let rows: Vec<_> = match parse(Text::new(body), &cx) {
        Ok(Some(array @ Json::Array(_))) => array.elements(&cx).collect(),
        Ok(row) => vec![row],
        Err(_) => {
            let lines = body.trim_ascii().split('\n').enumerate();
            let lines = lines.filter(|(place, line)| *place == 0 || !line.trim_ascii().is_empty());
            lines.map(|(_, line)| parse(Text::new(line), &cx).ok().flatten()).collect()
        }
    };
    let mut messages = Messages::default();
    for (number, row) in (1_usize..).zip(rows) {
        let Some(row @ Json::Object(text)) = row else {
            return Err(refusal(400, &format!("row {number} is not a JSON object")));
        };
        for (name, value) in row.members(&cx) {
            check_member(table, input, name.as_str(), value)
                .map_err(|why| refusal(422, &format!("row {number}: {why}")))?;
        }
        messages.push(&Message { payload: text.as_bytes(), ..Message::default() });
    }
    Ok(Write { input: table.input, messages })
}

/// A write replaces the whole row, so a misspelt name would turn that column to null.
fn check_member(
    table: &Table,
    input: &Input,
    name: &str,
    value: Option<Json<'_>>,
) -> Result<(), String> {
    let reads = |field: &Field| {
        let is_same =
            |own: &&str| *own == name || !field.exact && find_name(name, &[own]).is_some();
        field.path.first().is_none_or(is_same)
    };
    let names: Vec<_> = table.columns.iter().map(|column| column.name).collect();
    if name == CHANGE_FIELD {
        match if let Some(Json::Text(change)) = value { change.as_str() } else { "" } {
            "delete" => check_deletable(input),
            "insert" | "update" => Ok(()),
            _ => Err(format!("`{CHANGE_FIELD}` must be insert, update or delete")),
        }
    } else if names.contains(&name) || input.fields.iter().any(reads) {
        Ok(())
    } else {
        Err(unknown("column", name, &names))
    }
}

fn check_deletable(input: &Input) -> Result<(), String> {
    if input.fields.iter().any(|field| field.path == [CHANGE_FIELD]) {
        return Ok(());
    }
    Err(format!("`{}` has no primary key or is append-only, so no row can be deleted", input.name))
}

/// The deletion of the row whose key is in a query string.
pub(super) fn deletion(table: &Table, input: &Input, query: &str) -> Result<Write, Answer> {
    check_deletable(input).map_err(|why| Answer::text(400, &why))?;
    let key: Vec<_> = table.key.iter().map(|place| table.columns[*place].name).collect();
    let (given, mut row) =
        (parameters(query), format!("{{\"{CHANGE_FIELD}\":\"delete\"").into_bytes());
    for name in &key {
        let found = given.iter().find(|(own, _)| find_name(own, &[name]).is_some());
        let Some((_, value)) = found.filter(|_| given.len() == key.len()) else {
            let why = format!("a DELETE names {} and nothing else: `?{name}=VALUE`", list(&key));
            return Err(Answer::text(400, &why));
        };
        for (before, text) in [(b',', *name), (b':', value)] {
            row.push(before);
            write_json_string(Text::new(text), &mut row);
        }
    }
    row.push(b'}');
    rows(table, input, &row)
}
