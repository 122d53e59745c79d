//! One client's connection: reading its requests, within limits of size and time.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::time::{Duration, Instant};

use ureq_proto::Error;
use ureq_proto::http::Version;
use ureq_proto::server::state::RecvBody;
use ureq_proto::server::{MAX_REQUEST_HEADERS, RecvRequestResult, Reply};

use super::{Answer, Method, Request, header};
use crate::decode::MAX_EVENT_BYTES;

/// The most that a request line and its headers can have together.
const HEAD_BYTES: usize = 64 << 10;
/// How long the rest of a refused request is read, so that its sender gets to read the refusal.
const LINGER: Duration = Duration::from_secs(5);

pub(super) struct Connection {
    stream: TcpStream,
    patience: Duration,
    /// What has come and is not yet parsed. It never exceeds [`HEAD_BYTES`].
    unread: Vec<u8>,
}

impl Connection {
    pub fn new(stream: TcpStream, patience: Duration) -> io::Result<Self> {
        stream.set_write_timeout(Some(patience))?;
        Ok(Self { stream, patience, unread: Vec::new() })
    }

    /// Answers one request, and says whether another may follow. A body is read only once `route`
    /// has accepted the headers.
    pub fn exchange<Taker: FnOnce(Request) -> Answer>(
        &mut self,
        route: impl FnOnce(&Request) -> Result<Taker, Answer>,
        has_room: impl FnOnce() -> bool,
    ) -> io::Result<bool> {
        let deadline = Instant::now() + self.patience;
        if self.unread.is_empty() {
            self.receive(deadline)?;
        }
        let (mut with_body, mut is_reusable) = (true, false);
        let answer = self.read_head(deadline).and_then(|(mut request, rest)| {
            with_body = request.method() != Method::HEAD;
            let taker = route(&request)?;
            *request.body_mut() = self.read_body(rest)?;
            is_reusable = !is_last(&request);
            Ok(taker(request))
        });
        let stays_open = is_reusable && has_room();
        let (Ok(answer) | Err(answer)) = answer;
        answer.write(&mut self.stream, with_body, stays_open)?;
        if !stays_open {
            self.close()?;
        }
        Ok(stays_open)
    }

    fn read_head(&mut self, deadline: Instant) -> Result<(Request, RecvRequestResult), Answer> {
        let mut reply = Reply::new().map_err(malformed)?;
        // Whatever its method, a request's body must not be taken for the next request.
        reply.force_recv_body();
        loop {
            if let (used, Some(request)) = reply.try_request(&self.unread).map_err(malformed)? {
                self.unread.drain(..used);
                let rest = reply.proceed().ok_or_else(cut_short)?;
                return Ok((request.map(|()| Vec::new()), rest));
            }
            if self.unread.len() == HEAD_BYTES {
                let why = format!("a request's line and headers can have {HEAD_BYTES} bytes");
                return Err(Answer::text(431, &why));
            }
            self.receive(deadline).map_err(|error| self.interrupted(&error))?;
        }
    }

    fn read_body(&mut self, rest: RecvRequestResult) -> Result<Vec<u8>, Answer> {
        let (mut reply, mut go_on): (Reply<RecvBody>, _) = match rest {
            RecvRequestResult::ProvideResponse(_) => return Ok(Vec::new()),
            RecvRequestResult::RecvBody(reply) => (reply, Vec::new()),
            RecvRequestResult::Send100(reply) => {
                let mut line = [0; 64];
                let (length, reply) = reply.accept(&mut line).map_err(malformed)?;
                (reply, line[..length].to_vec())
            }
        };
        let mut body = Vec::new();
        loop {
            let promised = reply.remaining().unwrap_or(0).saturating_add(body.len() as u64);
            if promised > MAX_EVENT_BYTES as u64 {
                return Err(Answer::text(413, &format!("a body can have {MAX_EVENT_BYTES} bytes")));
            }
            if reply.is_ended() {
                return Ok(body);
            }
            self.stream.write_all(&std::mem::take(&mut go_on)).map_err(|_| cut_short())?;
            let length = body.len();
            body.resize(length + self.unread.len(), 0);
            let (used, added) = reply.read(&self.unread, &mut body[length..]).map_err(malformed)?;
            body.truncate(length + added);
            self.unread.drain(..used);
            if used == 0 {
                let deadline = Instant::now() + self.patience;
                self.receive(deadline).map_err(|error| self.interrupted(&error))?;
            }
        }
    }

    /// Adds to what is unread. The end of the connection is an error.
    fn receive(&mut self, deadline: Instant) -> io::Result<()> {
        let mut piece = [0; 16 << 10];
        let room = piece.len().min(HEAD_BYTES - self.unread.len());
        loop {
            let left = deadline.checked_duration_since(Instant::now());
            let left = left.filter(|left| !left.is_zero()).ok_or(ErrorKind::TimedOut)?;
            self.stream.set_read_timeout(Some(left))?;
            match self.stream.read(&mut piece[..room]) {
                Ok(0) => return Err(ErrorKind::UnexpectedEof.into()),
                Ok(length) => break self.unread.extend_from_slice(&piece[..length]),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    fn interrupted(&self, error: &io::Error) -> Answer {
        if !matches!(error.kind(), ErrorKind::TimedOut | ErrorKind::WouldBlock) {
            return cut_short();
        }
        let seconds = self.patience.as_secs_f32();
        Answer::text(408, &format!("the rest of the request did not come within {seconds} seconds"))
    }

    /// Ends the connection without resetting it, as closing it with bytes unread would.
    fn close(&mut self) -> io::Result<()> {
        self.stream.shutdown(Shutdown::Write)?;
        let deadline = Instant::now() + LINGER;
        loop {
            self.unread.clear();
            if self.receive(deadline).is_err() {
                return Ok(());
            }
        }
    }
}

/// Whether the client sends nothing after this request.
fn is_last(request: &Request) -> bool {
    let mut options = header(request, "Connection").unwrap_or_default().split(',');
    request.version() == Version::HTTP_10
        || options.any(|option| option.trim().eq_ignore_ascii_case("close"))
}

fn cut_short() -> Answer {
    Answer::text(400, "the request is cut short")
}

fn malformed(error: Error) -> Answer {
    if error == Error::HttpParseTooManyHeaders {
        return Answer::text(431, &format!("a request can have {MAX_REQUEST_HEADERS} headers"));
    }
    Answer::text(400, &format!("the request is not valid HTTP: {error}"))
}
