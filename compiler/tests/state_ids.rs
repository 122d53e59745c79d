//! Pins the ids under which state is saved.
//!
//! A change of this snapshot is a change of the stored format: after an upgrade, unedited rules would
//! not find their state. Avoid it, or else raise `FORMAT_VERSION` and say so in the changelog.

use rulec_compiler::{Options, compile};

#[test]
fn saved_state_keeps_its_ids() {
    let program = compile("rules.sql", include_str!("state_ids.sql"), &Options::default());
    let code = program.unwrap().main_rs();
    // Beside the parts' ids, these are those of statements, views and an alert's columns.
    let ids = code.match_indices("0x").map(|(start, _)| {
        let (id, rest) = code[start..].split_at(18);
        let about = rest.trim_start_matches([',', ' ', '\n']).strip_prefix("about");
        let about = about.and_then(|about| about.split('"').nth(1)).unwrap_or_default();
        format!("{about} {id}").trim().to_owned()
    });
    let ids: std::collections::BTreeSet<_> = ids.collect();
    insta::assert_snapshot!(Vec::from_iter(ids).join("\n"));
}
