-- Each kind of state that a crash could lose.
CREATE SOURCE readings (device VARCHAR, n BIGINT, value BIGINT, ts TIMESTAMPTZ)
  WITH (connector = 'kafka', properties.bootstrap.server = '${BROKERS}', topic = 'in')
  FORMAT PLAIN ENCODE JSON;

CREATE ALERT high AS
  SELECT device, n FROM readings TIMESTAMP BY ts PARTITION BY device
  RAISE WHEN value > 70 FOR INTERVAL '90 minutes' CLEAR WHEN value < 30;

CREATE SINK alerts AS SELECT device, n, state, at FROM high
  WITH (connector = 'kafka', properties.bootstrap.server = '${OUT}', topic = 'alerts')
  FORMAT PLAIN ENCODE JSON;

CREATE SINK steps AS
  SELECT device, n, value - lag(value) OVER (PARTITION BY device) AS step FROM readings
  WITH (connector = 'kafka', properties.bootstrap.server = '${OUT}', topic = 'steps',
        primary_key = 'device')
  FORMAT PLAIN ENCODE JSON;

CREATE SINK days AS
  SELECT device, window_start, count(*) AS readings, sum(value) AS total
  FROM TUMBLE(readings, ts, INTERVAL '1 day') GROUP BY device, window_start
  EMIT ON WINDOW CLOSE
  WITH (connector = 'kafka', properties.bootstrap.server = '${OUT}', topic = 'days')
  FORMAT PLAIN ENCODE JSON;
