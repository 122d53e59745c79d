//! One `SELECT`: its clauses are bound first, and then planned in the order they act.

use rulec_runtime::pipeline::ColumnStyle;

use super::Binder;
use super::block::{Block, Clause};
use super::group::Grouping;
use super::group_by::Variant;
use super::pending::Stage;
use super::query::Ordering;
use super::relation::{Named, Relation};
use super::window_spec::Shape;
use crate::diagnostic::{Diagnostic, Result};
use crate::dialect::Ungrouped;
use crate::parse::ast::{self, ExprKind as Ast, SelectItem};
use crate::plan::{Expr, SortKey};

/// A column of the result.
pub struct Item {
    pub name: String,
    pub value: Expr,
    pub style: ColumnStyle,
    pub is_from_star: bool,
}

impl Item {
    pub fn new(name: String, value: Expr, style: ColumnStyle) -> Self {
        Self { name, value, style, is_from_star: false }
    }
}

impl<'a> Binder<'a> {
    /// Binds a `SELECT`. `query` has the `ORDER BY` and `LIMIT` that follow it, if any do.
    pub(super) fn select(
        &mut self,
        select: &'a ast::Select,
        query: Option<&'a ast::Query>,
        variant: &Variant<'a>,
    ) -> Result<Relation> {
        let mut block = self.block(select, variant.window()?)?;
        block.clause = Clause::Where;
        let mut filter = select.filter.as_ref().map(|filter| self.condition(&mut block, filter));
        block.clause = Clause::GroupBy;
        let window = self.group_by(&mut block, select, variant)?;
        block.clause = Clause::Select;
        let mut items = self.items(&mut block, &select.items);
        block.clause = Clause::Result;
        let mut having = select.having.as_ref().map(|having| self.condition(&mut block, having));
        let mut order =
            self.order_by(&mut block, query.map_or(&[], |query| &query.order_by), &items)?;
        let mut distinct_on = Vec::new();
        for key in select.distinct.iter().flatten() {
            distinct_on.push(self.result_expr(&mut block, key, &items)?);
        }

        let trigger = window.as_ref().and_then(|spec| match &spec.shape {
            Shape::Sliding { trigger, .. } => Some(trigger),
            _ => None,
        });
        self.queue_hits(&mut block, [filter.as_ref(), trigger, having.as_ref()])?;
        self.check_order(&mut block, select.span)?;
        self.correlate(&mut block, filter.as_ref(), select.span)?;
        self.place_calls(&mut block.relation, &mut block.calls, Stage::Input, true)?;
        let filters_contents = self.dialect.windows.filter_contents
            && window
                .as_ref()
                .is_some_and(|spec| !matches!(spec.shape, Shape::Fixed(_) | Shape::Global(_)));
        let contents = filter.take_if(|_| filters_contents);
        let before = filter.into_iter().chain(window.as_ref().and_then(|spec| spec.filter.clone()));
        self.filter(&mut block.relation, Expr::all(before).at(select.span));
        self.place_calls(&mut block.relation, &mut block.calls, Stage::Filtered, true)?;
        if block.is_grouped() {
            if self.dialect.windows.ungrouped == Ungrouped::KeysInstead {
                self.select_keys(&block, variant, &mut items);
            }
            let others =
                order.iter_mut().map(|key| &mut key.value).chain(&mut distinct_on).collect();
            self.group(
                &mut block,
                Grouping {
                    window,
                    contents,
                    items: &mut items,
                    having: &mut having,
                    others,
                    span: select.span,
                },
            )?;
        }
        let reads_call = |having: &mut Expr| {
            block.calls.iter().any(|call| {
                having.columns().iter().any(|column| call.op.outputs().contains(column))
            })
        };
        let late_having = having.take_if(reads_call);
        self.filter(&mut block.relation, Expr::all(having));
        self.place_calls(&mut block.relation, &mut block.calls, Stage::Grouped, true)?;
        self.filter(&mut block.relation, Expr::all(late_having));
        self.place_overs(&mut block.relation, std::mem::take(&mut block.overs))?;
        self.place_unnests(&mut block.relation, std::mem::take(&mut block.unnests), select.span)?;

        let Block { mut relation, bounds, .. } = block;
        let selected: Vec<_> = items.iter().map(|item| item.value.clone()).collect();
        self.project(&mut relation, items);
        for value in order.iter_mut().map(|key| &mut key.value).chain(&mut distinct_on) {
            value.replace(&mut |part| {
                Some(
                    self.plan.read(
                        relation.columns[selected.iter().position(|item| item == part)?].column,
                    ),
                )
            });
        }
        let distinct = select.distinct.as_ref().map(|_| distinct_on);
        self.arrange(
            &mut relation,
            Ordering { distinct, order, query, is_per_window: bounds.is_some(), span: select.span },
        )?;
        Ok(relation)
    }

    /// Binds `FROM`, and notes the aliases.
    pub(super) fn block(
        &mut self,
        select: &'a ast::Select,
        window: Option<&'a ast::Call>,
    ) -> Result<Block<'a>> {
        let mut block = Block::new(self.sources(select, window)?, Clause::Where);
        block.bounds = block.relation.firing.map(|firing| [firing.start, firing.end]);
        for condition in select.filter.iter().chain(&select.having) {
            let conjuncts = if let Ast::And(all) = &condition.kind {
                all
            } else {
                std::slice::from_ref(condition)
            };
            let tests =
                conjuncts.iter().filter(|test| matches!(test.kind, Ast::Exists(_) | Ast::Any(..)));
            block.required.extend(tests.map(|test| test.span));
        }
        for item in &select.items {
            if let SelectItem::Expr { expr, alias: Some(name), .. } = item {
                block.add_alias(name, expr);
            }
        }
        Ok(block)
    }

    pub(super) fn order_by(
        &mut self,
        block: &mut Block<'a>,
        order: &'a [ast::OrderItem],
        items: &[Item],
    ) -> Result<Vec<SortKey>> {
        order
            .iter()
            .map(|item| {
                self.result_expr(block, &item.expr, items).map(|value| self.sort_key(value, item))
            })
            .collect()
    }

    /// An expression in which a number or a bare name can stand for a column of the result.
    fn result_expr(
        &mut self,
        block: &mut Block<'a>,
        expr: &'a ast::Expr,
        items: &[Item],
    ) -> Result<Expr> {
        let item = match &expr.kind {
            Ast::Number(number) => {
                let item = number
                    .parse::<usize>()
                    .ok()
                    .and_then(|position| items.get(position.wrapping_sub(1)));
                Some(item.ok_or_else(|| {
                    Diagnostic::error(
                        expr.span,
                        format!("the result has no column number {number}"),
                    )
                })?)
            }
            Ast::Name(name) => items
                .iter()
                .find(|item| item.style != ColumnStyle::Spread && self.refers_to(name, &item.name)),
            _ => None,
        };
        Ok(item.map_or_else(|| self.expr(block, expr), |item| item.value.clone()))
    }

    /// Computes the items, and makes them the relation's named columns.
    pub(super) fn project(&mut self, relation: &mut Relation, items: Vec<Item>) {
        let mut columns = Vec::new();
        for Item { name, value, style, is_from_star } in items {
            let (span, shape) = (value.span, value.shape.as_deref().cloned());
            columns.push(Named {
                shape,
                style,
                is_from_star,
                span,
                ..Named::new(&name, self.compute(relation, &name, value))
            });
        }
        relation.columns = columns.into();
    }
}
