//! Choosing how a join runs, from what its sides are and what its condition bounds.

use rulec_runtime::stream::Late;

use super::join_condition::{Condition, Sides};
use super::join_time::{join_timing, side_times};
use super::relation::{Firing, Relation, TimeColumn};
use super::{Binder, Reader};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::plan::*;

/// How a join must run, if its sides and condition do not decide that.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    Any,
    /// As with `FOR SYSTEM_TIME AS OF`.
    Lookup,
    Revised,
    /// The right rows are made from the left ones before the next flush.
    WithinEvent,
}

/// What a join's syntax asks for.
pub struct Request {
    pub pads: [bool; 2],
    pub is_asof: bool,
    pub choice: Choice,
    /// The name of each side that is a named relation.
    pub names: [Option<String>; 2],
    pub span: Span,
}

impl Request {
    pub fn new(pads: [bool; 2], choice: Choice, span: Span) -> Self {
        Self { pads, is_asof: false, choice, names: [None, None], span }
    }
}

impl Binder<'_> {
    pub(super) fn is_stream(&self, relation: &Relation) -> bool {
        self.plan[relation.node].from_stream && !self.is_changing(relation)
    }

    /// Whether the rows of `stream` look `table` up, and are not revised when it changes.
    fn looks_up(&self, stream: &Relation, table: &Relation) -> bool {
        let is_stored = !self.plan[table.node].from_stream
            || self.reader != Reader::View
                && stream.reads_stream
                && !table.reads_stream
                && self.is_changing(table);
        self.is_stream(stream) && is_stored && !self.dialect.relations.joins_are_revised
    }

    /// Whether `rows` are events for which a subquery is answered once, as they come.
    pub(super) fn can_look_up(&self, rows: &Relation, subquery: &Relation) -> bool {
        let is_stored = !self.plan[subquery.node].from_stream
            || self.reader != Reader::View && !subquery.reads_stream;
        self.is_stream(rows) && is_stored && !self.dialect.relations.joins_are_revised
    }

    pub(super) fn plan_join(
        &mut self,
        mut sides: Sides,
        condition: Expr,
        mut request: Request,
    ) -> Result<Relation> {
        let [left, right] = &sides.relations;
        let is_free = request.choice == Choice::Any;
        let is_reversed = match (left.is_per_event(), right.is_per_event()) {
            _ if !is_free => false,
            (false, false) if left.domain.is_none() && right.domain.is_none() => {
                !request.is_asof && !request.pads[0] && self.looks_up(right, left)
            }
            _ if request.is_asof => {
                return Err(Diagnostic::unsupported(
                    request.span,
                    "an `ASOF` join that depends on an outer query",
                ));
            }
            (left, right) => {
                request.choice = match (left, right) {
                    (true, true) => Choice::WithinEvent,
                    (false, false) => Choice::Revised,
                    _ => Choice::Lookup,
                };
                right && !left
            }
        };
        if is_reversed {
            sides.relations.reverse();
            sides.ids.reverse();
            request.pads.reverse();
            request.names.reverse();
        }
        let [left, right] = &sides.relations;
        if request.choice == Choice::Lookup && (request.pads[1] || right.reads_stream) {
            return Err(Diagnostic::error(
                request.span,
                "`FOR SYSTEM_TIME AS OF` needs an inner or left join with a table or materialized view",
            ));
        }
        if matches!(request.choice, Choice::Revised | Choice::WithinEvent) {
            let condition = self.analyse_condition(&mut sides, condition, false)?;
            return Ok(match request.choice {
                Choice::Revised => self.revised_join(sides, condition, &request),
                _ => self.join_within_event(sides, condition, &request),
            });
        }
        let is_lookup =
            request.choice == Choice::Lookup || !request.pads[1] && self.looks_up(left, right);
        let firings = left.firing.zip(right.firing);
        let may_wait = !is_lookup
            && firings.is_none()
            && sides.relations.iter().all(|side| self.is_stream(side) && self.waits(side));
        let condition =
            self.analyse_condition(&mut sides, condition, may_wait && !request.is_asof)?;
        if request.is_asof {
            return self.asof_join(sides, condition, &request, is_lookup);
        }
        if is_lookup {
            let table = request.names[1].clone().filter(|_| {
                !request.pads[0]
                    && !condition.equalities.is_empty()
                    && self.is_stream(&sides.relations[0])
            });
            let identity = sides.relations[0]
                .key
                .clone()
                .filter(|_| self.is_changing(&sides.relations[0]))
                .unwrap_or_default();
            return Ok(self.lookup(
                sides,
                JoinMethod::Lookup { range: condition.range(), table, identity },
                condition,
                &request,
            ));
        }
        if let Some(firings) = firings {
            return Ok(self.join_firings(sides, condition, &request, firings.into()));
        }
        match condition.interval() {
            Some(interval)
                if (0..2).all(|side| {
                    self.is_stream(&sides.relations[side])
                        && self.waits_for(&sides.relations[side], &interval.0[side])
                }) =>
            {
                self.interval_join(sides, condition, &request, interval)
            }
            _ => Ok(self.revised_join(sides, condition, &request)),
        }
    }

    pub(super) fn add_join(
        &mut self,
        sides: &Sides,
        method: JoinMethod,
        condition: Condition,
        request: &Request,
    ) -> Relation {
        let [left, right] = &sides.relations;
        let covers = |side: usize| {
            let is_equated = |column: &ColumnId| {
                condition
                    .equalities
                    .iter()
                    .any(|equality| equality.sides[side].as_column() == Some(*column))
            };
            !request.pads[side]
                && sides.relations[side].key.as_ref().is_some_and(|key| key.iter().all(is_equated))
        };
        let key = match (&left.key, &right.key) {
            _ if covers(1) || request.is_asof => left.key.clone(),
            _ if covers(0) => right.key.clone(),
            (left, right) => {
                left.clone().zip(right.clone()).map(|(left, right)| [left, right].concat())
            }
        };
        let join = Join {
            method,
            equalities: condition.equalities,
            test: Expr::all(condition.rest),
            pads: request.pads,
        };
        let mut relation = left.derived(
            self.add(Op::Join(join), vec![left.node, right.node], request.span),
            Vec::new(),
        );
        relation.absorb(right);
        self.age(&relation);
        Relation { key, ..relation }
    }

    /// A join that passes the left rows on as they come, and so keeps what is known of them.
    pub(super) fn lookup(
        &mut self,
        mut sides: Sides,
        method: JoinMethod,
        condition: Condition,
        request: &Request,
    ) -> Relation {
        if self.plan[sides.relations[1].node].from_stream {
            // The view that is looked up must first take in this very event.
            self.pipe(&mut sides.relations[0], Op::Settle { is_final: false }, request.span);
        }
        let joined = self.add_join(&sides, method, condition, request);
        let [left, _] = sides.relations;
        Relation { node: joined.node, key: joined.key, ..left }
    }

    /// A join that keeps nothing past the flush. Like a lookup, it keeps what is known of the left rows.
    fn join_within_event(
        &mut self,
        mut sides: Sides,
        condition: Condition,
        request: &Request,
    ) -> Relation {
        // The left rows wait for the right ones, so that they leave in the order they came.
        // Identical rows would leave together, so each carries its number until the end.
        let number = self.number_rows(&mut sides.relations[0], Vec::new(), request.span);
        self.pipe(&mut sides.relations[0], Op::Settle { is_final: false }, request.span);
        let method =
            JoinMethod::Revised { range: condition.range(), transient: true, closes: None };
        let mut joined = self.add_join(&sides, method, condition, request);
        self.pipe(&mut joined, Op::Settle { is_final: true }, request.span);
        if !request.pads[1] {
            self.filter(&mut joined, number.presence_test());
        }
        let [left, _] = sides.relations;
        Relation { node: joined.node, key: joined.key, ..left }
    }

    fn join_firings(
        &mut self,
        sides: Sides,
        mut condition: Condition,
        request: &Request,
        firings: [Firing; 2],
    ) -> Relation {
        condition.equalities.push(Equality {
            sides: firings.map(|firing| self.plan.read(firing.number)),
            nulls_match: false,
        });
        let method =
            JoinMethod::Revised { range: condition.range(), transient: true, closes: None };
        let mut relation = self.add_join(&sides, method, condition, request);
        self.pipe(&mut relation, Op::Settle { is_final: true }, request.span);
        let mut either = |name, column: fn(&Firing) -> ColumnId| {
            let value =
                self.plan.read(column(&firings[0])).or_else(self.plan.read(column(&firings[1])));
            self.compute(&mut relation, name, value)
        };
        let firing = Firing {
            number: either("firing", |firing| firing.number),
            start: either("window_start", |firing| firing.start),
            end: either("window_end", |firing| firing.end),
        };
        let [mut left, _] = sides.relations;
        left.map_columns(&mut |column| if column == firings[0].end { firing.end } else { column });
        Relation { times: left.times, firing: Some(firing), is_final: true, ..relation }
    }

    fn revised_join(&mut self, sides: Sides, condition: Condition, request: &Request) -> Relation {
        let is_closed = |time: &TimeColumn, side: &Relation| {
            time.is_declared && self.plan[side.node].from_stream
        };
        let closes = condition.interval().filter(|(times, ..)| {
            times.iter().zip(&sides.relations).all(|(time, side)| is_closed(time, side))
        });
        let closes = closes.map(|(times, low, high, _)| {
            let late =
                if times.iter().any(|time| time.is_window) { Late::Take } else { Late::Reject };
            JoinExpiry { timing: join_timing(&times, late), horizon: high.max(-low).max(0) + 1 }
        });
        let timed = condition.bounds.iter().find_map(|bounds| {
            Some((bounds.times.clone()?, [bounds.high, bounds.low.map(|low| -low)]))
        });
        let method = JoinMethod::Revised { range: condition.range(), transient: false, closes };
        let mut relation = self.add_join(&sides, method, condition, request);
        if let Some((times, reaches)) = timed {
            let clock = self.relay(&mut relation, join_timing(&times, Late::Take).clock);
            relation.times = side_times(&sides, times, reaches, &clock, request.pads);
        }
        relation
    }
}
