//! Validates one JSON object and notes where the wanted fields are.
//!
//! Devices repeat themselves. So the scanner remembers which text led from one value to the next,
//! such as `,"temperature":`, and first checks whether that text comes again.

use fearless_simd::{Level, Simd, dispatch};
use foldhash::HashMap;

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
    len: u8,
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
            Self { text: [0; _], ignored: 0, len: 0, field, successors: [0; 2], targets };
        if (1..WIDTH).contains(&text.len()) {
            lead.text[..text.len()].copy_from_slice(text);
            (lead.ignored, lead.len) = (u64::MAX << text.len(), text.len() as u8);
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

/// The kind and length of a keyword, plain number or short text, and how many quotes are on each side.
#[inline(always)]
fn plain_value(simd: impl Simd, room: &[u8; 2 * WIDTH + 2]) -> Option<(Kind, usize, usize)> {
    let special =
        |at| Some(Window::at(simd, room, at)?.special_in_strings().trailing_zeros() as usize);
    if room[0] == b'"' {
        let mut len = special(1)?;
        if len == WIDTH {
            len += special(1 + WIDTH)?;
        }
        (room[1 + len] == b'"').then_some((Kind::Text, len, 1))
    } else if room[0] <= b'9' {
        Some((Kind::Number, token::plain_number(Window::at(simd, room, 0)?)?, 0))
    } else {
        // Which of the two it is cannot be predicted.
        let (is_true, is_false) = (room.starts_with(b"true"), room.starts_with(b"false"));
        match is_true | is_false {
            true => Some((
                if is_false { Kind::False } else { Kind::True },
                4 + usize::from(is_false),
                0,
            )),
            false => room.starts_with(b"null").then_some((Kind::Null, 4, 0)),
        }
    }
}

/// A node's value in the current event.
#[derive(Clone, Copy, Default)]
struct Found {
    slot: Slot,
    /// Whether its member has exactly the node's name.
    is_exact: bool,
}

pub(super) struct Scanner {
    /// The wanted fields in order, then the objects on the way to them.
    nodes: Vec<Node>,
    root: usize,
    level: Level,
    found: Vec<Found>,
    leads: Vec<Lead>,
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
            found: vec![Found::default(); nodes.len()],
            nodes,
            root,
            level: Level::new(),
            leads: Vec::new(),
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

    /// Scans the object at the start of `input`, and returns its length.
    #[inline]
    pub(super) fn scan(&mut self, input: &[u8]) -> Scanned<usize> {
        if self.leads.len() > self.nodes.len() + MAX_LEADS {
            self.forget_leads();
        }
        self.found.fill(Found::default());
        let len = self.object(input, 0, self.root, 1)?;
        self.found[self.root].slot = Slot { start: 0, len: len as u32, kind: Kind::Object };
        Ok(len)
    }

    /// Where the wanted fields were in the object last scanned.
    pub(super) fn slots(&self) -> impl Iterator<Item = Slot> {
        self.found[..self.sightings.seen.len()].iter().map(|found| found.slot)
    }

    fn object(&mut self, input: &[u8], open: usize, node: usize, depth: usize) -> Scanned<usize> {
        let (mut at, mut lead) = (open + 1, self.nodes[node].opening);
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
                Some((index, next)) => (index, at + usize::from(next.len)),
                None => match token::separator(input, at, at == open + 1, b'}')? {
                    Next::End(end) => return Ok(end),
                    Next::Item(member) => self.learn(input, at, member, node, lead)?,
                },
            };
            at = self.assign(lead, input, value, depth)?;
        }
    }

    /// Takes members while they are as predicted and have a [`plain_value`]. Returns the offset that
    /// it has reached, and the last lead.
    #[inline(always)]
    fn plain_members(
        &mut self,
        simd: impl Simd,
        input: &[u8],
        mut at: usize,
        mut last: usize,
    ) -> (usize, usize) {
        const ROOM: usize = 3 * WIDTH + 2;
        let (leads, found) = (self.leads.as_slice(), self.found.as_mut_slice());
        let (mut previous, limit) = (&leads[last], (input.len() + 1).saturating_sub(ROOM));
        while at < limit {
            let room = &input[at..at + ROOM];
            let Some((index, lead)) = predict(simd, leads, previous, room) else { break };
            let start = usize::from(lead.len) % WIDTH;
            let Some(value) = room[start..].first_chunk() else { break };
            let Some((kind, len, quotes)) = plain_value(simd, value) else { break };
            if lead.field != NO_FIELD {
                let Some(found) = found.get_mut(lead.field as usize) else { break };
                let slot = Slot { start: (at + start + quotes) as u32, len: len as u32, kind };
                *found = Found { slot, is_exact: true };
            }
            (at, last, previous) = (at + start + len + 2 * quotes, index, lead);
        }
        (at, last)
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
            if self.found[node].is_exact && !is_exact {
                continue;
            }
            self.clear_children(node);
            let is_entered = !self.nodes[node].children.is_empty() && depth < MAX_DEPTH;
            let (slot, end) = if is_entered && input.get(start) == Some(&b'{') {
                let end = self.object(input, start, node, depth + 1)?;
                (Slot { start: start as u32, len: (end - start) as u32, kind: Kind::Object }, end)
            } else {
                token::value(input, start, depth)?
            };
            (self.found[node], scanned) = (Found { slot, is_exact }, Some(end));
        }
        scanned.map_or_else(|| Ok(token::value(input, start, depth)?.1), Ok)
    }

    fn clear_children(&mut self, node: usize) {
        for index in 0..self.nodes[node].children.len() {
            let child = self.nodes[node].children[index];
            self.found[child] = Found::default();
            self.clear_children(child);
        }
    }
}
