//! Which of an operator's columns hold the key of their partition, and whether it keeps keys apart.

use std::collections::{BTreeMap, BTreeSet};

use super::ObstacleKind;
use crate::plan::*;
use crate::types::Type;

/// What a column is known to hold.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Holds {
    /// Enough for a join in which null matches nothing. Grouping would bring the nulls together.
    KeyOrNull,
    Key,
}

/// The columns of a node's rows that hold the key.
pub type Carriers = BTreeMap<ColumnId, Holds>;

/// Those of an operator. An input that has none is not split: every partition has all its rows.
pub fn carried_on(
    op: &Op,
    inputs: &[Option<&Carriers>],
    chosen: &BTreeSet<ColumnId>,
) -> Result<Carriers, ObstacleKind> {
    let mut carriers = inputs.first().copied().flatten().cloned().unwrap_or_default();
    match op {
        Op::Source(source) => {
            let own = source.fields.iter().filter(|field| chosen.contains(&field.column));
            return Ok(own.map(|field| (field.column, Holds::Key)).collect());
        }
        Op::Compute(definitions) => {
            for (column, value) in definitions {
                carriers.extend(holds(value, &carriers).map(|held| (*column, held)));
            }
        }
        Op::Rename(pairs) => {
            let renamed = pairs.iter().filter_map(|(new, old)| Some((*new, *carriers.get(old)?)));
            return Ok(renamed.collect());
        }
        Op::Union { columns, branches } => {
            let inputs: Option<Vec<_>> = inputs.iter().copied().collect();
            let inputs = inputs.ok_or(ObstacleKind::RepeatsTable)?;
            let in_all = |place: usize| {
                let held = branches.iter().zip(&inputs).map(|(own, known)| known.get(&own[place]));
                Some((columns[place], *held.min()??))
            };
            return Ok((0..columns.len()).filter_map(in_all).collect());
        }
        Op::Join(join) => return joined(join, [inputs[0], inputs[1]]),
        Op::Write { .. } => return Err(ObstacleKind::WritesTable),
        Op::Alert(alert) if alert.watched.is_some() && alert.rule.on_silence => {
            return Err(ObstacleKind::WatchesSilence);
        }
        Op::Alert(_) if inputs.get(1).is_some_and(Option::is_some) => {
            return Err(ObstacleKind::OtherKey);
        }
        _ => {}
    }
    let is_key = |column: &ColumnId| carriers.get(column) == Some(&Holds::Key);
    let mixes_keys = key_columns(op).is_some_and(|keys| !keys.iter().any(is_key));
    if mixes_keys { Err(ObstacleKind::OtherKey) } else { Ok(carriers) }
}

/// The columns by which an operator other than a join keeps rows apart, if one row can affect another.
pub fn key_columns(op: &Op) -> Option<Vec<ColumnId>> {
    match op {
        // It only sorts rows by time, for the operators after it.
        Op::Window(Window {
            kind: WindowKind::Fixed { .. },
            summary: Summary::Rows { .. },
            ..
        }) => None,
        Op::Analytic(Analytic { partition, .. })
        | Op::Window(Window { partition, .. })
        | Op::Alert(Alert { partition, .. })
        | Op::Top(Top { partition, .. })
        | Op::Over(Over { partition, .. }) => {
            Some(partition.iter().filter_map(copied_column).collect())
        }
        Op::Group(group) => Some(group.keys.clone()),
        Op::Source(_)
        | Op::Values { .. }
        | Op::Table(_)
        | Op::Store
        | Op::Scan
        | Op::Filter(_)
        | Op::Compute(_)
        | Op::Rename(_)
        | Op::Stamp(_)
        | Op::Relay(_)
        | Op::Hops { .. }
        | Op::Unnest { .. }
        | Op::Union { .. }
        | Op::Reorder(_)
        | Op::Join(_)
        | Op::Hold(..)
        | Op::Settle { .. }
        | Op::Write { .. }
        | Op::Output { .. } => None,
    }
}

/// The column that an expression copies, perhaps as a type in which its values stay distinct.
pub fn copied_column(expr: &Expr) -> Option<ColumnId> {
    use Type::{Int2, Int4, Int8, Json, Text};
    let ExprKind::Call { name: "cast", arguments, .. } = &expr.kind else {
        return expr.as_column();
    };
    match (arguments[0].ty, expr.ty) {
        (Int2 | Int4 | Int8 | Text | Json, Text | Json) | (Int2, Int4) | (Int2 | Int4, Int8) => {
            copied_column(&arguments[0])
        }
        _ => None,
    }
}

fn holds(expr: &Expr, carriers: &Carriers) -> Option<Holds> {
    match expr.kind {
        ExprKind::Null => Some(Holds::KeyOrNull),
        _ => carriers.get(&copied_column(expr)?).copied(),
    }
}

fn joined(join: &Join, sides: [Option<&Carriers>; 2]) -> Result<Carriers, ObstacleKind> {
    if (0..2).any(|side| sides[side].is_none() && join.pads[side]) {
        return Err(ObstacleKind::RepeatsTable);
    }
    let is_on_key = |equality: &&Equality| {
        let needed = Some(if equality.nulls_match { Holds::Key } else { Holds::KeyOrNull });
        (0..2).all(|side| sides[side].is_none_or(|own| holds(&equality.sides[side], own) >= needed))
    };
    let on_key: Vec<_> = join.equalities.iter().filter(is_on_key).collect();
    let picks_nearest =
        matches!(join.method, JoinMethod::Asof { .. } | JoinMethod::StreamAsof { .. });
    // A row can meet a whole table anywhere, but must see all of a stream's rows that it picks from.
    let needs_key = sides[1].is_some() && (sides[0].is_some() || picks_nearest);
    if needs_key && on_key.is_empty() {
        return Err(ObstacleKind::OtherKey);
    }
    let mut carriers = Carriers::new();
    for (side, own) in sides.into_iter().enumerate() {
        // A side's columns are null where the other's rows are padded.
        let most = if join.pads[1 - side] { Holds::KeyOrNull } else { Holds::Key };
        carriers.extend(own.into_iter().flatten().map(|(column, held)| (*column, most.min(*held))));
        if !join.pads[side] {
            let matched = on_key.iter().filter_map(|own| copied_column(&own.sides[side]));
            carriers.extend(matched.map(|column| (column, most)));
        }
    }
    Ok(carriers)
}
