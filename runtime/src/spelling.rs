//! Finding what a mistyped name was meant to be.

use std::cmp::Reverse;

/// The candidate nearest to `name`, ignoring letter case, if few enough letters differ.
pub fn nearest_name<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let name = name.to_lowercase();
    let allowed = name.chars().count().div_ceil(3);
    let distance = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        // `temp` for `temperature` is many edits, and still a likely slip.
        let is_shortened = name.len().min(candidate.len()) >= 3
            && (candidate.starts_with(&name) || name.starts_with(&candidate));
        let edits = match candidate.len().abs_diff(name.len()) {
            gap if gap > 4 * allowed || name.len() > 256 => usize::MAX,
            _ => strsim::osa_distance(&name, &candidate),
        };
        if is_shortened { edits.min(allowed) } else { edits }
    };
    // A slip is likelier late in a word, so `rond` is `round` and not `rand`.
    let shared_start = |candidate: &str| {
        let pairs = name.bytes().zip(candidate.bytes());
        pairs.take_while(|(own, other)| own.eq_ignore_ascii_case(other)).count()
    };
    let scored = candidates.into_iter().map(|candidate| (distance(candidate), candidate));
    let near = scored.filter(|(edits, _)| *edits <= allowed);
    let ranked =
        near.map(|(edits, candidate)| (edits, Reverse(shared_start(candidate)), candidate));
    ranked.min().map(|(.., candidate)| candidate)
}
