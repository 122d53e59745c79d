//! Paths into JSON values: Postgres's lists of steps, and JSONPath.

use smallvec::SmallVec;

use super::cast::to_text;
use super::{array, computed, json, schemaless};
use crate::value::{Json, Text};
use crate::{Context, Fault};

const BAD_PATH: Fault =
    Fault("a path is made of $, .name, ['name'], [index], [*] and [? @.name > value]");

/// The value that these names and indexes lead to.
pub fn extract<'a>(value: Json<'a>, steps: &[Text<'a>], cx: &'a Context) -> Option<Json<'a>> {
    steps.iter().try_fold(value, |value, step| json::child(value, Json::Text(*step), cx))
}

/// [`extract`], as text.
pub fn extract_text<'a>(value: Json<'a>, steps: &[Text<'a>], cx: &'a Context) -> Option<Text<'a>> {
    Some(to_text(extract(value, steps, cx)?, cx))
}

/// `value #> steps`, where the steps are an array or are written `{a,0}`.
pub fn follow<'a>(
    value: Json<'a>,
    steps: Json<'a>,
    cx: &'a Context,
) -> Result<Option<Json<'a>>, Fault> {
    if let Json::Array(_) = steps {
        return Ok(steps.elements(cx).try_fold(value, |value, step| json::child(value, step?, cx)));
    }
    let list = to_text(steps, cx).as_str().trim().strip_circumfix('{', '}');
    let mut rest = list.ok_or(Fault("a list of steps is written {a,0}"))?.trim();
    let mut steps = SmallVec::<_, 8>::new();
    while !rest.is_empty() {
        let (step, after) = quoted(rest)
            .or_else(|| rest.split_once(',').map(|(step, after)| (step.trim_end(), after)))
            .unwrap_or((rest, ""));
        steps.push(Text::new(step));
        rest = after.trim_start_matches([',', ' ']);
    }
    Ok(extract(value, &steps, cx))
}

/// `value #>> steps`.
pub fn follow_text<'a>(
    value: Json<'a>,
    steps: Json<'a>,
    cx: &'a Context,
) -> Result<Option<Text<'a>>, Fault> {
    Ok(follow(value, steps, cx)?.map(|found| to_text(found, cx)))
}

/// The value at a path, or the array of them if the path has a `*` or a filter.
pub fn query<'a>(
    value: Json<'a>,
    path: Text<'_>,
    cx: &'a Context,
) -> Result<Option<Json<'a>>, Fault> {
    match find(value, path, cx)? {
        (found, true) => computed::array(cx, found).map(Some),
        (found, false) => Ok(found.first().copied()),
    }
}

/// The first value at a path.
pub fn query_first<'a>(
    value: Json<'a>,
    path: Text<'_>,
    cx: &'a Context,
) -> Result<Option<Json<'a>>, Fault> {
    Ok(find(value, path, cx)?.0.first().copied())
}

/// Whether a path leads to a value that is not null.
pub fn exists(value: Json<'_>, path: Text<'_>, cx: &Context) -> Result<bool, Fault> {
    Ok(query_first(value, path, cx)?.is_some())
}

/// [`query`] on JSON text.
pub fn query_text<'a>(
    text: Text<'a>,
    path: Text<'_>,
    cx: &'a Context,
) -> Result<Option<Json<'a>>, Fault> {
    json::parse(text, cx)?.map_or(Ok(None), |value| query(value, path, cx))
}

type Found<'a> = SmallVec<Json<'a>, 8>;

/// Refuses a path that is malformed.
pub fn check(path: Text<'_>, cx: &Context) -> Result<(), Fault> {
    find(Json::Array(Text::new("[0]")), path, cx).map(drop)
}

/// The values at a path, and whether it can have several.
fn find<'a>(root: Json<'a>, path: Text<'_>, cx: &'a Context) -> Result<(Found<'a>, bool), Fault> {
    walk(root, path.as_str().trim().strip_prefix('$').ok_or(BAD_PATH)?, cx)
}

fn walk<'a>(root: Json<'a>, mut path: &str, cx: &'a Context) -> Result<(Found<'a>, bool), Fault> {
    let (mut found, mut has_wildcard) = (Found::from([root]), false);
    while !path.is_empty() {
        let step;
        (step, path) = first_step(path).ok_or(BAD_PATH)?;
        has_wildcard |= matches!(step, Step::All | Step::Filter(_));
        let parents = found.into_iter();
        let children = |parent: Json<'a>| {
            parent.elements(cx).chain(parent.members(cx).map(|(_, value)| value)).flatten()
        };
        found = match step {
            Step::Name(name) => {
                parents.filter_map(|parent| json::field(parent, Text::new(name), cx)).collect()
            }
            Step::Index(index) => {
                parents.filter_map(|parent| array::element(parent, index, cx)).collect()
            }
            Step::All => parents.flat_map(children).collect(),
            Step::Filter(filter) => {
                passes(Json::Bool(false), filter, cx)?;
                let children = parents.flat_map(children);
                children.filter(|child| passes(*child, filter, cx) == Ok(true)).collect()
            }
        };
    }
    Ok((found, has_wildcard))
}

