//! Windows in `GROUP BY`. Four systems' spellings are read into one [`Spec`].

use rulec_runtime::stream::SessionRule;
use rulec_runtime::value::Micros;

use super::block::{Block, Clause};
use super::call::check_arity;
use super::{Binder, settings};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::dialect::Sliding;
use crate::parse::ast::{self, ExprKind as Ast};
use crate::plan::Expr;

pub const NAMES: &[&str] = &[
    "tumblingwindow",
    "hoppingwindow",
    "slidingwindow",
    "sessionwindow",
    "countwindow",
    "countingwindow",
    "statewindow",
    "tumbling",
    "hopping",
    "sliding",
    "session",
    "globalwindow",
    "windows",
];

/// The most hopping windows that one row may be in.
const MAX_COPIES: Micros = 10_000;
/// The most rows in a count window.
const MAX_COUNT: i64 = 100_000_000;

/// A window in `GROUP BY`.
pub struct Spec {
    pub shape: Shape,
    /// The keys that each have windows of their own, or `None` for those in `GROUP BY`.
    pub partition: Option<Vec<Expr>>,
    /// The rows that it takes at all.
    pub filter: Option<Expr>,
    pub span: Span,
}

pub enum Shape {
    Fixed(Grid),
    /// The rows with one time.
    Snapshot,
    /// For each row that meets `trigger`, from `back` before it to `ahead` after.
    Sliding {
        back: Micros,
        ahead: Micros,
        trigger: Expr,
    },
    EnterAndLeave(Micros),
    Session(SessionRule),
    /// The last `size` rows, at every so many.
    Count {
        size: i64,
        every: i64,
    },
    /// The rows of a key until their aggregates meet a condition.
    Global(Expr),
    State {
        opens: Expr,
        closes: Option<Expr>,
    },
}

/// Windows of `size` that start at multiples of `hop` past `offset`.
#[derive(Clone, Copy)]
pub struct Grid {
    pub size: Micros,
    pub hop: Micros,
    pub offset: Micros,
    pub holds_end: bool,
    /// Whether windows that start before the first row's hop are left out.
    pub skips_earlier: bool,
}

pub fn is_window(call: &ast::Call) -> bool {
    NAMES.contains(&call.name.text.to_lowercase().as_str())
}

impl Grid {
    pub fn new(size: Micros, hop: Micros, offset: Micros, span: Span) -> Result<Self> {
        let (size, hop) = (
            settings::positive(size, "a window's size", span)?,
            settings::positive(hop, "a window's hop", span)?,
        );
        if size / hop > MAX_COPIES {
            return Err(Diagnostic::error(span, format!("each row would be in {} windows, and the limit is {MAX_COPIES}", size / hop))
                .help("make the hop longer, or use a sliding window, whose cost does not depend on its length"));
        }
        Ok(Self { size, hop, offset, holds_end: false, skips_earlier: false })
    }
}

impl Spec {
    pub fn new(shape: Shape, span: Span) -> Self {
        Self { shape, partition: None, filter: None, span }
    }
}

impl<'a> Binder<'a> {
    pub(super) fn window_spec(
        &mut self,
        block: &mut Block<'a>,
        call: &'a ast::Call,
    ) -> Result<Spec> {
        let (name, span) = (call.name.text.to_lowercase(), call.span);
        let name = name.trim_suffix("window");
        let over = call.over.as_ref();
        let own_partition = over.map_or(Vec::new(), |over| self.exprs(block, &over.partition_by));
        let when = over.and_then(|over| over.when.as_ref());
        let (shape, is_per_key) = match name {
            "tumbling" | "hopping" | "sliding" | "session" => {
                self.time_window(block, name, call, when)?
            }
            "count" | "counting" => {
                check_arity(call, 1..=if name == "count" { 2 } else { 1 })?;
                let mut counts = Vec::new();
                for count in &call.arguments {
                    counts.push(settings::positive(
                        self.whole_number(count, "a count")?,
                        "a count",
                        count.span,
                    )?);
                }
                if counts.iter().any(|count| *count > MAX_COUNT) {
                    return Err(Diagnostic::error(
                        span,
                        format!("a count window can have at most {MAX_COUNT} rows"),
                    ));
                }
                (
                    Shape::Count { size: counts[0], every: counts[counts.len() - 1] },
                    name == "counting",
                )
            }
            "state" => {
                check_arity(call, 1..=2)?;
                let opens = self.condition(block, &call.arguments[0]);
                (
                    Shape::State {
                        opens,
                        closes: call.arguments.get(1).map(|closes| self.condition(block, closes)),
                    },
                    false,
                )
            }
            "global" if block.clause == Clause::GroupBy => {
                check_arity(call, 1..=1)?;
                block.clause = Clause::Result;
                let trigger = self.condition(block, &call.arguments[0]);
                block.clause = Clause::GroupBy;
                (Shape::Global(trigger), true)
            }
            _ => return Err(Diagnostic::unsupported(span, format!("`{}` here", call.name.text))),
        };
        if let Some(over) = over.filter(|over| {
            when.is_some() && !matches!(shape, Shape::Sliding { .. })
                || !over.order_by.is_empty()
                || over.frame.is_some()
                || over.session_gap.is_some()
                || over.limit_duration.is_some()
                || is_per_key && !own_partition.is_empty()
        }) {
            return Err(Diagnostic::unsupported(
                over.span,
                format!("this `OVER` on `{}`", call.name.text),
            ));
        }
        let filter = call.filter.as_ref().map(|filter| self.condition(block, filter));
        Ok(Spec { shape, partition: (!is_per_key).then_some(own_partition), filter, span })
    }

