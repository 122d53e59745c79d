//! The clock of a stream, and the watermark that follows from it.

use std::cell::Cell;

use super::{PAUSE, Progress, ProgressCell, SECOND, is_ahead_of_host};
use crate::Context;
use crate::saved::{Encode, Saved};
use crate::value::Micros;

/// The latest event time of a stream or table. Live, it runs on while the source is quiet.
#[derive(Debug)]
pub struct Clock {
    lateness: Option<Micros>,
    progress: ProgressCell,
    /// When the latest event came, in live time.
    moved_at: Cell<Micros>,
    /// When any event last came.
    heard_at: Cell<Micros>,
    /// The earliest event time that is still ahead of the host's clock.
    ahead: Cell<Micros>,
    /// The host's time at the last tick.
    ticked_at: Cell<Option<Micros>>,
}

impl Clock {
    /// A clock with a declared lateness, or none.
    pub fn new(lateness: Option<Micros>) -> Self {
        let (moved_at, heard_at) = Default::default();
        Self {
            lateness,
            progress: ProgressCell::default(),
            moved_at,
            heard_at,
            ahead: Cell::new(Micros::MAX),
            ticked_at: Cell::new(None),
        }
    }

    /// Says whether the source is live.
    pub fn start(&self, is_live: bool, cx: &Context) {
        // A source that was quiet may have gathered a backlog while no process ran, so it is waited for anew.
        let goes_on = is_live && self.ticked_at.get() == Some(cx.now().wall);
        if !goes_on {
            self.heard_at.set(cx.now().live);
        }
        self.progress.update(|progress| Progress {
            is_live,
            is_quiet: progress.is_quiet && goes_on,
            by_key: is_live && self.lateness.is_none(),
            ..progress
        });
    }

    /// How far the stream has come.
    #[inline]
    pub fn progress(&self) -> Progress {
        self.progress.get()
    }

    /// Notes the time of an event.
    #[inline(always)]
    pub fn observe(&self, time: Option<Micros>, cx: &Context) {
        self.heard_at.set(cx.now().live);
        match time {
            Some(time) if time <= self.progress().latest => {}
            Some(time) if is_ahead_of_host(time, 0, cx) => {
                self.ahead.update(|ahead| ahead.min(time))
            }
            Some(time) => self.move_to(time, cx),
            None => {}
        }
    }

    /// The time of an event that has none of its own. It never runs backwards, whatever the host's clock does.
    #[inline]
    pub fn arrival(&self, cx: &Context) -> Option<Micros> {
        let time = cx.now().wall.max(self.progress().watermark);
        self.heard_at.set(cx.now().live);
        self.move_to(time, cx);
        Some(time)
    }

    /// Notes the time of a table's row. The rows of one statement do not make each other late, so
    /// the watermark moves only at [`Clock::end_statement`].
    pub fn note(&self, time: Option<Micros>) {
        self.progress.update(|progress| Progress {
            latest: progress.latest.max(time.unwrap_or(Micros::MIN)),
            ..progress
        });
    }

    /// Moves a table's watermark.
    #[inline]
    pub fn end_statement(&self) {
        self.raise_watermark(self.progress().latest);
    }

    #[inline]
    fn move_to(&self, time: Micros, cx: &Context) {
        self.moved_at.set(cx.now().live);
        self.progress.update(|progress| Progress {
            latest: progress.latest.max(time),
            is_quiet: false,
            ..progress
        });
        self.raise_watermark(time);
    }

    #[inline]
    fn raise_watermark(&self, clock: Micros) {
        if let Some(watermark) = self.lateness.and_then(|lateness| clock.checked_sub(lateness)) {
            let watermark = watermark.max(self.progress().watermark);
            self.progress.update(|progress| Progress { watermark, ..progress });
        }
    }

    /// Lets a live clock run on.
    pub fn tick(&self, cx: &Context) {
        if !self.progress().is_live {
            return;
        }
        self.ticked_at.set(Some(cx.now().wall));
        if self.ahead.get() <= cx.now().wall {
            let time = self.ahead.replace(Micros::MAX);
            if time > self.progress().latest {
                self.move_to(time, cx);
            }
        }
        let (latest, elapsed) = (self.progress().latest, cx.now().live - self.moved_at.get());
        if latest != Micros::MIN && elapsed >= PAUSE {
            self.raise_watermark(latest.saturating_add(elapsed));
        }
        let is_quiet =
            cx.now().live - self.heard_at.get() > self.lateness.unwrap_or(0).saturating_add(SECOND);
        self.progress.update(|progress| Progress { is_quiet, ..progress });
    }

    /// Says that no more events will come.
    pub fn end(&self) {
        self.progress.update(|progress| Progress {
            watermark: Micros::MAX,
            is_quiet: false,
            ..progress
        });
    }
}

impl Saved for Clock {
    fn save(&self, out: &mut Vec<u8>) {
        let Progress { watermark, latest, is_quiet, .. } = self.progress();
        [watermark, latest, self.moved_at.get(), self.ahead.get()].encode(out);
        (self.heard_at.get(), self.ticked_at.get(), is_quiet).encode(out);
    }

    fn restore(&mut self, input: &mut &[u8]) {
        let [watermark, latest, moved_at, ahead] = Encode::decode(input);
        let is_quiet;
        (self.heard_at, self.ticked_at, is_quiet) = Encode::decode(input);
        // An input that ended may have more in the next run.
        let is_kept = watermark != Micros::MAX && self.lateness.is_some();
        let watermark = if is_kept { watermark } else { Micros::MIN };
        self.progress.set(Progress { watermark, latest, is_quiet, ..Progress::default() });
        self.raise_watermark(latest);
        self.moved_at.set(moved_at);
        self.ahead.set(ahead);
    }
}
