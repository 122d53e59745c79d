//! A value bound as text, so that the server reads it as its column's type.

use std::borrow::Cow;
use std::error::Error;

use bytes::BytesMut;
use serde_json::value::RawValue;
use tokio_postgres::types::{Format, IsNull, Kind, ToSql, Type, to_sql_checked};

use crate::connect::cells;

#[derive(Debug)]
pub struct Parameter<'a>(pub Cow<'a, RawValue>);

impl ToSql for Parameter<'_> {
    fn to_sql(
        &self,
        ty: &Type,
        out: &mut BytesMut,
    ) -> Result<IsNull, Box<dyn Error + Sync + Send>> {
        let Some(text) = literal(&self.0, ty) else { return Ok(IsNull::Yes) };
        out.extend_from_slice(text.as_bytes());
        Ok(IsNull::No)
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    fn encode_format(&self, _: &Type) -> Format {
        Format::Text
    }

    to_sql_checked!();
}

/// A value in the text form of a type. Null is `None`.
fn literal<'a>(value: &'a RawValue, ty: &Type) -> Option<Cow<'a, str>> {
    let (json, text) = (value.get(), cells::text(value)?);
    Some(match (ty, ty.kind()) {
        (_, Kind::Domain(base)) => return literal(value, base),
        (_, Kind::Array(element)) => array(json, element).map_or(text, Cow::Owned),
        (&Type::JSON | &Type::JSONB, _) => json.into(),
        (&Type::INT2 | &Type::INT4 | &Type::INT8, _) => {
            json.strip_suffix(".0").map_or(text, Cow::from)
        }
        _ => text,
    })
}

/// A JSON array as a Postgres one.
fn array(json: &str, element: &Type) -> Option<String> {
    let holds_json = [Type::JSON, Type::JSONB].contains(element);
    let quoted =
        |text: Cow<str>| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
    let item = |item: &RawValue| {
        let nested = if holds_json { None } else { array(item.get(), element) };
        nested.or_else(|| literal(item, element).map(quoted)).unwrap_or_else(|| "NULL".into())
    };
    let items: Vec<&RawValue> = serde_json::from_str(json).ok()?;
    Some(format!("{{{}}}", items.into_iter().map(item).collect::<Vec<_>>().join(",")))
}
