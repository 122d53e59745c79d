//! Declared arrays, structs and `jsonb`, which are JSON with typed parts.
//!
//! A shape is itself written in JSON: `"integer"`, `[shape]` or `{"field": shape, ...}`.

use std::collections::BTreeMap;

use super::cast::{FromJson, json_to_bool, json_to_int, to_json, to_text};
use super::computed::{self, push};
use super::{binary, json};
use crate::value::{
    Bytea, Date, Datum, Interval, Json, Numeric, Text, Time, Timestamp, Timestamptz,
    write_json_string,
};
use crate::{Context, Fault};

const MALFORMED: Fault = Fault("an array is written {a,b} and a struct (a,b)");

enum Shape<'a> {
    Plain(&'a str),
    Array(Box<Self>),
    Struct(Vec<(Text<'a>, Self)>),
}

impl<'a> Shape<'a> {
    fn parse(written: Text<'a>, cx: &'a Context) -> Result<Self, Fault> {
        json::parse(written, cx).map(|shape| Self::of(shape, cx))
    }

    fn of(shape: Option<Json<'a>>, cx: &'a Context) -> Self {
        match shape {
            Some(array @ Json::Array(_)) => {
                Self::Array(Box::new(Self::of(array.elements(cx).next().flatten(), cx)))
            }
            Some(object @ Json::Object(_)) => Self::Struct(
                object.members(cx).map(|(name, shape)| (name, Self::of(shape, cx))).collect(),
            ),
            Some(Json::Text(name)) => Self::Plain(name.as_str()),
            _ => Self::Plain("jsonb"),
        }
    }
}

/// A part as the type with this name.
fn typed<'a>(value: Json<'a>, ty: &str, cx: &'a Context) -> Result<Datum<'a>, Fault> {
    Ok(match ty {
        "boolean" => json_to_bool(value)?.into(),
        "smallint" => json_to_int::<i16>(value)?.into(),
        "integer" => json_to_int::<i32>(value)?.into(),
        "bigint" => json_to_int::<i64>(value)?.into(),
        "numeric" => Numeric::from_json(value, cx)?.into(),
        "real" => f32::from_json(value, cx)?.into(),
        "double precision" => f64::from_json(value, cx)?.into(),
        "varchar" => to_text(value, cx).into(),
        "bytea" => Bytea::from_json(value, cx)?.into(),
        "date" => Date::from_json(value, cx)?.into(),
        "time" => Time::from_json(value, cx)?.into(),
        "timestamp" => Timestamp::from_json(value, cx)?.into(),
        "timestamptz" => Timestamptz::from_json(value, cx)?.into(),
        "interval" => Interval::from_json(value, cx)?.into(),
        _ => value.into(),
    })
}

/// A value of one shape as another. Fields are matched by position, or by name if `from` has none.
pub fn convert<'a>(
    value: Json<'a>,
    from: Text<'a>,
    to: Text<'a>,
    cx: &'a Context,
) -> Result<Option<Json<'a>>, Fault> {
    converted(Some(value), &Shape::parse(from, cx)?, &Shape::parse(to, cx)?, cx)
}

fn converted<'a>(
    value: Option<Json<'a>>,
    from: &Shape<'a>,
    to: &Shape<'a>,
    cx: &'a Context,
) -> Result<Option<Json<'a>>, Fault> {
    let Some(value) = value else { return Ok(None) };
    let converted = match (value, from, to) {
        (Json::Text(text), Shape::Plain("varchar"), _) => return read(text.as_str(), to, cx),
        (_, _, Shape::Plain("varchar")) => match from {
            Shape::Plain(ty) => Json::Text(to_text(typed(value, ty, cx)?, cx)),
            _ => Json::Text(text_of(value, from, cx)?),
        },
        (_, _, Shape::Plain(ty)) => to_json(typed(value, ty, cx)?, cx),
        (Json::Array(_), _, Shape::Array(to)) => {
            let from = if let Shape::Array(from) = from { from } else { from };
            let elements = value.elements(cx).map(|element| converted(element, from, to, cx));
            computed::array(cx, elements.collect::<Result<Vec<_>, _>>()?)?
        }
        (Json::Object(_), _, Shape::Struct(fields)) => {
            let members = fields.iter().enumerate().map(|(index, (name, to))| {
                let known = if let Shape::Struct(own) = from { own.get(index) } else { None };
                let (own, from) = known.map_or((*name, from), |(own, from)| (*own, from));
                Ok((*name, converted(json::field_any_case(value, own, cx), from, to, cx)?))
            });
            computed::object(cx, members.collect::<Result<Vec<_>, Fault>>()?)?
        }
        (_, _, Shape::Array(_)) => return Err(Fault("not an array")),
        (_, _, Shape::Struct(_)) => return Err(Fault("not an object")),
    };
    Ok(Some(converted))
}

