//! Functions that give rows: `unnest` and its kin, in `FROM` and in a select list.

use super::Binder;
use super::block::{Block, Clause};
use super::call::check_arity;
use super::relation::{Named, Relation};
use super::shape::{JSONB, element_shape};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::functions::Coercion;
use crate::parse::ast::{self, FactorSource};
use crate::plan::{ColumnId, Expr, ExprKind, Op};
use crate::types::{Shape, Type};

/// A function that gives a row for each part of a value.
#[derive(Clone, Copy)]
pub struct Unnester {
    pub name: &'static str,
    /// The scalar function that makes that value from the arguments, unless it is the one argument.
    maker: Option<&'static str>,
    /// Whether the parts are an object's members.
    members: bool,
    /// The name of a part's position, if that is a column.
    position: Option<&'static str>,
    /// The name of a part, unless it is named after the function or its alias.
    value: Option<&'static str>,
    as_text: bool,
}

const fn elements(name: &'static str, maker: Option<&'static str>) -> Unnester {
    Unnester { name, maker, members: false, position: None, value: None, as_text: false }
}

const fn pairs(
    name: &'static str,
    members: bool,
    [position, value]: [&'static str; 2],
) -> Unnester {
    Unnester { members, position: Some(position), value: Some(value), ..elements(name, None) }
}

pub const UNNESTERS: [Unnester; 12] = [
    elements("unnest", None),
    elements("generate_series", Some("series")),
    elements("string_to_table", Some("string_to_array")),
    elements("regexp_split_to_table", Some("regexp_split_to_array")),
    elements("regexp_matches", Some("regexp_each_groups")),
    Unnester { as_text: true, ..elements("jsonb_object_keys", Some("keys")) },
    Unnester { value: Some("value"), ..elements("jsonb_array_elements", None) },
    Unnester { value: Some("value"), as_text: true, ..elements("jsonb_array_elements_text", None) },
    pairs("jsonb_each", true, ["key", "value"]),
    Unnester { as_text: true, ..pairs("jsonb_each_text", true, ["key", "value"]) },
    pairs("getarrayelements", false, ["ArrayIndex", "ArrayValue"]),
    pairs("getrecordproperties", true, ["PropertyName", "PropertyValue"]),
];

/// The columns for a part's position and value.
#[derive(Clone, Copy)]
pub struct PartColumns {
    pub position: ColumnId,
    pub element: ColumnId,
}

/// A call in a select list that waits for its place in the plan.
pub struct PendingUnnest {
    pub whole: Expr,
    pub columns: PartColumns,
}

pub fn unnester(call: &ast::Call) -> Option<Unnester> {
    UNNESTERS.into_iter().find(|unnester| call.name.text.eq_ignore_ascii_case(unnester.name))
}

pub fn is_unnester(factor: &ast::Factor) -> bool {
    matches!(&factor.source, FactorSource::Function(call) if unnester(call).is_some())
}

impl<'a> Binder<'a> {
    pub(super) fn new_parts(&mut self, members: bool) -> PartColumns {
        PartColumns {
            position: self
                .plan
                .add_column("position", if members { Type::Text } else { Type::Int8 }),
            element: self.plan.add_column("element", Type::Json),
        }
    }

    /// Copies each row for each part of `value`. If it `pads`, a row with none is kept.
    pub(super) fn place_unnest(
        &mut self,
        relation: &mut Relation,
        value: Expr,
        PartColumns { position, element }: PartColumns,
        pads: bool,
        span: Span,
    ) {
        let members = self.plan[position].ty == Type::Text;
        self.pipe(relation, Op::Unnest { value, members, pads, position, element }, span);
        relation.key.iter_mut().for_each(|key| key.push(position));
    }

    /// The value whose parts a call gives, and a part in terms of the columns that will hold it.
    fn whole_and_part(
        &mut self,
        block: &mut Block<'a>,
        unnester: Unnester,
        call: &'a ast::Call,
    ) -> Result<(PendingUnnest, Expr)> {
        let mut arguments = self.exprs(block, &call.arguments);
        let mut whole = match unnester.maker {
            Some("regexp_each_groups") => {
                arguments.resize(arguments.len().max(3), Expr::text(""));
                let groups = Shape::Plain(Type::Text).array().array();
                self.function("regexp_each_groups", arguments, call.span)?.shaped(Some(groups))
            }
            Some(maker) => self.function(maker, arguments, call.span)?,
            None => check_arity(call, 1..=1).map(|()| arguments.remove(0))?,
        };
        if super::convert::is_untyped(&whole) {
            whole = self.reshape(whole, &JSONB)?;
        }
        if whole.ty != Type::Json {
            return Err(Diagnostic::error(
                whole.span,
                format!("a value of type {} has no parts", whole.ty),
            ));
        }
        while unnester.name == "unnest" && matches!(element_shape(&whole), Some(Shape::Array(_))) {
            whole = self.function("array_flatten", vec![whole], call.span)?;
        }
        let columns = self.new_parts(unnester.members);
        let part = self.plan.read(columns.element).at(call.span);
        let part = match element_shape(&whole) {
            _ if unnester.as_text => self.convert(part, Type::Text, Coercion::Implicit)?,
            Some(shape) => self.typed_part(part, shape)?,
            None => part.shaped(whole.shape.as_ref().map(|_| JSONB)),
        };
        Ok((PendingUnnest { whole, columns }, part))
    }

    /// Joins each row with the rows that a function in `FROM` gives for it. If it `pads`, a row with none is kept.
    pub(super) fn apply(
        &mut self,
        relation: Relation,
        factor: &'a ast::Factor,
        pads: bool,
    ) -> Result<Relation> {
        let FactorSource::Function(call) = &factor.source else { return Ok(relation) };
        let Some(unnester) = unnester(call) else { return Ok(relation) };
        let mut block = Block::new(relation, Clause::IN_FROM);
        let (PendingUnnest { whole, columns }, part) =
            self.whole_and_part(&mut block, unnester, call)?;
        self.correlate(&mut block, None, call.span)?;
        let (mut relation, position) = (block.relation, self.plan.read(columns.position));
        self.place_unnest(&mut relation, whole, columns, pads, call.span);
        let qualifier = factor.alias.as_ref().map_or(unnester.name, |alias| &alias.text);
        let mut items =
            Vec::from_iter(unnester.position.map(|name| (name.to_owned(), position.clone())));
        match self.fields(&part, call.span)?.filter(|_| unnester.name == "unnest") {
            Some(fields) => items.extend(fields),
            None => items.push((unnester.value.unwrap_or(qualifier).to_owned(), part)),
        }
        if factor.with_ordinality && unnester.members {
            return Err(Diagnostic::unsupported(
                factor.span,
                "`WITH ORDINALITY` on an object's members",
            ));
        }
        items
            .extend(factor.with_ordinality.then(|| ("ordinality".to_owned(), position.shifted(1))));
        for (index, (name, value)) in items.into_iter().enumerate() {
            let name = factor.columns.get(index).map_or(name, |name| name.text.clone());
            let shape = value.shape.as_deref().cloned();
            let named = Named::new(&name, self.compute(&mut relation, &name, value));
            relation.columns.push(Named { qualifier: Some(qualifier.to_owned()), shape, ..named });
        }
        Ok(relation)
    }

    /// Queues a call in a select list, and gives its value in each of the rows that it makes.
    pub(super) fn unnest_call(
        &mut self,
        block: &mut Block<'a>,
        unnester: Unnester,
        call: &'a ast::Call,
    ) -> Result<Expr> {
        if block.clause != Clause::Select || block.in_aggregate || unnester.position.is_some() {
            let feature = format!("`{}` in {}", call.name.text, block.describe_place());
            return Err(Diagnostic::unsupported(call.span, feature).help("call it in `FROM`"));
        }
        let queued = block.unnests.len();
        let (pending, part) = self.whole_and_part(block, unnester, call)?;
        if block.unnests.len() > queued {
            return Err(Diagnostic::unsupported(
                call.span,
                "a function that gives rows within another",
            ));
        }
        block.unnests.push(pending);
        Ok(part)
    }

    /// Adds the calls of a select list. Several give their parts side by side, until the longest ends.
    pub(super) fn place_unnests(
        &mut self,
        relation: &mut Relation,
        mut calls: Vec<PendingUnnest>,
        span: Span,
    ) -> Result<()> {
        if calls.len() <= 1 {
            if let Some(PendingUnnest { whole, columns }) = calls.pop() {
                self.place_unnest(relation, whole, columns, false, span);
            }
            return Ok(());
        }
        let (mut wholes, mut lengths) = (Vec::new(), Vec::new());
        for call in &calls {
            let column = self.compute(relation, "array", call.whole.clone());
            wholes.push(self.plan.read(column));
            lengths.push(self.function("array_length", vec![self.plan.read(column)], span)?);
        }
        let longest = Expr::new(ExprKind::Extreme { values: lengths, greatest: true }, Type::Int4);
        let (numbers, columns) =
            (self.function("series", vec![Expr::bigint(1), longest], span)?, self.new_parts(false));
        self.place_unnest(relation, numbers, columns, false, span);
        for (call, whole) in calls.into_iter().zip(wholes) {
            let part =
                self.function("json_element", vec![whole, self.plan.read(columns.position)], span)?;
            self.define(relation, call.columns.element, part);
        }
        Ok(())
    }
}
