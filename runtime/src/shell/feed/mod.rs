//! One input: its sources in turn, decoded a batch at a time.

mod ahead;
mod messages;
mod passage;

use std::io::{self, Read};

use ahead::{Block, Splitter};
pub(super) use ahead::{Crew, Helper, Threads, useful_threads};
pub(super) use passage::Passage;

use super::Stop;
use super::args::FileFormat;
use super::report::Report;
use super::sources::{Reader, Source};
use crate::decode::{
    Batch, CsvFormat, Format, JsonFormat, MAX_EVENT_BYTES, More, PADDING, Sightings,
};
use crate::pipeline::Input;
use crate::{Context, Problem, nearest_name};

/// How much is read at once. It stays in the processor's cache.
pub(super) const BLOCK_BYTES: usize = 128 << 10;

/// The format of a source.
enum Decoder {
    Csv(Box<CsvFormat>),
    Json(Box<JsonFormat>),
    Messages(Box<crate::decode::MessageFormat>),
}

impl Decoder {
    fn format(&mut self) -> &mut dyn Format {
        match self {
            Self::Csv(format) => format.as_mut(),
            Self::Json(format) => format.as_mut(),
            Self::Messages(format) => format.as_mut(),
        }
    }
}

pub(super) struct Feed {
    /// Its number in the manifest.
    pub index: usize,
    pub input: &'static Input,
    pub sources: Vec<Source>,
    /// The number of sources that have ended.
    ended: usize,
    /// The current source, if this thread reads it.
    reader: Option<Reader>,
    /// There is one if other threads can help with it.
    splitter: Option<Splitter>,
    /// How many of its bytes come before the batch.
    position: u64,
    format: Option<Decoder>,
    pub batch: Batch,
    passage: Passage,
    /// How much of the batch was decoded.
    consumed: usize,
    /// How much the last batch left over.
    carried: usize,
    /// Whether the batch is its source's last.
    is_last: bool,
    /// What the sources that have ended had, and the fields already warned of.
    sightings: Sightings,
    pub events: u64,
    pub bytes: u64,
}

impl Feed {
    pub fn new(index: usize, input: &'static Input, sources: Vec<Source>) -> Self {
        Self {
            index,
            input,
            sources,
            ended: 0,
            reader: None,
            splitter: None,
            position: 0,
            format: None,
            batch: Batch::default(),
            passage: Passage {
                input: input.name,
                label: input.name.into(),
                line: 1,
                ..Passage::default()
            },
            consumed: 0,
            carried: 0,
            is_last: true,
            sightings: Sightings {
                seen: (0..input.fields.len())
                    .map(|field| input.optional_fields.contains(&field))
                    .collect(),
                ..Sightings::default()
            },
            events: 0,
            bytes: 0,
        }
    }

    pub fn has_ended(&self) -> bool {
        self.ended == self.sources.len()
    }

    /// Reads and decodes the next block of a file, with the help of other `threads` if it is large.
    pub fn read(
        &mut self,
        stdin: &mut Option<Reader>,
        threads: &Threads<'_>,
        cx: &Context,
    ) -> Result<(), Stop> {
        self.advance();
        if self.reader.is_none() {
            let file = (threads.count > 1).then(|| self.sources[self.ended].plain_file()).flatten();
            self.splitter =
                file.and_then(|(file, start)| Splitter::new(file, start, threads.count));
        } else if self.take_block(threads, cx).map_err(|error| self.failure(&error))? {
            return Ok(());
        }
        let reader = self.reader.take().map_or_else(|| self.sources[self.ended].open(stdin), Ok);
        let mut reader = reader.map_err(|error| self.failure(&error))?;
        loop {
            let len = read_some(&mut reader, self.room(BLOCK_BYTES))
                .map_err(|error| self.failure(&error))?;
            self.fill(len);
            if len == 0 {
                return self.decode(More::Never);
            }
            if self.is_worth_decoding() {
                self.reader = Some(reader);
                return self.decode(More::Soon);
            }
        }
    }

