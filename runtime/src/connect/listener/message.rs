//! Requests and answers.

use std::io::{self, Write};
use std::time::SystemTime;

pub use ureq_proto::http::Method;
use ureq_proto::http::{self, StatusCode};

/// A request with its whole body.
pub type Request = http::Request<Vec<u8>>;

/// The value of a request's header. One that is not UTF-8 counts as empty.
pub fn header<'r>(request: &'r Request, name: &'static str) -> Option<&'r str> {
    let value = request.headers().get(name)?;
    Some(str::from_utf8(value.as_bytes()).unwrap_or_default())
}

/// What a client is sent. It is plain text unless it is given a type.
pub struct Answer {
    /// Its HTTP status.
    pub status: u16,
    /// Its content.
    pub body: Vec<u8>,
    content_type: &'static str,
    /// These are constants, so no client's text can become a header.
    headers: Vec<(&'static str, &'static str)>,
}

impl Answer {
    /// An answer with any status.
    pub fn new(status: u16, body: Vec<u8>) -> Self {
        Self { status, body, content_type: "text/plain; charset=utf-8", headers: Vec::new() }
    }

    /// A line of text.
    #[inline(never)]
    pub fn text(status: u16, text: &str) -> Self {
        Self::new(status, [text.as_bytes(), b"\n"].concat())
    }

    /// Tells the client to come again.
    pub fn busy(why: &str) -> Self {
        Self::text(503, why).with_header("Retry-After", "1")
    }

    /// The same answer, with the media type of its body.
    #[must_use]
    pub fn with_type(self, content_type: &'static str) -> Self {
        Self { content_type, ..self }
    }

    /// The same answer, with one more header.
    #[must_use]
    pub fn with_header(mut self, name: &'static str, value: &'static str) -> Self {
        self.headers.push((name, value));
        self
    }

    pub(super) fn write(
        &self,
        out: &mut dyn Write,
        with_body: bool,
        stays_open: bool,
    ) -> io::Result<()> {
        let Self { status, body, content_type, headers } = self;
        let reason = StatusCode::from_u16(*status).ok().and_then(|code| code.canonical_reason());
        let (reason, date) =
            (reason.unwrap_or_default(), httpdate::HttpDate::from(SystemTime::now()));
        let mut bytes = Vec::with_capacity(1024 + body.len());
        write!(bytes, "HTTP/1.1 {status} {reason}\r\nDate: {date}\r\n")?;
        write!(bytes, "Content-Type: {content_type}\r\nContent-Length: {}\r\n", body.len())?;
        for (name, value) in headers.iter().chain((!stays_open).then_some(&("Connection", "close")))
        {
            write!(bytes, "{name}: {value}\r\n")?;
        }
        bytes.extend_from_slice(b"\r\n");
        bytes.extend_from_slice(if with_body { body } else { &[] });
        out.write_all(&bytes)
    }
}
