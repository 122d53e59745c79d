//! How far the rows on an edge of the plan have come.

use std::cell::Cell;

use super::{report_late, window_start};
use crate::Context;
use crate::saved::{Encode, Saved};
use crate::value::Micros;

/// A watermark, and what else an operator must know of its input's time.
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

    /// The progress of two edges together. A quiet source does not hold back a busy one.
    #[inline(always)]
    pub fn merge(self, other: Self) -> Self {
        let mut watermark = self.watermark.min(other.watermark);
        if self.is_quiet | other.is_quiet {
            watermark = past_quiet([self, other].map(|edge| (edge.watermark, edge.is_quiet)));
        }
        Self {
            watermark,
            latest: self.latest.max(other.latest),
            is_live: self.is_live | other.is_live,
            by_key: self.by_key | other.by_key,
            is_quiet: self.is_quiet & other.is_quiet,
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
    #[inline(always)]
    pub fn age_clock(self, cx: &Context) -> Micros {
        if self.by_key || self.latest == Micros::MIN { cx.now().live } else { self.latest }
    }
}

/// The lower of two watermarks, unless its source is quiet and the other has not ended.
#[cold]
fn past_quiet([one, other]: [(Micros, bool); 2]) -> Micros {
    let ((low, is_quiet), (high, _)) = if one.0 <= other.0 { (one, other) } else { (other, one) };
    if is_quiet && high != Micros::MAX { high } else { low }
}

/// A [`Progress`] that changes with each event.
///
/// A processor stalls if it reads as a whole what it has just written in parts. So the fields are
/// cells of their own, and the two times lie apart, where no vector load can take both.
#[derive(Debug)]
#[repr(C)]
pub struct ProgressCell {
    watermark: Cell<Micros>,
    is_live: Cell<bool>,
    by_key: Cell<bool>,
    is_quiet: Cell<bool>,
    latest: Cell<Micros>,
}

impl Default for ProgressCell {
    fn default() -> Self {
        let (is_live, by_key, is_quiet) = Default::default();
        Self {
            watermark: Micros::MIN.into(),
            latest: Micros::MIN.into(),
            is_live,
            by_key,
            is_quiet,
        }
    }
}

/// A relay's watermark may be ahead of its clocks', if one of those was quiet. The rest it copies again.
impl Saved for ProgressCell {
    fn save(&self, out: &mut Vec<u8>) {
        // An input that ended may have more in the next run.
        let watermark = if self.get().has_ended() { Micros::MIN } else { self.watermark.get() };
        watermark.encode(out);
    }

    fn restore(&mut self, input: &mut &[u8]) {
        self.watermark = Encode::decode(input);
    }
}

impl ProgressCell {
    /// The progress.
    #[inline(always)]
    pub fn get(&self) -> Progress {
        Progress {
            watermark: self.watermark.get(),
            latest: self.latest.get(),
            is_live: self.is_live.get(),
            by_key: self.by_key.get(),
            is_quiet: self.is_quiet.get(),
        }
    }

    /// Replaces it.
    #[inline(always)]
    pub fn set(&self, progress: Progress) {
        self.watermark.set(progress.watermark);
        self.latest.set(progress.latest);
        self.is_live.set(progress.is_live);
        self.by_key.set(progress.by_key);
        self.is_quiet.set(progress.is_quiet);
    }

    /// Copies a progress, except that the watermark does not fall. If that is to rise, `round_up` has it first.
    #[inline(always)]
    pub fn follow(&self, progress: Progress, round_up: impl FnOnce(Progress) -> Progress) {
        let held = self.watermark.get();
        self.set(if progress.watermark > held {
            round_up(progress)
        } else {
            Progress { watermark: held, ..progress }
        });
    }

    #[inline(always)]
    pub(super) fn update(&self, change: impl FnOnce(Progress) -> Progress) {
        self.set(change(self.get()));
    }
}
