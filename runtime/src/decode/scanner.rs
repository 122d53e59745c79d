//! Validates one JSON object and notes where the wanted fields are.
//!
//! Devices repeat themselves. So the scanner remembers which text led from one value to the next,
//! such as `,"temperature":`, and first checks whether that text comes again.

use fearless_simd::{Level, Simd, dispatch};
use foldhash::HashMap;

use super::stretch::{LAST_START, Stretch};
use super::token::{self, Next, Scanned};
use super::window::{WIDTH, Window};
use super::{Field, Kind, MAX_DEPTH, Sightings, Slot};

/// The longest lead that is remembered. Only one that fits a [`Window`] is predicted.
const LONGEST_LEAD: usize = 256;
/// How many leads are remembered. Input with ever new names starts afresh when there are more.
const MAX_LEADS: usize = 4096;
/// How many names that no rule reads are kept, for suggestions.
const MAX_OTHER_NAMES: usize = 256;

/// A wanted field, or an object on the way to one.
#[derive(Default)]
struct Node {
    field: Field,
    children: Vec<usize>,
    /// The lead from which the first member of this object is predicted.
    opening: usize,
}

/// A node that a member's name matches.
#[derive(Clone, Copy)]
struct Target {
    node: u32,
    is_exact: bool,
}

/// The text before a member's value, from the previous value or the opening brace.
struct Lead {
    text: [u8; WIDTH],
    /// A bit for each place past its end. With none, no input matches.
    ignored: u64,
    /// The index of its last byte.
    last: u8,
    /// Its target, if that is a single field with exactly this name. Or else [`NO_FIELD`] or [`OTHER_TARGETS`].
    field: u32,
    /// The leads that came next most recently. Lead 0 matches nothing.
    successors: [u32; 2],
    targets: Box<[Target]>,
}

const NO_FIELD: u32 = u32::MAX;
const OTHER_TARGETS: u32 = u32::MAX - 1;

impl Lead {
    fn new(text: &[u8], targets: Box<[Target]>, nodes: &[Node]) -> Self {
        let field = match *targets {
            [] => NO_FIELD,
            [Target { node, is_exact: true }] if nodes[node as usize].children.is_empty() => node,
            _ => OTHER_TARGETS,
        };
        let mut lead =
            Self { text: [0; _], ignored: 0, last: 0, field, successors: [0; 2], targets };
        if (1..WIDTH).contains(&text.len()) {
            lead.text[..text.len()].copy_from_slice(text);
            (lead.ignored, lead.last) = (u64::MAX << text.len(), text.len() as u8 - 1);
        }
        lead
    }
}

/// The lead at the start of `input` and its index, if it is one that has followed `previous`.
#[inline(always)]
fn predict<'a>(
    simd: impl Simd,
    leads: &'a [Lead],
    previous: &Lead,
    input: &[u8],
) -> Option<(usize, &'a Lead)> {
    let window = Window::at(simd, input, 0)?;
    for index in &previous.successors {
        let lead = &leads[*index as usize];
        if u64::from(window.equal(&lead.text)) | lead.ignored == u64::MAX {
            return Some((*index as usize, lead));
        }
    }
    None
}

pub(super) struct Scanner {
    /// The wanted fields in order, then the objects on the way to them.
    nodes: Vec<Node>,
    root: usize,
    level: Level,
    /// Where the current event starts.
    event: usize,
    /// Each node's value in it. One that is missing starts at 0.
    found: Vec<Slot>,
    /// For each node, the start of the last value whose member's name differed in letter case, or 0.
    inexact: Vec<u32>,
    stretch: Box<Stretch>,
    leads: Vec<Lead>,
    has_line_end_in_leads: bool,
    /// For each node, its leads by their text.
    lead_indexes: Vec<HashMap<Box<[u8]>, u32>>,
    pub(super) sightings: Sightings,
}

