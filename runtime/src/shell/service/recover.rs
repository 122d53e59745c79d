//! Takes up where the last run stopped, however it stopped and whatever its rules were.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use super::outlet::Taker;
use super::{BOOKS, Books, Intake, Outlet, Service, Shell, health};
use crate::connect::{self, Settings};
use crate::pipeline::{Change, Manifest, Now, Pipeline};
use crate::saved::{Encode, Part, Snapshot, State, fingerprint};
use crate::shell::Stop;
use crate::shell::driver::Driver;
use crate::shell::durable::{Checkpointer, Folder, Log, Numbered, Outbox, Record};
use crate::shell::feed::Feed;
use crate::shell::member::Member;
use crate::shell::output::{Mirrors, Outputs, Post, STANDARD_OUTPUT, as_cleared};
use crate::shell::report::{Report, count};
use crate::shell::signals::catch_signals;
use crate::value::Micros;

/// The saved parts that `parts` have no use for, and that the user would miss.
pub(super) fn leftovers(snapshot: Snapshot, parts: &[Part<'_>]) -> Snapshot {
    let mut entries = snapshot.0;
    parts.iter().for_each(|part| drop(entries.remove(&part.id)));
    entries.retain(|_, entry| !entry.about.is_empty());
    Snapshot(entries)
}

/// The checkpoint, which is written first if the folder is new.
fn checkpoint(folder: &Folder) -> Result<Snapshot, String> {
    if let Some(snapshot) = folder.checkpoint()? {
        return Ok(snapshot);
    }
    let identity = std::iter::repeat_with(fastrand::alphanumeric).take(10).collect();
    let books = Cow::Owned(Books { identity, next_log: 1, ..Books::default() });
    let shell = Shell { books, ..Shell::default() };
    let mut snapshot = Snapshot::default();
    snapshot.add(BOOKS, "", |bytes| shell.encode(bytes));
    let written = folder.write_checkpoint(&snapshot.to_bytes());
    written.map_err(|error| format!("cannot write to {}: {error}", folder.path().display()))?;
    Ok(snapshot)
}

impl Service {
    /// Locks and verifies a folder, and restores `pipeline` to its checkpoint. Gives what is to be
    /// delivered as it was at the end of the log.
    pub fn open(
        folder: Folder,
        pipeline: &mut dyn Pipeline<Outputs>,
        mirrors: &mut Mirrors,
        backlog_limit: usize,
        member: Option<&Arc<Member>>,
        report: &mut Report,
    ) -> Result<(Self, Post), String> {
        let lock = folder.lock()?;
        let snapshot = checkpoint(&folder)?;
        let mut shell = snapshot.get(BOOKS).ok_or("the checkpoint is not that of a binary")?;
        let Shell { books, last_letter, notices, outboxes } = Shell::decode(&mut shell);
        let stream_groups = pipeline.stream_groups();
        let mut parts = pipeline.parts();
        let inputs = parts.iter().filter(|part| matches!(part.state, State::Input(_)));
        let mut service = Self {
            log: Log::new(folder.clone(), books.next_log),
            folder,
            _lock: lock,
            checkpointer: Checkpointer::default(),
            input_ids: inputs.map(|part| part.id).collect(),
            stream_groups,
            intakes: Vec::new(),
            outlets: Vec::new(),
            backlog_limit,
            acknowledgements: Vec::new(),
            disk_failure: None,
            wrote_at: Duration::ZERO,
            health: health::Pulse::default(),
            tables_loaded: Arc::default(),
            must_stop: member.map_or_default(|member| member.must_stop.clone()),
            member: member.cloned(),
            is_fenced: false,
            books: books.into_owned(),
        };
        let mut post = Post::new(service.books.identity.clone(), last_letter, notices.into_owned());
        for (name, (done, letters)) in outboxes {
            let outbox = &service.open_outlet(&name)?.outbox;
            outbox.finish(done, None);
            outbox.post(letters);
        }
        let torn = service.read_results(&mut post)?;
        report.note(&format!(
            "state is kept in {}",
            std::path::absolute(service.folder.path()).unwrap_or_default().display()
        ));
        if torn > 0 {
            report.note(&format!(
                "the log ended in {torn} bytes of a write that was cut short, and has been repaired"
            ));
        }
        snapshot.restore(&mut parts);
        mirrors.restore(&parts, &snapshot);
        service.set_aside(leftovers(snapshot, &parts), report)?;
        Ok((service, post))
    }

    fn open_outlet(&mut self, name: &str) -> Result<&mut Outlet, String> {
        let known = self.outlets.iter().position(|outlet| outlet.outbox.name == name);
        if known.is_none() {
            self.outlets.push(Outlet::new(Outbox::open(&self.folder, name)?));
        }
        let place = known.unwrap_or(self.outlets.len() - 1);
        Ok(&mut self.outlets[place])
    }

    /// Reads all of the log but the pipeline's input, and gives the size of its torn tail.
    fn read_results(&mut self, post: &mut Post) -> Result<usize, String> {
        let (log, torn) = Log::replay(&self.folder.clone(), self.books.next_log, |record| {
            match record {
                Record::Marks { input, changes } => {
                    connect::apply(&changes, self.books.marks.entry(input).or_default())
                }
                Record::Posted { outbox, mut letter } => {
                    let letter = Numbered::decode(&mut letter);
                    post.count = post.count.max(letter.0);
                    self.open_outlet(&String::from_utf8_lossy(outbox))?.outbox.post([letter]);
                }
                Record::Delivered { outbox, number } => {
                    let outlets = self.outlets.iter().filter(|outlet| outlet.outbox.id == outbox);
                    outlets.for_each(|outlet| outlet.outbox.finish(number, None));
                }
                Record::Raised(change) => post.raised.apply(change),
                Record::Time(_) | Record::Stall { .. } | Record::Messages { .. } | Record::Tick => {
                }
            }
            Ok(())
        })?;
        self.log = log;
        Ok(torn)
    }

    fn set_aside(&self, leftovers: Snapshot, report: &mut Report) -> Result<(), String> {
        const KIND: &str = "set-aside";
        if leftovers.0.is_empty() {
            return Ok(());
        }
        let last = self.folder.numbers(KIND).unwrap_or_default().pop();
        let path = self.folder.numbered(KIND, last.unwrap_or(0) + 1);
        let written = self.folder.write_whole(&path, &leftovers.to_bytes());
        written.map_err(|error| format!("cannot write {}: {error}", path.display()))?;
        for entry in leftovers.0.values() {
            report.warn(&format!(
                "these rules cannot use {}; it is set aside in {}",
                entry.about,
                path.display()
            ));
        }
        Ok(())
    }

    /// Gives each outbox its taker, and starts the sinks. Sources start later.
    pub fn attach(
        &mut self,
        manifest: &Manifest,
        sources: Vec<(usize, Settings)>,
        sinks: Vec<Settings>,
        files: Vec<(usize, String)>,
        report: &mut Report,
    ) -> Result<(), String> {
        let folder = self.books.identity.clone();
        let identify = |role: &str, settings: Settings| {
            let own = fingerprint(format!("{role} {}", settings.name).as_bytes()) as u32;
            settings.with_identity(format!("rulec{folder}{own:08x}"))
        };
        for (input, settings) in sources {
            if crate::shell::links::is_health(&manifest.inputs[input]) {
                self.health.input = Some(input);
            } else {
                self.intakes.push(Intake::new(input, identify("source", settings)));
            }
        }
        for settings in sinks.into_iter().map(|settings| identify("sink", settings)) {
            let sink = connect::sink(&settings).map_err(|why| settings.redact(&why))?;
            let (member, outlet) = (self.member.clone(), self.open_outlet(settings.name)?);
            outlet.start(sink, member).map_err(|error| error.to_string())?;
            outlet.taker = Taker::Sink(settings);
        }
        for (destination, name) in files {
            self.open_outlet(&name)?.taker = Taker::File(destination);
        }
        self.outlets.retain(|outlet| {
            let waiting = matches!(outlet.taker, Taker::Nobody).then(|| outlet.outbox.backlog().0);
            if let Some(letters @ 1..) = waiting {
                let (rows, name) = (count(letters as u64, "row"), &outlet.outbox.name);
                report.warn(&format!("nothing is called `{name}` now; its backlog of {rows} is kept until something is"));
            }
            waiting != Some(0)
        });
        if self.member.is_some() { Ok(()) } else { catch_signals(&self.must_stop) }
    }

    /// Brings the alerts in line with what their readers were told, and clears those that are gone.
    fn settle_alerts(
        &mut self,
        parts: &mut [Part<'_>],
        post: &mut Post,
        wall: Micros,
    ) -> Result<(), String> {
        let mut stranded = post.raised.notices.clone();
        for Part { id, state, .. } in parts {
            if let State::Alert(alert, _) = state {
                alert.agree_with(|key| Some(post.raised.notices.get(&(*id, key.to_vec()))?.since));
                stranded.retain(|(own, key), _| own != id || !alert.knows(key));
            }
        }
        for (episode, mut notice) in stranded {
            post.raised.end(episode);
            notice.letters.retain(|(name, _)| self.outlet(name).is_some());
            if notice.letters.is_empty() {
                self.open_outlet(STANDARD_OUTPUT)?;
                notice.letters.push((STANDARD_OUTPUT.to_owned(), notice.row));
            }
            for (name, json) in notice.letters {
                as_cleared(&json, wall)
                    .inspect(|cleared| post.send(&name, Change::Insert, cleared));
            }
        }
        Ok(())
    }
}

impl Driver<'_> {
    /// Starts a restored pipeline, and gives it the events in the log again.
    pub(in crate::shell) fn recover(
        &mut self,
        service: &mut Service,
        manifest: &Manifest,
        live: &[bool],
    ) -> Result<(), Stop> {
        let (wall, checkpoint) =
            (self.stopwatch.now().wall, Now { wall: service.books.wall, live: service.books.live });
        service.set_time(Now { wall, ..checkpoint }, &mut self.cx);
        self.pipeline.start(live, &self.cx, &mut self.out);
        self.collect(None)?;
        service.set_time(checkpoint, &mut self.cx);

        // Their results are in the log too, and their rejects have been written.
        self.out.is_muted = true;
        let mut feeds: Vec<_> = manifest
            .inputs
            .iter()
            .enumerate()
            .map(|(index, input)| Feed::of_messages(index, input))
            .collect();
        let replayed = Log::replay(&service.folder.clone(), service.books.next_log, |record| {
            match record {
                Record::Time(now) => service.set_time(now, &mut self.cx),
                Record::Stall { input, total } => drop(service.books.stalls.insert(input, total)),
                Record::Messages { input, lines } => {
                    let Some(index) = service.input_ids.iter().position(|id| *id == input) else {
                        return Ok(());
                    };
                    feeds[index].receive_messages(lines);
                    feeds[index].batch.convert(manifest.inputs[index].converted_fields, &self.cx);
                    self.pipeline.read(
                        index,
                        &feeds[index].batch,
                        0,
                        Micros::MAX,
                        &self.cx,
                        &mut self.out,
                    );
                }
                Record::Tick => self.pipeline.tick(&self.cx, &mut self.out),
                _ => {}
            }
            self.cx.take_problems();
            Ok(())
        });
        replayed.map_err(Stop::Failed)?;
        self.out.is_muted = false;
        service
            .settle_alerts(&mut self.pipeline.parts(), &mut self.out.post, wall)
            .map_err(Stop::Failed)?;

        // Nothing could be heard while no process ran.
        let downtime = if service.books.wall == 0 { 0 } else { (wall - service.books.wall).max(0) };
        for group in service.stream_groups {
            service.stall(service.input_ids[group[0]], downtime);
        }
        service.books.live += downtime;
        self.stopwatch.resume_at(service.books.live);
        Ok(())
    }
}
