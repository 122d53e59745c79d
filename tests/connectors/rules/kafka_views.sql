-- A source as RisingWave's users declare one, and four kinds of view on it.
CREATE SOURCE samples (
  sample_id VARCHAR, pump VARCHAR, pressure DOUBLE PRECISION, taken TIMESTAMPTZ
) WITH (
  connector = 'kafka',
  topic = 'pump-samples',
  properties.bootstrap.server = '${BROKERS}',
  scan.startup.mode = 'latest'
) FORMAT PLAIN ENCODE JSON;

CREATE TABLE pumps (pump VARCHAR PRIMARY KEY, hall VARCHAR, low DOUBLE PRECISION, high DOUBLE PRECISION);
INSERT INTO pumps VALUES ('p1', 'east', 2, 8), ('p2', 'west', 10, 20);

CREATE MATERIALIZED VIEW means AS
  SELECT pump, window_start, count(*) AS samples, round(avg(pressure)::numeric, 2) AS mean
  FROM TUMBLE(samples, taken, INTERVAL '10 minutes') GROUP BY pump, window_start, window_end;

CREATE MATERIALIZED VIEW breaches AS
  SELECT s.sample_id, p.hall, CASE WHEN s.pressure > p.high THEN 'over' ELSE 'under' END AS side
  FROM samples s JOIN pumps p ON p.pump = s.pump
  WHERE s.pressure > p.high OR s.pressure < p.low;

CREATE MATERIALIZED VIEW outliers AS
  WITH spread AS (
    SELECT pump, window_start, window_end, avg(pressure) AS mean, stddev_pop(pressure) AS deviation
    FROM TUMBLE(samples, taken, INTERVAL '10 minutes') GROUP BY pump, window_start, window_end
  )
  SELECT s.sample_id, round((abs(s.pressure - w.mean) / nullif(w.deviation, 0))::numeric, 2) AS score
  FROM samples s JOIN spread w
    ON s.pump = w.pump AND s.taken >= w.window_start AND s.taken < w.window_end
  WHERE abs(s.pressure - w.mean) / nullif(w.deviation, 0) > 1.5;

CREATE MATERIALIZED VIEW totals AS
  SELECT s.pump, p.hall, count(s.sample_id) AS samples,
         count(CASE WHEN s.pressure > p.high OR s.pressure < p.low THEN 1 END) AS breaches
  FROM samples s JOIN pumps p ON p.pump = s.pump GROUP BY s.pump, p.hall;
