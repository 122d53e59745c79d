//! The clock of a stream, and the watermark that follows from it.

use std::cell::Cell;

use super::{PAUSE, SECOND, is_ahead_of_host, report_late, window_start};
use crate::Context;
use crate::saved::{Encode, Saved};
use crate::value::Micros;

/// How far the rows on an edge of the plan have come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// Rows dated before this are late. `Micros::MAX` says that the input has ended.
    pub watermark: Micros,
    /// The latest event time seen.
    pub latest: Micros,
    /// Whether the source is live.
    pub is_live: bool,
    /// Whether each key goes by its own clock: the source is live and has no declared lateness.
    pub by_key: bool,
    /// Whether the source is live and has sent nothing for longer than its lateness.
    pub is_quiet: bool,
}

impl Default for Progress {
    fn default() -> Self {
        Self {
            watermark: Micros::MIN,
            latest: Micros::MIN,
            is_live: false,
            by_key: false,
            is_quiet: false,
        }
    }
}

impl Progress {
    /// Whether the input has ended.
    #[inline]
    pub fn has_ended(self) -> bool {
        self.watermark == Micros::MAX
    }

    /// Whether an event is at or past the watermark. One that is not is rejected.
    #[inline]
    pub fn admits(self, time: Option<Micros>, cx: &Context) -> bool {
        let is_late = self.watermark != Micros::MIN
            && super::required(time, cx).is_none_or(|time| time < self.watermark);
        if is_late && time.is_some() {
            report_late(cx);
        }
        !is_late
    }

    /// An event's time, or the stream's if it has none, for an operator that measures no durations.
    #[inline]
    pub fn or_latest(self, time: Option<Micros>, cx: &Context) -> Option<Micros> {
        time.or(Some(if self.latest == Micros::MIN { cx.now().wall } else { self.latest }))
    }

    /// This progress, except that the watermark does not fall below an earlier one's.
    #[inline]
    pub fn after(self, earlier: Self) -> Self {
        Self { watermark: self.watermark.max(earlier.watermark), ..self }
    }

    /// The progress of two edges together. A quiet source does not hold back a busy one.
    #[inline]
    pub fn merge(self, other: Self) -> Self {
        let (low, high) =
            if self.watermark <= other.watermark { (self, other) } else { (other, self) };
        Self {
            watermark: if low.is_quiet && !high.has_ended() {
                high.watermark
            } else {
                low.watermark
            },
            latest: self.latest.max(other.latest),
            is_live: self.is_live || other.is_live,
            by_key: self.by_key || other.by_key,
            is_quiet: self.is_quiet && other.is_quiet,
        }
    }

    /// The progress of a time that can be `lag` behind this one.
    #[inline]
    pub fn behind(self, lag: Micros) -> Self {
        self.map_watermark(|watermark| watermark.saturating_sub(lag))
    }

    /// The progress of a time that only takes multiples of `step` past `offset`.
    #[inline]
    pub fn aligned(self, step: Micros, offset: Micros) -> Self {
        self.map_watermark(|watermark| {
            window_start(watermark - 1, step, offset).saturating_add(step)
        })
    }

    #[inline]
    fn map_watermark(self, map: impl FnOnce(Micros) -> Micros) -> Self {
        match self.watermark {
            Micros::MIN | Micros::MAX => self,
            watermark => Self { watermark: map(watermark), ..self },
        }
    }

    /// The time by which retention ages state: event time if there is any, or else real time.
    #[inline]
    pub fn age_clock(self, cx: &Context) -> Micros {
        if self.by_key || self.latest == Micros::MIN { cx.now().live } else { self.latest }
    }
}

/// The latest event time of a stream or table. Live, it runs on while the source is quiet.
#[derive(Debug)]
pub struct Clock {
    lateness: Option<Micros>,
    progress: Cell<Progress>,
    /// When the latest event came, in live time.
    moved_at: Cell<Micros>,
    /// When any event last came.
    heard_at: Cell<Micros>,
    /// The earliest event time that is still ahead of the host's clock.
    ahead: Cell<Micros>,
}

impl Clock {
    /// A clock with a declared lateness, or none.
    pub fn new(lateness: Option<Micros>) -> Self {
        let (moved_at, heard_at) = Default::default();
        Self {
            lateness,
            progress: Cell::default(),
            moved_at,
            heard_at,
            ahead: Cell::new(Micros::MAX),
        }
    }

    /// Says whether the source is live.
    pub fn start(&self, is_live: bool, cx: &Context) {
        self.heard_at.set(cx.now().live);
        self.progress.update(|progress| Progress {
            is_live,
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
    #[inline]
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
        if let Some(lateness) = self.lateness {
            let watermark = self.progress().watermark.max(clock.saturating_sub(lateness));
            self.progress.update(|progress| Progress { watermark, ..progress });
        }
    }

    /// Lets a live clock run on.
    pub fn tick(&self, cx: &Context) {
        if !self.progress().is_live {
            return;
        }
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
        let Progress { watermark, latest, .. } = self.progress();
        [watermark, latest, self.moved_at.get(), self.ahead.get()].encode(out);
    }

    fn restore(&mut self, input: &mut &[u8]) {
        let [watermark, latest, moved_at, ahead] = Encode::decode(input);
        // An input that ended may have more in the next run.
        let is_kept = watermark != Micros::MAX && self.lateness.is_some();
        let watermark = if is_kept { watermark } else { Micros::MIN };
        self.progress.set(Progress { watermark, latest, ..Progress::default() });
        self.raise_watermark(latest);
        self.moved_at.set(moved_at);
        self.ahead.set(ahead);
    }
}
