//! Drives a pipeline inside another program, for `rule!`. It starts no thread and reads no clock.

mod save;
mod to_sql;

use std::fmt;
use std::time::{SystemTime, UNIX_EPOCH};

pub use save::RestoreError;
pub use to_sql::{Fields, ToSql, as_str, result};

use crate::decode::{Batch, Format, JsonFormat, More};
use crate::pipeline::{InputKind, Manifest, Now, Pipeline};
use crate::value::Micros;
use crate::{Context, Problem, Reason};

/// What was wrong with the events of one call. The rest of them were processed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rejects(pub Vec<Problem>);

impl fmt::Display for Rejects {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            &self.0.iter().map(|problem| problem.message.as_str()).collect::<Vec<_>>().join("; "),
        )
    }
}

impl std::error::Error for Rejects {}

impl Rejects {
    #[cold]
    fn after_finish() -> Self {
        let message = "`finish` has ended the input".to_owned();
        Self(vec![Problem { reason: Reason::Late, message, record: None }])
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    /// The file's statements have yet to run.
    New,
    Running,
    Finished,
}

/// A pipeline with what it needs between calls. Its streams count as live.
pub struct Host<P> {
    pipeline: P,
    manifest: &'static Manifest,
    cx: Context,
    now: Now,
    phase: Phase,
    /// Whether the time until the next tick is an outage.
    was_away: bool,
    /// What it was restored from, until it starts.
    restored: Option<Vec<u8>>,
    not_restored: Vec<String>,
    /// What each lookup's total was last said to be.
    totals: Vec<Option<String>>,
    formats: Vec<Option<JsonFormat>>,
    batch: Batch,
}

impl<P> Host<P> {
    /// A host for a pipeline. One that has no statements or clocks, and so no `needs_start`, runs at once.
    pub fn new(pipeline: P, manifest: &'static Manifest, needs_start: bool) -> Self {
        let cx = (manifest.zone)()
            .map(Context::new)
            .unwrap_or_default()
            .with_date_order(manifest.date_order);
        let formats = manifest.inputs.iter().map(|_| None).collect();
        Self {
            pipeline,
            manifest,
            cx,
            now: Now::default(),
            phase: if needs_start { Phase::New } else { Phase::Running },
            was_away: false,
            restored: None,
            not_restored: Vec::new(),
            totals: Vec::new(),
            formats,
            batch: Batch::default(),
        }
    }

    /// The pipeline, to read from.
    pub fn pipeline(&self) -> &P {
        &self.pipeline
    }

    /// Some notices, and after them those `totals` that differ from the last call's.
    pub fn news(&mut self, mut notices: Vec<String>, totals: Vec<Option<String>>) -> Vec<String> {
        self.totals.resize(totals.len(), None);
        let changed = totals.iter().zip(&self.totals).filter(|(new, old)| new != old);
        notices.extend(changed.filter_map(|(total, _)| total.clone()));
        self.totals = totals;
        notices
    }

    /// Does one piece of work, and gives what went wrong in it.
    #[inline]
    pub fn run<Out>(
        &mut self,
        out: &mut Out,
        work: impl FnOnce(&mut P, &Context, &mut Out),
    ) -> Result<(), Rejects>
    where
        P: Pipeline<Out>,
    {
        self.push(true, out, |pipeline, fields, out| work(pipeline, fields.cx, out))
    }