/// Reads a value as Postgres writes it: `{1,2}`, `(1,a)` or JSON.
pub fn parse<'a>(
    text: Text<'_>,
    shape: Text<'a>,
    cx: &'a Context,
) -> Result<Option<Json<'a>>, Fault> {
    read(text.as_str(), &Shape::parse(shape, cx)?, cx)
}

fn read<'a>(text: &str, shape: &Shape<'a>, cx: &'a Context) -> Result<Option<Json<'a>>, Fault> {
    let part =
        |text: &Option<String>, shape| text.as_ref().map_or(Ok(None), |text| read(text, shape, cx));
    let kept = || cx.text(|out| out.extend_from_slice(text.as_bytes()));
    Ok(Some(match shape {
        Shape::Plain("jsonb") => return json::parse(kept(), cx),
        Shape::Plain("bytea") => to_json(binary::from_text(kept(), cx)?.into(), cx),
        Shape::Plain(ty) => to_json(typed(Json::Text(kept()), ty, cx)?, cx),
        Shape::Array(element) => {
            let parts = split(text, ['{', '}'])?;
            let parts = if parts == [Some(String::new())] && !text.contains('"') {
                &[]
            } else {
                &parts[..]
            };
            let elements = parts.iter().map(|text| part(text, element));
            computed::array(cx, elements.collect::<Result<Vec<_>, _>>()?)?
        }
        Shape::Struct(fields) => {
            let parts = split(text, ['(', ')'])?;
            if parts.len() != fields.len().max(1) {
                return Err(Fault("the struct has another number of fields"));
            }
            let members = (fields.iter().zip(&parts))
                .map(|((name, shape), text)| Ok((*name, part(text, shape)?)));
            computed::object(cx, members.collect::<Result<Vec<_>, Fault>>()?)?
        }
    }))
}

/// The parts between the brackets, without their quotes.
fn split(text: &str, [open, close]: [char; 2]) -> Result<Vec<Option<String>>, Fault> {
    let inner = text.trim().strip_circumfix(open, close);
    let mut characters = inner.ok_or(MALFORMED)?.chars().chain([',']).peekable();
    let (mut parts, mut part, is_array) = (Vec::new(), String::new(), open == '{');
    let (mut depth, mut in_quotes, mut was_quoted) = (0_usize, false, false);
    while let Some(character) = characters.next() {
        match character {
            '\\' => {
                part.extend((depth > 0).then_some('\\'));
                part.push(characters.next().ok_or(MALFORMED)?);
            }
            '"' if in_quotes && !is_array && characters.next_if_eq(&'"').is_some() => {
                part.push('"')
            }
            '"' if depth == 0 => (in_quotes, was_quoted) = (!in_quotes, true),
            '"' => {
                in_quotes = !in_quotes;
                part.push('"');
            }
            _ if in_quotes => part.push(character),
            ',' if depth == 0 => {
                let text = std::mem::take(&mut part);
                parts.push(match (std::mem::take(&mut was_quoted), is_array) {
                    (true, _) => Some(text),
                    (false, true) => Some(text.trim_end().to_owned())
                        .filter(|text| !text.eq_ignore_ascii_case("null")),
                    (false, false) => Some(text).filter(|text| !text.is_empty()),
                });
            }
            _ if is_array && character.is_whitespace() && (part.is_empty() || was_quoted) => {}
            _ => {
                match character {
                    '{' if is_array => depth += 1,
                    '}' if is_array => depth = depth.checked_sub(1).ok_or(MALFORMED)?,
                    _ => {}
                }
                part.push(character);
            }
        }
    }
    if part.is_empty() && !in_quotes { Ok(parts) } else { Err(MALFORMED) }
}

/// The inverse of [`parse`].
pub fn print<'a>(value: Json<'a>, shape: Text<'a>, cx: &'a Context) -> Result<Text<'a>, Fault> {
    text_of(value, &Shape::parse(shape, cx)?, cx)
}

