//! Takes a partition's state over from its last owner, who may still be running.
//!
//! Each owner has a folder of its own, a *generation*, and starts it as a copy of the last. It first
//! removes the earlier owners' tokens. An owner releases results only if it finds its token after
//! they are on disk, so the copy has every result that anyone has seen.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;

use crate::shell::durable::{Folder, unless_gone};

const GENERATION: &str = "generation";
const TOKEN: &str = "owner";

/// A generation that is ready to run.
pub(super) struct Lease {
    pub folder: PathBuf,
    pub token: PathBuf,
}

/// Starts the next generation in the folder of a partition. It fails if another node does so too.
pub(super) fn take_over(partition: &Folder) -> io::Result<Lease> {
    let generation = |number| Folder::at(partition.numbered(GENERATION, number));
    let outrun = || io::Error::other("another node is taking it over");
    partition.create()?;
    let number = partition.numbers(GENERATION)?.last().map_or(1, |last| last + 1);
    let own = generation(number);
    let token = own.path().join(TOKEN);
    let earlier_unless_outrun = || {
        let mut numbers = partition.numbers(GENERATION)?;
        numbers.pop_if(|last| *last == number).map(|_| numbers).ok_or_else(outrun)
    };
    fs::create_dir(own.path())?;
    // While this node was paused, others may have used this number and removed its folder. A token
    // there would tell one of them that it is still the owner.
    earlier_unless_outrun()?;
    File::create(&token)?;
    // A node that came later may have looked for this token before it was there.
    let earlier: Vec<_> = earlier_unless_outrun()?.into_iter().rev().map(generation).collect();
    for other in &earlier {
        unless_gone(fs::remove_file(other.path().join(TOKEN)))?;
    }
    for other in &earlier {
        // Half copies must not keep a full disk full.
        if other.copy_to(&own).inspect_err(|_| own.remove())? {
            break;
        }
    }
    partition.sync()?;
    // If this is still there, any later node will find this generation complete, and need no other.
    File::open(&token).map_err(|_| outrun())?;
    earlier.iter().for_each(Folder::remove);
    Ok(Lease { folder: own.path().to_owned(), token })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn checkpoint(lease: &Lease) -> Option<Vec<u8>> {
        fs::read(lease.folder.join("checkpoint")).ok()
    }

    #[test]
    fn an_old_owner_loses_its_token_and_cannot_touch_the_new_state() {
        let directory = tempfile::tempdir().unwrap();
        let partition = Folder::at(directory.path().join("partition-0"));
        let old = take_over(&partition).unwrap();
        let folder = Folder::at(old.folder.clone());
        folder.write_checkpoint(b"first").unwrap();
        fs::write(folder.numbered("log", 1), b"events").unwrap();
        let mut open_log = File::options().append(true).open(folder.numbered("log", 1)).unwrap();

        let new = take_over(&partition).unwrap();
        assert!(!old.token.exists() && new.token.exists());
        assert!(folder.write_checkpoint(b"stale").is_err());
        io::Write::write_all(&mut open_log, b" too late").unwrap();
        assert_eq!(checkpoint(&new).unwrap(), b"first");
        assert_eq!(fs::read(Folder::at(new.folder).numbered("log", 1)).unwrap(), b"events");
    }

    #[test]
    fn a_takeover_that_was_cut_short_is_passed_over() {
        let directory = tempfile::tempdir().unwrap();
        let partition = Folder::at(directory.path().into());
        Folder::at(take_over(&partition).unwrap().folder).write_checkpoint(b"first").unwrap();
        let unfinished = Folder::at(partition.numbered(GENERATION, 2));
        unfinished.create().unwrap();
        fs::write(unfinished.numbered("log", 1), b"half").unwrap();

        let lease = take_over(&partition).unwrap();
        assert_eq!(checkpoint(&lease).unwrap(), b"first");
        assert_eq!(partition.numbers(GENERATION).unwrap(), [3]);
        assert_eq!(Folder::at(lease.folder).numbers("log").unwrap(), [0; 0]);
    }

    #[test]
    fn a_copy_that_fails_is_removed() {
        let directory = tempfile::tempdir().unwrap();
        let partition = Folder::at(directory.path().into());
        let old = Folder::at(take_over(&partition).unwrap().folder);
        old.write_checkpoint(b"first").unwrap();
        fs::create_dir(old.numbered("log", 1)).unwrap();
        assert!(take_over(&partition).is_err());
        assert_eq!(partition.numbers(GENERATION).unwrap(), [1]);
    }

    #[test]
    fn nodes_that_race_never_lose_the_state() {
        let directory = tempfile::tempdir().unwrap();
        let partition = Folder::at(directory.path().into());
        Folder::at(take_over(&partition).unwrap().folder).write_checkpoint(b"first").unwrap();
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| (0..25).for_each(|_| drop(take_over(&partition))));
            }
        });
        assert_eq!(checkpoint(&take_over(&partition).unwrap()).unwrap(), b"first");
    }
}
