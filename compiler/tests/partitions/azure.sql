SET dialect = 'azure';

SELECT temperature FROM t TIMESTAMP BY ts WHERE ISFIRST(minute, 10) OVER (PARTITION BY t.iothub.connectionDeviceId WHEN temperature > 30) = 1;

SELECT t.iothub.connectionDeviceId, AVG(temperature) FROM t TIMESTAMP BY t.iothub.enqueuedTime GROUP BY t.iothub.connectionDeviceId, TumblingWindow(minute, 1);

SELECT id, COUNT(*) FROM t TIMESTAMP BY ts OVER id GROUP BY id, HoppingWindow(minute, 5, 1);

SELECT id, COUNT(*) FROM t TIMESTAMP BY ts GROUP BY id, SlidingWindow(minute, 5);

SELECT id, COUNT(*) FROM t TIMESTAMP BY ts GROUP BY id, System.Timestamp();

SELECT id, COUNT(*) FROM t TIMESTAMP BY ts GROUP BY id, SessionWindow(minute, 1, 5);

SELECT id, COUNT(*) FROM t TIMESTAMP BY ts GROUP BY id, SessionWindow(minute, 1, 5) OVER (PARTITION BY id);

SELECT id, COUNT(*) FROM t TIMESTAMP BY ts GROUP BY id, Windows(TumblingWindow(minute, 1), TumblingWindow(minute, 5));

SELECT LAG(v) OVER (PARTITION BY id LIMIT DURATION(hour, 1)) FROM t TIMESTAMP BY ts;

SELECT a.id FROM t a TIMESTAMP BY ts LEFT JOIN t b TIMESTAMP BY ts ON a.id = b.id AND DATEDIFF(minute, a, b) BETWEEN 1 AND 5 WHERE b.id IS NULL;

SELECT COUNT(*) FROM t TIMESTAMP BY ts GROUP BY TumblingWindow(minute, 1);
