//! Functions of JSON values and objects. Of members with one name, the last counts.

use smallvec::SmallVec;

use super::cast::to_text;
use super::{array, computed, logic, schemaless, text};
pub use crate::decode::parse;
use crate::value::{Datum, Json, Number, Text, Value};
use crate::{Context, Fault};

/// The value that a text holds, or null if it is not JSON.
pub fn parse_or_null<'a>(text: Text<'a>, cx: &'a Context) -> Option<Json<'a>> {
    parse(text, cx).ok()?
}

/// Whether the text is JSON.
pub fn is_valid(text: Text<'_>, cx: &Context) -> bool {
    parse(text, cx).is_ok()
}

/// A value written as JSON.
pub fn serialize<'a>(value: Datum<'_>, cx: &'a Context) -> Result<Text<'a>, Fault> {
    computed::text(cx, |out| {
        value.write_json(out);
        Ok(())
    })
}

/// What JSON calls the value's type.
pub fn type_of(value: Json<'_>) -> Text<'static> {
    Text::new(schemaless::type_name(value))
}

/// The member with exactly this name.
#[inline]
pub fn field<'a>(object: Json<'a>, name: Text<'_>, cx: &'a Context) -> Option<Json<'a>> {
    object.members(cx).filter(|(own, _)| *own == name).last()?.1
}

/// The member with exactly this name, or else with it in another letter case.
#[inline]
pub fn field_any_case<'a>(object: Json<'a>, name: Text<'_>, cx: &'a Context) -> Option<Json<'a>> {
    let similar =
        object.members(cx).filter(|(own, _)| own.as_bytes().eq_ignore_ascii_case(name.as_bytes()));
    similar.max_by_key(|(own, _)| *own == name)?.1
}

/// `object ->> name`.
pub fn field_text<'a>(object: Json<'a>, name: Text<'_>, cx: &'a Context) -> Option<Text<'a>> {
    Some(to_text(field(object, name, cx)?, cx))
}

/// `array ->> index`.
pub fn element_text<'a>(array: Json<'a>, index: i64, cx: &'a Context) -> Option<Text<'a>> {
    Some(to_text(array::element(array, index, cx)?, cx))
}

/// An object's member by its name, or an array's element by its index.
pub fn child<'a>(parent: Json<'a>, step: Json<'a>, cx: &'a Context) -> Option<Json<'a>> {
    match parent {
        Json::Array(_) => {
            array::element(parent, super::cast::FromJson::from_json(step, cx).ok()?, cx)
        }
        _ => field(parent, to_text(step, cx), cx),
    }
}

/// `parent ->> step`.
pub fn child_text<'a>(parent: Json<'a>, step: Json<'a>, cx: &'a Context) -> Option<Text<'a>> {
    Some(to_text(child(parent, step, cx)?, cx))
}

/// The member that a name such as `location.lat` leads to, in any letter case.
pub fn property<'a>(object: Json<'a>, name: Text<'_>, cx: &'a Context) -> Option<Json<'a>> {
    let step = |object, name| field_any_case(object, name, cx);
    step(object, name).or_else(|| text::parts(name, Text::new(".")).try_fold(object, step))
}

/// Whether an object has a member with this name, even a null one, or an array has this string.
pub fn has_field(value: Json<'_>, name: Text<'_>, cx: &Context) -> bool {
    value.members(cx).any(|(own, _)| own == name)
        || value.elements(cx).flatten().chain([value]).any(|part| part == Json::Text(name))
}

/// `whole @> part`: whether each member or element of `part` is within one of `whole`.
pub fn contains(whole: Json<'_>, part: Json<'_>, cx: &Context) -> bool {
    let is_listed = !matches!(part, Json::Array(_) | Json::Object(_))
        && whole.elements(cx).flatten().any(|element| element.equals(part));
    is_listed || holds(Some(whole), Some(part), cx)
}

/// `part <@ whole`.
pub fn is_contained(part: Json<'_>, whole: Json<'_>, cx: &Context) -> bool {
    contains(whole, part, cx)
}

