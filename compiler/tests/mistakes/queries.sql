CREATE SOURCE readings (device VARCHAR, temperature DOUBLE PRECISION, count INT, ts TIMESTAMPTZ);
CREATE TABLE limits (device VARCHAR PRIMARY KEY, most DOUBLE PRECISION);

SELECT device, temperature FROM readings GROUP BY device

SELECT device FROM readings WHERE avg(temperature) > 5

SELECT max(avg(temperature)) FROM readings

SELECT device FROM readings ORDER BY temperature

SELECT device FROM readings WHERE device IN (SELECT * FROM limits)

CREATE MATERIALIZED VIEW recent AS SELECT * FROM readings WHERE ts > now() - INTERVAL '1 hour'

SELECT count(*), random() FROM readings

SELECT device FROM limits WHERE EXISTS (SELECT lag(count) FROM readings WHERE temperature > most)

SELECT lead(temperature) OVER () FROM readings

SELECT lag(temperature, count) FROM readings

SELECT most FROM readings r ASOF JOIN limits l ON r.device = l.device

SELECT a.device FROM readings a JOIN readings b ON a.device = b.device

CREATE ALERT hot AS SELECT device FROM readings RAISE WHEN temperature

CREATE ALERT hot AS SELECT device FROM readings RAISE WHEN avg(temperature) > 5

CREATE ALERT hot AS SELECT device FROM readings RAISE WHEN temperature > 5 FOR 30

CREATE ALERT gone AS SELECT device FROM readings PARTITION BY device IN readings
RAISE WHEN SILENT FOR INTERVAL '1 minute'

INSERT INTO limits VALUES ('boiler', 90, 1)

INSERT INTO limits VALUES ('boiler', 'high')

INSERT INTO limits (device, mots) VALUES ('boiler', 90)

UPDATE readings SET temperature = 0
