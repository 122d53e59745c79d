//! Reads and decodes the blocks of a large file on several threads, and hands them over in order.
//!
//! Each block is cut at line ends, on the guess that an event starts with each line. The guess was
//! right if the blocks before it were used up exactly, so the first that is not ends the guessing.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Seek, SeekFrom};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread;

use memchr::memchr;

use crate::Context;
use crate::decode::{Batch, Format, More, PADDING, Sightings};
use crate::lock::locked;
use crate::pipeline::Input;
use crate::shell::sources::{Reader, read_at};

/// The distance between the places from which a line end is sought.
const BLOCK_BYTES: usize = 256 << 10;
/// How far one is sought.
const LONGEST_LINE: usize = 4 << 10;
/// How many blocks may be ready or in the making, beyond two for each thread.
const SPARE_BLOCKS: u64 = 4;

/// How many blocks make another thread worth starting.
const LEAST_BLOCKS_A_THREAD: u64 = 4;

/// A block, decoded.
pub(super) struct Block {
    pub batch: Batch,
    /// What its thread has seen so far, if that is more than before.
    pub sightings: Option<Sightings>,
}

/// What the threads have in common.
struct Shared {
    file: File,
    /// The offset of the first block, which is that of a line.
    start: u64,
    input: &'static Input,
    /// How many shards there are.
    shards: u8,
    most_ahead: u64,
    blocks: Mutex<Blocks>,
    is_ready: Condvar,
    has_room: Condvar,
}

#[derive(Default)]
struct Blocks {
    /// The number of the next to be handed over, and of the next to be made.
    taken: u64,
    claimed: u64,
    /// `None` is one that could not be decoded alone.
    ready: BTreeMap<u64, Option<Block>>,
    spare: Vec<Batch>,
    /// Waking a thread costs a system call, so it is done only for these.
    is_awaited: bool,
    resting: usize,
    has_stopped: bool,
}

impl Blocks {
    fn has_room(&self, most_ahead: u64) -> bool {
        self.claimed < self.taken + most_ahead
    }

    fn claim(&mut self, most_ahead: u64) -> Option<(u64, Batch)> {
        (self.has_room(most_ahead) && !self.has_stopped).then(|| {
            self.claimed += 1;
            (self.claimed - 1, self.spare.pop().unwrap_or_default())
        })
    }
}

/// What one thread needs to make blocks.
struct Maker {
    format: Box<dyn Format + Send>,
    cx: Context,
    /// How many fields and other names its format had seen when they were last handed over.
    sighted: usize,
}

impl Maker {
    fn make(&mut self, shared: &Shared, number: u64, mut batch: Batch) -> Option<Block> {
        let place = shared.start + number * BLOCK_BYTES as u64;
        batch.clear();
        batch.bytes.resize(BLOCK_BYTES + LONGEST_LINE + PADDING, 0);
        // Each read goes a little past a place, and gives the offset of the next line. The end of the
        // file, and any failure, are left to the reader that reports them.
        let mut read = |from: u64, len: usize| {
            let bytes = &mut batch.bytes[..len + LONGEST_LINE];
            read_at(&shared.file, bytes, from).ok()?;
            Some(len + memchr(b'\n', &bytes[len..])? + 1)
        };
        let skipped = if number == 0 { 0 } else { read(place, 0)? };
        batch.filled = read(place + skipped as u64, BLOCK_BYTES - skipped)?;
        let consumed = self.format.decode(&mut batch, More::Soon).ok()?;
        if consumed != batch.filled || !self.format.is_between_events() {
            return None;
        }
        shared.input.prepare(&mut batch, shared.shards, &mut self.cx);
        let sightings = self.format.sightings();
        let count = sightings.others.len() + sightings.seen.iter().filter(|seen| **seen).count();
        let sightings =
            (std::mem::replace(&mut self.sighted, count) != count).then(|| sightings.clone());
        Some(Block { batch, sightings })
    }
}

/// The threads that may work on a file.
pub(in crate::shell) struct Threads<'a> {
    pub count: usize,
    /// There is one if they are running already, each with a shard.
    pub shards: Option<&'a dyn Crew>,
}

/// Threads that can decode between other work.
pub(in crate::shell) trait Crew {
    /// How many there are, with the calling one.
    fn count(&self) -> u8;

    /// Gives each of the others a helper to use whenever it has nothing else to do.
    fn employ(&self, helpers: Vec<Helper>);
}

/// With which a thread makes blocks.
pub(in crate::shell) struct Helper {
    shared: Arc<Shared>,
    /// There is none after a block that it could not decode, which left its format in the middle of something.
    maker: Option<Maker>,
}

impl Helper {
    /// Makes a block if there is room for one, and says whether it did.
    pub fn help(&mut self) -> bool {
        let shared = &*self.shared;
        let Some(maker) = &mut self.maker else { return false };
        let Some((number, batch)) = locked(&shared.blocks).claim(shared.most_ahead) else {
            return false;
        };
        let block = maker.make(shared, number, batch);
        self.maker.take_if(|_| block.is_none());
        let mut blocks = locked(&shared.blocks);
        blocks.ready.insert(number, block);
        if blocks.is_awaited && number == blocks.taken {
            shared.is_ready.notify_one();
        }
        true
    }

