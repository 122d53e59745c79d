CREATE SOURCE r (device VARCHAR, site VARCHAR, peer VARCHAR, n INT, v DOUBLE PRECISION, gps STRUCT<id VARCHAR>, tags VARCHAR[],
  ts TIMESTAMPTZ, WATERMARK FOR ts AS ts - INTERVAL '5 seconds');
CREATE SOURCE s (unit VARCHAR, site VARCHAR, n BIGINT, v DOUBLE PRECISION, ts TIMESTAMPTZ, WATERMARK FOR ts AS ts - INTERVAL '5 seconds');
CREATE TABLE limits (device VARCHAR PRIMARY KEY, hall VARCHAR, high DOUBLE PRECISION);
INSERT INTO limits VALUES ('a', 'east', 1);

-- No state
SELECT * FROM r WHERE v > 1;

SELECT r.v FROM r JOIN limits USING (device);

SELECT device, tag FROM r CROSS JOIN unnest(tags) AS tag;

-- One key
SELECT device, count(*) FROM r GROUP BY device;

SELECT DISTINCT device FROM r;

SELECT id, max(v) FROM (SELECT name AS id, v FROM (SELECT device AS name, v FROM r)) GROUP BY id;

SELECT gps.id, count(*) FROM r GROUP BY gps.id;

SELECT v - lag(v) OVER (PARTITION BY device ORDER BY ts) FROM r;

SELECT device, sum(v) OVER (PARTITION BY device ORDER BY v ROWS 2 PRECEDING) FROM r;

SELECT * FROM (SELECT device, v, row_number() OVER (PARTITION BY device ORDER BY v DESC) AS place FROM r) WHERE place <= 3;

CREATE ALERT a AS SELECT device FROM r PARTITION BY device RAISE WHEN SILENT FOR INTERVAL '1 minute';
SELECT device, count(*) FROM a GROUP BY device;

CREATE ALERT a AS SELECT device FROM r PARTITION BY device IN limits RAISE WHEN v > 1;

SELECT device, window_start, avg(v) FROM HOP(r, ts, INTERVAL '1 minute', INTERVAL '5 minutes') GROUP BY device, window_start;

CREATE VIEW m AS SELECT device, window_start, window_end, avg(v) AS mean FROM TUMBLE(r, ts, INTERVAL '1 minute') GROUP BY device, window_start, window_end;
SELECT r.v FROM r JOIN m ON r.device = m.device AND r.ts >= m.window_start AND r.ts < m.window_end WHERE r.v > m.mean;

-- Several candidates
SELECT site, device, count(*) FROM r GROUP BY site, device;

SELECT site, device, count(*) FROM r GROUP BY site, device;
SELECT lag(v) OVER (PARTITION BY site) FROM r;

SELECT device, count(*) FROM r GROUP BY device;
SELECT site, count(*) FROM s GROUP BY site;

-- A time can be spelled in many ways
SELECT device, ts, count(*) FROM r GROUP BY device, ts;

SELECT ts, count(*) FROM r GROUP BY ts;

-- Unions
SELECT id, count(*) FROM (SELECT device AS id FROM r UNION ALL SELECT unit FROM s) GROUP BY id;

SELECT device FROM r UNION ALL SELECT unit FROM s;
SELECT device, count(*) FROM r GROUP BY device;

SELECT id, count(*) FROM (SELECT device AS id FROM r UNION ALL SELECT peer FROM r) GROUP BY id;

SELECT device FROM r EXCEPT SELECT unit FROM s;

SELECT device FROM r UNION ALL SELECT device FROM limits;

-- Joins of streams
SELECT r.v FROM r JOIN s ON r.device = s.unit AND s.ts BETWEEN r.ts AND r.ts + INTERVAL '1 minute';

SELECT r.v FROM r ASOF LEFT JOIN s ON r.device = s.unit AND r.site = s.site AND r.ts >= s.ts;

SELECT r.v FROM r ASOF JOIN s ON r.n = s.n AND r.ts >= s.ts;

SELECT s.unit, count(*) FROM r JOIN s ON r.device = s.unit GROUP BY s.unit;

SELECT r.v FROM r JOIN s ON s.ts BETWEEN r.ts AND r.ts + INTERVAL '1 minute';

SELECT a.v FROM r a JOIN r b ON a.device = b.device;

SELECT a.v FROM r a JOIN r b ON a.device = b.peer;

-- Padding
SELECT r.v FROM r LEFT JOIN s ON r.device = s.unit JOIN s again ON again.unit = s.unit;

