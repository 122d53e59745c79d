//! Reads pipes on threads of their own, so that time passes while they are quiet.

use std::io;
use std::sync::mpsc::SyncSender;
use std::thread;

use super::Stop;
use super::feed::{BLOCK_BYTES, Feed, read_some};
use super::sources::{Reader, Source};
use crate::connect::Arrival;

/// What a thread has brought for the input with a number.
pub(super) struct Delivery {
    pub input: usize,
    pub content: Content,
}

pub(super) enum Content {
    /// Empty at the end of each source.
    Bytes(io::Result<Vec<u8>>),
    Messages(Arrival),
    /// A request waits, so the pipeline must not wait for input.
    Wake,
}

/// Starts a thread for a feed. It ends with its sources, or once the receiver is gone.
pub(super) fn spawn(
    feed: &Feed,
    stdin: &mut Option<Reader>,
    sender: SyncSender<Delivery>,
) -> Result<(), Stop> {
    let (input, sources) = (feed.index, feed.sources.clone());
    let stdin = stdin.take_if(|_| sources.iter().any(|source| source.path.is_none()));
    let send = move |bytes| sender.send(Delivery { input, content: Content::Bytes(bytes) }).is_ok();
    let read = move || deliver(&sources, stdin, &send).map_err(|error| send(Err(error)));
    thread::Builder::new().spawn(read).map(drop).map_err(|error| feed.failure(&error))
}

fn deliver(
    sources: &[Source],
    mut stdin: Option<Reader>,
    send: &impl Fn(io::Result<Vec<u8>>) -> bool,
) -> io::Result<()> {
    let mut buffer = vec![0; BLOCK_BYTES];
    for source in sources {
        let mut reader = source.open(&mut stdin)?;
        loop {
            let len = read_some(&mut reader, &mut buffer)?;
            if !send(Ok(buffer[..len].to_vec())) {
                return Ok(());
            }
            if len == 0 {
                break;
            }
        }
    }
    Ok(())
}
