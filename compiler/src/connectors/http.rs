//! Which columns make an HTTP sink's request.

use super::options::is_identifier;
use super::sink::find_column;
use super::{Connector, Sink, SinkColumn};
use crate::diagnostic::{Diagnostic, Result};
use crate::types::Type;

/// Adds the options that name columns: `url.field`, `body.field`, and `fields` for those in braces.
pub fn choose_columns(
    sink: &Sink,
    connector: &mut Connector,
    columns: &[SinkColumn<'_>],
) -> Result<()> {
    let mut fields = Vec::new();
    for (option, value) in &mut connector.options {
        let header = option.strip_prefix("header.");
        let is_token = |character: char| character.is_ascii_graphic() && character != ':';
        if header.is_some_and(|name| !name.chars().all(is_token)) {
            let message = format!("`{option}` does not name a header");
            return Err(Diagnostic::error(sink.span(option), message));
        }
        if option == "url" || header.is_some() {
            *value = respell_fields(value, |written| {
                let (_, name) = sink.column(columns, option, written)?;
                fields.push(name);
                Ok(name)
            })?;
        }
    }
    if !fields.is_empty() {
        connector.set("fields", fields.join(","));
    }
    let textual = |name| find_column(columns, name).filter(|&(at, _)| columns[at].may_be_text());
    let mut others: Vec<_> = (0..columns.len()).collect();
    if connector.get("url").is_none() {
        let url = textual("url").ok_or_else(|| connector.needs("the option or a column `url`"))?;
        others.remove(url.0);
        connector.set("url.field", url.1);
    }
    let lone = if let [only] = others[..] { columns[only].name } else { None };
    if let Some((place, name)) = textual(lone.unwrap_or("payload")) {
        connector.set("body.field", name);
        let is_text = columns[place].ty == Type::Text;
        let member = connector.options.iter().find(|(option, _)| option.starts_with("member."));
        if let Some((option, _)) = member.filter(|_| is_text) {
            let message = format!("`{option}` adds to a JSON object, and `{name}` is text");
            return Err(
                Diagnostic::error(sink.span(option), message).help("build it with `json_object`")
            );
        }
        connector.set("body.type", if is_text { "text" } else { "json" });
        if is_text && connector.get("content_type").is_none() {
            connector.set("content_type", "text/plain; charset=utf-8");
        }
    }
    Ok(())
}

/// Replaces the name in each `{name}`, but not in a `${NAME}`.
fn respell_fields<'c>(
    value: &str,
    mut spell: impl FnMut(&str) -> Result<&'c str>,
) -> Result<String> {
    let (mut result, mut rest) = (String::new(), value);
    while let Some((before, tail)) = rest.split_once('{') {
        result.extend([before, "{"]);
        rest = tail;
        if let Some((name, after)) = tail.split_once('}')
            && is_identifier(name)
            && !before.ends_with('$')
        {
            result.extend([spell(name)?, "}"]);
            rest = after;
        }
    }
    Ok(result + rest)
}
