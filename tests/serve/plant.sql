CREATE SOURCE readings (device VARCHAR, temperature DOUBLE PRECISION, ts TIMESTAMPTZ);
SET event_time = 'ts';

CREATE TABLE limits (device VARCHAR PRIMARY KEY, high DOUBLE PRECISION NOT NULL);
INSERT INTO limits VALUES ('boiler', 100), ('kiln', 900);
CREATE TABLE notes (note VARCHAR);

CREATE ALERT overheating AS
  SELECT device, temperature, high FROM readings JOIN limits USING (device)
  PARTITION BY device
  RAISE WHEN temperature > high;

CREATE MATERIALIZED VIEW devices AS
  SELECT device, count(*) AS readings, max(temperature) AS peak, max(ts) AS seen
  FROM readings GROUP BY device;

CREATE MATERIALIZED VIEW frosts AS SELECT device, temperature FROM readings WHERE temperature < 0;
CREATE MATERIALIZED VIEW latest AS
  SELECT device, temperature FROM (
    SELECT *, row_number() OVER (PARTITION BY device ORDER BY ts DESC) AS age FROM readings
  ) WHERE age = 1;

CREATE MATERIALIZED VIEW highs AS SELECT high FROM limits;
