-- A rule written for Azure Stream Analytics. There, a window holds its end and not its start.
SET dialect = 'azure';

SELECT truck.id AS truck, System.Timestamp() AS until, AVG(celsius) AS average, COUNT(*) AS readings
INTO [too-warm]
FROM [telemetry] TIMESTAMP BY sentAt
GROUP BY truck.id, TumblingWindow(minute, 5)
HAVING AVG(celsius) > 5
