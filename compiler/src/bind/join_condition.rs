//! What a join's condition says that an index can use.

use rulec_runtime::value::Micros;

use super::Binder;
use super::relation::{Relation, TimeColumn};
use super::time::split_offset;
use crate::diagnostic::Result;
use crate::functions::Coercion;
use crate::parse::ast::Comparison;
use crate::plan::{Equality, Expr, ExprKind, Literal, Range};
use crate::types::Type;

#[derive(Default)]
pub struct Condition {
    pub equalities: Vec<Equality>,
    /// The conjuncts that are not equalities between the sides.
    pub rest: Vec<Expr>,
    pub bounds: Vec<Bounds>,
}

/// What is known of the right value less the left one. Both limits are inclusive.
#[derive(Clone)]
pub struct Bounds {
    /// Microseconds, or values of any one type with limits of zero.
    pub values: [Expr; 2],
    pub times: Option<[TimeColumn; 2]>,
    pub low: Option<Micros>,
    pub high: Option<Micros>,
    /// How much wider than written the limits are, since `DATEDIFF` counts boundaries.
    pub slack: Micros,
}

/// The two inputs of a join.
pub struct Sides {
    pub relations: [Relation; 2],
    /// The ids of each one's columns.
    pub ids: [std::ops::Range<usize>; 2],
}

impl Sides {
    /// The one side whose columns an expression reads.
    pub fn of(&self, expr: &Expr) -> Option<usize> {
        let columns = expr.columns();
        (0..2).find(|&side| {
            !columns.is_empty() && columns.iter().all(|column| self.ids[side].contains(&column.0))
        })
    }

    /// A comparison between the sides, with the left one's value first.
    pub fn orient(
        &self,
        comparison: Comparison,
        [first, second]: &[Expr; 2],
    ) -> Option<(Comparison, [Expr; 2])> {
        match (self.of(first)?, self.of(second)?) {
            (0, 1) => Some((comparison, [first.clone(), second.clone()])),
            (1, 0) => Some((mirrored(comparison), [second.clone(), first.clone()])),
            _ => None,
        }
    }
}

fn mirrored(comparison: Comparison) -> Comparison {
    match comparison {
        Comparison::Less => Comparison::Greater,
        Comparison::LessOrEqual => Comparison::GreaterOrEqual,
        Comparison::Greater => Comparison::Less,
        Comparison::GreaterOrEqual => Comparison::LessOrEqual,
        symmetric => symmetric,
    }
}

/// The least and greatest whole number that passes a comparison with `limit`.
fn passing(comparison: Comparison, limit: i64) -> (Option<i64>, Option<i64>) {
    match comparison {
        Comparison::Equal => (Some(limit), Some(limit)),
        Comparison::NotEqual => (None, None),
        Comparison::Less => (None, Some(limit - 1)),
        Comparison::LessOrEqual => (None, Some(limit)),
        Comparison::Greater => (Some(limit + 1), None),
        Comparison::GreaterOrEqual => (Some(limit), None),
    }
}

impl Condition {
    fn add(&mut self, new: Bounds) {
        match self.bounds.iter_mut().find(|known| known.values == new.values) {
            Some(known) => {
                (known.low, known.slack) = (known.low.max(new.low), known.slack.max(new.slack));
                known.high = known.high.into_iter().chain(new.high).min();
            }
            None => self.bounds.push(new),
        }
    }

    /// The times that are bounded both ways, with the limits.
    pub fn interval(&self) -> Option<([TimeColumn; 2], Micros, Micros, Micros)> {
        self.bounds.iter().find_map(|bounds| {
            Some((bounds.times.clone()?, bounds.low?, bounds.high?, bounds.slack))
        })
    }

    /// An index for each side on the best bounded pair, and every limit on those two values.
    pub fn range(&self) -> Option<Range> {
        let is_equality =
            |bounds: &&Bounds| bounds.low == bounds.high && !self.equalities.is_empty();
        let useful = || self.bounds.iter().filter(|bounds| !is_equality(bounds));
        let index = useful()
            .find(|bounds| bounds.low.and(bounds.high).is_some())
            .or(useful().next())?
            .values
            .clone();
        let (mut low, mut high): ([Option<Expr>; 2], [Option<Expr>; 2]) = Default::default();
        for Bounds { values: [left, right], low: least, high: most, .. } in useful() {
            if *right == index[1] {
                low[0] = low[0].take().or(least.map(|least| left.clone().shifted(least)));
                high[0] = high[0].take().or(most.map(|most| left.clone().shifted(most)));
            }
            if *left == index[0] {
                low[1] = low[1].take().or(most.map(|most| right.clone().shifted(-most)));
                high[1] = high[1].take().or(least.map(|least| right.clone().shifted(-least)));
            }
        }
        Some(Range { index, low, high })
    }
}

