//! Streaming SQL rules for IoT alerts, compiled to Rust.
//!
//! The `rulec` command builds a rule file into a binary. [`rule!`] compiles the same language into
//! your own crate. For the macro alone, depend on `rulec` with `default-features = false`.

/// Compiles SQL rules, given as a string or as `file = "rules.sql"`, into a struct `Rule`.
///
/// It also defines a struct for the events of each declared stream, and `Output` for the results,
/// so give each use a module of its own. A mistake in the SQL is a compile error that points at it.
///
/// ```
/// mod spikes {
///     rulec::rule!(
///         "CREATE SOURCE readings (pump VARCHAR, current DOUBLE PRECISION);
///          SELECT pump, current FROM readings
///          WHERE current > 300 AND lag(current) OVER (PARTITION BY pump) <= 300"
///     );
/// }
///
/// let mut rule = spikes::Rule::new();
/// let mut alerts = Vec::new();
/// let mut note = |spike: spikes::Output| alerts.push(format!("{:?} {:?}", spike.pump, spike.current));
///
/// rule.push(spikes::Readings { pump: Some("p1"), current: Some(280.0) }, &mut note)?;
/// rule.push_json(br#"{"pump": "p1", "current": 320.5}"#, &mut note)?;
/// assert_eq!(alerts, [r#"Some("p1") Some(320.5)"#]);
/// # Ok::<(), rulec::Rejects>(())
/// ```
///
/// # Your structs, your functions, tables and views
///
/// `input: Type` makes `push` take your type, whose fields are named as the columns and implement
/// [`ToSql`]. `CREATE FUNCTION` declares a function of yours. Tables have `push_…` and `delete_…`,
/// and they and materialized views have `read_…`.
///
/// ```
/// mod boilers {
///     pub struct Reading {
///         pub device: String,
///         pub fahrenheit: f32,
///     }
///
///     fn celsius(fahrenheit: f64) -> f64 {
///         (fahrenheit - 32.0) / 1.8
///     }
///
///     rulec::rule!(
///         readings: Reading,
///         "CREATE SOURCE readings (device VARCHAR, fahrenheit DOUBLE PRECISION);
///          CREATE TABLE limits (device VARCHAR PRIMARY KEY, most INT);
///          CREATE FUNCTION celsius(DOUBLE PRECISION) RETURNS DOUBLE PRECISION;
///          CREATE MATERIALIZED VIEW seen AS SELECT count(*) AS events FROM readings;
///          SELECT device FROM readings JOIN limits USING (device) WHERE celsius(fahrenheit) > most"
///     );
/// }
///
/// let (mut rule, mut alerts) = (boilers::Rule::new(), 0);
/// let reading = boilers::Reading { device: "b1".to_owned(), fahrenheit: 230.0 };
///
/// rule.push_limits(boilers::Limits { device: Some("b1"), most: Some(100) }, |_| {})?;
/// rule.push(&reading, |_| alerts += 1)?;
/// rule.delete_limits("b1", |_| {})?;
/// rule.push(&reading, |_| alerts += 1)?;
///
/// assert_eq!(alerts, 1);
/// assert!(rule.take_notices()[0].starts_with("`limits` has no row for `b1`"));
/// rule.read_seen(|row| assert_eq!(row.events, Some(2)));
/// # Ok::<(), rulec::Rejects>(())
/// ```
///
/// # Time, and state that outlives the program
///
/// Real time passes only in `tick`. `save` gives the state as bytes, and `restore` takes what is
/// still valid of it, even after the rules have been edited.
///
/// ```
/// use std::time::{Duration, SystemTime};
///
/// mod watch {
///     rulec::rule!(
///         "CREATE ALERT offline AS SELECT device FROM readings PARTITION BY device
///          RAISE WHEN SILENT FOR INTERVAL '1 minute'"
///     );
/// }
///
/// let mut states = Vec::new();
/// let mut note = |alert: watch::Output| states.extend(alert.state.map(str::to_owned));
/// let (mut rule, start) = (watch::Rule::new(), SystemTime::now());
///
/// rule.tick(start, &mut note)?;
/// rule.push_json(br#"{"device": "d1"}"#, &mut note)?;
/// rule.tick(start + Duration::from_secs(90), &mut note)?;
///
/// let mut rule = watch::Rule::restore(&rule.save())?;
/// rule.tick(start + Duration::from_secs(600), &mut note)?;
/// rule.push_json(br#"{"device": "d1"}"#, &mut note)?;
/// assert_eq!(states, ["raised", "cleared"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub use rulec_macros::rule;
pub use rulec_runtime as runtime;
pub use rulec_runtime::embed::{Rejects, RestoreError, ToSql};
