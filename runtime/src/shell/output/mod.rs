//! Writes result rows to their targets, as JSON, CSV or a table.

mod csv;
mod document;
mod index;
mod json;
mod mirror;
mod post;
mod raised;
mod table;
mod transcript;

pub(super) use document::{csv_document, json_document};
pub(super) use index::write_key_part;
use jiff::tz::TimeZone;
pub(super) use mirror::{Mirrors, write_cells};
pub(super) use post::Post;
pub(super) use raised::{Notices, as_cleared};
pub(super) use transcript::{Template, Transcript};

use super::Stop;
use super::args::FileFormat;
use super::sink::Sink;
use super::targets::Target;
use crate::pipeline::{Change, Column, ColumnStyle, Manifest, Now, Output, Results};
use crate::stream::Transition;
use crate::value::{Datum, Micros, Text};
use crate::{Context, Turn};

pub(super) const STANDARD_OUTPUT: &str = "standard output";
const ID_KEY: &str = "$id";
const OUTPUT_KEY: &str = "$output";
const CHANGE_KEY: &str = "$op";

/// Where the pipeline of a generated binary writes.
pub struct Outputs {
    declared: &'static [Output],
    /// For each output, the targets that take its rows.
    routes: Vec<Vec<Route>>,
    /// For each query that is printed as a table, its rows so far.
    tables: Vec<Option<table::Table>>,
    /// One for each target. The first is standard output.
    destinations: Vec<Destination>,
    /// Holds the unescaped members of one row.
    cx: Context,
    remarks: Vec<Remark>,
    /// In a run that keeps state, it takes the rows for sinks and for JSON Lines.
    pub(super) post: Post,
    pub(super) mirrors: Mirrors,
    /// Whether the run keeps state or serves, so that `post`, `mirrors` and `written` see every row.
    pub(super) is_watched: bool,
    /// How many rows each output has had.
    pub(super) written: Vec<u64>,
    /// Whether rows are dropped, because they were written before.
    pub(super) is_muted: bool,
    /// In a shard, the rows of its [`Transcript`], and the turn of the next.
    transcribed: Option<Vec<(Turn, usize, usize)>>,
    turn: Turn,
}

/// Something that the user must hear of.
pub(super) enum Remark {
    Notice(String),
    /// A row, as JSON, that was written without some of its members.
    Cut {
        message: String,
        row: Vec<u8>,
    },
}

#[derive(Clone)]
struct Route {
    destination: usize,
    json: json::RowWriter,
}

struct Destination {
    sink: Sink,
    layout: Layout,
}

enum Layout {
    Lines,
    Array { is_empty: bool },
    Sheet(csv::Sheet),
}

impl Outputs {
    pub(super) fn new(
        manifest: &Manifest,
        targets: &[Target],
        sinks: Vec<Sink>,
        zone: TimeZone,
        mut post: Post,
        mirrors: Mirrors,
    ) -> Self {
        let declared = manifest.outputs;
        let mut routes: Vec<_> = declared.iter().map(|_| Vec::new()).collect();
        let mut destinations = Vec::new();
        for (destination, (target, sink)) in targets.iter().zip(sinks).enumerate() {
            let outputs = || target.outputs.iter().map(|index| &declared[*index]);
            let first = outputs().next();
            let is_shared =
                outputs().any(|output| Some(output.name) != first.map(|first| first.name));
            for index in &target.outputs {
                if post.is_open() && target.format == FileFormat::JsonLines {
                    post.add_route(*index, &declared[*index], sink.label(), is_shared);
                } else {
                    let json = json::RowWriter::new(&declared[*index], is_shared);
                    routes[*index].push(Route { destination, json });
                }
            }
            let layout = match (target.format, first) {
                (FileFormat::JsonLines, _) | (_, None) => Layout::Lines,
                (FileFormat::Json, _) => Layout::Array { is_empty: true },
                (FileFormat::Csv(separator), Some(first)) => {
                    let is_changing = outputs().any(|output| output.changing);
                    Layout::Sheet(csv::Sheet::new(first.columns, separator, is_shared, is_changing))
                }
            };
            destinations.push(Destination { sink, layout });
        }
        let is_table = |index| targets.iter().any(|target| target.tables.contains(&index));
        let tables =
            (0..declared.len()).map(|index| is_table(index).then(table::Table::default)).collect();
        Self {
            declared,
            routes,
            tables,
            destinations,
            cx: Context::new(zone),
            remarks: Vec::new(),
            is_watched: post.is_open(),
            written: vec![0; declared.len()],
            post,
            mirrors,
            is_muted: false,
            transcribed: None,
            turn: Turn::default(),
        }
    }

