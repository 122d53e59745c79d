//! Windows whose bounds follow from a row's time alone: tumbling, hopping and snapshot windows.

use smallvec::SmallVec;

use super::{EmitWindow, Window, lane_state};
use crate::Context;
use crate::fold::Fold;
use crate::row::{Bytes, Pack, Values};
use crate::saved::{encoded, encoded_as, saved};
use crate::state::Timeline;
use crate::time::{Progress, Schedule, report_late};
use crate::value::Micros;

/// How many separate runs of emitted windows a key remembers.
const MAX_EMITTED_RUNS: usize = 8;

/// The starts of the hopping windows that hold a time, earliest first.
pub struct Hops {
    next: Micros,
    last: Micros,
    hop: Micros,
}

impl Hops {
    /// The windows of `size`, of which the last to hold `time` starts at `last`.
    #[inline]
    pub fn new(time: Option<Micros>, last: Option<Micros>, size: Micros, hop: Micros) -> Self {
        let Some((time, last)) = time.zip(last) else { return Self { next: 1, last: 0, hop } };
        let earlier = (size - 1 - (time - last)).div_euclid(hop);
        Self { next: last.saturating_sub(earlier * hop), last, hop }
    }
}

impl Iterator for Hops {
    type Item = Micros;

    #[inline]
    fn next(&mut self) -> Option<Micros> {
        let start = Some(self.next).filter(|start| *start <= self.last)?;
        self.next += self.hop;
        Some(start)
    }
}

/// The ends and folds of the last window that a row had to look for, and of those that overlap it, in order.
#[derive(Default)]
struct Recent(SmallVec<(Micros, u32), 1>);

impl Recent {
    fn add(&mut self, (start, end): (Micros, Micros), fold: u32) {
        self.0.retain(|(other, _)| other.abs_diff(end) < end.abs_diff(start));
        if let Err(index) = self.0.binary_search(&(end, fold)) {
            self.0.insert(index, (end, fold));
        }
    }
}

/// The open windows of one group.
#[derive(Default)]
struct Group {
    label: Bytes,
    recent: Recent,
    /// Each window's end, and its start and the number of its fold.
    open: Timeline<(Micros, u32)>,
    /// By key, the spans of time whose windows have been emitted.
    emitted: Vec<(Micros, Micros)>,
}

impl Group {
    fn note_emitted(&mut self, start: Micros, end: Micros) {
        match self.emitted.iter_mut().find(|(first, last)| (*first..=*last).contains(&start)) {
            Some((_, last)) => *last = end.max(*last),
            None => self.emitted.push((start, end)),
        }
        if self.emitted.len() > MAX_EMITTED_RUNS {
            self.emitted.sort_unstable();
            self.emitted[0].1 = self.emitted.remove(1).1.max(self.emitted[0].1);
        }
    }
}

/// Everything but the folds, so that it is compiled once.
struct OpenWindows {
    schedule: Schedule,
    groups: Vec<Group>,
    /// What to add to a window's end to get the watermark that closes it.
    closes_after: Micros,
    vacant_folds: Vec<u32>,
    fold_count: u32,
    /// In a shard, the event that each fold's window stems from.
    origins: Vec<u32>,
    /// The group being closed, and through when.
    closing: Option<(usize, Micros)>,
    /// After a hopping window, the group and the place in its `recent` of the row's next one.
    next_hop: Option<(usize, usize)>,
}

impl OpenWindows {
    #[inline(always)]
    fn fold(
        &mut self,
        key: &[u8],
        time: Micros,
        window: (Micros, Micros),
        label: impl Values,
        progress: impl Fn() -> Progress,
        cx: &Context,
    ) -> Option<u32> {
        // Under a watermark, a row for an open window changes nothing in the schedule.
        if !progress().by_key
            && window.1 + self.closes_after > progress().watermark
            && let Some(fold) = self.find_recent(key, window.1)
        {
            return Some(fold);
        }
        self.find_or_open(key, time, window, &{ label }, progress(), cx)
    }

    #[inline(always)]
    fn find_recent(&mut self, key: &[u8], end: Micros) -> Option<u32> {
        let (slot, mut index) = match self.next_hop {
            Some((slot, index)) if self.schedule.has_key(slot, key) => (slot, index),
            _ => (self.schedule.find(key)?, 0),
        };
        let recent = self.groups[slot].recent.0.as_slice();
        if let [(own, fold)] = *recent {
            return (own == end).then_some(fold);
        }
        if recent.get(index).is_none_or(|(own, _)| *own != end) {
            index = recent.binary_search_by_key(&end, |(own, _)| *own).ok()?;
        }
        self.next_hop = (index + 1 < recent.len()).then_some((slot, index + 1));
        Some(recent[index].1)
    }

