//! How a run is doing: `/metrics`, `/health`, and `/status` for the page.

use std::fmt::Display;
use std::path::Path;
use std::time::Duration;

use super::Server;
use crate::connect::listener::Answer;
use crate::pipeline::{InputKind, OutputKind};
use crate::shell::driver::Driver;
use crate::shell::output::{Outputs, write_cells};
use crate::shell::report::write_line;
use crate::value::{Datum, Json, Micros, Text, append};

/// How many seconds the page's chart covers.
const CHART_SECONDS: usize = 300;

/// The totals at one moment.
pub(super) struct Sample {
    at: Duration,
    events: u64,
    alerts: u64,
}

impl Server {
    /// Once a second, notes the totals.
    pub(super) fn sample(&mut self, at: Duration, out: &Outputs) {
        if self.samples.back().is_some_and(|last| at < last.at + Duration::from_secs(1)) {
            return;
        }
        let streams = self.manifest.inputs.iter().zip(&self.events);
        let streams = streams.filter(|(input, _)| input.kind == InputKind::Stream);
        let rules = self.manifest.outputs.iter().zip(&out.written);
        let rules = rules.filter(|(output, _)| output.kind == OutputKind::Rule);
        let events = streams.map(|(_, events)| events).sum();
        self.samples.push_back(Sample { at, events, alerts: rules.map(|(_, rows)| rows).sum() });
        if self.samples.len() > CHART_SECONDS {
            self.samples.pop_front();
        }
    }
}

/// Prometheus's text format.
struct Exposition<'a> {
    out: &'a mut Vec<u8>,
    name: &'static str,
    label: &'static str,
}

impl Exposition<'_> {
    /// Starts a metric, whose values are told apart by `label` unless that is empty.
    #[inline(never)]
    fn metric(&mut self, name: &'static str, label: &'static str, help: &str) {
        (self.name, self.label) = (name, label);
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        append(format_args!("# HELP rulec_{name} {help}\n# TYPE rulec_{name} {kind}\n"), self.out);
    }

    #[inline(never)]
    fn value(&mut self, of: &str, value: &dyn Display) {
        append(format_args!("rulec_{}", self.name), self.out);
        if !self.label.is_empty() {
            append(format_args!("{{{}=\"", self.label), self.out);
            for byte in of.bytes() {
                self.out.extend(matches!(byte, b'\\' | b'"' | b'\n').then_some(b'\\'));
                self.out.push(if byte == b'\n' { b'n' } else { byte });
            }
            self.out.extend_from_slice(b"\"}");
        }
        append(format_args!(" {value}\n"), self.out);
    }

    /// One value for each name, since outputs can share theirs.
    #[inline(never)]
    fn sums(&mut self, values: &[(&str, u64)]) {
        for (place, (name, _)) in values.iter().enumerate() {
            if values[..place].iter().all(|(earlier, _)| earlier != name) {
                let own = values.iter().filter(|(other, _)| other == name);
                self.value(name, &own.map(|(_, value)| value).sum::<u64>());
            }
        }
    }
}

