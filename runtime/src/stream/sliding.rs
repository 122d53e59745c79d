//! The sliding window that emits whenever a row enters or leaves it.

use super::{Arrival, EmitWindow, Sequence, Window, evict};
use crate::Context;
use crate::fold::Fold;
use crate::row::{Bytes, Values, unpack};
use crate::saved::encoded;
use crate::state::Queue;
use crate::value::Micros;

/// The [`Sequence`] of windows `(t - size, t]`, one for each instant at which their rows change.
/// Its rule is the size.
#[derive(Default)]
pub struct EnterAndLeave<F> {
    fold: F,
    inputs: Queue,
    label: Bytes,
    /// The instant at which rows last entered, until its window is emitted.
    entered: Option<Micros>,
}

impl<F: Fold> Sequence for EnterAndLeave<F> {
    type Rule = Micros;
    type Emit<'e> = EmitWindow<'e, F>;

    fn horizon(_: &Micros) -> Option<Micros> {
        Some(0)
    }

    fn take(
        &mut self,
        _: &Micros,
        row: Arrival<'_, impl Values, impl Values>,
        cx: &Context,
        _: &mut EmitWindow<'_, F>,
    ) {
        if self.inputs.is_empty() {
            self.label = Bytes::from(row.label.bytes(cx));
        }
        row.input.with_bytes(cx, |input| self.fold.add(unpack(input)));
        self.inputs.push(row.time, 0, row.input);
        self.entered = Some(row.time);
    }

    fn due(&self, size: &Micros) -> Option<Micros> {
        let leaves = self.inputs.front()?.time.saturating_add(*size);
        Some(self.entered.map_or(leaves, |entered| entered.min(leaves)).saturating_add(1))
    }

    fn fire(&mut self, size: &Micros, due: Micros, emit: &mut EmitWindow<'_, F>) {
        let (start, end) = (due - 1 - size, due - 1);
        self.entered.take_if(|entered| *entered <= end);
        evict(&mut self.fold, &mut self.inputs, usize::MAX, |time, _| {
            time <= start || due == Micros::MAX
        });
        if !self.inputs.is_empty() {
            emit(Window { start, end, label: &self.label, fold: &self.fold, number: 0 });
        }
    }
}

encoded!([F: Fold] EnterAndLeave<F> { fold, inputs, label, entered });
