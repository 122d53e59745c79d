//! `FROM`: named relations, subqueries, `TUMBLE`, `HOP` and functions that give rows.

use std::collections::HashMap;

use super::block::{Block, Clause};
use super::call::check_arity;
use super::join::Surroundings;
use super::relation::{Named, Relation};
use super::stream::TimeChoice;
use super::unnest::{UNNESTERS, is_unnester};
use super::window_spec::Grid;
use super::{Binder, Entry, Reader, already_reported};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::parse::MAX_DEPTH;
use crate::parse::ast::{self, ExprKind as Ast, FactorSource, Name};
use crate::plan::Op;

impl<'a> Binder<'a> {
    /// Binds a `FROM`. Streams that are joined within `window` come out of it as its firings.
    pub(super) fn sources(
        &mut self,
        select: &'a ast::Select,
        window: Option<&'a ast::Call>,
    ) -> Result<Relation> {
        let Some(from) = &select.from else { return Ok(self.unit(select.span)) };
        let mut around = Surroundings {
            options: &select.options,
            filter: self.pushable_filter(select),
            bound: HashMap::new(),
        };
        if let Some(window) = window {
            self.window_before_join(from, window, &mut around)?;
        }
        self.from(from, &mut around)
    }

    pub(super) fn from(
        &mut self,
        from: &'a ast::From,
        around: &mut Surroundings<'a>,
    ) -> Result<Relation> {
        match from {
            ast::From::Join(join) => self.join(join, around),
            ast::From::Factor(factor) => match around.bound.remove(&factor.span) {
                Some(relation) => Ok(relation),
                None => self.factor(factor, around.options, false),
            },
        }
    }

    /// Binds one item of `FROM`. If it `may_be_reference`, an input with no time is read in full first.
    pub(super) fn factor(
        &mut self,
        factor: &'a ast::Factor,
        options: &'a [ast::Setting],
        may_be_reference: bool,
    ) -> Result<Relation> {
        let time = TimeChoice {
            by: factor.timestamp_by.as_ref(),
            alias: factor.alias.as_ref(),
            is_per_key: !factor.timestamp_over.is_empty(),
            options,
            may_be_reference,
        };
        let (relation, name) = match &factor.source {
            FactorSource::Named(name) => (self.named(name, time)?, Some(name)),
            FactorSource::Subquery(query) => {
                let relation = self.query(query)?;
                (self.retimed(relation, None, time)?, None)
            }
            FactorSource::Function(_) if is_unnester(factor) => {
                let unit = self.unit(factor.span);
                return self.apply(unit, factor, false);
            }
            FactorSource::Function(call) => self.window_table(call, time)?,
        };
        Self::aliased(relation, factor, name)
    }

    /// Gives some rows the names that their item of `FROM` does.
    pub(super) fn aliased(
        mut relation: Relation,
        factor: &ast::Factor,
        name: Option<&Name>,
    ) -> Result<Relation> {
        relation.rename_columns(&factor.columns)?;
        relation.columns.iter_mut().for_each(|named| named.needs_qualifier = false);
        Ok(relation.qualified(factor.alias.as_ref().or(name).map(|name| name.text.as_str())))
    }

    /// The place in the catalog of the relation that a name refers to.
    pub(super) fn find(&self, name: &Name) -> Option<usize> {
        let visible = self.visible.unwrap_or(self.catalog.len());
        let is_there = |dropped: &Option<usize>| {
            dropped.is_none_or(|dropped| self.visible.is_some() && dropped >= visible)
        };
        let mut entries =
            self.catalog.iter().enumerate().filter(|(index, (.., entry, dropped))| {
                (*index < visible || matches!(entry, Entry::Stream(_))) && is_there(dropped)
            });
        entries
            .rfind(|(_, (declared, ..))| self.refers_to(name, &self.spelling(declared)))
            .map(|(index, _)| index)
    }

    pub(super) fn unknown_relation(&self, name: &Name) -> Diagnostic {
        let declared =
            self.catalog.iter().filter(|(.., dropped)| dropped.is_none()).map(|(name, ..)| name);
        let known =
            declared.chain(self.ctes.iter().map(|(name, _)| *name)).map(|name| name.text.as_str());
        Diagnostic::error(name.span, format!("there is no stream, table or view `{}`", name.text))
            .help(format!(
                "declare it first; `CREATE STREAM {} ();` is a stream without a schema",
                name.text
            ))
            .suggest(&name.text, known)
    }

    fn named(&mut self, name: &'a Name, time: TimeChoice<'a>) -> Result<Relation> {
        let among = |ctes: &[(&Name, Relation)]| {
            ctes.iter()
                .rfind(|(cte, _)| self.refers_to(name, &cte.text))
                .map(|(_, relation)| relation.clone())
        };
        let index = match (among(&self.ctes), self.find(name), among(&self.earlier_ctes)) {
            (Some(relation), ..) | (None, None, Some(relation)) => {
                self.check_domain(&relation, name)?;
                return self.retimed(relation, Some(name), time);
            }
            (None, Some(index), _) => index,
            _ if self.names_health(name) => self.undeclared_stream(name),
            _ if self.declares_columns && !self.dialect.relations.undeclared_are_streams => {
                return Err(self.unknown_relation(name));
            }
            _ => self.undeclared_stream(name),
        };
        let relation = match self.catalog[index].1.clone() {
            Entry::Stream(_) => return self.read_stream(index, name, time),
            Entry::Table(table) => self.scan_table(&table, name.span)?,
            Entry::Materialized(relation) => self.scan(relation, name.span),
            Entry::View { .. } => self.view(index, name.span)?,
            Entry::Alert(relation, output) => {
                self.plan.outputs[output].kind = rulec_runtime::pipeline::OutputKind::View;
                relation
            }
            Entry::Broken => return Err(already_reported(name.span)),
        };
        self.retimed(relation, Some(name), time)
    }

