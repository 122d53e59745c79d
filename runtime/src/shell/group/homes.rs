//! Which partition each key belongs in.
//!
//! Producers choose partitions in many ways, so the first partition to have a key is its home. The
//! claims are in numbered files of the group's folder, and only one node can make each file. Once
//! enough of them show one of the usual ways at work, that says where keys belong, and claims end.

use std::collections::BTreeSet;

use super::spelling::Spelling;
use crate::saved::{ById, Encode, Snapshot, encoded, fingerprint};
use crate::shell::durable::{Folder, read_snapshot};

const CLAIMS: &str = "claims";
/// How many different message keys must have followed one way for it to be taken as the rule.
const PROOF: usize = 64;

/// The hashes by which Java's client and librdkafka choose a partition.
const PARTITIONERS: [fn(&[u8]) -> u32; 2] =
    [|key| murmur2::murmur2(key, murmur2::KAFKA_SEED) & 0x7FFF_FFFF, crc32fast::hash];

/// A key that has come to a partition.
#[derive(Clone, Copy)]
pub(super) struct Claim {
    /// A hash of the key's values.
    pub key: u64,
    partition: usize,
    /// A hash of its message's key, which many keys can share if they have several fields.
    label: u64,
    spelling: Spelling,
    /// A bit for each of the [`PARTITIONERS`] that would have sent it there.
    partitioners: u8,
}

encoded!(Claim { key, partition, label, spelling, partitioners });

impl Claim {
    /// That of a message with a `label` for its key, in one of `count` partitions.
    pub fn new(key: u64, spelling: Spelling, label: &[u8], partition: usize, count: usize) -> Self {
        let agrees = PARTITIONERS.map(|hash| u8::from(hash(label) as usize % count == partition));
        let partitioners = agrees[0] | agrees[1] << 1;
        Self { key, partition, label: fingerprint(label), spelling, partitioners }
    }

    /// This claim with only the ways that explain another too, if there are any.
    fn narrowed(self, other: &Self) -> Option<Self> {
        let partitioners = self.partitioners & other.partitioners;
        let spelling = self.spelling.shared(other.spelling).filter(|_| partitioners != 0)?;
        Some(Self { spelling, partitioners, ..self })
    }
}

/// What a node knows of the claims.
pub(super) struct Homes {
    folder: Folder,
    /// How many files it has read.
    files: u64,
    homes: ById<u32>,
    /// The ways that explain all the claims, and up to [`PROOF`] of their labels.
    common: Option<Claim>,
    labels: BTreeSet<u64>,
    rule: Option<Claim>,
}

impl Homes {
    pub fn new(folder: Folder) -> Self {
        let (homes, labels) = Default::default();
        Self { folder, files: 0, homes, common: None, labels, rule: None }
    }

    /// Whether a key belongs where it has come, unless it has yet to be claimed.
    pub fn is_home(&self, claim: &Claim) -> Option<bool> {
        let by_rule = |rule: Claim| rule.narrowed(claim).is_some();
        self.homes
            .get(&claim.key)
            .map(|home| *home as usize == claim.partition)
            .or(self.rule.map(by_rule))
    }

    /// Gives each of these keys a home: the partition that it has come to, unless it has one.
    pub fn claim(&mut self, mut claims: Vec<Claim>) -> Result<(), String> {
        loop {
            claims.retain(|claim| self.is_home(claim).is_none());
            if claims.is_empty() {
                return Ok(());
            }
            let (path, mut snapshot) =
                (self.folder.numbered(CLAIMS, self.files + 1), Snapshot::default());
            if !path.exists() {
                snapshot.add(0, "", |bytes| claims.encode(bytes));
                let written = self.folder.write_once(&path, &snapshot.to_bytes());
                written.map_err(|error| format!("cannot write {}: {error}", path.display()))?;
            }
            let winners = read_snapshot(&path)?.get(0).map(|mut bytes| Vec::decode(&mut bytes));
            self.add(winners.unwrap_or_default());
        }
    }

    /// Takes in the next file.
    fn add(&mut self, claims: Vec<Claim>) {
        self.files += 1;
        for claim in claims {
            let so_far = if self.homes.is_empty() { Some(claim) } else { self.common };
            self.common = so_far.and_then(|common| common.narrowed(&claim));
            self.homes.entry(claim.key).or_insert(claim.partition as u32);
            self.labels.extend((self.labels.len() < PROOF).then_some(claim.label));
        }
        let proven = self.common.filter(|_| self.labels.len() >= PROOF);
        self.rule = proven.map(|common| Claim { spelling: common.spelling.first(), ..common });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const COUNT: usize = 8;

    fn claim(key: u64, partition: usize) -> Claim {
        Claim::new(key, Spelling::plain(0b01), key.to_string().as_bytes(), partition, COUNT)
    }

    fn by_java(key: u64) -> usize {
        PARTITIONERS[0](key.to_string().as_bytes()) as usize % COUNT
    }

    fn two_nodes() -> (tempfile::TempDir, [Homes; 2]) {
        let directory = tempfile::tempdir().unwrap();
        let nodes = [(); 2].map(|()| Homes::new(Folder::at(directory.path().join("keys"))));
        (directory, nodes)
    }

    #[test]
    fn the_first_partition_to_have_a_key_keeps_it_on_every_node() {
        let (_directory, [mut one, mut other]) = two_nodes();
        let own_way = |key| claim(key, key as usize % COUNT);
        one.claim((0..1000).map(own_way).collect()).unwrap();
        let later = [claim(7, 0), own_way(8), claim(1000, 5)];
        other.claim(later.into()).unwrap();
        assert_eq!(later.map(|claim| other.is_home(&claim)), [Some(false), Some(true), Some(true)]);
        one.claim(vec![claim(1000, 0)]).unwrap();
        assert_eq!(one.is_home(&claim(1000, 0)), Some(false));
    }

    #[test]
    fn a_usual_partitioner_ends_the_claims() {
        let (_directory, [mut one, mut other]) = two_nodes();
        one.claim((0..PROOF as u64).map(|key| claim(key, by_java(key))).collect()).unwrap();
        let (usual, stray) = (claim(5000, by_java(5000)), claim(5001, (by_java(5001) + 1) % COUNT));
        other.claim(vec![usual, stray]).unwrap();
        assert_eq!([other.is_home(&usual), other.is_home(&stray)], [Some(true), Some(false)]);
        assert_eq!(other.is_home(&Claim { spelling: Spelling::plain(0b10), ..usual }), Some(false));
        assert_eq!(other.folder.numbers(CLAIMS).unwrap(), [1]);
        // Its two fields happen to be equal.
        assert_eq!(other.is_home(&Claim { spelling: Spelling::plain(0b11), ..usual }), Some(true));
    }

    #[test]
    fn many_keys_under_one_label_prove_no_partitioner() {
        let (_directory, [mut node, _]) = two_nodes();
        node.claim((0..1000).map(|key| Claim { key, ..claim(1, by_java(1)) }).collect()).unwrap();
        assert_eq!(node.is_home(&claim(5000, (by_java(5000) + 1) % COUNT)), None);
    }
}
