//! Where requests wait for the pipeline's thread.

use std::sync::mpsc::SyncSender;
use std::sync::{Arc, Condvar, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use crate::connect::Messages;
use crate::connect::listener::Answer;
use crate::lock::locked;
use crate::shell::live::{Content, Delivery};

/// How many reads may wait, and how many writes.
const MOST_WAITING: usize = 256;
/// How long a read waits. A write waits until it is stored.
const PATIENCE: Duration = Duration::from_secs(10);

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
    Metrics,
    Health,
    Status,
}

/// Rows for the table of an input.
pub(super) struct Write {
    pub input: usize,
    pub messages: Messages,
}

/// The place for one answer.
#[derive(Default)]
pub(super) struct Ticket {
    answer: Mutex<Option<Answer>>,
    filled: Condvar,
}

impl Ticket {
    #[inline(never)]
    pub fn fill(&self, answer: Answer) {
        *locked(&self.answer) = Some(answer);
        self.filled.notify_one();
    }
}

type Queue<T> = Mutex<Vec<(T, Arc<Ticket>)>>;

#[derive(Default)]
pub(super) struct Desk {
    questions: Queue<Question>,
    writes: Queue<Write>,
    /// The channel on which the pipeline's thread waits for input.
    pub bell: OnceLock<SyncSender<Delivery>>,
}

impl Desk {
    pub fn ask(&self, question: Question) -> Result<Answer, Answer> {
        self.wait(enqueue(&self.questions, question), PATIENCE)
    }

    pub fn write(&self, write: Write) -> Result<Answer, Answer> {
        self.wait(enqueue(&self.writes, write), Duration::MAX)
    }

    /// The questions whose askers still wait.
    pub fn take_questions(&self) -> Vec<(Question, Arc<Ticket>)> {
        let mut questions = std::mem::take(&mut *locked(&self.questions));
        questions.retain(|(_, ticket)| Arc::strong_count(ticket) > 1);
        questions
    }

    pub fn take_writes(&self) -> Vec<(Write, Arc<Ticket>)> {
        std::mem::take(&mut locked(&self.writes))
    }

    fn wait(&self, ticket: Option<Arc<Ticket>>, patience: Duration) -> Result<Answer, Answer> {
        let answer = ticket.and_then(|ticket| {
            // If the channel is full, the pipeline is awake.
            self.bell
                .get()
                .map(|bell| bell.try_send(Delivery { input: 0, content: Content::Wake }).is_ok());
            let is_empty = |answer: &mut Option<Answer>| answer.is_none();
            let waited =
                ticket.filled.wait_timeout_while(locked(&ticket.answer), patience, is_empty);
            waited.unwrap_or_else(PoisonError::into_inner).0.take()
        });
        answer.ok_or_else(|| Answer::busy("the pipeline is busy, or its output is blocked"))
    }
}

fn enqueue<T>(queue: &Queue<T>, request: T) -> Option<Arc<Ticket>> {
    let mut queue = locked(queue);
    let ticket = (queue.len() < MOST_WAITING).then(Arc::<Ticket>::default)?;
    queue.push((request, ticket.clone()));
    Some(ticket)
}
