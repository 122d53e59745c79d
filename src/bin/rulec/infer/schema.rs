//! Chooses the columns' names and types, and the event time.

use std::cmp::Reverse;
use std::collections::HashMap;

use heck::ToSnakeCase;
use rulec_runtime::value::{DateOrder, EpochUnit, Number};

use super::sample::Sample;
use super::sql::is_plain_name;
use super::survey::Survey;

/// The words in the name of a field that holds a time, the likeliest to be the event's first.
const TIME_WORDS: [&str; 8] = ["timestamp", "ts", "time", "datetime", "date", "epoch", "at", "t"];
/// The years 2000 to 2099.
const THIS_CENTURY: std::ops::Range<i64> = 946_684_800_000_000..4_102_444_800_000_000;

pub struct Schema<'a> {
    pub events: u64,
    pub columns: Vec<Column<'a>>,
    /// Whether events have fields that are not among the columns.
    pub is_partial: bool,
    pub date_order: Option<DateOrder>,
    pub time: Option<EventTime<'a>>,
}

pub struct Column<'a> {
    pub name: String,
    pub ty: Type<'a>,
    pub survey: &'a Survey,
}

pub enum Type<'a> {
    Boolean,
    Integer,
    Float,
    Date,
    Time,
    Instant,
    Text,
    Json,
    Array(Box<Type<'a>>),
    Struct(Vec<Column<'a>>),
}

pub struct EventTime<'a> {
    /// A dotted path.
    pub path: String,
    pub survey: &'a Survey,
    /// The column of the day and that of the time of day, if `path` names their sum.
    pub parts: Option<[String; 2]>,
}

impl<'a> Schema<'a> {
    pub fn of(sample: &'a Sample) -> Self {
        let date_order = proven_order(&sample.events);
        let mut columns = columns(&sample.events, date_order);
        let is_partial =
            sample.events.has_more_members || columns.len() < sample.events.members.len();
        if sample.is_csv {
            tidy_names(&mut columns);
        }
        let time = event_time(&mut columns);
        Self { events: sample.events.values, columns, is_partial, date_order, time }
    }
}

/// The order of day and month of the first field whose dates allow only one.
fn proven_order(survey: &Survey) -> Option<DateOrder> {
    match (survey.all(survey.day_first_dates), survey.all(survey.month_first_dates)) {
        (true, false) => Some(DateOrder::DayFirst),
        (false, true) => Some(DateOrder::MonthFirst),
        _ => survey.members.values().chain(survey.elements.as_deref()).find_map(proven_order),
    }
}

fn columns(object: &Survey, order: Option<DateOrder>) -> Vec<Column<'_>> {
    let can_be_written = |name: &str| !name.is_empty() && !name.contains(char::is_control);
    let members = object.members.iter().filter(|(name, _)| can_be_written(name));
    members
        .map(|(name, survey)| Column { name: name.clone(), ty: narrowest(survey, order), survey })
        .collect()
}

fn narrowest(survey: &Survey, order: Option<DateOrder>) -> Type<'_> {
    let dates = match order {
        None => survey.dates,
        Some(DateOrder::DayFirst) => survey.day_first_dates,
        Some(DateOrder::MonthFirst) => survey.month_first_dates,
    };
    let all = |count| survey.all(count);
    if all(survey.objects) {
        let members = columns(survey, order);
        let is_whole = members.len() == survey.members.len() && !survey.has_more_members;
        if is_whole && !members.is_empty() { Type::Struct(members) } else { Type::Json }
    } else if all(survey.arrays) {
        let elements = survey.elements.as_deref();
        elements.map_or(Type::Json, |elements| Type::Array(narrowest(elements, order).into()))
    } else if survey.objects + survey.arrays > 0 || survey.values == 0 {
        Type::Json
    } else if all(survey.booleans) {
        Type::Boolean
    } else if all(survey.integers) {
        if survey.codes == 0 { Type::Integer } else { Type::Text }
    } else if survey.numbers > 0 && all(survey.numbers + survey.non_finite) {
        Type::Float
    } else if all(dates) {
        if survey.instants == 0 { Type::Date } else { Type::Instant }
    } else if all(survey.times_of_day) {
        Type::Time
    } else {
        Type::Text
    }
}