    /// A window measured in time, and whether each group has its own.
    fn time_window(
        &mut self,
        block: &mut Block<'a>,
        name: &str,
        call: &'a ast::Call,
        when: Option<&'a ast::Expr>,
    ) -> Result<(Shape, bool)> {
        check_arity(call, 1..=4)?;
        let (span, windows) = (call.span, &self.dialect.windows);
        let (unit, rest) = match &call.arguments[..] {
            [unit @ ast::Expr { kind: Ast::Name(_), .. }, rest @ ..] if !rest.is_empty() => {
                (Some(unit), rest)
            }
            all => (None, all),
        };
        let is_named = matches!(rest[0].kind, Ast::Call(_));
        // Only StreamSQL writes durations as strings or bare seconds.
        let is_plain = unit.is_none() && !is_named;
        let mut lengths = Vec::new();
        for argument in rest {
            lengths.push(match (&argument.kind, unit) {
                (Ast::Number(seconds), None) => settings::duration(seconds, argument.span)?,
                (Ast::Call(_), _) | (_, None) => self.duration(argument)?,
                (_, Some(unit)) => self.amount(unit, argument)?,
            });
        }
        let positive = |length| settings::positive(length, "a window's size", span);
        let holds_end = windows.hold_end && !is_plain;
        let session = |timeout, max: Option<Micros>| -> Result<Shape> {
            Ok(Shape::Session(SessionRule {
                timeout: positive(timeout)?,
                joins_at_timeout: !is_plain,
                max: max.map(positive).transpose()?,
                holds_cut: holds_end,
            }))
        };
        Ok(match (name, &lengths[..]) {
            ("tumbling", &[size] | &[size, _]) => {
                (Shape::Fixed(Grid { holds_end, ..Grid::new(size, size, lengths.get(1).copied().unwrap_or(0), span)? }), true)
            }
            // These windows end, and do not start, at multiples of the hop.
            ("hopping", &[size, hop] | &[size, hop, _]) => {
                (Shape::Fixed(Grid { holds_end, ..Grid::new(size, hop, lengths.get(2).copied().unwrap_or(0) - size, span)? }), true)
            }
            ("sliding", &[size, hop]) if is_plain => (Shape::Fixed(Grid { skips_earlier: true, ..Grid::new(size, hop, 0, span)? }), true),
            ("sliding", &[size]) if windows.sliding == Sliding::EnterAndLeave => (Shape::EnterAndLeave(positive(size)?), true),
            ("sliding", &[back] | &[back, _]) => {
                let ahead = lengths.get(1).copied().unwrap_or(0);
                positive(if back.min(ahead) < 0 { -1 } else { back + ahead })?;
                let trigger = when.map_or(Expr::bool(true), |when| self.condition(block, when));
                let is_per_key = self.dialect.windows.sliding != Sliding::AllGroups;
                (Shape::Sliding { back, ahead, trigger }, is_per_key)
            }
            ("session", &[timeout]) => (session(timeout, None)?, is_plain && call.over.is_none()),
            ("session", &[first, second]) if !is_plain => match windows.timeout_first.or(is_named.then_some(true)) {
                Some(true) => (session(first, Some(second))?, false),
                Some(false) => (session(second, Some(first))?, false),
                None => {
                    return Err(Diagnostic::error(span, "systems differ on which of these is the timeout")
                        .help("write `SessionWindow('30s')` or `SessionWindow(Timeout(second, 30), MaxDuration(minute, 5))`, or choose `--dialect azure` or `ekuiper`"));
                }
            },
            _ => return Err(Diagnostic::error(span, format!("`{}` cannot take these arguments", call.name.text)).help("give a unit and a size, as in `TumblingWindow(minute, 5)` or `HoppingWindow(minute, 5, 1)`")),
        })
    }
}
