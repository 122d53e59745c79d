CREATE SOURCE readings (k VARCHAR, ts TIMESTAMPTZ, WATERMARK FOR ts AS ts - INTERVAL '4 seconds');

SELECT k, count(*) AS n FROM TUMBLE(readings, ts, INTERVAL '10 seconds') GROUP BY k, window_start;
