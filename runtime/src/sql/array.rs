//! Functions of JSON arrays. Elements are equal as `=` finds them.

use foldhash::HashSet;

use super::substring::clamped;
use super::{computed, schemaless, text};
use crate::decode::Elements;
use crate::value::{Datum, Json, Text, Value};
use crate::{Context, Fault};

#[inline]
fn elements<'a>(array: Json<'a>, cx: &'a Context) -> Result<Elements<'a>, Fault> {
    if let Json::Array(_) = array { Ok(array.elements(cx)) } else { Err(Fault("not an array")) }
}

/// The item at an index that counts from 0, or from the end if negative.
pub(super) fn at_index<I: Iterator>(items: impl Fn() -> I, index: i64) -> Option<I::Item> {
    let index = if index < 0 { items().count() as i64 + index } else { index };
    items().nth(index.try_into().ok()?)
}

/// The array of these values.
pub fn new<'a>(values: &[Datum<'_>], cx: &'a Context) -> Result<Json<'a>, Fault> {
    computed::array(cx, values.iter().copied())
}

/// The number of elements.
#[inline]
pub fn length(array: Json<'_>, cx: &Context) -> Result<i32, Fault> {
    Ok(elements(array, cx)?.count() as i32)
}

/// The element at an index that counts from 0, or from the end if negative.
pub fn element<'a>(array: Json<'a>, index: i64, cx: &'a Context) -> Option<Json<'a>> {
    at_index(|| array.elements(cx), index)?
}

/// The elements from `start` up to, but not including, `end`. A null bound is open.
pub fn slice<'a>(
    array: Option<Json<'a>>,
    start: Option<i64>,
    end: Option<i64>,
    cx: &'a Context,
) -> Result<Option<Json<'a>>, Fault> {
    let Some(Ok(elements)) = array.map(|array| elements(array, cx)) else { return Ok(None) };
    let offset = |index: i64| {
        clamped(if index < 0 { elements.clone().count() as i64 + index } else { index })
    };
    let (start, end) = (start.map_or(0, offset), end.map_or(usize::MAX, offset));
    computed::array(cx, elements.take(end).skip(start)).map(Some)
}

fn is(wanted: Json<'_>) -> impl Fn(Option<Json<'_>>) -> bool {
    move |element| element.is_some_and(|element| schemaless::equals(element, wanted))
}

/// Where a value first is, from 0, or -1.
pub fn index_of(array: Json<'_>, wanted: Json<'_>, cx: &Context) -> Result<i32, Fault> {
    Ok(elements(array, cx)?.position(is(wanted)).map_or(-1, |index| index as i32))
}

/// Where a value first is, from 1, or 0.
pub fn position_or_zero(array: Json<'_>, wanted: Json<'_>, cx: &Context) -> Result<i32, Fault> {
    Ok(index_of(array, wanted, cx)? + 1)
}

/// Where a value first is, from 1, or null.
pub fn position(array: Json<'_>, wanted: Json<'_>, cx: &Context) -> Result<Option<i32>, Fault> {
    Ok(Some(position_or_zero(array, wanted, cx)?).filter(|position| *position > 0))
}

/// Whether the array has this value.
pub fn contains(array: Json<'_>, wanted: Json<'_>, cx: &Context) -> Result<bool, Fault> {
    Ok(elements(array, cx)?.any(is(wanted)))
}

/// The array without this value.
pub fn remove<'a>(array: Json<'_>, unwanted: Json<'_>, cx: &'a Context) -> Result<Json<'a>, Fault> {
    computed::array(cx, elements(array, cx)?.filter(|element| !is(unwanted)(*element)))
}

/// The array with one more element.
pub fn append<'a>(array: Json<'_>, value: Json<'_>, cx: &'a Context) -> Result<Json<'a>, Fault> {
    computed::array(cx, elements(array, cx)?.chain([Some(value)]))
}

/// The elements of all the arrays that are not null.
pub fn concat<'a>(arrays: &[Option<Json<'_>>], cx: &'a Context) -> Result<Json<'a>, Fault> {
    let arrays = arrays.iter().flatten();
    arrays.clone().try_for_each(|array| elements(*array, cx).map(drop))?;
    computed::array(cx, arrays.flat_map(|array| array.elements(cx)))
}

/// The array with only the first of identical elements.
pub fn distinct<'a>(array: Json<'_>, cx: &'a Context) -> Result<Json<'a>, Fault> {
    let mut seen = HashSet::default();
    let key = |element: Json<'_>| cx.build(|key| element.write_key(key));
    computed::array(cx, elements(array, cx)?.filter(|element| seen.insert(element.map(key))))
}

