//! Windows that do not overlap and whose bounds depend on the rows: session, count and state windows.

use super::{Arrival, EmitWindow, Sequence, Window};
use crate::Context;
use crate::fold::Fold;
use crate::row::{Bytes, Values, unpack};
use crate::saved::encoded;
use crate::time::window_start;
use crate::value::Micros;

/// The window that is open.
struct Open<F> {
    start: Micros,
    last: Micros,
    rows: u64,
    label: Bytes,
    fold: F,
}

impl<F: Fold> Open<F> {
    #[inline]
    fn add<'a>(
        open: &'a mut Option<Self>,
        start: Micros,
        row: Arrival<'_, impl Values, impl Values>,
        cx: &Context,
    ) -> &'a Self {
        let new = || Self {
            start,
            last: start,
            rows: 0,
            label: Bytes::from(row.label.bytes(cx)),
            fold: F::default(),
        };
        let open = open.get_or_insert_with(new);
        row.input.with_bytes(cx, |input| open.fold.add(unpack(input)));
        (open.last, open.rows) = (row.time, open.rows + 1);
        open
    }

    fn close(open: &mut Option<Self>, end: Micros, emit: &mut EmitWindow<'_, F>) {
        if let Some(Self { start, label, fold, .. }) = open.take() {
            emit(Window { start, end, label: &label, fold: &fold, number: 0 });
        }
    }
}

/// When a session ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SessionRule {
    /// It ends this long after its last row.
    pub timeout: Micros,
    /// Whether a row exactly then still joins it.
    pub joins_at_timeout: bool,
    /// It is cut at the first multiple of this on the clock by which it has lasted that long.
    pub max: Option<Micros>,
    /// Whether a session holds the instant at which it is cut.
    pub holds_cut: bool,
}

/// The [`Sequence`] of session windows.
#[derive(Default)]
pub struct Sessions<F> {
    open: Option<Open<F>>,
    /// Where the last session was cut, and when it would have timed out.
    cut: Option<(Micros, Micros)>,
}

impl<F> Sessions<F> {
    /// The end of the open session if no more rows come, and whether it holds that instant.
    #[inline]
    fn end(&self, rule: &SessionRule) -> Option<(Micros, bool)> {
        let open = self.open.as_ref()?;
        let timeout = open.last.saturating_add(rule.timeout);
        let cut = rule.max.map(|max| {
            window_start(open.start - Micros::from(rule.holds_cut), max, 0).saturating_add(2 * max)
        });
        Some(
            cut.filter(|cut| *cut < timeout)
                .map_or((timeout, rule.joins_at_timeout), |cut| (cut, rule.holds_cut)),
        )
    }
}

impl<F: Fold> Sequence for Sessions<F> {
    type Rule = SessionRule;
    type Emit<'e> = EmitWindow<'e, F>;

    fn horizon(rule: &SessionRule) -> Option<Micros> {
        Some(rule.timeout)
    }

    #[inline]
    fn take(
        &mut self,
        _: &SessionRule,
        row: Arrival<'_, impl Values, impl Values>,
        cx: &Context,
        _: &mut EmitWindow<'_, F>,
    ) {
        let start = self
            .cut
            .take()
            .filter(|(_, timeout)| row.time <= *timeout)
            .map_or(row.time, |(cut, _)| cut);
        Open::add(&mut self.open, start, row, cx);
    }

    #[inline]
    fn due(&self, rule: &SessionRule) -> Option<Micros> {
        self.end(rule).map(|(end, holds_end)| end.saturating_add(Micros::from(holds_end)))
    }

    fn fire(&mut self, rule: &SessionRule, _: Micros, emit: &mut EmitWindow<'_, F>) {
        if let (Some((end, _)), Some(open)) = (self.end(rule), &self.open) {
            self.cut = Some((end, open.last.saturating_add(rule.timeout)))
                .filter(|(end, timeout)| end < timeout);
            Open::close(&mut self.open, end, emit);
        }
    }
}

const OPENS: u8 = 1;
const CLOSES: u8 = 2;

/// The mark of a row, from whether it meets a state window's two conditions.
#[inline]
pub fn segment_mark(opens: bool, closes: bool) -> u8 {
    u8::from(opens) * OPENS + u8::from(closes) * CLOSES
}

/// Which rows make a segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SegmentRule {
    /// Each so many.
    Count(u64),
    /// From one that opens through the next that closes.
    Between,
    /// From one that opens up to the next such.
    UntilNext,
}

/// The [`Sequence`] of count and state windows. One that is unfinished when the input ends is not emitted.
#[derive(Default)]
pub struct Segments<F>(Option<Open<F>>);

impl<F: Fold> Sequence for Segments<F> {
    type Rule = SegmentRule;
    type Emit<'e> = EmitWindow<'e, F>;

    fn horizon(_: &SegmentRule) -> Option<Micros> {
        None
    }

    #[inline]
    fn take(
        &mut self,
        rule: &SegmentRule,
        row: Arrival<'_, impl Values, impl Values>,
        cx: &Context,
        emit: &mut EmitWindow<'_, F>,
    ) {
        let (was_open, opens) = (self.0.is_some(), row.mark & OPENS != 0);
        if *rule == SegmentRule::UntilNext && opens {
            Open::close(&mut self.0, row.time, emit);
        }
        if was_open || opens || matches!(rule, SegmentRule::Count(_)) {
            let rows = Open::add(&mut self.0, row.time, row, cx).rows;
            if *rule == SegmentRule::Count(rows) || was_open && row.mark & CLOSES != 0 {
                Open::close(&mut self.0, row.time, emit);
            }
        }
    }
}

encoded!([F: Fold] Open<F> { start, last, rows, label, fold });
encoded!([F: Fold] Sessions<F> { open, cut });
encoded!([F: Fold] Segments<F> { 0 });
