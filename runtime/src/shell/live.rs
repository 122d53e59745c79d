//! Reads live inputs on threads of their own, so that time passes while they are quiet.

use std::io;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;

use super::Stop;
use super::feed::{BLOCK_BYTES, Feed, read_some};
use super::sources::{Reader, Source};

/// How many blocks may wait. Beyond that, the writers of the pipes do.
const QUEUED_BLOCKS: usize = 4;

/// What a thread has read.
pub(super) struct Delivery {
    /// An index of the feeds given to [`spawn`].
    pub feed: usize,
    /// Empty at the end of each source.
    pub bytes: io::Result<Vec<u8>>,
}

/// Starts a thread for each feed. It ends with its sources, or once the receiver is gone.
pub(super) fn spawn(
    feeds: &[Feed],
    stdin: &mut Option<Reader>,
) -> Result<Receiver<Delivery>, Stop> {
    let (sender, receiver) = mpsc::sync_channel(QUEUED_BLOCKS);
    for (index, feed) in feeds.iter().enumerate() {
        let (sources, sender) = (feed.sources.clone(), sender.clone());
        let stdin = stdin.take_if(|_| sources.iter().any(|source| source.path.is_none()));
        let read = move || {
            if let Err(error) = deliver(index, &sources, stdin, &sender) {
                sender.send(Delivery { feed: index, bytes: Err(error) }).ok();
            }
        };
        thread::Builder::new().spawn(read).map_err(|error| feed.failure(&error))?;
    }
    Ok(receiver)
}

fn deliver(
    feed: usize,
    sources: &[Source],
    mut stdin: Option<Reader>,
    sender: &SyncSender<Delivery>,
) -> io::Result<()> {
    let mut buffer = vec![0; BLOCK_BYTES];
    for source in sources {
        let mut reader = source.open(&mut stdin)?;
        loop {
            let len = read_some(&mut reader, &mut buffer)?;
            let delivery = Delivery { feed, bytes: Ok(buffer[..len].to_vec()) };
            sender.send(delivery).map_err(|_| io::ErrorKind::BrokenPipe)?;
            if len == 0 {
                break;
            }
        }
    }
    Ok(())
}
