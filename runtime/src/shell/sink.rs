//! A buffered file or standard output that remembers its first error.

use std::io::{self, Write};

use super::Stop;

/// How much is gathered for one write.
const BLOCK_BYTES: usize = 64 << 10;

pub(super) struct Sink {
    /// What has not been written yet. It holds whole rows.
    pub buffer: Vec<u8>,
    label: String,
    writer: Box<dyn Write>,
    error: Option<io::Error>,
}

impl Sink {
    pub fn new(label: String, writer: Box<dyn Write>) -> Self {
        Self { buffer: Vec::new(), label, writer, error: None }
    }

    pub fn label(&self) -> &str {
        &self.label
    }

    #[inline]
    pub fn flush_if_full(&mut self) {
        if self.buffer.len() >= BLOCK_BYTES {
            self.flush();
        }
    }

    pub fn flush(&mut self) {
        if self.error.is_none() && !self.buffer.is_empty() {
            self.error =
                self.writer.write_all(&self.buffer).and_then(|()| self.writer.flush()).err();
        }
        self.buffer.clear();
    }

    /// The failure of a write, if there was one.
    pub fn failure(&self) -> Option<Stop> {
        let error = self.error.as_ref()?;
        Some(Stop::Failed(format!("cannot write {}: {error}", self.label)))
    }

    /// The same, except that it is no failure for a reader to close its pipe.
    pub fn stop(&self) -> Option<Stop> {
        match self.error.as_ref()?.kind() {
            io::ErrorKind::BrokenPipe => Some(Stop::Closed),
            _ => self.failure(),
        }
    }
}
