CREATE SOURCE readings (
    reading_id VARCHAR,
    device_id VARCHAR,
    ts TIMESTAMPTZ,
    temperature DOUBLE PRECISION,
    humidity DOUBLE PRECISION,
    current DOUBLE PRECISION,
    status VARCHAR,
    WATERMARK FOR ts AS ts
);

-- About half the readings.
SELECT reading_id, device_id, ts, temperature, humidity
FROM readings
WHERE temperature > 22;
