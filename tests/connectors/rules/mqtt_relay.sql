-- Passes readings on, with the limit that a retained message has set.
CREATE SOURCE readings (n BIGINT, value DOUBLE PRECISION, route VARCHAR)
  INCLUDE topic 2 AS device
  INCLUDE header 'unit' AS unit
  WITH (connector = 'mqtt', url = '${BROKER}', topic = '${TOPIC}', version = '${VERSION}')
  FORMAT PLAIN ENCODE JSON;

CREATE TABLE limits (value DOUBLE PRECISION, PRIMARY KEY (device))
  INCLUDE topic 2 AS device
  WITH (connector = 'mqtt', url = '${BROKER}', topic = 'limits/+', version = '${VERSION}')
  FORMAT PLAIN ENCODE JSON;

CREATE SINK relayed AS
  SELECT r.n, r.device, r.value, r.unit, l.value AS most, r.route
  FROM readings r LEFT JOIN limits l ON l.device = r.device
  WITH (connector = 'mqtt', url = '${OUT}', version = '${VERSION}',
        topic.field = 'route', topic = 'out/rest')
  FORMAT PLAIN ENCODE JSON;
