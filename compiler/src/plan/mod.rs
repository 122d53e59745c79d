//! The typed plan: a graph of operators through which rows are pushed.
//!
//! Every column has one [`ColumnId`] for the whole plan. Most operators pass all their input's
//! columns on, and only say which they add; analysis finds which are used. Nothing here knows a dialect.

mod expr;
mod function;
mod join;
mod op;
mod trace;
mod visit;

use std::ops::{Index, IndexMut};

pub use expr::{Expr, ExprKind, Literal, Origin};
pub use function::DeclaredFunction;
pub use join::*;
pub use op::*;
use rulec_runtime::pipeline::{ColumnStyle, InputKind, OutputKind};
use rulec_runtime::value::{DateOrder, EpochUnit, Micros};

use crate::connectors::{Connector, Item};
use crate::diagnostic::Span;
use crate::types::Type;

/// A column, as an index into [`Plan::columns`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ColumnId(pub usize);

/// An operator, as an index into [`Plan::nodes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub usize);

/// A whole rule file.
#[derive(Debug, Default)]
pub struct Plan {
    pub columns: Vec<Column>,
    /// Each node comes after its inputs.
    pub nodes: Vec<Node>,
    pub inputs: Vec<Input>,
    pub outputs: Vec<Output>,
    pub functions: Vec<DeclaredFunction>,
    /// The statements that do something when they run, in order.
    pub steps: Vec<Step>,
    /// How many of them come before the inputs are read.
    pub steps_before_input: usize,
    pub zone: Option<String>,
    pub date_order: Option<DateOrder>,
    pub retention: Option<Micros>,
}

#[derive(Clone, Debug)]
pub struct Column {
    /// For generated code and `explain`. It need not be unique.
    pub name: String,
    pub ty: Type,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub op: Op,
    pub inputs: Vec<NodeId>,
    /// The relation, rule or alert that it is part of.
    pub owner: String,
    pub span: Span,
    /// Whether its rows can be retracted.
    pub changing: bool,
    /// Whether its rows derive from a stream, and so never stop coming.
    pub from_stream: bool,
    /// The step that it is part of, if it runs only once.
    pub once: Option<usize>,
    /// The clock by which `SET retention` ages its state.
    pub aging: Option<Clock>,
}

/// A stream or table that can be read from outside.
#[derive(Clone, Debug)]
pub struct Input {
    pub name: String,
    pub kind: InputKind,
    /// Its [`Op::Source`].
    pub source: NodeId,
    /// The columns that it declares, if any.
    pub columns: Vec<ColumnId>,
    pub epoch: Epoch,
    pub connector: Option<Connector>,
    /// The fields that its connector fills.
    pub included: Vec<(String, Item)>,
}

/// How an input's numbers stand for instants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Epoch {
    /// The first number decides.
    Guessed,
    Fixed(EpochUnit),
    /// Each number's own size decides.
    ByMagnitude,
}

#[derive(Clone, Debug)]
pub struct Output {
    pub name: String,
    /// Whether the name was made up.
    pub is_unnamed: bool,
    pub kind: OutputKind,
    pub columns: Vec<(String, ColumnStyle)>,
    /// Its [`Op::Output`].
    pub node: NodeId,
    pub sink: Option<Connector>,
    /// Whether deletes are left out, and updates written as inserts.
    pub drops_deletes: bool,
}

/// A statement that pushes stored or constant rows through its operators.
#[derive(Clone, Debug, Default)]
pub struct Step {
    /// Its [`Op::Scan`]s and [`Op::Values`].
    pub roots: Vec<NodeId>,
    /// All its nodes.
    pub nodes: std::ops::Range<usize>,
}

impl Plan {
    pub fn add_column(&mut self, name: impl Into<String>, ty: Type) -> ColumnId {
        self.columns.push(Column { name: name.into(), ty });
        ColumnId(self.columns.len() - 1)
    }

    /// The expression that reads a column.
    pub fn read(&self, column: ColumnId) -> Expr {
        Expr::new(ExprKind::Column(column), self[column].ty)
    }

    pub fn node_ids(&self) -> impl DoubleEndedIterator<Item = NodeId> + use<> {
        (0..self.nodes.len()).map(NodeId)
    }

    /// The connectors of its inputs and outputs.
    pub fn connectors(&self) -> impl Iterator<Item = &Connector> {
        let sources = self.inputs.iter().filter_map(|input| input.connector.as_ref());
        sources.chain(self.outputs.iter().filter_map(|output| output.sink.as_ref()))
    }

    /// Whether a node's rows have a column.
    pub fn provides(&self, node: NodeId, column: ColumnId) -> bool {
        let Node { op, inputs, .. } = &self[node];
        let sources = match op {
            Op::Join(_) | Op::Window(_) => &inputs[..],
            Op::Group(Group { keys: kept, .. }) | Op::Alert(Alert { selected: kept, .. })
                if kept.contains(&column) =>
            {
                return true;
            }
            _ if op.passes_all() => &inputs[..],
            _ => &[],
        };
        op.adds().contains(&column) || sources.iter().any(|&input| self.provides(input, column))
    }

    /// Whether a node's rows can be retracted, given whether its inputs' can.
    pub fn is_changing(&self, node: &Node) -> bool {
        let changing = |index: usize| self[node.inputs[index]].changing;
        let any_input = (0..node.inputs.len()).any(changing);
        let is_once = node.once.is_some();
        match &node.op {
            Op::Table(table) => !table.append_only,
            Op::Scan => any_input && !is_once,
            Op::Group(group) => {
                !(group.transient || is_once) && (any_input || !group.aggregates.is_empty())
            }
            Op::Top(Top { transient, .. }) | Op::Over(Over { transient, .. }) => {
                !(*transient || is_once)
            }
            Op::Join(join) => match join.method {
                JoinMethod::Revised { .. } => any_input || join.pads != [false; 2],
                JoinMethod::Asof { revises, .. } => revises || changing(0),
                JoinMethod::Lookup { .. } => changing(0),
                JoinMethod::Interval { .. }
                | JoinMethod::OwnWindow { .. }
                | JoinMethod::StreamAsof { .. } => false,
            },
            Op::Settle { is_final, .. } => any_input && !is_final,
            Op::Hold { .. } | Op::Alert(_) => false,
            _ => any_input,
        }
    }
}

impl Index<ColumnId> for Plan {
    type Output = Column;

    fn index(&self, column: ColumnId) -> &Column {
        &self.columns[column.0]
    }
}

impl Index<NodeId> for Plan {
    type Output = Node;

    fn index(&self, node: NodeId) -> &Node {
        &self.nodes[node.0]
    }
}

impl IndexMut<NodeId> for Plan {
    fn index_mut(&mut self, node: NodeId) -> &mut Node {
        &mut self.nodes[node.0]
    }
}
