//! The rows that one sink has yet to take, oldest first.
//!
//! The newest are in memory, where the log and the checkpoint vouch for them. So a sink that keeps
//! up costs no file of its own, and is served even when the disk is full.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;
use std::{fs, io};

use super::Folder;
use super::folder::read_snapshot;
use crate::connect::Letter;
use crate::lock::locked;
use crate::pipeline::Change;
use crate::saved::{Encode, Snapshot, encoded, encoded_as, fingerprint};

/// How much waits in memory before it is moved to a file.
const SPILL_BYTES: usize = 2 << 20;
/// How many letters in memory are offered at once.
const BUNDLE: usize = 1024;

/// A letter, with its place among all that a pipeline has posted. The first is 1.
pub type Numbered = (u64, Letter);

encoded!(Letter { id, change, json });
encoded_as! {
    (Change): |change| *change as usize, |index: usize| [Change::Insert, Change::Update, Change::Delete][index];
}

/// A file of letters.
struct Spill {
    last: u64,
    letters: usize,
    bytes: usize,
}

#[derive(Default)]
struct Queue {
    spills: VecDeque<Spill>,
    memory: VecDeque<Numbered>,
    memory_bytes: usize,
    /// The number of the last letter that was delivered or refused.
    done: u64,
    refused: Vec<(Numbered, String)>,
    failure: Option<String>,
    is_closed: bool,
}

/// What an outbox holds, and what its sink has done since the last look.
pub struct Status {
    pub done: u64,
    pub letters: usize,
    pub bytes: usize,
    pub refused: Vec<(Numbered, String)>,
    /// Why the sink cannot be reached, if it cannot.
    pub failure: Option<String>,
}

/// The pipeline's thread posts to it and keeps its files. The sink's thread only reads.
pub struct Outbox {
    pub name: String,
    pub id: u64,
    folder: Folder,
    queue: Mutex<Queue>,
    has_mail: Condvar,
}

fn size((_, letter): &Numbered) -> usize {
    size_of::<Numbered>() + letter.id.len() + letter.json.len()
}

impl Queue {
    fn forget_through(&mut self, number: u64) {
        while let Some(letter) = self.memory.pop_front_if(|letter| letter.0 <= number) {
            self.memory_bytes -= size(&letter);
        }
    }
}

impl Outbox {
    /// The outbox with a name, with the files that earlier runs have left.
    pub fn open(folder: &Folder, name: &str) -> Result<Self, String> {
        let (id, (queue, has_mail)) = (fingerprint(name.as_bytes()), Default::default());
        let outbox = Self { name: name.to_owned(), id, folder: folder.clone(), queue, has_mail };
        for last in folder.numbers(&outbox.kind()).unwrap_or_default() {
            let letters = outbox.read(last)?;
            let bytes = letters.iter().map(size).sum();
            locked(&outbox.queue).spills.push_back(Spill { last, letters: letters.len(), bytes });
        }
        Ok(outbox)
    }

    fn kind(&self) -> String {
        format!("outbox-{:016x}", self.id)
    }

    fn path(&self, last: u64) -> PathBuf {
        self.folder.numbered(&self.kind(), last)
    }

    fn read(&self, last: u64) -> Result<Vec<Numbered>, String> {
        let snapshot = read_snapshot(&self.path(last))?;
        Ok(snapshot.get(self.id).map_or_default(|mut bytes| Encode::decode(&mut bytes)))
    }

    /// Adds letters, except those that it has already had.
    pub fn post(&self, letters: impl IntoIterator<Item = Numbered>) {
        let mut queue = locked(&self.queue);
        let known = queue.spills.back().map_or(0, |spill| spill.last).max(queue.done);
        for letter in letters.into_iter().filter(|letter| letter.0 > known) {
            queue.memory_bytes += size(&letter);
            queue.memory.push_back(letter);
        }
        self.has_mail.notify_one();
    }

    /// The oldest letters. With none, it waits up to `patience` for some.
    pub fn peek(&self, patience: Duration) -> Result<Vec<Numbered>, String> {
        let spilled = |queue: &Queue| {
            queue.spills.iter().map(|spill| spill.last).find(|last| *last > queue.done)
        };
        let is_empty = |queue: &mut Queue| {
            queue.memory.is_empty() && spilled(queue).is_none() && !queue.is_closed
        };
        let waited = self.has_mail.wait_timeout_while(locked(&self.queue), patience, is_empty);
        let (queue, _) = waited.unwrap_or_else(PoisonError::into_inner);
        let (Some(last), done) = (spilled(&queue), queue.done) else {
            return Ok(queue.memory.iter().take(BUNDLE).cloned().collect());
        };
        drop(queue);
        let mut letters = self.read(last)?;
        letters.retain(|letter| letter.0 > done);
        Ok(letters)
    }

