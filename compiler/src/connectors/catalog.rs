//! Each connector's options. The main names are RisingWave's.

/// One direction of one connector.
pub struct Spec {
    pub kind: &'static str,
    pub options: &'static [&'static [OptionSpec]],
    /// Whether `FORMAT UPSERT` is allowed.
    pub can_upsert: bool,
    /// What a source's `INCLUDE` can name.
    pub items: &'static [&'static str],
}

#[derive(Clone, Copy)]
pub struct OptionSpec {
    /// One that ends in a dot stands for every name that starts so.
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub is_required: bool,
    pub value: Value,
}

/// What an option's value may be.
#[derive(Clone, Copy)]
pub enum Value {
    Text,
    /// Text that belongs in the environment.
    Secret,
    /// A whole number within these bounds.
    Number(u64, u64),
    OneOf(&'static [&'static str]),
    /// The same, but it shapes the program, so it cannot come from the environment.
    Fixed(&'static [&'static str]),
    /// A URL with one of these schemes.
    Url(&'static [&'static str]),
}

use Value::*;

const fn optional(name: &'static str, value: Value) -> OptionSpec {
    OptionSpec { name, aliases: &[], is_required: false, value }
}

const fn required(name: &'static str, value: Value) -> OptionSpec {
    OptionSpec { is_required: true, ..optional(name, value) }
}

impl OptionSpec {
    const fn or(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }
}

const BOOLEAN: Value = OneOf(&["true", "false"]);
const COUNT: Value = Number(1, u32::MAX as u64);
const AMOUNT: Value = Number(0, i64::MAX as u64);

const MQTT: &[OptionSpec] = &[
    required("url", Url(&["tcp", "mqtt", "ssl", "mqtts"])),
    optional("version", OneOf(&["3.1.1", "5"])),
    optional("qos", OneOf(&["at_most_once", "at_least_once", "exactly_once"])),
    optional("username", Text),
    optional("password", Secret),
    optional("client_id", Text),
    optional("client_prefix", Text),
    optional("clean_start", BOOLEAN),
    optional("inflight_messages", Number(1, u16::MAX as u64)),
    optional("max_packet_size", COUNT),
    optional("tls.ca", Text),
    optional("tls.client_cert", Text),
    optional("tls.client_key", Text),
];

const KAFKA: &[OptionSpec] = &[
    required("topic", Text).or(&["kafka.topic"]),
    required("properties.bootstrap.server", Text)
        .or(&["kafka.brokers", "properties.bootstrap.servers"]),
    optional("properties.client.id", Text),
    optional("properties.sync.call.timeout", Text),
    optional("properties.message.max.bytes", COUNT),
    optional(
        "properties.security.protocol",
        OneOf(&["plaintext", "ssl", "sasl_plaintext", "sasl_ssl"]),
    ),
    optional("properties.sasl.mechanism", OneOf(&["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"])),
    optional("properties.sasl.username", Text),
    optional("properties.sasl.password", Secret),
    optional("properties.ssl.ca.location", Text),
    optional("properties.ssl.ca.pem", Text),
    optional("properties.ssl.certificate.location", Text),
    optional("properties.ssl.certificate.pem", Text),
    optional("properties.ssl.key.location", Text),
    optional("properties.ssl.key.pem", Secret),
    optional("properties.ssl.key.password", Secret),
];

const KAFKA_SOURCE: &[OptionSpec] = &[
    optional("scan.startup.mode", OneOf(&["earliest", "latest"])),
    optional("scan.startup.timestamp.millis", AMOUNT),
    optional("group.id.prefix", Text),
    optional("properties.session.timeout.ms", COUNT),
    optional("properties.enable.auto.commit", BOOLEAN),
    optional("properties.fetch.wait.max.ms", AMOUNT),
    optional("properties.fetch.min.bytes", COUNT),
    optional("properties.fetch.max.bytes", COUNT),
];

const KAFKA_SINK: &[OptionSpec] = &[
    PRIMARY_KEY,
    optional("properties.retry.max", AMOUNT),
    optional("properties.retry.interval", Text),
    optional("properties.compression.codec", OneOf(&["none", "gzip", "snappy", "lz4", "zstd"])),
    optional("properties.request.required.acks", OneOf(&["all", "-1", "0", "1"])),
    optional("properties.enable.idempotence", BOOLEAN),
    optional("properties.message.timeout.ms", AMOUNT),
    optional("properties.allow.auto.create.topics", BOOLEAN),
    optional("properties.queue.buffering.max.ms", AMOUNT),
    optional("properties.batch.size", COUNT),
];

const WEBHOOK: &[OptionSpec] = &[
    optional("listen", Text),
    optional("path", Text),
    optional("secret", Secret),
    optional("allow_anonymous", BOOLEAN),
    optional("is_batched", BOOLEAN),
    optional("webhook.wait_for_persistence", BOOLEAN),
];

const HTTP: &[OptionSpec] = &[
    optional("url", Url(&["http", "https"])),
    optional("method", OneOf(&["POST", "PUT", "PATCH"])),
    optional("content_type", Text),
    optional("header.", Text),
    optional("member.", Text),
    optional("timeout_seconds", Number(1, 3600)),
    optional("tls.ca", Text),
];

const POSTGRES: &[OptionSpec] = &[
    required("host", Text),
    optional("port", Number(1, u16::MAX as u64)),
    required("user", Text).or(&["username"]),
    optional("password", Secret),
    required("database", Text),
    optional("schema", Text).or(&["schema.name"]),
    required("table", Text).or(&["table.name"]),
    PRIMARY_KEY,
    optional("ssl_mode", OneOf(&["disable", "prefer", "require", "verify-ca", "verify-full"])),
    optional("ssl.root.cert", Text),
    optional("max_batch_rows", COUNT),
];

const PRIMARY_KEY: OptionSpec = optional("primary_key", Text);

const EVERY_SINK: &[OptionSpec] = &[
    optional("type", Fixed(&["append-only", "upsert"])),
    optional("force_append_only", Fixed(&["true", "false"])).or(&["ignore_delete"]),
    optional("snapshot", Fixed(&["true"])),
];

pub const SOURCES: &[Spec] = &[
    Spec {
        kind: "mqtt",
        options: &[MQTT, &[required("topic", Text)]],
        can_upsert: true,
        items: &["topic", "partition", "offset", "header", "payload"],
    },
    Spec {
        kind: "kafka",
        options: &[KAFKA, KAFKA_SOURCE],
        can_upsert: true,
        items: &["topic", "key", "partition", "offset", "timestamp", "header", "payload"],
    },
    Spec {
        kind: "webhook",
        options: &[WEBHOOK],
        can_upsert: false,
        items: &["timestamp", "header", "payload"],
    },
];

const fn sink(
    kind: &'static str,
    can_upsert: bool,
    options: &'static [&'static [OptionSpec]],
) -> Spec {
    Spec { kind, options, can_upsert, items: &[] }
}

const MQTT_SINK: &[OptionSpec] =
    &[optional("topic", Text), optional("topic.field", Text), optional("retain", BOOLEAN)];

pub const SINKS: &[Spec] = &[
    sink("mqtt", false, &[MQTT, MQTT_SINK, EVERY_SINK]),
    sink("kafka", true, &[KAFKA, KAFKA_SINK, EVERY_SINK]),
    sink("postgres", true, &[POSTGRES, EVERY_SINK]),
    sink("http", false, &[HTTP, EVERY_SINK]),
    sink("file", true, &[&[required("path", Text), PRIMARY_KEY], EVERY_SINK]),
];
