//! The event loop for files, which are merged by event time.

use std::time::Duration;

use super::Stop;
use super::driver::Driver;
use super::feed::{Feed, Threads};
use super::report::count;
use crate::pipeline::Paused;
use crate::value::Micros;

/// How often a replay flushes its results and shows its progress.
const REFRESH: Duration = Duration::from_millis(200);
/// A shorter replay shows no progress.
const LONG_REPLAY: Duration = Duration::from_secs(1);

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
    /// Reads files to their ends, always from the one whose next event is earliest.
    pub(super) fn replay(&mut self, feeds: Vec<Feed>) -> Result<(), Stop> {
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
            let threads = Threads {
                count: self.threads,
                shards: self.shards.as_ref().map(|shards| shards as _),
            };
            feed.read(&mut self.stdin, &threads, &self.cx)?;
            progress.bytes = progress.bytes + feed.bytes - bytes_before;
            progress.events += feed.batch.records.len() as u64;
            self.begin();
            *paused = self.process(feed, 0, until)?;
            self.refresh(progress)?;
        }
        Ok(())
    }

    fn refresh(&mut self, progress: &mut Progress) -> Result<(), Stop> {
        let now = self.stopwatch.elapsed();
        if now < progress.refreshed + REFRESH && !self.out.post.is_full() {
            return Ok(());
        }
        progress.refreshed = now;
        // The results may go to the same terminal, so the last progress line is erased first.
        self.report.write("");
        self.flush()?;
        self.check_signal()?;
        while self.service.as_ref().is_some_and(|service| service.is_stalled()) {
            self.rest()?;
        }
        if self.is_terminal && now >= progress.started + LONG_REPLAY {
            let percent = progress.size.and_then(|size| (100 * progress.bytes).checked_div(size));
            let share = percent.map_or_default(|percent| format!(", {}%", percent.min(100)));
            self.report.progress(&format!("{}{share}", count(progress.events, "event")));
        }
        Ok(())
    }
}
