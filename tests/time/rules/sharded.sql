-- One of each kind of rule that threads can share out by key.
CREATE SOURCE readings (
    device VARCHAR, site VARCHAR, ts TIMESTAMPTZ, value INT, parts INT[],
    WATERMARK FOR ts AS ts - INTERVAL '2 seconds'
);
CREATE SOURCE commands (device VARCHAR, ts TIMESTAMPTZ, level INT, WATERMARK FOR ts AS ts);

CREATE VIEW minutes AS
SELECT device, window_start, window_end, avg(value) AS mean, max(value) AS peak
FROM TUMBLE(readings, ts, INTERVAL '1 minute') GROUP BY device, window_start, window_end;

SELECT device, ts, value INTO high FROM readings WHERE value > 97;

SELECT device, ts INTO jumps FROM readings WHERE value - lag(value) OVER (PARTITION BY device) > 80;

SELECT device, window_end, peak * 22000000 AS overflows INTO peaks FROM minutes;

SELECT device, site, window_end, count(*) AS n INTO by_site
FROM TUMBLE(readings, ts, INTERVAL '5 minutes') GROUP BY device, site, window_end;

SELECT device, window_end, sum(part) AS total INTO hops
FROM HOP(readings, ts, INTERVAL '2 minutes', INTERVAL '6 minutes'), unnest(parts) AS part
GROUP BY device, window_end;

CREATE VIEW means AS SELECT device, mean, window_start AS at FROM minutes;
SELECT device, window_end, max(mean) AS most INTO slow
FROM TUMBLE(means, at, INTERVAL '10 minutes')
GROUP BY device, window_end;

SELECT device, count(*) AS n INTO sessions FROM readings GROUP BY device, SessionWindow('20s');

SELECT device, ts, least INTO held FROM (
    SELECT device, ts, min(value) OVER (
        PARTITION BY device ORDER BY ts RANGE BETWEEN INTERVAL '10 seconds' PRECEDING AND CURRENT ROW
    ) AS least FROM readings
) WHERE least > 70;

SELECT r.device, r.ts INTO outliers
FROM readings r JOIN minutes m ON r.device = m.device AND r.ts >= m.window_start AND r.ts < m.window_end
WHERE r.value > m.mean + 40;

SELECT r.device, r.ts, c.level INTO levels
FROM readings r ASOF LEFT JOIN commands c ON r.device = c.device AND r.ts >= c.ts
WHERE r.value < 5;

SELECT c.device, c.ts, r.value INTO answers
FROM commands c LEFT JOIN readings r
    ON c.device = r.device AND r.ts BETWEEN c.ts AND c.ts + INTERVAL '5 seconds';
