//! The events of `rulec_health`: one a second for each thing that can go wrong.

use std::time::Duration;

use super::Service;
use super::outlet::Taker;
use crate::connect::Link;
use crate::shell::report::Report;
use crate::value::{Datum, Text, Timestamptz};

const EVERY: Duration = Duration::from_secs(1);
const LOW_DISK_BYTES: u64 = 256 << 20;
/// How long after a reject `rejects` is not ok.
const RECENT: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(super) struct Pulse {
    /// The stream's number, if a rule reads it.
    pub input: Option<usize>,
    next: Duration,
}

/// How one part of a pipeline is.
pub(in crate::shell) struct Condition {
    pub component: String,
    pub kind: &'static str,
    /// What is wrong, if anything is.
    pub detail: Option<String>,
    /// The name and value of its figure.
    pub figure: Option<(&'static str, u64)>,
}

impl Service {
    pub fn conditions(&self, report: &Report) -> Vec<Condition> {
        let sources = self.intakes.iter().map(|intake| Condition {
            component: intake.settings.name.into(),
            kind: "source",
            detail: if let Link::Down(why) = &intake.link { Some(why.clone()) } else { None },
            figure: (intake.settings.kind == "kafka").then(|| ("lag", intake.lag())),
        });
        let sinks = self.outlets.iter().filter(|outlet| matches!(outlet.taker, Taker::Sink(_)));
        let sinks = sinks.map(|outlet| {
            let full = outlet.is_full.then_some("its backlog is at the limit, so input is stalled");
            let details: Vec<_> = outlet.failure.as_deref().into_iter().chain(full).collect();
            Condition {
                component: outlet.outbox.name.clone(),
                kind: "sink",
                detail: (!details.is_empty()).then(|| details.join("; ")),
                figure: Some(("backlog", outlet.letters as u64)),
            }
        });
        let free = fs4::available_space(self.folder.path()).ok();
        let low = free
            .filter(|free| *free < LOW_DISK_BYTES)
            .map(|free| format!("only {} MiB are free", free >> 20));
        let disk = Condition {
            component: "disk".into(),
            kind: "disk",
            detail: self.disk_failure.clone().or_else(|| self.checkpointer.failure.clone()).or(low),
            figure: free.map(|free| ("free_bytes", free)),
        };
        let latest = report.latest_reject.as_ref().filter(|(at, _)| report.now < *at + RECENT);
        let rejects = Condition {
            component: "rejects".into(),
            kind: "rejects",
            detail: latest.map(|(_, reason)| format!("the latest was `{reason}`")),
            figure: Some(("rejects", report.counts.values().sum())),
        };
        sources.chain(sinks).chain([disk, rejects]).collect()
    }

    /// The stream's number and its next events, if they are due.
    pub fn pulse(&mut self, report: &Report) -> Option<(usize, Vec<u8>)> {
        let input = self.health.input.filter(|_| report.now >= self.health.next)?;
        self.health.next = report.now + EVERY;
        let mut lines = Vec::new();
        for Condition { component, kind, detail, figure } in self.conditions(report) {
            let figures = ["backlog", "free_bytes", "rejects"].map(|name| {
                (name, figure.filter(|(own, _)| *own == name).map(|(_, value)| value as i64).into())
            });
            let members = [
                ("at", Timestamptz(self.books.wall).into()),
                ("component", Text::new(&component).into()),
                ("kind", Text::new(kind).into()),
                ("ok", Datum::Bool(detail.is_none())),
                ("detail", detail.as_deref().map(Text::new).into()),
            ];
            crate::shell::report::write_line(members.into_iter().chain(figures), &mut lines);
        }
        Some((input, lines))
    }
}
