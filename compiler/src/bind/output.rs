//! Making a relation's rows an output.

use std::collections::HashMap;

use rulec_runtime::pipeline::{ColumnStyle, OutputKind};

use super::Binder;
use super::relation::{Named, Relation};
use super::sink::Delivery;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::plan::{Op, Output};

impl Binder<'_> {
    /// Adds an output, and gives its index.
    pub(super) fn output(
        &mut self,
        mut relation: Relation,
        name: &str,
        kind: OutputKind,
        span: Span,
    ) -> Result<usize> {
        self.distinguish_columns(&mut relation, kind, span)?;
        Ok(self.add_output(relation, name, kind, None, span))
    }

    /// Leaves a relation no two columns with one name, unless it is printed as a table.
    pub(super) fn distinguish_columns(
        &mut self,
        relation: &mut Relation,
        kind: OutputKind,
        span: Span,
    ) -> Result<()> {
        let mut columns: Vec<Named> = Vec::new();
        let mut places: HashMap<String, usize> = HashMap::new();
        for mut named in std::mem::take(&mut relation.columns) {
            let earlier = places
                .get(&named.name)
                .map(|&place| &columns[place])
                .filter(|_| kind != OutputKind::Query && !named.is_open());
            match earlier {
                None => {}
                Some(earlier)
                    if earlier.is_from_star && named.is_from_star
                        || earlier.column == named.column =>
                {
                    if earlier.column != named.column
                        && self.dialect.names.shared == crate::dialect::SharedName::Ambiguous
                    {
                        self.report(Diagnostic::warning(span, format!("`*` gives two columns called `{}`, and only the first is output", named.name)).help("name the columns"));
                    }
                    continue;
                }
                Some(_) if kind == OutputKind::View && named.name == "?column?" => {
                    named.name = format!("column{}", columns.len() + 1)
                }
                Some(_) => {
                    let place = if named.span == Span::default() { span } else { named.span };
                    return Err(Diagnostic::error(
                        place,
                        format!("the result has two columns called `{}`", named.name),
                    )
                    .help("give one another name with `AS`"));
                }
            }
            if !named.is_open() {
                places.entry(named.name.clone()).or_insert(columns.len());
            }
            columns.push(named);
        }
        relation.columns = columns.into();
        Ok(())
    }

    pub(super) fn add_output(
        &mut self,
        mut relation: Relation,
        name: &str,
        kind: OutputKind,
        delivery: Option<Delivery>,
        span: Span,
    ) -> usize {
        let columns = std::mem::take(&mut relation.columns);
        let is_selected =
            |key: &Vec<_>| key.iter().all(|part| columns.iter().any(|named| named.column == *part));
        let key = relation.key.clone().filter(|key| kind != OutputKind::Query && is_selected(key));
        let key = delivery.as_ref().and_then(|delivery| delivery.key.clone()).or(key);
        let (index, values) = (
            self.plan.outputs.len(),
            columns.iter().map(|named| self.plan.read(named.column)).collect(),
        );
        self.pipe(&mut relation, Op::Output { index, values, key }, span);
        let style = |named: &Named| {
            if kind == OutputKind::Query && named.style == ColumnStyle::Sparse {
                ColumnStyle::Plain
            } else {
                named.style
            }
        };
        let columns = columns.iter().map(|named| (named.name.clone(), style(named))).collect();
        self.plan.outputs.push(Output {
            name: name.to_owned(),
            is_unnamed: false,
            kind,
            columns,
            node: relation.node,
            drops_deletes: delivery.as_ref().is_some_and(|delivery| delivery.drops_deletes),
            sink: delivery.map(|delivery| delivery.connector),
        });
        index
    }
}
