//! Functions of earlier rows that answer at once: `lag`, `had_changed`, `acc_sum`, `ISFIRST` and the like.
//!
//! Each is lowered to an expression over a few primitive calls, and so are the dialects' differences.

use rulec_runtime::pipeline::ColumnStyle;
use rulec_runtime::value::Micros;

use super::aggregate::{self, Folds};
use super::block::{Block, Clause};
use super::call::check_arity;
use super::pending::{PendingCall, PendingOp, Stage};
use super::{Binder, settings};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::functions::Coercion;
use crate::parse::ast::{self, Comparison, ExprKind as Ast};
use crate::plan::*;
use crate::types::Type;

pub const NAMES: &[&str] = &[
    "lag",
    "latest",
    "had_changed",
    "changed_col",
    "changed_cols",
    "acc_sum",
    "acc_count",
    "acc_min",
    "acc_max",
    "acc_avg",
    "isfirst",
    "cooldown",
];

/// What the primitive calls for one function share.
#[derive(Clone)]
pub struct Site {
    pub stage: Stage,
    pub partition: Vec<Expr>,
    /// Whether a row meets `WHEN`. It is never null.
    pub accepts: Expr,
    pub guard: Option<Expr>,
    pub expires: Option<(Timing, Micros)>,
    pub span: Span,
}

pub fn is_analytic(name: &str, call: &ast::Call) -> bool {
    let is_trailing = call.over.as_ref().is_some_and(|over| over.limit_duration.is_some());
    NAMES.contains(&name) || is_trailing && aggregate::NAMES.contains(&name)
}

pub fn is_star(expr: &ast::Expr) -> bool {
    expr.kind == Ast::Star || constant_text(expr) == Some("*")
}

/// A string, or a name in double quotes where only a string can stand.
pub fn constant_text(expr: &ast::Expr) -> Option<&str> {
    match &expr.kind {
        Ast::String(text) | Ast::Name(ast::Name { text, quote: ast::Quote::Double, .. }) => {
            Some(text)
        }
        _ => None,
    }
}

pub fn flag(expr: &ast::Expr) -> Result<bool> {
    match expr.kind {
        Ast::Bool(flag) => Ok(flag),
        _ => Err(Diagnostic::error(expr.span, "expected `true` or `false`")
            .label("this says whether to ignore nulls")),
    }
}

impl Site {
    /// Whether a row's value is stored.
    pub fn stores(&self, value: &Expr, ignores_nulls: bool) -> Expr {
        Expr::all(
            [self.accepts.clone()]
                .into_iter()
                .chain(ignores_nulls.then(|| value.clone().presence_test())),
        )
    }
}

impl<'a> Binder<'a> {
    pub(super) fn analytic(
        &mut self,
        block: &mut Block<'a>,
        name: &str,
        call: &'a ast::Call,
    ) -> Result<Expr> {
        let site = self.site(block, call)?;
        let arguments = &call.arguments;
        let value = match name {
            "lag" => self.lag(block, &site, call)?,
            "latest" => self.latest(block, &site, call, true)?,
            "last" => self.latest(block, &site, call, false)?,
            "had_changed" => {
                check_arity(call, 2..=usize::MAX)?;
                let ignores_nulls = flag(&arguments[0])?;
                let mut changes = Vec::new();
                for (_, value, style) in self.watched(block, &arguments[1..]) {
                    changes.push(self.changed(block, &site, value, style, ignores_nulls).0);
                }
                Expr::any(changes)
            }
            "changed_col" => {
                check_arity(call, 2..=2)?;
                let value = self.expr(block, &arguments[1]);
                self.changed(block, &site, value, ColumnStyle::Plain, flag(&arguments[0])?).1
            }
            "changed_cols" => {
                return Err(Diagnostic::error(
                    call.span,
                    "`changed_cols` gives several columns, so it must be a whole select item",
                ));
            }
            "isfirst" => self.is_first(block, &site, call)?,
            "cooldown" => {
                check_arity(call, 1..=1)?;
                let duration = self.positive_duration(&arguments[0], "a cooldown")?;
                let timing = self.event_time(&block.relation, call.span)?.timing;
                let cooldown = AnalyticCall::Cooldown { time: timing.time, duration };
                let site = Site {
                    guard: Some(site.accepts.clone()),
                    expires: Some((timing, duration)),
                    ..site.clone()
                };
                self.primitive(block, &site, "cooldown", cooldown, Type::Bool).or_false()
            }
            _ if name.starts_with("acc_") => self.accumulate(block, &site, &name[4..], call)?,
            _ => self.trailing(block, &site, name, call)?,
        };
        if !self.dialect.analytics.repeat_when_skipped || site.accepts == Expr::bool(true) {
            return Ok(value);
        }
        Ok(self.running(block, &site, Fold::Last, value, site.accepts.clone()))
    }

