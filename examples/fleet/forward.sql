-- Step 1 of 3: forwards MQTT to Kafka, keyed by device, so that a group can share the fleet.
--   ./forward --state /var/lib/forward

CREATE SOURCE plant (temperature DOUBLE PRECISION, ts TIMESTAMPTZ)
  INCLUDE topic 2 AS device
  WITH (connector = 'mqtt', url = '${MQTT_URL}', topic = 'plant/+/temperature')
  FORMAT PLAIN ENCODE JSON;

CREATE SINK readings AS SELECT device, temperature, ts FROM plant
  WITH (connector = 'kafka', properties.bootstrap.server = '${BROKERS}', topic = 'readings',
        primary_key = 'device')
  FORMAT PLAIN ENCODE JSON;
