//! Gives each key's rows to a state machine in order of time.
//!
//! Frames, sliding and session windows and the joins of two streams are all [`Sequence`]s. Waiting
//! for stragglers, firing timers and freeing idle keys are written here, once.

use super::lane_state;
use crate::row::{Piece, Unpack, Values, take_array};
use crate::saved::{Encode, encoded, encoded_as, saved};
use crate::state::SortingQueue;
use crate::time::{Due, GRACE, Latest, Progress, Schedule, is_ahead_of_host, report_late};
use crate::value::Micros;
use crate::{Context, Reason};

/// A row on its way to a [`Sequence`].
#[derive(Clone, Copy)]
pub struct Arrival<'a, I = (), L = ()> {
    /// Its event time.
    pub time: Micros,
    /// What the sequence needs to know of it: its side of a join, or whether it triggers a window.
    pub mark: u8,
    /// What it contributes to a fold.
    pub input: Piece<'a, I>,
    /// What is to come out with a result.
    pub label: Piece<'a, L>,
}

impl<'a, I: Values, L: Values> Arrival<'a, I, L> {
    /// A row whose parts have yet to be packed.
    #[inline(always)]
    pub fn new(time: Micros, mark: u8, input: I, label: L) -> Self {
        Self { time, mark, input: Piece::Values(input), label: Piece::Values(label) }
    }
}

impl<'a> Arrival<'a> {
    #[inline(always)]
    fn read(time: Micros, mut row: &'a [u8]) -> Self {
        let ([mark], input) = (take_array(&mut row), Unpack::take(&mut row));
        Self { time, mark, input: Piece::Packed(input), label: Piece::Packed(row) }
    }
}

/// The state of one key in an operator that needs its rows in order.
pub trait Sequence: Default + Encode {
    /// What all keys share.
    type Rule;
    /// Where results go.
    type Emit<'e>: ?Sized;
    /// Whether one row affects the next.
    const KEEPS_STATE: bool = true;

    /// How long after its last row the state is of no more use, if ever.
    fn horizon(rule: &Self::Rule) -> Option<Micros>;

    /// Takes the next row. Every timer due by its time has fired.
    fn take(
        &mut self,
        rule: &Self::Rule,
        row: Arrival<'_, impl Values, impl Values>,
        cx: &Context,
        emit: &mut Self::Emit<'_>,
    );

    /// The time of the next timer. `Micros::MAX` is the end of the input.
    fn due(&self, _: &Self::Rule) -> Option<Micros> {
        None
    }

    /// Fires the timer due at a time. Every row dated before that has been taken.
    fn fire(&mut self, _: &Self::Rule, _due: Micros, _: &mut Self::Emit<'_>) {}
}

/// What becomes of a row that comes after later ones of its key have been taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Late {
    /// It is rejected, as is any row behind the watermark.
    Reject,
    /// It is taken all the same, and reported.
    Report,
    /// It is taken all the same. The sequence reports it if it must.
    Take,
    /// Nothing waits: rows are taken as they arrive.
    NeverWait,
}

impl Late {
    /// Reports a row that is late if that is called for, and says whether it is rejected.
    #[cold]
    fn refuses(self, cx: &Context) -> bool {
        match self {
            Self::Reject => report_late(cx),
            Self::Report => {
                cx.report(Reason::Late, &"the event is late, and was taken out of order")
            }
            Self::Take | Self::NeverWait => {}
        }
        self == Self::Reject
    }
}

#[derive(Default)]
struct Lane<S> {
    state: S,
    waiting: SortingQueue,
    /// The time that the state has reached.
    reached: Latest,
    /// The tag of the last row taken.
    tag: u32,
}

/// An operator made of one [`Sequence`] for each key.
pub struct Ordered<S: Sequence> {
    rule: S::Rule,
    late: Late,
    schedule: Schedule,
    lanes: Vec<Lane<S>>,
    /// Counts rows, so that those with one time keep their order of arrival.
    arrivals: u32,
}

impl<S: Sequence> Ordered<S> {
    /// An operator with no keys yet.
    pub fn new(rule: S::Rule, late: Late) -> Self {
        let mut schedule = Schedule::new(S::horizon(&rule));
        // Rows that are taken as they arrive belong together whatever their dates.
        schedule.splits_eras = late != Late::NeverWait;
        Self { schedule, rule, late, lanes: Vec::new(), arrivals: 0 }
    }

    /// Sets how long an idle key is remembered where nothing else bounds that.
    pub fn retain_for(mut self, retention: Micros) -> Self {
        self.schedule.retention = Some(retention);
        self
    }

    /// Waits longer by key, for rows that earlier operators may have held back.
    pub fn wait_longer(mut self, delay: Micros) -> Self {
        self.schedule.grace = self.schedule.grace.saturating_add(delay);
        self
    }

