//! Decides where each output goes, and creates the files once nothing is wrong.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use same_file::Handle;

use super::args::{Args, FileFormat, STANDARD_STREAM, is_gzip, list, split_route};
use super::sink::Sink;
use super::sources::Source;
use crate::pipeline::{Manifest, OutputKind};

/// A file or standard output, and what goes there.
pub(super) struct Target {
    /// `None` is standard output.
    pub path: Option<PathBuf>,
    pub format: FileFormat,
    /// The outputs written as rows of the format.
    pub outputs: Vec<usize>,
    /// The queries printed as tables.
    pub tables: Vec<usize>,
}

/// The targets of a run. The first is standard output, where a replay sends what is meant for sinks.
pub(super) fn assign(
    manifest: &Manifest,
    args: &Args,
    is_replay: bool,
) -> Result<Vec<Target>, String> {
    let target = |path: Option<PathBuf>| {
        let format = args.output_format.or(path.as_deref().and_then(FileFormat::of));
        Target {
            path,
            format: format.unwrap_or(FileFormat::JsonLines),
            outputs: vec![],
            tables: vec![],
        }
    };
    let names: Vec<_> = manifest.outputs.iter().map(|output| output.name).collect();
    let routes = args.outputs.iter().map(|value| split_route(value, &names, "output"));
    let routes = routes.collect::<Result<Vec<_>, _>>()?;
    let is_unnamed = |index: &usize| routes.iter().all(|(name, _)| *name != Some(names[*index]));
    let unnamed: Vec<_> = (0..names.len()).filter(is_unnamed).collect();
    let mut targets = vec![target(None)];
    for (name, path) in &routes {
        if is_gzip(path) {
            return Err(format!(
                "{} would not be compressed; pipe standard output to gzip",
                path.display()
            ));
        }
        let outputs = match name {
            Some(name) => (0..names.len()).filter(|index| names[*index] == *name).collect(),
            None => default_outputs(manifest, &unnamed, path)?,
        };
        let is_here = |target: &Target| match &target.path {
            Some(other) => is_same_file(path, other),
            None => path == STANDARD_STREAM,
        };
        let index = targets.iter().position(is_here).unwrap_or_else(|| {
            targets.push(target(Some(path.clone())));
            targets.len() - 1
        });
        let taken = &mut targets[index].outputs;
        taken.extend(outputs);
        taken.sort_unstable();
        taken.dedup();
    }
    for (index, output) in manifest.outputs.iter().enumerate() {
        match output.kind {
            _ if targets.iter().any(|target| target.outputs.contains(&index)) => {}
            _ if output.sink.is_some() && !is_replay => {}
            OutputKind::Rule => targets[0].outputs.push(index),
            OutputKind::Query => targets[0].tables.push(index),
            OutputKind::View => {}
        }
    }
    targets.iter().try_for_each(|target| check_columns(manifest, target))?;
    Ok(targets)
}

/// The outputs that a path without a name is for: the rules, or else the queries or the one view.
fn default_outputs(
    manifest: &Manifest,
    unnamed: &[usize],
    path: &Path,
) -> Result<Vec<usize>, String> {
    let of_kind = |kind| -> Vec<_> {
        unnamed.iter().copied().filter(|index| manifest.outputs[*index].kind == kind).collect()
    };
    let only_view = Some(of_kind(OutputKind::View)).filter(|views| views.len() == 1);
    let choices =
        [of_kind(OutputKind::Rule), of_kind(OutputKind::Query), only_view.unwrap_or_default()];
    let path = path.display();
    let choice = choices.into_iter().find(|outputs| !outputs.is_empty());
    choice.ok_or_else(|| format!("say which output goes to {path}: `--output NAME={path}`"))
}

fn check_columns(manifest: &Manifest, target: &Target) -> Result<(), String> {
    let outputs: Vec<_> = target.outputs.iter().map(|index| manifest.outputs[*index]).collect();
    let columns =
        |index: usize| outputs[index].columns.iter().map(|column| (column.name, column.style));
    let differ = (1..outputs.len()).any(|index| !columns(index).eq(columns(0)));
    if !differ || !matches!(target.format, FileFormat::Csv(_)) {
        return Ok(());
    }
    let names: Vec<_> = outputs.iter().map(|output| output.name).collect();
    Err(format!(
        "the rows of {} have different columns and cannot share one CSV; give each output its own \
         file with `--output NAME=PATH`, or write JSON Lines",
        list(&names)
    ))
}

/// The regular file at a path, if there is one.
fn regular_file(path: &Path) -> Option<Handle> {
    path.is_file().then(|| Handle::from_path(path).ok()).flatten()
}

/// Whether two paths lead to one file, which need not exist yet.
fn is_same_file(one: &Path, other: &Path) -> bool {
    let resolve = |path: &Path| {
        let path = std::path::absolute(path).ok()?;
        Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
    };
    regular_file(one).is_some_and(|file| Some(file) == regular_file(other))
        || resolve(one).is_some_and(|path| Some(path) == resolve(other))
}

/// Refuses a run that would write over what it reads, or write rejects over results.
pub(super) fn check_overlap(
    targets: &[Target],
    rejects: Option<&Path>,
    sources: &[Vec<Source>],
    stdin_file: Option<&Handle>,
    stdout_file: Option<Handle>,
) -> Result<(), String> {
    let paths = || targets.iter().filter_map(|target| target.path.as_deref());
    if let Some(rejects) = rejects {
        let is_device = rejects.exists() && !rejects.is_file();
        if rejects == STANDARD_STREAM
            || !is_device && paths().any(|path| is_same_file(path, rejects))
            || stdout_file.is_some() && regular_file(rejects) == stdout_file
        {
            return Err(format!(
                "`--rejects {}` would mix rejects with results; give them a file of their own",
                rejects.display()
            ));
        }
    }
    let written: Vec<_> =
        paths().chain(rejects).filter_map(regular_file).chain(stdout_file).collect();
    for source in sources.iter().flatten() {
        let file = source.path.as_deref().and_then(regular_file);
        let file = if source.path.is_some() { file.as_ref() } else { stdin_file };
        if file.is_some_and(|file| written.contains(file)) {
            return Err(format!(
                "{} is both read and written; write to another file",
                source.label()
            ));
        }
    }
    Ok(())
}

/// Opens a sink for each path, at its end if it `appends`. If one cannot be opened, none is emptied or left behind.
pub(super) fn create(paths: &[&Path], appends: bool) -> Result<Vec<Sink>, String> {
    let unwritable = |path: &Path, error| format!("cannot write {}: {error}", path.display());
    let new: Vec<_> = paths.iter().filter(|path| path.symlink_metadata().is_err()).collect();
    let open = |path: &&Path| {
        let file =
            File::options().write(true).append(appends).create(true).truncate(false).open(path);
        file.map_err(|error| unwritable(path, error))
    };
    let files = paths.iter().map(open).collect::<Result<Vec<_>, _>>().inspect_err(|_| {
        for path in new {
            // Those after the failure were never created.
            fs::remove_file(path).ok();
        }
    })?;
    let sinks = paths.iter().zip(files).map(|(path, file)| {
        if path.is_file() && !appends {
            file.set_len(0).map_err(|error| unwritable(path, error))?;
        }
        Ok(Sink::new(path.display().to_string(), Box::new(file)))
    });
    sinks.collect()
}
