//! Expressions as people would write them.

use rulec_runtime::Context;
use rulec_runtime::value::{Datum, Interval, Micros};

use crate::parse::ast::Comparison;
use crate::plan::{Aggregate, Expr, ExprKind, Literal, Plan, SortKey};
use crate::types::Type;

pub fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

pub fn duration(micros: Micros) -> String {
    const UNITS: [(Micros, &str); 6] = [
        (86_400_000_000, "d"),
        (3_600_000_000, "h"),
        (60_000_000, "m"),
        (1_000_000, "s"),
        (1000, "ms"),
        (1, "µs"),
    ];
    let (length, unit) = UNITS
        .into_iter()
        .find(|(length, _)| micros % length == 0)
        .filter(|_| micros != 0)
        .unwrap_or(UNITS[3]);
    format!("{}{unit}", micros / length)
}

fn literal(literal: &Literal) -> String {
    let datum = match *literal {
        Literal::Bool(value) => return value.to_string(),
        Literal::Int(value) => return value.to_string(),
        Literal::Float(value) => return value.to_string(),
        Literal::Numeric(value) => return value.to_string(),
        Literal::Text(ref text) => return format!("'{}'", text.replace('\'', "''")),
        Literal::Unit(unit) => return format!("{unit:?}").to_lowercase(),
        Literal::Date(value) => Datum::from(value),
        Literal::Time(value) => value.into(),
        Literal::Timestamp(value) => value.into(),
        Literal::Timestamptz(value) => value.into(),
        Literal::Interval(value @ Interval { .. }) => value.into(),
    };
    let cx = Context::default();
    format!("'{}'", cx.text(|out| datum.write_text(out, cx.zone())).as_str())
}

impl Plan {
    pub fn show(&self, expr: &Expr) -> String {
        let joined = |operands: &[Expr], separator: &str| {
            operands
                .iter()
                .map(|operand| self.show_operand(operand))
                .collect::<Vec<_>>()
                .join(separator)
        };
        match &expr.kind {
            ExprKind::Null => "NULL".to_owned(),
            ExprKind::Literal(value) => literal(value),
            ExprKind::Column(column) => self[*column].name.clone(),
            ExprKind::Call { name: "cast", arguments, .. } if expr.ty == Type::Json => {
                self.show(&arguments[0])
            }
            ExprKind::Call { name: "cast", arguments, .. } => {
                format!("{}::{}", self.show_operand(&arguments[0]), expr.ty)
            }
            ExprKind::Call { name: "json_equals", arguments, .. } => joined(arguments, " = "),
            ExprKind::Call { name, arguments, .. } if name.starts_with(char::is_alphabetic) => {
                format!("{name}({})", self.show_all(arguments))
            }
            ExprKind::Call { name, arguments, .. } if arguments.len() == 1 => {
                format!("{name}{}", joined(arguments, ""))
            }
            ExprKind::Call { name, arguments, .. } => joined(arguments, &format!(" {name} ")),
            ExprKind::Member { object, name, .. } => {
                format!("{}.{name}", self.show_operand(object))
            }
            ExprKind::Instant { value, .. } => format!("{}::timestamptz", self.show_operand(value)),
            ExprKind::Compare(comparison, sides, _) => {
                let sides = if let ExprKind::Call { name: "json_compare", arguments, .. } =
                    &sides[0].kind
                {
                    &arguments[..]
                } else {
                    &sides[..]
                };
                joined(
                    sides,
                    match comparison {
                        Comparison::Equal => " = ",
                        Comparison::NotEqual => " <> ",
                        Comparison::Less => " < ",
                        Comparison::LessOrEqual => " <= ",
                        Comparison::Greater => " > ",
                        Comparison::GreaterOrEqual => " >= ",
                    },
                )
            }
            ExprKind::IsDistinct(sides) => joined(&sides[..], " IS DISTINCT FROM "),
            ExprKind::IsNull(value) => format!("{} IS NULL", self.show_operand(value)),
            ExprKind::Among(value, members) => {
                format!("{} IN ({} constants)", self.show_operand(value), members.len())
            }
            ExprKind::Not(operand) => match &operand.kind {
                ExprKind::IsNull(value) => format!("{} IS NOT NULL", self.show_operand(value)),
                _ => format!("NOT {}", self.show_operand(operand)),
            },
            ExprKind::And(operands) => joined(operands, " AND "),
            ExprKind::Or(operands) => joined(operands, " OR "),
            ExprKind::Case(parts) => {
                let (branches, otherwise) = parts.as_chunks::<2>();
                let branches: String = branches
                    .iter()
                    .map(|[condition, result]| {
                        format!(" WHEN {} THEN {}", self.show(condition), self.show(result))
                    })
                    .collect();
                let otherwise = if otherwise[0].kind == ExprKind::Null {
                    String::new()
                } else {
                    format!(" ELSE {}", self.show(&otherwise[0]))
                };
                format!("CASE{branches}{otherwise} END")
            }
            ExprKind::Coalesce(values) => format!("coalesce({})", self.show_all(values)),
            ExprKind::Extreme { values, greatest } => format!(
                "{}({})",
                if *greatest { "greatest" } else { "least" },
                self.show_all(values)
            ),
            ExprKind::Shift(time, by) => format!(
                "{} {} {}",
                self.show_operand(time),
                if *by < 0 { '-' } else { '+' },
                duration(by.saturating_abs())
            ),
            ExprKind::WindowStart { time, size, offset: 0 } => {
                format!("floor({}, {})", self.show(time), duration(*size))
            }
            ExprKind::WindowStart { time, size, offset } => {
                format!("floor({}, {}, {})", self.show(time), duration(*size), duration(*offset))
            }
        }
    }