fn holds(whole: Option<Json<'_>>, part: Option<Json<'_>>, cx: &Context) -> bool {
    match (whole, part) {
        (Some(whole @ Json::Array(_)), Some(part @ Json::Array(_))) => {
            part.elements(cx).all(|wanted| whole.elements(cx).any(|own| holds(own, wanted, cx)))
        }
        (Some(whole @ Json::Object(_)), Some(part @ Json::Object(_))) => {
            part.members(cx).all(|(name, wanted)| {
                has_field(whole, name, cx) && holds(field(whole, name, cx), wanted, cx)
            })
        }
        _ => logic::is_distinct(whole, part) == Some(false),
    }
}

/// `left || right`: the members of two objects, or else the elements of both, where any other value is one.
pub fn concat<'a>(left: Json<'_>, right: Json<'_>, cx: &'a Context) -> Result<Json<'a>, Fault> {
    match (left, right) {
        (Json::Object(_), Json::Object(_)) => update(&[Some(left), Some(right)], cx),
        _ => array::flatten(computed::array(cx, [left, right])?, cx),
    }
}

/// What Azure calls the value's type.
pub fn azure_type_of(value: Json<'_>) -> Text<'static> {
    Text::new(match (value, value.number()) {
        (_, Some(Number::Int(_))) => "bigint",
        (_, Some(Number::Float(_))) => "float",
        (Json::Bool(_), _) => "bit",
        (Json::Array(_), _) => "array",
        (Json::Object(_), _) => "record",
        _ => "nvarchar(max)",
    })
}

macro_rules! type_tests {
    ($($name:ident = $kind:literal),*) => {$(
        #[doc = concat!("Whether the value is a JSON ", $kind, ".")]
        pub fn $name(value: Option<Json<'_>>) -> bool {
            value.is_some_and(|value| schemaless::type_name(value) == $kind)
        }
    )*};
}

type_tests!(
    is_number = "number",
    is_string = "string",
    is_bool = "boolean",
    is_array = "array",
    is_object = "object"
);

/// What JSON calls the type of the value that a text holds.
pub fn type_of_text(text: Text<'_>, cx: &Context) -> Text<'static> {
    parse(text, cx).map_or(Text::new("invalid"), |value| value.map_or(Text::new("null"), type_of))
}

/// The number of members or elements of the value that a text holds.
pub fn length_of_text(text: Text<'_>, cx: &Context) -> Result<Option<i32>, Fault> {
    let count = |value| array::length(value, cx).or_else(|_| size(value, cx));
    parse(text, cx)?.map(count).transpose()
}

/// The array of an object's pairs of name and value.
pub fn items<'a>(object: Json<'_>, cx: &'a Context) -> Result<Json<'a>, Fault> {
    let pairs = (checked(object)?.members(cx))
        .map(|(name, value)| computed::array(cx, [Some(Json::Text(name)), value]));
    computed::array(cx, pairs.collect::<Result<Vec<_>, _>>()?)
}

/// The object with the names of one array and the values of another.
pub fn from_arrays<'a>(
    names: Json<'a>,
    values: Json<'_>,
    cx: &'a Context,
) -> Result<Json<'a>, Fault> {
    if array::length(names, cx)? != array::length(values, cx)? {
        return Err(Fault("the arrays have different lengths"));
    }
    let pairs = names.elements(cx).zip(values.elements(cx)).flat_map(<[_; 2]>::from);
    object(&pairs.map(Datum::from).collect::<Vec<_>>(), cx)
}

/// The array of an object's names.
pub fn keys<'a>(object: Json<'_>, cx: &'a Context) -> Result<Json<'a>, Fault> {
    computed::array(cx, checked(object)?.members(cx).map(|(name, _)| name))
}

/// The array of an object's values.
pub fn values<'a>(object: Json<'_>, cx: &'a Context) -> Result<Json<'a>, Fault> {
    computed::array(cx, checked(object)?.members(cx).map(|(_, value)| value))
}

/// The number of an object's members.
pub fn size(object: Json<'_>, cx: &Context) -> Result<i32, Fault> {
    Ok(checked(object)?.members(cx).count() as i32)
}

