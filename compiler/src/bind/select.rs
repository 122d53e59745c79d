//! One `SELECT`: its clauses are bound first, and then planned in the order they act.

use rulec_runtime::pipeline::ColumnStyle;

use super::Binder;
use super::analytic::Stage;
use super::block::{Alias, Block, Clause};
use super::group::Grouping;
use super::query::Ordering;
use super::relation::{Named, Relation};
use super::window::{self, Grid, Spec};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::dialect::{Unaliased, Ungrouped};
use crate::functions::Coercion;
use crate::parse::ast::{self, ExprKind as Ast, SelectItem};
use crate::plan::{Expr, SortKey};
use crate::types::{Shape, Type};

/// A column of the result.
pub struct Item {
    pub name: String,
    pub value: Expr,
    pub shape: Option<Shape>,
    pub style: ColumnStyle,
    pub is_from_star: bool,
}

impl Item {
    pub fn new(name: String, value: Expr, style: ColumnStyle) -> Self {
        Self { name, value, shape: None, style, is_from_star: false }
    }
}

fn as_call<'e>(expr: &'e ast::Expr, name: &str) -> Option<&'e ast::Call> {
    match &expr.kind {
        Ast::Call(call) if call.name.text.eq_ignore_ascii_case(name) => Some(call),
        _ => None,
    }
}

fn as_window(expr: &ast::Expr) -> Option<&ast::Call> {
    match &expr.kind {
        Ast::Call(call) if window::is_window(call) => Some(call),
        _ => None,
    }
}

