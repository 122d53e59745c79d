//! Finished binaries, and the slots in which cargo builds them.
//!
//! ```text
//! binaries/KEY       a binary; it arrives by rename, and whoever uses it holds a shared lock on it
//! slots/KEY/lock     held for a whole build; never removed, so everyone locks the same file
//! slots/KEY/project  the project last built here, and its compiled dependencies
//! ```
//!
//! The system frees a dead process's locks, so a killed build leaves nothing to clean up.

mod evict;
#[cfg(test)]
mod tests;

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use fs_err as fs;
use sha2::{Digest, Sha256};

use crate::failure::{Failure, Result};
use crate::progress;

/// A hash that names an entry.
pub struct Key(String);

impl Key {
    const DIGITS: usize = 32;

    pub fn of<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let mut hash = Sha256::new();
        for part in parts {
            hash.update((part.len() as u64).to_le_bytes());
            hash.update(part);
        }
        let bytes = &hash.finalize()[..Self::DIGITS / 2];
        Self(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether a key names this path. Nothing else in the cache's folders is ours to remove.
    fn names(path: &Path) -> bool {
        let name = path.file_stem().unwrap_or_default().as_encoded_bytes();
        name.len() == Self::DIGITS && name.iter().all(u8::is_ascii_hexdigit)
    }
}

pub struct Cache {
    binaries: PathBuf,
    slots: PathBuf,
}

impl Cache {
    /// Opens `RULEC_CACHE`, or else `rulec` in the user's cache folder.
    pub fn open() -> Result<Self> {
        let help = "set RULEC_CACHE to a folder that you own";
        let chosen = std::env::var_os("RULEC_CACHE").filter(|root| !root.is_empty());
        let root = chosen.map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("rulec")));
        let root = root.ok_or_else(|| Failure::build("you have no cache folder").help(help))?;
        Self::at(&root).map_err(|error| Failure::build(error).help(help))
    }

    fn at(root: &Path) -> io::Result<Self> {
        let root = std::path::absolute(root)?;
        let cache = Self { binaries: root.join("binaries"), slots: root.join("slots") };
        for folder in [&cache.binaries, &cache.slots] {
            fs::create_dir_all(folder)?;
            #[cfg(unix)]
            fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
        }
        Ok(cache)
    }

    fn binary_path(&self, key: &Key) -> PathBuf {
        self.binaries.join(key.as_str()).with_extension(std::env::consts::EXE_EXTENSION)
    }

    /// The binary stored under `key`, if there is one.
    pub fn find(&self, key: &Key) -> io::Result<Option<Binary>> {
        let path = self.binary_path(key);
        let lock = match Binary::lock(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            lock => lock?,
        };
        // It may have been evicted between the opening and the locking.
        Ok(path.exists().then_some(Binary { path, _lock: lock }))
    }

    /// Stores a copy of the binary that was `built` in `slot`.
    pub fn store(&self, key: &Key, slot: &Slot, built: &Path) -> io::Result<Binary> {
        let (staged, path) = (slot.folder.join("staged"), self.binary_path(key));
        fs::copy(built, &staged)?;
        fs::OpenOptions::new().write(true).open(&staged)?.sync_all()?;
        let lock = Binary::lock(&staged)?;
        fs::rename(staged, &path)?;
        Ok(Binary { path, _lock: lock })
    }

    /// Takes the slot named `key`, and waits if another build has it.
    pub fn slot(&self, key: &Key) -> io::Result<Slot> {
        let folder = self.slots.join(key.as_str());
        fs::create_dir_all(&folder)?;
        let mut options = fs::OpenOptions::new();
        let lock = options.read(true).append(true).create(true).open(folder.join(Slot::LOCK))?;
        let lock = File::from(lock);
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                progress::say("waiting for another rulec build to finish");
                lock.lock()?;
            }
            taken => taken?,
        }
        mark_used(&lock);
        Ok(Slot { folder, lock })
    }
}

/// Dates an entry. The date only orders eviction, so failing to set it fails nothing.
fn mark_used(lock: &File) {
    let _ = lock.set_modified(SystemTime::now());
}

/// A cached binary, which is safe from eviction while this value lives.
pub struct Binary {
    path: PathBuf,
    _lock: File,
}

impl Binary {
    pub fn path(&self) -> &Path {
        &self.path
    }

    fn lock(path: &Path) -> io::Result<File> {
        let lock = File::from(fs::File::open(path)?);
        lock.lock_shared()?;
        mark_used(&lock);
        Ok(lock)
    }
}

/// A place to build, which nobody else uses while this value lives.
pub struct Slot {
    folder: PathBuf,
    lock: File,
}

impl Slot {
    const LOCK: &str = "lock";
    const PROJECT: &str = "project";

    pub fn project_folder(&self) -> PathBuf {
        self.folder.join(Self::PROJECT)
    }

    /// A handle for a child to inherit, so that the slot stays locked if the child outlives us.
    pub fn share_lock(&self) -> io::Result<File> {
        self.lock.try_clone()
    }
}
