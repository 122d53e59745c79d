//! Event time: how far a stream has come, and when each key's work is due.

mod clock;
mod progress;
mod schedule;

pub use clock::Clock;
pub use progress::{Progress, ProgressCell};
pub(crate) use schedule::{Due, Schedule};

use crate::value::Micros;
use crate::{Context, Reason};

const SECOND: Micros = 1_000_000;
pub(crate) const DAY: Micros = 86_400 * SECOND;

/// How long a live window with no declared lateness stays open after its clock has passed its end.
pub const GRACE: Micros = 5 * SECOND;

/// How long after an event a clock starts to run on. A pause shorter than this is the pipe's or
/// the scheduler's, and must not change a result.
pub(crate) const PAUSE: Micros = SECOND / 5;

/// Whether an event is dated more than `slack` after the host's clock. A host that says it is
/// before 2020 has not set its clock, and is no judge.
#[inline]
pub(crate) fn is_ahead_of_host(time: Micros, slack: Micros, cx: &Context) -> bool {
    const YEAR_2020: Micros = 1_577_836_800 * SECOND;
    let wall = cx.now().wall;
    time > wall + slack && wall >= YEAR_2020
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
    time.saturating_sub(time.wrapping_sub(offset).rem_euclid(size))
}
