//! Measures the MQTT, Kafka and webhook sources with durable state on, beside bare clients and
//! servers. It needs Linux, mosquitto and `taskset`.
#![allow(clippy::unwrap_used, dead_code, reason = "it uses a part of the tests' harness")]

mod client;
#[path = "../../tests/connectors/cluster.rs"]
mod cluster;
mod group;
#[path = "../../tests/connectors/harness.rs"]
mod harness;
mod http;
#[path = "../../tests/connectors/mosquitto.rs"]
mod mosquitto;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use client::Client;
use cluster::Cluster;
use harness::{Deployment, Process, rulec, succeeds};
use mosquitto::Mosquitto;
use rdkafka::producer::BaseRecord;

const DEVICES: usize = 10_000;
/// A speed is the median of this many runs.
const RUNS: usize = 5;

fn main() {
    let chosen: Vec<_> = env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let all: [(&str, fn()); 7] = [
        ("kafka", kafka),
        ("recovery", recovery),
        ("group", group::group),
        ("mqtt", mqtt),
        ("latency", latency),
        ("idle", idle),
        ("http", http::http),
    ];
    for (name, measure) in all {
        if chosen.is_empty() || chosen.iter().any(|word| word == name) {
            measure();
        }
    }
}

/// The release binary of `bench/connectors/NAME.sql`.
fn build(name: &str) -> PathBuf {
    let binary = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("bench-{name}"));
    let build = format!("build bench/connectors/{name}.sql -o");
    succeeds(rulec(env!("CARGO_MANIFEST_DIR").as_ref(), &build).arg(&binary));
    binary
}

fn deploy(name: &str, broker: String) -> Deployment {
    Deployment::of(build(name)).with("BROKER", broker)
}

fn reading(device: usize, temperature: usize, sent: u128) -> String {
    format!(r#"{{"device":{device},"temperature":{temperature}.5,"humidity":40,"sent":{sent}}}"#)
}

/// Event `n` of `count`. The first and the last raise an alert, and so show when they are processed.
fn nth_reading(n: usize, count: usize, devices: usize) -> String {
    reading(n % devices, if n == 0 || n == count - 1 { 150 } else { 20 + n % 7 }, 0)
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// The medians of two speeds, which are measured in turn.
fn compare(rival: &str, mut measure: impl FnMut() -> (f64, f64)) -> String {
    let (ours, bare) = (0..RUNS).map(|_| measure()).unzip();
    let (ours, bare) = (median(ours), median(bare));
    format!("{ours:.0} events/s, {:.0}% of a bare {rival}'s {bare:.0}", 100.0 * ours / bare)
}

fn loaded_cluster(count: usize, devices: usize) -> Cluster {
    const PARTITIONS: usize = 16;
    let cluster = Cluster::start(1, &["readings"], PARTITIONS as i32);
    for n in 0..count {
        let record =
            BaseRecord::to("readings").partition((n % PARTITIONS) as i32).timestamp(1 + n as i64);
        cluster.send(record.payload(&nth_reading(n, count, devices)));
    }
    cluster.flush();
    cluster
}

/// A deployment's command, on one core.
fn pinned(deployment: &Deployment, core: usize) -> Command {
    let (rules, mut pinned) = (deployment.command(), Command::new("taskset"));
    pinned.args(["-c", &core.to_string()]).arg(rules.get_program()).args(rules.get_args());
    pinned.envs(rules.get_envs().filter_map(|(name, value)| Some((name, value?))));
    pinned.current_dir(&deployment.folder);
    pinned
}

/// A line of what Linux says of a process.
fn status(running: &Process, name: &str) -> String {
    let status = fs::read_to_string(format!("/proc/{}/status", running.child.id())).unwrap();
    status
        .lines()
        .find_map(|line| line.strip_prefix(name)?.strip_prefix(':'))
        .unwrap()
        .trim()
        .into()
}

/// When a process has printed `count` lines.
fn printed(running: &Process, count: usize) -> Instant {
    when(running, || running.line_count() >= count)
}

/// When a condition has come true, to the millisecond.
fn when(running: &Process, condition: impl Fn() -> bool) -> Instant {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed().as_secs() < 60, "{}", running.log());
        thread::sleep(Duration::from_millis(1));
    }
    Instant::now()
}

/// The processor time of a process's threads.
fn busy_seconds(running: &Process) -> f64 {
    let threads = fs::read_dir(format!("/proc/{}/task", running.child.id())).unwrap().flatten();
    let times = threads.flat_map(|thread| fs::read_to_string(thread.path().join("schedstat")));
    times.map(|times| times.split(' ').next().unwrap().parse::<f64>().unwrap() / 1e9).sum()
}

