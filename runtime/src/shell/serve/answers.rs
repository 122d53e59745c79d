//! What the pipeline's thread does for requests.

use std::sync::Arc;

use super::desk::{Question, Ticket, Write};
use crate::Problem;
use crate::connect::Arrival;
use crate::connect::listener::Answer;
use crate::shell::Stop;
use crate::shell::driver::Driver;
use crate::shell::feed::Feed;
use crate::shell::output::write_cells;
use crate::shell::report::count;
use crate::value::{Micros, append};

/// How many of a write's problems its answer names.
const MOST_PROBLEMS: usize = 20;

impl Driver<'_> {
    /// Answers the reads that wait. It must be called between two calls of the pipeline.
    pub(in crate::shell) fn answer_readers(&mut self) {
        let Some(server) = &mut self.server else { return };
        server.sample(self.report.now, &self.out);
        if self.service.is_none() {
            self.out.post.raised.forget_changes();
        }
        for (question, ticket) in server.desk.questions.take() {
            ticket.fill(self.rows(question));
        }
        let Some(server) = &self.server else { return };
        for ((), ticket) in server.desk.surveys.take() {
            ticket.fill(self.figures(server));
        }
    }

    fn rows(&mut self, question: Question) -> Vec<u8> {
        let (mirrors, mut body) = (&mut self.out.mirrors, Vec::new());
        match question {
            Question::View { output, most } => {
                mirrors.get(output).inspect(|mirror| mirror.copy_rows(most, &mut body));
            }
            Question::Keys { output, column, keys } => {
                if let Some(mirror) = mirrors.get_mut(output) {
                    keys.iter().for_each(|key| mirror.copy_matches(column, key, &mut body));
                }
            }
            Question::Table { input, most } => {
                let mut wanted = 0..most;
                self.pipeline.table_rows(input, &mut |row| {
                    wanted.next().inspect(|_| write_cells(row, &mut body));
                });
            }
            Question::Alerts { most } => {
                for notice in self.out.post.raised.notices.values().take(most) {
                    body.extend_from_slice(&[b"[", &notice.row[..], b"]\n"].concat());
                }
            }
        }
        body
    }

    /// Takes the writes that wait, as events of their tables.
    pub(in crate::shell) fn take_writes(&mut self) -> Result<(), Stop> {
        let Some(server) = self.server.as_ref().filter(|_| !self.is_loading) else { return Ok(()) };
        let inputs = server.manifest.inputs;
        for (write, ticket) in server.desk.writes.take() {
            let mut feed = Feed::of_messages(write.input, &inputs[write.input]);
            feed.receive_messages(write.messages.lines());
            // A threshold that is not a number must not be stored as null.
            self.collect(None)?;
            self.pipeline.check_rows(write.input, &feed.batch, &self.cx);
            self.cx.set_record(None);
            let problems = self.cx.take_problems();
            if let Some(malformed) = feed.batch.malformed.first() {
                ticket
                    .fill(Answer::text(422, &format!("{}\nnothing was stored", malformed.message)));
            } else if !problems.is_empty() {
                ticket.fill(refusal(&problems, "nothing was stored"));
            } else if self.service.as_ref().is_none_or(|service| service.is_stalled()) {
                ticket.fill(Answer::text(503, "input is stalled, so nothing was stored"));
            } else {
                self.store(write, feed, ticket);
            }
        }
        self.collect(None)
    }

    fn store(
        &mut self,
        Write { input, messages }: Write,
        mut feed: Feed,
        ticket: Arc<Ticket<Answer>>,
    ) {
        self.pipeline.read(input, &feed.batch, 0, Micros::MAX, &self.cx, &mut self.out);
        self.cx.set_record(None);
        let (problems, rows) = (self.cx.take_problems(), feed.batch.records.len());
        problems.iter().for_each(|problem| feed.report_problem(problem, self.report));
        let answer = if problems.is_empty() {
            Answer::text(200, &format!("stored {}", count(rows as u64, "change")))
        } else {
            refusal(&problems, "all else was stored")
        };
        self.server.iter_mut().for_each(|server| server.count_events(input, rows));
        if let Some(service) = &mut self.service {
            let when_stored = Box::new(move || ticket.fill(answer));
            service.log_arrival(input, Arrival { messages, marks: Vec::new(), when_stored });
        }
    }
}

fn refusal(problems: &[Problem], outcome: &str) -> Answer {
    let mut body = Vec::new();
    for Problem { record, message, .. } in problems.iter().take(MOST_PROBLEMS) {
        append(format_args!("row {}: {message}\n", record.unwrap_or(0) + 1), &mut body);
    }
    append(format_args!("{outcome}\n"), &mut body);
    Answer::new(422, body)
}