impl Driver<'_> {
    pub(super) fn write_metrics(&self, server: &Server, out: &mut Vec<u8>) {
        let (manifest, mut text) = (&server.manifest, Exposition { out, name: "", label: "" });
        text.metric("events_total", "input", "Events read.");
        let inputs = manifest.inputs.iter().map(|input| input.name);
        text.sums(&inputs.zip(server.events.iter().copied()).collect::<Vec<_>>());
        text.metric("rows_total", "output", "Rows and changes emitted.");
        let outputs = manifest.outputs.iter().map(|output| output.name);
        text.sums(&outputs.zip(self.out.written.iter().copied()).collect::<Vec<_>>());
        text.metric("rejects_total", "reason", "Rejects.");
        self.report.counts.iter().for_each(|(reason, count)| text.value(reason, count));
        text.metric("alerts_active", "", "Alerts that are raised.");
        text.value("", &self.out.post.raised.notices.len());
        text.metric("view_rows", "view", "Rows that can be read.");
        text.sums(&self.view_sizes(server));
        text.metric("watermark_lag_seconds", "input", "How far event time is behind the host's.");
        for (number, input) in manifest.inputs.iter().enumerate() {
            if let Some(time) = self.event_time(number) {
                text.value(input.name, &(self.cx.now().wall.saturating_sub(time) as f64 / 1e6));
            }
        }
        text.metric("state_bytes", "", "The size of the state folder.");
        text.value("", &server.state.as_deref().map_or(0, folder_size));
        let conditions = self.service.as_ref().map(|service| service.conditions(self.report));
        let conditions = conditions.unwrap_or_default();
        text.metric("sink_backlog_rows", "sink", "Rows that wait for delivery.");
        for sink in conditions.iter().filter(|condition| condition.kind == "sink") {
            text.value(sink.component, &sink.figure.map_or(0, |(_, rows)| rows));
        }
        for (name, kind) in [("source_ok", "source"), ("sink_ok", "sink")] {
            text.metric(name, kind, "1 unless it is failing.");
            for own in conditions.iter().filter(|condition| condition.kind == kind) {
                text.value(own.component, &u64::from(own.detail.is_none()));
            }
        }
    }

    /// The slowest watermark of a stream. With no declared lateness, its latest time stands in.
    fn event_time(&self, input: usize) -> Option<Micros> {
        let own = self.pipeline.clocks().into_iter().filter(|(stream, _)| *stream == input);
        let times = own.map(|(_, progress)| match progress.watermark {
            Micros::MIN | Micros::MAX => progress.latest,
            watermark => watermark,
        });
        times.filter(|time| *time != Micros::MIN).min()
    }

    #[inline(never)]
    fn view_sizes(&self, Server { manifest, .. }: &Server) -> Vec<(&'static str, u64)> {
        let size = |output| self.out.mirrors.get(output).map_or(0, |rows| rows.count() as u64);
        let views = manifest.views.iter();
        views.map(|view| (manifest.outputs[view.output].name, size(view.output))).collect()
    }

    pub(super) fn health(&self) -> Answer {
        let (mut is_ok, mut parts, mut body) = (true, Vec::new(), Vec::new());
        for part in self.service.iter().flat_map(|service| service.conditions(self.report)) {
            // A probe must not restart a service because one device sends nonsense.
            is_ok &= part.detail.is_none() || part.kind == "rejects";
            let members = [
                ("component", text(part.component)),
                ("kind", text(part.kind)),
                ("ok", part.detail.is_none().into()),
                ("detail", part.detail.as_deref().map(text).into()),
            ];
            let figure = part.figure.map(|(name, figure)| (name, number(figure)));
            write_object(&[&members, figure.as_slice()].concat(), &mut parts);
        }
        write_object(&[("ok", is_ok.into()), ("components", array(&mut parts))], &mut body);
        Answer::new(if is_ok { 200 } else { 503 }, body)
    }

    pub(super) fn write_status(&self, server: &Server, out: &mut Vec<u8>) {
        let manifest = &server.manifest;
        let age = |at: Duration| number(self.report.now.saturating_sub(at).as_millis() as u64);
        let [mut views, mut tables, mut samples, mut rejects] = [const { Vec::new() }; 4];
        for (name, rows) in self.view_sizes(server) {
            write_cells(&[text(name), number(rows)], &mut views);
        }
        for table in manifest.tables {
            write_cells(&[text(manifest.inputs[table.input].name)], &mut tables);
        }
        for Sample { at, events, alerts } in &server.samples {
            write_cells(&[age(*at), number(*events), number(*alerts)], &mut samples);
        }
        for (at, reject) in self.report.recent.iter().flatten() {
            write_cells(&[age(*at), Json::Object(Text::from_valid(reject)).into()], &mut rejects);
        }
        let members = [
            ("name", text(manifest.name)),
            ("active", number(self.out.post.raised.notices.len() as u64)),
            ("rejected", number(self.report.counts.values().sum())),
            ("views", array(&mut views)),
            ("tables", array(&mut tables)),
            ("samples", array(&mut samples)),
            ("rejects", array(&mut rejects)),
        ];
        write_object(&members, out);
    }
}

fn folder_size(path: &Path) -> u64 {
    let files = std::fs::read_dir(path).into_iter().flatten();
    files.filter_map(|file| Some(file.ok()?.metadata().ok()?.len())).sum()
}

fn text(text: &str) -> Datum<'_> {
    Text::new(text).into()
}

fn number(number: u64) -> Datum<'static> {
    Datum::Int(number as i64)
}

#[inline(never)]
fn write_object(members: &[(&'static str, Datum<'_>)], out: &mut Vec<u8>) {
    write_line(members.iter().copied(), out);
}

/// Turns lines of JSON into an array of them.
#[inline(never)]
fn array(lines: &mut Vec<u8>) -> Datum<'_> {
    lines.pop();
    lines.iter_mut().filter(|byte| **byte == b'\n').for_each(|end| *end = b',');
    lines.insert(0, b'[');
    lines.push(b']');
    Json::Array(Text::from_valid(lines)).into()
}