    /// Ages the rows of a view over a join, which forgets old rows without taking their results back.
    pub fn expire(&mut self, output: usize, now: Micros, retention: Micros) {
        if let Some(mirror) = self.mirrors.get_mut(output) {
            mirror.expire(now, retention);
        }
    }

    /// The number and name of each destination that takes JSON Lines.
    pub(super) fn line_files(&self) -> Vec<(usize, String)> {
        let lines = self
            .destinations
            .iter()
            .enumerate()
            .filter(|(_, own)| matches!(own.layout, Layout::Lines));
        lines.map(|(index, own)| (index, own.sink.label().to_owned())).collect()
    }

    /// Writes lines to a destination, and says whether that succeeded.
    pub(super) fn print<'a>(
        &mut self,
        destination: usize,
        lines: impl Iterator<Item = &'a [u8]>,
    ) -> bool {
        let sink = &mut self.destinations[destination].sink;
        for line in lines {
            sink.buffer.extend_from_slice(line);
            sink.buffer.push(b'\n');
        }
        sink.flush();
        sink.stop().is_none()
    }

    pub(super) fn take_remarks(&mut self) -> Vec<Remark> {
        std::mem::take(&mut self.remarks)
    }

    pub(super) fn flush(&mut self) {
        self.destinations.iter_mut().for_each(|destination| destination.sink.flush());
    }

    /// Completes each file, and flushes it.
    pub(super) fn close(&mut self) {
        for Destination { sink, layout } in &mut self.destinations {
            match layout {
                Layout::Lines => {}
                Layout::Array { is_empty: true } => sink.buffer.extend_from_slice(b"[]\n"),
                Layout::Array { is_empty: false } => sink.buffer.extend_from_slice(b"\n]\n"),
                Layout::Sheet(sheet) => sheet.close(&mut sink.buffer),
            }
        }
        self.flush();
    }

    /// Why the run must stop, if a write has failed.
    pub(super) fn stop(&self) -> Option<Stop> {
        self.destinations.iter().filter_map(|destination| destination.sink.stop()).max()
    }
}

impl Results for Outputs {
    #[inline]
    fn wants(&self, output: usize) -> bool {
        // Saved state must not depend on the flags of the run that saved it.
        !self.routes[output].is_empty() || self.tables[output].is_some() || self.is_watched
    }

