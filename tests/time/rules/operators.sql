-- `aggregates.rs` knows each aggregate by its column's name. `tumble` has them all for rows that
-- never leave a window, and `back` for rows that do.
SET event_time = 'ts';
CREATE SOURCE readings (id BIGINT, k VARCHAR, v DOUBLE PRECISION, ts TIMESTAMPTZ);
CREATE SOURCE commands (id BIGINT, k VARCHAR, v DOUBLE PRECISION, ts TIMESTAMPTZ);

SELECT k, window_end AS ended,
  count(*) AS n, count(v) AS known, sum(v) AS total, avg(v) AS mean, min(v) AS low, max(v) AS high,
  var_pop(v) AS spread, var_samp(v) AS sample_spread, stddev_pop(v) AS deviation, stddev_samp(v) AS sample_deviation,
  count(DISTINCT v) AS kinds, sum(DISTINCT v) AS distinct_total, (sum(id) FILTER (WHERE v > 4))::FLOAT AS high_ids,
  sum(v::NUMERIC)::FLOAT AS exact_total, avg(id)::FLOAT AS mean_id, bool_and(v > 2) AS all_high, bool_or(v > 7) AS any_high,
  median(v) AS middle, percentile_cont(v, 0.9) AS upper, percentile_disc(v, 0.25) AS quartile,
  first(v) AS opening, last(v) AS closing, first_value(v, true) AS first_known, last_value(v, true) AS last_known,
  last(v ORDER BY id) AS last_by_id, arg_min(id, v * 1000 + id) AS lowest_id, arg_max(id, v * 1000 + id) AS highest_id,
  collect(id) AS ids, string_agg(id::VARCHAR, ',' ORDER BY id DESC) AS sorted_ids
INTO tumble FROM TUMBLE(readings, ts, INTERVAL '10 seconds') GROUP BY k, window_start, window_end;

SELECT k,
  count(*) AS n, count(v) AS known, sum(v) AS total, avg(v) AS mean, min(v) AS low, max(v) AS high,
  var_pop(v) AS spread, var_samp(v) AS sample_spread, stddev_pop(v) AS deviation, stddev_samp(v) AS sample_deviation,
  count(DISTINCT v) AS kinds, sum(DISTINCT v) AS distinct_total, (sum(id) FILTER (WHERE v > 4))::FLOAT AS high_ids,
  sum(v::NUMERIC)::FLOAT AS exact_total, avg(id)::FLOAT AS mean_id, bool_and(v > 2) AS all_high, bool_or(v > 7) AS any_high,
  median(v) AS middle, percentile_cont(v, 0.9) AS upper, percentile_disc(v, 0.25) AS quartile,
  first(v) AS opening, last(v) AS closing, first_value(v, true) AS first_known, last_value(v, true) AS last_known,
  last(v ORDER BY id) AS last_by_id, arg_min(id, v * 1000 + id) AS lowest_id, arg_max(id, v * 1000 + id) AS highest_id,
  collect(id) AS ids, string_agg(id::VARCHAR, ',' ORDER BY id DESC) AS sorted_ids
INTO back FROM readings GROUP BY k, SlidingWindow(second, 5);

SELECT k, window_end AS ended, collect(id) AS ids, max(v) AS high, var_pop(v) AS spread
INTO hop FROM HOP(readings, ts, INTERVAL '4 seconds', INTERVAL '10 seconds') GROUP BY k, window_start, window_end;

SELECT k, window_end AS ended, collect(id) AS ids, max(v) AS high, var_pop(v) AS spread
INTO shifted FROM TUMBLE(readings, ts, INTERVAL '10 seconds', INTERVAL '3 seconds') GROUP BY k, window_start, window_end;

SELECT k, System.Timestamp() AS ended, collect(id) AS ids, max(v) AS high, var_pop(v) AS spread
INTO tumbling FROM readings GROUP BY k, TumblingWindow(second, 10);

SELECT k, System.Timestamp() AS ended, collect(id) AS ids, max(v) AS high, var_pop(v) AS spread
INTO hopping FROM readings GROUP BY k, HoppingWindow(second, 10, 4);

SELECT k, collect(id) AS ids, max(v) AS high, var_pop(v) AS spread
INTO instants FROM readings GROUP BY k, System.Timestamp();

