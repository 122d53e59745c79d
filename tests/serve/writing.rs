//! Changing tables.

use serde_json::json;
use tempfile::tempdir;

use crate::running::{PLANT, Running, TABLES, reading};

#[test]
fn a_new_threshold_affects_the_next_event_and_survives_a_kill() {
    let folder = tempdir().unwrap();
    let mut plant = Running::start(&PLANT, folder.path());
    plant.send(&reading("boiler", 90.0, 1.0));
    assert_eq!(plant.request("PUT", "/tables/limits", r#"{"device":"boiler","high":80}"#).0, 200);
    plant.send(&reading("boiler", 91.0, 2.0));
    let raised = plant.next_result();
    assert_eq!((&raised["temperature"], &raised["high"]), (&json!(91), &json!(80)));
    assert_eq!(plant.request("PUT", "/tables/limits", r#"{"device":"kiln","high":80}"#).0, 200);
    drop(plant);

    let mut plant = Running::start(&PLANT, folder.path());
    assert_eq!(plant.column("/views/highs", "high"), json!([80, 80]));
    plant.send(&reading("kiln", 81.0, 3.0));
    let raised = plant.next_result();
    assert_eq!((&raised["device"], &raised["high"]), (&json!("kiln"), &json!(80)));
    assert_eq!(plant.request("DELETE", "/tables/limits?device=boiler", "").0, 200);
    drop(plant);

    let plant = Running::start(&PLANT, folder.path());
    assert_eq!(plant.json("/tables/limits"), json!([{"device": "kiln", "high": 80}]));
    assert_eq!(plant.column("/views/highs", "high"), json!([80]));
}

#[test]
fn a_wrong_write_says_why_and_changes_nothing() {
    let folder = tempdir().unwrap();
    let plant = Running::start(&PLANT, folder.path());
    let before = plant.json("/tables/limits");
    let requests = [
        ("PUT", "limits", r#"[{"device":"a","high":1},{"device":"kiln","high":"hot"}]"#),
        ("PUT", "limits", r#"{"device":"kiln","hihg":1}"#),
        ("PUT", "limits", r#"{"device":"kiln"}"#),
        ("PUT", "limits", r#"{"device":"kiln","$op":"remove"}"#),
        ("PUT", "limits", "{\"device\":\"a\",\"high\":1}\n{\"device\":"),
        ("PUT", "limits", ""),
        ("PUT", "limits?device=kiln", r#"{"high":1}"#),
        ("DELETE", "limits", ""),
        ("DELETE", "limits?device=kiln&high=5", ""),
        ("DELETE", "notes?note=a", ""),
        ("PATCH", "limits", "{}"),
        ("PUT", "readings", "{}"),
    ];
    let answers = requests.map(|(method, path, body)| {
        let (status, answer) = plant.request(method, &format!("/tables/{path}"), body);
        format!("> {method} {path} {body:?}\n{status} {answer}\n")
    });
    insta::assert_snapshot!(answers.join("\n"));
    assert_eq!(plant.json("/tables/limits"), before);
}

#[test]
fn a_file_of_only_tables_and_views_keeps_running() {
    let folder = tempdir().unwrap();
    let shop = Running::start(&TABLES, folder.path());
    assert_eq!(shop.json("/views/total"), json!([{"offers": 0}]));
    let rows = "{\"shop\":1,\"amount\":2.5}\r\n{\"shop\":10,\"amount\":20}\r\n";
    assert_eq!(shop.request("POST", "/tables/prices", rows), (200, "stored 2 changes".into()));
    // To the table this is the same key.
    let row = r#"{"shop":1,"amount":2.50,"extra":{"a":[1]}}"#;
    assert_eq!(shop.request("POST", "/tables/prices", row).0, 200);
    assert_eq!(shop.column("/views/offers?shop=1&amount=2.500", "extra"), json!([{"a": [1]}]));
    assert_eq!(shop.column("/views/offers?order=shop", "shop"), json!([1, 10]));
    assert_eq!(shop.request("DELETE", "/tables/prices?amount=20&shop=10", "").0, 200);
    assert_eq!(shop.column("/views/offers", "shop"), json!([1]));
    assert_eq!(shop.json("/views/total"), json!([{"offers": 1}]));
    assert!(shop.terminate().success());
}
