//! From syntax to the typed plan: names are resolved, types checked and dialects lowered.
//!
//! A statement is bound into a [`Relation`]: the node that gives its rows, and what is known of
//! them. Operators are chosen from that knowledge, as each clause is reached.

mod aggregate;
mod alert;
mod analytic;
mod block;
mod call;
mod changes;
mod collect;
mod columns;
mod compare;
mod convert;
mod correlate;
mod declare;
mod expr;
mod folds;
mod frame;
mod from;
mod function;
mod group;
mod group_by;
mod health;
mod hits;
mod hold;
mod input;
mod items;
mod join;
mod join_condition;
mod join_method;
mod join_time;
mod join_window;
mod metadata;
mod modify;
mod names;
mod nested;
mod output;
mod over;
mod over_method;
mod pending;
mod query;
mod recall;
mod relation;
mod select;
mod session;
mod set_operation;
mod settings;
mod shape;
mod sink;
mod statement;
mod stream;
mod subquery;
mod table;
mod time;
mod unnest;
mod volatile;
mod window;
mod window_spec;

use relation::Relation;
pub use settings::{Options, Settings};
use stream::Stream;
use table::TableDefinition;

use crate::diagnostic::{Diagnostic, Result, Span};
use crate::dialect::Dialect;
use crate::parse::ast::{self, Name, Quote};
use crate::plan::{ColumnId, Expr, Node, NodeId, Op, Plan};

/// The most operators that a file may have.
const MAX_NODES: usize = 20_000;

/// What a name in `FROM` can stand for.
#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "there is one for each declaration")]
enum Entry<'a> {
    Stream(Stream),
    Table(TableDefinition),
    /// A plain view, with the relations already bound for rules and for materialized views.
    View {
        view: &'a ast::CreateView,
        bound: [Option<Relation>; 2],
    },
    Materialized(Relation),
    /// An alert, and the index of its output.
    Alert(Relation, usize),
    /// A declaration that had an error. Its uses fail without another.
    Broken,
}

/// Who reads the query being bound.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reader {
    /// A rule emits a window once, when it closes.
    Rule,
    /// A materialized view revises it as rows come.
    View,
    /// `EMIT ON WINDOW CLOSE` makes even a view over a table wait.
    OnClose,
}