    pub(super) fn site(&mut self, block: &mut Block<'a>, call: &'a ast::Call) -> Result<Site> {
        if matches!(block.clause, Clause::On | Clause::Scalar(_)) {
            return Err(Diagnostic::error(
                call.span,
                format!("`{}` cannot be used in {}", call.name.text, block.clause.describe()),
            ));
        }
        self.require_append_only(&block.relation, &format!("`{}`", call.name.text), call.span)
            .map_err(|error| {
                error.help("on a table, use a window function with `OVER (ORDER BY ...)`")
            })?;
        block.where_has_calls |= block.clause == Clause::Where;
        let runs_late =
            self.dialect.analytics.run_late || call.name.text.eq_ignore_ascii_case("changed_cols");
        let stage = match block.is_past_grouping() {
            true if call.arguments.iter().any(|argument| self.has_aggregate(argument))
                || runs_late && block.bounds.is_some() =>
            {
                Stage::Grouped
            }
            _ if runs_late
                && block.clause != Clause::Where
                && !(self.dialect.analytics.run_late && block.where_has_calls) =>
            {
                Stage::Filtered
            }
            _ => Stage::Input,
        };
        let mut site = Site {
            stage,
            partition: Vec::new(),
            accepts: Expr::bool(true),
            guard: None,
            expires: None,
            span: call.span,
        };
        if stage == Stage::Grouped && self.dialect.analytics.run_late {
            site.partition.clone_from(&block.keys);
        }
        let Some(over) = &call.over else { return Ok(site) };
        if !aggregate::is_top(&call.name.text.to_lowercase())
            && (!over.order_by.is_empty() || over.frame.is_some() || over.session_gap.is_some())
        {
            return Err(Diagnostic::error(
                over.span,
                format!(
                    "`{}` takes rows in the order they come, so it has no `ORDER BY` or frame",
                    call.name.text
                ),
            )
            .help("to take them in order of time, declare a lateness"));
        }
        site.partition.extend(self.exprs(block, &over.partition_by));
        site.accepts =
            over.when.as_ref().map_or(site.accepts, |when| self.condition(block, when).or_false());
        if let Some(limit) = &over.limit_duration {
            let duration = self.positive_duration(limit, "a duration")?;
            site.expires = Some((self.event_time(&block.relation, limit.span)?.timing, duration));
            if !matches!(call.name.text.to_lowercase().as_str(), "lag" | "latest")
                && NAMES.contains(&call.name.text.to_lowercase().as_str())
            {
                return Err(Diagnostic::unsupported(
                    limit.span,
                    format!("`LIMIT DURATION` on `{}`", call.name.text),
                ));
            }
        }
        Ok(site)
    }

    /// Queues a primitive call, and gives the column that will hold its result.
    pub(super) fn primitive(
        &mut self,
        block: &mut Block<'a>,
        site: &Site,
        name: &str,
        call: AnalyticCall,
        ty: Type,
    ) -> Expr {
        let Site { stage, partition, guard, expires, span, .. } = site.clone();
        let shares_state = |other: &Analytic| {
            other.partition == partition && other.guard == guard && other.expires == expires
        };
        let mut queued =
            block.calls.iter().filter(|pending| pending.stage == stage).filter_map(|pending| {
                match &pending.op {
                    PendingOp::Analytic(other) if shares_state(other) => {
                        other.calls.iter().find(|(_, other)| *other == call)
                    }
                    _ => None,
                }
            });
        if let Some((column, _)) = queued.next() {
            return self.plan.read(*column);
        }
        let column = self.plan.add_column(name, ty);
        match block.calls.iter_mut().rfind(|pending| pending.stage == stage) {
            Some(PendingCall { op: PendingOp::Analytic(last), .. }) if shares_state(last) => {
                last.calls.push((column, call))
            }
            _ => block.calls.push(PendingCall {
                stage,
                op: PendingOp::Analytic(Analytic {
                    partition,
                    guard,
                    calls: vec![(column, call)],
                    expires,
                }),
                span,
            }),
        }
        self.plan.read(column)
    }

    pub(super) fn previous(
        &mut self,
        block: &mut Block<'a>,
        site: &Site,
        value: Expr,
        depth: usize,
        store: Expr,
    ) -> Expr {
        let (ty, shape) = (value.ty, value.shape.as_deref().cloned());
        self.primitive(block, site, "lag", AnalyticCall::Lag { value, depth, store }, ty)
            .shaped(shape)
    }

    pub(super) fn running(
        &mut self,
        block: &mut Block<'a>,
        site: &Site,
        fold: Fold,
        value: Expr,
        filter: Expr,
    ) -> Expr {
        let (name, ty) =
            if fold == Fold::Count { ("count", Type::Int8) } else { ("kept", value.ty) };
        let shape = value.shape.as_deref().cloned();
        let aggregate = Box::new(Aggregate::new(fold, vec![value]).only_if(filter));
        self.primitive(
            block,
            site,
            name,
            AnalyticCall::Running { aggregate, restart: Expr::bool(false) },
            ty,
        )
        .shaped(shape)
    }

