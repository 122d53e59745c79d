//! Ranks only the first rows of each partition, when a filter keeps only the first ranks.

use rulec_runtime::view::{Edge, Limit};

use crate::parse::ast::Comparison;
use crate::plan::{Aggregate, ColumnId, Expr, ExprKind, Fold, Literal, NodeId, Op, Plan, Top};

pub fn limit_rankings(plan: &mut Plan) {
    let mut readers = vec![Vec::new(); plan.nodes.len()];
    for node in plan.node_ids() {
        plan[node].inputs.iter().for_each(|input| readers[input.0].push(node));
    }
    for node in plan.node_ids() {
        let Op::Over(over) = &plan[node].op else { continue };
        // What a row gets from a frame that ends with it does not depend on later rows.
        if !matches!(over.edges[1], Edge::Rows(..=0)) || over.edges[0] != Edge::Unbounded {
            continue;
        }
        let ranks = over.aggregates.iter().filter(|(_, aggregate)| {
            aggregate.fold == Fold::Rank || *aggregate == Aggregate::row_count()
        });
        let limits = ranks.filter_map(|(rank, aggregate)| {
            let count = highest_kept(plan, &readers, node, *rank)
                .filter(|_| over.edges[1] == Edge::Rows(0))?;
            Some(Limit { offset: 0, count: Some(count), with_ties: aggregate.fold == Fold::Rank })
        });
        if let Some(limit) = limits.min_by_key(|limit| limit.count) {
            let top = Top {
                partition: over.partition.clone(),
                order: over.order.clone(),
                tie: over.tie.clone(),
                limit,
                transient: over.transient,
            };
            let place = plan[node].inputs[0];
            plan[place].op = Op::Top(top);
            plan[place].changing = plan.is_changing(&plan[place]);
        }
    }
}

/// The highest rank that passes the filters which all of a node's rows go through.
fn highest_kept(plan: &Plan, readers: &[Vec<NodeId>], node: NodeId, rank: ColumnId) -> Option<u64> {
    let [reader] = readers[node.0][..] else { return None };
    let here = match &plan[reader].op {
        Op::Filter(Expr { kind: ExprKind::Compare(comparison, sides, _), .. })
            if sides[0].as_column() == Some(rank) =>
        {
            match (comparison, sides[1].as_literal()) {
                (Comparison::Equal | Comparison::LessOrEqual, Some(&Literal::Int(limit))) => {
                    Some(limit.max(0) as u64)
                }
                (Comparison::Less, Some(&Literal::Int(limit))) => Some(limit.max(1) as u64 - 1),
                _ => None,
            }
        }
        Op::Filter(_) | Op::Compute(_) | Op::Relay(_) => None,
        _ => return None,
    };
    here.or_else(|| highest_kept(plan, readers, reader, rank))
}
