//! What can go wrong with one event while the others go on.

use std::fmt;

/// Why a value could not be computed, as a phrase for the user: "integer out of range".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault(pub &'static str);

impl Fault {
    /// A result does not fit its type.
    pub const OUT_OF_RANGE: Self = Self("out of range");
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

impl std::error::Error for Fault {}

/// The kind of a [`Problem`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Reason {
    /// The input is not a valid event. No rule saw it.
    Malformed,
    /// A field does not fit its column's type, and was read as null.
    BadField,
    /// An expression failed, and gave null.
    Expression,
    /// The event has no usable time. Rules that need one did not see it.
    NoTime,
    /// The event's window had closed. Rules without a window saw it.
    Late,
    /// A table refused the row.
    Constraint,
}

impl Reason {
    /// The name under which rejects are written and counted.
    pub fn name(self) -> &'static str {
        match self {
            Self::Malformed => "malformed",
            Self::BadField => "bad_field",
            Self::Expression => "expression",
            Self::NoTime => "no_time",
            Self::Late => "late",
            Self::Constraint => "constraint",
        }
    }
}

/// Something that kept an event from being processed in full.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// The kind of problem.
    pub reason: Reason,
    /// What happened, in the user's terms.
    pub message: String,
    /// The index in its batch of the record being processed, or `None` between events.
    pub record: Option<usize>,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl Problem {
    /// Whether its event has had it already, given the earlier problems, latest first.
    pub(crate) fn repeats<'a>(&self, earlier: impl Iterator<Item = &'a Self>) -> bool {
        let mut of_this_record =
            earlier.take_while(|other| other.record.is_some() && other.record == self.record);
        of_this_record.any(|other| other == self)
    }
}
