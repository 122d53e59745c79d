//! When each key's work is due.
//!
//! An operator has a *lane* for each key, and says at which event time the lane next has work. The
//! schedule hands the lanes back when the watermark reaches that time or, on a live source with no
//! declared lateness, a grace period after the key's own clock has.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{DAY, GRACE, Progress, SECOND, is_ahead_of_host};
use crate::Context;
use crate::saved::{encoded, saved};
use crate::state::KeyMap;
use crate::value::Micros;

/// The event time at which a lane has work, and a tag that orders lanes due together.
pub(crate) type Due = Option<(Micros, u32)>;

#[derive(Clone, Copy)]
struct Lane {
    due: Due,
    /// When the lane is handed back: an event time, or by key a live time.
    timer: Option<Micros>,
    /// The key's clock: its latest event time, and the live time at which that came.
    latest: Micros,
    moved_at: Micros,
    /// By key, the live time of its last event.
    heard_at: Micros,
    /// By key, the event time that the clock had reached when the grace period began.
    passed: Option<Micros>,
    /// By key, whether the last event was a leap into the future that the clock did not follow.
    has_doubt: bool,
}

impl Default for Lane {
    fn default() -> Self {
        Self {
            due: None,
            timer: None,
            latest: Micros::MIN,
            moved_at: 0,
            heard_at: 0,
            passed: None,
            has_doubt: false,
        }
    }
}

impl Lane {
    /// Whether a key's clock follows an event. One date in the future is a glitch, which must not
    /// make the device's later events late. Two in a row are a clock that was set.
    #[inline(never)]
    fn follows(&mut self, time: Micros, cx: &Context) -> bool {
        self.heard_at = cx.now().live;
        let expected = self.latest.saturating_add(cx.now().live - self.moved_at);
        self.has_doubt = !self.has_doubt
            && self.latest != Micros::MIN
            && time > expected.saturating_add(GRACE)
            && is_ahead_of_host(time, GRACE, cx);
        time > self.latest && !self.has_doubt
    }

    /// The live time at which work due at `time` is done by key, unless its timer stays as it is.
    #[inline(never)]
    fn timer_by_key(&mut self, time: Micros, grace: Micros) -> Option<Micros> {
        let timer = if self.passed.is_some() {
            return None;
        } else if self.latest < time {
            self.moved_at.saturating_add(time.saturating_sub(self.latest)).saturating_add(grace)
        } else {
            // The clock may have passed already, by running on.
            let timer = self.timer.unwrap_or(Micros::MAX).min(self.heard_at.saturating_add(grace));
            self.passed = Some(if Some(timer) == self.timer { time } else { self.latest });
            timer
        };
        (self.timer != Some(timer)).then_some(timer)
    }
}

pub(crate) struct Schedule {
    lanes: KeyMap<Lane>,
    /// Timers with their tags and lanes. One that is no longer its lane's is skipped.
    timers: BinaryHeap<Reverse<(Micros, u32, u32)>>,
    by_key: bool,
    pub(crate) grace: Micros,
    /// Whether, by key, wildly wrong dates get lanes of their own.
    pub(crate) splits_eras: bool,
    /// How long after its latest event a lane with no work is of no more use.
    pub(crate) horizon: Option<Micros>,
    /// How long a lane is kept if there is no horizon.
    pub(crate) retention: Option<Micros>,
    next_sweep: Micros,
    /// The same, but saved. A restored one is checked first, as the rule or its clock may be another.
    planned_sweep: Micros,
    /// A watermark before which there is certainly nothing to do.
    idle_until: Micros,
}

impl Schedule {
    pub(crate) fn new(horizon: Option<Micros>) -> Self {
        let (lanes, timers) = Default::default();
        Self {
            lanes,
            timers,
            by_key: false,
            grace: GRACE,
            splits_eras: true,
            horizon,
            retention: None,
            next_sweep: Micros::MIN,
            planned_sweep: Micros::MIN,
            idle_until: Micros::MIN,
        }
    }

    /// The lane of a key that has an event at `time`.
    #[inline(always)]
    pub(crate) fn lane(&mut self, key: &[u8], time: Micros, by_key: bool, cx: &Context) -> usize {
        self.by_key = by_key;
        let is_split = by_key && self.splits_eras;
        self.touch(if is_split { key_in_era(key, time, cx) } else { key }, time, cx)
    }

    /// The lane of exactly this key, if it has one.
    #[inline(always)]
    pub(crate) fn find(&self, key: &[u8]) -> Option<usize> {
        self.lanes.find(key)
    }

    /// Whether a lane is this key's.
    #[inline(always)]
    pub(crate) fn has_key(&self, slot: usize, key: &[u8]) -> bool {
        self.lanes.has_key(slot, key)
    }

    /// The lane of exactly this key, with its clock moved on to `time`.
    #[inline(always)]
    pub(crate) fn touch(&mut self, key: &[u8], time: Micros, cx: &Context) -> usize {
        let slot = self.lanes.slot(key);
        let lane = &mut self.lanes[slot];
        if !self.by_key || lane.follows(time, cx) {
            (lane.latest, lane.moved_at) = (time.max(lane.latest), cx.now().live);
        }
        slot
    }

    /// Says when a lane next has work. By key, this must follow each of its events.
    #[inline(always)]
    pub(crate) fn set_due(&mut self, slot: usize, due: Due) {
        let lane = &mut self.lanes[slot];
        let Some((time, tag)) = due else { return lane.due = None };
        let earlier = lane.due.replace((time, tag));
        let timer = if self.by_key {
            self.idle_until = Micros::MIN;
            lane.timer_by_key(time, self.grace)
        } else {
            // A timer that is too early is moved when it comes, which is cheaper than moving it for each event.
            let is_early_enough =
                lane.timer.is_some() && earlier.is_some_and(|earlier| earlier <= (time, tag));
            (!is_early_enough).then_some(time)
        };
        if let Some(timer) = timer {
            lane.timer = Some(timer);
            self.idle_until = self.idle_until.min(timer);
            self.timers.push(Reverse((timer, tag, slot as u32)));
            if self.timers.len() > 2 * self.lanes.len() + 64 {
                self.rebuild_timers();
            }
        }
    }

