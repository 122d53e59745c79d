-- A window, an alert and a lookup, each of which a group can run for each device.
CREATE SOURCE readings (device VARCHAR, n BIGINT, value BIGINT, ts TIMESTAMPTZ)
  WITH (connector = 'kafka', properties.bootstrap.server = '${BROKERS}', topic = 'in',
        properties.session.timeout.ms = '3000')
  FORMAT PLAIN ENCODE JSON;

CREATE TABLE limits (device VARCHAR PRIMARY KEY, high BIGINT)
  WITH (connector = 'kafka', properties.bootstrap.server = '${BROKERS}', topic = 'limits')
  FORMAT PLAIN ENCODE JSON;

CREATE ALERT high AS
  SELECT device, n FROM readings TIMESTAMP BY ts PARTITION BY device
  RAISE WHEN value > 50 FOR INTERVAL '90 minutes' CLEAR WHEN value < 30;

CREATE SINK alerts AS SELECT device, n, state, at, since FROM high
  WITH (connector = 'kafka', properties.bootstrap.server = '${OUT}', topic = 'alerts',
        primary_key = 'device')
  FORMAT PLAIN ENCODE JSON;

CREATE SINK days AS
  SELECT device, window_start AS day, max(n) AS n, count(*) AS readings, sum(value) AS total
  FROM TUMBLE(readings, ts, INTERVAL '1 day') GROUP BY device, window_start
  EMIT ON WINDOW CLOSE
  WITH (connector = 'kafka', properties.bootstrap.server = '${OUT}', topic = 'days',
        primary_key = 'device')
  FORMAT PLAIN ENCODE JSON;

CREATE SINK breaches AS
  SELECT device, n, value - high AS excess FROM readings JOIN limits USING (device) WHERE value > high
  WITH (connector = 'kafka', properties.bootstrap.server = '${OUT}', topic = 'breaches',
        primary_key = 'device')
  FORMAT PLAIN ENCODE JSON;
