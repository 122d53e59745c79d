//! A host's state as bytes.

use std::fmt;

use super::{Host, Phase};
use crate::pipeline::{Now, Pipeline};
use crate::saved::{Encode, Snapshot, fingerprint};

/// Why some bytes could not be restored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RestoreError(String);

impl fmt::Display for RestoreError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "what was to be restored is {}", self.0)
    }
}

impl std::error::Error for RestoreError {}

/// The id of the host's own part, which holds the time.
fn own_id() -> u64 {
    fingerprint(b"host")
}

impl<P> Host<P> {
    /// All the state.
    pub fn save<Out>(&mut self) -> Vec<u8>
    where
        P: Pipeline<Out>,
    {
        // Until the statements have run, the pipeline cannot say which of them its state includes.
        let mut snapshot = match (self.phase, &self.restored) {
            (Phase::New, Some(restored)) => return restored.clone(),
            (Phase::New, None) => Snapshot::default(),
            _ => Snapshot::of(&self.pipeline.parts()),
        };
        let time = [self.now.wall, self.now.live, self.cx.stalled()];
        snapshot.add(own_id(), "", |out| time.encode(out));
        snapshot.to_bytes()
    }

    /// Gives a new host the saved state that its rules can use.
    pub fn restore<Out>(&mut self, bytes: &[u8]) -> Result<(), RestoreError>
    where
        P: Pipeline<Out>,
    {
        let mut snapshot = Snapshot::from_bytes(bytes).map_err(RestoreError)?;
        let own = snapshot.get(own_id());
        let mut own = own.ok_or_else(|| RestoreError("the state of a binary".into()))?;
        let [wall, live, stalled] = Encode::decode(&mut own);
        (self.now, self.was_away) = (Now { wall, live }, true);
        self.cx.set_stalls(&[stalled]);

        let mut parts = self.pipeline.parts();
        snapshot.restore(&mut parts);
        parts.iter().for_each(|part| drop(snapshot.0.remove(&part.id)));
        self.not_restored = snapshot.0.into_values().map(|entry| entry.about).collect();
        self.not_restored.retain(|about| !about.is_empty());
        self.not_restored.sort();
        self.not_restored.dedup();
        self.restored = (self.phase == Phase::New).then(|| bytes.to_vec());
        Ok(())
    }

    /// The saved state that these rules had no use for, in words.
    pub fn not_restored(&self) -> &[String] {
        &self.not_restored
    }
}
