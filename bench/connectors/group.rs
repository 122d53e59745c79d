//! `--group`: two nodes against one, failing over, and the cost of a checkpoint.

use std::fs;
use std::path::PathBuf;
use std::time::Instant;

use rdkafka::producer::BaseRecord;

use crate::cluster::Cluster;
use crate::harness::{Deployment, Process};
use crate::{DEVICES, RUNS, deploy, median, pinned, reading, when};

const PARTITIONS: usize = 16;
const KEYS: usize = 1_000_000;
/// Enough devices to have some in every partition.
const PROBES: usize = 256;

pub fn group() {
    speed();
    checkpoint();
    ["KILL", "TERM"].into_iter().for_each(failover);
}

fn send(cluster: &Cluster, device: usize, temperature: usize) {
    let (key, payload) = (device.to_string(), reading(device, temperature, 0));
    cluster.send(BaseRecord::to("readings").key(&*key).payload(&*payload));
}

/// A backlog whose last events raise [`PROBES`] alerts, as its first do if it `has_hot_start`.
fn backlog(count: usize, devices: usize, has_hot_start: bool) -> Cluster {
    let cluster = Cluster::start(1, &["readings"], PARTITIONS as i32);
    for n in 0..count {
        let is_hot = has_hot_start && n < PROBES || n >= count - PROBES;
        send(&cluster, n % devices, if is_hot { 150 } else { 20 + n % 7 });
    }
    cluster.flush();
    cluster
}

fn lines(nodes: &[Process]) -> usize {
    nodes.iter().map(|node| node.line_count()).sum()
}

fn speed() {
    const COUNT: usize = 2_000_000;
    let (cluster, mut groups) = (backlog(COUNT, DEVICES, true), 0..);
    let mut measure = |count: usize, is_group: bool| {
        let deployment = deploy("kafka", cluster.address());
        let flags = ["--group".to_owned(), format!("run-{}", groups.next().unwrap())];
        let start = |core| {
            Process::start(pinned(&deployment, core).args(flags.iter().filter(|_| is_group)))
        };
        // Nodes that start together are given their shares together.
        let nodes: Vec<_> = (0..count).map(start).collect();
        // The first alerts are raised, then cleared, and the last are raised.
        let [start, end] = [1, 3 * PROBES].map(|goal| when(&nodes[0], || lines(&nodes) >= goal));
        COUNT as f64 / (end - start).as_secs_f64()
    };
    let runs: Vec<_> =
        (0..RUNS).map(|_| [measure(1, false), measure(1, true), measure(2, true)]).collect();
    let [alone, one, two] =
        [0, 1, 2].map(|kind| median(runs.iter().map(|run| run[kind]).collect()));
    println!(
        "Group, each node on one core: {one:.0} events/s with one, {two:.0} with two, {alone:.0} without --group"
    );
}

/// Nodes that have read one event of each of [`KEYS`] devices.
fn loaded(count: usize) -> (Cluster, Deployment, Vec<Process>) {
    let cluster = backlog(KEYS, KEYS, false);
    let deployment = deploy("kafka", cluster.address());
    let nodes: Vec<_> = (0..count).map(|_| deployment.start_node()).collect();
    when(&nodes[0], || lines(&nodes) >= PROBES);
    (cluster, deployment, nodes)
}

/// The folders that the partitions' owners have made.
fn generations(deployment: &Deployment) -> Vec<PathBuf> {
    let home = |number| deployment.folder.path().join(format!("state/fleet/partition-{number}"));
    let entries = (0..PARTITIONS).flat_map(|number| fs::read_dir(home(number)).unwrap().flatten());
    entries.map(|entry| entry.path()).filter(|path| path.is_dir()).collect()
}

fn checkpoint() {
    let (_cluster, deployment, nodes) = loaded(1);
    let node = &nodes[0];
    let (memory, threads) = (crate::status(node, "VmRSS"), crate::status(node, "Threads"));
    println!("Group, {KEYS} keys in {PARTITIONS} partitions: {memory} resident, {threads} threads");
    let start = Instant::now();
    node.signal("TERM");
    let time = when(node, || node.partitions().is_empty()) - start;
    let size = |folder: &PathBuf| fs::metadata(folder.join("checkpoint")).unwrap().len();
    let bytes: u64 = generations(&deployment).iter().map(size).sum();
    println!("Group, stopping with a checkpoint of those keys: {time:.2?}, {bytes} bytes");
}

fn failover(signal: &str) {
    let (cluster, deployment, mut nodes) = loaded(2);
    let (before, start) = (generations(&deployment), Instant::now());
    nodes[1].signal(signal);
    nodes[1].child.wait().unwrap();
    let (survivor, printed) = (&nodes[0], nodes[0].line_count());
    (0..PROBES).for_each(|device| send(&cluster, device, 220));
    cluster.flush();
    let assigned =
        when(survivor, || generations(&deployment).iter().any(|own| !before.contains(own)));
    // Each raises an alert, and has a rise that needs the device's previous value.
    let end = when(survivor, || survivor.line_count() >= printed + 2 * PROBES);
    assert!(!survivor.lines().iter().any(|line| line.contains("null")));
    let (total, own) = (end - start, end - assigned);
    println!(
        "Group, failing over half of {KEYS} keys after SIG{signal}: {total:.2?}, of which {own:.2?} after the reassignment"
    );
}
