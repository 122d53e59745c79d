//! Everything on standard error, and the file of rejects.

use std::collections::{BTreeMap, VecDeque};
use std::io::Write;
use std::time::Duration;

use super::sink::Sink;
use crate::Problem;
use crate::value::{Datum, Text};

/// How many lines are shown at once. After that it is one a second.
const BURST: u32 = 10;
const MESSAGE_CHARS: usize = 300;
const EVENT_CHARS: usize = 160;
const RECENT_REJECTS: usize = 20;
const ERASE_LINE: &str = "\x1b[K";

/// Where a rejected event came from.
#[derive(Clone, Copy)]
pub(super) struct Origin<'a> {
    pub input: &'a str,
    pub file: &'a str,
    pub line: u64,
}

pub(super) struct Reject<'a> {
    pub reason: &'static str,
    pub message: &'a str,
    pub origin: Option<Origin<'a>>,
    pub event: Option<&'a [u8]>,
}

impl<'a> Reject<'a> {
    /// That of a problem which came with no event.
    pub fn of(problem: &'a Problem) -> Self {
        Self { reason: problem.reason.name(), message: &problem.message, origin: None, event: None }
    }
}

/// Lets a burst through, and then one a second.
#[derive(Default)]
struct Limiter {
    /// When the whole burst is available again.
    rested_at: Duration,
    refused: u64,
}

impl Limiter {
    fn allows(&mut self, now: Duration) -> bool {
        let rested_at = self.rested_at.max(now) + Duration::from_secs(1);
        let allowed = rested_at <= now + Duration::from_secs(BURST.into());
        if allowed {
            self.rested_at = rested_at;
        } else {
            self.refused += 1;
        }
        allowed
    }
}

pub(super) struct Report {
    stderr: Box<dyn Write>,
    pub rejects_file: Option<Sink>,
    /// The time since the run began, for the limits.
    pub now: Duration,
    /// When the latest reject came, and its reason.
    pub latest_reject: Option<(Duration, &'static str)>,
    pub counts: BTreeMap<&'static str, u64>,
    /// If they are served, the latest rejects as JSON, each with when it came. The newest is first.
    pub recent: Option<VecDeque<(Duration, Vec<u8>)>>,
    rejects: Limiter,
    notices: Limiter,
    shows_progress: bool,
}

impl Report {
    pub fn new(stderr: Box<dyn Write>) -> Self {
        let (rejects_file, now, counts, rejects, notices, shows_progress) = Default::default();
        Self {
            latest_reject: None,
            recent: None,
            stderr,
            rejects_file,
            now,
            counts,
            rejects,
            notices,
            shows_progress,
        }
    }

    /// Writes text as it is. A failure is ignored, since there is nowhere left to report it.
    pub fn write(&mut self, text: &str) {
        let erase = if std::mem::take(&mut self.shows_progress) { ERASE_LINE } else { "" };
        self.stderr.write_all([erase, text].concat().as_bytes()).ok();
    }

    pub fn error(&mut self, message: &str) {
        self.write(&format!("error: {}\n", excerpt(message, 4 * MESSAGE_CHARS)));
    }

    pub fn warn(&mut self, message: &str) {
        self.write(&format!("warning: {}\n", excerpt(message, MESSAGE_CHARS)));
    }

    pub fn note(&mut self, message: &str) {
        self.write(&format!("note: {}\n", excerpt(message, MESSAGE_CHARS)));
    }

    /// Writes out the rejects so far.
    pub fn flush(&mut self) {
        self.rejects_file.iter_mut().for_each(Sink::flush);
    }

    /// A warning that may come with every event.
    pub fn notice(&mut self, message: &str) {
        if self.notices.allows(self.now) {
            self.warn(message);
        }
    }

    /// Shows a line that the next one replaces.
    pub fn progress(&mut self, line: &str) {
        self.write(&format!("{line}\r"));
        self.shows_progress = true;
    }