impl Scanner {
    pub(super) fn new(fields: &[Field]) -> Self {
        let mut nodes: Vec<_> =
            fields.iter().map(|&field| Node { field, ..Node::default() }).collect();
        let find_or_add = |nodes: &mut Vec<Node>, field: Field| {
            let same = |node: &Node| {
                node.field == field || node.field.path.is_empty() && field.path.is_empty()
            };
            nodes.iter().position(same).unwrap_or_else(|| {
                nodes.push(Node { field, ..Node::default() });
                nodes.len() - 1
            })
        };
        let root = find_or_add(&mut nodes, Field::default());
        let mut child = 0;
        while let Some(&Node { field, .. }) = nodes.get(child) {
            if let Some((_, path)) = field.path.split_last() {
                let parent = find_or_add(&mut nodes, Field { path, ..field });
                nodes[parent].children.push(child);
            }
            nodes[child].opening = child + 1;
            child += 1;
        }
        let seen = fields.iter().map(|field| field.path.is_empty()).collect();
        let mut scanner = Self {
            event: 0,
            found: vec![Slot::default(); nodes.len()],
            inexact: vec![0; nodes.len()],
            nodes,
            root,
            level: Level::new(),
            stretch: Box::new(Stretch::new()),
            leads: Vec::new(),
            has_line_end_in_leads: false,
            lead_indexes: Vec::new(),
            sightings: Sightings { seen, ..Sightings::default() },
        };
        scanner.forget_leads();
        scanner
    }

    pub(super) fn fields(&self) -> Vec<Field> {
        self.nodes[..self.sightings.seen.len()].iter().map(|node| node.field).collect()
    }

    fn forget_leads(&mut self) {
        self.leads = (0..=self.nodes.len()).map(|_| Lead::new(&[], Box::default(), &[])).collect();
        self.lead_indexes = vec![HashMap::default(); self.nodes.len()];
    }

    /// Must be called before each new input.
    pub(super) fn begin_batch(&mut self) {
        self.stretch.forget();
    }

    /// Scans the object at `open`, and returns its end.
    pub(super) fn scan(&mut self, input: &[u8], open: usize) -> Scanned<usize> {
        dispatch!(self.level, simd => self.scan_with(simd, input, open)).map(|(end, _)| end)
    }

    /// The same. It also tells whether the object is known to have no line end in it.
    #[inline(always)]
    pub(super) fn scan_with(
        &mut self,
        simd: impl Simd,
        input: &[u8],
        open: usize,
    ) -> Scanned<(usize, bool)> {
        self.event = open;
        self.found.fill(Slot::default());
        let reached = self.plain_members(simd, input, open + 1, self.nodes[self.root].opening);
        let (end, is_one_line) = match input.get(reached.0) {
            Some(b'}') => (reached.0 + 1, !self.has_line_end_in_leads),
            _ => (self.rest_of_event(input, open, reached)?, false),
        };
        self.found[self.root] = Slot { start: 0, len: (end - open) as u32, kind: Kind::Object };
        Ok((end, is_one_line))
    }

    /// Where the wanted fields were in the object last scanned.
    #[inline(always)]
    pub(super) fn slots(&self) -> &[Slot] {
        &self.found[..self.sightings.seen.len()]
    }

    #[inline(never)]
    fn rest_of_event(
        &mut self,
        input: &[u8],
        open: usize,
        reached: (usize, usize),
    ) -> Scanned<usize> {
        self.inexact.fill(0);
        let end = self.rest_of_object(input, open, reached, self.root, 1);
        if self.leads.len() > self.nodes.len() + MAX_LEADS {
            self.forget_leads();
        }
        end
    }

    /// Scans an object from the offset that has been reached in it, and the lead before that.
    fn rest_of_object(
        &mut self,
        input: &[u8],
        open: usize,
        (mut at, mut lead): (usize, usize),
        node: usize,
        depth: usize,
    ) -> Scanned<usize> {
        loop {
            (at, lead) = dispatch!(self.level, simd => self.plain_members(simd, input, at, lead));
            if input.get(at) == Some(&b'}') {
                return Ok(at + 1);
            }
            let (leads, rest) = (&self.leads, &input[at..]);
            let predicted =
                dispatch!(Level::baseline(), simd => predict(simd, leads, &leads[lead], rest));
            let value;
            (lead, value) = match predicted {
                Some((index, next)) => (index, at + usize::from(next.last) + 1),
                None => match token::separator(input, at, at == open + 1, b'}')? {
                    Next::End(end) => return Ok(end),
                    Next::Item(member) => self.learn(input, at, member, node, lead)?,
                },
            };
            at = self.assign(lead, input, value, depth)?;
        }
    }

