//! The joins that pair rows by how near in time they are: interval and `ASOF`.

use rulec_runtime::stream::{AsofRule, IntervalRule, Late};
use rulec_runtime::value::Micros;

use super::Binder;
use super::join_condition::{Condition, Sides};
use super::join_method::Request;
use super::relation::{Relation, TimeColumn};
use crate::diagnostic::{Diagnostic, Result};
use crate::parse::ast::Comparison;
use crate::plan::*;
use crate::types::Type;

pub fn join_timing([left, right]: &[TimeColumn; 2], late: Late) -> JoinTiming {
    let clock = left.timing.clock.clone().merge(right.timing.clock.clone());
    JoinTiming {
        times: [left.timing.time, right.timing.time],
        clock,
        right_clock: right.timing.clock.clone(),
        late,
    }
}

/// The times of the sides that are never padded with nulls, each as far behind `clock` as the other side can reach past it.
pub fn side_times(
    sides: &Sides,
    times: [TimeColumn; 2],
    reaches: [Option<Micros>; 2],
    clock: &Clock,
    pads: [bool; 2],
) -> Vec<TimeColumn> {
    let is_declared = times.iter().all(|time| time.is_declared);
    let kept = times.into_iter().enumerate().filter(|(side, _)| !pads[1 - side]).filter_map(
        |(side, time)| {
            let current = sides.relations[side]
                .times
                .iter()
                .find(|known| known.timing == time.timing)
                .cloned()
                .unwrap_or(time);
            let timing = Timing {
                time: current.timing.time,
                clock: clock.clone().behind(reaches[side]?.max(0)),
            };
            Some(TimeColumn { timing, is_declared, in_order: false, ..current })
        },
    );
    kept.collect()
}

impl Binder<'_> {
    pub(super) fn interval_join(
        &mut self,
        sides: Sides,
        condition: Condition,
        request: &Request,
        (times, earliest, latest, slack): ([TimeColumn; 2], Micros, Micros, Micros),
    ) -> Result<Relation> {
        // A window that is still open takes a row that is behind the watermark, and then so must the join with it.
        let timing = join_timing(
            &times,
            if times[0].is_window != times[1].is_window { Late::Take } else { Late::Reject },
        );
        let (clock, rule) = (
            timing.clock.clone(),
            IntervalRule { earliest, latest, pads: request.pads, is_spaced: [false; 2] },
        );
        let mut relation =
            self.add_join(&sides, JoinMethod::Interval { rule, timing }, condition, request);
        let clock = self.relay(&mut relation, clock);
        let [left, right] = times.each_ref().map(|time| self.plan.read(time.timing.time));
        let later = Expr::new(
            ExprKind::Extreme { values: vec![left.clone(), right.clone()], greatest: true },
            Type::Int8,
        );
        let (left_waits, right_waits) = ((latest - slack).max(0), (-earliest - slack).max(0));
        let time = right.clone().null_test().choose(
            left.clone().shifted(left_waits),
            left.null_test().choose(right.shifted(right_waits), later),
        );
        let timing = Timing {
            time: self.compute(&mut relation, "time", time),
            clock: clock.clone().behind(slack),
        };
        let time =
            self.time_column(timing, times[0].ty, times.iter().all(|time| time.is_declared))?;
        relation.times = vec![time];
        relation.times.extend(side_times(
            &sides,
            times,
            [Some(latest), Some(-earliest)],
            &clock,
            request.pads,
        ));
        Ok(Relation { is_final: true, ..relation })
    }

    pub(super) fn asof_join(
        &mut self,
        mut sides: Sides,
        mut condition: Condition,
        request: &Request,
        is_lookup: bool,
    ) -> Result<Relation> {
        let inequality = match &std::mem::take(&mut condition.rest)[..] {
            [Expr { kind: ExprKind::Compare(comparison, values, _), .. }] => {
                sides.orient(*comparison, values)
            }
            _ => None,
        };
        let Some((comparison, values)) = inequality
            .filter(|(comparison, _)| *comparison != Comparison::NotEqual && !request.pads[1])
        else {
            return Err(Diagnostic::error(
                request.span,
                "an ASOF join is an inner or left join on equalities and exactly one inequality",
            )
            .help("write it like `ASOF JOIN s ON r.id = s.id AND r.ts >= s.ts`"));
        };
        let rule = AsofRule {
            inclusive: matches!(comparison, Comparison::LessOrEqual | Comparison::GreaterOrEqual),
            pads: request.pads[0],
        };
        let forward = matches!(comparison, Comparison::Less | Comparison::LessOrEqual);
        let waits = |side: usize| {
            let (relation, value) = (&sides.relations[side], &values[side]);
            let could_be_time = matches!(
                value.ty,
                Type::Timestamp | Type::Timestamptz | Type::Date | Type::Int8 | Type::Json
            );
            self.is_stream(relation)
                && relation
                    .find_time(value)
                    .map_or(could_be_time && self.waits(relation), |(time, _)| {
                        self.waits_for(relation, &time)
                    })
        };
        if waits(0) && waits(1) {
            let times = [
                self.time_of(&mut sides.relations[0], &values[0])?,
                self.time_of(&mut sides.relations[1], &values[1])?,
            ];
            let timing = join_timing(&times, Late::Take);
            let clock = timing.clock.clone();
            let mut relation = self.add_join(
                &sides,
                JoinMethod::StreamAsof { rule, forward, timing },
                condition,
                request,
            );
            // A forward match comes when its right row does.
            let [left, right] = times;
            let time = if forward { right } else { left };
            let timing = Timing { clock, ..time.timing.clone() };
            self.relay_time(&mut relation, TimeColumn { timing, in_order: true, ..time });
            return Ok(Relation { is_final: true, ..relation });
        }
        let [left, right] = values.map(|value| {
            self.numeric_if_json(value)
                .map(|value| SortKey { descending: forward, ..SortKey::ascending(value) })
        });
        let tie = self
            .tie(&mut sides.relations[1], request.span)
            .into_iter()
            .map(|key| SortKey { descending: true, ..key })
            .collect();
        let method = JoinMethod::Asof { rule, index: [left?, right?], tie, revises: !is_lookup };
        Ok(if is_lookup {
            self.lookup(sides, method, condition, request)
        } else {
            self.add_join(&sides, method, condition, request)
        })
    }
}
