//! Carries an alert's state over a restart, and over an edit of its rule.

use super::{Alert, AlertRule, Key};
use crate::saved::{Encode, Saved, encoded};

encoded!(Key {
    name,
    row,
    clock,
    moved_at,
    stream_clock,
    stalled,
    behind,
    has_reported,
    is_raised,
    since,
    flips_at,
    reminds_at,
    emitted_at,
    timer
});

impl Saved for Alert {
    fn save(&self, out: &mut Vec<u8>) {
        (self.rule.on_silence, self.rule.raise_after, self.rule.clear_after).encode(out);
        self.keys.encode(out);
        self.unstarted.encode(out);
    }

    fn restore(&mut self, input: &mut &[u8]) {
        let (on_silence, raise_after, clear_after) = Encode::decode(input);
        (self.keys, self.unstarted) = Encode::decode(input);
        self.revise(&AlertRule { on_silence, raise_after, clear_after, ..self.rule }, |_| {});
    }
}

impl Alert {
    /// Replaces each key's stored row.
    pub(crate) fn rewrite_rows(&mut self, rewrite: impl Fn(&[u8]) -> Vec<u8>) {
        self.revise(&{ self.rule }, |key| key.row = rewrite(&key.row));
    }

    /// Makes exactly the keys raised for which `raised_since` gives a time. Events that an edited rule has taken
    /// again may have left it with another idea of that than its readers were given.
    #[cfg(feature = "shell")]
    pub(crate) fn agree_with(&mut self, raised_since: impl Fn(&[u8]) -> Option<Option<i64>>) {
        self.revise(&{ self.rule }, |key| match (raised_since(&key.name), key.is_raised) {
            (Some(since), false) => (key.is_raised, key.since, key.flips_at) = (true, since, None),
            // It is overdue, and is raised at the next look.
            (None, true) => (key.is_raised, key.flips_at) = (false, key.clock),
            _ => {}
        });
    }

    /// Whether it has state for a key.
    #[cfg(feature = "shell")]
    pub(crate) fn knows(&self, key: &[u8]) -> bool {
        self.keys.find(key).is_some()
    }

    /// Changes each key, and gives it the deadlines of the present rule in place of those of `old`.
    fn revise(&mut self, old: &AlertRule, mut change: impl FnMut(&mut Key)) {
        self.timers.clear();
        for slot in self.keys.slots() {
            let key = &mut self.keys[slot];
            change(key);
            key.adopt(&self.rule, old);
            key.timer = key.timer.into_iter().chain(key.next_look()).min();
            self.timers.extend(key.timer.map(|timer| (timer, slot)));
        }
    }
}

impl Key {
    fn adopt(&mut self, rule: &AlertRule, old: &AlertRule) {
        let Some(clock) = self.clock else { return };
        self.reminds_at = rule.remind_every.filter(|_| self.is_raised).map(|every| {
            let latest = self.emitted_at.unwrap_or(clock).saturating_add(every);
            self.reminds_at.map_or(latest, |due| due.min(latest))
        });
        self.flips_at = if self.is_raised {
            self.flips_at.map(|due| due.saturating_add(rule.clear_after - old.clear_after))
        } else {
            let pending = self.flips_at.filter(|_| old.on_silence == rule.on_silence);
            let pending = pending.map(|due| due.saturating_add(rule.raise_after - old.raise_after));
            // A silence counts from the last event, which may have come after the clock last moved.
            let earliest = rule.on_silence.then(|| clock.saturating_add(rule.raise_after));
            if earliest > pending {
                self.since = self.has_reported.then_some(clock);
            }
            pending.max(earliest)
        };
    }
}
