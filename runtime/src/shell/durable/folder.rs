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

    /// Makes the folder if it must, for this user alone.
    pub fn create(&self) -> io::Result<()> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&self.0)
    }

    /// Makes the folder if it must, and holds it against other processes while the result is open.
    pub fn lock(&self) -> Result<File, String> {
        let failure = |error| format!("cannot use the state folder {}: {error}", self.0.display());
        self.create().map_err(failure)?;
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
            write_synced(&draft, bytes)?;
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

/// What the nodes of a group do in the storage that they share.
#[cfg(feature = "kafka")]
impl Folder {
    /// Writes a file whole, unless there is one. Of several nodes that try at once, one succeeds.
    pub fn write_once(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        self.create()?;
        let draft = self.0.join(format!("{:016x}.{UNFINISHED}", fastrand::u64(..)));
        let linked = write_synced(&draft, bytes).and_then(|()| fs::hard_link(&draft, path));
        fs::remove_file(&draft).ok();
        match linked {
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
            _ => self.sync(),
        }
    }

    /// Copies the state to an empty folder, and says whether there was any. Its owner may still be writing.
    pub fn copy_to(&self, other: &Self) -> io::Result<bool> {
        let read = || unless_gone(fs::read(self.0.join(CHECKPOINT)));
        let Some(checkpoint) = read()? else { return Ok(false) };
        let names = fs::read_dir(&self.0)?.map(|entry| Ok(entry?.file_name()));
        // Only the files of which there are many hold state. A log is complete once there is a later one.
        for name in names
            .collect::<io::Result<Vec<_>>>()?
            .iter()
            .filter(|name| name.as_encoded_bytes().contains(&b'-'))
        {
            if unless_gone(fs::copy(self.0.join(name), other.0.join(name)))?.is_some() {
                File::open(other.0.join(name))?.sync_all()?;
            }
        }
        // A newer checkpoint takes away the logs that this one needs.
        if read()?.as_ref() != Some(&checkpoint) {
            return Err(io::Error::other("its last owner is still writing a checkpoint"));
        }
        other.sync()?;
        other.write_checkpoint(&checkpoint).map(|()| true)
    }

    /// Removes the folder as far as it can. Without its checkpoint, what is left is not taken for state.
    pub fn remove(&self) {
        if unless_gone(fs::remove_file(self.0.join(CHECKPOINT))).is_ok() {
            fs::remove_dir_all(&self.0).ok();
        }
    }
}

/// `None` in place of the error that a file is not there.
#[cfg(feature = "kafka")]
pub fn unless_gone<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

fn write_synced(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::create(path)?;
    file.write_all(bytes)?;
    file.sync_all()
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
