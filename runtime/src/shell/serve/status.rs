//! The figures of some runs as JSON: `/health`, and `/status` for the page.

use std::time::Duration;

use super::figures::Figures;
use crate::connect::listener::Answer;
use crate::pipeline::Manifest;
use crate::shell::output::write_cells;
use crate::shell::report::write_line;
use crate::shell::service::Condition;
use crate::value::{Datum, Json, Text};

/// How many rejects the page lists.
const SHOWN_REJECTS: usize = 20;

/// `others` are the conditions that belong to no run, each with its partition if it has one.
pub(super) fn health(runs: &[Figures], others: &[(Option<usize>, Condition)]) -> Answer {
    let (mut is_ok, mut parts, mut body) = (true, Vec::new(), Vec::new());
    let of_runs = runs.iter().flat_map(|run| run.conditions.iter().map(|own| (run.partition, own)));
    for (partition, part) in others.iter().map(|(place, own)| (*place, own)).chain(of_runs) {
        // A probe must not restart a service because one device sends nonsense.
        is_ok &= part.detail.is_none() || part.kind == "rejects";
        let members = [
            ("component", text(&part.component)),
            ("kind", text(part.kind)),
            ("ok", part.detail.is_none().into()),
            ("detail", part.detail.as_deref().map(text).into()),
        ];
        let figure = part.figure.map(|(name, figure)| (name, number(figure)));
        let partition = partition.map(|partition| ("partition", number(partition as u64)));
        write_object(&[&members, figure.as_slice(), partition.as_slice()].concat(), &mut parts);
    }
    write_object(&[("ok", is_ok.into()), ("components", array(&mut parts))], &mut body);
    Answer::new(if is_ok { 200 } else { 503 }, body)
}

/// The sums of the runs' figures. `partitions` is a node's table of them, and otherwise null.
pub(super) fn status(manifest: &Manifest, runs: &[Figures], partitions: Datum<'_>) -> Vec<u8> {
    let [mut views, mut tables, mut samples, mut rejects, mut body] = [const { Vec::new() }; 5];
    // Only runs hold rows.
    if !runs.is_empty() {
        for (place, view) in manifest.views.iter().enumerate() {
            let holders = if view.reads_stream { runs } else { &runs[..1] };
            let rows = holders.iter().map(|run| run.view_rows[place]).sum();
            write_cells(&[text(manifest.outputs[view.output].name), number(rows)], &mut views);
        }
        for table in manifest.tables {
            write_cells(&[text(manifest.inputs[table.input].name)], &mut tables);
        }
    }
    for (age, [events, alerts]) in summed_samples(runs) {
        write_cells(&[millis(age), number(events), number(alerts)], &mut samples);
    }
    for (age, reject) in newest_rejects(runs) {
        write_cells(&[millis(age), Json::Object(Text::from_valid(reject)).into()], &mut rejects);
    }
    let rejected = runs.iter().flat_map(|run| &run.rejects).map(|(_, count)| count);
    let members = [
        ("name", text(manifest.name)),
        ("active", number(runs.iter().map(|run| run.active_alerts).sum())),
        ("rejected", number(rejected.sum())),
        ("views", array(&mut views)),
        ("tables", array(&mut tables)),
        ("samples", array(&mut samples)),
        ("rejects", array(&mut rejects)),
        ("partitions", partitions),
    ];
    write_object(&members, &mut body);
    body
}

/// Each with its age.
fn newest_rejects(runs: &[Figures]) -> Vec<(Duration, &[u8])> {
    let mut newest: Vec<(Duration, &[u8])> = Vec::new();
    for run in runs {
        for (at, reject) in &run.recent_rejects {
            let age = run.now.saturating_sub(*at);
            newest.insert(newest.partition_point(|(other, _)| *other <= age), (age, reject));
        }
    }
    newest.truncate(SHOWN_REJECTS);
    newest
}

/// The runs' totals at the ages of the longest run's samples, up to the last that all have reached.
fn summed_samples(runs: &[Figures]) -> impl Iterator<Item = (Duration, [u64; 2])> {
    let last_age = |run: &Figures| Some(run.now.saturating_sub(run.samples.last()?.at));
    let least_age = runs.iter().filter_map(last_age).max();
    let longest = runs.iter().max_by_key(|run| run.samples.len()).into_iter();
    let ages = longest.flat_map(|run| run.samples.iter().map(|own| run.now.saturating_sub(own.at)));
    ages.filter(move |age| Some(*age) >= least_age).map(|age| {
        let sum = |column| runs.iter().map(|run| total_at(run, age, column)).sum();
        (age, [sum(0), sum(1)])
    })
}

/// Runs take their samples at different moments, so a total is read off the line between two.
fn total_at(Figures { now, samples, .. }: &Figures, age: Duration, column: usize) -> u64 {
    let at = now.saturating_sub(age);
    let (earlier, later) = samples.split_at(samples.partition_point(|sample| sample.at <= at));
    match (earlier.last(), later.first()) {
        (Some(from), Some(to)) => {
            let share = (at - from.at).div_duration_f64(to.at - from.at);
            from.totals[column] + (share * (to.totals[column] - from.totals[column]) as f64) as u64
        }
        (from, to) => from.or(to).map_or(0, |nearest| nearest.totals[column]),
    }
}

pub(super) fn text(text: &str) -> Datum<'_> {
    Text::new(text).into()
}

pub(super) fn number(number: u64) -> Datum<'static> {
    Datum::Int(number as i64)
}

fn millis(duration: Duration) -> Datum<'static> {
    number(duration.as_millis() as u64)
}

#[inline(never)]
fn write_object(members: &[(&'static str, Datum<'_>)], out: &mut Vec<u8>) {
    write_line(members.iter().copied(), out);
}

/// Turns lines of JSON into an array of them.
#[inline(never)]
pub(super) fn array(lines: &mut Vec<u8>) -> Datum<'_> {
    lines.pop();
    lines.iter_mut().filter(|byte| **byte == b'\n').for_each(|end| *end = b',');
    lines.insert(0, b'[');
    lines.push(b']');
    Json::Array(Text::from_valid(lines)).into()
}

#[cfg(test)]
mod tests {
    use super::super::figures::Sample;
    use super::*;

    /// A run that has lasted `now` milliseconds, with its totals of events at some times.
    fn run(now: u64, samples: &[(u64, u64)]) -> Figures {
        let sample = |&(at, events)| Sample { at: Duration::from_millis(at), totals: [events, 0] };
        let samples = samples.iter().map(sample).collect();
        Figures { now: Duration::from_millis(now), samples, ..Figures::default() }
    }

    fn events(runs: &[Figures]) -> Vec<(u128, u64)> {
        summed_samples(runs).map(|(age, [events, _])| (age.as_millis(), events)).collect()
    }

    #[test]
    fn samples_of_different_moments_add_up_to_a_steady_rate() {
        let long = || run(4200, &[(0, 0), (1000, 10), (2000, 20), (3000, 30), (4000, 40)]);
        assert_eq!(events(&[long()]), [(4200, 0), (3200, 10), (2200, 20), (1200, 30), (200, 40)]);
        let short = run(2700, &[(0, 0), (1000, 100), (2000, 200)]);
        let all = [short, long(), run(0, &[])];
        assert_eq!(events(&all), [(4200, 0), (3200, 10), (2200, 70), (1200, 180)]);
    }
}
