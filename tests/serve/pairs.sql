CREATE SOURCE readings (device VARCHAR, temperature DOUBLE PRECISION, ts TIMESTAMPTZ, WATERMARK FOR ts AS ts);
SET retention = '1 minute';

CREATE MATERIALIZED VIEW pairs AS
  SELECT a.device, b.device AS other FROM readings a LEFT JOIN readings b ON a.temperature = -b.temperature;
