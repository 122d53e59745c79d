//! Finds the events in JSON input: objects one after another, on lines or not, and arrays of them.
//!
//! A mistake costs only the line, pretty-printed object or array element that holds it.

use fearless_simd::{Level, dispatch};
use memchr::{memchr, memchr_iter};

use super::scanner::Scanner;
use super::shape::Shapes;
use super::token::{self, Stop};
use super::{Batch, Field, Format, MAX_EVENT_BYTES, Malformed, More, Record, Sightings};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
const TOO_LONG: &str = "an event is longer than 16 MiB";
const UNCLOSED_ARRAY: &str = "an array of events is not closed";

/// What the next token may be.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    /// An event, or an array of them.
    Top,
    /// The same, or the rest of an array that had a mistake.
    AfterBrokenArray,
    BeforeElement,
    AfterElement,
    /// The rest of a line that is too long.
    InLongLine,
}

/// The JSON [`Format`].
pub struct JsonFormat {
    scanner: Scanner,
    shapes: Shapes,
    place: Place,
    /// Whether each line is a whole input, so that no mistake in one can reach the next.
    is_line_by_line: bool,
    /// Whether the last event had a line to itself, as the next one then may.
    was_whole_line: bool,
}

/// What the text at some offset turned out to be, up to the offset given.
enum Step {
    Event(usize),
    Punctuation(usize, Place),
    Malformed(usize, String, Place),
    /// It cannot be told without more input.
    Wait,
}

impl JsonFormat {
    /// A format that looks for `fields`.
    pub fn new(fields: &[Field]) -> Self {
        Self {
            scanner: Scanner::new(fields),
            shapes: Shapes::new(fields.len()),
            place: Place::Top,
            is_line_by_line: false,
            was_whole_line: false,
        }
    }

    /// The same, for input in which each line stands alone.
    pub fn line_by_line(self) -> Self {
        Self { is_line_by_line: true, ..self }
    }

    /// Ends an input at an offset. An array that is open there is a mistake.
    fn close(&mut self, batch: &mut Batch, at: usize) {
        if matches!(
            std::mem::replace(&mut self.place, Place::Top),
            Place::BeforeElement | Place::AfterElement
        ) {
            batch.malformed.push(Malformed {
                bytes: at..at,
                line: batch.lines,
                message: UNCLOSED_ARRAY.into(),
            });
        }
    }

    /// Adds a record for each line from `*at` on that is one valid object. It is the short way through [`JsonFormat::step`].
    fn scan_lines(&mut self, batch: &mut Batch, at: &mut usize) {
        let (input, first) = (&batch.bytes[..batch.filled], batch.lines);
        let mut start = *at;
        dispatch!(Level::new(), simd => {
            while input.get(start) == Some(&b'{')
                && let Ok((end, is_one_line)) = self.scanner.scan_with(simd, input, start)
                && end - start <= MAX_EVENT_BYTES
                && let Some(next) = next_line(input, end)
                && (is_one_line || count_lines(&input[start..end]) == 0)
            {
                let (len, slots) = ((end - start) as u32, batch.slots.len() as u32);
                batch.records.push(Record { start: start as u32, len, slots, line: batch.lines });
                batch.slots.extend_from_slice(self.scanner.slots());
                (start, batch.lines) = (next, batch.lines + 1);
            }
        });
        *at = start;
        self.shapes.rest(batch.lines - first);
    }

    /// Reads what starts at `start`, which is not white space.
    fn step(&mut self, input: &[u8], start: usize, more: More) -> Step {
        let next = start + 1;
        match (self.place, input[start]) {
            (Place::InLongLine, _) => long_line(input, start),
            (Place::AfterElement | Place::AfterBrokenArray, b',') => {
                Step::Punctuation(next, Place::BeforeElement)
            }
            (Place::AfterElement | Place::AfterBrokenArray, b']') => {
                Step::Punctuation(next, Place::Top)
            }
            (Place::BeforeElement, b']') => {
                Step::Malformed(next, "expected an event after `,`".into(), Place::Top)
            }
            (Place::AfterElement, _) => {
                Step::Malformed(start, UNCLOSED_ARRAY.into(), Place::AfterBrokenArray)
            }
            (_, b'{') => self.event(input, start, more),
            (_, b'[') => match (token::space(input, next), more) {
                (first, _) if input.get(first) == Some(&b'{') => {
                    Step::Punctuation(next, Place::BeforeElement)
                }
                (first, _)
                    if input.get(first) == Some(&b']') && self.place != Place::BeforeElement =>
                {
                    Step::Punctuation(first + 1, Place::Top)
                }
                (first, More::Soon | More::Later)
                    if first == input.len() && first < start + MAX_EVENT_BYTES =>
                {
                    Step::Wait
                }
                _ => self.reject(input, start, more, "expected an array of objects".into()),
            },
            // Files joined end to end have one at the start of each.
            _ if input[start..].starts_with(BYTE_ORDER_MARK) => {
                Step::Punctuation(start + BYTE_ORDER_MARK.len(), self.place)
            }
            _ => self.reject(input, start, more, "expected a JSON object".into()),
        }
    }

