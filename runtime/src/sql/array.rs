//! Functions of JSON arrays. Elements are equal as `=` finds them.

use foldhash::HashSet;

use super::cast::to_text;
use super::logic::Chain;
use super::substring::clamped;
use super::{computed, like, schemaless, text};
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

/// Applies a function that takes nulls for its other arguments to an array that is not null.
fn unless_null<'a, T>(
    array: Option<Json<'a>>,
    cx: &'a Context,
    apply: impl FnOnce(Elements<'a>) -> Result<T, Fault>,
) -> Result<Option<T>, Fault> {
    array.map(|array| apply(elements(array, cx)?)).transpose()
}

/// Whether two values are equal or both null.
fn is_same(element: Option<Json<'_>>, wanted: Option<Json<'_>>) -> bool {
    wanted.map_or(element.is_none(), |wanted| is(wanted)(element))
}

/// Where a value, or a null, first is, from 1, or null.
pub fn position(
    array: Option<Json<'_>>,
    wanted: Option<Json<'_>>,
    cx: &Context,
) -> Result<Option<i32>, Fault> {
    Ok(places(array, wanted, cx)?.and_then(|mut places| places.next()))
}

/// Every place where a value, or a null, is, from 1.
pub fn positions<'a>(
    array: Option<Json<'_>>,
    wanted: Option<Json<'_>>,
    cx: &'a Context,
) -> Result<Option<Json<'a>>, Fault> {
    places(array, wanted, cx)?.map(|places| computed::array(cx, places)).transpose()
}

/// Where a value last is, from 0, or -1.
pub fn last_index_of(array: Json<'_>, wanted: Json<'_>, cx: &Context) -> Result<i32, Fault> {
    Ok(places(Some(array), Some(wanted), cx)?.and_then(Iterator::last).unwrap_or(0) - 1)
}

fn places<'a>(
    array: Option<Json<'a>>,
    wanted: Option<Json<'a>>,
    cx: &'a Context,
) -> Result<Option<impl Iterator<Item = i32>>, Fault> {
    unless_null(array, cx, |elements| {
        let found = (1..).zip(elements).filter(move |(_, element)| is_same(*element, wanted));
        Ok(found.map(|(place, _)| place))
    })
}

/// `value <comparison> ANY (array)`. `passes` has `<`, `=` and `>` for the orders that pass.
pub fn any(
    value: Option<Json<'_>>,
    passes: Option<Text<'_>>,
    array: Option<Json<'_>>,
    cx: &Context,
) -> Result<Option<bool>, Fault> {
    let passes = |order: u8| passes.is_some_and(|passes| passes.as_bytes().contains(&order));
    any_element(array, cx, |element| {
        let Some(value) = value else { return Ok(None) };
        Ok(Some(match passes(b'<') == passes(b'>') {
            true => passes(if schemaless::equals(value, element) { b'=' } else { b'<' }),
            false => passes(b"<=>"[(schemaless::compare(value, element)? + 1) as usize]),
        }))
    })
}

/// Whether `text LIKE pattern` gives `wanted` for any of the patterns.
pub fn like_any(
    text: Option<Text<'_>>,
    wanted: Option<bool>,
    patterns: Option<Json<'_>>,
    cx: &Context,
) -> Result<Option<bool>, Fault> {
    any_element(patterns, cx, |pattern| {
        Ok(text.map(|text| Some(like::like(text, to_text(pattern, cx))) == wanted))
    })
}

/// The three-valued `OR` of a test of each element.
fn any_element(
    array: Option<Json<'_>>,
    cx: &Context,
    test: impl Fn(Json<'_>) -> Result<Option<bool>, Fault>,
) -> Result<Option<bool>, Fault> {
    let chain = unless_null(array, cx, |mut elements| {
        elements.try_fold(Chain::any(), |chain, element| {
            element.map_or(Ok(None), &test).map(|passes| chain.then(|| passes))
        })
    });
    Ok(chain?.and_then(Chain::result))
}

/// Whether the array has this value.
pub fn contains(array: Json<'_>, wanted: Json<'_>, cx: &Context) -> Result<bool, Fault> {
    Ok(elements(array, cx)?.any(is(wanted)))
}

/// The array without this value, or without nulls.
pub fn remove<'a>(
    array: Option<Json<'_>>,
    unwanted: Option<Json<'_>>,
    cx: &'a Context,
) -> Result<Option<Json<'a>>, Fault> {
    unless_null(array, cx, |elements| {
        computed::array(cx, elements.filter(|element| !is_same(*element, unwanted)))
    })
}

/// The array with `new` wherever it has `old`. Either can be null.
pub fn replace<'a>(
    array: Option<Json<'_>>,
    old: Option<Json<'_>>,
    new: Option<Json<'_>>,
    cx: &'a Context,
) -> Result<Option<Json<'a>>, Fault> {
    unless_null(array, cx, |elements| {
        computed::array(
            cx,
            elements.map(|element| if is_same(element, old) { new } else { element }),
        )
    })
}

