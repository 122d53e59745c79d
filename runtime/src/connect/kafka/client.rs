//! What the source and the sink share: librdkafka's settings, and its reasons for failing.

use std::sync::Mutex;
use std::sync::mpsc::Sender;
use std::time::Duration;

use jiff::SignedDuration;
use rdkafka::consumer::ConsumerContext;
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::producer::{DeliveryResult, ProducerContext};
use rdkafka::{ClientConfig, ClientContext};

use crate::connect::Settings;
use crate::lock::locked;

const TIMEOUT: Duration = Duration::from_secs(10);

/// How to reach a topic.
pub struct Cluster {
    pub config: ClientConfig,
    pub topic: String,
    /// How long a request may take.
    pub timeout: Duration,
}

impl Cluster {
    /// Each `properties.NAME` of `settings` is librdkafka's `NAME`, and outranks `defaults`.
    pub fn new(settings: &Settings, defaults: &[(&str, &str)]) -> Result<Self, String> {
        let mut config = ClientConfig::new();
        config.set("client.id", "rulec").set("enable.metrics.push", "false");
        config.set("bootstrap.servers", settings.require("properties.bootstrap.server")?);
        config.extend(defaults.iter().map(|&(name, value)| (name.into(), value.into())));
        let mut timeout = TIMEOUT;
        for (option, value) in settings.all() {
            let duration = || {
                let duration = value.parse::<SignedDuration>().and_then(Duration::try_from);
                duration.map_err(|_| format!("the option `{option}` needs a duration, such as 5s"))
            };
            match option.strip_prefix("properties.") {
                None | Some("bootstrap.server" | "enable.auto.commit") => {}
                Some("sync.call.timeout") => timeout = duration()?,
                Some("retry.interval") => {
                    config.set("retry.backoff.ms", duration()?.as_millis().to_string());
                }
                Some("retry.max") => _ = config.set("retries", value),
                Some(name) => _ = config.set(name, value),
            }
        }
        let protocol = config.get("security.protocol").unwrap_or_default().to_ascii_lowercase();
        for part in ["ssl", "sasl"].into_iter().filter(|part| !protocol.contains(part)) {
            let prefix = format!("properties.{part}.");
            if let Some((option, _)) = settings.all().find(|(name, _)| name.starts_with(&prefix)) {
                return Err(format!(
                    "`{option}` has no effect unless `properties.security.protocol` has {part} in it"
                ));
            }
        }
        config.create_native_config().map_err(|error| match error {
            // The rest of this error is the value, which may be a secret.
            KafkaError::ClientConfig(_, reason, ..) => reason,
            other => other.to_string(),
        })?;
        let topic = settings.require("topic")?.to_owned();
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
        if topic.is_empty() || !topic.bytes().all(is_allowed) {
            return Err(format!(
                "`{topic}` is not a topic: it can have letters, digits, . _ and -"
            ));
        }
        Ok(Self { config, topic, timeout })
    }
}

/// A letter's place, and whether it was delivered.
pub type Report = (usize, Result<(), KafkaError>);

/// Hears from librdkafka's threads.
#[derive(Default)]
pub struct Listener {
    /// A failed call says only that it timed out. The reason, such as a wrong password, comes here.
    reason: Mutex<Option<String>>,
    reports: Option<Sender<Report>>,
}

impl Listener {
    pub fn reporting_to(reports: Sender<Report>) -> Self {
        Self { reports: Some(reports), ..Self::default() }
    }

    pub fn explain(&self, error: &KafkaError) -> String {
        let what = error.rdkafka_error_code().map_or(error.to_string(), |code| code.to_string());
        match locked(&self.reason).take() {
            Some(reason) => format!("{what}: {reason}"),
            None => what,
        }
    }
}

impl ClientContext for Listener {
    fn error(&self, error: KafkaError, reason: &str) {
        use RDKafkaErrorCode::{AllBrokersDown, PartitionEOF};
        if !matches!(error.rdkafka_error_code(), Some(AllBrokersDown | PartitionEOF)) {
            // The timing that follows would make each attempt look like a new fault.
            let reason = reason.split_once(" (after ").map_or(reason, |(reason, _)| reason);
            *locked(&self.reason) = Some(reason.into());
        }
    }
}

impl ConsumerContext for Listener {}

impl ProducerContext for Listener {
    type DeliveryOpaque = usize;

    fn delivery(&self, result: &DeliveryResult<'_>, place: usize) {
        if let Some(reports) = &self.reports {
            let _ = reports
                .send((place, result.as_ref().map(drop).map_err(|(error, _)| error.clone())));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pipeline::Connector;

    fn cluster(more: &[(&'static str, &'static str)]) -> Result<Cluster, String> {
        let options = [more, &[("topic", "t"), ("properties.bootstrap.server", "127.0.0.1:1")]];
        let connector = Connector { kind: "kafka", options: options.concat().leak() };
        Cluster::new(&Settings::new("s", connector, &|_| None)?, &[("retries", "1")])
    }

    #[test]
    fn options_reach_librdkafka_under_its_names() {
        let options = [
            ("properties.retry.max", "7"),
            ("properties.retry.interval", "1s"),
            ("properties.sync.call.timeout", "1500ms"),
        ];
        let Cluster { config, timeout, .. } = cluster(&options).unwrap();
        assert_eq!(
            [config.get("retries"), config.get("retry.backoff.ms")],
            [Some("7"), Some("1000")]
        );
        assert_eq!(timeout, Duration::from_millis(1500));
    }

    #[test]
    fn security_that_would_not_apply_is_refused() {
        let error = cluster(&[("properties.ssl.ca.location", "ca.pem")]).err().unwrap();
        assert!(error.contains("has no effect unless"), "{error}");
    }
}
