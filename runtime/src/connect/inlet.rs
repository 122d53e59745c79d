//! A source's way into the pipeline.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use super::Messages;
use crate::lock::locked;

/// Numbers by which a source knows what the pipeline already has: an offset for each partition, or
/// a hash for each packet id. They are stored together with the messages that change them.
pub type Marks = BTreeMap<u32, u64>;

/// The state of a connection.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Link {
    /// Not connected, for this reason.
    Down(String),
    /// Connecting, or connected but a backlog may be on its way, or the other side is slow to answer.
    Behind,
    /// Connected and caught up. Only this time counts as silence.
    Up,
}

/// Messages on their way to the pipeline.
pub struct Arrival {
    /// The messages. There may be none, if only marks change.
    pub messages: Messages,
    /// The marks that they set, or with `None` remove.
    pub marks: Vec<(u32, Option<u64>)>,
    /// Called on the pipeline's thread once a crash can no longer lose them. It must not block.
    pub when_stored: Box<dyn FnOnce() + Send>,
}

/// Takes a source's messages.
#[derive(Clone)]
pub struct Inlet {
    empty: Messages,
    marks: Marks,
    shared: Arc<Shared>,
    take: Arc<dyn Fn(Arrival) -> bool + Send + Sync>,
}

/// What the clones of an inlet share.
struct Shared {
    link: Mutex<Link>,
    lag: AtomicU64,
    is_closed: AtomicBool,
}

impl Inlet {
    /// An inlet that hands arrivals to `take`, which says whether the pipeline still runs.
    pub fn new(
        empty: Messages,
        marks: Marks,
        take: impl Fn(Arrival) -> bool + Send + Sync + 'static,
    ) -> Self {
        let shared = Arc::new(Shared {
            link: Mutex::new(Link::Behind),
            lag: 0.into(),
            is_closed: false.into(),
        });
        Self { empty, marks, shared, take: Arc::new(take) }
    }

    /// A buffer for this input's messages. Up to about 256 KiB at a time is quickest.
    pub fn messages(&self) -> Messages {
        self.empty.clone()
    }

    /// The marks after all that this inlet has sent, in this run and in earlier ones.
    pub fn marks(&self) -> &Marks {
        &self.marks
    }

    /// Hands messages over, and waits if the pipeline is behind. Gives false if it has stopped.
    #[must_use]
    pub fn send(&mut self, arrival: Arrival) -> bool {
        apply(&arrival.marks, &mut self.marks);
        (self.take)(arrival)
    }

    /// Says how the connection is.
    pub fn set_link(&self, link: Link) {
        *locked(&self.shared.link) = link;
    }

    /// How the connection is. Clones of an inlet share this.
    pub fn link(&self) -> Link {
        locked(&self.shared.link).clone()
    }

    /// Says how many messages wait at the other end.
    pub fn set_lag(&self, lag: u64) {
        self.shared.lag.store(lag, Ordering::Relaxed);
    }

    /// How many messages wait at the other end, as far as the source can tell.
    pub fn lag(&self) -> u64 {
        self.shared.lag.load(Ordering::Relaxed)
    }

    /// Says that the pipeline has stopped, though its process may go on.
    pub fn close(&self) {
        self.shared.is_closed.store(true, Ordering::Relaxed);
    }

    /// Whether the pipeline has stopped.
    pub fn is_closed(&self) -> bool {
        self.shared.is_closed.load(Ordering::Relaxed)
    }
}

/// Sets and removes marks.
pub(crate) fn apply(changes: &[(u32, Option<u64>)], marks: &mut Marks) {
    for &(key, value) in changes {
        match value {
            Some(value) => marks.insert(key, value),
            None => marks.remove(&key),
        };
    }
}
