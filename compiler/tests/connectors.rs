//! What declarations of sources and sinks put in the manifest, and which are refused.
#![allow(clippy::unwrap_used)]

use std::fmt::Write;

use rulec_compiler::{Options, compile, embed};

const MQTT: &str = "connector = 'mqtt', url = 'tcp://b', topic = 't'";
const KAFKA: &str = "connector = 'kafka', kafka.brokers = 'b', topic = 't'";
const POSTGRES: &str =
    "connector = 'postgres', host = 'h', user = 'u', database = 'd', table = 't'";
const HTTP: &str = "connector = 'http', url = 'https://h'";

fn expand(case: &str) -> String {
    let short = [("$MQTT", MQTT), ("$KAFKA", KAFKA), ("$POSTGRES", POSTGRES), ("$HTTP", HTTP)];
    short.iter().fold(case.to_owned(), |sql, (name, options)| sql.replace(name, options))
}

/// The features and connectors of a rule file, and its diagnostics.
fn outcome(sql: &str) -> String {
    let (mut text, compiled) = (String::new(), compile("rules.sql", sql, &Options::default()));
    let diagnostics = compiled.as_ref().map_or_else(|errors| &errors[..], |done| done.warnings());
    for diagnostic in diagnostics {
        let severity = if diagnostic.is_warning { "warning" } else { "error" };
        let place = &sql[diagnostic.span.start..diagnostic.span.end];
        writeln!(text, "  {severity} at {place}: {}", diagnostic.message).unwrap();
        diagnostic.help.iter().for_each(|help| writeln!(text, "  help: {help}").unwrap());
    }
    let Ok(program) = compiled else { return text };
    writeln!(text, "  features: {}", program.runtime_features().join(" ")).unwrap();
    let code = program.main_rs().split_whitespace().collect::<Vec<_>>().join(" ");
    for part in code.split("pipeline::Connector {").skip(1) {
        let ends = ["pipeline::Input {", "pipeline::Output {", "outputs:", "tables:", "impl "];
        let part = &part[..ends.iter().filter_map(|end| part.find(end)).min().unwrap()];
        let part = part.replace("pipeline::Metadata::", "").replace(['&', '[', ']'], "");
        let words = part.split(' ').filter(|word| !matches!(*word, "" | "," | "})," | "}," | "};"));
        writeln!(text, "  {}", words.collect::<Vec<_>>().join(" ")).unwrap();
    }
    text
}

/// The outcome of each line of `cases`, after `before`.
fn outcomes(before: &str, cases: &str) -> String {
    let each = |case: &str| format!("{case}\n{}\n", outcome(&expand(&format!("{before} {case}"))));
    cases.trim().lines().map(str::trim).map(each).collect()
}

#[test]
fn sources() {
    let outcomes = outcomes(
        "",
        r#"
        CREATE SOURCE s (t REAL, Site INT) INCLUDE topic 2 AS site INCLUDE partition WITH ($MQTT, QOS = 'At_Most_Once', version = 5)
        CREATE SOURCE s (a INT, value INT) INCLUDE header 'x-y' WITH ($MQTT, password = '${P}')
        CREATE SOURCE s (a INT, b INT) WITH ($MQTT, password = 'open $${sesame}')
        CREATE SOURCE s INCLUDE key INCLUDE timestamp AS at INCLUDE offset WITH ($KAFKA, properties.security.protocol = 'SASL_SSL')
        CREATE SOURCE s (line VARCHAR) WITH ($KAFKA, properties.security.protocol = 'PLAINTEXT') FORMAT PLAIN ENCODE BYTES
        CREATE TABLE t (top INT, PRIMARY KEY (k)) INCLUDE key AS k WITH ($KAFKA) FORMAT UPSERT ENCODE JSON
        CREATE TABLE t (PRIMARY KEY (k)) INCLUDE topic AS k WITH ($MQTT)
        CREATE TABLE t (body JSONB) WITH (connector = 'webhook')
        CREATE STREAM s () WITH (TYPE = "mqtt", DATASOURCE = "a/+", FORMAT = "JSON", CONF_KEY = "c"); SELECT meta(topic) FROM s
        CREATE STREAM s () WITH (TYPE = "httppush", DATASOURCE = "/api/data")
        CREATE STREAM s () WITH (TYPE = "file", DATASOURCE = "a.json")
        CREATE STREAM s () WITH (DATASOURCE = "a", TIMESTMP = "at", TIMESTAMP_FORMAT = "yyyy-MM-dd HH:mm")
        CREATE STREAM s () WITH (TIMESTAMP = "at", TIMESTAMP_FORMAT = "yyyyMMddHHmmss")
        CREATE SOURCE s (a INT); SELECT component FROM rulec_health WHERE NOT ok
        CREATE SOURCE rulec_health (a INT); SELECT a FROM rulec_health
        "#,
    );
    insta::assert_snapshot!(outcomes);
}

