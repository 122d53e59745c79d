//! A schema as SQL, with comments on what the sample held.

use rulec_compiler::parse::ast::ExprKind;
use rulec_compiler::parse::{self, Syntax};
use rulec_runtime::value::DateOrder;

use super::schema::{Column, EventTime, Schema, Type};
use super::survey::{MAX_MEMBERS, Survey};

/// Code wider than this does not push the other lines' comments to the right.
const MAX_ALIGNED: usize = 48;

/// Code, and the comment behind it.
type Line = (String, String);

pub fn declaration(name: &str, schema: &Schema<'_>) -> String {
    let Schema { events, columns, is_partial, date_order, time } = schema;
    let mut lines = Vec::new();
    write_columns(columns, 1, &mut lines);
    if let Some(EventTime { path, parts: Some([date, time]), .. }) = time {
        lines.last_mut().into_iter().for_each(|(code, _)| code.push(','));
        let sum = format!("  {path} TIMESTAMPTZ AS {} + {}", identifier(date), identifier(time));
        lines.push((sum, String::new()));
    }

    let mut sql =
        format!("-- Inferred from {events} event{}.\n", if *events == 1 { "" } else { "s" });
    if lines.iter().any(|(code, _)| code.contains(" BIGINT")) {
        sql += "-- Make a BIGINT that may have a fraction DOUBLE PRECISION, or such values are rejects.\n";
    }
    if *is_partial {
        sql += &format!(
            "-- Fields after the first {MAX_MEMBERS}, and those with no printable name, are left out.\n"
        );
    }
    sql += &format!("CREATE SOURCE {} (\n{});\n", identifier(name), aligned(&lines));
    sql += match date_order {
        Some(DateOrder::DayFirst) => "SET datestyle = 'DMY';\n",
        Some(DateOrder::MonthFirst) => "SET datestyle = 'MDY';\n",
        None => "",
    };
    sql + &time.as_ref().map_or_else(
        || {
            "-- No field looks like a time. A rule that measures durations in a file needs one.\n"
                .into()
        },
        |time| event_time(time, *events),
    )
}

fn event_time(time: &EventTime<'_>, events: u64) -> String {
    let EventTime { path, survey, .. } = time;
    let mut sql = format!("SET event_time = '{}';", path.replace('\'', "''"));
    if survey.values < events {
        sql += &format!(" -- missing from {} of the events", events - survey.values);
    }
    if survey.numbers + survey.zoned < survey.values {
        sql += "\n-- Its times name no zone, so they are UTC unless you add: SET TIME ZONE 'Europe/Berlin';";
    }
    sql + "\n"
}

fn write_columns(columns: &[Column<'_>], depth: usize, lines: &mut Vec<Line>) {
    let indent = "  ".repeat(depth);
    for (index, Column { name, ty, survey }) in columns.iter().enumerate() {
        let (mut ty, mut survey, mut end) = (ty, *survey, String::new());
        while let (Type::Array(element), Some(elements)) = (ty, &survey.elements) {
            (ty, survey, end) = (element, elements, end + "[]");
        }
        if index + 1 < columns.len() {
            end.push(',');
        }
        let has_twin =
            columns[..index].iter().any(|it| it.name.to_lowercase() == name.to_lowercase());
        let name = if has_twin { quoted(name) } else { identifier(name) };
        let start = format!("{indent}{name} {}", keyword(ty));
        if let Type::Struct(members) = ty {
            lines.push((start + "<", String::new()));
            write_columns(members, depth + 1, lines);
            lines.push((format!("{indent}>{end}"), String::new()));
        } else {
            lines.push((start + &end, comment(ty, survey)));
        }
    }
}

fn keyword(ty: &Type<'_>) -> &'static str {
    match ty {
        Type::Boolean => "BOOLEAN",
        Type::Integer => "BIGINT",
        Type::Float => "DOUBLE PRECISION",
        Type::Date => "DATE",
        Type::Time => "TIME",
        Type::Instant => "TIMESTAMPTZ",
        Type::Text => "VARCHAR",
        Type::Json => "JSONB",
        Type::Array(_) => "ARRAY",
        Type::Struct(_) => "STRUCT",
    }
}

/// What the values were, and why the type is not the one that most of them suggest.
fn comment(ty: &Type<'_>, survey: &Survey) -> String {
    let example = survey.example.clone().unwrap_or_default();
    let is_most = |count: u64| 2 * count > survey.values;
    match (ty, survey.range, &survey.word) {
        _ if survey.values == 0 => "always null".into(),
        (Type::Boolean | Type::Json, ..) => String::new(),
        (Type::Text, _, Some(word)) if is_most(survey.numbers) => {
            format!("numbers, but also {word}; as DOUBLE PRECISION, those would be rejects")
        }
        (Type::Text, _, Some(word)) if is_most(survey.dates) => {
            format!("dates, but also {word}; as TIMESTAMPTZ, those would be rejects")
        }
        (Type::Text, ..) if survey.all(survey.day_first_dates.max(survey.month_first_dates)) => {
            format!("{example}; for TIMESTAMPTZ, add SET datestyle = 'DMY' or 'MDY'")
        }
        (Type::Text, ..) if !example.is_empty() => example,
        (_, Some((least, greatest)), _) if least == greatest => number(least),
        (_, Some((least, greatest)), _) => format!("{} to {}", number(least), number(greatest)),
        _ => example,
    }
}

fn number(value: f64) -> String {
    format!("{value:?}").trim_end_matches(".0").into()
}

fn aligned(lines: &[Line]) -> String {
    let widths = lines.iter().map(|(code, _)| code.chars().count());
    let width = widths.filter(|width| *width <= MAX_ALIGNED).max().unwrap_or_default();
    let line = |(code, comment): &Line| {
        if comment.is_empty() {
            format!("{code}\n")
        } else {
            format!("{code:width$} -- {comment}\n")
        }
    };
    lines.iter().map(line).collect()
}

/// Whether the name needs no quotes, in a declaration or in a rule.
pub fn is_plain_name(name: &str) -> bool {
    let uses = format!("CREATE SOURCE {name} ({name} INT); SELECT {name} FROM {name}");
    name.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
        && parse::expression(name).is_ok_and(|expr| matches!(expr.kind, ExprKind::Name(_)))
        && parse::parse(&uses, Syntax::DEFAULT).1.is_empty()
}

fn identifier(name: &str) -> String {
    if is_plain_name(name) { name.into() } else { quoted(name) }
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}