    #[cold]
    fn rebuild_timers(&mut self) {
        let mut timers = Vec::new();
        for slot in self.lanes.slots() {
            let lane = &mut self.lanes[slot];
            match (lane.due, &mut lane.timer) {
                (Some((time, tag)), Some(timer)) => {
                    *timer = if self.by_key { *timer } else { time };
                    timers.push(Reverse((*timer, tag, slot as u32)));
                }
                _ => (lane.timer, lane.passed) = (None, None),
            }
        }
        self.timers = timers.into();
    }

    /// Whether [`Schedule::next_due`] or [`Schedule::sweep`] may have anything to do.
    #[inline(always)]
    pub(crate) fn may_have_work(&self, watermark: Micros) -> bool {
        watermark >= self.idle_until
    }

    #[inline(always)]
    fn next_timer(&self) -> Option<Micros> {
        self.timers.peek().map(|Reverse((timer, ..))| *timer)
    }

    #[inline]
    fn now(&self, progress: Progress, cx: &Context) -> Micros {
        if progress.by_key && !progress.has_ended() { cx.now().live } else { progress.watermark }
    }

    /// A lane that has work, and the event time through which to do it. Lanes come in order of time.
    #[inline(always)]
    pub(crate) fn next_due(&mut self, progress: Progress, cx: &Context) -> Option<(usize, Micros)> {
        if self.by_key && progress.has_ended() {
            self.by_key = false;
            self.rebuild_timers();
        }
        loop {
            let now = self.now(progress, cx);
            let Reverse((timer, tag, slot)) =
                *self.timers.peek().filter(|Reverse((timer, ..))| *timer <= now)?;
            self.timers.pop();
            let lane = &mut self.lanes[slot as usize];
            if lane.timer == Some(timer) {
                let (due, passed) = (lane.due.take(), lane.passed.take());
                lane.timer = None;
                match due {
                    Some(later) if later > (timer, tag) && !self.by_key => {
                        self.set_due(slot as usize, due)
                    }
                    Some((time, _)) if self.by_key => {
                        return Some((slot as usize, passed.unwrap_or(time)));
                    }
                    Some((time, _)) => {
                        let before_others =
                            self.next_timer().map_or(now, |next| now.min(next.saturating_sub(1)));
                        return Some((slot as usize, time.max(before_others)));
                    }
                    None => {}
                }
            }
        }
    }

    #[inline]
    fn sweep_clock(&self, progress: Progress, cx: &Context) -> Micros {
        if self.horizon.is_some() && !progress.by_key {
            progress.watermark
        } else {
            progress.age_clock(cx)
        }
    }

    /// Now and then, removes the lanes that have been idle for too long and resets their `states`.
    #[inline(always)]
    pub(crate) fn sweep<S: Default>(&mut self, states: &mut [S], progress: Progress, cx: &Context) {
        let now = self.sweep_clock(progress, cx);
        if now >= self.next_sweep {
            self.remove_idle(now, progress)
                .into_iter()
                .for_each(|slot| states[slot] = S::default());
        }
        if !progress.by_key && (self.horizon.is_some() || self.next_sweep == Micros::MAX) {
            self.idle_until = self.next_sweep.min(self.next_timer().unwrap_or(Micros::MAX));
        }
    }

    fn remove_idle(&mut self, now: Micros, progress: Progress) -> Vec<usize> {
        let idle = match (self.horizon, self.retention) {
            // A device that has gone quiet may yet upload a backlog that belongs with what it sent before.
            (Some(horizon), retention) if progress.by_key => horizon.max(retention.unwrap_or(DAY)),
            (Some(idle), _) | (None, Some(idle)) => idle,
            (None, None) => Micros::MAX,
        };
        let next =
            if idle == Micros::MAX { idle } else { now.saturating_add((idle / 2).max(SECOND)) };
        if now < self.planned_sweep && self.planned_sweep <= next {
            self.next_sweep = self.planned_sweep;
            return Vec::new();
        }
        (self.next_sweep, self.planned_sweep) = (next, next);
        let by_live_time = progress.by_key || progress.latest == Micros::MIN;
        let mut slots = self.lanes.slots();
        slots.retain(|&slot| {
            let lane = self.lanes[slot];
            lane.due.is_none()
                && if by_live_time { lane.moved_at } else { lane.latest }.saturating_add(idle) < now
        });
        slots.iter().for_each(|&slot| _ = self.lanes.remove(slot));
        slots
    }
}

/// Gives wildly wrong dates lanes of their own, so that one does not upset its device's clock.
#[inline(never)]
fn key_in_era<'a>(key: &'a [u8], time: Micros, cx: &'a Context) -> &'a [u8] {
    const YEAR_2000: Micros = 946_684_800 * SECOND;
    // No key starts with either byte.
    let era = match time {
        ..YEAR_2000 => 0xFD,
        _ if is_ahead_of_host(time, 366 * DAY, cx) => 0xFE,
        _ => return key,
    };
    cx.build(|marked| marked.extend([era].iter().chain(key)))
}

encoded!(Lane { due, timer, latest, moved_at, heard_at, passed, has_doubt });
saved!(Schedule { lanes, timers, by_key, planned_sweep } but { grace, splits_eras, horizon, retention, next_sweep, idle_until });
