//! Each aggregate, recomputed from all of a window's rows.

use crate::row::{Event, number};

fn sum(values: &[f64]) -> Option<f64> {
    values.iter().copied().reduce(|sum, value| sum + value)
}

pub fn mean(values: &[f64]) -> Option<f64> {
    Some(sum(values)? / values.len() as f64)
}

/// `lost` is the degrees of freedom given up: 0 for a population, 1 for a sample.
pub fn variance(values: &[f64], lost: usize) -> Option<f64> {
    let mean = mean(values).filter(|_| values.len() > lost)?;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    Some(squares / (values.len() - lost) as f64)
}

fn percentile(sorted: &[f64], fraction: f64) -> Option<f64> {
    let place = sorted.len().checked_sub(1)? as f64 * fraction;
    let (below, above) = (sorted[place.floor() as usize], sorted[place.ceil() as usize]);
    Some(below + (above - below) * place.fract())
}

/// The aggregate that the rule files select under a name.
pub fn aggregate(column: &str, rows: &[Event]) -> String {
    let known = || rows.iter().filter(|row| row.value.is_some());
    let mut values: Vec<_> = rows.iter().filter_map(|row| row.value).collect();
    values.sort_by(f64::total_cmp);
    let mut distinct = values.clone();
    distinct.dedup();
    let ids = |keep: fn(&&Event) -> bool| -> Vec<_> {
        rows.iter().filter(keep).map(|row| row.id as f64).collect()
    };
    let joined = |ids: Vec<f64>| ids.iter().map(f64::to_string).collect::<Vec<_>>().join(",");
    let text = |text: String, has_value: bool| if has_value { text } else { number(None) };
    let truth = |holds: bool| text(holds.to_string(), !values.is_empty());
    let rank = |row: &&Event| (row.value.map(|value| value as i64), row.id);
    number(match column {
        "k" => return rows[0].key.to_owned(),
        "ids" => return text(format!("[{}]", joined(ids(|_| true))), !rows.is_empty()),
        "sorted_ids" => {
            let mut ids = ids(|_| true);
            ids.sort_by(|one, other| other.total_cmp(one));
            return text(joined(ids), !rows.is_empty());
        }
        "all_high" => return truth(values.iter().all(|value| *value > 2.0)),
        "any_high" => return truth(values.iter().any(|value| *value > 7.0)),
        "n" => Some(rows.len() as f64),
        "known" => Some(values.len() as f64),
        "kinds" => Some(distinct.len() as f64),
        "total" | "exact_total" => sum(&values),
        "distinct_total" => sum(&distinct),
        "high_ids" => sum(&ids(|row| row.value > Some(4.0))),
        "mean" => mean(&values),
        "mean_id" => mean(&ids(|_| true)),
        "low" => values.first().copied(),
        "high" => values.last().copied(),
        "spread" => variance(&values, 0),
        "sample_spread" => variance(&values, 1),
        "deviation" => variance(&values, 0).map(f64::sqrt),
        "sample_deviation" => variance(&values, 1).map(f64::sqrt),
        "middle" => percentile(&values, 0.5),
        "upper" => percentile(&values, 0.9),
        "quartile" => values.get(values.len().saturating_sub(1) / 4).copied(),
        "opening" => rows.first().and_then(|row| row.value),
        "closing" => rows.last().and_then(|row| row.value),
        "first_known" => known().next().and_then(|row| row.value),
        "last_known" => known().next_back().and_then(|row| row.value),
        "last_by_id" => rows.iter().max_by_key(|row| row.id).and_then(|row| row.value),
        "lowest_id" => known().min_by_key(rank).map(|row| row.id as f64),
        "highest_id" => known().max_by_key(rank).map(|row| row.id as f64),
        _ => panic!("no model of the column `{column}`"),
    })
}