impl<'a> Binder<'a> {
    /// Binds a `SELECT`. `query` has the `ORDER BY` and `LIMIT` that follow it, if any do.
    pub(super) fn select(
        &mut self,
        select: &'a ast::Select,
        query: Option<&'a ast::Query>,
    ) -> Result<Relation> {
        let mut windows = select.group_by.iter().filter_map(as_window);
        let window_call = windows.next();
        if let Some(second) = windows.next() {
            return Err(Diagnostic::error(second.span, "`GROUP BY` can have only one window"));
        }
        let mut block = self.block(select, window_call)?;
        block.clause = Clause::Where;
        let mut filter = select.filter.as_ref().map(|filter| self.condition(&mut block, filter));
        block.clause = Clause::GroupBy;
        let window = self.group_by(&mut block, select, window_call)?;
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

        self.place_calls(&mut block.relation, &mut block.calls, Stage::Input, true)?;
        let filters_contents = self.dialect.windows.filter_contents
            && window.as_ref().is_some_and(|spec| !matches!(spec.shape, window::Shape::Fixed(_)));
        let contents = filter.take_if(|_| filters_contents);
        let before = filter.into_iter().chain(window.as_ref().and_then(|spec| spec.filter.clone()));
        self.filter(&mut block.relation, Expr::all(before).at(select.span));
        self.place_calls(&mut block.relation, &mut block.calls, Stage::Filtered, true)?;
        if block.bounds.is_some() || !block.keys.is_empty() || !block.aggregates.is_empty() {
            if self.dialect.windows.ungrouped == Ungrouped::KeysInstead {
                self.select_keys(&block, select, &mut items);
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
        for item in &select.items {
            if let SelectItem::Expr { expr, alias: Some(name), .. } = item {
                block.aliases.push(Alias {
                    name,
                    written: expr,
                    value: None,
                    is_being_bound: false,
                });
            }
        }
        Ok(block)
    }

    /// Binds the keys into the block, and gives the window unless `FROM` has applied it.
    fn group_by(
        &mut self,
        block: &mut Block<'a>,
        select: &'a ast::Select,
        window: Option<&'a ast::Call>,
    ) -> Result<Option<Spec>> {
        let mut spec = None;
        for written in select.group_by.iter().filter(|written| as_window(written).is_none()) {
            let item = |position: usize| match select.items.get(position.wrapping_sub(1)) {
                Some(SelectItem::Expr { expr, .. }) => Ok(expr),
                _ => Err(Diagnostic::error(
                    written.span,
                    format!("the select list has no expression number {position}"),
                )),
            };
            match &written.kind {
                _ if as_call(written, "system.timestamp").is_some() => {
                    spec = Some(Spec::new(window::Shape::Snapshot, written.span))
                }
                Ast::Number(number) => {
                    let key = self.expr(block, item(number.parse().unwrap_or(0))?);
                    block.keys.push(key);
                }
                _ => {
                    let key = self.expr(block, written);
                    block.keys.push(key);
                }
            }
        }
        let aggregates = select
            .items
            .iter()
            .any(|item| matches!(item, SelectItem::Expr { expr, .. } if self.has_aggregate(expr)));
        let spec = match (window, self.dialect.windows.implicit_seconds) {
            _ if block.bounds.is_some() => return Ok(None),
            (Some(call), _) => Some(self.window_spec(block, call)?),
            (None, Some(seconds)) if aggregates => {
                let size = seconds * 1_000_000;
                Some(Spec::new(
                    window::Shape::Fixed(Grid::new(size, size, 0, select.span)?),
                    select.span,
                ))
            }
            _ => spec,
        };
        if let Some(spec) = &spec {
            block.bounds = Some(
                ["window_start", "window_end"].map(|name| self.plan.add_column(name, Type::Int8)),
            );
            self.warn_of_partial_windows(select, spec);
        }
        Ok(spec)
    }

    /// People write a sliding window with `HAVING min(x) > n` for "above n for this long", which it does not mean.
    fn warn_of_partial_windows(&mut self, select: &ast::Select, spec: &Spec) {
        let (length, Some(having)) = (
            match spec.shape {
                window::Shape::Sliding { back, ahead, .. } => back + ahead,
                window::Shape::EnterAndLeave(size) => size,
                window::Shape::Fixed(Grid { size, skips_earlier: true, .. }) => size,
                _ => return,
            },
            &select.having,
        ) else {
            return;
        };
        let mut condition = "...".to_owned();
        having.has(&mut |part| {
            let Ast::Compare(_, tested, limit) = &part.kind else { return false };
            let aliased = select.items.iter().find_map(|item| match (item, &tested.kind) {
                (SelectItem::Expr { expr, alias: Some(alias), .. }, Ast::Name(name))
                    if self.refers_to(name, &alias.text) =>
                {
                    Some(expr)
                }
                _ => None,
            });
            let call = ["min", "max"]
                .into_iter()
                .find_map(|name| as_call(aliased.unwrap_or(tested), name));
            let Some([argument]) = call.map(|call| &call.arguments[..]) else { return false };
            condition = format!(
                "{} {}",
                self.excerpt(argument.span),
                self.excerpt(Span { start: tested.span.end, end: limit.span.end })
            );
            true
        });
        let keys: Vec<_> = select
            .group_by
            .iter()
            .filter(|key| as_window(key).is_none())
            .map(|key| self.excerpt(key.span))
            .collect();
        let (columns, partition) = if keys.is_empty() {
            ("*".to_owned(), String::new())
        } else {
            (keys.join(", "), format!(" PARTITION BY {}", keys.join(", ")))
        };
        let from = match &select.from {
            Some(ast::From::Factor(factor)) => self.excerpt(factor.span),
            _ => "...".to_owned(),
        };
        let length = if length % 1_000_000 == 0 {
            format!("{} seconds", length / 1_000_000)
        } else {
            format!("{} milliseconds", length / 1000)
        };
        let warning = Diagnostic::warning(
            having.span,
            "this also passes on a window that is only partly filled",
        )
        .label("one event can be enough");
        self.report(warning.help(format!(
            "if the condition must hold for all of {length}, write\nCREATE ALERT sustained AS SELECT {columns} FROM {from}{partition}\n  RAISE WHEN {condition} FOR INTERVAL '{length}';"
        )));
    }

    /// Adds the keys that the select list lacks.
    fn select_keys(&self, block: &Block<'a>, select: &ast::Select, items: &mut Vec<Item>) {
        for (key, written) in block
            .keys
            .iter()
            .zip(select.group_by.iter().filter(|written| as_window(written).is_none()))
        {
            if !items.iter().any(|item| item.value == *key) {
                items.push(Item::new(
                    self.text_name(block, written),
                    key.clone(),
                    ColumnStyle::Plain,
                ));
            }
        }
    }

    pub(super) fn items(&mut self, block: &mut Block<'a>, written: &'a [SelectItem]) -> Vec<Item> {
        let (mut items, mut unnamed) = (Vec::new(), 0);
        for item in written {
            let bound = match item {
                SelectItem::Star { of, except, replace, span } => {
                    self.star(block, of.as_ref(), except, replace, *span)
                }
                SelectItem::Expr { expr, alias, invisible } => self
                    .item(block, expr, alias.as_ref(), &mut unnamed)
                    .map(|bound| if *invisible { Vec::new() } else { bound }),
            };
            items.extend(bound.map_err(|error| self.report(error)).unwrap_or_default());
        }
        items
    }

    fn item(
        &mut self,
        block: &mut Block<'a>,
        expr: &'a ast::Expr,
        alias: Option<&ast::Name>,
        unnamed: &mut usize,
    ) -> Result<Vec<Item>> {
        if let Some(call) = as_call(expr, "changed_cols") {
            return Ok(self
                .changed_columns(block, call)?
                .into_iter()
                .map(|(name, value, style)| Item::new(name, value, style))
                .collect());
        }
        let name = alias
            .map_or_else(|| self.default_name(block, expr, unnamed), |alias| self.spelling(alias));
        if let Some(call) = as_call(expr, "unnest") {
            return self.unnest_item(block, call, name);
        }
        let index = block.aliases.iter().position(|alias| std::ptr::eq(alias.written, expr));
        let (value, shape) = match (index, &expr.kind) {
            (Some(index), _) if block.aliases[index].value.is_some() => {
                (self.alias(block, index), None)
            }
            (
                _,
                Ast::Name(_) | Ast::Field(..) | Ast::Index(..) | Ast::Array(_) | Ast::Cast { .. },
            ) => {
                index.inspect(|&index| block.aliases[index].is_being_bound = true);
                let (value, shape) = self
                    .shaped(block, expr)
                    .unwrap_or_else(|error| (self.recover(Err(error)), None));
                index.inspect(|&index| {
                    (block.aliases[index].is_being_bound, block.aliases[index].value) =
                        (false, Some(value.clone()))
                });
                (value, shape)
            }
            (Some(index), _) => (self.alias(block, index), None),
            (None, _) => (self.expr(block, expr), None),
        };
        let style = if as_call(expr, "changed_col").is_some() {
            ColumnStyle::Sparse
        } else {
            ColumnStyle::Plain
        };
        Ok(vec![Item { shape, ..Item::new(name, value, style) }])
    }

    /// `unnest` in the select list: a row for each element, in which an object's members become columns.
    fn unnest_item(
        &mut self,
        block: &mut Block<'a>,
        call: &'a ast::Call,
        name: String,
    ) -> Result<Vec<Item>> {
        if block.bounds.is_some() || !block.keys.is_empty() {
            return Err(Diagnostic::unsupported(
                call.span,
                "`unnest` in a select list with `GROUP BY`",
            ));
        }
        let (_, (element, shape)) = self.unnest(block, call, false, false)?;
        if shape.is_some() {
            return Ok(vec![Item { shape, ..Item::new(name, element, ColumnStyle::Plain) }]);
        }
        let row = self.function("json_as_row", vec![element, Expr::text(&name)], call.span)?;
        Ok(vec![Item::new(name, row, ColumnStyle::Spread)])
    }

    fn star(
        &mut self,
        block: &mut Block<'a>,
        of: Option<&'a ast::Expr>,
        except: &[ast::Name],
        replace: &'a [(ast::Expr, ast::Name)],
        span: Span,
    ) -> Result<Vec<Item>> {
        let qualifier = of.and_then(|of| self.qualifier(block, of));
        let mut items = Vec::new();
        match of
            .filter(|_| qualifier.is_none())
            .map(|record| self.shaped(block, record))
            .transpose()?
        {
            Some((record, Some(Shape::Struct(fields)))) => {
                for (name, _) in &fields {
                    let (value, shape) = self.field(
                        (record.clone(), Some(Shape::Struct(fields.clone()))),
                        &ast::Name { text: name.clone(), quote: ast::Quote::None, span },
                    )?;
                    items
                        .push(Item { shape, ..Item::new(name.clone(), value, ColumnStyle::Plain) });
                }
            }
            Some((record, _)) if record.ty == Type::Json => {
                items.push(Item::new("*".to_owned(), record, ColumnStyle::Spread))
            }
            Some((record, _)) => {
                return Err(Diagnostic::error(
                    span,
                    format!("a value of type {} has no fields", record.ty),
                ));
            }
            None => {
                for named in
                    block.relation.columns.iter().filter(|named| self.is_within(named, qualifier))
                {
                    items.push(Item {
                        shape: named.shape.clone(),
                        ..Item::new(named.name.clone(), self.plan.read(named.column), named.style)
                    });
                }
            }
        }
        if items.is_empty() {
            return Err(Diagnostic::error(span, "`*` needs a `FROM`"));
        }
        for name in except {
            if !items
                .iter()
                .any(|item| item.style == ColumnStyle::Spread || self.refers_to(name, &item.name))
            {
                return Err(Diagnostic::error(
                    name.span,
                    format!("there is no column `{}`", name.text),
                )
                .suggest(&name.text, items.iter().map(|item| item.name.as_str())));
            }
            items.retain(|item| !self.refers_to(name, &item.name));
        }
        for item in &mut items {
            item.is_from_star = true;
            if item.style == ColumnStyle::Spread && !except.is_empty() {
                let arguments = [item.value.clone()]
                    .into_iter()
                    .chain(except.iter().map(|name| Expr::text(&name.text)));
                item.value = self.function("json_without", arguments.collect(), span)?;
            }
        }
        for (value, name) in replace {
            let replacement =
                Item::new(self.spelling(name), self.expr(block, value), ColumnStyle::Plain);
            match items.iter_mut().find(|item| self.refers_to(name, &item.name)) {
                Some(item) => *item = replacement,
                None => items.push(replacement),
            }
        }
        Ok(items)
    }

    /// The current row as one object.
    pub(super) fn whole_row(&self, block: &Block<'a>, span: Span) -> Result<Expr> {
        let (open, named): (Vec<_>, Vec<_>) = block
            .relation
            .columns
            .iter()
            .filter(|named| !named.needs_qualifier)
            .partition(|named| named.is_open());
        let mut objects: Vec<_> = open.iter().map(|row| self.plan.read(row.column)).collect();
        if !named.is_empty() {
            let members = named
                .iter()
                .flat_map(|named| [Expr::text(&named.name), self.plan.read(named.column)]);
            objects.insert(0, self.function("json_object", members.collect(), span)?);
        }
        if objects.len() == 1 {
            self.convert(objects.remove(0), Type::Json, Coercion::Implicit)
        } else {
            self.function("json_merge", objects, span)
        }
    }

    fn default_name(&self, block: &Block<'a>, expr: &ast::Expr, unnamed: &mut usize) -> String {
        let is_column = match &expr.kind {
            Ast::Field(base, _) => self.qualifier(block, base).is_some(),
            kind => matches!(kind, Ast::Name(_) | Ast::Call(_)),
        };
        match (self.dialect.names.unaliased, self.last_name(expr)) {
            (Unaliased::Text, _) => self.text_name(block, expr),
            (Unaliased::Numbered, Some(name)) if is_column => name,
            (Unaliased::Numbered, _) => {
                format!("kuiper_field_{}", std::mem::replace(unnamed, *unnamed + 1))
            }
            (Unaliased::LastName, name) => name.unwrap_or_else(|| "?column?".to_owned()),
        }
    }

    /// The column or function that an expression is named after.
    pub(super) fn last_name(&self, expr: &ast::Expr) -> Option<String> {
        match &expr.kind {
            Ast::Name(name) | Ast::Field(_, name) => Some(self.spelling(name)),
            Ast::Call(call) => call.name.text.rsplit('.').next().map(str::to_lowercase),
            Ast::Cast { style: ast::CastStyle::Function, .. } => Some("cast".to_owned()),
            Ast::Cast { value, .. } | Ast::Index(value, _) => self.last_name(value),
            Ast::Case { .. } => Some("case".to_owned()),
            _ => None,
        }
    }

    fn text_name(&self, block: &Block<'a>, expr: &ast::Expr) -> String {
        let is_enclosed = self.source[expr.span.start..].starts_with('(');
        match &expr.kind {
            Ast::Name(name) => name.text.clone(),
            Ast::Field(base, name) if self.qualifier(block, base).is_some() => name.text.clone(),
            Ast::Field(base, name) => format!("{}.{}", self.text_name(block, base), name.text),
            Ast::Operator(symbol, operands) if operands.len() == 2 && !is_enclosed => {
                format!(
                    "{} {symbol} {}",
                    self.text_name(block, &operands[0]),
                    self.text_name(block, &operands[1])
                )
            }
            _ => self.source[expr.span.start..expr.span.end]
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" "),
        }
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
        for Item { name, value, shape, style, is_from_star } in items {
            let span = value.span;
            columns.push(Named {
                shape,
                style,
                is_from_star,
                span,
                ..Named::new(&name, self.compute(relation, &name, value))
            });
        }
        relation.columns = columns;
    }
}
