CREATE SOURCE readings (device VARCHAR, temperature DOUBLE PRECISION, count INT, ts TIMESTAMPTZ);
CREATE TABLE limits (device VARCHAR PRIMARY KEY, most DOUBLE PRECISION);

SELECT count(*) FROM TUMBLE(readings, device, INTERVAL '1 minute') GROUP BY window_start

SELECT count(*) FROM TUMBLE(readings, ts, INTERVAL '0 seconds') GROUP BY window_start

SELECT count(*) FROM TUMBLE(readings, ts, 60) GROUP BY window_start

SELECT count(*) FROM TUMBLE(readings, ts) GROUP BY window_start

SELECT count(*) FROM HOP(readings, ts, INTERVAL '1 second', INTERVAL '30 days') GROUP BY window_start

SELECT count(*) FROM readings GROUP BY TumblingWindow(minut, 1)

SELECT count(*) FROM readings GROUP BY TumblingWindow(second, -1)

SELECT count(*) FROM readings GROUP BY TumbleWindow(second, 1)

SELECT count(*) FROM readings GROUP BY TumblingWindow(second, 1), CountWindow(5)

SELECT window_start FROM readings

SELECT ts + INTERVAL '5 minuts' FROM readings

SET TIME ZONE 'Europe/Berln'

SET lateness = 'soon'

SET event_time = 'tz'; SELECT count(*) FROM readings GROUP BY TumblingWindow(second, 1)

SELECT device FROM readings GROUP BY device, SlidingWindow(ss, 10) HAVING min(temperature) > 100
