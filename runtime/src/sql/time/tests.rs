use super::*;
use crate::Context;
use crate::sql::testing::{json, printed, shown, text};
use crate::value::temporal::{DAY, HOUR, MINUTE};
use crate::value::{Unit, zone_named};

fn context(zone: &str) -> Context {
    Context::new(zone_named(zone).unwrap())
}

fn at(text: &str) -> Timestamptz {
    Timestamptz::parse(text.as_bytes(), &TimeZone::UTC).unwrap()
}

fn interval(text: &str) -> Interval {
    text.parse().unwrap()
}

#[test]
fn input_is_text_or_a_count() {
    let cx = &context("Asia/Tokyo");
    for input in [
        "1775217900",
        "1775217900000.0",
        r#""1775217900000""#,
        r#""2026-04-03 21:05""#,
        r#""2026-04-03T12:05:00Z""#,
    ] {
        let value = json(input, cx);
        assert_eq!(json_to_timestamptz(value, cx), Ok(at("2026-04-03 12:05")), "{input}");
        assert_eq!(shown(json_to_timestamp(value, cx)), "2026-04-03 21:05:00", "{input}");
    }
    for input in ["20546", "20260403", "1775217900", r#""3 Apr 2026""#] {
        assert_eq!(shown(json_to_date(json(input, cx), cx)), "2026-04-03", "{input}");
    }
    assert!(json_to_timestamptz(json("true", cx), cx).is_err());
}

#[test]
fn days_follow_the_clocks_and_hours_elapse() {
    let (cx, start) = (&context("Europe/Berlin"), at("2026-03-28 11:00"));
    assert_eq!(add(start, interval("1 day"), cx), Ok(at("2026-03-29 10:00")));
    assert_eq!(add(start, interval("24 hours"), cx), Ok(at("2026-03-29 11:00")));
    assert_eq!(
        subtract(at("2024-03-31 12:00"), interval("1 month"), cx),
        Ok(at("2024-02-29 13:00"))
    );
    assert_eq!(shown(between(start, at("2026-03-30 12:30"))), "-2 days -01:30:00");
    assert!(add(start, interval("100000000 years"), cx).is_err());
    let in_berlin = |local: &str| instant_in(text("Europe/Berlin"), local.parse().unwrap());
    assert_eq!(in_berlin("2026-03-29 02:30"), Ok(at("2026-03-29 01:30")));
    assert_eq!(in_berlin("2026-10-25 02:30"), Ok(at("2026-10-25 01:30")));
}

#[test]
fn scaling_an_interval_spills_into_smaller_parts() {
    assert_eq!(shown(divide(interval("1 month"), 3.0)), "10 days");
    assert_eq!(shown(divide(interval("5 mons -1 day"), 2.0)), "2 mons 15 days -12:00:00");
    assert_eq!(divide(interval("1 day"), 0.0), Ok(None));
    assert_eq!(shown(multiply(interval("1 day 1 hour"), 1.5)), "1 day 13:30:00");
    assert!(multiply(interval("1 day"), f64::NAN).is_err());
}

#[test]
fn local_windows_tile_time_across_changes_of_the_clocks() {
    for zone in ["Europe/Berlin", "America/Santiago", "America/Havana", "Asia/Kathmandu"] {
        let cx = &context(zone);
        for size in [15 * MINUTE, HOUR, 6 * HOUR, DAY, 7 * DAY] {
            let mut start = local_window_start(at("2026-03-01").0, size, 0, cx);
            while start < at("2026-11-08").0 {
                let end = local_add(start, size, cx);
                assert!(start < end);
                assert_eq!(local_window_start(end - 1, size, 0, cx), start, "{zone} {size}");
                assert_eq!(local_window_start(end, size, 0, cx), end, "{zone} {size}");
                start = end;
            }
        }
    }
    let shift = local_window_start(at("2026-03-29 03:00").0, DAY, 6 * HOUR, &context("CET"));
    assert_eq!(shift, at("2026-03-28 05:00").0);
}

