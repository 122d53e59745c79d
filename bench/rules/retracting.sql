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

-- How many devices have each status. A device that changes is taken back from one count and added to another.
SELECT status, count(*) AS devices
FROM (SELECT device_id, arg_max(status, ts) AS status FROM readings GROUP BY device_id) latest
GROUP BY status;
