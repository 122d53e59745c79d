//! Functions of a key's earlier rows that answer at once: `lag`, `had_changed`, `acc_sum` and their kin.
//!
//! Each is the state of one call for one key. `step` takes a row's arguments and gives its result.

use std::collections::VecDeque;

use super::lane_state;
use crate::Context;
use crate::fold::Fold;
use crate::saved::{Encode, encoded, saved};
use crate::state::KeyMap;
use crate::time::{Progress, Schedule};
use crate::value::{Datum, Json, Micros, OwnedJson, Stored, Text, write_json_string};

/// The last value stored.
pub struct Previous<T>(Option<T>);

impl<T> Default for Previous<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: Stored> Previous<T> {
    /// Gives the last value stored, and then stores `value` if told to.
    #[inline]
    pub fn step<'a>(
        &mut self,
        value: Option<T::Value<'_>>,
        store: bool,
        cx: &'a Context,
    ) -> Option<T::Value<'a>> {
        let previous = self.0.as_ref().map(|previous| previous.load(cx));
        if store {
            self.0 = value.map(T::store);
        }
        previous
    }

    /// Whether `value` is to be stored and differs from the last value that was.
    #[inline]
    pub fn changed(&mut self, value: Option<T::Value<'_>>, store: bool) -> Option<bool> {
        let differs = match (&self.0, value) {
            (Some(previous), Some(value)) => !previous.is(value),
            (previous, value) => previous.is_some() != value.is_some(),
        };
        if store && differs {
            self.0 = value.map(T::store);
        }
        Some(store && differs)
    }
}

/// The last `N` values stored.
pub struct Lag<T, const N: usize>(VecDeque<Option<T>>);

impl<T, const N: usize> Default for Lag<T, N> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T: Stored, const N: usize> Lag<T, N> {
    /// Gives the `N`th newest value stored, and then stores `value` if told to.
    #[inline]
    pub fn step<'a>(
        &mut self,
        value: Option<T::Value<'_>>,
        store: bool,
        cx: &'a Context,
    ) -> Option<T::Value<'a>> {
        let oldest = self.0.get(N - 1).and_then(Option::as_ref).map(|oldest| oldest.load(cx));
        if store {
            self.0.truncate(N - 1);
            self.0.push_front(value.map(T::store));
        }
        oldest
    }
}

/// An aggregate of the rows so far.
#[derive(Default)]
pub struct Running<F>(F);

impl<F: Fold> Running<F> {
    /// Starts afresh if told to, adds the row, and gives the result.
    #[inline]
    pub fn step<'a>(
        &mut self,
        input: F::Input<'_>,
        restart: bool,
        cx: &'a Context,
    ) -> F::Output<'a> {
        if restart {
            self.0 = F::default();
        }
        self.0.add(input);
        self.0.result(cx)
    }
}

/// The time of the last row that was let through.
#[derive(Default)]
pub struct Cooldown(Option<Micros>);

impl Cooldown {
    /// Whether a row is at least `duration` from the last one let through. Distance either way
    /// counts, so a clock that jumps back does not silence its device.
    #[inline]
    pub fn step(&mut self, time: Option<Micros>, duration: Micros) -> Option<bool> {
        let time = time?;
        let is_due = self.0.is_none_or(|last| last.abs_diff(time) >= duration.unsigned_abs());
        if is_due {
            self.0 = Some(time);
        }
        Some(is_due)
    }
}

/// The last value of each field of an object.
#[derive(Default)]
pub struct ChangedFields {
    /// Each field's value, and the last step in which it was present.
    fields: KeyMap<(Previous<OwnedJson>, u64)>,
    steps: u64,
}

impl ChangedFields {
    /// An object of the fields that changed, or null if none did. A missing field is a null one.
    pub fn step<'a>(
        &mut self,
        object: Option<Json<'a>>,
        ignore_nulls: bool,
        cx: &'a Context,
    ) -> Option<Json<'a>> {
        self.steps += 1;
        let mut changed = Vec::new();
        let mut note = |name: Text<'_>, value: Option<Json<'_>>| {
            changed.push(if changed.is_empty() { b'{' } else { b',' });
            write_json_string(name, &mut changed);
            changed.push(b':');
            Datum::from(value).write_json(&mut changed);
        };
        for (name, value) in object.into_iter().flat_map(|object| object.members(cx)) {
            let (previous, step) = self.fields.entry(name.as_bytes());
            *step = self.steps;
            if previous.changed(value, value.is_some() || !ignore_nulls) == Some(true) {
                note(name, value);
            }
        }
        for slot in if ignore_nulls { Vec::new() } else { self.fields.slots() } {
            if self.fields[slot].1 != self.steps {
                if self.fields[slot].0.0.is_some() {
                    note(Text::from_valid(self.fields.key(slot)), None);
                }
                self.fields.remove(slot);
            }
        }
        (!changed.is_empty())
            .then(|| Json::Object(cx.text(|out| out.extend(changed.iter().chain(b"}")))))
    }
}

/// State for each key, dropped when the key has been idle for a while.
pub struct Expiring<S> {
    schedule: Schedule,
    states: Vec<S>,
}

impl<S: Default> Expiring<S> {
    /// State that is of no use `horizon` after a key's last row, or else is kept for `retention`.
    pub fn new(horizon: Option<Micros>, retention: Option<Micros>) -> Self {
        let mut schedule = Schedule::new(horizon);
        schedule.retention = retention;
        Self { schedule, states: Vec::new() }
    }

    /// The state for a key that has a row at `time`.
    #[inline]
    pub fn entry(
        &mut self,
        key: &[u8],
        time: Option<Micros>,
        progress: Progress,
        cx: &Context,
    ) -> &mut S {
        if self.schedule.may_have_work(progress.watermark) {
            self.schedule.sweep(&mut self.states, progress, cx);
        }
        // A slow device is not an idle one.
        let time = time.unwrap_or(Micros::MIN).max(progress.age_clock(cx));
        lane_state(&mut self.states, self.schedule.touch(key, time, cx))
    }
}

encoded!([T: Stored] Previous<T> { 0 });
encoded!([T: Stored, const N: usize] Lag<T, N> { 0 });
encoded!([F: Fold] Running<F> { 0 });
encoded!(Cooldown { 0 });
encoded!(ChangedFields { fields, steps });
saved!([S: Encode] Expiring<S> { schedule, states } but {});
