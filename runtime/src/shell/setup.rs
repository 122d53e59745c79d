//! From arguments to a running driver. They are checked in full before any file is made or read.

use std::sync::Arc;

use jiff::tz::TimeZone;

use super::args::Args;
use super::driver::Driver;
use super::durable::{Folder, RotatingFile};
use super::host::{Environment, Host};
use super::links::{Links, is_health, state_folder};
use super::member::Member;
use super::output::{Mirrors, Outputs, Post};
use super::report::Report;
use super::serve::Server;
use super::service::{Service, check_state};
use super::sink::Sink;
use super::stopwatch::Stopwatch;
use super::targets::{self, Target};
use super::{Stop, print, sources, standard_output};
use crate::Context;
use crate::connect::{self, Settings};
use crate::pipeline::{InputKind, Manifest, Pipeline};

/// Runs a pipeline on its inputs, or as a `member` of a group on one partition of them.
pub(super) fn drive(
    manifest: &Manifest,
    pipeline: &mut dyn Pipeline<Outputs>,
    args: &Args,
    host: Host,
    report: &mut Report,
    member: Option<&Arc<Member>>,
) -> Result<(), Stop> {
    if args.check_state {
        let folder = Folder::at(state_folder(manifest, args, &host.environment));
        return print(check_state(&folder, pipeline).map_err(Stop::Failed)?, host.stdout);
    }
    let zone = (manifest.zone)().unwrap_or(TimeZone::UTC);
    let (stdin_file, rejects) = (host.stdin_file.as_ref(), args.rejects.as_deref());
    let (files, is_replay) = sources::assign(manifest, args, stdin_file).map_err(Stop::Refused)?;
    let targets = targets::assign(manifest, args, is_replay).map_err(Stop::Refused)?;
    targets::check_overlap(&targets, rejects, &files, stdin_file, host.stdout_file)
        .map_err(Stop::Refused)?;
    let is_redirected = |output| targets.iter().any(|target| target.outputs.contains(&output));
    let mut links = Links::new(manifest, args, &files, is_replay, is_redirected, &host.environment);
    links.state = member.map(|member| member.folder.clone()).or(links.state);
    if args.state.is_some() && links.state.is_none() {
        report.warn("a replay leaves the connectors' state alone, so `--state` is not used");
    }
    let sources =
        source_settings(manifest, &links, &host.environment, member).map_err(Stop::Refused)?;
    let sinks = sink_settings(manifest, &links, &host.environment).map_err(Stop::Refused)?;
    let serve = |address| {
        Server::start(address, manifest, &links, member.map(Arc::as_ref), &host.environment, report)
    };
    let server = args.serve.as_deref().map(serve).transpose()?;

    let mut mirrors = Mirrors::new(manifest);
    let open = |path: &std::path::PathBuf| {
        Service::open(
            Folder::at(path.clone()),
            pipeline,
            &mut mirrors,
            args.backlog_limit,
            member,
            report,
        )
    };
    let (mut service, post) =
        links.state.as_ref().map(open).transpose().map_err(Stop::Failed)?.unzip();
    let mut post: Post = post.unwrap_or_default();
    for &index in &links.sinks {
        post.add_route(index, &manifest.outputs[index], manifest.outputs[index].name, false);
    }
    let mut writers = create_files(&targets, args, &links, report).map_err(Stop::Refused)?;
    if let Some(folder) = &links.state {
        let by_default =
            member.map_or_else(|| folder.join("rejects.jsonl"), |member| member.rejects.clone());
        let path = args.rejects.clone().unwrap_or(by_default);
        report.rejects_file =
            Some(Sink::new(path.display().to_string(), Box::new(RotatingFile::new(path))));
    }
    writers.insert(0, standard_output(host.stdout));
    let is_unused = |target: &Target| target.outputs.is_empty() && target.tables.is_empty();
    let is_unseen = sinks.is_empty() && server.is_none() && targets.iter().all(is_unused);
    if let Some(view) = manifest.outputs.last().filter(|_| is_unseen) {
        report.warn(&format!(
            "nothing will be written, because these rules have only views; name one with `--output {}=-`",
            view.name
        ));
    }
    let mut out = Outputs::new(manifest, &targets, writers, zone.clone(), post, mirrors);
    out.is_watched |= server.is_some();
    if let Some(service) = &mut service {
        service.attach(manifest, sources, sinks, out.line_files(), report).map_err(Stop::Failed)?;
    }
    let mut cx = Context::new(zone).with_date_order(manifest.date_order);
    cx.may_be_saved = service.is_some();
    let driver = Driver {
        pipeline,
        cx,
        out,
        report,
        stopwatch: Stopwatch::new(host.clock),
        stdin: Some(host.stdin),
        is_terminal: host.is_terminal,
        threads: args.threads,
        new_pipeline: host.new_pipeline,
        shards: None,
        service,
        is_loading: false,
        server,
    };
    driver.run(manifest, files, &links.sources)
}

/// Opens the targets' files, and that of the rejects. A run that keeps state adds to them.
fn create_files(
    targets: &[Target],
    args: &Args,
    links: &Links,
    report: &mut Report,
) -> Result<Vec<Sink>, String> {
    let paths = targets.iter().filter_map(|target| target.path.as_deref());
    let paths: Vec<_> = paths.chain(args.rejects.as_deref()).collect();
    let mut files = targets::create(&paths, links.state.is_some())?;
    report.rejects_file = files.pop_if(|_| args.rejects.is_some());
    Ok(files)
}

fn source_settings(
    manifest: &Manifest,
    links: &Links,
    environment: &Environment,
    member: Option<&Arc<Member>>,
) -> Result<Vec<(usize, Settings)>, String> {
    let mut all = Vec::new();
    for (index, input) in links.sources.iter().map(|&index| (index, &manifest.inputs[index])) {
        let Some(connector) = input.connector else { continue };
        let mut settings = Settings::new(input.name, connector, environment)?;
        settings.partition =
            member.filter(|_| input.kind == InputKind::Stream).map(|member| member.partition);
        all.push((
            index,
            if is_health(input) { settings } else { settings.checked(connect::source)? },
        ));
    }
    Ok(all)
}

fn sink_settings(
    manifest: &Manifest,
    links: &Links,
    environment: &Environment,
) -> Result<Vec<Settings>, String> {
    let mut all: Vec<Settings> = Vec::new();
    for output in links.sinks.iter().map(|&index| &manifest.outputs[index]) {
        if let Some(connector) =
            output.sink.filter(|_| all.iter().all(|known| known.name != output.name))
        {
            all.push(Settings::new(output.name, connector, environment)?.checked(connect::sink)?);
        }
    }
    Ok(all)
}
