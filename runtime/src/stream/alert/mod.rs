//! `CREATE ALERT`: a state machine for each key, on the key's own clock.

mod resume;

use std::collections::BTreeSet;

use crate::Context;
use crate::row::{Bytes, Pack};
use crate::state::KeyMap;
use crate::time::{DAY, PAUSE, Progress, is_ahead_of_host};
use crate::value::{Micros, Text};
use crate::view::Sign;

/// A step of a device's clock longer than this is the clock being set, not time passing.
const LONGEST_GAP: Micros = 366 * DAY;
/// Events this little behind a key's clock are out of order, however many there are.
const JITTER: Micros = 60_000_000;
/// More reminders than this in one gap of a file collapse into one.
const MAX_REMINDERS: Micros = 1000;

/// When an alert is raised, repeated and cleared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AlertRule {
    /// How long the raise condition must hold, or the key be silent.
    pub raise_after: Micros,
    /// Whether silence raises it.
    pub on_silence: bool,
    /// How long the clear condition must hold.
    pub clear_after: Micros,
    /// The time between reminders.
    pub remind_every: Option<Micros>,
    /// Whether only the keys given to [`Alert::watch`] count.
    pub watches_table: bool,
    /// How long a key that is idle and not raised is remembered.
    pub retention: Option<Micros>,
}

/// A row of an alert.
pub struct Transition<'a> {
    /// `raised`, `reminder` or `cleared`.
    pub state: Text<'static>,
    /// When it happened.
    pub at: Micros,
    /// When the episode's condition began, or the last event before its silence.
    pub since: Option<Micros>,
    /// The key.
    pub key: &'a [u8],
    /// The key's latest event.
    pub row: &'a [u8],
}

type Emit<'e> = dyn FnMut(Transition<'_>) + 'e;

#[derive(Default)]
struct Key {
    name: Bytes,
    row: Vec<u8>,
    /// The key's clock, the live time at which it last moved, and the stream's clock then.
    clock: Option<Micros>,
    moved_at: Micros,
    stream_clock: Micros,
    /// How long the source had been stalled in all at its last event.
    stalled: Micros,
    /// The time of the last event, if that was behind the clock, and the time that it counted as.
    behind: Option<(Micros, Micros)>,
    has_reported: bool,
    is_raised: bool,
    since: Option<Micros>,
    /// When it will be raised, or if it is raised cleared, unless an event intervenes.
    flips_at: Option<Micros>,
    reminds_at: Option<Micros>,
    /// The time of its last row, so that its rows come in order.
    emitted_at: Option<Micros>,
    /// Its entry in [`Alert::timers`].
    timer: Option<Micros>,
}

impl Key {
    fn due(&self) -> Option<Micros> {
        self.flips_at.into_iter().chain(self.reminds_at).min()
    }

    /// The live time at which its next timer fires if no event comes.
    fn next_look(&self) -> Option<Micros> {
        Some(self.moved_at.saturating_add(self.due()?.saturating_sub(self.clock?).max(PAUSE)))
    }

    fn emit(&mut self, state: &'static str, at: Micros, emit: &mut Emit<'_>) {
        let at = self.emitted_at.map_or(at, |last| last.max(at));
        self.emitted_at = Some(at);
        emit(Transition {
            state: Text::new(state),
            at,
            since: self.since,
            key: &self.name,
            row: &self.row,
        });
    }

    fn flip(&mut self, rule: &AlertRule, at: Micros, emit: &mut Emit<'_>) {
        self.is_raised = !self.is_raised;
        self.flips_at = None;
        self.reminds_at =
            rule.remind_every.filter(|_| self.is_raised).map(|every| at.saturating_add(every));
        self.emit(if self.is_raised { "raised" } else { "cleared" }, at, emit);
    }

    /// Fires the timers due through a time.
    fn run_until(&mut self, rule: &AlertRule, through: Micros, is_live: bool, emit: &mut Emit<'_>) {
        while let Some(due) = self.due().filter(|due| *due <= through) {
            match rule.remind_every {
                Some(every) if self.flips_at != Some(due) => {
                    let last = self.flips_at.map_or(through, |cleared| through.min(cleared - 1));
                    let missed = (last - due) / every;
                    let at =
                        if is_live || missed > MAX_REMINDERS { due + missed * every } else { due };
                    self.reminds_at = Some(at.saturating_add(every));
                    self.emit("reminder", at, emit);
                }
                _ => self.flip(rule, due, emit),
            }
        }
    }

    /// Follows a clock that has been set: what was due in a minute is still due in a minute.
    fn set_clock(&mut self, from: Micros, to: Micros) {
        for time in
            [&mut self.flips_at, &mut self.reminds_at, &mut self.emitted_at].into_iter().flatten()
        {
            *time = time.saturating_add(to - from);
        }
    }