    fn find_or_open(
        &mut self,
        key: &[u8],
        time: Micros,
        (start, end): (Micros, Micros),
        label: &dyn Pack,
        progress: Progress,
        cx: &Context,
    ) -> Option<u32> {
        // `recent` is not all saved, so whether it has a window must change nothing else.
        if !progress.by_key
            && end + self.closes_after > progress.watermark
            && let Some(group) = self.schedule.find(key).map(|slot| &mut self.groups[slot])
            && let Some((_, fold)) = group.open.get(end)
        {
            group.recent.add((start, end), fold);
            return Some(fold);
        }
        let slot = self.schedule.lane(key, time, progress.by_key, cx);
        let group = lane_state(&mut self.groups, slot);
        let was_emitted =
            || group.emitted.iter().any(|&(first, last)| first <= start && end <= last);
        let open = group.open.get(end);
        if end + self.closes_after <= progress.watermark || open.is_none() && was_emitted() {
            report_late(cx);
            return None;
        }
        if group.open.first().is_none() {
            group.label = Bytes::from(cx.build(|row| label.pack(row)));
        }
        let (_, fold) = open.unwrap_or_else(|| {
            self.fold_count += u32::from(self.vacant_folds.is_empty());
            let fold = self.vacant_folds.pop().unwrap_or(self.fold_count - 1);
            if let Some(origin) = cx.turns.origin() {
                *lane_state(&mut self.origins, fold as usize) = origin;
            }
            group.open.insert(end, (start, fold));
            (start, fold)
        });
        group.recent.add((start, end), fold);
        self.reschedule(slot);
        Some(fold)
    }

    fn reschedule(&mut self, slot: usize) {
        let first = self.groups[slot].open.first();
        self.schedule.set_due(slot, first.map(|(end, (_, fold))| self.timer(slot, end, fold)));
    }

    /// When a window of the group in a slot closes, and its tag.
    fn timer(&self, slot: usize, end: Micros, fold: u32) -> (Micros, u32) {
        (end + self.closes_after, self.origins.get(fold as usize).copied().unwrap_or(slot as u32))
    }

    /// Closes the next window that is due, and returns its bounds, label and fold.
    fn close_next(
        &mut self,
        progress: Progress,
        cx: &Context,
    ) -> Option<(Micros, Micros, &[u8], u32)> {
        loop {
            let Some((slot, through)) =
                self.closing.or_else(|| self.schedule.next_due(progress, cx))
            else {
                self.schedule.sweep(&mut self.groups, progress, cx);
                return None;
            };
            let group = &mut self.groups[slot];
            if let Some((end, (start, fold))) = group.open.first()
                && end + self.closes_after <= through
            {
                group.open.remove_first();
                if progress.by_key {
                    group.note_emitted(start, end);
                }
                group.recent.0.retain(|(other, _)| *other != end);
                self.closing = Some((slot, through));
                self.vacant_folds.push(fold);
                cx.turns.timer(self.timer(slot, end, fold));
                return Some((start, end, &self.groups[slot].label, fold));
            }
            self.closing = None;
            self.reschedule(slot);
        }
    }
}

/// Summarises each group's rows in each window, and emits a window once, when it closes.
pub struct FixedWindows<F> {
    windows: OpenWindows,
    folds: Vec<F>,
}

impl<F: Fold> FixedWindows<F> {
    /// Windows of about `size` that hold their start, or if `holds_end` their end.
    pub fn new(size: Micros, holds_end: bool) -> Self {
        let (groups, vacant_folds) = Default::default();
        let (schedule, closes_after) = (Schedule::new(Some(size)), Micros::from(holds_end));
        Self {
            windows: OpenWindows {
                schedule,
                groups,
                closes_after,
                vacant_folds,
                fold_count: 0,
                origins: Vec::new(),
                closing: None,
                next_hop: None,
            },
            folds: Vec::new(),
        }
    }

    /// Sets how long a key that goes by its own clock is remembered.
    pub fn retain_for(mut self, retention: Micros) -> Self {
        self.windows.schedule.retention = Some(retention);
        self
    }

    /// Waits longer by key, for rows that earlier operators may have held back.
    pub fn wait_longer(mut self, delay: Micros) -> Self {
        self.windows.schedule.grace = self.windows.schedule.grace.saturating_add(delay);
        self
    }

    /// The number and the fold of the `window` of a row at `time`, or a reject if that has closed.
    #[inline(always)]
    pub fn fold(
        &mut self,
        key: &[u8],
        time: Micros,
        window: (Micros, Micros),
        label: impl Values,
        progress: impl Fn() -> Progress,
        cx: &Context,
    ) -> Option<(usize, &mut F)> {
        let number = self.windows.fold(key, time, window, label, progress, cx)? as usize;
        Some((number, lane_state(&mut self.folds, number)))
    }

    /// Emits the windows that have closed.
    #[inline(always)]
    pub fn advance(
        &mut self,
        progress: impl Fn() -> Progress,
        cx: &Context,
        emit: &mut EmitWindow<'_, F>,
    ) {
        if self.windows.schedule.may_have_work(progress().watermark) {
            self.catch_up(progress(), cx, emit);
        }
    }

    #[inline(never)]
    fn catch_up(&mut self, progress: Progress, cx: &Context, emit: &mut EmitWindow<'_, F>) {
        while let Some((start, end, label, fold)) = self.windows.close_next(progress, cx) {
            emit(Window {
                start,
                end,
                label,
                fold: &std::mem::take(&mut self.folds[fold as usize]),
                number: fold as usize,
            });
        }
    }
}

// It is only a short cut, so one window will do.
encoded_as! {
    (Recent): |recent| recent.0.last().copied(), |last: Option<(Micros, u32)>| Self(last.into_iter().collect());
}
encoded!(Group { label, recent, open, emitted });
saved!(OpenWindows { schedule, groups, vacant_folds, fold_count } but { closes_after, closing, next_hop, origins });
saved!([F: Fold] FixedWindows<F> { windows, folds } but {});