    /// Says that the letters up to a number are done with, the last of them perhaps by being refused.
    pub fn finish(&self, number: u64, refused: Option<(Numbered, String)>) {
        let mut queue = locked(&self.queue);
        queue.done = queue.done.max(number);
        queue.refused.extend(refused);
        queue.forget_through(number);
    }

    /// Says that the run has stopped, though its process may go on.
    pub fn close(&self) {
        locked(&self.queue).is_closed = true;
        self.has_mail.notify_one();
    }

    pub fn is_closed(&self) -> bool {
        locked(&self.queue).is_closed
    }

    pub fn set_failure(&self, failure: Option<String>) {
        locked(&self.queue).failure = failure;
    }

    /// How many letters wait, and their size. A file counts in full until all of it is done with.
    pub fn backlog(&self) -> (usize, usize) {
        let queue = locked(&self.queue);
        let spills = queue.spills.iter().filter(|spill| spill.last > queue.done);
        spills.fold((queue.memory.len(), queue.memory_bytes), |(letters, bytes), spill| {
            (letters + spill.letters, bytes + spill.bytes)
        })
    }

    pub fn take_status(&self) -> Status {
        let ((letters, bytes), mut queue) = (self.backlog(), locked(&self.queue));
        let refused = std::mem::take(&mut queue.refused);
        Status { done: queue.done, letters, bytes, refused, failure: queue.failure.clone() }
    }

    /// Removes the files of letters up to a number.
    pub fn remove_through(&self, number: u64) {
        while let Some(spill) =
            locked(&self.queue).spills.pop_front_if(|spill| spill.last <= number)
        {
            // One that stays is delivered again, which is allowed.
            fs::remove_file(self.path(spill.last)).ok();
        }
    }

    /// Moves what is in memory to a file, if there is much. The log must have it already.
    pub fn spill(&self) -> io::Result<()> {
        let (queue, mut snapshot) = (locked(&self.queue), Snapshot::default());
        let Some(&(last, _)) = queue.memory.back().filter(|_| queue.memory_bytes >= SPILL_BYTES)
        else {
            return Ok(());
        };
        let spill = Spill { last, letters: queue.memory.len(), bytes: queue.memory_bytes };
        snapshot.add(self.id, &self.name, |out| queue.memory.encode(out));
        drop(queue);
        self.folder.write_whole(&self.path(last), &snapshot.to_bytes())?;
        let mut queue = locked(&self.queue);
        queue.spills.push_back(spill);
        queue.forget_through(last);
        Ok(())
    }

    /// For a checkpoint: the number of the last letter that is done with, and those in memory.
    /// One whose refusal has yet to be reported is not done with.
    pub fn unspilled(&self) -> (u64, Vec<Numbered>) {
        let queue = locked(&self.queue);
        let done = queue.refused.first().map_or(queue.done, |((number, _), _)| number - 1);
        (
            done,
            queue.refused.iter().map(|(letter, _)| letter).chain(&queue.memory).cloned().collect(),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn letters_come_out_once_and_in_order_through_files_and_a_restart() {
        let directory = tempfile::tempdir().unwrap();
        let folder = Folder::at(directory.path().into());
        let letter = |number| {
            (number, Letter { id: String::new(), change: Change::Insert, json: vec![0; 1 << 19] })
        };
        let outbox = Outbox::open(&folder, "pager").unwrap();
        for number in 1..=10 {
            outbox.post([letter(number)]);
            outbox.spill().unwrap();
        }
        assert_eq!(outbox.unspilled().1.len(), 2);

        // The log gives all ten again, and says that five were delivered.
        let outbox = Outbox::open(&folder, "pager").unwrap();
        outbox.post((1..=10).map(letter));
        outbox.finish(5, None);
        let mut numbers = Vec::new();
        while let Some((number, _)) = outbox.peek(Duration::ZERO).unwrap().first() {
            numbers.push(*number);
            outbox.finish(*number, None);
            outbox.remove_through(*number);
        }
        assert_eq!(numbers, [6, 7, 8, 9, 10]);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }
}
