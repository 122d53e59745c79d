//! `--serve`: a page, the views, the tables and metrics over HTTP.
//!
//! A request's thread leaves a question at the [`Desk`], and the pipeline's thread answers between
//! two calls of the pipeline, so an answer is of one moment. That thread only copies bytes:
//! filtering, sorting, formatting and waiting for the client happen on the request's own.
//!
//! Every binary has this code, so helpers with many callers are kept from being inlined.

mod answers;
mod desk;
mod figures;
mod query;
mod routes;
mod writes;

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::SyncSender;

use desk::Desk;
use routes::{Data, Page};

use super::Stop;
use super::host::Environment;
use super::links::Links;
use super::live::Delivery;
use super::report::Report;
use super::signals::catch_signals;
use crate::connect::listener::{Access, Listener};
use crate::pipeline::Manifest;

const TOKEN_VARIABLE: &str = "RULEC_TOKEN";

/// The server as the pipeline's thread sees it.
pub(super) struct Server {
    manifest: Manifest,
    desk: Arc<Desk>,
    /// The routes stay on their port while these live.
    listeners: [Listener; 2],
    state: Option<PathBuf>,
    /// How many events each input has had.
    events: Vec<u64>,
    samples: VecDeque<figures::Sample>,
    /// Set by a signal, in a run that has no service to catch it.
    must_stop: Arc<AtomicBool>,
}

impl Server {
    /// Listens. Requests wait until the pipeline runs.
    pub fn start(
        address: &str,
        manifest: &Manifest,
        links: &Links,
        environment: &Environment,
        report: &mut Report,
    ) -> Result<Self, Stop> {
        let refused = |why| Stop::Refused(format!("`--serve`: {why}"));
        // The page's own files hold no data, and it asks for the token.
        let open = Access::new(address, None, true).map_err(refused)?;
        let guarded = Access::new(address, environment(TOKEN_VARIABLE).as_deref(), false)
            .map_err(|why| refused(format!("{why}; put one in {TOKEN_VARIABLE}")))?;
        let desk = Arc::new(Desk::default());
        let data =
            Data { manifest: *manifest, desk: desk.clone(), can_store: links.state.is_some() };
        let server = Self {
            manifest: *manifest,
            desk,
            listeners: [
                Listener::new(open, "/", Page).map_err(refused)?,
                Listener::new(guarded, "/health", data).map_err(refused)?,
            ],
            state: links.state.clone(),
            events: vec![0; manifest.inputs.len()],
            samples: VecDeque::new(),
            must_stop: Arc::default(),
        };
        server.listeners[0].listen().map_err(Stop::Failed)?;
        if server.state.is_none() {
            catch_signals(&server.must_stop).map_err(Stop::Failed)?;
        }
        let host = if address.contains(':') { "" } else { "127.0.0.1:" };
        report.note(&format!("serving on http://{host}{address}/"));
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
