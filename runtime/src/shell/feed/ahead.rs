//! Reads and decodes the blocks of a large file on several threads, and hands them over in order.
//!
//! Each block is cut at line ends, on the guess that an event starts with each line. The guess was
//! right if the blocks before it were used up exactly, so the first that is not ends the guessing.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Seek, SeekFrom};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::{self, JoinHandle};

use memchr::memchr;

use crate::Context;
use crate::decode::{Batch, Conversion, Format, More, PADDING, Sightings};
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
    converted_fields: &'static [(usize, Conversion)],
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
    fn claim(&mut self, most_ahead: u64) -> Option<(u64, Batch)> {
        (self.claimed < self.taken + most_ahead).then(|| {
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
        batch.convert(shared.converted_fields, &self.cx);
        let sightings = self.format.sightings();
        let count = sightings.others.len() + sightings.seen.iter().filter(|seen| **seen).count();
        let sightings =
            (std::mem::replace(&mut self.sighted, count) != count).then(|| sightings.clone());
        Some(Block { batch, sightings })
    }

    fn keep_making(mut self, shared: &Shared) {
        let mut blocks = locked(&shared.blocks);
        while !blocks.has_stopped {
            let Some((number, batch)) = blocks.claim(shared.most_ahead) else {
                blocks.resting += 1;
                blocks = shared.has_room.wait(blocks).unwrap_or_else(PoisonError::into_inner);
                continue;
            };
            drop(blocks);
            let block = self.make(shared, number, batch);
            blocks = locked(&shared.blocks);
            // Its format is now in the middle of something.
            let has_failed = block.is_none();
            blocks.ready.insert(number, block);
            if blocks.is_awaited && number == blocks.taken {
                shared.is_ready.notify_one();
            }
            if has_failed {
                return;
            }
        }
    }
}

/// The blocks of a file from some line on.
struct Ahead {
    shared: Arc<Shared>,
    /// With which the pipeline's thread makes blocks when it has none to process.
    own: Option<Maker>,
    threads: Vec<JoinHandle<()>>,
}

impl Ahead {
    /// Starts a thread for each of the `makers` but one.
    pub fn new(
        file: File,
        start: u64,
        converted_fields: &'static [(usize, Conversion)],
        mut makers: Vec<Maker>,
    ) -> Self {
        let (blocks, is_ready, has_room) = Default::default();
        let most_ahead = SPARE_BLOCKS + 2 * makers.len() as u64;
        let shared = Arc::new(Shared {
            file,
            start,
            converted_fields,
            most_ahead,
            blocks,
            is_ready,
            has_room,
        });
        let own = makers.pop();
        let spawn = |maker: Maker| {
            let shared = shared.clone();
            thread::Builder::new()
                .name("decoder".into())
                .spawn(move || maker.keep_making(&shared))
                .ok()
        };
        Self { threads: makers.into_iter().filter_map(spawn).collect(), shared, own }
    }

    /// The next block, unless it cannot be decoded alone. `used` is filled again.
    pub fn next(&mut self, used: Batch) -> Option<Block> {
        let shared = &*self.shared;
        let mut blocks = locked(&shared.blocks);
        blocks.spare.push(used);
        loop {
            let next = blocks.taken;
            if let Some(block) = blocks.ready.remove(&next) {
                blocks.taken += 1;
                if blocks.claimed - blocks.taken <= shared.most_ahead / 2
                    && std::mem::take(&mut blocks.resting) > 0
                {
                    shared.has_room.notify_all();
                }
                return block;
            }
            if let Some(maker) = &mut self.own
                && let Some((number, batch)) = blocks.claim(shared.most_ahead)
            {
                drop(blocks);
                let block = maker.make(shared, number, batch);
                self.own.take_if(|_| block.is_none());
                blocks = locked(&shared.blocks);
                blocks.ready.insert(number, block);
            } else {
                blocks.is_awaited = true;
                blocks = shared.is_ready.wait(blocks).unwrap_or_else(PoisonError::into_inner);
                blocks.is_awaited = false;
            }
        }
    }
}

impl Drop for Ahead {
    fn drop(&mut self) {
        locked(&self.shared.blocks).has_stopped = true;
        self.shared.has_room.notify_all();
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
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
        let blocks = file.metadata().ok()?.len().saturating_sub(start) / BLOCK_BYTES as u64;
        let threads = threads.min((blocks / LEAST_BLOCKS_A_THREAD) as usize);
        (threads > 1).then_some(Self { file, start, threads, next_try: 0, ahead: None })
    }

    /// Starts to read ahead after `read` bytes of text, if it is time to. Says whether it is reading ahead.
    pub fn split(&mut self, read: u64, format: &dyn Format, input: &Input, cx: &Context) -> bool {
        if self.ahead.is_none() && read >= self.next_try && format.is_between_events() {
            let maker = |_| Some(Maker { format: format.fork()?, cx: cx.fork(), sighted: 0 });
            let parts = self.file.try_clone().ok().zip((0..self.threads).map(maker).collect());
            self.ahead = parts.map(|(file, makers)| {
                Ahead::new(file, self.start + read, input.converted_fields, makers)
            });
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
