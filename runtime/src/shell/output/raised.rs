//! The alerts that readers have been told are raised, and not yet that they have cleared.
//!
//! This outlives the rules, so that an edit can neither repeat a raise nor strand one.

use std::collections::BTreeMap;

use memchr::memmem::rfind;

use crate::saved::{Encode, encoded};
use crate::stream::Transition;
use crate::value::{Datum, Micros, Timestamptz};

const RAISED: &[u8] = br#""state":"raised","at":"#;

/// The id of an alert's state, and a key.
pub type Episode = (u64, Vec<u8>);

#[derive(Clone, Default)]
pub struct Notice {
    pub since: Option<Micros>,
    /// The alert's own row, as JSON.
    pub row: Vec<u8>,
    /// The outboxes that got the row in recognisable form, and that form.
    pub letters: Vec<(String, Vec<u8>)>,
}

encoded!(Notice { since, row, letters });

pub type Notices = BTreeMap<Episode, Notice>;

#[derive(Default)]
pub struct Raised {
    pub notices: Notices,
    /// The episodes that have begun or ended since the last [`Raised::take_changes`].
    changed: Vec<Episode>,
    /// The raise whose rows are being written, and its alert's output.
    current: Option<(Episode, usize)>,
}

impl Raised {
    pub fn new(notices: Notices) -> Self {
        Self { notices, ..Self::default() }
    }

    pub fn announce(&mut self, output: usize, alert: u64, transition: &Transition<'_>) {
        let episode = (alert, transition.key.to_vec());
        self.current = None;
        match transition.state.as_bytes() {
            b"raised" => {
                self.notices.insert(
                    episode.clone(),
                    Notice { since: transition.since, ..Notice::default() },
                );
                self.current = Some((episode.clone(), output));
                self.changed.push(episode);
            }
            b"cleared" => drop(self.end(episode)),
            _ => {}
        }
    }

    pub fn end(&mut self, episode: Episode) -> Option<Notice> {
        let notice = self.notices.remove(&episode);
        self.changed.push(episode);
        notice
    }

    /// Where to write a row of this output, if it is that of a raise.
    pub fn awaits_row(&mut self, output: usize) -> Option<&mut Vec<u8>> {
        let (episode, _) = self.current.as_ref().filter(|(_, own)| *own == output)?;
        Some(&mut self.notices.get_mut(episode)?.row).filter(|row| row.is_empty())
    }

    pub fn note_letter(&mut self, outbox: &str, json: &[u8]) {
        let current = self.current.as_ref().filter(|_| rfind(json, RAISED).is_some());
        if let Some(notice) = current.and_then(|(episode, _)| self.notices.get_mut(episode)) {
            notice.letters.push((outbox.to_owned(), json.to_vec()));
        }
    }

    /// The changes since the last call, encoded for [`Raised::apply`].
    pub fn take_changes(&mut self) -> impl Iterator<Item = Vec<u8>> {
        self.current = None;
        self.changed.drain(..).map(|episode| {
            let (notice, mut change) = (self.notices.get(&episode).cloned(), Vec::new());
            (episode, notice).encode(&mut change);
            change
        })
    }

    /// Drops those changes, in a run that has no log.
    pub fn forget_changes(&mut self) {
        self.changed.clear();
    }

    pub fn apply(&mut self, mut change: &[u8]) {
        match Encode::decode(&mut change) {
            (episode, Some(notice)) => self.notices.insert(episode, notice),
            (episode, None) => self.notices.remove(&episode),
        };
    }
}

/// The row of a raise as that of a clear at a time.
pub fn as_cleared(json: &[u8], at: Micros) -> Option<Vec<u8>> {
    let (before, rest) = json.split_at(rfind(json, RAISED)?);
    let after = rest[RAISED.len()..].iter().position(|byte| matches!(byte, b',' | b'}'))?;
    let mut cleared = [before, br#""state":"cleared","at":"#].concat();
    Datum::from(Timestamptz(at)).write_json(&mut cleared);
    cleared.extend_from_slice(&rest[RAISED.len() + after..]);
    Some(cleared)
}
