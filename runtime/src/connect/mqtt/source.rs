//! Subscribing, and acknowledging what the pipeline has stored.

use std::mem;
use std::time::{Duration, Instant};

use mqttbytes_core::QoS;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use super::broker::{Broker, runtime};
use super::connection::{Connection, TIMEOUT, no_answer};
use super::ledger::{self, Ledger};
use super::packet::{Incoming, Outgoing, Publish};
use super::topic;
use crate::connect::pulse::Pulse;
use crate::connect::{Arrival, Inlet, Message, Messages, Settings, Source};

/// A stream that fills the broker's window for longer than this is taken to be that busy.
const LONGEST_BACKLOG: Duration = Duration::from_secs(60);

pub struct MqttSource {
    broker: Broker,
    filter: String,
    /// Whether retained messages are taken on every connection, and not only on the first.
    takes_retained: bool,
}

impl MqttSource {
    pub fn new(settings: &Settings) -> Result<Self, String> {
        let filter = settings.require("topic")?.to_owned();
        if !mqttbytes_core::valid_filter(&filter) || filter.contains(char::is_control) {
            return Err(format!(
                "`{filter}` is not a topic filter: `+` stands for a whole level, and `#` for the last ones"
            ));
        }
        let is_persistent = !settings.parse("clean_start")?.unwrap_or(false);
        let takes_retained = settings.parse("retained")?.unwrap_or(false);
        Ok(Self { broker: Broker::new(settings, is_persistent)?, filter, takes_retained })
    }
}

impl Source for MqttSource {
    fn receive(&mut self, inlet: &mut Inlet) -> Result<(), String> {
        runtime()?.block_on(async {
            let connection = self.broker.connect().await?;
            Subscription::new(self, connection, inlet)?.run().await
        })
    }
}

/// The life of one connection.
struct Subscription<'a> {
    source: &'a MqttSource,
    connection: Connection,
    inlet: &'a mut Inlet,
    ledger: Ledger,
    pulse: Pulse,
    /// Whether the marks lack this filter. They get it once its retained messages are in.
    is_new: bool,
    takes_retained: bool,
    is_granted: bool,
    /// What has arrived and is not yet handed over.
    messages: Messages,
    ids: Vec<u16>,
    acknowledged: u64,
    acknowledged_before_ping: u64,
    most_in_flight: u64,
    backlog_since: Option<Instant>,
}

impl<'a> Subscription<'a> {
    fn new(
        source: &'a MqttSource,
        mut connection: Connection,
        inlet: &'a mut Inlet,
    ) -> Result<Self, String> {
        let (now, previous) = (Instant::now(), ledger::filter(inlet.marks()));
        let is_new = previous.as_ref() != Some(&source.filter);
        connection.queue(Outgoing::Subscribe(&source.filter, source.broker.qos))?;
        if let Some(previous) = previous.as_ref().filter(|_| is_new) {
            connection.queue(Outgoing::Unsubscribe(previous))?;
        }
        Ok(Self {
            source,
            ledger: Ledger::new(inlet.marks(), connection.welcome.has_session),
            pulse: Pulse::new(now, previous.is_none()),
            messages: inlet.messages(),
            connection,
            inlet,
            is_new,
            takes_retained: is_new || source.takes_retained,
            is_granted: false,
            ids: Vec::new(),
            acknowledged: 0,
            acknowledged_before_ping: 0,
            most_in_flight: 0,
            backlog_since: Some(now),
        })
    }

    async fn run(mut self) -> Result<(), String> {
        // The ids are this connection's, so those stored after it ends are not acknowledged.
        let (when_stored, mut stored) = unbounded_channel();
        let mut heard = Instant::now();
        loop {
            let now = Instant::now();
            // Streams wait for a new table, so find out at once whether its retained messages are in.
            if self.is_new && self.is_granted && self.acknowledged == self.ledger.count() {
                self.pulse.hurry(now);
            }
            if self.pulse.ask(now) {
                self.connection.queue(Outgoing::Ping)?;
                self.acknowledged_before_ping = self.acknowledged;
            }
            self.connection.flush().await?;
            while let Some(packet) = self.connection.take()? {
                self.handle(packet)?;
            }
            if !self.hand_over(&when_stored) {
                return Ok(());
            }
            // Time spent waiting for the pipeline is not the broker's fault.
            heard += now.elapsed();
            let now = Instant::now();
            self.inlet.set_link(self.pulse.link(now, self.backlog_since.is_none()));
            tokio::select! {
                biased;
                Some(ids) = stored.recv() => {
                    let mut next = Some(ids);
                    while let Some(ids) = next {
                        self.acknowledge(ids)?;
                        next = stored.try_recv().ok();
                    }
                }
                filled = self.connection.fill() => heard = filled.map(|()| Instant::now())?,
                () = tokio::time::sleep(self.pulse.rest(now)) => {
                    if heard.elapsed() > TIMEOUT {
                        return Err(no_answer());
                    }
                }
            }
        }
    }

