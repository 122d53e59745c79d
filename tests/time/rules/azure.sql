SET event_time = 'ts';
SET dialect = 'azure';
CREATE SOURCE readings (id BIGINT, k VARCHAR, v DOUBLE PRECISION, ts TIMESTAMPTZ);

SELECT k, System.Timestamp() AS ended, collect(id) AS ids, max(v) AS high, var_pop(v) AS spread
INTO changes FROM readings GROUP BY k, SlidingWindow(second, 5);

SELECT k, System.Timestamp() AS ended, collect(id) AS ids, max(v) AS high, var_pop(v) AS spread
INTO visits FROM readings GROUP BY k, SessionWindow(second, 3, 3600) OVER (PARTITION BY k);

SELECT k, collect(id) AS ids, max(v) AS high, var_pop(v) AS spread
INTO shared_visits FROM readings GROUP BY k, SessionWindow(second, 3, 3600);