    /// The same for a typed event. Rules that only compare and pass on do not `use_context`, and
    /// then pay nothing for it. A pipeline that needs a start does use it.
    #[inline(always)]
    pub fn push<Out>(
        &mut self,
        use_context: bool,
        out: &mut Out,
        work: impl FnOnce(&mut P, &Fields<'_>, &mut Out),
    ) -> Result<(), Rejects>
    where
        P: Pipeline<Out>,
    {
        if use_context {
            if self.phase != Phase::Running {
                self.start(out)?;
            }
            self.cx.begin(self.now);
        } else if self.phase == Phase::Finished {
            // No call gets at the host here, so the optimiser can move this test out of the caller's loop.
            return Err(Rejects::after_finish());
        }
        let fields = Fields { cx: &self.cx, has_failed: false.into() };
        work(&mut self.pipeline, &fields, out);
        if (use_context || fields.has_failed.get()) && self.cx.has_problems() {
            return Err(self.rejects());
        }
        Ok(())
    }

    #[cold]
    fn rejects(&mut self) -> Rejects {
        Rejects(self.cx.take_problems())
    }

    #[cold]
    fn start<Out>(&mut self, out: &mut Out) -> Result<(), Rejects>
    where
        P: Pipeline<Out>,
    {
        if self.phase == Phase::Finished {
            return Err(Rejects::after_finish());
        }
        let live: Vec<_> =
            self.manifest.inputs.iter().map(|input| input.kind == InputKind::Stream).collect();
        self.cx.begin(self.now);
        self.pipeline.start(&live, &self.cx, out);
        (self.phase, self.restored) = (Phase::Running, None);
        Ok(())
    }

    /// Processes the JSON events in `json` as input number `input`.
    pub fn push_json<Out>(
        &mut self,
        input: usize,
        json: &[u8],
        out: &mut Out,
    ) -> Result<(), Rejects>
    where
        P: Pipeline<Out>,
    {
        let mut batch = std::mem::take(&mut self.batch);
        batch.fill_with(json);
        // The padding starts with a line end.
        batch.filled += 1;
        let format = self.formats[input]
            .get_or_insert_with(|| JsonFormat::new(self.manifest.inputs[input].fields));
        let failure = match u32::try_from(batch.bytes.len()) {
            Ok(_) => format.decode(&mut batch, More::Never).err(),
            Err(_) => Some("one call can take at most 4 GiB".to_owned()),
        };
        batch.convert(self.manifest.inputs[input].converted_fields, &self.cx);
        let result = self.run(out, |pipeline, cx, out| {
            let messages =
                batch.malformed.iter().map(|malformed| &malformed.message).chain(&failure);
            messages.for_each(|message| cx.report(Reason::Malformed, message));
            pipeline.read(input, &batch, 0, Micros::MAX, cx, out);
        });
        self.batch = batch;
        result
    }

    /// Sets the time, and does what has come due by then.
    pub fn tick<Out>(&mut self, now: SystemTime, out: &mut Out) -> Result<(), Rejects>
    where
        P: Pipeline<Out>,
    {
        if self.was_away {
            self.skip_to(now);
        } else {
            if self.restored.is_some() {
                // Restored rules take up where they were, before any time passes for them.
                self.start(out)?;
            }
            self.move_to(now);
        }
        self.run(out, |pipeline, cx, out| pipeline.tick(cx, out))
    }

    /// Sets the time after an outage, through which no clock runs on.
    pub fn skip_to(&mut self, now: SystemTime) {
        let stalled = self.cx.stalled() + self.move_to(now);
        self.cx.set_stalls(&[stalled]);
        self.was_away = false;
    }

    /// Sets the time, and gives how much has passed.
    fn move_to(&mut self, now: SystemTime) -> Micros {
        let wall = now.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_micros() as Micros);
        let elapsed = if self.now.wall == 0 { 0 } else { (wall - self.now.wall).max(0) };
        self.now = Now { wall, live: self.now.live + elapsed };
        elapsed
    }

    /// Ends every input.
    pub fn finish<Out>(&mut self, out: &mut Out) -> Result<(), Rejects>
    where
        P: Pipeline<Out>,
    {
        let inputs = self.manifest.inputs.len();
        let result = self.run(out, |pipeline, cx, out| {
            (0..inputs).for_each(|input| pipeline.end(input, cx, out));
            pipeline.finish(cx, out);
        });
        self.phase = Phase::Finished;
        result
    }
}
