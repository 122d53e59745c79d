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

-- Every declared column of the readings above 30 degrees.
SELECT * FROM readings WHERE temperature > 30;