fn kafka() {
    const COUNT: usize = 3_000_000;
    let cluster = loaded_cluster(COUNT, DEVICES);
    let mut busy = Vec::new();
    let speeds = compare("client", || {
        let deployment = deploy("kafka", cluster.address());
        let running = Process::start(&mut pinned(&deployment, 0));
        // The first alert is raised, then cleared, and the last is raised.
        let (start, end) = (printed(&running, 1), printed(&running, 3));
        busy.push(busy_seconds(&running));
        drop(running);
        let reader = cluster.reader("readings");
        let mut messages = reader.consumer.iter().flatten();
        messages.next();
        let bare = Instant::now();
        messages.nth(COUNT - 2);
        (COUNT as f64 / (end - start).as_secs_f64(), COUNT as f64 / bare.elapsed().as_secs_f64())
    });
    println!("Kafka, on one core: {speeds}, which is on any core");
    println!("Kafka, for each second of processor time: {:.0} events", COUNT as f64 / median(busy));
}

fn recovery() {
    const KEYS: usize = 1_000_000;
    let cluster = loaded_cluster(KEYS, KEYS);
    let deployment = deploy("kafka", cluster.address());
    let mut running = deployment.start();
    printed(&running, 2);
    let mut device = 0;
    for how in ["KILL", "TERM"] {
        running.signal(how);
        running.child.wait().unwrap();
        device += 1;
        cluster.publish("readings", "", [reading(device, 220, 0)]);
        let start = Instant::now();
        running = deployment.start();
        // This needs the device's previous value.
        running.prints(&format!("\"rise\":{}", 200 - device));
        println!(
            "Recovery of {KEYS} keys after SIG{how}, to the first result: {:.2?}",
            start.elapsed()
        );
    }
}

fn mosquitto() -> Mosquitto {
    Mosquitto::start_with(|_| "max_inflight_messages 1000".into()).unwrap()
}

fn start_mqtt(broker: &Mosquitto) -> (Deployment, Process) {
    let deployment = deploy("mqtt", broker.url());
    let running = deployment.start();
    broker.await_subscription("readings", 1);
    (deployment, running)
}

/// Both subscribers have the same backlog waiting, so that no publisher competes for the cores.
fn mqtt() {
    const COUNT: usize = 300_000;
    let speeds = compare("client", || {
        let broker = mosquitto();
        let (deployment, mut running) = start_mqtt(&broker);
        running.terminate();
        drop(Client::connect(broker.port, "bare").subscribe("readings"));
        let mut publisher = Client::connect(broker.port, "publisher");
        for chunk in (0..COUNT).step_by(1000) {
            (chunk..chunk + 1000)
                .for_each(|n| publisher.publish("readings", &nth_reading(n, COUNT, DEVICES)));
            publisher.confirm(1000);
        }

        let mut alerts = Client::connect(broker.port, "alerts").subscribe("alerts");
        let running = deployment.start();
        let [start, _, end] = [(); 3].map(|()| {
            alerts.receive();
            Instant::now()
        });
        drop(running);
        let mut subscriber = Client::connect(broker.port, "bare");
        let bare = Instant::now();
        (0..COUNT).for_each(|_| drop(subscriber.receive()));
        (COUNT as f64 / (end - start).as_secs_f64(), COUNT as f64 / bare.elapsed().as_secs_f64())
    });
    println!("MQTT: {speeds}");
}

/// One event in ten raises or clears an alert.
fn latency() {
    const RATE: usize = 5000;
    const COUNT: usize = 20 * RATE;
    for (topic, count, name) in
        [("readings", COUNT, "a bare subscriber"), ("alerts", COUNT / 10, "alert")]
    {
        let broker = mosquitto();
        let _rules = (topic == "alerts").then(|| start_mqtt(&broker));
        let mut subscriber = Client::connect(broker.port, "subscriber").subscribe(topic);
        let mut publisher = Client::connect(broker.port, "publisher");
        let start = Instant::now();
        let publish = move || {
            for n in 0..COUNT {
                let due = Duration::from_secs(n as u64) / RATE as u32;
                thread::sleep(due.saturating_sub(start.elapsed()));
                let (device, temperature) =
                    if n % 10 == 0 { (0, [150, 20][n / 10 % 2]) } else { (n % DEVICES, 20) };
                publisher.publish(
                    "readings",
                    &reading(device, temperature, start.elapsed().as_micros()),
                );
                publisher.confirm(if n % 1000 == 999 { 1000 } else { 0 });
            }
        };
        let publishing = thread::spawn(publish);
        let delay = |_| {
            let row: serde_json::Value = serde_json::from_slice(&subscriber.receive()).unwrap();
            start.elapsed() - Duration::from_micros(row["sent"].as_u64().unwrap())
        };
        let mut delays: Vec<_> = (0..count).map(delay).collect();
        publishing.join().unwrap();
        delays.sort();
        let (p50, p99) = (delays[count / 2], delays[count * 99 / 100]);
        println!("Publish to {name} at {RATE} events/s: p50 {p50:.2?}, p99 {p99:.2?}");
    }
}

fn idle() {
    const SECONDS: u64 = 30;
    let broker = mosquitto();
    let (_deployment, running) = start_mqtt(&broker);
    thread::sleep(Duration::from_secs(2));
    let before = busy_seconds(&running);
    thread::sleep(Duration::from_secs(SECONDS));
    let percent = 100.0 * (busy_seconds(&running) - before) / SECONDS as f64;
    let memory = status(&running, "VmRSS");
    println!("Idle with an MQTT source and sink: {memory} resident, {percent:.2}% of a core");
}