/// Calls `Device ID` `device_id`, by which a CSV column is found unless another is spelt alike.
fn tidy_names(columns: &mut [Column<'_>]) {
    let letters = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let mut uses = HashMap::<_, usize>::new();
    columns.iter().for_each(|column| *uses.entry(letters(&column.name)).or_default() += 1);
    for column in columns {
        let (tidy, own) = (column.name.to_snake_case(), letters(&column.name));
        if uses[&own] == 1 && letters(&tidy) == own && is_plain_name(&tidy) {
            column.name = tidy;
        }
    }
}

/// The likeliest event time. If it is a number, its column becomes an instant.
fn event_time<'a>(columns: &mut Vec<Column<'a>>) -> Option<EventTime<'a>> {
    let from_parts = sum_of_date_and_time(columns);
    let mut scalars = Vec::new();
    gather_scalars(columns, "", &mut scalars);
    let likelihood = |(path, column): &(String, &mut Column<'_>)| {
        let (survey, word) = (column.survey, time_word(&column.name));
        let is_time = match column.ty {
            Type::Instant => true,
            Type::Date => from_parts.is_none(),
            Type::Integer | Type::Float | Type::Text => word.is_some() && holds_epochs(survey),
            _ => false,
        };
        let (has_hours, nearness) =
            (!matches!(column.ty, Type::Date), Reverse(path.matches('.').count()));
        let advances = survey.rises > 0;
        is_time.then_some((survey.values, has_hours, advances, word.map(Reverse), nearness))
    };
    let candidates = scalars.into_iter().rev().filter_map(|it| Some((likelihood(&it)?, it)));
    let Some((_, (path, column))) = candidates.max_by_key(|(likelihood, _)| *likelihood) else {
        return from_parts;
    };
    if !matches!(column.ty, Type::Date) {
        column.ty = Type::Instant;
    }
    Some(EventTime { path, survey: column.survey, parts: None })
}

/// Every column and member that a dotted path can name, with that path.
fn gather_scalars<'c, 'a>(
    columns: &'c mut [Column<'a>],
    prefix: &str,
    scalars: &mut Vec<(String, &'c mut Column<'a>)>,
) {
    for column in columns.iter_mut().filter(|column| !column.name.contains('.')) {
        let path = format!("{prefix}{}", column.name);
        match column {
            Column { ty: Type::Struct(members), .. } => {
                gather_scalars(members, &(path + "."), scalars);
            }
            _ => scalars.push((path, column)),
        }
    }
}

fn sum_of_date_and_time<'a>(columns: &[Column<'a>]) -> Option<EventTime<'a>> {
    let date = columns.iter().find(|column| matches!(column.ty, Type::Date))?;
    let time = columns.iter().find(|column| matches!(column.ty, Type::Time))?;
    let is_free = |name: &String| columns.iter().all(|it| !it.name.eq_ignore_ascii_case(name));
    let path = (0..).map(|taken| format!("ts{}", "_".repeat(taken))).find(is_free)?;
    let parts = Some([date.name.clone(), time.name.clone()]);
    Some(EventTime { path, survey: date.survey, parts })
}

/// The place in [`TIME_WORDS`] of the first that the name has.
fn time_word(name: &str) -> Option<usize> {
    let name = name.to_snake_case();
    TIME_WORDS.iter().position(|word| name.split('_').any(|part| part == *word))
}

/// Whether all the values count one unit of time from 1970 to some day of this century.
fn holds_epochs(survey: &Survey) -> bool {
    let Some((least, greatest)) = survey.range else { return false };
    let unit = EpochUnit::guess(Number::Float(least));
    let is_recent =
        |count| unit.to_micros(Number::Float(count)).is_ok_and(|at| THIS_CENTURY.contains(&at));
    survey.all(survey.numbers) && is_recent(least) && is_recent(greatest)
}
