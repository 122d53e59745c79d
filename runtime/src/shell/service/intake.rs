//! Keeps a source connected, on a thread of its own.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::SyncSender;
use std::thread;
use std::time::{Duration, Instant};

use super::Service;
use crate::connect::{self, Backoff, Inlet, Link, Messages, Settings, Source};
use crate::pipeline::{InputKind, Manifest};
use crate::shell::live::{Content, Delivery};
use crate::shell::report::Report;

/// After a connection has lasted this long, the next failure is retried at once.
const STABLE: Duration = Duration::from_secs(10);
/// How long streams wait for a table that has never loaded.
const TABLE_PATIENCE: Duration = Duration::from_secs(30);

/// A source as the pipeline's thread sees it.
pub(in crate::shell) struct Intake {
    pub input: usize,
    pub settings: Settings,
    /// Its state when it was last looked at.
    pub link: Link,
    /// Whether it feeds a table that has yet to load for the first time.
    holds_streams: bool,
    inlet: Option<Inlet>,
}

impl Intake {
    pub fn new(input: usize, settings: Settings) -> Self {
        Self { input, settings, link: Link::Behind, holds_streams: false, inlet: None }
    }

    /// How many messages wait at the other end.
    pub fn lag(&self) -> u64 {
        self.inlet.as_ref().map_or(0, Inlet::lag)
    }

    /// Looks at the link, and reports if it has been lost or regained.
    pub(super) fn observe(&mut self, report: &mut Report) {
        let link = match self.inlet.as_ref().map_or(Link::Behind, Inlet::link) {
            Link::Down(why) => Link::Down(self.settings.redact(&why)),
            link => link,
        };
        let name = self.settings.name;
        match (&self.link, &link) {
            (old, Link::Down(why)) if *old != link => {
                report.notice(&format!(
                    "the source `{name}` is not connected, and will keep trying: {why}"
                ));
            }
            (Link::Down(_), Link::Behind | Link::Up) => {
                report.note(&format!("the source `{name}` is connected"))
            }
            _ => {}
        }
        self.link = link;
    }
}

impl Drop for Intake {
    fn drop(&mut self) {
        self.inlet.iter().for_each(Inlet::close);
    }
}

fn keep_receiving(mut source: Box<dyn Source>, mut inlet: Inlet) {
    let mut backoff = Backoff::default();
    while !inlet.is_closed() {
        let started = Instant::now();
        let Err(why) = source.receive(&mut inlet) else { return };
        inlet.set_link(Link::Down(why));
        if started.elapsed() >= STABLE {
            backoff = Backoff::default();
        }
        thread::sleep(backoff.next_wait());
    }
}

impl Service {
    /// Starts every source.
    pub fn connect_sources(
        &mut self,
        manifest: &Manifest,
        sender: &SyncSender<Delivery>,
    ) -> Result<(), String> {
        // All are made before any starts, so that a shared port knows each of its paths.
        let make = |Intake { settings, .. }: &Intake| {
            connect::source(settings).map_err(|why| settings.redact(&why))
        };
        let sources = self.intakes.iter().map(make).collect::<Result<Vec<_>, _>>()?;
        for (intake, source) in self.intakes.iter_mut().zip(sources) {
            let (input, id) = (intake.input, self.input_ids[intake.input]);
            let is_stream = manifest.inputs[input].kind == InputKind::Stream;
            intake.holds_streams = !is_stream && !self.books.marks.contains_key(&id);
            let (sender, tables_loaded) = (sender.clone(), Arc::downgrade(&self.tables_loaded));
            let member = self.member.clone();
            let take = move |mut arrival| {
                while is_stream
                    && tables_loaded.upgrade().is_some_and(|loaded| !loaded.load(Ordering::Relaxed))
                {
                    thread::sleep(Duration::from_millis(20));
                }
                member.as_ref().is_none_or(|member| (member.screen)(input, &mut arrival))
                    && sender.send(Delivery { input, content: Content::Messages(arrival) }).is_ok()
            };
            let marks = self.books.marks.entry(id).or_default().clone();
            let mut messages = Messages::new(manifest.inputs[input].included);
            if self.member.is_some() && !manifest.inputs[input].key_fields.is_empty() {
                messages = messages.keeping_keys();
            }
            let inlet = Inlet::new(messages, marks, take);
            intake.inlet = Some(inlet.clone());
            let thread = thread::Builder::new().name(intake.settings.kind.into());
            thread
                .spawn(move || keep_receiving(source, inlet))
                .map_err(|error| error.to_string())?;
        }
        Ok(())
    }

    /// Whether streams may flow: the new tables' sources have caught up, or have had their time.
    pub fn release_streams(&self, waited: Duration, report: &mut Report) -> bool {
        let mut loading =
            self.intakes.iter().filter(|intake| intake.holds_streams && intake.link != Link::Up);
        if let Some(intake) = loading.next() {
            if waited < TABLE_PATIENCE {
                return false;
            }
            report.warn(&format!(
                "the table `{}` has not loaded, and events go on without it",
                intake.settings.name
            ));
        }
        self.tables_loaded.store(true, Ordering::Relaxed);
        true
    }
}
