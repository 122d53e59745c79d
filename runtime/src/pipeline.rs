//! The contract between a generated pipeline and whatever drives it.

use jiff::tz::TimeZone;

use crate::Context;
use crate::decode::{Batch, Conversion, Field};
use crate::saved::Part;
use crate::stream::Transition;
use crate::time::Progress;
use crate::value::{DateOrder, Datum, Micros};

/// The time as the driver sees it. Pipelines read no clock, so tests and recovery can supply it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Now {
    /// The host's clock, since 1970.
    pub wall: Micros,
    /// Monotonic time that passes only while the live sources are connected and caught up.
    pub live: Micros,
}

/// A generated pipeline that writes its results to an `Out`.
///
/// A driver calls `start`, `read` for the tables' inputs and then for the streams', `end` for
/// each input as it ends, and `finish`. While a live source is open it also calls `tick`.
pub trait Pipeline<Out: ?Sized> {
    /// Runs the statements that come before the input. `live[i]` says whether input `i` is live.
    fn start(&mut self, live: &[bool], cx: &Context, out: &mut Out);

    /// Processes the records of `batch`, from index `from` on, as events of input number `input`.
    ///
    /// Stops before the first event dated after `until`, so that the driver can merge several
    /// files by time. `Micros::MAX` takes them all.
    fn read(
        &mut self,
        input: usize,
        batch: &Batch,
        from: usize,
        until: Micros,
        cx: &Context,
        out: &mut Out,
    ) -> Option<Paused>;

    /// Closes the windows and fires the timers that have come due with no event.
    fn tick(&mut self, cx: &Context, out: &mut Out);

    /// Emits what was waiting for more of `input`, which has ended.
    fn end(&mut self, input: usize, cx: &Context, out: &mut Out);

    /// Runs the queries that come after the input.
    fn finish(&mut self, cx: &Context, out: &mut Out);

    /// Its state. It can be saved between any two calls, and restored before `start`.
    fn parts(&mut self) -> Vec<Part<'_>> {
        Vec::new()
    }

    /// The streams, in groups that no operator connects. One group's outage does not stop another's clocks.
    fn stream_groups(&self) -> &'static [&'static [usize]] {
        &[]
    }

    /// How far each clock has come, with the number of the stream that it follows.
    fn clocks(&self) -> Vec<(usize, Progress)> {
        Vec::new()
    }

    /// Hands `take` each row of the table that an input fills.
    fn table_rows(&self, _input: usize, _take: &mut dyn FnMut(&[Datum<'_>])) {}

    /// Reports the fields of a table's events that do not fit their columns, and stores nothing.
    fn check_rows(&self, _input: usize, _batch: &Batch, _cx: &Context) {}
}

/// Where [`Pipeline::read`] stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Paused {
    /// The index of the record that comes next.
    pub record: usize,
    /// That record's event time.
    pub time: Micros,
}

/// What a pipeline reads and writes.
#[derive(Clone, Copy, Debug)]
pub struct Manifest {
    /// The rule file's name.
    pub name: &'static str,
    /// What `--version` says after the name.
    pub version: &'static str,
    /// Gives the zone of `SET TIME ZONE`, if there is one. Only this links the database of zones.
    pub zone: fn() -> Option<TimeZone>,
    /// The order of day and month given by `SET datestyle`, if any.
    pub date_order: Option<DateOrder>,
    /// The streams and tables, in the order that [`Pipeline::read`] numbers them.
    pub inputs: &'static [Input],
    /// The rules, alerts, views and queries, in the order that the pipeline numbers them.
    pub outputs: &'static [Output],
    /// Those of the inputs that fill tables.
    pub tables: &'static [Table],
    /// Those of the outputs that are materialized views.
    pub views: &'static [View],
    /// Why the rules cannot run once for each partition of their streams, if they cannot, and the fix.
    pub obstacle: Option<&'static str>,
    /// The lines that `rulec explain` prints.
    pub plan: &'static [&'static str],
}

/// A table.
#[derive(Clone, Copy, Debug)]
pub struct Table {
    /// The number of its input.
    pub input: usize,
    /// The columns of [`Pipeline::table_rows`].
    pub columns: &'static [Column],
    /// The places of its primary key's columns, if it has one.
    pub key: &'static [usize],
}

/// A materialized view.
#[derive(Clone, Copy, Debug)]
pub struct View {
    /// The number of its output.
    pub output: usize,
    /// What tells its rows apart.
    pub rows: ViewRows,
    /// Whether it depends on a stream. If not, every partition of a group has the same rows.
    pub reads_stream: bool,
}

/// The kinds of [`View`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ViewRows {
    /// No two rows have the same values in the columns at these places.
    Keyed(&'static [usize]),
    /// Rows can repeat.
    Unkeyed,
    /// Rows come from a stream, and never leave.
    Endless,
}