    /// What the clock says now. Live, it has run on since it last moved.
    fn now(&self, is_live: bool, cx: &Context) -> Option<Micros> {
        let elapsed = cx.now().live - self.moved_at;
        Some(self.clock?.saturating_add(if is_live && elapsed >= PAUSE { elapsed } else { 0 }))
    }

    /// Moves the clock for an event dated `time`, and gives the time that the event counts as.
    fn observe(&mut self, time: Micros, is_live: bool, cx: &Context) -> Micros {
        if let Some((clock, now)) = self.clock.zip(self.now(is_live, cx)) {
            let crosses =
                |slack| is_ahead_of_host(time, slack, cx) != is_ahead_of_host(clock, slack, cx);
            let is_set = clock.abs_diff(time) > LONGEST_GAP.unsigned_abs()
                || crosses(DAY)
                // No backlog ends in the future, so this leap is no time passing.
                || is_live && now.abs_diff(time) > JITTER.unsigned_abs() && crosses(JITTER)
                // Until it reports, a watched key goes by the host's clock.
                || is_live && !self.has_reported;
            match self.behind.take() {
                _ if is_set => self.set_clock(now, time),
                _ if time > clock => {}
                // One old event is a straggler. Two in a row, moving on, are a clock that was set back.
                Some((behind, then)) if behind < time && clock - time > JITTER => {
                    self.set_clock(then, behind)
                }
                // The clock runs on undisturbed, or a device whose own is stuck would never alert.
                _ => {
                    self.behind = Some((time, now));
                    return now;
                }
            }
        }
        (self.clock, self.moved_at) = (Some(time), cx.now().live);
        time
    }

    fn take(
        &mut self,
        rule: &AlertRule,
        now: Micros,
        [raise, clear]: [Option<bool>; 2],
        emit: &mut Emit<'_>,
    ) {
        let (condition, wait) =
            if self.is_raised { (clear, rule.clear_after) } else { (raise, rule.raise_after) };
        if self.is_raised || !rule.on_silence {
            match condition {
                Some(true) if self.flips_at.is_none() => {
                    self.since = if self.is_raised { self.since } else { Some(now) };
                    self.flips_at = Some(now.saturating_add(wait));
                    if wait == 0 {
                        self.flip(rule, now, emit);
                    }
                }
                Some(false) => self.flips_at = None,
                _ => {}
            }
        }
        if rule.on_silence && !self.is_raised {
            (self.since, self.flips_at) = (Some(now), Some(now.saturating_add(rule.raise_after)));
        }
    }
}

/// An alert.
pub struct Alert {
    rule: AlertRule,
    keys: KeyMap<Key>,
    /// Live, the keys by a live time no later than that at which their next timer fires.
    timers: BTreeSet<(Micros, usize)>,
    /// Watched keys that wait for a file's first event to start their clocks.
    unstarted: Vec<usize>,
    next_sweep: Micros,
    has_ended: bool,
}

impl Alert {
    /// An alert with no keys yet.
    pub fn new(rule: AlertRule) -> Self {
        let (keys, timers, unstarted) = Default::default();
        Self { rule, keys, timers, unstarted, next_sweep: Micros::MIN, has_ended: false }
    }

    /// Takes an event, with whether it meets the raise and the clear condition.
    #[allow(clippy::too_many_arguments)]
    pub fn push(
        &mut self,
        key: &[u8],
        time: Micros,
        conditions: [Option<bool>; 2],
        row: &dyn Pack,
        progress: Progress,
        cx: &Context,
        emit: &mut Emit<'_>,
    ) {
        self.start_clocks(progress, cx);
        let found = self.keys.find(key);
        let Some(slot) = found.or_else(|| (!self.rule.watches_table).then(|| self.add(key, cx)))
        else {
            return;
        };
        let key = &mut self.keys[slot];
        let outage = cx.stalled() - std::mem::replace(&mut key.stalled, cx.stalled());
        if outage > 0 && self.rule.on_silence && !key.is_raised {
            // What it sent meanwhile may be lost, so the gap in its times is no silence.
            key.flips_at = key.flips_at.map(|due| due.saturating_add(outage));
        }
        let now = key.observe(time, progress.is_live, cx);
        key.run_until(&self.rule, now - 1, progress.is_live, emit);
        (key.stream_clock, key.has_reported) = (progress.latest, true);
        key.row.clear();
        row.pack(&mut key.row);
        key.take(&self.rule, now, conditions, emit);
        self.schedule(slot, progress);
    }

