-- Every reading above 30 degrees.
SELECT reading_id, device_id, ts, temperature, humidity
FROM readings
WHERE temperature > 30;
