SET dialect = 'streamsql';
SET event_time = 'ts';

SELECT deviceId, avg(v) FROM stream GROUP BY deviceId, TumblingWindow('5s');

SELECT deviceId, avg(v) FROM stream GROUP BY deviceId, SlidingWindow('1m', '10s');

SELECT deviceId, avg(v) FROM stream GROUP BY deviceId, CountingWindow(10);

SELECT deviceId, avg(v) FROM stream GROUP BY deviceId, SessionWindow('30s');

SELECT deviceId, count(*) FROM stream GROUP BY deviceId, GLOBAL WINDOW TRIGGER WHEN count(*) >= 3;

SELECT DISTINCT site FROM stream GROUP BY site, deviceId, TumblingWindow('5s');

SELECT changed_col(true, v) OVER (PARTITION BY deviceId) FROM stream;

SELECT deviceId, avg(v) FROM HOP(stream, ts, INTERVAL '10 seconds', INTERVAL '1 minute') GROUP BY deviceId, window_start;
