//! What every expression and operator may need beside its arguments.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::fmt::Display;

use bumpalo::Bump;
use jiff::tz::TimeZone;
use regex_lite::Regex;

use crate::decode::Event;
use crate::pipeline::Now;
use crate::value::{DateOrder, Micros, Text};
use crate::{Fault, Problem, Reason, Turn, Turns};

/// How many compiled patterns are kept. Only patterns taken from the data can reach it.
const CACHED_PATTERNS: usize = 256;

const NO_RECORD: usize = usize::MAX;

/// A host that says it is before 2020 has not set its clock.
const YEAR_2020: Micros = 1_577_836_800_000_000;

/// Scratch memory, the time, and the problems found so far.
///
/// Computed text lives in an arena that is emptied between batches. So every value is `Copy`,
/// and an event allocates nothing.
pub struct Context {
    arena: Bump,
    scratch: RefCell<Vec<u8>>,
    zone: TimeZone,
    date_order: Option<DateOrder>,
    patterns: RefCell<HashMap<String, Regex>>,
    now: Now,
    /// `now.live` less the current group's stalls.
    live: Cell<Micros>,
    /// The host's time, or `Micros::MAX` if it cannot be trusted.
    trusted_wall: Micros,
    /// For each group of streams, how much of `now.live` its sources were away or behind.
    stalls: Vec<Micros>,
    /// That of the group being worked on.
    stall: Cell<Micros>,
    /// The index of the current record, or [`NO_RECORD`].
    record: Cell<usize>,
    problems: RefCell<Vec<(Turn, Problem)>>,
    /// Whether the state may outlast this run.
    pub(crate) may_be_saved: bool,
    /// The order of the work.
    pub turns: Turns,
}

impl Default for Context {
    fn default() -> Self {
        Self::new(TimeZone::UTC)
    }
}

impl Context {
    /// A context in which times without a zone are read in `zone`.
    pub fn new(zone: TimeZone) -> Self {
        Self {
            arena: Bump::new(),
            scratch: RefCell::default(),
            zone,
            date_order: None,
            patterns: RefCell::default(),
            now: Now::default(),
            stalls: Vec::new(),
            stall: Cell::new(0),
            record: Cell::new(NO_RECORD),
            live: Cell::new(0),
            trusted_wall: Micros::MAX,
            problems: RefCell::default(),
            may_be_saved: true,
            turns: Turns::default(),
        }
    }

    /// The same context, in which a date such as `03/04/2026` is read in `order`, or refused.
    #[must_use]
    pub fn with_date_order(self, order: Option<DateOrder>) -> Self {
        Self { date_order: order, ..self }
    }

    /// A context for another thread, which reads times as this one does.
    pub fn fork(&self) -> Self {
        Self {
            date_order: self.date_order,
            may_be_saved: self.may_be_saved,
            ..Self::new(self.zone.clone())
        }
    }

    /// The same context, for the shard with a number.
    #[must_use]
    pub fn for_shard(mut self, number: u8) -> Self {
        self.turns.shard = Some(number);
        self
    }

    /// Frees the values computed so far, and sets the time for the work that follows.
    #[inline]
    pub fn begin(&mut self, now: Now) {
        self.arena.reset();
        self.now = now;
        self.live.set(now.live - self.stall.get());
        self.trusted_wall = if now.wall < YEAR_2020 { Micros::MAX } else { now.wall };
    }

    /// Says how long each of the [`Pipeline::stream_groups`](crate::pipeline::Pipeline::stream_groups) has been stalled in all.
    pub fn set_stalls(&mut self, stalls: &[Micros]) {
        stalls.clone_into(&mut self.stalls);
        self.enter(0);
    }

    /// Says which group of streams the work that follows is for.
    #[inline]
    pub fn enter(&self, group: usize) {
        self.stall.set(self.stalls.get(group).copied().unwrap_or(0));
        self.live.set(self.now.live - self.stall.get());
    }

    /// The time given to [`Context::begin`]. Live time leaves out the current group's stalls.
    #[inline]
    pub fn now(&self) -> Now {
        Now { live: self.live.get(), ..self.now }
    }

