//! The event loop: tables, then files merged by event time, then live inputs.

use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

use super::Stop;
use super::feed::Feed;
use super::live::{self, Delivery};
use super::output::{Outputs, Remark};
use super::report::{Reject, Report, count};
use super::sink::Sink;
use super::sources::{Reader, Source, is_live};
use super::stopwatch::Stopwatch;
use crate::Context;
use crate::decode::More;
use crate::pipeline::{InputKind, Manifest, Paused, Pipeline};
use crate::value::Micros;

/// How often a quiet pipeline is told the time.
const TICK: Duration = Duration::from_millis(50);
/// How often a replay flushes its results and shows its progress.
const REFRESH: Duration = Duration::from_millis(200);
/// A shorter replay shows no progress.
const LONG_REPLAY: Duration = Duration::from_secs(1);
/// How long after a live input's first event its missing fields are reported.
const FIELD_PATIENCE: Duration = Duration::from_secs(3);
/// The reason under which a row that its CSV has no columns for is rejected.
const CUT_ROW: &str = "output";

pub(super) struct Driver<'a> {
    pub pipeline: &'a mut dyn Pipeline<Outputs>,
    pub cx: Context,
    pub out: Outputs,
    pub report: &'a mut Report,
    pub stopwatch: Stopwatch,
    pub stdin: Option<Reader>,
    pub is_terminal: bool,
}

/// A file that is being merged.
struct Replay {
    feed: Feed,
    /// Where it stopped in its batch. With none, its next time is unknown.
    paused: Option<Paused>,
}

/// How far a replay has come.
struct Progress {
    /// The size of all its files, unless one is compressed.
    size: Option<u64>,
    bytes: u64,
    events: u64,
    started: Duration,
    refreshed: Duration,
}

