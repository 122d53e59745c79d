//! Binding `GROUP BY`: its keys and its window, and the several groupings that it can stand for.

use rulec_runtime::pipeline::ColumnStyle;

use super::Binder;
use super::block::Block;
use super::relation::Relation;
use super::select::Item;
use super::window_spec::{Grid, Shape, Spec, is_window};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::parse::ast::{self, ExprKind as Ast, SelectItem};
use crate::plan::{Expr, Literal};
use crate::types::Type;

/// The most groupings that one `GROUP BY` can stand for.
const MAX_VARIANTS: usize = 64;

/// One of the groupings that `GROUPING SETS`, `ROLLUP`, `CUBE` or `Windows` lists.
/// The `SELECT` is bound once for each.
#[derive(Clone, Default)]
pub struct Variant<'a> {
    /// The keys and the window.
    pub items: Vec<&'a ast::Expr>,
    /// The keys of all the groupings, if there are several.
    pub all_keys: Option<Vec<&'a ast::Expr>>,
    pub window_id: Option<&'a ast::Expr>,
}

pub fn as_call<'e>(expr: &'e ast::Expr, name: &str) -> Option<&'e ast::Call> {
    match &expr.kind {
        Ast::Call(call) if call.name.text.eq_ignore_ascii_case(name) => Some(call),
        _ => None,
    }
}

fn as_window(expr: &ast::Expr) -> Option<&ast::Call> {
    match &expr.kind {
        Ast::Call(call) if is_window(call) => Some(call),
        _ => None,
    }
}

pub fn has_variants(select: &ast::Select) -> bool {
    select.group_by.iter().any(|item| {
        let lists = ["grouping sets", "rollup", "cube", "windows"];
        matches!(item.kind, Ast::Row(_)) || lists.iter().any(|list| as_call(item, list).is_some())
    })
}

impl<'a> Variant<'a> {
    pub fn only(select: &'a ast::Select) -> Self {
        Self::of(select.group_by.iter())
    }

    fn of(items: impl Iterator<Item = &'a ast::Expr>) -> Self {
        Self { items: items.collect(), ..Self::default() }
    }

    pub fn keys(&self) -> impl Iterator<Item = &'a ast::Expr> {
        self.items.iter().copied().filter(|item| as_window(item).is_none())
    }

    pub fn window(&self) -> Result<Option<&'a ast::Call>> {
        let mut windows = self.items.iter().filter_map(|item| as_window(item));
        match (windows.next(), windows.next()) {
            (_, Some(second)) => {
                Err(Diagnostic::error(second.span, "`GROUP BY` can have only one window"))
            }
            (window, None) => Ok(window),
        }
    }

    /// The groupings that one item stands for.
    fn listed(item: &'a ast::Expr) -> Result<Vec<Self>> {
        let members = |part: &'a ast::Expr| {
            if let Ast::Row(members) = &part.kind {
                members.iter()
            } else {
                std::slice::from_ref(part).iter()
            }
        };
        let Ast::Call(call) = &item.kind else { return Ok(vec![Self::of(members(item))]) };
        match (call.name.text.to_lowercase().as_str(), &call.arguments[..]) {
            ("grouping sets" | "windows", parts @ [_, ..]) => {
                Ok(parts.iter().map(Self::listed).collect::<Result<Vec<_>>>()?.concat())
            }
            ("window", [id, window]) => {
                Ok(vec![Self { window_id: Some(id), ..Self::of(members(window)) }])
            }
            ("rollup", parts) if parts.len() < MAX_VARIANTS => Ok((0..=parts.len())
                .rev()
                .map(|end| Self::of(parts[..end].iter().flat_map(members)))
                .collect()),
            ("rollup" | "cube", parts) => Self::combined(
                parts.iter().map(|part| Ok(vec![Self::of(members(part)), Self::default()])),
                item.span,
            ),
            _ => Ok(vec![Self::of(members(item))]),
        }
    }

    /// Every way to take one grouping of each list.
    fn combined(
        mut lists: impl Iterator<Item = Result<Vec<Self>>>,
        span: Span,
    ) -> Result<Vec<Self>> {
        lists.try_fold(vec![Self::default()], |known, list| {
            let list = list?;
            if known.len() * list.len() > MAX_VARIANTS {
                return Err(Diagnostic::error(
                    span,
                    format!("this lists more than {MAX_VARIANTS} groupings"),
                ));
            }
            let pairs =
                known.iter().flat_map(|first| list.iter().map(move |second| (first, second)));
            let joined = pairs.map(|(first, second)| Self {
                window_id: first.window_id.or(second.window_id),
                ..Self::of(first.items.iter().chain(&second.items).copied())
            });
            Ok(joined.collect())
        })
    }
}

