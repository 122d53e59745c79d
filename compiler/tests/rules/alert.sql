CREATE SOURCE readings (
  device VARCHAR, temperature DOUBLE PRECISION, ts TIMESTAMPTZ,
  WATERMARK FOR ts AS ts - INTERVAL '5 seconds'
);
CREATE TABLE limits (device VARCHAR PRIMARY KEY, most DOUBLE PRECISION);

CREATE ALERT overheating AS
  SELECT r.device, temperature FROM readings r JOIN limits l ON r.device = l.device
  PARTITION BY r.device
  RAISE WHEN temperature > most FOR INTERVAL '30 seconds'
  CLEAR WHEN temperature < most - 5;
