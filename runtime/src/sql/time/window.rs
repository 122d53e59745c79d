//! The arithmetic of windows, on instants as plain microseconds.

use jiff::tz::TimeZone;

use super::Moment;
use crate::Context;
use crate::value::temporal::HOUR;
use crate::value::{Micros, Time, Timestamp, Timestamptz};

/// Lengths up to this are elapsed time, so that an hour which the clocks repeat has its own windows.
const CLOCK_CHANGE: Micros = HOUR;

/// Microseconds since 1970.
#[inline]
pub fn to_micros(moment: impl Moment) -> Micros {
    moment.micros()
}

/// The inverse of [`to_micros`].
#[inline]
pub fn timestamptz_from_micros(micros: Micros) -> Timestamptz {
    Timestamptz(micros)
}

/// The inverse of [`to_micros`].
#[inline]
pub fn timestamp_from_micros(micros: Micros) -> Timestamp {
    Timestamp(micros)
}

/// The last instant up to `at` when the local clocks reached a multiple of `size` past `offset`.
pub fn local_window_start(at: Micros, size: Micros, offset: Micros, cx: &Context) -> Micros {
    floor_on_clock(Timestamptz(at), size, offset, cx.zone()).0
}

pub(super) fn floor_on_clock<T: Moment>(
    moment: T,
    size: Micros,
    offset: Micros,
    zone: &TimeZone,
) -> T {
    let local = moment.local(zone).0;
    let excess = local.saturating_sub(offset).checked_rem_euclid(size).unwrap_or(0);
    T::from_micros(if size <= CLOCK_CHANGE {
        moment.micros().saturating_sub(excess)
    } else {
        Timestamp(local.saturating_sub(excess)).first_reached_in(T::clock_zone(zone)).0
    })
}

/// The instant when the local clocks have moved on from `at` by `micros`.
pub fn local_add(at: Micros, micros: Micros, cx: &Context) -> Micros {
    if (-CLOCK_CHANGE..=CLOCK_CHANGE).contains(&micros) {
        return at.saturating_add(micros);
    }
    // A day whose midnight the clocks skip still ends at the next one.
    let reached = Timestamptz(at.saturating_sub(1)).to_local(cx.zone()).0.saturating_add(1);
    let local = Timestamptz(at).to_local(cx.zone()).0;
    let start =
        if Timestamp(reached).time() == Time::MIDNIGHT { reached.min(local) } else { local };
    Timestamp(start.saturating_add(micros)).first_reached_in(cx.zone()).0
}
