//! The log: numbered files of frames, each of which is whole after a crash or is not there.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};

use super::folder::{Folder, damaged};
use super::record::Record;
use crate::saved::fingerprint;

pub const KIND: &str = "log";

/// A frame starts with four numbers: the length of its records, how much of the file was on disk
/// before it, the checksum of its records, and the checksum of those three.
const HEADER_BYTES: usize = 32;

pub struct Log {
    folder: Folder,
    number: u64,
    /// It is made by the first write.
    file: Option<File>,
    /// How much of the file is on disk.
    synced: u64,
    /// All that follows, since the system may drop what it failed to sync.
    unsynced: Vec<u8>,
    /// How much of `unsynced` is in whole frames, and how much of that in the file.
    framed: usize,
    written: usize,
}

impl Log {
    /// A log whose next frame starts the file with this number.
    pub fn new(folder: Folder, number: u64) -> Self {
        Self { folder, number, file: None, synced: 0, unsynced: Vec::new(), framed: 0, written: 0 }
    }

    /// The size of the current file, with what has yet to be written.
    pub fn size(&self) -> u64 {
        self.synced + self.unsynced.len() as u64
    }

    pub fn unsynced_size(&self) -> usize {
        self.unsynced.len()
    }

    pub fn append(&mut self, record: &Record<'_>) {
        if self.unsynced.len() == self.framed {
            self.unsynced.extend([0; HEADER_BYTES]);
        }
        record.write(&mut self.unsynced);
    }

    /// Ends the frame and hands it to the system, so that it outlives this process.
    pub fn write(&mut self) -> io::Result<()> {
        if let Some((header, records)) =
            self.unsynced[self.framed..].split_first_chunk_mut::<HEADER_BYTES>()
        {
            let numbers = [records.len() as u64, self.synced, fingerprint(records)];
            let (front, sum) = header.split_at_mut(HEADER_BYTES - 8);
            front.copy_from_slice(numbers.map(u64::to_le_bytes).as_flattened());
            sum.copy_from_slice(&fingerprint(front).to_le_bytes());
            self.framed = self.unsynced.len();
        }
        if self.written == self.framed {
            return Ok(());
        }
        let mut file = self.file.take().map_or_else(|| self.open(), Ok)?;
        let written = std::mem::take(&mut self.written);
        file.write_all(&self.unsynced[written..])?;
        (self.file, self.written) = (Some(file), self.framed);
        Ok(())
    }

    /// Opens the file where what is on disk ends.
    fn open(&self) -> io::Result<File> {
        let path = self.folder.numbered(KIND, self.number);
        let mut file = File::options().write(true).create(true).truncate(false).open(path)?;
        file.seek(SeekFrom::Start(self.synced))?;
        self.folder.sync()?;
        Ok(file)
    }

    /// Ends the frame and waits until all is on disk. After a failure it can be tried again.
    pub fn sync(&mut self) -> io::Result<()> {
        self.write()?;
        let written = std::mem::take(&mut self.written);
        if let Some(file) = self.file.take_if(|_| written > 0) {
            file.sync_data()?;
            self.file = Some(file);
        }
        self.synced += written as u64;
        self.unsynced.clear();
        self.framed = 0;
        Ok(())
    }

    /// Completes the current file, and gives the number of the next.
    pub fn turn(&mut self) -> io::Result<u64> {
        self.sync()?;
        if self.synced > 0 {
            (self.number, self.file, self.synced) = (self.number + 1, None, 0);
        }
        Ok(self.number)
    }

