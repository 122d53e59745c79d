//! What `/metrics` and `/health` say of sources and sinks.

use std::net::TcpListener;
use std::thread;

use serde_json::{Value, json};
use tempfile::tempdir;
use tiny_http::{Response, Server};

use crate::common::free_port;
use crate::running::{LINKED, Running, curl, eventually};

/// The status of `/health`, and the components that it says are failing.
fn health(running: &Running) -> (u16, Value) {
    let (status, body) = curl(running.port, "/health", &[]);
    let body: Value = serde_json::from_str(&body).unwrap();
    assert_eq!(body["ok"], status == 200);
    let failing = body["components"].as_array().unwrap().iter().filter(|part| part["ok"] == false);
    (status, failing.map(|part| part["component"].clone()).collect())
}

fn figures(running: &Running) -> [f64; 3] {
    [
        r#"rulec_source_ok{source="readings"}"#,
        r#"rulec_sink_ok{sink="pager"}"#,
        r#"rulec_sink_backlog_rows{sink="pager"}"#,
    ]
    .map(|name| running.metric(name).expect(name))
}

#[test]
fn a_failing_source_or_sink_shows_until_it_recovers() {
    let (folder, squatter) = (tempdir().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
    let (source, sink) = (squatter.local_addr().unwrap().port(), free_port());
    let running = Running::start_with(&LINKED, folder.path(), |command| {
        command.env("LISTEN", source.to_string()).env("PORT", sink.to_string())
    });
    let post = |event| curl(source, "/webhook/readings", &["--data-raw", event]).0;

    eventually(|| health(&running) == (503, json!(["readings"])));
    assert_eq!(figures(&running), [0.0, 1.0, 0.0]);
    drop(squatter);
    eventually(|| health(&running) == (200, json!([])));

    assert_eq!(post(r#"[{"n": 1}, {"n": 2}, {"n": 3}]"#), 200);
    eventually(|| health(&running) == (503, json!(["pager"])));
    assert_eq!(figures(&running), [1.0, 0.0, 3.0]);
    let pager = Server::http(("127.0.0.1", sink)).unwrap();
    thread::spawn(move || {
        pager.incoming_requests().try_for_each(|request| request.respond(Response::empty(200)))
    });
    eventually(|| figures(&running) == [1.0, 1.0, 0.0]);
    assert_eq!(health(&running), (200, json!([])));

    assert_eq!(post(r#"{"n": "many"}"#), 200);
    eventually(|| health(&running) == (200, json!(["rejects"])));
}
