SET event_time = 'ts';
CREATE SOURCE readings (id BIGINT, k VARCHAR, v DOUBLE PRECISION, ts TIMESTAMPTZ);

SELECT k, window_end, count(*) AS n INTO minutes
FROM TUMBLE(readings, ts, INTERVAL '1 minute') GROUP BY k, window_start, window_end;

CREATE ALERT hot AS SELECT k FROM readings PARTITION BY k
RAISE WHEN v > 100 FOR INTERVAL '25 seconds' REMIND EVERY INTERVAL '1 minute';

CREATE ALERT offline AS SELECT k FROM readings PARTITION BY k
RAISE WHEN SILENT FOR INTERVAL '5 minutes';
