//! Validates one JSON object and notes where the wanted fields are.
//!
//! Devices repeat themselves. So the scanner remembers which text led from one value to the next,
//! such as `,"temperature":`, and first checks whether that text comes again.

use foldhash::HashMap;
use smallvec::SmallVec;

use super::token::{self, Next, Scanned};
use super::{Field, Kind, Sightings, Slot};

/// The longest lead that is predicted.
const LEAD_BYTES: usize = 32;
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
    /// The last event in which a member had exactly this name.
    matched_exactly_in: u64,
}

/// A node that a member's name matches.
#[derive(Clone, Copy)]
struct Target {
    node: u32,
    is_exact: bool,
}

/// The text before a member's value, from the previous value or the opening brace.
#[derive(Default)]
struct Lead {
    text: [u64; LEAD_BYTES / 8],
    mask: [u64; LEAD_BYTES / 8],
    len: usize,
    targets: SmallVec<[Target; 2]>,
    /// The leads that came next most recently. Lead 0 matches nothing.
    successors: [u32; 2],
}

impl Lead {
    fn new(text: &[u8], targets: SmallVec<[Target; 2]>) -> Self {
        let unmatchable = Self { text: [1; _], targets, ..Self::default() };
        if text.is_empty() || text.len() > LEAD_BYTES {
            return unmatchable;
        }
        let (mut padded, mut mask) = ([0; LEAD_BYTES], [0; LEAD_BYTES]);
        padded[..text.len()].copy_from_slice(text);
        mask[..text.len()].fill(u8::MAX);
        Self { text: words(&padded), mask: words(&mask), len: text.len(), ..unmatchable }
    }

    #[inline(always)]
    fn starts(&self, input: &[u8; LEAD_BYTES]) -> bool {
        let input = words(input);
        (0..input.len())
            .fold(0, |differing, i| differing | (input[i] & self.mask[i] ^ self.text[i]))
            == 0
    }
}

#[inline(always)]
fn words(bytes: &[u8; LEAD_BYTES]) -> [u64; LEAD_BYTES / 8] {
    std::array::from_fn(|index| u64::from_le_bytes(bytes.as_chunks().0[index]))
}

pub(super) struct Scanner {
    /// The wanted fields in order, then the objects on the way to them.
    nodes: Vec<Node>,
    root: usize,
    /// Where each node's value is in the current event.
    slots: Vec<Slot>,
    leads: Vec<Lead>,
    /// For each node, its leads by their text.
    lead_indexes: Vec<HashMap<Box<[u8]>, u32>>,
    events: u64,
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
            slots: vec![Slot::default(); nodes.len()],
            nodes,
            root,
            leads: Vec::new(),
            lead_indexes: Vec::new(),
            events: 0,
            sightings: Sightings { seen, ..Sightings::default() },
        };
        scanner.forget_leads();
        scanner
    }

    fn forget_leads(&mut self) {
        self.leads = (0..=self.nodes.len()).map(|_| Lead::new(&[], SmallVec::new())).collect();
        self.lead_indexes = vec![HashMap::default(); self.nodes.len()];
    }

    /// Scans the object at the start of `input`, and returns its length.
    pub(super) fn scan(&mut self, input: &[u8]) -> Scanned<usize> {
        if self.leads.len() > self.nodes.len() + MAX_LEADS {
            self.forget_leads();
        }
        self.events += 1;
        self.slots.fill(Slot::default());
        let len = self.object(input, 0, self.root, 1)?;
        self.slots[self.root] = Slot { start: 0, len: len as u32, kind: Kind::Object };
        Ok(len)
    }

    /// Where the wanted fields were in the object last scanned.
    pub(super) fn slots(&self) -> &[Slot] {
        &self.slots[..self.sightings.seen.len()]
    }

    fn object(&mut self, input: &[u8], open: usize, node: usize, depth: usize) -> Scanned<usize> {
        let (mut at, mut lead) = (open + 1, self.nodes[node].opening);
        loop {
            let value;
            (lead, value) = match self.predict(input, at, lead) {
                Some(next) => (next, token::space(input, at + self.leads[next].len)),
                None => match token::separator(input, at, at == open + 1, b'}')? {
                    Next::End(end) => return Ok(end),
                    Next::Item(member) => self.learn(input, at, member, node, lead)?,
                },
            };
            let slot;
            (slot, at) = token::value(input, value, depth)?;
            for index in 0..self.leads[lead].targets.len() {
                self.assign(self.leads[lead].targets[index], slot, input, depth)?;
            }
        }
    }

    #[inline(always)]
    fn predict(&self, input: &[u8], at: usize, previous: usize) -> Option<usize> {
        let text = input.get(at..)?.first_chunk()?;
        let successors = self.leads[previous].successors.map(|lead| lead as usize);
        successors.into_iter().find(|&lead| self.leads[lead].starts(text))
    }

    /// Reads a lead that was not predicted. Returns it and the offset of the value.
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
            self.leads.push(Lead::new(text, targets));
            if text.len() <= 8 * LEAD_BYTES {
                self.lead_indexes[node].insert(text.into(), lead);
            }
            lead
        });
        let successors = &mut self.leads[previous].successors;
        *successors = [lead, successors[usize::from(successors[0] == lead)]];
        Ok((lead as usize, value))
    }

    fn targets(&mut self, escaped_name: &[u8], parent: usize) -> SmallVec<[Target; 2]> {
        let mut name = Vec::new();
        token::unescape(escaped_name, &mut name);
        let name = String::from_utf8_lossy(&name);
        let mut targets = SmallVec::new();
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
        targets
    }

    /// Gives a node its value. Of two members that match equally well, the later wins.
    #[inline(always)]
    fn assign(&mut self, target: Target, slot: Slot, input: &[u8], depth: usize) -> Scanned<()> {
        let index = target.node as usize;
        let node = &mut self.nodes[index];
        if target.is_exact {
            node.matched_exactly_in = self.events;
        } else if node.matched_exactly_in == self.events {
            return Ok(());
        }
        self.slots[index] = slot;
        if !node.children.is_empty() {
            self.clear_children(index);
            if slot.kind == Kind::Object {
                self.object(input, slot.start as usize, index, depth + 1)?;
            }
        }
        Ok(())
    }

    fn clear_children(&mut self, node: usize) {
        for index in 0..self.nodes[node].children.len() {
            let child = self.nodes[node].children[index];
            self.slots[child] = Slot::default();
            self.nodes[child].matched_exactly_in = 0;
            self.clear_children(child);
        }
    }
}
