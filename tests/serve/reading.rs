//! Views, alerts, metrics, and who may read them.

use std::fs;
use std::io::Write;
use std::net::TcpStream;
use std::process::Command;

use serde_json::json;
use tempfile::tempdir;

use crate::running::{PAIRS, PLANT, Running, curl, eventually, reading};

#[test]
fn a_view_is_filtered_ordered_and_cut() {
    let folder = tempdir().unwrap();
    let mut plant = Running::start(&PLANT, folder.path());
    let events = [("kiln", 80.0, 1.0), ("boiler", 9.0, 1.5), ("=1+1", 20.5, 2.0), ("7", 9.0, 3.0)];
    plant.send(&events.map(|(device, value, at)| reading(device, value, at)).concat());
    plant.send(&(reading("kiln", 100.0, 0.0) + "{\"ts\":1700000050000}\n"));
    for (query, expected) in [
        ("device=kiln", json!(["kiln"])),
        ("DEVICE=7", json!(["7"])),
        ("device=%3D1%2B1", json!(["=1+1"])),
        ("device=null", json!([null])),
        ("device=kiln&readings=1", json!([])),
        ("peak=9.0&order=device", json!(["7", "boiler"])),
        ("peak.gt=9&peak.le=100&order=-peak", json!(["kiln", "=1+1"])),
        ("peak.ne=9&order=peak", json!(["=1+1", "kiln", null])),
        ("order=-peak,-device&limit=3", json!(["kiln", "=1+1", "boiler"])),
        ("order=seen&seen.lt=2023-11-14T22:14:02Z", json!(["kiln", "boiler"])),
        ("limit=0", json!([])),
    ] {
        assert_eq!(plant.column(&format!("/views/devices?{query}"), "device"), expected, "{query}");
    }
    let csv = "device,readings,peak,seen\n'=1+1,1,20.5,2023-11-14T22:14:02Z";
    assert_eq!(plant.get("/views/devices?peak=20.5&format=csv"), csv);
    assert_eq!(curl(plant.port, "/views/devices?peak=20.5", &["-H", "Accept: text/csv"]).1, csv);
    assert_eq!(plant.get("/views/frosts?format=csv"), "device,temperature");

    for (path, status, message) in [
        ("/views/device", 404, "there is no materialized view `device`; did you mean `devices`?"),
        ("/tables", 404, "there is no table ``; the tables are `limits`, `notes`"),
        ("/views/devices?peek=1", 400, "there is no column `peek`; did you mean `peak`?"),
        ("/views/devices?limit=-1", 400, "`limit` must be a number of rows, and is `-1`"),
        ("/views/devices?format=xml", 400, "`format` must be json or csv, and is `xml`"),
    ] {
        assert_eq!(curl(plant.port, path, &[]), (status, message.to_owned()));
    }
    assert_eq!(plant.request("POST", "/views/devices", "{}").0, 405);
}

#[test]
fn a_lookup_by_any_column_follows_the_changes() {
    let folder = tempdir().unwrap();
    let mut plant = Running::start(&PLANT, folder.path());
    for (second, kiln, at_five) in [(1.0, 5, 2), (2.0, 6, 1), (3.0, 5, 2)] {
        plant.send(&(reading("kiln", kiln.into(), second) + &reading("boiler", 5.0, second)));
        assert_eq!(plant.column("/views/latest?device=kiln", "temperature"), json!([kiln]));
        assert_eq!(plant.json("/views/latest?temperature=5").as_array().unwrap().len(), at_five);
        let path = format!("/views/devices?readings={second}&order=device");
        assert_eq!(plant.column(&path, "device"), json!(["boiler", "kiln"]));
    }
}

#[test]
fn retention_bounds_a_view_over_a_join() {
    let folder = tempdir().unwrap();
    let mut pairs = Running::start(&PAIRS, folder.path());
    pairs.send(&(reading("a", 1.0, 0.0) + &reading("b", 2.0, 50.0)));
    assert_eq!(pairs.column("/views/pairs?order=device", "device"), json!(["a", "b"]));
    pairs.send(&reading("c", 3.0, 90.0));
    assert_eq!(pairs.column("/views/pairs?order=device", "device"), json!(["b", "c"]));
}

