-- Every kind of state. Add rules to this file, and leave those that it has as they are.
SET event_time = 'ts';
SET lateness = '5s';
CREATE SOURCE readings (k VARCHAR, v DOUBLE PRECISION, n NUMERIC, ts TIMESTAMPTZ, extra JSONB);
CREATE SOURCE commands (k VARCHAR, ts TIMESTAMPTZ);
CREATE TABLE limits (k VARCHAR PRIMARY KEY, v INT, ts TIMESTAMPTZ);
CREATE TABLE log (k VARCHAR, ts TIMESTAMPTZ, WATERMARK FOR ts AS ts - INTERVAL '1 minute') APPEND ONLY;
INSERT INTO limits VALUES ('a', 1, '2024-01-01');
UPDATE limits SET v = v + 1 WHERE k = 'a';

CREATE ALERT hot AS SELECT k, v, n, extra FROM readings PARTITION BY k RAISE WHEN v > 100;
CREATE ALERT silent AS SELECT k FROM readings PARTITION BY k IN limits RAISE WHEN SILENT FOR INTERVAL '1 minute';

SELECT lag(v, 2) OVER (PARTITION BY k) AS a, had_changed(true, k) AS b, acc_sum(v) AS c,
  cooldown(INTERVAL '1 minute') OVER (PARTITION BY lower(k) WHEN v > 1.5) AS d
INTO analytics FROM readings;
SELECT k, avg(v) AS a, count(DISTINCT n) AS b, max(extra.load) FILTER (WHERE k IN ('a', 'b')) AS c
INTO tumbling FROM TUMBLE(readings, ts, INTERVAL '1 minute') WHERE v * 2 > 3 OR n IS NULL GROUP BY k, window_start;
SELECT sum(n) AS a INTO hopping FROM HOP(readings, ts, INTERVAL '1 minute', INTERVAL '5 minutes') GROUP BY window_start;
SELECT median(v) AS a INTO sliding FROM readings GROUP BY k, SlidingWindow(second, 5);
SELECT collect(v) AS a INTO sessions FROM readings GROUP BY k, SessionWindow('3s');
SELECT var_pop(v) AS a INTO counting FROM readings GROUP BY k, CountingWindow(3);
SELECT last(v) AS a INTO states FROM readings GROUP BY k, StateWindow(v > 6, v < 3) OVER (PARTITION BY k);
SELECT min(v) OVER (PARTITION BY k ORDER BY ts ROWS 3 PRECEDING) AS a INTO frames FROM readings;
SELECT r.v INTO interval_join FROM readings r JOIN commands c ON r.k = c.k AND c.ts BETWEEN r.ts AND r.ts + INTERVAL '1 minute';
SELECT r.v INTO stream_asof FROM readings r ASOF JOIN commands c ON r.k = c.k AND r.ts >= c.ts;
SELECT l.v INTO table_asof FROM readings r ASOF JOIN limits l ON r.k = l.k AND r.ts >= l.ts;
SELECT l.v INTO lookup FROM readings JOIN limits l USING (k);

CREATE MATERIALIZED VIEW totals AS SELECT k, sum(v) AS total FROM readings GROUP BY k;
CREATE MATERIALIZED VIEW joined AS SELECT k, total, v FROM totals LEFT JOIN limits USING (k);
CREATE MATERIALIZED VIEW best AS SELECT k FROM limits ORDER BY v DESC LIMIT 3;
CREATE MATERIALIZED VIEW running AS SELECT k, sum(v) OVER (ORDER BY ts) AS total FROM limits;
CREATE MATERIALIZED VIEW closed AS
  SELECT window_start, count(*) AS n FROM TUMBLE(log, ts, INTERVAL '1 hour') GROUP BY window_start EMIT ON WINDOW CLOSE;
