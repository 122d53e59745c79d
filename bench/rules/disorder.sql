CREATE SOURCE readings (
    reading_id VARCHAR,
    device_id VARCHAR,
    ts TIMESTAMPTZ,
    temperature DOUBLE PRECISION,
    humidity DOUBLE PRECISION,
    current DOUBLE PRECISION,
    status VARCHAR,
    WATERMARK FOR ts AS ts - INTERVAL '5 seconds'
);

-- Readings for which the device's current stayed above 300 throughout the last ten seconds.
SELECT device_id, ts, min_current
FROM (
    SELECT
        device_id,
        ts,
        min(current) OVER (
            PARTITION BY device_id
            ORDER BY ts
            RANGE BETWEEN INTERVAL '10 seconds' PRECEDING AND CURRENT ROW
        ) AS min_current
    FROM readings
) recent
WHERE min_current > 300;