#[test]
fn views_and_alerts_come_back_from_the_log_and_from_a_checkpoint() {
    let folder = tempdir().unwrap();
    let mut plant = Running::start(&PLANT, folder.path());
    plant.send(&[reading("kiln", -1.0, 1.0), reading("boiler", 120.0, 2.0)].concat());
    assert_eq!(plant.next_result()["state"], "raised");
    let paths = ["/views/devices", "/views/frosts", "/views/highs", "/tables/limits", "/alerts"];
    let before = paths.map(|path| plant.json(path));
    assert_eq!(before.each_ref().map(|rows| rows.as_array().unwrap().len()), [2, 1, 2, 2, 1]);
    drop(plant);
    for _ in 0..2 {
        let plant = Running::start(&PLANT, folder.path());
        assert_eq!(paths.map(|path| plant.json(path)), before);
        assert!(plant.terminate().success());
    }
}

#[test]
fn a_replay_serves_its_results_and_keeps_nothing() {
    let folder = tempdir().unwrap();
    let frosts = (1..=10_001).map(|number| reading("kiln", -f64::from(number), 1.0));
    let events = frosts.collect::<String>() + "nonsense\n" + &reading("boiler", 101.0, 2.0);
    fs::write(folder.path().join("day.jsonl"), events).unwrap();
    let plant = Running::start_with(&PLANT, folder.path(), |it| it.args(["--input", "day.jsonl"]));
    eventually(|| plant.column("/alerts?alert=overheating", "device") == json!(["boiler"]));
    assert_eq!(plant.column("/views/frosts?limit=1", "temperature"), json!([-10_001]));
    assert_eq!(plant.column("/views/frosts?temperature.gt=-3", "temperature"), json!([-2]));
    for (name, value) in [
        (r#"rulec_events_total{input="readings"}"#, 10_002.0),
        (r#"rulec_rows_total{output="overheating"}"#, 1.0),
        (r#"rulec_rejects_total{reason="malformed"}"#, 1.0),
        (r#"rulec_view_rows{view="frosts"}"#, 10_000.0),
        ("rulec_alerts_active", 1.0),
        ("rulec_state_bytes", 0.0),
    ] {
        assert_eq!(plant.metric(name), Some(value), "{name}");
    }
    assert!(plant.metric(r#"rulec_watermark_lag_seconds{input="readings"}"#) > Some(1e7));
    assert_eq!(plant.request("PUT", "/tables/limits", r#"{"device":"a","high":1}"#).0, 409);
    assert!(plant.terminate().success());
    assert!(!folder.path().join("plant.state").exists());
}

#[test]
fn clients_that_never_read_or_finish_stall_nothing() {
    let folder = tempdir().unwrap();
    let mut plant = Running::start(&PLANT, folder.path());
    let name = "x".repeat(2000);
    plant.send(&(0..5000).map(|n| reading(&format!("{name}{n}"), 1.0, 1.0)).collect::<String>());
    let requests = [
        "GET /views/devices HTTP/1.1\r\nHost: localhost\r\n\r\n",
        "PUT /tables/limits HTTP/1.1\r\nHost: localhost\r\nContent-Length: 5000\r\n\r\n{",
    ];
    let _clients = requests.map(|request| {
        let mut client = TcpStream::connect(("127.0.0.1", plant.port)).unwrap();
        client.write_all(request.as_bytes()).unwrap();
        client
    });
    plant.send(&reading("boiler", 101.0, 2.0));
    assert_eq!(plant.next_result()["state"], "raised");
    assert_eq!(plant.json("/health")["ok"], true);
    assert!(plant.metric("rulec_state_bytes") > Some(1e6));
    assert!(plant.close_input().success());
}

#[test]
fn other_machines_need_a_token_and_other_sites_get_nothing() {
    let folder = tempdir().unwrap();
    let mut exposed = Command::new(&*PLANT);
    exposed.current_dir(&folder).env_remove("RULEC_TOKEN").args(["--serve", "0.0.0.0:0"]);
    let refusal = exposed.output().unwrap();
    assert_eq!(refusal.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&refusal.stderr).contains("RULEC_TOKEN"));

    let plant = Running::start(&PLANT, folder.path());
    let write = ["-H", "Origin: http://other.example", "-d", r#"{"device":"a","high":1}"#];
    assert_eq!(curl(plant.port, "/tables/limits", &write).0, 403);
    assert_eq!(curl(plant.port, "/views/devices", &["-H", "Host: other.example"]).0, 403);
    drop(plant);

    let plant = Running::start_with(&PLANT, folder.path(), |it| it.env("RULEC_TOKEN", "s3cret"));
    for path in ["/views/devices", "/tables/limits", "/alerts", "/metrics", "/status", "/plan"] {
        assert_eq!(curl(plant.port, path, &[]).0, 401, "{path}");
        assert_eq!(curl(plant.port, path, &["--oauth2-bearer", "s3cret"]).0, 200, "{path}");
    }
}
