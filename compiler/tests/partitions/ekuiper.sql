SET dialect = 'ekuiper';
SET event_time = 'ts';

SELECT current FROM demo WHERE current > 300 AND lag(current) OVER (PARTITION BY deviceId) < 300;

SELECT current FROM demo WHERE current > 300 AND lag(current) <= 300;

SELECT deviceId FROM demo WHERE had_changed(true, mode) OVER (PARTITION BY deviceid);

SELECT deviceId, avg(current) FROM demo GROUP BY deviceId, TumblingWindow(ss, 10);

SELECT deviceId, avg(current) FROM demo GROUP BY deviceId, SlidingWindow(ss, 10);

SELECT deviceId, avg(current) FROM demo GROUP BY deviceId, CountWindow(5);

SELECT deviceId, avg(current) FROM demo GROUP BY deviceId, CountWindow(5) OVER (PARTITION BY deviceId);

SELECT deviceId, count(*) FROM demo GROUP BY deviceId, StateWindow(current > 1, current < 1) OVER (PARTITION BY deviceId);

SELECT deviceId, count(*) FROM demo GROUP BY deviceId, SessionWindow(ss, 60, 10);

SELECT * FROM demo GROUP BY TumblingWindow(ss, 10);

SELECT deviceId, avg(current) AS mean FROM demo GROUP BY deviceId, TumblingWindow(ss, 10) ORDER BY mean LIMIT 1;

SELECT a.x, b.y FROM a JOIN b ON a.id = b.id GROUP BY TumblingWindow(ss, 10);

SELECT a.id, count(*) FROM a JOIN b ON a.id = b.id GROUP BY a.id, TumblingWindow(ss, 10);

SELECT a.x, b.y FROM a JOIN b ON a.x < b.y GROUP BY TumblingWindow(ss, 10);

SELECT deviceId, avg(current) FROM demo GROUP BY deviceId, SlidingWindow(ss, 10) OVER (PARTITION BY deviceId);
