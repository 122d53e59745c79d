//! `CREATE ALERT`.

use rulec_runtime::pipeline::ColumnStyle;
use rulec_runtime::stream::AlertRule;
use rulec_runtime::value::Micros;

use super::Binder;
use super::block::{Block, Clause};
use super::pending::Stage;
use super::relation::Relation;
use super::select::Item;
use crate::diagnostic::{Diagnostic, Result};
use crate::functions::Coercion;
use crate::parse::ast::{self, Name, Raise};
use crate::plan::{Alert, Expr, NodeId, Op};
use crate::types::Type;

/// The columns that every alert has.
const OWN_COLUMNS: [&str; 4] = ["alert", "state", "at", "since"];

impl<'a> Binder<'a> {
    pub(super) fn alert(&mut self, alert: &'a ast::CreateAlert) -> Result<Relation> {
        let span = alert.name.span;
        let mut block = self.block(&alert.select, None)?;
        if !self.plan[block.relation.node].from_stream && block.relation.times.is_empty() {
            return Err(Diagnostic::error(alert.select.span, "an alert must read a stream"));
        }
        self.require_append_only(&block.relation, "an alert", alert.select.span)?;
        let filter = alert.select.filter.as_ref().map(|filter| self.condition(&mut block, filter));
        self.queue_hits(&mut block, [filter.as_ref(), None, None])?;
        self.check_order(&mut block, span)?;
        self.place_calls(&mut block.relation, &mut block.calls, Stage::Input, false)?;
        self.filter(&mut block.relation, Expr::all(filter));
        block.clause = Clause::Alert;
        let mut items = self.items(&mut block, &alert.select.items);
        let partition = self.exprs(&mut block, &alert.partition_by);
        let (rule, raise, clear) = self.alert_rule(&mut block, alert)?;
        self.check_order(&mut block, span)?;
        for stage in [Stage::Input, Stage::Filtered] {
            self.place_calls(&mut block.relation, &mut block.calls, stage, false)?;
        }
        self.require_append_only(&block.relation, "an alert", alert.select.span)?;
        if let Some(item) =
            items.iter().find(|item| OWN_COLUMNS.contains(&item.name.to_lowercase().as_str()))
        {
            return Err(Diagnostic::error(
                if item.is_from_star { span } else { item.value.span },
                format!("an alert has a column `{}` of its own", item.name),
            )
            .help(format!("select this one under another name, such as `device_{}`", item.name)));
        }
        let mut relation = block.relation;
        let time = self.event_time(&relation, alert.select.span)?;
        let mut inputs = Vec::new();
        let (partition, watched) = match &alert.watched {
            Some(table) => self
                .watched_keys(table, partition, &items, &mut inputs)
                .map(|(partition, watched)| (partition, Some(watched)))?,
            None => (partition, None),
        };
        let mut selected = Vec::new();
        for item in &mut items {
            // Each gets a column of its own, so that the table's key can stand in for it.
            selected.push(self.plan.add_column(&item.name, item.value.ty));
            self.define(
                &mut relation,
                selected[selected.len() - 1],
                std::mem::replace(&mut item.value, self.plan.read(selected[selected.len() - 1])),
            );
        }
        let [state, at, since] = [("state", Type::Text), ("at", Type::Int8), ("since", Type::Int8)]
            .map(|(name, ty)| self.plan.add_column(name, ty));
        inputs.insert(0, relation.node);
        let op = Op::Alert(Alert {
            rule,
            partition,
            timing: time.timing,
            raise,
            clear,
            selected,
            watched,
            state,
            at,
            since,
        });
        let mut relation = Relation {
            reads_stream: true,
            ..relation.derived(self.add(op, inputs, span), Vec::new())
        };
        let [at, since] = [at, since].map(|column| self.instant(self.plan.read(column), time.ty));
        let at = at?;
        let own = [Expr::text(&alert.name.text), self.plan.read(state), at.clone(), since?];
        items.extend(
            OWN_COLUMNS
                .into_iter()
                .zip(own)
                .map(|(name, value)| Item::new(name.to_owned(), value, ColumnStyle::Plain)),
        );
        self.stamp(&mut relation, Some(at), None, span)?;
        self.project(&mut relation, items);
        Ok(relation)
    }

    /// The durations, and the conditions that raise and clear.
    fn alert_rule(
        &mut self,
        block: &mut Block<'a>,
        alert: &'a ast::CreateAlert,
    ) -> Result<(AlertRule, Expr, Expr)> {
        let (raise, raise_after, on_silence) = match &alert.raise {
            Raise::When(condition) => {
                (self.condition(block, &condition.test), self.wait(condition)?, false)
            }
            Raise::Silent(duration) => {
                (Expr::bool(false), self.positive_duration(duration, "a silence")?, true)
            }
        };
        let (clear, clear_after) = match &alert.clear {
            Some(condition) => (self.condition(block, &condition.test), self.wait(condition)?),
            None => (raise.clone().negated(), 0),
        };
        let remind_every = alert
            .remind_every
            .as_ref()
            .map(|every| self.positive_duration(every, "the time between reminders"))
            .transpose()?;
        let (watches_table, retention) = (alert.watched.is_some(), self.settings.retention);
        Ok((
            AlertRule {
                raise_after,
                on_silence,
                clear_after,
                remind_every,
                watches_table,
                retention,
            },
            raise,
            clear,
        ))
    }

    fn wait(&mut self, condition: &'a ast::Condition) -> Result<Micros> {
        let Some(duration) = &condition.duration else { return Ok(0) };
        match self.duration(duration)? {
            ..0 => Err(Diagnostic::error(duration.span, "this duration is negative")),
            wait => Ok(wait),
        }
    }

    /// Adds the input of keys for `IN table`. Gives the partition in the key's types, and over that
    /// input the key and what stands in for each item.
    #[allow(clippy::type_complexity)]
    fn watched_keys(
        &mut self,
        name: &Name,
        partition: Vec<Expr>,
        items: &[Item],
        inputs: &mut Vec<NodeId>,
    ) -> Result<(Vec<Expr>, (Vec<Expr>, Vec<Expr>))> {
        let table = self.table_named(name)?;
        let stored = self.stored(&table);
        if stored.has_serial || stored.key.len() != partition.len() {
            return Err(Diagnostic::error(
                name.span,
                format!(
                    "`{}` needs a primary key with one column for each of `PARTITION BY`",
                    name.text
                ),
            ));
        }
        let key: Vec<_> = stored.key.iter().map(|&column| self.plan.read(column)).collect();
        let stand_ins =
            items.iter().map(|item| match partition.iter().position(|part| *part == item.value) {
                Some(index) => {
                    self.convert(key[index].clone(), item.value.ty, Coercion::Assignment)
                }
                None => Ok(Expr::null(item.value.ty)),
            });
        let stand_ins = stand_ins.collect::<Result<_>>()?;
        let partition = partition.into_iter().zip(&key).map(|(part, key)| {
            let allowed = if part.ty.is_integer() && key.ty.is_integer() {
                Coercion::Assignment
            } else {
                Coercion::Implicit
            };
            self.convert(part, key.ty, allowed)
        });
        let partition = partition.collect::<Result<_>>()?;
        // An update that keeps the key then cancels out.
        let mut keys = self.scan(table.relation, name.span);
        self.pipe(&mut keys, Op::Settle { is_final: false }, name.span);
        inputs.push(keys.node);
        Ok((partition, (key, stand_ins)))
    }
}
