CREATE SOURCE readings (
  device VARCHAR, temperature DOUBLE PRECISION, ts TIMESTAMPTZ,
  WATERMARK FOR ts AS ts - INTERVAL '5 seconds'
);
CREATE SOURCE status (device VARCHAR, mode VARCHAR, ts TIMESTAMPTZ, WATERMARK FOR ts AS ts);

SELECT r.device, mode INTO in_force
FROM readings r ASOF JOIN status s ON r.device = s.device AND r.ts >= s.ts;

SELECT r.device, mode INTO soon_after
FROM readings r JOIN status s
  ON r.device = s.device AND s.ts BETWEEN r.ts AND r.ts + INTERVAL '1 minute';