/// A stream or table that `--input` can name.
#[derive(Clone, Copy, Debug)]
pub struct Input {
    /// Its name in the rule file.
    pub name: &'static str,
    /// Whether it needs an input, and when that is read.
    pub kind: InputKind,
    /// The fields that the rules read.
    pub fields: &'static [Field],
    /// The indexes of those that events need not have, so that their absence is no sign of a typo.
    pub optional_fields: &'static [usize],
    /// The indexes of those that are declared as text.
    pub text_fields: &'static [usize],
    /// Those that are converted as soon as they are decoded.
    pub converted_fields: &'static [(usize, Conversion)],
    /// Events that agree in the fields with these indexes must be in one partition. With none, any will do.
    pub key_fields: &'static [usize],
    /// Calls [`Batch::share_out`] with its key, if the rules allow threads to share its events out.
    pub share_out: Option<fn(&mut Batch, u8, &mut Context)>,
    /// Whether a rule measures durations on it by arrival time, which a file does not have.
    pub needs_arrival_time: bool,
    /// Where its events come from, unless `--input` says otherwise.
    pub connector: Option<Connector>,
    /// The members that the connector gives each event, in place of any that the payload has.
    pub included: &'static [(&'static str, Metadata)],
}

impl Input {
    /// Does for a decoded batch what needs no state: converts fields, and shares events out among the `shards`.
    pub fn prepare(&self, batch: &mut Batch, shards: u8, cx: &mut Context) {
        batch.convert(self.converted_fields, cx);
        if let Some(share_out) = self.share_out.filter(|_| shards > 1) {
            share_out(batch, shards, cx);
        }
    }
}

/// A source's or sink's link to another system.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Connector {
    /// `mqtt`, `kafka`, `webhook`, `http`, `postgres`, `file` or [`Connector::HEALTH`].
    pub kind: &'static str,
    /// Its options under their main names, as written. `${NAME}` is read from the environment at run time.
    pub options: &'static [(&'static str, &'static str)],
}

impl Connector {
    /// The kind of the stream in which a pipeline reports on itself.
    pub const HEALTH: &str = "health";
}

/// What a message has beside the members of its payload.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Metadata<Name = &'static str> {
    /// Its topic.
    Topic,
    /// A part of its topic between slashes. The first is 1.
    TopicSegment(usize),
    /// Its key, as text.
    Key,
    /// Its partition.
    Partition,
    /// Its offset or packet id.
    Offset,
    /// The time that the broker gave it.
    Timestamp,
    /// A header, as text.
    Header(Name),
    /// The whole payload: a JSON value if it is one, or else text.
    Payload,
    /// The same, but it is one event with no other members, even if it is an object or array.
    Whole,
    /// The whole payload as text. It is not read as JSON.
    Text,
    /// The payload if it is a bare number or text. An object or array is read as usual.
    Bare,
    /// `delete` if the payload is empty.
    Tombstone,
}

/// The kinds of [`Input`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputKind {
    /// A stream that something reads. It must have an input.
    Stream,
    /// A table that only an input can fill. It must have one, and loads before the streams.
    Reference,
    /// A table that may have an input, or a stream that nothing reads. Loads before the streams.
    Optional,
}

/// A source of result rows.
#[derive(Clone, Copy, Debug)]
pub struct Output {
    /// Its name, for `--output` and `"$output"`. Rules with the same `INTO` share one.
    pub name: &'static str,
    /// When and how its rows are written.
    pub kind: OutputKind,
    /// Whether rows can be revised, so that each carries a [`Change`].
    pub changing: bool,
    /// Its columns.
    pub columns: &'static [Column],
    /// Where its rows are delivered, unless `--output` says otherwise. Outputs with one name share it.
    pub sink: Option<Connector>,
}

/// The kinds of [`Output`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputKind {
    /// A rule or alert: written to standard output unless `--output` sends it elsewhere.
    Rule,
    /// A view, or an alert that a rule reads: written only if `--output` names it.
    View,
    /// A one-off query: printed as a table.
    Query,
}

/// A column of an [`Output`].
#[derive(Clone, Copy, Debug)]
pub struct Column {
    /// Its name.
    pub name: &'static str,
    /// How its value appears in a row.
    pub style: ColumnStyle,
}

/// How a [`Column`] appears in a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnStyle {
    /// Under its name.
    Plain,
    /// Under its name, and left out of a JSON row when null.
    Sparse,
    /// A JSON object whose members become columns, as for `*` on a stream without a schema.
    /// A member whose name a named column or an earlier member has is left out.
    Spread,
}

/// What a row of a changing [`Output`] does to the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// The row is new.
    Insert,
    /// The row replaces the one with the same key.
    Update,
    /// The row is gone.
    Delete,
}

/// Where a binary's pipeline writes. Outputs are numbered as in [`Manifest::outputs`].
pub trait Results {
    /// Whether anything takes the rows of this view. If not, they need not be computed.
    fn wants(&self, output: usize) -> bool;

    /// Takes one row. The rows of an output that is not changing are all inserts.
    fn write(&mut self, output: usize, change: Change, row: &[Datum<'_>]);

    /// Says that the next row of this output is a transition of the alert whose state has this id.
    fn announce(&mut self, output: usize, alert: u64, transition: &Transition<'_>);

    /// Says that a query has written all its rows.
    fn end_query(&mut self, output: usize);

    /// Tells the user something that is not a reject, such as a key that a lookup missed.
    fn notice(&mut self, message: &str);
}
