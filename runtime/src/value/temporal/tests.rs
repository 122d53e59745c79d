use jiff::tz::TimeZone;

use super::*;
use crate::Context;
use crate::sql::testing::{printed, shown};
use crate::value::Number;

fn written(write: impl FnOnce(&mut Vec<u8>)) -> String {
    let mut out = Vec::new();
    write(&mut out);
    String::from_utf8(out).unwrap()
}

fn read(text: &str, cx: &Context) -> String {
    Timestamptz::parse_in(text.as_bytes(), cx)
        .map_or_else(|fault| fault.to_string(), |instant| written(|out| instant.write_iso(out)))
}

#[test]
fn dates_are_read_as_people_write_them() {
    let cx = Context::new(zone_named("europe/berlin").unwrap());
    for text in [
        "2026-04-03T12:05:00Z",
        "2026-04-03t12:05:00.0000009z",
        "2026-04-03 14:05:00",
        "2026-04-03 17:35:00+05:30",
        "2026-04-03 12:05+00",
        " 2026/4/3 14:05 ",
        "20260403T1205Z",
        "3 Apr 2026 14:05",
        "April 3, 2026 2:05 PM",
        "Friday, April 3rd, 2026 at 2:05pm",
        "Fri, 03 Apr 2026 04:05:00 -0800",
        "Fri, 3 Apr 2026 08:05:00 EDT",
        "03.04.2026 14:05",
        "2026-04-03 12:05:00 UTC",
        "03/Apr/2026:12:05:00 +0000",
        "2026-04-03 21:05 Asia/Tokyo",
        "2026-04-03 14:05:00 +0200 CEST",
        "2026-04-03T14:05:00+02:00[Europe/Paris]",
        "Fri Apr 03 2026 15:05:00 GMT+0300 (Eastern European Summer Time)",
    ] {
        assert_eq!(read(text, &cx), "2026-04-03T12:05:00Z", "{text}");
    }
    assert_eq!(read("2026-04-03", &cx), "2026-04-02T22:00:00Z");
    assert_eq!(read("2026-01-03 12:05 AM", &cx), "2026-01-02T23:05:00Z");
    assert_eq!(read("2016-12-31T23:59:60.25Z", &cx), "2017-01-01T00:00:00.250Z");
    assert_eq!(shown("8:05 pm".parse::<Time>()), "20:05:00");
    assert_eq!(
        shown("2026-04-03 8:05:01.0001+02".parse::<Timestamp>()),
        "2026-04-03 08:05:01.000100"
    );
}

#[test]
fn what_is_not_a_date_is_refused() {
    for text in [
        "",
        "soon",
        "2026",
        "2026-02-29",
        "2026-13-01",
        "2026-04-03 25:00",
        "2026-04-03 12:60:00",
        "2026-04-031",
        "2026-04-03 12",
        "2026-04-03-12",
        "2026-04-03 13:05 PM",
        "2026-04-03 12:5",
        "2026-04-03T12:05:00Zebra",
        "2026-04-03 12:05 Mars/Olympus",
        "2026-04-03 12:05+25",
    ] {
        assert!(Timestamptz::parse(text.as_bytes(), &TimeZone::UTC).is_err(), "{text}");
    }
}

#[test]
fn day_and_month_are_never_guessed() {
    for text in ["03/04/2026", "25/04/2026 8:05", "3/4/26", "03-04-2026"] {
        assert!(
            read(text, &Context::default()).contains("SET datestyle = 'DMY' or 'MDY'"),
            "{text}"
        );
    }
    let in_order = |order| read("03/04/2026", &Context::default().with_date_order(Some(order)));
    assert_eq!(in_order(DateOrder::DayFirst), "2026-04-03T00:00:00Z");
    assert_eq!(in_order(DateOrder::MonthFirst), "2026-03-04T00:00:00Z");
}

