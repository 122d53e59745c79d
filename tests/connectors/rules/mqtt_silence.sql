CREATE SOURCE readings (
  device VARCHAR, ts TIMESTAMPTZ,
  WATERMARK FOR ts AS ts - INTERVAL '4 seconds'
) WITH (connector = 'mqtt', url = '${BROKER}', topic = 'readings') FORMAT PLAIN ENCODE JSON;

CREATE ALERT offline AS
  SELECT device FROM readings PARTITION BY device
  RAISE WHEN SILENT FOR INTERVAL '5 seconds';

SELECT count(*) AS readings FROM TUMBLE(readings, ts, INTERVAL '1 second') GROUP BY window_start;

SELECT device AS heard FROM readings;
