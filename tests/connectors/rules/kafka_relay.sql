CREATE SOURCE readings (n BIGINT, copies INT)
  INCLUDE key AS device
  INCLUDE partition AS part
  INCLUDE offset AS place
  INCLUDE timestamp AS sent
  INCLUDE header 'unit' AS unit
  WITH (connector = 'kafka', properties.bootstrap.server = '${BROKERS}', topic = '${TOPIC}',
        scan.startup.mode = '${START}')
  FORMAT PLAIN ENCODE JSON;

CREATE SINK relayed AS
  SELECT n, device, part, place, sent, unit, repeat('x', copies) AS padding FROM readings
  WITH (connector = 'kafka', properties.bootstrap.server = '${BROKERS}', topic = 'out')
  FORMAT PLAIN ENCODE JSON;

CREATE SINK odd AS
  SELECT device, count(*) AS readings FROM readings GROUP BY device HAVING count(*) % 2 = 1
  WITH (connector = 'kafka', properties.bootstrap.server = '${BROKERS}', topic = 'odd',
        primary_key = 'device')
  FORMAT UPSERT ENCODE JSON;
