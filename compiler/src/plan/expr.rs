//! Typed expressions over columns. Every conversion is explicit.

use rulec_runtime::value::{Date, Interval, Micros, Numeric, Time, Timestamp, Timestamptz, Unit};

use super::ColumnId;
use crate::diagnostic::Span;
use crate::functions::Overload;
use crate::parse::ast::Comparison;
use crate::types::{Shape, Type};

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    /// Where it was written, if it was.
    pub span: Span,
    /// For JSON, the array, struct or `jsonb` that it is declared as. Only the binder reads this.
    pub shape: Option<Box<Shape>>,
}

/// Two expressions are equal if they compute the same, wherever they stand.
impl PartialEq for Expr {
    fn eq(&self, other: &Self) -> bool {
        self.ty == other.ty && self.kind == other.kind
    }
}

/// The SQL text that a failure at run time is blamed on. It is no part of an expression's identity.
#[derive(Clone, Debug, Default)]
pub struct Origin(pub String);

impl PartialEq for Origin {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Null,
    /// A constant. Its type may be [`Type::Json`].
    Literal(Literal),
    Column(ColumnId),
    /// A function, operator or cast. A failure is null, and is reported unless there is no origin.
    Call {
        name: &'static str,
        overload: &'static Overload,
        arguments: Vec<Expr>,
        origin: Option<Origin>,
    },
    /// A member of a JSON object. If it is `expected`, its absence from every event is reported.
    Member {
        object: Box<Expr>,
        name: String,
        exact: bool,
        expected: bool,
    },
    /// A JSON value as an instant, where numbers count as they do in `input`.
    Instant {
        value: Box<Expr>,
        input: usize,
        origin: Origin,
    },
    /// A comparison of two values of one type.
    Compare(Comparison, Box<[Expr; 2]>, Origin),
    IsDistinct(Box<[Expr; 2]>),
    IsNull(Box<Expr>),
    /// Whether a value is one of these constants, which are in ascending order.
    Among(Box<Expr>, Vec<Literal>),
    Not(Box<Expr>),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    /// Pairs of condition and result, and then the result if none holds.
    Case(Vec<Expr>),
    Coalesce(Vec<Expr>),
    /// The greatest or least value that is not null.
    Extreme {
        values: Vec<Expr>,
        greatest: bool,
    },
    /// A time in microseconds, moved on by so many.
    Shift(Box<Expr>, Micros),
    /// The start of the window that holds a time in microseconds.
    WindowStart {
        time: Box<Expr>,
        size: Micros,
        offset: Micros,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Bool(bool),
    Int(i64),
    Float(f64),
    Numeric(Numeric),
    Text(String),
    Date(Date),
    Time(Time),
    Timestamp(Timestamp),
    Timestamptz(Timestamptz),
    Interval(Interval),
    /// The argument of a parameter that takes a unit of time.
    Unit(Unit),
}

/// The operands of an expression, by shared or by mutable reference.
macro_rules! operands {
    ($kind:expr, $iter:ident, $one:path) => {
        match $kind {
            ExprKind::Null | ExprKind::Literal(_) | ExprKind::Column(_) => Default::default(),
            ExprKind::Member { object: operand, .. }
            | ExprKind::Instant { value: operand, .. }
            | ExprKind::IsNull(operand)
            | ExprKind::Among(operand, _)
            | ExprKind::Not(operand)
            | ExprKind::Shift(operand, _)
            | ExprKind::WindowStart { time: operand, .. } => $one(operand).$iter(),
            ExprKind::Compare(_, pair, _) | ExprKind::IsDistinct(pair) => pair.$iter(),
            ExprKind::Call { arguments: operands, .. }
            | ExprKind::And(operands)
            | ExprKind::Or(operands)
            | ExprKind::Case(operands)
            | ExprKind::Coalesce(operands)
            | ExprKind::Extreme { values: operands, .. } => operands.$iter(),
        }
    };
}

impl Expr {
    pub fn new(kind: ExprKind, ty: Type) -> Self {
        Self { kind, ty, span: Span::default(), shape: None }
    }

    pub fn shaped(self, shape: Option<Shape>) -> Self {
        Self { shape: shape.filter(|shape| shape.ty() == Type::Json).map(Box::new), ..self }
    }

    /// A value with the type and shape of this one.
    pub fn alike(&self, kind: ExprKind) -> Self {
        Self { shape: self.shape.clone(), ..Self::new(kind, self.ty) }
    }

    pub fn at(self, span: Span) -> Self {
        Self { span, ..self }
    }

    pub fn null(ty: Type) -> Self {
        Self::new(ExprKind::Null, ty)
    }

    pub fn literal(literal: Literal, ty: Type) -> Self {
        Self::new(ExprKind::Literal(literal), ty)
    }

    pub fn bool(value: bool) -> Self {
        Self::literal(Literal::Bool(value), Type::Bool)
    }

    pub fn bigint(value: i64) -> Self {
        Self::literal(Literal::Int(value), Type::Int8)
    }

