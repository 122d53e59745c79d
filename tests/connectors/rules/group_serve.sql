-- Rows of a partition's own, and rows that every partition has.
CREATE SOURCE readings (device VARCHAR, value BIGINT)
  WITH (connector = 'kafka', properties.bootstrap.server = '${BROKERS}', topic = 'in',
        properties.sync.call.timeout = '3s')
  FORMAT PLAIN ENCODE JSON;

CREATE TABLE limits (name VARCHAR PRIMARY KEY, high BIGINT)
  WITH (connector = 'kafka', properties.bootstrap.server = '${BROKERS}', topic = 'limits')
  FORMAT PLAIN ENCODE JSON;

CREATE ALERT high AS SELECT device, value FROM readings PARTITION BY device RAISE WHEN value > 70;

CREATE MATERIALIZED VIEW peaks AS SELECT device, max(value) AS peak FROM readings GROUP BY device;

CREATE MATERIALIZED VIEW highest AS SELECT max(high) AS high FROM limits;
