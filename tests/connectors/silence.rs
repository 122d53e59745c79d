//! Telling a silent device from a crash or an outage.

use std::thread::sleep;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::harness::{Deployment, Process};
use crate::mosquitto::Mosquitto;

fn reading() -> String {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_millis();
    format!("{{\"device\":\"boiler\",\"ts\":{now}}}\n")
}

/// A broker, the rules that watch it, and their process, which has heard the device.
fn watched_mosquitto() -> Option<(Mosquitto, Deployment, Process)> {
    let broker = Mosquitto::start()?;
    let watcher = Deployment::new("mqtt_silence").with("BROKER", broker.url());
    let running = watcher.start();
    broker.await_subscription("readings", 1);
    broker.publish_lines("readings", &reading());
    running.prints("heard");
    Some((broker, watcher, running))
}

/// Outlasts both the silence and the lateness, and gives what the device has kept meanwhile.
fn outage() -> String {
    let later = |_| {
        sleep(Duration::from_millis(500));
        reading()
    };
    (0..16).map(later).collect()
}

/// The backlog is all in windows, and only the silence after it is raised.
#[track_caller]
fn assert_undisturbed(running: &Process) {
    let counted = || running.rows().iter().filter_map(|row| row["readings"].as_u64()).sum::<u64>();
    running.expect("every reading in a window", || counted() == 17);
    running.prints("raised");
    let rows = running.rows();
    let others = rows.iter().filter(|row| row["readings"].is_null());
    let kinds: Vec<_> = others.map(|row| row["state"].as_str().unwrap_or("heard")).collect();
    assert_eq!(kinds, [&["heard"; 17][..], &["raised"]].concat());
}

#[test]
fn a_device_last_heard_before_a_crash_goes_silent() {
    let Some((_broker, watcher, running)) = watched_mosquitto() else { return };
    drop(running);
    watcher.start().prints(r#""device":"boiler","alert":"offline","state":"raised""#);
}

#[test]
fn a_mosquitto_that_is_down_is_not_silence() {
    let Some((mut broker, _watcher, running)) = watched_mosquitto() else { return };
    broker.stop();
    let backlog = outage();
    broker.resume();
    broker.publish_lines("readings", &backlog);
    assert_undisturbed(&running);
}

#[test]
fn a_mosquitto_that_hangs_is_not_silence() {
    let Some((broker, _watcher, running)) = watched_mosquitto() else { return };
    broker.process.signal("STOP");
    let backlog = outage();
    broker.process.signal("CONT");
    broker.publish_lines("readings", &backlog);
    assert_undisturbed(&running);
}

#[cfg(feature = "connectors")]
#[test]
fn a_kafka_that_is_down_is_not_silence() {
    let mut cluster = crate::cluster::Cluster::start(1, &["readings"], 2);
    let watcher = Deployment::new("kafka_silence").with("BROKER", cluster.address());
    let running = watcher.start();
    cluster.publish("readings", "boiler", [reading()]);
    running.prints("heard");
    cluster.mock.broker_down(1).unwrap();
    let backlog = outage();
    cluster.resume();
    cluster.publish("readings", "boiler", backlog.lines().map(String::from));
    assert_undisturbed(&running);
}
