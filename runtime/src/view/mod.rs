//! Operators on rows that can be retracted: tables, views and one-off queries.
//!
//! A row comes with a [`Sign`]. Most operators only note what changed, and emit when the pipeline
//! calls `flush` at the end of the event or statement, so nothing shows a half-applied change.

mod asof;
mod changes;
mod groups;
mod hold;
mod join;
mod lookup;
mod partitions;
mod table;
mod top;

pub use asof::AsofJoin;
pub use changes::Changes;
pub use groups::{Expiry, Groups};
pub use hold::Hold;
pub use join::{Join, Probe};
pub use lookup::Lookup;
pub use partitions::{Edge, Member, Partitions};
pub use table::{Store, Table};
pub use top::{Limit, Top};

use crate::state::{Bag, Item};
use crate::value::Micros;

/// Whether a row is added or taken back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Sign {
    Insert,
    Delete,
}

impl Sign {
    fn opposite(self) -> Self {
        if self == Self::Insert { Self::Delete } else { Self::Insert }
    }

    fn apply(self, item: Item<'_>, bag: &mut Bag) {
        match self {
            Self::Insert => _ = bag.insert(item, 0),
            Self::Delete => _ = bag.remove(item),
        }
    }

    fn count(self) -> i64 {
        if self == Self::Insert { 1 } else { -1 }
    }
}

/// Takes rows.
pub type EmitRow<'e> = dyn FnMut(&[u8], Sign) + 'e;

/// Takes rows in two parts: a label and its aggregates, or the sides of a join. A padded side is `None`.
pub type EmitParts<'e> = dyn FnMut(Option<&[u8]>, Option<&[u8]>, Sign) + 'e;

/// Says when state has outlived `SET retention`.
#[derive(Clone, Copy, Debug, Default)]
struct Aging {
    retention: Option<Micros>,
    next_sweep: Option<Micros>,
}

impl Aging {
    fn new(retention: Micros) -> Self {
        Self { retention: Some(retention), next_sweep: None }
    }

    /// Now and then, the time before which state is to be dropped.
    #[inline]
    fn cutoff(&mut self, now: Micros) -> Option<Micros> {
        let retention = self.retention.filter(|_| Some(now) >= self.next_sweep)?;
        // Every operator sweeps at the same instants, so they agree on what is forgotten.
        let step = (retention / 8).max(1);
        let sweep = crate::time::window_start(now, step, 0);
        self.next_sweep = Some(sweep.saturating_add(step));
        Some(sweep.saturating_sub(retention))
    }
}