    /// The host's time, or the end of time if the host has not set its clock and so is no judge.
    #[inline]
    pub(crate) fn trusted_wall(&self) -> Micros {
        self.trusted_wall
    }

    /// How long in all the current group's sources have been away or behind.
    #[inline]
    pub fn stalled(&self) -> Micros {
        self.stall.get()
    }

    /// The rule file's time zone.
    pub fn zone(&self) -> &TimeZone {
        &self.zone
    }

    /// The rule file's order of day and month, if it states one.
    pub fn date_order(&self) -> Option<DateOrder> {
        self.date_order
    }

    /// Copies bytes to memory that lasts until the next [`Context::begin`].
    #[inline]
    pub fn keep(&self, bytes: &[u8]) -> &[u8] {
        self.arena.alloc_slice_copy(bytes)
    }

    /// The bytes that `write` appends to an empty buffer.
    #[inline]
    pub fn build(&self, write: impl FnOnce(&mut Vec<u8>)) -> &[u8] {
        // `write` may itself build something.
        let (mut scratch, mut own) = (self.scratch.try_borrow_mut(), Vec::new());
        let buffer = scratch.as_deref_mut().unwrap_or(&mut own);
        buffer.clear();
        write(buffer);
        self.keep(buffer)
    }

    /// The text that `write` appends, as UTF-8, to an empty buffer.
    pub fn text(&self, write: impl FnOnce(&mut Vec<u8>)) -> Text<'_> {
        Text::from_valid(self.build(write))
    }

    /// Calls `apply` with the compiled form of `pattern`.
    pub fn with_regex<T>(
        &self,
        pattern: &str,
        apply: impl FnOnce(&Regex) -> T,
    ) -> Result<T, Fault> {
        let mut patterns = self.patterns.borrow_mut();
        if let Some(regex) = patterns.get(pattern) {
            return Ok(apply(regex));
        }
        let regex = Regex::new(pattern).map_err(|_| Fault("not a valid regular expression"))?;
        if patterns.len() == CACHED_PATTERNS {
            patterns.clear();
        }
        Ok(apply(patterns.entry(pattern.to_owned()).or_insert(regex)))
    }

    /// The value of the expression written as `source`, or null and a problem if it failed.
    #[inline]
    pub fn check<T>(&self, result: Result<T, Fault>, source: &str) -> Option<T> {
        result.map_err(|fault| self.report_fault(fault, source)).ok()
    }

    #[cold]
    fn report_fault(&self, fault: Fault, source: &str) {
        self.report(Reason::Expression, &format_args!("`{source}` failed: {fault}"));
    }

    /// Records a problem with the current event. Several rules that meet the same one report it once.
    #[cold]
    pub fn report(&self, reason: Reason, message: &dyn Display) {
        let record = Some(self.record.get()).filter(|record| *record != NO_RECORD);
        let problem = Problem { reason, message: message.to_string(), record };
        let mut problems = self.problems.borrow_mut();
        if !problem.repeats(problems.iter().rev().map(|(_, earlier)| earlier)) {
            problems.push((self.turns.now(), problem));
        }
    }

    /// Starts the step for the current event, and says whether it is this shard's to take.
    #[inline(always)]
    pub fn takes(&self, event: Event<'_>) -> bool {
        self.turns.event(event.owner(self.record.get()))
    }

    /// Says which record of the batch later problems belong to.
    #[inline]
    pub fn set_record(&self, record: Option<usize>) {
        self.record.set(record.unwrap_or(NO_RECORD));
    }

    /// Whether any problem has been reported and not taken.
    #[inline]
    pub fn has_problems(&mut self) -> bool {
        !self.problems.get_mut().is_empty()
    }

    /// Removes and returns the problems reported so far, oldest first.
    pub fn take_problems(&mut self) -> Vec<Problem> {
        self.take_problems_in_turn().map(|(_, problem)| problem).collect()
    }

    pub(crate) fn take_problems_in_turn(&mut self) -> impl Iterator<Item = (Turn, Problem)> {
        self.problems.get_mut().drain(..)
    }
}
