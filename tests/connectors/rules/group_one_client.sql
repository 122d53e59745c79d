-- Every partition would connect to the MQTT broker under the same name.
CREATE SOURCE readings (device VARCHAR)
  WITH (connector = 'kafka', properties.bootstrap.server = '${BROKERS}', topic = 'in')
  FORMAT PLAIN ENCODE JSON;

CREATE SINK relayed AS SELECT device FROM readings
  WITH (connector = 'mqtt', url = 'tcp://${BROKERS}', topic = 'out', client_id = 'relay')
  FORMAT PLAIN ENCODE JSON;