fn text_of<'a>(value: Json<'a>, shape: &Shape<'a>, cx: &'a Context) -> Result<Text<'a>, Fault> {
    computed::text(cx, |out| match (value, shape) {
        (Json::Array(_), Shape::Array(shape)) => {
            list(out, *b"{}", ",", value.elements(cx), |element, out| {
                let Some(element) = element else { return push(out, "NULL") };
                let text = text_of(element, shape, cx)?.as_str();
                let is_plain = !needs_quotes(text, "{}") && !text.eq_ignore_ascii_case("null");
                if is_plain || matches!(**shape, Shape::Array(_)) {
                    return push(out, text);
                }
                push(out, format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"")))
            })
        }
        (Json::Object(_), Shape::Struct(fields)) => {
            list(out, *b"()", ",", fields, |(name, shape), out| {
                let Some(field) = json::field_any_case(value, *name, cx) else { return Ok(()) };
                let text = text_of(field, shape, cx)?.as_str();
                if !needs_quotes(text, "()") {
                    return push(out, text);
                }
                push(out, format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\"\"")))
            })
        }
        (_, Shape::Plain(ty)) if *ty != "jsonb" => {
            typed(value, ty, cx).map(|part| part.write_text(out, cx.zone()))
        }
        _ => write_document(Some(value), out, cx),
    })
}

fn needs_quotes(text: &str, brackets: &str) -> bool {
    let is_special = |character: char| {
        character.is_ascii_whitespace()
            || "\"\\,".contains(character)
            || brackets.contains(character)
    };
    text.is_empty() || text.contains(is_special)
}

/// Appends JSON with a space after each separator, and members in order of name.
fn write_document(value: Option<Json<'_>>, out: &mut Vec<u8>, cx: &Context) -> Result<(), Fault> {
    match value {
        Some(array @ Json::Array(_)) => {
            list(out, *b"[]", ", ", array.elements(cx), |part, out| write_document(part, out, cx))
        }
        Some(object @ Json::Object(_)) => {
            list(out, *b"{}", ", ", BTreeMap::from_iter(object.members(cx)), |(name, part), out| {
                write_json_string(name, out);
                push(out, ": ").and_then(|()| write_document(part, out, cx))
            })
        }
        _ => {
            Datum::from(value).write_json(out);
            Ok(())
        }
    }
}

fn list<T>(
    out: &mut Vec<u8>,
    [open, close]: [u8; 2],
    separator: &str,
    items: impl IntoIterator<Item = T>,
    write: impl Fn(T, &mut Vec<u8>) -> Result<(), Fault>,
) -> Result<(), Fault> {
    out.push(open);
    for (index, item) in items.into_iter().enumerate() {
        push(out, if index == 0 { "" } else { separator })?;
        write(item, out)?;
    }
    push(out, [close])
}

#[cfg(test)]
mod tests {
    use super::super::testing::{json, printed, shown, text};
    use super::*;

    #[test]
    fn text_is_read_and_written_as_postgres_does() {
        let cx = &Context::default();
        for (shape, written, value) in [
            (r#"["integer"]"#, "{}", "[]"),
            (r#"[["boolean"]]"#, "{{t,NULL},{}}", "[[true,null],[]]"),
            (r#"[["varchar"]]"#, r#"{{"","null","a \"},"}}"#, r#"[["","null","a \"},"]]"#),
            (r#"{"z":"date","a":"varchar"}"#, r#"(,"a ""b")"#, r#"{"z":null,"a":"a \"b"}"#),
            (r#"[{"n":["real"]}]"#, r#"{"(\"{1,2.5}\")"}"#, r#"[{"n":[1,2.5]}]"#),
            (r#""jsonb""#, r#"{"a": [1, "x"], "b": null}"#, r#"{"a":[1,"x"],"b":null}"#),
        ] {
            assert_eq!(shown(parse(text(written), text(shape), cx)), value);
            assert_eq!(shown(print(json(value, cx), text(shape), cx)), written);
        }
        for malformed in ["1", "{1", "{{1}", "{1}}", "{\"1}"] {
            assert_eq!(parse(text(malformed), text(r#"["varchar"]"#), cx), Err(MALFORMED));
        }
    }

    #[test]
    fn fields_convert_by_position_unless_they_are_undeclared() {
        let cx = &Context::default();
        let (value, to) =
            (json(r#"{"B":"1","a":2}"#, cx), text(r#"{"a":"integer","b":"varchar"}"#));
        let converted = [r#"{"b":"varchar","a":"integer"}"#, r#""jsonb""#]
            .map(|from| printed(convert(value, text(from), to, cx).unwrap()));
        assert_eq!(converted, [r#"{"a":1,"b":"2"}"#, r#"{"a":2,"b":"1"}"#]);
    }
}