fn checked(object: Json<'_>) -> Result<Json<'_>, Fault> {
    if let Json::Object(_) = object { Ok(object) } else { Err(Fault("not an object")) }
}

fn pairs<'a, 'b>(values: &'b [Datum<'a>]) -> Result<&'b [[Datum<'a>; 2]], Fault> {
    match values.as_chunks() {
        (pairs, []) if pairs.iter().all(|[name, _]| *name != Datum::Null) => Ok(pairs),
        _ => Err(Fault("each value needs a name that is not null")),
    }
}

/// The object with these names and values, which alternate.
pub fn object<'a>(values: &[Datum<'_>], cx: &'a Context) -> Result<Json<'a>, Fault> {
    computed::object(cx, pairs(values)?.iter().map(|[name, value]| (to_text(*name, cx), *value)))
}

/// [`object`], without the values that are null.
pub fn object_without_nulls<'a>(values: &[Datum<'_>], cx: &'a Context) -> Result<Json<'a>, Fault> {
    computed::object(cx, object(values, cx)?.members(cx).filter(|(_, value)| value.is_some()))
}

/// The members of all the objects. The earlier object wins a clash.
pub fn merge<'a>(objects: &[Option<Json<'_>>], cx: &'a Context) -> Result<Json<'a>, Fault> {
    merge_by(objects, |own, other| other < own, cx)
}

/// The members of all the objects. The later object wins a clash.
pub fn update<'a>(objects: &[Option<Json<'_>>], cx: &'a Context) -> Result<Json<'a>, Fault> {
    merge_by(objects, |own, other| other > own, cx)
}

/// `loses_to` says, from two objects' places in the list, whether the first gives way.
fn merge_by<'a>(
    objects: &[Option<Json<'_>>],
    loses_to: impl Fn(usize, usize) -> bool,
    cx: &'a Context,
) -> Result<Json<'a>, Fault> {
    let members: SmallVec<_, 32> = (objects.iter().flatten().enumerate())
        .flat_map(|(place, object)| object.members(cx).map(move |member| (place, member)))
        .collect();
    let mut owners: SmallVec<_, 32> =
        members.iter().map(|(place, (name, _))| (*name, *place)).collect();
    owners.sort_unstable();
    owners.dedup();
    let winners = members.iter().filter(|(place, (name, _))| {
        let rivals = &owners[owners.partition_point(|(other, _)| other < name)..];
        let mut rivals = rivals.iter().take_while(|(other, _)| other == name);
        !rivals.any(|(_, rival)| loses_to(*place, *rival))
    });
    computed::object(cx, winners.map(|(_, member)| *member))
}

/// The object without these members.
pub fn without<'a>(
    object: Json<'_>,
    names: &[Text<'_>],
    cx: &'a Context,
) -> Result<Json<'a>, Fault> {
    computed::object(cx, checked(object)?.members(cx).filter(|(name, _)| !names.contains(name)))
}

/// The object without the members that a name, or an array of names, gives.
pub fn erase<'a>(object: Json<'_>, names: Json<'_>, cx: &'a Context) -> Result<Json<'a>, Fault> {
    let names = names.elements(cx).flatten().chain([names]).map(|name| to_text(name, cx));
    without(object, &names.collect::<SmallVec<_, 8>>(), cx)
}

/// The object with only these members.
pub fn pick<'a>(object: Json<'_>, names: &[Text<'_>], cx: &'a Context) -> Result<Json<'a>, Fault> {
    computed::object(cx, checked(object)?.members(cx).filter(|(name, _)| names.contains(name)))
}

/// An object as it is, and any other value as the one member of an object.
pub fn as_row<'a>(value: Json<'a>, name: Text<'_>, cx: &'a Context) -> Result<Json<'a>, Fault> {
    if matches!(value, Json::Object(_)) { Ok(value) } else { computed::object(cx, [(name, value)]) }
}

/// The object with `prefix` before each member's name.
pub fn prefixed<'a>(
    object: Json<'_>,
    prefix: Text<'_>,
    cx: &'a Context,
) -> Result<Json<'a>, Fault> {
    let renamed =
        |name: Text<'_>| cx.text(|out| out.extend(prefix.as_bytes().iter().chain(name.as_bytes())));
    computed::object(cx, checked(object)?.members(cx).map(|(name, value)| (renamed(name), value)))
}

