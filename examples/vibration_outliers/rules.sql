CREATE SOURCE vibration (
  motor VARCHAR,
  velocity DOUBLE PRECISION, -- mm/s
  ts TIMESTAMPTZ,
  WATERMARK FOR ts AS ts - INTERVAL '10 seconds'
);

CREATE VIEW per_minute AS
  SELECT motor, window_start, window_end,
         count(*) AS readings, avg(velocity) AS mean, stddev_pop(velocity) AS deviation
  FROM TUMBLE(vibration, ts, INTERVAL '1 minute')
  GROUP BY motor, window_start, window_end;

SELECT motor, window_start, readings,
       round(mean::numeric, 2) AS mean, round(deviation::numeric, 2) AS deviation
INTO statistics
FROM per_minute;

-- Each reading is scored against its own minute, once that minute is complete.
SELECT v.motor, v.ts, v.velocity,
       round(((v.velocity - m.mean) / m.deviation)::numeric, 2) AS z_score
INTO outliers
FROM vibration v
JOIN per_minute m ON v.motor = m.motor AND v.ts >= m.window_start AND v.ts < m.window_end
WHERE abs(v.velocity - m.mean) > 2 * m.deviation;
