//! Empties an outbox: into a sink, on a thread of its own, or into a file of results.

use std::sync::Arc;
use std::time::Duration;
use std::{io, thread};

use crate::connect::{Backoff, Failure, Settings, Sink};
use crate::shell::durable::{Log, Outbox, Record};
use crate::shell::member::Member;
use crate::shell::output::Outputs;
use crate::shell::report::{Reject, Report, count};

/// How often an idle sink is checked.
const CHECK_EVERY: Duration = Duration::from_secs(5);
/// The longest wait that the other side can ask for.
const LONGEST_WAIT: Duration = Duration::from_secs(3600);

/// An outbox as the pipeline's thread sees it.
pub(in crate::shell) struct Outlet {
    pub outbox: Arc<Outbox>,
    pub taker: Taker,
    /// What it held, and why it could not deliver, when it was last looked at.
    pub letters: usize,
    pub failure: Option<String>,
    pub is_full: bool,
    /// The number of the last letter that the log has as delivered.
    logged: u64,
}

pub(in crate::shell) enum Taker {
    Sink(Settings),
    /// The destination of [`Outputs`] with this number.
    File(usize),
    /// An earlier run left it, and it waits for a later one.
    Nobody,
}

impl Outlet {
    pub(super) fn new(outbox: Outbox) -> Self {
        let outbox = Arc::new(outbox);
        Self { outbox, taker: Taker::Nobody, letters: 0, failure: None, is_full: false, logged: 0 }
    }

    pub(super) fn start(&self, sink: Box<dyn Sink>, member: Option<Arc<Member>>) -> io::Result<()> {
        let outbox = self.outbox.clone();
        let is_fenced = move || member.as_ref().is_some_and(|member| member.is_fenced());
        thread::Builder::new()
            .name("sink".into())
            .spawn(move || keep_delivering(sink, &outbox, is_fenced))
            .map(drop)
    }

    /// Writes its letters, if they are for a file.
    pub(super) fn print(&self, out: &mut Outputs) {
        let Taker::File(destination) = self.taker else { return };
        while let Ok(letters) = self.outbox.peek(Duration::ZERO)
            && let Some((last, _)) = letters.last()
            && out.print(destination, letters.iter().map(|(_, letter)| &letter.json[..]))
        {
            self.outbox.finish(*last, None);
        }
    }

    /// Reports and logs what has happened to its letters. Says whether it logged anything.
    pub(super) fn observe(&mut self, limit: usize, log: &mut Log, report: &mut Report) -> bool {
        let (status, name) = (self.outbox.take_status(), &self.outbox.name);
        self.letters = status.letters;
        if let Taker::Sink(settings) = &self.taker {
            for ((_, letter), why) in &status.refused {
                let message =
                    format!("the sink `{name}` refused this row: {}", settings.redact(why));
                report.reject(&Reject {
                    reason: "sink",
                    message: &message,
                    origin: None,
                    event: Some(&letter.json),
                });
            }
            report.flush();
            let failure = status.failure.map(|why| settings.redact(&why));
            match &failure {
                _ if failure == self.failure => {}
                Some(why) => report.notice(&format!(
                    "the sink `{name}` cannot deliver, and will keep trying: {why}"
                )),
                None => report.note(&format!("the sink `{name}` is delivering")),
            }
            self.failure = failure;
            // It must drain a little first, or input would stop and start with every row.
            let is_full = status.bytes >= if self.is_full { limit - limit / 8 } else { limit };
            if is_full && !self.is_full {
                let rows = count(status.letters as u64, "row");
                report.notice(&format!(
                    "input is stalled, with {rows} waiting for the sink `{name}`"
                ));
            }
            self.is_full = is_full;
        }
        let has_moved = std::mem::replace(&mut self.logged, status.done) < status.done;
        if has_moved {
            log.append(&Record::Delivered { outbox: self.outbox.id, number: status.done });
            self.outbox.remove_through(status.done);
        }
        has_moved
    }
}

impl Drop for Outlet {
    fn drop(&mut self) {
        self.outbox.close();
    }
}

fn keep_delivering(mut sink: Box<dyn Sink>, outbox: &Outbox, is_fenced: impl Fn() -> bool) {
    let (mut backoff, mut patience) = (Backoff::default(), Duration::ZERO);
    while !outbox.is_closed() {
        let attempt = outbox.peek(patience).map_err(|why| (why, None)).and_then(|numbered| {
            if numbered.is_empty() && !outbox.is_closed() {
                return sink.check().map_err(|why| (why, None));
            }
            let (numbers, letters): (Vec<_>, Vec<_>) = numbered.into_iter().unzip();
            let mut done = 0;
            while done < letters.len() && !outbox.is_closed() {
                // A later owner has sent these, and perhaps rows that replace them.
                if is_fenced() {
                    return Err(("this node may have lost the partition".to_owned(), None));
                }
                let refused = match sink.deliver(&letters[done..]) {
                    Ok(delivered) => {
                        done += delivered.clamp(1, letters.len() - done) - 1;
                        None
                    }
                    Err(Failure::Refused(why)) => {
                        Some(((numbers[done], letters[done].clone()), why))
                    }
                    Err(Failure::Retry(why, wait)) => return Err((why, wait)),
                };
                outbox.finish(numbers[done], refused);
                outbox.set_failure(None);
                (backoff, done) = (Backoff::default(), done + 1);
            }
            Ok(())
        });
        patience = CHECK_EVERY;
        match attempt {
            Ok(()) => outbox.set_failure(None),
            Err((why, asked)) => {
                outbox.set_failure(Some(why));
                thread::sleep(backoff.next_wait().max(asked.unwrap_or_default().min(LONGEST_WAIT)));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::{Sender, channel};

    use super::*;
    use crate::connect::Letter;
    use crate::pipeline::Change;
    use crate::shell::durable::Folder;

    /// Takes one letter, and loses its partition meanwhile.
    struct Outrun(Sender<String>, std::path::PathBuf);

    impl Sink for Outrun {
        fn deliver(&mut self, letters: &[Letter]) -> Result<usize, Failure> {
            self.0.send(letters[0].id.clone()).unwrap();
            std::fs::remove_file(&self.1).ok();
            Ok(1)
        }
    }

    #[test]
    fn an_old_owner_sends_no_more_of_its_backlog() {
        let directory = tempfile::tempdir().unwrap();
        let token = directory.path().join("owner");
        std::fs::write(&token, "").unwrap();
        let outbox = Outbox::open(&Folder::at(directory.path().into()), "pager").unwrap();
        let letter = |number: u64| Letter {
            id: number.to_string(),
            change: Change::Insert,
            json: Vec::new(),
        };
        outbox.post((1..=3).map(|number| (number, letter(number))));
        let (sent, received) = channel();
        thread::scope(|scope| {
            scope.spawn(|| {
                keep_delivering(Box::new(Outrun(sent, token.clone())), &outbox, || !token.exists())
            });
            while matches!(outbox.take_status(), status if status.failure.is_none() && status.done < 3)
            {
                thread::yield_now();
            }
            outbox.close();
        });
        assert_eq!(received.iter().collect::<Vec<_>>(), ["1"]);
    }
}
