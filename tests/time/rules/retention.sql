-- State that `SET retention` or a watermark ends, on two streams that each may fall quiet.
SET event_time = 'ts';
SET lateness = '2s';
SET retention = '8 seconds';
CREATE SOURCE readings (id BIGINT, k VARCHAR, v DOUBLE PRECISION, ts TIMESTAMPTZ);
CREATE SOURCE commands (id BIGINT, k VARCHAR, v DOUBLE PRECISION, ts TIMESTAMPTZ);

SELECT v, count(*) AS n INTO counted FROM readings GROUP BY v;
SELECT id, lag(id) OVER (PARTITION BY v) AS previous INTO lagged FROM readings;
SELECT * INTO latest FROM (SELECT DISTINCT ON (v) v, id FROM readings ORDER BY v, ts DESC, id) newest;
SELECT * INTO changed FROM (SELECT changed_cols('', true, k, v) FROM readings) changes;

CREATE MATERIALIZED VIEW pairs AS SELECT r.id, c.id AS other FROM readings r LEFT JOIN commands c USING (k, v);
CREATE MATERIALIZED VIEW windows AS
  SELECT window_start, count(*) AS n FROM TUMBLE(readings, ts, INTERVAL '3 seconds') GROUP BY window_start;
CREATE MATERIALIZED VIEW closed AS
  SELECT window_start, count(*) AS n FROM TUMBLE(commands, ts, INTERVAL '3 seconds') GROUP BY window_start
  EMIT ON WINDOW CLOSE;
SELECT * INTO last_pairs FROM pairs;
SELECT * INTO last_windows FROM windows;
SELECT * INTO last_closed FROM closed;
