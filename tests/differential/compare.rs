//! Follows each view's changelog, and compares it with SQLite's answer after every statement.

use std::collections::BTreeMap;
use std::fmt::Write;

use fastrand::Rng;
use rusqlite::Connection;
use rusqlite::functions::FunctionFlags;
use rusqlite::types::ValueRef;
use serde_json::Value;

use crate::changes::Table;
use crate::script;

const CHANGES: usize = 60;

type Row = Vec<String>;

/// A query to maintain. If its result has a key, the first column must be part of it.
pub struct View {
    name: String,
    query: String,
    /// The same for SQLite.
    oracle: String,
    is_sorted: bool,
    /// Whether it also runs as a one-off query.
    is_query: bool,
    /// If results stand once they are made, the table whose inserts make them.
    driver: Option<&'static str>,
}

pub fn view(name: &str, query: &str) -> View {
    View {
        name: name.into(),
        query: query.into(),
        oracle: query.into(),
        is_sorted: false,
        is_query: true,
        driver: None,
    }
}

impl View {
    /// Gives SQLite another text for the query.
    pub fn oracle(self, oracle: &str) -> Self {
        Self { oracle: oracle.into(), ..self }
    }

    /// Has SQLite answer once for each row of the table `driver`, which the oracle calls `l`.
    pub fn once_for_each(self, driver: &'static str) -> Self {
        Self { driver: Some(driver), ..self }
    }

    /// The statements that create it in SQLite.
    fn create_oracle(&self) -> String {
        let Self { name, oracle, .. } = self;
        match self.driver {
            None => format!("CREATE VIEW {name} AS {oracle}"),
            Some(driver) => format!(
                "CREATE TABLE {name} AS {oracle}; CREATE TRIGGER fill_{name} AFTER INSERT ON {driver} \
                 BEGIN INSERT INTO {name} {oracle} WHERE l.rowid = NEW.rowid; END"
            ),
        }
    }

    /// Leaves out the one-off query.
    pub fn only_as_view(self) -> Self {
        Self { is_query: false, ..self }
    }

    /// Also compares the order of the one-off query's rows.
    pub fn sorted(self) -> Self {
        Self { is_sorted: true, ..self }
    }
}

/// A view's columns and rows.
#[derive(Default)]
struct Answer {
    columns: Vec<String>,
    rows: Vec<Row>,
}

/// A statement, and what every view that exists must hold after it.
struct Step {
    statement: String,
    answers: Vec<Answer>,
}

/// Maintains the views while the tables change at random, and then runs each as a one-off query.
pub fn check(seed: u64, tables: &[Table], views: &[View]) {
    for round in crate::seeds::seeds(1) {
        check_once(Rng::with_seed(seed + (round << 32)), tables, views);
    }
}

fn check_once(mut rng: Rng, tables: &[Table], views: &[View]) {
    let sqlite = sqlite();
    let mut text = String::from(
        "CREATE TABLE steps (step INT);\nCREATE MATERIALIZED VIEW done AS SELECT step FROM steps;\n",
    );
    for [ours, theirs] in tables.iter().map(|table| table.create()) {
        writeln!(text, "{ours};").unwrap();
        sqlite.execute_batch(&theirs).unwrap();
    }
    let steps = take_steps(&sqlite, tables, views, &mut rng);
    for (number, step) in steps.iter().enumerate() {
        writeln!(text, "{};\nINSERT INTO steps VALUES ({number});", step.statement).unwrap();
    }
    let queries = || views.iter().filter(|view| view.is_query);
    queries().for_each(|view| writeln!(text, "{};", view.query).unwrap());

    let flags: String = views.iter().map(|view| format!(" --output {}=-", view.name)).collect();
    let outcome = script::run(0, &format!("--output done=- --output -{flags}"), &text, "");
    let lines: Vec<_> = outcome.lines().collect();
    let parts: Vec<_> = lines.split(|line| line["$output"] == "done").collect();
    assert_eq!(parts.len(), steps.len() + 1);

    let mut faults = BTreeMap::new();
    for (index, view) in views.iter().enumerate() {
        faults.extend(follow(index, view, &steps, &parts).err().map(|f| (view.name.clone(), f)));
        let mut answers = steps.iter().filter_map(|step| step.answers.get(index));
        assert!(answers.any(|answer| !answer.rows.is_empty()), "`{}` tests nothing", view.name);
    }
    for (index, view) in queries().enumerate() {
        let (name, mut expected) = (format!("query_{}", index + 1), ask(&sqlite, &view.oracle));
        let mut rows: Vec<_> = changes(parts[steps.len()], &name, &expected).map(|c| c.1).collect();
        if !view.is_sorted {
            rows.sort();
            expected.rows.sort();
        }
        if rows != expected.rows {
            let fault = format!("gave {rows:?}\nand not {:?}", expected.rows);
            faults.insert(format!("{} as a query", view.name), fault);
        }
    }
    let faults: String = faults.iter().map(|(name, f)| format!("\nFAULT {name}: {f}\n")).collect();
    assert!(faults.is_empty(), "{text}{faults}");
}

fn sqlite() -> Connection {
    let sqlite = Connection::open_in_memory().unwrap();
    let flags = FunctionFlags::SQLITE_DETERMINISTIC;
    sqlite
        .create_scalar_function("sqrt", 1, flags, |cx| Ok(cx.get::<Option<f64>>(0)?.map(f64::sqrt)))
        .unwrap();
    sqlite
}