    /// Starts or stops watching a key. `row` stands in for its event until it has one.
    pub fn watch(
        &mut self,
        key: &[u8],
        row: &dyn Pack,
        sign: Sign,
        progress: Progress,
        cx: &Context,
        emit: &mut Emit<'_>,
    ) {
        match (sign, self.keys.find(key)) {
            (Sign::Insert, None) => {
                let slot = self.add(key, cx);
                row.pack(&mut self.keys[slot].row);
                self.unstarted.push(slot);
                self.start_clocks(progress, cx);
            }
            (Sign::Delete, Some(slot)) => {
                let mut key = self.remove(slot);
                if let Some(now) = key.now(progress.is_live, cx).filter(|_| key.is_raised) {
                    key.flip(&self.rule, now, emit);
                }
            }
            _ => {}
        }
    }

    fn add(&mut self, name: &[u8], cx: &Context) -> usize {
        let slot = self.keys.insert(name);
        (self.keys[slot].name, self.keys[slot].stalled) = (Bytes::from(name), cx.stalled());
        slot
    }

    fn remove(&mut self, slot: usize) -> Key {
        let key = self.keys.remove(slot);
        self.timers.remove(&(key.timer.unwrap_or_default(), slot));
        if key.clock.is_none() {
            self.unstarted.retain(|other| *other != slot);
        }
        key
    }

    #[inline]
    fn start_clocks(&mut self, progress: Progress, cx: &Context) {
        let now = if progress.is_live { cx.now().wall } else { progress.latest };
        while let Some(slot) = self.unstarted.pop_if(|_| now != Micros::MIN) {
            let key = &mut self.keys[slot];
            (key.clock, key.moved_at, key.stream_clock) =
                (Some(now), cx.now().live, progress.latest);
            key.flips_at = self.rule.on_silence.then(|| now.saturating_add(self.rule.raise_after));
            self.schedule(slot, progress);
        }
    }

    fn schedule(&mut self, slot: usize, progress: Progress) {
        let key = &mut self.keys[slot];
        let Some(timer) = key.next_look().filter(|_| progress.is_live) else { return };
        // A timer that is too early only causes a second look, which is cheaper than moving it for each event.
        if key.timer.is_none_or(|set| timer < set) {
            self.timers.remove(&(key.timer.replace(timer).unwrap_or_default(), slot));
            self.timers.insert((timer, slot));
        }
    }

    /// Fires the timers that have come due with no event.
    #[inline]
    pub fn advance(&mut self, progress: impl Fn() -> Progress, cx: &Context, emit: &mut Emit<'_>) {
        let progress = progress();
        self.start_clocks(progress, cx);
        if progress.is_live || progress.has_ended() || self.rule.retention.is_some() {
            self.catch_up(progress, cx, emit);
        }
    }

    fn catch_up(&mut self, progress: Progress, cx: &Context, emit: &mut Emit<'_>) {
        let live = cx.now().live;
        let runs_on = progress.is_live && !self.has_ended;
        while let Some(&(timer, slot)) =
            self.timers.first().filter(|(timer, _)| *timer <= live && runs_on)
        {
            self.timers.remove(&(timer, slot));
            let key = &mut self.keys[slot];
            key.timer = None;
            if let Some(clock) = key.clock.filter(|_| live - key.moved_at >= PAUSE) {
                key.run_until(&self.rule, clock.saturating_add(live - key.moved_at), true, emit);
            }
            self.schedule(slot, progress);
        }
        if progress.has_ended() && !std::mem::replace(&mut self.has_ended, true) {
            self.end(progress, emit);
        }
        self.forget_idle_keys(progress, cx);
    }

    fn end(&mut self, progress: Progress, emit: &mut Emit<'_>) {
        let mut slots = self.keys.slots();
        slots.sort_by_key(|&slot| self.keys[slot].due());
        for slot in slots {
            let key = &mut self.keys[slot];
            let Some(clock) = key.clock else { continue };
            // Live, a slow device's clock stays as far behind the stream's as it was.
            let through = match (progress.is_live, key.stream_clock) {
                (true, Micros::MIN) => clock,
                (true, then) => clock.saturating_add(progress.latest - then),
                (false, _) => clock.max(progress.latest),
            };
            key.run_until(&self.rule, through, progress.is_live, emit);
        }
    }

    fn forget_idle_keys(&mut self, progress: Progress, cx: &Context) {
        let now = if progress.is_live { cx.now().live } else { progress.latest };
        let Some(retention) =
            self.rule.retention.filter(|_| now >= self.next_sweep && !self.rule.watches_table)
        else {
            return;
        };
        self.next_sweep = now.saturating_add(retention / 2);
        for slot in self.keys.slots() {
            let key = &self.keys[slot];
            let heard = if progress.is_live { key.moved_at } else { key.stream_clock };
            if !key.is_raised && key.due().is_none() && heard.saturating_add(retention) < now {
                self.remove(slot);
            }
        }
    }
}
