//! The time that pipelines see.

use std::time::Duration;

use super::Clock;
use crate::pipeline::Now;
use crate::value::Micros;

/// The most live time that one stretch of work, or of being blocked on output, counts for.
const LONGEST_WORK: Duration = Duration::from_millis(100);

/// Keeps [`Now::live`], so that a stall of this process is not mistaken for silence.
pub(super) struct Stopwatch {
    clock: Box<dyn Clock>,
    started: Duration,
    last_read: Duration,
    live: Duration,
}

impl Stopwatch {
    pub fn new(clock: Box<dyn Clock>) -> Self {
        let started = clock.monotonic();
        Self { clock, started, last_read: started, live: Duration::ZERO }
    }

    /// Makes live time go on from where an earlier run left it.
    pub fn resume_at(&mut self, live: Micros) {
        self.lap();
        self.live = Duration::from_micros(live.unsigned_abs());
    }

    fn lap(&mut self) -> Duration {
        let previous = std::mem::replace(&mut self.last_read, self.clock.monotonic());
        self.last_read.saturating_sub(previous)
    }

    /// The time, after a stretch of work.
    pub fn now(&mut self) -> Now {
        let worked = self.lap();
        self.live += worked.min(LONGEST_WORK);
        Now { wall: self.clock.wall(), live: self.live.as_micros() as Micros }
    }

    /// Calls `wait`, whose time counts in full.
    pub fn waiting<T>(&mut self, wait: impl FnOnce() -> T) -> T {
        self.now();
        let result = wait();
        let waited = self.lap();
        self.live += waited;
        result
    }

    /// The real time from the start to the last reading.
    pub fn elapsed(&self) -> Duration {
        self.last_read.saturating_sub(self.started)
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::rc::Rc;

    use super::*;

    impl Clock for Rc<Cell<u64>> {
        fn wall(&self) -> Micros {
            0
        }

        fn monotonic(&self) -> Duration {
            Duration::from_secs(self.get())
        }
    }

    #[test]
    fn waiting_counts_in_full_and_work_does_not() {
        let seconds = Rc::new(Cell::new(0));
        let mut stopwatch = Stopwatch::new(Box::new(seconds.clone()));
        seconds.set(5);
        stopwatch.waiting(|| seconds.set(12));
        assert_eq!(stopwatch.now().live, 7_100_000);
    }
}
