//! Operators, casts and functions on dates, times and intervals.
//!
//! A signature for `timestamptz` comes first, because a schemaless argument takes the first.

use super::Coercion::{Assignment, Explicit, Implicit};
use super::declare::*;
use super::{Function, Overload, Parameter};
use crate::types::Type;

/// A signature whose implementation reads the rule file's zone.
const fn zoned(parameters: &'static [Parameter], returns: Type, path: &'static str) -> Overload {
    sig(parameters, returns, path).takes_context()
}

/// As [`zoned`], for an implementation that can fail.
const fn checked(parameters: &'static [Parameter], returns: Type, path: &'static str) -> Overload {
    zoned(parameters, returns, path).can_fail()
}

/// The signatures of a function of one timestamp, with or without a zone.
const fn of_moment(returns: Type, path: &'static str) -> [Overload; 2] {
    [zoned(&[TIMESTAMPTZ], returns, path), zoned(&[TIMESTAMP], returns, path)]
}

const fn of_field(returns: Type, path: &'static str) -> [Overload; 5] {
    [
        checked(&[UNIT, TIMESTAMPTZ], returns, path),
        checked(&[UNIT, TIMESTAMP], returns, path),
        checked(&[UNIT, DATE], returns, path),
        checked(&[UNIT, TIME], returns, path),
        checked(&[UNIT, INTERVAL], returns, path),
    ]
}

const fn moving(path: &'static str, as_text: &'static str) -> [Overload; 3] {
    [
        checked(&[TIMESTAMPTZ, FLOAT8, UNIT], Type::Timestamptz, path),
        checked(&[TIMESTAMP, FLOAT8, UNIT], Type::Timestamp, path),
        checked(&[JSON, FLOAT8, UNIT], Type::Json, as_text),
    ]
}

const fn clock(returns: Type, path: &'static str) -> [Overload; 1] {
    [zoned(&[], returns, path).volatile()]
}

pub const CASTS: &[Cast] = &[
    (Implicit, sig(&[DATE], Type::Timestamp, "time::midnight").can_fail()),
    (Implicit, checked(&[DATE], Type::Timestamptz, "time::date_to_instant")),
    (Implicit, zoned(&[TIMESTAMP], Type::Timestamptz, "time::to_instant")),
    (Implicit, sig(&[TIME], Type::Interval, "time::time_to_interval")),
    (Assignment, zoned(&[TIMESTAMPTZ], Type::Timestamp, "time::to_local")),
    (Assignment, zoned(&[TIMESTAMPTZ], Type::Date, "time::date_of")),
    (Assignment, zoned(&[TIMESTAMP], Type::Date, "time::date_of")),
    (Assignment, zoned(&[TIMESTAMPTZ], Type::Time, "time::time_of")),
    (Assignment, zoned(&[TIMESTAMP], Type::Time, "time::time_of")),
    (Assignment, sig(&[INTERVAL], Type::Time, "time::interval_to_time")),
    (Explicit, checked(&[INT8], Type::Timestamptz, "time::int_to_instant")),
    (Explicit, checked(&[FLOAT8], Type::Timestamptz, "time::float_to_instant")),
    (Explicit, checked(&[TEXT], Type::Date, "time::text_to_date")),
    (Explicit, checked(&[TEXT], Type::Time, "time::text_to_time")),
    (Explicit, checked(&[TEXT], Type::Timestamp, "time::text_to_timestamp")),
    (Explicit, checked(&[TEXT], Type::Timestamptz, "time::text_to_timestamptz")),
    (Explicit, checked(&[TEXT], Type::Interval, "time::text_to_interval")),
    (Implicit, checked(&[JSON], Type::Date, "time::json_to_date")),
    (Implicit, checked(&[JSON], Type::Time, "time::json_to_time")),
    (Implicit, checked(&[JSON], Type::Timestamp, "time::json_to_timestamp")),
    (Implicit, checked(&[JSON], Type::Timestamptz, "time::json_to_timestamptz")),
    (Implicit, checked(&[JSON], Type::Interval, "time::json_to_interval")),
];

