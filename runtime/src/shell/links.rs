//! Decides which connectors a run uses, and whether and where it keeps state.

use std::path::{Path, PathBuf};

use super::args::Args;
use super::host::Environment;
use super::sources::Source;
use crate::pipeline::{Connector, Input, InputKind, Manifest};

pub(super) struct Links {
    /// The inputs that read their connectors.
    pub sources: Vec<usize>,
    /// The outputs that go to their sinks.
    pub sinks: Vec<usize>,
    pub state: Option<PathBuf>,
}

pub(super) fn is_health(input: &Input) -> bool {
    input.connector.is_some_and(|connector| connector.kind == Connector::HEALTH)
}

/// Whether `--input` replaces a stream or a connector, so that nothing real may be touched.
pub(super) fn is_replay(
    manifest: &Manifest,
    args: &Args,
    is_named: impl Fn(&Input) -> bool,
) -> bool {
    let is_live = |input: &&Input| input.kind == InputKind::Stream || input.connector.is_some();
    // A file for a table is no replay beside something live, and is one in rules that have nothing else.
    let is_replaced = match manifest.inputs.iter().filter(is_live).find(|input| !is_health(input)) {
        Some(_) => manifest.inputs.iter().filter(is_live).any(is_named),
        None => !args.inputs.is_empty(),
    };
    is_replaced && !args.deliver
}

/// The folder for the state of rules that keep any.
pub(super) fn state_folder(manifest: &Manifest, args: &Args, environment: &Environment) -> PathBuf {
    let from_systemd = || std::env::split_paths(&environment("STATE_DIRECTORY")?).next();
    let here = || {
        Path::new(Path::new(manifest.name).file_name().unwrap_or_default()).with_extension("state")
    };
    args.state.clone().or_else(from_systemd).unwrap_or_else(here)
}

impl Links {
    /// `redirected` says whether `--output` takes an output.
    pub fn new(
        manifest: &Manifest,
        args: &Args,
        files: &[Vec<Source>],
        is_replay: bool,
        redirected: impl Fn(usize) -> bool,
        environment: &Environment,
    ) -> Self {
        let connected = |index: &usize| {
            let input = &manifest.inputs[*index];
            let is_read = input.kind != InputKind::Optional || !input.fields.is_empty();
            input.connector.is_some() && is_read && files[*index].is_empty() && !is_replay
        };
        let sources: Vec<_> = (0..manifest.inputs.len()).filter(connected).collect();
        let delivered = |index: &usize| {
            manifest.outputs[*index].sink.is_some() && !redirected(*index) && !is_replay
        };
        let sinks: Vec<_> = (0..manifest.outputs.len()).filter(delivered).collect();
        let has_connector = manifest.inputs.iter().any(|input| input.connector.is_some())
            || manifest.outputs.iter().any(|output| output.sink.is_some());
        let keeps_state = !(sources.is_empty() && sinks.is_empty())
            || args.serve.is_some() && !is_replay
            || args.state.is_some() && !(is_replay && has_connector);
        let state = keeps_state.then(|| state_folder(manifest, args, environment));
        Self { sources, sinks, state }
    }
}
