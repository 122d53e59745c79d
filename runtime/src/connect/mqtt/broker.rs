//! Where the broker is, and logging in to it.

use std::num::NonZeroU16;
use std::sync::Arc;

use mqttbytes_core::QoS;
use rustls::ClientConfig;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use tokio::net::TcpStream;
use tokio::runtime::{Builder, Runtime};
use tokio_rustls::TlsConnector;

use super::connection::{Connection, Socket, in_time};
use super::packet::{Incoming, Login, Outgoing, Version};
use crate::connect::{Settings, tls};

const IN_FLIGHT: u16 = 1000;

pub struct Broker {
    pub login: Login,
    pub qos: QoS,
    address: Address,
    /// With none, 5 is tried first.
    version: Option<Version>,
    settings: Settings,
}

#[derive(Debug, PartialEq)]
struct Address {
    host: String,
    port: u16,
    is_tls: bool,
}

impl Broker {
    pub fn new(settings: &Settings, is_persistent: bool) -> Result<Self, String> {
        let address = Address::parse(settings.require("url")?).ok_or(
            "`url` must look like mqtt://host:1883 or mqtts://host:8883, with any credentials in \
             `username` and `password`",
        )?;
        if address.is_tls {
            tls_config(settings)?;
        } else if let Some((option, _)) = settings.all().find(|(name, _)| name.starts_with("tls."))
        {
            return Err(format!("`{option}` needs a `url` that starts with mqtts://"));
        }
        let version = match settings.get("version") {
            None => None,
            Some("3.1.1") => Some(Version::V3),
            Some("5") => Some(Version::V5),
            Some(other) => return Err(format!("`version` is 3.1.1 or 5, and not `{other}`")),
        };
        let qos = match settings.get("qos") {
            None | Some("at_least_once" | "exactly_once") => QoS::AtLeastOnce,
            Some("at_most_once") => QoS::AtMostOnce,
            Some(other) => return Err(format!("the option `qos` cannot be `{other}`")),
        };
        let text = |option| settings.get(option).map(str::to_owned);
        let own_id = || text("client_prefix").unwrap_or_default() + &settings.identity;
        let most_in_flight = settings.parse("inflight_messages")?;
        let login = Login {
            client_id: text("client_id").unwrap_or_else(own_id),
            username: text("username"),
            password: text("password"),
            is_persistent,
            most_in_flight: most_in_flight.map_or(IN_FLIGHT, NonZeroU16::get),
        };
        Ok(Self { login, qos, address, version, settings: settings.clone() })
    }

    pub async fn connect(&self) -> Result<Connection, String> {
        let both = [Version::V5, Version::V3].into_iter();
        for version in both.filter(|version| self.version.is_none_or(|only| only == *version)) {
            let mut connection = Connection::new(in_time(self.open()).await??, version);
            connection.queue(Outgoing::Connect(&self.login))?;
            if let Incoming::Welcome(welcome) = connection.answer().await? {
                connection.welcome = welcome;
                return Ok(connection);
            }
        }
        Err("the broker does not speak this `version` of MQTT".into())
    }

    async fn open(&self) -> Result<Box<dyn Socket>, String> {
        let Address { host, port, is_tls } = &self.address;
        let failed = |error| format!("cannot connect to the broker: {error}");
        let socket = TcpStream::connect((host.as_str(), *port)).await.map_err(failed)?;
        socket.set_nodelay(true).map_err(failed)?;
        if !is_tls {
            return Ok(Box::new(socket));
        }
        let name = ServerName::try_from(host.clone()).map_err(|error| format!("`url`: {error}"))?;
        // Certificates are read each time, so that renewed ones need no restart.
        let connector = TlsConnector::from(Arc::new(tls_config(&self.settings)?));
        Ok(Box::new(connector.connect(name, socket).await.map_err(failed)?))
    }
}

/// What runs a connection, on the connector's own thread.
pub fn runtime() -> Result<Runtime, String> {
    Builder::new_current_thread().enable_all().build().map_err(|error| error.to_string())
}

impl Address {
    fn parse(url: &str) -> Option<Self> {
        let (scheme, rest) = url.split_once("://")?;
        let (is_tls, usual_port) = match scheme.to_ascii_lowercase().as_str() {
            "mqtt" | "tcp" => (false, 1883),
            "mqtts" | "ssl" | "tls" => (true, 8883),
            _ => return None,
        };
        let rest = rest.trim_end_matches('/');
        let (host, port) = match rest.rsplit_once(':') {
            Some((host, port)) if !rest.ends_with(']') => (host, port.parse().ok()?),
            _ => (rest, usual_port),
        };
        let host = host.trim_matches(['[', ']']).to_owned();
        (!host.is_empty() && !host.contains(['@', '/', '?'])).then_some(Self { host, port, is_tls })
    }
}

fn tls_config(settings: &Settings) -> Result<ClientConfig, String> {
    let config = tls::client(tls::roots(settings, "tls.ca")?)?;
    let chain = tls::pem::<CertificateDer>(settings, "tls.client_cert")?;
    let key =
        tls::pem::<PrivateKeyDer>(settings, "tls.client_key")?.and_then(|mut keys| keys.pop());
    match (chain, key) {
        (Some(chain), Some(key)) => config
            .with_client_auth_cert(chain, key)
            .map_err(|error| format!("`tls.client_cert` and `tls.client_key`: {error}")),
        (None, None) => Ok(config.with_no_client_auth()),
        _ => Err("`tls.client_cert` and `tls.client_key` go together".into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses() {
        let address = |host: &str, port, is_tls| Some(Address { host: host.into(), port, is_tls });
        assert_eq!(Address::parse("tcp://broker"), address("broker", 1883, false));
        assert_eq!(Address::parse("MQTTS://broker/"), address("broker", 8883, true));
        assert_eq!(Address::parse("ssl://[::1]:1"), address("::1", 1, true));
        assert_eq!(Address::parse("mqtt://[::1]"), address("::1", 1883, false));
        for wrong in ["broker", "ws://broker", "mqtt://", "mqtt://a:b@broker:1", "mqtt://a:x"] {
            assert_eq!(Address::parse(wrong), None, "{wrong}");
        }
    }
}
