//! The part of a URL after `?`: which rows are wanted, in which order and format.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use percent_encoding::percent_decode_str;

use crate::Context;
use crate::decode::parse;
use crate::pipeline::{Column, ColumnStyle, ViewRows};
use crate::shell::args::{find_name, unknown};
use crate::shell::output::{csv_document, json_document, write_key_part};
use crate::value::{Datum, Json, Text};

/// The endings of a filter's name, and how a value that passes compares with the filter's.
/// `None` is a value of another type, or null.
const TESTS: [(&str, &[Option<Ordering>]); 6] = [
    (".eq", &[Some(Equal)]),
    (".ne", &[Some(Less), Some(Greater), None]),
    (".lt", &[Some(Less)]),
    (".le", &[Some(Less), Some(Equal)]),
    (".gt", &[Some(Greater)]),
    (".ge", &[Some(Greater), Some(Equal)]),
];
const EQUALS: &[Option<Ordering>] = TESTS[0].1;
/// Beyond this many ways to read a key's values, every row is tested instead.
const MOST_SPELLINGS: usize = 64;

pub(super) struct Query {
    columns: &'static [Column],
    filters: Vec<Filter>,
    /// Each with whether it descends.
    order: Vec<(Place, bool)>,
    limit: usize,
    pub is_csv: bool,
}

struct Filter {
    place: Place,
    passes: &'static [Option<Ordering>],
    operand: String,
}

/// Where a value is in a row.
#[derive(PartialEq)]
enum Place {
    Column(usize),
    /// In whichever spread column has it.
    Member(String),
}

/// The names and values of a query string.
#[inline(never)]
pub(super) fn parameters(query: &str) -> Vec<(String, String)> {
    let decode = |text: &str| {
        let spaced: String = text.chars().map(|own| if own == '+' { ' ' } else { own }).collect();
        percent_decode_str(&spaced).decode_utf8_lossy().into_owned()
    };
    let pairs = query.split('&').filter(|pair| !pair.is_empty());
    let pairs = pairs.map(|pair| pair.split_once('=').unwrap_or((pair, "")));
    pairs.map(|(name, value)| (decode(name), decode(value))).collect()
}

impl Query {
    pub fn parse(query: &str, columns: &'static [Column], is_csv: bool) -> Result<Self, String> {
        let mut parsed =
            Self { columns, filters: Vec::new(), order: Vec::new(), limit: usize::MAX, is_csv };
        for (name, value) in parameters(query) {
            match &name[..] {
                "limit" => {
                    let mistake = |_| format!("`limit` must be a number of rows, and is `{value}`");
                    parsed.limit = value.parse().map_err(mistake)?;
                }
                "format" if value == "json" || value == "csv" => parsed.is_csv = value == "csv",
                "format" => return Err(format!("`format` must be json or csv, and is `{value}`")),
                "order" => {
                    for name in value.split(',') {
                        let descending = name.strip_prefix('-');
                        let place = parsed.place(descending.unwrap_or(name))?;
                        parsed.order.push((place, descending.is_some()));
                    }
                }
                name => {
                    let mut tests = TESTS.iter();
                    let test = tests.find_map(|(end, test)| Some((name.strip_suffix(end)?, *test)));
                    let (name, passes) = test.unwrap_or((name, EQUALS));
                    parsed.filters.push(Filter {
                        place: parsed.place(name)?,
                        passes,
                        operand: value,
                    });
                }
            }
        }
        Ok(parsed)
    }

    #[inline(never)]
    fn place(&self, name: &str) -> Result<Place, String> {
        let names: Vec<_> = self.columns.iter().map(|column| column.name).collect();
        match find_name(name, &names) {
            Some(place) => Ok(Place::Column(place)),
            None if self.columns.iter().any(is_spread) => Ok(Place::Member(name.to_owned())),
            None => Err(unknown("column", name, &names)),
        }
    }

    /// How many rows, taken in any order, are enough to answer.
    pub fn rows_needed(&self) -> usize {
        if self.filters.is_empty() && self.order.is_empty() { self.limit } else { usize::MAX }
    }

    /// How a view's rows can be found with no search: by their whole key, or else by one column.
    pub fn lookup(&self, rows: ViewRows) -> Option<(Option<usize>, Vec<Vec<u8>>)> {
        let by_column = |filter: &Filter| match filter.place {
            Place::Column(column) => Some((Some(column), self.keys(&[column])?)),
            Place::Member(_) => None,
        };
        let whole = match rows {
            ViewRows::Keyed(key) => self.keys(key),
            ViewRows::Unkeyed => None,
            ViewRows::Endless => return None,
        };
        whole.map(|keys| (None, keys)).or_else(|| self.filters.iter().find_map(by_column))
    }

