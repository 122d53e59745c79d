//! Decides which files each input reads, and opens them.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use same_file::Handle;

use super::args::{Args, FileFormat, STANDARD_STREAM, is_gzip, list, split_route};
use super::links::{is_health, is_replay};
use crate::pipeline::{InputKind, Manifest};

/// Bytes that another thread may read.
pub(super) type Reader = Box<dyn Read + Send>;

/// A file, pipe or standard input.
#[derive(Clone)]
pub(super) struct Source {
    /// `None` is standard input.
    pub path: Option<PathBuf>,
    /// `None` leaves it to the content.
    pub format: Option<FileFormat>,
    /// A regular file has one. Anything else is live.
    pub size: Option<u64>,
    /// The regular file behind standard input.
    pub redirected: Option<Arc<File>>,
}

impl Source {
    fn at(path: &Path, args: &Args, stdin_file: Option<&Handle>) -> Result<Self, String> {
        if path == STANDARD_STREAM {
            let size = stdin_file.and_then(|file| Some(file.as_file().metadata().ok()?.len()));
            let redirected =
                stdin_file.and_then(|file| file.as_file().try_clone().ok()).map(Arc::new);
            return Ok(Self { path: None, format: args.input_format, size, redirected });
        }
        let unreadable = |error| format!("cannot read {}: {error}", path.display());
        let about = fs::metadata(path).map_err(unreadable)?;
        if about.is_dir() {
            return Err(unreadable(io::ErrorKind::IsADirectory.into()));
        }
        // Opening a named pipe would wait for its writer.
        if about.is_file() {
            File::open(path).map_err(unreadable)?;
        }
        let unpacked = if is_gzip(path) { path.with_extension("") } else { path.to_owned() };
        Ok(Self {
            path: Some(path.to_owned()),
            format: args.input_format.or(FileFormat::of(&unpacked)),
            size: about.is_file().then_some(about.len()),
            redirected: None,
        })
    }

    /// Its name in messages.
    pub fn label(&self) -> String {
        self.path.as_ref().map_or("standard input".into(), |path| path.display().to_string())
    }

    pub fn is_compressed(&self) -> bool {
        self.path.as_deref().is_some_and(is_gzip)
    }

    /// Its file and the offset of its text, if that can be read at any offset as it is. It must not have been opened.
    pub fn plain_file(&self) -> Option<(File, u64)> {
        let mut file = match (&self.path, &self.redirected) {
            (Some(path), _) if self.size.is_some() && !is_gzip(path) => File::open(path).ok()?,
            (_, redirected) => redirected.as_ref()?.try_clone().ok()?,
        };
        let (start, mut first) = (file.stream_position().ok()?, [0; 3]);
        read_at(&file, &mut first, start).ok()?;
        match Encoding::for_bom(&first) {
            Some((encoding, len)) => (encoding == UTF_8).then_some((file, start + len as u64)),
            None => Some((file, start)),
        }
    }

    /// Its text as UTF-8. If it is standard input, it takes `stdin`.
    pub fn open(&self, stdin: &mut Option<Reader>) -> io::Result<Reader> {
        let bytes: Reader = match &self.path {
            Some(path) if is_gzip(path) => Box::new(MultiGzDecoder::new(File::open(path)?)),
            Some(path) => Box::new(File::open(path)?),
            None => stdin.take().ok_or(io::ErrorKind::ResourceBusy)?,
        };
        Ok(Box::new(
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes),
        ))
    }
}

/// Fills a buffer from an offset, and leaves the file's own position alone.
#[cfg(unix)]
pub(super) fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, buffer, offset)
}

#[cfg(not(unix))]
pub(super) fn read_at(_: &File, _: &mut [u8], _: u64) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Whether an input with these sources is live.
pub(super) fn is_live(sources: &[Source]) -> bool {
    sources.iter().any(|source| source.size.is_none())
}

/// The files and pipes of each input of the manifest, and whether they make the run a replay.
pub(super) fn assign(
    manifest: &Manifest,
    args: &Args,
    stdin_file: Option<&Handle>,
) -> Result<(Vec<Vec<Source>>, bool), String> {
    let names: Vec<_> = manifest.inputs.iter().map(|input| input.name).collect();
    let mut routes = Vec::new();
    for value in &args.inputs {
        let (name, path) = split_route(value, &names, "input")?;
        let name = name.map_or_else(|| default_input(manifest, &path), Ok)?;
        routes.push((name, Source::at(&path, args, stdin_file)?));
    }
    let stdin_readers = routes.iter().filter(|(_, source)| source.path.is_none()).count();
    if stdin_readers > 1 {
        return Err("standard input (`-`) can be given to only one `--input`".into());
    }
    let is_replay =
        is_replay(manifest, args, |input| routes.iter().any(|route| route.0 == input.name));
    let has_connector =
        |name| manifest.inputs.iter().any(|input| input.name == name && input.connector.is_some());
    let mut unconnected = named(manifest, InputKind::Stream);
    unconnected.retain(|name| !has_connector(*name));
    if let [stream] = unconnected[..]
        && stdin_readers == 0
        && routes.iter().all(|(name, _)| *name != stream)
    {
        routes.push((stream, Source::at(STANDARD_STREAM.as_ref(), args, stdin_file)?));
    }
    let sources = manifest.inputs.iter().map(|input| {
        let name = input.name;
        let own = routes.iter().filter(|route| route.0 == name);
        let sources: Vec<_> = own.map(|(_, source)| source.clone()).collect();
        let is_connected = input.connector.is_some() && !is_replay || is_health(input);
        let may_be_empty = input.kind == InputKind::Optional && (input.connector.is_none() || input.fields.is_empty());
        if sources.is_empty() && !is_connected && !may_be_empty {
            if input.connector.is_some() {
                return Err(format!("a replay connects to nothing, so `{name}` needs `--input {name}=PATH` too"));
            }
            return Err(format!("`{name}` has no input; give it one with `--input {name}=PATH`"));
        }
        match sources.iter().find(|source| source.size.is_some()) {
            Some(file) if input.needs_arrival_time => Err(format!(
                "a rule measures durations on `{name}` by arrival time, which a file ({}) does not \
                 have; name the event time with `TIMESTAMP BY`, `WATERMARK FOR` or `--event-time FIELD`",
                file.label()
            )),
            _ => Ok(sources),
        }
    });
    Ok((sources.collect::<Result<_, _>>()?, is_replay))
}

fn named(manifest: &Manifest, kind: InputKind) -> Vec<&'static str> {
    manifest
        .inputs
        .iter()
        .filter(|input| input.kind == kind && !is_health(input))
        .map(|input| input.name)
        .collect()
}

/// The input that a path without a name is for.
fn default_input(manifest: &Manifest, path: &Path) -> Result<&'static str, String> {
    let kinds = [InputKind::Stream, InputKind::Reference, InputKind::Optional];
    let path = path.display();
    match kinds.map(|kind| named(manifest, kind)).iter().find(|names| !names.is_empty()) {
        Some(names) if names.len() == 1 => Ok(names[0]),
        Some(names) => {
            Err(format!("say which of {} reads {path}: `--input NAME={path}`", list(names)))
        }
        None => Err(format!("these rules have no stream or table to read {path} into")),
    }
}
