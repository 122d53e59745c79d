//! Where requests wait for the pipeline's thread.

use std::sync::mpsc::SyncSender;
use std::sync::{Arc, Condvar, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use super::figures::Figures;
use crate::connect::Messages;
use crate::connect::listener::Answer;
use crate::lock::locked;
use crate::shell::live::{Content, Delivery};

/// How many requests of each kind may wait.
const MOST_WAITING: usize = 256;
/// How long a read waits. A write waits until it is stored.
pub(super) const PATIENCE: Duration = Duration::from_secs(10);

/// Which rows are wanted.
#[derive(Clone)]
pub(super) enum Question {
    /// Up to `most` rows of a view, by its output.
    View {
        output: usize,
        most: usize,
    },
    /// The rows of a view that have one of some keys: in a column or, with none, as their whole key.
    Keys {
        output: usize,
        column: Option<usize>,
        keys: Vec<Vec<u8>>,
    },
    Table {
        input: usize,
        most: usize,
    },
    Alerts {
        most: usize,
    },
}

/// Rows for the table of an input.
pub(super) struct Write {
    pub input: usize,
    pub messages: Messages,
}

/// Why a request has no answer.
pub(super) enum Silence {
    Busy,
    Ended,
}

impl From<Silence> for Answer {
    fn from(silence: Silence) -> Self {
        Self::busy(match silence {
            Silence::Busy => "the pipeline is busy, or its output is blocked",
            Silence::Ended => "the pipeline has stopped",
        })
    }
}

/// The place for one answer.
pub(super) struct Ticket<A> {
    answer: Mutex<Option<Result<A, Silence>>>,
    filled: Condvar,
}

impl<A> Ticket<A> {
    pub fn fill(&self, answer: A) {
        self.settle(Ok(answer));
    }

    #[inline(never)]
    fn settle(&self, answer: Result<A, Silence>) {
        *locked(&self.answer) = Some(answer);
        self.filled.notify_one();
    }

    pub fn wait(&self, patience: Duration) -> Result<A, Silence> {
        let is_empty = |answer: &mut Option<_>| answer.is_none();
        let waited = self.filled.wait_timeout_while(locked(&self.answer), patience, is_empty);
        waited.unwrap_or_else(PoisonError::into_inner).0.take().unwrap_or(Err(Silence::Busy))
    }
}

type Waiting<Q, A> = Vec<(Q, Arc<Ticket<A>>)>;

/// The requests of one kind, until the desk is closed.
pub(super) struct Tray<Q, A>(Mutex<Option<Waiting<Q, A>>>);

impl<Q, A> Default for Tray<Q, A> {
    fn default() -> Self {
        Self(Mutex::new(Some(Vec::new())))
    }
}

impl<Q, A> Tray<Q, A> {
    /// The requests whose askers still wait.
    pub fn take(&self) -> Waiting<Q, A> {
        let mut waiting = locked(&self.0).as_mut().map_or_default(std::mem::take);
        waiting.retain(is_awaited);
        waiting
    }

    fn add(&self, request: Q) -> Arc<Ticket<A>> {
        let ticket = Arc::new(Ticket { answer: Mutex::new(None), filled: Condvar::new() });
        let mut waiting = locked(&self.0);
        waiting.iter_mut().for_each(|waiting| waiting.retain(is_awaited));
        match &mut *waiting {
            None => ticket.settle(Err(Silence::Ended)),
            Some(waiting) if waiting.len() >= MOST_WAITING => ticket.settle(Err(Silence::Busy)),
            Some(waiting) => waiting.push((request, ticket.clone())),
        }
        ticket
    }

    fn close(&self) {
        let waiting = locked(&self.0).take().unwrap_or_default();
        waiting.iter().for_each(|(_, ticket)| ticket.settle(Err(Silence::Ended)));
    }
}

fn is_awaited<Q, A>((_, ticket): &(Q, Arc<Ticket<A>>)) -> bool {
    Arc::strong_count(ticket) > 1
}

/// The requests for one run.
#[derive(Default)]
pub(in crate::shell) struct Desk {
    /// Rows are answered as mirrors keep them.
    pub(super) questions: Tray<Question, Vec<u8>>,
    pub(super) surveys: Tray<(), Figures>,
    pub(super) writes: Tray<Write, Answer>,
    /// The channel on which the pipeline's thread waits for input, once it has recovered its state.
    pub(super) bell: OnceLock<SyncSender<Delivery>>,
}

impl Desk {
    pub(super) fn ask(&self, question: Question) -> Arc<Ticket<Vec<u8>>> {
        self.ring(self.questions.add(question))
    }

    pub(super) fn survey(&self) -> Arc<Ticket<Figures>> {
        self.ring(self.surveys.add(()))
    }

    pub(super) fn write(&self, write: Write) -> Result<Answer, Silence> {
        self.ring(self.writes.add(write)).wait(Duration::MAX)
    }

    /// Turns away those who wait, and all who come later.
    pub fn close(&self) {
        self.questions.close();
        self.surveys.close();
        self.writes.close();
    }

    fn ring<T>(&self, ticket: T) -> T {
        if let Some(bell) = self.bell.get() {
            // If the channel is full, the pipeline is awake.
            bell.try_send(Delivery { input: 0, content: Content::Wake }).ok();
        }
        ticket
    }
}
