//! eKuiper's `meta(topic)` and `mqtt(topic)`: an `INCLUDE` written where it is used.

use super::Binder;
use super::block::Block;
use super::call::check_arity;
use crate::connectors::Item;
use crate::diagnostic::{Diagnostic, Result};
use crate::parse::ast::{self, ExprKind as Ast};
use crate::plan::Expr;

pub const NAMES: [&str; 2] = ["meta", "mqtt"];

/// The field that has the topic, also in a file that is replayed.
const TOPIC_FIELD: &str = "_rw_mqtt_topic";

impl Binder<'_> {
    pub(super) fn message_topic(&mut self, block: &Block<'_>, call: &ast::Call) -> Result<Expr> {
        check_arity(call, 1..=1)?;
        let refuse = |feature: &str| {
            Diagnostic::unsupported(call.span, format!("`{}` {feature}", call.name.text))
                .help("declare the stream with `INCLUDE topic AS topic`, or another item, and read that column")
        };
        if !matches!(&call.arguments[0].kind, Ast::Name(name) if name.text.eq_ignore_ascii_case("topic"))
        {
            return Err(refuse("of anything but `topic`"));
        }
        let rows = &block.relation;
        let connector = rows.input.and_then(|input| self.plan.inputs[input].connector.as_ref());
        if connector.is_none_or(|connector| connector.kind != "mqtt") {
            return Err(refuse("outside a stream with `TYPE = \"mqtt\"`"));
        }
        let column = self.hidden_field(rows, TOPIC_FIELD);
        if !self.plan.provides(rows.node, column) {
            return Err(refuse("of rows that are not the stream's own"));
        }
        let included = &mut self.input_of(rows).included;
        if included.iter().all(|(field, _)| field != TOPIC_FIELD) {
            included.push((TOPIC_FIELD.to_owned(), Item::Topic));
        }
        Ok(self.plan.read(column))
    }
}
