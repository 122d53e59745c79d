CREATE SOURCE readings (device BIGINT, temperature DOUBLE PRECISION, sent BIGINT)
  WITH (connector = 'mqtt', url = '${BROKER}', topic = 'readings', version = '3.1.1')
  FORMAT PLAIN ENCODE JSON;

CREATE ALERT hot AS
  SELECT device, sent FROM readings PARTITION BY device RAISE WHEN temperature > 100;

CREATE SINK alerts FROM hot
  WITH (connector = 'mqtt', url = '${BROKER}', topic = 'alerts') FORMAT PLAIN ENCODE JSON;
