-- Window bounds are epoch milliseconds here, so they are counted from the tests' `START`.
SET event_time = 'ts';
SET dialect = 'ekuiper';
SET lateness = '4s';
CREATE SOURCE readings (id BIGINT, k VARCHAR, v DOUBLE PRECISION, ts TIMESTAMPTZ);
CREATE SOURCE commands (id BIGINT, k VARCHAR, v DOUBLE PRECISION, ts TIMESTAMPTZ);

SELECT k, window_end() - 1699999200000 AS ended, collect(id) AS ids, max(v) AS high, var_pop(v) AS spread
INTO tumbling FROM readings GROUP BY k, TumblingWindow(ss, 10);

SELECT k, window_end() - 1699999200000 AS ended, collect(id) AS ids, max(v) AS high, var_pop(v) AS spread
INTO hopping FROM readings GROUP BY k, HoppingWindow(ss, 12, 4);

SELECT k, collect(id) AS ids, max(v) AS high, var_pop(v) AS spread
INTO back FROM readings GROUP BY k, SlidingWindow(ss, 5);

SELECT readings.id, commands.id AS other INTO window_pairs
FROM readings LEFT JOIN commands ON readings.k = commands.k GROUP BY TumblingWindow(ss, 10);
