//! Runs a copy of the rules on each thread, each for some of the keys, and merges what they give.
//!
//! The driver's own pipeline is the first shard. The calls made of it are gathered into scripts,
//! which the other threads repeat a little later. When they have none, they decode.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel};
use std::thread;

use super::NewPipeline;
use super::feed::{Crew, Feed, Helper, Passage};
use super::output::{Outputs, Template, Transcript};
use super::report::{Reject, Report};
use crate::decode::Batch;
use crate::pipeline::{Manifest, Now, Paused, Pipeline};
use crate::value::Micros;
use crate::{Context, Problem, Turn};

/// Every shard looks at every event, so more would gain little.
pub(super) const MOST_SHARDS: usize = 16;
/// How many events make a script worth sending.
const SCRIPT_EVENTS: usize = 1000;
/// How many scripts the other shards may be behind.
const MOST_BEHIND: usize = 8;

/// A call of a pipeline.
#[derive(Clone)]
struct Call {
    input: usize,
    now: Now,
    /// The batch to read, from which record and until when. With none, the input has ended.
    read: Option<(Arc<Batch>, usize, Micros)>,
}

enum Task {
    Repeat(Arc<[Call]>),
    Decode(Box<Helper>),
}

/// What a shard's calls have given.
#[derive(Default)]
struct Outcome {
    transcript: Transcript,
    /// Each after the index of its call.
    problems: Vec<(usize, Turn, Problem)>,
}

/// Calls of the first shard, with what is needed to report on them.
#[derive(Default)]
struct Script {
    calls: Vec<Call>,
    /// For each, where its batch is from if it is the first to read that, and before which record it stopped.
    places: Vec<(Option<Passage>, usize)>,
    events: usize,
    own: Outcome,
}

impl Call {
    /// Makes the call, which has an index in its script.
    fn make(
        &self,
        index: usize,
        pipeline: &mut dyn Pipeline<Outputs>,
        cx: &mut Context,
        out: &mut Outputs,
        outcome: &mut Outcome,
    ) -> Option<Paused> {
        cx.begin(self.now);
        let paused = match &self.read {
            Some((batch, from, until)) => pipeline.read(self.input, batch, *from, *until, cx, out),
            None => {
                pipeline.end(self.input, cx, out);
                None
            }
        };
        outcome
            .problems
            .extend(cx.take_problems_in_turn().map(|(turn, problem)| (index, turn, problem)));
        paused
    }
}

/// The shards of a run.
pub(super) struct Shards {
    others: Vec<(Sender<Task>, Receiver<Outcome>)>,
    /// Where the first shard writes.
    out: Outputs,
    script: Script,
    /// Those that have been sent, oldest first, with what has come back.
    sent: VecDeque<(Script, Vec<Outcome>)>,
    /// For each input, the batch in which the first shard has paused.
    batches: Vec<Option<Arc<Batch>>>,
    /// For each input, where the batch that is being reported on is from.
    passages: Vec<Passage>,
    spare: Vec<Batch>,
}

impl Shards {
    /// Starts `count` shards but the first, unless the outputs cannot be merged or a thread cannot be had.
    pub fn start(
        manifest: &Manifest,
        new_pipeline: NewPipeline,
        count: usize,
        cx: &Context,
        out: &Outputs,
    ) -> Option<Self> {
        let (template, manifest) = (out.template()?, *manifest);
        let spawn = |number| {
            let ((tasks, inbox), (outbox, outcomes)) = (channel(), channel());
            let (cx, template) = (cx.fork().for_shard(number as u8), template.clone());
            let work = move || keep_working(&manifest, new_pipeline, cx, template, &inbox, &outbox);
            thread::Builder::new()
                .name("shard".into())
                .stack_size(super::STACK_BYTES)
                .spawn(work)
                .ok()?;
            Some((tasks, outcomes))
        };
        let (script, sent, spare) = Default::default();
        Some(Self {
            others: (1..count).map(spawn).collect::<Option<_>>()?,
            out: template.outputs(&manifest),
            script,
            sent,
            batches: vec![None; manifest.inputs.len()],
            passages: vec![Passage::default(); manifest.inputs.len()],
            spare,
        })
    }

    /// The same as [`Pipeline::read`], for all the shards. The batch is the feed's, unless they have paused in one.
    pub fn read(
        &mut self,
        pipeline: &mut dyn Pipeline<Outputs>,
        cx: &mut Context,
        feed: &mut Feed,
        from: usize,
        until: Micros,
    ) -> Option<Paused> {
        let (batch, passage) = match self.batches[feed.index].take() {
            Some(batch) => (batch, None),
            None => {
                feed.input.prepare(&mut feed.batch, self.count(), cx);
                let (batch, passage) = feed.give_up_batch(self.spare.pop().unwrap_or_default());
                (Arc::new(batch), Some(passage))
            }
        };
        let call =
            Call { input: feed.index, now: cx.now(), read: Some((batch.clone(), from, until)) };
        let paused = self.call(call, passage, pipeline, cx);
        self.script.events += paused.map_or(batch.records.len(), |paused| paused.record) - from;
        self.batches[feed.index] = paused.map(|_| batch);
        paused
    }

    /// The same as [`Pipeline::end`].
    pub fn end(&mut self, pipeline: &mut dyn Pipeline<Outputs>, cx: &mut Context, input: usize) {
        self.call(Call { input, now: cx.now(), read: None }, None, pipeline, cx);
    }