    fn handle(&mut self, packet: Incoming) -> Result<(), String> {
        let filter = &self.source.filter;
        match packet {
            Incoming::Publish(message, headers) => self.take(&message, &headers)?,
            Incoming::Pong => self.take_pong(),
            Incoming::Subscribed(Err(reason)) => {
                return Err(format!("the broker refused the subscription to `{filter}`: {reason}"));
            }
            Incoming::Subscribed(Ok(qos)) if qos < self.source.broker.qos => {
                return Err(format!(
                    "the broker gives `{filter}` only QoS 0, which can lose messages; \
                     qos = 'at_most_once' accepts that"
                ));
            }
            Incoming::Subscribed(Ok(_)) => self.is_granted = true,
            _ => {}
        }
        Ok(())
    }

    fn take(&mut self, message: &Publish, headers: &[(String, String)]) -> Result<(), String> {
        match message.qos {
            QoS::AtMostOnce => {}
            QoS::AtLeastOnce => {
                self.ids.push(message.pkid);
                let is_new = self.ledger.enter(message);
                self.most_in_flight =
                    self.most_in_flight.max(self.ledger.count() - self.acknowledged);
                if !is_new {
                    return Ok(());
                }
            }
            QoS::ExactlyOnce => {
                return Err("another program has left QoS 2 messages under this `client_id`".into());
            }
        }
        let topic = String::from_utf8_lossy(&message.topic);
        let is_stale = message.retain && !self.takes_retained;
        // The session can still hold messages for an earlier filter.
        if !is_stale && topic::is_match(&topic, &self.source.filter) {
            let headers: Vec<_> =
                headers.iter().map(|(name, value)| (&**name, value.as_bytes())).collect();
            self.messages.push(&Message {
                payload: &message.payload,
                topic: Some(&topic),
                offset: Some(message.pkid.into()),
                headers: &headers,
                ..Message::default()
            });
        }
        Ok(())
    }

    /// The broker has read all that came before the ping.
    fn take_pong(&mut self) {
        let now = Instant::now();
        self.pulse.answer(now);
        self.ledger.settle(self.acknowledged_before_ping);
        if self.pulse.is_slow(now) {
            self.backlog_since = Some(now);
        }
        // A broker that has a backlog keeps as many messages in flight as it may.
        let in_flight = self.ledger.count() - self.acknowledged_before_ping;
        let has_room = 2 * in_flight <= self.most_in_flight;
        let is_over = |since: &mut Instant| has_room || now - *since > LONGEST_BACKLOG;
        if self.is_granted && self.backlog_since.take_if(is_over).is_some() {
            self.ledger.end_repeats();
            if mem::take(&mut self.is_new) {
                self.ledger.set_filter(&self.source.filter, self.inlet.marks());
            }
        }
    }

    /// Gives false if the pipeline has stopped.
    fn hand_over(&mut self, stored: &UnboundedSender<Vec<u16>>) -> bool {
        let marks = self.ledger.take_changes();
        if self.messages.size() == 0 && self.ids.is_empty() && marks.is_empty() {
            return true;
        }
        let messages = mem::replace(&mut self.messages, self.inlet.messages());
        let (ids, stored) = (mem::take(&mut self.ids), stored.clone());
        let when_stored = Box::new(move || drop(stored.send(ids)));
        self.inlet.send(Arrival { messages, marks, when_stored })
    }

    fn acknowledge(&mut self, ids: Vec<u16>) -> Result<(), String> {
        self.acknowledged += ids.len() as u64;
        ids.into_iter().try_for_each(|id| self.connection.queue(Outgoing::Ack(id)))
    }
}