    fn show_operand(&self, expr: &Expr) -> String {
        let is_compound = match &expr.kind {
            ExprKind::Call { name, .. } => {
                !name.starts_with(char::is_alphabetic) || *name == "json_equals"
            }
            kind => matches!(
                kind,
                ExprKind::Compare(..)
                    | ExprKind::IsDistinct(_)
                    | ExprKind::Not(_)
                    | ExprKind::And(_)
                    | ExprKind::Or(_)
                    | ExprKind::Shift(..)
            ),
        };
        if is_compound { format!("({})", self.show(expr)) } else { self.show(expr) }
    }

    pub fn show_all(&self, exprs: &[Expr]) -> String {
        list(exprs.iter().map(|expr| self.show(expr)))
    }

    pub fn show_order(&self, keys: &[SortKey]) -> String {
        list(
            keys.iter()
                .map(|key| self.show(&key.value) + if key.descending { " DESC" } else { "" }),
        )
    }

    pub fn show_aggregate(&self, aggregate: &Aggregate) -> String {
        let name = heck::AsSnakeCase(format!("{:?}", aggregate.fold)).to_string();
        let name = if name.starts_with("sum_") { "sum" } else { &name };
        let arguments = match &aggregate.arguments[..] {
            [only] if name == "count" && *only == Expr::bool(true) => "*".to_owned(),
            [only @ Expr { kind: ExprKind::Case(_), .. }] if name == "count" => list(
                only.operands()
                    .take(1)
                    .map(|present| self.show(present).replace(" IS NOT NULL", "")),
            ),
            all => self.show_all(all),
        };
        let distinct = if aggregate.distinct.is_some() { "DISTINCT " } else { "" };
        let order = if aggregate.order.is_empty() {
            String::new()
        } else {
            format!(" ORDER BY {}", self.show_order(&aggregate.order))
        };
        let filter = aggregate
            .filter
            .as_ref()
            .map_or(String::new(), |filter| format!(" FILTER ({})", self.show(filter)));
        format!("{name}({distinct}{arguments}{order}){filter}")
    }
}
