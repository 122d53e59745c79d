//! Taking HTTP requests: who may send them, and which route of a shared port gets each.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::io::{self, Read};
use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener, ToSocketAddrs};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use socket2::SockRef;
use subtle::ConstantTimeEq;
pub use tiny_http::Request;
use tiny_http::{Header, Response, ResponseBox, Server};

/// Every address that a route of this process has named.
static PORTS: Mutex<BTreeMap<SocketAddr, Arc<Port>>> = Mutex::new(BTreeMap::new());

/// Where requests come, and who may send them.
pub struct Access {
    address: SocketAddr,
    secret: Option<String>,
    allows_anonymous: bool,
}

/// The answers to some paths.
pub trait Route: Send + Sync {
    /// Whether a path, without its query, is one of them.
    fn takes(&self, path: &str) -> bool;

    /// Answers a request that has been admitted. Each connection calls from a thread of its own.
    fn answer(&self, request: &mut Request) -> ResponseBox;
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

#[derive(Default)]
struct Port {
    routes: Mutex<Vec<Arc<Guarded>>>,
    dispatcher: Mutex<Option<JoinHandle<()>>>,
    /// The requests that wait on each connection that is being answered.
    waiting: Mutex<HashMap<Option<SocketAddr>, VecDeque<Request>>>,
}

impl Access {
    /// `address` is `host:port`, or a port of loopback. Any other host needs a secret, unless it
    /// `allows_anonymous`. An error says which is missing, and the caller how to give it.
    pub fn new(
        address: &str,
        secret: Option<&str>,
        allows_anonymous: bool,
    ) -> Result<Self, String> {
        let on_loopback = address.parse().map(|port: u16| (Ipv4Addr::LOCALHOST, port).into()).ok();
        let found = on_loopback.or_else(|| address.to_socket_addrs().ok()?.min());
        let found: SocketAddr =
            found.ok_or_else(|| format!("`{address}` is not an address such as 127.0.0.1:4560"))?;
        match secret.map(str::trim) {
            Some("") => Err("the secret is empty".into()),
            None if !allows_anonymous && !found.ip().is_loopback() => {
                Err(format!("other machines can reach {found}, so it needs a secret"))
            }
            secret => {
                Ok(Self { address: found, secret: secret.map(str::to_owned), allows_anonymous })
            }
        }
    }

    fn admit(&self, request: &Request) -> Result<(), ResponseBox> {
        if let Some(secret) = &self.secret {
            let given = header(request, "Authorization").unwrap_or_default();
            let bearer =
                given.split_once(' ').filter(|(word, _)| word.eq_ignore_ascii_case("Bearer"));
            let token = bearer.map_or(given, |(_, token)| token.trim());
            if token.as_bytes().ct_eq(secret.as_bytes()).into() {
                return Ok(());
            }
            let refusal = reply(401, "send the secret as `Authorization: Bearer SECRET`");
            return Err(with_header(refusal, "WWW-Authenticate", "Bearer"));
        }
        // A browser reaches loopback for any web page, also under a name that the page's owner controls.
        let host = header(request, "Host");
        let origin = header(request, "Origin");
        if origin.is_some_and(|origin| host.is_none() || origin.strip_prefix("http://") != host) {
            return Err(reply(403, "another site's page needs a secret to send here"));
        }
        if !self.allows_anonymous && host.is_some_and(|host| !is_local(host)) {
            return Err(reply(403, "without a secret, the host must be localhost or an address"));
        }
        Ok(())
    }
}

/// Whether a host's name or address means this machine.
pub(super) fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|address| address.is_loopback())
}

/// Whether the value of a `Host` header is one that no other party's DNS answers for.
fn is_local(host: &str) -> bool {
    let has_port = |(_, port): &(&str, &str)| !port.ends_with(']');
    let name = host.rsplit_once(':').filter(has_port).map_or(host, |(name, _)| name);
    is_loopback(name) || name.parse::<IpAddr>().is_ok()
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

    /// Listens, unless the port already does. Calling it now and then revives a port that has failed.
    pub fn listen(&self) -> Result<(), String> {
        let mut dispatcher = locked(&self.port.dispatcher);
        if dispatcher.as_ref().is_none_or(JoinHandle::is_finished) {
            let (address, port) = (self.guarded.access.address, Arc::clone(&self.port));
            let started = bind(address)
                .and_then(|server| thread::Builder::new().spawn(move || port.dispatch(&server)));
            *dispatcher =
                Some(started.map_err(|error| format!("cannot listen on {address}: {error}"))?);
        }
        Ok(())
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        locked(&self.port.routes).retain(|other| !Arc::ptr_eq(other, &self.guarded));
    }
}

fn bind(address: SocketAddr) -> io::Result<Server> {
    let socket = TcpListener::bind(address)?;
    // Connections inherit these. Without the first, one whose peer has vanished would stay for ever.
    SockRef::from(&socket).set_keepalive(true)?;
    SockRef::from(&socket).set_tcp_nodelay(true)?;
    Server::from_listener(socket, None).map_err(io::Error::other)
}

