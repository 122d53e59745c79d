//! Packets over a socket.

use std::time::Duration;

use bytes::{Buf, BytesMut};
use mqttbytes_core::primitives::{Error, parse_fixed_header};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

use super::packet::{Incoming, Outgoing, Version, Welcome, malformed};
use crate::decode::MAX_EVENT_BYTES;

/// How long the broker may say nothing when it owes an answer.
pub const TIMEOUT: Duration = Duration::from_secs(10);
/// The rest of a longer packet is skipped. This leaves room for any topic and still too long a
/// payload, so that the decoder rejects the message.
const MOST_KEPT: usize = MAX_EVENT_BYTES + (1 << 20);
const CHUNK: usize = 64 << 10;

pub trait Socket: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Socket for T {}

pub struct Connection {
    pub welcome: Welcome,
    socket: Box<dyn Socket>,
    version: Version,
    received: BytesMut,
    to_skip: usize,
    to_send: BytesMut,
}

impl Connection {
    pub fn new(socket: Box<dyn Socket>, version: Version) -> Self {
        let (received, to_send) = Default::default();
        Self { welcome: Welcome::default(), socket, version, received, to_skip: 0, to_send }
    }

    /// Adds a packet to those that [`Self::flush`] will send.
    pub fn queue(&mut self, packet: Outgoing<'_>) -> Result<(), String> {
        self.version.write(packet, &mut self.to_send).map(drop)
    }

    pub async fn flush(&mut self) -> Result<(), String> {
        // The limit is on each step, so that a large message can cross a slow link.
        while !self.to_send.is_empty() {
            if in_time(self.socket.write_buf(&mut self.to_send)).await?.map_err(lost)? == 0 {
                return Err(lost("it takes no more"));
            }
        }
        in_time(self.socket.flush()).await?.map_err(lost)
    }

    /// Waits for more bytes. Nothing is lost if it is cancelled.
    pub async fn fill(&mut self) -> Result<(), String> {
        self.received.reserve(CHUNK);
        match self.socket.read_buf(&mut self.received).await.map_err(lost)? {
            0 => Err("the broker closed the connection".into()),
            _ => Ok(()),
        }
    }

    /// The next of the packets that have arrived.
    pub fn take(&mut self) -> Result<Option<Incoming>, String> {
        let skipped = self.to_skip.min(self.received.len());
        self.received.advance(skipped);
        self.to_skip -= skipped;
        let header = match parse_fixed_header(self.received.iter()) {
            Ok(header) => header,
            Err(Error::InsufficientBytes(_)) => return Ok(None),
            Err(error) => return Err(malformed(error)),
        };
        let kept = header.frame_length().min(MOST_KEPT);
        if self.received.len() < kept {
            return Ok(None);
        }
        self.to_skip = header.frame_length() - kept;
        let frame = self.received.split_to(kept);
        if kept > 4 * CHUNK {
            // Lets go of the large buffer.
            self.received = self.received[..].into();
        }
        self.version.read(header, frame).map(Some)
    }

    /// The next packet. If none has arrived, this sends what is queued and waits.
    pub async fn answer(&mut self) -> Result<Incoming, String> {
        loop {
            if let Some(packet) = self.take()? {
                return Ok(packet);
            }
            self.flush().await?;
            in_time(self.fill()).await??;
        }
    }
}

pub async fn in_time<T>(work: impl Future<Output = T>) -> Result<T, String> {
    tokio::time::timeout(TIMEOUT, work).await.map_err(|_| no_answer())
}

pub fn no_answer() -> String {
    format!("the broker has not answered for {} seconds", TIMEOUT.as_secs())
}

fn lost(error: impl std::fmt::Display) -> String {
    format!("the connection to the broker was lost: {error}")
}
