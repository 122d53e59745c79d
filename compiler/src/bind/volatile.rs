//! Refuses `now()` and `random()` where a result would depend on when they happened to be computed.

use rulec_runtime::pipeline::OutputKind;

use super::Binder;
use crate::diagnostic::Diagnostic;
use crate::plan::{Expr, ExprKind, Op};

/// What the rows of a node go on to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    /// Nothing that keeps running.
    None,
    /// Results that tell of a moment.
    Events,
    /// Results that claim to be true at every moment.
    Standing,
}

/// The first call in an expression whose result varies, and whether it reads the clock.
fn volatile_call(expr: &Expr) -> Option<(&Expr, &'static str, bool)> {
    match &expr.kind {
        ExprKind::Call { name, overload, .. } if overload.volatile => {
            Some((expr, name, overload.path.starts_with("time::")))
        }
        _ => expr.operands().find_map(volatile_call),
    }
}

impl Binder<'_> {
    pub(super) fn refuse_stale_values(&mut self) {
        let (mut uses, mut errors) = (vec![Use::None; self.plan.nodes.len()], Vec::new());
        for id in self.plan.node_ids().rev() {
            let node = &self.plan[id];
            let used = match &node.op {
                _ if node.once.is_some() => Use::None,
                Op::Store => Use::Standing,
                Op::Output { index, .. } if self.plan.outputs[*index].kind != OutputKind::View => {
                    Use::Events
                }
                Op::Window(_) | Op::Alert(_) => uses[id.0].min(Use::Events),
                Op::Group(_) | Op::Top(_) if node.changing && uses[id.0] != Use::None => {
                    Use::Standing
                }
                _ => uses[id.0],
            };
            node.inputs.iter().for_each(|input| uses[input.0] = uses[input.0].max(used));
            let is_retracted = matches!(node.inputs[..], [input, ..] if self.plan[input].changing);
            let is_stored = !node.from_stream;
            let is_stale = is_stored
                || used == Use::Standing && matches!(node.op, Op::Filter(_) | Op::Join(_));
            let mut check = |expr: &mut Expr| match volatile_call(expr)
                .filter(|_| used != Use::None)
            {
                Some((call, name, true)) if is_stale || is_retracted => errors.push(
                    Diagnostic::unsupported(
                        call.span,
                        format!(
                            "a temporal filter, or `{name}()` in a result that is kept up to date,"
                        ),
                    )
                    .label("the result would not change as time passes")
                    .help("use a window, `SET retention`, or an alert with `RAISE WHEN SILENT`"),
                ),
                Some((call, name, _)) if is_retracted => errors.push(
                    Diagnostic::error(
                        call.span,
                        format!("`{name}()` needs rows that are only ever added"),
                    )
                    .label("it would give another value when a row is taken back"),
                ),
                _ => {}
            };
            let op = &mut self.plan[id].op;
            op.exprs_mut(0).into_iter().for_each(&mut check);
            op.own_exprs_mut().into_iter().for_each(check);
        }
        errors.into_iter().rev().for_each(|error| self.report(error));
    }
}
