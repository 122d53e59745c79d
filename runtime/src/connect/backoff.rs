//! How long to wait before trying again.

use std::time::Duration;

const FIRST: Duration = Duration::from_millis(100);
const LONGEST: Duration = Duration::from_secs(10);

/// Waits that double, and vary so that a fleet does not reconnect all at once.
#[derive(Debug, Default)]
pub struct Backoff {
    last: Duration,
}

impl Backoff {
    /// The wait after one more failure.
    pub fn next_wait(&mut self) -> Duration {
        self.last = (2 * self.last).clamp(FIRST, LONGEST);
        self.last.mul_f64(0.5 + fastrand::f64() / 2.0)
    }
}
