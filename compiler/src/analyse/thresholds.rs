//! Many rules that each compare a column with a limit need only a few tests of most rows.

use std::collections::BTreeMap;

use crate::parse::ast::Comparison;
use crate::plan::{ColumnId, Expr, ExprKind, Literal, Op};

/// A test of a column against a constant.
#[derive(Clone, Copy)]
pub struct Threshold<'p> {
    column: ColumnId,
    /// Whether values above the limit pass.
    is_floor: bool,
    limit: f64,
    sides: &'p [Expr; 2],
}

impl<'p> Threshold<'p> {
    pub fn of(op: &'p Op) -> Option<Self> {
        let Op::Filter(Expr { kind: ExprKind::Compare(comparison, sides, _), .. }) = op else {
            return None;
        };
        let is_floor = match comparison {
            Comparison::Greater | Comparison::GreaterOrEqual => true,
            Comparison::Less | Comparison::LessOrEqual => false,
            Comparison::Equal | Comparison::NotEqual => return None,
        };
        let limit = match *sides[1].as_literal()? {
            Literal::Int(int) => i32::try_from(int).ok()?.into(),
            Literal::Float(float) if float.is_finite() => float,
            _ => return None,
        };
        Some(Self { column: sides[0].as_column()?, is_floor, limit, sides })
    }

    /// A condition that holds whenever one of these does, if it takes far fewer tests.
    pub fn any(thresholds: &[Self]) -> Option<Expr> {
        let (count, mut loosest) = (thresholds.len(), BTreeMap::new());
        for &threshold in thresholds {
            let held = loosest.entry((threshold.column, threshold.is_floor)).or_insert(threshold);
            if (threshold.limit < held.limit) == threshold.is_floor {
                *held = threshold;
            }
        }
        let tests = loosest.values().map(|Self { is_floor, sides: [column, limit], .. }| {
            let comparison =
                if *is_floor { Comparison::GreaterOrEqual } else { Comparison::LessOrEqual };
            column.clone().compare(comparison, limit.clone())
        });
        (3 * loosest.len().max(1) <= count).then(|| Expr::any(tests))
    }
}
