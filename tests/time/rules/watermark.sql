SET event_time = 'ts';
SET lateness = '4s';
CREATE SOURCE readings (id BIGINT, k VARCHAR, v DOUBLE PRECISION, ts TIMESTAMPTZ);
CREATE SOURCE commands (id BIGINT, k VARCHAR, v DOUBLE PRECISION, ts TIMESTAMPTZ);

SELECT k, window_end AS ended, collect(id) AS ids, max(v) AS high, var_pop(v) AS spread
INTO tumble FROM TUMBLE(readings, ts, INTERVAL '10 seconds') GROUP BY k, window_start, window_end;

SELECT r.id, c.id AS other INTO at_or_before
FROM readings r ASOF LEFT JOIN commands c ON r.k = c.k
  AND r.ts >= c.ts;

SELECT r.id, c.id AS other INTO left_pairs
FROM readings r LEFT JOIN commands c ON r.k = c.k
  AND c.ts > r.ts + INTERVAL '1 second' AND c.ts <= r.ts + INTERVAL '4 seconds';

SELECT id, ISFIRST(second, 10) OVER (PARTITION BY k) AS is_first,
  cooldown(INTERVAL '5 seconds') OVER (PARTITION BY k WHEN v > 4) AS fires,
  lag(v) OVER (PARTITION BY k LIMIT DURATION(millisecond, 3200)) AS previous,
  avg(v) OVER (PARTITION BY k LIMIT DURATION(millisecond, 3200)) AS mean
INTO remembered FROM readings;
