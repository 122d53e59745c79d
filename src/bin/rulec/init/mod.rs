//! `rulec init`: a small project that builds, passes its test and runs as a service.

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};
use fs_err as fs;
use heck::ToKebabCase;

use crate::failure::{Failure, Result};
use crate::progress;

/// Stands for the service's name in the starter's files.
const PLACEHOLDER: &str = "@NAME@";
/// The service's name if the folder has none that systemd and every shell would take as it is.
const DEFAULT_NAME: &str = "rules";
/// Leaves room in the 31 bytes of the service's user name.
const MAX_NAME_BYTES: usize = 24;

const FILES: [(&str, &str); 5] = [
    ("rules.sql", include_str!("starter/rules.sql")),
    ("sample.jsonl", include_str!("starter/sample.jsonl")),
    ("rules.tests/hot_then_silent/readings.jsonl", include_str!("starter/sample.jsonl")),
    ("rules.tests/hot_then_silent/expected.txt", include_str!("starter/expected.txt")),
    ("@NAME@.service", include_str!("starter/rules.service")),
];

#[derive(Args)]
pub struct Init {
    /// The project's folder, which is created if need be and names the service
    #[arg(value_name = "DIR", default_value = ".", value_hint = ValueHint::DirPath)]
    folder: PathBuf,
}

impl Init {
    pub fn run(&self) -> Result<()> {
        let name = service_name(&std::path::absolute(&self.folder).map_err(Failure::usage)?);
        let files = FILES.map(|(path, text)| {
            (self.folder.join(path.replace(PLACEHOLDER, &name)), text.replace(PLACEHOLDER, &name))
        });
        if let Some((path, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
            let message = format!("{} exists, so nothing was written", path.display());
            return Err(Failure::usage(message).help("name a new folder: `rulec init DIR`"));
        }
        for (path, text) in &files {
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::File::create_new(path)?.write_all(text.as_bytes())?;
            progress::say(format_args!("wrote {}", path.display()));
        }
        progress::say(
            "\nIn that folder, try:\n  rulec test\n  rulec run rules.sql --input sample.jsonl",
        );
        Ok(())
    }
}

/// A name that ends in `rules`, so that a folder called `cron` does not replace a system's service.
fn service_name(folder: &Path) -> String {
    let name = folder.file_name().unwrap_or_default().to_string_lossy().to_kebab_case();
    let is_usable = name.is_ascii()
        && name.len() <= MAX_NAME_BYTES
        && name.starts_with(|first: char| first.is_ascii_alphabetic());
    match name {
        _ if !is_usable => DEFAULT_NAME.into(),
        name if name.ends_with(DEFAULT_NAME) => name,
        name => format!("{name}-{DEFAULT_NAME}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_service_is_named_after_the_folder_if_that_is_safe() {
        for (folder, name) in [
            ("/srv/Boiler House (2)", "boiler-house-2-rules"),
            ("/srv/plant_rules/", "plant-rules"),
            ("/srv/%h $(x)", "h-x-rules"),
            ("/srv/2026", "rules"),
            ("/srv/kühlraum", "rules"),
            ("/", "rules"),
        ] {
            assert_eq!(service_name(folder.as_ref()), name);
        }
    }
}
