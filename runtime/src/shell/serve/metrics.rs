//! `/metrics`: the figures of some runs in Prometheus's text format.

use std::fmt::Display;
use std::path::Path;

use super::figures::Figures;
use crate::pipeline::Manifest;
use crate::value::append;

#[derive(Default)]
pub(super) struct Exposition {
    pub text: Vec<u8>,
    name: &'static str,
    label: &'static str,
    /// That of the values being written.
    partition: Option<usize>,
}

impl Exposition {
    pub fn of(manifest: &Manifest, runs: &[Figures]) -> Self {
        let inputs: Vec<_> = manifest.inputs.iter().map(|input| input.name).collect();
        let outputs: Vec<_> = manifest.outputs.iter().map(|output| output.name).collect();
        let views: Vec<_> = manifest.views.iter().map(|view| outputs[view.output]).collect();
        let mut all = Self::default();
        let mut metric = |name, label, help, values: &dyn Fn(&mut Self, &Figures)| {
            all.metric(name, label, help);
            for run in runs {
                all.partition = run.partition;
                values(&mut all, run);
            }
        };
        metric("events_total", "input", "Events read.", &|out, run| out.sums(&inputs, &run.events));
        metric("rows_total", "output", "Rows and changes emitted.", &|out, run| {
            out.sums(&outputs, &run.written)
        });
        metric("rejects_total", "reason", "Rejects.", &|out, run| {
            run.rejects.iter().for_each(|(reason, count)| out.value(reason, count))
        });
        metric("alerts_active", "", "Alerts that are raised.", &|out, run| {
            out.value("", &run.active_alerts)
        });
        metric("view_rows", "view", "Rows that can be read.", &|out, run| {
            out.sums(&views, &run.view_rows)
        });
        let help = "How far event time is behind the host's.";
        metric("watermark_lag_seconds", "input", help, &|out, run| {
            for (input, lag) in inputs.iter().zip(&run.time_lags) {
                lag.inspect(|lag| out.value(input, &(*lag as f64 / 1e6)));
            }
        });
        metric("state_bytes", "", "The size of the state folder.", &|out, run| {
            out.value("", &run.state.as_deref().map_or(0, folder_size))
        });
        for (name, kind, help) in [
            ("source_lag_messages", "source", "Messages that Kafka has and are yet to be read."),
            ("sink_backlog_rows", "sink", "Rows that wait for delivery."),
        ] {
            metric(name, kind, help, &|out, run| {
                for own in run.conditions.iter().filter(|condition| condition.kind == kind) {
                    own.figure.inspect(|(_, figure)| out.value(&own.component, figure));
                }
            });
        }
        for (name, kind) in [("source_ok", "source"), ("sink_ok", "sink")] {
            metric(name, kind, "1 unless it is failing.", &|out, run| {
                for own in run.conditions.iter().filter(|condition| condition.kind == kind) {
                    out.value(&own.component, &u64::from(own.detail.is_none()));
                }
            });
        }
        all
    }

    /// Starts a metric, whose values are told apart by `label` unless that is empty.
    #[inline(never)]
    pub fn metric(&mut self, name: &'static str, label: &'static str, help: &str) {
        (self.name, self.label, self.partition) = (name, label, None);
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        let out = &mut self.text;
        append(format_args!("# HELP rulec_{name} {help}\n# TYPE rulec_{name} {kind}\n"), out);
    }

    #[inline(never)]
    pub fn value(&mut self, of: &str, value: &dyn Display) {
        let (out, mut before) = (&mut self.text, '{');
        append(format_args!("rulec_{}", self.name), out);
        if !self.label.is_empty() {
            append(format_args!("{{{}=\"", self.label), out);
            for byte in of.bytes() {
                out.extend(matches!(byte, b'\\' | b'"' | b'\n').then_some(b'\\'));
                out.push(if byte == b'\n' { b'n' } else { byte });
            }
            out.push(b'"');
            before = ',';
        }
        if let Some(partition) = self.partition {
            append(format_args!("{before}partition=\"{partition}\""), out);
        }
        out.extend((!self.label.is_empty() || self.partition.is_some()).then_some(b'}'));
        append(format_args!(" {value}\n"), out);
    }

    /// One value for each name, since outputs can share theirs.
    #[inline(never)]
    fn sums(&mut self, names: &[&str], values: &[u64]) {
        for (place, name) in names.iter().enumerate() {
            if !names[..place].contains(name) {
                let own = names.iter().zip(values).filter(|(other, _)| *other == name);
                self.value(name, &own.map(|(_, value)| value).sum::<u64>());
            }
        }
    }
}

fn folder_size(path: &Path) -> u64 {
    let files = std::fs::read_dir(path).into_iter().flatten();
    files.filter_map(|file| Some(file.ok()?.metadata().ok()?.len())).sum()
}