SELECT r.v FROM r LEFT JOIN s ON r.device = s.unit JOIN s again ON again.unit IS NOT DISTINCT FROM s.unit;

SELECT r.device, count(s.v) FROM r LEFT JOIN s ON r.device = s.unit GROUP BY r.device;

SELECT s.unit, count(*) FROM r LEFT JOIN s ON r.device = s.unit GROUP BY s.unit;

SELECT r.device, count(*) FROM r FULL JOIN s ON r.device = s.unit GROUP BY r.device;

-- Lookups
SELECT l.device, count(*) FROM r JOIN limits l ON r.device = l.device GROUP BY l.device;

SELECT l.device, count(*) FROM r LEFT JOIN limits l ON r.device = l.device GROUP BY l.device;

SELECT hall, count(*) FROM r JOIN limits USING (device) GROUP BY hall;

SELECT l.device, r.v FROM limits l LEFT JOIN r ON r.device = l.device;

-- Subqueries
SELECT v FROM r WHERE device IN (SELECT device FROM limits);

SELECT v FROM r WHERE device NOT IN (SELECT device FROM limits);

SELECT v FROM r WHERE v > (SELECT max(high) FROM limits);

SELECT lag(v) OVER (PARTITION BY device) FROM r WHERE v > (SELECT avg(high) FROM limits WHERE hall = r.site);

SELECT device, count(*) FROM r WHERE EXISTS (SELECT 1 FROM limits WHERE high < r.v) GROUP BY device;

SELECT v FROM r WHERE v > (SELECT avg(v) FROM r own WHERE own.device = r.device);

SELECT v FROM r WHERE EXISTS (SELECT 1 FROM r other WHERE other.device = r.peer);

SELECT v FROM r WHERE v > (SELECT avg(v) FROM r);

SELECT v FROM r WHERE device NOT IN (SELECT unit FROM s);

SELECT v FROM r WHERE device IN (SELECT device FROM limits WHERE hall = r.site);

CREATE MATERIALIZED VIEW peaks AS SELECT device, max(v) AS peak FROM r GROUP BY device;
SELECT v FROM r WHERE v > (SELECT max(peak) FROM peaks WHERE peaks.device = r.device);

CREATE MATERIALIZED VIEW peaks AS SELECT device, max(v) AS peak FROM r GROUP BY device;
SELECT v FROM r WHERE EXISTS (SELECT 1 FROM peaks WHERE peaks.device = r.peer);

CREATE MATERIALIZED VIEW peaks AS SELECT device, max(v) AS peak FROM r GROUP BY device;
SELECT v FROM r WHERE EXISTS (SELECT 1 FROM peaks WHERE peak > r.v);

-- Across keys
SELECT v FROM r LIMIT 5;

SELECT acc_count(true) FROM r;

SELECT acc_count(true) FROM r UNION ALL SELECT n FROM s;

SELECT DISTINCT v FROM r GROUP BY v, System.Timestamp();

SELECT v FROM r GROUP BY v, TumblingWindow(minute, 1);

SELECT device::bigint, count(*) FROM r GROUP BY device::bigint;

SELECT count(*) FROM r;

SELECT window_start, count(DISTINCT device) FROM TUMBLE(r, ts, INTERVAL '1 minute') GROUP BY window_start;

SELECT lower(device), count(*) FROM r GROUP BY lower(device);

SELECT device, count(*) FROM r GROUP BY device;
SELECT site, count(*) FROM r GROUP BY site;

SELECT device, max(v) AS peak FROM r GROUP BY device ORDER BY peak DESC LIMIT 3;

SELECT device, count(*) FROM r GROUP BY ROLLUP (device);

CREATE ALERT a AS SELECT v FROM r RAISE WHEN v > 1;

-- Other obstacles
CREATE ALERT a AS SELECT device FROM r PARTITION BY device IN limits RAISE WHEN SILENT FOR INTERVAL '1 minute';

SELECT v FROM r;
SELECT * FROM limits;

CREATE MATERIALIZED VIEW peaks AS SELECT device, max(v) AS peak FROM r GROUP BY device;
INSERT INTO limits SELECT device, 'east', peak FROM peaks;
SELECT v FROM r JOIN limits USING (device);

-- Each partition has a health of its own
SELECT device, count(*) FROM r GROUP BY device;
CREATE ALERT a AS SELECT component FROM rulec_health PARTITION BY component RAISE WHEN NOT ok;
