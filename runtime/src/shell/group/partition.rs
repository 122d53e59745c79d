//! The thread that runs the rules on one partition.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, JoinHandle};

use super::Shared;
use super::lease::{Lease, take_over};
use super::screen::Screen;
use crate::lock::locked;
use crate::shell::durable::Folder;
use crate::shell::host::Host;
use crate::shell::member::{Member, Standing};
use crate::shell::report::Report;
use crate::shell::serve::Desk;
use crate::shell::{STACK_BYTES, Stop, setup};

/// How a partition's run ended.
pub(super) enum Ending {
    /// It was asked to.
    Released,
    /// It can be started again.
    Interrupted(String),
    Failed(Stop),
}

pub(super) struct Partition {
    must_stop: Arc<AtomicBool>,
    /// There is one once its state has been taken over.
    member: Arc<OnceLock<Arc<Member>>>,
    pub desk: Arc<Desk>,
    thread: JoinHandle<Ending>,
}

impl Partition {
    /// Starts the one with a number, of `count`.
    pub fn start(shared: &Arc<Shared>, number: usize, count: usize) -> io::Result<Self> {
        let (must_stop, member): (Arc<AtomicBool>, Arc<OnceLock<_>>) = Default::default();
        let (shared, flag, place) = (shared.clone(), must_stop.clone(), member.clone());
        let thread =
            thread::Builder::new().name(format!("partition {number}")).stack_size(STACK_BYTES);
        let desk = Arc::<Desk>::default();
        let own_desk = desk.clone();
        let thread = thread.spawn(move || {
            let ending = run(&shared, (number, count), flag, &own_desk, &place);
            own_desk.close();
            ending
        })?;
        Ok(Self { must_stop, member, desk, thread })
    }

    pub fn standing(&self) -> Option<Standing> {
        self.member.get().map(|member| *locked(&member.standing))
    }

    pub fn ask_to_stop(&self) {
        self.must_stop.store(true, Ordering::Relaxed);
    }

    pub fn has_ended(&self) -> bool {
        self.thread.is_finished()
    }

    pub fn wait(self) -> Ending {
        self.thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

fn run(
    shared: &Shared,
    (number, count): (usize, usize),
    must_stop: Arc<AtomicBool>,
    desk: &Arc<Desk>,
    place: &OnceLock<Arc<Member>>,
) -> Ending {
    let home = Folder::at(shared.folder.path().join(format!("partition-{number}")));
    let Lease { folder, token } = match take_over(&home) {
        Ok(lease) => lease,
        Err(error) => {
            return Ending::Interrupted(format!(
                "cannot take over {}: {error}",
                home.path().display()
            ));
        }
    };
    let screens = shared.homes.iter().map(|(&input, homes)| {
        (
            input,
            Mutex::new(Screen::new(&shared.manifest.inputs[input], (number, count), homes.clone())),
        )
    });
    let (screens, failure): (BTreeMap<_, _>, Arc<OnceLock<String>>) =
        (screens.collect(), Arc::default());
    let (flag, screen_failure) = (must_stop.clone(), failure.clone());
    let screen = Box::new(move |input, arrival: &mut _| {
        let screened = screens.get(&input).map_or(Ok(()), |screen| locked(screen).screen(arrival));
        flag.fetch_or(screened.is_err(), Ordering::Relaxed);
        screened.map_err(|why| screen_failure.set(why)).is_ok()
    });
    let (rejects, standing) = (home.path().join("rejects.jsonl"), Mutex::default());
    let member = Member {
        partition: number,
        folder,
        token,
        rejects,
        screen,
        must_stop,
        standing,
        desk: desk.clone(),
    };
    let member = place.get_or_init(|| Arc::new(member));

    let mut report = Report::new(Box::new(Labelled(number)));
    let pipeline = &mut *(shared.new_pipeline)();
    let result = setup::drive(
        shared.manifest,
        pipeline,
        &shared.args,
        Host::process(),
        &mut report,
        Some(member),
    );
    report.summarise();
    match (result, failure.get()) {
        _ if member.is_fenced() => Ending::Interrupted(
            "another node has taken it over, or the storage is out of reach".into(),
        ),
        (Ok(()) | Err(Stop::Signalled), None) => Ending::Released,
        (Ok(()) | Err(Stop::Signalled), Some(why)) => Ending::Interrupted(why.clone()),
        (Err(stop), _) => Ending::Failed(stop),
    }
}

/// Standard error, with a partition's number before each message.
struct Labelled(usize);

impl Write for Labelled {
    fn write(&mut self, message: &[u8]) -> io::Result<usize> {
        io::stderr()
            .write_all(&[format!("partition {}: ", self.0).as_bytes(), message].concat())?;
        Ok(message.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