/// Whether a value passes comparisons such as `@.n > 3`, joined by `&&` and `||`.
fn passes(value: Json<'_>, filter: &str, cx: &Context) -> Result<bool, Fault> {
    filter.split("||").try_fold(false, |any, alternative| {
        let all = (alternative.split("&&"))
            .try_fold(true, |all, test| Ok(compares(value, test.trim(), cx)? && all))?;
        Ok(any || all)
    })
}

fn compares(value: Json<'_>, test: &str, cx: &Context) -> Result<bool, Fault> {
    let (path, rest) = test.split_at(test.find(['<', '>', '=', '!']).ok_or(BAD_PATH)?);
    let constant = rest.trim_start_matches(['<', '>', '=', '!']);
    let orders: &[i32] = match &rest[..rest.len() - constant.len()] {
        "==" => &[0],
        "!=" => &[-1, 1],
        "<" => &[-1],
        "<=" => &[-1, 0],
        ">" => &[1],
        ">=" => &[0, 1],
        _ => return Err(BAD_PATH),
    };
    let constant = match quoted(constant.trim()) {
        Some((text, "")) => Json::Text(Text::new(text)),
        _ => json::parse_or_null(Text::new(constant), cx).ok_or(BAD_PATH)?,
    };
    let path = path.trim_end().strip_prefix('@').filter(|path| !path.contains('?'));
    let mut found = walk(value, path.ok_or(BAD_PATH)?, cx)?.0.into_iter();
    Ok(found
        .any(|own| schemaless::compare(own, constant).is_ok_and(|order| orders.contains(&order))))
}

enum Step<'a> {
    Name(&'a str),
    Index(i64),
    All,
    Filter(&'a str),
}

fn first_step(path: &str) -> Option<(Step<'_>, &str)> {
    if let Some(inside) = path.strip_prefix('[') {
        if let Some((name, rest)) = quoted(inside) {
            return Some((Step::Name(name), rest.strip_prefix(']')?));
        }
        if let Some(filter) = inside.strip_prefix('?') {
            let mut ends = filter.match_indices(']').map(|(end, _)| filter.split_at(end));
            let (filter, rest) =
                ends.find(|(inner, _)| inner.matches('[').count() == inner.matches(']').count())?;
            let bare = filter.trim().strip_circumfix('(', ')');
            return Some((Step::Filter(bare.unwrap_or(filter)), &rest[1..]));
        }
        return match inside.split_once(']')? {
            ("*", rest) => Some((Step::All, rest)),
            (index, rest) => Some((Step::Index(index.trim().parse().ok()?), rest)),
        };
    }
    let path = path.strip_prefix('.')?;
    if let Some((name, rest)) = quoted(path) {
        return Some((Step::Name(name), rest));
    }
    match path.split_at(path.find(['.', '[', ' ', '?', '(']).unwrap_or(path.len())) {
        ("", _) => None,
        ("*", rest) => Some((Step::All, rest)),
        (name, rest) => Some((Step::Name(name), rest)),
    }
}

/// What stands between the quotes that the text starts with, and what follows them.
fn quoted(text: &str) -> Option<(&str, &str)> {
    ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.split_once(quote))
}

#[cfg(test)]
mod tests {
    use super::super::testing::{json, shown, text};
    use super::*;

    const DEVICE: Json = Json::Object(Text::new(r#"{"a,b": 1, "s": [{"v": 2}, {}, {"v": "x"}]}"#));

    #[test]
    fn steps_come_as_text_or_as_an_array() {
        let cx = &Context::default();
        let found = ["{s, 0 ,v}", r#"{"a,b"}"#, "{s,9}", "s"]
            .map(|steps| shown(follow(DEVICE, Json::Text(text(steps)), cx)));
        assert_eq!(found, ["2", "1", "NULL", "a list of steps is written {a,0}"]);
        assert_eq!(shown(follow_text(DEVICE, json(r#"["s", -1, "v"]"#, cx), cx)), "x");
    }

    #[test]
    fn a_wildcard_gives_an_array() {
        let cx = &Context::default();
        let found = ["$.s[0].v", "$['a,b']", "$.s[*].v", "$.x.*", "$.x"]
            .map(|path| shown(query(DEVICE, text(path), cx)));
        assert_eq!(found, ["2", "1", r#"[2,"x"]"#, "[]", "NULL"]);
        assert_eq!(
            ["$.s[*].v", "$.s[1].v"].map(|path| exists(DEVICE, text(path), cx)),
            [Ok(true), Ok(false)]
        );
        assert_eq!(shown(query_text(text("[1, 2]"), text("$[1]"), cx)), "2");
    }

    #[test]
    fn other_paths_are_refused() {
        for path in ["s", "$..v", "$.s[? @.v]", "$.s ? (@.v > 1)", "$.s[0:1]", "$.s.size()"] {
            assert_eq!(query(DEVICE, text(path), &Context::default()), Err(BAD_PATH), "{path}");
        }
    }

    #[test]
    fn a_filter_keeps_the_children_that_pass() {
        let cx = &Context::default();
        let found = ["$.s[? @.v > 1].v", "$.s[?(@['v'] == 'x' || @.v < 0 && @.v != 1)]"]
            .map(|path| shown(query(DEVICE, text(path), cx)));
        assert_eq!(found, ["[2]", r#"[{"v":"x"}]"#]);
        assert_eq!(check(text("$.none[? @.v ~ 1]"), cx), Err(BAD_PATH));
    }
}
