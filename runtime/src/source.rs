//! This crate's own source, which the `rulec` command unpacks beside the code that it generates.

use std::path::{Path, PathBuf};

use include_dir::{Dir, DirEntry, include_dir};

static SRC: Dir<'static> = include_dir!("$CARGO_MANIFEST_DIR/src");

/// Every file needed to build this crate, with its path from the crate's root, in a stable order.
pub fn files() -> Vec<(PathBuf, &'static [u8])> {
    let mut files = vec![
        ("Cargo.toml".into(), include_bytes!("../Cargo.toml").as_slice()),
        ("build.rs".into(), include_bytes!("../build.rs").as_slice()),
    ];
    let mut entries: Vec<_> = SRC.entries().iter().collect();
    while let Some(entry) = entries.pop() {
        match entry {
            DirEntry::Dir(folder) => entries.extend(folder.entries()),
            DirEntry::File(file) => {
                files.push((Path::new("src").join(file.path()), file.contents()));
            }
        }
    }
    files
}
