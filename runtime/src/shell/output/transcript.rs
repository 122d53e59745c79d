//! A shard's results, written as JSON Lines and held until those of the other shards have come.

use jiff::tz::TimeZone;

use super::{Destination, Layout, Mirrors, Outputs, Post, Route};
use crate::Turn;
use crate::pipeline::Manifest;
use crate::shell::sink::Sink;

/// The rows that a shard has written.
#[derive(Default)]
pub(in crate::shell) struct Transcript {
    /// For each destination, its lines.
    lines: Vec<Vec<u8>>,
    /// Each row's turn and destination, and its length.
    rows: Vec<(Turn, usize, usize)>,
}

/// How a run's outputs are written, in a form that can go to another thread.
#[derive(Clone)]
pub(in crate::shell) struct Template {
    routes: Vec<Vec<Route>>,
    destinations: usize,
    zone: TimeZone,
}

impl Template {
    /// Outputs that keep a transcript.
    pub fn outputs(self, manifest: &Manifest) -> Outputs {
        let destination = |_| Destination {
            sink: Sink::new(String::new(), Box::new(std::io::sink())),
            layout: Layout::Lines,
        };
        Outputs {
            routes: self.routes,
            destinations: (0..self.destinations).map(destination).collect(),
            transcribed: Some(Vec::new()),
            ..Outputs::new(
                manifest,
                &[],
                Vec::new(),
                self.zone,
                Post::default(),
                Mirrors::new(manifest),
            )
        }
    }
}

impl Outputs {
    /// There is one if every row is a line that depends on no other.
    pub(in crate::shell) fn template(&self) -> Option<Template> {
        let has_lines = self.destinations.iter().all(|own| matches!(own.layout, Layout::Lines));
        let (routes, zone) = (self.routes.clone(), self.cx.zone().clone());
        has_lines.then_some(Template { routes, destinations: self.destinations.len(), zone })
    }

    /// Says when the next row came about.
    #[inline]
    pub fn set_turn(&mut self, turn: Turn) {
        self.turn = turn;
    }

    /// Removes the rows written so far.
    pub(in crate::shell) fn take_transcript(&mut self) -> Transcript {
        let lines = self.destinations.iter_mut().map(|own| {
            let room = Vec::with_capacity(own.sink.buffer.len());
            std::mem::replace(&mut own.sink.buffer, room)
        });
        Transcript {
            lines: lines.collect(),
            rows: self.transcribed.as_mut().map_or_default(std::mem::take),
        }
    }

    /// Writes the rows of all the shards in turn.
    pub(in crate::shell) fn merge(&mut self, transcripts: &[Transcript]) {
        let mut unread: Vec<_> = transcripts
            .iter()
            .map(|own| {
                (own.rows.as_slice(), own.lines.iter().map(Vec::as_slice).collect::<Vec<_>>())
            })
            .collect();
        while let Some((rows, lines)) =
            unread.iter_mut().filter(|(rows, _)| !rows.is_empty()).min_by_key(|(rows, _)| rows[0].0)
        {
            let (_, destination, len) = rows[0];
            let (sink, line) =
                (&mut self.destinations[destination].sink, lines[destination].split_off(..len));
            sink.buffer.extend_from_slice(line.unwrap_or_default());
            sink.flush_if_full();
            *rows = &rows[1..];
        }
    }
}
