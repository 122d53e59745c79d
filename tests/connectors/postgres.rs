//! The Postgres sink.

use std::fs;
use std::os::unix::fs::{MetadataExt, chown};
use std::path::Path;
use std::process::Command;

use serde_json::json;
use server::Postgres;

use crate::harness::{Deployment, Process, free_port, succeeds};
use crate::web::post;

#[path = "../servers/postgres.rs"]
mod server;

const TABLES: &str = r#"
    CREATE TABLE "his""tory" (
        place SERIAL, rulec_id TEXT UNIQUE, n SMALLINT CHECK (n >= 0), "Odd "" name" TEXT,
        at TIMESTAMPTZ, extra JSONB, tags TEXT[], x INT
    );
    CREATE TABLE slots (slot INT PRIMARY KEY, note TEXT);"#;
const HISTORY: &str = r#"SELECT string_agg(n::text, ' ' ORDER BY place) FROM "his""tory""#;

fn deploy(server: &Postgres) -> (Deployment, u16) {
    let listen = free_port();
    let deployment = Deployment::new("postgres_sinks").with("SSL_MODE", "disable").with("ROOT", "");
    (deployment.with("LISTEN", listen).with("PORT", server.port), listen)
}

fn numbered(numbers: impl IntoIterator<Item = i32>) -> String {
    numbers.into_iter().map(|n| format!("{{\"n\": {n}}}\n")).collect()
}

#[track_caller]
fn comes_to_hold(process: &Process, server: &Postgres, query: &str, rows: &str) {
    process.expect(rows, || server.run(query).trim_end() == rows);
}

#[test]
fn values_keep_their_meaning_and_only_a_bad_row_is_refused() {
    let Some(server) = Postgres::start() else { return };
    server.run(TABLES);
    let (deployment, listen) = deploy(&server);
    let process = deployment.start();
    let event = json!({
        "n": 1, "Odd \" name": "'); DROP TABLE slots; --\\", "at": "2026-03-02T09:00:00.5+01:00",
        "extra": "text", "tags": ["a,\"b\\", null], "x": 12.0,
    });
    post(listen, "events", &event.to_string());
    let query = r#"SELECT "Odd "" name", at, extra, tags[1], tags[2], x FROM "his""tory""#;
    let row = r#"'); DROP TABLE slots; --\|2026-03-02 08:00:00.5+00|"text"|a,"b\|NULL|12"#;
    comes_to_hold(&process, &server, query, row);

    post(listen, "events", &numbered([2, 3, -4, 5, 70_000, -6, 7]));
    comes_to_hold(&process, &server, HISTORY, "1 2 3 5 7");
    process.logs("violates check constraint");
    process.logs("out of range for type smallint");
}

#[test]
fn a_table_follows_upserts_and_deletes_in_order() {
    let Some(server) = Postgres::start() else { return };
    server.run(TABLES);
    let (deployment, listen) = deploy(&server);
    let process = deployment.start();
    let set = |id, slot, note| format!("{}\n", json!({"id": id, "slot": slot, "note": note}));
    let mut changes: String = (0..3000).map(|step| set(step % 3, step % 3, step)).collect();
    changes += &(set(1, 10, 1) + r#"{"$op": "delete", "id": 2}"#);
    post(listen, "devices", &changes);
    comes_to_hold(&process, &server, "SELECT * FROM slots ORDER BY slot", "0|2997\n10|1");
}

#[test]
fn nothing_is_lost_or_repeated_across_a_missing_table_a_restart_and_kills() {
    let Some(server) = Postgres::start() else { return };
    let (deployment, listen) = deploy(&server);
    let process = deployment.start();
    post(listen, "events", &numbered(0..10));
    process.logs("does not exist");
    server.run(TABLES);
    comes_to_hold(&process, &server, HISTORY, "0 1 2 3 4 5 6 7 8 9");
    server.stop();
    post(listen, "events", &numbered(10..100));
    server.resume();
    drop(process);
    for hundred in 1..5 {
        let _process = deployment.start();
        post(listen, "events", &numbered(100 * hundred..100 * (hundred + 1)));
    }
    let all: Vec<_> = (0..500).map(|n| n.to_string()).collect();
    comes_to_hold(&deployment.start(), &server, HISTORY, &all.join(" "));
}

#[test]
fn the_certificate_is_verified() {
    let Some(server) = Postgres::start() else { return };
    let data = server.run("SHOW data_directory");
    let data = Path::new(data.trim_end());
    for name in ["server", "other"] {
        let arguments = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN={name} \
             -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE \
             -keyout {name}.key -out {name}.crt"
        );
        succeeds(Command::new("openssl").current_dir(data).args(arguments.split_whitespace()));
    }
    chown(data.join("server.key"), Some(fs::metadata(data).unwrap().uid()), None).unwrap();
    server.run(&format!("{TABLES} ALTER SYSTEM SET ssl = on"));
    server.stop();
    server.resume();

    let (deployment, listen) = deploy(&server);
    let root = |name| data.join(name).display().to_string();
    let deployment = deployment.with("SSL_MODE", "require").with("ROOT", root("other.crt"));
    let process = deployment.start();
    post(listen, "events", &numbered([1]));
    process.logs("invalid peer certificate");
    assert_eq!(server.run(HISTORY), "NULL\n");
    drop(process);
    let deployment = deployment.with("ROOT", root("server.crt"));
    comes_to_hold(&deployment.start(), &server, HISTORY, "1");
}
