//! The webhook source, and the file sink.

use std::io::Write;
use std::net::TcpStream;
use std::{fs, thread};

use serde_json::Value;

use crate::harness::{Deployment, free_port, without_repeats};
use crate::web::{post, send};

const SECRET: &str = "Authorization: Bearer s3cret\r\n";

fn deploy() -> (Deployment, u16) {
    let port = free_port();
    (Deployment::new("webhooks").with("LISTEN", port).with("SECRET", "s3cret"), port)
}

#[test]
fn sources_share_a_port_and_a_table_changes_while_it_runs() {
    let (deployment, port) = deploy();
    let process = deployment.start();
    post(port, "limits", r#"{"device": "a", "top": 5}"#);
    post(port, "dev/public/readings", "{\"device\": \"a\", \"temperature\": 1}\r\n\n");
    process.prints(r#""device":"a","temperature":1,"top":5"#);
    post(port, "limits", r#"{"$op": "delete", "device": "a"}"#);
    post(port, "readings", r#"{"device": "a", "temperature": 2}"#);
    process.prints(r#""device":"a","temperature":2,"top":null"#);

    assert_eq!(send(port, "POST /api/data?from=gateway", "", "{\n \"b\": [1]\n}"), Some(200));
    process.prints(r#""b":[1]"#);
    for body in [r#"{"a":{"b":1}}"#, "[1,2]", "7"] {
        let headers = format!("{SECRET}x-site: north\r\n");
        assert_eq!(send(port, "POST /webhook/raw", &headers, body), Some(200));
        process.prints(&format!(r#""site":"north","body":{body}}}"#));
    }
    assert_eq!(process.lines().len(), 6, "{:#?}", process.lines());
}

#[test]
fn what_is_not_taken_gets_its_status_and_a_slow_client_delays_nobody() {
    let (deployment, port) = deploy();
    let process = deployment.start();
    post(port, "readings", "");
    let mut slow = TcpStream::connect(("127.0.0.1", port)).unwrap();
    slow.write_all(b"POST /webhook/readings HTTP/1.1\r\nContent-Length: 5000\r\n\r\n{}").unwrap();

    let (event, long) = (r#"{"temperature": 1}"#, " ".repeat((16 << 20) + 1));
    for (target, headers, body, status) in [
        ("POST /webhook/raw", "", event, 401),
        ("POST /webhook/raw", "Authorization: Bearer other\r\n", event, 401),
        ("POST /webhook/readings", "Origin: https://a.example\r\n", event, 403),
        ("POST /webhook/reading", "", event, 404),
        ("GET /webhook/readings", "", "", 405),
        ("POST /webhook/readings", "", &long, 413),
        ("POST /webhook/readings", "", &format!("{event}\n{{"), 422),
        ("POST /webhook/readings", "", "7", 422),
        ("POST /webhook/raw", SECRET, "not JSON", 422),
    ] {
        assert_eq!(send(port, target, headers, body), Some(status), "{target} {headers}");
    }
    drop(slow);
    post(port, "readings", r#"{"temperature": 2}"#);
    process.prints(r#""temperature":2"#);
    assert_eq!(process.lines().len(), 1, "{:#?}", process.lines());
}

#[test]
fn beyond_loopback_it_does_not_start_without_a_secret() {
    let output = deploy().0.with("LISTEN", "0.0.0.0:1").command().output().unwrap();
    let log = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.code() == Some(2) && log.contains("needs a secret"), "{log}");
}

#[test]
fn every_answered_event_reaches_the_file_after_a_kill() {
    const CLIENTS: i64 = 4;
    const EVENTS: i64 = 60;
    let (deployment, port) = deploy();
    let journal = || fs::read_to_string(deployment.folder.path().join("journal.jsonl")).unwrap();
    let event = |client, number| format!(r#"{{"device":"{client}","temperature":{number}}}"#);
    for round in 0..3 {
        let _process = deployment.start();
        let numbers = round * EVENTS / 3..(round + 1) * EVENTS / 3;
        thread::scope(|scope| {
            for client in 0..CLIENTS {
                let events = numbers.clone().map(move |number| event(client, number));
                scope.spawn(move || events.for_each(|event| post(port, "readings", &event)));
            }
        });
    }
    let process = deployment.start();
    post(port, "readings", &event(CLIENTS, 0));
    process.expect("the last line", || journal().contains(&format!(r#""device":"{CLIENTS}""#)));

    let rows = without_repeats(journal().lines().map(|line| serde_json::from_str(line).unwrap()));
    for client in 0..CLIENTS {
        let own = rows.iter().filter(|row| row["device"].as_str() == Some(&client.to_string()));
        let numbers: Vec<_> = own.map(|row| row["temperature"].clone()).collect();
        assert_eq!(numbers, (0..EVENTS).map(Value::from).collect::<Vec<_>>());
    }
}