/// The array, which is empty if it is null, with one more element at its end.
pub fn append<'a>(
    array: Option<Json<'_>>,
    value: Option<Json<'_>>,
    cx: &'a Context,
) -> Result<Json<'a>, Fault> {
    computed::array(cx, unless_null(array, cx, Ok)?.into_iter().flatten().chain([value]))
}

/// [`append`], at the start.
pub fn prepend<'a>(
    value: Option<Json<'_>>,
    array: Option<Json<'_>>,
    cx: &'a Context,
) -> Result<Json<'a>, Fault> {
    computed::array(
        cx,
        [value].into_iter().chain(unless_null(array, cx, Ok)?.into_iter().flatten()),
    )
}

/// The elements from last to first.
pub fn reverse<'a>(array: Json<'_>, cx: &'a Context) -> Result<Json<'a>, Fault> {
    computed::array(cx, elements(array, cx)?.collect::<Vec<_>>().into_iter().rev())
}

/// The array with the elements of each array in it in that one's place.
pub fn flatten<'a>(array: Json<'_>, cx: &'a Context) -> Result<Json<'a>, Fault> {
    let parts = elements(array, cx)?.flatten().flat_map(|part| {
        part.elements(cx).chain((!matches!(part, Json::Array(_))).then_some(Some(part)))
    });
    computed::array(cx, parts)
}

/// The number of values, at any depth, that are not arrays.
pub fn cardinality(array: Json<'_>, cx: &Context) -> Result<i32, Fault> {
    let count = |part: Option<Json<'_>>| part.and_then(|part| cardinality(part, cx).ok());
    Ok(elements(array, cx)?.map(|part| count(part).unwrap_or(1)).sum())
}

/// The elements of `array` that `other` has, or that it lacks, without repeats.
fn by_presence<'a>(
    [array, other]: [Json<'_>; 2],
    is_present: bool,
    cx: &'a Context,
) -> Result<Json<'a>, Fault> {
    let key = |element: Option<Json<'_>>| element.map(|value| cx.build(|key| value.write_key(key)));
    let others: HashSet<_> = elements(other, cx)?.map(key).collect();
    let kept = elements(array, cx)?.filter(|element| others.contains(&key(*element)) == is_present);
    distinct(computed::array(cx, kept)?, cx)
}

/// The elements that both arrays have, without repeats.
pub fn intersect<'a>(left: Json<'_>, right: Json<'_>, cx: &'a Context) -> Result<Json<'a>, Fault> {
    by_presence([left, right], true, cx)
}

/// The elements that only the first array has, without repeats.
pub fn except<'a>(left: Json<'_>, right: Json<'_>, cx: &'a Context) -> Result<Json<'a>, Fault> {
    by_presence([left, right], false, cx)
}

/// The elements that either array has, without repeats.
pub fn union<'a>(left: Json<'_>, right: Json<'_>, cx: &'a Context) -> Result<Json<'a>, Fault> {
    distinct(concat(&[Some(left), Some(right)], cx)?, cx)
}

/// Whether the arrays have a value in common.
pub fn overlaps(left: Json<'_>, right: Json<'_>, cx: &Context) -> Result<bool, Fault> {
    Ok(intersect(left, right, cx)?.elements(cx).any(|element| element.is_some()))
}

/// [`concat`] of two arrays, or null if both are.
pub fn cat<'a>(
    left: Option<Json<'_>>,
    right: Option<Json<'_>>,
    cx: &'a Context,
) -> Result<Option<Json<'a>>, Fault> {
    left.or(right).map(|_| concat(&[left, right], cx)).transpose()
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
            [10, 4].map(|wanted| position(Some(READINGS), Some(Json::Int(wanted)), cx)),
            [Ok(Some(3)), Ok(None)]
        );
        assert_eq!(shown(remove(Some(READINGS), Some(Json::Int(3)), cx)), "[null,10,1.5]");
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
        assert_eq!(shown(append(None, Some(Json::Bool(true)), cx)), "[true]");
    }

    #[test]
    fn nesting_stops_at_the_limit_on_input() {
        let cx = &Context::default();
        let nest = |depth| (0..depth).try_fold(Json::Int(1), |inner, _| new(&[inner.into()], cx));
        assert_eq!(nest(128).and_then(|array| length(array, cx)), Ok(1));
        assert_eq!(shown(nest(129)), "the result is nested too deeply");
    }

    #[test]
    fn any_is_null_when_only_a_null_could_pass() {
        let cx = &Context::default();
        let passes = |value, orders, array| {
            printed(any(value, Some(text(orders)), Some(json(array, cx)), cx).unwrap())
        };
        let two = Some(Json::Int(2));
        assert_eq!([passes(two, "<", "[null,3]"), passes(two, "<>", "[2,null]")], ["t", "NULL"]);
        assert_eq!([passes(None, "=", "[]"), passes(two, ">=", "[3]")], ["f", "f"]);
    }

    #[test]
    fn arrays_combine_as_sets() {
        let cx = &Context::default();
        let other = json("[7, 3]", cx);
        let results = [intersect, except, union].map(|combine| shown(combine(READINGS, other, cx)));
        assert_eq!(results, ["[3]", "[null,10,1.5]", "[3,null,10,1.5,7]"]);
    }
}
