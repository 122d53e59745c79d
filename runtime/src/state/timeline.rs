//! A map by time that seldom has more than one entry.

use std::collections::BTreeMap;

use crate::saved::{Encode, encoded_as};
use crate::value::Micros;

/// Values in order of time. The earliest is kept in place, so one alone needs no allocation.
#[derive(Default)]
pub(crate) struct Timeline<V> {
    first: Option<(Micros, V)>,
    later: BTreeMap<Micros, V>,
}

impl<V: Copy> Timeline<V> {
    pub(crate) fn first(&self) -> Option<(Micros, V)> {
        self.first
    }

    pub(crate) fn get(&self, time: Micros) -> Option<V> {
        let (earliest, value) = self.first?;
        if earliest == time { Some(value) } else { self.later.get(&time).copied() }
    }

    /// Adds a value at a time that has none.
    pub(crate) fn insert(&mut self, time: Micros, value: V) {
        let later = match self.first {
            Some((earliest, _)) if earliest < time => Some((time, value)),
            _ => self.first.replace((time, value)),
        };
        self.later.extend(later);
    }

    pub(crate) fn remove_first(&mut self) {
        self.first = self.later.pop_first();
    }
}

encoded_as! {
    [V: Encode + Copy] (Timeline<V>):
        |line| line.first.into_iter().chain(line.later.iter().map(|(time, value)| (*time, *value))).collect(),
        |entries: Vec<(Micros, V)>| {
            let mut line = Self { first: None, later: BTreeMap::new() };
            entries.into_iter().for_each(|(time, value)| line.insert(time, value));
            line
        };
}
