CREATE SOURCE readings (device VARCHAR, temperature DOUBLE PRECISION, count INT, ts TIMESTAMPTZ);
CREATE TABLE limits (device VARCHAR PRIMARY KEY, most DOUBLE PRECISION);

SELECT temprature FROM readings

SELECT humidity FROM readings

SELECT device FROM reading

SELECT x.device FROM readings r

SELECT readings.device FROM readings r

SELECT device FROM readings JOIN limits ON readings.device = limits.device

SELECT rond(temperature) FROM readings

SELECT device FROM readings WHERE device = "boiler"

SELECT device FROM readings WHERE device = boiler

SELECT device, temperature AS device FROM readings

CREATE TABLE limits (a INT)

CREATE TABLE t (a INT, a INT)

SET latenes = '5s'

SET dialect = 'azur'

SELECT devise, lenght(device), temperature + device FROM readings WHERE tss > now()