/// Changes the tables in SQLite. About half of the views are created after the first rows.
fn take_steps(sqlite: &Connection, tables: &[Table], views: &[View], rng: &mut Rng) -> Vec<Step> {
    let mut changes: Vec<_> =
        (0..CHANGES).map(|step| rng.choice(tables).unwrap().change(step, rng)).collect();
    changes.extend(tables.iter().filter_map(|table| table.clear()));
    for step in CHANGES..CHANGES + 5 {
        changes.extend(tables.iter().map(|table| table.insert(step, rng)));
    }
    let (mut steps, mut created, early) = (Vec::new(), 0, rng.usize(1..=views.len()));
    let mut take = |statement, theirs: &str, views: &[View]| {
        sqlite.execute_batch(theirs).unwrap();
        let answers =
            views.iter().map(|view| ask(sqlite, &format!("SELECT * FROM {}", view.name))).collect();
        steps.push(Step { statement, answers });
    };
    for (number, change) in changes.iter().enumerate() {
        while created < if number < CHANGES / 5 { early } else { views.len() } {
            let view @ View { name, query, .. } = &views[created];
            created += 1;
            take(
                format!("CREATE MATERIALIZED VIEW {name} AS {query}"),
                &view.create_oracle(),
                &views[..created],
            );
        }
        take(change.clone(), change, &views[..created]);
    }
    steps
}

/// Finds the first step at which a view's changelog does not lead to SQLite's answer.
fn follow(index: usize, view: &View, steps: &[Step], parts: &[&[Value]]) -> Result<(), String> {
    let (nothing, mut before) = (Answer::default(), &Vec::new());
    for (number, (step, lines)) in steps.iter().zip(parts).enumerate() {
        let after = step.answers.get(index).unwrap_or(&nothing);
        let changes: Vec<_> = changes(lines, &view.name, after).collect();
        if !leads_to(before, &changes, &after.rows) {
            let (lost, gained) = (without(before, &after.rows), without(&after.rows, before));
            return Err(format!(
                "step {number}, {}\nshould lose {lost:?}\nand gain {gained:?}\nbut gave {changes:?}",
                step.statement
            ));
        }
        before = &after.rows;
    }
    Ok(())
}

/// Whether the changes are the net difference, with no row that shows only half of a statement.
fn leads_to(before: &[Row], changes: &[(&str, Row)], after: &[Row]) -> bool {
    let rows = |op| -> Vec<_> {
        changes.iter().filter(|change| change.0 == op).map(|change| change.1.clone()).collect()
    };
    let (deleted, updated) = (rows("delete"), rows("update"));
    let (lost, added) = (without(before, after), [rows("insert"), updated.clone()].concat());
    let keys = |rows: &[Row]| rows.iter().map(|row| row[..1].to_vec()).collect::<Vec<_>>();
    let same =
        |one: &[Row], other: &[Row]| one.len() == other.len() && without(one, other).is_empty();
    same(&added, &without(after, before))
        && without(&deleted, &lost).is_empty()
        && same(&keys(&without(&lost, &deleted)), &keys(&updated))
}

/// The difference of two multisets.
fn without(rows: &[Row], others: &[Row]) -> Vec<Row> {
    let mut counts = BTreeMap::<&Row, isize>::new();
    others.iter().for_each(|row| *counts.entry(row).or_default() += 1);
    let is_left = |row: &&Row| {
        counts.get_mut(*row).is_none_or(|count| {
            *count -= 1;
            *count < 0
        })
    };
    rows.iter().filter(is_left).cloned().collect()
}

/// One output's lines, each as its operation and its values in the order of SQLite's columns.
fn changes<'a>(
    lines: &'a [Value],
    output: &str,
    answer: &Answer,
) -> impl Iterator<Item = (&'a str, Row)> {
    let cell = |value: &Value| match value {
        Value::Number(value) => number(value.as_f64().unwrap()),
        Value::Bool(value) => number(f64::from(*value)),
        other => other.to_string().replace('"', "'"),
    };
    lines.iter().filter(move |line| line["$output"] == output).map(move |line| {
        let row = answer.columns.iter().map(|column| cell(line.get(column).unwrap()));
        (line["$op"].as_str().unwrap_or("insert"), row.collect())
    })
}

fn ask(sqlite: &Connection, query: &str) -> Answer {
    let mut statement = sqlite.prepare_cached(query).unwrap();
    let columns: Vec<_> = statement.column_names().map(String::from).collect();
    let cell = |value: ValueRef| match value {
        ValueRef::Null => "null".into(),
        ValueRef::Integer(value) => number(value as f64),
        ValueRef::Real(value) => number(value),
        text => format!("'{}'", text.as_str().unwrap()),
    };
    let rows = statement.query_map([], |row| {
        (0..columns.len()).map(|column| row.get_ref(column).map(cell)).collect()
    });
    let rows = rows.unwrap().map(Result::unwrap).collect();
    Answer { columns, rows }
}

/// A number without the digits in which two engines may differ.
fn number(value: f64) -> String {
    ((value * 1e8).round() / 1e8 + 0.0).to_string()
}
