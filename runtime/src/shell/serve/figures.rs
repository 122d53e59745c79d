//! How a run is doing, as plain data for `/metrics`, `/health` and `/status`.

use std::path::PathBuf;
use std::time::Duration;

use super::Server;
use crate::pipeline::{InputKind, OutputKind};
use crate::shell::driver::Driver;
use crate::shell::output::Outputs;
use crate::shell::service::Condition;
use crate::value::Micros;

/// How many seconds the page's chart covers.
const CHART_SECONDS: usize = 300;

/// One run at one moment. The lists are in the order of the manifest's.
#[cfg_attr(test, derive(Default))]
pub(super) struct Figures {
    /// There is one under `--group`.
    pub partition: Option<usize>,
    /// The time since the run began, as in `samples` and `recent_rejects`.
    pub now: Duration,
    /// By input.
    pub events: Vec<u64>,
    /// By output.
    pub written: Vec<u64>,
    /// By view.
    pub view_rows: Vec<u64>,
    /// By input: how far its event time is behind the host's clock, if it has any.
    pub time_lags: Vec<Option<Micros>>,
    pub active_alerts: u64,
    /// By reason.
    pub rejects: Vec<(&'static str, u64)>,
    /// As JSON, the newest first.
    pub recent_rejects: Vec<(Duration, Vec<u8>)>,
    /// The oldest first.
    pub samples: Vec<Sample>,
    pub conditions: Vec<Condition>,
    pub state: Option<PathBuf>,
}

/// The totals at one moment.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub at: Duration,
    /// Of the streams' events, and of the rules' rows.
    pub totals: [u64; 2],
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
        let totals = [streams.map(|(_, events)| events).sum(), rules.map(|(_, rows)| rows).sum()];
        self.samples.push_back(Sample { at, totals });
        if self.samples.len() > CHART_SECONDS {
            self.samples.pop_front();
        }
    }
}

impl Driver<'_> {
    pub(super) fn figures(&self, server: &Server) -> Figures {
        let size = |output| self.out.mirrors.get(output).map_or(0, |rows| rows.count() as u64);
        let lag = |input| Some(self.cx.now().wall.saturating_sub(self.event_time(input)?));
        let conditions = self.service.as_ref().map(|service| service.conditions(self.report));
        Figures {
            partition: server.partition,
            now: self.report.now,
            events: server.events.clone(),
            written: self.out.written.clone(),
            view_rows: server.manifest.views.iter().map(|view| size(view.output)).collect(),
            time_lags: (0..server.manifest.inputs.len()).map(lag).collect(),
            active_alerts: self.out.post.raised.notices.len() as u64,
            rejects: self.report.counts.iter().map(|(reason, count)| (*reason, *count)).collect(),
            recent_rejects: self.report.recent.iter().flatten().cloned().collect(),
            samples: server.samples.iter().copied().collect(),
            conditions: conditions.unwrap_or_default(),
            state: server.state.clone(),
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
}
