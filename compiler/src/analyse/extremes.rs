//! A frame's minimum is above a limit only if its own row's value is, so other rows need no answer.
//!
//! This is no part of the plan, and is not applied where state is saved: that must serve any limit.

use rulec_runtime::stream::Bound;

use super::Analysed;
use crate::parse::ast::Comparison;
use crate::plan::*;

impl Analysed {
    /// A condition on a row that goes into some frames, without which its result would be filtered out.
    pub fn worth_answering(&self, node: NodeId) -> Option<Expr> {
        let Op::Window(Window {
            kind: WindowKind::Frames { frame, .. },
            summary: Summary::Aggregates(aggregates),
            ..
        }) = &self.plan[node].op
        else {
            return None;
        };
        let offset = |bound| match bound {
            Bound::Unbounded => 0,
            Bound::Rows(offset) => offset.into(),
            Bound::Time(offset) => offset,
        };
        let holds_own_row = (offset(frame.start)..=offset(frame.end)).contains(&0);
        let of_row = |(filter, condition): (NodeId, Expr)| {
            let ExprKind::Compare(comparison, sides, _) = condition.kind else { return None };
            let [result, limit] = *sides;
            let result = self.plan.original(filter, result.as_column()?);
            let (_, aggregate) = aggregates.iter().find(|(column, _)| *column == result)?;
            let is_implied = match comparison {
                Comparison::Greater | Comparison::GreaterOrEqual => aggregate.fold == Fold::Min,
                Comparison::Less | Comparison::LessOrEqual => aggregate.fold == Fold::Max,
                Comparison::Equal | Comparison::NotEqual => false,
            };
            let value = self.plan.read(aggregate.arguments.first()?.as_column()?);
            (holds_own_row
                && is_implied
                && aggregate.filter.is_none()
                && limit.as_literal().is_some())
            .then(|| Expr::any([value.clone().null_test(), value.compare(comparison, limit)]))
        };
        Some(Expr::all(self.conditions_after(node).filter_map(of_row)))
            .filter(|all| *all != Expr::bool(true))
    }

    /// What a node's rows must meet to have any effect, each with its filter.
    fn conditions_after(&self, node: NodeId) -> impl Iterator<Item = (NodeId, Expr)> {
        let only_reader = |node: &NodeId| match self.readers(*node) {
            [(reader, _)] => Some(*reader).filter(|&reader| self.plan[reader].op.maps_or_filters()),
            _ => None,
        };
        std::iter::successors(only_reader(&node), only_reader).flat_map(|node| {
            let conditions = match &self.plan[node].op {
                Op::Filter(condition) => condition.clone().conjuncts(),
                _ => Vec::new(),
            };
            conditions.into_iter().map(move |condition| (node, condition))
        })
    }
}
