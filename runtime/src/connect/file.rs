//! The sink that appends JSON Lines to a file.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::{Failure, Letter, Settings, Sink};
use crate::decode::is_json;

/// How each line that a sink writes starts.
const LINE_START: &[u8] = br#"{"$id""#;

pub struct FileSink {
    path: PathBuf,
}

impl FileSink {
    pub fn new(settings: &Settings) -> Result<Self, String> {
        Ok(Self { path: settings.require("path")?.into() })
    }

    /// The file is opened each time, so that it can be rotated.
    fn append(&self, lines: &[u8]) -> io::Result<()> {
        let is_new = !self.path.exists();
        let mut file = OpenOptions::new().read(true).append(true).create(true).open(&self.path)?;
        if !file.metadata()?.is_file() {
            return file.write_all(lines);
        }
        if is_new && cfg!(unix) {
            let folder = self.path.parent().filter(|folder| *folder != Path::new(""));
            File::open(folder.unwrap_or(Path::new(".")))?.sync_all()?;
        }
        if lines.is_empty() {
            return Ok(());
        }
        // Another sink's unfinished line must not be taken for a torn one.
        file.lock()?;
        end_last_line(&mut file)?;
        let length = file.metadata()?.len();
        file.write_all(lines).and_then(|()| file.sync_data()).inspect_err(|_| {
            // If this fails too, the next attempt finds a torn line.
            let _ = file.set_len(length);
        })
    }

    fn explain(&self, error: &io::Error) -> String {
        format!("cannot write to {}: {error}", self.path.display())
    }
}

impl Sink for FileSink {
    fn deliver(&mut self, letters: &[Letter]) -> Result<usize, Failure> {
        let lines: Vec<_> = letters.iter().flat_map(|letter| [&letter.json[..], b"\n"]).collect();
        self.append(&lines.concat()).map_err(|error| Failure::Retry(self.explain(&error), None))?;
        Ok(letters.len())
    }

    fn check(&mut self) -> Result<(), String> {
        self.append(b"").map_err(|error| self.explain(&error))
    }
}

/// Removes a line that a crash cut short, whose row comes again. Anything else is kept, and ended.
fn end_last_line(file: &mut File) -> io::Result<()> {
    let (length, mut size) = (file.metadata()?.len(), 1);
    let tail = loop {
        let mut end = Vec::new();
        file.seek(SeekFrom::Start(length.saturating_sub(size)))?;
        file.read_to_end(&mut end)?;
        match memchr::memrchr(b'\n', &end) {
            Some(line_end) => break end.split_off(line_end + 1),
            None if size >= length => break end,
            None => size *= 16,
        }
    };
    // After a power cut, what was not yet on the disk can read as zeros.
    let written = tail.split(|byte| *byte == 0).next().unwrap_or_default();
    if tail.is_empty() {
        Ok(())
    } else if LINE_START.iter().zip(written).all(|(own, found)| own == found) && !is_json(&tail) {
        file.set_len(length - tail.len() as u64)
    } else {
        file.write_all(b"\n")
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::pipeline::Change;

    #[test]
    fn only_a_torn_line_of_its_own_is_removed() {
        let folder = tempfile::tempdir().unwrap();
        let mut sink = FileSink { path: folder.path().join("alerts.jsonl") };
        let line = r#"{"$id":"1","a":2}"#;
        let letter = Letter { id: "1".into(), change: Change::Insert, json: line.into() };
        let whole = format!("{line}\n");
        let torn = (0..line.len()).map(|cut| (format!("{whole}{}", &line[..cut]), &whole[..]));
        let others = [("{\"$i", ""), ("{\"\0\0\0", ""), ("notes", "notes\n"), (line, &whole)];
        for (found, kept) in torn.chain(others.map(|(found, kept)| (found.to_owned(), kept))) {
            fs::write(&sink.path, &found).unwrap();
            assert_eq!(sink.deliver(std::slice::from_ref(&letter)), Ok(1));
            assert_eq!(fs::read_to_string(&sink.path).unwrap(), [kept, &whole].concat(), "{found}");
        }
    }
}
