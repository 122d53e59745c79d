CREATE SOURCE readings (device_id VARCHAR, ts TIMESTAMPTZ, temperature DOUBLE PRECISION, WATERMARK FOR ts AS ts);

-- Three fields of every reading above 30 degrees.
SELECT device_id, ts, temperature FROM readings WHERE temperature > 30;
