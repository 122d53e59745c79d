-- `rulec infer FILE` writes this declaration for your own events.
-- `--input FILE` and `rulec test` read files in place of the broker.
CREATE SOURCE readings (device VARCHAR, temperature DOUBLE PRECISION, ts TIMESTAMPTZ)
WITH (connector = 'mqtt', url = 'tcp://localhost:1883', topic = 'sensors/#')
FORMAT PLAIN ENCODE JSON;
SET event_time = 'ts';

-- A short spike raises nothing, and a value that hovers around 100 does not flap.
CREATE ALERT overheating AS
  SELECT device, temperature FROM readings
  PARTITION BY device
  RAISE WHEN temperature > 100 FOR INTERVAL '1 minute'
  CLEAR WHEN temperature < 95;

-- A device that stops reporting must not look like a healthy one.
CREATE ALERT offline AS
  SELECT device FROM readings
  PARTITION BY device
  RAISE WHEN SILENT FOR INTERVAL '1 hour';
