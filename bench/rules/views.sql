-- Four views over a table: a window, a join, a join with a window's statistics, and a grouped join.
CREATE TABLE devices (device_id VARCHAR PRIMARY KEY, site VARCHAR, low DOUBLE PRECISION, high DOUBLE PRECISION);
CREATE TABLE readings (reading_id VARCHAR PRIMARY KEY, device_id VARCHAR, temperature DOUBLE PRECISION, ts TIMESTAMPTZ);

CREATE MATERIALIZED VIEW summaries AS
SELECT device_id, window_start, count(*) AS n, round(avg(temperature)::numeric, 2) AS mean,
       min(temperature) AS least, max(temperature) AS most
FROM TUMBLE(readings, ts, INTERVAL '5 minutes')
GROUP BY device_id, window_start;

CREATE MATERIALIZED VIEW breaches AS
SELECT r.reading_id, d.site, r.temperature, r.ts
FROM readings r JOIN devices d ON r.device_id = d.device_id
WHERE r.temperature NOT BETWEEN d.low AND d.high;

CREATE MATERIALIZED VIEW outliers AS
SELECT r.reading_id, round(((r.temperature - s.mean) / s.spread)::numeric, 2) AS score
FROM readings r
JOIN (
    SELECT device_id, window_start, window_end, avg(temperature) AS mean, stddev_pop(temperature) AS spread
    FROM TUMBLE(readings, ts, INTERVAL '5 minutes')
    GROUP BY device_id, window_start, window_end
) s ON r.device_id = s.device_id AND r.ts >= s.window_start AND r.ts < s.window_end
WHERE abs(r.temperature - s.mean) / s.spread > 1.5;

CREATE MATERIALIZED VIEW fleet AS
SELECT d.device_id, d.site, count(*) AS n, avg(r.temperature) AS mean, max(r.temperature) AS most
FROM readings r JOIN devices d ON r.device_id = d.device_id
GROUP BY d.device_id, d.site;
