//! A group whose nodes come, die and freeze while events flow, against one undisturbed process.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use rdkafka::producer::BaseRecord;
use serde_json::{Value, json};

use crate::cluster::Cluster;
use crate::harness::{Deployment, Process, share, without_repeats};

const PARTITIONS: usize = 8;
const DEVICES: usize = 40;
/// Ten past midnight on 1 January 2021. In a test, no clock runs on from there to a deadline.
const START: u64 = 1_609_459_800;
/// The hours and values of each device's last readings, which close its windows and raise its alert.
const FINALE: [(u64, u64); 3] = [(5000, 0), (5100, 1000), (5102, 1000)];
/// Each sink's topic, with the hour in a device's last row.
const OUTPUTS: [(&str, u64); 3] = [("days", 5000), ("alerts", 5100), ("breaches", 5102)];

/// Devices that report every hour of event time.
struct Fleet {
    cluster: Cluster,
    random: fastrand::Rng,
    hour: u64,
    due: Instant,
    /// The number of readings and their sum, by day.
    totals: BTreeMap<u64, (u64, u64)>,
}

impl Fleet {
    fn new() -> Self {
        let cluster = with_outputs(&["in", "limits"]);
        let limit = |device| json!({ "device": format!("d{device}"), "high": 50 + device });
        cluster.publish("limits", "", (0..DEVICES).map(|device| limit(device).to_string()));
        let random = fastrand::Rng::with_seed(9);
        Self { cluster, random, hour: 0, due: Instant::now(), totals: BTreeMap::new() }
    }

    fn report(&mut self, hour: u64, value: Option<u64>) {
        for device in (0..DEVICES).map(|device| format!("d{device}")) {
            let (value, ts) =
                (value.unwrap_or_else(|| self.random.u64(..100)), START + 3600 * hour);
            let reading = json!({ "device": device, "n": hour, "value": value, "ts": ts });
            self.cluster.send(BaseRecord::to("in").key(&*device).payload(&reading.to_string()));
            let (count, sum) = self.totals.entry(hour / 24).or_default();
            (*count, *sum) = (*count + 1, *sum + value);
        }
    }

    fn report_hours(&mut self, hours: u64) {
        (self.hour..self.hour + hours).for_each(|hour| self.report(hour, None));
        self.hour += hours;
    }

    /// Goes on reporting until the nodes have shared the partitions, and leaves them work to do.
    #[track_caller]
    fn report_until_shared(&mut self, nodes: &[&Process]) {
        nodes[nodes.len() - 1].expect("the partitions to be shared", || {
            if Instant::now() >= self.due {
                self.due = Instant::now() + Duration::from_millis(150);
                self.report_hours(1);
            }
            share(nodes, PARTITIONS)
        });
        self.report_hours(10);
        self.cluster.flush();
    }
}

fn with_outputs(topics: &[&str]) -> Cluster {
    Cluster::start(1, &[topics, &OUTPUTS.map(|(topic, _)| topic)].concat(), PARTITIONS as i32)
}

/// The rows of each output without repeats, each device's in order, once all have come.
fn outputs(cluster: &Cluster, running: &Process) -> [Vec<Value>; 3] {
    OUTPUTS.map(|(topic, last)| {
        let (mut reader, mut rows) = (cluster.reader(topic), Vec::new());
        running.expect(topic, || {
            rows = without_repeats(reader.rows());
            rows.iter().filter(|row| row["n"] == last).count() >= DEVICES
        });
        rows.sort_by_key(|row| row["device"].to_string());
        rows
    })
}

#[test]
fn a_group_that_grows_loses_a_node_and_has_one_freeze_gives_what_one_process_does() {
    let mut fleet = Fleet::new();
    let address = fleet.cluster.address();
    let deploy = |name, out: &str| Deployment::new(name).with("BROKERS", &address).with("OUT", out);
    let (group, total) = (deploy("group", &address), deploy("group_total", &address));
    let totalling = total.start();

    let [killed, frozen] = [(); 2].map(|()| group.start_node());
    fleet.report_until_shared(&[&killed, &frozen]);
    let added = group.start_node();
    fleet.report_until_shared(&[&killed, &frozen, &added]);
    drop(killed);
    fleet.report_until_shared(&[&frozen, &added]);
    frozen.signal("STOP");
    fleet.report_until_shared(&[&added]);
    let before = frozen.log().len();
    frozen.signal("CONT");
    frozen
        .expect("the fence", || frozen.log()[before..].contains("another node has taken it over"));
    fleet.report_until_shared(&[&added, &frozen]);
    FINALE.into_iter().for_each(|(hour, value)| fleet.report(hour, Some(value)));
    fleet.cluster.flush();

    let elsewhere = with_outputs(&[]);
    let alone = deploy("group", &elsewhere.address());
    let expected = outputs(&elsewhere, &alone.start());
    for (found, expected) in outputs(&fleet.cluster, &added).iter().zip(expected) {
        assert!(expected.len() > 3 * DEVICES);
        assert_eq!(found.iter().zip(&expected).find(|(found, expected)| found != expected), None);
        assert_eq!(found.len(), expected.len());
    }

    // The last day is still open.
    fleet.totals.pop_last();
    totalling.expect("the fleet's totals", || {
        let total = |row: &Value| {
            let [readings, total] = ["readings", "total"].map(|name| row[name].as_u64().unwrap());
            (row["day"].to_string(), (readings, total))
        };
        let latest: BTreeMap<_, _> = totalling.rows().iter().map(total).collect();
        latest.values().eq(fleet.totals.values())
    });
}