    fn event(&mut self, input: &[u8], start: usize, more: More) -> Step {
        let text = &input[start..];
        let mistake = match self.scanner.scan(input, start).map(|end| end - start) {
            Ok(len) if len > MAX_EVENT_BYTES => {
                return Step::Malformed(start + len, TOO_LONG.into(), self.after_event());
            }
            Ok(len) => {
                match text[len..].iter().find(|byte| !matches!(byte, b' ' | b'\t' | b'\r')) {
                    None if more == More::Soon && text.len() <= MAX_EVENT_BYTES => {
                        return Step::Wait;
                    }
                    None | Some(b'\n' | b'{' | b'[') => return Step::Event(start + len),
                    Some(_) if self.place != Place::Top => return Step::Event(start + len),
                    Some(_) => {
                        format!("not valid JSON: text follows the object, at byte {}", len + 1)
                    }
                }
            }
            Err(Stop::Invalid(at, _)) if at - start > MAX_EVENT_BYTES => TOO_LONG.into(),
            Err(Stop::Invalid(at, mistake)) => {
                format!("not valid JSON: {mistake}, at byte {}", at - start + 1)
            }
            Err(Stop::Unfinished) if text.len() > MAX_EVENT_BYTES => TOO_LONG.into(),
            Err(Stop::Unfinished)
                if more == More::Soon || more == More::Later && !hides_an_event(text) =>
            {
                return Step::Wait;
            }
            Err(Stop::Unfinished) => "not valid JSON: the object is not closed".into(),
        };
        self.reject(input, start, more, mistake)
    }

    fn after_event(&self) -> Place {
        if self.place == Place::BeforeElement { Place::AfterElement } else { self.place }
    }

    fn reject(&self, input: &[u8], start: usize, more: More, message: String) -> Step {
        let in_array = self.place == Place::BeforeElement;
        let end = if in_array { element_end(input, start) } else { line_end(input, start) };
        let end = match end {
            Some(end) if input[start..end].trim_ascii_end() == b"{" => {
                pretty_object_end(input, start, end)
            }
            end => end,
        };
        let place = if in_array { Place::AfterBrokenArray } else { self.place };
        match end {
            Some(end) => Step::Malformed(end, message, place),
            None if input.len() - start > MAX_EVENT_BYTES => long_line(input, start),
            None if more == More::Never => Step::Malformed(input.len(), message, place),
            None => Step::Wait,
        }
    }
}

impl Format for JsonFormat {
    fn decode(&mut self, batch: &mut Batch, more: More) -> Result<usize, String> {
        self.shapes.begin_batch();
        self.scanner.begin_batch();
        let (mut at, mut limit) = (0, if self.is_line_by_line { 0 } else { batch.filled });
        while at < batch.filled {
            let between_events = matches!(self.place, Place::Top | Place::AfterBrokenArray);
            if self.place == Place::Top && self.was_whole_line && self.shapes.is_resting() {
                self.scan_lines(batch, &mut at);
            }
            let outline = between_events.then(|| self.shapes.match_lines(batch, &mut at)).flatten();
            let input = &batch.bytes[..batch.filled];
            let start = if self.place == Place::InLongLine { at } else { token::space(input, at) };
            let line = batch.lines + count_lines(&input[at..start]);
            if start == input.len() {
                // Indentation waits for its line, because it tells where a broken object ends.
                let indent = indent_before(&input[at..]);
                let waits = more != More::Never && indent <= MAX_EVENT_BYTES;
                (at, batch.lines) = (if waits { start - indent } else { start }, line);
                break;
            }
            if self.is_line_by_line && start >= limit {
                limit = line_end(input, start).map_or(input.len(), |end| end + 1);
                if self.place != Place::Top {
                    self.close(batch, at);
                    continue;
                }
            }
            let input = &batch.bytes[..limit];
            let end;
            (end, self.place) = match self.step(input, start, more) {
                Step::Wait if start - at > MAX_EVENT_BYTES => (start, self.place),
                Step::Wait => break,
                Step::Punctuation(end, place) => (end, place),
                Step::Event(end) => {
                    self.was_whole_line =
                        next_line(input, end).is_some() && count_lines(&input[start..end]) == 0;
                    let slots = batch.slots.len() as u32;
                    batch.records.push(Record {
                        start: start as u32,
                        len: (end - start) as u32,
                        slots,
                        line,
                    });
                    batch.slots.extend_from_slice(self.scanner.slots());
                    if let Some(outline) = outline
                        .filter(|outline| past_line_end(input, end) == at + outline.len as usize)
                    {
                        self.shapes.learn(
                            outline,
                            &input[at..][..outline.len as usize],
                            &batch.slots[slots as usize..],
                        );
                    }
                    (end, self.after_event())
                }
                Step::Malformed(end, message, place) => {
                    let bytes = start..start + input[start..end].trim_ascii_end().len();
                    batch.malformed.push(Malformed { bytes, line, message });
                    (end, place)
                }
            };
            at = if self.place == Place::InLongLine { end } else { past_line_end(input, end) };
            batch.lines = line + count_lines(&input[start..end]) + u32::from(at > end);
        }
        if more == More::Never {
            self.close(batch, at);
        }
        Ok(at)
    }