/// The array in rising order, with nulls last.
pub fn sort<'a>(array: Json<'_>, cx: &'a Context) -> Result<Json<'a>, Fault> {
    let (mut values, nulls): (Vec<_>, Vec<_>) = elements(array, cx)?.partition(Option::is_some);
    values.sort_by_cached_key(|value| value.map(|value| cx.build(|key| value.write_key(key))));
    computed::array(cx, values.into_iter().chain(nulls))
}

/// The smallest element.
pub fn min<'a>(array: Json<'a>, cx: &'a Context) -> Result<Option<Json<'a>>, Fault> {
    Ok(elements(array, cx)?.flatten().min_by(|left, right| left.compare(*right)))
}

/// The largest element.
pub fn max<'a>(array: Json<'a>, cx: &'a Context) -> Result<Option<Json<'a>>, Fault> {
    Ok(elements(array, cx)?.flatten().max_by(|left, right| left.compare(*right)))
}

/// The sum of the elements that are not null, if there are any.
pub fn sum<'a>(array: Json<'_>, cx: &Context) -> Result<Option<Json<'a>>, Fault> {
    let add = |total: Option<Json<'a>>, value| {
        schemaless::add(total.unwrap_or(Json::Int(0)), value).map(Some)
    };
    elements(array, cx)?.flatten().try_fold(None, add)
}

/// The elements that are not null, as text with a separator between them.
pub fn join<'a>(array: Json<'_>, separator: Text<'_>, cx: &'a Context) -> Result<Text<'a>, Fault> {
    text::join(elements(array, cx)?.map(Datum::from), separator, cx)
}

/// [`join`], with `null` written for each null.
pub fn join_with_nulls<'a>(
    array: Json<'_>,
    separator: Text<'_>,
    null: Text<'_>,
    cx: &'a Context,
) -> Result<Text<'a>, Fault> {
    let values = elements(array, cx)?.map(|element| element.map_or(null.into(), Datum::Json));
    text::join(values, separator, cx)
}

#[cfg(test)]
mod tests {
    use super::super::testing::{json, printed, shown, text};
    use super::*;

    const READINGS: Json = Json::Array(Text::new("[3, null, 10, 1.5, 3.0]"));

    #[test]
    fn indexes_count_from_either_end() {
        let cx = &Context::default();
        let elements =
            [0, 1, -2, 5, -6, i64::MIN].map(|index| printed(element(READINGS, index, cx)));
        assert_eq!(elements, ["3", "NULL", "1.5", "NULL", "NULL", "NULL"]);
        let bounds = [(Some(1), Some(3)), (Some(-2), None), (None, Some(-4)), (Some(4), Some(2))];
        assert_eq!(
            bounds.map(|(start, end)| shown(slice(Some(READINGS), start, end, cx))),
            ["[null,10]", "[1.5,3.0]", "[3]", "[]"]
        );
        assert_eq!(slice(Some(Json::Int(1)), None, None, cx), Ok(None));
    }

    #[test]
    fn searches_compare_by_value() {
        let cx = &Context::default();
        assert_eq!(contains(READINGS, json(r#""10""#, cx), cx), Ok(true));
        assert_eq!(
            [10, 4].map(|wanted| position(READINGS, Json::Int(wanted), cx)),
            [Ok(Some(3)), Ok(None)]
        );
        assert_eq!(shown(remove(READINGS, Json::Int(3), cx)), "[null,10,1.5]");
        assert_eq!(shown(contains(Json::Int(1), Json::Int(1), cx)), "not an array");
    }

    #[test]
    fn summaries_skip_nulls() {
        let cx = &Context::default();
        assert_eq!(
            [min(READINGS, cx), max(READINGS, cx), sum(READINGS, cx), sum(json("[]", cx), cx)]
                .map(shown),
            ["1.5", "10", "17.5", "NULL"]
        );
        assert_eq!(
            [join(READINGS, text("+"), cx), join_with_nulls(READINGS, text("+"), text("?"), cx)]
                .map(shown),
            ["3+10+1.5+3.0", "3+?+10+1.5+3.0"]
        );
    }

    #[test]
    fn arrays_are_rebuilt() {
        let cx = &Context::default();
        assert_eq!(
            [distinct(READINGS, cx), sort(READINGS, cx)].map(shown),
            ["[3,null,10,1.5]", "[1.5,3,3.0,10,null]"]
        );
        let pair = new(&[text("\"").into(), Datum::Null], cx).ok();
        assert_eq!(shown(concat(&[pair, None, pair], cx)), r#"["\"",null,"\"",null]"#);
        assert_eq!(shown(append(json("[]", cx), Json::Bool(true), cx)), "[true]");
    }

    #[test]
    fn nesting_stops_at_the_limit_on_input() {
        let cx = &Context::default();
        let nest = |depth| (0..depth).try_fold(Json::Int(1), |inner, _| new(&[inner.into()], cx));
        assert_eq!(nest(128).and_then(|array| length(array, cx)), Ok(1));
        assert_eq!(shown(nest(129)), "the result is nested too deeply");
    }
}
