//! Which partition each key belongs in.
//!
//! Producers choose partitions in many ways, so the first partition to have a key is its home. The
//! claims are in numbered files of the group's folder, and only one node can make each file. Once
//! enough of them show one of the usual ways at work, that says where keys belong, and claims end.

use crate::saved::{ById, Encode, Snapshot, encoded};
use crate::shell::durable::{Folder, read_snapshot};

const CLAIMS: &str = "claims";
/// How many keys must have followed one way for it to be taken as the rule.
const PROOF: usize = 256;

/// The hashes by which Java's client and librdkafka choose a partition.
const PARTITIONERS: [fn(&[u8]) -> u32; 2] =
    [|key| murmur2::murmur2(key, murmur2::KAFKA_SEED) & 0x7FFF_FFFF, crc32fast::hash];

/// A key that has come to a partition.
#[derive(Clone, Copy)]
pub(super) struct Claim {
    /// A hash of the key's values.
    pub key: u64,
    partition: usize,
    /// A hash of how its message's key spells it.
    spelling: u64,
    /// A bit for each of the [`PARTITIONERS`] that would have sent it there.
    partitioners: u8,
}

encoded!(Claim { key, partition, spelling, partitioners });

impl Claim {
    /// That of a message with a `label` for its key, in one of `count` partitions.
    pub fn new(key: u64, spelling: u64, label: &[u8], partition: usize, count: usize) -> Self {
        let agrees = PARTITIONERS.map(|hash| u8::from(hash(label) as usize % count == partition));
        Self { key, partition, spelling, partitioners: agrees[0] | agrees[1] << 1 }
    }
}

/// What a node knows of the claims.
pub(super) struct Homes {
    folder: Folder,
    /// How many files it has read.
    files: u64,
    homes: ById<u32>,
    /// What all the claims have in common, until the rule is known.
    common: Option<Claim>,
    rule: Option<Claim>,
}

impl Homes {
    pub fn new(folder: Folder) -> Self {
        Self { folder, files: 0, homes: ById::default(), common: None, rule: None }
    }

    /// Whether a key belongs where it has come, unless it has yet to be claimed.
    pub fn is_home(&self, claim: &Claim) -> Option<bool> {
        let by_rule = |rule: Claim| {
            rule.spelling == claim.spelling && rule.partitioners & claim.partitioners != 0
        };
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
            self.homes.entry(claim.key).or_insert(claim.partition as u32);
            let common = self.common.get_or_insert(claim);
            common.partitioners &=
                if common.spelling == claim.spelling { claim.partitioners } else { 0 };
        }
        self.rule =
            self.common.filter(|common| common.partitioners != 0 && self.homes.len() >= PROOF);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const COUNT: usize = 8;

    fn claim(key: u64, partition: usize) -> Claim {
        Claim::new(key, 0, key.to_string().as_bytes(), partition, COUNT)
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
        assert_eq!(other.is_home(&Claim { spelling: 1, ..usual }), Some(false));
        assert_eq!(other.folder.numbers(CLAIMS).unwrap(), [1]);
    }
}