impl Port {
    /// Gives each connection with a request a thread, so that a slow one delays no other.
    fn dispatch(self: Arc<Self>, server: &Server) {
        while let Ok(request) = server.recv() {
            let peer = request.remote_addr().copied();
            let mut waiting = locked(&self.waiting);
            if !waiting.contains_key(&peer) {
                let port = Arc::clone(&self);
                if thread::Builder::new().spawn(move || port.converse(peer)).is_err() {
                    drop(waiting);
                    continue;
                }
            }
            waiting.entry(peer).or_default().push_back(request);
        }
    }

    fn converse(&self, peer: Option<SocketAddr>) {
        while let Some(mut request) = self.next_request(peer) {
            let response = self.answer(&mut request);
            // A client that has left has not been told of success, and sends again.
            let _ = request.respond(response);
        }
    }

    fn next_request(&self, peer: Option<SocketAddr>) -> Option<Request> {
        let mut waiting = locked(&self.waiting);
        let request = waiting.get_mut(&peer)?.pop_front();
        if request.is_none() {
            waiting.remove(&peer);
        }
        request
    }

    fn answer(&self, request: &mut Request) -> ResponseBox {
        let path = request.url().split('?').next().unwrap_or_default();
        let found = locked(&self.routes).iter().find(|guarded| guarded.route.takes(path)).cloned();
        let Some(guarded) = found else { return reply(404, "nothing has this path") };
        match guarded.access.admit(request) {
            Ok(()) => guarded.route.answer(request),
            Err(refusal) => refusal,
        }
    }
}

/// Locks a mutex, whatever became of its last holder.
pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The value of a request's header.
pub fn header<'r>(request: &'r Request, name: &'static str) -> Option<&'r str> {
    let found = request.headers().iter().find(|header| header.field.equiv(name));
    found.map(|header| header.value.as_str())
}

/// A request's whole body, or the answer to one that has more than `limit` bytes or is cut short.
pub fn body(request: &mut Request, limit: usize) -> Result<Vec<u8>, ResponseBox> {
    let too_large = || reply(413, &format!("a body can have {limit} bytes"));
    let (promised, mut body) = (request.body_length(), Vec::new());
    if promised.is_some_and(|length| length > limit) {
        return Err(too_large());
    }
    match request.as_reader().take(limit as u64 + 1).read_to_end(&mut body) {
        Ok(length) if length > limit => Err(too_large()),
        Ok(length) if promised.is_none_or(|promised| promised == length) => Ok(body),
        _ => Err(reply(400, "the body is cut short")),
    }
}

/// An answer of one line of plain text.
pub fn reply(status: u16, text: &str) -> ResponseBox {
    Response::from_string(format!("{text}\n")).with_status_code(status).boxed()
}

/// Adds a header to an answer.
pub fn with_header(
    mut response: ResponseBox,
    name: &'static str,
    value: &'static str,
) -> ResponseBox {
    Header::from_bytes(name, value).into_iter().for_each(|header| response.add_header(header));
    response
}

#[cfg(test)]
mod tests {
    use tiny_http::TestRequest;

    use super::*;

    fn status(access: &Access, headers: &[&str]) -> u16 {
        let with = |request: TestRequest, line: &&str| request.with_header(line.parse().unwrap());
        let request = headers.iter().fold(TestRequest::new(), with).into();
        access.admit(&request).map_or_else(|refusal| refusal.status_code().0, |()| 200)
    }

    #[test]
    fn only_loopback_needs_no_secret() {
        let is_allowed =
            |address, secret, anonymous| Access::new(address, secret, anonymous).is_ok();
        assert!(is_allowed("4560", None, false) && is_allowed("[::1]:1", None, false));
        assert!(!is_allowed("0.0.0.0:1", None, false) && !is_allowed("[::]:1", None, false));
        assert!(is_allowed("0.0.0.0:1", Some("s"), false) && is_allowed("0.0.0.0:1", None, true));
        assert!(!is_allowed("0.0.0.0:1", Some(" "), false) && !is_allowed("99999", None, false));
    }

    #[test]
    fn a_secret_must_be_sent_whole() {
        let access = Access::new("1", Some("s3cret"), false).unwrap();
        assert_eq!(status(&access, &["Authorization: bearer s3cret", "Host: plant.example"]), 200);
        assert_eq!(status(&access, &["Authorization: s3cret"]), 200);
        for wrong in ["Authorization: Bearer s3cre", "Authorization: Bearer s3cret2", "A: b"] {
            assert_eq!(status(&access, &[wrong]), 401, "{wrong}");
        }
    }

    #[test]
    fn a_web_page_cannot_use_an_open_port() {
        let access = Access::new("1", None, false).unwrap();
        for host in ["Host: localhost:1", "Host: 127.0.0.1", "Host: [::1]", "Host: [::1]:1"] {
            assert_eq!(status(&access, &[host]), 200, "{host}");
        }
        assert_eq!(status(&access, &["Host: localhost:1", "Origin: http://localhost:1"]), 200);
        assert_eq!(status(&access, &["Host: localhost:1", "Origin: http://localhost:2"]), 403);
        assert_eq!(status(&access, &["Origin: null"]), 403);
        assert_eq!(status(&access, &["Host: a.example:1", "Origin: http://a.example:1"]), 403);
    }
}
