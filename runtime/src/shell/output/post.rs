//! Results as letters, for a pipeline that keeps state: numbered, and held until they are logged.

use std::io::Write;

use super::ID_KEY;
use super::json::RowWriter;
use super::raised::{Notices, Raised};
use crate::Context;
use crate::connect::Letter;
use crate::pipeline::{Change, Output};
use crate::saved::fingerprint;
use crate::shell::durable::Numbered;
use crate::value::Datum;

#[derive(Default)]
pub(in crate::shell) struct Post {
    /// That of the state folder. It is empty if there is none.
    identity: String,
    /// The number of the last letter.
    pub count: u64,
    /// For each output, the names of its outboxes.
    routes: Vec<Vec<(String, RowWriter)>>,
    /// The letters not yet logged, by outbox.
    pub pending: Vec<(String, Vec<Numbered>)>,
    pub raised: Raised,
    json: Vec<u8>,
}

impl Post {
    pub fn new(identity: String, count: u64, notices: Notices) -> Self {
        Self { identity, count, raised: Raised::new(notices), ..Self::default() }
    }

    /// Whether the run keeps state.
    #[inline]
    pub fn is_open(&self) -> bool {
        !self.identity.is_empty()
    }

    /// Whether so many letters wait to be logged that a replay should pause for that.
    pub fn is_full(&self) -> bool {
        self.pending.iter().any(|(_, letters)| letters.len() > 10_000)
    }

    pub fn add_route(&mut self, index: usize, output: &Output, outbox: &str, is_shared: bool) {
        self.routes.resize_with(self.routes.len().max(index + 1), Vec::new);
        self.routes[index].push((outbox.to_owned(), RowWriter::new(output, is_shared).behind_id()));
    }

    pub(super) fn write(
        &mut self,
        index: usize,
        output: &Output,
        change: Change,
        row: &[Datum<'_>],
        cx: &Context,
    ) {
        let (mut json, routes) = (std::mem::take(&mut self.json), std::mem::take(&mut self.routes));
        if let Some(own_row) = self.raised.awaits_row(index) {
            RowWriter::new(output, true).write(change, row, cx, own_row);
        }
        for (outbox, writer) in routes.get(index).into_iter().flatten() {
            json.clear();
            writer.write(change, row, cx, &mut json);
            self.raised.note_letter(outbox, &json);
            self.send(outbox, change, &json);
        }
        (self.json, self.routes) = (json, routes);
    }

    /// Posts a JSON object.
    pub fn send(&mut self, outbox: &str, change: Change, object: &[u8]) {
        self.count += 1;
        // Letters that go out while the disk is full may leave their numbers to others after a crash.
        let id = format!("{}-{}-{:08x}", self.identity, self.count, fingerprint(object) as u32);
        let mut json = Vec::with_capacity(id.len() + object.len() + 10);
        write!(json, "{{\"{ID_KEY}\":\"{id}\"{}", if object == b"{}" { "" } else { "," }).ok();
        json.extend_from_slice(&object[1..]);
        let place = self.pending.iter().position(|(name, _)| name == outbox).unwrap_or_else(|| {
            self.pending.push((outbox.to_owned(), Vec::new()));
            self.pending.len() - 1
        });
        self.pending[place].1.push((self.count, Letter { id, change, json }));
    }
}
