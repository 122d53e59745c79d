//! The Kafka source and sink.

use std::collections::BTreeMap;
use std::fs;
use std::thread::sleep;
use std::time::Duration;

use rdkafka::Message;
use rdkafka::message::{Header, Headers, OwnedHeaders};
use rdkafka::producer::BaseRecord;
use rdkafka::types::{RDKafkaApiKey, RDKafkaRespErr};
use rulec_runtime::connect::{self, Settings, Sink};
use rulec_runtime::pipeline::Connector;
use serde_json::{Value, json};

use crate::cluster::{Cluster, Reader};
use crate::harness::{Deployment, Process, eventually, free_port, succeeds, without_repeats};
use crate::mosquitto::{Mosquitto, certify};

fn relay(start: &str) -> (Cluster, Deployment, Reader) {
    let cluster = Cluster::start(2, &["in", "other", "out", "odd"], 3);
    let relay = Deployment::new("kafka_relay").with("BROKERS", cluster.address());
    let out = cluster.reader("out");
    (cluster, relay.with("TOPIC", "in").with("START", start), out)
}

fn put(cluster: &Cluster, topic: &str, partition: i32, payload: Value) {
    cluster.send(BaseRecord::to(topic).partition(partition).payload(&payload.to_string()));
    cluster.flush();
}

/// The numbers relayed, once `last` is among them.
#[track_caller]
fn numbers(running: &Process, out: &mut Reader, last: i64) -> Vec<i64> {
    running.expect("the last number", || out.rows().iter().any(|row| row["n"] == last));
    without_repeats(out.rows()).iter().filter_map(|row| row["n"].as_i64()).collect()
}