    fn sightings(&self) -> &Sightings {
        &self.scanner.sightings
    }

    fn is_between_events(&self) -> bool {
        self.place == Place::Top
    }

    fn fork(&self) -> Option<Box<dyn Format + Send>> {
        Some(Box::new(Self::new(&self.scanner.fields())))
    }
}

#[inline]
fn count_lines(text: &[u8]) -> u32 {
    // Finding that there are none is several times quicker than counting.
    if text.is_empty() || memchr(b'\n', text).is_none() {
        0
    } else {
        memchr_iter(b'\n', text).count() as u32
    }
}

/// The start of the next line if only blanks come before it, or else `at`.
#[inline]
fn past_line_end(input: &[u8], at: usize) -> usize {
    let end =
        at + input[at..].iter().take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r')).count();
    if input.get(end) == Some(&b'\n') { end + 1 } else { at }
}

/// The start of the next line, if this one ends at `at`.
#[inline(always)]
fn next_line(input: &[u8], at: usize) -> Option<usize> {
    match input[at..] {
        [b'\n', ..] => Some(at + 1),
        [b'\r', b'\n', ..] => Some(at + 2),
        _ => None,
    }
}

fn line_end(input: &[u8], start: usize) -> Option<usize> {
    memchr(b'\n', &input[start..]).map(|len| start + len)
}

fn long_line(input: &[u8], start: usize) -> Step {
    match line_end(input, start) {
        Some(end) => Step::Malformed(end, TOO_LONG.into(), Place::Top),
        None => Step::Malformed(input.len(), TOO_LONG.into(), Place::InLongLine),
    }
}

/// Whether an unfinished object has taken a whole later line for a value. On a quiet live source
/// that is an event after a truncated one, and it must not wait.
fn hides_an_event(text: &[u8]) -> bool {
    let mut lines = text.trim_ascii_end().rsplit(|byte| *byte == b'\n');
    lines.next().is_some_and(|last| last.starts_with(b"{") && last.ends_with(b"}"))
        && lines.next().is_some()
}

/// The end of a broken array element, going by its brackets and staying on its line.
fn element_end(input: &[u8], start: usize) -> Option<usize> {
    let (mut depth, mut in_string, mut escaped) = (0_usize, false, false);
    (start..input.len()).find(|&at| {
        match input[at] {
            b'\n' => return true,
            _ if escaped => escaped = false,
            b'\\' => escaped = in_string,
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b',' | b']' if depth == 0 && at > start => return true,
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        false
    })
}

fn is_blank(byte: &&u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

/// How many blanks `text` ends with.
fn indent_before(text: &[u8]) -> usize {
    text.iter().rev().take_while(is_blank).count()
}

/// The end of a broken pretty-printed object, going by indentation.
fn pretty_object_end(input: &[u8], start: usize, mut end: usize) -> Option<usize> {
    let own_indent = indent_before(&input[..start]);
    loop {
        let indent = input[end + 1..].iter().take_while(is_blank).count();
        let first = end + 1 + indent;
        match input.get(first)? {
            b'}' if indent <= own_indent => return Some(first + 1),
            b'{' | b'[' | b']' if indent <= own_indent => return Some(end),
            _ => end = line_end(input, first)?,
        }
    }
}
