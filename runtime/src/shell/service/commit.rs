//! Making work last: the log after each group of events, and now and then a checkpoint.

use std::borrow::Cow;
use std::io;
use std::time::Duration;

use super::{BOOKS, Intake, Outlet, Service, Shell};
use crate::lock::locked;
use crate::pipeline::Pipeline;
use crate::saved::{Encode, Snapshot};
use crate::shell::durable::Record;
use crate::shell::member::Standing;
use crate::shell::output::Outputs;
use crate::shell::report::Report;

/// How often the log is written when nothing waits for it, or tried when the disk is full.
const IDLE_WRITE: Duration = Duration::from_secs(1);
const IDLE_SYNC_BYTES: usize = 64 << 10;

impl Service {
    /// Logs the results so far, and then acknowledges the events and releases the results.
    pub fn commit(&mut self, out: &mut Outputs, report: &mut Report) {
        report.flush();
        if self.is_fenced {
            return;
        }
        let is_awaited = self.log_results(out) || !self.acknowledgements.is_empty();
        let is_due = report.now >= self.wrote_at + IDLE_WRITE;
        if self.disk_failure.is_some() {
            if is_due {
                self.store(report, Self::sync);
            }
        } else if is_awaited || self.log.unsynced_size() > IDLE_SYNC_BYTES {
            self.store(report, Self::sync);
        } else if is_due {
            self.store(report, |service| service.log.write());
        }
        if self.is_fenced {
            return self.outlets.clear();
        }
        // Even with a full disk: an alert sent twice is better than one not sent.
        for (name, letters) in &mut out.post.pending {
            if let Some(outlet) = self.outlet(name).filter(|_| !letters.is_empty()) {
                outlet.outbox.post(letters.drain(..));
            }
        }
        let mut has_logged = false;
        for outlet in &mut self.outlets {
            outlet.print(out);
            has_logged |= outlet.observe(self.backlog_limit, &mut self.log, report);
        }
        if has_logged && self.disk_failure.is_none() {
            self.store(report, |service| service.log.write());
        }
        self.intakes.iter_mut().for_each(|intake| intake.observe(report));
        self.tell_node();
    }

    /// Under `--group`, says how far the partition has come.
    fn tell_node(&self) {
        let Some(member) = &self.member else { return };
        let streams = self.intakes.iter().filter(|intake| intake.settings.partition.is_some());
        let marks = streams
            .clone()
            .next()
            .and_then(|first| self.books.marks.get(&self.input_ids[first.input]));
        let offset =
            marks.and_then(|marks| marks.get(&(member.partition as u32))).copied().unwrap_or(0);
        *locked(&member.standing) =
            Standing { offset: Some(offset), lag: streams.map(Intake::lag).sum() };
    }

    pub(super) fn outlet(&self, name: &str) -> Option<&Outlet> {
        self.outlets.iter().find(|outlet| outlet.outbox.name == name)
    }

    /// Says whether there were any.
    fn log_results(&mut self, out: &mut Outputs) -> bool {
        let (before, mut letter) = (self.log.size(), Vec::new());
        for (name, letters) in &out.post.pending {
            for numbered in letters {
                letter.clear();
                numbered.encode(&mut letter);
                self.log.append(&Record::Posted { outbox: name.as_bytes(), letter: &letter });
            }
        }
        out.post.raised.take_changes().for_each(|change| self.log.append(&Record::Raised(&change)));
        self.log.size() > before
    }

    fn sync(&mut self) -> io::Result<()> {
        self.log.sync()?;
        self.acknowledgements.drain(..).for_each(|acknowledge| acknowledge());
        self.outlets.iter().try_for_each(|outlet| outlet.outbox.spill())
    }

    /// Writes to the folder, and reports when that starts or stops failing.
    fn store(&mut self, report: &mut Report, write: impl FnOnce(&mut Self) -> io::Result<()>) {
        self.wrote_at = report.now;
        let failure = write(self)
            .err()
            .map(|error| format!("cannot write to {}: {error}", self.folder.path().display()));
        self.is_fenced |= self.member.as_ref().is_some_and(|member| member.is_fenced());
        match (&self.disk_failure, &failure) {
            _ if self.is_fenced => {}
            (None, Some(why)) => {
                report.warn(&format!("{why}; input is stalled and unacknowledged until it can"))
            }
            (Some(_), None) => report.note("the state folder can be written again"),
            _ => {}
        }
        self.disk_failure = failure;
    }

    /// Starts a checkpoint if the log has grown long enough. It must follow a [`Service::commit`].
    pub fn checkpoint_if_due(
        &mut self,
        pipeline: &mut dyn Pipeline<Outputs>,
        out: &Outputs,
        report: &mut Report,
    ) {
        let had_failed = self.checkpointer.failure.is_some();
        let is_due = self.checkpointer.is_due(self.log.size(), report.now);
        if let Some(why) = self.checkpointer.failure.as_ref().filter(|_| !had_failed) {
            report.warn(&format!("cannot write a checkpoint, so the log keeps growing: {why}"));
        }
        if is_due && self.disk_failure.is_none() {
            self.start_checkpoint(pipeline, out, report);
        }
    }

    /// Writes a checkpoint and waits for it. It must follow a [`Service::commit`].
    pub fn checkpoint(
        &mut self,
        pipeline: &mut dyn Pipeline<Outputs>,
        out: &Outputs,
        report: &mut Report,
    ) -> Result<(), String> {
        self.start_checkpoint(pipeline, out, report);
        self.checkpointer.wait();
        let unwritten = self
            .checkpointer
            .failure
            .as_ref()
            .map(|why| format!("cannot write a checkpoint: {why}"));
        self.disk_failure.clone().or(unwritten).map_or(Ok(()), Err)
    }

    fn start_checkpoint(
        &mut self,
        pipeline: &mut dyn Pipeline<Outputs>,
        out: &Outputs,
        report: &mut Report,
    ) {
        // Its log may have results that no outbox has, and its successor may be copying that.
        if self.is_fenced {
            return;
        }
        self.store(report, |service| {
            service.sync()?;
            service.books.next_log = service.log.turn()?;
            let parts = pipeline.parts();
            let mut snapshot = Snapshot::of(&parts);
            out.mirrors.save(&parts, &mut snapshot);
            let outboxes = service
                .outlets
                .iter()
                .map(|outlet| (outlet.outbox.name.clone(), outlet.outbox.unspilled()));
            let shell = Shell {
                books: Cow::Borrowed(&service.books),
                last_letter: out.post.count,
                notices: Cow::Borrowed(&out.post.raised.notices),
                outboxes: outboxes.collect(),
            };
            snapshot.add(BOOKS, "", |bytes| shell.encode(bytes));
            service.checkpointer.start(
                &service.folder,
                snapshot,
                service.books.next_log,
                service.wrote_at,
            );
            Ok(())
        });
    }
}