#[test]
fn intervals_are_read_in_every_notation() {
    for (text, expected) in [
        ("5 MINUTE", "00:05:00"),
        ("7 m", "00:07:00"),
        ("90", "00:01:30"),
        ("-1h30m", "-01:30:00"),
        ("500ms", "00:00:00.5"),
        ("1500ns", "00:00:00.000002"),
        ("2.5 days", "2 days 12:00:00"),
        ("1.5 mons", "1 mon 15 days"),
        ("1.5y", "1 year 6 mons"),
        ("2 weeks ago", "-14 days"),
        ("3 4:05:06.25", "3 days 04:05:06.25"),
        ("-0:30", "-00:30:00"),
        ("1:02.5", "00:01:02.5"),
        ("- 2 days 3 hours", "-2 days +03:00:00"),
        ("0.0000025 s", "00:00:00.000002"),
        ("P2Y1M1DT30H0.5S", "2 years 1 mon 1 day 30:00:00.5"),
        ("-PT5M", "-00:05:00"),
        ("3000000000 days", "out of range"),
        ("999999999999999999 hours", "out of range"),
    ] {
        assert_eq!(shown(text.parse::<Interval>()), expected, "{text}");
    }
    for text in ["", "minutes", "5 parsecs", "5 mm", "1 2", "1:75", "P", "P5H", "1 epoch", "1.2.3"]
    {
        assert!(text.parse::<Interval>().is_err(), "{text}");
    }
}

#[test]
fn what_is_written_reads_back() {
    let (mut rng, zone) = (fastrand::Rng::with_seed(1), zone_named("America/St_Johns").unwrap());
    for _ in 0..2000 {
        let instant = Timestamptz(rng.i64(USUAL_YEARS.start + DAY..USUAL_YEARS.end - 2 * DAY));
        let iso = written(|out| instant.write_iso(out));
        assert_eq!(iso.parse::<jiff::Timestamp>().unwrap().as_microsecond(), instant.0);
        for text in [iso, written(|out| instant.write_text(out, &zone))] {
            assert_eq!(Timestamptz::parse(text.as_bytes(), &zone), Ok(instant), "{text}");
        }
        let mut part = |bits: u32| (rng.i64(..) >> (64 - bits)) * rng.i64(0..2);
        let interval =
            Interval { months: part(32) as i32, days: part(32) as i32, micros: part(64) };
        assert_eq!(printed(interval).parse(), Ok(interval));
        assert_eq!(written(|out| interval.write_iso(out)).parse(), Ok(interval));
    }
}

#[test]
fn the_extremes_print() {
    assert_eq!(printed(Timestamptz(i64::MAX)), "294247-01-10 04:00:54.775807+00:00");
    assert_eq!(printed(Timestamp(i64::MIN)), "290309-12-21 19:59:05.224192 BC");
    assert_eq!(written(|out| Date(i32::MIN).write_iso(out)), "-5877641-06-23");
}

#[test]
fn mangled_text_never_panics() {
    let mut rng = fastrand::Rng::with_seed(2);
    let pieces = [
        "2026-04-03",
        "T",
        " ",
        "12:05",
        ":",
        ".",
        "-",
        "+",
        "999999999999999999",
        "1",
        "Apr",
        "h",
        "P",
        "é",
        "/",
        "millennia",
    ];
    for _ in 0..20_000 {
        let text: String = (0..rng.u8(..7)).map(|_| rng.choice(pieces).unwrap()).collect();
        let instant = Timestamptz::parse(text.as_bytes(), &TimeZone::UTC);
        assert_eq!(instant.is_ok(), text.parse::<Date>().is_ok(), "{text}");
        let _ = (text.parse::<Time>(), text.parse::<Interval>());
    }
}

#[test]
fn a_count_of_this_century_shows_its_unit() {
    for count in
        [1_775_000_000, 1_775_000_000_000, 1_775_000_000_000_000, 1_775_000_000_000_000_000]
    {
        for number in [Number::Int(count), Number::Float(count as f64)] {
            assert_eq!(EpochUnit::guess(number).to_micros(number), Ok(1_775_000_000 * SECOND));
            assert_eq!(EpochUnit::by_magnitude(number), EpochUnit::guess(number));
        }
    }
    assert_eq!(EpochUnit::guess(Number::Int(5000)), EpochUnit::Millis);
    assert_eq!(EpochUnit::by_magnitude(Number::Int(5000)), EpochUnit::Seconds);
    for number in [Number::Int(i64::MIN), Number::Float(f64::NAN), Number::Float(3e11)] {
        assert!(EpochUnit::Seconds.to_micros(number).is_err());
    }
}

#[test]
fn units_and_zones_have_names() {
    assert_eq!(
        ["MM", "mi", "Hours", "x"].map(Unit::parse),
        [Some(Unit::Month), Some(Unit::Minute), Some(Unit::Hour), None]
    );
    assert_eq!(Timestamptz(0).offset_in(&zone_named("-03:30").unwrap()), -210 * MINUTE);
    assert!(zone_named("utc").is_some() && zone_named("Zulu").is_some());
    assert!(zone_named("Etc/Unknown").is_none() && zone_named("").is_none());
}