    fn call(
        &mut self,
        call: Call,
        passage: Option<Passage>,
        pipeline: &mut dyn Pipeline<Outputs>,
        cx: &mut Context,
    ) -> Option<Paused> {
        let Script { calls, places, own, .. } = &mut self.script;
        let paused = call.make(calls.len(), pipeline, cx, &mut self.out, own);
        calls.push(call);
        places.push((passage, paused.map_or(usize::MAX, |paused| paused.record)));
        paused
    }

    /// Writes and reports what all the shards are done with, which is everything if it is told to `wait`.
    pub fn collect(&mut self, wait: bool, out: &mut Outputs, report: &mut Report) {
        // A batch with no events may be all rejects, and must not pile up either.
        let batches = self.script.places.iter().filter(|(passage, _)| passage.is_some());
        if wait || self.script.events >= SCRIPT_EVENTS || batches.count() > 1 {
            let mut script = std::mem::take(&mut self.script);
            script.own.transcript = self.out.take_transcript();
            let calls: Arc<[Call]> = script.calls.as_slice().into();
            self.others.iter().for_each(|(tasks, _)| drop(tasks.send(Task::Repeat(calls.clone()))));
            self.sent.push_back((script, Vec::new()));
        }
        while let Some((script, mut outcomes)) = self.sent.pop_front() {
            while let Some((_, answers)) = self.others.get(outcomes.len()) {
                let must_wait = wait || self.sent.len() >= MOST_BEHIND;
                match if must_wait {
                    Some(answers.recv().expect("a shard answers every script"))
                } else {
                    answers.try_recv().ok()
                } {
                    Some(outcome) => outcomes.push(outcome),
                    None => return self.sent.push_front((script, outcomes)),
                }
            }
            self.publish(script, outcomes, out, report);
        }
    }

    fn publish(
        &mut self,
        script: Script,
        others: Vec<Outcome>,
        out: &mut Outputs,
        report: &mut Report,
    ) {
        let outcomes = [script.own].into_iter().chain(others);
        let (transcripts, problems): (Vec<_>, Vec<_>) =
            outcomes.map(|own| (own.transcript, own.problems)).unzip();
        out.merge(&transcripts);
        let mut problems = in_turn(problems).into_iter().peekable();
        for (index, (call, (passage, end))) in
            script.calls.into_iter().zip(script.places).enumerate()
        {
            let own = std::iter::from_fn(|| problems.next_if(|(call, _)| *call == index));
            let Some((batch, ..)) = call.read else {
                own.for_each(|(_, problem)| report.reject(&Reject::of(&problem)));
                continue;
            };
            let current = &mut self.passages[call.input];
            passage.into_iter().for_each(|passage| *current = passage);
            own.for_each(|(_, problem)| current.report_problem(&batch, &problem, report));
            current.report_malformed(&batch, end, report);
            self.spare.extend(Arc::into_inner(batch));
        }
    }
}

impl Crew for Shards {
    fn count(&self) -> u8 {
        self.others.len() as u8 + 1
    }

    fn employ(&self, helpers: Vec<Helper>) {
        for ((tasks, _), helper) in self.others.iter().zip(helpers) {
            tasks.send(Task::Decode(helper.into())).ok();
        }
    }
}

/// The problems of all the shards in order, each after its call. One that several have met with the same event is there once.
fn in_turn(by_shard: Vec<Vec<(usize, Turn, Problem)>>) -> Vec<(usize, Problem)> {
    let mut unread: Vec<VecDeque<_>> = by_shard.into_iter().map(VecDeque::from).collect();
    let mut merged: Vec<(usize, Problem)> = Vec::new();
    while let Some((call, _, problem)) = unread
        .iter_mut()
        .filter(|own| !own.is_empty())
        .min_by_key(|own| (own[0].0, own[0].2.record, own[0].1))
        .and_then(VecDeque::pop_front)
    {
        if !problem.repeats(
            merged.iter().rev().take_while(|(own, _)| *own == call).map(|(_, earlier)| earlier),
        ) {
            merged.push((call, problem));
        }
    }
    merged
}

/// The life of a shard other than the first.
fn keep_working(
    manifest: &Manifest,
    new_pipeline: NewPipeline,
    mut cx: Context,
    template: Template,
    tasks: &Receiver<Task>,
    outcomes: &Sender<Outcome>,
) {
    let (mut pipeline, mut out, mut helpers) =
        (new_pipeline(), template.outputs(manifest), Vec::new());
    pipeline.start(&vec![false; manifest.inputs.len()], &cx, &mut out);
    loop {
        let task = match tasks.try_recv() {
            Err(TryRecvError::Empty) if helpers.iter_mut().any(Helper::help) => continue,
            Err(_) => tasks.recv(),
            Ok(task) => Ok(task),
        };
        match task {
            Ok(Task::Decode(helper)) => {
                helpers.retain(Helper::is_wanted);
                helpers.push(*helper);
            }
            Ok(Task::Repeat(calls)) => {
                let mut outcome = Outcome::default();
                for (index, call) in calls.iter().enumerate() {
                    call.make(index, &mut *pipeline, &mut cx, &mut out, &mut outcome);
                }
                // The batches can be filled again only once no shard holds them.
                drop(calls);
                outcomes.send(Outcome { transcript: out.take_transcript(), ..outcome }).ok();
            }
            Err(_) => return,
        }
    }
}
