//! Telling a quiet plant from a broker that has stopped, by asking the broker something every second.

use std::time::{Duration, Instant};

use super::Link;

const INTERVAL: Duration = Duration::from_secs(1);
/// How much longer than usual an answer may take.
const SLACK: Duration = Duration::from_millis(500);
/// How long devices get to come back after an outage.
const GRACE: Duration = Duration::from_secs(5);

/// The questions and answers of one connection.
pub struct Pulse {
    /// When the open question was due, or the next one is.
    due: Instant,
    is_asking: bool,
    usual_wait: Duration,
    was_late: bool,
    grace_ends: Instant,
}

impl Pulse {
    /// For a new connection, which ends an outage unless it is the source's first ever.
    pub fn new(now: Instant, is_first: bool) -> Self {
        let grace_ends = if is_first { now } else { now + GRACE };
        Self { due: now, is_asking: false, usual_wait: Duration::ZERO, was_late: false, grace_ends }
    }

    /// Whether to ask now. If so, the question counts as asked.
    pub fn ask(&mut self, now: Instant) -> bool {
        let is_due = !self.is_asking && now >= self.due;
        self.is_asking |= is_due;
        is_due
    }

    /// Brings the next question forward.
    #[cfg(feature = "mqtt")]
    pub fn hurry(&mut self, now: Instant) {
        self.due = self.due.min(now);
    }

    /// Notes the answer.
    pub fn answer(&mut self, now: Instant) {
        let delay = now.saturating_duration_since(self.deadline());
        // A link that has become slower for good must not stay behind for good.
        let wait = now.min(self.deadline()).saturating_duration_since(self.due);
        self.usual_wait = (3 * self.usual_wait + wait) / 4;
        self.was_late = !delay.is_zero();
        self.grace_ends = self.grace_ends.max(now + delay.min(GRACE));
        self.due = if self.was_late { now } else { now + INTERVAL };
        self.is_asking = false;
    }

    /// Whether an answer is overdue, or the last one was.
    pub fn is_slow(&self, now: Instant) -> bool {
        self.was_late || now >= self.deadline()
    }

    /// The state of the connection, given whether the source has read all that was waiting.
    pub fn link(&self, now: Instant, is_drained: bool) -> Link {
        let is_up = is_drained && !self.is_slow(now) && now >= self.grace_ends;
        if is_up { Link::Up } else { Link::Behind }
    }

    /// How long until there is something to ask, or the link may change.
    pub fn rest(&self, now: Instant) -> Duration {
        let next = if self.is_asking { self.deadline() } else { self.due };
        let ahead = [next, self.grace_ends].into_iter().filter(|time| *time > now).min();
        match ahead {
            _ if !self.is_asking && self.due <= now => Duration::ZERO,
            Some(time) => time - now,
            None => INTERVAL,
        }
    }

    fn deadline(&self) -> Instant {
        self.due + SLACK + 2 * self.usual_wait
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether the link is up in each tenth of a second, if answers take as long as `wait` says.
    fn history(is_first: bool, tenths: u32, wait: impl Fn(u32) -> u32) -> Vec<bool> {
        let start = Instant::now();
        let (mut pulse, mut answer_at) = (Pulse::new(start, is_first), None);
        let step = |tenth| {
            let now = start + tenth * Duration::from_millis(100);
            if pulse.ask(now) {
                answer_at = Some(tenth + wait(tenth));
            }
            if answer_at.take_if(|at| *at == tenth).is_some() {
                pulse.answer(now);
            }
            pulse.link(now, true) == Link::Up
        };
        (0..tenths).map(step).collect()
    }

    fn changes(history: &[bool]) -> Vec<usize> {
        (1..history.len()).filter(|&tenth| history[tenth] != history[tenth - 1]).collect()
    }

    #[test]
    fn devices_get_time_to_come_back_after_an_outage() {
        assert_eq!(history(true, 100, |_| 0), [true; 100]);
        assert_eq!(changes(&history(false, 100, |_| 0)), [50]);
        let frozen = history(true, 300, |tenth| if tenth == 20 { 200 } else { 0 });
        assert_eq!(changes(&frozen), [25, 270]);
    }

    #[test]
    fn a_link_that_is_always_slow_comes_up() {
        assert_eq!(history(true, 600, |_| 30)[400..], [true; 200]);
    }
}
