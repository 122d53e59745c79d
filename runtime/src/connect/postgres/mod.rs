//! The sink that inserts, upserts and deletes rows of a Postgres table.

mod parameter;
mod session;
mod table;

use session::{Session, Stop};
use table::Mapping;

use super::{Failure, Letter, Settings, Sink};

const BATCH_ROWS: usize = 1024;

pub struct PostgresSink {
    server: session::Server,
    mapping: Mapping,
    session: Option<Session>,
    largest_batch: usize,
    /// It starts again at 1 after a failure, so that a run of bad rows costs little.
    next_batch: usize,
}

impl PostgresSink {
    pub fn new(settings: &Settings) -> Result<Self, String> {
        let largest_batch = settings.parse("max_batch_rows")?.unwrap_or(BATCH_ROWS).max(1);
        let (server, mapping) = (session::Server::new(settings)?, Mapping::new(settings)?);
        Ok(Self { server, mapping, session: None, largest_batch, next_batch: largest_batch })
    }

    /// The session, which is put back only while it is sound. A new one reads the table afresh.
    fn take_session(&mut self) -> Result<Session, String> {
        self.session.take().map_or_else(|| self.server.connect(&self.mapping), Ok)
    }
}

impl Sink for PostgresSink {
    fn deliver(&mut self, letters: &[Letter]) -> Result<usize, Failure> {
        let retry = |reason| Failure::Retry(reason, None);
        let mut session = self.take_session().map_err(retry)?;
        let mut count = letters.len().min(std::mem::replace(&mut self.next_batch, 1));
        let outcome = loop {
            match session.write(&letters[..count]) {
                Ok(()) => break Ok(count),
                // The rows before it are sound, and it is judged alone when its turn comes.
                Err(Stop { place, .. }) if place > 0 => count = place,
                Err(Stop { failure: Failure::Refused(_), .. }) if count > 1 => count = 1,
                Err(Stop { failure: Failure::Retry(reason, _), .. }) => return Err(retry(reason)),
                Err(Stop { failure, .. }) => break Err(failure),
            }
        };
        self.next_batch = outcome.as_ref().map_or(1, |count| self.largest_batch.min(4 * count));
        self.session = Some(session);
        outcome
    }

    fn check(&mut self) -> Result<(), String> {
        let session = self.take_session()?;
        session.ping()?;
        self.session = Some(session);
        Ok(())
    }
}