    /// Takes members while they are as predicted and have a [`Stretch::plain_value`]. Returns the offset that
    /// it has reached, and the last lead.
    #[inline(always)]
    fn plain_members(
        &mut self,
        simd: impl Simd,
        input: &[u8],
        mut at: usize,
        mut last: usize,
    ) -> (usize, usize) {
        let (leads, found) = (self.leads.as_slice(), self.found.as_mut_slice());
        let (stretch, mut previous) = (&mut *self.stretch, &leads[last]);
        loop {
            let first = stretch.reach(input, at);
            let (mut offset, from_event) = (at - first, first.wrapping_sub(self.event));
            while offset < LAST_START {
                let Some((index, lead)) = predict(simd, leads, previous, &stretch.text[offset..])
                else {
                    return (first + offset, last);
                };
                let lead_end = offset + usize::from(lead.last) % WIDTH;
                let Some((kind, len, quotes)) = stretch.plain_value(lead_end) else {
                    return (first + offset, last);
                };
                if let Some(slot) = found.get_mut(lead.field as usize) {
                    let start = from_event.wrapping_add(lead_end + 1 + quotes);
                    *slot = Slot { start: start as u32, len: len as u32, kind };
                } else if lead.field == OTHER_TARGETS {
                    return (first + offset, last);
                }
                (offset, last, previous) = (lead_end + 1 + len + 2 * quotes, index, lead);
            }
            at = first + offset;
        }
    }

    /// Reads a lead that was not predicted. Returns it and the offset of the value.
    #[inline(never)]
    fn learn(
        &mut self,
        input: &[u8],
        at: usize,
        member: usize,
        node: usize,
        previous: usize,
    ) -> Scanned<(usize, usize)> {
        let (name, value) = token::name(input, member)?;
        let text = &input[at..value];
        let lead = self.lead_indexes[node].get(text).copied().unwrap_or_else(|| {
            let targets = self.targets(&input[name.start as usize..][..name.len as usize], node);
            let lead = self.leads.len() as u32;
            self.has_line_end_in_leads |= text.contains(&b'\n');
            self.leads.push(Lead::new(text, targets, &self.nodes));
            if text.len() <= LONGEST_LEAD {
                self.lead_indexes[node].insert(text.into(), lead);
            }
            lead
        });
        let successors = &mut self.leads[previous].successors;
        *successors = [lead, successors[usize::from(successors[0] == lead)]];
        Ok((lead as usize, value))
    }

    fn targets(&mut self, escaped_name: &[u8], parent: usize) -> Box<[Target]> {
        let mut name = Vec::new();
        token::unescape(escaped_name, &mut name);
        let name = String::from_utf8_lossy(&name);
        let mut targets = Vec::new();
        for &child in &self.nodes[parent].children {
            let Field { path: [.., wanted], exact } = self.nodes[child].field else { continue };
            if name == *wanted || !exact && name.to_lowercase() == wanted.to_lowercase() {
                targets.push(Target { node: child as u32, is_exact: name == *wanted });
                if let Some(seen) = self.sightings.seen.get_mut(child) {
                    *seen = true;
                }
            }
        }
        if self.sightings.others.len() < MAX_OTHER_NAMES && name.len() < 256 && targets.is_empty() {
            self.sightings
                .others
                .insert([self.nodes[parent].field.path, &[&name]].concat().join("."));
        }
        targets.into()
    }

    /// Scans the value after a lead, gives it to the lead's targets, and returns its end. Of two
    /// members that match equally well, the later wins.
    fn assign(&mut self, lead: usize, input: &[u8], value: usize, depth: usize) -> Scanned<usize> {
        let (start, mut scanned) = (token::space(input, value), None);
        for index in 0..self.leads[lead].targets.len() {
            let Target { node, is_exact } = self.leads[lead].targets[index];
            let node = node as usize;
            let has_exact = ![0, self.inexact[node]].contains(&self.found[node].start);
            if has_exact && !is_exact {
                continue;
            }
            self.clear_children(node);
            let is_entered = !self.nodes[node].children.is_empty() && depth < MAX_DEPTH;
            let (slot, end) = if is_entered && input.get(start) == Some(&b'{') {
                let opened = (start + 1, self.nodes[node].opening);
                let end = self.rest_of_object(input, start, opened, node, depth + 1)?;
                (Slot { start: start as u32, len: (end - start) as u32, kind: Kind::Object }, end)
            } else {
                token::value(input, start, depth)?
            };
            let start = slot.start - self.event as u32;
            (self.found[node], scanned) = (Slot { start, ..slot }, Some(end));
            if !is_exact {
                self.inexact[node] = start;
            }
        }
        scanned.map_or_else(|| Ok(token::value(input, start, depth)?.1), Ok)
    }

    fn clear_children(&mut self, node: usize) {
        for index in 0..self.nodes[node].children.len() {
            let child = self.nodes[node].children[index];
            self.found[child] = Slot::default();
            self.clear_children(child);
        }
    }
}
