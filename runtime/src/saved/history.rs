//! Which of a rule file's statements an earlier run has carried out.

use std::cell::RefCell;

use super::{ById, Encode, Saved};

/// The ids of statements and of inserted rows.
#[derive(Default)]
pub struct History {
    /// How often the last run's file had each.
    earlier: ById<u32>,
    /// How often this run's file has had each so far. Only this is saved, so a statement that is
    /// edited and later changed back runs again.
    current: RefCell<ById<u32>>,
}

impl History {
    /// Notes a view or rule, and says whether its state has been restored.
    pub fn resumes(&self, id: u64) -> bool {
        self.current.borrow_mut().insert(id, 1);
        self.earlier.contains_key(&id)
    }

    /// Notes a statement, and says whether it has yet to run.
    pub fn is_new(&self, id: u64) -> bool {
        let mut current = self.current.borrow_mut();
        let count = current.entry(id).or_default();
        *count += 1;
        self.earlier.get(&id).is_none_or(|earlier| *count > *earlier)
    }

    /// The same for one row of an `INSERT`, so that editing a row does not repeat the others.
    pub fn is_new_row(&self, id: u64, row: &[u8]) -> bool {
        self.is_new(xxhash_rust::xxh3::xxh3_64_with_seed(row, id))
    }
}

impl Saved for History {
    fn save(&self, out: &mut Vec<u8>) {
        self.current.encode(out);
    }

    fn restore(&mut self, input: &mut &[u8]) {
        self.earlier = Encode::decode(input);
    }
}
