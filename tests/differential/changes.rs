//! Random statements that mean the same to rulec and to SQLite.
//!
//! Values come from small ranges, so that ties, matches, duplicates and upserts are common.

use fastrand::Rng;

/// How a table takes rows. All have the columns `id`, `k`, `v`, `x`, `s` and `t`.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Keyed,
    Keyless,
    AppendOnly,
    /// Append-only, with times that move on and a watermark 10 seconds behind them.
    Watermarked,
}

#[derive(Clone, Copy)]
pub struct Table {
    name: &'static str,
    kind: Kind,
}

pub const A: Table = Table { name: "a", kind: Kind::Keyed };
pub const B: Table = Table { name: "b", kind: Kind::Keyed };
pub const BAG: Table = Table { name: "bag", kind: Kind::Keyless };
pub const LOG: Table = Table { name: "log", kind: Kind::AppendOnly };
pub const TIMELY: Table = Table { name: "timely", kind: Kind::Watermarked };

const IDS: i32 = 20;
const VALUE_COLUMNS: [&str; 5] = ["k", "v", "x", "s", "t"];

impl Table {
    /// The declaration for rulec, and that for SQLite.
    pub fn create(self) -> [String; 2] {
        let ends = match self.kind {
            Kind::Keyed => [", PRIMARY KEY (id))", ", PRIMARY KEY (id) ON CONFLICT REPLACE)"],
            Kind::Keyless => [")", ")"],
            Kind::AppendOnly => [") APPEND ONLY", ")"],
            Kind::Watermarked => [", WATERMARK FOR t AS t - INTERVAL '10 s') APPEND ONLY", ")"],
        };
        let columns = "id INT, k INT, v INT, x DOUBLE PRECISION, s VARCHAR, t TIMESTAMP";
        ends.map(|end| format!("CREATE TABLE {} ({columns}{end}", self.name))
    }

    fn only_grows(self) -> bool {
        matches!(self.kind, Kind::AppendOnly | Kind::Watermarked)
    }

    /// The statement for step number `step`.
    pub fn change(self, step: usize, rng: &mut Rng) -> String {
        let name = self.name;
        match rng.u8(..if self.only_grows() { 1 } else { 20 }) {
            0..10 => self.insert(step, rng),
            10..13 => format!("UPDATE {name} SET v = 3 - v, x = x + 0.5 WHERE {}", condition(rng)),
            13..16 => {
                let column = rng.choice(VALUE_COLUMNS).unwrap();
                let (value, condition) = (value(column, rng), condition(rng));
                format!("UPDATE {name} SET {column} = {value} WHERE {condition}")
            }
            _ => format!("DELETE FROM {name} WHERE {}", condition(rng)),
        }
    }

    pub fn insert(self, step: usize, rng: &mut Rng) -> String {
        let mut rows = Vec::new();
        for _ in 0..rng.usize(1..=6) {
            let mut values = VALUE_COLUMNS.map(|column| value(column, rng));
            if self.kind == Kind::Watermarked {
                values[4] = time(step + rng.usize(..=10));
            }
            let values = values.join(", ");
            let copies = if rng.u8(..5) == 0 { 2 } else { 1 };
            rows.extend(vec![format!("({}, {values})", rng.i32(0..IDS)); copies]);
        }
        format!("INSERT INTO {} VALUES {}", self.name, rows.join(", "))
    }

    pub fn clear(self) -> Option<String> {
        (!self.only_grows()).then(|| format!("DELETE FROM {}", self.name))
    }
}

fn value(column: &str, rng: &mut Rng) -> String {
    match column {
        _ if rng.u8(..8) == 0 => "NULL".into(),
        "k" => rng.i32(0..3).to_string(),
        "v" => rng.i32(-3..7).to_string(),
        "x" => format!("{:.2}", f64::from(rng.i32(-20..40)) / 4.0),
        "s" => format!("'{}'", rng.choice(["", "a", "ab", "b", "é"]).unwrap()),
        _ => time(rng.usize(0..12) * 5),
    }
}

fn time(seconds: usize) -> String {
    format!("'2024-01-01T00:{:02}:{:02}'", seconds / 60, seconds % 60)
}

fn condition(rng: &mut Rng) -> String {
    let column = rng.choice(VALUE_COLUMNS).unwrap();
    match rng.u8(..5) {
        0 => format!("{column} IS NULL"),
        1 => format!("id % 4 = {}", rng.i32(0..4)),
        2 => format!("id BETWEEN {0} AND {0} + 2", rng.i32(0..IDS)),
        3 => format!("k = {} AND v > {}", rng.i32(0..3), rng.i32(-3..5)),
        _ => format!("{column} = {}", value(column, rng)),
    }
}