#[test]
fn fields_are_local() {
    let (cx, instant) = (&context("+05:30"), at("2026-12-31 20:00:09.25"));
    let each = |units: &str, field: &dyn Fn(Unit) -> String| {
        units.split(' ').map(|unit| field(Unit::parse(unit).unwrap())).collect::<Vec<_>>().join(" ")
    };
    let units = "year isoyear century quarter week doy dow hour second ms epoch timezone_minute";
    assert_eq!(
        each(units, &|unit| shown(extract(unit, instant, cx))),
        "2027 2026 21 1 53 1 5 1 9.250000 9250.000 1798747209.250000 30"
    );
    assert_eq!(
        each("month week dw second ms", &|unit| shown(datename(unit, instant, cx))),
        "January 1 Friday 9 250"
    );
    assert_eq!(datepart(Unit::Week, at("2027-01-03"), cx), Ok(2));
    assert_eq!(
        each("year month hour epoch", &|unit| shown(date_part(unit, interval("13 mons 2h"), cx))),
        "1 1 2 34156800"
    );
    assert_eq!(date_trunc(Unit::Hour, instant, cx), Ok(at("2026-12-31 19:30")));
    assert_eq!(date_trunc(Unit::Week, instant, cx), Ok(at("2026-12-27 18:30")));
    assert_eq!(date_trunc(Unit::Century, instant, cx), Ok(at("2000-12-31 18:30")));
    assert_eq!(shown(last_day(instant, cx)), "2027-01-31");
}

#[test]
fn differences_count_boundaries_or_whole_units() {
    let (cx, start, end) = (&context("UTC"), at("2026-01-31 23:59:59"), at("2026-03-01"));
    let units = [Unit::Year, Unit::Month, Unit::Week, Unit::Day];
    assert_eq!(units.map(|unit| datediff(unit, start, end, cx).unwrap()), [0, 2, 5, 29]);
    assert_eq!(units.map(|unit| units_between(start, end, unit, cx).unwrap()), [0, -1, -4, -28]);
    assert_eq!(dateadd(Unit::Quarter, 1.9, start, cx), Ok(at("2026-04-30 23:59:59")));
    assert_eq!(date_bin(interval("7 hours"), start, end), Ok(at("2026-01-31 17:00")));
}

#[test]
fn patterns_write_and_read() {
    let (cx, instant) = (&context("America/New_York"), at("2026-04-03 18:05:09.012"));
    let postgres = |pattern| printed(to_char(instant, text(pattern), cx));
    assert_eq!(postgres(r#"YYYY-MM-DD"T"HH24:MI:SS.MS TZH:TZM"#), "2026-04-03T14:05:09.012 -04:00");
    assert_eq!(postgres("Dy, FMDD Month HH12 am TZ é"), "Fri, 3 April     02 pm EDT é");
    assert_eq!(printed(interval_to_char(interval("-30h5m"), text("HH24 MI"), cx)), "-30 -05");
    let java = |pattern| printed(format_time(instant, text(pattern), cx));
    assert_eq!(java("yyyy-MM-dd'T'HH:mm:ss.SSSXXX"), "2026-04-03T14:05:09.012-04:00");
    assert_eq!(java(r"EEEE d MMM \a\t h a, ssSSS"), "Friday 3 Apr at 2 PM, 09.012");
    for pattern in
        ["YYYY-MM-DD HH24:MI:SS.US TZH:TZM", "Day DD Month YY HH:MI:SS.MS PM", "YYYYDDDHH24MISSMS"]
    {
        assert_eq!(
            to_timestamp(text(&postgres(pattern)), text(pattern), cx),
            Ok(instant),
            "{pattern}"
        );
    }
    assert!(to_date(text("31/02/2026"), text("DD/MM/YYYY")).is_err());
    assert!(to_date(text("soon"), text("DD/MM/YYYY")).is_err());
}
