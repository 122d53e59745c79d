//! The names of a state folder's files, its lock, and writing a file whole or not at all.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::saved::Snapshot;

const CHECKPOINT: &str = "checkpoint";
const UNFINISHED: &str = "unfinished";

#[derive(Clone)]
pub struct Folder(PathBuf);

impl Folder {
    pub fn at(path: PathBuf) -> Self {
        Self(path)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// The path of a file of which there are many.
    pub fn numbered(&self, kind: &str, number: u64) -> PathBuf {
        self.0.join(format!("{kind}-{number:012}"))
    }

    /// The numbers of the files of a kind, in order.
    pub fn numbers(&self, kind: &str) -> io::Result<Vec<u64>> {
        let mut numbers = Vec::new();
        for entry in fs::read_dir(&self.0)? {
            let name = entry?.file_name();
            let number = name.to_str().and_then(|name| name.strip_prefix(kind)?.strip_prefix('-'));
            numbers.extend(number.and_then(|number| number.parse::<u64>().ok()));
        }
        numbers.sort_unstable();
        Ok(numbers)
    }

    /// Makes the folder if it must, and holds it against other processes while the result is open.
    pub fn lock(&self) -> Result<File, String> {
        let failure = |error| format!("cannot use the state folder {}: {error}", self.0.display());
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&self.0).map_err(failure)?;
        let lock = File::options().append(true).create(true).open(self.0.join("lock"));
        let lock = lock.map_err(failure)?;
        match lock.try_lock() {
            Ok(()) => Ok(lock),
            Err(TryLockError::Error(error)) => Err(failure(error)),
            Err(TryLockError::WouldBlock) => Err(format!(
                "another process is using the state folder {}; stop it, or give this one another with `--state DIR`",
                self.0.display()
            )),
        }
    }

    /// The last checkpoint, or `None` if the folder is new.
    pub fn checkpoint(&self) -> Result<Option<Snapshot>, String> {
        let path = self.0.join(CHECKPOINT);
        if path.exists() {
            return read_snapshot(&path).map(Some);
        }
        match self.numbers(super::log::KIND).unwrap_or_default()[..] {
            [] => Ok(None),
            _ => Err(damaged(&path, "missing")),
        }
    }

    pub fn write_checkpoint(&self, bytes: &[u8]) -> io::Result<()> {
        self.write_whole(&self.0.join(CHECKPOINT), bytes)
    }

    /// Writes a file so that a crash leaves either all of it or what was there before.
    pub fn write_whole(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let kind = path.file_name().unwrap_or_default().to_string_lossy();
        let draft =
            self.0.join(format!("{}.{UNFINISHED}", kind.split('-').next().unwrap_or_default()));
        let write = || {
            let mut file = File::create(&draft)?;
            file.write_all(bytes)?;
            file.sync_all()?;
            fs::rename(&draft, path)?;
            self.sync()
        };
        // Half a file must not keep a full disk full.
        write().inspect_err(|_| drop(fs::remove_file(&draft)))
    }

    /// Makes the names of new files last.
    pub fn sync(&self) -> io::Result<()> {
        if cfg!(unix) { File::open(&self.0)?.sync_all() } else { Ok(()) }
    }
}

/// The message for a file that cannot be trusted.
pub fn damaged(path: &Path, how: &str) -> String {
    format!(
        "{} is {how}. Nothing has been changed: restore the folder from a copy, or move it away to start afresh",
        path.display()
    )
}

/// Reads a checkpoint, or a file of undelivered output.
pub fn read_snapshot(path: &Path) -> Result<Snapshot, String> {
    let bytes =
        fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    Snapshot::from_bytes(&bytes).map_err(|how| damaged(path, &how))
}