impl Binder<'_> {
    /// Sorts a condition's conjuncts. If `may_stamp`, timestamps that bound each other get clocks.
    pub(super) fn analyse_condition(
        &mut self,
        sides: &mut Sides,
        condition: Expr,
        may_stamp: bool,
    ) -> Result<Condition> {
        let mut analysed = Condition::default();
        for conjunct in condition.conjuncts() {
            let (compared, nulls_match) = match &conjunct.kind {
                ExprKind::Compare(comparison, values, _) => {
                    (sides.orient(*comparison, values), false)
                }
                ExprKind::Not(inner) => match &inner.kind {
                    ExprKind::IsDistinct(values) => (sides.orient(Comparison::Equal, values), true),
                    _ => (None, false),
                },
                _ => (None, false),
            };
            if let Some((comparison, values)) = compared.clone().filter(|_| !nulls_match) {
                self.bounds(sides, comparison, values, may_stamp)?
                    .into_iter()
                    .for_each(|bounds| analysed.add(bounds));
            }
            self.datediff_bounds(sides, &conjunct, may_stamp)?
                .into_iter()
                .for_each(|bounds| analysed.add(bounds));
            match compared {
                Some((Comparison::Equal, values)) => analysed
                    .equalities
                    .push(Equality { sides: self.hashable(values)?, nulls_match }),
                _ => analysed.rest.push(conjunct),
            }
        }
        Ok(analysed)
    }

    /// Two values in a form that is identical when they are equal, though one may have no type.
    pub(super) fn hashable(&self, values: [Expr; 2]) -> Result<[Expr; 2]> {
        let typed = |value: &Expr| match &value.kind {
            ExprKind::Call { name: "cast", arguments, .. } if value.ty == Type::Json => {
                Some(arguments[0].clone())
            }
            _ => None,
        };
        let [left, right] =
            values.clone().map(|value| match values.iter().find_map(typed).map(|typed| typed.ty) {
                Some(Type::Text) => typed(&value)
                    .map_or_else(|| self.convert(value, Type::Text, Coercion::Implicit), Ok),
                Some(_) => self.numeric_if_json(value),
                None => Ok(value),
            });
        Ok([left?, right?])
    }

    /// A value as microseconds and a constant, with its time if it has a clock.
    fn as_micros(
        &mut self,
        relation: &mut Relation,
        value: &Expr,
        may_stamp: bool,
    ) -> Result<Option<(Expr, Micros, Option<TimeColumn>)>> {
        let (base, offset) = split_offset(value);
        let (time, offset) = match relation.find_time(value) {
            Some(found) => found,
            None if !matches!(value.ty, Type::Timestamp | Type::Timestamptz) => return Ok(None),
            None if may_stamp => (self.time_of(relation, base)?, offset),
            None => return Ok(Some((self.micros(base.clone(), None)?.0, offset, None))),
        };
        Ok(Some((self.plan.read(time.timing.time), offset, Some(time))))
    }

    /// The bounds that put `right - left` from `low` to `high`, if both are times.
    fn time_bounds(
        &mut self,
        sides: &mut Sides,
        values: &[Expr; 2],
        (low, high): (Option<Micros>, Option<Micros>),
        may_stamp: bool,
    ) -> Result<Option<Bounds>> {
        let left = self.as_micros(&mut sides.relations[0], &values[0], may_stamp)?;
        let right = self.as_micros(&mut sides.relations[1], &values[1], may_stamp)?;
        Ok(left.zip(right).map(
            |((left, left_offset, left_time), (right, right_offset, right_time))| {
                let [low, high] =
                    [low, high].map(|limit| Some(limit? + left_offset - right_offset));
                Bounds {
                    values: [left, right],
                    times: left_time.zip(right_time).map(Into::into),
                    low,
                    high,
                    slack: 0,
                }
            },
        ))
    }

    fn bounds(
        &mut self,
        sides: &mut Sides,
        comparison: Comparison,
        values: [Expr; 2],
        may_stamp: bool,
    ) -> Result<Option<Bounds>> {
        let (low, high) = passing(mirrored(comparison), 0);
        if low.or(high).is_none() {
            return Ok(None);
        }
        let timed = self.time_bounds(sides, &values, (low, high), may_stamp)?;
        // Values without a type are not ordered as they are compared.
        let is_indexable = values[0].ty != Type::Json && comparison != Comparison::Equal;
        Ok(timed.or(is_indexable.then(|| Bounds {
            values,
            times: None,
            low: low.map(|_| 0),
            high: high.map(|_| 0),
            slack: 0,
        })))
    }

    /// `DATEDIFF(unit, a, b)` compared with a constant.
    fn datediff_bounds(
        &mut self,
        sides: &mut Sides,
        conjunct: &Expr,
        may_stamp: bool,
    ) -> Result<Option<Bounds>> {
        let ExprKind::Compare(comparison, compared, _) = &conjunct.kind else { return Ok(None) };
        let (ExprKind::Call { name: "datediff", arguments, .. }, Some(&Literal::Int(limit))) =
            (&compared[0].kind, compared[1].as_literal())
        else {
            return Ok(None);
        };
        let [unit, from, to] = &arguments[..] else { return Ok(None) };
        let unit = match unit.as_literal() {
            Some(Literal::Unit(unit)) => {
                unit.micros().filter(|unit| limit.unsigned_abs() < (1 << 55) / unit.unsigned_abs())
            }
            _ => None,
        };
        let (Some(unit), Some((order, values))) =
            (unit, sides.orient(Comparison::Less, &[from.clone(), to.clone()]))
        else {
            return Ok(None);
        };
        let (low, high) = if order == Comparison::Less {
            passing(*comparison, limit)
        } else {
            passing(mirrored(*comparison), -limit)
        };
        let slack = unit - 1;
        let bounds = self.time_bounds(
            sides,
            &values,
            (low.map(|low| low * unit - slack), high.map(|high| high * unit + slack)),
            may_stamp,
        )?;
        Ok(bounds.map(|bounds| Bounds { slack, ..bounds }))
    }
}
