//! Has the decoder find the members of an event that rules read, so that the event need not be kept or scanned again.

use super::{Target, rewrite_exprs};
use crate::plan::{ColumnId, Expr, ExprKind, NodeId, Op, Plan, SourceField};
use crate::types::Type;

/// The deepest member that the decoder is asked for.
const MAX_PATH: usize = 16;

struct Wanted<'a> {
    name: &'a str,
    exact: bool,
    expected: bool,
    target: Target,
}

pub fn read_in_decoder(plan: &mut Plan, target: Target) {
    rewrite_exprs(plan, |plan, node, expr| rewrite(plan, node, expr, target));
}

fn rewrite(plan: &mut Plan, node: NodeId, expr: &mut Expr, target: Target) {
    expr.operands_mut().for_each(|operand| rewrite(plan, node, operand, target));
    if let ExprKind::Member { object, name, exact, expected } = &expr.kind
        && let Some(object) = object.as_column()
        && let Some(column) =
            expose(plan, node, object, &Wanted { name, exact: *exact, expected: *expected, target })
    {
        *expr = plan.read(column);
    }
}

/// Gives a node a column for a member of its column `object`, if that comes straight from an input.
fn expose(
    plan: &mut Plan,
    node: NodeId,
    object: ColumnId,
    wanted: &Wanted<'_>,
) -> Option<ColumnId> {
    let inputs = plan[node].inputs.clone();
    let new = ColumnId(plan.columns.len());
    let column = match &mut plan[node].op {
        Op::Source(source) => {
            let parent = source.fields.iter().find(|field| field.column == object)?;
            // A typed event has only its declared columns.
            let is_typed = wanted.target == Target::Embedded && !parent.path.is_empty();
            if is_typed
                || parent.path.len() == MAX_PATH
                || !parent.path.is_empty() && parent.exact != wanted.exact
            {
                return None;
            }
            let path = [&parent.path[..], &[wanted.name.to_owned()]].concat();
            if let Some(known) = source
                .fields
                .iter_mut()
                .find(|field| field.path == path && field.exact == wanted.exact)
            {
                known.expected |= wanted.expected;
                return Some(known.column);
            }
            source.fields.push(SourceField {
                column: new,
                path,
                exact: wanted.exact,
                expected: wanted.expected,
            });
            new
        }
        Op::Compute(definitions) => match definitions
            .iter()
            .find(|(column, _)| *column == object)
            .map(|(_, value)| &value.kind)
        {
            None => return expose(plan, inputs[0], object, wanted),
            Some(&ExprKind::Column(copied)) => return expose(plan, node, copied, wanted),
            Some(ExprKind::Null) => return Some(object),
            Some(_) => return None,
        },
        Op::Rename(pairs) => {
            let old = pairs.iter().find(|(renamed, _)| *renamed == object)?.1;
            let old = expose(plan, inputs[0], old, wanted)?;
            return Some(rename(plan, node, old));
        }
        Op::Union { columns, branches } => {
            let index = columns.iter().position(|column| *column == object)?;
            let objects: Vec<_> = branches.iter().map(|branch| branch[index]).collect();
            let members = inputs
                .iter()
                .zip(objects)
                .map(|(&input, object)| expose(plan, input, object, wanted))
                .collect::<Option<Vec<_>>>()?;
            let column = plan.add_column(wanted.name, Type::Json);
            if let Op::Union { columns, branches } = &mut plan[node].op {
                columns.push(column);
                branches.iter_mut().zip(members).for_each(|(branch, member)| branch.push(member));
            }
            return Some(column);
        }
        op if (op.passes_all() || matches!(op, Op::Join(_))) && !op.adds().contains(&object) => {
            let input = inputs
                .iter()
                .copied()
                .find(|&input| inputs.len() == 1 || plan.provides(input, object))?;
            return expose(plan, input, object, wanted);
        }
        _ => return None,
    };
    plan.add_column(wanted.name, Type::Json);
    Some(column)
}

/// The id under which a renaming node passes a column on.
fn rename(plan: &mut Plan, node: NodeId, old: ColumnId) -> ColumnId {
    let new = plan.add_column(plan[old].name.clone(), Type::Json);
    let Op::Rename(pairs) = &mut plan[node].op else { return old };
    pairs.iter().find(|(_, known)| *known == old).map(|(known, _)| *known).unwrap_or_else(|| {
        pairs.push((new, old));
        new
    })
}
