//! The source that takes events by HTTP, and answers once they are stored.

use std::sync::mpsc::{Receiver, Sender, channel};

use percent_encoding::percent_decode_str;

use super::listener::{Access, Answer, Listener, Method, Request, Route};
use super::{Arrival, Inlet, Link, Message, Messages, Settings, Source};
use crate::decode::is_json;
use crate::value::Micros;

const ADDRESS: &str = "127.0.0.1:4560";
const BATCH_BYTES: usize = 256 << 10;

pub struct WebhookSource {
    listener: Listener,
    posts: Receiver<Post>,
}

struct Endpoint {
    name: &'static str,
    path: Option<String>,
    framing: Framing,
    /// Each connection waits for the answer to its post, so the port's limit bounds these.
    posts: Sender<Post>,
}

/// What a body holds.
#[derive(Clone, Copy)]
struct Framing {
    is_batched: bool,
    event: EventKind,
}

#[derive(Clone, Copy)]
enum EventKind {
    Objects,
    Json,
    Text,
}

/// A request whose events are well formed.
struct Post {
    request: Request,
    framing: Framing,
    time: Micros,
    stored: Sender<()>,
}

impl WebhookSource {
    pub fn new(settings: &Settings) -> Result<Self, String> {
        let flag = |option| settings.parse(option).map(Option::unwrap_or_default);
        let address = settings.get("listen").unwrap_or(ADDRESS);
        let access = Access::new(address, settings.get("secret"), flag("allow_anonymous")?)
            .map_err(|error| format!("{error} (see `listen`, `secret` and `allow_anonymous`)"))?;
        let event = match settings.get("body.type") {
            Some("text") => EventKind::Text,
            Some("json") => EventKind::Json,
            _ => EventKind::Objects,
        };
        let (name, (sender, posts)) = (settings.name, channel());
        let path = settings.get("path").map(|path| format!("/{}", path.trim_start_matches('/')));
        let main_path = path.clone().unwrap_or_else(|| format!("/webhook/{name}"));
        let framing = Framing { is_batched: flag("is_batched")?, event };
        let endpoint = Endpoint { name, path, framing, posts: sender };
        Ok(Self { listener: Listener::new(access, &main_path, endpoint)?, posts })
    }
}

impl Source for WebhookSource {
    fn receive(&mut self, inlet: &mut Inlet) -> Result<(), String> {
        self.listener.listen()?;
        inlet.set_link(Link::Up);
        for first in &self.posts {
            let (mut messages, mut senders) = (inlet.messages(), Vec::new());
            for post in [first].into_iter().chain(self.posts.try_iter()) {
                post.push_to(&mut messages);
                senders.push(post.stored);
                if messages.size() >= BATCH_BYTES {
                    break;
                }
            }
            let when_stored =
                Box::new(move || senders.iter().for_each(|sender| _ = sender.send(())));
            if !inlet.send(Arrival { messages, marks: Vec::new(), when_stored }) {
                break;
            }
        }
        Ok(())
    }
}

impl Post {
    fn push_to(&self, messages: &mut Messages) {
        let headers = self.request.headers().iter();
        let headers: Vec<_> =
            headers.map(|(name, value)| (name.as_str(), value.as_bytes())).collect();
        let common =
            Message { timestamp: Some(self.time), headers: &headers, ..Message::default() };
        for (_, payload) in self.framing.events(self.request.body()) {
            messages.push(&Message { payload, ..common });
        }
    }
}

impl Framing {
    /// Each event of a body, with the number of its line.
    fn events(self, body: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
        let lines = body.split(move |byte| self.is_batched && *byte == b'\n');
        (1..).zip(lines).filter(move |(_, line)| !(self.is_batched && line.trim_ascii().is_empty()))
    }

    /// Says what is wrong with the first event that is not well formed.
    fn fault(self, body: &[u8]) -> Option<String> {
        let (is_fine, wanted): (fn(&[u8]) -> bool, _) = match self.event {
            EventKind::Text => {
                (|text| !text.is_empty() && str::from_utf8(text).is_ok(), "UTF-8 text")
            }
            EventKind::Json => (is_json, "JSON"),
            EventKind::Objects => (
                |json| matches!(json.trim_ascii().first(), Some(b'{' | b'[')) && is_json(json),
                "a JSON object",
            ),
        };
        let (line, _) = self.events(body).find(|(_, event)| !is_fine(event))?;
        let place = if self.is_batched { format!("line {line}") } else { "the body".to_owned() };
        Some(format!("{place} is not {wanted}, so nothing was taken"))
    }
}

impl Route for Endpoint {
    fn takes(&self, path: &str) -> bool {
        let path = percent_decode_str(path).decode_utf8_lossy();
        match (&self.path, &path.split('/').collect::<Vec<_>>()[..]) {
            (Some(own), _) => *own == path,
            // RisingWave's path has a database and a schema.
            (None, ["", "webhook", name] | ["", "webhook", _, _, name]) => {
                name.eq_ignore_ascii_case(self.name)
            }
            _ => false,
        }
    }

    fn answer(&self, request: Request) -> Answer {
        if !matches!(*request.method(), Method::POST | Method::PUT) {
            return Answer::text(405, "send events with POST").with_header("Allow", "POST, PUT");
        }
        if let Some(fault) = self.framing.fault(request.body()) {
            return Answer::text(422, &fault);
        }
        let (time, (stored, when_stored)) = (jiff::Timestamp::now().as_microsecond(), channel());
        let post = Post { request, framing: self.framing, time, stored };
        if self.posts.send(post).is_ok() && when_stored.recv().is_ok() {
            Answer::text(200, "stored")
        } else {
            Answer::busy("it cannot be stored now")
        }
    }
}
