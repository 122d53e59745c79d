//! Saving a pipeline's state, and restoring what is still valid after its rules have changed.
//!
//! State comes in [`Part`]s, each with an id that the compiler derives from what it computes. A
//! [`Snapshot`] is the parts by id, so a new pipeline takes exactly those that it would have built itself.

mod encode;
mod history;
mod layout;
mod snapshot;

pub use encode::Encode;
pub(crate) use encode::{decode_bytes, encode_bytes, encoded, encoded_as};
pub use history::History;
pub use layout::Width;
pub use snapshot::{Entry, FORMAT_VERSION, Snapshot};
pub use xxhash_rust::xxh3::xxh3_64 as fingerprint;

use crate::stream::Alert;

/// Values by an id or a fingerprint.
pub(crate) type ById<T> = hashbrown::HashMap<u64, T, foldhash::fast::RandomState>;

/// An operator whose state can be saved, and restored into one that has the present rule's settings.
pub trait Saved {
    /// Appends the state.
    fn save(&self, out: &mut Vec<u8>);

    /// Takes the state from the front of `input`.
    fn restore(&mut self, input: &mut &[u8]);
}

impl<T: Encode> Saved for T {
    fn save(&self, out: &mut Vec<u8>) {
        self.encode(out);
    }

    fn restore(&mut self, input: &mut &[u8]) {
        *self = T::decode(input);
    }
}

/// State that a file fills at each start, though the last run's rows are already in it.
pub trait Reload: Saved {
    /// Says that the file's rows come next.
    fn begin_load(&mut self);

    /// Says that they have all come.
    fn end_load(&mut self) {}
}

/// Implements [`Saved`] for a struct. The fields after `but` are settings, or are empty between
/// events. They are named so that a new field cannot be forgotten.
macro_rules! saved {
    ($([$($generics:tt)*])? $name:ident $(<$($argument:ident),*>)? { $($field:ident),* } but { $($unsaved:ident),* }) => {
        impl $(<$($generics)*>)? $crate::saved::Saved for $name $(<$($argument),*>)? {
            fn save(&self, out: &mut Vec<u8>) {
                let Self { $($field,)* $($unsaved: _),* } = self;
                $($crate::saved::Saved::save($field, out);)*
            }

            fn restore(&mut self, input: &mut &[u8]) {
                $($crate::saved::Saved::restore(&mut self.$field, input);)*
            }
        }
    };
}
pub(crate) use saved;

/// One piece of a pipeline's state.
pub struct Part<'a> {
    /// Equal for two parts only if the same input gives them the same state.
    pub id: u64,
    /// What it is, for the user. It is empty for bookkeeping that is not worth a mention.
    pub about: &'static str,
    /// Where it is.
    pub state: State<'a>,
}

/// The kinds of [`Part`].
pub enum State<'a> {
    /// In an operator.
    Operator(&'a mut dyn Saved),
    /// In an operator that the input with this number fills.
    Loaded(&'a mut dyn Reload, usize),
    /// In an alert, whose stored rows have these columns. They can change while its id stays.
    Alert(&'a mut Alert, &'static [(u64, Width)]),
    /// With the driver: how far the input with this number has been read.
    Input(usize),
    /// With the driver: the rows of the view with this output number.
    View(usize),
}
