//! `SET retention`.

use insta::assert_snapshot;

use crate::script::run;

#[test]
fn old_windows_and_idle_keys_are_forgotten() {
    let script = "
        SET retention = '2 hours';
        SET event_time = 'at';
        CREATE SOURCE readings (device VARCHAR, level INT, at TIMESTAMP);
        CREATE MATERIALIZED VIEW hourly AS SELECT window_start, count(*)
          FROM TUMBLE(readings, at, INTERVAL '1 hour') GROUP BY window_start;
        CREATE MATERIALIZED VIEW totals AS SELECT device, sum(level) FROM readings GROUP BY device;
        CREATE MATERIALIZED VIEW latest AS
          SELECT DISTINCT ON (device) device, level FROM readings ORDER BY device, at DESC;
        CREATE MATERIALIZED VIEW devices AS SELECT count(*) FROM totals;
        CREATE MATERIALIZED VIEW everything AS SELECT device, at FROM readings;
        SELECT * FROM hourly ORDER BY window_start;
        SELECT * FROM totals ORDER BY device;
        SELECT * FROM latest ORDER BY device;
        SELECT * FROM devices;
        SELECT * FROM everything ORDER BY at, device;";
    let event = |device, hour| {
        format!(r#"{{"device":"{device}","level":{hour},"at":"2024-01-01 0{hour}:30:00"}}"#) + "\n"
    };
    let mut events = event("idle", 1) + &event("back", 1);
    events.extend((1..=8).map(|hour| event("busy", hour)));
    events += &event("back", 8);
    let outcome = run(0, "--input readings=events.jsonl", script, &events);
    assert_snapshot!(outcome.stdout);
}