impl Driver<'_> {
    /// Runs the pipeline over its sources, and completes the outputs whatever happens.
    pub fn run(mut self, manifest: &Manifest, sources: Vec<Vec<Source>>) -> Result<(), Stop> {
        let result = self.read_all(manifest, sources);
        self.out.close();
        let flushed = self.flush();
        // A failure matters more than a closed pipe.
        result.err().max(flushed.err()).map_or(Ok(()), Err)
    }

    fn read_all(&mut self, manifest: &Manifest, sources: Vec<Vec<Source>>) -> Result<(), Stop> {
        let live: Vec<_> = sources.iter().map(|sources| is_live(sources)).collect();
        self.begin();
        self.pipeline.start(&live, &self.cx, &mut self.out);
        self.collect(None)?;
        let (mut files, mut pipes) = (Vec::new(), Vec::new());
        for (index, (input, sources)) in manifest.inputs.iter().zip(sources).enumerate() {
            let feed = Feed::new(index, input, sources);
            match (input.kind, live[index]) {
                (InputKind::Stream, true) => pipes.push(feed),
                (InputKind::Stream, false) => files.push(feed),
                (_, true) => self.follow(vec![feed])?,
                (_, false) => self.replay(vec![feed])?,
            }
        }
        self.replay(files)?;
        self.follow(pipes)?;
        self.begin();
        self.pipeline.finish(&self.cx, &mut self.out);
        self.collect(None)
    }

    /// Reads files to their ends, always from the one whose next event is earliest.
    fn replay(&mut self, feeds: Vec<Feed>) -> Result<(), Stop> {
        let sources = feeds.iter().flat_map(|feed| &feed.sources);
        let size = sources.map(|source| source.size.filter(|_| !source.is_compressed())).sum();
        let started = self.stopwatch.elapsed();
        let mut progress = Progress { size, bytes: 0, events: 0, started, refreshed: started };
        let mut open: Vec<_> =
            feeds.into_iter().map(|feed| Replay { feed, paused: None }).collect();
        let next_time = |replay: &Replay| replay.paused.map(|paused| paused.time);
        while let Some(first) = (0..open.len()).min_by_key(|index| next_time(&open[*index])) {
            let others = open.iter().enumerate().filter(|(index, _)| *index != first);
            let until = others.map(|(_, other)| next_time(other).unwrap_or(Micros::MIN)).min();
            self.replay_until(&mut open[first], until.unwrap_or(Micros::MAX), &mut progress)?;
            if open[first].paused.is_none() {
                self.end(&mut open.remove(first).feed)?;
            }
        }
        let took = self.stopwatch.elapsed() - started;
        if self.is_terminal && took >= LONG_REPLAY {
            self.report.write("");
            self.flush()?;
            let events = count(progress.events, "event");
            self.report.write(&format!("read {events} in {:.1} s\n", took.as_secs_f64()));
        }
        Ok(())
    }

    /// Reads on until the file pauses or ends. It keeps its turn from one batch to the next, so
    /// the order of ties does not depend on where batches end.
    fn replay_until(
        &mut self,
        replay: &mut Replay,
        until: Micros,
        progress: &mut Progress,
    ) -> Result<(), Stop> {
        let Replay { feed, paused } = replay;
        if let Some(Paused { record, .. }) = *paused {
            *paused = self.process(feed, record, until)?;
        }
        while paused.is_none() && !feed.has_ended() {
            let bytes_before = feed.bytes;
            feed.read(&mut self.stdin)?;
            progress.bytes += feed.bytes - bytes_before;
            progress.events += feed.batch.records.len() as u64;
            self.begin();
            *paused = self.process(feed, 0, until)?;
            self.refresh(progress)?;
        }
        Ok(())
    }

    fn refresh(&mut self, progress: &mut Progress) -> Result<(), Stop> {
        let now = self.stopwatch.elapsed();
        if now < progress.refreshed + REFRESH {
            return Ok(());
        }
        progress.refreshed = now;
        // The results may go to the same terminal, so the last progress line is erased first.
        self.report.write("");
        self.flush()?;
        if self.is_terminal && now >= progress.started + LONG_REPLAY {
            let percent = progress.size.and_then(|size| (100 * progress.bytes).checked_div(size));
            let share =
                percent.map(|percent| format!(", {}%", percent.min(100))).unwrap_or_default();
            self.report.progress(&format!("{}{share}", count(progress.events, "event")));
        }
        Ok(())
    }

    /// Reads live inputs as they deliver, until all have ended.
    fn follow(&mut self, mut feeds: Vec<Feed>) -> Result<(), Stop> {
        let deliveries = live::spawn(&feeds, &mut self.stdin)?;
        let mut first_events = vec![None; feeds.len()];
        let mut next = None;
        while !feeds.iter().all(Feed::has_ended) {
            self.flush()?;
            let wait = || deliveries.recv_timeout(TICK);
            let delivery = next.take().map_or_else(|| self.stopwatch.waiting(wait), Ok);
            self.begin();
            match delivery {
                Ok(Delivery { feed: index, bytes }) => {
                    let feed = &mut feeds[index];
                    let bytes = bytes.map_err(|error| feed.failure(&error))?;
                    next = deliveries.try_recv().ok();
                    let more = match &next {
                        _ if bytes.is_empty() => More::Never,
                        Some(next) if next.feed == index && next.bytes.is_ok() => More::Soon,
                        _ => More::Later,
                    };
                    feed.receive(&bytes, more)?;
                    self.process(feed, 0, Micros::MAX)?;
                    if feed.has_ended() {
                        self.end(feed)?;
                    }
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Stop::Failed("the thread that reads the input has stopped".into()));
                }
            }
            self.pipeline.tick(&self.cx, &mut self.out);
            self.collect(None)?;
            let now = self.stopwatch.elapsed();
            for (feed, first_event) in feeds.iter_mut().zip(&mut first_events) {
                if feed.events > 0 && now >= *first_event.get_or_insert(now) + FIELD_PATIENCE {
                    feed.report_unseen(self.report);
                }
            }
        }
        Ok(())
    }

    fn begin(&mut self) {
        self.cx.begin(self.stopwatch.now());
        self.report.now = self.stopwatch.elapsed();
    }

    fn process(
        &mut self,
        feed: &mut Feed,
        from: usize,
        until: Micros,
    ) -> Result<Option<Paused>, Stop> {
        let paused =
            self.pipeline.read(feed.index, &feed.batch, from, until, &self.cx, &mut self.out);
        self.cx.set_record(None);
        let collected = self.collect(Some(feed));
        feed.report_malformed(paused.map_or(usize::MAX, |paused| paused.record), self.report);
        collected.map(|()| paused)
    }

    fn end(&mut self, feed: &mut Feed) -> Result<(), Stop> {
        self.pipeline.end(feed.index, &self.cx, &mut self.out);
        feed.report_unseen(self.report);
        self.collect(None)
    }

    /// Reports what the last call of the pipeline met, in the batch of `feed` if it read one.
    fn collect(&mut self, mut feed: Option<&mut Feed>) -> Result<(), Stop> {
        for problem in self.cx.take_problems() {
            let (reason, message) = (problem.reason.name(), &problem.message);
            match &mut feed {
                Some(feed) => feed.report_problem(&problem, self.report),
                None => self.report.reject(&Reject { reason, message, origin: None, event: None }),
            }
        }
        for remark in self.out.take_remarks() {
            match &remark {
                Remark::Notice(message) => self.report.notice(message),
                Remark::Cut { message, row } => {
                    self.report.reject(&Reject {
                        reason: CUT_ROW,
                        message,
                        origin: None,
                        event: Some(row),
                    });
                }
            }
        }
        self.check_writes()
    }

    fn flush(&mut self) -> Result<(), Stop> {
        self.out.flush();
        self.report.rejects_file.iter_mut().for_each(Sink::flush);
        self.check_writes()
    }

    fn check_writes(&self) -> Result<(), Stop> {
        let rejects = self.report.rejects_file.as_ref().and_then(Sink::failure);
        self.out.stop().max(rejects).map_or(Ok(()), Err)
    }
}
