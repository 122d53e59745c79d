//! The HTTP sink.

use serde_json::{Value, json};

use crate::harness::{Deployment, Process, free_port};
use crate::web::{Received, Recorder, post};

const TOKEN: &str = "t0ken";

/// A deployment, its webhook's port, and the port that its sinks call.
fn deploy() -> (Deployment, u16, u16) {
    let (listen, port) = (free_port(), free_port());
    let deployment = Deployment::new("http_sinks").with("TOKEN", TOKEN);
    (deployment.with("LISTEN", listen).with("PORT", port), listen, port)
}

#[track_caller]
fn requests(process: &Process, server: &Recorder, prefix: &str, count: usize) -> Vec<Received> {
    process.expect(prefix, || server.received(prefix).len() >= count);
    server.received(prefix)
}

fn notes(texts: &[&str]) -> String {
    texts.iter().map(|note| format!("{}\n", json!({"kind": "text", "note": note}))).collect()
}

#[test]
fn a_request_is_made_of_the_columns() {
    let (deployment, listen, port) = deploy();
    let (server, process) = (Recorder::start(port, |_, _| (204, None)), deployment.start());
    let url = format!("http://127.0.0.1:{port}/json?a=b");
    post(listen, "events", r#"{"kind": "row", "device": "a/../b c?", "n": 3}"#);
    post(listen, "events", &notes(&["café \"hot\"\n"]));
    post(listen, "events", &json!({"kind": "json", "device": "\"a\"", "note": url}).to_string());

    let row = &requests(&process, &server, "/row", 1)[0];
    assert_eq!(row.path, "/row/a%2F..%2Fb%20c%3F");
    assert_eq!(
        ["Authorization", "X-Count", "Content-Type"].map(|name| row.header(name)),
        [&format!("Bearer {TOKEN}"), "n=3", "application/json"]
    );
    assert_eq!(
        serde_json::from_str::<Value>(&row.body).unwrap(),
        json!({"$id": row.header("Idempotency-Key"), "device": "a/../b c?", "n": 3})
    );
    let text = &requests(&process, &server, "/text", 1)[0];
    assert_eq!(text.body, "café \"hot\"\n");
    assert_eq!(text.header("Content-Type"), "text/plain; charset=utf-8");
    let routed = &requests(&process, &server, "/json?a=b", 1)[0];
    assert_eq!(
        serde_json::from_str::<Value>(&routed.body).unwrap(),
        json!({"key": TOKEN, "text": "\"a\""})
    );
}

#[test]
fn a_row_is_tried_until_it_is_taken_or_refused() {
    let (deployment, listen, port) = deploy();
    let mut answers = [
        (503, None),
        (429, Some("Retry-After: 1")),
        (401, None),
        (307, Some("Location: /elsewhere")),
        (200, None),
        (422, None),
    ]
    .into_iter();
    let server = Recorder::start(port, move |_, _| answers.next().unwrap_or((200, None)));
    let process = deployment.start();
    post(listen, "events", &notes(&["first", "refused"]));
    post(listen, "events", r#"{"kind": "text"}"#);
    post(listen, "events", &notes(&["last"]));

    let all = requests(&process, &server, "/", 7);
    let tried: Vec<_> = all.iter().map(|one| (&*one.path, &*one.body, one.status)).collect();
    let first = [503, 429, 401, 307, 200].map(|status| ("/text", "first", status));
    assert_eq!(tried, [&first[..], &[("/text", "refused", 422), ("/text", "last", 200)]].concat());
    let ids: Vec<_> = all.iter().map(|one| one.header("Idempotency-Key")).collect();
    assert!(ids[..5].iter().all(|id| *id == ids[0]) && ids[5] != ids[0], "{ids:?}");
    process.logs("422 Unprocessable Entity: as chosen");
    process.logs("`note` is null");
}

#[test]
fn rows_outlast_a_dead_server_and_a_kill_and_delay_no_other_sink() {
    let (deployment, listen, port) = deploy();
    let other_port = free_port();
    let (other, process) = (Recorder::start(other_port, |_, _| (200, None)), deployment.start());
    post(listen, "events", &notes(&["1", "2", "3"]));
    let url = format!("http://127.0.0.1:{other_port}/");
    post(listen, "events", &json!({"kind": "json", "note": url}).to_string());
    requests(&process, &other, "/", 1);
    process.logs("the request failed");
    assert!(!process.log().contains(TOKEN));
    drop(process);

    let (server, process) = (Recorder::start(port, |_, _| (200, None)), deployment.start());
    let bodies: Vec<_> =
        requests(&process, &server, "/", 3).into_iter().map(|one| one.body).collect();
    assert_eq!(bodies, ["1", "2", "3"]);
}
