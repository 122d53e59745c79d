CREATE SOURCE readings (device VARCHAR, temperature DOUBLE PRECISION, count INT, ts TIMESTAMPTZ);
CREATE TABLE limits (device VARCHAR PRIMARY KEY, most DOUBLE PRECISION);

SELECT device FROM readings WHERE temperature

SELECT device FROM readings WHERE device > 5

SELECT device FROM readings WHERE temperature > 'hot'

SELECT ts + 5 FROM readings

SELECT upper(temperature) FROM readings

SELECT round(temperature, 1, 2) FROM readings

SELECT CASE WHEN count > 0 THEN device ELSE count END FROM readings

SELECT ts::boolean FROM readings

SELECT sum(device) FROM readings

SELECT device.name FROM readings

SELECT device FROM readings WHERE device ~ '(a'

SELECT device FROM readings WHERE temperature = NULL

SELECT device FROM readings UNION ALL SELECT device, ts FROM readings

SELECT device FROM readings UNION ALL SELECT ts FROM readings
