-- Step 2 of 3: the rules for each device. Start this on as many nodes as the fleet needs.
--   ./rules --group fleet --state /mnt/shared/rules

CREATE SOURCE readings (device VARCHAR, temperature DOUBLE PRECISION, ts TIMESTAMPTZ)
  WITH (connector = 'kafka', properties.bootstrap.server = '${BROKERS}', topic = 'readings')
  FORMAT PLAIN ENCODE JSON;
SET event_time = 'ts';

-- Every partition has the whole table.
CREATE TABLE limits (device VARCHAR PRIMARY KEY, high DOUBLE PRECISION);
INSERT INTO limits VALUES ('kiln', 900);

CREATE ALERT overheating AS
  SELECT device, temperature FROM readings LEFT JOIN limits USING (device)
  PARTITION BY device
  RAISE WHEN temperature > coalesce(high, 100) FOR INTERVAL '30 seconds';

CREATE SINK alerts AS SELECT device, temperature, state, at FROM overheating
  WITH (connector = 'kafka', properties.bootstrap.server = '${BROKERS}', topic = 'alerts',
        primary_key = 'device')
  FORMAT PLAIN ENCODE JSON;

-- No partition sees the whole fleet, so each device's minutes go to `total.sql`.
CREATE SINK minutes AS
  SELECT device, window_start AS minute, max(temperature) AS peak
  FROM TUMBLE(readings, ts, INTERVAL '1 minute') GROUP BY device, window_start
  EMIT ON WINDOW CLOSE
  WITH (connector = 'kafka', properties.bootstrap.server = '${BROKERS}', topic = 'minutes',
        primary_key = 'device')
  FORMAT PLAIN ENCODE JSON;