#[test]
fn metadata_becomes_columns_and_rows_become_upserts() {
    let (cluster, relay, mut out) = relay("earliest");
    for n in 1..=2 {
        let headers = OwnedHeaders::new().insert(Header { key: "unit", value: Some("bar") });
        let record = BaseRecord::to("in").partition(2).key("pump").timestamp(1_700_000_000_000);
        cluster.send(record.headers(headers).payload(&json!({ "n": n }).to_string()));
    }
    let running = relay.start();
    numbers(&running, &mut out, 2);
    let expected = json!({
        "n": 2, "device": "pump", "part": "2", "place": "1", "sent": "2023-11-14T22:13:20Z",
        "unit": "bar", "padding": null,
    });
    assert_eq!(without_repeats(out.rows())[1], expected);
    let id = out.rows()[0]["$id"].as_str().unwrap().to_owned();
    let header = out.messages()[0].headers().unwrap().get(0);
    assert_eq!((header.key, header.value), ("rulec-id", Some(id.as_bytes())));

    let mut odd = cluster.reader("odd");
    running.expect("an insert and a delete", || odd.messages().len() == 2);
    assert_eq!(odd.rows()[0]["readings"], 1);
    let key = Some(&br#"{"device":"pump"}"#[..]);
    let found: Vec<_> = odd.messages().iter().map(|m| (m.key(), m.payload().is_some())).collect();
    assert_eq!(found, [(key, true), (key, false)]);
}

#[test]
fn a_backlog_is_merged_by_timestamp() {
    const COUNT: i64 = 9000;
    let (cluster, relay, mut out) = relay("earliest");
    // Each partition takes several fetches, and one broker is slower than the other.
    for n in 0..COUNT {
        let payload = format!("{{\"n\":{n}}}{:400}", "");
        let record = BaseRecord::to("in").partition((n % 3) as i32).timestamp(1 + n);
        cluster.send(record.payload(&payload));
    }
    cluster.flush();
    for (partition, broker) in [(0, 1), (1, 2), (2, 1)] {
        cluster.mock.partition_leader("in", partition, Some(broker)).unwrap();
    }
    cluster.mock.broker_round_trip_time(2, Duration::from_millis(50)).unwrap();
    assert!(numbers(&relay.start(), &mut out, COUNT - 1).into_iter().eq(0..COUNT));
}

#[test]
fn latest_is_fixed_at_the_first_start_and_offsets_belong_to_their_topic() {
    let (cluster, relay, mut out) = relay("latest");
    put(&cluster, "in", 1, json!({ "n": 1 }));
    let running = relay.start();
    running.expect("the source to start", || {
        put(&cluster, "in", 0, json!({}));
        !out.messages().is_empty()
    });
    drop(running);
    put(&cluster, "in", 1, json!({ "n": 2 }));
    assert_eq!(numbers(&relay.start(), &mut out, 2), [2]);

    (3..=5).for_each(|n| put(&cluster, "other", 1, json!({ "n": n })));
    let relay = relay.with("TOPIC", "other").with("START", "earliest");
    assert_eq!(numbers(&relay.start(), &mut out, 5), [2, 3, 4, 5]);
}

#[test]
fn deleted_messages_are_reported_and_the_rest_are_read() {
    let (cluster, relay, mut out) = relay("earliest");
    put(&cluster, "in", 0, json!({ "n": 0 }));
    numbers(&relay.start(), &mut out, 0);
    // The mock keeps 5 MiB of a partition, and this text does not compress.
    let bulk: String = (0..900_000).map(|_| fastrand::alphanumeric()).collect();
    (1..=8).for_each(|n| put(&cluster, "in", 0, json!({ "n": n, "bulk": bulk })));
    let running = relay.start();
    running.logs("partition 0 has no offset 1 and resumes at 4");
    assert_eq!(numbers(&running, &mut out, 8), [0, 4, 5, 6, 7, 8]);
}

#[test]
fn only_a_row_that_is_too_large_is_a_reject() {
    let (cluster, relay, mut out) = relay("earliest");
    let rows = [1, 2_000_000, 1].into_iter().zip(1..);
    cluster.publish(
        "in",
        "a",
        rows.map(|(copies, n)| json!({ "n": n, "copies": copies }).to_string()),
    );
    let running = relay.start();
    assert_eq!(numbers(&running, &mut out, 3), [1, 3]);
    running.logs("too large");
}

#[test]
fn a_sink_that_is_not_allowed_to_write_loses_nothing() {
    let (cluster, relay, mut out) = relay("earliest");
    cluster.publish("in", "a", (1..=3).map(|n| json!({ "n": n }).to_string()));
    let refusal = RDKafkaRespErr::RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED;
    cluster.mock.request_errors(RDKafkaApiKey::Produce, &[refusal; 4]);
    let running = relay.start();
    running.logs("authorization failed");
    running.expect("all three", || without_repeats(out.rows()).len() == 3);
    assert_eq!(numbers(&running, &mut out, 3), [1, 2, 3]);
}

#[test]
fn four_kinds_of_view_are_fed_as_from_a_file() {
    const VIEWS: [&str; 4] = ["means", "breaches", "outliers", "totals"];
    let cluster = Cluster::start(1, &["pump-samples"], 1);
    let views = Deployment::new("kafka_views").with("BROKERS", cluster.address());
    let outputs = |prefix: &str| VIEWS.map(|view| format!("--output={view}={prefix}{view}.jsonl"));
    let read = |name: &str| fs::read_to_string(views.folder.path().join(format!("{name}.jsonl")));
    let sample = |id: usize, pump: &str, pressure: i32| {
        let taken = format!("2026-04-01T08:{id:02}:00Z");
        json!({ "sample_id": id.to_string(), "pump": pump, "pressure": pressure, "taken": taken })
            .to_string()
    };
    let running = Process::start(views.command().args(outputs("")));
    running.expect("the source to start", || {
        cluster.publish("pump-samples", "", [sample(0, "probe", 0)]);
        read("means").is_ok_and(|rows| !rows.is_empty())
    });
    let pressures = [5, 5, 6, 5, 19, 1, 4, 5, 5, 5, 7, 30].into_iter().enumerate();
    let samples: Vec<_> =
        pressures.map(|(id, pressure)| sample(id, ["p1", "p2"][id / 10], pressure)).collect();
    cluster.publish("pump-samples", "", samples.clone());

    fs::write(views.folder.path().join("samples.jsonl"), samples.join("\n")).unwrap();
    let mut replay = views.binary();
    succeeds(replay.args(["--input", "samples=samples.jsonl"]).args(outputs("file-")));
    let rows = |name: &str| -> Vec<Value> {
        let text = read(name).unwrap();
        let mut rows: Vec<Value> =
            text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        rows.retain_mut(|row| {
            row.as_object_mut().unwrap().remove("$id");
            row["pump"] != "probe"
        });
        rows
    };
    for view in VIEWS {
        let expected = rows(&format!("file-{view}"));
        assert!(!expected.is_empty(), "{view}");
        running.expect(view, || rows(view) == expected);
    }
    let breaches: Vec<_> = rows("breaches").iter().map(|row| row["side"].clone()).collect();
    assert_eq!(breaches, ["over", "under", "under", "over"]);
}

/// The mock has no TLS, so mosquitto stands in for the handshake.
#[test]
fn certificates_are_checked() {
    let port = free_port();
    let Some(server) = Mosquitto::start_with(|folder| {
        ["broker", "stranger"].into_iter().for_each(|name| certify(folder, name));
        format!("listener {port} 127.0.0.1\ncertfile broker.pem\nkeyfile broker.key")
    }) else {
        return;
    };
    let options = &[
        ("topic", "t"),
        ("properties.bootstrap.server", "${SERVER}"),
        ("properties.security.protocol", "ssl"),
        ("properties.ssl.ca.location", "${CA}"),
        ("properties.sync.call.timeout", "1s"),
    ];
    let sink = |host: &str, ca: &str| {
        let environment = |name: &str| {
            Some(if name == "CA" { server.file(ca) } else { format!("{host}:{port}") })
        };
        let settings = Settings::new("s", Connector { kind: "kafka", options }, &environment);
        connect::sink(&settings.unwrap()).unwrap()
    };
    let is_distrusted =
        |sink: &mut Box<dyn Sink>| sink.check().unwrap_err().contains("certificate verify failed");
    let mut trusting = sink("127.0.0.1", "broker.pem");
    server.process.expect("Kafka's protocol", || {
        assert!(!is_distrusted(&mut trusting));
        server.process.log().contains("disconnected due to")
    });
    for mut sink in [sink("127.0.0.1", "stranger.pem"), sink("localhost", "broker.pem")] {
        assert!(eventually(|| is_distrusted(&mut sink)));
    }
}

const DEVICES: i64 = 10;
const OUTPUTS: [&str; 3] = ["alerts", "steps", "days"];

/// Each output's rows for each device, once the device's last reading has had its effects.
fn results(
    running: &Process,
    out: &Cluster,
    days: usize,
) -> BTreeMap<(&'static str, String), Vec<Value>> {
    let mut results = BTreeMap::<_, Vec<_>>::new();
    for output in OUTPUTS {
        let mut reader = out.reader(output);
        running.expect(output, || {
            let rows = without_repeats(reader.rows());
            match output {
                "days" => rows.len() == days * DEVICES as usize,
                _ => rows.iter().filter(|row| row["n"] == -1).count() == DEVICES as usize,
            }
        });
        for row in without_repeats(reader.rows()) {
            results.entry((output, row["device"].to_string())).or_default().push(row);
        }
    }
    results
}

#[test]
fn fifty_crashes_and_restarts_of_both_clusters_change_nothing() {
    const HOUR: i64 = 3_600_000;
    const START: i64 = 19_700 * 24 * HOUR;
    let cluster = Cluster::start(2, &["in"], 3);
    let outs = [(); 2].map(|()| Cluster::start(1, &OUTPUTS, 2));
    let [calm, troubled] = outs.each_ref().map(|out| {
        Deployment::new("kafka_state").with("BROKERS", cluster.address()).with("OUT", out.address())
    });
    let mut hours = 0..;
    let mut report = |n: i64, value: &mut dyn FnMut() -> i64| {
        let ts = START + hours.next().unwrap() * HOUR;
        for device in (0..DEVICES).map(|device| device.to_string()) {
            let reading = json!({ "device": device, "n": n, "value": value(), "ts": ts });
            cluster.send(BaseRecord::to("in").key(&*device).payload(&reading.to_string()));
        }
    };
    let mut random = fastrand::Rng::with_seed(5);
    let mut steps = outs[1].reader("steps");
    for crash in 0..50 {
        let running = troubled.start();
        // Most crashes come amid messages, and the rest during recovery or an outage.
        if crash % 3 > 0 && ![5, 6, 13, 14, 15].contains(&(crash % 20)) {
            running.expect("the readings so far", || {
                steps.messages().iter().any(|step| {
                    step.payload_view::<str>()
                        .unwrap()
                        .unwrap()
                        .contains(&format!("\"n\":{},", crash * 24 - 1))
                })
            });
        }
        let life = random.u64(..100);
        for hour in 0..24 {
            report(crash * 24 + hour, &mut || random.i64(0..100));
            sleep(Duration::from_millis(life) / 24);
        }
        match crash % 20 {
            5 => cluster.mock.broker_down(-1).unwrap(),
            6 => cluster.mock.broker_up(-1).unwrap(),
            12 => outs[1].mock.broker_down(1).unwrap(),
            15 => outs[1].mock.broker_up(1).unwrap(),
            _ => {}
        }
        drop(running);
    }
    // These raise each device's alert, and then clear it with a reading that marks the end.
    for (n, value) in [(0, 99), (0, 99), (0, 99), (-1, 0)] {
        report(n, &mut || value);
    }
    cluster.flush();
    let (calm, troubled) = (calm.start(), troubled.start());
    let (expected, found) = (results(&calm, &outs[0], 50), results(&troubled, &outs[1], 50));
    assert_eq!(expected[&("steps", "\"0\"".into())].len(), 50 * 24 + 4);
    for (key, expected) in expected {
        let difference = expected.iter().zip(&found[&key]).find(|(one, other)| one != other);
        assert_eq!((difference, found[&key].len()), (None, expected.len()), "{key:?}");
    }
}