struct Binder<'a> {
    source: &'a str,
    settings: &'a Settings,
    dialect: &'static Dialect,
    plan: Plan,
    sinks: Vec<sink::DeclaredSink<'a>>,
    /// Each relation's name, and how long the catalog was when it was dropped, if it was.
    catalog: Vec<(Name, Entry<'a>, Option<usize>)>,
    /// While a plain view is bound again, how much of the catalog its definition saw.
    visible: Option<usize>,
    /// The common table expressions in scope, innermost last.
    ctes: Vec<(&'a Name, Relation)>,
    /// Those of earlier rules, which serve later ones too.
    earlier_ctes: Vec<(&'a Name, Relation)>,
    /// Whether the file declares a relation with columns, so that an undeclared name is a typo.
    declares_columns: bool,
    reader: Reader,
    /// The name of the statement being bound.
    owner: String,
    open_insert: Option<modify::OpenInsert>,
    /// How many queries and views the one being bound is within, itself included.
    depth: usize,
    /// The queries around the subquery being bound, innermost last.
    scopes: Vec<correlate::Scope<'a>>,
    diagnostics: Vec<Diagnostic>,
}

/// Binds a file's statements. The plan is of use only if no diagnostic is an error.
pub fn bind(
    source: &str,
    statements: &[ast::Statement],
    settings: &Settings,
) -> (Plan, Vec<Diagnostic>) {
    let declares_columns = statements.iter().any(|statement| {
        matches!(&statement.kind, ast::StatementKind::CreateRelation(relation) if !relation.columns.is_empty())
    });
    let plan = Plan {
        zone: settings.zone.clone(),
        date_order: settings.date_order,
        retention: settings.retention,
        ..Plan::default()
    };
    let mut binder = Binder {
        source,
        settings,
        dialect: settings.dialect,
        plan,
        sinks: Vec::new(),
        catalog: Vec::new(),
        visible: None,
        ctes: Vec::new(),
        earlier_ctes: Vec::new(),
        declares_columns,
        reader: Reader::Rule,
        owner: String::new(),
        open_insert: None,
        depth: 0,
        scopes: Vec::new(),
        diagnostics: Vec::new(),
    };
    binder.statements(statements);
    binder.refuse_stale_values();
    (binder.plan, binder.diagnostics)
}

impl Binder<'_> {
    /// Records a diagnostic, unless it only follows from an error already recorded.
    fn report(&mut self, diagnostic: Diagnostic) {
        let Span { start, end } = diagnostic.span;
        let mut recent = self.diagnostics.iter().rev().take(64);
        let follows = recent.any(|earlier| {
            *earlier == diagnostic
                || !earlier.is_warning && start <= earlier.span.start && earlier.span.end <= end
        });
        if !follows && !diagnostic.message.is_empty() {
            self.diagnostics.push(diagnostic);
        }
    }

    /// Adds an operator.
    fn add(&mut self, op: Op, inputs: Vec<NodeId>, span: Span) -> NodeId {
        let from_stream = inputs.iter().any(|&input| self.plan[input].from_stream);
        let mut node = Node {
            op,
            inputs,
            owner: self.owner.clone(),
            span,
            changing: false,
            from_stream,
            once: None,
            aging: None,
        };
        node.changing = self.plan.is_changing(&node);
        self.plan.nodes.push(node);
        NodeId(self.plan.nodes.len() - 1)
    }

    /// Passes a relation's rows through one more operator.
    fn pipe(&mut self, relation: &mut Relation, op: Op, span: Span) {
        relation.node = self.add(op, vec![relation.node], span);
        self.age(relation);
    }

    /// Lets retention age the state of a relation's last operator.
    fn age(&mut self, relation: &Relation) {
        self.plan[relation.node].aging =
            relation.age.clone().filter(|_| self.settings.retention.is_some());
    }

    fn filter(&mut self, relation: &mut Relation, condition: Expr) {
        let span = condition.span;
        for conjunct in condition.conjuncts() {
            self.pipe(relation, Op::Filter(conjunct), span);
        }
    }

    /// A column that holds `value`: the one that it reads, or else a new one.
    fn compute(&mut self, relation: &mut Relation, name: &str, value: Expr) -> ColumnId {
        value.as_column().unwrap_or_else(|| {
            let column = self.plan.add_column(name, value.ty);
            self.define(relation, column, value);
            column
        })
    }

    /// Gives a column its value.
    fn define(&mut self, relation: &mut Relation, column: ColumnId, value: Expr) {
        relation.note_copy(&value, self.plan.read(column));
        // The last node has no reader yet, unless it ends a named relation, and a column added for one reader harms no other.
        let is_last = relation.node.0 + 1 == self.plan.nodes.len();
        match &mut self.plan[relation.node].op {
            Op::Compute(definitions) if is_last => definitions.push((column, value)),
            _ => self.pipe(relation, Op::Compute(vec![(column, value)]), Span::default()),
        }
    }

    fn is_changing(&self, relation: &Relation) -> bool {
        self.plan[relation.node].changing
    }

    /// Refuses a relation whose rows can be retracted.
    fn require_append_only(&self, relation: &Relation, what: &str, span: Span) -> Result<()> {
        if !self.is_changing(relation) {
            return Ok(());
        }
        Err(Diagnostic::error(span, format!("{what} needs rows that are only ever added"))
            .label("its input can be updated or deleted")
            .help("read a stream, or the results of a window"))
    }

    /// Whether `name` as written refers to something declared as `declared`.
    fn refers_to(&self, name: &Name, declared: &str) -> bool {
        name.text == declared
            || !self.is_exact(name) && name.text.to_lowercase() == declared.to_lowercase()
    }

    fn is_exact(&self, name: &Name) -> bool {
        self.dialect.names.keep_case || name.quote == Quote::Double
    }

    /// How a name is spelt in output.
    fn spelling(&self, name: &Name) -> String {
        if self.dialect.names.fold_output && name.quote == Quote::None {
            name.text.to_lowercase()
        } else {
            name.text.clone()
        }
    }

    /// The text of a span on one line, cut short if it is long.
    fn excerpt(&self, span: Span) -> String {
        const LONGEST: usize = 60;
        let text = self.source.get(span.start..span.end).unwrap_or_default();
        let words = text.split_whitespace().take(LONGEST).collect::<Vec<_>>().join(" ");
        match words.char_indices().nth(LONGEST) {
            Some((end, _)) => format!("{}…", &words[..end]),
            None => words,
        }
    }
}

/// The error of something that uses a declaration which has already had one.
fn already_reported(span: Span) -> Diagnostic {
    Diagnostic::error(span, "")
}

fn name_is_taken(name: &Name) -> Diagnostic {
    Diagnostic::error(name.span, format!("there is already something called `{}`", name.text))
}