    /// Takes the next block from those that are decoded ahead, and says whether there was one.
    fn take_block(&mut self, threads: &Threads<'_>, cx: &Context) -> io::Result<bool> {
        let (Some(splitter), Some(format)) = (&mut self.splitter, &mut self.format) else {
            return Ok(false);
        };
        if !splitter.split(self.position, format.format(), self.input, threads, cx) {
            return Ok(false);
        }
        // An unfinished event is read again.
        self.bytes -= std::mem::take(&mut self.carried) as u64;
        let Some(Block { batch, sightings }) = splitter.next(std::mem::take(&mut self.batch))
        else {
            self.reader = Some(splitter.rest(self.position)?);
            return Ok(false);
        };
        sightings.inspect(|sightings| self.sightings.add(sightings));
        self.bytes += batch.filled as u64;
        self.events += batch.records.len() as u64;
        (self.consumed, self.batch) = (batch.filled, batch);
        Ok(true)
    }

    /// Takes bytes that another thread has read, and decodes them unless more are about to come.
    pub fn receive(&mut self, bytes: &[u8], more: More) -> Result<(), Stop> {
        self.advance();
        self.room(bytes.len()).copy_from_slice(bytes);
        self.fill(bytes.len());
        if more == More::Soon && !self.is_worth_decoding() { Ok(()) } else { self.decode(more) }
    }

    /// The failure of a read from the source that is next to deliver.
    pub fn failure(&self, cause: &dyn std::fmt::Display) -> Stop {
        Stop::Failed(format!("cannot read {}: {cause}", self.sources[self.ended].label()))
    }

    /// Drops the batch, and keeps the unfinished event at its end.
    fn advance(&mut self) {
        self.passage.line += u64::from(self.batch.lines);
        self.position += self.consumed as u64;
        if std::mem::take(&mut self.is_last) {
            self.gather_sightings();
            (self.format, self.passage.line) = (None, 1);
            self.passage.label = self.sources[self.ended].label().into();
            self.consumed = self.batch.filled;
            (self.carried, self.position) = (0, 0);
        }
        if self.consumed > 0 {
            self.batch.bytes.copy_within(self.consumed..self.batch.filled, 0);
            self.batch.filled -= std::mem::take(&mut self.consumed);
        }
        self.batch.clear();
        self.passage.reported = 0;
    }

    /// The `len` bytes after the input.
    fn room(&mut self, len: usize) -> &mut [u8] {
        let Batch { bytes, filled, .. } = &mut self.batch;
        if bytes.len() < *filled + len + PADDING {
            bytes.resize(*filled + len + PADDING, 0);
        }
        &mut bytes[*filled..][..len]
    }

    fn fill(&mut self, len: usize) {
        self.batch.filled += len;
        self.bytes += len as u64;
    }

    /// A long event is scanned again only when the input has doubled, or passed the limit.
    fn is_worth_decoding(&self) -> bool {
        self.batch.filled >= (2 * self.carried).min(MAX_EVENT_BYTES + BLOCK_BYTES)
    }

    fn decode(&mut self, more: More) -> Result<(), Stop> {
        if self.format.is_none() {
            let content = &self.batch.bytes[..self.batch.filled];
            let format = self.sources[self.ended].format.or_else(|| sniff(content, more));
            self.format = format.map(|format| match format {
                FileFormat::Csv(_) => Decoder::Csv(
                    CsvFormat::new(self.input.fields).with_text(self.input.text_fields).into(),
                ),
                FileFormat::Json | FileFormat::JsonLines => {
                    Decoder::Json(JsonFormat::new(self.input.fields).into())
                }
            });
        }
        if let Some(format) = self.format.as_mut().map(Decoder::format) {
            self.consumed =
                format.decode(&mut self.batch, more).map_err(|cause| self.failure(&cause))?;
        }
        self.note_remarks();
        self.carried = self.batch.filled - self.consumed;
        self.events += self.batch.records.len() as u64;
        self.is_last = more == More::Never;
        self.ended += usize::from(self.is_last);
        Ok(())
    }

