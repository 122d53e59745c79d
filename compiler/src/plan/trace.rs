//! Following rows and columns back through the operators.

use super::{ColumnId, NodeId, Op, Plan};

impl Plan {
    /// A node and those before it, through the first that does not pass a test.
    pub fn chain(&self, node: NodeId, passes: fn(&Op) -> bool) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(node), move |&node| {
            passes(&self[node].op).then(|| self[node].inputs[0])
        })
    }

    /// The column that one of a node's is a copy of, or else itself.
    pub fn original(&self, node: NodeId, mut column: ColumnId) -> ColumnId {
        let passes = |op: &Op| op.passes_all() || matches!(op, Op::Rename(_) | Op::Window(_));
        for node in self.chain(node, passes) {
            match &self[node].op {
                Op::Rename(pairs) => {
                    column = pairs
                        .iter()
                        .find(|(new, _)| *new == column)
                        .map_or(column, |(_, old)| *old);
                }
                Op::Compute(definitions) => {
                    for (new, value) in definitions.iter().rev() {
                        column = value.as_column().filter(|_| *new == column).unwrap_or(column);
                    }
                }
                _ => {}
            }
        }
        column
    }
}
