use rulec_compiler::{Options, compile};

use super::*;

/// The declaration for a file, which must compile with a rule that reads all of it.
fn infer(name: &str, text: &str) -> Result<String> {
    let folder = tempfile::tempdir().unwrap();
    let infer = Infer { file: folder.path().join(name), name: None };
    fs_err::write(&infer.file, text).unwrap();
    let (sample, status) = Sample::read(&infer.file, Host::process());
    assert_eq!(status, Status::Done);
    let sql = infer.declaration(&sample)?;
    let rules = format!("{sql}SELECT *, System.Timestamp() AS happened FROM {}", infer.name());
    let errors = compile("rules.sql", &rules, &Options::default()).err();
    assert!(errors.is_none(), "{sql}{errors:?}");
    Ok(sql)
}

#[test]
fn nested_json() {
    insta::assert_snapshot!(infer("Fleet 3.jsonl", include_str!("samples/fleet.jsonl")).unwrap());
}

#[test]
fn a_spreadsheet() {
    insta::assert_snapshot!(infer("2026.csv", include_str!("samples/boiler.csv")).unwrap());
}

#[test]
fn the_event_time_is_the_field_that_advances_in_every_event() {
    for (events, expected) in [
        (
            "installed,seen\n2020-01-01 10:00,2026-03-02 08:00\n2020-01-01 10:00,2026-03-02 08:01",
            "seen",
        ),
        ("day,sent_at\n2026-03-02,1772438400\n2026-03-03,1772524800", "sent_at"),
        ("received,timestamp\n2026-03-02 08:01,2026-03-02 08:00", "timestamp"),
        ("time,it's\n,2026-03-02 08:00\n2026-03-02 08:01,2026-03-02 08:01", "it_s"),
        ("{\"it's\":\"2026-03-02\"}", "it''s"),
        ("{\"ts\":\"1772438400123\"}", "ts"),
    ] {
        let sql = infer("s", events).unwrap();
        assert!(sql.contains(&format!("SET event_time = '{expected}';")), "{sql}");
    }
    assert!(!infer("s", "bytes,time\n1772438400,12").unwrap().contains("event_time"));
}

#[test]
fn day_and_month_are_never_guessed() {
    let declared =
        |dates: &str| infer("s.csv", &format!("n,day\n1,03/04/2026\n2,{dates}")).unwrap();
    assert!(declared("25/04/2026").contains("SET datestyle = 'DMY';"));
    assert!(declared("04/25/2026").contains("SET datestyle = 'MDY';"));
    let ambiguous = declared("04/04/2026");
    assert!(ambiguous.contains("day VARCHAR") && ambiguous.contains("add SET datestyle"));
}

#[test]
fn any_name_or_text_stays_text() {
    let names = [
        "",
        "a\nb",
        "a\"b",
        "a",
        "A",
        "select",
        "null",
        "watermark",
        "primary",
        "like",
        "a.b",
        "1",
        "current_date",
        "interval",
        "[x]",
        "-- ",
        "größe",
        "*",
        "true",
        "default",
        "key",
        "date",
    ];
    let object = |value: serde_json::Value| -> serde_json::Value {
        names.iter().map(|name| (*name, value.clone())).collect()
    };
    let printable = names[2..].iter().map(|name| (*name, 1)).collect();
    for value in ["x\n); DROP\r\u{1b}".into(), object(1.into()), printable] {
        let sql = infer("s.json", &object(value).to_string()).unwrap();
        assert!(!sql.contains(['\r', '\u{1b}']) && sql.contains("are left out"), "{sql}");
    }
}

#[test]
fn what_is_too_deep_or_too_wide_is_json() {
    let deep = format!("{}1{}", "{\"a\":".repeat(100), "}".repeat(100));
    assert!(infer("s.json", &deep).unwrap().contains("a JSONB"));
    let wide: String = (0..1100).map(|key| format!("{{\"map\":{{\"k{key}\":1}}}}\n")).collect();
    assert!(infer("s.json", &wide).unwrap().contains("map JSONB"));
}

#[test]
fn a_sample_needs_events() {
    for text in ["", "{}", "a,b\n"] {
        assert!(infer("s", text).unwrap_err().message.contains("has no event with a field"));
    }
}
