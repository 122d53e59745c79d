//! What a program can give its rules and ask of them: its structs, its functions, tables, views and state.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rulec::{Rejects, ToSql};

use crate::case::{reasons, show};

enum Mode {
    Idle,
}

impl<'a> ToSql<'a, &'a str> for Mode {
    fn to_sql(&'a self) -> Result<Option<&'a str>, String> {
        Ok(Some("idle"))
    }
}

/// Named as the generated struct would be.
struct Readings<'a> {
    pump: String,
    site: Option<&'a str>,
    r#type: Mode,
    amps: f32,
    starts: u64,
    uptime: Duration,
    at: Option<SystemTime>,
}

mod bound {
    use super::Readings;

    rulec::rule!(
        readings: Readings<'_>,
        r#"CREATE SOURCE "Readings" (pump VARCHAR, site VARCHAR, "type" VARCHAR, amps DOUBLE PRECISION,
             starts BIGINT, uptime INTERVAL, at TIMESTAMPTZ, unread INT);
           SELECT pump, site, "type", amps, starts, uptime::VARCHAR AS uptime, at FROM readings"#
    );
}

#[test]
fn a_users_struct_fills_the_columns_that_are_read() {
    let at = UNIX_EPOCH - Duration::from_secs(7);
    let mut reading = Readings {
        pump: "p1".to_owned(),
        site: None,
        r#type: Mode::Idle,
        amps: 2.5,
        starts: 3,
        uptime: Duration::from_secs(90),
        at: Some(at),
    };
    let (mut rule, mut rows) = (bound::Rule::new(), Vec::new());
    let result = rule.push(&reading, |row| {
        rows.push((show(bound::Output { at: None, ..row }), row.at.map(SystemTime::from)));
    });
    assert_eq!(result, Ok(()));
    assert_eq!(rows, [("p1, null, idle, 2.5, 3, 00:01:30, null".to_owned(), Some(at))]);

    (reading.site, reading.starts, reading.at) = (Some("north"), u64::MAX, None);
    let mut rows = Vec::new();
    let rejects = rule.push(&reading, |row| rows.push(show(row))).unwrap_err();
    assert_eq!(rows, ["p1, north, idle, 2.5, null, 00:01:30, null"]);
    assert_eq!(rejects.to_string(), "`starts` cannot be read: out of range");
}

mod calls {
    rulec::rule!(
        "CREATE FUNCTION shout(VARCHAR) RETURNS VARCHAR;
         CREATE FUNCTION hypotenuse(a DOUBLE PRECISION, b DOUBLE PRECISION) RETURNS DOUBLE PRECISION AS 'f64::hypot';
         CREATE FUNCTION parse(text VARCHAR) RETURNS INT AS 'self::number';
         CREATE FUNCTION unit(VARCHAR) RETURNS VARCHAR;
         CREATE FUNCTION answer() RETURNS BIGINT;
         SELECT Shout(k) AS loud, hypotenuse(v, 4) AS side, parse(k) + answer() AS n, unit(k) AS unit FROM s"
    );

    fn shout(text: &str) -> String {
        text.to_uppercase()
    }

    fn number(text: &str) -> Result<i32, std::num::ParseIntError> {
        text.parse()
    }

    fn unit(text: &str) -> Option<&str> {
        text.split_once(' ').map(|(_, unit)| unit)
    }

    fn answer() -> u8 {
        42
    }

    #[test]
    fn rules_call_the_programs_functions() {
        steps!(Rule::new(),
            push_json {"k": "8", "v": 3} => ["8, 5.0, 50, null"];
            push_json {"k": "8 bar"} => ["8 BAR, null, null, bar", "!expression"];
            push_json {} => ["null, null, null, null"];
        );
    }
}

mod limits {
    rulec::rule!(
        "CREATE SOURCE readings (site VARCHAR, line INT, v INT);
         CREATE TABLE limits (most INT NOT NULL DEFAULT 5, line INT, site VARCHAR, PRIMARY KEY (site, line));
         CREATE TABLE unkeyed (note VARCHAR);
         CREATE MATERIALIZED VIEW sites AS SELECT site, count(*) AS lines FROM limits GROUP BY site;
         SELECT v FROM readings JOIN limits USING (site, line) WHERE v > most"
    );
}

#[test]
fn tables_take_typed_changes_and_views_follow() -> Result<(), Rejects> {
    let mut rule = limits::Rule::new();
    let limit = |line, most| limits::Limits { site: Some("north"), line: Some(line), most };
    for limit in [limit(1, Some(10)), limit(2, None), limit(3, Some(30)), limit(1, Some(11))] {
        rule.push_limits(limit, |_| {})?;
    }
    rule.delete_limits("north", 3, |_| {})?;
    rule.delete_limits("south", 1, |_| {})?;
    rule.push_unkeyed(limits::Unkeyed { note: Some("hello") }, |_| {})?;
    steps!(rule,
        rows(read_limits) => ["11, 1, north", "5, 2, north"];
        rows(read_sites) => ["north, 2"];
        rows(read_unkeyed) => ["hello"];
        push_json [{"site": "north", "line": 1, "v": 11}, {"site": "north", "line": 2, "v": 6}] => ["6"];
        finish() => [];
        rows(read_sites) => ["north, 2"];
        push_json {"site": "north", "line": 2, "v": 6} => ["!late"];
    );
    Ok(())
}

#[test]
fn each_missed_key_is_told_once_and_all_are_counted() -> Result<(), Rejects> {
    let mut rule = limits::Rule::new();
    let reading = limits::Readings { site: Some("east"), line: Some(1), v: Some(0) };
    rule.push(reading, |_| {})?;
    let named = "`limits` has no row for `east, 1`, so its events are left out of the join";
    assert_eq!(rule.take_notices(), [named, "1 event found no row in `limits`"]);
    assert_eq!(rule.take_notices(), [""; 0]);
    rule.push(reading, |_| {})?;
    assert_eq!(rule.take_notices(), ["2 events found no row in `limits`"]);
    Ok(())
}

#[test]
fn damaged_state_is_refused() {
    let mut rule = limits::Rule::new();
    assert_eq!(reasons(rule.start(|_| {})).count(), 0);
    let saved = rule.save();
    let error = |bytes: &[u8]| limits::Rule::restore(bytes).err().map(|error| error.to_string());
    assert_eq!(error(b"{}").unwrap(), "what was to be restored is not saved state of rulec");
    for place in 0..saved.len() {
        let mut flipped = saved.clone();
        flipped[place] ^= 1;
        assert!(error(&flipped).is_some() && error(&saved[..place]).is_some(), "at {place}");
    }
    assert_eq!(error(&saved), None);
}

case! { a_view_forgets_what_is_idle_and_not_what_is_steady:
    "SET epoch_unit = 's'; SET event_time = 't'; SET lateness = '0s'; SET retention = '80 seconds';
     CREATE SOURCE s (t TIMESTAMPTZ, k VARCHAR, v INT);
     CREATE MATERIALIZED VIEW peaks AS SELECT k, max(v) AS v FROM s GROUP BY k;
     CREATE MATERIALIZED VIEW lows AS SELECT k, v FROM s WHERE v < 5;
     SELECT * FROM peaks"
    push_json [{"t": 1, "k": "idle", "v": 1}, {"t": 1, "k": "steady", "v": 9}] => [];
    push_json [{"t": 60, "k": "steady", "v": 2}, {"t": 120, "k": "steady", "v": 3}] => [];
    rows(read_peaks) => ["steady, 9"];
    rows(read_lows) => ["steady, 2", "steady, 3"];
    finish() => ["steady, 9"];
}
