//! Keeps from a partition's rules the messages whose key belongs elsewhere, or could be anywhere.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use super::homes::{Claim, Homes};
use super::spelling::{Spelling, canonical};
use crate::Context;
use crate::connect::Arrival;
use crate::decode::{Batch, Field, Format, MessageFormat, More};
use crate::lock::locked;
use crate::pipeline::{Input, Now};

/// Screens one stream in one partition.
pub(super) struct Screen {
    input: &'static Input,
    /// The partition, and how many there are.
    place: (usize, usize),
    homes: Arc<Mutex<Homes>>,
    /// The key's fields, each once and in order. A join can name one twice.
    fields: Vec<usize>,
    format: MessageFormat,
    batch: Batch,
    cx: Context,
}

impl Screen {
    pub fn new(input: &'static Input, place: (usize, usize), homes: Arc<Mutex<Homes>>) -> Self {
        let fields = Vec::from_iter(BTreeSet::from_iter(input.key_fields.iter().copied()));
        let wanted: Vec<Field> = fields.iter().map(|&field| input.fields[field]).collect();
        let (format, (batch, cx)) =
            (MessageFormat::new(&wanted, input.included), Default::default());
        Self { input, place, homes, fields, format, batch, cx }
    }

    pub fn screen(&mut self, arrival: &mut Arrival) -> Result<(), String> {
        self.cx.begin(Now::default());
        self.batch.fill_with(arrival.messages.lines());
        self.format.decode(&mut self.batch, More::Never)?;
        let claims: Vec<_> = (0..self.batch.records.len())
            .map(|record| {
                let message = self.batch.records[record].line as usize;
                (message, self.claim(record, arrival.messages.key(message)))
            })
            .collect();
        let mut homes = locked(&self.homes);
        let new =
            claims.iter().filter_map(|(_, claim)| claim.filter(|own| homes.is_home(own).is_none()));
        let new: BTreeMap<_, _> = new.map(|claim| (claim.key, claim)).collect();
        homes.claim(new.into_values().collect())?;
        let mut strays = BTreeMap::new();
        for (message, claim) in claims {
            if claim.is_none_or(|claim| homes.is_home(&claim) != Some(true)) {
                strays
                    .insert(message, self.explain(arrival.messages.key(message), claim.is_some()));
            }
        }
        drop(homes);
        if !strays.is_empty() {
            arrival.messages.refuse(|message| strays.remove(&message));
        }
        Ok(())
    }

    /// A record's claim, if its message's key spells the record's own.
    fn claim(&self, record: usize, label: Option<&[u8]>) -> Option<Claim> {
        let (event, cx) = (self.batch.event(record), &self.cx);
        let values = self.input.key_fields.iter().map(|field| {
            let place = self.fields.binary_search(field).ok()?;
            Some(canonical(event.json(place, cx)?, self.input.text_fields.contains(field), cx))
        });
        let values: smallvec::SmallVec<_, 2> = values.collect();
        let key = values.iter().fold(0, |hash, value| {
            xxhash_rust::xxh3::xxh3_64_with_seed(value.unwrap_or(b"\xFF"), hash)
        });
        let (label, (partition, count)) = (label?, self.place);
        Some(Claim::new(key, Spelling::of(label, &values, cx)?, label, partition, count))
    }

    #[cold]
    fn explain(&self, label: Option<&[u8]>, is_keyed: bool) -> String {
        let names = self
            .fields
            .iter()
            .map(|&field| format!("`{}`", self.input.fields[field].path.join(".")));
        let key = names.collect::<Vec<_>>().join(" or ");
        match label.map(String::from_utf8_lossy) {
            None => format!("the message has no key, and under `--group` it must be its {key}"),
            Some(label) if !is_keyed => {
                format!("the message's key is `{label}`, and under `--group` it must be its {key}")
            }
            Some(label) => format!(
                "the key `{label}` belongs in another partition than {}; give all producers the same partitioner and form of key",
                self.place.0
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::connect::{Message, Messages};
    use crate::pipeline::InputKind;
    use crate::shell::durable::Folder;

    const READINGS: Input = Input {
        name: "readings",
        kind: InputKind::Stream,
        fields: &[Field { path: &["site"], exact: false }, Field { path: &["id"], exact: false }],
        optional_fields: &[],
        text_fields: &[0],
        converted_fields: &[],
        key_fields: &[0, 1],
        share_out: None,
        needs_arrival_time: false,
        connector: None,
        included: &[],
    };

    /// The start of the reason for which each message is refused in a partition, in order.
    fn refusals(
        homes: &Arc<Mutex<Homes>>,
        partition: usize,
        sent: &[(Option<&[u8]>, &str)],
    ) -> Vec<String> {
        let mut messages = Messages::default().keeping_keys();
        for (key, payload) in sent {
            messages.push(&Message {
                key: *key,
                payload: payload.as_bytes(),
                ..Message::default()
            });
        }
        let mut arrival = Arrival { messages, marks: Vec::new(), when_stored: Box::new(|| {}) };
        Screen::new(&READINGS, (partition, 4), homes.clone()).screen(&mut arrival).unwrap();
        let refused = arrival.messages.take_refused();
        assert_eq!(
            arrival.messages.lines().split(|byte| *byte == b'\n').count() - 1 + refused.len(),
            sent.len()
        );
        refused
            .into_iter()
            .map(|(why, _)| why.split([',', ';']).next().unwrap().to_owned())
            .collect()
    }

    #[test]
    fn a_message_must_be_keyed_by_its_own_key_and_be_in_that_keys_partition() {
        let directory = tempfile::tempdir().unwrap();
        let homes = Arc::new(Mutex::new(Homes::new(Folder::at(directory.path().into()))));
        let event = r#"{"site":"north","id":7}"#;
        let labels: [&[u8]; _] =
            [b"north", b"7", br#""north""#, br#"{"a":"north","b":7}"#, &[0, 0, 0, 7]];
        assert_eq!(refusals(&homes, 1, &labels.map(|label| (Some(label), event))), [""; 0]);
        let sent: [(Option<&[u8]>, _); _] = [
            (None, event),
            (Some(b"8"), r#"{"site":"north","id":8}"#),
            (Some(b"south"), event),
            (Some(b"{}"), event),
            (None, "not JSON, which the decoder rejects"),
            (Some(b"north"), r#"[{"site":"north","id":9},{"site":"north","id":7.0}]"#),
        ];
        assert_eq!(
            refusals(&homes, 2, &sent),
            [
                "the message has no key",
                "the message's key is `south`",
                "the message's key is `{}`",
                "the key `north` belongs in another partition than 2",
            ]
        );
    }
}