    pub fn text(value: impl Into<String>) -> Self {
        Self::literal(Literal::Text(value.into()), Type::Text)
    }

    pub fn compare(self, comparison: Comparison, other: Self) -> Self {
        Self::new(
            ExprKind::Compare(comparison, Box::new([self, other]), Origin::default()),
            Type::Bool,
        )
    }

    pub fn null_test(self) -> Self {
        Self::new(ExprKind::IsNull(Box::new(self)), Type::Bool)
    }

    pub fn presence_test(self) -> Self {
        self.null_test().negated()
    }

    pub fn negated(self) -> Self {
        Self::new(ExprKind::Not(Box::new(self)), Type::Bool)
    }

    /// This value, or `other` if it is null.
    pub fn or_else(self, other: Self) -> Self {
        let alike = self.alike(ExprKind::Null);
        Self { kind: ExprKind::Coalesce(vec![self, other]), ..alike }
    }

    /// This condition, with null as false.
    pub fn or_false(self) -> Self {
        self.or_else(Self::bool(false))
    }

    /// `then` if this condition holds, or else `otherwise`.
    pub fn choose(self, then: Self, otherwise: Self) -> Self {
        let alike = then.alike(ExprKind::Null);
        Self { kind: ExprKind::Case(vec![self, then, otherwise]), ..alike }
    }

    /// This value if `condition` holds, or else null.
    pub fn only_if(self, condition: Self) -> Self {
        let null = Self::null(self.ty);
        if condition == Self::bool(true) { self } else { condition.choose(self, null) }
    }

    pub fn all(conditions: impl IntoIterator<Item = Self>) -> Self {
        Self::chain(conditions, true, ExprKind::And)
    }

    /// The column without a type that this call compares with a number, if it does.
    pub fn compared_json(&self) -> Option<ColumnId> {
        let ExprKind::Call { name: "json_compare" | "json_equals", arguments, .. } = &self.kind
        else {
            return None;
        };
        matches!(arguments[1].as_literal()?, Literal::Int(_) | Literal::Float(_))
            .then(|| arguments[0].as_column())?
    }

    pub fn any(conditions: impl IntoIterator<Item = Self>) -> Self {
        Self::chain(conditions, false, ExprKind::Or)
    }

    fn chain(
        conditions: impl IntoIterator<Item = Self>,
        neutral: bool,
        kind: fn(Vec<Self>) -> ExprKind,
    ) -> Self {
        let mut conditions: Vec<_> =
            conditions.into_iter().filter(|condition| *condition != Self::bool(neutral)).collect();
        match conditions.len() {
            0 => Self::bool(neutral),
            1 => conditions.remove(0),
            _ => Self::new(kind(conditions), Type::Bool),
        }
    }

    pub fn shifted(self, by: Micros) -> Self {
        if by == 0 { self } else { Self::new(ExprKind::Shift(Box::new(self), by), Type::Int8) }
    }

    /// The conditions that must all hold for this one to.
    pub fn conjuncts(self) -> Vec<Self> {
        match self.kind {
            ExprKind::And(operands) => operands.into_iter().flat_map(Self::conjuncts).collect(),
            ExprKind::Coalesce(mut operands) if operands[1..] == [Self::bool(false)] => {
                operands.remove(0).conjuncts()
            }
            ExprKind::Literal(Literal::Bool(true)) => Vec::new(),
            _ => vec![self],
        }
    }

    pub fn as_column(&self) -> Option<ColumnId> {
        if let ExprKind::Column(column) = self.kind { Some(column) } else { None }
    }

    pub fn as_literal(&self) -> Option<&Literal> {
        if let ExprKind::Literal(literal) = &self.kind { Some(literal) } else { None }
    }

    pub fn operands(&self) -> std::slice::Iter<'_, Self> {
        operands!(&self.kind, iter, std::slice::from_ref::<Self>)
    }

    pub fn operands_mut(&mut self) -> std::slice::IterMut<'_, Self> {
        operands!(&mut self.kind, iter_mut, std::slice::from_mut::<Self>)
    }

    /// Whether this expression or any part of it passes a test.
    pub fn has(&self, test: &mut impl FnMut(&Self) -> bool) -> bool {
        test(self) || self.operands().any(|operand| operand.has(test))
    }

    /// The columns read, in order and with repeats.
    pub fn columns(&self) -> Vec<ColumnId> {
        let mut columns = Vec::new();
        self.has(&mut |part| {
            columns.extend(part.as_column());
            false
        });
        columns
    }

    /// Whether computing it twice could give two results.
    pub fn is_volatile(&self) -> bool {
        self.has(
            &mut |part| matches!(part.kind, ExprKind::Call { overload, .. } if overload.volatile),
        )
    }

    /// Replaces each outermost part for which `replacement` has one.
    pub fn replace(&mut self, replacement: &mut impl FnMut(&Self) -> Option<Self>) {
        match replacement(self) {
            Some(new) => *self = Self { shape: self.shape.take(), ..new.at(self.span) },
            None => self.operands_mut().for_each(|operand| operand.replace(replacement)),
        }
    }
}