    pub(super) fn scan(&mut self, mut stored: Relation, span: Span) -> Relation {
        self.pipe(&mut stored, Op::Scan, span);
        Relation { reads_stream: false, ..stored }
    }

    /// The rows of a plain view. Those of a stream are computed once for all their readers.
    pub(super) fn view(&mut self, index: usize, span: Span) -> Result<Relation> {
        let reader = usize::from(self.reader == Reader::View);
        let (name, Entry::View { view, bound }, _) = self.catalog[index].clone() else {
            return Err(already_reported(span));
        };
        if let Some(relation) = &bound[reader] {
            return Ok(relation.clone());
        }
        if self.depth > MAX_DEPTH {
            return Err(Diagnostic::error(
                span,
                format!("views are nested more than {MAX_DEPTH} deep"),
            ));
        }
        let outer = (
            std::mem::take(&mut self.ctes),
            std::mem::take(&mut self.scopes),
            self.visible.replace(index),
            std::mem::replace(&mut self.owner, name.text),
        );
        self.depth += 1;
        let relation = self.query(&view.query);
        self.depth -= 1;
        (self.ctes, self.scopes, self.visible, self.owner) = outer;
        let mut relation = relation?;
        relation.rename_columns(&view.columns)?;
        if let (Entry::View { bound, .. }, true) =
            (&mut self.catalog[index].1, relation.reads_stream)
        {
            bound[reader] = Some(relation.clone());
        }
        Ok(relation)
    }

    /// Applies a `TIMESTAMP BY` to something other than an input.
    fn retimed(
        &mut self,
        relation: Relation,
        name: Option<&Name>,
        time: TimeChoice<'a>,
    ) -> Result<Relation> {
        let Some(by) = time.by else { return Ok(relation) };
        let mut block = Block::new(
            relation.qualified(time.alias.or(name).map(|name| name.text.as_str())),
            Clause::Scalar("`TIMESTAMP BY`"),
        );
        let by = self.expr(&mut block, by);
        let time = self.time_of(&mut block.relation, &by)?;
        block.relation.times = vec![time];
        Ok(block.relation)
    }

    /// `TUMBLE(relation, time, size [, offset])` or `HOP(relation, time, hop, size [, offset])`.
    fn window_table(
        &mut self,
        call: &'a ast::Call,
        time: TimeChoice<'a>,
    ) -> Result<(Relation, Option<&'a Name>)> {
        let lengths = match call.name.text.to_lowercase().as_str() {
            "tumble" => 1,
            "hop" => 2,
            name => {
                let error = Diagnostic::unsupported(
                    call.name.span,
                    format!("the table function `{}`", call.name.text),
                );
                return Err(error.suggest(
                    name,
                    ["tumble", "hop"].into_iter().chain(UNNESTERS.map(|unnester| unnester.name)),
                ));
            }
        };
        check_arity(call, 2 + lengths..=3 + lengths)?;
        let Ast::Name(name) = &call.arguments[0].kind else {
            return Err(Diagnostic::error(
                call.arguments[0].span,
                "expected the name of a stream, table or view",
            ));
        };
        let mut block = Block::new(
            self.named(name, time)?.qualified(Some(&name.text)),
            Clause::Scalar("a window's time"),
        );
        let column = self.try_expr(&mut block, &call.arguments[1])?;
        let durations = call.arguments[2..]
            .iter()
            .map(|length| self.duration(length))
            .collect::<Result<Vec<_>>>()?;
        let grid = Grid::new(
            durations[lengths - 1],
            durations[0],
            durations.get(lengths).copied().unwrap_or(0),
            call.span,
        )?;
        let mut relation = block.relation;
        if relation.domain.is_some() {
            return Err(Diagnostic::unsupported(
                call.span,
                "a window over rows that depend on an outer query",
            ));
        }
        if let Some(taken) = relation.columns.iter().find(|named| {
            ["window_start", "window_end"].contains(&named.name.to_lowercase().as_str())
        }) {
            return Err(Diagnostic::error(
                name.span,
                format!("`{}` already has a column `{}`", name.text, taken.name),
            )
            .help("give that column an alias first"));
        }
        let time = self.time_of(&mut relation, &column)?;
        let mut windows = self.assign_windows(&mut relation, time, grid, call.span)?;
        let mut named = [windows.start, windows.end];
        for (column, name) in named.iter_mut().zip(["window_start", "window_end"]) {
            let bound = self.instant(self.plan.read(*column), windows.time.ty)?;
            *column = self.compute(&mut relation, name, bound);
            relation.columns.push(Named::new(name, *column));
        }
        windows.named = Some(named);
        relation.times.push(self.window_end_time(&windows)?);
        (relation.windows, relation.is_final) = (Some(windows), false);
        Ok((relation, Some(name)))
    }
}