    pub fn is_wanted(&self) -> bool {
        self.maker.is_some() && !locked(&self.shared.blocks).has_stopped
    }

    /// Makes blocks for as long as they are wanted.
    fn keep_helping(mut self) {
        while self.is_wanted() {
            while self.help() {}
            let mut blocks = locked(&self.shared.blocks);
            if !blocks.has_stopped && !blocks.has_room(self.shared.most_ahead) {
                blocks.resting += 1;
                drop(self.shared.has_room.wait(blocks));
            }
        }
    }
}

/// The blocks of a file from some line on.
struct Ahead {
    /// With which the pipeline's thread makes blocks when it has none to process.
    own: Helper,
}

impl Ahead {
    /// Puts other threads to work with all the `makers` but one.
    fn new(
        file: File,
        start: u64,
        input: &'static Input,
        mut makers: Vec<Maker>,
        threads: &Threads<'_>,
    ) -> Self {
        let (blocks, is_ready, has_room) = Default::default();
        let (shards, most_ahead) =
            (threads.shards.map_or(1, Crew::count), SPARE_BLOCKS + 2 * makers.len() as u64);
        let shared =
            Arc::new(Shared { file, start, input, shards, most_ahead, blocks, is_ready, has_room });
        let own = Helper { shared: shared.clone(), maker: makers.pop() };
        let helpers =
            makers.into_iter().map(|maker| Helper { shared: shared.clone(), maker: Some(maker) });
        match threads.shards {
            Some(shards) => shards.employ(helpers.collect()),
            // A thread that cannot be had leaves its share to the others.
            None => helpers.for_each(|helper| {
                drop(thread::Builder::new().name("decoder".into()).spawn(|| helper.keep_helping()))
            }),
        }
        Self { own }
    }

    /// The next block, unless it cannot be decoded alone. `used` is filled again.
    fn next(&mut self, used: Batch) -> Option<Block> {
        let shared = self.own.shared.clone();
        let mut blocks = locked(&shared.blocks);
        let next = blocks.taken;
        blocks.spare.push(used);
        while !blocks.ready.contains_key(&next) {
            if self.own.maker.is_some() && blocks.has_room(shared.most_ahead) {
                drop(blocks);
                self.own.help();
                blocks = locked(&shared.blocks);
            } else {
                blocks.is_awaited = true;
                blocks = shared.is_ready.wait(blocks).unwrap_or_else(PoisonError::into_inner);
                blocks.is_awaited = false;
            }
        }
        blocks.taken += 1;
        if blocks.claimed - blocks.taken <= shared.most_ahead / 2
            && std::mem::take(&mut blocks.resting) > 0
        {
            shared.has_room.notify_all();
        }
        blocks.ready.remove(&next)?
    }
}

impl Drop for Ahead {
    fn drop(&mut self) {
        locked(&self.own.shared.blocks).has_stopped = true;
        self.own.shared.has_room.notify_all();
    }
}

/// How many threads are worth starting for so many bytes.
pub(in crate::shell) fn useful_threads(bytes: u64) -> usize {
    (bytes / (LEAST_BLOCKS_A_THREAD * BLOCK_BYTES as u64)) as usize
}

/// Decides when a file is read ahead.
pub(super) struct Splitter {
    file: File,
    /// The offset of its text.
    start: u64,
    threads: usize,
    /// How much of the text must have been read before the next try. It doubles with each.
    next_try: u64,
    ahead: Option<Ahead>,
}

impl Splitter {
    /// One for a file whose text is from `start` on, unless that is too short to gain.
    pub fn new(file: File, start: u64, threads: usize) -> Option<Self> {
        let threads =
            threads.min(useful_threads(file.metadata().ok()?.len().saturating_sub(start)));
        (threads > 1).then_some(Self { file, start, threads, next_try: 0, ahead: None })
    }

    /// Starts to read ahead after `read` bytes of text, if it is time to. Says whether it is reading ahead.
    pub fn split(
        &mut self,
        read: u64,
        format: &dyn Format,
        input: &'static Input,
        threads: &Threads<'_>,
        cx: &Context,
    ) -> bool {
        if self.ahead.is_none() && read >= self.next_try && format.is_between_events() {
            let maker = |_| Some(Maker { format: format.fork()?, cx: cx.fork(), sighted: 0 });
            let parts = self.file.try_clone().ok().zip((0..self.threads).map(maker).collect());
            self.ahead = parts
                .map(|(file, makers)| Ahead::new(file, self.start + read, input, makers, threads));
            self.next_try = 2 * read + LEAST_BLOCKS_A_THREAD * BLOCK_BYTES as u64;
        }
        self.ahead.is_some()
    }

    /// The next block, unless it cannot be decoded alone. `used` is filled again.
    pub fn next(&mut self, used: Batch) -> Option<Block> {
        self.ahead.as_mut()?.next(used)
    }

    /// Stops reading ahead, and gives the text after `read` bytes.
    pub fn rest(&mut self, read: u64) -> io::Result<Reader> {
        self.ahead = None;
        self.file.seek(SeekFrom::Start(self.start + read))?;
        Ok(Box::new(self.file.try_clone()?))
    }
}
