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
pub use rulec_macros::rule;
pub use rulec_runtime as runtime;
pub use rulec_runtime::embed::Rejects;
