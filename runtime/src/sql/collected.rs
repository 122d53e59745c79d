//! Aggregates that are computed from the array of a group's values.

use foldhash::HashSet;

use super::cast::to_text;
use super::{array, computed, json};
use crate::value::{Json, Text, Value};
use crate::{Context, Fault};

/// The members of all the objects. The later one wins a clash.
pub fn merged<'a>(objects: Json<'_>, cx: &'a Context) -> Result<Json<'a>, Fault> {
    json::update(&objects.elements(cx).collect::<Vec<_>>(), cx)
}

/// The first values, each as `{"rank": 1, "value": ...}`.
pub fn ranked<'a>(values: Json<'_>, count: i64, cx: &'a Context) -> Result<Json<'a>, Fault> {
    let entries = (1..=count).zip(values.elements(cx)).map(|(rank, value)| {
        let members = [("rank", Some(Json::Int(rank))), ("value", value)];
        computed::object(cx, members.map(|(name, value)| (Text::new(name), value)))
    });
    computed::array(cx, entries.collect::<Result<Vec<_>, _>>()?)
}

/// Of pairs of key and value, each value, or null where its key has come before.
fn firsts<'a>(pairs: Json<'a>, cx: &'a Context) -> impl Iterator<Item = Option<Json<'a>>> {
    let mut seen = HashSet::default();
    pairs.elements(cx).flatten().map(move |pair| {
        let key = array::element(pair, 0, cx).map(|key| cx.build(|bytes| key.write_key(bytes)));
        array::element(pair, 1, cx).filter(|_| seen.insert(key))
    })
}

/// Of pairs of key and value, the values that are first with their key. Unless it wants `all`,
/// the last value if it is one of them.
pub fn deduplicated<'a>(
    pairs: Json<'a>,
    all: bool,
    cx: &'a Context,
) -> Result<Option<Json<'a>>, Fault> {
    if all {
        computed::array(cx, firsts(pairs, cx).flatten()).map(Some)
    } else {
        Ok(firsts(pairs, cx).last().flatten())
    }
}

/// The object with these pairs of name and value. The later one wins a clash.
pub fn zipped<'a>(pairs: Json<'a>, cx: &'a Context) -> Result<Json<'a>, Fault> {
    let objects = pairs.elements(cx).flatten().map(|pair| {
        let name = array::element(pair, 0, cx).ok_or(Fault("a name cannot be null"))?;
        computed::object(cx, [(to_text(name, cx), array::element(pair, 1, cx))]).map(Some)
    });
    json::update(&objects.collect::<Result<Vec<_>, _>>()?, cx)
}

/// The most frequent value, or the first of several that are.
pub fn mode<'a>(sorted: Json<'a>, cx: &'a Context) -> Option<Json<'a>> {
    let values: Vec<_> = sorted.elements(cx).flatten().collect();
    let runs = values.chunk_by(|left, right| left.equals(*right));
    runs.rev().max_by_key(|run| run.len()).map(|run| run[0])
}

/// The value at a fraction of the way from the first to the last, rounded down.
pub fn at_fraction<'a>(sorted: Json<'a>, fraction: f64, cx: &'a Context) -> Option<Json<'a>> {
    let last = sorted.elements(cx).count().checked_sub(1)?;
    array::element(sorted, (last as f64 * fraction) as i64, cx)
}

/// `&`, `|` or else exclusive or, of all the integers.
pub fn bits(values: Json<'_>, operator: Text<'_>, cx: &Context) -> Result<Option<i64>, Fault> {
    values.elements(cx).flatten().try_fold(None, |total, value| {
        let value: i64 = super::cast::exact_int(value)?;
        Ok(Some(match (total, operator.as_bytes()) {
            (None, _) => value,
            (Some(total), b"&") => total & value,
            (Some(total), b"|") => total | value,
            (Some(total), _) => total ^ value,
        }))
    })
}

/// Whether a subquery that stands for a value has its one row.
pub fn is_one_row(rows: i64) -> Result<bool, Fault> {
    if rows > 1 { Err(Fault("the subquery gives more than one row")) } else { Ok(true) }
}

#[cfg(test)]
mod tests {
    use super::super::testing::{json, printed, shown, text};
    use super::*;

    #[test]
    fn pairs_are_kept_by_their_keys() {
        let cx = &Context::default();
        let pairs = json(r#"[["a",1],["b",2],["a",3]]"#, cx);
        assert_eq!([true, false].map(|all| shown(deduplicated(pairs, all, cx))), ["[1,2]", "NULL"]);
        assert_eq!(shown(zipped(pairs, cx)), r#"{"b":2,"a":3}"#);
    }

    #[test]
    fn sorted_values_are_summarised() {
        let cx = &Context::default();
        let values = json("[1,3,3,6,6]", cx);
        assert_eq!([mode(values, cx), at_fraction(values, 0.7, cx)].map(printed), ["3", "3"]);
        assert_eq!(["&", "|", "#"].map(|how| shown(bits(values, text(how), cx))), ["0", "7", "1"]);
        assert_eq!(shown(ranked(values, 1, cx)), r#"[{"rank":1,"value":1}]"#);
    }
}
