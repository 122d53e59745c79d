-- Two streams that meet by device. A count shows whether a device's state has been kept.
CREATE SOURCE readings (device VARCHAR)
  WITH (connector = 'kafka', properties.bootstrap.server = '${BROKERS}', topic = 'in',
        properties.session.timeout.ms = '3000')
  FORMAT PLAIN ENCODE JSON;

CREATE SOURCE others (unit VARCHAR)
  WITH (connector = 'kafka', properties.bootstrap.server = '${BROKERS}', topic = 'other')
  FORMAT PLAIN ENCODE JSON;

CREATE SINK counts AS
  SELECT device, acc_count(device) OVER (PARTITION BY device) AS seen
  FROM (SELECT device FROM readings UNION ALL SELECT unit FROM others)
  WITH (connector = 'kafka', properties.bootstrap.server = '${BROKERS}', topic = 'out')
  FORMAT PLAIN ENCODE JSON;
