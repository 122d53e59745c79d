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

-- A device's bursts of readings, each ended by ten quiet seconds.
SELECT device_id, min(ts) AS first_ts, max(ts) AS last_ts, count(*) AS reading_count, avg(temperature) AS avg_temperature
FROM readings
GROUP BY device_id, SessionWindow('10s');
