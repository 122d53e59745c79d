//! The packets that rulec uses, in one form for both versions of the protocol.

use bytes::{Buf, Bytes, BytesMut};
use mqtt_v4 as v4;
use mqtt_v5 as v5;
use mqttbytes_core::QoS;
use mqttbytes_core::primitives::ParsedFixedHeader;

/// The longest that the protocol allows short of never, which some brokers refuse: 136 years.
const SESSION_EXPIRY_SECONDS: u32 = u32::MAX - 1;
const KEEP_ALIVE_SECONDS: u16 = 30;
const SUBSCRIBE_ID: u16 = 1;
const UNSUBSCRIBE_ID: u16 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Version {
    V3,
    V5,
}

/// Who connects, and how.
pub struct Login {
    pub client_id: String,
    pub username: Option<String>,
    pub password: Option<String>,
    /// Whether the broker keeps messages while we are away.
    pub is_persistent: bool,
    pub most_in_flight: u16,
}

pub enum Outgoing<'a> {
    Connect(&'a Login),
    Subscribe(&'a str, QoS),
    Unsubscribe(&'a str),
    Publish(Publish),
    Ack(u16),
    Ping,
}

pub enum Incoming {
    Welcome(Welcome),
    /// The broker speaks only 3.1.1.
    WrongVersion,
    /// The QoS granted, or why the subscription was refused.
    Subscribed(Result<QoS, String>),
    Unsubscribed,
    /// A message and its user properties.
    Publish(Publish, Vec<(String, String)>),
    /// A packet id, and a reason code that is 128 or more for a failure.
    Ack(u16, u8),
    Pong,
}

/// What the broker says as it accepts a connection.
#[derive(Clone, Copy, Default)]
pub struct Welcome {
    pub has_session: bool,
    pub most_in_flight: Option<u16>,
    pub largest_packet: Option<u32>,
}

/// Version 5 adds only properties to this.
pub type Publish = v4::Publish;

impl Version {
    pub fn write(self, packet: Outgoing<'_>, buffer: &mut BytesMut) -> Result<usize, String> {
        match self {
            Self::V3 => to_v3(packet).write(buffer, usize::MAX).map_err(|error| error.to_string()),
            Self::V5 => to_v5(packet).write(buffer, None).map_err(|error| error.to_string()),
        }
    }

    /// Reads a frame, which may be cut short if it is a message.
    pub fn read(self, header: ParsedFixedHeader, mut frame: BytesMut) -> Result<Incoming, String> {
        let ParsedFixedHeader { byte1, remaining_len_len, remaining_len } = header;
        let v3_header = v4::FixedHeader::new(byte1, remaining_len_len, remaining_len);
        let body = &frame[1 + remaining_len_len..];
        match (v3_header.packet_type(), body) {
            (Ok(v4::PacketType::Publish), _) => self.read_publish(header, frame.freeze()),
            // Brokers give reasons that the standard does not list, and the library refuses.
            (Ok(v4::PacketType::PubAck), mut body @ [_, _, ..]) => {
                Ok(Incoming::Ack(body.get_u16(), body.first().copied().unwrap_or(0)))
            }
            (Ok(v4::PacketType::ConnAck), [0, 1]) => Ok(Incoming::WrongVersion),
            _ if self == Self::V3 => {
                from_v3(v4::Packet::read(&mut frame, usize::MAX).map_err(malformed)?)
            }
            _ => from_v5(v5::Packet::read(&mut frame, None).map_err(malformed)?),
        }
    }

    fn read_publish(self, header: ParsedFixedHeader, frame: Bytes) -> Result<Incoming, String> {
        let ParsedFixedHeader { byte1, remaining_len_len, remaining_len } = header;
        let v5_header = v5::FixedHeader::new(byte1, remaining_len_len, remaining_len);
        if self == Self::V5
            && let Ok(v5::Publish { dup, qos, retain, topic, pkid, payload, properties }) =
                v5::Publish::read(v5_header, frame.clone())
        {
            let headers = properties.map_or_default(|all| all.user_properties);
            return Ok(Incoming::Publish(
                Publish { dup, qos, retain, topic, pkid, payload },
                headers,
            ));
        }
        // Unreadable properties stay in the payload, which is then a reject and not sent for ever.
        Publish::read(v4::FixedHeader::new(byte1, remaining_len_len, remaining_len), frame)
            .map(|message| Incoming::Publish(message, Vec::new()))
            .map_err(malformed)
    }
}

fn to_v3(packet: Outgoing<'_>) -> v4::Packet {
    match packet {
        Outgoing::Connect(login) => {
            let mut connect = v4::Connect::new(&login.client_id);
            connect.keep_alive = KEEP_ALIVE_SECONDS;
            connect.clean_session = !login.is_persistent;
            match (login.username.clone(), login.password.clone()) {
                (name, Some(password)) => {
                    connect.set_credentials(name.unwrap_or_default(), password)
                }
                (Some(name), None) => connect.set_username(name),
                (None, None) => &mut connect,
            };
            v4::Packet::Connect(connect)
        }
        Outgoing::Subscribe(filter, qos) => {
            let subscribe = v4::Subscribe::new(filter, qos);
            v4::Packet::Subscribe(v4::Subscribe { pkid: SUBSCRIBE_ID, ..subscribe })
        }
        Outgoing::Unsubscribe(filter) => {
            let unsubscribe = v4::Unsubscribe::new(filter);
            v4::Packet::Unsubscribe(v4::Unsubscribe { pkid: UNSUBSCRIBE_ID, ..unsubscribe })
        }
        Outgoing::Publish(publish) => v4::Packet::Publish(publish),
        Outgoing::Ack(id) => v4::Packet::PubAck(v4::PubAck::new(id)),
        Outgoing::Ping => v4::Packet::PingReq,
    }
}

fn to_v5(packet: Outgoing<'_>) -> v5::Packet {
    match packet {
        Outgoing::Connect(login) => {
            let connect = v5::Connect {
                keep_alive: KEEP_ALIVE_SECONDS,
                client_id: login.client_id.clone(),
                clean_start: !login.is_persistent,
                // No largest packet is named: the broker would drop larger ones without a word.
                properties: Some(v5::ConnectProperties {
                    session_expiry_interval: login.is_persistent.then_some(SESSION_EXPIRY_SECONDS),
                    receive_maximum: Some(login.most_in_flight),
                    ..v5::ConnectProperties::new()
                }),
            };
            let auth = match (login.username.clone(), login.password.clone().map(Bytes::from)) {
                (Some(username), Some(password)) => {
                    v5::ConnectAuth::UsernamePassword { username, password }
                }
                (Some(username), None) => v5::ConnectAuth::Username { username },
                (None, Some(password)) => v5::ConnectAuth::Password { password },
                (None, None) => v5::ConnectAuth::None,
            };
            v5::Packet::Connect(connect, None, auth)
        }
        Outgoing::Subscribe(filter, qos) => {
            let subscribe = v5::Subscribe::new(v5::SubscribeFilter::new(filter, qos), None);
            v5::Packet::Subscribe(v5::Subscribe { pkid: SUBSCRIBE_ID, ..subscribe })
        }
        Outgoing::Unsubscribe(filter) => {
            let unsubscribe = v5::Unsubscribe::new(filter, None);
            v5::Packet::Unsubscribe(v5::Unsubscribe { pkid: UNSUBSCRIBE_ID, ..unsubscribe })
        }
        Outgoing::Publish(Publish { dup, qos, retain, topic, pkid, payload }) => {
            let properties = None;
            v5::Packet::Publish(v5::Publish { dup, qos, retain, topic, pkid, payload, properties })
        }
        Outgoing::Ack(id) => v5::Packet::PubAck(v5::PubAck::new(id, None)),
        Outgoing::Ping => v5::Packet::PingReq,
    }
}

fn from_v3(packet: v4::Packet) -> Result<Incoming, String> {
    Ok(match packet {
        v4::Packet::ConnAck(ack) if ack.code == v4::ConnectReturnCode::Success => {
            Incoming::Welcome(Welcome { has_session: ack.session_present, ..Welcome::default() })
        }
        v4::Packet::ConnAck(ack) => return Err(turned_away(ack.code)),
        v4::Packet::SubAck(ack) => Incoming::Subscribed(match ack.return_codes[..] {
            [v4::SubscribeReasonCode::Success(qos)] => Ok(qos),
            _ => Err("no reason given".into()),
        }),
        v4::Packet::UnsubAck(_) => Incoming::Unsubscribed,
        v4::Packet::PingResp => Incoming::Pong,
        other => return Err(unexpected(other.packet_type())),
    })
}

fn from_v5(packet: v5::Packet) -> Result<Incoming, String> {
    Ok(match packet {
        v5::Packet::ConnAck(ack) if ack.code == v5::ConnectReturnCode::Success => {
            Incoming::Welcome(Welcome {
                has_session: ack.session_present,
                most_in_flight: ack.properties.as_ref().and_then(|limits| limits.receive_max),
                largest_packet: ack.properties.and_then(|limits| limits.max_packet_size),
            })
        }
        v5::Packet::ConnAck(ack) => return Err(turned_away(ack.code)),
        v5::Packet::SubAck(ack) => Incoming::Subscribed(match &ack.return_codes[..] {
            [v5::SubscribeReasonCode::Success(qos)] => Ok(*qos),
            codes => Err(codes.iter().map(|code| format!("{code:?}")).collect()),
        }),
        v5::Packet::UnsubAck(_) => Incoming::Unsubscribed,
        v5::Packet::PingResp => Incoming::Pong,
        v5::Packet::Disconnect(notice) => {
            return Err(format!("the broker closed the connection: {:?}", notice.reason_code));
        }
        other => return Err(unexpected(other.packet_type())),
    })
}

fn turned_away(code: impl std::fmt::Debug) -> String {
    format!("the broker refused the connection: {code:?}")
}

fn unexpected(kind: impl std::fmt::Debug) -> String {
    format!("the broker sent an unexpected {kind:?} packet")
}

pub fn malformed(error: impl std::fmt::Display) -> String {
    format!("the answer is not MQTT: {error}")
}
