//! The course of a run: recovery, tables, files, live inputs, and the end.

use std::time::Duration;

use super::feed::{Feed, useful_threads};
use super::follow::{Live, TICK};
use super::links::is_health;
use super::live;
use super::output::{Outputs, Remark};
use super::report::{Reject, Report, count};
use super::serve::Server;
use super::service::Service;
use super::shards::{MOST_SHARDS, Shards};
use super::sink::Sink;
use super::sources::{Reader, Source, is_live};
use super::stopwatch::Stopwatch;
use super::{NewPipeline, Stop};
use crate::Context;
use crate::pipeline::{InputKind, Manifest, Paused, Pipeline};
use crate::saved::{Reload, State};
use crate::value::Micros;

/// How many blocks of a pipe may wait, and how many deliveries of connectors, which are often small.
const QUEUED_BLOCKS: usize = 4;
const QUEUED_MESSAGES: usize = 64;
/// How long a run that is told to stop waits for its sinks.
const LAST_DELIVERIES: Duration = Duration::from_secs(2);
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
    /// How many threads may work on a file.
    pub threads: usize,
    /// Makes more copies of the pipeline, if that is possible.
    pub new_pipeline: Option<NewPipeline>,
    /// There are some if threads share the keys out. `pipeline` is then the first.
    pub shards: Option<Shards>,
    /// There is one if the run keeps state.
    pub service: Option<Service>,
    /// Whether a table is half read, so that the state must not be saved.
    pub is_loading: bool,
    /// There is one with `--serve`.
    pub server: Option<Server>,
}