    /// Reports a problem that the pipeline met in this batch.
    pub fn report_problem(&mut self, problem: &Problem, report: &mut Report) {
        self.passage.report_problem(&self.batch, problem, report);
    }

    /// Reports what is malformed before the record at an index, which may be past the last.
    pub fn report_malformed(&mut self, before: usize, report: &mut Report) {
        self.passage.report_malformed(&self.batch, before, report);
    }

    /// Hands over the batch, and the reporting on it. `spare` takes its place.
    pub fn give_up_batch(&mut self, mut spare: Batch) -> (Batch, Passage) {
        std::mem::swap(&mut self.batch, &mut spare);
        let (batch, consumed) = (spare, std::mem::take(&mut self.consumed));
        let unfinished = &batch.bytes[consumed..batch.filled];
        self.batch.clear();
        self.batch.filled = 0;
        self.room(unfinished.len()).copy_from_slice(unfinished);
        (self.batch.filled, self.batch.lines) = (unfinished.len(), batch.lines);
        self.position += consumed as u64;
        let warnings = std::mem::take(&mut self.passage.warnings);
        (batch, Passage { warnings, ..self.passage.clone() })
    }

    fn note_remarks(&mut self) {
        let Some(Decoder::Csv(format)) = &mut self.format else { return };
        for remark in format.take_remarks() {
            let line = remark.line.map(|line| format!(":{}", self.passage.origin(line).line));
            let warning =
                format!("{}{}: {}", self.passage.label, line.unwrap_or_default(), remark.message);
            self.passage.warnings.push_back(warning);
        }
    }

    fn gather_sightings(&mut self) {
        if let Some(format) = self.format.as_mut().map(Decoder::format) {
            self.sightings.add(format.sightings());
        }
    }

    /// Warns, once for each, of the fields that no event has had.
    pub fn report_unseen(&mut self, report: &mut Report) {
        self.gather_sightings();
        let Sightings { seen, others } = &mut self.sightings;
        for (field, seen) in self.input.fields.iter().zip(seen) {
            if self.events > 0 && !field.path.is_empty() && !std::mem::replace(seen, true) {
                let name = field.path.join(".");
                let near = nearest_name(&name, others.iter().map(String::as_str));
                let hint = near.map_or_default(|near| format!("; did you mean `{near}`?"));
                report.warn(&format!(
                    "no event of `{}` has had the field `{name}`{hint}",
                    self.input.name
                ));
            }
        }
    }
}

/// One `read`, repeated if a signal interrupts it.
pub(super) fn read_some(reader: &mut Reader, buffer: &mut [u8]) -> io::Result<usize> {
    loop {
        match reader.read(buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            result => return result,
        }
    }
}

/// The format that the start of the content shows, unless that needs more of it.
fn sniff(content: &[u8], more: More) -> Option<FileFormat> {
    let text = content.trim_ascii_start();
    let is_line_end = |byte: &u8| matches!(byte, b'\n' | b'\r');
    let rest =
        text.iter().position(is_line_end).map_or(&[][..], |end| text[end..].trim_ascii_start());
    match (text.first(), rest.first()) {
        // JSON Lines may start with a broken line, as when a log is joined halfway.
        (Some(b'{' | b'['), _) | (_, Some(b'{')) => Some(FileFormat::JsonLines),
        (_, Some(_)) => Some(FileFormat::Csv(b',')),
        _ if more != More::Never && content.len() <= MAX_EVENT_BYTES => None,
        (Some(_), _)
            if text.iter().any(|byte| b",;\t|".contains(byte)) && !text.contains(&b'}') =>
        {
            Some(FileFormat::Csv(b','))
        }
        _ => Some(FileFormat::JsonLines),
    }
}
