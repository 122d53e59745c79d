CREATE SOURCE readings (
    reading_id VARCHAR,
    device STRUCT<id VARCHAR, status VARCHAR>,
    ts TIMESTAMPTZ,
    sensors STRUCT<temperature DOUBLE PRECISION, humidity DOUBLE PRECISION, current DOUBLE PRECISION>,
    WATERMARK FOR ts AS ts
);

-- Every reading above 30 degrees.
SELECT reading_id, device.id AS device_id, ts, sensors.temperature, sensors.humidity
FROM readings
WHERE sensors.temperature > 30;
