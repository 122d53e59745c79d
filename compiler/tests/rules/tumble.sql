CREATE SOURCE readings (
  device VARCHAR, temperature DOUBLE PRECISION, ts TIMESTAMPTZ,
  WATERMARK FOR ts AS ts - INTERVAL '5 seconds'
);

SELECT device, window_end, avg(temperature) AS mean
FROM TUMBLE(readings, ts, INTERVAL '1 minute')
GROUP BY device, window_start, window_end
HAVING mean > 100;
