//! The order of a pipeline's work, in terms that its shards agree on.
//!
//! A *shard* is a copy of a pipeline that sees the time of every event, and takes only the events
//! of some keys. All go through the same steps: one for the timers of each operator, and one for
//! each event. Within a step, timers fire by their time and then by the event that they stem from.
//! So sorting the shards' results by their [`Turn`]s gives the order of a single pipeline.

use std::cell::Cell;

use crate::value::Micros;

/// When a result or problem came about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Turn {
    step: u64,
    timer: (Micros, u32),
}

/// Counts the steps.
#[derive(Debug, Default)]
pub struct Turns {
    /// The number of this shard. With none, operators order their timers in their own ways.
    pub(crate) shard: Option<u8>,
    step: Cell<u64>,
    events: Cell<u32>,
    time: Cell<Micros>,
    /// The number of the event that the current work stems from.
    origin: Cell<u32>,
}

impl Turns {
    /// Starts the step for an operator's timers.
    #[inline(always)]
    pub fn step(&self) {
        self.step.update(|step| step + 1);
    }

    /// Starts the step for an event of the shard `owner`, and says whether this one is to take it.
    #[inline(always)]
    pub(crate) fn event(&self, owner: Option<u8>) -> bool {
        self.step();
        self.events.update(|events| events.wrapping_add(1));
        self.origin.set(self.events.get());
        owner.is_none() || owner == self.shard
    }

    /// Says that a timer fires, whose tag is an [`origin`](Self::origin).
    #[inline(always)]
    pub(crate) fn timer(&self, (time, tag): (Micros, u32)) {
        self.time.set(time);
        self.origin.set(tag);
    }

    /// In a shard, the tag for a timer that the current work sets.
    #[inline(always)]
    pub(crate) fn origin(&self) -> Option<u32> {
        self.shard.map(|_| self.origin.get())
    }

    /// The current turn.
    #[inline]
    pub fn now(&self) -> Turn {
        Turn { step: self.step.get(), timer: (self.time.get(), self.origin.get()) }
    }
}
