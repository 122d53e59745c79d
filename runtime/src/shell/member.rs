//! What a run needs to work on one partition of a group, beside others in its process.

use std::fs::File;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use super::serve::Desk;
use crate::connect::Arrival;

/// Refuses the messages of an input that do not belong in the partition.
/// It says whether it could tell, and the run must stop if not.
pub(super) type Screen = Box<dyn Fn(usize, &mut Arrival) -> bool + Send + Sync>;

/// A partition's run, as it and its node both see it.
pub(super) struct Member {
    pub partition: usize,
    /// Its own state folder, which no earlier or later owner of the partition writes to.
    pub folder: PathBuf,
    /// A file that the next owner removes before it copies that folder.
    pub token: PathBuf,
    /// Where rejects go, unless `--rejects` says otherwise.
    pub rejects: PathBuf,
    pub screen: Screen,
    pub must_stop: Arc<AtomicBool>,
    pub standing: Mutex<Standing>,
    /// Where its node leaves the requests of `--serve`.
    pub desk: Arc<Desk>,
}

/// How far a partition has come.
#[derive(Clone, Copy, Default)]
#[cfg_attr(not(feature = "kafka"), expect(dead_code, reason = "only a node reads it"))]
pub(super) struct Standing {
    /// The offset of the first stream's next message, once the state has been recovered.
    pub offset: Option<u64>,
    /// How many of the streams' messages have yet to be read.
    pub lag: u64,
}

impl Member {
    /// Whether the partition may have a later owner. If not, all that is on disk by now will be that owner's too.
    pub fn is_fenced(&self) -> bool {
        // A network file system may answer other questions from its cache, but asks its server to open a file.
        File::open(&self.token).is_err()
    }
}
