//! Streams that a window joins, where the join itself says nothing of time.

use super::Binder;
use super::block::{Block, Clause};
use super::join::Surroundings;
use super::relation::{Named, Relation};
use super::unnest::is_unnester;
use crate::diagnostic::{Result, Span};
use crate::parse::ast::{self, Comparison, ExprKind as Ast, From, JoinConstraint};
use crate::plan::Expr;
use crate::types::{Shape, Type};

fn factors(from: &From) -> Vec<&ast::Factor> {
    match from {
        From::Factor(factor) => vec![factor],
        From::Join(join) => [factors(&join.left), factors(&join.right)].concat(),
    }
}

/// Whether a join says for itself how near in time its rows must be.
pub fn is_bounded_in_time(join: &ast::Join) -> bool {
    let JoinConstraint::On(condition) = &join.constraint else { return join.asof };
    join.asof
        || condition.has(&mut |part| match &part.kind {
            Ast::Call(call) => call.name.text.eq_ignore_ascii_case("datediff"),
            kind => matches!(kind, Ast::Cast { to: Shape::Plain(Type::Interval), .. }),
        })
}

impl<'a> Binder<'a> {
    /// If a `FROM` joins several streams, puts them all through `window`, so that each firing's rows are joined.
    pub(super) fn window_before_join(
        &mut self,
        from: &'a From,
        window: &'a ast::Call,
        around: &mut Surroundings<'a>,
    ) -> Result<()> {
        if !matches!(from, From::Join(join) if !is_bounded_in_time(join))
            || self.dialect.relations.tables_are_inputs
        {
            return Ok(());
        }
        let mut streams = Vec::new();
        for factor in
            factors(from).into_iter().filter(|factor| !is_unnester(factor) && !factor.is_lateral)
        {
            let relation = self.factor(factor, around.options, false)?;
            streams.extend(
                (relation.reads_stream && !self.is_changing(&relation))
                    .then(|| (factor.span, relation.clone())),
            );
            around.bound.insert(factor.span, relation);
        }
        if streams.len() < 2 {
            return Ok(());
        }
        let all: Vec<_> = streams
            .iter()
            .enumerate()
            .flat_map(|(side, (_, stream))| {
                stream.columns.iter().map(move |named| (side, named.clone()))
            })
            .collect();
        let branch = |(side, (_, stream)): (usize, &(Span, Relation))| {
            let value = |(own, named): &(usize, Named)| {
                if *own == side {
                    self.plan.read(named.column)
                } else {
                    Expr::null(self.plan[named.column].ty)
                }
            };
            (stream.clone(), all.iter().map(value).chain([Expr::bigint(side as i64)]).collect())
        };
        let names: Vec<_> =
            all.iter().map(|(_, named)| named.name.clone()).chain(["side".to_owned()]).collect();
        let (mut merged, columns) =
            self.union(streams.iter().enumerate().map(branch).collect(), &names, window.span)?;
        merged.columns = all
            .iter()
            .zip(&columns)
            .map(|((_, named), &column)| Named { column, ..named.clone() })
            .collect();
        let mut block = Block::new(merged, Clause::Scalar("the window of a join"));
        let mut spec = self.window_spec(&mut block, window)?;
        self.filter(&mut block.relation, Expr::all(spec.filter.take()));
        let bounds =
            ["window_start", "window_end"].map(|name| self.plan.add_column(name, Type::Int8));
        self.replay_window(&mut block.relation, spec, bounds)?;
        for (side, (span, _)) in streams.into_iter().enumerate() {
            let mut stream = block.relation.clone();
            stream.columns = all
                .iter()
                .zip(stream.columns)
                .filter(|((own, _), _)| *own == side)
                .map(|(_, named)| named)
                .collect();
            self.filter(
                &mut stream,
                self.plan
                    .read(columns[all.len()])
                    .compare(Comparison::Equal, Expr::bigint(side as i64)),
            );
            around.bound.insert(span, stream);
        }
        Ok(())
    }
}
