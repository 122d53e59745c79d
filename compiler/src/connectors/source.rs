//! The connector of a stream or table.

use super::catalog::{SOURCES, Spec};
use super::{Connector, Included, Item, ekuiper, find_option, options};
use crate::diagnostic::{Diagnostic, Result};
use crate::parse::ast::{self, CreateRelation, Name};

/// How a declaration says that its rows come.
pub struct Feed {
    pub connector: Connector,
    pub included: Vec<Included>,
    /// The `BYTES` or `TEXT` of an `ENCODE` that takes each payload as it is.
    pub raw_encoding: Option<Name>,
}

impl Feed {
    /// The feed of a declaration, if it names a connector.
    pub fn new(create: &CreateRelation, warnings: &mut Vec<Diagnostic>) -> Result<Option<Self>> {
        let written = &create.connector.options;
        let written = match find_option(written, "connector") {
            Some(_) => written.clone(),
            None => ekuiper::translate(written, warnings)?.unwrap_or_default(),
        };
        let Some(kind) = find_option(&written, "connector") else {
            ekuiper::warn_of_unread(&create.connector.options, warnings);
            return create.includes.first().map_or(Ok(None), |include| {
                Err(Diagnostic::error(include.item.span, "`INCLUDE` needs a connector")
                    .help("add `WITH (connector = ...)`, or declare an ordinary column"))
            });
        };
        let spec = options::spec(SOURCES, "source", kind)?;
        // That option names the event time, with or without a connector.
        let own =
            written.iter().filter(|option| !option.name.text.eq_ignore_ascii_case("timestamp"));
        let mut connector = options::check(spec, kind, own, warnings)?;
        let included = create.includes.iter().map(|include| Included::new(spec, include));
        let included = included.collect::<Result<Vec<_>>>()?;
        if let Some(format) = upsert_format(spec, &create.connector)? {
            require_key(create, &included, format)?;
            connector.set("type", "upsert");
        }
        // Only rows that replace each other can take the retained messages again and again.
        let has_key = create.is_table && !create.primary_key.is_empty() && !create.append_only;
        if spec.kind == "mqtt" && has_key {
            connector.set("retained", "true");
        }
        let encoding = encoding(&create.connector, &["JSON", "BYTES", "TEXT"])?;
        if let Some(option) = create.connector.encode_options.first() {
            let feature = format!("the encoding's option `{}`", option.name.text);
            return Err(Diagnostic::unsupported(option.name.span, feature));
        }
        let raw_encoding = encoding.filter(|name| !name.text.eq_ignore_ascii_case("JSON")).cloned();
        Ok(Some(Self { connector, included, raw_encoding }))
    }

    /// The connector of an input with these `included` fields.
    pub fn connector_for(&self, included: &[(String, Item)]) -> Connector {
        let mut connector = self.connector.clone();
        let has = |wanted| included.iter().any(|(_, item)| *item == wanted);
        // A webhook tells its client of a body that no column can take.
        if connector.kind == "webhook"
            && [Item::Text, Item::Whole, Item::Payload].map(has).contains(&true)
        {
            connector.set("body.type", if has(Item::Text) { "text" } else { "json" });
        }
        connector
    }

    /// Whether an empty message deletes the row with its key.
    pub fn has_tombstones(&self) -> bool {
        self.connector.kind == "mqtt" || self.connector.get("type") == Some("upsert")
    }
}

fn require_key(create: &CreateRelation, included: &[Included], format: &Name) -> Result<()> {
    let has_key = included
        .iter()
        .any(|column| matches!(column.item, Item::Key | Item::Topic | Item::TopicSegment(_)));
    let (message, help) = if !create.is_table || create.primary_key.is_empty() || create.append_only
    {
        ("needs a table whose rows can change", "write `CREATE TABLE` with a `PRIMARY KEY`")
    } else if !has_key {
        (
            "needs a primary key that an empty message has too",
            "write `INCLUDE key AS k`, or `INCLUDE topic AS k`, and make `k` the primary key",
        )
    } else {
        return Ok(());
    };
    Err(Diagnostic::error(format.span, format!("`FORMAT UPSERT` {message}")).help(help))
}

/// The format, if it is `UPSERT`. Any other but `PLAIN` is refused.
pub fn upsert_format<'c>(spec: &Spec, written: &'c ast::Connector) -> Result<Option<&'c Name>> {
    let Some(format) = &written.format else { return Ok(None) };
    let feature = match format.text.to_uppercase().as_str() {
        "PLAIN" => return Ok(None),
        "UPSERT" if spec.can_upsert => return Ok(Some(format)),
        "UPSERT" => format!("`FORMAT UPSERT` with `{}`", spec.kind),
        other => format!("`FORMAT {other}`"),
    };
    Err(Diagnostic::unsupported(format.span, feature))
}

/// The encoding, if one is written. It must be among those `allowed`.
pub fn encoding<'c>(written: &'c ast::Connector, allowed: &[&str]) -> Result<Option<&'c Name>> {
    match &written.encode {
        Some(name) if !allowed.contains(&name.text.to_uppercase().as_str()) => {
            let feature = format!("`ENCODE {}`", name.text.to_uppercase());
            let allowed = super::alternatives(allowed.iter().copied());
            Err(Diagnostic::unsupported(name.span, feature).help(format!("write {allowed}")))
        }
        name => Ok(name.as_ref()),
    }
}
