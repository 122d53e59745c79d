//! `--serve`: a page, the views, the tables and metrics over HTTP.
//!
//! A request's thread leaves a question at the [`Desk`], and the pipeline's thread answers between
//! two calls of the pipeline, so an answer is of one moment. That thread only copies bytes:
//! filtering, sorting, formatting and waiting for the client happen on the request's own.
//!
//! Under `--group` each partition's run has a desk, and its node has the one listener.
//!
//! Every binary has this code, so helpers with many callers are kept from being inlined.

mod answers;
mod desk;
mod figures;
mod metrics;
#[cfg(feature = "kafka")]
mod node;
mod query;
mod routes;
mod runs;
mod status;
mod writes;

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::SyncSender;

pub(super) use desk::Desk;
#[cfg(feature = "kafka")]
pub(super) use node::{NodeServer, Seat};
use routes::{Data, Page};
use runs::{Runs, Single};

use super::Stop;
use super::host::Environment;
use super::links::Links;
use super::live::Delivery;
use super::member::Member;
use super::report::Report;
use super::signals::catch_signals;
use crate::connect::listener::{Access, Listener};
use crate::pipeline::Manifest;

const TOKEN_VARIABLE: &str = "RULEC_TOKEN";

/// The routes stay on their port while these live.
type Listeners = [Listener; 2];

/// The server as the pipeline's thread sees it.
pub(super) struct Server {
    manifest: Manifest,
    desk: Arc<Desk>,
    /// A partition's run has none of its own.
    _listeners: Option<Listeners>,
    partition: Option<usize>,
    state: Option<PathBuf>,
    /// How many events each input has had.
    events: Vec<u64>,
    samples: VecDeque<figures::Sample>,
    /// Set by a signal, in a run that has no service to catch it.
    must_stop: Arc<AtomicBool>,
}

impl Server {
    /// Listens, unless the run is a `member` of a node that does. Requests wait until the pipeline runs.
    pub fn start(
        address: &str,
        manifest: &Manifest,
        links: &Links,
        member: Option<&Member>,
        environment: &Environment,
        report: &mut Report,
    ) -> Result<Self, Stop> {
        let desk = member.map_or_else(Arc::default, |member| member.desk.clone());
        let alone = || {
            let single = Single { desk: desk.clone(), keeps_state: links.state.is_some() };
            listen(address, manifest, Arc::new(single), environment, report)
        };
        let server = Self {
            manifest: *manifest,
            _listeners: member.is_none().then(alone).transpose()?,
            desk,
            partition: member.map(|member| member.partition),
            state: links.state.clone(),
            events: vec![0; manifest.inputs.len()],
            samples: VecDeque::new(),
            must_stop: Arc::default(),
        };
        if server.state.is_none() {
            catch_signals(&server.must_stop).map_err(Stop::Failed)?;
        }
        report.recent = Some(VecDeque::new());
        Ok(server)
    }

    /// Lets requests interrupt the wait for input.
    pub fn wake_through(&self, sender: &SyncSender<Delivery>) {
        self.desk.bell.get_or_init(|| sender.clone());
    }

    pub fn count_events(&mut self, input: usize, events: usize) {
        self.events[input] += events as u64;
    }

    pub fn must_stop(&self) -> bool {
        self.must_stop.load(Ordering::Relaxed)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.desk.close();
    }
}

fn listen(
    address: &str,
    manifest: &Manifest,
    runs: Arc<dyn Runs>,
    environment: &Environment,
    report: &mut Report,
) -> Result<Listeners, Stop> {
    let refused = |why| Stop::Refused(format!("`--serve`: {why}"));
    // The page's own files hold no data, and it asks for the token.
    let open = Access::new(address, None, true).map_err(refused)?;
    let guarded = Access::new(address, environment(TOKEN_VARIABLE).as_deref(), false)
        .map_err(|why| refused(format!("{why}; put one in {TOKEN_VARIABLE}")))?;
    let listeners = [
        Listener::new(open, "/", Page).map_err(refused)?,
        Listener::new(guarded, "/health", Data { manifest: *manifest, runs }).map_err(refused)?,
    ];
    listeners[0].listen().map_err(Stop::Failed)?;
    let host = if address.contains(':') { "" } else { "127.0.0.1:" };
    report.note(&format!("serving on http://{host}{address}/"));
    Ok(listeners)
}