#[cfg(test)]
mod tests {
    use super::super::testing::{json, printed, shown, text};
    use super::*;

    const EVENT: Json = Json::Object(Text::new(
        r#"{"id": 1, "id": 2, "ID": 3, "at": {"Lat": [4.50]}, "note": null}"#,
    ));

    #[test]
    fn the_last_exact_name_wins() {
        let cx = &Context::default();
        let names = ["id", "ID", "Id", "note", "none"].map(text);
        assert_eq!(
            names.map(|name| printed(field(EVENT, name, cx))),
            ["2", "3", "NULL", "NULL", "NULL"]
        );
        assert_eq!(
            names.map(|name| printed(field_any_case(EVENT, name, cx))),
            ["2", "3", "3", "NULL", "NULL"]
        );
        assert_eq!(names.map(|name| has_field(EVENT, name, cx)), [true, true, false, true, false]);
    }

    #[test]
    fn steps_lead_into_objects_and_arrays() {
        let cx = &Context::default();
        let list = property(EVENT, text("AT.lat"), cx).unwrap();
        assert_eq!(
            [Json::Int(-1), Json::Text(text("0")), Json::Float(0.5)]
                .map(|step| printed(child_text(list, step, cx))),
            ["4.50", "4.50", "NULL"]
        );
        assert_eq!(printed(field_text(EVENT, text("at"), cx)), r#"{"Lat":[4.50]}"#);
        assert_eq!([type_of(list), type_of(EVENT)], ["array", "object"].map(text));
    }

    #[test]
    fn objects_are_built_from_pairs() {
        let cx = &Context::default();
        let values = [text("a\"").into(), 1.into(), 2.into(), Datum::Null];
        assert_eq!(shown(object(&values, cx)), r#"{"a\"":1,"2":null}"#);
        assert_eq!(shown(object_without_nulls(&values, cx)), r#"{"a\"":1}"#);
        assert!(object(&values[..3], cx).is_err() && object(&[Datum::Null; 2], cx).is_err());
    }

    #[test]
    fn one_object_wins_each_clash() {
        let cx = &Context::default();
        let objects =
            [Some(json(r#"{"b": null, "a": 1}"#, cx)), None, Some(json(r#"{"c": 3, "b": 2}"#, cx))];
        assert_eq!(shown(merge(&objects, cx)), r#"{"b":null,"a":1,"c":3}"#);
        assert_eq!(shown(update(&objects, cx)), r#"{"a":1,"c":3,"b":2}"#);
        assert_eq!(shown(merge(&[None], cx)), "{}");
    }

    #[test]
    fn members_are_chosen_and_renamed() {
        let cx = &Context::default();
        let rest = erase(EVENT, json(r#"["id", "at"]"#, cx), cx).unwrap();
        assert_eq!(shown(prefixed(rest, text("e_"), cx)), r#"{"e_ID":3,"e_note":null}"#);
        assert_eq!(
            [keys(rest, cx), values(rest, cx), pick(rest, &[text("ID")], cx)].map(shown),
            [r#"["ID","note"]"#, "[3,null]", r#"{"ID":3}"#]
        );
        assert_eq!([size(rest, cx), size(Json::Int(1), cx)].map(shown), ["2", "not an object"]);
    }

    #[test]
    fn text_round_trips() {
        let cx = &Context::default();
        let written = serialize(text("a\n").into(), cx).unwrap();
        assert_eq!(parse_or_null(written, cx), Some(Json::Text(text("a\n"))));
        assert_eq!(["null", "{"].map(|json| is_valid(text(json), cx)), [true, false]);
    }

    #[test]
    fn containment_ignores_order_and_extras_but_not_depth() {
        let cx = &Context::default();
        let whole = json(r#"{"tags": ["a", [1, 2]], "site": {"id": 1, "gone": null}}"#, cx);
        for (part, is_within) in [
            (r#"{"site": {"gone": null}, "tags": [[2], "a"]}"#, true),
            (r#"{"tags": [1]}"#, false),
            (r#"{"other": null}"#, false),
        ] {
            assert_eq!(contains(whole, json(part, cx), cx), is_within, "{part}");
        }
    }
}
