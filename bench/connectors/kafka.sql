CREATE SOURCE readings (device BIGINT, temperature DOUBLE PRECISION)
  WITH (connector = 'kafka', properties.bootstrap.server = '${BROKER}', topic = 'readings')
  FORMAT PLAIN ENCODE JSON;

CREATE ALERT hot AS
  SELECT device FROM readings PARTITION BY device RAISE WHEN temperature > 100;

SELECT device, temperature - lag(temperature) OVER (PARTITION BY device) AS rise
FROM readings WHERE temperature > 200;