WITH parts AS (SELECT k, count(*) AS n, max(v) AS high FROM readings GROUP BY k, TumblingWindow(second, 5))
SELECT k, System.Timestamp() AS ended, sum(n)::BIGINT AS n, max(high) AS high
INTO stacked FROM parts GROUP BY k, TumblingWindow(second, 20);

SELECT k, collect(id) AS ids, max(v) AS high, var_pop(v) AS spread
INTO triggered FROM readings GROUP BY k, SlidingWindow(second, 5) OVER (WHEN v > 6);

SELECT k, collect(id) AS ids, max(v) AS high, var_pop(v) AS spread
INTO ahead FROM readings GROUP BY k, SlidingWindow(second, 3, 2);

SELECT k, collect(id) AS ids, max(v) AS high, var_pop(v) AS spread
INTO sessions FROM readings GROUP BY k, SessionWindow('3s');

SELECT k, collect(id) AS ids, max(v) AS high, var_pop(v) AS spread
INTO threes FROM readings GROUP BY k, CountingWindow(3);

SELECT k, collect(id) AS ids, max(v) AS high, var_pop(v) AS spread
INTO fours FROM readings GROUP BY k, CountWindow(4, 2) OVER (PARTITION BY k);

SELECT k, collect(id) AS ids, max(v) AS high, var_pop(v) AS spread
INTO fives FROM readings GROUP BY k, CountWindow(5);

SELECT k, collect(id) AS ids, max(v) AS high, var_pop(v) AS spread
INTO states FROM readings GROUP BY k, StateWindow(v > 6, v < 3) OVER (PARTITION BY k);

SELECT k, collect(id) AS ids, max(v) AS high, var_pop(v) AS spread
INTO phases FROM readings GROUP BY k, StateWindow(v > 6) OVER (PARTITION BY k);

SELECT id,
  count(*) OVER w AS n, sum(v) OVER w AS total, min(v) OVER w AS low, median(v) OVER w AS middle,
  first_value(v) OVER w AS opening, last_value(v) IGNORE NULLS OVER w AS last_known
INTO preceding_rows FROM readings
WINDOW w AS (PARTITION BY k ORDER BY ts ROWS BETWEEN 3 PRECEDING AND 1 PRECEDING);

SELECT id, collect(id) OVER w AS ids, max(v) OVER w AS high, var_pop(v) OVER w AS spread
INTO nearby_rows FROM readings
WINDOW w AS (PARTITION BY k ORDER BY ts ROWS BETWEEN 1 PRECEDING AND 2 FOLLOWING);

SELECT id, collect(id) OVER w AS ids, max(v) OVER w AS high, var_pop(v) OVER w AS spread
INTO running FROM readings
WINDOW w AS (PARTITION BY k ORDER BY ts);

SELECT id, collect(id) OVER w AS ids, max(v) OVER w AS high, var_pop(v) OVER w AS spread
INTO recent FROM readings
WINDOW w AS (PARTITION BY k ORDER BY ts RANGE BETWEEN INTERVAL '4 seconds' PRECEDING AND CURRENT ROW);

SELECT id, collect(id) OVER w AS ids, max(v) OVER w AS high, var_pop(v) OVER w AS spread
INTO coming FROM readings
WINDOW w AS (PARTITION BY k ORDER BY ts RANGE BETWEEN INTERVAL '1 second' FOLLOWING AND INTERVAL '4 seconds' FOLLOWING);

SELECT id, lag(v, 2) OVER (PARTITION BY k ORDER BY ts) AS earlier,
  lead(v) OVER (PARTITION BY k ORDER BY ts) AS later
INTO neighbours FROM readings;

SELECT id, lag(v) IGNORE NULLS OVER (PARTITION BY k ORDER BY ts) AS earlier,
  lead(v) IGNORE NULLS OVER (PARTITION BY k ORDER BY ts) AS later
INTO known_neighbours FROM readings;

SELECT id, row_number() OVER w AS place, rank() OVER w AS ranked, dense_rank() OVER w AS dense
INTO ranks FROM readings
WINDOW w AS (PARTITION BY k ORDER BY ts);

SELECT r.id, c.id AS other INTO at_or_before
FROM readings r ASOF LEFT JOIN commands c ON r.k = c.k
  AND r.ts >= c.ts;

SELECT r.id, c.id AS other INTO before
FROM readings r ASOF JOIN commands c ON r.k = c.k
  AND r.ts > c.ts;

SELECT r.id, c.id AS other INTO at_or_after
FROM readings r ASOF JOIN commands c ON r.k = c.k
  AND r.ts <= c.ts;

