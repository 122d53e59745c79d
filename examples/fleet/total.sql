-- Step 3 of 3: totals the fleet in one process, from a row a minute for each device.
--   ./total --state /var/lib/total

CREATE SOURCE minutes (device VARCHAR, minute TIMESTAMPTZ, peak DOUBLE PRECISION)
  WITH (connector = 'kafka', properties.bootstrap.server = '${BROKERS}', topic = 'minutes')
  FORMAT PLAIN ENCODE JSON;
SET event_time = 'minute';
SET retention = '1 day';

-- A row can come twice, which changes neither a count of distinct values nor a maximum. Each
-- minute is revised as its rows come, so a partition that is failing over is late and not lost.
SELECT minute, count(DISTINCT device) AS devices, max(peak) AS peak FROM minutes GROUP BY minute;
