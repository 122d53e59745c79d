-- With the other files, every operator and fold that has state. `a` and `b` are rows that come, change and go.
SET event_time = 'ts';
CREATE SOURCE readings (id BIGINT, k VARCHAR, v DOUBLE PRECISION, ts TIMESTAMPTZ, extra JSONB);
CREATE TABLE limits (k VARCHAR PRIMARY KEY, v DOUBLE PRECISION, ts TIMESTAMPTZ);
CREATE TABLE notes (k VARCHAR, v INT);
INSERT INTO limits VALUES ('a', 4, '2023-01-01'), ('z', 5, '2023-01-01');
INSERT INTO notes VALUES ('a', 1), ('a', 1), ('b', 2);
UPDATE notes SET v = v + 1;

CREATE VIEW a AS SELECT id % 7 AS slot, last(k) AS k, last(v) AS v, max(ts) AS ts, last(extra) AS extra
FROM readings GROUP BY id % 7 HAVING count(*) % 4 > 0;
CREATE VIEW b AS SELECT DISTINCT ON (id % 3) id AS other, k, v, ts FROM readings ORDER BY id % 3, ts DESC, id;

SELECT k, count(*) AS n, count(DISTINCT v) AS kinds, sum(v) AS total, sum(v::INT) AS whole, sum(slot) AS slots,
  sum(v::NUMERIC) AS exact, sum(v * INTERVAL '1 second') AS lasting, sum(extra) AS extras,
  var_pop(v) AS spread, var_samp(v) FILTER (WHERE slot > 1) AS sample, min(v) AS low, max(k || slot) AS high,
  first(v ORDER BY slot) AS opening, last(v ORDER BY ts, slot) AS closing, median(v) AS middle,
  percentile_disc(v, 0.25) AS quartile, array_agg(slot ORDER BY slot) AS listed,
  string_agg(slot::VARCHAR, ',' ORDER BY slot DESC) AS joined
INTO retracted FROM a GROUP BY k;

SELECT sum(v::INT) AS whole, sum(v * INTERVAL '1 second') AS lasting, sum(extra) AS extras, max(k) AS high
INTO appended FROM readings;

SELECT sum(v::INT) OVER w AS whole, sum(v * INTERVAL '1 second') OVER w AS lasting, sum(extra) OVER w AS extras,
  max(k) OVER w AS high, nth_value(v, 2) OVER w AS next
INTO slid FROM readings WINDOW w AS (ORDER BY ts ROWS 3 PRECEDING);

SELECT DISTINCT k, v INTO different FROM readings;
SELECT slot, v INTO best FROM a ORDER BY v DESC, slot LIMIT 3 OFFSET 1;

SELECT slot, rank() OVER w AS ranked, dense_rank() OVER w AS dense, lag(v, 2) OVER w AS earlier, sum(v) OVER w AS total
INTO ranked FROM a WINDOW w AS (PARTITION BY k ORDER BY v);

SELECT slot, other INTO paired FROM a FULL JOIN b ON a.k = b.k AND a.v <= b.v;
SELECT slot, other INTO nearest FROM a ASOF LEFT JOIN b ON a.k = b.k AND a.ts >= b.ts;
SELECT slot INTO unmatched FROM a WHERE k NOT IN (SELECT k FROM b);
SELECT id, l.v AS allowed, n.v AS note INTO looked_up FROM readings r JOIN limits l USING (k) LEFT JOIN notes n USING (k);
SELECT slot, l.v AS allowed INTO kept_pairs FROM a LEFT JOIN limits FOR SYSTEM_TIME AS OF PROCTIME() l ON a.k = l.k;
SELECT id, l.v AS allowed INTO in_force FROM readings r ASOF JOIN limits l ON r.k = l.k AND r.ts >= l.ts;

SELECT id, lag(k) AS previous, lag(v, 3) OVER (PARTITION BY k) AS earlier, latest(v) OVER (PARTITION BY k) AS known,
  had_changed(true, v) OVER (PARTITION BY k) AS moved, acc_sum(v) OVER (PARTITION BY k) AS total,
  cooldown(INTERVAL '5 seconds') OVER (PARTITION BY k WHEN v > 4) AS fires
INTO remembered FROM readings;

SELECT id INTO hits FROM readings WHERE v > 5 AND last_hit_count() % 3 < 2;

SELECT k, n INTO busiest FROM (
  SELECT k, count(*) AS n, row_number() OVER (PARTITION BY window_start ORDER BY count(*) DESC, k) AS place
  FROM TUMBLE(readings, ts, INTERVAL '10 seconds') GROUP BY k, window_start
) counted WHERE place = 1;

CREATE ALERT high AS SELECT k, v, extra FROM readings PARTITION BY k
RAISE WHEN v > 4 FOR INTERVAL '1 second' CLEAR WHEN v < 3 FOR INTERVAL '0.5 seconds' REMIND EVERY INTERVAL '4 seconds';

CREATE ALERT silent AS SELECT k FROM readings PARTITION BY k IN limits
RAISE WHEN SILENT FOR INTERVAL '4 seconds' REMIND EVERY INTERVAL '5 seconds';

CREATE MATERIALIZED VIEW noted AS SELECT k, l.v, sum(n.v) AS total FROM limits l LEFT JOIN notes n USING (k) GROUP BY k, l.v;
CREATE MATERIALIZED VIEW everything AS SELECT id, v FROM readings WHERE v > 7;
SELECT * INTO last_noted FROM noted;
SELECT * INTO last_everything FROM everything;