SELECT r.id, c.id AS other INTO after
FROM readings r ASOF LEFT JOIN commands c ON r.k = c.k
  AND r.ts < c.ts;

SELECT r.id, c.id AS other INTO inner_pairs
FROM readings r INNER JOIN commands c ON r.k = c.k
  AND c.ts BETWEEN r.ts - INTERVAL '2 seconds' AND r.ts + INTERVAL '3 seconds';

SELECT r.id, c.id AS other INTO left_pairs
FROM readings r LEFT JOIN commands c ON r.k = c.k
  AND c.ts > r.ts + INTERVAL '1 second' AND c.ts <= r.ts + INTERVAL '4 seconds';

SELECT r.id, c.id AS other INTO right_pairs
FROM readings r RIGHT JOIN commands c ON r.k = c.k
  AND c.ts BETWEEN r.ts AND r.ts;

SELECT r.id, c.id AS other INTO full_pairs
FROM readings r FULL JOIN commands c ON r.k = c.k
  AND c.ts >= r.ts - INTERVAL '3 seconds' AND c.ts < r.ts AND c.v > r.v;

WITH stats AS (
  SELECT k, window_start, window_end, avg(v) AS mean, stddev_pop(v) AS deviation
  FROM TUMBLE(readings, ts, INTERVAL '10 seconds') GROUP BY k, window_start, window_end
)
SELECT r.id, (r.v - s.mean) / s.deviation AS z INTO scores
FROM readings r JOIN stats s ON r.k = s.k AND r.ts >= s.window_start AND r.ts < s.window_end
WHERE s.deviation > 0;

-- An outer join, so that the rows do not wait beside their window.
WITH stats AS (
  SELECT k, window_start, window_end, avg(v) AS mean, stddev_pop(v) AS deviation
  FROM TUMBLE(readings, ts, INTERVAL '10 seconds') GROUP BY k, window_start, window_end
)
SELECT r.id, (r.v - s.mean) / s.deviation AS z INTO outer_scores
FROM readings r LEFT JOIN stats s ON r.k = s.k AND r.ts >= s.window_start AND r.ts < s.window_end
WHERE s.deviation > 0;

-- A row that is itself beyond the limit gets no frame, if the frame holds it.
SELECT * INTO stays_high FROM (
  SELECT id, collect(id) OVER w AS ids, min(v) OVER w AS low FROM readings
  WINDOW w AS (PARTITION BY k ORDER BY ts RANGE BETWEEN INTERVAL '2 seconds' PRECEDING AND CURRENT ROW)
) WHERE low > 4;

SELECT * INTO stays_low FROM (
  SELECT id, collect(id) OVER w AS ids, max(v) OVER w AS high FROM readings
  WINDOW w AS (PARTITION BY k ORDER BY ts ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING)
) WHERE high <= 4;

SELECT * INTO was_high FROM (
  SELECT id, min(v) OVER (PARTITION BY k ORDER BY ts ROWS BETWEEN 2 PRECEDING AND 1 PRECEDING) AS low FROM readings
) WHERE low > 4;

-- Rows that were held back go on to other operators.
CREATE VIEW scored AS
SELECT r.id, r.k, r.ts FROM readings r JOIN (
  SELECT k, window_start, window_end FROM TUMBLE(readings, ts, INTERVAL '30 seconds') GROUP BY k, window_start, window_end
) w ON r.k = w.k AND r.ts >= w.window_start AND r.ts < w.window_end;

SELECT r.id, c.id AS other INTO scored_pairs
FROM scored r JOIN commands c ON r.k = c.k AND c.ts BETWEEN r.ts AND r.ts + INTERVAL '2 seconds';

SELECT k, window_end AS ended, count(*) AS n INTO scored_counts
FROM TUMBLE(scored, ts, INTERVAL '10 seconds', INTERVAL '3 seconds') GROUP BY k, window_start, window_end;

SELECT r.id, c.id AS other INTO awaited_pairs
FROM (
  SELECT id, k, ts, count(*) OVER (PARTITION BY k ORDER BY ts RANGE BETWEEN CURRENT ROW AND INTERVAL '20 seconds' FOLLOWING) AS n
  FROM readings
) r JOIN commands c ON r.k = c.k AND c.ts BETWEEN r.ts AND r.ts + INTERVAL '2 seconds' WHERE n > 0;
