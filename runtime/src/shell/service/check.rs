//! `--check-state`: what these rules would make of a state folder.

use std::fmt::Write;

use super::recover::leftovers;
use super::{BOOKS, Shell};
use crate::pipeline::Pipeline;
use crate::saved::Encode;
use crate::shell::durable::Folder;
use crate::shell::output::Outputs;
use crate::shell::report::{count, printable};

/// A line for each part. It only reads, so the old binary can go on running meanwhile.
pub(in crate::shell) fn check_state(
    folder: &Folder,
    pipeline: &mut dyn Pipeline<Outputs>,
) -> Result<String, String> {
    let Some(snapshot) = folder.checkpoint()? else {
        return Ok(format!(
            "{} has no state, so everything starts afresh\n",
            folder.path().display()
        ));
    };
    let (parts, mut lines) = (pipeline.parts(), String::new());
    let mut line = |verb: &str, about: &str| writeln!(lines, "{verb:9}  {}", printable(about)).ok();
    let (kept, new): (Vec<_>, Vec<_>) =
        parts.iter().partition(|part| snapshot.get(part.id).is_some());
    let notices = snapshot.get(BOOKS).map_or_default(|mut shell| Shell::decode(&mut shell).notices);
    let mut lost = leftovers(snapshot, &parts).0;
    for part in kept.iter().filter(|part| !part.about.is_empty()) {
        line("keep", part.about);
    }
    for part in new.iter().filter(|part| !part.about.is_empty()) {
        let replaced = lost.extract_if(.., |_, entry| entry.about == part.about).next();
        line(if replaced.is_some() { "reset" } else { "new" }, part.about);
    }
    for entry in lost.values() {
        line("set aside", &entry.about);
    }
    let stranded =
        notices.keys().filter(|(alert, _)| parts.iter().all(|part| part.id != *alert)).count();
    if stranded > 0 {
        line("clear", &count(stranded as u64, "raised alert"));
    }
    Ok(lines)
}
