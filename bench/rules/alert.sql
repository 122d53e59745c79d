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

-- Raised above 30 degrees, and cleared below 25.
CREATE ALERT hot AS
SELECT device_id, temperature FROM readings
PARTITION BY device_id
RAISE WHEN temperature > 30
CLEAR WHEN temperature < 25;