    pub fn reject(&mut self, reject: &Reject) {
        self.latest_reject = Some((self.now, reject.reason));
        *self.counts.entry(reject.reason).or_default() += 1;
        if let Some(sink) = &mut self.rejects_file {
            write_reject(reject, &mut sink.buffer);
            sink.flush_if_full();
        }
        if let Some(recent) = &mut self.recent {
            let (message, event) =
                (excerpt(reject.message, MESSAGE_CHARS), reject.event.map(event_excerpt));
            let (event, mut line) = (event.as_ref().map(String::as_bytes), Vec::new());
            write_reject(&Reject { message: &message, event, ..*reject }, &mut line);
            recent.truncate(RECENT_REJECTS - 1);
            recent.push_front((self.now, line));
        }
        if !self.rejects.allows(self.now) {
            return;
        }
        let place =
            reject.origin.map(|origin| format!("{}:{}: ", printable(origin.file), origin.line));
        let message = excerpt(reject.message, MESSAGE_CHARS);
        self.write(&format!("{}{}: {message}\n", place.unwrap_or_default(), reject.reason));
        if let Some(event) = reject.event.filter(|event| !event.is_empty()) {
            self.write(&format!("    {}\n", event_excerpt(event)));
        }
    }

    pub fn has_rejects(&self) -> bool {
        !self.counts.is_empty()
    }

    /// Counts the rejects by reason, and the warnings that were not shown.
    pub fn summarise(&mut self) {
        if self.notices.refused > 0 {
            self.write(&format!("{} not shown\n", count(self.notices.refused, "more warning")));
        }
        if self.has_rejects() {
            let reasons: Vec<_> =
                self.counts.iter().map(|(reason, count)| format!("{count} {reason}")).collect();
            let advice = match &self.rejects_file {
                Some(sink) => format!("see {}", sink.label()),
                None => "`--rejects PATH` keeps them all".into(),
            };
            let total = count(self.counts.values().sum(), "reject");
            self.write(&format!("{total} ({}); {advice}\n", reasons.join(", ")));
        }
    }
}

/// Appends a line of the rejects file.
fn write_reject(reject: &Reject, out: &mut Vec<u8>) {
    let text = |text| Datum::Text(Text::new(text));
    let event = reject.event.map(String::from_utf8_lossy);
    let invalid = reject.event.filter(|event| str::from_utf8(event).is_err());
    let digits = |byte: &u8| {
        [byte >> 4, byte & 15].map(|digit| char::from(b"0123456789abcdef"[usize::from(digit)]))
    };
    let hex: Option<String> = invalid.map(|event| event.iter().flat_map(digits).collect());
    let members = [
        ("input", reject.origin.map(|origin| text(origin.input))),
        ("file", reject.origin.map(|origin| text(origin.file))),
        ("line", reject.origin.map(|origin| Datum::Int(origin.line as i64))),
        ("reason", Some(text(reject.reason))),
        ("message", Some(text(reject.message))),
        ("event", event.as_deref().map(text)),
        ("event_hex", hex.as_deref().map(text)),
    ];
    write_line(members.into_iter().filter_map(|(key, value)| Some((key, value?))), out);
}

/// Appends a JSON object, which has members and needs no escapes in their names, and a line end.
pub(super) fn write_line<'a>(
    members: impl Iterator<Item = (&'static str, Datum<'a>)>,
    out: &mut Vec<u8>,
) {
    for (index, (key, value)) in members.enumerate() {
        out.extend([if index == 0 { "{\"" } else { ",\"" }, key, "\":"].concat().bytes());
        value.write_json(out);
    }
    out.extend_from_slice(b"}\n");
}

/// A number and its noun.
pub(super) fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Text with its control characters escaped, so that data cannot command a terminal.
pub(super) fn printable(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for letter in text.chars() {
        if letter.is_control() {
            out.extend(letter.escape_default());
        } else {
            out.push(letter);
        }
    }
    out
}

fn event_excerpt(event: &[u8]) -> String {
    excerpt(&String::from_utf8_lossy(&event[..event.len().min(4 * EVENT_CHARS + 4)]), EVENT_CHARS)
}

fn excerpt(text: &str, most_chars: usize) -> String {
    match text.char_indices().nth(most_chars) {
        Some((end, _)) => printable(&text[..end]) + "…",
        None => printable(text),
    }
}
