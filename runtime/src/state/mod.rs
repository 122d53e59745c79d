//! The containers in which operators keep keys and rows. None depends on a rule's types.

mod bag;
mod key_map;
mod queue;
mod timeline;

pub(crate) use bag::{Bag, Item};
pub use key_map::KeyMap;
pub(crate) use queue::{Queue, SortingQueue};
pub(crate) use timeline::Timeline;
