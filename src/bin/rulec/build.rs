//! From a project to a binary, by way of the cache.

use std::io;
use std::path::Path;

use crate::cache::{Binary, Cache, Key};
use crate::cargo;
use crate::failure::{Failure, Result};
use crate::progress;
use crate::project::Project;
use crate::toolchain::{Platform, Toolchain};

/// The project's binary, built now unless the cache has it.
pub fn binary(project: &Project, platform: &Platform) -> Result<Binary> {
    let cache = Cache::open()?;
    let platform_name = platform.name();
    // A binary is right whichever rustc made it, so a hit needs no toolchain.
    let key = Key::of(project.contents().chain([platform_name.as_bytes()]));
    if let Some(binary) = cache.find(&key)? {
        return Ok(binary);
    }

    let toolchain = Toolchain::find(platform)?;
    // Only what makes every compiled dependency useless starts a new slot.
    let slot_name = [env!("CARGO_PKG_VERSION"), &toolchain.version, &platform_name];
    let slot = cache.slot(&Key::of(slot_name.map(str::as_bytes)))?;
    // Whoever had the slot before may have been building the same rules.
    if let Some(binary) = cache.find(&key)? {
        return Ok(binary);
    }
    let built = cargo::build(project, &key, &slot, &toolchain)?;
    let binary = cache.store(&key, &slot, &built)?;
    drop(slot);
    if let Err(error) = cache.trim() {
        progress::say(format_args!("warning: cannot trim the cache: {error}"));
    }
    Ok(binary)
}

/// A path at which the user wants a binary. It is checked before the build, which may be long.
pub struct Destination<'a> {
    path: &'a Path,
    folder: &'a Path,
}

impl<'a> Destination<'a> {
    pub fn new(path: &'a Path, rule_file: &Path) -> Result<Self> {
        let folder = path.parent().filter(|folder| !folder.is_empty());
        let folder = folder.unwrap_or(Path::new("."));
        let problem = if path.exists() && !path.is_file() {
            "it is not a regular file"
        } else if same_file::is_same_file(path, rule_file).unwrap_or(false) {
            "it is the rule file"
        } else if !folder.is_dir() {
            "its folder does not exist"
        } else {
            return Ok(Self { path, folder });
        };
        let message = format!("cannot write the binary to {}: {problem}", path.display());
        Err(Failure::usage(message).help("choose another path with -o"))
    }

    /// Puts a copy there by rename, so that a binary that is running can be replaced.
    pub fn install(&self, binary: &Binary) -> Result<()> {
        let copy = || -> io::Result<()> {
            let mut builder = tempfile::Builder::new();
            #[cfg(unix)]
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o777));
            let mut staged = builder.tempfile_in(self.folder)?;
            io::copy(&mut fs_err::File::open(binary.path())?, &mut staged)?;
            staged.as_file().sync_all()?;
            Ok(staged.into_temp_path().persist(self.path)?)
        };
        copy().map_err(|error| {
            Failure::build(format!("cannot write {}: {error}", self.path.display()))
        })
    }
}
