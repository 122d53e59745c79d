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

-- Each minute, a device's temperature statistics for the last five.
SELECT
    device_id,
    window_start,
    count(*) AS reading_count,
    avg(temperature) AS avg_temperature,
    max(temperature) AS max_temperature
FROM HOP(readings, ts, INTERVAL '1 minute', INTERVAL '5 minutes')
GROUP BY device_id, window_start;
