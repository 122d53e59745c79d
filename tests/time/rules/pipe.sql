SET event_time = 'ts';

SELECT k, window_end, count(*) AS n INTO seconds
FROM TUMBLE(readings, ts, INTERVAL '1 second') GROUP BY k, window_start, window_end;

CREATE ALERT offline AS SELECT k FROM readings PARTITION BY k
RAISE WHEN SILENT FOR INTERVAL '1 second';