    /// Hands `take` the records of the files from number `first` on. Gives the log that goes on
    /// after them, and the size of the torn tail that was cut off, if any was.
    pub fn replay(
        folder: &Folder,
        first: u64,
        mut take: impl FnMut(Record<'_>) -> Result<(), String>,
    ) -> Result<(Self, usize), String> {
        let unreadable =
            |error| format!("cannot read the log in {}: {error}", folder.path().display());
        let mut numbers = folder.numbers(KIND).map_err(unreadable)?;
        numbers.retain(|number| *number >= first);
        let (end, mut torn) = (first + numbers.len() as u64, 0);
        for (expected, number) in (first..).zip(numbers) {
            let path = folder.numbered(KIND, expected);
            if number != expected {
                return Err(damaged(&path, "missing"));
            }
            let (bytes, mut at) = (fs::read(&path).map_err(unreadable)?, 0);
            while let Some((mut records, _)) = frame(&bytes[at..]) {
                at += HEADER_BYTES + records.len();
                while !records.is_empty() {
                    take(Record::read(&mut records))?;
                }
            }
            torn = bytes.len() - at;
            let vouches =
                |later| frame(&bytes[later..]).is_some_and(|(_, synced)| synced > at as u64);
            if torn > 0 && (number + 1 < end || (at + 1..bytes.len()).any(vouches)) {
                return Err(damaged(&path, &format!("damaged at byte {at}")));
            }
            let file = File::options().write(true).open(&path).map_err(unreadable)?;
            file.set_len(at as u64).and_then(|()| file.sync_all()).map_err(unreadable)?;
        }
        Ok((Self::new(folder.clone(), end), torn))
    }
}

/// The records of the intact frame at the start of `bytes`, and how much was on disk before it.
fn frame(bytes: &[u8]) -> Option<(&[u8], u64)> {
    let (header, rest) = bytes.split_first_chunk::<HEADER_BYTES>()?;
    let [len, synced, sum, header_sum] =
        std::array::from_fn(|index| u64::from_le_bytes(header.as_chunks().0[index]));
    let records = rest.get(..usize::try_from(len).ok()?)?;
    (fingerprint(&header[..HEADER_BYTES - 8]) == header_sum && fingerprint(records) == sum)
        .then_some((records, synced))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A log of three synced frames, and its file.
    fn written(folder: &Folder) -> (std::path::PathBuf, Vec<u8>) {
        let mut log = Log::new(folder.clone(), 7);
        for number in 1..=3 {
            log.append(&Record::Delivered { outbox: 9, number });
            log.sync().unwrap();
        }
        let path = folder.numbered(KIND, 7);
        (path.clone(), fs::read(path).unwrap())
    }

    fn count(folder: &Folder) -> Result<(usize, usize), String> {
        let mut records = 0;
        Log::replay(folder, 7, |_| {
            records += 1;
            Ok(())
        })
        .map(|(_, torn)| (records, torn))
    }

    #[test]
    fn a_tail_torn_anywhere_is_cut_off() {
        let directory = tempfile::tempdir().unwrap();
        let folder = Folder::at(directory.path().into());
        let (path, bytes) = written(&folder);
        let frame = bytes.len() / 3;
        for len in 0..=bytes.len() {
            fs::write(&path, &bytes[..len]).unwrap();
            assert_eq!(count(&folder), Ok((len / frame, len % frame)));
            assert_eq!(count(&folder), Ok((len / frame, 0)));
        }
    }

    #[test]
    fn damage_before_the_tail_is_reported_and_left_alone() {
        let directory = tempfile::tempdir().unwrap();
        let folder = Folder::at(directory.path().into());
        let (path, bytes) = written(&folder);
        for at in 0..bytes.len() / 3 * 2 {
            let mut changed = bytes.clone();
            changed[at] ^= 0x10;
            fs::write(&path, &changed).unwrap();
            assert!(count(&folder).unwrap_err().contains("is damaged at byte"));
            assert_eq!(fs::read(&path).unwrap(), changed);
        }
    }

    #[test]
    fn what_could_not_be_written_is_written_later() {
        let directory = tempfile::tempdir().unwrap();
        let folder = Folder::at(directory.path().join("later"));
        let mut log = Log::new(folder.clone(), 7);
        log.append(&Record::Tick);
        assert!(log.sync().is_err());
        fs::create_dir(folder.path()).unwrap();
        log.append(&Record::Tick);
        log.sync().unwrap();
        assert_eq!(count(&folder), Ok((2, 0)));
    }
}
