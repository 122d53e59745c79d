//! Keeps the cache within its limits by removing what was used least recently.

use std::cmp::Reverse;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use fs_err as fs;
use walkdir::WalkDir;

use super::{Cache, Key, Slot};

const MAX_BINARY_BYTES: u64 = 256 << 20;
const MAX_SLOT_BYTES: u64 = 2 << 30;
const MAX_IDLE: Duration = Duration::from_secs(30 * 24 * 60 * 60);

impl Cache {
    /// Evicts what is old or does not fit, unless it is in use.
    pub fn trim(&self) -> io::Result<()> {
        self.trim_to(MAX_BINARY_BYTES, MAX_SLOT_BYTES)
    }

    pub(super) fn trim_to(&self, binary_bytes: u64, slot_bytes: u64) -> io::Result<()> {
        evict(&self.binaries, binary_bytes, Path::to_owned, |binary| fs::remove_file(binary))?;
        evict(&self.slots, slot_bytes, |slot| slot.join(Slot::LOCK), empty_slot)
    }
}

/// Evicts from one folder. An entry's lock file tells whether it is in use, and when it last was.
fn evict(
    folder: &Path,
    max_bytes: u64,
    lock_of: fn(&Path) -> PathBuf,
    remove: fn(&Path) -> io::Result<()>,
) -> io::Result<()> {
    // Entries may vanish at any point, because other processes evict too.
    let mut entries: Vec<(SystemTime, PathBuf)> = fs::read_dir(folder)?
        .filter_map(|entry| Some(entry.ok()?.path()).filter(|path| Key::names(path)))
        .filter_map(|path| Some((lock_of(&path).metadata().ok()?.modified().ok()?, path)))
        .collect();
    entries.sort_by_key(|(used, _)| Reverse(*used));

    let mut bytes = 0;
    for (used, path) in entries {
        bytes += size(&path);
        if (bytes > max_bytes || used.elapsed().is_ok_and(|idle| idle > MAX_IDLE))
            && let Ok(lock) = File::open(lock_of(&path))
            && lock.try_lock().is_ok()
            && path.exists()
        {
            remove(&path)?;
        }
    }
    Ok(())
}

fn size(path: &Path) -> u64 {
    let files = WalkDir::new(path).into_iter().filter_map(|entry| entry.ok()?.metadata().ok());
    files.filter(|file| file.is_file()).map(|file| file.len()).sum()
}

/// Moves the project aside first, because cargo might trust one that is half removed.
fn empty_slot(slot: &Path) -> io::Result<()> {
    let (project, discarded) = (slot.join(Slot::PROJECT), slot.join("discarded"));
    if discarded.exists() {
        fs::remove_dir_all(&discarded)?;
    }
    if project.exists() {
        fs::rename(project, &discarded)?;
        fs::remove_dir_all(discarded)?;
    }
    Ok(())
}
