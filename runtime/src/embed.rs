//! Drives a pipeline inside another program, for `rule!`. It starts no thread and reads no clock.

use std::fmt;
use std::time::{SystemTime, UNIX_EPOCH};

use crate::decode::{Batch, Format, JsonFormat, More};
use crate::pipeline::{InputKind, Manifest, Now, Pipeline};
use crate::value::{Micros, zone_named};
use crate::{Context, Problem, Reason};

/// Room after a message, so that the decoder can load whole vectors.
const PADDING: usize = 64;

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

/// A pipeline with what it needs between calls. Its streams count as live.
pub struct Host<P> {
    pipeline: P,
    manifest: &'static Manifest,
    cx: Context,
    now: Now,
    has_started: bool,
    formats: Vec<Option<JsonFormat>>,
    batch: Batch,
}

impl<P> Host<P> {
    /// A host that has not yet run the pipeline's statements.
    pub fn new(pipeline: P, manifest: &'static Manifest) -> Self {
        let cx = manifest
            .zone
            .and_then(zone_named)
            .map(Context::new)
            .unwrap_or_default()
            .with_date_order(manifest.date_order);
        let formats = manifest.inputs.iter().map(|_| None).collect();
        Self {
            pipeline,
            manifest,
            cx,
            now: Now::default(),
            has_started: false,
            formats,
            batch: Batch::default(),
        }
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
        self.cx.begin(self.now);
        if !self.has_started {
            self.start(out);
        }
        work(&mut self.pipeline, &self.cx, out);
        if self.cx.has_problems() { Err(Rejects(self.cx.take_problems())) } else { Ok(()) }
    }

    #[cold]
    fn start<Out>(&mut self, out: &mut Out)
    where
        P: Pipeline<Out>,
    {
        let live: Vec<_> =
            self.manifest.inputs.iter().map(|input| input.kind == InputKind::Stream).collect();
        self.pipeline.start(&live, &self.cx, out);
        self.has_started = true;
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
        batch.clear();
        batch.bytes.clear();
        batch.bytes.extend_from_slice(json);
        batch.bytes.extend_from_slice(&[b'\n'; PADDING]);
        batch.filled = json.len() + 1;
        let format = self.formats[input]
            .get_or_insert_with(|| JsonFormat::new(self.manifest.inputs[input].fields));
        let failure = match u32::try_from(batch.bytes.len()) {
            Ok(_) => format.decode(&mut batch, More::Never).err(),
            Err(_) => Some("one call can take at most 4 GiB".to_owned()),
        };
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
        let wall = now.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_micros() as Micros);
        let elapsed = if self.now.wall == 0 { 0 } else { (wall - self.now.wall).max(0) };
        self.now = Now { wall, live: self.now.live + elapsed };
        self.run(out, |pipeline, cx, out| pipeline.tick(cx, out))
    }

    /// Ends every input.
    pub fn finish<Out>(mut self, out: &mut Out) -> Result<(), Rejects>
    where
        P: Pipeline<Out>,
    {
        let inputs = self.manifest.inputs.len();
        self.run(out, |pipeline, cx, out| {
            (0..inputs).for_each(|input| pipeline.end(input, cx, out));
            pipeline.finish(cx, out);
        })
    }
}
