//! Both ends of HTTP on loopback: a server that records requests, and a client.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::{Arc, Mutex};
use std::thread;

use tiny_http::{Header, Response, Server};

/// A status, with one header if it has any.
pub type Answer = (u16, Option<&'static str>);

#[derive(Clone, Debug)]
pub struct Received {
    pub path: String,
    pub body: String,
    pub status: u16,
    headers: Vec<Header>,
}

impl Received {
    pub fn header(&self, name: &'static str) -> &str {
        let found = self.headers.iter().find(|header| header.field.equiv(name));
        found.map_or("", |header| header.value.as_str())
    }
}

pub struct Recorder {
    server: Arc<Server>,
    received: Arc<Mutex<Vec<Received>>>,
}

impl Recorder {
    /// Answers each request as `choose` does for its path and body.
    pub fn start(port: u16, mut choose: impl FnMut(&str, &str) -> Answer + Send + 'static) -> Self {
        let server = Arc::new(Server::http(("127.0.0.1", port)).unwrap());
        let received = Arc::new(Mutex::new(Vec::new()));
        let recorder = Self { server: server.clone(), received: received.clone() };
        thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let (path, headers) = (request.url().to_owned(), request.headers().to_vec());
                let body = std::io::read_to_string(request.as_reader()).unwrap_or_default();
                let (status, header) = choose(&path, &body);
                let mut response = Response::from_string("as\nchosen").with_status_code(status);
                if let Some(line) = header {
                    response.add_header(line.parse::<Header>().unwrap());
                }
                received.lock().unwrap().push(Received { path, body, status, headers });
                // The binary may have been killed.
                let _ = request.respond(response);
            }
        });
        recorder
    }

    /// The requests so far whose path starts so.
    pub fn received(&self, prefix: &str) -> Vec<Received> {
        let all = self.received.lock().unwrap();
        all.iter().filter(|request| request.path.starts_with(prefix)).cloned().collect()
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

/// Sends a request, and gives the status of its answer if one comes. Each header ends its own line.
pub fn send(port: u16, target: &str, headers: &str, body: &str) -> Option<u16> {
    let mut stream = TcpStream::connect(("127.0.0.1", port)).ok()?;
    let framing = format!("Host: localhost\r\nConnection: close\r\nContent-Length: {}", body.len());
    stream
        .write_all(format!("{target} HTTP/1.1\r\n{headers}{framing}\r\n\r\n{body}").as_bytes())
        .ok()?;
    let mut start = [0; "HTTP/1.1 200".len()];
    stream.read_exact(&mut start).ok()?;
    str::from_utf8(&start).ok()?.rsplit(' ').next()?.parse().ok()
}

/// Posts to a webhook, once it listens.
#[track_caller]
pub fn post(port: u16, source: &str, body: &str) {
    assert!(crate::harness::eventually(|| TcpStream::connect(("127.0.0.1", port)).is_ok()));
    assert_eq!(send(port, &format!("POST /webhook/{source}"), "", body), Some(200), "{body}");
}
