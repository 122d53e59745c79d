//! A relation's columns, which a name finds without trying each.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::{Deref, DerefMut};

use super::relation::Named;

/// A list of columns. Its index is built by the first lookup, and dropped by any change.
#[derive(Default)]
pub struct Columns {
    list: Vec<Named>,
    /// The places of each name, in lower case. Those of open rows are under `None`.
    index: OnceCell<HashMap<Option<String>, Vec<usize>>>,
}

impl Columns {
    /// In order, the columns with this name in any letter case, and the open rows, which may have any name.
    pub fn candidates(&self, name: &str) -> impl Iterator<Item = &Named> {
        let index = self.index.get_or_init(|| {
            let mut index: HashMap<_, Vec<_>> = HashMap::new();
            for (place, named) in self.list.iter().enumerate() {
                let key = (!named.is_open()).then(|| named.name.to_lowercase());
                index.entry(key).or_default().push(place);
            }
            index
        });
        let keys = [Some(name.to_lowercase()), None];
        let mut places: Vec<_> = keys.iter().filter_map(|key| index.get(key)).flatten().collect();
        places.sort();
        places.into_iter().map(|&place| &self.list[place])
    }
}

impl From<Vec<Named>> for Columns {
    fn from(list: Vec<Named>) -> Self {
        Self { list, index: OnceCell::new() }
    }
}

impl Clone for Columns {
    fn clone(&self) -> Self {
        self.list.clone().into()
    }
}

impl FromIterator<Named> for Columns {
    fn from_iter<I: IntoIterator<Item = Named>>(columns: I) -> Self {
        Vec::from_iter(columns).into()
    }
}

impl IntoIterator for Columns {
    type Item = Named;
    type IntoIter = std::vec::IntoIter<Named>;

    fn into_iter(self) -> Self::IntoIter {
        self.list.into_iter()
    }
}

impl Deref for Columns {
    type Target = Vec<Named>;

    fn deref(&self) -> &Vec<Named> {
        &self.list
    }
}

impl DerefMut for Columns {
    fn deref_mut(&mut self) -> &mut Vec<Named> {
        self.index.take();
        &mut self.list
    }
}