impl Driver<'_> {
    /// Runs the pipeline over its files and the `connected` inputs, and completes the outputs whatever happens.
    pub fn run(
        mut self,
        manifest: &Manifest,
        sources: Vec<Vec<Source>>,
        connected: &[usize],
    ) -> Result<(), Stop> {
        let live: Vec<_> = (0..sources.len())
            .map(|index| is_live(&sources[index]) || connected.contains(&index))
            .collect();
        self.shard(manifest, &sources);
        self.start(manifest, &live)?;
        let result = self.read_all(manifest, sources, connected).and_then(|()| self.deliver_all());
        self.collect_shards(true);
        if result == Err(Stop::Signalled) {
            let deadline = self.stopwatch.elapsed() + LAST_DELIVERIES;
            while self.undelivered() > 0
                && self.stopwatch.elapsed() < deadline
                && self.rest() == Err(Stop::Signalled)
            {}
        }
        let saved = self.checkpoint();
        if self.undelivered() > 0 {
            self.report.note(&format!(
                "the next run will deliver {}",
                count(self.undelivered() as u64, "row")
            ));
        }
        self.out.close();
        // A failure matters more than a closed pipe.
        [result, saved, self.flush()].into_iter().filter_map(Result::err).max().map_or(Ok(()), Err)
    }

    /// Shares the keys out among threads, if these are large files and the rules allow it.
    fn shard(&mut self, manifest: &Manifest, sources: &[Vec<Source>]) {
        let size: Option<u64> = sources.iter().flatten().map(|source| source.size).sum();
        let has_keys = manifest.inputs.iter().any(|input| input.share_out.is_some());
        let Some(size) =
            size.filter(|_| has_keys && self.service.is_none() && self.server.is_none())
        else {
            return;
        };
        // Alone, it orders its results in the same way.
        self.cx = self.cx.fork().for_shard(0);
        let count = self.threads.min(useful_threads(size)).min(MOST_SHARDS);
        let new_pipeline = self.new_pipeline.filter(|_| count > 1);
        self.shards =
            new_pipeline.and_then(|new| Shards::start(manifest, new, count, &self.cx, &self.out));
        self.threads = self.shards.as_ref().map_or(self.threads, |_| count);
    }

    fn collect_shards(&mut self, wait: bool) {
        self.shards.iter_mut().for_each(|shards| shards.collect(wait, &mut self.out, self.report));
    }

    fn start(&mut self, manifest: &Manifest, live: &[bool]) -> Result<(), Stop> {
        if let Some(mut service) = self.service.take() {
            self.recover(&mut service, manifest, live)?;
            self.service = Some(service);
        } else {
            self.begin();
            self.pipeline.start(live, &self.cx, &mut self.out);
        }
        Ok(())
    }

    fn read_all(
        &mut self,
        manifest: &Manifest,
        sources: Vec<Vec<Source>>,
        connected: &[usize],
    ) -> Result<(), Stop> {
        self.collect(None)?;
        let mut live =
            Live::new(if connected.is_empty() { QUEUED_BLOCKS } else { QUEUED_MESSAGES });
        self.server.iter().for_each(|server| server.wake_through(&live.sender));
        let (mut files, mut pipes) = (Vec::new(), Vec::new());
        for (index, (input, sources)) in manifest.inputs.iter().zip(sources).enumerate() {
            if connected.contains(&index) {
                live.add(Feed::of_messages(index, input));
                continue;
            }
            let feed = Feed::new(index, input, sources);
            match (input.kind, is_live(&feed.sources)) {
                (InputKind::Stream, true) => pipes.push(feed),
                (InputKind::Stream, false) => files.push(feed),
                _ => self.load(feed, &mut live)?,
            }
        }
        self.connect(manifest, &mut live)?;
        // Tables and health alone keep a run going only if it has no other stream.
        let is_stream = |index: &usize| {
            manifest.inputs[*index].kind == InputKind::Stream
                && !is_health(&manifest.inputs[*index])
        };
        let has_streams = (0..manifest.inputs.len()).any(|index| is_stream(&index));
        let lasting =
            connected.iter().copied().filter(|index| is_stream(index) || !has_streams).collect();
        // The end of a pipe can be a failure upstream, which a run that went on would hide.
        let keeps_serving = self.server.is_some() && pipes.is_empty();
        self.replay(files)?;
        self.follow(pipes, lasting, &mut live)?;
        self.begin();
        self.pipeline.finish(&self.cx, &mut self.out);
        self.collect(None)?;
        if keeps_serving {
            loop {
                self.turn(&mut live)?;
            }
        }
        Ok(())
    }

    /// Reads a table's input to its end.
    fn load(&mut self, feed: Feed, live: &mut Live) -> Result<(), Stop> {
        let (input, is_reloaded) = (feed.index, self.service.is_some() && !feed.sources.is_empty());
        let tell = |pipeline: &mut dyn Pipeline<Outputs>, step: fn(&mut dyn Reload)| {
            for part in if is_reloaded { pipeline.parts() } else { Vec::new() } {
                match part.state {
                    State::Loaded(operator, own) if own == input => step(operator),
                    _ => {}
                }
            }
        };
        tell(self.pipeline, |operator| operator.begin_load());
        self.is_loading = true;
        if is_live(&feed.sources) {
            self.follow(vec![feed], Vec::new(), live)
        } else {
            self.replay(vec![feed])
        }?;
        tell(self.pipeline, |operator| operator.end_load());
        self.is_loading = false;
        if is_reloaded {
            self.pipeline.tick(&self.cx, &mut self.out);
        }
        self.collect(None)
    }

    /// Starts the sources, and lets those of tables catch up.
    fn connect(&mut self, manifest: &Manifest, live: &mut Live) -> Result<(), Stop> {
        self.checkpoint_or_warn()?;
        let Some(service) = &mut self.service else { return Ok(()) };
        service.connect_sources(manifest, &live.sender).map_err(Stop::Failed)?;
        let started = self.stopwatch.elapsed();
        while self.service.as_ref().is_some_and(|service| {
            !service.release_streams(self.stopwatch.elapsed() - started, self.report)
        }) {
            self.turn(live)?;
        }
        Ok(())
    }

    /// Reads live inputs until these pipes, and the `awaited` inputs, have ended.
    fn follow(
        &mut self,
        pipes: Vec<Feed>,
        mut awaited: Vec<usize>,
        live: &mut Live,
    ) -> Result<(), Stop> {
        for pipe in pipes {
            live::spawn(&pipe, &mut self.stdin, live.sender.clone())?;
            awaited.push(pipe.index);
            live.add(pipe);
        }
        while awaited.iter().any(|&input| live.is_open(input)) {
            self.turn(live)?;
        }
        Ok(())
    }

    fn undelivered(&self) -> usize {
        self.service.as_ref().map_or(0, Service::undelivered)
    }

    fn deliver_all(&mut self) -> Result<(), Stop> {
        self.flush()?;
        while self.undelivered() > 0 {
            self.rest()?;
        }
        Ok(())
    }

    /// Waits a moment for the sinks or the disk.
    pub(super) fn rest(&mut self) -> Result<(), Stop> {
        std::thread::sleep(TICK);
        self.stopwatch.now();
        self.report.now = self.stopwatch.elapsed();
        self.flush()?;
        self.check_signal()
    }

    pub(super) fn check_signal(&self) -> Result<(), Stop> {
        if self.service.as_ref().is_some_and(Service::must_stop)
            || self.server.as_ref().is_some_and(Server::must_stop)
        {
            Err(Stop::Signalled)
        } else {
            Ok(())
        }
    }

    fn checkpoint(&mut self) -> Result<(), Stop> {
        let Some(service) = &mut self.service else { return Ok(()) };
        service.commit(&mut self.out, self.report);
        if self.is_loading {
            return Ok(());
        }
        service.checkpoint(self.pipeline, &self.out, self.report).map_err(Stop::Failed)
    }

    /// Saves what the log does not have: statements, files, and the end of an input.
    fn checkpoint_or_warn(&mut self) -> Result<(), Stop> {
        if let Err(Stop::Failed(why)) = self.checkpoint() {
            self.report.warn(&why);
        }
        self.check_writes()
    }

    pub(super) fn begin(&mut self) {
        match &mut self.service {
            Some(service) => service.begin(self.stopwatch.now(), &mut self.cx),
            None => self.cx.begin(self.stopwatch.now()),
        }
        self.report.now = self.stopwatch.elapsed();
    }

    pub(super) fn process(
        &mut self,
        feed: &mut Feed,
        from: usize,
        until: Micros,
    ) -> Result<Option<Paused>, Stop> {
        if let Some(shards) = &mut self.shards {
            let paused = shards.read(self.pipeline, &mut self.cx, feed, from, until);
            self.collect_shards(false);
            return self.check_writes().map(|()| paused);
        }
        feed.input.prepare(&mut feed.batch, 1, &mut self.cx);
        let paused =
            self.pipeline.read(feed.index, &feed.batch, from, until, &self.cx, &mut self.out);
        self.cx.set_record(None);
        if let Some(server) = &mut self.server {
            let end = paused.map_or(feed.batch.records.len(), |paused| paused.record);
            server.count_events(feed.index, end - from);
        }
        let collected = self.collect(Some(feed));
        feed.report_malformed(paused.map_or(usize::MAX, |paused| paused.record), self.report);
        collected.map(|()| paused)
    }

    pub(super) fn end(&mut self, feed: &mut Feed) -> Result<(), Stop> {
        match &mut self.shards {
            Some(shards) => shards.end(self.pipeline, &mut self.cx, feed.index),
            None => self.pipeline.end(feed.index, &self.cx, &mut self.out),
        }
        self.collect_shards(true);
        self.collect(None)?;
        feed.report_unseen(self.report);
        if feed.sources.is_empty() || self.is_loading { Ok(()) } else { self.checkpoint_or_warn() }
    }

    /// Reports what the last call of the pipeline met, in the batch of `feed` if it read one.
    pub(super) fn collect(&mut self, mut feed: Option<&mut Feed>) -> Result<(), Stop> {
        for problem in self.cx.take_problems() {
            match &mut feed {
                Some(feed) => feed.report_problem(&problem, self.report),
                None => self.report.reject(&Reject::of(&problem)),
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

    pub(super) fn flush(&mut self) -> Result<(), Stop> {
        self.out.flush();
        self.report.flush();
        if let Some(service) = &mut self.service {
            service.commit(&mut self.out, self.report);
            if !self.is_loading {
                service.checkpoint_if_due(self.pipeline, &self.out, self.report);
            }
        }
        self.answer_readers();
        self.check_writes()
    }

    fn check_writes(&self) -> Result<(), Stop> {
        let rejects = self.report.rejects_file.as_ref().and_then(Sink::failure);
        self.out.stop().max(rejects).map_or(Ok(()), Err)
    }
}
