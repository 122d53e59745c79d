//! A file of rejects that can be left for a year.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

/// The size at which `NAME` becomes `NAME.1`, and so on.
const ROTATE_BYTES: u64 = 16 << 20;
const OLD_FILES: usize = 4;
/// How much may wait in memory while the disk is full.
const WAITING_BYTES: usize = 64 << 20;

pub struct RotatingFile {
    path: PathBuf,
    waiting: Vec<u8>,
}

impl RotatingFile {
    pub fn new(path: PathBuf) -> Self {
        Self { path, waiting: Vec::new() }
    }

    fn older(&self, age: usize) -> PathBuf {
        if age == 0 { self.path.clone() } else { self.path.with_added_extension(age.to_string()) }
    }

    fn append(&mut self) -> io::Result<()> {
        if fs::metadata(&self.path)
            .is_ok_and(|about| about.is_file() && about.len() >= ROTATE_BYTES)
        {
            for age in (0..OLD_FILES).rev().filter(|&age| self.older(age).exists()) {
                fs::rename(self.older(age), self.older(age + 1))?;
            }
        }
        let mut file = File::options().append(true).create(true).open(&self.path)?;
        while !self.waiting.is_empty() {
            let written = file.write(&self.waiting)?;
            self.waiting.drain(..written);
        }
        // Its events are acknowledged next. A device or pipe cannot be synced, and need not be.
        file.sync_data().ok();
        Ok(())
    }
}

impl Write for RotatingFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.waiting.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        if self.waiting.is_empty() {
            return Ok(());
        }
        self.append()
            .or_else(|error| if self.waiting.len() > WAITING_BYTES { Err(error) } else { Ok(()) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_file_goes_and_the_newest_lines_stay() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("rejects.jsonl");
        let mut file = RotatingFile::new(path.clone());
        for line in b'0'..=b'6' {
            file.write_all(&[line]).and_then(|()| file.flush()).unwrap();
            File::options().write(true).open(&path).unwrap().set_len(ROTATE_BYTES).unwrap();
        }
        let first = |age| fs::read(file.older(age)).ok().map(|bytes| bytes[0]);
        assert_eq!([0, 4, 5].map(first), [Some(b'6'), Some(b'2'), None]);
    }
}
