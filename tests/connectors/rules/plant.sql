CREATE SOURCE readings (device VARCHAR, celsius DOUBLE PRECISION, ts TIMESTAMPTZ, WATERMARK FOR ts AS ts - INTERVAL '1 hour')
WITH (connector = 'webhook', listen = '${LISTEN}');

CREATE ALERT hot AS SELECT device FROM readings PARTITION BY device RAISE WHEN celsius > 100;
CREATE ALERT cold AS SELECT device FROM readings PARTITION BY device RAISE WHEN celsius < 0;

SELECT count(*) AS readings INTO daily FROM TUMBLE(readings, ts, INTERVAL '1 day') GROUP BY window_start;

CREATE SINK archive AS SELECT device FROM readings WITH (connector = 'file', path = 'archive/rows.jsonl');
CREATE SINK journal AS SELECT device FROM readings WITH (connector = 'file', path = 'journal.jsonl');

CREATE ALERT unhealthy AS
  SELECT component FROM rulec_health WHERE kind = 'sink' OR detail LIKE 'cannot write%' OR (kind = 'disk' AND detail IS NULL)
  PARTITION BY component RAISE WHEN NOT ok;
