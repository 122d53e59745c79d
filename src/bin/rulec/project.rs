//! The cargo project of a program, and writing it to a folder.

use std::io;
use std::path::{Path, PathBuf};

use fs_err as fs;
use rulec_compiler::project::{self, Profile, RUNTIME_FOLDER};
use walkdir::WalkDir;

use crate::cache::Key;
use crate::failure::{Failure, Result};

/// The versions that rulec was tested with. Cargo drops those that a project does not use.
const LOCK_FILE: &[u8] = include_bytes!("../../../Cargo.lock");

/// Marks a folder as written by rulec, and records which lock file was put there.
const MARKER: &str = ".rulec";

pub struct Project {
    pub profile: Profile,
    main_rs: String,
    manifest: String,
    runtime: Vec<(PathBuf, &'static [u8])>,
}

impl Project {
    pub fn new(main_rs: String, runtime_features: &[&str], quick: bool) -> Self {
        let profile = Profile { quick };
        let manifest = project::manifest(runtime_features, profile);
        Self { profile, main_rs, manifest, runtime: rulec_runtime::source::files() }
    }

    /// Everything in the project that shapes its binary.
    pub fn contents(&self) -> impl Iterator<Item = &[u8]> {
        let runtime = self.runtime.iter();
        runtime
            .flat_map(|(path, contents)| [path.as_os_str().as_encoded_bytes(), contents])
            .chain([self.main_rs.as_bytes(), self.manifest.as_bytes(), LOCK_FILE])
    }

    /// Writes the project for the user to keep.
    pub fn emit(&self, folder: &Path) -> Result<()> {
        let is_occupied =
            folder.exists() && fs::read_dir(folder).map_err(Failure::usage)?.next().is_some();
        if is_occupied && !folder.join(MARKER).is_file() {
            let message = format!("{} holds files that rulec did not write", folder.display());
            return Err(Failure::usage(message).help("name a new or empty folder"));
        }
        Ok(self.write(folder, "")?)
    }

    /// Writes the project, with `epilogue` at the end of `main.rs`. Files that are already right
    /// keep their dates, so that cargo rebuilds only what changed.
    pub fn write(&self, folder: &Path, epilogue: &str) -> io::Result<()> {
        Self::write_lock_file(folder)?;
        update(&folder.join("Cargo.toml"), self.manifest.as_bytes())?;
        update(&folder.join("src/main.rs"), [&self.main_rs, epilogue].concat().as_bytes())?;
        self.write_runtime(&folder.join(RUNTIME_FOLDER))
    }

    /// Leaves a lock file that cargo has pruned alone: pruning it again could need the network.
    fn write_lock_file(folder: &Path) -> io::Result<()> {
        let (marker, lock_file) = (folder.join(MARKER), folder.join("Cargo.lock"));
        let origin = Key::of([LOCK_FILE]);
        if lock_file.exists() && holds(&marker, origin.as_str().as_bytes()) {
            return Ok(());
        }
        update(&marker, b"")?;
        update(&lock_file, LOCK_FILE)?;
        update(&marker, origin.as_str().as_bytes())
    }

    fn write_runtime(&self, folder: &Path) -> io::Result<()> {
        for (path, contents) in &self.runtime {
            update(&folder.join(path), contents)?;
        }
        // A leftover `x.rs` would clash with a newer runtime's `x/mod.rs`.
        for entry in WalkDir::new(folder.join("src")) {
            let entry = entry?;
            let is_current = |path| self.runtime.iter().any(|(current, _)| current == path);
            if entry.file_type().is_file()
                && !entry.path().strip_prefix(folder).is_ok_and(is_current)
            {
                fs::remove_file(entry.path())?;
            }
        }
        Ok(())
    }
}

fn holds(path: &Path, contents: &[u8]) -> bool {
    fs::read(path).is_ok_and(|found| found == contents)
}

fn update(path: &Path, contents: &[u8]) -> io::Result<()> {
    if holds(path, contents) {
        return Ok(());
    }
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, contents)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn writing_again_repairs_the_runtime_and_touches_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name| folder.path().join(name);
        let modified = |name| path(name).metadata().unwrap().modified().unwrap();
        let project = Project::new("fn main() {}".into(), &["shell"], false);
        project.emit(folder.path()).unwrap();
        let written = modified("runtime/Cargo.toml");
        for name in ["Cargo.lock", "runtime/src/lib.rs", "runtime/src/leftover.rs"] {
            fs::write(path(name), "changed").unwrap();
        }

        project.emit(folder.path()).unwrap();
        assert!(holds(&path("Cargo.lock"), b"changed"));
        assert!(!holds(&path("runtime/src/lib.rs"), b"changed"));
        assert!(!path("runtime/src/leftover.rs").exists());
        assert_eq!(modified("runtime/Cargo.toml"), written);
    }
}