    fn write(&mut self, output: usize, change: Change, row: &[Datum<'_>]) {
        let (declared, cx) = (&self.declared[output], &self.cx);
        if self.is_watched {
            self.mirrors.write(output, change, row);
        }
        if self.is_muted {
            return;
        }
        if self.is_watched && !yields_nothing(declared.columns, row, cx) {
            self.written[output] += 1;
            self.post.write(output, declared, change, row, cx);
        }
        if let Some(table) = &mut self.tables[output] {
            table.add(named_values(declared.columns, row, cx), cx.zone());
        }
        for Route { destination, json } in &self.routes[output] {
            let Destination { sink, layout } = &mut self.destinations[*destination];
            let (start, out) = (sink.buffer.len(), &mut sink.buffer);
            match layout {
                _ if yields_nothing(declared.columns, row, cx) => {}
                Layout::Lines => {
                    json.write(change, row, cx, out);
                    out.push(b'\n');
                }
                Layout::Array { is_empty } => {
                    out.extend_from_slice(if std::mem::take(is_empty) { b"[\n" } else { b",\n" });
                    json.write(change, row, cx, out);
                }
                Layout::Sheet(sheet) => {
                    if let Some(member) = sheet.write(declared.name, change, row, cx, out) {
                        let message = format!(
                            "{} has no column for `{member}`, which its first row lacked; name the \
                             columns in the rule, or write JSON Lines",
                            sink.label()
                        );
                        let mut whole = Vec::new();
                        json.write(change, row, cx, &mut whole);
                        self.remarks.push(Remark::Cut { message, row: whole });
                    }
                }
            }
            match &mut self.transcribed {
                Some(rows) => rows.push((self.turn, *destination, sink.buffer.len() - start)),
                None => sink.flush_if_full(),
            }
        }
        if declared.columns.iter().any(is_spread) {
            self.cx.begin(Now::default());
        }
    }

    fn announce(&mut self, output: usize, alert: u64, transition: &Transition<'_>) {
        if self.is_watched && !self.is_muted {
            self.post.raised.announce(output, alert, transition);
        }
    }

    fn end_query(&mut self, output: usize) {
        if let Some(table) = self.tables[output].as_mut().map(std::mem::take) {
            table.write(self.declared[output].columns, &mut self.destinations[0].sink.buffer);
        }
    }

    fn notice(&mut self, message: &str) {
        self.remarks.extend((!self.is_muted).then(|| Remark::Notice(message.to_owned())));
    }
}

fn change_name(change: Change) -> &'static str {
    match change {
        Change::Insert => "insert",
        Change::Update => "update",
        Change::Delete => "delete",
    }
}

fn is_spread(column: &Column) -> bool {
    column.style == ColumnStyle::Spread
}

#[inline]
fn yields_nothing(columns: &[Column], row: &[Datum<'_>], cx: &Context) -> bool {
    columns.iter().zip(row).all(|(column, value)| match (column.style, value) {
        (ColumnStyle::Plain, _) => false,
        (ColumnStyle::Sparse, value) => matches!(value, Datum::Null),
        (ColumnStyle::Spread, Datum::Json(object)) => object.members(cx).next().is_none(),
        (ColumnStyle::Spread, _) => true,
    })
}

/// A value of a row whose objects have been spread.
#[derive(Clone, Copy)]
struct Named<'a> {
    name: Text<'a>,
    value: Datum<'a>,
    /// The style of the column that it comes from.
    style: ColumnStyle,
}

/// The values of a row, with the members of each spread object in its place.
fn named_values<'a>(columns: &[Column], row: &[Datum<'a>], cx: &'a Context) -> Vec<Named<'a>> {
    /// Up to here, comparing a name with each earlier one is quicker than hashing it.
    const FEW: usize = 32;
    let mut values: Vec<Named> = Vec::with_capacity(FEW / 4);
    let mut later_names = hashbrown::HashSet::with_hasher(foldhash::fast::RandomState::default());
    for (&Column { name, style }, &value) in columns.iter().zip(row) {
        match (style, value) {
            (ColumnStyle::Spread, Datum::Json(object)) => {
                for (name, value) in object.members(cx) {
                    let is_taken = columns
                        .iter()
                        .any(|column| !is_spread(column) && Text::new(column.name) == name)
                        || values.iter().take(FEW).any(|earlier| earlier.name == name)
                        || values.len() >= FEW && !later_names.insert(name);
                    if !is_taken {
                        values.push(Named { name, value: value.into(), style });
                    }
                }
            }
            (ColumnStyle::Spread, _) => {}
            _ => values.push(Named { name: Text::new(name), value, style }),
        }
    }
    values
}