impl<'a> Binder<'a> {
    /// The rows of every grouping.
    pub(super) fn select_variants(&mut self, select: &'a ast::Select) -> Result<Relation> {
        let variants = Variant::combined(select.group_by.iter().map(Variant::listed), select.span)?;
        if select.distinct.is_some() {
            return Err(Diagnostic::unsupported(select.span, "`DISTINCT` over several groupings"));
        }
        let all_keys = Some(variants.iter().flat_map(Variant::keys).collect::<Vec<_>>());
        let mut operands = Vec::new();
        for variant in variants {
            self.check_size(select.span)?;
            operands.push(self.select(
                select,
                None,
                &Variant { all_keys: all_keys.clone(), ..variant },
            )?);
        }
        Ok(self.union_by_position(operands, "GROUP BY", select.span)?.0)
    }

    /// `grouping(keys)`: a bit for each key, which is set if this grouping lacks it.
    pub(super) fn grouping(&self, block: &Block<'a>, keys: &[Expr], span: Span) -> Result<Expr> {
        let bits = keys.iter().try_fold(0_i32, |bits, key| {
            let is_absent = !block.keys.contains(key);
            let is_key = !is_absent || block.absent_keys.as_ref()?.contains(key);
            Some(bits.checked_mul(2).filter(|_| is_key)? + i32::from(is_absent))
        });
        let bits =
            bits.ok_or_else(|| Diagnostic::error(span, "`grouping` takes keys of `GROUP BY`"))?;
        Ok(Expr::literal(Literal::Int(bits.into()), Type::Int4))
    }

    /// Binds the keys into the block, and gives the window unless `FROM` has applied it.
    pub(super) fn group_by(
        &mut self,
        block: &mut Block<'a>,
        select: &'a ast::Select,
        variant: &Variant<'a>,
    ) -> Result<Option<Spec>> {
        let (mut spec, window) = (None, variant.window()?);
        let is_snapshot = |written: &&ast::Expr| as_call(written, "system.timestamp").is_some();
        for written in variant.keys() {
            if is_snapshot(&written) {
                spec = Some(Spec::new(Shape::Snapshot, written.span));
            } else {
                let key = self.group_key(block, select, written)?;
                block.keys.push(key);
            }
        }
        if let Some(all) = &variant.all_keys {
            let all = all.iter().copied().filter(|written| !is_snapshot(written));
            let all = all.map(|written| self.group_key(block, select, written));
            block.absent_keys = Some(all.collect::<Result<_>>()?);
        }
        block.window_id = variant.window_id;
        let aggregates = select
            .items
            .iter()
            .any(|item| matches!(item, SelectItem::Expr { expr, .. } if self.has_aggregate(expr)));
        let spec = match (window, self.dialect.windows.implicit_seconds) {
            _ if block.bounds.is_some() => return Ok(None),
            (Some(call), _) => Some(self.window_spec(block, call)?),
            (None, Some(seconds)) if aggregates => {
                let size = seconds * 1_000_000;
                Some(Spec::new(Shape::Fixed(Grid::new(size, size, 0, select.span)?), select.span))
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

    /// A key, for which a number stands for an item of the select list.
    fn group_key(
        &mut self,
        block: &mut Block<'a>,
        select: &'a ast::Select,
        written: &'a ast::Expr,
    ) -> Result<Expr> {
        let Ast::Number(number) = &written.kind else { return Ok(self.expr(block, written)) };
        match number
            .parse::<usize>()
            .ok()
            .and_then(|number| select.items.get(number.checked_sub(1)?))
        {
            Some(SelectItem::Expr { expr, .. }) => Ok(self.expr(block, expr)),
            _ => Err(Diagnostic::error(
                written.span,
                format!("the select list has no expression number {number}"),
            )),
        }
    }

    /// People write a sliding window with `HAVING min(x) > n` for "above n for this long", which it does not mean.
    fn warn_of_partial_windows(&mut self, select: &ast::Select, spec: &Spec) {
        let (length, Some(having)) = (
            match spec.shape {
                Shape::Sliding { back, ahead, .. } => back + ahead,
                Shape::EnterAndLeave(size) => size,
                Shape::Fixed(Grid { size, skips_earlier: true, .. }) => size,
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
    pub(super) fn select_keys(
        &self,
        block: &Block<'a>,
        variant: &Variant<'a>,
        items: &mut Vec<Item>,
    ) {
        for (key, written) in block.keys.iter().zip(variant.keys()) {
            if !items.iter().any(|item| item.value == *key) {
                items.push(Item::new(
                    self.text_name(block, written),
                    key.clone(),
                    ColumnStyle::Plain,
                ));
            }
        }
    }
}
