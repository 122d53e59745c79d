//! Event time: how far a stream has come, and when each key's work is due.

mod clock;
mod progress;
mod schedule;

pub use clock::Clock;
pub use progress::{Progress, ProgressCell};
pub(crate) use schedule::{Due, Schedule};

use crate::saved::encoded_as;
use crate::value::Micros;
use crate::{Context, Reason};

const SECOND: Micros = 1_000_000;
pub(crate) const DAY: Micros = 86_400 * SECOND;

/// How long a live window with no declared lateness stays open after its clock has passed its end.
pub const GRACE: Micros = 5 * SECOND;

/// How long after an event a clock starts to run on. A pause shorter than this is the pipe's or
/// the scheduler's, and must not change a result.
pub(crate) const PAUSE: Micros = SECOND / 5;

/// The latest of some times. Before the first it is `Micros::MIN`, which is quicker to compare than a `None`.
#[derive(Clone, Copy)]
pub(crate) struct Latest(pub(crate) Micros);

impl Default for Latest {
    #[inline]
    fn default() -> Self {
        Self(Micros::MIN)
    }
}

impl Latest {
    #[inline(always)]
    pub(crate) fn raise(&mut self, time: Micros) -> Micros {
        self.0 = self.0.max(time);
        self.0
    }
}

encoded_as! {
    (Latest):
        |latest| Some(latest.0).filter(|time| *time != Micros::MIN),
        |time: Option<Micros>| Self(time.unwrap_or(Micros::MIN));
}

/// Whether an event is dated more than `slack` after the host's clock, if that can be trusted.
#[inline]
pub(crate) fn is_ahead_of_host(time: Micros, slack: Micros, cx: &Context) -> bool {
    time > cx.trusted_wall().saturating_add(slack)
}

/// The time of an event, or a reject if it has none.
#[inline]
pub fn required(time: Option<Micros>, cx: &Context) -> Option<Micros> {
    if time.is_none() {
        cx.report(Reason::NoTime, &"the event has no usable time");
    }
    time
}

/// The time of an event that must wait for other files to catch up. One with a wrong clock does not.
#[inline]
pub fn beyond(time: Option<Micros>, until: Micros, cx: &Context) -> Option<Micros> {
    time.filter(|&time| time > until && !is_ahead_of_host(time, 0, cx))
}

/// Rejects an event that came after its window had closed.
pub(crate) fn report_late(cx: &Context) {
    cx.report(Reason::Late, &"the event is late: results for its time were already emitted");
}

/// The start of the window of `size` that holds `time`, where one starts at `offset`.
#[inline]
pub fn window_start(time: Micros, size: Micros, offset: Micros) -> Micros {
    // Dividing without signs takes a third of the instructions.
    match u64::try_from(time).ok().zip(u64::try_from(offset).ok()) {
        Some((later, earlier)) if later >= earlier => {
            time - ((later - earlier) % size as u64) as Micros
        }
        _ => time.saturating_sub(time.wrapping_sub(offset).rem_euclid(size)),
    }
}
