//! Taking HTTP requests: the ports, and which route of a shared port gets each request.

mod access;
mod connection;
mod message;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

pub use access::{Access, is_loopback};
use connection::Connection;
pub use message::{Answer, Method, Request, header};
use socket2::SockRef;

use crate::lock::locked;

/// How many connections a port has at once. It is half of the files that a process can usually
/// open, so that clients cannot take those that the state needs.
const MOST_CONNECTIONS: usize = 512;
/// How long a client may take to send a request's headers, or pause in a body or an answer.
const PATIENCE: Duration = Duration::from_secs(60);
/// How many refused connections stay open. Closing one at once could reset it before its answer is read.
const MOST_REFUSED: usize = 64;

/// Every address that a route of this process has named.
static PORTS: Mutex<BTreeMap<SocketAddr, Arc<Port>>> = Mutex::new(BTreeMap::new());

/// The answers to some paths.
pub trait Route: Send + Sync {
    /// Whether a path, without its query, is one of them.
    fn takes(&self, path: &str) -> bool;

    /// Answers a request that has been admitted. Each connection calls from a thread of its own.
    fn answer(&self, request: Request) -> Answer;
}

/// A route's place on a port, which it leaves when this is dropped.
pub struct Listener {
    port: Arc<Port>,
    guarded: Arc<Guarded>,
}

struct Guarded {
    access: Access,
    route: Box<dyn Route>,
}

struct Port {
    routes: Mutex<Vec<Arc<Guarded>>>,
    is_listening: Mutex<bool>,
    most_connections: usize,
    patience: Duration,
}

impl Listener {
    /// Adds a route to a port, unless another has its `path`. Nothing listens yet.
    pub fn new(access: Access, path: &str, route: impl Route + 'static) -> Result<Self, String> {
        let port = Arc::clone(locked(&PORTS).entry(access.address).or_default());
        let mut routes = locked(&port.routes);
        if routes.iter().any(|other| other.route.takes(path)) {
            return Err(format!("{path} on {} is already taken", access.address));
        }
        let guarded = Arc::new(Guarded { access, route: Box::new(route) });
        routes.push(Arc::clone(&guarded));
        drop(routes);
        Ok(Self { port, guarded })
    }

    /// Listens, unless the port already does.
    pub fn listen(&self) -> Result<(), String> {
        let mut is_listening = locked(&self.port.is_listening);
        if !*is_listening {
            let (address, port) = (self.guarded.access.address, Arc::clone(&self.port));
            bind(address)
                .and_then(|socket| thread::Builder::new().spawn(move || port.accept(&socket)))
                .map_err(|error| format!("cannot listen on {address}: {error}"))?;
            *is_listening = true;
        }
        Ok(())
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        locked(&self.port.routes).retain(|other| !Arc::ptr_eq(other, &self.guarded));
    }
}

fn bind(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = TcpListener::bind(address)?;
    // Connections inherit this.
    SockRef::from(&socket).set_tcp_nodelay(true)?;
    Ok(socket)
}

impl Default for Port {
    fn default() -> Self {
        Self {
            routes: Mutex::default(),
            is_listening: Mutex::default(),
            most_connections: MOST_CONNECTIONS,
            patience: PATIENCE,
        }
    }
}

impl Port {
    /// Gives each connection a thread, so that a slow one delays no other.
    fn accept(self: Arc<Self>, socket: &TcpListener) {
        // Each connection holds a clone, and so is counted for as long as its thread runs.
        let seat = Arc::new(());
        let mut refused = VecDeque::new();
        loop {
            let Ok((stream, _)) = socket.accept() else {
                // The process may have too many files open.
                refused.clear();
                thread::sleep(Duration::from_millis(100));
                continue;
            };
            if Arc::strong_count(&seat) > self.most_connections {
                self.refuse(&stream).ok();
                refused.truncate(MOST_REFUSED - 1);
                refused.push_front(stream);
                continue;
            }
            let (port, seat) = (Arc::clone(&self), Arc::clone(&seat));
            // A client that has left, or gets no thread, has not been told of success, and sends again.
            let _ = thread::Builder::new().spawn(move || port.converse(stream, &seat));
        }
    }

    fn refuse(&self, mut stream: &TcpStream) -> io::Result<()> {
        let why = format!("this port has its limit of {} connections", self.most_connections);
        stream.set_nonblocking(true)?;
        Answer::busy(&why).write(&mut stream, true, false)?;
        stream.shutdown(Shutdown::Write)
    }

    fn converse(&self, stream: TcpStream, seat: &Arc<()>) -> io::Result<()> {
        let mut connection = Connection::new(stream, self.patience)?;
        // Clients that keep their connections open get only half of them, so others still find room.
        let has_room = || Arc::strong_count(seat) - 1 <= self.most_connections / 2;
        while connection.exchange(|request| self.route(request), has_room)? {}
        Ok(())
    }

    /// The route that takes and admits a request, or else the refusal.
    fn route(&self, request: &Request) -> Result<impl FnOnce(Request) -> Answer + use<>, Answer> {
        let path = request.uri().path();
        let found = locked(&self.routes).iter().find(|guarded| guarded.route.takes(path)).cloned();
        let guarded = found.ok_or_else(|| Answer::text(404, "nothing has this path"))?;
        guarded.access.admit(request)?;
        Ok(move |request| guarded.route.answer(request))
    }
}
