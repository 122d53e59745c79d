//! The MQTT source and sink.

use std::fs;
use std::process::Command;
use std::thread::{self, sleep};
use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::{Deployment, Process, free_port, succeeds, without_repeats};
use crate::mosquitto::{Mosquitto, certify};

const VERSIONS: [&str; 2] = ["3.1.1", "5"];

fn relay(broker: &Mosquitto, out: &Mosquitto, version: &str) -> Deployment {
    let relay = Deployment::new("mqtt_relay").with("VERSION", version).with("TOPIC", "plant/+");
    relay.with("BROKER", broker.url()).with("OUT", out.url())
}

/// Publishes the reading `n`, and gives its row.
#[track_caller]
fn pass(broker: &Mosquitto, out: &Process, topic: &str, n: u32) -> Value {
    broker.publish(topic, &json!({ "n": n }).to_string(), &[]);
    out.prints(&format!("\"n\":{n},"));
    out.rows().into_iter().find(|row| row["n"] == n).unwrap()
}

fn numbers(out: &Process) -> Vec<u64> {
    without_repeats(out.rows()).iter().filter_map(|row| row["n"].as_u64()).collect()
}

#[test]
fn payloads_topics_and_properties_become_columns() {
    for version in VERSIONS {
        let Some(broker) = Mosquitto::start() else { return };
        let (out, relay) = (broker.subscribe("out/#", "%p"), relay(&broker, &broker, version));
        let running = relay.start();
        broker.await_subscription("plant/+", 1);
        broker.publish("plant/a", "21.5", &[]);
        let unit = ["-D", "publish", "user-property", "unit", "bar"];
        broker.publish("plant/b", "{\n\"value\": 2\n}", &unit);
        broker.publish("plant/c", "{not JSON", &[]);
        broker.publish("plant/d", &format!("{{\"route\": \"{}\"}}", "x".repeat(18 << 20)), &[]);
        pass(&broker, &out, "plant/e", 1);
        let brief = |row: &Value| json!([row["device"], row["value"].as_f64(), row["unit"]]);
        let unit = (version == "5").then_some("bar");
        assert_eq!(
            out.rows().iter().map(brief).collect::<Value>(),
            json!([["a", 21.5, null], ["b", 2.0, unit], ["e", null, null]])
        );
        running.logs(r#"{"route": "xxx"#);
    }
}

#[test]
fn a_topic_from_a_column_is_escaped_and_an_impossible_row_holds_up_no_other() {
    let Some(broker) = Mosquitto::start_with(|_| "max_packet_size 3000".into()) else { return };
    let (out, relay) = (broker.subscribe("#", "%t"), relay(&broker, &broker, "5"));
    let running = relay.start();
    broker.await_subscription("plant/+", 1);
    let routes = json!(["out/a b", "out/+/#\u{0}", "", "y".repeat(2000), "$SYS/x", null]);
    let lines =
        routes.as_array().unwrap().iter().map(|route| format!("{}\n", json!({ "route": route })));
    broker.publish_lines("plant/a", &lines.collect::<String>());
    out.prints("out/rest");
    let topics: Vec<_> = out.lines().into_iter().filter(|topic| topic != "plant/a").collect();
    assert_eq!(topics, ["out/a b", "out/%2B/%23%00", "%24SYS/x", "out/rest"]);
    running.logs("the topic is empty");
}

#[test]
fn retained_messages_keep_a_table_and_reach_a_stream_once() {
    for version in VERSIONS {
        let Some(broker) = Mosquitto::start() else { return };
        let (out, relay) = (broker.subscribe("out/#", "%p"), relay(&broker, &broker, version));
        let mut probes = 100..;
        let mut limit_becomes = |limit: Option<f64>| {
            let mut probe = || pass(&broker, &out, "plant/a", probes.next().unwrap());
            out.expect("the limit", || probe()["most"].as_f64() == limit);
        };
        broker.publish("limits/a", "7", &["--retain"]);
        broker.publish("plant/a", r#"{"n": 1}"#, &["--retain"]);
        let mut running = relay.start();
        out.prints("\"n\":1,");
        limit_becomes(Some(7.0));
        running.terminate();

        // The broker queues no QoS 0 message, so this one comes only as retained.
        broker.publish("limits/a", "8", &["--retain", "-q", "0"]);
        let _running = relay.start();
        limit_becomes(Some(8.0));
        broker.publish("limits/a", "", &["--retain"]);
        limit_becomes(None);
        assert_eq!(numbers(&out).iter().filter(|n| **n == 1).count(), 1);
    }
}

#[test]
fn a_changed_topic_keeps_the_backlog_that_still_matches_and_ends_the_old_subscription() {
    for version in VERSIONS {
        let Some(broker) = Mosquitto::start() else { return };
        let (out, relay) = (broker.subscribe("out/#", "%p"), relay(&broker, &broker, version));
        let mut running = relay.start();
        broker.await_subscription("plant/+", 1);
        pass(&broker, &out, "plant/a", 1);
        running.terminate();
        broker.publish("plant/a", r#"{"n": 2}"#, &[]);
        broker.publish("plant/b", r#"{"n": 3}"#, &[]);

        let relay = relay.with("TOPIC", "+/b");
        let _running = relay.start();
        broker.await_subscription("+/b", 1);
        broker.publish("plant/a", r#"{"n": 4}"#, &[]);
        pass(&broker, &out, "plant/b", 5);
        pass(&broker, &out, "yard/b", 6);
        assert_eq!(numbers(&out), [1, 3, 5, 6]);
    }
}

#[test]
fn certificates_and_passwords_are_checked() {
    let port = free_port();
    let Some(broker) = Mosquitto::start_with(|folder| {
        ["broker", "gateway"].into_iter().for_each(|name| certify(folder, name));
        let mut passwords = Command::new("mosquitto_passwd");
        succeeds(passwords.current_dir(folder).args([
            "-b",
            "-c",
            "passwords",
            "gateway",
            "hunter2",
        ]));
        format!(
            "password_file passwords\nlistener {port} 127.0.0.1\ncertfile broker.pem\n\
             keyfile broker.key\ncafile gateway.pem\nrequire_certificate true"
        )
    }) else {
        return;
    };
    let secure = || {
        Deployment::new("mqtt_secure")
            .with("BROKER", format!("mqtts://127.0.0.1:{port}"))
            .with("PASSWORD", "hunter2")
            .with("CA", broker.file("broker.pem"))
            .with("CERTIFICATE", broker.file("gateway.pem"))
            .with("KEY", fs::read_to_string(broker.file("gateway.key")).unwrap())
    };
    secure().with("CA", broker.file("gateway.pem")).start().logs("invalid peer certificate");
    secure().with("BROKER", format!("mqtts://localhost:{port}")).start().logs("not valid for name");
    secure().with("PASSWORD", "hunter3").start().logs("refused the connection");

    let (out, secure) = (broker.subscribe("out", "%p"), secure());
    let _running = secure.start();
    broker.await_subscription("in", 1);
    broker.publish("in", r#"{"n": 1}"#, &[]);
    out.prints("\"n\":1");
    broker.subscribe("+", "retained %r %p").prints("retained 1");
}

#[test]
fn a_subscription_that_could_lose_messages_is_reported() {
    let Some(broker) = Mosquitto::start_with(|_| "max_qos 0".into()) else { return };
    relay(&broker, &broker, "3.1.1").start().logs("only QoS 0");
}

#[test]
fn fifty_crashes_and_restarts_of_both_brokers_lose_and_repeat_nothing() {
    const ROUNDS: u64 = 5;
    const CHUNK: u64 = 300;
    let (Some(mut broker), Some(mut sink)) = (Mosquitto::start(), Mosquitto::start()) else {
        return;
    };
    let (out, mut relay) = (sink.subscribe("out/#", "%p"), relay(&broker, &sink, "5"));
    let mut running = relay.start();
    broker.await_subscription("plant/+", 1);
    let (mut random, mut sent, mut subscriptions) = (fastrand::Rng::with_seed(5), 0, 0);
    for round in 0..ROUNDS {
        relay = relay.with("VERSION", VERSIONS[usize::from(round < 3)]);
        for crash in 0..10 {
            let lines: String = (sent..sent + CHUNK).map(|n| format!("{{\"n\":{n}}}\n")).collect();
            sent += CHUNK;
            // Most crashes come amid messages, and the rest during recovery.
            if crash % 3 > 0 {
                broker.await_subscription("plant/+", subscriptions + 1);
            }
            running = thread::scope(|scope| {
                scope.spawn(|| broker.publish_lines("plant/a", &lines));
                sleep(Duration::from_millis(random.u64(..100)));
                drop(running);
                subscriptions = broker.subscriptions("plant/+");
                relay.start()
            });
        }
        // The sink's broker stays down for a whole round.
        match round {
            1 => sink.stop(),
            2 => sink.resume(),
            _ => {
                broker.stop();
                broker.resume();
                subscriptions = 0;
            }
        }
    }
    running.expect("the last reading", || {
        out.lines().iter().any(|line| line.contains(&format!("\"n\":{},", sent - 1)))
    });
    let found = numbers(&out);
    let wrong = found.iter().zip(0..).position(|(found, n)| *found != n);
    assert_eq!(wrong.map(|at| &found[at.saturating_sub(2)..found.len().min(at + 3)]), None);
    assert_eq!(found.len() as u64, sent);
}