    /// The keys that a row can have, if the filters fix each column of the key. A URL does not say
    /// whether `7` is text or a number, so there can be several.
    fn keys(&self, key: &[usize]) -> Option<Vec<Vec<u8>>> {
        let (mut keys, cx) = (vec![Vec::new()], Context::default());
        for &column in key {
            let fixes = |own: &&Filter| own.place == Place::Column(column) && own.passes == EQUALS;
            let text = Text::new(&self.filters.iter().find(fixes)?.operand);
            let other = parse(text, &cx).ok().filter(|json| !matches!(json, Some(Json::Text(_))));
            for start in std::mem::take(&mut keys) {
                for spelling in [Some(text.into()), other.map(Datum::from)].into_iter().flatten() {
                    let mut key = start.clone();
                    write_key_part(spelling, &mut key);
                    keys.push(key);
                }
            }
            if keys.len() > MOST_SPELLINGS {
                return None;
            }
        }
        Some(keys)
    }

    /// The answer, given rows as mirrors keep them.
    pub fn answer(&self, lines: &[u8]) -> Vec<u8> {
        let (cx, mut rows) = (Context::default(), Vec::new());
        for line in lines.split_inclusive(|byte| *byte == b'\n') {
            let cells = Json::Array(Text::from_valid(line)).elements(&cx);
            let row: Vec<_> = cells.map(Datum::from).collect();
            if self.filters.iter().all(|filter| self.passes(filter, &row, &cx)) {
                rows.push(row);
            }
        }
        if !self.order.is_empty() {
            rows.sort_by(|left, right| self.compare_rows(left, right, &cx));
        }
        rows.truncate(self.limit);
        (if self.is_csv { csv_document } else { json_document })(self.columns, &rows, &cx)
    }

    #[inline(never)]
    fn value<'a>(&self, place: &Place, row: &[Datum<'a>], cx: &'a Context) -> Option<Json<'a>> {
        let json = |cell: &Datum<'a>| if let Datum::Json(json) = cell { Some(*json) } else { None };
        match place {
            Place::Column(column) => json(row.get(*column)?),
            Place::Member(wanted) => {
                let spread = self.columns.iter().zip(row).filter(|(column, _)| is_spread(column));
                let mut objects = spread.filter_map(|(_, cell)| json(cell));
                let is_wanted = |(name, _): &(Text<'_>, _)| name.as_bytes() == wanted.as_bytes();
                objects.find_map(|object| object.members(cx).find(is_wanted))?.1
            }
        }
    }

    fn passes(&self, filter: &Filter, row: &[Datum<'_>], cx: &Context) -> bool {
        let (value, text) = (self.value(&filter.place, row, cx), Text::new(&filter.operand));
        let operand = match value {
            Some(Json::Text(_)) => Ok(Some(Json::Text(text))),
            _ => parse(text, cx),
        };
        filter.passes.contains(&match (value, operand) {
            (None, Ok(None)) => Some(Equal),
            (Some(value), Ok(Some(operand))) if rank(value).0 == rank(operand).0 => {
                Some(compare(value, operand))
            }
            _ => None,
        })
    }

    /// Nulls come last in either direction.
    #[inline(never)]
    fn compare_rows(&self, left: &[Datum<'_>], right: &[Datum<'_>], cx: &Context) -> Ordering {
        let mut orders = self.order.iter().map(|(place, descends)| {
            match (self.value(place, left, cx), self.value(place, right, cx)) {
                (Some(left), Some(right)) if *descends => compare(right, left),
                (Some(left), Some(right)) => compare(left, right),
                (left, right) => left.is_none().cmp(&right.is_none()),
            }
        });
        orders.find(|order| order.is_ne()).unwrap_or(Equal)
    }
}

fn is_spread(column: &Column) -> bool {
    column.style == ColumnStyle::Spread
}

fn compare(left: Json<'_>, right: Json<'_>) -> Ordering {
    match (left.number(), right.number()) {
        (Some(left), Some(right)) => left.compare(right),
        _ => rank(left).cmp(&rank(right)),
    }
}

/// The place of a value's type among the others, and what orders it unless it is a number.
fn rank(value: Json<'_>) -> (u8, &[u8]) {
    match value {
        Json::Bool(truth) => (0, if truth { b"1" } else { b"0" }),
        Json::Int(_) | Json::Float(_) | Json::Number(_) => (1, b""),
        Json::Text(text) => match text.as_bytes() {
            // With its `Z`, a whole second would come after its fractions.
            [instant @ .., b'Z'] if instant.len() >= 19 && instant[10] == b'T' => (2, instant),
            text => (2, text),
        },
        Json::Array(text) | Json::Object(text) => (3, text.as_bytes()),
    }
}
