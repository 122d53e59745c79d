-- `hot` has a higher threshold and another column, `cold` and `archive` are gone, and `warm` is new.
CREATE SOURCE readings (device VARCHAR, celsius DOUBLE PRECISION, ts TIMESTAMPTZ, WATERMARK FOR ts AS ts - INTERVAL '1 hour')
WITH (connector = 'webhook', listen = '${LISTEN}');

SELECT device, lag(celsius) OVER (PARTITION BY device) AS before INTO warm FROM readings WHERE celsius = 50;

CREATE ALERT hot AS SELECT celsius, device FROM readings PARTITION BY device RAISE WHEN celsius > 110;

SELECT count(*) AS readings INTO daily FROM TUMBLE(readings, ts, INTERVAL '1 day') GROUP BY window_start;

CREATE SINK journal AS SELECT device FROM readings WITH (connector = 'file', path = 'journal.jsonl');