#[test]
fn wrong_sources() {
    let outcomes = outcomes(
        "CREATE",
        r#"
        SOURCE s WITH (connector = 'pulsar')
        SOURCE s WITH (connector = 'kafak')
        SOURCE s WITH ($MQTT, pasword = 'x')
        SOURCE s WITH ($KAFKA, kafka.topic = 'u')
        SOURCE s WITH (connector = 'mqtt', topic = 't')
        SOURCE s WITH (connector = 'mqtt', topic = 't', url = 'ws://b')
        SOURCE s WITH ($MQTT, qos = 1)
        SOURCE s WITH ($MQTT, inflight_messages = 70000)
        SOURCE s WITH ($MQTT, password = '${P')
        SOURCE s WITH ($MQTT, password = '${P:-x}')
        SOURCE s WITH ($KAFKA) FORMAT PLAIN ENCODE AVRO
        SOURCE s WITH ($KAFKA) FORMAT DEBEZIUM ENCODE JSON
        SOURCE s WITH ($KAFKA) FORMAT UPSERT ENCODE JSON
        TABLE t (k INT PRIMARY KEY) WITH ($KAFKA) FORMAT UPSERT ENCODE JSON
        SOURCE s (a INT, b INT) WITH ($KAFKA) FORMAT PLAIN ENCODE TEXT
        SOURCE s INCLUDE key WITH ($MQTT)
        SOURCE s INCLUDE topic 0 WITH ($MQTT)
        SOURCE s INCLUDE topic AS a INCLUDE offset AS A WITH ($MQTT)
        SOURCE s INCLUDE topic
        STREAM s () WITH (TYPE = "edgex")
        STREAM s () WITH (TYPE = "mqtt", DATASOURCE = "a", FORMAT = "protobuf")
        STREAM s (); SELECT meta(topic) FROM s
        "#,
    );
    insta::assert_snapshot!(outcomes);
}

#[test]
fn sinks() {
    let outcomes = outcomes(
        "CREATE SOURCE s (Device VARCHAR, n INT, url VARCHAR); CREATE TABLE t (k INT PRIMARY KEY, V INT);",
        "
        CREATE SINK o FROM s WITH (connector = 'mqtt', url = '${U}', topic.field = 'device')
        CREATE SINK o FROM t WITH ($KAFKA, primary_key = 'v, K') FORMAT UPSERT ENCODE JSON
        CREATE SINK o FROM t WITH ($POSTGRES) FORMAT PLAIN ENCODE JSON (force_append_only = 'true')
        SELECT k INTO O FROM t; CREATE SINK o WITH (connector = 'file', path = 'p'); SELECT n INTO o FROM s
        CREATE SINK o FROM s WITH (connector = 'http', url = 'https://h/${N}/{N}', header.X-Token = 'abc')
        CREATE SINK o AS SELECT url, device FROM s WITH (connector = 'http')
        CREATE SINK o AS SELECT n, json_object('a', n) AS payload FROM s WITH ($HTTP)
        CREATE SINK o FROM t WITH ($HTTP)
        CREATE SINK o FROM t WITH ($POSTGRES)
        CREATE SINK o FROM t WITH ($POSTGRES, type = 'upsert')
        CREATE SINK o FROM s WITH ($POSTGRES, type = 'upsert', primary_key = 'devise')
        CREATE SINK o FROM t WITH ($KAFKA, type = 'upsert') FORMAT PLAIN ENCODE JSON
        CREATE SINK o FROM s WITH ($MQTT, type = 'upsert')
        CREATE SINK o FROM s WITH ($MQTT, topic.field = 'n')
        CREATE SINK o FROM s WITH ($HTTP, header.X = '{m}')
        CREATE SINK o AS SELECT n FROM s WITH (connector = 'http')
        CREATE SINK o FROM s WITH (connector = 'jdbc')
        CREATE SINK o FROM s
        CREATE SINK s FROM t WITH (connector = 'file', path = 'p')
        CREATE SINK o FROM s WITH ($HTTP); CREATE SINK O FROM s WITH ($HTTP)
        CREATE SINK pager WITH ($HTTP); SELECT n INTO pagre FROM s
        CREATE SINK o WITH ($HTTP); SELECT device INTO o FROM s; SELECT n, url INTO o FROM s
        "
    );
    insta::assert_snapshot!(outcomes);
}

#[test]
fn explain_names_connectors_and_no_option() {
    let sql = "CREATE SOURCE s (a INT) WITH ($MQTT, password = 'hunter2'); CREATE SINK o FROM s WITH ($HTTP)";
    assert_eq!(
        compile("rules.sql", &expand(sql), &Options::default()).unwrap().explain(),
        "http sink o: append-only\n  columns: a integer\n  read s from mqtt: a\n\npartitions: any way\n"
    );
}

#[test]
fn the_macro_has_no_connectors() {
    for sql in ["CREATE SOURCE s WITH ($MQTT)", "CREATE SINK o FROM s WITH ($HTTP)"] {
        let errors = embed("rules.sql", &expand(sql), "runtime").unwrap_err();
        assert_eq!(errors[0].message, "`rule!` has no connectors or sinks");
    }
}