pub const FUNCTIONS: &[Function] = &[
    function(
        &["+"],
        "Moves a date or time forwards, or adds intervals.",
        &[
            checked(&[TIMESTAMPTZ, INTERVAL], Type::Timestamptz, "time::add"),
            checked(&[INTERVAL, TIMESTAMPTZ], Type::Timestamptz, "time::add_to"),
            checked(&[TIMESTAMP, INTERVAL], Type::Timestamp, "time::add"),
            checked(&[INTERVAL, TIMESTAMP], Type::Timestamp, "time::add_to"),
            sig(&[DATE, INTERVAL], Type::Timestamp, "time::date_add").can_fail(),
            sig(&[INTERVAL, DATE], Type::Timestamp, "time::add_to_date").can_fail(),
            sig(&[DATE, INT4], Type::Date, "time::add_days").can_fail(),
            sig(&[INT4, DATE], Type::Date, "time::add_days_to").can_fail(),
            sig(&[DATE, TIME], Type::Timestamp, "time::date_at").can_fail(),
            sig(&[TIME, DATE], Type::Timestamp, "time::time_on").can_fail(),
            sig(&[TIME, INTERVAL], Type::Time, "time::time_add"),
            sig(&[INTERVAL, TIME], Type::Time, "time::add_to_time"),
            sig(&[INTERVAL, INTERVAL], Type::Interval, "time::interval_add").can_fail(),
        ],
    ),
    function(
        &["-"],
        "Moves a date or time back, measures between two, or subtracts or negates intervals.",
        &[
            sig(&[TIMESTAMPTZ, TIMESTAMPTZ], Type::Interval, "time::between").can_fail(),
            checked(&[TIMESTAMPTZ, INTERVAL], Type::Timestamptz, "time::subtract"),
            sig(&[TIMESTAMP, TIMESTAMP], Type::Interval, "time::between").can_fail(),
            checked(&[TIMESTAMP, INTERVAL], Type::Timestamp, "time::subtract"),
            sig(&[DATE, DATE], Type::Int4, "time::days_between").can_fail(),
            sig(&[DATE, INTERVAL], Type::Timestamp, "time::date_subtract").can_fail(),
            sig(&[DATE, INT4], Type::Date, "time::subtract_days").can_fail(),
            sig(&[TIME, TIME], Type::Interval, "time::time_between"),
            sig(&[TIME, INTERVAL], Type::Time, "time::time_subtract"),
            sig(&[INTERVAL, INTERVAL], Type::Interval, "time::interval_subtract").can_fail(),
            sig(&[INTERVAL], Type::Interval, "time::negate").can_fail(),
        ],
    ),
    function(
        &["*"],
        "Multiplies an interval.",
        &[
            sig(&[INTERVAL, FLOAT8], Type::Interval, "time::multiply").can_fail(),
            sig(&[FLOAT8, INTERVAL], Type::Interval, "time::times").can_fail(),
        ],
    ),
    function(
        &["/"],
        "Divides an interval.",
        &[sig(&[INTERVAL, FLOAT8], Type::Interval, "time::divide").gives_null().can_fail()],
    ),
    function(
        &["now", "proctime", "current_timestamp"],
        "The host's clock.",
        &clock(Type::Timestamptz, "time::now"),
    ),
    function(
        &["tstamp"],
        "The host's clock, in milliseconds since 1970.",
        &clock(Type::Int8, "time::now_ms"),
    ),
    function(
        &["localtimestamp", "local_timestamp"],
        "The local date and time.",
        &clock(Type::Timestamp, "time::local_now"),
    ),
    function(
        &["current_date", "cur_date"],
        "The local date.",
        &clock(Type::Date, "time::current_date"),
    ),
    function(
        &["current_time", "cur_time", "localtime", "local_time"],
        "The local time of day.",
        &clock(Type::Time, "time::current_time"),
    ),
    function(
        &["extract"],
        "A field, such as `hour`, `dow` or `epoch`.",
        &of_field(Type::Numeric, "time::extract"),
    ),
    function(
        &["date_part"],
        "As `extract`, giving a float.",
        &of_field(Type::Float8, "time::date_part"),
    ),
    function(
        &["datepart"],
        "A field as a whole number. Weeks start on Sunday, which is weekday 1.",
        &[
            checked(&[UNIT, TIMESTAMPTZ], Type::Int8, "time::datepart"),
            checked(&[UNIT, TIMESTAMP], Type::Int8, "time::datepart"),
        ],
    ),
    function(
        &["datename"],
        "As `datepart`, giving text, with months and weekdays by name.",
        &[
            checked(&[UNIT, TIMESTAMPTZ], Type::Text, "time::datename"),
            checked(&[UNIT, TIMESTAMP], Type::Text, "time::datename"),
        ],
    ),
    function(&["year"], "The year.", &of_moment(Type::Int8, "time::year")),
    function(&["month"], "The month, from 1.", &of_moment(Type::Int8, "time::month")),
    function(
        &["day", "day_of_month"],
        "The day of the month.",
        &of_moment(Type::Int8, "time::day"),
    ),
    function(&["hour"], "The hour, from 0 to 23.", &of_moment(Type::Int8, "time::hour")),
    function(&["minute"], "The minute of the hour.", &of_moment(Type::Int8, "time::minute")),
    function(
        &["second"],
        "The whole second of the minute.",
        &of_moment(Type::Int8, "time::second"),
    ),
    function(
        &["microsecond"],
        "The microsecond of the second.",
        &of_moment(Type::Int8, "time::microsecond"),
    ),
    function(
        &["day_of_week", "dayofweek"],
        "The weekday, from 0 for Sunday.",
        &of_moment(Type::Int8, "time::day_of_week"),
    ),
    function(
        &["day_of_year", "dayofyear"],
        "The day of the year, from 1.",
        &of_moment(Type::Int8, "time::day_of_year"),
    ),
    function(
        &["weekofyear"],
        "The ISO week, from 1.",
        &of_moment(Type::Int8, "time::week_of_year"),
    ),
    function(&["day_name"], "The weekday, in English.", &of_moment(Type::Text, "time::day_name")),
    function(&["month_name"], "The month, in English.", &of_moment(Type::Text, "time::month_name")),
    function(
        &["last_day"],
        "The last day of the month.",
        &[
            checked(&[TIMESTAMPTZ], Type::Date, "time::last_day"),
            checked(&[TIMESTAMP], Type::Date, "time::last_day"),
        ],
    ),
    function(
        &["date_trunc"],
        "The start of the unit that a time is in. Weeks start on Monday.",
        &[
            checked(&[UNIT, TIMESTAMPTZ], Type::Timestamptz, "time::date_trunc"),
            checked(&[UNIT, TIMESTAMP], Type::Timestamp, "time::date_trunc"),
            sig(&[UNIT, INTERVAL], Type::Interval, "time::interval_trunc").can_fail(),
            sig(&[UNIT, TIMESTAMPTZ, ZONE], Type::Timestamptz, "time::date_trunc_in").can_fail(),
        ],
    ),
    function(
        &["date_bin"],
        "The start of the stride that a time is in, counting from an origin.",
        &[
            sig(&[INTERVAL, TIMESTAMPTZ, TIMESTAMPTZ], Type::Timestamptz, "time::date_bin")
                .can_fail(),
            sig(&[INTERVAL, TIMESTAMP, TIMESTAMP], Type::Timestamp, "time::date_bin").can_fail(),
        ],
    ),
    function(
        &["dateadd"],
        "Moves a time by a whole number of units.",
        &[
            checked(&[UNIT, FLOAT8, TIMESTAMPTZ], Type::Timestamptz, "time::dateadd"),
            checked(&[UNIT, FLOAT8, TIMESTAMP], Type::Timestamp, "time::dateadd"),
        ],
    ),
    function(
        &["date_add"],
        "Moves a time forwards by a whole number of units. A schemaless one gives text.",
        &moving("time::add_units", "time::add_units_as_text"),
    ),
    function(
        &["date_sub"],
        "As `date_add`, backwards.",
        &moving("time::subtract_units", "time::subtract_units_as_text"),
    ),
    function(
        &["date_calc"],
        "Moves a time by an interval such as `'-1h30m'`, giving text.",
        &[checked(&[TIMESTAMPTZ, INTERVAL], Type::Json, "time::add_as_text")],
    ),
    function(
        &["datediff"],
        "How many boundaries of a unit lie from the first time to the second.",
        &[
            checked(&[UNIT, TIMESTAMPTZ, TIMESTAMPTZ], Type::Int8, "time::datediff"),
            checked(&[UNIT, TIMESTAMP, TIMESTAMP], Type::Int8, "time::datediff"),
        ],
    ),
    function(
        &["date_diff"],
        "How many whole units the first time is after the second.",
        &[
            checked(&[TIMESTAMPTZ, TIMESTAMPTZ, UNIT], Type::Int8, "time::units_between"),
            checked(&[TIMESTAMP, TIMESTAMP, UNIT], Type::Int8, "time::units_between"),
        ],
    ),
    function(
        &["timezone"],
        "`AT TIME ZONE`: what a zone's clocks read at an instant, or the reverse.",
        &[
            sig(&[ZONE, TIMESTAMPTZ], Type::Timestamp, "time::local_in").can_fail(),
            sig(&[ZONE, TIMESTAMP], Type::Timestamptz, "time::instant_in").can_fail(),
        ],
    ),
    function(
        &["convert_tz"],
        "What a zone's clocks read at an instant.",
        &[sig(&[TIMESTAMPTZ, ZONE], Type::Timestamp, "time::convert_tz").can_fail()],
    ),
    function(
        &["to_timestamp"],
        "The instant some seconds after 1970, or text read by a pattern of `to_char`.",
        &[
            sig(&[FLOAT8], Type::Timestamptz, "time::from_seconds").can_fail(),
            checked(&[TEXT, TEXT], Type::Timestamptz, "time::to_timestamp"),
        ],
    ),
    function(
        &["to_date"],
        "Reads a date by a pattern of `to_char`.",
        &[sig(&[TEXT, TEXT], Type::Date, "time::to_date").can_fail()],
    ),
    function(
        &["to_char"],
        "Writes a time by a pattern such as `'YYYY-MM-DD HH24:MI:SS'`.",
        &[
            zoned(&[TIMESTAMPTZ, TEXT], Type::Text, "time::to_char"),
            zoned(&[TIMESTAMP, TEXT], Type::Text, "time::to_char"),
            zoned(&[INTERVAL, TEXT], Type::Text, "time::interval_to_char"),
        ],
    ),
    function(
        &["format_time", "date_format"],
        "Writes a time by a pattern such as `'yyyy-MM-dd HH:mm:ss'`.",
        &[
            zoned(&[TIMESTAMPTZ, TEXT], Type::Text, "time::format_time"),
            zoned(&[TIMESTAMP, TEXT], Type::Text, "time::format_time"),
        ],
    ),
    function(
        &["date_parse"],
        "Reads a time by a pattern of `format_time`, giving text.",
        &[checked(&[TEXT, TEXT], Type::Json, "time::date_parse")],
    ),
    function(
        &["from_unix_time", "from_unixtime"],
        "The time some seconds after 1970, as text.",
        &[checked(&[FLOAT8], Type::Json, "time::from_unix_time")],
    ),
    function(
        &["unix_timestamp", "to_seconds"],
        "Whole seconds since 1970.",
        &[sig(&[TIMESTAMPTZ], Type::Int8, "time::epoch_seconds")],
    ),
    function(
        &["epoch_ms"],
        "Whole milliseconds since 1970.",
        &[sig(&[TIMESTAMPTZ], Type::Int8, "time::epoch_ms")],
    ),
    function(
        &["make_date"],
        "The date with a year, month and day.",
        &[sig(&[INT8; 3], Type::Date, "time::make_date").can_fail()],
    ),
    function(
        &["make_time"],
        "The time with an hour, minute and second.",
        &[sig(&[INT8, INT8, FLOAT8], Type::Time, "time::make_time").can_fail()],
    ),
    function(
        &["make_timestamp"],
        "The timestamp with a year, month, day, hour, minute and second.",
        &[sig(&[INT8, INT8, INT8, INT8, INT8, FLOAT8], Type::Timestamp, "time::make_timestamp")
            .can_fail()],
    ),
    function(
        &["datetimefromparts"],
        "The instant with a year, month, day, hour, minute, second and millisecond.",
        &[checked(&[INT8; 7], Type::Timestamptz, "time::datetime_from_parts")],
    ),
];

/// What the binder computes windows with.
pub const INTERNAL: &[Function] = &[
    function(
        &["to_micros"],
        "Microseconds since 1970.",
        &[
            sig(&[TIMESTAMPTZ], Type::Int8, "time::to_micros"),
            sig(&[TIMESTAMP], Type::Int8, "time::to_micros"),
        ],
    ),
    function(
        &["timestamptz_from_micros"],
        "The instant some microseconds after 1970.",
        &[sig(&[INT8], Type::Timestamptz, "time::timestamptz_from_micros")],
    ),
    function(
        &["timestamp_from_micros"],
        "The timestamp some microseconds after 1970.",
        &[sig(&[INT8], Type::Timestamp, "time::timestamp_from_micros")],
    ),
    function(
        &["local_window_start"],
        "Rounds an instant down to a size past an offset on the local clock, all in microseconds.",
        &[zoned(&[INT8; 3], Type::Int8, "time::local_window_start")],
    ),
    function(
        &["local_add"],
        "Moves an instant on the local clock, both in microseconds.",
        &[zoned(&[INT8; 2], Type::Int8, "time::local_add")],
    ),
];
