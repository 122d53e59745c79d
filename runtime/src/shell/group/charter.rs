//! What must hold before a node works on a partition: of the rules, the arguments, the topics and the folder.

use crate::connect::Membership;
use crate::pipeline::{Connector, InputKind, Manifest};
use crate::saved::{Encode, Snapshot, encoded};
use crate::shell::args::{Args, FileFormat};
use crate::shell::durable::{Folder, read_snapshot};
use crate::shell::links::is_health;
use crate::shell::sources::{self, is_live};
use crate::shell::targets;

/// Refuses rules and arguments that a group cannot run.
pub(super) fn check(manifest: &Manifest, args: &Args, name: &str) -> Result<(), String> {
    if let Some(obstacle) = manifest.obstacle {
        return Err(obstacle.into());
    }
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
    if !name.starts_with(|first: char| first.is_ascii_alphanumeric())
        || !name.bytes().all(is_allowed)
    {
        return Err("the name starts with a letter or digit, and can also have . _ and -".into());
    }
    if args.state.is_none() {
        return Err("give every node the same `--state DIR`, on storage that they all reach".into());
    }
    let (files, _) = sources::assign(manifest, args, None)?;
    for (input, files) in manifest.inputs.iter().zip(files).filter(|(input, _)| !is_health(input)) {
        let is_kafka = input.connector.is_some_and(|connector| connector.kind == "kafka");
        if input.kind == InputKind::Stream && !(is_kafka && files.is_empty()) {
            return Err(format!(
                "the stream `{}` must come from Kafka; forward it there with a second pipeline",
                input.name
            ));
        }
        if is_live(&files) || input.connector.is_some() && !(is_kafka && files.is_empty()) {
            return Err(format!(
                "the table `{}` must come from Kafka, or have no connector and come from a file",
                input.name
            ));
        }
    }
    if !manifest.inputs.iter().any(|input| input.kind == InputKind::Stream && !is_health(input)) {
        return Err("these rules read no stream".into());
    }
    let names_client = |sink: Connector| {
        sink.kind == "mqtt" && sink.options.iter().any(|(option, _)| *option == "client_id")
    };
    if let Some(output) = manifest.outputs.iter().find(|own| own.sink.is_some_and(names_client)) {
        return Err(format!(
            "each partition connects the sink `{}`, and with one `client_id` they would disconnect each other; use `client_prefix`",
            output.name
        ));
    }
    let targets = targets::assign(manifest, args, false)?;
    if targets.iter().any(|target| target.format != FileFormat::JsonLines) {
        return Err("several partitions can share an output only as JSON Lines".into());
    }
    Ok(())
}

/// What the first node of a group has put in its folder.
pub(super) struct Charter {
    /// Tells this folder from any other.
    pub identity: String,
    pub partitions: usize,
}

encoded!(Charter { identity, partitions });

/// Why a node cannot work on partitions.
pub(super) enum Hindrance {
    ForNow(String),
    ForGood(String),
}

impl Charter {
    /// The group's charter, if the topics and the other nodes still agree with it.
    pub fn verify(
        folder: &Folder,
        membership: &Membership,
        is_keyed: bool,
    ) -> Result<Self, Hindrance> {
        let sizes = membership.sizes().map_err(Hindrance::ForNow)?;
        let (topic, partitions) = sizes[0];
        if let Some((other, count)) = sizes.iter().find(|(_, count)| *count != partitions) {
            return Err(Hindrance::ForGood(format!(
                "the streams of a group need the same number of partitions, and `{topic}` has {partitions} and `{other}` {count}"
            )));
        }
        let charter = Self::read_or_write(folder, partitions).map_err(Hindrance::ForNow)?;
        if is_keyed && charter.partitions != partitions {
            return Err(Hindrance::ForGood(format!(
                "`{topic}` had {} partitions and now has {partitions}, so its keys have moved away from their state; start a group with a new name",
                charter.partitions
            )));
        }
        let notes = membership.notes(partitions).map_err(Hindrance::ForNow)?;
        if notes.iter().any(|note| *note != charter.identity) {
            return Err(Hindrance::ForGood(format!(
                "this group keeps its state in another folder than {}; give every node the same storage, or start afresh under a new name",
                folder.path().display()
            )));
        }
        Ok(charter)
    }

    fn read_or_write(folder: &Folder, partitions: usize) -> Result<Self, String> {
        let (path, mut snapshot) = (folder.path().join("charter"), Snapshot::default());
        if !path.exists() {
            let identity = std::iter::repeat_with(fastrand::alphanumeric).take(16).collect();
            snapshot.add(0, "", |bytes| Self { identity, partitions }.encode(bytes));
            folder
                .write_once(&path, &snapshot.to_bytes())
                .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
        }
        let snapshot = read_snapshot(&path)?;
        let mut bytes =
            snapshot.get(0).ok_or_else(|| format!("{} is not a group's", path.display()))?;
        Ok(Self::decode(&mut bytes))
    }
}
