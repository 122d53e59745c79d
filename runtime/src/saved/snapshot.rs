//! All of a pipeline's state at one moment.

use std::collections::BTreeMap;

use super::layout::convert;
use super::{Encode, Part, Saved, State, Width, decode_bytes, encode_bytes, fingerprint};

/// The version of everything that is stored. It comes first, after [`MAGIC`].
pub const FORMAT_VERSION: u32 = 1;
const MAGIC: &[u8; 12] = b"rulec state\n";

/// Saved parts by id.
#[derive(Default)]
pub struct Snapshot(pub BTreeMap<u64, Entry>);

/// A saved part.
pub struct Entry {
    /// Its [`Part::about`].
    pub about: String,
    /// Its state.
    pub bytes: Vec<u8>,
}

impl Snapshot {
    /// The state of those parts that the pipeline itself holds.
    pub fn of(parts: &[Part<'_>]) -> Self {
        let mut snapshot = Self::default();
        for Part { id, about, state } in parts {
            match state {
                State::Operator(operator) => snapshot.add(*id, about, |out| operator.save(out)),
                State::Loaded(operator, _) => snapshot.add(*id, about, |out| operator.save(out)),
                State::Alert(alert, columns) => snapshot.add(*id, about, |out| {
                    columns.to_vec().encode(out);
                    alert.save(out);
                }),
                State::Input(_) | State::View(_) => {}
            }
        }
        snapshot
    }

    /// Adds a part, unless there is one with its id and so with its state.
    pub fn add(&mut self, id: u64, about: &str, save: impl FnOnce(&mut Vec<u8>)) {
        self.0.entry(id).or_insert_with(|| {
            let mut bytes = Vec::new();
            save(&mut bytes);
            Entry { about: about.to_owned(), bytes }
        });
    }

    /// The state saved under an id.
    pub fn get(&self, id: u64) -> Option<&[u8]> {
        self.0.get(&id).map(|entry| &entry.bytes[..])
    }

    /// Gives the parts of a pipeline that has not started their state, where there is any.
    pub fn restore(&self, parts: &mut [Part<'_>]) {
        for Part { id, state, .. } in parts {
            let Some(input) = &mut self.get(*id) else { continue };
            match state {
                State::Operator(operator) => operator.restore(input),
                State::Loaded(operator, _) => operator.restore(input),
                State::Alert(alert, columns) => {
                    let old: Vec<(u64, Width)> = Encode::decode(input);
                    alert.restore(input);
                    if old != *columns {
                        alert.rewrite_rows(|row| convert(row, &old, columns));
                    }
                }
                State::Input(_) | State::View(_) => {}
            }
        }
    }

    /// The snapshot with its version and checksum.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = [&MAGIC[..], &FORMAT_VERSION.to_le_bytes()].concat();
        for (id, Entry { about, bytes }) in &self.0 {
            id.encode(&mut out);
            about.encode(&mut out);
            encode_bytes(bytes, &mut out);
        }
        out.extend(fingerprint(&out).to_le_bytes());
        out
    }

    /// The inverse of [`Snapshot::to_bytes`]. An error is a phrase that says what the bytes are.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        let versioned = bytes.strip_prefix(MAGIC).and_then(<[u8]>::split_first_chunk);
        let (version, rest) = versioned.ok_or("not saved state of rulec")?;
        let version = u32::from_le_bytes(*version);
        if version != FORMAT_VERSION {
            return Err(format!(
                "in format version {version}, and this version of rulec reads {FORMAT_VERSION}"
            ));
        }
        let is_intact = |(_, sum): &(_, &[u8; 8])| {
            fingerprint(&bytes[..bytes.len() - sum.len()]) == u64::from_le_bytes(**sum)
        };
        let (mut input, _) =
            rest.split_last_chunk().filter(is_intact).ok_or("damaged: its checksum is wrong")?;
        let mut snapshot = Self::default();
        while !input.is_empty() {
            let (id, about) = Encode::decode(&mut input);
            snapshot.0.insert(id, Entry { about, bytes: decode_bytes(&mut input).to_vec() });
        }
        Ok(snapshot)
    }
}