    pub(super) fn is_first_row(&mut self, block: &mut Block<'a>, site: &Site) -> Expr {
        let count = self.running(block, site, Fold::Count, Expr::bool(true), site.accepts.clone());
        Expr::all([site.accepts.clone(), count.compare(Comparison::Equal, Expr::bigint(1))])
    }

    fn accumulate(
        &mut self,
        block: &mut Block<'a>,
        site: &Site,
        function: &str,
        call: &'a ast::Call,
    ) -> Result<Expr> {
        check_arity(call, 1..=3)?;
        let first = &call.arguments[0];
        let value = if is_star(first) && function == "count" {
            Expr::bool(true)
        } else {
            self.expr(block, first)
        };
        let is_float =
            self.dialect.values.decimals_are_floats && value.ty.is_number() && function != "count";
        let value =
            if is_float { self.convert(value, Type::Float8, Coercion::Implicit)? } else { value };
        let [start, reset] = [1, 2].map(|index| {
            Some(Expr::all([
                site.accepts.clone(),
                self.condition(block, call.arguments.get(index)?).or_false(),
            ]))
        });
        let (counts, restart) = match (start, reset) {
            (None, _) => (Expr::bool(true), Expr::bool(false)),
            (Some(start), None) => {
                (self.running(block, site, Fold::Last, Expr::bool(true), start), Expr::bool(false))
            }
            (Some(start), Some(reset)) => {
                let reset_counts = self.dialect.analytics.reset_counts.ok_or_else(|| {
                    Diagnostic::error(call.span, "systems differ on whether the row that resets a total is counted in it")
                        .help("choose `--dialect ekuiper`, which counts it, or `--dialect streamsql`, which does not")
                })?;
                let (goes_on, switches) =
                    (reset.clone().negated(), Expr::any([start.clone(), reset.clone()]));
                if reset_counts {
                    let was_running = self.previous(block, site, goes_on, 1, switches).or_false();
                    (
                        Expr::any([start, was_running.clone()]),
                        Expr::all([site.accepts.clone(), was_running.negated()]),
                    )
                } else {
                    (self.running(block, site, Fold::Last, goes_on, switches), reset)
                }
            }
        };
        let mut folds = Folds::new();
        let mut total = self.lower_simple(
            function,
            value.at(call.span),
            Expr::all([site.accepts.clone(), counts]),
            &mut folds,
        )?;
        for (placeholder, aggregate) in folds {
            let running =
                AnalyticCall::Running { aggregate: Box::new(aggregate), restart: restart.clone() };
            let result = self.primitive(
                block,
                site,
                &self.plan[placeholder].name.clone(),
                running,
                self.plan[placeholder].ty,
            );
            total.replace(&mut |part| {
                (part.as_column() == Some(placeholder)).then(|| result.clone())
            });
        }
        let zero =
            self.convert(Expr::literal(Literal::Int(0), Type::Int4), total.ty, Coercion::Implicit);
        Ok(match zero {
            Ok(zero) if function == "sum" || self.dialect.analytics.empty_is_zero => {
                total.or_else(zero)
            }
            _ => total,
        })
    }

    fn is_first(
        &mut self,
        block: &mut Block<'a>,
        site: &Site,
        call: &'a ast::Call,
    ) -> Result<Expr> {
        check_arity(call, 2..=2)?;
        let size = settings::positive(
            self.amount(&call.arguments[0], &call.arguments[1])?,
            "the interval",
            call.span,
        )?;
        let time = self.event_time(&block.relation, call.span)?;
        let interval =
            self.window_start(self.plan.read(time.timing.time).shifted(-1), time.ty, size, 0)?;
        let partition = site.partition.iter().cloned().chain([interval]).collect();
        let site = Site {
            partition,
            guard: Some(site.accepts.clone()),
            accepts: Expr::bool(true),
            expires: Some((time.timing, size)),
            ..site.clone()
        };
        Ok(self.is_first_row(block, &site).choose(Expr::bigint(1), Expr::bigint(0)))
    }

    fn trailing(
        &mut self,
        block: &mut Block<'a>,
        site: &Site,
        name: &str,
        call: &'a ast::Call,
    ) -> Result<Expr> {
        let mut folds = Folds::new();
        let value = self.lower_aggregate(block, name, call, &mut folds)?;
        let folds = folds
            .into_iter()
            .map(|(column, aggregate)| (column, aggregate.only_if(site.accepts.clone())))
            .collect();
        let op = PendingOp::Trailing {
            partition: site.partition.clone(),
            duration: site.expires.as_ref().map_or(0, |(_, duration)| *duration),
            folds,
        };
        block.calls.push(PendingCall { stage: site.stage, op, span: site.span });
        Ok(value)
    }
}
