//! Everything that generated code names.

pub use std::cell::{Cell, RefCell};
pub use std::cmp::Ordering;

pub use crate::decode::{Batch, Conversion, Epoch, Event, Field};
pub use crate::fold::{self, Distinct, Filtered, Fold};
pub use crate::pipeline::{self, Change, Manifest, Paused, Pipeline, Results};
pub use crate::row::{self, Sorted};
pub use crate::saved::{History, Part, State, Width};
pub use crate::sql::{self, logic};
pub use crate::stream::{self, Arrival, Late, Ordered, Side, Window, analytic};
pub use crate::time::{self, Clock, ProgressCell};
pub use crate::value::{
    Bytea, Date, DateOrder, Datum, EpochUnit, Interval, Json, Micros, Numeric, OwnedBytea,
    OwnedJson, OwnedText, Text, Time, Timestamp, Timestamptz, Unit, zone_named,
};
pub use crate::view::{self, Probe, Sign};
pub use crate::{Context, KeyMap, Reason, embed};