    /// Takes a row now if none can come before it, or else holds it.
    #[inline(always)]
    pub fn push(
        &mut self,
        key: &[u8],
        row: Arrival<'_, impl Values, impl Values>,
        progress: impl Fn() -> Progress,
        cx: &Context,
        emit: &mut S::Emit<'_>,
    ) {
        let Progress { watermark, by_key, is_live, .. } = progress();
        if row.time < watermark && self.late == Late::Reject {
            return report_late(cx);
        }
        // By key, an overdue timer waits for `advance`: this row may be a window's result that was
        // due before it. In a shard, the other keys' timers wait for their turn.
        let (mut is_behind, origin) = (self.schedule.may_have_work(watermark), cx.turns.origin());
        if is_behind && origin.is_none() {
            is_behind = false;
            if !by_key || row.time <= watermark {
                self.catch_up(progress(), cx, emit);
            }
        }
        self.arrivals = self.arrivals.wrapping_add(1);
        let (slot, tag) =
            (self.schedule.lane(key, row.time, by_key, cx), origin.unwrap_or(self.arrivals));
        let lane = lane_state(&mut self.lanes, slot);
        if is_behind {
            self.schedule.set_due(slot, lane.catch_up(&self.rule, watermark, cx, emit));
        }
        let is_late = row.time < lane.reached.0;
        if is_late && self.late.refuses(cx) {
            return;
        }
        // Waiting for a wrong clock to come true could take for ever.
        let cannot_wait = !S::KEEPS_STATE && is_live && is_ahead_of_host(row.time, GRACE, cx);
        if row.time <= watermark || is_late || cannot_wait || self.late == Late::NeverWait {
            if !cannot_wait {
                lane.reached.raise(row.time);
            }
            lane.tag = tag;
            lane.state.take(&self.rule, row, cx, emit);
        } else {
            row.input.with_bytes(cx, |input| {
                let packed =
                    (Piece::<()>::Packed(std::slice::from_ref(&row.mark)), input, row.label);
                lane.waiting.push(row.time, tag, packed);
            });
        }
        self.schedule.set_due(slot, lane.next(&self.rule).0);
    }

    /// Takes the rows and fires the timers whose time has come.
    #[inline(always)]
    pub fn advance(
        &mut self,
        progress: impl Fn() -> Progress,
        cx: &Context,
        emit: &mut S::Emit<'_>,
    ) {
        if self.schedule.may_have_work(progress().watermark) {
            self.catch_up(progress(), cx, emit);
        }
    }

    #[inline(never)]
    fn catch_up(&mut self, progress: Progress, cx: &Context, emit: &mut S::Emit<'_>) {
        while let Some((slot, through)) = self.schedule.next_due(progress, cx) {
            let due =
                self.lanes[slot].run(&self.rule, through, cx, emit, |timer| cx.turns.timer(timer));
            self.schedule.set_due(slot, due);
        }
        self.schedule.sweep(&mut self.lanes, progress, cx);
    }
}

impl<S: Sequence> Lane<S> {
    /// When it next has work, and whether that is a row and not a timer.
    #[inline(always)]
    fn next(&self, rule: &S::Rule) -> (Due, bool) {
        let timer = self.state.due(rule);
        match self.waiting.first() {
            Some(row) if timer.is_none_or(|timer| row.0 < timer) => (Some(row), true),
            _ => (timer.map(|time| (time, self.tag)), false),
        }
    }

    /// The same as [`Lane::run`], as part of other work.
    #[inline(never)]
    fn catch_up(
        &mut self,
        rule: &S::Rule,
        through: Micros,
        cx: &Context,
        emit: &mut S::Emit<'_>,
    ) -> Due {
        self.run(rule, through, cx, emit, |_| {})
    }

    /// Does the work due through a time, and says when there is more. It tells `begin` of each timer that the schedule would hold.
    #[inline(always)]
    fn run(
        &mut self,
        rule: &S::Rule,
        through: Micros,
        cx: &Context,
        emit: &mut S::Emit<'_>,
        begin: impl Fn((Micros, u32)),
    ) -> Due {
        let mut last = None;
        loop {
            let (due, is_row) = self.next(rule);
            let Some((time, tag)) = due.filter(|(time, _)| *time <= through) else { return due };
            // Rows that only pass through share a lane with other shards' rows.
            if last.replace(time) != Some(time) || !S::KEEPS_STATE {
                begin((time, tag));
            }
            // An input that has ended may have more in the next run.
            if time != Micros::MAX {
                self.reached.raise(time);
            }
            if is_row {
                self.take_waiting(rule, cx, emit);
            } else {
                self.state.fire(rule, time, emit);
            }
        }
    }

    #[inline(never)]
    fn take_waiting(&mut self, rule: &S::Rule, cx: &Context, emit: &mut S::Emit<'_>) {
        if let Some(row) = self.waiting.front() {
            self.tag = row.tag;
            self.state.take(rule, Arrival::read(row.time, row.row), cx, emit);
            self.waiting.pop(row.next);
        }
    }
}

/// The sequence that only puts rows in order.
#[derive(Default)]
pub struct Passing;

impl Sequence for Passing {
    type Rule = ();
    type Emit<'e> = dyn FnMut(&[u8]) + 'e;
    const KEEPS_STATE: bool = false;

    fn horizon((): &()) -> Option<Micros> {
        Some(0)
    }

    fn take(
        &mut self,
        (): &(),
        row: Arrival<'_, impl Values, impl Values>,
        cx: &Context,
        emit: &mut Self::Emit<'_>,
    ) {
        emit(row.label.bytes(cx));
    }
}

encoded_as! {
    (Passing): |_passing| (), |_nothing: ()| Self;
}
encoded!([S: Sequence] Lane<S> { state, waiting, reached, tag });
saved!([S: Sequence] Ordered<S> { schedule, lanes, arrivals } but { rule, late });
